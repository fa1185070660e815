//! Around the compiler: caps lints, adds the runtime, and compiles again for as long as the tool
//! withdraws the mutants that the errors point at. So one cargo run is enough at any depth.

use std::{
    ffi::OsString,
    io::{self, BufRead, BufReader, Write},
    path::{Path, PathBuf},
    process::{ExitCode, ExitStatus, Stdio},
};

use mutator::RUNTIME_CRATE;
use serde::{Deserialize, Serialize};

use super::{
    orders::Orders,
    words::{become_, command, exit_like, has_flag, value_of},
};
use crate::os::family::{UnixStream, link, replace};

pub(crate) const LONG_EVALUATION: &str = "long_running_const_eval";
/// Spares the linker the debug information of the dependencies.
pub(super) const STRIP: &str = "-Cstrip=debuginfo";

/// Sent when a compilation ends. The tool answers with a line if there is to be another.
#[derive(Serialize, Deserialize)]
pub(crate) struct Attempt {
    /// The name of its dep-info file.
    pub unit: String,
    pub succeeded: bool,
    /// Other crates may be compiling against this attempt's metadata.
    pub was_announced: bool,
    /// One line of JSON each.
    pub diagnostics: Vec<String>,
}

pub(super) fn wrap(orders: &Orders, arguments: Vec<OsString>) -> io::Result<ExitCode> {
    let has = |start| has_flag(&arguments, start);
    let wrappers = [&orders.wrapper, &orders.workspace_wrapper].into_iter().flatten();
    let mut words: Vec<OsString> =
        wrappers.map(Into::into).chain(arguments.iter().cloned()).collect();
    // Cargo and build scripts also call it just to learn what the compiler can do.
    if !has("--error-format=json") || has("--print") {
        return become_(words);
    }
    if !has("--cap-lints") {
        words.push("--cap-lints=allow".into());
    }
    if orders.ends_long_evaluation {
        words.push(format!("--force-warn={LONG_EVALUATION}").into());
    }
    if orders.drops_debug_information {
        drop_option(&mut words, "debuginfo=");
        words.extend((!has("strip=")).then(|| STRIP.into()));
    }
    let Some(switch) = &orders.switch else {
        let (status, attempt) = compile(&words, orders)?;
        return report(status, &attempt);
    };

    let suffix = arguments.iter().find_map(|a| a.to_str()?.strip_prefix("extra-filename="));
    let name =
        value_of(&arguments, "--crate-name").map(|name| name.to_string_lossy()).unwrap_or_default();
    let mut tool = BufReader::new(UnixStream::connect(&switch.socket)?);
    // The first answer comes once the runtime is compiled.
    let is_asked_for =
        |tool: &mut BufReader<_>| tool.read_line(&mut String::new()).map(|read| read > 0);
    if !is_asked_for(&mut tool)? {
        return Ok(ExitCode::FAILURE);
    }
    if !switch.is_incremental {
        drop_option(&mut words, "incremental=");
    }
    words.extend(extern_runtime(&switch.runtime));
    if let Some(folder) = value_of(&arguments, "--out-dir") {
        offer_to_dependents(&switch.runtime, Path::new(folder))?;
    }
    loop {
        let (status, mut attempt) = compile(&words, orders)?;
        attempt.unit = format!("{name}{}.d", suffix.unwrap_or_default());
        tool.get_mut().write_all((serde_json::to_string(&attempt)? + "\n").as_bytes())?;
        if !is_asked_for(&mut tool)? {
            return report(status, &attempt);
        }
    }
}

/// Of those that cargo gives as two words, the first of which is `-C`.
fn drop_option(words: &mut Vec<OsString>, start: &str) {
    if let Some(at) = words.windows(2).position(|it| it[0] == "-C" && has_flag(&it[1..], start)) {
        words.drain(at..at + 2);
    }
}

pub(super) fn extern_runtime(runtime: &Path) -> [OsString; 2] {
    let mut value = OsString::from(format!("{RUNTIME_CRATE}="));
    value.push(runtime);
    ["--extern".into(), value]
}

/// A crate outside the workspace that depends on a member looks for the runtime beside it.
fn offer_to_dependents(runtime: &Path, folder: &Path) -> io::Result<()> {
    let place: PathBuf = folder.join(runtime.file_name().unwrap_or_default());
    // Its name stands for its contents.
    if place.exists() {
        return Ok(());
    }
    let next = place.with_extension(std::process::id().to_string());
    link(runtime, &next)?;
    replace(&next, &place)
}

fn compile(words: &[OsString], orders: &Orders) -> io::Result<(ExitStatus, Attempt)> {
    let mut rustc = command(words.iter().cloned()).stderr(Stdio::piped()).spawn()?;
    let (mut diagnostics, mut was_announced) = (Vec::new(), false);
    for line in rustc.stderr.take().into_iter().flat_map(|pipe| BufReader::new(pipe).split(b'\n')) {
        let line = String::from_utf8_lossy(&line?).into_owned();
        if line.starts_with('{')
            && line.contains(r#""emit":"metadata""#)
            && line.contains(r#""artifact":"#)
        {
            // Cargo starts on the dependents as soon as it hears of this.
            was_announced = true;
            eprintln!("{line}");
        } else if orders.ends_long_evaluation
            && line.contains(&format!(r#""code":"{LONG_EVALUATION}""#))
        {
            diagnostics.push(line.replacen(r#""level":"warning""#, r#""level":"error""#, 1));
            rustc.kill()?;
            break;
        } else {
            diagnostics.push(line);
        }
    }
    let status = rustc.wait()?;
    Ok((
        status,
        Attempt { unit: String::new(), succeeded: status.success(), was_announced, diagnostics },
    ))
}

fn report(status: ExitStatus, attempt: &Attempt) -> io::Result<ExitCode> {
    attempt.diagnostics.iter().try_for_each(|line| writeln!(io::stderr(), "{line}"))?;
    Ok(exit_like(status))
}
