//! The walker's state, and the steps that all parts of the walk share.

use std::{
    collections::{HashMap, HashSet},
    rc::Rc,
    sync::Arc,
};

use syn::{Attribute, visit::Visit};

use super::{
    findings::{Findings, Module},
    scope::{CodeScope, Scope},
};
use crate::{
    Marker, Obstacle, Options, Skip, SourceFile, Span, Unit, Unmutated, attributes,
    filters::statements::Reader,
    identity::strict_digest,
    inference::Clues,
    lookups::Lookups,
    markers::Markable,
    operators::Ending,
    site::{Presence, Shape, Site},
    syntax::span_of,
};

pub(super) struct Walker<'a, 'b> {
    pub text: &'b str,
    pub options: &'b Options,
    /// The package's own macros that only have the name of a logging macro.
    pub not_logging: &'b [String],
    pub lookups: &'b Lookups,
    /// The file being read, as its parent declared it.
    pub module: &'b Module<'a>,
    pub found: Findings<'a>,
    pub scope: Scope,
    /// For the blocks and arms whose value is `()`, by their `{` or `=>`: what follows them.
    pub endings: HashMap<usize, Ending>,
    /// The ends of the values that are returned, until the walk comes to them.
    pub returned: HashSet<usize>,
    /// The position of each of the file's presence marks.
    pub presences: HashMap<Presence, usize>,
    /// `None` in a file that cannot hold a marker.
    pub markables: Option<Vec<Markable>>,
}

impl<'a, 'b> Walker<'a, 'b> {
    pub fn new(
        module: &'b Module<'a>,
        text: &'b str,
        options: &'b Options,
        not_logging: &'b [String],
        lookups: &'b Lookups,
    ) -> Self {
        let line_ends = text.match_indices('\n').map(|(at, _)| at + 1);
        let file = SourceFile {
            package: module.root.package.clone(),
            root: module.root.path.clone(),
            module: module.inherited.path.clone(),
            edition_2015: module.root.edition_2015,
            line_starts: std::iter::once(0).chain(line_ends).collect(),
            ..SourceFile::default()
        };
        Walker {
            text,
            options,
            not_logging,
            lookups,
            module,
            found: Findings { file, ..Findings::default() },
            scope: Scope { item: module.inherited.clone(), ..Scope::default() },
            endings: HashMap::new(),
            returned: HashSet::new(),
            presences: HashMap::new(),
            markables: if text.contains("mutate:") { Some(Vec::new()) } else { None },
        }
    }

    pub fn file(&mut self, file: &syn::File) {
        let first = file.attrs.iter().find(|attribute| !attribute.path().is_ident("doc"));
        self.apply_attributes(&file.attrs, first.map_or(0, |it| span_of(it).start));
        self.note_condition(0..self.text.len());
        file.items.iter().for_each(|item| self.visit_item(item));
    }

    /// Runs `visit`, then puts the scope back.
    pub fn nested(&mut self, visit: impl FnOnce(&mut Self)) {
        let outer = self.scope.clone();
        visit(self);
        self.scope = outer;
    }

    /// Like [`Walker::nested`], for something that can carry attributes and a marker.
    pub fn attributed(
        &mut self,
        attributes: &[Attribute],
        span: impl Fn() -> Span,
        visit: impl FnOnce(&mut Self),
    ) {
        if let Some(markables) = &mut self.markables {
            let last = attributes.iter().rfind(|a| matches!(a.style, syn::AttrStyle::Outer));
            let attributes_end = last.map_or(0, |attribute| span_of(attribute).end);
            markables.push(Markable { span: span(), attributes_end });
        }
        self.nested(|walker| {
            if let Some(first) = attributes.first() {
                walker.apply_attributes(attributes, first.pound_token.span.byte_range().start);
            }
            if attributes::conditions(attributes).next().is_some() {
                walker.note_condition(span());
            }
            visit(walker);
        });
    }

    fn note_condition(&mut self, span: Span) {
        let features = self.scope.item.features.as_deref().cloned();
        self.found.file.conditional.extend(features.map(|features| (span, features)));
    }

    fn apply_attributes(&mut self, attributes: &[Attribute], at: usize) {
        let Scope { item, macros, code, .. } = &mut self.scope;
        item.is_test |= attributes::is_test_only(attributes);
        for condition in attributes::conditions(attributes) {
            item.cfg_digest = strict_digest(&item.cfg_digest, condition);
            Arc::make_mut(item.features.get_or_insert_default()).add(condition);
            item.beyond_tests.extend(attributes::beyond_tests(condition));
            // A mark cannot repeat a metavariable, which may have no meaning where it stands.
            let span = span_of(condition);
            if matches!(condition.style, syn::AttrStyle::Outer)
                && !self.text[span.clone()].contains('$')
            {
                if let Some((_, conditions)) = &mut macros.holder {
                    conditions.push(span.clone());
                }
                code.conditions.push(span);
            }
        }
        if attributes::is_skipped(attributes) {
            item.skips.push((None, Skip::Attribute));
            self.found.file.markers.push(Marker {
                line: self.found.file.line_of(at),
                family: None,
                reason: "#[mutants::skip]".to_owned(),
                used: true,
                covers: 0..0,
            });
        }
        self.add_exclusions(attributes, at);
        for call in attributes::calls_for_values(attributes) {
            let document = self.included_file(&call);
            self.found.file.documents.extend(document);
        }
    }

    /// Skips the rest of this scope, unless the filter is turned off.
    pub fn filter(&mut self, skip: Skip) {
        if !self.options.filters.is_off(&skip) {
            self.scope.item.skips.push((None, skip));
        }
    }

    pub fn reader(&self) -> Reader<'b> {
        Reader { filters: &self.options.filters, not_logging: self.not_logging }
    }

    /// Adds a unit to the file, and makes it that of the rest of this scope. Gives its position.
    pub fn enter_unit(&mut self, unit: Unit, clues: Clues) -> usize {
        let macros = &self.scope.macros;
        let at = self.found.file.units.len();
        self.found.file.units.push(Unit {
            is_macro: macros.is_inside,
            is_exported: macros.is_exported,
            ..unit
        });
        // A doctest's build leaves no list of what it compiled.
        let marks_outside = macros.is_exported;
        self.scope.code =
            CodeScope { marks_outside, clues: Rc::new(clues), ..CodeScope::default() };
        self.scope.unit = Some(at);
        at
    }

    /// Notes logic that no mutant can be made of.
    pub fn leave_unmutated(&mut self, spans: impl IntoIterator<Item = Span>, obstacle: Obstacle) {
        if !self.scope.item.is_test && self.scope.item.skips.is_empty() {
            let unmutated = spans.into_iter().map(|span| Unmutated { span, obstacle });
            self.found.file.unmutated.extend(unmutated);
        }
    }

    /// Adds a site to the file, with the slots that its shape needs. Gives its position.
    pub fn site(&mut self, span: Span, shape: Shape) -> usize {
        let unit = self.scope.unit.unwrap_or_default();
        let sites = &mut self.found.file.sites;
        let at = sites.len();
        let slots = match &shape {
            Shape::Logic { operators } => operators.clone(),
            _ => Vec::new(),
        };
        sites.push(Site { unit, span, shape });
        sites.extend(slots.into_iter().map(|span| Site { unit, span, shape: Shape::Reserved }));
        at
    }
}
