//! `prepare`, and the shards that start from it. A job on another machine has no `target`.

use std::{fs, time::SystemTime};

use serde_json::Value;

use crate::{
    shop::*,
    support::{Project, Run},
};

const PREPARED: &str = "../prepared";
/// Its mutants are rebuilt. Only the compiler can tell that `half` has to stay `const`.
const LIMIT: &str = "\
macro_rules! limit {
    ($of:ident) => { pub const LIMIT: u32 = $of(200); };
}
limit!(half);
pub const fn half(n: u32) -> u32 {
    n / 2
}
";
const LIMIT_TEST: &str = "#[test]\nfn limit() {\n    assert!(shop::fee::LIMIT > 50);\n}\n";

fn move_to_a_new_machine(project: &Project) {
    fs::remove_dir_all(project.root.join("target")).unwrap();
}

fn shard(project: &Project, index: u32, options: &[&str]) -> Run {
    let (shard, out) = (format!("{index}/2"), format!("../{index}"));
    project.mutate(&[&["--shard", &shard, "--out", &out], options].concat()).exits(0)
}

fn merge(project: &Project) -> Run {
    project.mutate(&["merge", "../0", "../1"])
}

fn verdicts(run: Run) -> Vec<(Value, Value)> {
    run.exits(0).mutants().iter().map(|it| (it["id"].clone(), it["status"].clone())).collect()
}

/// When the library with every mutant in it was compiled.
fn compiled_at(project: &Project) -> SystemTime {
    let home = project.root.join("target/mutate/trees/head-switch");
    let folders = ["target", "copy/target"].map(|it| home.join(it).join("debug/deps"));
    let mut files = folders.iter().flat_map(fs::read_dir).flatten().flatten();
    let library = files.find(|it| it.file_name().to_string_lossy().starts_with("libshop-"));
    library.unwrap().metadata().unwrap().modified().unwrap()
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "a build is used only where its reads can be seen")]
fn prepared_shards_compile_nothing_again_and_add_up_to_a_single_run() {
    let project = shop();
    project.append("src/fee.rs", LIMIT);
    project.write("tests/limit.rs", LIMIT_TEST);
    let whole = verdicts(project.mutate(&[]));
    move_to_a_new_machine(&project);
    project.mutate(&["prepare", PREPARED]).exits(0);
    let prepared_at = compiled_at(&project);
    for index in 0..2 {
        move_to_a_new_machine(&project);
        shard(&project, index, &["--prepared", PREPARED]);
        assert_eq!(compiled_at(&project), prepared_at);
    }
    assert_eq!(verdicts(merge(&project)), whole);

    // The next night has a new build and the same costs, and the shard has its own cache.
    let costs = project.read("../prepared/costs.json");
    fs::rename(project.root.join("target"), project.root.join("../cache")).unwrap();
    project.mutate(&["prepare", PREPARED]).exits(0);
    move_to_a_new_machine(&project);
    fs::rename(project.root.join("../cache"), project.root.join("target")).unwrap();
    assert_eq!(project.read("../prepared/costs.json"), costs);
    shard(&project, 1, &["--prepared", PREPARED]).never_says("not used");
    assert!(!project.read("../1/report.json").contains("\"record\""), "its verdicts are lost");

    shard(&project, 0, &[]);
    merge(&project).exits(1).says("the same `--prepared`");
}

#[test]
fn a_build_that_does_not_fit_is_made_anew_and_the_shards_still_add_up() {
    let project = shop();
    let (whole, with) = (verdicts(project.mutate(&[])), ["--prepared", PREPARED]);
    project.mutate(&["prepare", PREPARED, "--shard", "0/2"]).exits(1);
    project.mutate(&["--shard", "0/2", "--prepared", PREPARED]).exits(1).says("costs.json");
    project.mutate(&["prepare", PREPARED]).exits(0);

    shard(&project, 0, &[&with[..], &["--target-dir", "../elsewhere"]].concat())
        .says("was made in");
    let mut tool = project.tool(&["--shard", "1/2", "--out", "../1", "--prepared", PREPARED]);
    let output = tool.env("RUSTFLAGS", "--cfg other").output().unwrap();
    project.finish(output).exits(0).says("build is not used");
    assert_eq!(verdicts(merge(&project)), whole);

    let build = project.root.join("../prepared/build");
    let mut bytes = fs::read(&build).unwrap();
    bytes[100] ^= 1;
    fs::write(&build, &bytes).unwrap();
    shard(&project, 0, &with).says("build is not used");
    fs::remove_file(&build).unwrap();
    shard(&project, 1, &with).says("build is not used");
    assert_eq!(verdicts(merge(&project)), whole);

    project.mutate(&["prepare", PREPARED]).exits(0);
    let other_options = [&with[..], &["--no-default-features"]].concat();
    shard(&project, 0, &other_options).says("split by id").says("build is not used");
    project.append("src/fee.rs", UNTESTED);
    for index in 0..2 {
        shard(&project, index, &with).says("split by id").says("the sources have changed");
    }
    assert_eq!(verdicts(merge(&project)), verdicts(project.mutate(&["--fresh"])));
}

#[test]
#[ignore = "slow"]
fn a_shard_sees_a_file_that_has_changed_since_the_build_included_it() {
    let project = shop();
    project.write("tests/limit.txt", "50");
    project.write(
        "tests/limit.rs",
        "#[test]\nfn limit() {\n    let net = include_str!(\"limit.txt\").parse().unwrap();\n    \
         assert!(!shop::tax::is_taxed(net, 10));\n}\n",
    );
    let before = verdicts(project.mutate(&[]));
    project.mutate(&["prepare", PREPARED]).exits(0);
    project.write("tests/limit.txt", "10");
    // So it looks older than the build, as in a checkout that was made first.
    let file = fs::File::options().write(true).open(project.root.join("tests/limit.txt"));
    file.unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    move_to_a_new_machine(&project);
    let after = verdicts(project.mutate(&["--prepared", PREPARED]));
    assert_ne!(after, before);
    move_to_a_new_machine(&project);
    assert_eq!(after, verdicts(project.mutate(&[])));
}
