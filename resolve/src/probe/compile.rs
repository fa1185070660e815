//! Compiles the probes, and leaves out what the compiler refuses.

use std::collections::BTreeSet;

use runner::{Addition, Compiled, Complaint, Error, search::SearchBuild};

use super::{
    search_text::SearchText,
    steps::{Part, Probe},
};
use crate::api::items::Api;

/// After these, a probe with an error goes as a whole, so that the rounds come to an end.
const PATIENT_ROUNDS: usize = 4;
const MOST_ROUNDS: usize = 10;
/// So few probes mostly have no error, and are not checked before they are compiled.
const FEW: usize = 20;
const MOST_IMPORTS: usize = 6;

/// A probe that can be run.
pub(crate) struct Runnable {
    pub probe: Probe,
    /// A position in the build's programs.
    pub program: usize,
    /// Of the test that takes its orders.
    pub path: String,
    pub addition: Addition,
}

pub(crate) fn compile(
    api: &Api,
    build: &mut SearchBuild,
    probes: Vec<Probe>,
) -> Result<Vec<Runnable>, Error> {
    let root_of = |probe: &Probe| &api.crate_of(probe.place.module).root;
    let (mut waiting, mut done) = (Vec::from_iter(probes.into_iter().enumerate()), Vec::new());
    for round in 0..MOST_ROUNDS {
        waiting.retain(|(_, probe)| probe.works());
        let (mut additions, mut parts, mut paths) = (Vec::new(), Vec::new(), Vec::new());
        for (number, probe) in &waiting {
            let it = SearchText::of(probe, *number);
            additions.push(Addition {
                file: probe.place.file,
                after_line: probe.place.spot.after_line,
                text: it.text,
            });
            parts.push(it.parts);
            paths.push(api.path_of(probe.place.module, &it.path));
        }
        let mut compiled = if round == 0 && waiting.len() <= FEW {
            Compiled::default()
        } else {
            build.check(&additions)?
        };
        let is_built = compiled.complaints.is_empty() && compiled.failures.is_empty();
        if is_built {
            compiled = build.compile(&additions)?;
        }
        tracing::debug!(
            "{} probes have {} errors in round {round}",
            waiting.len(),
            compiled.complaints.len()
        );
        let mut failed = BTreeSet::new();
        for complaint in &compiled.complaints {
            failed.insert(root_of(&waiting[complaint.addition].1).clone());
        }
        for (at, (_, probe)) in waiting.iter_mut().enumerate() {
            let own = Vec::from_iter(compiled.complaints.iter().filter(|it| it.addition == at));
            mend(probe, &own, &parts[at], round < PATIENT_ROUNDS);
            if let Some((_, error)) =
                compiled.failures.iter().find(|it| it.0.as_ref() == Some(root_of(probe)))
            {
                tracing::debug!("a probe goes with its program, which does not compile:\n{error}");
                probe.broken.insert(Part::Whole);
            }
        }
        for (((number, probe), addition), path) in
            std::mem::take(&mut waiting).into_iter().zip(additions).zip(paths)
        {
            match build.program(root_of(&probe)) {
                Some(program) if is_built && !failed.contains(root_of(&probe)) && probe.works() => {
                    done.push(Runnable { probe, program, path, addition });
                }
                _ => waiting.push((number, probe)),
            }
        }
        if is_built && failed.is_empty() {
            break;
        }
    }
    Ok(done)
}

/// A missing import can be the cause of every other error.
fn mend(probe: &mut Probe, errors: &[&Complaint], parts: &[Part], is_patient: bool) {
    let before = probe.imports.len();
    for import in errors.iter().filter_map(|it| it.import.as_ref()) {
        if is_patient && !probe.imports.contains(import) && probe.imports.len() < MOST_IMPORTS {
            probe.imports.push(import.clone());
        }
    }
    for error in errors.iter().filter(|it| probe.imports.len() == before || it.import.is_none()) {
        let part = match parts.get(error.line) {
            // The literal itself has the type that its hole has, so what holds it is at fault.
            Some(Part::Hole(at)) if probe.holes[*at].name.is_some() => {
                parts[..error.line].iter().rfind(|it| !matches!(it, Part::Hole(_)))
            }
            part => part,
        };
        probe.broken.insert(part.copied().filter(|_| is_patient).unwrap_or(Part::Whole));
    }
}
