//! Proofs of equivalence: where a test could tell a mutant apart, there must be none.

use serde_json::Value;

use crate::{shop::*, support::Project};

const EQUIVALENT: &str = "\
pub fn larger(a: u16, b: u16) -> u16 { if a > b { a } else { b } }
pub fn pack(high: u16, low: u16) -> u32 { u32::from(high) << 16 | u32::from(low) }
pub fn later(a: u8, b: u8, tie: &dyn Fn() -> bool) -> bool { if a != b { return a > b; } tie() }
pub struct Level(pub u8);
impl Iterator for Level {
    type Item = u8;
    fn next(&mut self) -> Option<Self::Item> { Some(if self.0 > 9 { 9 } else { self.0 } + 1) }
}
";

/// The test beside each passes today, and kills the mutant that the two texts make.
const ONLY_ALIKE: [(&str, &str, &str, &str); 7] = [
    (
        "pub fn real(a: f32, b: f32) -> f32 { if a > b { a } else { b } }",
        ">",
        ">=",
        "real(0.0, -0.0).is_sign_negative()",
    ),
    ("#[inline] pub fn inlined(n: u8) -> bool { n > 7 }", ">", ">=", "!inlined(7)"),
    (
        "pub fn any<T: Ord>(a: T, b: T) -> T { if a > b { a } else { b } }",
        ">",
        ">=",
        "{ let v = [1, 1]; std::ptr::eq(any::<&i32>(&v[0], &v[1]), &v[1]) }",
    ),
    (
        "pub fn overflows(a: u8) -> u8 { let mut n = a; n += 9; a }",
        "n += 9;",
        "",
        "std::panic::catch_unwind(|| overflows(250)).is_err()",
    ),
    (
        "pub fn checked(n: u8) { if n > 7 { debug_assert!(n < 9) } }",
        "n > 7",
        "false",
        "std::panic::catch_unwind(|| checked(9)).is_err()",
    ),
    (
        "static ON: std::sync::atomic::AtomicBool = std::sync::atomic::AtomicBool::new(false);\n\
         pub fn turn_on() { ON.store(true, std::sync::atomic::Ordering::Relaxed) }\n\
         pub fn global(n: u8) -> bool { ON.load(std::sync::atomic::Ordering::Relaxed) && n > 7 }",
        ">",
        ">=",
        "{ turn_on(); !global(7) }",
    ),
    // One level of it gives the same values, and all levels never end.
    (
        "pub fn recurses(n: u8) -> u8 { if n == 0 { return 0; } recurses(n / 2) }",
        "return 0;",
        "",
        "recurses(0) == 0",
    ),
];

fn is_proved(mutant: &Value) -> bool {
    mutant["status"] == "skipped"
        && mutant["cause"] == "equivalent"
        && text(&mutant["reason"]).contains("same code")
}

#[test]
fn only_what_no_test_can_kill_is_proved() {
    let code = ONLY_ALIKE.iter().fold(EQUIVALENT.to_owned(), |all, it| all + it.0 + "\n");
    let project =
        Project::with(&[("src/lib.rs", &*code), ("tests/shop.rs", "#[test]\nfn none() {}\n")]);
    let proved = project.mutate(&["--prove"]).exits(0);
    for (function, edit) in
        [("larger", ">="), ("pack", "^"), ("later", ">="), ("<Level as Iterator>::next", ">=")]
    {
        assert!(is_proved(proved.mutant(function, edit)), "{function}");
    }

    let killers = ONLY_ALIKE.map(|it| format!("    assert!({});\n", it.3)).concat();
    project
        .write("tests/shop.rs", &format!("use shop::*;\n#[test]\nfn killers() {{\n{killers}}}\n"));
    let killed = project.mutate(&[]).exits(0);
    let detected = Vec::from_iter(
        killed.mutants().iter().filter(|it| it["status"] == "killed" || it["status"] == "timeout"),
    );
    for (line, old, new, _) in ONLY_ALIKE {
        let is_it = |it: &&&Value| {
            line.contains(&format!("fn {}", text(&it["function"])))
                && it["original"] == old
                && it["replacement"] == new
        };
        assert!(detected.iter().any(|it| is_it(&it)), "{line}");
    }
    for mutant in proved.mutants().iter().filter(|it| is_proved(it)) {
        assert!(detected.iter().all(|it| it["id"] != mutant["id"]), "{mutant:#}");
    }
}

#[test]
fn a_gate_never_fails_on_an_equivalent() {
    let test = "#[test]\nfn all() {\n    assert_eq!([shop::larger(1, 2), shop::larger(4, 3)], [2, 4]);\n}\n";
    let project = Project::with(&[("src/lib.rs", "")]);
    project.commit();
    project.write("src/lib.rs", EQUIVALENT.lines().next().unwrap());
    project.write("tests/shop.rs", test);
    assert_eq!(project.mutate(&[]).exits(0).mutant("larger", ">=")["status"], "survived");
    assert!(is_proved(project.mutate(&["check"]).exits(0).mutant("larger", ">=")));
    assert!(is_proved(project.mutate(&["check", "--since=main"]).exits(0).mutant("larger", ">=")));
    assert!(project.mutate(&[]).exits(0).listed("new").is_empty());
}
