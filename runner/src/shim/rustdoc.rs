//! Around rustdoc, which cargo does not send through the compiler's wrapper.

use std::{
    ffi::OsString,
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
    process::ExitCode,
};

use super::{Orders, Role, become_, capture, command, has_flag, rustc::extern_runtime, value_of};

const DOCUMENTED_CRATE: &str = "CARGO_MUTATE_DOCUMENTED";

pub(super) fn wrap(orders: &Orders, arguments: Vec<OsString>) -> io::Result<ExitCode> {
    let package = std::env::var("CARGO_PKG_NAME").unwrap_or_default();
    let runs_tests = arguments.iter().any(|argument| argument == "--test");
    let crate_name = value_of(&arguments, "--crate-name").cloned().unwrap_or_default();
    let has = |start| has_flag(&arguments, start);
    let (is_2015, caps_lints) = (has("--edition=2015") || !has("--edition"), has("--cap-lints"));
    let words = [orders.rustdoc.clone().into()].into_iter().chain(arguments);
    let switch = match &orders.switch {
        _ if runs_tests && !orders.documented.contains(&package) => return Ok(ExitCode::SUCCESS),
        Some(switch) if runs_tests => switch,
        _ => return become_(words),
    };
    // Its programs are kept by a link, which needs them on the same disk.
    let folder = switch.captures.join(&package);
    fs::create_dir_all(&folder)?;
    let transcript = File::create(folder.join(capture::TRANSCRIPT))?;
    let mut rustdoc = command(words);
    rustdoc.args(extern_runtime(&switch.runtime)).env("TMPDIR", &folder);
    rustdoc.env(capture::DOCTEST_FOLDER, &folder).env_remove("RUST_TEST_NOCAPTURE");
    rustdoc.args((!caps_lints).then_some("--cap-lints=allow"));
    if switch.merges_doctests {
        rustdoc.env("RUSTC_BOOTSTRAP", "1").args(["-Zunstable-options", "--merge-doctests=auto"]);
        if is_2015 {
            let own_name = PathBuf::from(std::env::args_os().next().unwrap_or_default());
            rustdoc
                .arg("--test-builder-wrapper")
                .arg(own_name.with_file_name(Role::Examples.name()));
            rustdoc.env(DOCUMENTED_CRATE, crate_name);
        }
    }
    // It fails by design: see `capture`.
    rustdoc.stdout(transcript.try_clone()?).stderr(transcript).status()?;
    Ok(ExitCode::SUCCESS)
}

/// Merged doctests are modules. In edition 2015 their paths need the crate declared at the root.
pub(super) fn compile_examples(arguments: Vec<OsString>) -> io::Result<ExitCode> {
    let is_bundle = |path: &&OsString| Path::new(path).ends_with("doctest_bundle_2015.rs");
    if let (Some(bundle), Ok(name)) =
        (arguments.iter().find(is_bundle), std::env::var(DOCUMENTED_CRATE))
    {
        writeln!(File::options().append(true).open(bundle)?, "\nextern crate {name};")?;
    }
    become_(arguments)
}
