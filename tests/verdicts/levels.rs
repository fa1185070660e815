//! Every fixture comes to the same verdicts where runs can only be confined, as in Docker.

use crate::{case::Case, machine::Machine};

/// One test for each fixture, so that they run side by side. Those of `interference` have their own.
macro_rules! confined {
    ($($(#[$slow:meta])? $fixture:ident)*) => {$(
        #[test]
        $(#[$slow])?
        fn $fixture() {
            let mut case = Case::fixture(stringify!($fixture));
            case.set("SHAKY", "1");
            case.machine = Machine::WithoutNamespaces;
            let run = case.meets_marks(&["--workspace", "-j4"]).says("allow user namespaces");
            assert_eq!(run.report["run"]["sandbox"], "confined");
        }
    )*};
}
confined! {
    tiny sources runaways flaky held surroundings
    #[ignore = "slow"] builds
    #[ignore = "slow"] harnesses
    #[ignore = "slow"] macros
    #[ignore = "slow"] departures
}
