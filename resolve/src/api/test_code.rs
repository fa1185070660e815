//! Takes a test apart: its frame, its statements, and the values that they check.

use mutator::SourceFile;
use syn::{Expr, Stmt, spanned::Spanned, visit::Visit};

use super::{
    declare::{Declared, conditions, spot_after},
    inference::type_of,
    items::{Frame, Local, Role, Statement, Subject, Test},
    literals::{arguments, fragments, macro_name, mentions},
    ty::Ty,
    typing::{Typing, names},
};

/// They turn a value into what an assertion wants, and so tell less than the value itself.
const SUMMARIES: [&str; 14] = [
    "unwrap",
    "unwrap_err",
    "expect",
    "expect_err",
    "is_ok",
    "is_err",
    "is_some",
    "is_none",
    "is_empty",
    "to_string",
    "contains",
    "starts_with",
    "ends_with",
    "as_str",
];

pub(super) fn of_function(
    typing: Typing,
    file: &SourceFile,
    declared: &Declared<syn::ItemFn>,
) -> Option<Test> {
    let syn::ItemFn { attrs, sig, block, .. } = &declared.item;
    let marker =
        attrs.iter().find(|it| names(it.path()).last().is_some_and(|it| it.ends_with("test")))?;
    let is_usual = sig.inputs.is_empty() && !attrs.iter().any(|it| it.path().is_ident("ignore"));
    let lines = conditions(attrs).into_iter().chain(marker.span().source_text());
    let frame = Frame {
        before_name: String::from_iter(lines.map(|it| it + "\n"))
            + if sig.asyncness.is_some() { "async fn " } else { "fn " },
        output: if let syn::ReturnType::Type(_, it) = &sig.output {
            it.span().source_text()
        } else {
            None
        },
        is_async: sig.asyncness.is_some(),
        ..Frame::plain()
    };
    Some(Test {
        name: sig.ident.to_string(),
        module: declared.module,
        file: declared.file,
        end: spot_after(file, &declared.item),
        frame: Some(frame).filter(|_| is_usual),
        parameters: Vec::new(),
        statements: statements(typing, file, block, Vec::new()),
        mentions: mentions(block),
    })
}

/// A macro that takes a name may make a test, and has its code if it takes a closure too.
pub(super) fn of_macro(
    typing: Typing,
    file: &SourceFile,
    declared: &Declared<syn::ItemMacro>,
) -> Option<Test> {
    let (call, whole) = (&declared.item.mac, declared.item.span().byte_range());
    let proc_macro2::TokenTree::Ident(name) = call.tokens.clone().into_iter().next()? else {
        return None;
    };
    let mut test = Test {
        name: name.to_string(),
        module: declared.module,
        file: declared.file,
        end: spot_after(file, &declared.item),
        frame: None,
        parameters: Vec::new(),
        statements: Vec::new(),
        mentions: mentions(&call.tokens),
    };
    if let [_, Expr::Closure(closure)] = &arguments(call)[..]
        && let Expr::Block(body) = &*closure.body
    {
        let (name, braces) = (name.span().byte_range(), body.block.span().byte_range());
        let text =
            |from: usize, to: usize| file.text.get(from..to).map(|it| it.replace("\r\n", "\n"));
        let conditions =
            String::from_iter(conditions(&declared.item.attrs).into_iter().map(|it| it + "\n"));
        test.frame = Some(Frame {
            before_name: conditions + &text(call.span().byte_range().start, name.start)?,
            after_name: text(name.end, braces.start)?.trim_end().into(),
            closing: text(braces.end - 1, whole.end)?,
            ..Frame::plain()
        });
        test.parameters =
            closure.inputs.iter().flat_map(|it| bound_by(typing, it, Ty::Unknown)).collect();
        test.statements = statements(typing, file, &body.block, test.parameters.clone());
    }
    Some(test)
}

fn statements(
    typing: Typing,
    file: &SourceFile,
    block: &syn::Block,
    mut locals: Vec<Local>,
) -> Vec<Statement> {
    let mut all = Vec::new();
    for written in &block.stmts {
        let (role, binds, checked) = match written {
            Stmt::Item(syn::Item::Use(_)) => (Role::Import, Vec::new(), Vec::new()),
            Stmt::Item(item) => (Role::Binding, Vec::from_iter(declared_by(item)), Vec::new()),
            Stmt::Local(it) => {
                let ty = it.init.as_ref().map(|it| type_of(typing, &locals, &it.expr));
                (Role::Binding, bound_by(typing, &it.pat, ty.unwrap_or_default()), Vec::new())
            }
            Stmt::Macro(syn::StmtMacro { mac, .. })
            | Stmt::Expr(Expr::Macro(syn::ExprMacro { mac, .. }), _) => match checked_by(mac) {
                Some(checked) => (Role::Assertion, Vec::new(), checked),
                None => (Role::Other, Vec::new(), Vec::new()),
            },
            Stmt::Expr(expr, _) => {
                (Role::Other, Vec::new(), Vec::from_iter(Some(expr.clone()).filter(is_call)))
            }
        };
        let subject = |expr: &Expr| Subject {
            text: fragments(&file.text, expr.span().byte_range(), |holes| holes.visit_expr(expr)),
            words: mentions(expr).words,
            ty: type_of(typing, &locals, expr),
            is_call: is_call(expr),
            name: last_name(expr),
        };
        // One below a `cfg` would need that too.
        let is_plain = !file.text[written.span().byte_range()].starts_with('#');
        let subjects = checked
            .iter()
            .filter(|_| is_plain)
            .map(without_summaries)
            .filter(|it| !is_constant(it))
            .map(subject)
            .collect();
        let mut text =
            fragments(&file.text, written.span().byte_range(), |holes| holes.visit_stmt(written));
        if matches!(written, Stmt::Expr(expr, None) if is_call(expr) || matches!(expr, Expr::Macro(_)))
        {
            text.push(super::items::Fragment::Text(";".into()));
        }
        locals.extend(binds.iter().cloned());
        all.push(Statement { role, text, binds, words: mentions(written).words, subjects });
    }
    all
}

fn declared_by(item: &syn::Item) -> Option<Local> {
    use syn::Item;
    let name =
        match item {
            Item::Fn(it) => &it.sig.ident,
            Item::Const(syn::ItemConst { ident, .. })
            | Item::Static(syn::ItemStatic { ident, .. }) => ident,
            Item::Struct(syn::ItemStruct { ident, .. })
            | Item::Enum(syn::ItemEnum { ident, .. }) => ident,
            _ => return None,
        };
    Some(Local { name: name.to_string(), ty: Ty::Unknown, is_mutable: false })
}

fn bound_by(typing: Typing, pattern: &syn::Pat, ty: Ty) -> Vec<Local> {
    struct Names(Vec<Local>);
    impl Visit<'_> for Names {
        fn visit_pat_ident(&mut self, it: &syn::PatIdent) {
            self.0.push(Local {
                name: it.ident.to_string(),
                ty: Ty::Unknown,
                is_mutable: it.mutability.is_some(),
            });
        }
    }
    let mut names = Names(Vec::new());
    match pattern {
        syn::Pat::Type(it) => return bound_by(typing, &it.pat, typing.ty(&it.ty)),
        _ => names.visit_pat(pattern),
    }
    if let (syn::Pat::Ident(_), [only]) = (pattern, &mut names.0[..]) {
        only.ty = ty;
    }
    names.0
}

/// `None` for a macro that is no assertion.
fn checked_by(call: &syn::Macro) -> Option<Vec<Expr>> {
    let (name, mut given) = (macro_name(call), arguments(call));
    let compares =
        ["eq", "ne", "eqnice", "equal"].iter().any(|it| name.split('_').any(|word| word == *it));
    if !compares && !name.contains("assert") {
        return None;
    }
    given.truncate(if compares { 2 } else { 1 });
    Some(given.into_iter().flat_map(operands).collect())
}

fn operands(condition: Expr) -> Vec<Expr> {
    match condition {
        Expr::Unary(it) if matches!(it.op, syn::UnOp::Not(_)) => operands(*it.expr),
        Expr::Binary(it) if matches!(it.op, syn::BinOp::Eq(_) | syn::BinOp::Ne(_)) => {
            vec![*it.left, *it.right]
        }
        Expr::Macro(it) if macro_name(&it.mac) == "matches" => {
            let first = |input: syn::parse::ParseStream| {
                Ok((input.parse::<Expr>()?, input.parse::<proc_macro2::TokenStream>()?).0)
            };
            Vec::from_iter(it.mac.parse_body_with(first).ok())
        }
        other => vec![other],
    }
}

fn without_summaries(expr: &Expr) -> &Expr {
    match expr {
        Expr::MethodCall(it) if SUMMARIES.iter().any(|name| it.method == name) => {
            without_summaries(&it.receiver)
        }
        Expr::Reference(it) => without_summaries(&it.expr),
        _ => expr,
    }
}

fn is_call(expr: &Expr) -> bool {
    matches!(expr, Expr::Call(_) | Expr::MethodCall(_) | Expr::Await(_) | Expr::Try(_))
}

/// It is what a test expects, and runs none of the project's code.
fn is_constant(expr: &Expr) -> bool {
    let is_capital = |expr: &Expr| last_name(expr).starts_with(char::is_uppercase);
    match expr {
        Expr::Path(_) => is_capital(expr),
        Expr::Call(it) => is_capital(&it.func) || mentions(&it.func).words.contains("String"),
        Expr::MethodCall(it) => {
            ["into", "to_owned", "to_vec"].iter().any(|name| it.method == name)
                && is_constant(&it.receiver)
        }
        Expr::Unary(it) => is_constant(&it.expr),
        Expr::Macro(it) => macro_name(&it.mac) != "format",
        Expr::Binary(it) => is_constant(&it.left) && is_constant(&it.right),
        Expr::Field(_) | Expr::Index(_) | Expr::Await(_) | Expr::Try(_) | Expr::Paren(_) => false,
        Expr::Tuple(it) => it.elems.iter().all(is_constant),
        _ => true,
    }
}

fn last_name(expr: &Expr) -> String {
    match expr {
        Expr::Path(it) => names(&it.path).pop().unwrap_or_default(),
        Expr::MethodCall(it)
            if ["collect", "unwrap", "clone"].iter().any(|name| it.method == name) =>
        {
            last_name(&it.receiver)
        }
        Expr::MethodCall(it) => it.method.to_string(),
        Expr::Field(syn::ExprField { member: syn::Member::Named(name), .. }) => name.to_string(),
        Expr::Call(syn::ExprCall { func: inner, .. })
        | Expr::Field(syn::ExprField { base: inner, .. })
        | Expr::Await(syn::ExprAwait { base: inner, .. })
        | Expr::Try(syn::ExprTry { expr: inner, .. })
        | Expr::Index(syn::ExprIndex { expr: inner, .. }) => last_name(inner),
        _ => String::new(),
    }
}
