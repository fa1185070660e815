//! The project that most tests start from, and ways to read a report.
//!
//! Every mutant of `fee.rs` dies. Those at the boundary in `tax.rs` survive.

use serde_json::Value;

use crate::support::{Project, Run};

pub const BASELINE: &str = ".cargo/mutate-baseline.json";
pub const CONFIG: &str = ".cargo/mutate.toml";
pub const REPORT: &str = "target/mutate/report/report.json";

pub const MANIFEST: &str = "\
[package]
name = \"shop\"
edition = \"2021\"

[lib]
test = false
doctest = false
";
pub const FEE: &str = "pub fn is_free(total: u32) -> bool {\n    total > 100\n}\n";
pub const TAX: &str = "pub fn is_taxed(net: u32, limit: u32) -> bool {\n    net < limit\n}\n";
pub const TESTS: &str = "\
use shop::{fee::is_free, tax::is_taxed};

#[test]
fn far() {
    assert!(is_free(200) && !is_free(1));
}

#[test]
fn edge() {
    assert!(is_free(101) && !is_free(100));
}

#[test]
fn taxed() {
    assert!(is_taxed(1, 10) && !is_taxed(50, 10));
}
";
/// The assertion without which the boundary in `fee.rs` is untested.
pub const FEE_EDGE: &str = "assert!(is_free(101) && !is_free(100));";
/// A test that kills the one survivor.
pub const TAX_EDGE: &str = "#[test]\nfn tax_edge() {\n    assert!(!is_taxed(10, 10));\n}\n";
pub const UNTESTED: &str = "pub fn is_odd(n: u32) -> bool {\n    !n.is_multiple_of(2)\n}\n";

pub const FILES: [(&str, &str); 5] = [
    ("Cargo.toml", MANIFEST),
    ("src/lib.rs", "pub mod fee;\npub mod tax;\n"),
    ("src/fee.rs", FEE),
    ("src/tax.rs", TAX),
    ("tests/shop.rs", TESTS),
];

pub fn shop() -> Project {
    Project::with(&FILES)
}

impl Project {
    /// Commits everything on `main`, and goes on with a branch.
    pub fn branched(self) -> Project {
        self.commit();
        self.git(&["switch", "--quiet", "--create", "change"]);
        self
    }

    pub fn append(&self, name: &str, text: &str) {
        self.write(name, &(self.read(name) + text));
    }

    /// Takes back all that is not committed.
    pub fn undo(&self) {
        self.git(&["reset", "--quiet", "--hard"]);
        self.git(&["clean", "--quiet", "--force", "-d"]);
    }

    /// The pre-merge check, with more arguments.
    pub fn premerge(&self, more: &[&str]) -> Run {
        self.mutate(&[&["check", "--since", "main"], more].concat())
    }
}

impl Run {
    /// The mutants whose ids a list of the gate holds.
    pub fn listed(&self, list: &str) -> Vec<&Value> {
        let ids = self.report["gate"][list].as_array().expect("the gate has that list");
        self.mutants().iter().filter(|mutant| ids.contains(&mutant["id"])).collect()
    }

    /// The functions with a new survivor.
    pub fn blamed(&self) -> Vec<&str> {
        distinct(self.listed("new"), "function")
    }

    pub fn mutated_files(&self) -> Vec<&str> {
        distinct(self.mutants(), "file")
    }

    pub fn loosened(&self) -> Vec<&str> {
        let sentences = self.report["gate"]["loosened"].as_array().expect("there is a gate");
        sentences.iter().map(text).collect()
    }

    #[track_caller]
    pub fn mutant(&self, function: &str, replacement: &str) -> &Value {
        let is_it = |m: &&Value| m["function"] == function && m["replacement"] == replacement;
        let found = self.mutants().iter().find(is_it);
        found.unwrap_or_else(|| panic!("no `{replacement}` in {function}: {:#}", self.report))
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Run {
        let said = format!("{}\n{}", self.stdout, self.stderr);
        assert!(!said.contains(text), "`{text}` in:\n{said}");
        self
    }
}

pub fn text(value: &Value) -> &str {
    value.as_str().expect("a string")
}

/// The values of one field, sorted, and each once.
pub fn distinct<'a>(objects: impl IntoIterator<Item = &'a Value>, field: &str) -> Vec<&'a str> {
    let values = objects.into_iter().map(|object| text(&object[field]));
    values.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}
