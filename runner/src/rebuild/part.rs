//! A part of `cargo test` that may be enough for a kill. To build all of a workspace's tests takes
//! several times as long as to build one program of them.

use std::{
    collections::{BTreeSet, HashMap},
    sync::Mutex,
};

use sandbox::locked;

/// What is known of a mutant's parts. A selection is an argument that has cargo choose some programs.
pub(crate) struct Parts<'p> {
    /// The selections of the test programs that the edit could keep from compiling.
    pub affected_tests: BTreeSet<String>,
    /// The root files of the other such crates.
    pub affected_product: Vec<&'p str>,
    pub programs: &'p Programs,
}

/// The selections of all of the suite's programs.
#[derive(Default)]
pub(crate) struct Programs {
    /// But for the doctests.
    pub all: BTreeSet<String>,
    /// Those with a test that may use what another part builds or leaves, which would be out of date.
    pub dependent: BTreeSet<String>,
    /// Those that also choose a target with `test = false`.
    pub too_wide: BTreeSet<String>,
}

pub(super) struct Part {
    pub built: Vec<String>,
    /// The one among them whose tests run.
    pub run: String,
}

/// A file of the catalog, and an item of its outline.
pub(super) type Place = (usize, usize);

/// The selection that has last killed a mutant of each item, and of each file.
#[derive(Default)]
pub(super) struct Killers(Mutex<HashMap<(usize, Option<usize>), String>>);

impl Killers {
    pub fn note(&self, (file, item): Place, selection: String) {
        locked(&self.0).extend([Some(item), None].map(|item| ((file, item), selection.clone())));
    }

    /// `None` if no part is likely to save time.
    pub fn likeliest(&self, (file, item): Place, parts: &Parts) -> Option<Part> {
        let (Programs { all, dependent, too_wide }, known) = (parts.programs, locked(&self.0));
        let [of_item, of_file] = [Some(item), None].map(|item| known.get(&(file, item)));
        let can_run = |it: &&String| all.contains(*it) && !dependent.contains(*it);
        let run =
            of_item.into_iter().chain(&parts.affected_tests).chain(of_file).find(can_run)?.clone();
        let built = &parts.affected_tests | &[run.clone()].into();
        if all.is_subset(&built) || !built.is_disjoint(too_wide) {
            None
        } else {
            Some(Part { built: Vec::from_iter(built), run })
        }
    }
}

#[test]
fn a_part_runs_the_nearest_killer_or_a_user_and_builds_all_users() {
    let set = |words: &str| BTreeSet::from_iter(words.split_whitespace().map(String::from));
    let (programs, killers) = (
        &Programs { all: set("a b c d e"), dependent: set("a"), too_wide: set("e") },
        Killers::default(),
    );
    killers.note((0, 0), "c".into());
    let part = |place, affected: &str| {
        let parts = Parts { affected_tests: set(affected), affected_product: Vec::new(), programs };
        killers.likeliest(place, &parts).map(|it| format!("{} of {}", it.run, it.built.concat()))
    };
    assert_eq!(part((0, 0), "b").unwrap(), "c of bc");
    assert_eq!(part((0, 1), "a b").unwrap(), "b of ab");
    assert_eq!(part((0, 1), "a").unwrap(), "c of ac");
    assert_eq!([part((1, 0), "a"), part((0, 0), "e")], [None, None]);
}
