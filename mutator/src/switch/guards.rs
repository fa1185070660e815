//! The text of each kind of guard.
//!
//! Operands are evaluated once, in a `match` head, so that their temporaries live as long as they
//! did. The original comes first, so that a type error lands on the mutant's arm.

use super::{
    splice::{Layer, Owner, Text},
    writer::{Writer, choice, parentheses},
};
use crate::{Edit, Span, site::Shape};

impl Writer<'_> {
    pub(super) fn guard(&mut self, site: usize, mutants: &[usize]) {
        let file = self.file;
        let (span, shape) = (&file.sites[site].span, &file.sites[site].shape);
        let own = |text: &str| vec![(text.to_owned(), Owner::Site(site))];
        let (rt, number) = (self.runtime.clone(), self.first_site + site);
        let pick = format!("{rt}::pick({number})");
        // The arms after the original's. The last takes any choice, so none is left to handle.
        let arms = |code: &dyn Fn(&Edit) -> String, end: &str| -> Text {
            let mut text = Vec::new();
            for &index in mutants {
                let is_last = Some(&index) == mutants.last();
                let pattern = if is_last { "_".to_owned() } else { choice(index).to_string() };
                text.extend(own(&format!(", {pattern} => ")));
                text.push((code(&file.mutants[index].edit), Owner::Mutant(index)));
            }
            text.extend(own(end));
            text
        };
        let (layer, before, after) = match shape {
            Shape::Swap => {
                let after = arms(&|edit| self.edited(span, edit), "})");
                (Layer::Expression, own(&format!("(match {pick} {{0 => ")), after)
            }
            Shape::Link { dot } => {
                let head = format!(",) {{(__0,) => match {pick} {{0 => __0");
                let call = *dot..span.end;
                let after = arms(&|edit| format!("__0{}", self.edited(&call, edit)), "}})");
                self.out.replace(*dot..dot + 1, own(&format!("{head}.")));
                (Layer::Expression, own("(match ("), after)
            }
            Shape::Region { is_block } => {
                let (open, close) = if *is_block { ("{", "}") } else { parentheses(file, span) };
                let after = arms(&|edit| format!("{open}{}{close}", self.edited(span, edit)), "}");
                (
                    Layer::Unit,
                    own(&format!(" match {pick} {{0 => {open}")),
                    [own(close), after].concat(),
                )
            }
            Shape::Pattern { bars, guard } => {
                self.pattern(site, bars, mutants);
                if let Some(guard) = guard {
                    self.out.replace(guard.start..guard.start + "if".len(), Vec::new());
                    self.out.wrap(guard, Layer::Statement, own("&& ("), own(")"));
                }
                (Layer::Range, own(" ref __value if ("), own(")"))
            }
            Shape::Chain { operators } => {
                let spell = |edit: Option<&Edit>| self.spell_chain(operators, edit, "");
                let names: Vec<String> =
                    (0..=operators.len()).map(|at| format!("__{at}")).collect();
                let head = match &operators[..] {
                    [only] => {
                        let symbol = file.text.as_bytes()[only.start];
                        format!("{rt}::operands({number}, {symbol}, &__0, &__1)")
                    }
                    _ => pick,
                };
                let mut after = own(&format!(
                    ") {{({}) => match {head} {{0 => {}",
                    names.join(","),
                    spell(None)
                ));
                after.extend(arms(&|edit| spell(Some(edit)), "}})"));
                operators.iter().for_each(|operator| self.out.replace(operator.clone(), own(",")));
                (Layer::Expression, own("(match ("), after)
            }
            Shape::Comparison { operator } => {
                let spell = |edit: Option<&Edit>| {
                    self.spell_chain(std::slice::from_ref(operator), edit, "*")
                };
                let head = format!("{rt}::operands({number}, 0, __0, __1)");
                let mut after =
                    own(&format!(")) {{(__0,__1) => match {head} {{0 => {}", spell(None)));
                after.extend(arms(&|edit| spell(Some(edit)), "}})"));
                self.out.replace(operator.clone(), own("), &("));
                (Layer::Expression, own("(match (&("), after)
            }
            Shape::Logic { operators } => {
                for (nth, operator) in operators.iter().enumerate() {
                    let (slot, is_or) = (number + 1 + nth, &file.text[operator.clone()] == "||");
                    let text = format!(";}} if __logic.goes_on({slot}, {is_or}) {{__logic.last = ");
                    self.out.replace(operator.clone(), own(&text));
                }
                let before = format!("({{let mut __logic = {rt}::Logic::START; {{__logic.last = ");
                (Layer::Expression, own(&before), own(";} __logic.last})"))
            }
            Shape::Condition => {
                let before = own(&format!("(match {pick} {{0 => {rt}::saw({number}, "));
                (
                    Layer::Condition,
                    before,
                    [own(")"), arms(&|edit| edit.replacement.clone(), "})")].concat(),
                )
            }
            Shape::Unary => {
                let operator = span.start..span.start + 1;
                let after = own(&format!(
                    ") {{(__0,) => match {pick} {{0 => {}__0",
                    &file.text[operator.clone()]
                ));
                self.out.replace(operator, Vec::new());
                (
                    Layer::Expression,
                    own("(match ("),
                    [own(","), after, arms(&|_| "__0".into(), "}})")].concat(),
                )
            }
            Shape::Try => {
                let after = format!(
                    ",) {{(__0,) => if {pick} == 0 {{let mut __1 = {rt}::Attempt({number}, false); \
                     __0?; __1.1 = true;}}}})"
                );
                self.out.replace(span.end - 1..span.end, Vec::new());
                (Layer::Expression, own("(match ("), own(&after))
            }
            Shape::Statement { .. } => {
                (Layer::Statement, own(&format!("if {pick} == 0 {{")), own("}"))
            }
            Shape::Arm { guarded: true } => {
                (Layer::Arm, own(&format!(" {pick} == 0 && (")), own(")"))
            }
            Shape::Arm { guarded: false } => {
                let word = if self.moved_patterns.contains(&span.end) { "&&" } else { "if" };
                (Layer::Arm, Vec::new(), own(&format!(" {word} {pick} == 0")))
            }
            Shape::RangeEnd => {
                (Layer::Range, own(&format!(" {rt}::include_end({number}, ")), own(")"))
            }
            Shape::InclusiveRange => {
                (Layer::Range, own(&format!(" {rt}::exclude_end({number}, ")), own(")"))
            }
            Shape::Entry | Shape::BeforeStatement | Shape::BeforeValue | Shape::Reserved => return,
        };
        self.out.wrap(span, layer, before, after);
    }

    /// Turns each alternative of a pattern into a test, beside those of its mutants.
    fn pattern(&mut self, site: usize, bars: &[Span], mutants: &[usize]) {
        let own = |text: &str| (text.to_owned(), Owner::Site(site));
        let (open, close) = ("match *__value {", " => true, _ => false}");
        let (file, mut rest) = (self.file, mutants);
        for slot in site + 1..=site + 1 + bars.len() {
            let span = &file.sites[slot].span;
            let its = rest.split_off(
                ..rest.partition_point(|at| file.mutants[*at].edit.span.start < span.end),
            );
            let mut after = vec![own(close)];
            for &index in its.unwrap_or_default() {
                after.push(own(&format!(", {} => {open}", choice(index))));
                after.push((self.edited(span, &file.mutants[index].edit), Owner::Mutant(index)));
                after.push(own(close));
            }
            after.push(own(", _ => false}"));
            let before =
                format!("match {}::pick({}) {{0 => {open}", self.runtime, self.first_site + slot);
            self.out.wrap(span, Layer::Expression, vec![own(&before)], after);
        }
        bars.iter().for_each(|bar| self.out.replace(bar.clone(), vec![own("||")]));
    }

    /// A run of operators over its evaluated operands, with one of them edited.
    fn spell_chain(&self, operators: &[Span], edit: Option<&Edit>, deref: &str) -> String {
        let mut text = format!("{deref}__0");
        for (at, operator) in operators.iter().enumerate() {
            let symbol = match edit {
                Some(edit) if edit.span.end == operator.end => {
                    edit.replacement.split_whitespace().last().unwrap_or_default()
                }
                _ => &self.file.text[operator.clone()],
            };
            text += &format!(" {symbol} {deref}__{}", at + 1);
        }
        text
    }
}
