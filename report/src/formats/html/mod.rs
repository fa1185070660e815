//! One self-contained page. The report goes in as JSON, and the page's script draws it.
//!
//! The script only ever makes text nodes of that data, so the one place where a user's text
//! meets markup is the end of the element that holds it.

mod lists;

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use model::{Status, Suggestion, Test, TestName};
use serde::Serialize;

use super::suggestion;
use super::wording::{self, Outcome, clip};
use crate::findings::{Finding, Noise, findings, new_ids};
use crate::{FileReport, Mutant, PackageReport, Report, Run, Summary};

const HEAD: &str = concat!(
    include_str!("head.html"),
    "<style>\n",
    include_str!("style.css"),
    include_str!("map.css"),
    include_str!("narrow.css"),
    "</style>\n",
    include_str!("body.html"),
    r#"<script type="application/json" id="data">"#,
);
const TAIL: &str = concat!(
    "</script>\n<script>\n\"use strict\";\n",
    include_str!("dom.js"),
    include_str!("model.js"),
    include_str!("address.js"),
    include_str!("filters.js"),
    include_str!("search.js"),
    include_str!("notice.js"),
    include_str!("files.js"),
    include_str!("packages.js"),
    include_str!("parts.js"),
    include_str!("tiles.js"),
    include_str!("map.js"),
    include_str!("suggestion.js"),
    include_str!("findings.js"),
    include_str!("overview.js"),
    include_str!("syntax.js"),
    include_str!("line.js"),
    include_str!("blocks.js"),
    include_str!("source.js"),
    include_str!("diff.js"),
    include_str!("detail.js"),
    include_str!("focus.js"),
    include_str!("keys.js"),
    include_str!("main.js"),
    "</script>\n</body>\n</html>\n",
);

/// Characters kept of each killing test's output, of which there is one for most mutants.
const OUTPUT_CHARACTERS: usize = 500;
/// With more packages than this, the title names only the largest.
const PACKAGES_NAMED: usize = 3;

#[derive(Serialize)]
struct Data<'a> {
    project: String,
    outcome: Outcome,
    headline: String,
    sentences: Vec<String>,
    lists: Vec<lists::List<'a>>,
    urgent_lists: usize,
    summary: &'a Summary,
    packages: &'a [PackageReport],
    files: &'a [FileReport],
    /// The package of each file, by its path.
    owners: BTreeMap<&'a str, &'a str>,
    tests: &'a [Test],
    run: &'a Run,
    replay_options: String,
    mutants: Vec<Entry<'a>>,
    /// A title, the ids under it with the lead first, and why it is likely noise.
    findings: Vec<(String, Vec<&'a str>, Option<&'static str>)>,
    /// Each with its place in words.
    suggestions: Vec<(&'a Suggestion, String)>,
    caveat: &'static str,
}

/// A mutant as an array, in the order that `model.js` reads: keys would double the page's size.
#[derive(Serialize)]
struct Entry<'a>(Place<'a>, Edit<'a>, Judgement<'a>, History<'a>);
/// Id, position in `files`, function, line, column, start and end.
type Place<'a> = (&'a str, usize, &'a str, usize, usize, usize, usize);
/// Operator, description, replacement, and the original if the source does not hold it.
type Edit<'a> = (&'a str, Cow<'a, str>, &'a str, Option<&'a str>);
/// Status, reason, killer, how many tests reach it, which, and the output.
type Judgement<'a> = (
    Status,
    Option<&'a str>,
    Option<&'a TestName>,
    Option<usize>,
    &'a [usize],
    Option<Cow<'a, str>>,
);
/// "new" or "fixed", and the test that caught it before.
type History<'a> = (Option<&'static str>, Option<&'a TestName>);

pub(super) fn render<'a>(report: &'a Report) -> String {
    let finding = |it: &Finding<'a>| {
        let ids = it.mutants().map(|mutant| mutant.id.as_str()).collect();
        (wording::title(it), ids, it.noise.map(Noise::explanation))
    };
    let (lists, urgent_lists) = lists::of(report);
    let data = Data {
        project: project(report),
        outcome: Outcome::of(report),
        headline: wording::headline(report),
        sentences: [wording::score_sentence(report), wording::comparison(report)]
            .into_iter()
            .flatten()
            .collect(),
        lists,
        urgent_lists,
        summary: &report.summary,
        packages: &report.packages,
        files: &report.files,
        owners: report.mutants.iter().map(|it| (&*it.file, &*it.package)).collect(),
        tests: &report.tests,
        run: &report.run,
        replay_options: wording::replay_options(report),
        mutants: entries(report),
        findings: findings(report).iter().map(finding).collect(),
        suggestions: report.suggestions.iter().map(|it| (it, suggestion::place(it, ""))).collect(),
        caveat: suggestion::CAVEAT,
    };
    let json = serde_json::to_string(&data).expect("every map key is a string");
    // With no `<` in it, nothing in the data can close its element or open a comment.
    [HEAD, &json.replace('<', "\\u003c"), TAIL].concat()
}

fn entries<'a>(report: &'a Report) -> Vec<Entry<'a>> {
    let new = new_ids(report);
    let fixed: HashSet<&String> = report.gate.fixed.iter().collect();
    let files: HashMap<&String, usize> =
        report.files.iter().enumerate().map(|(at, file)| (&file.path, at)).collect();
    let entry = |m: &'a Mutant| {
        let file = *files.get(&m.file)?;
        let fits = report.files[file].source.get(m.start..m.end) == Some(&m.original);
        let verdict = &m.verdict;
        let change = if new.contains(m.id.as_str()) {
            Some("new")
        } else if fixed.contains(&m.id) {
            Some("fixed")
        } else {
            None
        };
        let original = if fits { None } else { Some(m.original.as_str()) };
        Some(Entry(
            (&m.id, file, &m.function, m.line, m.column, m.start, m.end),
            (m.operator.name(), wording::edit(m), &m.replacement, original),
            (
                verdict.status,
                verdict.reason.as_deref(),
                verdict.killed_by.as_ref(),
                verdict.reached_by,
                &verdict.tests,
                verdict.output.as_deref().map(|output| clip(output, OUTPUT_CHARACTERS)),
            ),
            (change, report.gate.caught_before.get(&m.id)),
        ))
    };
    report.mutants.iter().filter_map(entry).collect()
}

/// The packages' names, the one with the most mutants first.
fn project(report: &Report) -> String {
    let mut sizes: BTreeMap<&str, usize> = BTreeMap::new();
    for mutant in report.mutants.iter().filter(|mutant| !mutant.package.is_empty()) {
        *sizes.entry(&mutant.package).or_default() += 1;
    }
    let mut names: Vec<&str> = sizes.keys().copied().collect();
    names.sort_by_key(|name| Reverse(sizes[name]));
    match names.as_slice() {
        [largest, rest @ ..] if names.len() > PACKAGES_NAMED => {
            format!("{largest} and {} other packages", rest.len())
        }
        all => all.join(", "),
    }
}
