//! Which bits an operand of `|` can set, judged from its text. Where the two operands share none,
//! as in `0x80 | (c & 0x3f)`, `^` gives the same value.

use super::tokens::{
    is_balanced, is_in_word, number, operand_length, split, tokens, window, window_at_end,
};

/// The mask of an operand of which nothing is known. A negative number has its top bit too.
const ANY: u128 = u128::MAX;
/// How many names in a row are followed to their declarations.
const LOOKUPS: usize = 3;

/// Whether the operands of the `|` at this offset can have no bit in common.
pub(super) fn are_disjoint(source: &str, at: usize) -> bool {
    let Some((before, rest)) = source.split_at_checked(at) else { return false };
    let Some(after) = rest.strip_prefix('|') else { return false };
    let scope = Scope { source, function: before.rsplit("fn ").next().unwrap_or_default() };
    let (left, right) = (tokens(window_at_end(before)), tokens(window(after)));
    let left = &left[left.len() - operand_length(left.iter().rev(), -1)..];
    let right = &right[..operand_length(right.iter(), 1)];
    scope.mask(left, LOOKUPS) & scope.mask(right, LOOKUPS) == 0
}

/// Where names are looked up.
struct Scope<'s> {
    source: &'s str,
    /// From the function's name to the operator.
    function: &'s str,
}

impl Scope<'_> {
    fn mask(&self, operand: &[&str], lookups: usize) -> u128 {
        let mask = |part: &[&str]| self.mask(part, lookups);
        if let Some((left, _, right)) = split(operand, &["|", "^"]) {
            return mask(left) | mask(right);
        }
        if let Some((left, _, right)) = split(operand, &["&"]) {
            return mask(left) & mask(right);
        }
        if let Some((left, shift, right)) = split(operand, &["<<", ">>"]) {
            return shifted(mask(left), shift, right).unwrap_or(ANY);
        }
        if split(operand, &["+", "-", "*", "/", "%"]).is_some() {
            return ANY;
        }
        match operand {
            [value @ .., "as", target] => cast(mask(value), target),
            ["(", inner @ .., ")"] if is_balanced(inner) => mask(inner),
            [target, "::", "from", "(", inner @ .., ")"]
                if is_balanced(inner) && width(target).is_some() =>
            {
                cast(mask(inner), target)
            }
            [name, "[", index @ .., "]"] if is_balanced(index) => self.of_element(name),
            ["!", word] => number(word).map_or(ANY, |value| !value),
            [word] | ["*", word] => number(word).unwrap_or_else(|| self.of_name(word, lookups)),
            _ => ANY,
        }
    }

    fn of_name(&self, name: &str, lookups: usize) -> u128 {
        let Some(declaration) = self.declaration(name) else { return ANY };
        let tokens = tokens(window(declaration.text));
        let of_value = |value: &[&str]| match value.iter().position(|it| *it == ";") {
            Some(end) if lookups > 0 && declaration.is_fixed => {
                self.mask(&value[..end], lookups - 1)
            }
            _ => ANY,
        };
        match &tokens[..] {
            [":", target, "=", value @ ..] => cast(of_value(value), target),
            [":", target, ..] => cast(ANY, target),
            ["=", value @ ..] => of_value(value),
            _ => ANY,
        }
    }

    fn of_element(&self, name: &str) -> u128 {
        let Some(declaration) = self.declaration(name) else { return ANY };
        match tokens(window(declaration.text))[..] {
            [":", "[", target, ..] | [":", "&", "[", target, ..] => cast(ANY, target),
            _ => ANY,
        }
    }

    /// The last `let` of this name in the function, or else its parameter, or else a constant.
    fn declaration(&self, name: &str) -> Option<Declaration<'_>> {
        let is_whole = |text: &str, at: usize| {
            !text[..at].ends_with(is_in_word) && !text[at + name.len()..].starts_with(is_in_word)
        };
        for (at, _) in self.function.rmatch_indices(name) {
            let (before, text) =
                (self.function[..at].trim_end(), &self.function[at + name.len()..]);
            let is_fixed = before.ends_with("let");
            let is_declared = is_fixed || before.ends_with("mut") || text.starts_with(": ");
            if is_declared && is_whole(self.function, at) {
                return Some(Declaration { text, is_fixed });
            }
        }
        let constant = format!("const {name}:");
        let at = self.source.find(&constant)?;
        Some(Declaration { text: &self.source[at + constant.len() - 1..], is_fixed: true })
    }
}

struct Declaration<'s> {
    /// What follows the name.
    text: &'s str,
    /// It keeps the value that it starts with.
    is_fixed: bool,
}

fn shifted(mask: u128, shift: &str, distance: &[&str]) -> Option<u128> {
    let [distance] = distance else { return None };
    let distance = u32::try_from(number(distance)?).ok()?;
    match shift {
        "<<" => mask.checked_shl(distance),
        // A negative number is filled with ones.
        _ if mask.leading_zeros() == 0 => None,
        _ => mask.checked_shr(distance),
    }
}

fn cast(mask: u128, target: &str) -> u128 {
    match width(target) {
        Some(bits) if target.starts_with('u') => mask & (ANY >> (128 - bits)),
        Some(bits) if mask >> (bits - 1) == 0 => mask,
        _ => ANY,
    }
}

fn width(integer_type: &str) -> Option<u32> {
    match integer_type.strip_prefix(['u', 'i'])? {
        "size" => Some(64),
        bits => bits.parse().ok().filter(|bits| (8..=128).contains(bits)),
    }
}

#[cfg(test)]
mod tests {
    /// Of the last `|` in the body.
    fn are_disjoint(body: &str) -> bool {
        let source = format!(
            "const TAG: u8 = 1 << 7;\nfn f(c: u8, hi: u8, n: i8, w: u32, b: &[u8]) {{ {body} }}"
        );
        super::are_disjoint(&source, source.rfind('|').unwrap())
    }

    #[test]
    fn masks_shifts_and_narrow_types_keep_bits_apart() {
        for body in [
            "0x80 | (c & 0x3f)",
            "(hi as u16) << 8 | c as u16",
            "put(u32::from(b[0]) << 8 | u32::from(b[1]), 1)",
            "return TAG | c >> 1;",
            "let low = w & 0b1111; w << 4 | low",
            "w & !0xf_u32 | w & 15",
            "w | 0xf0 | c & 0o17",
            "w << 8 // é\n | (n as u8) as u32",
        ] {
            assert!(are_disjoint(body), "{body}");
        }
    }

    #[test]
    fn what_may_overlap_or_is_unknown_is_not_disjoint() {
        for body in [
            "0x80 | c",
            "0x20 | (c & 0x3f)",
            "(hi as u16) << 7 | c as u16",
            "(hi as u16) << 8 | n as u16",
            "0x80 | n >> 1",
            "0x80 | (c & 0x3f) + hi",
            "0x80 | (c & 1).max(hi)",
            "let c = w; w << 8 | c",
            "let mut low = w & 1; low += 2; w << 1 | low",
            "w << c | 1",
            "w << 999 | 1",
            "let a = a; a | a",
            "|",
        ] {
            assert!(!are_disjoint(body), "{body}");
        }
        assert!(!super::are_disjoint("é", 1));
    }
}
