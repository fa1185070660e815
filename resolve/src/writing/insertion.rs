//! Puts suggested tests into a file's text. No line of that changes.

use std::collections::BTreeMap;

use model::Suggestion;

pub fn with_tests(text: &str, suggestions: &[&Suggestion]) -> String {
    let mut blocks: BTreeMap<(usize, Option<&str>), Vec<&Suggestion>> = BTreeMap::new();
    suggestions
        .iter()
        .for_each(|it| blocks.entry((it.line, it.new_module.as_deref())).or_default().push(it));
    let (mut lines, ending) = (
        Vec::from_iter(text.split_inclusive('\n').map(String::from)),
        if text.contains("\r\n") { "\r\n" } else { "\n" },
    );
    for ((after, module), tests) in blocks.into_iter().rev() {
        let (indent, after) = (&tests[0].indent, after.min(lines.len()));
        let mut block =
            Vec::from_iter(tests.iter().map(|it| indented(&it.code, indent))).join("\n");
        if let Some(name) = module {
            let outer = indent.strip_suffix('\t').or(indent.strip_suffix("    ")).unwrap_or("");
            block = format!(
                "{outer}#[cfg(test)]\n{outer}mod {name} {{\n{indent}use super::*;\n\n{block}{outer}}}\n"
            );
        }
        let is_next_to_code = |line: Option<&String>, brace| {
            line.is_some_and(|it| !it.trim().is_empty() && !it.trim().ends_with(brace))
        };
        let before = if is_next_to_code(lines[..after].last(), '{') { "\n" } else { "" };
        let behind = if is_next_to_code(lines.get(after), '}') { "\n" } else { "" };
        lines.insert(after, format!("{before}{block}{behind}").replace('\n', ending));
    }
    lines.concat()
}

pub(crate) fn indented(code: &str, indent: &str) -> String {
    code.lines()
        .map(|line| if line.is_empty() { "\n".into() } else { format!("{indent}{line}\n") })
        .collect()
}

#[test]
fn tests_for_a_new_module_share_it() {
    let test = |name: &str| Suggestion {
        line: 1,
        new_module: Some("tests".into()),
        indent: "    ".into(),
        code: format!("#[test]\nfn {name}() {{}}\n"),
        ..Suggestion::default()
    };
    let expected = "fn f() {}\n\n#[cfg(test)]\nmod tests {\n    use super::*;\n\n    #[test]\n    fn a() {}\n\n    #[test]\n    fn b() {}\n}\n";
    assert_eq!(
        with_tests("fn f() {}\r\n", &[&test("a"), &test("b")]),
        expected.replace('\n', "\r\n")
    );
}
