//! Some test programs once more, built to run sooner. They have the sites of the build with every mutant
//! in it, so its record holds for them.

use std::{collections::BTreeSet, fs, path::PathBuf, time::Duration};

use model::Stage;
use sandbox::Tree;

use super::{
    suite::{Kind, Program},
    switched::{Switched, heed_runtime, note_settled},
};
use crate::{
    cargo::{artifacts::TestProgram, command::Cargo},
    error::Error,
    job::Job,
    runtime,
    settings::TestTool,
    shim::orders::Orders,
};

/// An eighth of what a thread usually gets, since optimised frames are smaller.
const SMALL_STACK: (&str, &str) = ("RUST_MIN_STACK", "262144");
const LIBRARY_PATH: &str = "LD_LIBRARY_PATH";
/// What it takes one processor to optimise a dependency, roughly.
const ONE_DEPENDENCY: Duration = Duration::from_millis(1500);

pub(crate) struct Variant {
    pub tree: Tree,
    /// For each program of the suite, if it was built.
    pub programs: Vec<Option<Program>>,
}

#[derive(Clone, Copy)]
pub(crate) enum Recipe<'r> {
    /// The same text, optimised, and so are the dependencies.
    Optimised,
    /// These texts, which have a few mutants and next to no guards, compiled as usual.
    Lean(&'r [String]),
}

/// False if the project is optimised already, or could be other code when it is.
pub(crate) fn can_be_optimised(job: &Job, switched: &Switched) -> bool {
    let asks_for_the_level =
        |script| fs::read_to_string(script).is_ok_and(|text| text.contains("OPT_LEVEL"));
    let mut tests = switched.built.artifacts.iter().filter(|it| it.profile.test);
    tests.all(|it| it.profile.opt_level == "0")
        && job.settings.test_tool == TestTool::Cargo
        && !job.version.project.build_scripts().iter().any(asks_for_the_level)
}

/// Roughly, if nothing of it has been built.
pub(crate) fn cost_of_optimising(job: &Job, switched: &Switched) -> Duration {
    let dependencies = switched.built.artifacts.len().saturating_sub(switched.compiled.len());
    switched.cold_time * 2 + ONE_DEPENDENCY * dependencies as u32 / job.settings.jobs as u32
}

/// `wanted` are positions of programs in the suite. `None` if it does not compile.
pub(crate) fn build(
    cargo: &Cargo,
    switched: &Switched,
    recipe: Recipe,
    wanted: &BTreeSet<usize>,
) -> Result<Option<Variant>, Error> {
    let (job, from) = (cargo.job, &switched.tree);
    let (project, catalog) = (job.version.project, job.version.catalog);
    let is_it = |program: &Program, built: &TestProgram| {
        (built.package, &built.label) == (&program.package, &program.label)
            && !matches!(program.kind, Kind::Doctest { .. })
            && !program.runs_cargo()
    };
    let is_wanted =
        |built: &TestProgram| wanted.iter().any(|at| is_it(&switched.suite.programs[*at], built));
    let chosen = Vec::from_iter(switched.built.test_programs(project, from).filter(is_wanted));
    let targets = BTreeSet::from_iter(chosen.iter().map(TestProgram::selection));
    let only_tests = Some(chosen.iter().map(|it| PathBuf::from(&it.label)).collect());
    if targets.is_empty() || job.settings.test_tool != TestTool::Cargo {
        return Ok(None);
    }
    let (stage, name) = match recipe {
        Recipe::Optimised => (Stage::OptimisedBuild, "optimised"),
        Recipe::Lean(_) => (Stage::LeanBuild, "lean"),
    };
    job.session.begin(stage, None);
    let text_of = |file: usize| match recipe {
        Recipe::Lean(texts) => texts[file].clone(),
        Recipe::Optimised => switched.text_of(&catalog.files[file]),
    };
    let tree = job.tree(name, true, text_of)?;
    heed_runtime(job, &tree)?;
    let runtime = Some(runtime::path(job.version.toolchain, &job.session.state).into());
    let (mut orders, mut settings, mut variables) = (
        Orders { runtime, only_tests, ..cargo.orders(&tree) },
        vec!["incremental=false"],
        Vec::new(),
    );
    if let Recipe::Optimised = recipe {
        // Debug assertions and overflow checks are settings of their own, and stay.
        settings.extend(["opt-level=1", "lto='off'"]);
        variables.push((SMALL_STACK.0.to_owned(), SMALL_STACK.1.to_owned()));
        orders.drops_debug_information = false;
        if job.version.toolchain.triple.contains("-linux-gnu") {
            orders.has_fixed_addresses = true;
            // Cargo's own folders are searched in vain at each start. A test that needs them fails here.
            variables.push((LIBRARY_PATH.into(), std::env::var(LIBRARY_PATH).unwrap_or_default()));
        }
    }
    let mut command = cargo.test_command(&tree, &orders);
    for setting in settings {
        command.args(cargo.profiles().map(|it| format!("--config=profile.{it}.{setting}")));
    }
    command.args(targets).arg("--no-run");
    let built = cargo.build_unmutated(&tree, command, &[])?;
    if !built.compiled {
        tracing::debug!("the {name} build fails:\n{}", built.complaint());
        return Ok(None);
    }
    note_settled(job, &tree, built.finished.elapsed)?;
    let twin = |program: &Program| {
        let built =
            built.test_programs(project, &tree).find(|it| is_it(program, it) && is_wanted(it))?;
        let mut twin = moved(program, built.path.into(), (from, &tree));
        twin.variables.extend(variables.iter().cloned());
        Some(twin)
    };
    let programs = switched.suite.programs.iter().map(twin).collect();
    Ok(Some(Variant { tree, programs }))
}

/// Where trees are copies, each has a path of its own.
pub(crate) fn moved(program: &Program, path: PathBuf, (from, to): (&Tree, &Tree)) -> Program {
    let moved = |text: &str| {
        let text = text.replace(from.output.as_str(), to.output.as_str());
        text.replace(from.root.as_str(), to.root.as_str())
    };
    let variables = program.variables.iter().map(|(name, value)| (name.clone(), moved(value)));
    Program {
        package: program.package.clone(),
        label: program.label.clone(),
        arguments: program.arguments.clone(),
        directory: moved(&program.directory.to_string_lossy()).into(),
        variables: variables.collect(),
        for_cargo: Default::default(),
        seen: Default::default(),
        path,
        ..*program
    }
}
