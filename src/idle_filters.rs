//! Notes on the markers and the stored exclusions that leave nothing out.

use mutator::{Catalog, Marker, Problem, Skip, SourceFile};
use regex::RegexSet;

use crate::{
    config::{self, Config},
    patterns::{globs, name_of},
    workspace::Workspace,
};

pub fn markers<'c>(files: impl Iterator<Item = &'c SourceFile>) -> Vec<String> {
    let note = |file: &SourceFile, Marker { line, reason, .. }: &Marker| {
        if reason.starts_with("#[mutants::exclude_re(") {
            format!(
                "`{reason}` at {}:{line} matches no mutant. To skip one, write `// mutate: \
                 skip(FAMILY) REASON` beside its code.",
                file.name
            )
        } else {
            format!("The marker at {}:{line} skips nothing.", file.name)
        }
    };
    let of_file = |file: &'c SourceFile| {
        file.markers.iter().filter(|marker| !marker.used).map(move |marker| note(file, marker))
    };
    files.flat_map(of_file).collect()
}

/// They speak of the whole workspace. `options` are those of the command line.
pub fn settings(
    workspace: &Workspace,
    catalog: &Catalog,
    options: &Config,
) -> anyhow::Result<Vec<String>> {
    let (stored, mut idle) = (&workspace.stored, Vec::new());
    let unparsed = catalog.problems.iter().filter_map(|problem| match problem {
        Problem::Unparsed { name, .. } => Some(name),
        Problem::BadMarker { .. } => None,
    });
    let names = Vec::from_iter(catalog.files.iter().map(|file| &file.name).chain(unparsed));
    for pattern in &stored.exclude {
        let glob = globs(std::slice::from_ref(pattern))?;
        if !names.iter().any(|name| glob.is_match(name)) {
            idle.push((pattern, "source file", ""));
        }
    }
    // With fewer families, the catalog may lack the mutants that a pattern is for.
    if options.operators.is_empty() && !stored.exclude_re.is_empty() {
        let patterns = RegexSet::new(&stored.exclude_re)?;
        let mut is_used = vec![false; patterns.len()];
        for at in catalog.keys().flat_map(|key| patterns.matches(&name_of(catalog, key))) {
            is_used[at] = true;
        }
        let unused = stored.exclude_re.iter().zip(is_used).filter(|(_, is_used)| !is_used);
        let advice = " `cargo mutate list` shows the lines that it is tried on.";
        idle.extend(unused.map(|(pattern, _)| (pattern, "mutant", advice)));
    }
    let is_unused = |entry: Skip| !catalog.files.iter().any(|it| it.used_entries.contains(&entry));
    let calls = stored.skip_calls.iter().filter(|it| is_unused(Skip::by_call(it)));
    idle.extend(calls.map(|name| (name, "call", "")));
    let patterns = stored.cargo_mutants_exclude_re.iter();
    let advice = " To exclude one, give `exclude-re` a part of its line in `cargo mutate list`.";
    idle.extend(
        patterns
            .filter(|it| is_unused(Skip::by_stored_pattern(it)))
            .map(|it| (it, "mutant", advice)),
    );

    let file = config::file_in_force(workspace.root());
    let note = |(entry, what, advice)| {
        format!("The exclusion `{entry}` in {file} matches no {what}.{advice}")
    };
    Ok(idle.into_iter().map(note).collect())
}
