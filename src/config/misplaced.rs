//! Settings files that lie where they are not read.

use std::collections::BTreeSet;

use mutator::with_slashes;
use runner::Project;

use super::FILE;

const NAMES: [&str; 4] = ["mutate.toml", ".mutate.toml", ".config/mutate.toml", FILE];

/// One notice for each, in the workspace root or in a member's folder.
pub fn notices(project: &Project) -> Vec<String> {
    let members = project.crate_roots().into_iter().map(|root| root.package_dir);
    let folders = BTreeSet::from_iter(members.chain([project.root.clone()]));
    let read = mutator::real_path(project.root.join(FILE)).ok();
    let paths = folders.iter().flat_map(|folder| NAMES.map(|name| folder.join(name)));
    let unread = paths.filter(|path| path.is_file() && mutator::real_path(path).ok() != read);
    let notice = |path: camino::Utf8PathBuf| {
        let name = with_slashes(path.strip_prefix(&project.root).unwrap_or(&path));
        format!("{name} is not read; move its settings to {FILE} in the workspace root")
    };
    unread.map(notice).collect()
}
