//! `cargo mutate prepare`: builds and records once, for all the shards of a run.

use anyhow::{Context, bail};
use camino::Utf8PathBuf;
use runner::Preparation;

use crate::{
    exit::Exit,
    invocation::Invocation,
    jobs::AllJobs,
    options::{Printing, Scope},
    output, prepared,
    selection::{Reach, Selection},
    stages,
    workspace::Workspace,
};

#[derive(clap::Args)]
#[group(skip)]
#[command(mut_arg("shard", |it| it.hide(true)), mut_arg("prepared", |it| it.hide(true)))]
pub struct Args {
    /// The folder to write to, which each shard takes with `--prepared`
    #[arg(value_name = "DIR")]
    folder: Utf8PathBuf,

    #[command(flatten)]
    scope: Scope,
}

pub fn run(Args { folder, scope }: &Args) -> anyhow::Result<Exit> {
    if scope.shard.is_some() || scope.prepared.is_some() {
        bail!(
            "`--shard` and `--prepared` are for the shards; one `prepare` serves any number of them"
        );
    }
    let workspace = &Workspace::open(&scope.common, &scope.config)?;
    let invocation = &Invocation::new(workspace, scope, &Printing::default())?;
    let catalog = &invocation.discover()?;
    let selection = &Selection::new(workspace, catalog, scope, Reach::AsCargoTest)?;
    let version = stages::working_tree(invocation, catalog, selection)?;
    let all = AllJobs::new(invocation, version, &invocation.settings);

    std::fs::create_dir_all(folder)
        .with_context(|| format!("could not make the folder {folder}"))?;
    let costs = invocation.run(version, || {
        let mut preparation = Preparation::begin(&folder.join(prepared::BUILD))?;
        for jobs in &all.configured {
            let other_dependents = preparation.add(jobs.own()?, &selection.mutants)?;
            if let Some(job) = jobs.with(&other_dependents)? {
                preparation.add(job, &selection.mutants)?;
            }
        }
        preparation.finish()
    })?;
    if let Some((why, exit)) = invocation.stop() {
        output::complain("error", &format!("nothing was prepared: {why}"));
        return Ok(exit);
    }
    prepared::write_costs(folder, (workspace, catalog), costs.unwrap_or_default())?;
    output::print_verbatim(&format!("Prepared. Give each shard `--prepared {folder}`.\n"))?;
    Ok(Exit::Passed)
}
