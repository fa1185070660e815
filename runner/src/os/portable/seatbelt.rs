//! Confinement on macOS, through the system's own `sandbox-exec`.

use std::{ffi::OsString, process::Command};

use camino::Utf8PathBuf;

use crate::os::plan::Confinement;

const PREAMBLE: &str = "(version 1)\n(allow default)\n\
    (deny signal)\n(allow signal (target same-sandbox))\n\
    (deny file-write*)\n(allow file-write* (subpath \"/dev\"))\n";
/// The system's own programs drop these on their way in.
const LOADER_VARIABLES: &[u8] = b"DYLD_";

/// Starts the command's program, and still needs its arguments.
pub(super) fn command(confinement: &Confinement, command: &Command) -> Command {
    let mut outer = Command::new("/usr/bin/sandbox-exec");
    let mut profile = PREAMBLE.to_owned();
    // A path is a parameter, so that no character in it is read as part of the profile.
    for (at, (verdict, folder)) in rules(confinement).into_iter().enumerate() {
        profile += &format!("({verdict} file-write* (subpath (param \"P{at}\")))\n");
        outer.arg("-D").arg(format!("P{at}={folder}"));
    }
    outer.args(["-p", &profile, "/usr/bin/env"]);
    let given = command.get_envs().filter_map(|(name, value)| Some((name.into(), value?.into())));
    for (name, value) in std::env::vars_os().chain(given) {
        if name.as_encoded_bytes().starts_with(LOADER_VARIABLES) {
            outer.arg(OsString::from_iter([name, "=".into(), value]));
        }
    }
    // `env` would take a program with `=` in its path for one more variable, and `nice` does not.
    match command.get_program() {
        program if program.is_empty() => outer.arg("/usr/bin/true"),
        program if program.as_encoded_bytes().contains(&b'=') => {
            outer.args(["/usr/bin/nice", "-n", "0"]).arg(program)
        }
        program => outer.arg(program),
    };
    outer
}

/// The last rule that matches decides, so inner folders come after outer ones.
fn rules(confinement: &Confinement) -> Vec<(&'static str, &Utf8PathBuf)> {
    let Confinement { own, shared, except, may_create_in, may_change, .. } = confinement;
    let allowed = shared.iter().chain(may_create_in).chain(may_change).map(|it| ("allow", it));
    let mut rules: Vec<_> = allowed.chain(except.iter().map(|it| ("deny", it))).collect();
    rules.sort_by_key(|(_, folder)| folder.as_str().len());
    rules.extend(own.iter().map(|it| ("allow", it)));
    rules
}

#[cfg(test)]
mod tests {
    use super::*;

    fn example() -> Confinement {
        Confinement {
            own: vec!["/tmp/run \"1\"".into()],
            shared: vec!["/tmp/shop/target/tree".into()],
            except: vec!["/tmp/shop/target/tree/.git".into(), "/tmp/shop".into()],
            may_create_in: ["/tmp".into()].into(),
            ..Confinement::default()
        }
    }

    #[test]
    fn the_nearest_folder_decides() {
        let confinement = example();
        let rules = rules(&confinement);
        let verdict = |path: &str| {
            let path = camino::Utf8Path::new(path);
            rules.iter().rfind(|(_, folder)| path.starts_with(folder)).map_or("deny", |it| it.0)
        };
        for (path, expected) in [
            ("/Users/me/.cache", "deny"),
            ("/tmp/new", "allow"),
            ("/tmp/shop/src/lib.rs", "deny"),
            ("/tmp/shop/target/tree/out.txt", "allow"),
            ("/tmp/shop/target/tree/.git/HEAD", "deny"),
        ] {
            assert_eq!(verdict(path), expected, "{path}");
        }
    }

    #[test]
    fn paths_stay_out_of_the_profile_and_the_library_path_gets_through() {
        let mut test = Command::new("/tree/test");
        test.env("DYLD_FALLBACK_LIBRARY_PATH", "/tree/deps");
        let outer = command(&example(), &test);
        let words: Vec<_> = outer.get_args().map(|word| word.to_str().unwrap()).collect();
        assert!(words.contains(&"P4=/tmp/run \"1\""));
        assert!(!words.iter().any(|word| word.starts_with(PREAMBLE) && word.contains("/tmp")));
        assert!(words.ends_with(&["DYLD_FALLBACK_LIBRARY_PATH=/tree/deps", "/tree/test"]));
    }
}
