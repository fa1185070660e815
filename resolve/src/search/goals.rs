//! The survivors that are searched for, by function, and what the sources offer as inputs for them.

use mutator::MutantKey;
use runner::search::messages::{Target, Value};

use crate::{
    api::{
        callers::Callers,
        items::{Api, Mentions},
    },
    probe::plan::Goal,
};

const MOST_SEEDS: usize = 400;

pub(crate) struct Wanted {
    pub key: MutantKey,
    pub target: Target,
    /// A position among the groups.
    pub group: usize,
}

/// The survivors of one function.
pub(crate) struct Group {
    pub sites: Vec<u32>,
    /// The probes that were written for it.
    pub probes: Vec<usize>,
    pub tokens: Vec<Value>,
    pub seeds: Vec<Value>,
}

/// The literals of the function, of the constants that it names, and of its neighbours.
pub(crate) fn tokens(api: &Api, callers: &Callers, goal: &Goal) -> Vec<Value> {
    let Some(at) = goal.function else { return Vec::new() };
    let own = &api.functions[at];
    let callees = api
        .functions
        .iter()
        .filter(|it| it.file == own.file && own.mentions.words.contains(&it.name));
    let callers = callers
        .leading_to(at)
        .take(12)
        .map(|it| &api.functions[it.0])
        .filter(|it| !api.is_test(it.module));
    let others = unique(callers.chain(callees).flat_map(|it| with_constants(api, &it.mentions)));
    let own = unique(with_constants(api, &own.mentions));
    // Its own are drawn as often as all others.
    let copies = (others.len() / own.len().max(1)).clamp(1, 20);
    std::iter::repeat_n(own, copies).flatten().chain(others).filter(|it| !is_sentence(it)).collect()
}

/// The literals of the tests that reach the function, or that name one which leads there.
pub(crate) fn seeds(api: &Api, callers: &Callers, goal: &Goal) -> Vec<Value> {
    let mut seeds =
        unique(goal.tests.iter().flat_map(|it| with_constants(api, &api.tests[*it].mentions)));
    let Some(at) = goal.function else { return seeds };
    let package = &api.crate_of(api.functions[at].module).package;
    let tests =
        Vec::from_iter(api.tests.iter().filter(|it| api.crate_of(it.module).package == *package));
    for (caller, _) in callers.leading_to(at).take(40) {
        let function = &api.functions[caller];
        let name = function
            .own_type()
            .filter(|_| function.receiver.is_none())
            .map_or(&function.name, |it| &api.types[it].name);
        if seeds.len() < MOST_SEEDS / 4 {
            let naming = tests.iter().filter(|it| it.mentions.words.contains(name));
            seeds = unique(
                seeds.into_iter().chain(naming.flat_map(|it| with_constants(api, &it.mentions))),
            );
        }
    }
    if seeds.len() < MOST_SEEDS / 20 {
        let step = tests.len().div_ceil(40).max(1);
        seeds = unique(
            seeds
                .into_iter()
                .chain(tests.iter().step_by(step).flat_map(|it| it.mentions.literals.clone())),
        );
    }
    seeds
}

fn with_constants<'a>(api: &'a Api, mentions: &'a Mentions) -> impl Iterator<Item = Value> + 'a {
    let named = api.constants.iter().filter(|it| mentions.words.contains(&it.name));
    mentions.literals.iter().chain(named.flat_map(|it| it.literals.iter().take(40))).cloned()
}

fn unique(values: impl Iterator<Item = Value>) -> Vec<Value> {
    let mut seen = std::collections::HashSet::new();
    values.filter(|it| seen.insert(format!("{it:?}"))).take(MOST_SEEDS).collect()
}

/// A message for people is no part of any input.
fn is_sentence(value: &Value) -> bool {
    matches!(value, Value::Text(text) if text.split(' ').count() > 3)
}
