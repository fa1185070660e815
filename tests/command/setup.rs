//! `init`, `completions` and the stop hook.

use std::fs::File;

use crate::{
    shop::*,
    support::{Project, Run},
};

#[test]
fn init_overwrites_nothing() {
    let project = shop();
    project.mutate(&["init", "--print"]).exits(0).says("# min-score");
    assert!(!project.root.join(CONFIG).exists());
    project.mutate(&["init"]).exits(0).says(CONFIG);
    project.mutate(&["init"]).exits(0).says("Nothing to write");

    project.write(".github/workflows/mutate-nightly.yml", "ours");
    project.mutate(&["init", "github"]).exits(1).says("nothing was written");
    assert_eq!(project.read(".github/workflows/mutate-nightly.yml"), "ours");
    assert!(!project.root.join(".github/workflows/mutate.yml").exists());

    project.mutate(&["init", "claude"]).exits(0);
    assert!(project.read(".claude/settings.json").contains("cargo mutate hook"));
}

#[test]
fn every_example_in_the_written_config_is_a_setting() {
    let project = shop();
    let written = project.mutate(&["init", "--print"]).exits(0).stdout;
    let examples = written.lines().filter(|line| line.contains(" = "));
    let config: String = examples.map(|line| format!("{}\n", &line[2..])).collect();
    project.write(CONFIG, &config);
    // It gets as far as the first of them that does not fit this project.
    project.mutate(&["list"]).exits(1).says("no package `shop-core`");
}

#[test]
fn completions_know_the_commands() {
    for shell in ["bash", "zsh", "fish"] {
        Project::empty().mutate(&["completions", shell]).exits(0).says("allow-loosening");
    }
}

fn stop(project: &Project, event: &str) -> Run {
    project.write("target/event.json", event);
    let event = File::open(project.root.join("target/event.json")).unwrap();
    project.finish(project.tool(&["hook"]).stdin(event).output().unwrap())
}

#[test]
fn the_stop_hook_sends_an_agent_back_once() {
    let project = shop().branched();
    assert_eq!(stop(&project, "{}").exits(0).stderr, "");
    stop(&project, "").exits(1).says("expected a stop event");

    project.append("src/fee.rs", UNTESTED);
    let first = stop(&project, r#"{"stop_hook_active": false}"#).exits(2);
    assert!(first.stderr.contains("is_odd") && first.stderr.contains("cargo mutate --id"));
    let second = stop(&project, r#"{"stop_hook_active": true}"#).exits(0);
    let answer: serde_json::Value = serde_json::from_str(&second.stdout).unwrap();
    assert!(text(&answer["systemMessage"]).contains("is_odd"));
}
