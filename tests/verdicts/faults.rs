//! Things that go wrong around a run.

use std::{
    fs::{self, File},
    io::{BufRead, BufReader},
    process::{Child, Stdio},
};

use crate::{
    case::{Case, each, wait_for, walk},
    marks::{self, Mark},
    support::{BINARY, Run},
};

/// Starts a run, and returns once a test is held in it.
fn hold(case: &Case, marks: &[Mark]) -> Child {
    let arrived = case.shared.path().join("arrived");
    let _ = fs::remove_file(&arrived);
    fs::write(case.shared.path().join("hold"), "").unwrap();
    let mut tool = start(case, marks);
    wait_for("the held test", || arrived.exists() || tool.try_wait().unwrap().is_some());
    assert!(arrived.exists(), "{}", finish(case, tool).stderr);
    tool
}

fn start(case: &Case, marks: &[Mark]) -> Child {
    let mut tool = case.tool_on(marks, &["-j1", "--timeout=600"]);
    tool.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

fn release(case: &Case) {
    fs::remove_file(case.shared.path().join("hold")).unwrap();
}

fn finish(case: &Case, tool: Child) -> Run {
    case.project.finish(tool.wait_with_output().unwrap())
}

#[test]
fn a_signal_leaves_no_process_and_the_next_run_finishes() {
    let case = Case::fixture("held");
    let (marks, before) = (marks::of(&case), case.files());
    for signal in ["INT", "TERM", "KILL"] {
        let tool = hold(&case, &marks);
        let kill = format!("kill -s {signal} {}", tool.id());
        assert!(case.command("sh").args(["-c", &kill]).status().unwrap().success());
        let run = finish(&case, tool);
        case.has_no_process_left();
        if signal != "KILL" {
            let run = run.exits(130);
            assert_eq!(run.report["complete"], false);
            let statuses = each(&run, "mutants", "status");
            assert_eq!(statuses[..3], ["survived", "killed", "pending"]);
        }
    }
    release(&case);
    marks::are_met(&marks, &finish(&case, start(&case, &marks)).exits(0));
    case.is_as(&before);
}

#[test]
fn a_second_run_waits_for_the_first() {
    let case = Case::fixture("held");
    let (marks, before) = (marks::of(&case), case.files());
    let first = hold(&case, &marks);
    let mut second = start(&case, &marks);
    let mut said = BufReader::new(second.stderr.as_mut().unwrap()).lines();
    assert!(said.any(|line| line.unwrap().to_lowercase().contains("waiting")));
    release(&case);
    for tool in [first, second] {
        marks::are_met(&marks, &finish(&case, tool).exits(0));
    }
    case.is_as(&before);
}

#[test]
fn a_run_judges_the_files_as_they_were_when_it_began() {
    let case = Case::fixture("held");
    let marks = marks::of(&case);
    let tool = hold(&case, &marks);
    case.project.write("src/lib.rs", "half typed {");
    case.project.write("answer.txt", "5");
    let edited = case.files();
    release(&case);
    marks::are_met(&marks, &finish(&case, tool).exits(0));
    case.is_as(&edited);
}

#[test]
fn a_run_can_log_into_the_project_and_outlive_its_terminal() {
    let case = Case::fixture("held");
    let marks = marks::of(&case);
    let log = case.project.root.join("nohup.out");
    fs::write(case.shared.path().join("hold"), "").unwrap();
    let mut nohup = case.command("nohup");
    nohup.args([BINARY, "mutate", "--timeout=600"]);
    nohup.args(marks.iter().map(|mark| format!("--id={}", mark.id())));
    nohup.stderr(File::create(&log).unwrap()).stdout(Stdio::piped());
    let mut before = case.files();
    let mut tool = nohup.spawn().unwrap();
    let arrived = case.shared.path().join("arrived");
    wait_for("the held test", || arrived.exists() || tool.try_wait().unwrap().is_some());
    assert!(arrived.exists(), "{}", case.project.read("nohup.out"));
    let hang_up = format!("kill -s HUP {}", tool.id());
    assert!(case.command("sh").args(["-c", &hang_up]).status().unwrap().success());
    release(&case);
    marks::are_met(&marks, &finish(&case, tool).exits(0));
    before.insert(log.clone(), case.files()[&log]);
    case.is_as(&before);
}

#[test]
fn a_damaged_cache_changes_no_verdict() {
    let case = Case::fixture("tiny");
    case.meets_marks(&[]);
    let halve = |bytes: &mut Vec<u8>| bytes.truncate(bytes.len() / 2);
    let forge = |bytes: &mut Vec<u8>| {
        if let Ok(text) = str::from_utf8(bytes) {
            *bytes = text.replace("killed", "survived").into();
        }
    };
    for damage in [&forge as &dyn Fn(&mut Vec<u8>), &halve] {
        walk(&case.project.root.join("target/mutate"), &mut |path| {
            if path.is_file() && !path.is_symlink() {
                let mut bytes = fs::read(path).unwrap();
                damage(&mut bytes);
                fs::write(path, bytes).unwrap();
            }
            true
        });
        case.meets_marks(&[]);
    }
}

#[test]
#[ignore = "needs user namespaces, to mount a small disk of its own"]
fn a_full_disk_gives_no_answer_and_no_wrong_one() {
    let mut case = Case::fixture("tiny");
    let marks = marks::of(&case);
    let disk = case.shared.path().join("disk");
    fs::create_dir(&disk).unwrap();
    case.set("CARGO_TARGET_DIR", &disk);
    let script = r#"
        mount -t tmpfs -o "size=$1" none "$CARGO_TARGET_DIR" && shift || exit
        "$@"; echo "first: $?"
        mount -o remount,size=200m "$CARGO_TARGET_DIR" && "$@""#;
    for size in ["16k", "100k", "400k", "1m"] {
        let mut unshare = case.command("unshare");
        unshare.args(["-Urm", "sh", "-c", script, "sh", size, BINARY, "mutate"]);
        unshare.arg("--out=target/mutate/report");
        marks::are_met(&marks, &case.run(unshare).says("first: 3").says("disk is full").exits(0));
    }
}
