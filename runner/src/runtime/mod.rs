//! The library that the switchable text calls. It has no dependency, and the project's own
//! compiler builds it from the other files of this folder.

#[allow(dead_code, reason = "the runtime uses the rest")]
#[rustfmt::skip]
pub(crate) mod layout;

use std::{fs, process::Command};

use camino::{Utf8Path, Utf8PathBuf};
use mutator::RUNTIME_CRATE;

use crate::{
    error::{At, Error},
    toolchain::Toolchain,
};

const SOURCE: &str = concat!(
    "#![no_std]\npub use {guards::*, operands::*};\nmod layout {\n",
    include_str!("layout.rs"),
    "}\nmod attach {\n",
    include_str!("attach.rs"),
    "}\nmod trap {\n",
    include_str!("trap.rs"),
    "}\nmod guards {\n",
    include_str!("guards.rs"),
    "}\nmod operands {\n",
    include_str!("operands.rs"),
    "}\n",
);

/// Changes whenever the runtime does.
pub(crate) fn digest(toolchain: &Toolchain) -> String {
    let parts = [SOURCE, &toolchain.version, &toolchain.triple, &toolchain.flags.join(" ")];
    blake3::hash(parts.concat().as_bytes()).to_hex()[..16].to_owned()
}

pub(crate) fn path(toolchain: &Toolchain, state: &Utf8Path) -> Utf8PathBuf {
    state.join(format!("runtime/lib{RUNTIME_CRATE}-{}.rlib", digest(toolchain)))
}

/// Builds the library at its [`path`], unless it is there.
pub(crate) fn compile(toolchain: &Toolchain, state: &Utf8Path) -> Result<(), Error> {
    let (folder, digest, library) =
        (state.join("runtime"), digest(toolchain), path(toolchain, state));
    let seal = library.with_extension("digest");
    let contents = || fs::read(&library).map(|bytes| blake3::hash(&bytes).to_string());
    if contents().is_ok_and(|now| fs::read_to_string(&seal).is_ok_and(|then| now == then)) {
        return Ok(());
    }
    fs::create_dir_all(&folder).at(&folder)?;
    let source = folder.join("runtime.rs");
    fs::write(&source, SOURCE).at(&source)?;
    let mut rustc = Command::new(&toolchain.rustc);
    rustc.current_dir(&toolchain.directory).arg(&source).arg("-o").arg(&library);
    rustc.args(["--edition=2018", "--crate-type=rlib", "--crate-name", RUNTIME_CRATE]);
    rustc.args(["--cap-lints=allow", "-Copt-level=1", "-Ccodegen-units=1"]);
    rustc.args(["--target", &toolchain.triple, &format!("-Cmetadata={digest}")]);
    // A sanitizer or a processor's features must be the same in every crate.
    rustc.args(
        toolchain
            .flags
            .iter()
            .filter(|flag| flag.starts_with("-Zsanitizer") || flag.starts_with("-Ctarget-")),
    );
    let output = rustc.output().at(&toolchain.rustc)?;
    if !output.status.success() {
        let complaint = String::from_utf8_lossy(&output.stderr);
        return Err(Error::from_tool("could not compile the runtime", &complaint));
    }
    fs::write(&seal, contents().at(&library)?).at(&seal)
}
