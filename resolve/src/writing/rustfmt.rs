//! Has the project's rustfmt lay tests out.

use std::{
    io::Write,
    process::{Command, Stdio},
};

use camino::Utf8Path;
use proc_macro2::{TokenStream, TokenTree};

const SEPARATOR: &str = "const SEPARATOR: () = ();";

/// For tests that will stand in a file of this folder, `depth` modules deep. They come back with no
/// indentation, and as they were if there is no rustfmt.
pub(crate) fn format(
    folder: &Utf8Path,
    edition: &str,
    depth: usize,
    tests: Vec<String>,
) -> Vec<String> {
    let whole = "mod outer {\n".repeat(depth)
        + &tests.join(&format!("{SEPARATOR}\n"))
        + &"}\n".repeat(depth);
    let Some(formatted) = run(folder, edition, &whole) else { return tests };
    let lines = Vec::from_iter(formatted.lines());
    let lines = lines.get(depth..lines.len().saturating_sub(depth)).unwrap_or_default();
    let indent = lines.first().map_or("", |it| &it[..it.len() - it.trim_start().len()]);
    let test = |lines: &[&str]| {
        String::from_iter(
            lines.iter().map(|it| format!("{}\n", it.strip_prefix(indent).unwrap_or(it))),
        )
    };
    let all = Vec::from_iter(lines.split(|it| it.trim() == SEPARATOR).map(test));
    if all.len() != tests.len() {
        return tests;
    }
    // Taking the indentation away would change a string that goes over several lines.
    let literals = |test: &str| test.parse().ok().map(literals_in);
    all.into_iter()
        .zip(tests)
        .map(|(new, old)| if literals(&new) == literals(&old) { new } else { old })
        .collect()
}

fn literals_in(tokens: TokenStream) -> Vec<String> {
    let of = |token| match token {
        TokenTree::Group(it) => literals_in(it.stream()),
        TokenTree::Literal(it) => vec![it.to_string()],
        _ => Vec::new(),
    };
    tokens.into_iter().flat_map(of).collect()
}

fn run(folder: &Utf8Path, edition: &str, text: &str) -> Option<String> {
    let mut command = Command::new(std::env::var_os("RUSTFMT").unwrap_or("rustfmt".into()));
    command.args(["--edition", edition]).current_dir(folder);
    let mut rustfmt =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
    // It reads all before it writes anything.
    let written = rustfmt.stdin.take()?.write_all(text.as_bytes());
    let output =
        rustfmt.wait_with_output().ok().filter(|it| written.is_ok() && it.status.success())?;
    String::from_utf8(output.stdout).ok()
}
