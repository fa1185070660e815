//! Whether two symbols of LLVM's code do the same.

use std::collections::HashSet;

use super::llvm::{Module, Symbol};

/// How far the second copy of a function lies from the first, which the places of its panics show.
#[derive(Clone, Copy)]
pub(super) struct Shift {
    pub lines: i64,
    /// Of what follows the edit on its line.
    pub columns: i64,
}

pub(super) fn are_same(module: &Module, one: &str, other: &str, shift: Shift) -> bool {
    let exists = |name| module.symbols.contains_key(name);
    exists(one)
        && exists(other)
        && Comparison { module, shift, assumed: HashSet::new() }.symbols(one, other)
}

struct Comparison<'m> {
    module: &'m Module<'m>,
    shift: Shift,
    /// The pairs that are being compared. Two that lead back to themselves are the same if all else is.
    assumed: HashSet<(String, String)>,
}

impl Comparison<'_> {
    fn symbols(&mut self, one: &str, other: &str) -> bool {
        if one == other || !self.assumed.insert((one.into(), other.into())) {
            return true;
        }
        let module = self.module;
        match (module.symbols.get(one), module.symbols.get(other)) {
            (Some(Symbol::Alias(one)), _) => self.symbols(one, other),
            (_, Some(Symbol::Alias(other))) => self.symbols(one, other),
            (
                Some(Symbol::Function(head, lines)),
                Some(Symbol::Function(other_head, other_lines)),
            ) => {
                let (one, other) =
                    (module.spelled(head, lines), module.spelled(other_head, other_lines));
                one.len() == other.len()
                    && one.iter().zip(&other).all(|(one, other)| self.tokens(one, other))
            }
            // Two statics are two addresses, whatever they hold.
            (Some(Symbol::Constant(left)), Some(Symbol::Constant(right)))
                if is_unnamed(one) && is_unnamed(other) =>
            {
                self.are_one_place(left, right) || self.tokens(left, right)
            }
            _ => false,
        }
    }

    fn tokens(&mut self, one: &[impl AsRef<str>], other: &[impl AsRef<str>]) -> bool {
        let mut pairs = one.iter().map(AsRef::as_ref).zip(other.iter().map(AsRef::as_ref));
        one.len() == other.len()
            && pairs.all(|(one, other)| {
                one == other || one.starts_with('@') && self.symbols(one, other)
            })
    }

    fn are_one_place(&self, one: &[&str], other: &[&str]) -> bool {
        self.place(one).zip(self.place(other)).is_some_and(
            |((file, line, column), (other_file, other_line, other_column))| {
                file == other_file
                    && other_line - line == self.shift.lines
                    && [0, self.shift.columns].contains(&(other_column - column))
            },
        )
    }

    /// A `Location` points to the name of a file, and ends in a line and a column.
    fn place<'c>(&self, constant: &[&'c str]) -> Option<(&'c str, i64, i64)> {
        let [file, data] = Vec::from_iter(
            constant.iter().filter(|it| it.starts_with('@') || it.starts_with("c\"")),
        )[..] else {
            return None;
        };
        let Symbol::Constant(name) = self.module.symbols.get(file)? else { return None };
        name.iter().find(|it| it.ends_with(".rs\"") || it.ends_with(".rs\\00\""))?;
        let bytes = bytes_of(data.get(2..data.len() - 1)?)?;
        let ((rest, column), number) =
            (bytes.split_last_chunk()?, |it: &[u8; 4]| i64::from(u32::from_le_bytes(*it)));
        Some((file, number(rest.last_chunk()?), number(column)))
    }
}

fn is_unnamed(symbol: &str) -> bool {
    ["@alloc_", "@anon.", "@vtable.", "@switch.table.", "@\"switch.table."]
        .iter()
        .any(|it| symbol.starts_with(it))
        || symbol[1..].parse::<usize>().is_ok()
}

fn bytes_of(mut text: &str) -> Option<Vec<u8>> {
    let mut all = Vec::new();
    while let Some(first) = text.bytes().next() {
        let (byte, length) = match first {
            b'\\' if text.starts_with(r"\\") => (first, 2),
            b'\\' => (u8::from_str_radix(text.get(1..3)?, 16).ok()?, 3),
            _ => (first, 1),
        };
        all.push(byte);
        text = text.get(length..)?;
    }
    Some(all)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn same(one: &str, other: &str) -> bool {
        let text = format!(
            "@alloc_f = private constant [4 x i8] c\"a.rs\"\n\
             @alloc_1 = private constant <{{ ptr @alloc_f, c\"\\01\\00\\00\\00\\05\\00\\00\\00\" }}>\n\
             @alloc_2 = private constant <{{ ptr @alloc_f, c\"\\0B\\00\\00\\00\\05\\00\\00\\00\" }}>\n\
             @alloc_3 = private constant <{{ ptr @alloc_f, c\"\\0C\\00\\00\\00\\05\\00\\00\\00\" }}>\n\
             @x = internal constant i8 1\n@y = internal constant i8 1\n\
             define i8 @one(i8 %a, i8 %b) {{\nstart:\n{one}\n}}\ndefine i8 @other(i8 %c, i8 %d) {{\nbb0:\n{other}\n}}\n"
        );
        are_same(&Module::parse(&text), "@one", "@other", Shift { lines: 10, columns: 1 })
    }

    #[test]
    fn names_promises_and_the_order_of_a_sum_do_not_count() {
        assert!(same(
            "%x = add nuw i8 %a, %b\nret i8 %x",
            "%0 = add i8 %d, %c, !dbg !1\nret i8 %0"
        ));
        assert!(same(
            "%x = tail call i8 @llvm.umin.i8(i8 %a, i8 %b)",
            "%y = call i8 @llvm.umin.i8(i8 %d, i8 %c)"
        ));
        assert!(same("call void @panic(ptr @alloc_1)", "call void @panic(ptr @alloc_2)"));
    }

    #[test]
    fn anything_else_does() {
        assert!(!same("%x = sub i8 %a, %b\nret i8 %x", "%0 = sub i8 %d, %c\nret i8 %0"));
        assert!(!same("%x = icmp ult i8 %a, %b\nret i1 %x", "%0 = icmp ult i8 %d, %c\nret i1 %0"));
        assert!(!same("%x = udiv i8 %a, %b\nret i8 0", "ret i8 0"));
        assert!(!same("call void @panic(ptr @alloc_1)", "call void @panic(ptr @alloc_3)"));
        assert!(!same("ret ptr @x", "ret ptr @y"));
        assert!(!are_same(
            &Module::default(),
            "@absent",
            "@absent",
            Shift { lines: 0, columns: 0 }
        ));
    }
}
