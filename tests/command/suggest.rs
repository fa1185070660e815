//! `suggest`: plain `cargo test` judges each test that it adds.
#![cfg(all(target_os = "linux", target_env = "gnu"))]

use serde_json::Value;

use crate::{shop::*, support::Project};

const LIBRARY: &str = r#"pub fn shipping(total: u32) -> u32 {
    if total >= 6250 { 0 } else { 7 }
}

fn fits(size: u32) -> bool {
    size <= 32767
}

pub fn size(line: &str) -> Option<u32> {
    line.split_once('=')?.1.parse().ok().filter(|it| fits(*it))
}

pub fn word(text: &str) -> &str {
    text.split(|it| !matches!(it as u32, 0x61..=0x7a | 0x430..=0x44f)).next().unwrap_or("")
}

#[derive(Default)]
pub struct Till {
    sales: usize,
    sum: u32,
}

impl Till {
    pub fn sell(&mut self, price: u32) {
        self.sales += 1;
        self.sum += price;
    }

    pub fn sales(&self) -> usize {
        self.sales
    }

    pub fn sum(&self) -> u32 {
        self.sum
    }
}

pub fn first<T: Clone>(items: &[T], most: usize) -> Vec<T> {
    items.iter().take(most).cloned().collect()
}

#[derive(Debug)]
pub enum Error {
    Long(usize),
}

pub fn check(code: &str) -> Result<(), Error> {
    if code.len() > 6 { Err(Error::Long(code.len() - 6)) } else { Ok(()) }
}
"#;

const CHECKS: &str = r#"use shop::*;

#[test]
fn basics() {
    assert_eq!(shipping(9000), 0);
    assert_eq!(size("size=80"), Some(80));
    assert_eq!(word("abc def"), "abc");
    assert!(check("much too long").is_err());
    let mut till = Till::default();
    till.sell(30);
    assert_eq!(till.sales(), 1);
}
"#;

fn passes(project: &Project) -> bool {
    let output = project.command("cargo").args(["test", "--tests"]).output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(!said.contains("could not compile") && !said.contains("--> tests"), "{said}");
    output.status.success()
}

fn suggested(project: &Project, more: &[&str]) -> Value {
    let run = project.mutate(&[&["suggest", "--format=json"], more].concat()).exits(0);
    serde_json::from_str(&run.stdout).unwrap()
}

#[test]
fn each_kind_of_survivor_gets_a_test_that_kills_it() {
    // As some editors save it.
    let saved = format!("\u{feff}{}", CHECKS.replace('\n', "\r\n"));
    let project = Project::with(&[("src/lib.rs", LIBRARY), ("tests/shop.rs", &saved)]);
    project.commit();
    let edits = [
        ("shipping", "total >= 6250", "total > 6250"),
        ("fits", "size <= 32767", "size < 32767"),
        ("word", "0x430..=0x44f", "0x430..0x44f"),
        ("Till::sell", "self.sum += price;", ""),
        ("first", ".take(most)", ""),
        ("check", "code.len() - 6", "code.len() + 6"),
    ];
    let run = project.mutate(&[]).exits(0).says("cargo mutate suggest");
    let ids = edits.map(|(function, old, new)| {
        let edited = |it: &Value| {
            let [start, end] = ["start", "end"].map(|key| it[key].as_u64().unwrap() as usize);
            [&LIBRARY[..start], text(&it["replacement"]), &LIBRARY[end..]].concat()
        };
        let words = |text: &str| Vec::from_iter(text.split_whitespace().map(String::from));
        let is_it = |it: &&Value| words(&edited(it)) == words(&LIBRARY.replacen(old, new, 1));
        text(&run.mutants().iter().find(is_it).expect(function)["id"])
    });

    let shown =
        project.mutate(&[&["suggest"], &ids[..]].concat()).exits(0).says("6 of 6 survivors");
    shown
        .says("`tests/shop.rs`, after `basics`")
        .says("assert_eq!(shipping(6250), 0);")
        .says("which gives 7")
        .says("pins today's behaviour");
    project.mutate(&["explain", ids[0]]).exits(0).says("shipping(6250)");
    let patch = project.mutate(&[&["suggest", "--patch"], &ids[..]].concat()).exits(0).stdout;
    assert!(
        patch.lines().all(|line| !line.starts_with('-') || line.starts_with("--- ")),
        "{patch}"
    );
    assert_eq!(project.git(&["status", "--porcelain"]), "");
    project.write("target/tests.diff", &patch);
    project.git(&["apply", "target/tests.diff"]);
    let patched = project.read("tests/shop.rs");
    assert_eq!(patched.matches('\n').count(), patched.matches("\r\n").count());

    project.mutate(&["suggest", "--apply"]).exits(1).says("has changed since the last run");
    project.undo();
    project.mutate(&[&["suggest", "--apply"], &ids[..]].concat()).exits(0).says("Added to 1 file");
    assert_eq!(project.read("tests/shop.rs"), patched);
    project.mutate(&["suggest", "--apply", ids[0]]).exits(0);
    assert_eq!(project.read("tests/shop.rs"), patched);

    assert!(passes(&project));
    for (_, old, new) in edits {
        project.write("src/lib.rs", &LIBRARY.replacen(old, new, 1));
        assert!(!passes(&project), "no test kills `{new}` for `{old}`");
    }
}

#[test]
fn no_test_pins_the_machine_or_changes_it() {
    let code = r#"pub fn order(n: u8) -> Vec<u8> {
    (0..n % 4 + 7).collect::<std::collections::HashSet<_>>().into_iter().collect()
}
pub fn day(n: u8) -> u64 {
    std::time::UNIX_EPOCH.elapsed().unwrap().as_secs() / 86400 + u64::from(n)
}
pub fn process(n: u8) -> u32 {
    std::process::id() + u32::from(n)
}
pub fn store(n: u8) -> bool {
    std::fs::write(concat!(env!("CARGO_MANIFEST_DIR"), "/mark"), "").unwrap();
    n > 3
}
pub fn last(text: &str) -> u8 {
    text.as_bytes()[text.len() - 1]
}
"#;
    let calls =
        "use shop::*;\n#[test]\nfn calls() {\n    order(3);\n    day(3);\n    process(3);\n}";
    let project = Project::with(&[("src/lib.rs", code), ("tests/shop.rs", calls)]);
    project.mutate(&["--operators=body,comparison"]).exits(0);
    let found = suggested(&project, &["--apply"]);
    let added = project.read("tests/shop.rs") + &project.read("src/lib.rs")[code.len()..];
    for call in ["day(", "process(", "store("] {
        assert_eq!(added.matches(call).count(), calls.matches(call).count(), "{added}");
    }
    assert!(added.ends_with(&calls[13..]) && added.contains("last("), "{added}");
    assert!((0..4).all(|_| passes(&project)) && !project.root.join("mark").exists());
    let tried = distinct(found["unresolved"].as_array().unwrap(), "tried").concat();
    assert!(tried.contains("the clock") && tried.contains("write"), "{tried}");
    assert_eq!(
        (&found["panics"][0]["line"], text(&found["panics"][0]["code"])),
        (&15.into(), r#"last("");"#)
    );
}

#[test]
#[ignore = "slow"]
fn a_test_that_starts_the_program_gets_other_arguments() {
    let main = r#"fn main() {
    let count: u32 = std::env::args().nth(1).unwrap().parse().unwrap();
    println!("{}", if count > 12 { "many" } else { "few" });
}
"#;
    let test = r#"use std::process::{Command, Output};

fn run(count: &str) -> Output {
    Command::new(env!("CARGO_BIN_EXE_shop")).arg(count).output().unwrap()
}

#[test]
fn few() {
    assert!(run("11").stdout.starts_with(b"few"));
}
"#;
    let project = Project::with(&[("src/main.rs", main), ("tests/shop.rs", test)]);
    let run = project.mutate(&["--operators=comparison"]).exits(0);
    project
        .mutate(&["suggest", "--apply", text(&run.mutant("main", ">=")["id"])])
        .exits(0)
        .says("kills 1 of 1");
    assert!(passes(&project));
    project.edit("src/main.rs", "> 12", ">= 12");
    assert!(!passes(&project));
}

#[test]
fn agents_are_told_once_and_their_file_is_kept() {
    let project = Project::with(&[("src/lib.rs", ""), ("AGENTS.md", "# Notes\r\nBe brief.")]);
    project.mutate(&["init", "agents"]).exits(0).says("Wrote");
    let written = project.read("AGENTS.md");
    assert!(
        written.starts_with("# Notes\r\nBe brief.\r\n\r\n## ")
            && written.contains("cargo mutate suggest")
    );
    project.mutate(&["init", "agents"]).exits(0).says("Nothing to write");
    assert_eq!(project.read("AGENTS.md"), written);
}
