//! Constants and statics, whose mutants mostly need no build of their own.

use crate::case::{Case, each, needs_no_fallback};

#[test]
fn a_value_is_chosen_at_the_start_unless_the_compiler_needs_it() {
    let run = Case::fixture("values").meets_marks(&[]);
    needs_no_fallback(&run);
    let by_engine = each(&run, "mutants", "function").into_iter().zip(each(&run, "mutants", "engine"));
    let rebuilt = by_engine.filter(|(_, engine)| *engine == "rebuild").map(|(name, _)| name);
    assert_eq!(Vec::from_iter(rebuilt), ["LENGTH", "MARK", "SPAN", "COUNTER", "FOR_OTHERS"]);
}
