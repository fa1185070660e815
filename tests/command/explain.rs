//! `explain`, and the replay that it suggests.

use crate::shop::*;

#[test]
fn a_survivor_is_explained_patched_and_replayed() {
    let project = shop();
    project.append("Cargo.toml", "[features]\nvat = []\n");
    project.edit("src/lib.rs", "pub mod tax", "#[cfg(feature = \"vat\")]\npub mod tax");
    project.commit();
    let run = project.mutate(&["--features", "vat"]).exits(0);
    let id = text(&run.mutant("tax::is_taxed", "<=")["id"]);
    let killed = text(&run.mutant("fee::is_free", ">=")["id"]);

    let replay = format!("cargo mutate --id {id} --features vat");
    let absolute = format!("{}/src/tax.rs:2", project.root.display());
    for name in [id, &id[..6], "src/tax.rs:2", "tax.rs:2:9", &absolute] {
        let shown = project.mutate(&["explain", name]).exits(0).says("none with `net == limit`");
        shown.says("tests/shop.rs: taxed").says(&replay).never_says("killed[");
    }
    project.mutate(&["explain", "src/tax.rs:9"]).exits(1).says("no mutant `src/tax.rs:9`");
    project.mutate(&["explain", "--patch", "src/fee.rs:2"]).exits(1).says("choose one");

    project
        .write("target/mutant.diff", &project.mutate(&["explain", "--patch", id]).exits(0).stdout);
    project.git(&["apply", "target/mutant.diff"]);
    assert_eq!(project.read("src/tax.rs"), TAX.replace('<', "<="));
    project.undo();

    project.append("tests/shop.rs", TAX_EDGE);
    let replayed = project.mutate(&replay.split(' ').skip(2).collect::<Vec<_>>()).exits(0);
    assert_eq!(distinct(replayed.mutants(), "killed_by"), ["tests/shop.rs: tax_edge"]);
    project.mutate(&["explain", id]).exits(0).says("killed[");

    // The replay has not cost the user the rest of the full run.
    let other =
        project.mutate(&["explain", killed]).exits(0).says("caught by: tests/shop.rs: edge");
    other.says("assertion failed: is_free(101) && !is_free(100)");
}
