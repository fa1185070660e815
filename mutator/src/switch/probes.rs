//! Probes: code that never runs, and only has the compiler check some plain edits.

use super::{
    one_line::one_line,
    splice::{Owner, Splices, Text},
    writer::Writer,
};
use crate::{Edit, SourceFile};

impl Writer<'_> {
    /// Checks an edit of code that the compiler evaluates, and that is not switched. For a
    /// constant, it also shows whether the value changes.
    pub(super) fn probe_of_evaluated(&self, index: usize) -> Text {
        let mutant = &self.file.mutants[index];
        let unit = &self.file.units[mutant.unit];
        let own = |text: &str| (text.to_owned(), Owner::Unit(mutant.unit));
        if let Some(function) = &unit.function {
            let body = (self.edited_body(function, mutant), Owner::Mutant(index));
            return vec![own("if false {return "), body, own(";}")];
        }
        let of_type = one_line(unit.value_type.as_deref().unwrap_or_default());
        let old = one_line(&self.file.text[unit.body.clone()]);
        vec![
            own(&format!("{{const __OLD: {of_type} = {old}; const __NEW: {of_type} = ")),
            (format!("({})", self.edited(&unit.body, &mutant.edit)), Owner::Mutant(index)),
            own(";"),
            ("const _: u8 = 1 / (__OLD != __NEW) as u8;".into(), Owner::Sameness(index)),
            own("}"),
        ]
    }

    /// Checks the edits behind some guards. A guard keeps the code that it skips, and the compiler
    /// infers types from that code, so each of these probes is a copy of the body without it:
    ///
    /// ```text
    /// if false {loop {}; return { let mut seen = fresh(); };}
    /// ```
    ///
    /// A copy for each edit would grow with the square of the function, so edits share probes.
    /// Dropping more code never gives the compiler more clues, but it can take away the code that
    /// misses one. So for any two edits, some probe makes the first and not the second. Ten probes
    /// do that for 252 edits.
    pub(super) fn probes_of_guards(&self, unit: usize, mutants: &[usize]) -> Text {
        let mut edits = Vec::from_iter(mutants.iter().map(|at| &self.file.mutants[*at].edit));
        // To the compiler, `true` and `false` for one condition are the same edit.
        edits.dedup_by_key(|edit| edit.span.clone());
        let groups = by_depth(edits).into_iter().flat_map(|level| groups(&level));
        groups.map(|group| (probe(self.file, unit, &group), Owner::Probe(unit))).collect()
    }
}

/// An edit would hide those within the code that it drops, so each depth gets probes of its own.
fn by_depth(mut edits: Vec<&Edit>) -> Vec<Vec<&Edit>> {
    edits.sort_by_key(|edit| (edit.span.start, std::cmp::Reverse(edit.span.end)));
    let mut levels: Vec<Vec<&Edit>> = Vec::new();
    for edit in edits {
        let has_ended = |level: &&mut Vec<&Edit>| {
            level.last().is_some_and(|last| last.span.end <= edit.span.start)
        };
        match levels.iter_mut().find(has_ended) {
            Some(level) => level.push(edit),
            None => levels.push(vec![edit]),
        }
    }
    levels
}

/// The edits of each probe. Every edit goes into another half of the probes, so that no edit's
/// probes are all among those of another.
fn groups<'e>(edits: &[&'e Edit]) -> Vec<Vec<&'e Edit>> {
    let halves = |count: u32| {
        (1..1_u64 << count).filter(move |bits| bits.count_ones() == (count / 2).max(1))
    };
    let mut count = 1;
    while halves(count).count() < edits.len() {
        count += 1;
    }
    let mut groups = vec![Vec::new(); count as usize];
    for (edit, bits) in edits.iter().zip(halves(count)) {
        for (nth, group) in groups.iter_mut().enumerate() {
            if bits & (1 << nth) != 0 {
                group.push(*edit);
            }
        }
    }
    groups
}

/// After `loop {}` the compiler checks the types, and then neither checks borrows nor emits code.
fn probe(file: &SourceFile, at: usize, edits: &[&Edit]) -> String {
    let unit = &file.units[at];
    let mut copy = Splices::default();
    for edit in edits {
        copy.replace(edit.span.clone(), vec![(edit.replacement.clone(), Owner::Probe(at))]);
    }
    let body = match &unit.function {
        Some(function) => format!("{{{}}}", copy.apply(&file.text, function.inside.clone()).0),
        None => copy.apply(&file.text, unit.body.clone()).0,
    };
    let statement = match &unit.value_type {
        Some(value_type) => format!("let _: {value_type} = {body};"),
        None => format!("return {body};"),
    };
    format!("if false {{loop {{}}; {}}}", one_line(&statement))
}
