//! Whether a value may be another tomorrow, or on another machine, though it was the same in every run.

use std::sync::LazyLock;

use regex::Regex;

/// Code that asks the clock, the environment, the user, the machine or chance.
static OUTSIDE: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let calls = r"\b(now|now_utc|now_local|today|elapsed|current_dir|current_exe|temp_dir|home_dir|stdin|hostname|gethostname|getpid|getuid|is_terminal|available_parallelism|thread_rng|rng|random|new_v4|var_os|args_os)\s*\(\s*[^&\s]";
    let paths = r"\b(process::id|thread::current|env::|rand::|fastrand::|num_cpus::|DefaultHasher|RandomState|CARGO_MANIFEST_DIR|CARGO_PKG_VERSION)|:p\}|\b(file|line|column)!";
    Regex::new(&format!("{calls}|{paths}")).ok()
});
/// A year, a process id, a count of seconds, a time of day or a version.
static CHANGING: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"\d{4}|\d:\d\d|\d\.\d+\.\d|\d\.\d{3}").ok());

pub(crate) fn asks_the_outside(code: &str) -> bool {
    OUTSIDE.as_ref().is_none_or(|it| it.is_match(code))
}

/// For a value from such code. What the test has put in is no part of the outside.
pub(crate) fn may_tell_the_outside(value: &str, test: &str) -> bool {
    CHANGING.as_ref().is_none_or(|it| it.find_iter(value).any(|part| !test.contains(part.as_str())))
}

#[test]
fn the_clock_and_the_process_are_outside() {
    for code in [
        "SystemTime::now()",
        "std::process::id() + n",
        "env::current_dir()",
        r#"format!("{:p}", it)"#,
    ] {
        assert!(asks_the_outside(code), "{code}");
    }
    assert!(!asks_the_outside("let now = 1; fn args(&self) -> u8 { self.id }"));
    assert!(
        may_tell_the_outside("built in 2026", "f(1)")
            && !may_tell_the_outside("port 8080", "f(8080)")
    );
}
