//! Whether a new test does no more to the world than the test that it grew from.

use camino::Utf8Path;
use runner::confirmation::Effects;

/// Which of these the standard library reads depends on what a test prints or allocates.
const OF_THE_SYSTEM: [&str; 5] = ["/usr/lib", "/lib", "/lib64", "/usr/share", "/etc/ld.so"];

/// With no parent, `allowed` is what the harness alone does.
pub(super) fn are_within(new: &Effects, allowed: &Effects) -> bool {
    let is_known = |path: &Utf8Path| {
        allowed.read.contains(path) || OF_THE_SYSTEM.iter().any(|it| path.as_str().starts_with(it))
    };
    new.written.is_subset(&allowed.written)
        && new.started.is_subset(&allowed.started)
        && new.addresses.is_subset(&allowed.addresses)
        && new.read.iter().all(|it| is_known(it))
        && (allowed.writes_temporary_files || !new.writes_temporary_files)
}

#[test]
fn any_new_effect_is_one_too_many() {
    let paths = |path: &str| [path.into()].into();
    let parent = Effects { written: paths("/a"), read: paths("/b"), ..Effects::default() };
    assert!(are_within(&Effects { written: paths("/a"), ..Effects::default() }, &parent));
    for new in [
        Effects { written: paths("/b"), ..Effects::default() },
        Effects { started: paths("/b"), ..Effects::default() },
        Effects { read: paths("/c"), ..Effects::default() },
        Effects { addresses: ["127.0.0.1:1".into()].into(), ..Effects::default() },
        Effects { writes_temporary_files: true, ..Effects::default() },
    ] {
        assert!(!are_within(&new, &parent), "{new:?}");
    }
}
