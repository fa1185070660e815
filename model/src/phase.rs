//! The stages of a run, and the time that each took.

use std::fmt;

use serde::{Deserialize, Serialize};

const OF_MERGE_BASE: &str = "merge base: ";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::IntoStaticStr, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Stage {
    /// Finding the mutants in the sources.
    Discover,
    /// Compiling the tests, with every mutant switched in where the engine can.
    Build,
    /// Compiling the sources as they are.
    #[strum(serialize = "plain build")]
    PlainBuild,
    /// Compiling the tests once more, optimised.
    #[strum(serialize = "optimised build")]
    OptimisedBuild,
    /// Compiling the tests with only the mutants that may hang, and no other guards.
    #[strum(serialize = "lean build")]
    LeanBuild,
    /// Running the tests with no mutant, to learn what each reaches.
    Record,
    /// Expanding the macros of each crate and doctest with no mutant, to learn what each reaches.
    Expand,
    /// Running the tests with each mutant switched on.
    Judge,
    /// Compiling and testing one plain edit at a time.
    Rebuild,
    /// The further runs that `audit` needs.
    Audit,
    /// Comparing the compiled code of each survivor with the original's.
    Prove,
    /// Compiling the probes with which `suggest` searches.
    Probe,
    /// Running them on many inputs.
    Search,
    /// Making each input that was found as small as it can be.
    Shrink,
    /// Trying the tests that were found, in plain builds.
    Confirm,
}

impl Stage {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "StoredPhase", try_from = "StoredPhase")]
pub struct Phase {
    pub stage: Stage,
    /// It worked on the merge base, and not on the working tree.
    pub of_merge_base: bool,
    pub seconds: f64,
}

#[derive(Serialize, Deserialize)]
struct StoredPhase {
    name: String,
    seconds: f64,
}

impl From<Phase> for StoredPhase {
    fn from(Phase { stage, of_merge_base, seconds }: Phase) -> StoredPhase {
        let prefix = if of_merge_base { OF_MERGE_BASE } else { "" };
        StoredPhase { name: format!("{prefix}{stage}"), seconds }
    }
}

impl TryFrom<StoredPhase> for Phase {
    type Error = String;

    fn try_from(StoredPhase { name, seconds }: StoredPhase) -> Result<Phase, String> {
        let of_merge_base = name.starts_with(OF_MERGE_BASE);
        match name.trim_start_matches(OF_MERGE_BASE).parse() {
            Ok(stage) => Ok(Phase { stage, of_merge_base, seconds }),
            Err(_) => Err(format!("`{name}` is no phase of a run")),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_phase_is_stored_by_its_name() {
        for (name, stage, of_merge_base) in [
            ("discover", Stage::Discover, false),
            ("plain build", Stage::PlainBuild, false),
            ("merge base: build", Stage::Build, true),
        ] {
            let phase = Phase { stage, of_merge_base, seconds: 1.5 };
            let stored = json!({ "name": name, "seconds": 1.5 });
            assert_eq!(serde_json::to_value(phase).unwrap(), stored);
            assert_eq!(serde_json::from_value::<Phase>(stored).unwrap(), phase);
        }
    }
}
