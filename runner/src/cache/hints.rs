//! What the last build found out about each mutant, so that the next needs one round.

use std::collections::{HashMap, HashSet};

use mutator::{Catalog, Form, Switchboard};
use serde::{Deserialize, Serialize};

use super::{
    Cache,
    store::{Digest, load, store},
};
use crate::error::Error;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Hints {
    frame: Digest,
    /// The files that had their mutants in. Keeping them so spares the compiler a change.
    pub switched: HashSet<String>,
    /// By id, with the digest of the mutant's function.
    forms: HashMap<String, (Digest, Form)>,
}

impl Hints {
    pub fn recall(cache: &Cache) -> Hints {
        let hints = load::<Hints>(&cache.path("hints"));
        hints.filter(|hints| hints.frame == cache.keys.frame).unwrap_or_default()
    }

    pub fn apply(&self, cache: &Cache, catalog: &Catalog, file: usize, board: &mut Switchboard) {
        for (index, mutant) in catalog.files[file].mutants.iter().enumerate() {
            match self.forms.get(&mutant.id) {
                Some((unit, form)) if *unit == cache.keys.units[file][mutant.unit] => {
                    board.recall(index, form.clone());
                }
                _ => {}
            }
        }
    }

    pub fn keep(cache: &Cache, catalog: &Catalog, boards: &[Switchboard]) -> Result<(), Error> {
        let mut hints = Hints { frame: cache.keys.frame, ..Hints::default() };
        for key in catalog.keys() {
            let (file, mutant) = catalog.get(key);
            let form = boards[key.file].form(key.index);
            if *form != Form::Off && !hints.switched.contains(&file.name) {
                hints.switched.insert(file.name.clone());
            }
            if !matches!(form, Form::Off | Form::Guard | Form::Probe) {
                let unit = cache.keys.units[key.file][mutant.unit];
                hints.forms.insert(mutant.id.clone(), (unit, form.clone()));
            }
        }
        store(&cache.path("hints"), &hints)
    }
}
