//! `cargo mutate explain`: all that the last run knows of one mutant.

use anyhow::bail;
use report::Mutant;

use super::report::Saved;
use crate::{exit::Exit, output, selection::Name};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// The mutant's id, the start of its id, or FILE:LINE
    id: String,

    /// Print only the patch, for `git apply` in the workspace root
    #[arg(long)]
    patch: bool,

    #[command(flatten)]
    saved: Saved,
}

pub fn run(args: &Args) -> anyhow::Result<Exit> {
    let (report, view) = args.saved.open(None)?;
    let name = Name::parse(&args.id, &view.path_prefix);
    let mut found: Vec<&Mutant> =
        report.mutants.iter().filter(|m| name.fits(&m.id, &m.file, (m.line, m.column))).collect();
    // Of the mutants on one line, the survivors are what the user has come for.
    if matches!(name, Name::Place { .. })
        && found.iter().any(|mutant| mutant.verdict.status.is_survivor())
    {
        found.retain(|mutant| mutant.verdict.status.is_survivor());
    }
    if found.is_empty() {
        bail!(
            "the last run has no mutant `{0}`; `cargo mutate --id {0}` judges it if it exists",
            args.id
        );
    } else if found.len() > 1 && (args.patch || matches!(name, Name::Id(_))) {
        let ids: Vec<&str> = found.iter().take(8).map(|mutant| mutant.id.as_str()).collect();
        bail!(
            "`{}` names {} mutants; choose one, such as {}",
            args.id,
            found.len(),
            ids.join(", ")
        );
    } else if args.patch {
        let source = report.file(&found[0].file).map_or("", |file| &file.source);
        output::print_verbatim(&report::patch(&found[0].file, source, found[0]))?;
    } else {
        output::print(
            &found
                .iter()
                .map(|mutant| report::explain(&report, mutant, &view))
                .collect::<Vec<_>>()
                .join("\n"),
        )?;
    }
    Ok(Exit::Passed)
}
