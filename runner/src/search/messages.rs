// What the tool and a searching test say to each other. Both sides compile this file, the test's side
// with a compiler that may be years old, and with no crate but the standard library.

/// One input of a probe.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// Also a `bool`, a `char`, or the choice among several pieces of code.
    Whole(i128),
    Real(f64),
    Text(String),
    Bytes(Vec<u8>),
    List(Vec<Value>),
}

/// A mutant to try on each input that reaches it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Target {
    pub site: u32,
    pub choice: u32,
    pub reach: u32,
    /// If `sign` is not 0, only an input that leaves it at `watched` can tell the mutant apart.
    pub watched: u32,
    pub sign: u32,
    /// It is tried on one in so many of the inputs that show nothing new.
    pub one_in: u32,
}

/// How near the operands of a comparison have come.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Distance {
    pub site: u32,
    pub gap: i128,
}

#[derive(Clone, Debug, Default)]
pub struct Order {
    pub inputs: Vec<Vec<Value>>,
    pub targets: Vec<Target>,
    /// For each site, the bits that earlier inputs have left there.
    pub seen: Vec<u8>,
    /// The comparisons to steer by, in the order of their sites.
    pub distances: Vec<Distance>,
    /// A target is tried again though an input has already told it apart.
    pub keeps_targets: bool,
    /// No input is begun after one that has told a target apart.
    pub stops_at_difference: bool,
    /// In how many more runs a view has to be the same.
    pub repeats: u32,
    pub step_limit: u64,
    /// No input is begun after that long.
    pub milliseconds: u64,
}

/// A value that the probe has shown, as `Debug` or `Display` write it.
#[derive(Clone, Debug, PartialEq)]
pub struct View {
    /// [`ASPECTS`] times the number of the value, plus one of the aspects below.
    pub slot: u32,
    pub type_name: String,
    pub text: String,
}

pub const ASPECTS: u32 = 16;
pub const DEBUG: u32 = 0;
pub const DISPLAY: u32 = 1;
/// To be added to those two, for what an `Ok` or a `Some` holds, and for what an `Err` does.
pub const OF_CONTENT: u32 = 2;
pub const OF_ERROR: u32 = 4;
pub const VARIANT: u32 = 6;
pub const ITEMS: u32 = 7;
/// Of a program that has ended.
pub const STDOUT: u32 = 8;
pub const STDERR: u32 = 9;
pub const EXIT_CODE: u32 = 10;
/// A view is cut once it is longer.
pub const LONGEST_VIEW: usize = 8 << 10;

#[derive(Clone, Debug, PartialEq)]
pub struct Panic {
    pub file: String,
    pub line: u32,
    pub message: String,
}

/// An input on which a mutant shows.
#[derive(Clone, Debug)]
pub struct Difference {
    /// A position among the order's targets.
    pub target: u32,
    /// Those that differ. One that the mutant does not get to has no entry.
    pub views: Vec<View>,
    pub lost_slots: Vec<u32>,
    /// The sites that it reaches, if the order keeps its targets.
    pub reached: Vec<u32>,
}

/// The bit of a site for an input that does not get to the probe's end, and must not hide one that does.
pub const REACHED_IN_VAIN: u8 = 0x20;

/// What became of one input.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// With no mutant, the probe came to its end.
    pub is_valid: bool,
    pub steps: u64,
    pub panics: Vec<Panic>,
    /// Each hole whose value did not fit its type, with the least and the greatest that would.
    pub limits: Vec<(u32, (i128, i128))>,
    /// Each site with bits that no earlier input has left.
    pub new_bits: Vec<(u32, u32)>,
    pub nearer: Vec<Distance>,
    /// The operands of some comparisons, if the input has shown anything new.
    pub operands: Vec<(i128, i128)>,
    /// The positions of the targets that were tried.
    pub tried: Vec<u32>,
    /// Those that are the same in every run with no mutant, if there is a difference.
    pub views: Vec<View>,
    pub differences: Vec<Difference>,
}

pub trait Message: Sized {
    fn put(&self, bytes: &mut Vec<u8>);
    /// `None` if the bytes end too soon. A mutant can have written anything there.
    fn take(bytes: &mut &[u8]) -> Option<Self>;
}

macro_rules! numbers {
    ($($number:ty)*) => {$(
        impl Message for $number {
            fn put(&self, bytes: &mut Vec<u8>) {
                bytes.extend(self.to_le_bytes());
            }

            fn take(bytes: &mut &[u8]) -> Option<Self> {
                let (first, rest) = bytes.split_first_chunk()?;
                *bytes = rest;
                Some(Self::from_le_bytes(*first))
            }
        }
    )*};
}

numbers!(u8 u32 u64 i128 f64);

macro_rules! structures {
    ($($name:ident { $($field:ident)* })*) => {$(
        impl Message for $name {
            fn put(&self, bytes: &mut Vec<u8>) {
                $(self.$field.put(bytes);)*
            }

            fn take(bytes: &mut &[u8]) -> Option<Self> {
                Some($name { $($field: Message::take(bytes)?,)* })
            }
        }
    )*};
}

structures! {
    Target { site choice reach watched sign one_in }
    Distance { site gap }
    Order { inputs targets seen distances keeps_targets stops_at_difference repeats step_limit milliseconds }
    View { slot type_name text }
    Panic { file line message }
    Difference { target views lost_slots reached }
    Outcome { is_valid steps panics limits new_bits nearer operands tried views differences }
}

impl Message for bool {
    fn put(&self, bytes: &mut Vec<u8>) {
        u8::from(*self).put(bytes);
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        Some(u8::take(bytes)? != 0)
    }
}

impl Message for String {
    fn put(&self, bytes: &mut Vec<u8>) {
        self.as_bytes().to_vec().put(bytes);
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        String::from_utf8(Vec::take(bytes)?).ok()
    }
}

impl<A: Message, B: Message> Message for (A, B) {
    fn put(&self, bytes: &mut Vec<u8>) {
        self.0.put(bytes);
        self.1.put(bytes);
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        Some((A::take(bytes)?, B::take(bytes)?))
    }
}

impl<T: Message> Message for Vec<T> {
    fn put(&self, bytes: &mut Vec<u8>) {
        (self.len() as u32).put(bytes);
        self.iter().for_each(|item| item.put(bytes));
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        (0..u32::take(bytes)?).map(|_| T::take(bytes)).collect()
    }
}

impl Message for Value {
    fn put(&self, bytes: &mut Vec<u8>) {
        match self {
            Value::Whole(it) => (0u8, *it).put(bytes),
            Value::Real(it) => (1u8, *it).put(bytes),
            Value::Text(it) => (2u8, it.clone()).put(bytes),
            Value::Bytes(it) => (3u8, it.clone()).put(bytes),
            Value::List(it) => (4u8, it.clone()).put(bytes),
        }
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        match u8::take(bytes)? {
            0 => Message::take(bytes).map(Value::Whole),
            1 => Message::take(bytes).map(Value::Real),
            2 => Message::take(bytes).map(Value::Text),
            3 => Message::take(bytes).map(Value::Bytes),
            _ => Message::take(bytes).map(Value::List),
        }
    }
}
