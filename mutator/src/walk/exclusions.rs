//! The mutants that a user has left out by a pattern or by the name of a call.

use regex::Regex;
use syn::{Attribute, Expr};

use super::{scope::Exclusion, walker::Walker};
use crate::{
    Marker, Problem, Skip, attributes,
    filters::foreign_names,
    operators::{Node, Proposal},
    syntax::callee,
};

impl Walker<'_, '_> {
    pub(super) fn add_exclusions(&mut self, attributes: &[Attribute], at: usize) {
        for written in attributes::excluded_patterns(attributes) {
            let line = self.found.file.line_of(at);
            let fault = match written.as_deref().map(Regex::new) {
                Some(Ok(pattern)) => {
                    let markers = &mut self.found.file.markers;
                    let reason = format!("#[mutants::exclude_re({:?})]", pattern.as_str());
                    self.scope
                        .item
                        .exclusions
                        .push(Exclusion { pattern, marker: Some(markers.len()) });
                    markers.push(Marker { line, family: None, reason, used: false, covers: 0..0 });
                    continue;
                }
                Some(Err(error)) => format!("`#[mutants::exclude_re]` has a bad pattern: {error}"),
                // The pattern may be a metavariable.
                None if self.scope.macros.is_inside => continue,
                None => "`#[mutants::exclude_re]` takes one string".to_owned(),
            };
            let name = self.found.file.name.clone();
            self.found.problems.push(Problem::BadMarker { name, line, fault });
        }
    }

    /// For a `mod name;`, whose mutants are found only later.
    pub(super) fn count_exclusions_as_used(&mut self) {
        for marker in self.scope.item.exclusions.iter().filter_map(|it| it.marker) {
            self.found.file.markers[marker].used = true;
        }
    }

    /// Notes every pattern that matches, and gives the skip of the first.
    pub(super) fn exclusion_of(&mut self, node: Node, proposal: &Proposal) -> Option<Skip> {
        let (stored, item) = (&self.options.filters.cargo_mutants_patterns, &self.scope.item);
        if stored.is_empty() && item.exclusions.is_empty() {
            return None;
        }
        let function = self.scope.foreign_path.trim_end_matches("::");
        let (at, name) = foreign_names::of_mutant(node, proposal, function, self.text);
        let file = &mut self.found.file;
        let line = file.line_of(at);
        let column = self.text[file.line_starts[line - 1]..at].chars().count() + 1;
        let name = format!("{}:{line}:{column}: {name}", file.name);

        let mut skips = Vec::new();
        for exclusion in item.exclusions.iter().filter(|it| it.pattern.is_match(&name)) {
            exclusion.marker.into_iter().for_each(|marker| file.markers[marker].used = true);
            skips.push(Skip::Pattern(exclusion.pattern.to_string()));
        }
        for at in stored.matches(&name) {
            let skip = Skip::by_stored_pattern(&stored.patterns()[at]);
            file.note_used(&skip);
            skips.push(skip);
        }
        skips.into_iter().next()
    }

    /// Skips the rest of this scope, if `skip-calls` names what `call` calls.
    pub(super) fn exclude_call(&mut self, call: &Expr) {
        if let Some(name) = callee(call)
            && self.options.filters.calls.contains(&name)
        {
            let skip = Skip::by_call(&name);
            self.found.file.note_used(&skip);
            self.scope.item.skips.push((None, skip));
        }
    }
}
