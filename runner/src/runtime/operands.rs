// Notes whether another operator would have given another result. Only primitive types are
// looked at, so no operator of the user's is ever called a second time.

use crate::attach::header;
use crate::guards::{choice, mark};
use crate::layout::*;
use core::any::type_name;
use core::sync::atomic::Ordering::Relaxed;

type Name = fn() -> &'static str;

/// Like `pick`. `operator` is its first character, or 0 for any comparison.
pub fn operands<A: ?Sized, B: ?Sized>(site: u32, operator: u8, left: &A, right: &B) -> u32 {
    let (left, right) = (left as *const A as *const u8, right as *const B as *const u8);
    // SAFETY: each pointer comes from a live reference to the type whose name goes with it.
    unsafe { observe(site, operator, left, type_name::<A>, right, type_name::<B>) }
}

/// # Safety
/// Each pointer must point to a value of the type that is named after it.
#[inline(never)]
pub unsafe fn observe(
    site: u32,
    operator: u8,
    left: *const u8,
    left_type: Name,
    right: *const u8,
    right_type: Name,
) -> u32 {
    // A closure could share this with `guards::observed`, but every comparison would build it.
    match header() {
        Some(header) if header.observing.load(Relaxed) != 0 => {
            let signs = signs(operator, (left, left_type), (right, right_type));
            mark(header, site, REACHED | OBSERVED | signs)
        }
        Some(header) => choice(header, site),
        None => 0,
    }
}

/// Out of line, so that a run with a mutant does not pay for its stack frame.
///
/// # Safety
/// As for `observe`.
#[cold]
#[inline(never)]
unsafe fn signs(operator: u8, left: (*const u8, Name), right: (*const u8, Name)) -> u8 {
    match (read(left.0, left.1()), read(right.0, right.1())) {
        (Some(Number::Whole(a, range)), Some(Number::Whole(b, _))) => {
            whole_signs(operator, a, b, range)
        }
        (Some(Number::Real(a)), Some(Number::Real(b))) if operator == 0 => {
            if a == b { gap_sign(0) } else { 0 }
        }
        _ => OPAQUE,
    }
}

enum Number {
    /// With the least and the greatest value of its type.
    Whole(i128, (i128, i128)),
    Real(f64),
}

/// A type of the user's has a path in its name, so it cannot pass for one of these.
unsafe fn read(mut at: *const u8, mut name: &str) -> Option<Number> {
    macro_rules! whole {
        ($int:ty) => {
            Number::Whole(*(at as *const $int) as i128, (<$int>::MIN as i128, <$int>::MAX as i128))
        };
    }
    // A reference of any width starts with the address, or is never followed further.
    let bare = name.trim_start_matches('&');
    if bare.len() > 5 || bare == "str" || bare.starts_with('[') {
        return None;
    }
    while name.len() > bare.len() {
        at = *(at as *const *const u8);
        name = name.get(1..)?;
    }
    Some(match name {
        "usize" => whole!(usize),
        "u8" | "bool" => whole!(u8),
        "u16" => whole!(u16),
        "u32" | "char" => whole!(u32),
        "u64" => whole!(u64),
        "isize" => whole!(isize),
        "i8" => whole!(i8),
        "i16" => whole!(i16),
        "i32" => whole!(i32),
        "i64" => whole!(i64),
        "f32" => Number::Real(*(at as *const f32) as f64),
        "f64" => Number::Real(*(at as *const f64)),
        _ => return None,
    })
}

fn whole_signs(operator: u8, a: i128, b: i128, (least, greatest): (i128, i128)) -> u8 {
    let family: &[u8] = match operator {
        0 if (a - b).abs() <= 1 => return gap_sign((a - b) as i8),
        0 => return 0,
        b'<' | b'>' => b"<>",
        b'&' | b'|' | b'^' => b"&|^",
        _ => b"+-*/%",
    };
    // `None` where the operation might panic or wrap, which counts as a difference.
    let apply = |operator: u8| {
        let result = match operator {
            b'+' => Some(a + b),
            b'-' => Some(a - b),
            b'*' => a.checked_mul(b),
            b'/' => a.checked_div(b),
            b'%' if b != -1 => a.checked_rem(b),
            b'&' => Some(a & b),
            b'|' => Some(a | b),
            b'^' => Some(a ^ b),
            b'<' if (0..8).contains(&b) => Some(a << b),
            b'>' if (0..8).contains(&b) => Some(a >> b),
            _ => None,
        };
        result.filter(|result| (least..=greatest).contains(result))
    };
    let original = apply(operator);
    let differs = |other: &&u8| original.is_none() || apply(**other) != original;
    family.iter().filter(differs).fold(0, |signs, other| signs | operator_sign(*other))
}
