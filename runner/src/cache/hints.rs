//! What the last build found out about each mutant, so that the next needs one round.

use std::collections::{HashMap, HashSet};

use mutator::{Form, Switchboard};
use serde::{Deserialize, Serialize};

use super::{Digest, load, store};
use crate::{Error, context::Context};

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Hints {
    frame: Digest,
    /// The files that had their mutants in. Keeping them so spares the compiler a change.
    pub switched: HashSet<String>,
    /// By id, with the digest of the mutant's function.
    forms: HashMap<String, (Digest, Form)>,
}

impl Hints {
    pub fn recall(context: &Context) -> Hints {
        let hints = load::<Hints>(&context.kept("hints")).filter(|_| !context.job.settings.fresh);
        hints.filter(|hints| hints.frame == context.keys.frame).unwrap_or_default()
    }

    pub fn apply(&self, context: &Context, file: usize, board: &mut Switchboard) {
        for (index, mutant) in context.job.catalog.files[file].mutants.iter().enumerate() {
            match self.forms.get(&mutant.id) {
                Some((unit, form)) if *unit == context.keys.units[file][mutant.unit] => {
                    board.recall(index, form.clone());
                }
                _ => {}
            }
        }
    }

    pub fn keep(context: &Context, boards: &[Switchboard]) -> Result<(), Error> {
        let mut hints = Hints { frame: context.keys.frame, ..Hints::default() };
        for key in context.job.catalog.keys() {
            let (file, mutant) = context.job.catalog.get(key);
            let form = boards[key.file].form(key.index);
            if *form != Form::Off && !hints.switched.contains(&file.name) {
                hints.switched.insert(file.name.clone());
            }
            if !matches!(form, Form::Off | Form::Guard | Form::Probe) {
                let unit = context.keys.units[key.file][mutant.unit];
                hints.forms.insert(mutant.id.clone(), (unit, form.clone()));
            }
        }
        store(&context.kept("hints"), &hints)
    }
}
