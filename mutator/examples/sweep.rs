//! Checks the mutator against real code: `cargo run --release --example sweep -- DIRECTORY...`.
//!
//! Every `.rs` file below the directories is read as a crate root. Its switchable text must parse
//! and keep its line count, and a sample of its mutants must parse too.

use std::{io, process::ExitCode};

use camino::{Utf8Path, Utf8PathBuf};
use cargo_mutate_mutator::{
    Catalog, CrateRoot, Mutant, Options, Problem, RootKind, SourceFile, Switchboard, Unmutated,
};
use rayon::prelude::*;

/// Each sampled mutant costs a parse of its function.
const SAMPLED_PER_FILE: usize = 50;
const STACK_BYTES: usize = 1 << 30;

#[derive(Debug, Default)]
struct Totals {
    files: usize,
    refused: usize,
    lines: usize,
    bytes: usize,
    switchable_bytes: usize,
    mutants: usize,
    in_macros: usize,
    logic_lines: usize,
    unmutated_lines: usize,
    sampled: usize,
    faults: usize,
}

fn main() -> io::Result<ExitCode> {
    let threads = rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES);
    let threads = threads.build().map_err(io::Error::other)?;
    let mut totals = Totals::default();
    for directory in std::env::args().skip(1) {
        let directory = cargo_mutate_mutator::real_path(&directory)?;
        threads.install(|| sweep(&directory, &mut totals))?;
    }
    println!("{totals:#?}");
    Ok(if totals.faults == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn sweep(directory: &Utf8Path, totals: &mut Totals) -> io::Result<()> {
    let mut paths = Vec::new();
    find_sources(directory, &mut paths)?;
    let roots: Vec<CrateRoot> = paths.into_iter().map(root).collect();
    let catalog = Catalog::discover(directory, &roots, &Options::default())?;
    for problem in &catalog.problems {
        if let Problem::Unparsed { path, error, .. } = problem {
            println!("refused {path}: {error}");
            totals.refused += 1;
        }
    }
    let results: Vec<_> = catalog.files.par_iter().map(check).collect();
    for (file, (switchable_bytes, faults)) in catalog.files.iter().zip(results) {
        faults.iter().for_each(|fault| println!("FAULT {}: {fault}", file.path));
        totals.files += 1;
        totals.lines += file.text.lines().count();
        totals.bytes += file.text.len();
        totals.switchable_bytes += switchable_bytes;
        totals.mutants += file.mutants.len();
        totals.in_macros += file.mutants.iter().filter(|mutant| mutant.marks.in_macro).count();
        totals.logic_lines += file.logic_lines();
        let lines = |it: &Unmutated| file.text[it.span.clone()].lines().count();
        totals.unmutated_lines += file.unmutated.iter().map(lines).sum::<usize>();
        totals.sampled += sample(file).count();
        totals.faults += faults.len();
    }
    Ok(())
}

fn find_sources(directory: &Utf8Path, found: &mut Vec<Utf8PathBuf>) -> io::Result<()> {
    for entry in directory.read_dir_utf8()? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            find_sources(entry.path(), found)?;
        } else if entry.path().extension() == Some("rs") {
            found.push(entry.into_path());
        }
    }
    Ok(())
}

fn root(path: Utf8PathBuf) -> CrateRoot {
    let package_dir = path.ancestors().find(|dir| dir.join("Cargo.toml").is_file());
    let package_dir = package_dir.unwrap_or(&path).to_owned();
    let manifest = std::fs::read_to_string(package_dir.join("Cargo.toml")).unwrap_or_default();
    let edition = manifest.lines().find(|line| line.starts_with("edition"));
    CrateRoot {
        package: package_dir.to_string(),
        package_dir,
        path,
        kind: RootKind::Library,
        edition_2015: !manifest.is_empty() && edition.is_none_or(|line| line.contains("2015")),
        compile_time: cargo_mutate_mutator::CompileTime::Never,
    }
}

fn sample(file: &SourceFile) -> impl Iterator<Item = &Mutant> {
    file.mutants.iter().step_by(file.mutants.len().div_ceil(SAMPLED_PER_FILE).max(1))
}

fn newly_unread_line(file: &SourceFile, switchable: &str) -> Option<usize> {
    let folder = tempfile::tempdir().ok()?;
    let folder = Utf8Path::from_path(folder.path())?;
    std::fs::write(folder.join("lib.rs"), switchable).ok()?;
    let root = CrateRoot { path: folder.join("lib.rs"), ..root(file.path.clone()) };
    let options = Options { families: Vec::new(), ..Options::default() };
    let again = Catalog::discover(folder, &[root], &options).ok()?.files.pop()?;
    // A copy repeats what was unread in the original.
    if !file.unmutated.is_empty() {
        return None;
    }
    let first = again.unmutated.first()?;
    Some(again.line_of(first.span.start))
}

/// The size of the switchable text, and what is wrong with it or with a mutant.
fn check(file: &SourceFile) -> (usize, Vec<String>) {
    let mut faults = Vec::new();
    let switchable = Switchboard::new(file, 0, true).render();
    if switchable.lines().count() != file.text.lines().count() {
        faults.push("the switchable text has another number of lines".to_owned());
    }
    // syn alone cannot read edition 2015 or an included expression.
    if let Err(error) = syn::parse_file(&switchable)
        && syn::parse_file(&file.text).is_ok()
    {
        faults.push(format!("switchable text, line {}: {error}", error.span().start().line));
    }
    // syn does not look into a macro, but a guard that broke one would leave logic unread.
    if file.mutants.iter().any(|mutant| mutant.marks.in_macro)
        && let Some(line) = newly_unread_line(file, &switchable)
    {
        faults.push(format!("switchable text, line {line}: a macro's code no longer parses"));
    }
    for mutant in sample(file) {
        let (body, edit) = (&file.units[mutant.unit].body, &mutant.edit);
        let (before, after) = (body.start..edit.span.start, edit.span.end..body.end);
        let edited = [&file.text[before], &edit.replacement, &file.text[after]].concat();
        if let Err(error) = syn::parse_str::<syn::Expr>(&edited)
            && !edit.replacement.contains('$')
            && syn::parse_str::<syn::Expr>(&file.text[body.clone()]).is_ok()
        {
            faults.push(format!(
                "line {}, {}: {error}",
                file.line_of(edit.span.start),
                mutant.description
            ));
        }
    }
    (switchable.len(), faults)
}
