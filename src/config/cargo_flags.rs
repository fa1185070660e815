//! Cargo's own flags, where they stand among the arguments for the tests.

use anyhow::bail;
use runner::TestTool;

use super::Config;

/// What a flag of `cargo test` comes to here.
#[derive(Clone, Copy)]
enum Meaning {
    Switch(fn(&mut Config) -> &mut bool),
    Value(fn(&mut Config, String)),
    /// We have an option of this name, which no setting of cargo-mutants carries over to.
    OptionOnly,
    /// We have no such option. With what to do about it.
    Absent(&'static str),
}

/// Each with its short form, if it has one.
const FLAGS: &[(&str, &str, Meaning)] = {
    use Meaning::{Absent, OptionOnly, Switch, Value};
    &[
        ("--all-features", "", Switch(|it| &mut it.all_features)),
        ("--no-default-features", "", Switch(|it| &mut it.no_default_features)),
        ("--release", "-r", Switch(|it| &mut it.release)),
        ("--locked", "", Switch(|it| &mut it.locked)),
        ("--offline", "", Switch(|it| &mut it.offline)),
        ("--frozen", "", Switch(|it| &mut it.frozen)),
        ("--lib", "", Switch(|it| &mut it.lib)),
        ("--bins", "", Switch(|it| &mut it.bins)),
        ("--tests", "", Switch(|it| &mut it.tests)),
        ("--examples", "", Switch(|it| &mut it.examples)),
        ("--all-targets", "", Switch(|it| &mut it.all_targets)),
        ("--doc", "", Switch(|it| &mut it.doc)),
        ("--features", "-F", Value(|it, list| it.features.push(list))),
        ("--profile", "", Value(|it, name| it.profile = Some(name))),
        ("--cargo-profile", "", Value(|it, name| it.profile = Some(name))),
        ("--target", "", Value(|it, triple| it.target = Some(triple))),
        ("--config", "", Value(|it, setting| it.config.push(setting))),
        ("--bin", "", Value(|it, name| it.bin.push(name))),
        ("--test", "", Value(|it, name| it.test.push(name))),
        ("--workspace", "", OptionOnly),
        ("--package", "-p", OptionOnly),
        ("--jobs", "-j", OptionOnly),
        ("--manifest-path", "", OptionOnly),
        ("--target-dir", "", OptionOnly),
        ("--all", "", Absent("write `--workspace` before the `--`")),
        (
            "--exclude",
            "",
            Absent("name the packages with `-p` and `--test-package` before the `--`"),
        ),
        ("--example", "", Absent("write `--examples` before the `--`")),
        ("--benches", "", Absent("write `--all-targets` before the `--`")),
        ("--no-fail-fast", "", Absent("leave it out, since one failure decides a mutant")),
        ("--no-run", "", Absent("leave it out, since the tests have to run")),
    ]
};

/// One of cargo's flags, as it was given.
struct Flag<'a> {
    name: &'static str,
    meaning: Meaning,
    /// That of `--name=VALUE`.
    attached: Option<&'a str>,
}

impl Flag<'_> {
    fn of(argument: &str, tool: Option<TestTool>) -> Option<Flag<'_>> {
        let (given, attached) =
            argument.split_once('=').map_or((argument, None), |(name, value)| (name, Some(value)));
        let &(name, _, meaning) =
            FLAGS.iter().find(|row| row.0 == given || (row.1 == given && !given.is_empty()))?;
        let is_of_nextest = ["--profile", "--jobs", "--no-fail-fast"].contains(&name);
        if is_of_nextest && tool == Some(TestTool::Nextest) {
            return None;
        }
        Some(Flag {
            name: if name == "--cargo-profile" { "--profile" } else { name },
            meaning,
            attached,
        })
    }
}

/// If `argument` is a flag that has a setting, sets that and gives true. A value comes from `rest`.
pub(super) fn apply(
    argument: &str,
    rest: &mut impl Iterator<Item = String>,
    config: &mut Config,
) -> bool {
    let Some(Flag { meaning, attached, .. }) = Flag::of(argument, config.test_tool) else {
        return false;
    };
    match meaning {
        Meaning::Switch(field) => *field(config) = true,
        Meaning::Value(set)
            if let Some(value) = attached.map(Into::into).or_else(|| rest.next()) =>
        {
            set(config, value);
        }
        _ => return false,
    }
    true
}

/// The test harness would fail on such a flag, and the tests would get the blame. What follows a
/// second `--` is for the harness whatever it is.
pub(super) fn refuse_among(
    test_args: &[String],
    tool: Option<TestTool>,
    are_stored: bool,
) -> anyhow::Result<()> {
    let mut rest = test_args.iter().take_while(|it| *it != "--").peekable();
    while let Some(argument) = rest.next() {
        if argument == "--skip" {
            rest.next();
        }
        let Some(Flag { name, meaning, attached }) = Flag::of(argument, tool) else { continue };
        let next = rest.peek().map(|it| it.as_str()).filter(|it| !it.starts_with('-'));
        let is_switch = matches!(meaning, Meaning::Switch(_)) || name == "--workspace";
        let value = if is_switch { None } else { attached.or(next) };
        // The harness has a `--test` too, which takes no name.
        if name == "--test" && value.is_none() {
            continue;
        }
        let option = value.map_or(name.to_owned(), |value| format!("{name} {value}"));
        let advice = match meaning {
            Meaning::Absent(advice) => advice.to_owned(),
            _ if are_stored && !["--manifest-path", "--target-dir"].contains(&name) => {
                format!("set the key `{}` in its place", &name[2..])
            }
            _ => format!("write it before the `--`, as in `cargo mutate {option}`"),
        };
        let place = if are_stored { "`test-args` has" } else { "after `--` come" };
        bail!("`{argument}` is an option of cargo, and {place} only those of the tests; {advice}");
    }
    Ok(())
}

#[test]
fn a_flag_of_cargo_is_refused_with_its_spelling_and_one_of_the_tests_is_not() {
    let fault = |arguments: &str, tool, are_stored| {
        let arguments = Vec::from_iter(arguments.split(' ').map(str::to_owned));
        refuse_among(&arguments, tool, are_stored)
            .err()
            .map(|it| it.to_string())
            .unwrap_or_default()
    };
    for (arguments, advice) in [
        ("fee --all-features", "`cargo mutate --all-features`"),
        ("-r fee", "`cargo mutate --release`"),
        ("-F a,b", "`cargo mutate --features a,b`"),
        ("--test=api", "`cargo mutate --test api`"),
        ("--profile ci", "`cargo mutate --profile ci`"),
        ("--benches", "`--all-targets`"),
    ] {
        assert!(fault(arguments, None, false).contains(advice), "{arguments}");
    }
    assert!(fault("--lib", None, true).contains("the key `lib`"));
    for arguments in ["--skip --lib --exact a", "--test --test-threads 1", "-- --features a", ""] {
        assert_eq!(fault(arguments, None, false), "");
    }
    let nextest = Some(TestTool::Nextest);
    assert_eq!(fault("--profile ci -j 2 --config-file a --no-fail-fast", nextest, false), "");
    assert!(fault("--cargo-profile a", nextest, false).contains("`cargo mutate --profile a`"));
}
