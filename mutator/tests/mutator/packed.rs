//! A packed catalog is given back whole, and only while a new search would find the same.

use std::fs;

use cargo_mutate_mutator::{Catalog, CrateRoot, Options, RootKind};
use model::Operator;

use crate::support::Project;

const LIBRARY: &str = r#"
mod fee;
#[cfg(feature = "later")]
mod later;
modules! { guessed, broken }
pub fn total(n: u32) -> u32 {
    eprintln!("{}", n > 1);
    debug_assert!(n < 9);
    let _ = Vec::<u8>::with_capacity(n as usize + 1);
    n * 2 // mutate: skip it is a guess
}
#[mutants::skip]
pub fn half(n: u32) -> u32 { n / 2 }
impl std::fmt::Debug for Cart { fn fmt(&self, f: &mut F) -> R { f.pad(self.0 > 1) } }
#[test]
fn reads() { assert_eq!(include_str!("data.txt"), ""); }
"#;

fn shop() -> Project {
    Project::new(&[
        ("lib.rs", LIBRARY),
        ("fee.rs", "// @generated\npub fn is_free(n: u32) -> bool { n >= 50 }"),
        ("broken.rs", "fn ("),
    ])
}

fn pack(project: &Project) -> (Catalog, Option<Vec<u8>>) {
    Catalog::discover_and_pack(&project.dir, &[project.library()], &Options::default()).unwrap()
}

fn unpack(project: &Project, packed: &[u8]) -> Option<Catalog> {
    Catalog::unpack(packed, &project.dir, &[project.library()], &Options::default())
}

#[test]
fn an_unpacked_catalog_equals_a_discovered_one() {
    let project = shop();
    let packed = pack(&project).1.unwrap();
    fs::write(project.dir.join("unnamed.rs"), "fn f() -> u8 { 1 }").unwrap();
    let (unpacked, discovered) =
        (unpack(&project, &packed).unwrap(), project.discover(&[project.library()]));
    assert_eq!(format!("{unpacked:#?}"), format!("{discovered:#?}"));
}

#[test]
fn a_file_that_changes_appears_or_goes_voids_it() {
    let function = Some("fn f() -> u8 { 1 }");
    let changes = [
        ("fee.rs", Some("// @generated\npub fn is_free(n: u32) -> bool { n >= 51 }")),
        ("fee.rs", None),
        ("later.rs", function),
        ("later/mod.rs", function),
        ("guessed.rs", function),
        ("guessed/mod.rs", function),
        ("broken.rs", function),
    ];
    for (name, text) in changes {
        let project = shop();
        let (packed, path) = (pack(&project).1.unwrap(), project.dir.join(name));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        text.map_or_else(|| fs::remove_file(&path), |text| fs::write(&path, text)).unwrap();
        assert!(unpack(&project, &packed).is_none(), "{name}");
    }
}

#[test]
fn other_crates_or_options_void_it() {
    let project = shop();
    let packed = pack(&project).1.unwrap();
    let holds = |root: CrateRoot, options: &Options| {
        Catalog::unpack(&packed, &project.dir, &[root], options).is_some()
    };
    let one_family = Options { families: vec![Operator::Deletion], ..Options::default() };
    assert!(holds(project.library(), &Options::default()));
    assert!(!holds(project.library(), &one_family));
    assert!(!holds(project.root("lib.rs", RootKind::Test), &Options::default()));
    assert!(!holds(
        CrateRoot {
            compile_time: cargo_mutate_mutator::CompileTime::InMacros,
            ..project.library()
        },
        &Options::default()
    ));
}

#[test]
fn a_catalog_with_a_problem_is_not_packed() {
    let (catalog, packed) = pack(&Project::new(&[("lib.rs", "fn (")]));
    assert_eq!((catalog.problems.len(), packed), (1, None));
}
