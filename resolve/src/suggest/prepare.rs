//! Writes and compiles the probes for some survivors.

use std::collections::HashMap;

use model::TestName;
use mutator::MutantKey;
use runner::{Error, Job, search::SearchBuild};

use super::answer::Question;
use crate::{
    api::{callers::Callers, items::Api},
    probe::{
        compile::{Runnable, compile},
        places::Places,
        plan::{Goal, plan},
    },
    search::goals::{self, Group, Wanted},
};

pub(super) struct Prepared {
    pub probes: Vec<Runnable>,
    pub wanted: Vec<Wanted>,
    /// Those that the build cannot switch on.
    pub unswitched: Vec<MutantKey>,
}

pub(super) fn prepare(
    job: &Job,
    api: &Api,
    build: &mut SearchBuild,
    question: &Question,
) -> Result<(Prepared, Vec<Group>), Error> {
    let (project, catalog) = (job.version.project, job.version.catalog);
    let name = |at: usize| {
        let test = &api.tests[at];
        TestName::function(
            project.label_of(&api.crate_of(test.module).root),
            api.path_of(test.module, &test.name),
        )
    };
    let tests: HashMap<TestName, usize> = (0..api.tests.len()).map(|at| (name(at), at)).collect();
    let (mut wanted, mut unswitched, mut units, mut goals) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::<Goal>::new());
    for (key, reaching) in &question.survivors {
        let (mutant, Some(target)) = (catalog.get(*key).1, build.target(*key)) else {
            unswitched.push(*key);
            continue;
        };
        let group =
            units.iter().position(|it| *it == (key.file, mutant.unit)).unwrap_or(units.len());
        if group == units.len() {
            units.push((key.file, mutant.unit));
            goals.push(Goal {
                function: api.function_at(key.file, mutant.edit.span.start),
                tests: Vec::new(),
            });
        }
        let new = Vec::from_iter(
            reaching
                .iter()
                .filter_map(|it| tests.get(it))
                .filter(|it| !goals[group].tests.contains(it)),
        );
        goals[group].tests.extend(new);
        wanted.push(Wanted { key: *key, target, group });
    }
    // A run of a few mutants may have run only a few tests.
    let has_run = |at| question.tests.contains(&name(at)) || 4 * question.tests.len() < tests.len();
    let places = Places::new(
        api,
        api.crates.iter().map(|it| build.program(&it.root).is_some()).collect(),
        has_run,
    );
    let callers = Callers::of(api);
    let plan = plan(api, &places, &callers, &goals);
    let probes = compile(api, build, plan.probes)?;
    let group = |(((file, unit), goal), origins): ((&(usize, usize), &Goal), &Vec<_>)| {
        let sites = build
            .sites_of(*file)
            .enumerate()
            .filter(|(at, _)| catalog.files[*file].unit_of_site(*at) == Some(*unit));
        Group {
            sites: sites.map(|(_, site)| site as u32).collect(),
            probes: (0..probes.len())
                .filter(|at| origins.contains(&probes[*at].probe.origin))
                .collect(),
            tokens: goals::tokens(api, &callers, goal),
            seeds: goals::seeds(api, &callers, goal),
        }
    };
    let groups = units.iter().zip(&goals).zip(&plan.meant_for).map(group).collect();
    Ok((Prepared { probes, wanted, unswitched }, groups))
}
