//! Puts each test's fingerprint together.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use model::{Digest, Fingerprint, TestName};
use mutator::MutantKey;
use rayon::prelude::*;
use sandbox::locked;

use super::{
    affected::{Affected, Finder},
    crates::{self, Crate, OtherFile, Role},
    dependents::Mentions,
    files::Files,
    graph::{Bodies, Node},
    sources::{Compiled, ItemKey, Sources},
    unmutated,
};
use crate::{
    behaviour::{Reads, UnmutatedFile},
    build::switched::Switched,
    cache::digest::{digest, sum},
    job::Job,
    record::recorded::Recorded,
};

/// In place of a name, where not all that a program read could be seen.
const ANY_FILE: &str = "A file";

/// A test to take the fingerprint of.
pub(crate) struct Subject<'s> {
    pub name: &'s TestName,
    pub package: &'s str,
    /// Its position in the suite. Doctests that are only compiled have none.
    pub program: Option<usize>,
    /// `None` if it does not pass in the build with every mutant, so that it may do anything.
    pub recorded: Option<&'s Recorded>,
    /// The functions that it entered, each with its file.
    pub entered: &'s [(usize, usize)],
}

#[derive(Default)]
pub(crate) struct Fingerprints {
    /// By subject.
    pub tests: Vec<Fingerprint>,
    /// For each subject, the positions of its lists among `reads`.
    pub reads_of: Vec<Vec<usize>>,
    pub reads: Vec<Reads>,
    /// By file and unit: a function, with all that it uses but other functions' bodies.
    pub functions: Vec<Vec<Digest>>,
    /// For the items with a mutant that no run reports on, the subjects that may use them.
    users: HashMap<ItemKey, Vec<usize>>,
    /// For the same items.
    viability: HashMap<ItemKey, Viability>,
    /// By name.
    pub unmutated_files: BTreeMap<String, UnmutatedFile>,
}

/// The code that decides whether an edit compiles.
pub(crate) struct Viability {
    /// Of the part that is in the product.
    pub digest: Digest,
    /// `None` if any crate may have some.
    pub crates: Option<BTreeSet<Affected>>,
}

pub(super) struct Maker<'m> {
    pub job: &'m Job<'m>,
    pub build: &'m Switched<'m>,
    pub crates: Vec<Crate>,
    pub sources: Sources,
}

impl Fingerprints {
    pub fn of(job: &Job, build: &Switched, subjects: &[Subject]) -> Fingerprints {
        let (catalog, files) = (job.version.catalog, Files::new(job, build));
        let (crates, near) = crates::of(job, build);
        let documents = catalog.files.iter().flat_map(|it| &it.documents);
        let compiled = build.compiled.iter().flat_map(|it| &it.files).chain(documents).collect();
        let of_builds = files.digest_of_builds(&compiled);
        let observed = observed_items(job, build);
        let sources = Sources::of(&Compiled {
            catalog,
            crates: &crates,
            is_observed: &|key| observed.contains(&key),
            data: &files.by_name(),
            shared: digest(&[&job.version.toolchain.configuration, &of_builds.to_string()]),
        });
        let maker = Maker { job, build, crates, sources };
        let mut all = Fingerprints {
            functions: (0..catalog.files.len())
                .into_par_iter()
                .map(|at| maker.functions(at))
                .collect(),
            unmutated_files: unmutated::files(catalog, &maker.crates, &near),
            ..Fingerprints::default()
        };
        all.add_reads(&maker, &files, subjects);
        let read = HashSet::<&str>::from_iter(all.reads.iter().flatten().map(|(name, _)| &**name));
        let is_read =
            |name: &str| read.contains(name) || compiled.contains(&job.snapshot.root.join(name));
        let unread = files.digest_of_others(is_read);
        let of_reads = Vec::from_iter(all.reads.iter().map(|it| digest(&[&format!("{it:?}")])));
        let watched = maker.watched_items();
        all.viability = maker.viability(watched.values().copied().collect(), &near);
        let describe = |(subject, reads): (&Subject, &Vec<usize>)| {
            let (text, start) = maker.start_of(subject);
            let read = sum(reads.iter().map(|at| of_reads[*at]));
            // A mutant can lead a test that uses the project's files to one that it never reads otherwise.
            let other_files = if reads.is_empty() { 0 } else { unread };
            let graph = &maker.sources.graph;
            let own = graph.digest_of(&graph.reached(&start, Bodies::OnlyGiven));
            let entered =
                sum(subject.entered.iter().map(|(file, unit)| all.functions[*file][*unit]));
            let reached =
                graph.reached(&[start, maker.bodies_entered(subject)].concat(), Bodies::All);
            let fingerprint = Fingerprint {
                text,
                read,
                ran: digest(&[&format!("{text} {own} {entered} {read} {other_files}")]),
                could_run: digest(&[&format!("{text} {}", graph.digest_of(&reached))]),
            };
            (
                fingerprint,
                Vec::from_iter(reached.iter().filter_map(|node| watched.get(node)).copied()),
            )
        };
        let described: Vec<_> = subjects.par_iter().zip(&all.reads_of).map(describe).collect();
        for (at, (fingerprint, used)) in described.into_iter().enumerate() {
            all.tests.push(fingerprint);
            BTreeSet::from_iter(used)
                .into_iter()
                .for_each(|it| all.users.entry(it).or_default().push(at));
        }
        all
    }

    /// The subjects that may use a mutant whose code does not report its runs, such as a constant's.
    pub fn users_of(&self, job: &Job, key: MutantKey) -> &[usize] {
        self.users.get(&item_of(job, key)).map_or(&[], |users| users)
    }

    /// For such a mutant, and `None` for any other.
    pub fn viability_of(&self, job: &Job, key: MutantKey) -> Option<&Viability> {
        self.viability.get(&item_of(job, key))
    }

    fn add_reads(&mut self, maker: &Maker, files: &Files, subjects: &[Subject]) {
        let mut of_programs = HashMap::new();
        for subject in subjects {
            let mut add = |reads: Reads| {
                self.reads.push(reads);
                self.reads.len() - 1
            };
            let mut lists = Vec::from_iter(
                subject.recorded.map(|it| add(files.reads(&it.files.read, &it.files.looked_at))),
            );
            if let Some(at) = subject.program {
                let access = subject.recorded.map(|it| it.access.is_some());
                let of_program = || add(maker.reads_of_program(files, at, access));
                lists.push(*of_programs.entry((at, access)).or_insert_with(of_program));
            }
            lists.retain(|at| !self.reads[*at].is_empty());
            self.reads_of.push(lists);
        }
    }
}

fn item_of(job: &Job, key: MutantKey) -> ItemKey {
    let (file, mutant) = job.version.catalog.get(key);
    (key.file, file.item_at(mutant.edit.span.start))
}

fn observed_items(job: &Job, build: &Switched) -> HashSet<ItemKey> {
    let mut observed = HashSet::new();
    for (at, file) in job.version.catalog.files.iter().enumerate() {
        for (nth, unit) in
            file.units.iter().enumerate().filter(|(at, _)| file.entry_of(*at).is_some())
        {
            let item = file.item_at(unit.body.start);
            let body = file.outline[item].body.as_ref();
            if build.boards[at].is_marked(nth)
                && body.is_some_and(|it| it.is_self_contained && it.span == unit.body)
            {
                observed.insert((at, item));
            }
        }
    }
    observed
}

impl Maker<'_> {
    /// In each crate that has it, or in those of them that are `wanted`.
    pub(super) fn nodes_of(
        &self,
        (file, unit): (usize, usize),
        is_wanted: impl Fn(usize) -> bool,
    ) -> Vec<Node> {
        let source = &self.job.version.catalog.files[file];
        let nodes = self.sources.items.get(&(file, source.item_at(source.units[unit].body.start)));
        let nodes = nodes.into_iter().flatten().filter(|it| is_wanted(it.of_crate));
        nodes.map(|it| it.body.unwrap_or(it.item)).collect()
    }

    fn functions(&self, file: usize) -> Vec<Digest> {
        let (graph, source) = (&self.sources.graph, &self.job.version.catalog.files[file]);
        let of = |(at, unit): (usize, &mutator::Unit)| {
            if source.entry_of(at).is_none() {
                return 0;
            }
            let reached = graph.reached(&self.nodes_of((file, at), |_| true), Bodies::OnlyGiven);
            digest(&[&unit.name, &graph.digest_of(&reached).to_string()])
        };
        source.units.par_iter().enumerate().map(of).collect()
    }

    /// By node, the items with a mutant whose uses no run reports.
    fn watched_items(&self) -> HashMap<Node, ItemKey> {
        let catalog = self.job.version.catalog;
        let is_unreported = |key: &MutantKey| {
            self.build.reach_of(catalog, *key).is_none() || self.build.is_value(*key)
        };
        let items = HashSet::<ItemKey>::from_iter(
            catalog.keys().filter(is_unreported).map(|key| item_of(self.job, key)),
        );
        let nodes = |key: ItemKey| {
            self.sources.items.get(&key).into_iter().flatten().map(move |it| (it.item, key))
        };
        items.into_iter().flat_map(nodes).collect()
    }

    fn viability(
        &self,
        items: HashSet<ItemKey>,
        near: &[OtherFile],
    ) -> HashMap<ItemKey, Viability> {
        let (catalog, graph) = (self.job.version.catalog, &self.sources.graph);
        let (mentions, finder) =
            (Mentions::new(catalog), Finder::new(catalog, (&self.crates, near), &self.sources));
        let nodes_of = |key: ItemKey| {
            let all = self.sources.items.get(&key).map_or(&[][..], |it| it);
            // A build for tests has the same code again, with the tests' own around it.
            let first = all.iter().min_by_key(|it| self.crates[it.of_crate].role == Role::Tests);
            first.map(|it| it.body.unwrap_or(it.item))
        };
        let of = |key: ItemKey| {
            let found = mentions.dependents_of(key);
            let of_product = found
                .items
                .iter()
                .copied()
                .filter(|(file, nth)| !catalog.files[*file].outline[*nth].is_test_code);
            let start = Vec::from_iter(of_product.filter_map(nodes_of));
            let digest = graph.digest_of(&graph.reached(&start, Bodies::OnlyGiven));
            (key, Viability { digest, crates: finder.affected(&found) })
        };
        items.into_par_iter().map(of).collect()
    }

    /// What is known only for a program's tests together. `is_in_sandbox` is `None` for a test with no record.
    fn reads_of_program(&self, files: &Files, at: usize, is_in_sandbox: Option<bool>) -> Reads {
        let seen = locked(&self.build.suite.programs[at].seen);
        let mut reads = match is_in_sandbox {
            Some(false) => files.reads(&seen.by_read_only.0, &seen.by_read_only.1),
            Some(true) => files.reads(&seen.compiled, []),
            None => files.reads(seen.read.iter().chain(&seen.compiled), &seen.looked_at),
        };
        if seen.is_partial {
            reads.insert(ANY_FILE.into(), (Some(files.digest_of_others(|_| false)), None));
        }
        reads
    }
}
