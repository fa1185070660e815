//! Gives names to the doctests that were captured, from what rustdoc printed about them.

use std::{
    collections::{HashMap, HashSet},
    fs,
    path::Path,
};

use camino::Utf8Path;
use model::TestName;

use crate::{
    cargo::transcript::{announced_counts, doc_test_name, failures_with_output},
    error::{At, Error},
    shim::capture::{self, Capture},
};

/// What the compiler says of a missing `Send`, `Sync`, `Unpin` or `UnwindSafe`.
const OF_AUTO_TRAITS: [&str; 3] =
    ["between threads safely", "cannot be unpinned", "unwind boundary"];

pub(super) struct Example {
    pub name: TestName,
    pub capture: Capture,
    pub should_panic: bool,
}

pub(super) struct Doctests {
    /// In the order of their names.
    pub examples: Vec<Example>,
    /// The names of those that do not compile.
    pub broken: Vec<TestName>,
    /// With those that are only compiled, or ignored.
    pub count: usize,
    pub compile_fail: Vec<TestName>,
    pub has_auto_trait_error: bool,
}

/// `None` if rustdoc was not run on the package.
pub(super) fn read(package: &str, folder: &Utf8Path) -> Result<Option<Doctests>, Error> {
    let Ok(transcript) = fs::read(folder.join(capture::TRANSCRIPT)) else {
        return Ok(None);
    };
    let transcript = String::from_utf8_lossy(&transcript);
    let captures = capture::read_all(folder.as_ref()).at(folder)?;
    let tokens: HashSet<&str> = captures.iter().map(|capture| capture.token.as_str()).collect();
    let (mut names, mut broken) = (HashMap::new(), Vec::new());
    for (name, said) in failures_with_output(&transcript) {
        match said.lines().find(|line| tokens.contains(line)) {
            Some(token) => names.extend([(token, name)]),
            None => broken.push(doc_test_name(name)),
        }
    }
    if !transcript.contains("\ntest result: ") {
        broken.push(TestName::program(format!("the doctests of {package}")));
    }

    // Only a doctest that should panic passes when it is captured.
    let passed =
        transcript.lines().filter_map(|line| line.strip_prefix("test ")?.strip_suffix(" ... ok"));
    let mut merged = passed.clone().filter_map(|name| name.strip_suffix(" - should panic"));
    let mut standalone: Vec<&str> = passed.filter(|name| name.ends_with(')')).collect();
    standalone.sort();
    let (expected, found) =
        (names.len() + merged.clone().count() + standalone.len(), captures.len());
    if found < expected {
        return Err(Error::SelfCheck(format!(
            "rustdoc ran {expected} doctests of `{package}`, and only {found} were seen. Use \
             `--no-doctests` or `--engine rebuild`"
        )));
    }
    let mut name = |capture: Capture| {
        let named = names.get(capture.token.as_str()).copied();
        let name = named.or_else(|| match capture.is_merged {
            true => merged.next(),
            false => take_name(&mut standalone, &capture.program),
        });
        let name = name
            .map_or_else(|| TestName::program(format!("a doctest of {package}")), doc_test_name);
        Example { name, capture, should_panic: named.is_none() }
    };
    let mut examples: Vec<Example> = captures.into_iter().map(&mut name).collect();
    examples.sort_by(|a, b| a.name.cmp(&b.name));
    let errors = fs::read_to_string(folder.join(capture::ERRORS)).unwrap_or_default();
    Ok(Some(Doctests {
        has_auto_trait_error: OF_AUTO_TRAITS.iter().any(|words| errors.contains(words)),
        examples,
        broken,
        count: announced_counts(&transcript).sum(),
        compile_fail: transcript.lines().filter_map(must_not_compile).map(doc_test_name).collect(),
    }))
}

fn must_not_compile(line: &str) -> Option<&str> {
    Some(line.strip_prefix("test ")?.split_once(" - compile fail ... ")?.0)
}

/// Rustdoc names a doctest's function after its file and line, unless it has a `main` of its own.
fn take_name<'n>(names: &mut Vec<&'n str>, program: &Path) -> Option<&'n str> {
    let bytes = fs::read(program).ok()?;
    let is_in_it = |name: &&str| {
        let file = name
            .split(" - ")
            .next()
            .unwrap_or_default()
            .replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let line = name.rsplit(' ').next().unwrap_or_default().trim_end_matches(')');
        memchr::memmem::find(&bytes, format!("_doctest_main_{file}_{line}_").as_bytes()).is_some()
    };
    let at = names.iter().position(is_in_it).or(if names.len() == 1 { Some(0) } else { None })?;
    Some(names.remove(at))
}
