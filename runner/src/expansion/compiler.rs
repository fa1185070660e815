//! Runs the compiler on one crate or doctest in the sandbox, with a macro's mutant on or none.

use std::{fs, process::Command, time::Duration};

use camino::{Utf8Path, Utf8PathBuf};
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel};
use sandbox::{End, Hooks, Limits, Permit, Progress, Purpose, Request, SharedFile, set_temporary};

use crate::{
    build::switched::Switched,
    error::{At, Error, check_disk},
    job::Job,
    options::without,
    record::worker::Worker,
    runtime::map::{Setup, SharedMap},
    shim::compilation::{COMPILER_STACK, Compilation},
};

/// All that a run writes is thrown away, so the program leaves by the standard output.
const SCRIPT: &str = r#"source=$1 program=$2; shift 2
"$@" <"$source" >&2 || exit
[ ! -e "$program" ] || exec cat "$program""#;

/// What the compiler is given.
pub(crate) struct Input {
    pub compilation: Compilation,
    /// A doctest's text, which comes on the standard input.
    pub source: Option<Utf8PathBuf>,
}

/// How far it goes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Step<'p> {
    Expand,
    /// It finds the errors, and makes no code.
    Check,
    /// As far as it usually goes. The program is kept at this path, as runs see it.
    Link(&'p Utf8Path),
}

pub(crate) enum Outcome {
    Compiled,
    /// With the first error, or with nothing if the compiler has crashed.
    Refused(Option<Box<Diagnostic>>),
    Overran,
    /// A macro has written a file, or has wanted more than the sandbox gives.
    Hindered,
}

pub(crate) struct Compiler<'c> {
    pub job: &'c Job<'c>,
    pub switched: &'c Switched<'c>,
}

impl Compiler<'_> {
    /// With the time that it took. The worker's map then tells what the macros did.
    pub fn run(
        &self,
        (worker, permit): (&Worker, &Permit),
        input: &Input,
        step: Step,
        (setup, limits): (Setup, Limits),
    ) -> Result<(Outcome, Duration), Error> {
        let (tree, slot, map) = (&self.switched.tree, &worker.slot, &worker.map);
        let (arguments, program) = (slot.folder.join("arguments"), slot.temporary.join("program"));
        fs::write(&arguments, words(input, step, &program).join("\n")).at(&arguments)?;
        let Compilation { variables, directory, .. } = &input.compilation;
        let mut command = Command::new("/bin/sh");
        command.args([
            "-c",
            SCRIPT,
            "sh",
            input.source.as_ref().map_or("/dev/null", |it| it.as_str()),
        ]);
        command.arg(&program).arg(&self.job.version.toolchain.rustc).arg(format!("@{arguments}"));
        command.current_dir(directory).envs(variables.iter().cloned()).envs([map.variable()]);
        set_temporary(&mut command, &slot.temporary).env("RUST_MIN_STACK", COMPILER_STACK);
        let stdout = match step {
            Step::Link(place) => tree.stored_at(place),
            Step::Expand | Step::Check => slot.folder.join("stdout"),
        };
        // A run that has seen the last program must not find this one under the same inode.
        sandbox::files::remove(stdout.as_ref()).at(&stdout)?;
        let said = slot.folder.join("said");
        let request = Request {
            stdout: Some(&stdout),
            stderr: Some(&said),
            limits,
            permit: Some(permit),
            shared: &[SharedFile { path: &map.path, descriptor: None }],
            hooks: &WithMap(map, setup),
            ..Request::new(&command, tree, Purpose::Try)
        };
        let finished = self.job.sandbox()?.run(slot, request)?;
        let has_written = finished
            .seen
            .left
            .keys()
            .any(|it| it.starts_with(&tree.root) || it.starts_with(&tree.output));
        let outcome = match finished.end {
            _ if has_written || !finished.needs.is_empty() => Outcome::Hindered,
            End::Overran(_) => Outcome::Overran,
            End::Exited(0) => {
                sandbox::family::set_mode(stdout.as_ref(), 0o700).at(&stdout)?;
                Outcome::Compiled
            }
            End::Exited(_) | End::Signalled(_) => {
                check_disk(&finished)?;
                let said = String::from_utf8_lossy(&fs::read(&said).at(&said)?).into_owned();
                let all = said.lines().filter_map(|it| serde_json::from_str::<Diagnostic>(it).ok());
                let mut errors = all.filter(|it| it.level == DiagnosticLevel::Error);
                Outcome::Refused(errors.find(|it| !it.spans.is_empty()).map(Box::new))
            }
        };
        Ok((outcome, finished.elapsed))
    }
}

fn words(Input { compilation, source }: &Input, step: Step, program: &Utf8Path) -> Vec<String> {
    let mut compilation = compilation.clone();
    compilation.drop_settings(&["extra-filename", "incremental"]);
    let is_only_checked =
        source.is_some() && compilation.words.iter().any(|it| it == "--emit=metadata");
    let emit = match step {
        Step::Expand => "dep-info",
        Step::Link(_) if !is_only_checked => "link",
        Step::Link(_) | Step::Check => "metadata",
    };
    let options = ["--emit", "--out-dir", "-o", "--json", "--error-format", "--color"];
    let ours =
        [format!("--emit={emit}"), "--error-format=json".into(), "-o".into(), program.to_string()];
    [without(&compilation.words, &options), ours.into()].concat()
}

struct WithMap<'m>(&'m SharedMap, Setup);

impl Hooks for WithMap<'_> {
    fn before(&self, _is_alone: bool) {
        self.0.reset(self.1, true);
    }

    fn progress(&self) -> Progress {
        self.0.progress()
    }
}
