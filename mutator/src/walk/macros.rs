//! Macro calls. What is known of a macro decides how its input is read, and whether a guard can
//! stand in it.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use syn::{
    Expr, Token,
    parse::{Parse, ParseStream, Parser},
    punctuated::Punctuated,
    visit::Visit,
};

use super::walker::Walker;
use crate::{
    Obstacle, attributes,
    macros::{
        fragments,
        known::{Input, filter_for, input_of},
        logic,
        repair::{self, UNREAD},
    },
    mutant::Placement,
    operators::{ConditionOf, EarlierArms},
    site::Shape,
    source::Returns,
    syntax::{macro_arguments, span_of},
    tokens::{inside, last_name, mentions},
};

/// A longer function would soon use up its limit on copied text.
const LONGEST_COPIED: usize = 8_000;

fn is_test_branch(condition: TokenStream) -> bool {
    let predicate = |input: ParseStream| {
        input.parse::<Option<Token![,]>>()?;
        let name = input.call(syn::Path::parse_mod_style)?;
        let list: Option<Group> = input.parse()?;
        input.parse::<TokenStream>()?;
        syn::parse2(quote::quote!(#name #list))
    };
    predicate.parse2(condition).is_ok_and(|predicate| attributes::needs_test(&predicate))
}

fn sequence<T: Parse>(input: ParseStream) -> syn::Result<Vec<T>> {
    let mut all = Vec::new();
    while !input.is_empty() {
        all.push(input.parse()?);
    }
    Ok(all)
}

impl Walker<'_, '_> {
    pub(super) fn filter_macro(&mut self, call: &syn::Macro) {
        if let Some(skip) = filter_for(call, self.not_logging) {
            self.filter(skip);
        }
    }

    fn note_call(&mut self, call: &syn::Macro) {
        if !self.scope.item.is_test {
            self.found.calls.push((last_name(&call.path), span_of(call)));
        }
    }

    /// Visits a macro call that stands for items. Only a `macro_rules!` has a `name`.
    pub(super) fn item_macro(
        &mut self,
        call: &syn::Macro,
        name: Option<&syn::Ident>,
        attrs: &[syn::Attribute],
    ) {
        self.found.file.has_global_state |= mentions(&call.tokens, &["static"]);
        self.scope.item.is_test |= attributes::is_test(attrs);
        self.note_call(call);
        if last_name(&call.path) == "include" {
            self.include(call, false);
        } else if input_of(&last_name(&call.path)) == Input::Branches {
            self.branches(call);
        } else if let Ok(items) = call.parse_body_with(sequence::<syn::Item>) {
            items.iter().for_each(|item| self.visit_item(item));
        } else {
            self.guess_modules(call);
            match name {
                Some(name) => self.definition(name, call, attributes::has(attrs, "macro_export")),
                None => self.call_among_items(call),
            }
        }
    }

    pub(super) fn impl_macro(&mut self, call: &syn::Macro, attrs: &[syn::Attribute]) {
        self.scope.item.is_test |= attributes::is_test(attrs);
        self.note_call(call);
        match call.parse_body_with(sequence::<syn::ImplItem>) {
            Ok(items) => items.iter().for_each(|item| self.visit_impl_item(item)),
            Err(_) => self.call_among_items(call),
        }
    }

    pub(super) fn call_among_items(&mut self, call: &syn::Macro) {
        self.scope.unit = None;
        self.other_call(call);
    }

    fn branches(&mut self, call: &syn::Macro) {
        let mut condition = TokenStream::new();
        for token in call.tokens.clone() {
            match token {
                TokenTree::Group(branch) if branch.delimiter() == Delimiter::Brace => {
                    self.nested(|walker| {
                        walker.scope.item.is_test |= is_test_branch(std::mem::take(&mut condition));
                        walker.branch(&branch);
                    });
                }
                // `cfg_if!` has its condition in an attribute, and `cfg_select!` before an arrow.
                TokenTree::Group(group) if group.delimiter() == Delimiter::Bracket => {
                    condition = group.stream();
                }
                other => condition.extend([other]),
            }
        }
    }

    fn branch(&mut self, branch: &Group) {
        match sequence::<syn::Item>.parse2(branch.stream()) {
            Ok(items) => items.iter().for_each(|item| self.visit_item(item)),
            Err(_) if self.scope.item.is_test => {}
            // As a unit of its own, the branch gets a mark that shows whether a build compiles it.
            Err(_) => {
                self.scope.macros.is_inside = true;
                self.statements_as_unit(inside(branch), &repair::statements(branch.stream()), true);
            }
        }
    }

    pub(super) fn expression_macro(&mut self, call: &syn::Macro) {
        let name = last_name(&call.path);
        self.filter_macro(call);
        self.note_call(call);
        self.found.file.has_global_state |= name == "thread_local" || name == "lazy_static";
        match (name.as_str(), input_of(&name)) {
            ("include", _) => self.include(call, true),
            ("matches", _) => self.matches(call),
            (_, Input::Values) => self.expressions(call),
            _ if filter_for(call, self.not_logging).is_some() => {
                // The macro may print its tokens, and so must see exactly the plain edit.
                self.allow_no_guards();
                self.expressions(call);
            }
            (_, Input::Branches) if !self.scope.item.is_test => {
                self.scope.macros.is_inside = true;
                self.branches(call);
            }
            _ => self.unknown_expression_macro(call),
        }
    }

    fn expressions(&mut self, call: &syn::Macro) {
        let repeated = |input: ParseStream| Punctuated::<Expr, Token![;]>::parse_terminated(input);
        let parsed = macro_arguments(call)
            .or_else(|| call.parse_body_with(repeated).ok().map(Vec::from_iter));
        match parsed {
            Some(arguments) => arguments.iter().for_each(|argument| self.visit_expr(argument)),
            None if self.scope.item.skips.is_empty() => self.unknown_expression_macro(call),
            None => {}
        }
    }

    fn matches(&mut self, call: &syn::Macro) {
        let parts = |input: ParseStream| {
            let value: Expr = input.parse()?;
            input.parse::<Token![,]>()?;
            let pattern = syn::Pat::parse_multi_with_leading_vert(input)?;
            let keyword = input.parse::<Option<Token![if]>>()?;
            let guard = keyword.map(|it| input.parse().map(|test| (it, test))).transpose()?;
            input.parse::<Option<Token![,]>>()?;
            Ok((value, pattern, guard))
        };
        let Ok((value, tested, guard)) = call.parse_body_with(parts) else {
            return self.unknown_expression_macro(call);
        };
        self.visit_expr(&value);
        let guard = guard.as_ref().map(|(keyword, test)| (keyword, test));
        self.pattern_with_fallback(&tested, guard, &EarlierArms::default());
        if let Some((_, test)) = guard {
            self.condition(test, ConditionOf::MatchGuard);
        }
    }

    /// A macro may print its tokens, or match on them, and so should see exactly the plain edit.
    fn unknown_expression_macro(&mut self, call: &syn::Macro) {
        let is_in_braces = matches!(call.delimiter, syn::MacroDelimiter::Brace(_));
        let limit = match input_of(&last_name(&call.path)) {
            _ if self.scope.item.is_test || self.scope.code.limit.is_some() => {
                self.scope.code.limit
            }
            Input::Code => None,
            Input::Checks if !is_in_braces => {
                Some(Placement::at(self.site(span_of(call), Shape::Swap)))
            }
            _ if self.can_be_copied() => Some(Placement::Copy),
            _ => None,
        };
        self.scope.code.limit = limit;
        self.other_call(call);
    }

    /// Whether the code around a macro call can be copied. If not, the call's input gets guards,
    /// unless the macro's own rules show that it prints its input.
    fn can_be_copied(&self) -> bool {
        let unit = self.scope.unit.map(|unit| &self.found.file.units[unit]);
        match unit.and_then(|unit| Some((unit.function.as_ref()?, unit.body.len()))) {
            Some((function, length)) => {
                function.returns != Returns::Opaque && length <= LONGEST_COPIED
            }
            None => self.scope.code.region.is_some(),
        }
    }

    fn other_call(&mut self, call: &syn::Macro) {
        let name = last_name(&call.path);
        if self.scope.item.is_test {
            return self.in_test_code(call);
        }
        match input_of(&name) {
            Input::Text => {}
            Input::Assembly => self
                .leave_unmutated(logic::within(call.tokens.clone(), self.text), Obstacle::Assembly),
            _ => {
                let is_block =
                    matches!(call.delimiter, syn::MacroDelimiter::Brace(_)) && name != UNREAD;
                if is_block
                    && self.scope.unit.is_some()
                    && let Some(statements) = fragments::statements(call.tokens.clone())
                {
                    self.scope.macros.is_inside = true;
                    self.statements(&statements, None);
                } else {
                    self.fragments(call.tokens.clone(), name == UNREAD);
                }
            }
        }
    }

    /// A call in test code is not mutated. It may still have the compiler call a `const fn`, or
    /// include a test's data.
    pub(super) fn in_test_code(&mut self, call: &syn::Macro) {
        match self.scope.unit {
            None => self.note_evaluated(&call.tokens),
            Some(_) => self.note_if_evaluated(call),
        }
    }

    /// For tokens in which a constant would show by its keyword.
    pub(super) fn note_if_evaluated(&mut self, call: &syn::Macro) {
        if mentions(&call.tokens, &["const", "static"]) {
            self.note_evaluated(&call.tokens);
        }
    }
}
