//! What a search is asked, and what comes of it.

use std::{
    collections::{BTreeMap, HashSet},
    time::Instant,
};

use model::{Suggestion, TestName};
use mutator::MutantKey;
use serde::{Deserialize, Serialize};

pub struct Question {
    /// The most wanted first, each with some tests that reach it.
    pub survivors: Vec<(MutantKey, Vec<TestName>)>,
    /// Those of the last run.
    pub tests: HashSet<TestName>,
    pub deadline: Option<Instant>,
}

/// It holds for as long as the sources stay as they are, and each search adds to it.
#[derive(Default, Serialize, Deserialize)]
pub struct Answer {
    pub suggestions: Vec<Suggestion>,
    /// By id, what was tried for each survivor that has no test, and how near that came.
    pub misses: BTreeMap<String, String>,
    pub panics: Vec<Panic>,
    /// The inputs that a search has found, and had no time to confirm. The next starts from them.
    pub(crate) unconfirmed: Vec<Unconfirmed>,
}

/// Of the code as it is, with no mutant. It looks like a bug, so no test pins it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Panic {
    pub file: String,
    pub line: usize,
    pub message: String,
    /// Statements that lead to it.
    pub code: String,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Unconfirmed {
    pub id: String,
    pub origin: crate::probe::steps::Origin,
    /// As it is sent to a probe.
    pub input: Vec<u8>,
}

impl Answer {
    pub fn has_test_for(&self, id: &str) -> bool {
        self.suggestions.iter().flat_map(|it| &it.kills).any(|kill| kill.id == id)
    }

    /// For when the sources have gained lines. What was tried in vain still holds.
    pub fn forget_tests(&mut self) {
        *self = Answer { misses: std::mem::take(&mut self.misses), ..Answer::default() };
    }

    /// How many survivors have an input that tells them apart, and no confirmed test yet.
    pub fn unconfirmed(&self) -> usize {
        self.unconfirmed.len()
    }
}
