//! The members that a package from outside the workspace depends on, as `[patch]` can make it.

use toml::{Table, Value};

/// Whether one of them uses a member that `is_wanted` names.
pub(super) fn use_any(
    lock_file: &Table,
    members: &[String],
    is_wanted: impl Fn(&str) -> bool,
) -> bool {
    let text = |package: &Value, key| package.get(key).and_then(Value::as_str).map(str::to_owned);
    let packages = lock_file.get("package").and_then(Value::as_array).into_iter().flatten();
    let (own, outsiders): (Vec<_>, Vec<_>) = packages.partition(|it| {
        it.get("source").is_none() && text(it, "name").is_some_and(|name| members.contains(&name))
    });
    // A dependency has as much of its name, its version and its source as tells it from the others.
    let spellings = own.iter().filter_map(|it| text(it, "name").zip(text(it, "version")));
    let spellings = spellings.filter(|(name, _)| is_wanted(name));
    let spellings =
        Vec::from_iter(spellings.flat_map(|(name, version)| [format!("{name} {version}"), name]));
    let mut used = outsiders.iter().filter_map(|it| it.get("dependencies")?.as_array()).flatten();
    used.any(|it| spellings.iter().any(|spelling| it.as_str() == Some(spelling)))
}

#[test]
fn a_published_package_of_the_same_name_is_no_member() {
    let uses = |dependency: &str| {
        let lock_file = format!(
            "package = [{{ name = 'a', version = '2' }}, {{ name = 'a', version = '1', source = 'x' }},
                {{ name = 'b', version = '2', dependencies = ['a 2'] }},
                {{ name = 'c', version = '1', source = 'x', dependencies = ['{dependency}'] }}]"
        );
        use_any(&lock_file.parse().unwrap(), &["a".into(), "b".into()], |name| name == "a")
    };
    assert_eq!(["a 2", "a 1", "a 2 (x)", "b"].map(uses), [true, false, false, false]);
}
