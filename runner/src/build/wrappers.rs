//! Runs a command that builds the switchable text, and answers the compiler's wrappers meanwhile.
//! Each test program and doctest is noted among the captures, and not run.

use std::{
    process::Command,
    sync::{
        Mutex,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use sandbox::{
    Daemons, Finished, Purpose, Request, Tree,
    family::{UnixListener, UnixStream},
    files, set_temporary,
};

use super::converge::{Converger, attend};
use crate::{
    cargo::{artifacts::Built, command::Cargo, test_args},
    error::{At, Error},
    nextest,
    shim::orders::{Orders, SwitchOrders},
};

pub(super) struct Wrappers<'w, 't, 'j> {
    pub cargo: &'w Cargo<'j>,
    pub tree: &'t Tree,
    pub converger: &'w Mutex<Converger<'t, 'j>>,
    pub switch: &'w SwitchOrders,
    pub has_runtime: &'w (dyn Fn() -> bool + Sync),
}

impl<'j> Wrappers<'_, '_, 'j> {
    pub fn run_cargo(&self, orders: &Orders) -> Result<Built, Error> {
        let (cargo, tree, settings) = (self.cargo, self.tree, &self.cargo.job.settings);
        if self.switch.lister.is_some() {
            return self.attending(cargo.build_command(tree, orders), |it| {
                cargo.build_unmutated(tree, it, &[])
            });
        }
        let mut command = cargo.test_command(tree, orders);
        match &cargo.packages.only_tests {
            Some(new) => command.args(&new.targets),
            None => command.args(settings.targets.arguments()),
        };
        command.arg("--no-fail-fast");
        let arguments = test_args::for_choosing(&settings.test_args);
        self.attending(command, |it| cargo.build_unmutated(tree, it, &arguments))
    }

    /// Once cargo has built everything. What the setup scripts start, and what they leave in their
    /// temporary folder, stays for the tests.
    pub fn run_nextest(&self, orders: &Orders) -> Result<(Finished, Daemons<'j>), Error> {
        let (cargo, settings) = (self.cargo, &self.cargo.job.settings);
        let (targets, arguments) =
            (settings.targets.arguments(), test_args::for_running(&settings.test_args));
        let mut command = nextest::command::run(cargo, self.tree, orders, &targets, &arguments);
        set_temporary(&mut command, cargo.sandbox.temporary().new_folder()?);
        self.attending(command, |command| {
            let request =
                Request { is_trusted: true, ..Request::new(&command, self.tree, Purpose::Build) };
            Ok(cargo.sandbox.start_daemons(request)?)
        })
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
        command.env(self.cargo.job.version.toolchain.runner_variable(), runner);
        let is_over = AtomicBool::new(false);
        std::thread::scope(|scope| {
            scope.spawn(|| {
                for wrapper in listener.incoming().take_while(|_| !is_over.load(Relaxed)).flatten()
                {
                    scope.spawn(|| if has_runtime() { attend(converger, wrapper) } else { Ok(()) });
                }
            });
            let result = run(command);
            is_over.store(true, Relaxed);
            let _ = UnixStream::connect(socket);
            result
        })
    }
}
