//! Guesses the type of an expression in a test, from the signatures of what it calls.

use syn::Expr;

use super::{
    items::{Def, Local},
    resolver::resolve,
    ty::Ty,
    typing::{Typing, names},
};

pub(super) fn type_of(typing: Typing, locals: &[Local], expr: &Expr) -> Ty {
    let inner = |expr| type_of(typing, locals, expr);
    let content = |ty: Ty| ty.content().cloned().unwrap_or_default();
    let method = |owner: &Ty, name: &str| {
        let mut all = typing.api.functions_of(owner.own()?);
        all.find(|(_, it)| it.name == name).map(|(_, it)| it.output.clone())
    };
    match expr {
        Expr::Paren(syn::ExprParen { expr, .. })
        | Expr::Await(syn::ExprAwait { base: expr, .. }) => inner(expr),
        Expr::Reference(it) => Ty::Ref(inner(&it.expr).into()),
        Expr::Try(it) => content(inner(&it.expr)),
        Expr::Struct(it) => typing.path(&it.path),
        Expr::Path(it) => locals
            .iter()
            .rfind(|local| it.path.is_ident(&local.name))
            .map(|it| it.ty.clone())
            .unwrap_or_default(),
        Expr::MethodCall(it) => match (&*it.method.to_string(), inner(&it.receiver)) {
            ("unwrap" | "expect", receiver) => content(receiver),
            ("clone", receiver) => receiver,
            ("parse", _)
                if let Some(syn::GenericArgument::Type(ty)) =
                    it.turbofish.as_ref().and_then(|it| it.args.first()) =>
            {
                Ty::Other("Result".into(), vec![typing.ty(ty)])
            }
            (name, receiver) => method(&receiver, name).unwrap_or_default(),
        },
        Expr::Call(call) if let Expr::Path(callee) = &*call.func => {
            let found = resolve(typing.api, typing.module, &names(&callee.path));
            let mut outer = callee.path.clone();
            let name =
                outer.segments.pop().map(|it| it.value().ident.to_string()).unwrap_or_default();
            match (found.first(), typing.path(&outer)) {
                (Some(Def::Function(at)), _) => typing.api.functions[*at].output.clone(),
                (_, owner @ Ty::Own(..)) => method(&owner, &name).unwrap_or(owner),
                _ => Ty::Unknown,
            }
        }
        _ => Ty::Unknown,
    }
}
