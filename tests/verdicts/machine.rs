//! Machines that allow less of a sandbox than this one, played by a seccomp filter.

use std::process::{Command, Output};

use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Machine {
    AsItIs,
    /// As in Docker.
    WithoutNamespaces,
    WithoutLandlockEither,
}

impl Machine {
    /// What `run.sandbox` should say there.
    pub fn level(self) -> &'static str {
        let can_isolate = || Command::new("unshare").args(["-Urmn", "true"]).output().unwrap();
        match self {
            Machine::AsItIs if can_isolate().status.success() => "isolated",
            Machine::AsItIs | Machine::WithoutNamespaces => "confined",
            Machine::WithoutLandlockEither => "none",
        }
    }

    pub fn output(self, command: &mut Command) -> Output {
        let refused: &[i64] = match self {
            Machine::AsItIs => return command.output().unwrap(),
            Machine::WithoutNamespaces => &[libc::SYS_unshare, libc::SYS_setns],
            Machine::WithoutLandlockEither => {
                &[libc::SYS_unshare, libc::SYS_setns, libc::SYS_landlock_create_ruleset]
            }
        };
        let rules = refused.iter().map(|call| (*call, Vec::new())).collect();
        let refusal = SeccompAction::Errno(libc::EPERM as u32);
        let architecture = std::env::consts::ARCH.try_into().unwrap();
        let filter = SeccompFilter::new(rules, SeccompAction::Allow, refusal, architecture);
        let program: BpfProgram = filter.unwrap().try_into().unwrap();
        // A filter holds for one thread, and for what that starts.
        let filtered = || {
            seccompiler::apply_filter(&program).unwrap();
            command.output().unwrap()
        };
        std::thread::scope(|scope| scope.spawn(filtered).join().unwrap())
    }
}
