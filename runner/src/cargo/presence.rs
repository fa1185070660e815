//! Which parts of the sources a build compiled.

use std::collections::HashSet;

use camino::Utf8PathBuf;
use model::{Cause, Engine, Status, Verdict};
use mutator::{Mutant, RootKind, SourceFile, real_path};

use super::{command::Cargo, dep_info::DepInfo};
use crate::{settings::Targets, wording::verdict};

const UNCHOSEN: &str = "none of the chosen tests builds this target";

/// Whether a mutant is out of the score because of an option such as `--lib`.
pub fn is_of_unchosen_target(verdict: &Verdict) -> bool {
    verdict.status == Status::NotCompiled && verdict.reason.as_deref() == Some(UNCHOSEN)
}

pub(crate) struct Presence {
    variables: HashSet<String>,
    /// The packages whose code no test needs, and that `cargo test` therefore leaves alone.
    unbuilt: HashSet<String>,
    /// The root files of the crates that the chosen tests do not need.
    unchosen: HashSet<Utf8PathBuf>,
    /// Every test is chosen. So a package that none builds lacks tests, and was not left out.
    has_every_test: bool,
}

impl Presence {
    pub fn of(cargo: &Cargo, dep_infos: &[DepInfo]) -> Presence {
        let files: HashSet<_> = dep_infos.iter().flat_map(|info| &info.files).collect();
        let mut unbuilt: HashSet<String> = cargo.packages.built.iter().cloned().collect();
        let targets = &cargo.job.settings.targets;
        let (mut unchosen, is_choosing) = (HashSet::new(), *targets != Targets::default());
        for code in cargo.job.version.project.crate_roots() {
            let place = real_path(&code.path).ok();
            let is_product = matches!(code.kind, RootKind::Library | RootKind::Program(_));
            if is_product && place.is_none_or(|place| files.contains(&place)) {
                unbuilt.remove(&code.package);
            } else if is_choosing
                && cargo.job.version.project.required_features(&code.package, &code.path).is_empty()
            {
                unchosen.insert(code.path);
            }
        }
        Presence {
            variables: dep_infos.iter().flat_map(|info| &info.variables).cloned().collect(),
            unbuilt,
            unchosen,
            has_every_test: !is_choosing || targets.tests || targets.all,
        }
    }

    /// The verdict on a mutant that the build did not compile.
    pub fn verdict_if_absent(
        &self,
        (file, mutant): (&SourceFile, &Mutant),
        engine: Engine,
    ) -> Option<Verdict> {
        if self.variables.contains(&file.presence_variable(mutant)) {
            None
        } else if self.has_every_test && self.unbuilt.contains(&file.package) {
            let unreached = verdict(Status::Unreached, engine, "no test builds this package");
            Some(Verdict { cause: Some(Cause::FunctionUnreached), ..unreached })
        } else if self.unchosen.contains(&file.root) {
            Some(verdict(Status::NotCompiled, engine, UNCHOSEN))
        } else {
            Some(verdict(Status::NotCompiled, engine, "this build's `cfg` leaves the code out"))
        }
    }
}
