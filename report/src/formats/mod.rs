//! Every way to print a report. A report may come from disk, so none of them trusts its offsets.

mod cargo_json;
mod github;
mod gitlab;
mod html;
mod markdown;
mod sarif;
mod snippet;
mod stryker;
pub(crate) mod suggestion;
pub(crate) mod text;
pub(crate) mod wording;

use std::collections::HashMap;
use std::str::FromStr;

use serde::Serialize;

use crate::findings::{Finding, findings};
use crate::{Mutant, Report, StoredFinding};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Format {
    #[default]
    Text,
    Json,
    Html,
    Markdown,
    Github,
    Sarif,
    Gitlab,
    Stryker,
    CargoJson,
}

/// What the reader's situation adds to a report.
#[derive(Clone, Debug, Default)]
pub struct View {
    /// Goes before paths in the text format, so that they open from the current directory.
    pub path_prefix: String,
    /// Where the whole list is, for when it is cut.
    pub full_report: Option<String>,
    /// Do not shorten lists.
    pub all: bool,
    /// The reader asked about these very mutants, and wants an answer on each.
    pub is_replay: bool,
}

/// The report in `format`. Text holds ANSI styles, for the caller to strip where unwanted.
pub fn render(report: &Report, format: Format, view: &View) -> String {
    match format {
        Format::Text => text::render(report, view),
        Format::Json => json(report),
        Format::Html => html::render(report),
        Format::Markdown => markdown::render(report, view),
        Format::Github => github::render(report),
        Format::Sarif => sarif::render(report),
        Format::Gitlab => gitlab::render(report),
        Format::Stryker => stryker::render(report),
        Format::CargoJson => cargo_json::render(report),
    }
}

impl Report {
    /// Fills in its findings, once it has its gate.
    pub fn note_findings(&mut self) {
        let stored = |finding: &Finding| StoredFinding {
            title: wording::title(finding),
            mutants: finding.mutants().map(|mutant| mutant.id.clone()).collect(),
            noise: finding.noise.map(|noise| noise.explanation().to_owned()),
        };
        self.findings = findings(self).iter().map(stored).collect();
        let ids = self
            .findings
            .iter()
            .enumerate()
            .flat_map(|(at, it)| it.mutants.iter().map(move |id| (id, at)));
        let positions: HashMap<&String, usize> = ids.collect();
        self.mutants
            .iter_mut()
            .for_each(|mutant| mutant.finding = positions.get(&mutant.id).copied());
    }
}

impl Format {
    pub const ALL: [Format; 9] = [
        Format::Text,
        Format::Json,
        Format::Html,
        Format::Markdown,
        Format::Github,
        Format::Sarif,
        Format::Gitlab,
        Format::Stryker,
        Format::CargoJson,
    ];

    /// The word that `--format` takes.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Every format's name, for help texts and errors.
    pub fn names() -> String {
        Format::ALL.map(Format::name).join(", ")
    }
}

#[derive(Debug, thiserror::Error)]
#[error("there is no format `{0}`; choose one of {names}", names = Format::names())]
pub struct UnknownFormat(String);

impl FromStr for Format {
    type Err = UnknownFormat;

    fn from_str(name: &str) -> Result<Format, UnknownFormat> {
        let known = Format::ALL.into_iter().find(|format| format.name() == name);
        known.ok_or_else(|| UnknownFormat(name.to_owned()))
    }
}

fn json(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).expect("every map key is a string") + "\n"
}

/// The text of a mutant's file, or none if the report lacks it.
fn source_of<'a>(report: &'a Report, mutant: &Mutant) -> &'a str {
    report.file(&mutant.file).map_or("", |file| &file.source)
}
