//! Around rustdoc, which cargo does not send through the compiler's wrapper.

use std::{
    ffi::OsString,
    fs::{self, File},
    io,
    process::ExitCode,
};

use super::{Orders, become_, capture, command, rustc::extern_runtime};

pub(super) fn wrap(orders: &Orders, arguments: Vec<OsString>) -> io::Result<ExitCode> {
    let package = std::env::var("CARGO_PKG_NAME").unwrap_or_default();
    let runs_tests = arguments.iter().any(|argument| argument == "--test");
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
    if switch.merges_doctests {
        rustdoc.env("RUSTC_BOOTSTRAP", "1").args(["-Zunstable-options", "--merge-doctests=auto"]);
    }
    // It fails by design: see `capture`.
    rustdoc.stdout(transcript.try_clone()?).stderr(transcript).status()?;
    Ok(ExitCode::SUCCESS)
}
