// Notes whether another operator would have given another result. Only primitive types are
// looked at, so no operator of the user's is ever called a second time.

use crate::attach::header;
use crate::guards::{choice, mark};
use crate::layout::*;
use core::any::TypeId;
use core::marker::PhantomData;
use core::sync::atomic::Ordering::Relaxed;

/// A type that may have lifetimes. `Any` will not do, since operands can borrow.
pub trait Type {
    fn id(&self) -> TypeId
    where
        Self: 'static;
}

impl<T: ?Sized> Type for PhantomData<T> {
    fn id(&self) -> TypeId
    where
        Self: 'static,
    {
        TypeId::of::<T>()
    }
}

/// Like `pick`. `operator` is its first character, or 0 for any comparison.
pub fn operands<A: ?Sized, B: ?Sized>(site: u32, operator: u8, left: &A, right: &B) -> u32 {
    let (left, right) = (left as *const A as *const u8, right as *const B as *const u8);
    // SAFETY: each pointer comes from a live reference to the type that goes with it.
    unsafe { observe(site, operator, left, &PhantomData::<A>, right, &PhantomData::<B>) }
}

/// # Safety
/// Each pointer must point to a value of the type that follows it.
#[inline(never)]
pub unsafe fn observe(
    site: u32,
    operator: u8,
    left: *const u8,
    left_type: &dyn Type,
    right: *const u8,
    right_type: &dyn Type,
) -> u32 {
    // A closure could share this with `guards::observed`, but every comparison would build it.
    match header() {
        Some(header) if header.observing.load(Relaxed) != 0 => {
            let signs = signs(site, operator, (left, left_type), (right, right_type));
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
unsafe fn signs(
    site: u32,
    operator: u8,
    left: (*const u8, &dyn Type),
    right: (*const u8, &dyn Type),
) -> u8 {
    match (read(left.0, left.1), read(right.0, right.1)) {
        (Some(Number::Whole(a, range)), Some(Number::Whole(b, _))) => {
            if operator == 0 {
                crate::steering::note_comparison(site, a, b);
            }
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

/// # Safety
/// `at` must point to a value of that type.
unsafe fn read(at: *const u8, of_type: &dyn Type) -> Option<Number> {
    // Lifetimes are gone at run time, so this gives the id of the type with all of them `'static`.
    // An equal id proves the type, up to the lifetime of a reference that is followed at once.
    let id = core::mem::transmute::<&dyn Type, &(dyn Type + 'static)>(of_type).id();
    macro_rules! try_type {
        ($type:ty, $value:ident => $number:expr) => {
            let found = if id == TypeId::of::<$type>() {
                Some(*(at as *const $type))
            } else if id == TypeId::of::<&$type>() {
                Some(**(at as *const &$type))
            } else if id == TypeId::of::<&&$type>() {
                Some(***(at as *const &&$type))
            } else {
                None
            };
            if let Some($value) = found {
                return Some($number);
            }
        };
    }
    macro_rules! try_whole {
        ($($type:ty as $int:ty),*) => {$(
            let range = (<$int>::MIN as i128, <$int>::MAX as i128);
            try_type!($type, value => Number::Whole(value as i128, range));
        )*};
    }
    try_whole!(usize as usize, u8 as u8, char as u32, u32 as u32, u64 as u64, i32 as i32);
    try_whole!(i64 as i64, bool as u8, u16 as u16, isize as isize, i8 as i8, i16 as i16);
    try_type!(f64, value => Number::Real(value));
    try_type!(f32, value => Number::Real(value as f64));
    None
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
