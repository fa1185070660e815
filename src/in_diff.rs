//! The lines that a change touches, from a unified diff or from two texts.

use std::{
    collections::{BTreeSet, HashMap},
    fs,
    io::Read,
};

use anyhow::{Context, bail};
use camino::Utf8Path;
use diffy::{
    Line,
    patch_set::{FileOperation, ParseOptions, PatchSet},
};
use mutator::{Catalog, MutantKey};

/// By file, from the workspace root. A deletion touches the lines on both sides of it.
#[derive(Default)]
pub struct ChangedLines(HashMap<String, BTreeSet<usize>>);

impl ChangedLines {
    pub fn has_file(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub fn touches(&self, catalog: &Catalog, key: MutantKey) -> bool {
        let (file, mutant) = catalog.get(key);
        let lines = file.line_of(mutant.edit.span.start)..=file.line_of(mutant.edit.span.end);
        self.0.get(&file.name).is_some_and(|changed| changed.range(lines).next().is_some())
    }

    pub fn add(&mut self, name: &str, old: &str, new: &str) {
        let (old, new): (Vec<&str>, Vec<&str>) = (old.lines().collect(), new.lines().collect());
        let lines = self.0.entry(name.to_owned()).or_default();
        for step in similar::capture_diff_slices(similar::Algorithm::Patience, &old, &new) {
            match step.as_tag_tuple() {
                (similar::DiffTag::Equal, ..) => {}
                (similar::DiffTag::Delete, _, at) => lines.extend([at.start, at.start + 1]),
                (_, _, at) => lines.extend(at.start + 1..=at.end),
            }
        }
    }
}

/// Fails unless the diff's new side is what the tree has.
pub fn read(path: &Utf8Path, root: &Utf8Path) -> anyhow::Result<ChangedLines> {
    let mut bytes = Vec::new();
    let read = if path == "-" {
        std::io::stdin().read_to_end(&mut bytes).map(|_| bytes)
    } else {
        fs::read(path)
    };
    let bytes = read.with_context(|| format!("could not read the diff {path}"))?;
    // A diff that was saved with colours or CRLF still means the same.
    let text = String::from_utf8_lossy(&bytes).replace("\r\n", "\n");
    let text = anstream::adapter::strip_str(text.trim_start_matches('\u{feff}')).to_string();
    let mut changed = ChangedLines::default();
    let is_gits = text.lines().any(|line| line.starts_with("diff --git "));
    let options = if is_gits { ParseOptions::gitdiff() } else { ParseOptions::unidiff() };
    for patch in PatchSet::parse(&text, options).filter(|_| !text.trim().is_empty()) {
        let patch = patch
            .with_context(|| format!("{path} is not a unified diff; make one with `git diff`"))?;
        let new = match patch.operation() {
            FileOperation::Delete(_) => continue,
            FileOperation::Create(to)
            | FileOperation::Rename { to, .. }
            | FileOperation::Copy { to, .. } => to,
            FileOperation::Modify { modified, .. } => modified,
        };
        let Some(hunks) =
            patch.patch().as_text().map(|text| text.hunks()).filter(|_| new.ends_with(".rs"))
        else {
            continue;
        };
        let mismatch = |what: String| {
            format!(
                "{path} does not match the tree: {what}; make the diff again, with the working tree as its new side"
            )
        };
        let Some(file) = locate(new, root) else { bail!(mismatch(format!("there is no {new}"))) };
        let Ok(name) = file.strip_prefix(root) else { continue };
        let source = fs::read_to_string(&file).with_context(|| format!("could not read {file}"))?;
        let source: Vec<&str> = source.lines().collect();
        let lines = changed.0.entry(name.to_string()).or_default();
        for hunk in hunks {
            let mut number = hunk.new_range().start() + usize::from(hunk.new_range().is_empty());
            for (at, line) in hunk.lines().iter().enumerate() {
                let (Line::Context(text) | Line::Insert(text)) = line else {
                    let next =
                        hunk.lines()[at..].iter().find(|line| !matches!(line, Line::Delete(_)));
                    if !matches!(next, Some(Line::Insert(_))) {
                        lines.extend([number.saturating_sub(1), number]);
                    }
                    continue;
                };
                let bare = |text: &'_ str| {
                    text.trim_start_matches('\u{feff}').trim_end().replace(char::is_control, "")
                };
                if source.get(number.wrapping_sub(1)).map(|line| bare(line)) != Some(bare(text)) {
                    bail!(mismatch(format!("{name}:{number} differs")));
                }
                lines.extend(matches!(line, Line::Insert(_)).then_some(number));
                number += 1;
            }
        }
    }
    Ok(changed)
}

/// A diff's paths start at the workspace or above it, with or without a prefix such as `b/`.
fn locate(path: &str, root: &Utf8Path) -> Option<camino::Utf8PathBuf> {
    let spellings = [path.split_once('/').map(|(_, rest)| rest), Some(path)];
    let places = root
        .ancestors()
        .flat_map(|top| spellings.into_iter().rev().flatten().map(|path| top.join(path)));
    places.filter_map(|place| place.canonicalize_utf8().ok()).find(|place| place.is_file())
}
