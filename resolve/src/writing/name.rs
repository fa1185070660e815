//! Names a test by what it calls, and by its input or what it checks.

use std::collections::BTreeSet;

use heck::ToSnakeCase;
use runner::search::messages::Value;

use crate::{
    assertion::choice::Assertion,
    hole::Kind,
    probe::steps::{Input, Probe},
};

const LONGEST: usize = 70;
const SYMBOLS: &str = " space \tTab \nnewline \rcarriage_return \0nul !bang \"quote #hash $dollar %percent &ampersand \
    'apostrophe (open_paren )close_paren *star +plus ,comma -dash .dot /slash :colon ;semicolon <less =equals >greater \
    ?question_mark @at [open_bracket \\backslash ]close_bracket ^caret _underscore `backtick {open_brace |bar \
    }close_brace ~tilde";

/// The best comes first. `words` are the public fields that the lines of its mutants name.
pub(super) fn candidates(
    probe: &Probe,
    cases: &[(&Input, &Assertion)],
    words: &[String],
) -> Vec<String> {
    let stem = probe.stem.to_snake_case();
    let is_news = |it: &&String| !it.is_empty() && !stem.contains(*it);
    let topics = BTreeSet::from_iter(cases.iter().map(|it| it.1.topic.to_snake_case()));
    let topic = topics.first().filter(|it| topics.len() == 1 && is_news(it));
    let word = words
        .iter()
        .filter(is_news)
        .filter(|it| Some(*it) != topic)
        .max_by_key(|word| words.iter().filter(|it| it == word).count());
    let input = if let [(input, it)] = cases { described(probe, input, it.step()) } else { None };
    let with = |format: &str, part: Option<&String>| part.map(|it| format.replace("{}", it));
    let endings = match topic.map(String::as_str) {
        Some(topic) if topic.starts_with("fails_") => vec![Some(topic.into())],
        name if cases.iter().all(|it| it.1.is_of_error) => vec![
            with(if name == Some("message") { "error_{}" } else { "fails_with_{}" }, topic),
            with("rejects_{}", input.as_ref().map(|it| &it.1)),
            with("rejects_bad_{}", word),
            Some("rejects_bad_input".into()),
        ],
        _ => {
            let about = topic.map(|it| format!("{it}_")).unwrap_or_default();
            let more =
                [input.map(|(word, what)| format!("{word}_{what}")), with("depends_on_{}", word)];
            let last =
                topic.cloned().unwrap_or(if cases.len() > 1 { "edge_cases" } else { "" }.into());
            more.into_iter()
                .map(|it| Some(about.clone() + &it?))
                .chain([Some(last), Some(about.clone() + "edge_case")])
                .collect()
        }
    };
    let all = Vec::from_iter(
        endings
            .into_iter()
            .flatten()
            .map(|it| format!("{stem}_{it}").trim_end_matches('_').to_owned()),
    );
    let last = all.last().cloned().unwrap_or_default();
    let examples = cases.iter().filter_map(|(input, it)| described(probe, input, it.step()));
    let all = [all, examples.map(|(_, what)| format!("{last}_like_{what}")).collect()].concat();
    let fitting = all
        .into_iter()
        .filter(|it| it.len() <= LONGEST && syn::parse_str::<syn::Ident>(it).is_ok());
    fitting.chain((2..1000).map(|nth| format!("{last}_{nth}"))).collect()
}

/// With the word that leads to it. `None` if it takes many words.
fn described(probe: &Probe, input: &Input, step: usize) -> Option<(&'static str, String)> {
    let active = probe.holes_of(input, |at| at == step || probe.shown(at).is_none());
    let data = Vec::from_iter(
        active
            .into_iter()
            .filter(|at| !matches!(probe.holes[*at].kind, Kind::Choice(_) | Kind::Bool)),
    );
    let is_zero = |at: &&usize| input[**at] == Value::Whole(0);
    if data.len() > 1 && data.iter().all(|at| is_zero(&at)) {
        return Some(("at", "zero".into()));
    }
    let mut parts = Vec::new();
    for at in data.iter().filter(|at| data.len() == 1 || data.len() <= 3 && !is_zero(at)) {
        let (hole, value) = (&probe.holes[*at], &input[*at]);
        let name = hole
            .name
            .as_deref()
            .filter(|it| it.len() > 1 && *it != "value" && !it.starts_with(char::is_numeric));
        parts.push(match (&hole.kind, value) {
            (Kind::Whole(_) | Kind::Real(_), _) => {
                let literal = hole
                    .kind
                    .literal(value)
                    .replace(" - ", "_minus_")
                    .replace('-', "minus_")
                    .replace('_', " ");
                let literal = literal
                    .rsplit("::")
                    .next()?
                    .replace(".0", "")
                    .replace('.', " point ")
                    .to_snake_case();
                name.map_or(literal.clone(), |name| format!("{name}_{literal}"))
            }
            (_, Value::Whole(it)) => spelled(&char::from_u32(*it as u32)?.to_string())?,
            (_, Value::Text(text)) => spelled(text)?,
            (_, Value::Bytes(bytes)) => spelled(&String::from_utf8_lossy(bytes))?,
            (_, Value::List(items)) => {
                format!("{}_item{}", items.len(), if items.len() == 1 { "" } else { "s" })
            }
            (_, Value::Real(_)) => return None,
        });
    }
    let is_number =
        data.iter().all(|at| matches!(probe.holes[*at].kind, Kind::Whole(_) | Kind::Real(_)));
    Some((if is_number { "at" } else { "of" }, parts.join("_and_")))
        .filter(|it| (1..=34).contains(&it.1.len()))
}

fn spelled(text: &str) -> Option<String> {
    let symbol = |it: char| match it {
        ' ' => Some("space"),
        _ if !it.is_ascii() => Some("non_ascii"),
        _ => {
            SYMBOLS.split(' ').skip(2).find_map(|entry| entry.strip_prefix(it)).or(Some("control"))
        }
    };
    let mut words = Vec::new();
    for part in text.split_inclusive(|it: char| !it.is_ascii_alphanumeric()) {
        let word = part.trim_end_matches(|it: char| !it.is_ascii_alphanumeric());
        words.extend(
            Some(word)
                .filter(|it| !it.is_empty())
                .into_iter()
                .chain(part[word.len()..].chars().filter_map(symbol)),
        );
    }
    match words.len() {
        0 => Some("empty".into()),
        1..=3 => Some(words.join("_").to_lowercase()),
        _ => None,
    }
}

#[test]
fn a_short_text_is_spelled_out() {
    let all = ["", "a\\", "1 \t", "é", "a.b.c"].map(spelled);
    let expected =
        [Some("empty"), Some("a_backslash"), Some("1_space_tab"), Some("non_ascii"), None];
    assert_eq!(all, expected.map(|it| it.map(String::from)));
}
