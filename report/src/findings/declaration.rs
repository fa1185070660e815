//! What a function's path and the text before its body say of it.

use crate::Mutant;

pub(super) struct Declaration<'r> {
    pub name: &'r str,
    /// The source up to `fn`.
    head: &'r str,
}

impl<'r> Declaration<'r> {
    /// Of the function that holds the mutant. `None` for a constant or a macro.
    pub fn of(mutant: &'r Mutant, source: &'r str) -> Option<Declaration<'r>> {
        let name = mutant.function.rsplit("::").next()?;
        let (head, _) = source.get(..mutant.start)?.rsplit_once(&format!("fn {name}"))?;
        Some(Declaration { name, head })
    }

    /// It has a plain `pub`, though its module may not.
    pub fn is_public(&self) -> bool {
        self.head.rsplit('\n').next().is_some_and(|line| line.trim_start().starts_with("pub "))
    }

    /// The lines of attributes and comments above it.
    pub fn attributes(&self) -> impl Iterator<Item = &'r str> {
        let lines = self.head.rsplit('\n').skip(1).map(str::trim);
        lines.take_while(|line| line.starts_with(['#', '/']))
    }

    pub fn follows_trait(&self, name: &str) -> bool {
        self.head.contains(&format!("trait {name}"))
    }
}

/// The type that a method belongs to: `Cart` for `shop::Cart::add` and `shop::<Cart as Ord>::cmp`.
pub(crate) fn owner(function: &str) -> Option<&str> {
    let path = match function.split_once(" as ") {
        Some((before, _)) => before.split_once('<')?.1,
        None => function.rsplit_once("::")?.0,
    };
    let name = path.split('<').next()?.rsplit("::").next()?.trim_start_matches('&');
    Some(name).filter(|name| name.starts_with(char::is_uppercase))
}

#[test]
fn a_method_has_an_owner_and_a_free_function_has_none() {
    for method in ["shop::Cart::add", "Cart::add", "shop::<Cart as Add<&'a Tax>>::add"] {
        assert_eq!(owner(method), Some("Cart"), "{method}");
    }
    assert_eq!(["shop::add", "add", "<u8 as Bound>::min", ""].map(owner), [None; 4]);
}
