//! Around rustdoc, which cargo does not send through the compiler's wrapper.

use std::{
    env,
    ffi::OsString,
    fs::{self, File},
    io::{self, Read, Write},
    path::{Path, PathBuf},
    process::{Command, ExitCode, Output, Stdio},
};

use sandbox::{family::hand_over, set_temporary};

use super::{
    capture,
    compilation::{Compilation, DOCTEST_NOTE},
    orders::{Orders, SwitchOrders},
    role::Role,
    rustc::{STRIP, extern_runtime},
    words::{become_, command, exit_like, expanded, has_flag, value_of, with_arguments},
};
use crate::options::without;

const DOCUMENTED_CRATE: &str = "CARGO_MUTATE_DOCUMENTED";
const UNSTABLE_OPTIONS: &str = "-Zunstable-options";

pub(super) fn wrap(orders: &Orders, arguments: Vec<OsString>) -> io::Result<ExitCode> {
    let package = env::var("CARGO_PKG_NAME").unwrap_or_default();
    let mut words = [vec![orders.rustdoc.clone().into()], arguments.clone()].concat();
    let arguments = expanded(&arguments)?;
    let runs_tests = arguments.iter().any(|argument| argument == "--test");
    if runs_tests && orders.drops_debug_information {
        words.push(STRIP.into());
    }
    let of_switch = orders.switch.as_ref().map(|it| (&it.captures, &it.runtime));
    let (folder, runtime) = match of_switch
        .or(orders.doctest_notes.as_ref().zip(orders.runtime.as_ref()))
    {
        _ if runs_tests && !orders.documented.contains(&package) => return Ok(ExitCode::SUCCESS),
        Some(both) if runs_tests => both,
        _ => {
            let mut rustdoc = command(words);
            if runs_tests && orders.merges_doctests {
                add_unstable_options(&mut rustdoc, &arguments, orders);
            }
            return hand_over(&mut rustdoc).map(exit_like);
        }
    };
    // Its programs are kept by a link, which needs them on the same disk.
    let folder = folder.join(&package);
    fs::create_dir_all(&folder)?;
    let transcript = File::create(folder.join(capture::TRANSCRIPT))?;
    let mut rustdoc = command(words);
    set_temporary(&mut rustdoc, &folder).args(extern_runtime(runtime));
    rustdoc.env(capture::DOCTEST_FOLDER, &folder).env_remove("RUST_TEST_NOCAPTURE");
    if !has_flag(&arguments, "--cap-lints") {
        rustdoc.arg("--cap-lints=allow");
    }
    if let Some(switch) = &orders.switch {
        add_capturing_options(&mut rustdoc, &arguments, switch);
    }
    add_unstable_options(&mut rustdoc, &arguments, orders);
    // It fails by design: see `capture`.
    rustdoc.stdout(transcript.try_clone()?).stderr(transcript).status()?;
    Ok(ExitCode::SUCCESS)
}

fn add_capturing_options(rustdoc: &mut Command, arguments: &[OsString], switch: &SwitchOrders) {
    // Before Rust 1.89, cargo gives rustdoc no runner.
    let lacks_runner = !has_flag(arguments, "--test-runtool") && !has_flag(arguments, "--runtool");
    if lacks_runner {
        let flag = if switch.minor_version < 88 { "--runtool" } else { "--test-runtool" };
        rustdoc.arg(flag).arg(&switch.runner);
    }
}

fn add_unstable_options(rustdoc: &mut Command, arguments: &[OsString], orders: &Orders) {
    if orders.merges_doctests {
        rustdoc.arg("--merge-doctests=auto");
    }
    let own_name = PathBuf::from(env::args_os().next().unwrap_or_default());
    rustdoc.args([UNSTABLE_OPTIONS, "--test-builder-wrapper"]);
    rustdoc.arg(own_name.with_file_name(Role::Examples.file_name()));
    rustdoc.env(capture::USERS_BOOTSTRAP, env::var_os(capture::BOOTSTRAP).unwrap_or_default());
    rustdoc.env(capture::BOOTSTRAP, "1");
    rustdoc.env(DOCUMENTED_CRATE, value_of(arguments, "--crate-name").cloned().unwrap_or_default());
}

/// Compiles a doctest as it would be without the unstable options that rustdoc was given.
pub(super) fn compile_examples(orders: &Orders, arguments: Vec<OsString>) -> io::Result<ExitCode> {
    let file_named = |start: &str| {
        let is_it =
            |path: &&Path| path.file_name().is_some_and(|name| has_flag(&[name.into()], start));
        arguments
            .iter()
            .map(Path::new)
            .filter(|path| path.extension() == Some("rs".as_ref()))
            .find(is_it)
    };
    // Rustdoc then comes with each of them on its own.
    if orders.doctest_notes.is_some() && file_named("doctest_").is_some() {
        return Ok(ExitCode::FAILURE);
    }
    // Merged doctests are modules. In edition 2015 their paths need the crate declared at the root.
    if let (Some(bundle), Ok(name)) =
        (file_named("doctest_bundle_2015"), env::var(DOCUMENTED_CRATE))
    {
        writeln!(File::options().append(true).open(bundle)?, "\nextern crate {name};")?;
    }
    // Rustdoc's own harness for merged doctests uses unstable features.
    if file_named("doctest_").is_some() && file_named("doctest_bundle").is_none() {
        return become_(arguments);
    }
    let mut arguments = expanded(&arguments)?;
    if let Some(ours) = arguments.iter().rposition(|argument| argument == UNSTABLE_OPTIONS) {
        arguments.remove(ours);
    } else if let Some(ours) = arguments.windows(2).rposition(|it| it == ["-Z", "unstable-options"])
    {
        // An older rustdoc passes it on as two words.
        arguments.drain(ours..ours + 2);
    }
    // A doctest that is compiled on its own comes on the standard input.
    let mut source = Vec::new();
    if arguments.iter().any(|argument| argument == "-") {
        io::stdin().read_to_end(&mut source)?;
    }
    let folder = env::var_os(capture::DOCTEST_FOLDER).map(PathBuf::from);
    if let (Some(folder), Some(_)) = (&folder, &orders.doctest_notes) {
        // Rustdoc prints the token under the doctest's name.
        let token = capture::unique(folder, DOCTEST_NOTE)?;
        Compilation::note(folder, &token, &arguments[1..])?;
        fs::write(folder.join(&token).with_extension("rs"), source)?;
        eprintln!("{token}");
        return Ok(ExitCode::FAILURE);
    }
    let status = compile(&arguments, &source, Stdio::inherit())?.status;
    if let Some(folder) = folder
        && !status.success()
    {
        // In its words for people, an error in a macro of another crate has only the call's place.
        let errors = compile(&for_json(arguments), &source, Stdio::piped())?.stderr;
        let list = folder.join(capture::ERRORS);
        File::options().create(true).append(true).open(list)?.write_all(&errors)?;
    }
    Ok(exit_like(status))
}

fn compile(arguments: &[OsString], source: &[u8], stderr: Stdio) -> io::Result<Output> {
    let (program, arguments) = arguments.split_first().ok_or(io::ErrorKind::InvalidInput)?;
    let (mut rustc, _file) = with_arguments(vec![program.clone()], arguments)?;
    match capture::users_bootstrap() {
        Some(value) => rustc.env(capture::BOOTSTRAP, value),
        None => rustc.env_remove(capture::BOOTSTRAP),
    };
    let mut rustc = rustc.stdin(Stdio::piped()).stderr(stderr).spawn()?;
    rustc.stdin.take().map_or(Ok(()), |mut input| input.write_all(source))?;
    rustc.wait_with_output()
}

fn for_json(arguments: Vec<OsString>) -> Vec<OsString> {
    let arguments: Vec<String> = arguments.iter().map(|it| it.to_string_lossy().into()).collect();
    let kept = without(&arguments, &["--error-format", "--color"]);
    kept.into_iter().chain(["--error-format=json".into()]).map(Into::into).collect()
}
