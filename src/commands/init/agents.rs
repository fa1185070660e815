//! Adds a section to the file that coding agents read first.

use std::{fs, io::Write};

use anyhow::Context;
use camino::Utf8Path;

const SECTION: &str = include_str!("agents.md");

/// What is there stays as it is. Gives what to tell the user.
pub(super) fn add(root: &Utf8Path, only_prints: bool) -> anyhow::Result<String> {
    let path = root.join("AGENTS.md");
    let old = String::from_utf8_lossy(&fs::read(&path).unwrap_or_default()).into_owned();
    if only_prints {
        return Ok(SECTION.into());
    } else if old.contains("cargo mutate suggest") {
        return Ok(format!("Nothing to write: {path} has it already.\n"));
    }
    let gap = if old.is_empty() {
        ""
    } else if old.ends_with('\n') {
        "\n"
    } else {
        "\n\n"
    };
    let new =
        format!("{gap}{SECTION}").replace('\n', if old.contains("\r\n") { "\r\n" } else { "\n" });
    let written = fs::File::options()
        .append(true)
        .create(true)
        .open(&path)
        .and_then(|mut it| it.write_all(new.as_bytes()));
    written.with_context(|| format!("could not write {path}"))?;
    Ok(format!("Wrote {path}\n"))
}
