//! The library that the switchable text calls. It has no dependency, and the project's own
//! compiler builds it from the other files of this folder. Only `map` and `harness` are the tool's side.

mod guard_time;
pub(crate) mod harness;
#[allow(dead_code, reason = "the runtime uses the rest")]
#[rustfmt::skip]
pub(crate) mod layout;
#[allow(unsafe_code, reason = "it shares memory with the runtime")]
pub(crate) mod map;

use std::{fs, process::Command};

use camino::{Utf8Path, Utf8PathBuf};
use mutator::RUNTIME_CRATE;

use crate::{
    error::{At, Error},
    options,
    toolchain::Toolchain,
};

const EDITION: &str = "--edition=2018";
/// The crate's root, and then its modules.
const FILES: [(&str, &str); 15] = [
    ("root.rs", include_str!("root.rs")),
    ("attach.rs", include_str!("attach.rs")),
    ("cycle.rs", include_str!("cycle.rs")),
    ("expansion.rs", include_str!("expansion.rs")),
    ("guards.rs", include_str!("guards.rs")),
    ("layout.rs", include_str!("layout.rs")),
    ("linux.rs", include_str!("linux.rs")),
    ("operands.rs", include_str!("operands.rs")),
    ("server.rs", include_str!("server.rs")),
    ("steering.rs", include_str!("steering.rs")),
    ("threads.rs", include_str!("threads.rs")),
    ("trap.rs", include_str!("trap.rs")),
    ("unix.rs", include_str!("unix.rs")),
    ("values.rs", include_str!("values.rs")),
    ("windows.rs", include_str!("windows.rs")),
];

/// The map that leads a process with no environment to its own. The runtime has this path in it.
pub(crate) fn finder(state: &Utf8Path) -> Utf8PathBuf {
    state.join("finder")
}

/// Changes whenever the runtime does.
pub(crate) fn digest(toolchain: &Toolchain, state: &Utf8Path) -> String {
    let (source, flags) = (FILES.map(|(_, text)| text).concat(), toolchain.flags.join(" "));
    let parts =
        [&source, harness::SOURCE, state.as_str(), &toolchain.version, &toolchain.triple, &flags];
    blake3::hash(parts.concat().as_bytes()).to_hex()[..16].to_owned()
}

pub(crate) fn path(toolchain: &Toolchain, state: &Utf8Path) -> Utf8PathBuf {
    state.join(format!("runtime/lib{RUNTIME_CRATE}-{}.rlib", digest(toolchain, state)))
}

/// Builds the library at its [`path`], unless it is there.
pub(crate) fn compile(toolchain: &Toolchain, state: &Utf8Path) -> Result<(), Error> {
    compile_library(toolchain, state, (RUNTIME_CRATE, &FILES), &path(toolchain, state), &[EDITION])
}

/// The same for any crate with this name and these files, of which the first is its root.
pub(crate) fn compile_library(
    toolchain: &Toolchain,
    state: &Utf8Path,
    (name, files): (&str, &[(&str, &str)]),
    library: &Utf8Path,
    options: &[&str],
) -> Result<(), Error> {
    if is_intact(library) {
        return Ok(());
    }
    let folder = library.parent().unwrap_or(state);
    fs::create_dir_all(folder).at(folder)?;
    files.iter().try_for_each(|(name, text)| fs::write(folder.join(name), text).at(folder))?;
    let mut rustc = compiler(toolchain, state, (&folder.join(files[0].0), name), library);
    let output = rustc
        .args(options)
        .env("CARGO_MUTATE_FINDER", finder(state))
        .output()
        .at(&toolchain.rustc)?;
    if !output.status.success() {
        let complaint = String::from_utf8_lossy(&output.stderr);
        return Err(Error::of_tool("could not compile the runtime", &complaint, folder));
    }
    note_intact(library)
}

/// For the crate with this root file and this name.
fn compiler(
    toolchain: &Toolchain,
    state: &Utf8Path,
    (root, name): (&Utf8Path, &str),
    library: &Utf8Path,
) -> Command {
    let mut rustc = Command::new(&toolchain.rustc);
    rustc.current_dir(&toolchain.directory).arg(root).arg("-o").arg(library);
    rustc.args(["--crate-type=rlib", "--crate-name", name]);
    rustc.args(["--cap-lints=allow", "-Copt-level=1", "-Ccodegen-units=1"]);
    rustc.args([
        "--target",
        &toolchain.triple,
        &format!("-Cmetadata={}", digest(toolchain, state)),
    ]);
    // A sanitizer or a processor's features must be the same in every crate.
    let is_shared =
        |flag: &String| flag.starts_with("-Zsanitizer") || flag.starts_with("-Ctarget-");
    rustc.args(options::joined(&toolchain.flags).into_iter().filter(is_shared));
    rustc
}

fn is_intact(library: &Utf8Path) -> bool {
    let noted = fs::read_to_string(library.with_extension("digest"));
    checksum(library).is_ok_and(|now| noted.is_ok_and(|then| now == then))
}

fn note_intact(library: &Utf8Path) -> Result<(), Error> {
    let note = library.with_extension("digest");
    Ok(fs::write(&note, checksum(library).at(library)?).at(&note)?)
}

fn checksum(library: &Utf8Path) -> std::io::Result<String> {
    fs::read(library).map(|bytes| blake3::hash(&bytes).to_string())
}
