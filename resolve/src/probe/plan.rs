//! Chooses the probes for some survivors: parts of the tests that reach them, and calls of the
//! nearest functions that lead there.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::{
    calls,
    places::Places,
    slices::{self, Slice},
    steps::Probe,
    writer::Sources,
};
use crate::api::{
    callers::Callers,
    items::{Api, Receiver},
};

/// Each costs time to compile.
const MOST_PROBES: usize = 600;
/// Of each kind, for one function.
const MOST_OF_A_KIND: usize = 5;
const MOST_CALLERS: usize = 400;

/// A function with survivors, and the tests that reach them.
pub(crate) struct Goal {
    pub function: Option<usize>,
    pub tests: Vec<usize>,
}

pub(crate) struct Plan {
    pub probes: Vec<Probe>,
    /// For each goal, the origins of the probes that may reach it.
    pub meant_for: Vec<Vec<super::steps::Origin>>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Candidate {
    Call(usize),
    /// On a value that a test has made.
    CallAfterTest(usize),
    /// By its module and its shape.
    Slice(usize, String),
}

struct Planner<'a> {
    api: &'a Api,
    sources: Sources<'a>,
    places: &'a Places<'a>,
    callers: &'a Callers,
    /// The slices of each shape, and the shapes of each test.
    slices: HashMap<Candidate, Vec<Slice<'a>>>,
    shapes: BTreeMap<usize, Vec<Candidate>>,
    /// `None` where no probe can be written.
    written: HashMap<Candidate, Option<Probe>>,
}

pub(crate) fn plan(api: &Api, places: &Places, callers: &Callers, goals: &[Goal]) -> Plan {
    let (slices, shapes, written) = Default::default();
    let mut planner =
        Planner { api, sources: Sources::new(api), places, callers, slices, shapes, written };
    for (at, test) in api
        .tests
        .iter()
        .enumerate()
        .filter(|(at, it)| it.frame.is_some() && places.after(*at).is_some())
    {
        for slice in slices::of(at, test) {
            let shape = Candidate::Slice(test.module, slice.shape());
            planner.shapes.entry(at).or_default().push(shape.clone());
            planner.slices.entry(shape).or_default().push(slice);
        }
    }
    let lists = Vec::from_iter(goals.iter().map(|goal| planner.candidates(goal)));
    let origin = |it: &Candidate| Some(planner.written.get(it)?.as_ref()?.origin);
    let meant_for = lists.iter().map(|list| list.iter().filter_map(origin).collect()).collect();
    // Each goal gets its first probe before any gets its second.
    let in_turn =
        (0..4 * MOST_OF_A_KIND).flat_map(|nth| lists.iter().filter_map(move |list| list.get(nth)));
    let probes =
        in_turn.filter_map(|it| planner.written.get_mut(it)?.take()).take(MOST_PROBES).collect();
    Plan { probes, meant_for }
}

impl Planner<'_> {
    /// Those that can be written, the most promising first.
    fn candidates(&mut self, goal: &Goal) -> Vec<Candidate> {
        let leading = goal.function.iter().flat_map(|it| self.callers.leading_to(*it));
        let leading = Vec::from_iter(
            leading
                .take(MOST_CALLERS)
                .filter(|it| !self.api.is_test(self.api.functions[it.0].module)),
        );
        let calls = |is_public: bool| {
            let all = leading.iter().filter(|it| self.sources.is_public(it.0) == is_public);
            Vec::from_iter(all.map(|it| Candidate::Call(it.0)))
        };
        let methods = leading
            .iter()
            .filter(|it| self.api.functions[it.0].receiver.is_some())
            .take(MOST_OF_A_KIND);
        let after_tests = methods.map(|it| Candidate::CallAfterTest(it.0)).collect();
        let kinds = [
            calls(true),
            self.slices_for(goal, &leading),
            self.readers(goal),
            after_tests,
            calls(false),
        ];
        let most = [MOST_OF_A_KIND, MOST_OF_A_KIND, MOST_OF_A_KIND, 1, 2];
        let mut kept = Vec::new();
        for (all, most) in kinds.into_iter().zip(most) {
            let mut seen = HashSet::new();
            let all = all.into_iter().filter(|it| seen.insert(it.clone())).take(8 * most);
            kept.push(Vec::from_iter(all.filter(|it| self.write(it)).take(most)));
        }
        (0..MOST_OF_A_KIND)
            .flat_map(|nth| kept.iter().filter_map(move |all| all.get(nth).cloned()))
            .collect()
    }

    /// Those that call something near the goal come first, and then those that many tests have.
    fn slices_for(&self, goal: &Goal, leading: &[(usize, usize)]) -> Vec<Candidate> {
        let mut distances = HashMap::new();
        for (at, distance) in leading {
            distances.entry(&self.api.functions[*at].name).or_insert(*distance);
        }
        let near = self.shapes.keys().filter(|at| {
            let words = &self.api.tests[**at].mentions.words;
            goal.tests.is_empty()
                && distances.iter().any(|(name, distance)| {
                    *distance <= 3 && name.len() > 3 && words.contains(*name)
                })
        });
        let tests = goal.tests.iter().chain(near.take(MOST_OF_A_KIND));
        let mut all = Vec::from_iter(tests.filter_map(|it| self.shapes.get(it)).flatten().cloned());
        all.sort_by_cached_key(|shape| {
            let (alike, slice) = (self.slices[shape].len(), &self.slices[shape][0]);
            let nearest = slice.words().into_iter().filter_map(|word| distances.get(word)).min();
            (nearest.map_or(usize::MAX, |it| it / 3), std::cmp::Reverse(alike.min(8)), slice.len())
        });
        all
    }

    /// For a function that changes or makes a value: the methods in which that may show, also those
    /// of what the value is turned into.
    fn readers(&self, goal: &Goal) -> Vec<Candidate> {
        let Some(function) = goal.function.map(|it| &self.api.functions[it]) else {
            return Vec::new();
        };
        let changes = function.receiver == Some(Receiver::Mutable) || function.is_setter();
        let made = function.output.content().unwrap_or(&function.output).own();
        let (mut types, mut found) =
            (Vec::from_iter(if changes { function.own_type() } else { made }), Vec::new());
        for nth in 0..4 {
            let Some(ty) = types.get(nth) else { break };
            for (at, it) in self.api.functions_of(*ty).filter(|(at, it)| {
                it.receiver.is_some() && !it.is_setter() && self.sources.is_public(*at)
            }) {
                let turned_into = it.output.content().unwrap_or(&it.output).own();
                types.extend(turned_into.filter(|ty| !types.contains(ty) && changes));
                found.push((it.parameters.is_empty() && turned_into.is_none(), at));
            }
        }
        // The probe of the function itself shows what the getters give.
        found.sort_by_key(|(is_getter, _)| *is_getter);
        found.into_iter().map(|(_, at)| Candidate::Call(at)).collect()
    }

    /// False if it cannot be written.
    fn write(&mut self, candidate: &Candidate) -> bool {
        if !self.written.contains_key(candidate) {
            let probe = match candidate {
                Candidate::Call(at) => self.call(*at),
                Candidate::CallAfterTest(at) => self.call_after_test(*at),
                Candidate::Slice(..) => self.slice(&self.slices[candidate]),
            };
            self.written.insert(candidate.clone(), probe);
        }
        self.written[candidate].is_some()
    }

    fn call(&self, at: usize) -> Option<Probe> {
        let (api, function) = (self.api, &self.api.functions[at]);
        let of_package = api
            .tests
            .iter()
            .filter(|it| api.crate_of(it.module).package == api.crate_of(function.module).package);
        let async_frame = of_package
            .filter_map(|it| it.frame.as_ref())
            .filter(|it| it.is_async)
            .min_by_key(|it| it.before_name.len());
        let places = Some(at)
            .filter(|_| function.is_callable)
            .into_iter()
            .flat_map(|at| self.places.for_function(at));
        places.into_iter().find_map(|place| calls::probe(&self.sources, at, &place, async_frame))
    }

    /// From the test that takes fewest statements to make the value.
    fn call_after_test(&self, function: usize) -> Option<Probe> {
        let ty = Some(self.api.functions[function].own_type()?);
        let tests = self.api.tests.iter().enumerate().filter(|it| {
            it.1.statements.iter().flat_map(|it| &it.binds).any(|it| it.ty.own() == ty)
        });
        let probes = tests.filter_map(|test| {
            slices::call_after(&self.sources, test, &self.places.after(test.0)?, function)
        });
        probes.take(MOST_OF_A_KIND).min_by_key(|it| it.steps.len())
    }

    fn slice(&self, alike: &[Slice]) -> Option<Probe> {
        let last = alike.last()?;
        let probe = last.probe(&self.sources, &self.places.after(last.test)?)?;
        Some(Probe { seeds: alike.iter().map(Slice::input).collect(), ..probe })
    }
}
