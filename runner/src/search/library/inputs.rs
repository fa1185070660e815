// What stands in a probe in place of each literal.

use crate::messages::Value;
use crate::run::with_current;

pub trait Input: Sized {
    /// The error has the least and the greatest value of the type.
    fn of(value: &Value) -> Result<Self, (i128, i128)>;
}

/// `literal` settles the type, as it did in the test.
pub fn input<T: Input>(hole: usize, literal: T) -> T {
    value_of(hole).and_then(|value| convert(hole, &value)).unwrap_or(literal)
}

pub fn list<T: Input>(hole: usize, _literal: T) -> Vec<T> {
    match value_of(hole) {
        Some(Value::List(items)) => items.iter().filter_map(|it| convert(hole, it)).collect(),
        _ => Vec::new(),
    }
}

fn value_of(hole: usize) -> Option<Value> {
    with_current(|run| run.input.get(hole).cloned())
}

fn convert<T: Input>(hole: usize, value: &Value) -> Option<T> {
    T::of(value).map_err(|limits| with_current(|run| run.limits.push((hole as u32, limits)))).ok()
}

fn whole(value: &Value) -> i128 {
    match value {
        Value::Whole(it) => *it,
        _ => 0,
    }
}

macro_rules! wholes {
    ($($whole:ty)*) => {$(
        impl Input for $whole {
            fn of(value: &Value) -> Result<Self, (i128, i128)> {
                let greatest = i128::try_from(Self::MAX).unwrap_or(i128::MAX);
                whole(value).try_into().map_err(|_| (Self::MIN as i128, greatest))
            }
        }
    )*};
}

wholes!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);

impl Input for bool {
    fn of(value: &Value) -> Result<Self, (i128, i128)> {
        Ok(whole(value) != 0)
    }
}

impl Input for char {
    fn of(value: &Value) -> Result<Self, (i128, i128)> {
        u32::of(value).ok().and_then(char::from_u32).ok_or((0, char::MAX as i128))
    }
}

impl Input for f64 {
    fn of(value: &Value) -> Result<Self, (i128, i128)> {
        Ok(if let Value::Real(it) = value { *it } else { 0.0 })
    }
}

impl Input for f32 {
    fn of(value: &Value) -> Result<Self, (i128, i128)> {
        f64::of(value).map(|it| it as f32)
    }
}

// A literal lives for ever. The process does not.
impl Input for &str {
    fn of(value: &Value) -> Result<Self, (i128, i128)> {
        Ok(if let Value::Text(it) = value { it.clone().leak() } else { "" })
    }
}

impl Input for &[u8] {
    fn of(value: &Value) -> Result<Self, (i128, i128)> {
        Ok(if let Value::Bytes(it) = value { it.clone().leak() } else { &[] })
    }
}
