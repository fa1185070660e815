//! The arguments for `check` that name a path, and so depend on where it runs.

use std::ffi::OsString;

use camino::Utf8PathBuf;

#[derive(Debug, Default, PartialEq)]
pub struct Arguments {
    pub manifest_path: Option<Utf8PathBuf>,
    pub target_dir: Option<Utf8PathBuf>,
    pub out: Option<Utf8PathBuf>,
    pub baselines: Vec<Utf8PathBuf>,
    /// In their order. What is malformed is among them, for `check` to refuse.
    pub others: Vec<OsString>,
}

impl Arguments {
    pub fn split(words: &[OsString]) -> Arguments {
        let (mut split, mut rest) = (Arguments::default(), words);
        while rest.first().is_some_and(|word| word != "--") {
            let taken = split.take_path(rest).unwrap_or_else(|| {
                split.others.push(rest[0].clone());
                1
            });
            rest = &rest[taken..];
        }
        split.others.extend_from_slice(rest);
        split
    }

    /// How many words the first option takes up, if it names a path.
    fn take_path(&mut self, words: &[OsString]) -> Option<usize> {
        let first = words.first()?.to_str()?;
        let (name, value, taken) = match (first.strip_prefix("-o"), first.split_once('=')) {
            (Some(value), _) if !value.is_empty() => ("-o", value.trim_start_matches('='), 1),
            (_, Some((name, value))) => (name, value, 1),
            _ => (first, words.get(1)?.to_str()?, 2),
        };
        match name {
            "--manifest-path" => self.manifest_path = Some(value.into()),
            "--target-dir" => self.target_dir = Some(value.into()),
            "--out" | "-o" => self.out = Some(value.into()),
            "--baseline" => self.baselines.push(value.into()),
            _ => return None,
        }
        Some(taken)
    }
}

#[test]
fn paths_are_taken_in_every_spelling_and_test_arguments_are_left_alone() {
    let words = |line: &str| line.split(' ').map(OsString::from).collect::<Vec<_>>();
    let line = "-j 2 --manifest-path a/Cargo.toml -oout --baseline=b=1 --baseline c -- --out x";
    let expected = Arguments {
        manifest_path: Some("a/Cargo.toml".into()),
        target_dir: None,
        out: Some("out".into()),
        baselines: vec!["b=1".into(), "c".into()],
        others: words("-j 2 -- --out x"),
    };
    assert_eq!(Arguments::split(&words(line)), expected);
    assert_eq!(Arguments::split(&words("--offline --out")).others, words("--offline --out"));
}
