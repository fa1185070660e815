//! Runs a command that builds the switchable text, and answers the compiler's wrappers meanwhile.
//! Each test program and doctest is noted among the captures, and not run.

use std::{
    process::Command,
    sync::{
        Mutex,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use super::converge::{Converger, attend};
use crate::{
    cargo::{artifacts::Built, command, test_args},
    error::{At, Error},
    files, nextest,
    os::{
        family::{UnixListener, UnixStream},
        process::Finished,
    },
    schedule::locked,
    shim::orders::{Orders, SwitchOrders},
    task::Task,
};

pub(super) struct Wrappers<'w, 'a> {
    pub task: Task<'a>,
    pub converger: &'w Mutex<Converger<'a>>,
    pub switch: &'w SwitchOrders,
    pub has_runtime: &'w (dyn Fn() -> bool + Sync),
}

impl Wrappers<'_, '_> {
    pub fn run_cargo(&self, orders: &Orders) -> Result<Built, Error> {
        let (task, settings) = (self.task, self.task.job.settings);
        if self.switch.lister.is_some() {
            let cargo = command::build_command(task, &locked(self.converger).tree, orders);
            return self.attending(cargo, |cargo| command::build_unmutated(task, cargo, &[]));
        }
        let mut cargo = command::test_command(task, &locked(self.converger).tree, orders);
        cargo.args(settings.targets.arguments()).arg("--no-fail-fast");
        let arguments = test_args::for_choosing(&settings.test_args);
        self.attending(cargo, |cargo| command::build_unmutated(task, cargo, &arguments))
    }

    /// Once cargo has built everything.
    pub fn run_nextest(&self, orders: &Orders) -> Result<Finished, Error> {
        let (task, settings) = (self.task, self.task.job.settings);
        let (targets, arguments) =
            (settings.targets.arguments(), test_args::for_running(&settings.test_args));
        let nextest =
            nextest::command::run(task, &locked(self.converger).tree, orders, &targets, &arguments);
        self.attending(nextest, |nextest| super::nextest::capture(task, nextest))
    }

    fn attending<T>(
        &self,
        mut command: Command,
        run: impl FnOnce(Command) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let Wrappers { converger, has_runtime, .. } = *self;
        let SwitchOrders { socket, captures, runner, .. } = self.switch;
        files::make_empty(captures)?;
        let listener =
            files::remove(socket).and_then(|()| UnixListener::bind(socket)).at(socket)?;
        command.env(self.task.job.toolchain.runner_variable(), runner);
        let is_over = AtomicBool::new(false);
        std::thread::scope(|scope| {
            scope.spawn(|| {
                for wrapper in listener.incoming().take_while(|_| !is_over.load(Relaxed)).flatten()
                {
                    scope.spawn(|| has_runtime().then(|| attend(converger, wrapper)));
                }
            });
            let result = run(command);
            is_over.store(true, Relaxed);
            let _ = UnixStream::connect(socket);
            result
        })
    }
}
