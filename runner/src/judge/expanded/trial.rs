//! The single steps of judging a macro's mutant: one run of the compiler, or of one caller's tests.

use std::{
    collections::{BTreeSet, HashMap},
    fs,
    path::Path,
    sync::Mutex,
    time::Duration,
};

use camino::{Utf8Path, Utf8PathBuf};
use cargo_metadata::diagnostic::Diagnostic;
use model::{Engine, Status, Verdict};
use mutator::{MutantKey, Switch};
use sandbox::{Limits, Permit, Purpose, Request, locked};

use crate::{
    build::{
        suite::{Kind, compile_fail_doctests},
        values::may_come_of_switching,
    },
    error::Error,
    expansion::{
        callers::{Caller, Role},
        compiler::{Compiler, Outcome, Step},
    },
    judge::{runner::net_timeout_for, switched::Judge},
    limits::{self, MAX_WAIT},
    policy::{
        self,
        judge::{Basis, Judgement},
        runs::{FailureKind, TestId},
    },
    rebuild::Rebuilt,
    record::worker::{Binary, Order, Worker},
    runtime::{layout::CANNOT_VOUCH, map::Setup},
    wording::{self, excerpt, verdict},
};

/// What a compiler is taken to need with no mutant.
const COMPILER_MEMORY: u64 = 1 << 30;

pub(super) struct Expander<'e, 'j> {
    pub judge: Judge<'e, 'j>,
    pub compiler: Compiler<'e>,
    pub callers: Vec<Caller>,
    /// By caller, whether it does with no mutant what it does under cargo.
    pub controls: Mutex<HashMap<usize, bool>>,
}

/// One mutant on one worker.
pub(super) struct Trial<'t, 'j, 'w> {
    pub expander: &'t Expander<'t, 'j>,
    pub worker: &'t mut Worker<'w>,
    pub permit: &'t Permit<'t>,
    pub key: MutantKey,
    pub switch: Switch,
}

/// What one step shows of the mutant.
pub(super) enum Finding {
    Nothing,
    Verdict(Box<Rebuilt>),
    NeedsRebuild,
}

impl Trial<'_, '_, '_> {
    pub fn compile(&mut self, at: usize, step: Step) -> Result<Finding, Error> {
        let outcome = self.outcome(at, step)?;
        self.finding(at, step, outcome)
    }

    pub fn outcome(&mut self, at: usize, step: Step) -> Result<Outcome, Error> {
        match self.run_compiler(at, step, true)? {
            // A linker may have died by itself.
            Outcome::Refused(None) => self.run_compiler(at, step, true),
            outcome => Ok(outcome),
        }
    }

    /// A failure of the compiler is a verdict, and so is the success of a doctest that must not compile.
    pub fn finding(&mut self, at: usize, step: Step, outcome: Outcome) -> Result<Finding, Error> {
        let caller = &self.expander.callers[at];
        let verdict = match (outcome, &caller.role) {
            (Outcome::Hindered, _) => return Ok(Finding::NeedsRebuild),
            (Outcome::Refused(Some(error)), _) if may_come_of_switching(&error) => {
                return Ok(Finding::NeedsRebuild);
            }
            (Outcome::Overran, _) if step != Step::Expand => return Ok(Finding::NeedsRebuild),
            (Outcome::Overran, _) => verdict(
                Status::Timeout,
                Engine::Switch,
                format!("the macro does not end in {}", caller.label),
            ),
            (Outcome::Compiled, Role::MustNotCompile) if step != Step::Expand => {
                let name = compile_fail_doctests(&caller.package);
                wording::detected(
                    Engine::Switch,
                    name,
                    FailureKind::Failed,
                    "it compiles with the edit",
                )
            }
            (Outcome::Compiled, _) | (Outcome::Refused(_), Role::MustNotCompile) => {
                return Ok(Finding::Nothing);
            }
            (Outcome::Refused(error), Role::Doctest(name, _)) => wording::detected(
                Engine::Switch,
                name.clone(),
                FailureKind::Failed,
                &self.shown(&error),
            ),
            (Outcome::Refused(error), _) => {
                let reason = error.as_ref().map_or("the build fails", |it| &it.message);
                Verdict {
                    output: excerpt(&self.shown(&error)),
                    ..verdict(Status::Unviable, Engine::Switch, reason)
                }
            }
        };
        // With no mutant, each has been expanded before.
        let stands = step == Step::Expand || self.is_faithful(at)?;
        Ok(if stands { Finding::Verdict(Box::new(verdict.into())) } else { Finding::NeedsRebuild })
    }

    fn run_compiler(&mut self, at: usize, step: Step, has_mutant: bool) -> Result<Outcome, Error> {
        let (Expander { compiler, callers, .. }, Switch { site, choice, .. }) =
            (self.expander, self.switch);
        let mutant = if has_mutant { Some((site, choice)) } else { None };
        let setup = Setup { mutant, counts_guards: true, ..Setup::PLAIN };
        let mut limits = limits::for_test(MAX_WAIT, COMPILER_MEMORY);
        if step == Step::Expand {
            // Under cargo, the rest of the compilation would also be part of the time to compare with.
            let net = net_timeout_for(callers[at].unmutated.elapsed + Duration::from_millis(500));
            limits = Limits { net_timeout: Some(net), ..limits };
        }
        let (outcome, _) =
            compiler.run((self.worker, self.permit), &callers[at].input, step, (setup, limits))?;
        let has_given_up = self.worker.map.happened(CANNOT_VOUCH);
        Ok(if has_given_up { Outcome::Hindered } else { outcome })
    }

    /// `program` takes the place of the one that the tests were recorded in.
    pub fn test(&mut self, tests: &[TestId], program: Option<&Utf8Path>) -> Result<Finding, Error> {
        let (judge, health) = (&self.expander.judge, &self.expander.judge.recording.health);
        let mut runner = judge.runner(self.worker, self.permit, self.switch);
        runner.recompiled = program.map(|it| it.as_std_path());
        Ok(match policy::judge::judge(&mut runner, health, tests, &[])? {
            Judgement::Survived if !runner.has_left_files => Finding::Nothing,
            Judgement::Detected(failure) if !judge.coverage.uses_leftovers(failure.test) => {
                let basis = Basis::Killer(failure.test);
                Finding::Verdict(Box::new(Rebuilt { basis, ..judge.detected(&failure).into() }))
            }
            _ => Finding::NeedsRebuild,
        })
    }

    /// Whether the caller compiles and passes so with no mutant. Otherwise its failure proves nothing.
    pub fn is_faithful(&mut self, at: usize) -> Result<bool, Error> {
        let Expander { judge, callers, controls, .. } = self.expander;
        if let Some(known) = locked(controls).get(&at) {
            return Ok(*known);
        }
        let program = self.place_for_program(at);
        let mut is_faithful = match self.run_compiler(at, Step::Link(&program), false)? {
            Outcome::Compiled => callers[at].role != Role::MustNotCompile,
            Outcome::Refused(Some(_)) => callers[at].role == Role::MustNotCompile,
            _ => false,
        };
        for test in self.tests_of(at).into_iter().filter(|it| judge.recording.health.is_stable(*it))
        {
            let recorded = judge.coverage.test(test);
            let order = Order {
                tests: &[&recorded.test],
                setup: Setup::PLAIN,
                limits: limits::only(MAX_WAIT),
                permit: self.permit,
                doubts_failure: true,
                binary: Binary::Recompiled(program.as_std_path()),
            };
            is_faithful =
                is_faithful && self.worker.run(order, recorded.access.as_ref())?.failure.is_none();
        }
        locked(controls).insert(at, is_faithful);
        Ok(is_faithful)
    }

    /// A macro can make tests, and only those of the record are asked for by name.
    pub fn has_no_new_test(&self, position: usize, recompiled: &Utf8Path) -> Result<bool, Error> {
        let Compiler { job, switched } = self.expander.compiler;
        let program = &switched.suite.programs[position];
        if program.kind != Kind::Harness {
            return Ok(true);
        }
        let list = |path: &Path, options: &[&str]| {
            let slot = &self.worker.slot;
            let mut command =
                program.command_behind(None, path, job.version.toolchain, &slot.temporary);
            command.arg("--list").args(options);
            let stdout = slot.folder.join("stdout");
            let request = Request {
                stdout: Some(&stdout),
                limits: limits::only(limits::SLOW_TEST),
                permit: Some(self.permit),
                ..Request::new(&command, &switched.tree, Purpose::Try)
            };
            job.sandbox()?.run(slot, request)?;
            let listed = fs::read_to_string(&stdout).unwrap_or_default();
            Ok::<_, Error>(BTreeSet::from_iter(
                listed.lines().filter(|it| it.ends_with(": test")).map(str::to_owned),
            ))
        };
        let running = |path| Ok::<_, Error>(&list(path, &[])? - &list(path, &["--ignored"])?);
        Ok(running(recompiled.as_std_path())?.is_subset(&running(&program.path)?))
    }

    pub fn tests_of(&self, at: usize) -> Vec<TestId> {
        let (Role::Tests(program) | Role::Doctest(_, Some(program))) =
            self.expander.callers[at].role
        else {
            return Vec::new();
        };
        let tests = self.expander.judge.coverage.tests();
        tests.filter(|(_, it)| it.test.program == program).map(|(id, _)| id).collect()
    }

    /// Beside cargo's own, since a test may look for other programs from there.
    pub fn place_for_program(&self, at: usize) -> Utf8PathBuf {
        let folder = self.expander.callers[at].input.compilation.value_of("--out-dir");
        let folder = folder.map_or(self.expander.judge.switched.tree.output.clone(), Into::into);
        folder.join(format!("recompiled-{}", self.worker.number))
    }

    fn shown(&self, error: &Option<Box<Diagnostic>>) -> String {
        let rendered = error.as_ref().and_then(|it| it.rendered.as_deref());
        self.expander
            .judge
            .switched
            .tree
            .as_the_user_sees(rendered.unwrap_or("the compiler crashed"))
    }
}
