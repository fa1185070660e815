//! Around the compiler: caps lints, adds the runtime, and compiles again for as long as the tool
//! withdraws the mutants that the errors point at. So one cargo run is enough at any depth.

use std::{
    env::consts::EXE_SUFFIX,
    ffi::OsString,
    io::{self, BufRead, BufReader, Read, Write},
    path::{Path, PathBuf},
    process::{ExitCode, ExitStatus, Stdio},
    sync::mpsc::{Receiver, Sender, channel},
};

use mutator::RUNTIME_CRATE;
use sandbox::{
    family::{UnixStream, link, replace},
    files,
};
use serde::{Deserialize, Serialize};

use super::{
    compilation::{COMPILER_STACK, Compilation},
    orders::Orders,
    words::{become_, exit_like, expanded, has_flag, value_of, with_arguments},
};

pub(crate) const LONG_EVALUATION: &str = "long_running_const_eval";
/// Spares the linker the debug information of the dependencies.
pub(super) const STRIP: &str = "-Cstrip=debuginfo";

/// The tool's line that asks for a compilation.
pub(crate) const COMPILE: &str = "compile";
/// Its line for one that is bound to fail, since the same code has just failed in another crate.
pub(crate) const ABANDON: &str = "abandon";

/// What a compilation waits for.
enum Event {
    /// With its process id, since one that was ended may have more to say.
    Compiler(u32, Option<String>),
    Tool(Option<String>),
}

/// Sent when a compilation ends. Before the first, the wrapper sends its id and the crate's root file.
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

pub(super) fn wrap(orders: &Orders, given: Vec<OsString>) -> io::Result<ExitCode> {
    let (rustc, given) = given.split_first().ok_or(io::ErrorKind::InvalidInput)?;
    let wrappers = [&orders.wrapper, &orders.workspace_wrapper].into_iter().flatten();
    let programs: Vec<OsString> = wrappers.map(Into::into).chain([rustc.clone()]).collect();
    let arguments = expanded(given)?;
    let (has, mut words) = (|start| has_flag(&arguments, start), arguments.clone());
    let package = std::env::var_os("CARGO_MANIFEST_DIR").map(PathBuf::from).unwrap_or_default();
    let is_foreign = orders.only_packages.as_ref().is_some_and(|it| !it.contains(&package));
    // Cargo and build scripts also call it just to learn what the compiler can do.
    if !has("--error-format=json") || has("--print") || is_foreign {
        return become_(programs.into_iter().chain(given.iter().cloned()));
    }
    let root = arguments.iter().find(|it| Path::new(it).extension().is_some_and(|it| it == "rs"));
    let suffix = arguments.iter().find_map(|a| a.to_str()?.strip_prefix("extra-filename="));
    let name = value_of(&arguments, "--crate-name").map(|name| name.to_string_lossy());
    let name = name.unwrap_or_default() + suffix.unwrap_or_default();
    if let (Some(wanted), Some(root)) = (&orders.only_tests, root)
        && arguments.iter().any(|it| it == "--test")
        && !wanted.iter().any(|it| Path::new(root).ends_with(it))
    {
        // Cargo would take the program of an earlier build for the one that it has asked for.
        let folder = value_of(&arguments, "--out-dir").map(PathBuf::from).unwrap_or_default();
        files::remove(&folder.join(format!("{name}{EXE_SUFFIX}")))?;
        return Ok(ExitCode::SUCCESS);
    }
    if !has("--cap-lints") {
        words.push("--cap-lints=allow".into());
    }
    if orders.ends_long_evaluation {
        words.push(format!("--force-warn={LONG_EVALUATION}").into());
    }
    words.extend(orders.warnings.iter().map(|lint| format!("--force-warn={lint}").into()));
    if orders.drops_debug_information {
        drop_option(&mut words, "debuginfo=");
        if !has("strip=") {
            words.push(STRIP.into());
        }
    }
    if orders.has_fixed_addresses && is_program(&arguments) && !has("relocation-model=") {
        words.push("-Crelocation-model=static".into());
    }
    let events = channel();
    let Some(switch) = &orders.switch else {
        if let Some(runtime) = &orders.runtime {
            add_runtime(&mut words, runtime)?;
        }
        let (status, attempt) = compile(&programs, &words, orders, &events)?;
        return report(status, &attempt);
    };

    let shown = |path: &OsString| path.to_string_lossy().replace(char::is_control, " ");
    let mut tool = UnixStream::connect(&switch.socket)?;
    writeln!(tool, "{} {}", std::process::id(), root.map_or_else(Default::default, shown))?;
    forward(tool.try_clone()?, &events.0, Event::Tool);
    // The first answer comes once the runtime is compiled.
    if !is_asked_for(&events.1) {
        return Ok(ExitCode::FAILURE);
    }
    if !switch.is_incremental {
        drop_option(&mut words, "incremental=");
    }
    add_runtime(&mut words, &switch.runtime)?;
    if let Some(harness) = &switch.harness
        && harness.exists()
        && arguments.iter().any(|it| it == "--test")
        && !has("test=")
    {
        words.extend([
            "--extern".into(),
            OsString::from_iter(["test=".as_ref(), harness.as_os_str()]),
        ]);
    }
    let unit = format!("{name}.d");
    Compilation::note(&switch.compilations, &unit, &words)?;
    loop {
        let (status, mut attempt) = compile(&programs, &words, orders, &events)?;
        attempt.unit = unit.clone();
        tool.write_all((serde_json::to_string(&attempt)? + "\n").as_bytes())?;
        if !is_asked_for(&events.1) {
            return report(status, &attempt);
        }
    }
}

/// Makes an event of each line, and one of the end.
fn forward(
    from: impl Read + Send + 'static,
    to: &Sender<Event>,
    event: impl Fn(Option<String>) -> Event + Send + 'static,
) {
    let to = to.clone();
    std::thread::spawn(move || {
        let lines = BufReader::new(from).split(b'\n').map_while(Result::ok);
        let lines = lines.map(|line| Some(String::from_utf8_lossy(&line).into_owned()));
        lines.chain([None]).try_for_each(|line| to.send(event(line)).ok())
    });
}

fn is_asked_for(events: &Receiver<Event>) -> bool {
    let answer = |event| match event {
        Event::Tool(None) => Some(false),
        Event::Tool(Some(line)) if line == COMPILE => Some(true),
        _ => None,
    };
    events.iter().find_map(answer).unwrap_or(false)
}

/// A program of tests has no type.
fn is_program(words: &[OsString]) -> bool {
    value_of(words, "--crate-type").is_none_or(|it| it == "bin")
}

/// Of those that cargo gives as two words, the first of which is `-C`.
fn drop_option(words: &mut Vec<OsString>, start: &str) {
    if let Some(at) = words.windows(2).position(|it| it[0] == "-C" && has_flag(&it[1..], start)) {
        words.drain(at..at + 2);
    }
}

fn add_runtime(words: &mut Vec<OsString>, runtime: &Path) -> io::Result<()> {
    if let Some(folder) = value_of(words, "--out-dir") {
        offer_to_dependents(runtime, Path::new(folder))?;
    }
    if !is_program(words) {
        // See the runtime's `symbol!`.
        words.push("--cfg=__mutate_library".into());
    }
    words.extend(extern_runtime(runtime));
    Ok(())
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

fn compile(
    programs: &[OsString],
    words: &[OsString],
    orders: &Orders,
    (sender, events): &(Sender<Event>, Receiver<Event>),
) -> io::Result<(ExitStatus, Attempt)> {
    let (mut command, _file) = with_arguments(programs.to_vec(), words)?;
    if orders.switch.is_some() || orders.runtime.is_some() {
        command.env("RUST_MIN_STACK", COMPILER_STACK);
    }
    let mut rustc = command.stderr(Stdio::piped()).spawn()?;
    let (id, errors) = (rustc.id(), rustc.stderr.take().ok_or(io::ErrorKind::BrokenPipe)?);
    forward(errors, sender, move |line| Event::Compiler(id, line));
    // Behind a wrapper of the user's, the compiler itself would go on.
    let can_abandon = orders.wrapper.is_none() && orders.workspace_wrapper.is_none();
    let (mut diagnostics, mut was_announced, mut is_abandoned) = (Vec::new(), false, false);
    for event in events {
        match event {
            Event::Compiler(other, _) if other != id => {}
            Event::Compiler(_, None) => break,
            Event::Tool(None) => return rustc.kill().and(Err(io::ErrorKind::BrokenPipe.into())),
            Event::Tool(Some(line)) if line == ABANDON && can_abandon && !was_announced => {
                is_abandoned = rustc.kill().is_ok();
            }
            Event::Tool(_) => {}
            Event::Compiler(..) if is_abandoned => {}
            Event::Compiler(_, Some(line)) if announces_metadata(&line) => {
                // Cargo starts on the dependents as soon as it hears of this.
                was_announced = true;
                eprintln!("{line}");
            }
            Event::Compiler(_, Some(line))
                if orders.ends_long_evaluation
                    && line.contains(&format!(r#""code":"{LONG_EVALUATION}""#)) =>
            {
                diagnostics.push(line.replacen(r#""level":"warning""#, r#""level":"error""#, 1));
                rustc.kill()?;
                break;
            }
            Event::Compiler(_, Some(line)) => diagnostics.push(line),
        }
    }
    let status = rustc.wait()?;
    let succeeded = status.success() && !is_abandoned;
    Ok((status, Attempt { unit: String::new(), succeeded, was_announced, diagnostics }))
}

fn announces_metadata(line: &str) -> bool {
    line.starts_with('{')
        && line.contains(r#""emit":"metadata""#)
        && line.contains(r#""artifact":"#)
}

fn report(status: ExitStatus, attempt: &Attempt) -> io::Result<ExitCode> {
    attempt.diagnostics.iter().try_for_each(|line| writeln!(io::stderr(), "{line}"))?;
    Ok(exit_like(status))
}
