//! Takes apart what `Debug` has written.

use mutator::is_in_word;

/// A deeper value is taken as one piece of text.
const DEEPEST: usize = 40;

#[derive(Debug, Default)]
pub(super) struct Node<'t> {
    pub text: &'t str,
    /// What stands before its brackets: `Some` in `Some(1)`. All of it, if it has none.
    pub name: &'t str,
    /// Each with the name of its field, if it has one.
    pub items: Vec<(&'t str, Node<'t>)>,
}

impl<'t> Node<'t> {
    pub fn parse(text: &'t str) -> Node<'t> {
        Node::at_depth(text, 0)
    }

    fn at_depth(text: &'t str, depth: usize) -> Node<'t> {
        let (text, is_word) = (text.trim(), |it: &str| it.chars().all(is_in_word));
        let opening = text
            .find(['(', '[', '{'])
            .filter(|at| is_word(text[..*at].trim_end()) && depth < DEEPEST);
        let Some((at, inner)) =
            opening.and_then(|at| Some((at, text[at + 1..].strip_suffix([')', ']', '}'])?)))
        else {
            return Node { text, name: text, items: Vec::new() };
        };
        let item =
            |item: &'t str| match item.split_once(": ").filter(|(name, _)| is_word(name.trim())) {
                Some((name, value)) => (name.trim(), Node::at_depth(value, depth + 1)),
                None => ("", Node::at_depth(item, depth + 1)),
            };
        Node {
            text,
            name: text[..at].trim_end(),
            items: split(inner).into_iter().map(item).collect(),
        }
    }

    pub fn item(&self, at: usize) -> Option<&Node<'t>> {
        self.items.get(at).map(|it| &it.1)
    }

    /// The positions of the items that differ, or of all if there is nothing to compare with.
    pub fn differing<'n>(
        &'n self,
        other: Option<&'n Node>,
    ) -> impl Iterator<Item = (usize, &'n Node<'t>, Option<&'n Node<'n>>)> {
        let all = self
            .items
            .iter()
            .enumerate()
            .map(move |(at, it)| (at, &it.1, other.and_then(|it| it.item(at))));
        all.filter(|(_, own, other)| other.is_none_or(|it| it.text != own.text))
    }
}

/// At the commas that lie in no brackets and no quotes.
fn split(list: &str) -> Vec<&str> {
    let (mut items, mut start, mut depth, mut quote, mut is_escaped) =
        (Vec::new(), 0, 0, None, false);
    for (at, character) in list.char_indices() {
        match (quote, character) {
            _ if std::mem::take(&mut is_escaped) => {}
            (Some(_), '\\') => is_escaped = true,
            (Some(open), _) => quote = Some(open).filter(|it| *it != character),
            (None, '"' | '\'') => quote = Some(character),
            (None, '(' | '[' | '{') => depth += 1,
            (None, ')' | ']' | '}') => depth -= 1,
            (None, ',') if depth == 0 => {
                items.push(&list[std::mem::replace(&mut start, at + 1)..at])
            }
            _ => {}
        }
    }
    items.extend(Some(&list[start..]).filter(|it| !it.trim().is_empty()));
    items
}

#[test]
fn brackets_and_commas_in_quotes_are_text() {
    let node = Node::parse(r#"Pair { left: Some(("a, \"(", ',')), right: [] }"#);
    assert_eq!((node.name, node.items[0].0, node.items[1].1.text), ("Pair", "left", "[]"));
    let tuple = node.item(0).unwrap().item(0).unwrap();
    assert_eq!(Vec::from_iter(tuple.items.iter().map(|it| it.1.text)), [r#""a, \"(""#, "','"]);
    assert!(tuple.item(0).unwrap().items.is_empty());
}
