//! Finds the members that keep a workspace from building, such as one for another target.

use std::collections::BTreeSet;

use super::slot::build_unmutated;
use crate::{cargo::command, error::Error, packages::Packages, task::Task};

/// For packages that do not build together. `None` if the job cannot do without those at fault.
pub(crate) fn that_build(task: Task) -> Result<Option<Packages>, Error> {
    let (all, required) = (task.packages, task.packages.required_and(&BTreeSet::new()));
    if all.optional.is_empty() || required.built.is_empty() {
        return Ok(None);
    }
    let tree = task.plain_tree(0)?;
    let builds = |packages: &Packages| {
        let task = Task { packages, ..task };
        Ok::<_, Error>(build_unmutated(task, &tree, &command::orders(task))?.compiled)
    };
    if !builds(&required)? {
        return Ok(None);
    }
    let fewer = all.narrowed("it does not build here with these options", builds)?;
    Ok(Some(fewer).filter(|fewer| fewer.built != all.built))
}
