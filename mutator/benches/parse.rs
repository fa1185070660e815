//! Times discovery and rendering on generated sources of two sizes. Linear cost shows as the same
//! time per byte at both: `cargo bench -p cargo-mutate-mutator [-- NAME]`.

use std::{
    hint::black_box,
    io,
    time::{Duration, Instant},
};

use camino::Utf8Path;
use cargo_mutate_mutator::{Catalog, CrateRoot, Options, RootKind, Switchboard};

const RUNS: usize = 3;
/// The larger source has this many times the parts of the smaller.
const SCALE: usize = 10;

/// Ten lines.
const FUNCTION: &str = "fn f@(items: &[u32], limit: u32) -> u32 {
    let mut total = 0;
    for item in items.iter().rev() {
        if *item > limit && total < 100 {
            total += item * 2 - @;
        }
    }
    total.min(limit) // mutate: skip(method) to time markers too
}

";

/// A name, the start, a part in which `@` stands for its number, the end, and the parts at most.
const SHAPES: [(&str, &str, &str, &str, usize); 13] = [
    ("functions", "", FUNCTION, "", 5_000),
    ("statements", "fn f(mut a: u32) {\n", "a += @;\n", "}", 50_000),
    ("match arms", "fn f(a: u32) -> u32 { match a {\n", "@ => a + 1,\n", "_ => 0 } }", 50_000),
    ("arithmetic", "fn f(a: u32) -> u32 { a", "\n+ a", "}", 4_000),
    ("&&", "fn f(a: u32) -> bool { true", "\n&& a > @", "}", 3_600),
    ("methods", "fn f(a: u32) -> u32 { a", "\n.min(@)", "}", 4_000),
    ("else if", "fn f(a: u32) -> u32 {", "if a == @ { 1 }\nelse ", "{ 0 } }", 2_800),
    ("const fns", "const C: u32 = f0();\n", "const fn f@() -> u32 { f@0() + 1 }\n", "", 10_000),
    ("rules", "macro_rules! m {\n", "(@ $($a:expr),*) => { g($($a + @),*) > 1 };\n", "}", 10_000),
    ("one rule", "macro_rules! m { ($($a:expr),*) => {{\n", "$(b += $a * @;)*\n", "}} }", 10_000),
    ("select!", "fn f() { select! {\n", "a = g(@) => { b += a; }\n", "} }", 10_000),
    ("unknown", "fn f() { m! {\n", "<a b={c + @}> d > e </a>,\n", "} }", 10_000),
    ("ranges", "fn f(a: u32) -> u32 { match a {\n", "@0..=@5 => 1,\n", "_ => 0 } }", 10_000),
];

fn main() -> io::Result<()> {
    let wanted = std::env::args().skip(1).find(|argument| !argument.starts_with('-'));
    let directory = tempfile::tempdir()?;
    let directory = Utf8Path::from_path(directory.path()).ok_or(io::ErrorKind::InvalidFilename)?;
    println!("source       parts    bytes  mutants  discover ms  render ms  switchable bytes");
    for (name, start, part, end, most) in SHAPES {
        if wanted.as_ref().is_some_and(|wanted| wanted != name) {
            continue;
        }
        for parts in [most / SCALE, most] {
            let middle: String = (0..parts).map(|at| part.replace('@', &at.to_string())).collect();
            print!("{name:<11}{parts:>7}");
            measure(&cargo_mutate_mutator::real_path(directory)?, &[start, &middle, end].concat())?;
        }
    }
    Ok(())
}

fn measure(directory: &Utf8Path, text: &str) -> io::Result<()> {
    let roots = [CrateRoot {
        package: "bench".to_owned(),
        package_dir: directory.to_owned(),
        path: directory.join("lib.rs"),
        kind: RootKind::Library,
        edition_2015: false,
        compile_time: cargo_mutate_mutator::CompileTime::Never,
    }];
    std::fs::write(&roots[0].path, text)?;
    let (catalog, discovery) =
        fastest(|| Catalog::discover(directory, &roots, &Options::default()));
    let catalog = catalog?;
    let file =
        catalog.files.first().ok_or_else(|| io::Error::other(format!("{:?}", catalog.problems)))?;
    let (switchable, rendering) = fastest(|| Switchboard::new(file, 0, true).render());
    let [discovery, rendering] = [discovery, rendering].map(|time| time.as_secs_f64() * 1e3);
    let (bytes, mutants, switchable) = (text.len(), file.mutants.len(), switchable.len());
    println!("{bytes:>9}{mutants:>9}{discovery:>13.1}{rendering:>11.1}{switchable:>18}");
    Ok(())
}

fn fastest<T>(work: impl Fn() -> T) -> (T, Duration) {
    let timed = |_| {
        let start = Instant::now();
        (black_box(work()), start.elapsed())
    };
    (1..RUNS).map(timed).fold(timed(0), |best, next| if next.1 < best.1 { next } else { best })
}
