//! The suite as nextest would run it. It is run once with a stand-in for each test, so its own
//! filters, setup scripts and variables decide, and each test is then a program of its own.

use std::collections::HashMap;

use camino::Utf8Path;
use model::TestName;
use sandbox::{Finished, Tree};

use super::{
    gather::{note_runtimes, program},
    suite::{Kind, Suite, Test},
};
use crate::{
    cargo::{artifacts::Built, command::Cargo, test_args},
    error::{At, Error},
    nextest::{
        command::configuration, profiles::has_run_wrapper, time_limits::TimeLimits, transcript,
    },
    shim::{
        capture::{self, Capture},
        orders::Orders,
    },
};

/// Why its tests cannot be run one by one in this build, if they cannot.
fn obstacle(
    built: &Built,
    run: &Finished,
    captures: &[Capture],
    (config, profile): (&toml::Table, &str),
) -> Option<String> {
    let programs = built.artifacts.iter().filter(|it| it.target.is_bin() && !it.profile.test);
    let mut programs = programs.filter_map(|it| it.executable.as_ref());
    let has_wrapper = has_run_wrapper(config, profile);
    // The output also shows the scripts of a tool's configuration, unless the user has silenced it.
    let has_script = config.contains_key("scripts") || transcript::has_setup_script(&run.output);
    if !run.succeeded() {
        let error = run.output.lines().find(|line| line.starts_with("error"));
        Some(format!("nextest says: {}", error.unwrap_or("nothing")))
    } else if has_wrapper || transcript::announced_count(&run.output) != Some(captures.len()) {
        Some(
            "nextest runs a test behind a wrapper script, where no mutant can be switched on"
                .into(),
        )
    } else if has_script && programs.any(|path| run.seen.read.contains(path)) {
        // Cargo opens the program too, when it links that into place.
        Some(
            "a setup script runs the project's own program, which has to have the mutant too"
                .into(),
        )
    } else {
        None
    }
}

/// From what nextest's `run` has left in `folder`. The inner error is an obstacle.
pub(super) fn gather(
    cargo: &Cargo,
    tree: &Tree,
    orders: &Orders,
    (built, run): (&Built, &Finished),
    folder: &Utf8Path,
) -> Result<Result<Suite, String>, Error> {
    let (job, mut captures) = (cargo.job, capture::read_all(folder.as_ref()).at(folder)?);
    captures.sort_by(|a, b| (&a.program, &a.arguments).cmp(&(&b.program, &b.arguments)));
    let profile =
        captures.first().and_then(|it| variable(it, "NEXTEST_PROFILE")).unwrap_or("default");
    if let Some(why) = obstacle(built, run, &captures, (&configuration(cargo, tree), profile)) {
        return Ok(Err(why));
    } else if captures.is_empty() && !job.version.is_base {
        test_args::check_none_expected(&job.settings.test_args)?;
    }
    let limits = TimeLimits::read(cargo, tree, orders, profile)?;
    let known: Vec<_> = built.test_programs(job.version.project, tree).collect();
    let (mut suite, mut harnesses) = (Suite::default(), HashMap::new());
    for mut capture in captures {
        let path = capture.program.clone();
        let of = known.iter().find(|it| it.path.as_std_path().file_name() == path.file_name());
        let name = capture.arguments.iter().skip_while(|it| *it != "--exact").nth(1).cloned();
        let Some((of, name)) = of.zip(name) else {
            return Err(Error::SelfCheck(format!(
                "nextest ran {path:?}, and what that is is not known"
            )));
        };
        if !cargo.packages.tested.contains(of.package) {
            continue;
        }
        let attempts = variable(&capture, "NEXTEST_TOTAL_ATTEMPTS").and_then(|it| it.parse().ok());
        let has_harness = *harnesses
            .entry(path)
            .or_insert_with(|| job.version.project.has_harness(of.package, of.target));
        if has_harness {
            capture.arguments = test_args::for_choosing(&capture.arguments);
            capture.arguments.retain(|it| *it != "--exact" && *it != name);
        }
        let kind = if has_harness { Kind::Harness } else { Kind::Custom };
        let mut program = program(cargo, capture, of.package, of.label.clone(), kind);
        program.is_retried = attempts.unwrap_or(1) > 1;
        suite.tests.push(Test {
            timeout: limits.of(&transcript::binary_id(of.package, of.target), &name),
            filters: vec![name.clone()],
            ..Test::whole(TestName::function(&of.label, name), suite.programs.len())
        });
        suite.programs.push(program);
    }
    note_runtimes(&mut suite, tree);
    Ok(Ok(suite))
}

fn variable<'c>(capture: &'c Capture, name: &str) -> Option<&'c str> {
    capture.variables.iter().find(|(other, _)| other == name).map(|(_, value)| &**value)
}
