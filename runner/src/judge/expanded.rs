//! The verdict on a proc-macro's mutant, with no rebuild: its callers are expanded with the mutant on.
//! Only one that comes out otherwise is compiled, and only its tests run.

use std::{
    collections::{BTreeSet, HashMap},
    fs,
    path::Path,
    sync::Mutex,
    time::Duration,
};

use camino::Utf8PathBuf;
use cargo_metadata::diagnostic::Diagnostic;
use model::{Cause, Engine, Stage, Status, Verdict};
use mutator::{MutantKey, Switch};
use sandbox::{Limits, Permit, Purpose, Request, locked};

use super::{plain_only::PlainOnly, reason, runner::net_timeout_for, switched::Judge};
use crate::{
    build::suite::{Kind, compile_fail_doctests},
    error::Error,
    expansion::{
        callers::{self, Caller, Role},
        compiler::{Compiler, Outcome, Step},
    },
    limits::{self, MAX_WAIT},
    policy::{
        self,
        judge::{Basis, Judgement},
        runs::{FailureKind, TestId},
    },
    rebuild::Rebuilt,
    record::{
        Recording,
        worker::{Binary, Order, Worker},
    },
    runtime::{layout::CANNOT_VOUCH, map::Setup},
    session::Event,
    settings::TestTool,
    wording::{self, excerpt, verdict},
};

/// What a compiler may take, beyond the usual limit of a run.
const COMPILER_MEMORY: u64 = 1 << 30;

/// `decide` gets the position in `mutants` of each that needs no rebuild, with its verdict.
pub(super) fn judge(
    recording: &Recording,
    mutants: &[MutantKey],
    decide: &(dyn Fn(usize, Rebuilt) -> Result<(), Error> + Sync),
) -> Result<(), Error> {
    let (job, cargo) = (recording.job(), &recording.build.cargo);
    let is_possible = (job.settings.engine, job.settings.test_tool)
        == (Engine::Switch, TestTool::Cargo)
        && cargo.sandbox.can_observe();
    let (Some(judge), true) = (Judge::of(recording), is_possible) else { return Ok(()) };
    let (switched, catalog) = (judge.switched, job.version.catalog);
    let with_switch = |(at, key): (usize, &MutantKey)| {
        Some((at, *key, switched.boards[key.file].switch_in_macros(key.index)?))
    };
    let mutants = Vec::from_iter(mutants.iter().enumerate().filter_map(with_switch));
    if mutants.is_empty() {
        return Ok(());
    }
    let packages = mutants.iter().map(|(_, key, _)| catalog.get(*key).0.package.clone());
    let pool = Worker::pool(job, switched, None)?;
    let Some(callers) = callers::find(cargo, switched, &pool, packages.collect())? else {
        return Ok(());
    };
    let are_all_known = PlainOnly::of(recording).is_empty()
        && !switched.suite.programs.iter().any(|it| it.runs_cargo());
    let (compiler, controls) = (Compiler { job, switched }, Mutex::default());
    let expander = Expander { judge, compiler, callers, controls };
    job.session.begin(Stage::Judge, Some(mutants.len()));
    let judged = pool.map(&mutants, |worker, permit, &(at, key, switch)| {
        match (Trial { expander: &expander, worker, permit, key, switch }).verdict()? {
            Some(it) if are_all_known || !it.verdict.status.is_survivor() => decide(at, it)?,
            _ => job.session.tell(Event::Advanced(None)),
        }
        Ok(())
    });
    judged.map(drop)
}

struct Expander<'e, 'j> {
    judge: Judge<'e, 'j>,
    compiler: Compiler<'e>,
    callers: Vec<Caller>,
    /// By caller, whether it does with no mutant what it does under cargo.
    controls: Mutex<HashMap<usize, bool>>,
}

/// One mutant on one worker.
struct Trial<'t, 'j, 'w> {
    expander: &'t Expander<'t, 'j>,
    worker: &'t mut Worker<'w>,
    permit: &'t Permit<'t>,
    key: MutantKey,
    switch: Switch,
}

/// What one step shows of the mutant.
enum Finding {
    Nothing,
    Verdict(Box<Rebuilt>),
    NeedsRebuild,
}

/// Returns from a function that gives a [`Finding`], unless this one is nothing.
macro_rules! go_on {
    ($finding:expr) => {
        match $finding {
            Finding::Nothing => {}
            other => return Ok(other),
        }
    };
}

impl Trial<'_, '_, '_> {
    /// `None` if only a rebuild can tell.
    fn verdict(&mut self) -> Result<Option<Rebuilt>, Error> {
        let (callers, mut changed) = (&self.expander.callers, Vec::new());
        let reaching =
            (0..callers.len()).filter(|at| callers[*at].sites.contains(&self.switch.reach));
        let reaching = Vec::from_iter(reaching);
        Ok(match self.find(&reaching, &mut changed)? {
            Finding::Nothing => Some(self.survivor(&reaching, &changed).into()),
            Finding::Verdict(it) => Some(*it),
            Finding::NeedsRebuild => None,
        })
    }

    /// `changed` gets the callers that expand to other code.
    fn find(&mut self, reaching: &[usize], changed: &mut Vec<usize>) -> Result<Finding, Error> {
        let Expander { judge, callers, .. } = self.expander;
        let (doctests, crates): (Vec<usize>, Vec<usize>) =
            reaching.iter().partition(|at| callers[**at].input.source.is_some());
        for at in crates {
            go_on!(self.expand(at, changed)?);
        }
        // No test kills a mutant with which any crate does not compile.
        for at in changed.clone().into_iter().skip(1) {
            go_on!(self.compile(at, Step::Check)?);
        }
        for at in changed.clone() {
            go_on!(self.compile_and_test(at)?);
        }
        let has_run = |test: &TestId| {
            let role = Role::Tests(judge.coverage.test(*test).test.program);
            changed.iter().any(|at| callers[*at].role == role)
        };
        let mut at_run_time = judge.coverage.candidates(self.key, self.switch);
        at_run_time.retain(|test| !has_run(test));
        go_on!(self.test(&at_run_time, None)?);
        for at in doctests {
            go_on!(self.expand(at, changed)?);
            if changed.contains(&at) {
                go_on!(self.compile_and_test(at)?);
            }
        }
        Ok(Finding::Nothing)
    }

    fn expand(&mut self, at: usize, changed: &mut Vec<usize>) -> Result<Finding, Error> {
        go_on!(self.compile(at, Step::Expand)?);
        let caller = &self.expander.callers[at];
        if caller.expanded.is_none() || self.worker.map.expanded() != caller.expanded {
            changed.push(at);
        }
        Ok(if caller.role == Role::Used && changed.contains(&at) {
            Finding::NeedsRebuild
        } else {
            Finding::Nothing
        })
    }

    fn compile_and_test(&mut self, at: usize) -> Result<Finding, Error> {
        let program = self.place_for_program(at);
        go_on!(self.compile(at, Step::Link(&program))?);
        let tests = self.tests_of(at);
        if let Role::Tests(position) = self.expander.callers[at].role
            && !self.has_no_new_test(position, &program)?
        {
            return Ok(Finding::NeedsRebuild);
        }
        match self.test(&tests, Some(&program))? {
            Finding::Verdict(_) if !self.is_faithful(at)? => Ok(Finding::NeedsRebuild),
            finding => Ok(finding),
        }
    }

    fn compile(&mut self, at: usize, step: Step) -> Result<Finding, Error> {
        let caller = &self.expander.callers[at];
        let mut outcome = self.run_compiler(at, step, true)?;
        if matches!(outcome, Outcome::Refused(None)) {
            // A linker may have died by itself.
            outcome = self.run_compiler(at, step, true)?;
        }
        let verdict = match (outcome, &caller.role) {
            (Outcome::Hindered, _) => return Ok(Finding::NeedsRebuild),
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
            let net = net_timeout_for(callers[at].elapsed + Duration::from_millis(500));
            limits = Limits { net_timeout: Some(net), ..limits };
        }
        let (outcome, _) =
            compiler.run((self.worker, self.permit), &callers[at].input, step, (setup, limits))?;
        let has_given_up = self.worker.map.happened(CANNOT_VOUCH);
        Ok(if has_given_up { Outcome::Hindered } else { outcome })
    }

    fn test(&mut self, tests: &[TestId], program: Option<&Utf8PathBuf>) -> Result<Finding, Error> {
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
    fn is_faithful(&mut self, at: usize) -> Result<bool, Error> {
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
    fn has_no_new_test(&self, position: usize, recompiled: &Utf8PathBuf) -> Result<bool, Error> {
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

    fn tests_of(&self, at: usize) -> Vec<TestId> {
        let (Role::Tests(program) | Role::Doctest(_, Some(program))) =
            self.expander.callers[at].role
        else {
            return Vec::new();
        };
        let tests = self.expander.judge.coverage.tests();
        tests.filter(|(_, it)| it.test.program == program).map(|(id, _)| id).collect()
    }

    /// Beside cargo's own, since a test may look for other programs from there.
    fn place_for_program(&self, at: usize) -> Utf8PathBuf {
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

    fn survivor(&self, reaching: &[usize], changed: &[usize]) -> Verdict {
        let Expander { judge, callers, .. } = self.expander;
        let (cause, reason) = match (reaching, changed) {
            (_, [first, ..]) => (
                Cause::MissingAssertion,
                format!(
                    "the macro expands to other code in {}, and no test fails",
                    callers[*first].label
                ),
            ),
            ([first, ..], []) => (
                Cause::MissingInput,
                format!(
                    "each call that reaches this expands to the same code, as in {}",
                    callers[*first].label
                ),
            ),
            ([], []) => {
                let catalog = judge.recording.job().version.catalog;
                let mut verdict =
                    reason::of_survivor(catalog, judge.coverage, self.key, self.switch);
                let (file, mutant) = catalog.get(self.key);
                let first_site = judge.switched.first_sites[self.key.file];
                let of_file = first_site..first_site + file.site_count();
                let mut sites = callers.iter().flat_map(|it| it.sites.range(of_file.clone()));
                if verdict.status == Status::Unreached
                    && sites.any(|it| file.unit_of_site(it - first_site) == Some(mutant.unit))
                {
                    let reason = format!(
                        "macro calls run `{}`, but none gets this far",
                        file.units[mutant.unit].name
                    );
                    (verdict.cause, verdict.reason) = (Some(Cause::BranchUnreached), Some(reason));
                }
                return verdict;
            }
        };
        Verdict { cause: Some(cause), ..verdict(Status::Survived, Engine::Switch, reason) }
    }
}
