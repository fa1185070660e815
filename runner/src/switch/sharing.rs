//! Which test programs may reach beyond their own process, by the files that they are built from.

use std::{collections::HashMap, fs};

use camino::Utf8PathBuf;

use super::suite::{Kind, Suite};
use crate::{sandbox::unwatched::Sharing, task::Task, tree::scratch::Tree};

/// `compiled` has the files of each crate, with its root file if it is a test program.
pub(super) fn estimate(
    task: Task,
    tree: &Tree,
    compiled: &[(Option<String>, Vec<Utf8PathBuf>)],
    suite: &mut Suite,
) {
    let scripts = task.job.project.build_scripts();
    let scripts: Vec<_> = scripts.iter().filter_map(|script| tree.place_of(script)).collect();
    let mut by_root: HashMap<Option<&str>, Sharing> = HashMap::new();
    for (root, files) in compiled.iter().filter(|(_, it)| !it.iter().any(|f| scripts.contains(f))) {
        let texts = files.iter().flat_map(fs::read_to_string);
        let known = by_root.entry(root.as_deref()).or_insert(Sharing::Unlikely);
        *known = texts.map(|text| Sharing::of_source(&text)).fold(*known, Sharing::max);
    }
    let of_libraries = by_root.get(&None).copied().unwrap_or(Sharing::Unlikely);
    for program in &mut suite.programs {
        let own = match program.kind {
            // Its text is in its library's files.
            Kind::Doctest { .. } => Sharing::Unlikely,
            _ => by_root.get(&Some(&program.label)).copied().unwrap_or(Sharing::Possible),
        };
        program.sharing = own.max(of_libraries);
    }
}
