//! `init` and `completions`.

use crate::{shop::*, support::Project};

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

#[test]
fn the_gitlab_check_joins_the_pipelines_that_the_project_has() {
    let project = shop();
    let joins_merge_requests = |more: &[&str]| {
        let printed = project.mutate(&[&["init", "gitlab", "--print"], more].concat()).exits(0);
        printed.stdout.contains("merge_request_event")
    };
    assert!(joins_merge_requests(&[]));
    project.write(".gitlab-ci.yml", "test:\n  script: cargo test\n");
    assert!(!joins_merge_requests(&[]));
    assert!(joins_merge_requests(&["--pipeline", "merge-request"]));
    project.append(".gitlab-ci.yml", "  only: [merge_requests]\n");
    assert!(joins_merge_requests(&[]));
    project.mutate(&["init", "gitlab"]).exits(0).says("`--pipeline branch`");
}

#[test]
fn an_archive_needs_its_checksum_and_replaces_the_install_command() {
    let (project, url, sum) = (shop(), "https://releases.invalid/tool.tar.gz", "0a".repeat(32));
    for service in ["github", "gitlab"] {
        let init = |more: &[&str]| project.mutate(&[&["init", service, "--print"], more].concat());
        init(&[]).exits(0).says("CARGO_MUTATE_INSTALL");
        let pinned = init(&["--archive", url, "--sha256", &sum]).exits(0).says(url).says(&sum);
        assert!(!pinned.stdout.contains("CARGO_MUTATE_INSTALL"));

        init(&["--archive", url]).exits(1).says("--sha256");
        init(&["--sha256", &sum]).exits(1).says("--archive");
        for malformed in [&sum[1..], &sum.replace('a', "g")] {
            init(&["--archive", url, "--sha256", malformed]).exits(1).says("64 hexadecimal");
        }
        init(&["--archive", url, "--sha256", &sum, "--install", "true"])
            .exits(1)
            .says("cannot be used with");
    }
}
