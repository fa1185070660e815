//! The test code in the sources, by name.

use std::collections::{HashMap, HashSet};

use model::{TestName, TestPart};
use mutator::{Catalog, SourceFile, TestItem, TestKind};

use super::test_set::TestSet;

pub struct TestCode<'c> {
    catalog: &'c Catalog,
    /// Each test and doc example, in the sources' order. The next two hold positions in it.
    tests: Vec<(&'c SourceFile, &'c TestItem)>,
    by_path: HashMap<&'c str, Vec<usize>>,
    /// The doc examples, by file and line.
    by_line: HashMap<(&'c str, usize), Vec<usize>>,
    /// All other test code, by its package and each name that it defines.
    helpers: HashMap<(&'c str, &'c str), Vec<&'c TestItem>>,
}

impl<'c> TestCode<'c> {
    pub fn of(catalog: &'c Catalog) -> TestCode<'c> {
        let (tests, by_path, by_line, helpers) = Default::default();
        let mut code = TestCode { catalog, tests, by_path, by_line, helpers };
        for file in &catalog.files {
            file.tests.iter().for_each(|item| code.add(file, item));
        }
        code
    }

    fn add(&mut self, file: &'c SourceFile, item: &'c TestItem) {
        let places = match item.kind {
            TestKind::Test => self.by_path.entry(&item.name).or_default(),
            TestKind::DocExample => self.by_line.entry((&file.name, item.line)).or_default(),
            _ => {
                for name in names_defined_by(item) {
                    self.helpers.entry((&file.package, name)).or_default().push(item);
                }
                return;
            }
        };
        places.push(self.tests.len());
        self.tests.push((file, item));
    }

    /// Of several tests with one path, the one whose file lies nearest to the program's root.
    pub fn source_of(&self, name: &TestName) -> Option<(&'c SourceFile, &'c TestItem)> {
        let root = name.file.as_str();
        let package = &self.catalog.file(root)?.package;
        let (path, examples) = match &name.part {
            TestPart::Function(path) => (path, None),
            TestPart::Doctest { item, line } => (item, self.by_line.get(&(root, *line))),
            _ => return None,
        };
        // A macro can make several tests below the path of one function.
        let above = path.match_indices("::").map(|(at, _)| &path[..at]);
        let functions = above.chain([path.as_str()]).filter_map(|it| self.by_path.get(it));
        let is_it = |at: &&usize| {
            let (file, item) = self.tests[**at];
            TestSet::of(file, item, false).has(package, name)
        };
        let shared = |at: usize| {
            self.tests[at].0.name.bytes().zip(root.bytes()).take_while(|(a, b)| a == b).count()
        };
        let found = functions.chain(examples).flatten().filter(is_it);
        found.max_by_key(|at| (shared(**at), **at)).map(|at| self.tests[*at])
    }

    /// Whether any test code that the test names, or that such code names, has a check.
    pub fn helpers_check(&self, file: &'c SourceFile, test: &'c TestItem) -> bool {
        let (mut waiting, mut seen) = (Vec::from_iter(&test.checks.mentions), HashSet::new());
        while let Some(word) = waiting.pop() {
            let helpers = self.helpers.get(&(&*file.package, word.as_str())).into_iter().flatten();
            for helper in helpers.filter(|helper| seen.insert(&helper.digest)) {
                if helper.checks.count > 0 {
                    return true;
                }
                waiting.extend(&helper.checks.mentions);
            }
        }
        false
    }
}

/// A method lies in an `impl`, which has no name of its own.
fn names_defined_by(helper: &TestItem) -> Vec<&str> {
    match helper.name.rsplit("::").next().unwrap_or_default() {
        "" => {
            let pairs = helper.checks.mentions.windows(2);
            pairs.filter(|pair| pair[0] == "fn").map(|pair| pair[1].as_str()).collect()
        }
        name => vec![name],
    }
}
