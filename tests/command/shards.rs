//! `--shard` and `merge`.

use crate::{shop::*, support::Run};

#[test]
fn shards_add_up_to_a_single_run() {
    let project = shop();
    let whole = project.mutate(&[]).exits(0);
    project.write("target/last-night.json", &project.read(REPORT));
    let shards = |options: &[&str]| {
        for (shard, out) in [("0/2", "target/0"), ("1/2", "target/1")] {
            project.mutate(&[&["--shard", shard, "--out", out], options].concat()).exits(0);
        }
    };
    let (zero, one) = ("target/0/report.json", "target/1/report.json");
    shards(&[]);
    let merged = project.mutate(&["merge", "target/1", zero]).exits(0);
    let verdicts = |run: &Run| -> Vec<_> {
        run.mutants().iter().map(|m| (m["id"].clone(), m["status"].clone())).collect()
    };
    assert_eq!(verdicts(&merged), verdicts(&whole));
    assert_eq!(merged.report["files"], whole.report["files"]);

    project.mutate(&["merge", zero]).exits(3).says("1/2");
    project.mutate(&["merge", zero, "target/2/report.json"]).exits(3).says("run that shard again");
    project.mutate(&["merge", zero, zero]).exits(1).says("given twice");
    project.mutate(&["merge", zero, one, "--min-score", "90"]).exits(0);
    project.mutate(&["merge", zero, one, "--min-score", "91"]).exits(2);
    project.mutate(&["merge", zero, one, "--baseline", "target/last-night.json"]).exits(0);

    project.write("target/old-shard.json", &project.read(one));
    project.append("src/fee.rs", UNTESTED);
    shards(&["--file", "fee.rs"]);
    project.mutate(&["merge", zero, "target/old-shard.json"]).exits(1).says("not of one run");
    let gated = project.mutate(&["merge", zero, one, "--baseline", "target/last-night.json"]);
    assert_eq!(gated.report["run"]["options"]["partial"], true);
    assert_eq!(gated.exits(2).blamed(), ["fee::is_odd"]);

    // A reviewer has accepted them since that night.
    project.mutate(&["baseline", "--file", "fee.rs"]).exits(0);
    let both = ["--baseline", "target/last-night.json", "--baseline", BASELINE];
    project.mutate(&[&["merge", zero, one], &both[..]].concat()).exits(0);
    project.mutate(&[&["check"], &both[..]].concat()).exits(0);
}
