//! Constants and statics whose value is chosen when the program starts.

use cargo_mutate_mutator::{Form, Switchboard};
use model::Operator;

use crate::support::{file_of, forms};

fn switched(text: &str) -> Vec<String> {
    let file = file_of(Operator::Comparison, text);
    Switchboard::new(&file, 0, true).restore_values(|_| true)
}

#[test]
fn so_is_each_value_of_the_module_that_a_mutant_goes_into() {
    let text = "const A: bool = 1 == 2; const B: T = [A]; static C: T = B; const D: u8 = 1;
        mod m { const E: T = [A]; }";
    assert_eq!(switched(text), ["A", "B", "C"]);
}

#[test]
fn a_declaration_stays_if_the_macro_would_lose_some_of_it() {
    for start in ["/// ```\n/// f();\n/// ```\nconst", "#[no_mangle] static", "static mut"] {
        assert_eq!(switched(&format!("{start} A: bool = 1 == 2;")), [""; 0], "{start}");
    }
    assert_eq!(
        switched(
            "/// ```abnf\n///     a = b\n/// ```\n#[cfg(unix)] pub(crate) const A: bool = 1 == 2;"
        ),
        ["A"]
    );
}

#[test]
fn a_long_chain_stays_as_it_is() {
    let links: String = (0..9).map(|n| format!("const A{}: bool = A{n};", n + 1)).collect();
    assert_eq!(switched(&format!("const A0: bool = 1 == 2; {links}")), [""; 0]);
}

#[test]
fn to_restore_one_restores_what_it_uses_and_nothing_else() {
    let text = "const A: bool = 1 == 2; const B: T = (A, 1 == 2); const C: T = (B, 1 == 2);";
    let file = file_of(Operator::Comparison, text);
    let mut board = Switchboard::new(&file, 0, true);
    assert_eq!(board.restore_values(|name| name == "B"), ["A", "B"]);
    assert_eq!(forms(&file, &board), [Form::Probe, Form::Rebuild, Form::Value]);
}

#[test]
fn no_line_moves() {
    let text = "pub\nconst A:\n&[bool] =\n&[1 ==\n2]\n; const B: T = A;\nfn last() {}";
    let file = file_of(Operator::Comparison, text);
    let rendered = Switchboard::new(&file, 0, true).render();
    assert!(rendered.contains("A: &'static [bool]"), "{rendered}");
    assert_eq!(rendered.lines().position(|line| line.starts_with("fn last")), Some(6));
}
