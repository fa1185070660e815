//! A probe as the search compiles it. Each part that can be left out has lines of its own, so that
//! the line of an error tells which is at fault.

use runner::search::SEARCH_CRATE;

use super::steps::{Manner, Part, Probe, Step};
use crate::{
    code::{Code, Piece},
    hole::Kind,
};

pub(super) struct SearchText<'p> {
    probe: &'p Probe,
    pub text: String,
    /// For each line.
    pub parts: Vec<Part>,
    /// Of the test that takes orders, below the probe's module.
    pub path: String,
}

impl<'p> SearchText<'p> {
    pub fn of(probe: &'p Probe, number: usize) -> SearchText<'p> {
        let (frame, name, driver) =
            (&probe.frame, format!("__mutate_probe_{number}"), format!("__mutate_search_{number}"));
        let mut it =
            SearchText { probe, text: String::new(), parts: Vec::new(), path: driver.clone() };
        if probe.place.new_module.is_some() {
            it.line(Part::Whole, &format!("#[cfg(test)] mod {name} {{ use super::*;"));
            it.path = format!("{name}::{driver}");
        }
        let (conditions, output) = (probe.conditions.concat(), probe.output());
        let of_frame =
            String::from_iter(frame.before_name.lines().filter(|it| it.starts_with("#[cfg(")));
        it.line(Part::Whole, &format!("{conditions}{of_frame}#[test] fn {driver}() {{ {SEARCH_CRATE}::search(|| {{ let _ = {name}(); }}) }}"));
        let returns = output.map(|it| format!(" -> {it}")).unwrap_or_default();
        it.line(
            Part::Whole,
            &format!("{conditions}{}{name}{}{returns} {{", frame.before_name, frame.after_name),
        );
        it.line(
            Part::Whole,
            &String::from_iter(
                probe
                    .imports
                    .iter()
                    .map(|it| &**it)
                    .chain(probe.steps.iter().filter_map(Step::code).flat_map(Code::imports)),
            ),
        );
        probe.working_steps().for_each(|(at, step)| it.step(at, step));
        let open = probe.working_steps().filter(|it| matches!(it.1, Step::Unwrap(..))).count();
        let (end, module) =
            (output.map_or("", |_| "Ok(())"), probe.place.new_module.as_ref().map_or("", |_| "}"));
        it.line(
            Part::Whole,
            &format!(
                "{} {SEARCH_CRATE}::done(); {end} {} {module}",
                "}".repeat(open),
                frame.closing
            ),
        );
        it
    }

    fn step(&mut self, at: usize, step: &Step) {
        let (before, after) = match step {
            Step::Copied(_) => (String::new(), ""),
            Step::Let(name, _) => (format!("let mut {name} ="), ";"),
            Step::Do(_) => ("let _ =".into(), ";"),
            Step::Optional(hole, _) => (format!("if {} {{ let _ =", input(*hole, "false")), "; }"),
            Step::Unwrap(outer, name) => {
                (format!("if let Some(mut {name}) = {outer}.into_iter().next() {{"), "")
            }
            Step::Show(shown) => match shown.manner {
                Manner::Whole => (format!("{SEARCH_CRATE}::show!({at}, &("), "));"),
                Manner::Debug => (format!("{SEARCH_CRATE}::show_part!({at}, ("), "));"),
                Manner::Items => (format!("{SEARCH_CRATE}::show_items!({at}, ("), "));"),
            },
        };
        self.around(Part::Step(at), &before, step.code().unwrap_or(&Code::default()), after);
    }

    fn around(&mut self, part: Part, before: &str, code: &Code, after: &str) {
        let (probe, mut line) = (self.probe, format!("{before} "));
        for piece in &code.0 {
            if let Some(text) = piece.text() {
                line += text;
                continue;
            }
            self.line(part, &std::mem::take(&mut line));
            match piece {
                Piece::Hole(at) => self.hole(*at, part),
                Piece::Either(hole, all) => {
                    self.line(part, &format!("(match {} {{", input(*hole, "0u32")));
                    for (nth, (at, code)) in
                        probe.alternatives(*hole, all).into_iter().enumerate().rev()
                    {
                        let pattern = if nth == 0 { "_ =>".into() } else { format!("{at} =>") };
                        self.around(Part::Alternative(*hole, at), &pattern, code, ",");
                    }
                    self.line(part, "})");
                }
                Piece::Builder(start, setters) => {
                    self.around(part, "({ let mut builder =", start, ";");
                    for setter in setters.iter().filter(|it| probe.has_setter(it)) {
                        let call =
                            if setter.takes_builder { "builder = builder" } else { "builder" };
                        let before = format!("if {} {{ {call}", input(setter.hole, "false"));
                        self.around(Part::Setter(setter.hole), &before, &setter.call, "; }");
                    }
                    self.line(part, "builder })");
                }
                _ => {}
            }
        }
        self.line(part, &(line + after));
    }

    fn hole(&mut self, at: usize, outer: Part) {
        let (hole, list) = (
            &self.probe.holes[at],
            format!("{SEARCH_CRATE}::list({at}, {})", self.probe.holes[at].kind.anchor()),
        );
        match &hole.kind {
            kind if self.probe.broken.contains(&Part::Hole(at)) => {
                self.line(outer, &kind.literal(&hole.initial))
            }
            // A test's `&[1, 2]` may stand where a type has to be sized.
            Kind::Slice(_) if hole.name.is_none() => {
                self.line(Part::Hole(at), &format!("(&{list})"))
            }
            Kind::Slice(_) => self.line(Part::Hole(at), &format!("(&*{list}.leak())")),
            Kind::Vector(_) => self.line(Part::Hole(at), &list),
            kind => self.line(Part::Hole(at), &input(at, &kind.anchor())),
        }
    }

    fn line(&mut self, part: Part, text: &str) {
        self.parts.extend(text.split('\n').map(|_| part));
        self.text.extend([text, "\n"]);
    }
}

fn input(hole: usize, anchor: &str) -> String {
    format!("{SEARCH_CRATE}::input({hole}, {anchor})")
}
