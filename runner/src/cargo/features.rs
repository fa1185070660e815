//! Cargo unites features over all the packages of one command. So a member that is built only for
//! its tests could change the code of those that the user chose.

use std::collections::BTreeSet;

use super::command;
use crate::{error::Error, packages::Packages, task::Task};

pub(crate) fn without_those_that_add_features(task: Task) -> Result<Packages, Error> {
    let (packages, chosen) = (task.packages, task.job.packages);
    if packages.optional.iter().all(|package| chosen.contains(package)) {
        return Ok(packages.clone());
    }
    let tree = task.plain_tree(0)?;
    // `None` if cargo refuses, which the build then reports.
    let features_with = |packages: &Packages| -> Result<Option<BTreeSet<String>>, Error> {
        let mut cargo = command::selecting(Task { packages, ..task }, &tree, &["tree"]);
        cargo.args(["--edges=normal,build,dev", "--prefix=none", "--format={p} [{f}]"]);
        let is_chosen = |line: &&str| {
            line.contains(tree.root.as_str())
                && chosen.iter().any(|it| line.split(' ').next() == Some(it))
        };
        let lines = |said: String| {
            said.lines()
                .filter(is_chosen)
                .map(|line| line.trim_end_matches(" (*)").into())
                .collect()
        };
        Ok(command::answer(task, &cargo)?.map(lines))
    };
    let wanted = features_with(&packages.required_and(&chosen.iter().cloned().collect()))?;
    if wanted.is_none() || features_with(packages)? == wanted {
        return Ok(packages.clone());
    }
    let others = packages.optional.iter().filter(|it| !chosen.contains(it)).cloned().collect();
    let why = "it turns on more features of the chosen packages";
    let fewer = Packages { optional: others, ..packages.clone() }
        .narrowed(why, |tried| Ok::<_, Error>(features_with(tried)? == wanted))?;
    Ok(Packages { optional: &packages.optional & &fewer.built, ..fewer })
}
