//! The last complete run here, which a plain run is compared with. No gate ever is.

use camino::Utf8PathBuf;
use report::{Previous, Report};
use runner::{Project, write_atomically};

use crate::selection::Extent;

fn path(project: &Project) -> Utf8PathBuf {
    project.state_directory().join("last-run.json")
}

/// `None` also if it is damaged: it is only a convenience.
pub fn read(project: &Project) -> Option<Previous> {
    serde_json::from_slice(&std::fs::read(path(project)).ok()?).ok()
}

pub fn update(
    project: &Project,
    earlier: Option<Previous>,
    report: &Report,
    extent: Extent,
) -> anyhow::Result<()> {
    match updated(earlier, report, extent) {
        Some(state) => Ok(write_atomically(&path(project), &serde_json::to_vec(&state)?)?),
        None => Ok(()),
    }
}

/// A run of single mutants leaves it alone, so the next full run still shows what was fixed.
fn updated(earlier: Option<Previous>, report: &Report, extent: Extent) -> Option<Previous> {
    let mut state =
        (report.complete && extent != Extent::SomeMutants).then(|| Previous::from(report))?;
    if extent == Extent::SomeFiles {
        let earlier = earlier.unwrap_or(Previous { only: Some([].into()), ..Previous::default() });
        state
            .mutants
            .extend(earlier.mutants.into_iter().filter(|m| report.file(&m.file).is_none()));
        let files = report.files.iter().map(|file| file.path.clone());
        state.only = earlier.only.map(|seen| seen.into_iter().chain(files).collect());
    }
    Some(state)
}

#[test]
fn runs_of_some_files_add_up() {
    let of_file = |file: &str| {
        let mutant = report::Mutant { file: file.to_owned(), ..Default::default() };
        Report { complete: true, ..Report::new(vec![mutant], |_| String::new()) }
    };
    let first = updated(None, &of_file("a"), Extent::SomeFiles);
    let second = updated(first, &of_file("b"), Extent::SomeFiles).unwrap();
    assert_eq!(
        (second.mutants.len(), second.only.clone()),
        (2, Some(["a", "b"].map(Into::into).into()))
    );
    assert!(updated(Some(second.clone()), &of_file("a"), Extent::SomeMutants).is_none());
    assert_eq!(updated(Some(second), &of_file("a"), Extent::Everything).unwrap().only, None);
}
