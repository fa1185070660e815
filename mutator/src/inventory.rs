//! The tests in a source file, as far as its text tells: enough for an audit to see which of them a
//! change touched, and what each one checks.

use std::collections::HashMap;

use proc_macro2::TokenTree;
use quote::ToTokens;
use serde::{Deserialize, Serialize};
use syn::{
    Expr, Token,
    punctuated::Punctuated,
    visit::{self, Visit},
};

use crate::{
    attributes,
    identity::{digest, strict_digest},
    syntax::callee,
    tokens::{last_name, words},
    words::words_in,
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TestItem {
    pub kind: TestKind,
    /// Its path within the crate, as the test harness prints it. Empty for a doc example.
    pub name: String,
    pub line: usize,
    /// Changes with any edit but a test's new name or place, formatting and comments.
    pub digest: String,
    pub checks: Checks,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum TestKind {
    Test,
    DocExample,
    /// Other test code, which only its own file can use.
    PrivateHelper,
    /// Other test code, which other files can use.
    SharedHelper,
    /// A macro or an import that takes the name of a standard assertion.
    ShadowedAssertion,
}

/// What the text of a test or helper shows of its checks.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Checks {
    /// Assertions, `unwrap`s, `?`s and `#[should_panic]`.
    pub count: usize,
    /// How many of those compare an expression with itself.
    pub self_comparisons: usize,
    /// The names in it, some of which may be helpers that check.
    pub mentions: Vec<String>,
}

impl Checks {
    pub(crate) fn of(block: &syn::Block) -> Checks {
        let mut reader = CheckReader::default();
        reader.visit_block(block);
        Checks { mentions: words(block), ..reader.checks }
    }

    /// For tokens that are not known to be an expression, such as a macro's definition.
    pub(crate) fn guess(node: &impl ToTokens) -> Checks {
        let mentions = words(node);
        let count = mentions.iter().filter(|word| is_check(word)).count();
        Checks { count, self_comparisons: 0, mentions }
    }
}

fn is_check(name: &str) -> bool {
    name.contains("assert")
        || matches!(
            name,
            "panic" | "unreachable" | "unwrap" | "unwrap_err" | "expect" | "expect_err"
        )
}

#[derive(Default)]
struct CheckReader {
    checks: Checks,
    /// What each variable was set to, so that `let a = f(); assert_eq!(a, f())` is seen through.
    values: HashMap<String, String>,
}

impl CheckReader {
    fn value_of(&self, expr: &Expr) -> String {
        if let Expr::MethodCall(call) = expr
            && callee(expr).is_some_and(|name| name == "clone")
        {
            return self.value_of(&call.receiver);
        }
        let spelled = expr.to_token_stream().to_string();
        self.values.get(&spelled).cloned().unwrap_or(spelled)
    }
}

impl Visit<'_> for CheckReader {
    fn visit_local(&mut self, local: &syn::Local) {
        if let (syn::Pat::Ident(name), Some(init)) = (&local.pat, &local.init) {
            // A mutable variable may hold something else by the time that it is checked.
            match name.mutability {
                None => self.values.insert(name.ident.to_string(), self.value_of(&init.expr)),
                Some(_) => self.values.remove(&name.ident.to_string()),
            };
        }
        visit::visit_local(self, local);
    }

    fn visit_expr(&mut self, expr: &Expr) {
        let is_call_that_checks = callee(expr).is_some_and(|name| is_check(&name));
        self.checks.count += usize::from(is_call_that_checks || matches!(expr, Expr::Try(_)));
        visit::visit_expr(self, expr);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        let is_assertion = is_check(&last_name(&call.path));
        self.checks.count += usize::from(is_assertion);
        let Ok(arguments) = call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated)
        else {
            self.checks.count += Checks::guess(&call.tokens).count;
            return;
        };
        let sides = match (arguments.first(), arguments.get(1)) {
            (Some(Expr::Binary(both)), _) if matches!(both.op, syn::BinOp::Eq(_)) => {
                Some((&*both.left, &*both.right))
            }
            (left, right) => left.zip(right),
        };
        let same = sides.is_some_and(|(left, right)| self.value_of(left) == self.value_of(right));
        self.checks.self_comparisons += usize::from(is_assertion && same);
        arguments.iter().for_each(|argument| self.visit_expr(argument));
    }
}

/// The items that stand for one piece of test code. `inherited` covers the `cfg`s above it.
pub(crate) fn items_of(
    item: &syn::Item,
    path: &str,
    line: usize,
    inherited: &str,
) -> Vec<TestItem> {
    let entry = |kind, name: &str, digest, checks| TestItem {
        kind,
        name: format!("{path}{name}"),
        line,
        digest,
        checks,
    };
    let is_public = matches!(
        item.to_token_stream().into_iter().find(|token| matches!(token, TokenTree::Ident(_))),
        Some(TokenTree::Ident(word)) if word == "pub" || word == "impl" || word == "macro_rules"
    );
    let helper = if is_public { TestKind::SharedHelper } else { TestKind::PrivateHelper };
    let helper_named = |name: &str| match name {
        "assert" | "assert_eq" | "assert_ne" | "panic" => TestKind::ShadowedAssertion,
        _ => helper,
    };
    match item {
        syn::Item::Fn(function) => {
            let name = function.sig.ident.to_string();
            let mut checks = Checks::of(&function.block);
            if !attributes::is_test(&function.attrs) {
                return vec![entry(helper, &name, strict_digest(inherited, item), checks)];
            }
            let returns_result = !matches!(function.sig.output, syn::ReturnType::Default);
            let should_panic = attributes::has(&function.attrs, "should_panic");
            checks.count += usize::from(returns_result || should_panic);
            let (attributes, block) = (&function.attrs, &function.block);
            let (inputs, output) = (&function.sig.inputs, &function.sig.output);
            let digest =
                strict_digest(inherited, quote::quote!(#(#attributes)* #inputs #output #block));
            vec![entry(TestKind::Test, &name, digest, checks)]
        }
        // One item for each name, so that importing one more changes none.
        syn::Item::Use(import) => imports(&import.tree, String::new())
            .into_iter()
            .map(|(name, whole)| {
                entry(helper_named(&name), &name, digest(&[inherited, &whole]), Checks::default())
            })
            .collect(),
        _ => {
            let name = match item {
                syn::Item::Macro(definition) => definition.ident.as_ref().map(|i| i.to_string()),
                _ => None,
            };
            let name = name.unwrap_or_default();
            let digest = strict_digest(inherited, item);
            vec![entry(helper_named(&name), &name, digest, Checks::guess(item))]
        }
    }
}

/// Each name that a `use` brings in, with its whole path.
pub(crate) fn imports(tree: &syn::UseTree, prefix: String) -> Vec<(String, String)> {
    use syn::UseTree;
    match tree {
        UseTree::Path(path) => imports(&path.tree, format!("{prefix}{}::", path.ident)),
        UseTree::Group(group) => {
            group.items.iter().flat_map(|tree| imports(tree, prefix.clone())).collect()
        }
        UseTree::Name(name) => vec![(name.ident.to_string(), format!("{prefix}{}", name.ident))],
        UseTree::Rename(name) => {
            vec![(name.rename.to_string(), format!("{prefix}{} as {}", name.ident, name.rename))]
        }
        UseTree::Glob(_) => vec![(String::new(), prefix + "*")],
    }
}

/// The fenced code blocks in Rust doc comments.
pub(crate) fn doc_examples(text: &str) -> Vec<TestItem> {
    let mut examples = Vec::new();
    let mut open: Option<(usize, String)> = None;
    for (at, line) in text.lines().enumerate() {
        let line = line.trim_start();
        let line = line.strip_prefix("///").or(line.strip_prefix("//!")).unwrap_or(line).trim();
        let is_fence = line.starts_with("```") || line.starts_with("~~~");
        match &mut open {
            Some((_, code)) if !is_fence => code.extend([line, "\n"]),
            None if is_fence => open = Some((at + 1, format!("{}\n", &line[3..]))),
            None => {}
            Some(_) => examples.extend(open.take().map(|(line, code)| doc_example(line, &code))),
        }
    }
    examples
}

fn doc_example(line: usize, code: &str) -> TestItem {
    let mentions: Vec<String> = words_in(code).map(str::to_owned).collect();
    let count = mentions.iter().filter(|word| is_check(word) || *word == "should_panic").count();
    let count = count + code.matches('?').count();
    TestItem {
        kind: TestKind::DocExample,
        name: String::new(),
        line,
        digest: digest(&[&code.split_whitespace().collect::<String>()]),
        checks: Checks { count, self_comparisons: 0, mentions },
    }
}
