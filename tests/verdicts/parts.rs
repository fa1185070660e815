//! A rebuild that a part of the tests is enough for has the verdict of the whole.

use crate::{
    case::Case,
    support::{Run, manifest},
};

/// With one job the mutants come in their order, so each finds the killer of the one before.
fn judged(files: &[(&str, &str)]) -> Run {
    let manifest = manifest("shop", "2021") + "[lib]\ndoctest = false\n";
    let case = Case::with(&[&[("Cargo.toml", &*manifest)], files].concat());
    case.meets_marks_on_chosen_engines(&["-j1"]).swap_remove(0)
}

fn kills_by_a_part(run: &Run) -> usize {
    run.debug_log.matches("was enough for a kill").count()
}

#[test]
fn an_edit_that_breaks_another_program_is_unviable_though_a_test_fails() {
    let library = "pub struct Box;
    impl Box {
        pub const SIDE: usize = 2 + 3; // expect killed: `+` to `*`
        pub const LID: usize = 2 + 3; // expect killed: `+` to `*`
        pub const SLOTS: usize = 2 + 3; // expect unviable: `+` to `*`
        pub const RIM: usize = 2 + 3; // expect killed: `+` to `*`
        pub const SPARE: usize = 2 + 3; // expect survived: `+` to `*`
    }
    pub fn slots() -> [u8; Box::SLOTS] { Default::default() }
    pub fn sum() -> usize { Box::SIDE + Box::LID + Box::SLOTS }
    pub fn rim() -> usize { Box::RIM }
    #[macro_export] macro_rules! total {
        (@ $sum:tt) => { $sum };
        ($a:tt $b:tt) => { $crate::total!(@ ($a + $b)) }; // expect killed: `+` to `-`
        ($a:tt $b:tt $c:tt) => { $crate::total!(@ ($a + $c)) }; // expect unviable: `+` to `-`
    }";
    let sums = "#[test] fn sums() {
        assert_eq!([shop::sum(), shop::total!(3 2), shop::total!(3 0 1)], [15, 5, 4]);
    }";
    let slots = "#[test] fn five() { let _: [u8; 5] = shop::slots(); }";
    let lengths = "use shop::total as added;
    #[test] fn three() { let _: [u8; added!(2 0 1)] = [0; 3]; }";
    let run = judged(&[
        ("src/lib.rs", library),
        ("tests/a_sums.rs", sums),
        ("tests/b_slots.rs", slots),
        ("tests/c_lengths.rs", lengths),
        ("tests/d_rim.rs", "#[test] fn rim() { assert_eq!(shop::rim(), 5) }"),
    ]);
    assert_eq!(kills_by_a_part(&run), 2);
}

#[test]
#[ignore = "slow"]
fn so_is_one_that_breaks_code_which_does_not_call_it_by_name() {
    let library = "pub struct Box;
    impl Box {
        pub const SIDE: usize = 4 + 1; // expect killed: `+` to `-`
        pub const MOST: usize = 4 + 1; // expect unviable: `+` to `-`
        pub const ROW: usize = 4 + 1; // expect unviable: `+` to `-`
        pub const SAMPLE: usize = 4 + 1; // expect unviable: `+` to `-`
    }
    pub fn sum() -> usize { Box::SIDE + Box::MOST + Box::ROW + Box::SAMPLE }
    struct Fits<T>(T);
    impl<T> Fits<T> { const OK: () = assert!(size_of::<T>() <= Box::MOST); }
    pub fn put<T>(_: T) { let () = Fits::<T>::OK; }
    pub struct Row<const N: usize>;
    impl Row<{ Box::ROW }> { pub fn new() {} }
    #[cfg(any(test, windows))] pub fn sample() { let _: [u8; 5] = [0; Box::SAMPLE]; }
    #[macro_export] macro_rules! total {
        (@ $sum:tt) => { $sum };
        ($a:tt $b:tt) => { $crate::total!(@ ($a + $b)) }; // expect unviable: `+` to `-`
    }";
    let sums = "#[test] fn sums() { assert_eq!([shop::sum(), shop::total!(3 2)], [20, 5]) }";
    let given = "macro_rules! with { ($($part:ident)::*) => { $($part)::*!(2 1) } }
    #[test] fn three() { let _: [u8; with!(shop::total)] = [0; 3]; }";
    judged(&[
        ("src/lib.rs", library),
        ("tests/a_sums.rs", sums),
        ("tests/b_puts.rs", "#[test] fn puts() { shop::put([0u8; 5]) }"),
        ("tests/c_row.rs", "#[test] fn row() { shop::Row::<5>::new() }"),
        ("tests/d_given.rs", given),
    ]);
}

#[test]
fn a_test_that_starts_an_example_never_finds_the_last_mutant_in_it() {
    let library = "pub struct Box;
    impl Box {
        pub const SIDE: usize = 2 + 3; // expect killed: `+` to `*`
        pub const SPARE: usize = 2 + 3; // expect survived: `+` to `*`
    }";
    let starts = r#"#[test] fn starts() {
        let example = std::env::current_exe().unwrap().with_file_name("../examples/side");
        assert!(std::process::Command::new(example).status().unwrap().success());
    }"#;
    let run = judged(&[
        ("src/lib.rs", library),
        ("examples/side.rs", "fn main() { assert_eq!(shop::Box::SIDE, 5) }"),
        ("tests/starts.rs", starts),
    ]);
    assert_eq!(kills_by_a_part(&run), 0);
}
