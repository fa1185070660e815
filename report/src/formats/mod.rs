//! Every way to print a report. A report may come from disk, so none of them trusts its offsets.

mod github;
mod gitlab;
mod html;
mod markdown;
mod sarif;
mod snippet;
mod stryker;
mod text;
mod wording;

use std::str::FromStr;

use serde::Serialize;

pub use text::{diff, explain};

use crate::{Mutant, Report};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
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
    }
}

impl Format {
    pub const ALL: [Format; 8] = [
        Format::Text,
        Format::Json,
        Format::Html,
        Format::Markdown,
        Format::Github,
        Format::Sarif,
        Format::Gitlab,
        Format::Stryker,
    ];

    /// The word that `--format` takes.
    pub fn name(self) -> &'static str {
        match self {
            Format::Text => "text",
            Format::Json => "json",
            Format::Html => "html",
            Format::Markdown => "markdown",
            Format::Github => "github",
            Format::Sarif => "sarif",
            Format::Gitlab => "gitlab",
            Format::Stryker => "stryker",
        }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("there is no format `{0}`; choose one of {names}", names = Format::ALL.map(Format::name).join(", "))]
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
