//! The folder that `prepare` writes. It has two files, so that the large one can travel by a cache that
//! may lose it: only the small one decides how shards split.

use std::{collections::BTreeMap, fs};

use anyhow::Context;
use camino::Utf8Path;
use mutator::Catalog;
use serde::{Deserialize, Serialize};

use crate::{
    output,
    workspace::{self, Workspace},
};

pub const BUILD: &str = "build";
pub const COSTS: &str = "costs.json";

/// By id. They decide which shard judges a mutant, and never a verdict.
pub type Costs = BTreeMap<String, u64>;

#[derive(Serialize, Deserialize)]
struct Stored {
    key: String,
    costs: Costs,
}

pub fn write_costs(
    folder: &Utf8Path,
    of: (&Workspace, &Catalog),
    costs: Costs,
) -> anyhow::Result<()> {
    let json = serde_json::to_vec(&Stored { key: key(of), costs })?;
    Ok(runner::write_atomically(&folder.join(COSTS), &json).map_err(runner::Error::from)?)
}

/// Empty if they are of other sources or options.
pub fn costs(folder: &Utf8Path, of: (&Workspace, &Catalog)) -> anyhow::Result<Costs> {
    let path = folder.join(COSTS);
    let read = || anyhow::Ok(serde_json::from_slice::<Stored>(&fs::read(&path)?)?);
    let stored = read()
        .with_context(|| format!("could not read {path}, which `cargo mutate prepare` writes"))?;
    if stored.key == key(of) {
        return Ok(stored.costs);
    }
    let why = format!("{path} is of other sources or options, so the shards split by id");
    output::complain("warning", &why);
    Ok(Costs::new())
}

/// It has only what `merge` demands of all shards anyway. So one that cannot use the build, as at another
/// path, still splits as the others do.
fn key((workspace, catalog): (&Workspace, &Catalog)) -> String {
    let options = serde_json::json!(workspace.config.evidence()).to_string();
    format!("{} {}", workspace::digest_of_sources(catalog), blake3::hash(options.as_bytes()))
}
