//! Puts the switchable text together: each unit's marks, probes and entry, and then the guards.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    board::{Form, Switchboard},
    one_line::one_line,
    splice::{Layer, Owner, Splices, Text},
    writer::{RUNTIME_CRATE, Writer, add_tick, choice, parentheses},
};
use crate::{
    mutant::Placement,
    site::Shape,
    source::{Function, Returns},
};

impl Switchboard<'_> {
    /// The switchable text. Compile errors are blamed against the latest one.
    pub fn render(&mut self) -> String {
        let (text, layout) = self.splices().apply(&self.file.text, 0..self.file.text.len());
        self.layout = layout;
        // Copies are tokenized anew, and their spans would pile up on this thread.
        proc_macro2::extra::invalidate_current_thread_spans();
        text
    }

    fn splices(&self) -> Splices {
        let file = self.file;
        let mut by_site: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        let mut copied = vec![Vec::new(); file.units.len()];
        let mut probed = copied.clone();
        let mut anchors = BTreeSet::new();
        for (index, mutant) in file.mutants.iter().enumerate() {
            match (&self.forms[index], mutant.placement) {
                (Form::Guard, Placement::Guard { site, .. }) => {
                    by_site.entry(site).or_default().push(index)
                }
                (Form::Probe, _) => probed[mutant.unit].push(index),
                (Form::Value, _) if file.units[mutant.unit].is_comparable => {
                    probed[mutant.unit].push(index)
                }
                (Form::Copy, _) => {
                    match mutant.region {
                        Some(site) => by_site.entry(site).or_default().push(index),
                        None => copied[mutant.unit].push(index),
                    }
                    anchors.extend(if self.reports { Some(mutant.anchor) } else { None });
                }
                _ => {}
            }
        }

        let mut writer = self.writer();
        for (unit, marks) in self.presence_marks(&mut writer.out).into_iter().enumerate() {
            if self.is_marked(unit) {
                let mut opening = vec![(marks, Owner::Unit(unit))];
                opening.extend(
                    probed[unit].iter().flat_map(|index| writer.probe_of_evaluated(*index)),
                );
                opening.extend(writer.probes_of_guards(unit, &self.probed_guards(unit)));
                let copies = if self.calls_runtime { Some(&copied[unit]) } else { None };
                writer.unit(unit, opening, copies);
            }
        }
        self.switched_values().iter().for_each(|it| writer.value(it));
        anchors.into_iter().for_each(|site| writer.anchor(site));
        for site in by_site.keys().map(|site| &file.sites[*site]) {
            if matches!(site.shape, Shape::Pattern { .. }) {
                writer.moved_patterns.insert(site.span.end);
            }
        }
        by_site.into_iter().for_each(|(site, mutants)| writer.guard(site, &mutants));
        writer.ticks.iter().for_each(|tick| add_tick(&mut writer.out, file, &writer.runtime, tick));
        writer.out
    }

    fn writer(&self) -> Writer<'_> {
        let root = if self.file.edition_2015 { "" } else { "::" };
        let mut ticks = Vec::from_iter(&self.file.ticks);
        ticks.retain(|tick| self.reports && self.is_marked(tick.unit));
        ticks.sort_by_key(|tick| tick.span.start);
        Writer {
            file: self.file,
            runtime: format!("{root}{RUNTIME_CRATE}"),
            first_site: self.first_site,
            reports: self.reports,
            ticks,
            moved_patterns: BTreeSet::new(),
            out: Splices::default(),
        }
    }

    /// Gives the marks that stand within each unit, and writes the others to `out`.
    fn presence_marks(&self, out: &mut Splices) -> Vec<String> {
        let file = self.file;
        let mut within = vec![String::new(); file.units.len()];
        for (at, presence) in file.presences.iter().enumerate() {
            if !self.is_marked(presence.unit) {
                continue;
            }
            let conditions =
                presence.conditions.iter().map(|span| one_line(&file.text[span.clone()]));
            let (conditions, name) = (conditions.collect::<String>(), file.presence_name(at));
            let mark =
                format!("{conditions}{}let _ = option_env!(\"{name}\");", presence.beyond_tests);
            match presence.outside {
                Some(end) => {
                    let item = (format!("const _: () = {{{mark}}};"), Owner::Unit(presence.unit));
                    out.insert(end, Layer::Unit, vec![item]);
                }
                None => within[presence.unit] += &mark,
            }
        }
        within
    }
}

impl Writer<'_> {
    /// `copies` is `None` where the text must not call the runtime.
    fn unit(&mut self, at: usize, marks: Text, copies: Option<&Vec<usize>>) {
        let unit = &self.file.units[at];
        let own = |text: &str| (text.to_owned(), Owner::Unit(at));
        match (&unit.function, unit.entry.zip(copies)) {
            (None, _) if marks.iter().all(|(text, _)| text.is_empty()) => {}
            (None, _) if let Some(opening) = unit.opening => {
                self.out.insert(opening, Layer::Unit, marks)
            }
            (None, _) => {
                let (open, close) = parentheses(self.file, &unit.body);
                let before = [vec![own("{")], marks, vec![own(open)]].concat();
                self.out.wrap(&unit.body, Layer::Unit, before, vec![own(close), own("}")]);
            }
            (Some(function), entry) => {
                if !function.has_braces {
                    self.out.insert(unit.body.start, Layer::Unit, vec![own("{")]);
                    self.out.wrap(&unit.body, Layer::Unit, Vec::new(), vec![own("}")]);
                }
                if function.is_proc_macro && function.has_braces && entry.is_some() {
                    let opening =
                        format!("{}::expansion(|| -> ::proc_macro::TokenStream {{", self.runtime);
                    self.out.insert(function.inside.start, Layer::Unit, vec![own(&opening)]);
                    self.out.insert(function.inside.end, Layer::Unit, vec![own("})")]);
                }
                self.out.insert(function.inside.start, Layer::Unit, marks);
                if let Some((site, copies)) = entry {
                    self.entry(at, function, site, copies);
                }
            }
        }
    }

    fn entry(&mut self, unit: usize, function: &Function, site: usize, copies: &[usize]) {
        let own = |text: String| (text, Owner::Unit(unit));
        let (rt, inside) = (&self.runtime, &function.inside);
        if let Some(keyword) = &function.const_keyword {
            self.out.replace(keyword.clone(), Vec::new());
        }
        // Such a function would be inlined into each copy of each caller, with all of its own copies.
        if let (Some(always), true) = (&function.always_inlined, self.reports) {
            self.out.replace(always.clone(), vec![own(" ".repeat(always.len()))]);
        }
        let call = if self.reports { "enter" } else { "pick" };
        let enter = format!("{rt}::{call}({})", self.first_site + site);
        let body_of = |index: usize| {
            (self.edited_body(function, &self.file.mutants[index]), Owner::Mutant(index))
        };
        let mut text = Vec::new();
        if copies.is_empty() {
            text.extend(if self.reports { Some(own(format!("{enter};"))) } else { None });
        } else if matches!(function.returns, Returns::Iterator | Returns::HeldIterator) {
            // What goes before and after a body, to give it the type that all the bodies share.
            let side = |name: &str| match function.returns {
                Returns::Iterator => (format!("{rt}::Either::{name}("), ")".to_owned()),
                _ => ("(".to_owned(), format!(").map({rt}::Either::{name})")),
            };
            let (mutant, original) = (side("Mutant"), side("Original"));
            text.push(own(format!("let __choice = {enter};")));
            for &index in copies {
                text.extend([
                    own(format!("if __choice == {} {{{}", choice(index), mutant.0)),
                    body_of(index),
                    own(format!("{}}} else {{{}", mutant.1, original.0)),
                ]);
            }
            text.push(own("{".into()));
            let close = format!("{}}}", original.1).repeat(copies.len());
            let close = vec![own(format!("}}{close}"))];
            if function.has_braces {
                self.out.insert(inside.end, Layer::Expression, close);
            } else {
                self.out.wrap(inside, Layer::Expression, Vec::new(), close);
            }
        } else {
            text.push(own(format!("match {enter} {{")));
            for &index in copies {
                text.extend([
                    own(format!("{} => return ", choice(index))),
                    body_of(index),
                    own(",".into()),
                ]);
            }
            text.push(own("_ => {}};".into()));
        }
        self.out.insert(inside.start, Layer::Unit, text);
    }

    fn anchor(&mut self, site: usize) {
        let place = &self.file.sites[site];
        let own = |text: String| vec![(text, Owner::Unit(place.unit))];
        let mark = format!("{}::pick({});", self.runtime, self.first_site + site);
        match place.shape {
            Shape::BeforeStatement => self.out.insert(place.span.start, Layer::Anchor, own(mark)),
            Shape::BeforeValue => {
                let (open, close) = parentheses(self.file, &place.span);
                self.out.wrap(
                    &place.span,
                    Layer::Anchor,
                    own(format!("{{{mark}{open}")),
                    own(format!("{close}}}")),
                );
            }
            _ => {}
        }
    }
}
