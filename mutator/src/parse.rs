//! Text to tokens, with offsets into the file as it is on disk, within stated limits.

use proc_macro2::{Delimiter, Ident, LexError, Punct, Spacing, TokenStream, TokenTree};

use crate::{
    ParseError,
    limits::{MAX_FILE_BYTES, STACK_BYTES},
    macros::repair::{List, UNREAD, repaired},
    nesting,
    tokens::{is_punct, refilled},
};

/// On a thread that has room for any syntax tree within the limits.
pub fn on_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> std::io::Result<T> {
    std::thread::scope(|scope| {
        let thread =
            std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work)?;
        Ok(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

pub(crate) fn read(path: &camino::Utf8Path) -> Result<String, ParseError> {
    if path.metadata()?.len() > MAX_FILE_BYTES {
        return Err(ParseError::TooLarge);
    }
    Ok(std::fs::read_to_string(path)?)
}

pub(crate) fn tokenize(text: &str, edition_2015: bool) -> Result<TokenStream, ParseError> {
    let tokens = lex(text).map_err(syn::Error::from)?;
    nesting::height(tokens.clone(), 0)?;
    Ok(if edition_2015 { modernize(tokens, false) } else { tokens })
}

/// A file's tokens, with no byte-order mark or `#!` line.
pub(crate) fn lex(text: &str) -> Result<TokenStream, LexError> {
    // Blanking keeps every offset, where stripping would shift them.
    let code = text.trim_start_matches('\u{feff}');
    let is_shebang = code.strip_prefix("#!").is_some_and(|s| !s.trim_start().starts_with('['));
    let code = if is_shebang { &code[code.find('\n').unwrap_or(code.len())..] } else { code };
    (" ".repeat(text.len() - code.len()) + code).parse()
}

pub(crate) fn tree<T: syn::parse::Parse>(tokens: &TokenStream) -> Result<T, ParseError> {
    let respelled = |error| syn::parse2(add_dyn(tokens.clone())).map_err(|_| error);
    Ok(syn::parse2(tokens.clone()).or_else(respelled)?)
}

/// An item or a statement that does not parse costs only itself, if any item of the file does.
pub(crate) fn file(tokens: &TokenStream) -> Result<syn::File, ParseError> {
    tree(tokens).or_else(|error| {
        let is_read = |item: &syn::Item| !matches!(item, syn::Item::Macro(it) if it.mac.path.is_ident(UNREAD));
        let file = syn::parse2::<syn::File>(repaired(add_dyn(tokens.clone()), List::Items)).ok();
        file.filter(|file| file.items.iter().any(is_read)).ok_or(error)
    })
}

/// Editions 2015 and 2018 allow `&Fn()` and `Box<Fn()>`, which syn reads only with a `dyn`.
fn add_dyn(tokens: TokenStream) -> TokenStream {
    let mut out: Vec<TokenTree> = Vec::new();
    let mut in_alias = false;
    for mut token in tokens {
        let starts_type = match &out[..] {
            [.., quote, _] if is_punct(Some(quote), '\'') => true,
            [.., TokenTree::Ident(word)] => word == "mut" || word == "const",
            [.., last] if is_punct(Some(last), '=') => in_alias,
            before => is_punct(before.last(), '&') || is_punct(before.last(), '<'),
        };
        match &mut token {
            TokenTree::Ident(name)
                if starts_type && ["Fn", "FnMut", "FnOnce"].iter().any(|f| name == f) =>
            {
                out.push(Ident::new("dyn", name.span()).into());
            }
            TokenTree::Ident(word) => in_alias |= word == "type",
            TokenTree::Punct(punct) => in_alias &= punct.as_char() != ';',
            TokenTree::Group(group) => *group = refilled(group, add_dyn(group.stream())),
            _ => {}
        }
        out.push(token);
    }
    out.into_iter().collect()
}

/// Respells what only edition 2015 allows: later keywords as names, and unnamed parameters.
fn modernize(tokens: TokenStream, in_trait: bool) -> TokenStream {
    let mut tokens = tokens.into_iter().peekable();
    let mut out = Vec::new();
    let (mut trait_ahead, mut parameters_ahead, mut angles) = (false, false, 0);
    while let Some(token) = tokens.next() {
        let respelled = match token {
            TokenTree::Ident(word) => {
                trait_ahead |= word == "trait";
                let next_is_word = matches!(tokens.peek(), Some(TokenTree::Ident(_)));
                if in_trait && word == "fn" && next_is_word {
                    (parameters_ahead, angles) = (true, 0);
                }
                let starts_type = match tokens.peek() {
                    Some(TokenTree::Ident(next)) => next != "as" && next != "in" && next != "else",
                    Some(TokenTree::Group(next)) => next.delimiter() == Delimiter::Parenthesis,
                    next => is_punct(next, '\''),
                };
                match word.to_string().as_str() {
                    "dyn" if starts_type => word.into(),
                    name @ ("async" | "await" | "try" | "dyn") => {
                        Ident::new_raw(name, word.span()).into()
                    }
                    _ => word.into(),
                }
            }
            TokenTree::Group(group) => {
                let is_block = group.delimiter() == Delimiter::Brace;
                let mut inner = modernize(group.stream(), is_block && trait_ahead);
                trait_ahead &= !is_block;
                if parameters_ahead && angles == 0 {
                    parameters_ahead = false;
                    inner = name_parameters(inner);
                }
                refilled(&group, inner).into()
            }
            other => {
                angles += angle_step(out.last(), &other);
                other
            }
        };
        out.push(respelled);
    }
    out.into_iter().collect()
}

fn name_parameters(parameters: TokenStream) -> TokenStream {
    let tokens: Vec<TokenTree> = parameters.into_iter().collect();
    let (mut out, mut start, mut angles) = (Vec::new(), 0, 0);
    for at in 0..tokens.len() {
        angles += angle_step(tokens[..at].last(), &tokens[at]);
        if at + 1 < tokens.len() && !(angles == 0 && is_punct(tokens.get(at), ',')) {
            continue;
        }
        let parameter = &tokens[start..=at];
        let colons = parameter.iter().filter(|token| is_punct(Some(token), ':')).count();
        let is_self = parameter.iter().any(|t| matches!(t, TokenTree::Ident(w) if w == "self"));
        // A path's colons come in pairs.
        if colons % 2 == 0 && !is_self {
            out.push(Ident::new("_", parameter[0].span()).into());
            out.push(Punct::new(':', Spacing::Alone).into());
        }
        out.extend_from_slice(parameter);
        start = at + 1;
    }
    out.into_iter().collect()
}

fn angle_step(before: Option<&TokenTree>, token: &TokenTree) -> i32 {
    let closes = is_punct(Some(token), '>') && !is_punct(before, '-');
    i32::from(is_punct(Some(token), '<')) - i32::from(closes)
}
