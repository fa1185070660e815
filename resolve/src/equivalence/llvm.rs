//! Reads LLVM's code, and spells each function so that two which do the same look the same.

use std::{
    collections::{HashMap, HashSet},
    sync::LazyLock,
};

use regex::Regex;

static TOKEN: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r#"[%@c]?"[^"]*"|[%@][-\w.$]+|[-\w.+$]+|#\d+|;.*|\S"#).ok());
/// What the optimiser knows of a value. Code without such a promise does the same.
const PROMISES: [&str; 19] = [
    "nsw",
    "nuw",
    "nusw",
    "exact",
    "disjoint",
    "samesign",
    "nneg",
    "inbounds",
    "noundef",
    "nonnull",
    "noalias",
    "readonly",
    "tail",
    "notail",
    "range",
    "captures",
    "initializes",
    "dereferenceable",
    "dereferenceable_or_null",
];
const HINTS: [&str; 3] = ["@llvm.assume", "@llvm.lifetime.", "@llvm.experimental.noalias."];
/// They have no effect, and cannot trap.
const PURE: [&str; 11] = [
    "icmp",
    "and",
    "or",
    "xor",
    "add",
    "sub",
    "select",
    "zext",
    "trunc",
    "ptrtoint",
    "getelementptr",
];
const COMMUTATIVE: [&str; 15] = [
    "add",
    "mul",
    "and",
    "or",
    "xor",
    "eq",
    "ne",
    "@llvm.umin.",
    "@llvm.umax.",
    "@llvm.smin.",
    "@llvm.smax.",
    "@llvm.uadd.",
    "@llvm.sadd.",
    "@llvm.umul.",
    "@llvm.smul.",
];

#[derive(Default)]
pub(super) struct Module<'t> {
    /// By name, with its `@`.
    pub symbols: HashMap<&'t str, Symbol<'t>>,
    types: HashSet<&'t str>,
}

pub(super) enum Symbol<'t> {
    /// Its first line, and the others.
    Function(&'t str, Vec<&'t str>),
    Alias(&'t str),
    /// From its type on.
    Constant(Vec<&'t str>),
    Variable,
}

pub(super) fn tokens(line: &str) -> Vec<&str> {
    let all = TOKEN.iter().flat_map(|it| it.find_iter(line)).map(|it| it.as_str());
    let mut all = Vec::from_iter(all.take_while(|it| !it.starts_with([';', '!'])));
    all.pop_if(|it| *it == ",");
    all
}

impl<'t> Module<'t> {
    pub fn parse(text: &'t str) -> Module<'t> {
        let (mut module, mut lines) = (Module::default(), text.lines());
        while let Some(line) = lines.next() {
            if !line.starts_with(['@', '%']) && !line.starts_with("define ") {
                continue;
            }
            let all = tokens(line);
            let kind = all.iter().position(|it| {
                ["define", "type", "alias", "external", "constant", "global"].contains(it)
            });
            let (Some(kind), Some(name)) =
                (kind, all.iter().find(|it| it.starts_with('@')).or(all.first()))
            else {
                continue;
            };
            let symbol = match all[kind] {
                "define" => {
                    Symbol::Function(line, lines.by_ref().take_while(|it| *it != "}").collect())
                }
                "alias" => Symbol::Alias(all[all.len() - 1]),
                "constant" => Symbol::Constant(all[kind + 1..].into()),
                "global" => Symbol::Variable,
                _ => {
                    module.types.insert(all[0]);
                    continue;
                }
            };
            module.symbols.insert(name, symbol);
        }
        module
    }

    /// All that a symbol leads to, itself among them.
    pub fn closure(&self, symbol: &'t str) -> HashSet<&'t str> {
        let (mut all, mut waiting) = (HashSet::new(), vec![symbol]);
        while let Some(name) = waiting.pop() {
            let used = match self.symbols.get(name).filter(|_| all.insert(name)) {
                Some(Symbol::Function(_, lines)) => {
                    lines.iter().filter(|it| it.contains('@')).flat_map(|it| tokens(it)).collect()
                }
                Some(Symbol::Alias(other)) => vec![*other],
                Some(Symbol::Constant(all)) => all.clone(),
                Some(Symbol::Variable) | None => Vec::new(),
            };
            waiting.extend(used.into_iter().filter(|it| it.starts_with('@')));
        }
        all
    }

    /// Each line's tokens, with a number for each local name.
    pub fn spelled(&self, head: &'t str, lines: &[&'t str]) -> Vec<Vec<String>> {
        let is_hint =
            |line: &Vec<&str>| line.iter().any(|it| HINTS.iter().any(|hint| it.starts_with(hint)));
        let mut lines = Vec::from_iter(
            lines
                .iter()
                .map(|it| without_promises(tokens(it)))
                .filter(|it| !it.is_empty() && !is_hint(it)),
        );
        drop_unused(&mut lines);
        let parameters =
            tokens(head).into_iter().filter(|it| it.starts_with('%') && !self.types.contains(it));
        let defined =
            lines.iter().filter(|it| matches!(it.get(1), Some(&"=" | &":"))).map(|it| it[0]);
        let numbers: HashMap<&str, usize> =
            parameters.chain(defined).map(|it| it.trim_start_matches('%')).zip(0..).collect();
        let spell = |line: &Vec<&str>| {
            let is_label = line.get(1) == Some(&":");
            let token = |it: &&str| match numbers.get(it.trim_start_matches('%')) {
                Some(number) if is_label || it.starts_with('%') && !self.types.contains(it) => {
                    format!("%{number}")
                }
                _ => it.to_string(),
            };
            in_order(line.iter().map(token).collect())
        };
        lines.iter().map(spell).collect()
    }
}

fn without_promises(all: Vec<&str>) -> Vec<&str> {
    let (mut kept, mut rest) = (Vec::new(), all.iter().copied().peekable());
    while let Some(token) = rest.next() {
        if !PROMISES.contains(&token) || rest.peek() == Some(&":") {
            kept.extend(Some(token).filter(|it| !it.starts_with('#')));
        } else if PROMISES[14..].contains(&token) && rest.next_if_eq(&"(").is_some() {
            let mut depth = 1;
            rest.find(|it| {
                depth += i32::from(*it == "(") - i32::from(*it == ")");
                depth == 0
            });
        }
    }
    kept
}

/// What only a hint has used.
fn drop_unused(lines: &mut Vec<Vec<&str>>) {
    loop {
        let (count, used) = (
            lines.len(),
            HashSet::<&str>::from_iter(lines.iter().flat_map(|it| &it[1..]).copied()),
        );
        lines.retain(|it| {
            !(it.get(2).is_some_and(|it| PURE.contains(it))
                && it[1] == "="
                && !used.contains(it[0]))
        });
        if lines.len() == count {
            return;
        }
    }
}

/// Sorts two operands whose order does not matter, in `%x = add i8 A, B` and in `call i8 @f(i8 A, i8 B)`.
fn in_order(mut line: Vec<String>) -> Vec<String> {
    let is_commutative = |it: &String| {
        COMMUTATIVE.iter().any(|name| it == name || name.starts_with('@') && it.starts_with(name))
    };
    let (end, commas) = (line.len(), line.iter().filter(|it| *it == ",").count());
    let operands = match line.iter().position(is_commutative) {
        Some(at) if commas == 1 && at + 5 == end && line[end - 2] == "," => {
            Some((end - 3, end - 1))
        }
        Some(at) if at + 8 == end && line[end - 4] == "," => Some((end - 5, end - 2)),
        _ => None,
    };
    if let Some((left, right)) = operands.filter(|(left, right)| line[*left] > line[*right]) {
        line.swap(left, right);
    }
    line
}
