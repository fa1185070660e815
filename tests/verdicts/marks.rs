//! The verdicts that fixtures expect, as `fixtures/README.md` describes them, and their proof.

use std::{fs, process::Stdio};

use serde_json::Value;

use crate::{
    case::{Case, text, walk},
    support::Run,
};

pub struct Mark {
    pub status: String,
    pub mutant: Value,
}

impl Mark {
    pub fn id(&self) -> &str {
        text(&self.mutant["id"])
    }

    fn describe(&self) -> String {
        let [file, line, what] = ["file", "line", "description"].map(|key| &self.mutant[key]);
        format!("{}:{line}: {} should be {}", text(file), text(what), self.status)
    }
}

/// Each must name exactly one mutant.
pub fn of(case: &Case) -> Vec<Mark> {
    let listed = case.tool(&["list", "--json", "--workspace"]).output().unwrap();
    assert!(listed.status.success(), "{}", String::from_utf8_lossy(&listed.stderr));
    let mutants: Vec<Value> = serde_json::from_slice(&listed.stdout).unwrap();
    let pattern = regex::Regex::new("expect ([a-z_]+): `([^`]+)` to `([^`]*)`").unwrap();
    let mut marks = Vec::new();
    walk(&case.project.root, &mut |path| {
        let is_source = path.extension().is_some_and(|kind| kind == "rs") && !path.is_symlink();
        let source = if is_source { fs::read_to_string(path).unwrap() } else { String::new() };
        for (line, words) in (1..).zip(source.lines()) {
            for found in pattern.captures_iter(words) {
                let (mark, [status, original, replacement]) = found.extract();
                let mut named = mutants.iter().filter(|mutant| {
                    case.project.root.join(text(&mutant["file"])) == path
                        && mutant["line"] == line
                        && text(&mutant["original"]).starts_with(original)
                        && mutant["replacement"] == replacement
                });
                let (Some(mutant), None) = (named.next(), named.next()) else {
                    panic!("{}:{line}: not one mutant for {mark}", path.display());
                };
                marks.push(Mark { status: status.to_owned(), mutant: mutant.clone() });
            }
        }
        !path.ends_with("target")
    });
    assert!(!marks.is_empty());
    marks
}

#[track_caller]
pub fn are_met(marks: &[Mark], run: &Run) {
    let miss = |mark: &Mark| {
        let judged = run.mutants().iter().find(|mutant| mutant["id"] == mark.id()).unwrap();
        let (status, reason) = (text(&judged["status"]), &judged["reason"]);
        // A rebuild cannot see what the tests reach.
        let is_blind = judged["engine"] == "rebuild" && mark.status == "unreached";
        let expected = if is_blind { "survived" } else { &mark.status };
        if status == expected {
            None
        } else {
            Some(format!("{}, and is {status}: {reason}", mark.describe()))
        }
    };
    let misses: Vec<String> = marks.iter().filter_map(miss).collect();
    let signs = ["Overran", "Signalled", "with no mutant", "set aside", "panicked", "called `"];
    let telling = run.debug_log.lines().filter(|line| signs.iter().any(|it| line.contains(it)));
    let log = telling.collect::<Vec<_>>().join("\n");
    assert!(misses.is_empty(), "{}\n{}\n{log}", misses.join("\n"), run.stderr);
    assert_eq!(run.report["complete"], true);
}

/// Makes each marked edit in a copy, and asks plain `cargo test`.
fn prove(fixture: &str) {
    let mut case = Case::fixture(fixture);
    let temporary = case.shared.path().join("tmp");
    case.set("TMPDIR", &temporary);
    let cargo = |seconds: &str, arguments: &[&str]| {
        let litter = ["work", "target/tmp/work"].map(|name| case.project.root.join(name));
        litter.iter().chain([&temporary]).for_each(|folder| drop(fs::remove_dir_all(folder)));
        fs::create_dir(&temporary).unwrap();
        let script = "chmod -f u+w ledger.txt; ulimit -d 2000000 && exec timeout -s KILL \"$@\"";
        let mut shell = case.command("sh");
        shell.args(["-c", script, "sh", seconds, "cargo", "test", "--workspace"]).args(arguments);
        shell.arg("--config=build.rustflags=['--cap-lints=allow']");
        shell.stdout(Stdio::null()).stderr(Stdio::null()).status().unwrap().code()
    };
    assert_eq!(cargo("900", &[]), Some(0), "{fixture} fails with no edit");
    for mark in of(&case) {
        let file = text(&mark.mutant["file"]);
        let [start, end] = ["start", "end"].map(|key| mark.mutant[key].as_u64().unwrap() as usize);
        let original = case.project.read(file);
        let write = |middle: &str| {
            case.project.write(file, &[&original[..start], middle, &original[end..]].concat());
        };
        write(text(&mark.mutant["replacement"]));
        let seconds = if mark.status == "timeout" { "10" } else { "900" };
        let ended = match cargo(seconds, &["--no-run"]) {
            Some(0) => cargo(seconds, &[]).map(|code| if code == 0 { "passes" } else { "killed" }),
            code => code.map(|_| "unviable"),
        };
        let passes = ["survived", "unreached", "not_compiled", "flaky"].contains(&&*mark.status);
        let expected = if passes { "passes" } else { &mark.status };
        assert_eq!(ended.unwrap_or("timeout"), expected, "{}", mark.describe());
        if mark.status == "not_compiled" {
            write(&format!("{} no_such_name {}", &original[start..end], &original[start..end]));
            assert_eq!(cargo("900", &["--no-run"]), Some(0), "{}", mark.describe());
        }
        write(&original[start..end]);
    }
}

/// One test for each fixture, so that they are proved side by side.
#[cfg(target_os = "linux")]
mod plain_cargo_test_agrees {
    macro_rules! on {
        ($($fixture:ident)*) => {$(
            #[test]
            #[ignore = "slow, and checks only the fixture"]
            fn $fixture() {
                super::prove(stringify!($fixture));
            }
        )*};
    }
    on!(tiny sources builds harnesses runaways interference flaky held macros departures surroundings values proc_macros macro_helpers);
}

#[test]
#[ignore = "builds crates from the registry"]
fn plain_cargo_test_agrees_on_the_ecosystem() {
    prove("ecosystem");
}
