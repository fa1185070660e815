//! Whether a body already gives a value, in any spelling. Both are known to have the same type.
//!
//! ```text
//! 0u8                       is   0
//! return "".to_string();    is   String::new()
//! Ok(Default::default())    is   Ok(())
//! ```

use syn::{Expr, ExprCall, Lit, Stmt, UnOp};

use crate::{
    filters::statements::is_empty,
    syntax::{compact, macro_arguments, variant_of},
    tokens::last_name,
};

/// The standard types whose `new()` is their default.
#[rustfmt::skip]
const EMPTY_WHEN_NEW: [&str; 11] = [
    "String", "Vec", "VecDeque", "LinkedList", "BinaryHeap", "HashMap", "HashSet", "BTreeMap",
    "BTreeSet", "PathBuf", "OsString",
];
/// Those whose default is `new` of the default.
const HOLDERS: [&str; 7] = ["Box", "Rc", "Arc", "Cell", "RefCell", "Mutex", "RwLock"];

/// What a comparison takes for granted.
#[derive(Clone, Copy, Default)]
pub(super) struct Assuming<'a> {
    /// This type derives its `Default`.
    pub derived: Option<&'a str>,
    /// `with_capacity(n)` is as good as `new()`.
    pub any_capacity: bool,
}

impl Assuming<'_> {
    /// Whether these statements do nothing but give `new`.
    pub fn gives(self, statements: &[&Stmt], new: &Expr) -> bool {
        match statements {
            [] => is_empty(new),
            [Stmt::Expr(Expr::Return(jump), _)] => match &jump.expr {
                Some(old) => self.is_same(old, new),
                None => is_empty(new),
            },
            [Stmt::Expr(old, None)] => self.is_same(old, new),
            [Stmt::Macro(call)] if call.semi_token.is_none() => self
                .is_same(&syn::ExprMacro { attrs: Vec::new(), mac: call.mac.clone() }.into(), new),
            _ => false,
        }
    }

    fn is_same(self, old: &Expr, new: &Expr) -> bool {
        let (old, new) = (bare(old), bare(new));
        let are_same = |old: Vec<&Expr>, new: Vec<&Expr>| {
            old.len() == new.len() && old.iter().zip(new).all(|(old, new)| self.is_same(old, new))
        };
        if self.is_default(old)
            && (self.is_default(new) || text(new).is_some_and(|it| it.is_empty()))
        {
            return true;
        }
        match (old, new) {
            _ if let Some(new) = text(new) => text(old) == Some(new),
            _ if let Some(new) = number(new) => number(old) == Some(new),
            _ if is_empty_iterator(new) => is_empty_iterator(old),
            _ if let Some(new) = referent(new) => {
                referent(old).is_some_and(|old| self.is_same(old, new))
            }
            (Expr::Call(one), Expr::Call(other)) if constructor(old).is_some() => {
                constructor(old) == constructor(new)
                    && are_same(one.args.iter().collect(), other.args.iter().collect())
            }
            (Expr::Tuple(old), Expr::Tuple(new)) => {
                are_same(old.elems.iter().collect(), new.elems.iter().collect())
            }
            (Expr::Repeat(old), Expr::Repeat(new)) => self.is_same(&old.expr, &new.expr),
            (Expr::Array(old), Expr::Repeat(new)) => {
                old.elems.iter().all(|old| self.is_same(old, &new.expr))
            }
            _ if let Some((old, new)) = elements(old).zip(elements(new)) => {
                are_same(old.iter().collect(), new.iter().collect())
            }
            (Expr::Lit(old), Expr::Lit(new)) => match (&old.lit, &new.lit) {
                (Lit::Bool(old), Lit::Bool(new)) => old.value == new.value,
                (Lit::Char(old), Lit::Char(new)) => old.value() == new.value(),
                _ => false,
            },
            _ => false,
        }
    }

    fn is_default(self, expr: &Expr) -> bool {
        let expr = bare(expr);
        let is_derived = |path: &syn::Path| {
            self.derived.is_some_and(|name| path.is_ident("Self") || last_name(path) == name)
        };
        // The type of a field is not the one that is known to derive its default.
        let in_field = Assuming { derived: None, ..self };
        match expr {
            _ if let Some(number) = number(expr) => number == 0.0_f64.to_bits(),
            Expr::Lit(literal) => match &literal.lit {
                Lit::Bool(value) => !value.value,
                Lit::Char(value) => value.value() == '\0',
                Lit::Str(value) => value.value().is_empty(),
                Lit::ByteStr(value) => value.value().is_empty(),
                _ => false,
            },
            Expr::Path(named) => {
                is_derived(&named.path)
                    || matches!(
                        owner_and_name(&named.path).each_ref().map(String::as_str),
                        ["" | "Option", "None"] | [_, "PhantomData"] | ["Duration", "ZERO"]
                    )
            }
            Expr::Tuple(tuple) => tuple.elems.iter().all(|it| self.is_default(it)),
            Expr::Array(array) => array.elems.iter().all(|it| self.is_default(it)),
            Expr::Repeat(array) => self.is_default(&array.expr),
            Expr::Reference(_) => is_empty_list(expr),
            Expr::Macro(_) => elements(expr).is_some_and(|all| all.is_empty()),
            Expr::Struct(value) if is_derived(&value.path) => {
                let base = value.rest.as_deref().into_iter();
                value.fields.iter().map(|it| &it.expr).chain(base).all(|it| in_field.is_default(it))
            }
            Expr::Call(call) => match &*call.func {
                Expr::Path(named) if is_derived(&named.path) => {
                    call.args.iter().all(|it| in_field.is_default(it))
                }
                _ => self.makes_default(expr, call),
            },
            // `"".into()` may be of a type with any default.
            Expr::MethodCall(call) => match call.method.to_string().as_str() {
                "to_string" | "to_owned" => text(expr).is_some_and(|it| it.is_empty()),
                "to_vec" | "as_slice" => is_empty_list(&call.receiver),
                _ => false,
            },
            _ => false,
        }
    }

    fn makes_default(self, whole: &Expr, call: &ExprCall) -> bool {
        let Some([owner, name]) = callee(call) else { return false };
        let is_collection = EMPTY_WHEN_NEW.contains(&owner.as_str());
        match (name.as_str(), call.args.first()) {
            // A function of that name with no type before it can give anything.
            ("default", None) => {
                matches!(&*call.func, Expr::Path(it) if it.qself.is_some())
                    || owner.starts_with(char::is_uppercase)
                    || is_primitive(&owner)
            }
            ("new", None) => is_collection,
            ("new", Some(inner)) => HOLDERS.contains(&owner.as_str()) && self.is_default(inner),
            ("with_capacity", Some(size)) => {
                is_collection && (self.any_capacity || self.is_default(size))
            }
            _ => text(whole).is_some_and(|it| it.is_empty()),
        }
    }
}

fn is_primitive(name: &str) -> bool {
    let width = name.strip_prefix(['u', 'i', 'f']);
    matches!(name, "bool" | "char")
        || matches!(width, Some("8" | "16" | "32" | "64" | "128" | "size"))
}

/// Without what only wraps it.
fn bare(expr: &Expr) -> &Expr {
    match expr {
        Expr::Paren(inner) => bare(&inner.expr),
        Expr::Return(syn::ExprReturn { expr: Some(inner), .. }) => bare(inner),
        Expr::Block(syn::ExprBlock { block, .. }) | Expr::Const(syn::ExprConst { block, .. })
            if let [Stmt::Expr(inner, None)] = &block.stmts[..] =>
        {
            bare(inner)
        }
        Expr::Index(index) if compact(&index.index) == ".." => bare(&index.expr),
        _ => expr,
    }
}

/// The last two names of a path. The first is empty if there is only one.
fn owner_and_name(path: &syn::Path) -> [String; 2] {
    let owner = path.segments.iter().nth_back(1).map(|it| it.ident.to_string());
    [owner.unwrap_or_default(), last_name(path)]
}

fn callee(call: &ExprCall) -> Option<[String; 2]> {
    match &*call.func {
        Expr::Path(function) => Some(owner_and_name(&function.path)),
        _ => None,
    }
}

/// `Some`, `Ok`, or the pointer whose `new` is called.
fn constructor(expr: &Expr) -> Option<&'static str> {
    let Expr::Call(call) = expr else { return None };
    let [owner, name] = callee(call)?;
    variant_of(expr).or(HOLDERS.into_iter().find(|it| *it == owner && name == "new"))
}

/// What `&x` or `Box::leak(Box::new(x))` points at.
fn referent(expr: &Expr) -> Option<&Expr> {
    match expr {
        Expr::Reference(borrow) => Some(&borrow.expr),
        Expr::Call(leak) if callee(leak)? == ["Box", "leak"] => match leak.args.first()? {
            boxed @ Expr::Call(new) if constructor(boxed) == Some("Box") => new.args.first(),
            _ => None,
        },
        _ => None,
    }
}

/// The bits of its value as a float, so that `-0.0` is not `0.0`.
fn number(expr: &Expr) -> Option<u64> {
    let value: f64 = match bare(expr) {
        Expr::Lit(literal) => match &literal.lit {
            Lit::Int(value) => value.base10_digits().parse().ok()?,
            Lit::Float(value) => value.base10_digits().parse().ok()?,
            Lit::Byte(value) => value.value().into(),
            _ => return None,
        },
        Expr::Unary(unary) if matches!(unary.op, UnOp::Neg(_)) => {
            -f64::from_bits(number(&unary.expr)?)
        }
        // Only these two are the same in every type.
        Expr::Cast(cast) if matches!(bare(&cast.expr), Expr::Lit(_)) => {
            let inner = number(&cast.expr)?;
            return [0.0, 1.0].map(f64::to_bits).into_iter().find(|it| *it == inner);
        }
        Expr::Path(named) => match owner_and_name(&named.path).each_ref().map(String::as_str) {
            ["u8" | "u16" | "u32" | "u64" | "u128" | "usize", "MIN"] => 0.0,
            _ => return None,
        },
        _ => return None,
    };
    Some(value.to_bits())
}

/// The content of a string, whatever it has been converted to.
fn text(expr: &Expr) -> Option<String> {
    match bare(expr) {
        Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. }) => Some(text.value()),
        Expr::MethodCall(call) => match call.method.to_string().as_str() {
            "into" | "to_string" | "to_owned" => text(&call.receiver),
            _ => None,
        },
        Expr::Call(call) => match callee(call)?.each_ref().map(String::as_str) {
            ["String", "new" | "default"] => Some(String::new()),
            ["String" | "Cow", "from"] | ["Cow", "Borrowed" | "Owned"] => text(call.args.first()?),
            _ => None,
        },
        _ => None,
    }
}

/// Those of a `vec![..]`.
fn elements(expr: &Expr) -> Option<Vec<Expr>> {
    match expr {
        Expr::Macro(call) if last_name(&call.mac.path) == "vec" => macro_arguments(&call.mac),
        _ => None,
    }
}

fn is_empty_list(expr: &Expr) -> bool {
    match bare(expr) {
        Expr::Reference(borrow) => is_empty_list(&borrow.expr),
        Expr::Array(array) => array.elems.is_empty(),
        Expr::Call(call) => callee(call).is_some_and(|it| it == ["Vec", "new"]),
        other => elements(other).is_some_and(|all| all.is_empty()),
    }
}

fn is_empty_iterator(expr: &Expr) -> bool {
    match bare(expr) {
        Expr::Call(call) => {
            callee(call).is_some_and(|it| it == ["iter", "empty"] || it == ["", "empty"])
        }
        Expr::MethodCall(call) => match call.method.to_string().as_str() {
            "iter" | "into_iter" => {
                is_empty_list(&call.receiver) || compact(&call.receiver) == "None"
            }
            "copied" | "cloned" => is_empty_iterator(&call.receiver),
            _ => false,
        },
        _ => false,
    }
}
