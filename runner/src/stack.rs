//! How much stack a run gets. Guards make frames larger, so a test may need more than `cargo test` gives.

use std::ops::Mul;

/// In percent of what each thread gets under `cargo test`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Stack(pub u32);

const MAIN_THREAD: u64 = 8 << 20;
const OTHER_THREADS: u64 = 2 << 20;

impl Stack {
    pub const USUAL: Stack = Stack(100);
    /// It makes up for the guards, so a test that overflows this one overflows in a plain build too.
    pub const LARGE: Stack = Stack(3200);

    /// In bytes: of the main thread, and of another with no size of its own. `None` if it is as usual.
    pub fn sizes(self) -> Option<(u64, u64)> {
        let scaled = |bytes: u64| bytes * u64::from(self.0) / 100;
        if self == Stack::USUAL { None } else { Some((scaled(MAIN_THREAD), scaled(OTHER_THREADS))) }
    }

    /// For a test that overflows the usual stack: hardly more than it needs, so that a mutant which
    /// takes it deeper still shows. `None` if even a large one is too small.
    pub fn just_enough<E>(
        mut passes: impl FnMut(Stack) -> Result<bool, E>,
    ) -> Result<Option<Stack>, E> {
        let (Stack(mut too_small), Stack(mut enough)) = (Stack::USUAL, Stack::LARGE);
        if !passes(Stack(enough))? {
            return Ok(None);
        }
        while 50 * (enough - too_small) > enough {
            let between = (too_small * enough).isqrt().max(too_small + 1);
            *(if passes(Stack(between))? { &mut enough } else { &mut too_small }) = between;
        }
        Ok(Some(Stack(enough + enough / 50)))
    }
}

impl Mul for Stack {
    type Output = Stack;

    fn mul(self, other: Stack) -> Stack {
        Stack(self.0 * other.0 / 100)
    }
}

#[test]
fn just_enough_is_within_a_twentieth_of_the_need() {
    let for_need = |need| Stack::just_enough(|it| Ok::<_, ()>(it.0 >= need)).unwrap();
    for need in [101, 150, 777, 3200] {
        assert!((need + 1..=need + need / 20).contains(&for_need(need).unwrap().0), "{need}");
    }
    assert_eq!(for_need(3201), None);
}
