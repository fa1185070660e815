//! Where in the graph a test starts: its own text, and the programs that it runs.

use model::{Digest, TestPart};
use mutator::{Code, Name, example_at, examples_of_source};
use sandbox::locked;

use super::{
    all::{Maker, Subject},
    crates::{Crate, Role},
    graph::Node,
};
use crate::{
    build::suite::Kind,
    cache::digest::{digest, sum},
};

impl Maker<'_> {
    fn crates_of(&self, subject: &Subject) -> Vec<usize> {
        let program = subject.program.map(|at| &self.build.suite.programs[at]);
        let is_it = |it: &Crate| match program {
            Some(program) if !matches!(program.kind, Kind::Doctest { .. }) => {
                it.role == Role::Tests && it.label == program.label
            }
            _ => it.role == Role::Doctests && it.package == subject.package,
        };
        (0..self.crates.len()).filter(|at| is_it(&self.crates[*at])).collect()
    }

    /// The digest of its own text, and the nodes that it starts from.
    pub(super) fn start_of(&self, subject: &Subject) -> (Digest, Vec<Node>) {
        let (sources, crates) = (&self.sources, self.crates_of(subject));
        let mut start = Vec::from_iter(crates.iter().map(|at| sources.crates[*at].base));
        let mut text = digest(&[&subject.name.to_string()]);
        for at in crates.iter().copied() {
            match &subject.name.part {
                _ if self.crates[at].role == Role::Doctests => {
                    let code = self.examples_of(subject);
                    text = sum(code.iter().map(|it| it.digest));
                    start.extend(code.iter().flat_map(|it| sources.meant_by(at, it)));
                }
                TestPart::Function(path) if let Some(own) = self.test_function(at, path) => {
                    text = sum([text, sources.graph.digest_near(&own)]);
                    start.extend(own);
                }
                _ => start.push(sources.crates[at].whole),
            }
        }
        if crates.is_empty() {
            start.extend(sources.crates.iter().map(|it| it.whole));
        }
        start.extend(self.programs_started_by(subject));
        (text, start)
    }

    /// `None` if the sources do not show which item it is.
    fn test_function(&self, of_crate: usize, path: &str) -> Option<Vec<Node>> {
        let named = |name: Name| self.sources.named(of_crate, name);
        let mut own = Vec::from_iter(named(Name::test(&format!("::{path}"))));
        if own.is_empty() {
            own.extend(path.split("::").map(Name::test).filter_map(named));
        }
        own.extend(path.split("::").map(Name::made_test).filter_map(named));
        if own.is_empty() { None } else { Some(own) }
    }

    /// A doctest's name holds its line, so its text stands for it.
    fn examples_of(&self, subject: &Subject) -> Vec<Code> {
        let catalog = self.job.version.catalog;
        let (file, of_package) =
            (&subject.name.file, catalog.files.iter().filter(|it| it.package == subject.package));
        match (&subject.name.part, catalog.file(file)) {
            (TestPart::Doctest { item, line }, Some(source)) => {
                let place = Code::of_text(&format!("{file} {item}"));
                let example = example_at(&source.text, *line);
                let place = Code { mentions: Vec::new(), ..place };
                vec![
                    place,
                    example.unwrap_or_else(|| Code::of_text(&format!("{line} {}", source.text))),
                ]
            }
            // The examples of a document are a part of every doctest.
            (TestPart::Doctest { .. }, None) if self.is_document(file) => vec![Code::of_text(file)],
            _ => {
                let with_examples =
                    of_package.filter(|it| subject.program.is_some() || it.text.contains("```"));
                with_examples.map(|it| examples_of_source(&it.text)).collect()
            }
        }
    }

    fn is_document(&self, name: &str) -> bool {
        let real = mutator::real_path(self.job.snapshot.root.join(name));
        let mut documents = self.job.version.catalog.files.iter().flat_map(|it| &it.documents);
        real.is_ok_and(|real| documents.any(|it| *it == real))
    }

    /// Nothing shows what a test does with any other file that a build made, so that stands for all.
    fn programs_started_by(&self, subject: &Subject) -> Vec<Node> {
        let Some(program) = subject.program.map(|at| &self.build.suite.programs[at]) else {
            return Vec::new();
        };
        let (seen, sources) = (locked(&program.seen), &self.sources);
        let main_of =
            |at: usize| [Some(sources.crates[at].base), sources.named(at, Name::word("main"))];
        let programs = || {
            (0..self.crates.len())
                .filter(|at| matches!(self.crates[*at].role, Role::Program | Role::Example))
        };
        let mut start = Vec::new();
        if seen.is_partial {
            start.extend(programs().flat_map(main_of).flatten());
        }
        let read = subject.recorded.map_or(&seen.read, |it| &it.files.read);
        for path in read.iter().filter(|it| self.build.is_other_output(self.job, program, it)) {
            let is_it = |at: &usize| {
                self.crates[*at]
                    .executable
                    .as_ref()
                    .is_some_and(|it| it.file_name() == path.file_name())
            };
            match programs().find(is_it) {
                Some(at) => start.extend(main_of(at).into_iter().flatten()),
                None => start.extend(sources.crates.iter().map(|it| it.whole)),
            }
        }
        start
    }

    /// Mostly the test's names lead to these anyway.
    pub(super) fn bodies_entered(&self, subject: &Subject) -> Vec<Node> {
        let own = self.crates_of(subject);
        let is_visible = |at: usize| self.crates[at].role != Role::Tests || own.contains(&at);
        let is_near =
            |at: usize| own.iter().any(|it| self.sources.crates[*it].visible.contains(&at));
        let nodes = |function: &(usize, usize)| match self.nodes_of(*function, is_near) {
            none if none.is_empty() => self.nodes_of(*function, is_visible),
            nodes => nodes,
        };
        subject.entered.iter().flat_map(nodes).collect()
    }
}
