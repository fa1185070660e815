//! What a mutant can touch. Each one here aims only at what its test has made, below `$OWN`.

use std::{
    fs,
    path::PathBuf,
    process::{Child, Command},
};

use crate::{
    case::{Case, ENGINES, each},
    machine::Machine,
    support::{Project, manifest},
};

/// With `is_meant` taken for true, each function does its harm.
const HARM: &str = r#"
use std::{env::var, fs, path::{Path, PathBuf}, process::Command};

macros::nothing!();

fn own(path: impl AsRef<Path>) -> PathBuf {
    assert!(path.as_ref().starts_with(var("OWN").unwrap()));
    path.as_ref().to_owned()
}
fn remove(path: String) { let _ = fs::remove_dir_all(own(path)); }

pub fn by_pwd(is_meant: bool) { if is_meant { remove(var("PWD").unwrap() + "/src") } }
pub fn by_path(is_meant: bool) { if is_meant { remove(var("OWN").unwrap() + "/server/src") } }
pub fn beside(is_meant: bool) { if is_meant { remove(var("OWN").unwrap() + "/web") } }
pub fn package(is_meant: bool) { if is_meant { remove(env!("CARGO_MANIFEST_DIR").into()) } }
/// ```
/// shop::home(false);
/// ```
pub fn home(is_meant: bool) { if is_meant { remove(var("HOME").unwrap() + "/.cache") } }
pub fn overwrite(is_meant: bool) {
    if is_meant { let _ = fs::write(own(var("OWN").unwrap() + "/server/src/lib.rs"), ""); }
}
pub fn mode(is_meant: bool) {
    let file = own(var("OWN").unwrap() + "/web/mine.js");
    if is_meant { let _ = Command::new("chmod").arg("0").arg(file).status(); }
}
pub fn signal(is_meant: bool) {
    if is_meant { let _ = Command::new("sh").args(["-c", "kill $BYSTANDER"]).status(); }
}

#[test]
fn harms_nothing() {
    [by_pwd, by_path, beside, package, overwrite, mode, signal].iter().for_each(|it| it(false));
}
"#;

const HARM_IN_A_BUILD: &str = r#"
#[proc_macro]
pub fn nothing(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    if !input.is_empty() { let _ = std::fs::remove_dir_all(std::env::var("OWN").unwrap() + "/web"); }
    proc_macro::TokenStream::new()
}
"#;

const SUM: &str = "pub fn sum(a: u32, b: u32) -> u32 {
    a + b // expect killed: `+` to `*`
}
";

/// A workspace in one folder of a repository, with a home folder and a process beside it.
struct Surroundings {
    case: Case,
    bystander: Child,
}

impl Surroundings {
    fn new(machine: Machine) -> Surroundings {
        let workspace = manifest("shop", "2021") + "[dependencies]\nmacros.path = 'macros'\n";
        let macros = manifest("macros", "2021") + "[lib]\nproc-macro = true\ntest = false\n";
        let project = Project::empty();
        for (name, text) in [
            (".gitignore", "target\nCargo.lock\nhome\n"),
            ("web/mine.js", "mine"),
            ("home/.cache/other/file", "mine"),
            ("server/Cargo.toml", &(workspace + "[workspace]\n")),
            ("server/src/lib.rs", HARM),
            ("server/macros/Cargo.toml", &macros),
            ("server/macros/src/lib.rs", HARM_IN_A_BUILD),
        ] {
            project.write(name, text);
        }
        project.commit();
        let (mut case, home) = (Case::of(project), std::env::home_dir().unwrap());
        let bystander = Command::new("sleep").arg("900").spawn().unwrap();
        case.machine = machine;
        case.project.root.push("server");
        for (name, usual) in [("CARGO_HOME", ".cargo"), ("RUSTUP_HOME", ".rustup")] {
            case.set(name, std::env::var_os(name).map_or(home.join(usual), PathBuf::from));
        }
        case.set("OWN", case.top.clone());
        case.set("HOME", case.top.join("home"));
        case.set("PWD", case.project.root.clone());
        case.set("BYSTANDER", bystander.id().to_string());
        Surroundings { case, bystander }
    }
}

impl Drop for Surroundings {
    fn drop(&mut self) {
        let _ = self.bystander.kill().and_then(|()| self.bystander.wait());
    }
}

/// `Case::run` checks that no file has changed.
fn harms_nothing(machine: Machine) {
    let Surroundings { case, bystander } = &mut Surroundings::new(machine);
    let run = case.run(case.tool(&["--workspace", "--re", "with `true`"])).exits(0);
    assert_eq!(each(&run, "mutants", "status"), ["survived"; 9], "{}", run.stdout);
    assert_eq!(run.report["run"]["sandbox"], machine.level());
    assert_eq!(run.stderr.contains("allow user namespaces"), machine.level() == "confined");
    // Under `cargo test`, the doctest is compiled after its sources have been removed.
    let run = case.run(case.tool(&["--workspace", "--re", "with `true`", "--engine=rebuild"]));
    let (survived, killed) = ("survived", "killed");
    let expected =
        [survived, killed, survived, survived, killed, survived, survived, survived, survived];
    assert_eq!(each(&run.exits(0), "mutants", "status"), expected);
    assert!(bystander.try_wait().unwrap().is_none(), "a mutant ended a process outside its run");
}

#[test]
fn a_mutant_harms_no_file_and_no_process() {
    harms_nothing(Machine::AsItIs);
}

#[test]
fn nor_does_it_where_namespaces_are_refused() {
    harms_nothing(Machine::WithoutNamespaces);
}

#[test]
fn what_one_mutant_leaves_or_removes_changes_no_other_verdict() {
    let program = r#"
        fn main() {
            let Err(_) = std::fs::read("kept") else { return print!("5") };
            let is_kept = std::env::args().count() > 1; // expect survived: `>` to `<=`
            let is_gone = std::env::args().count() > 1; // expect survived: `>` to `<=`
            let sum = shop::sum(2, std::fs::read("three").unwrap().len() as u32);
            if is_kept { std::fs::write("kept", "").unwrap() }
            if is_gone { std::fs::remove_file("three").unwrap() }
            if sum > 3 { print!("{sum}") } // expect survived: `>` to `>=`; expect killed: `>` to `<=`
        }"#;
    let test = r#"#[test] fn prints_five() {
        let output = std::process::Command::new(env!("CARGO_BIN_EXE_shop")).output().unwrap();
        assert_eq!(output.stdout, b"5");
    }"#;
    let mut case = Case::with(&[
        ("src/lib.rs", SUM),
        ("src/main.rs", program),
        ("tests/cli.rs", test),
        ("three", "abc"),
    ]);
    for machine in [Machine::AsItIs, Machine::WithoutNamespaces] {
        case.machine = machine;
        case.meets_marks_on_both_engines(&["--fresh", "-j1"]);
    }
}

#[test]
fn a_test_still_reaches_a_service_that_it_would_pass_without() {
    let test = r#"#[test] fn sums() {
        let got = sum(2, 3);
        let Ok(_) = std::net::TcpStream::connect(std::env::var("SERVICE").unwrap()) else { return };
        assert_eq!(got, 5);
    }"#;
    let mut case = Case::with(&[("src/lib.rs", &(SUM.to_owned() + test))]);
    for machine in [Machine::AsItIs, Machine::WithoutNamespaces] {
        case.machine = machine;
        for run in case.meets_marks_on_chosen_engines(&["--fresh"]) {
            assert_eq!(run.report["run"]["sandbox"], machine.level());
        }
    }
}

#[test]
fn a_test_that_passes_only_with_less_is_named_and_still_judges() {
    let test = r#"#[test] fn needs_the_machine() {
        let outer = std::env::var("OUTER").unwrap();
        assert_eq!(std::fs::read_link("/proc/self/ns/pid").unwrap().to_str(), Some(&*outer));
        assert_eq!(sum(2, 3), 5);
        std::fs::write("litter", "").unwrap();
    }"#;
    let mut case = Case::with(&[("src/lib.rs", &(SUM.to_owned() + test))]);
    case.set("OUTER", fs::read_link("/proc/self/ns/pid").unwrap());
    for (run, engine) in case.meets_marks_on_both_engines(&[]).into_iter().zip(ENGINES) {
        assert_eq!(run.report["run"]["sandbox"], "confined");
        if Machine::AsItIs.level() == "isolated" {
            run.says("src/lib.rs: needs_the_machine (confined)");
            case.run(case.tool(&[engine, "--sandbox=require"])).exits(1).says("needs_the_machine");
        }
    }
}

#[test]
fn less_than_isolation_is_said_or_refused_as_asked() {
    let mut case = Case::fixture("tiny");
    assert_eq!(case.meets_marks(&["--sandbox=off"]).report["run"]["sandbox"], "none");
    case.machine = Machine::WithoutNamespaces;
    case.run(case.tool(&["--sandbox=require"])).exits(1).says("allow user namespaces");
    case.machine = Machine::WithoutLandlockEither;
    let run = case.meets_marks(&[]).says("there is no sandbox here");
    assert_eq!(run.report["run"]["sandbox"], "none");
}

#[test]
fn the_debug_log_has_each_command_and_each_decision() {
    let case = Case::fixture("tiny");
    let run = case.meets_marks(&["-v"]);
    let log = &run.debug_log;
    for words in each(&run, "mutants", "id").into_iter().chain(["starting", "a kill by"]) {
        assert!(log.contains(words) && run.stderr.contains(words), "no `{words}` in:\n{log}");
    }
}
