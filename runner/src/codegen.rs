//! The code that the compiler makes of a crate's plain sources with some lines added.

use camino::Utf8Path;

use crate::{
    additions::{Addition, Compiled},
    build::{
        Build,
        recompile::{Optimisation, Recompiler},
    },
    error::Error,
};

/// LLVM's code, or else why there is none.
pub type Generated = Result<String, Compiled>;

impl Build<'_> {
    /// Whether [`Self::generate`] can be asked for the crate with this root file.
    pub fn has_crate(&self, root: &Utf8Path) -> bool {
        let real = mutator::real_path(root).ok();
        self.switched.as_ref().is_ok_and(|switched| {
            switched
                .compiled
                .iter()
                .any(|it| switched.tree.real_of(&it.artifact.target.src_path) == real)
        })
    }

    /// For each of the crates, which are named by their root files: the code of the functions that it
    /// exports by name. It has the checks of the tests' profile.
    pub fn generate(
        &self,
        roots: &[&Utf8Path],
        additions: &[Addition],
        optimisation: Optimisation,
    ) -> Result<Vec<Generated>, Error> {
        let catalog = self.job().version.catalog;
        let Ok(switched) = &self.switched else { return Ok(Vec::new()) };
        let recompiler = Recompiler::of_plain_text(&self.cargo, switched, additions)?;
        recompiler.each(roots, |root| {
            Ok(recompiler.llvm_code(root, optimisation)?.map_err(|errors| {
                Compiled::of(
                    catalog,
                    &switched.tree,
                    additions,
                    [(Some(*root), &errors[..])].into_iter(),
                )
            }))
        })
    }
}
