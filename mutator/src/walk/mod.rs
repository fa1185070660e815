//! One pass over a file. It keeps track of where it is, and lets the operators propose.

mod captures;
mod code;
mod items;
mod locals;
mod macros;
mod modules;

use std::{
    collections::{HashMap, HashSet},
    rc::Rc,
};

use camino::Utf8Path;
use syn::{Attribute, visit::Visit};

use self::captures::Captures;
pub(crate) use self::{
    code::Ending,
    locals::{Locals, Typing},
    modules::Module,
};
use crate::{
    Change, Edit, Family, Mutant, Options, ParseError, Problem, RootKind, Skip, SourceFile, Span,
    attributes,
    const_use::{self, ConstUse},
    identity::{Context, digest, essence},
    inventory,
    limits::Nesting,
    markers::{self, Node},
    mutant::Placement,
    parse,
    shape::{Draft, Record},
    source::{Presence, Shape, Site},
    syntax::{excerpt, span_of},
};

/// What one file holds, before the files are put together.
#[derive(Default)]
pub(crate) struct Findings<'a> {
    pub file: SourceFile,
    pub modules: Vec<Module<'a>>,
    pub problems: Vec<Problem>,
    pub const_use: ConstUse,
    /// Names of types, each with whether this file may give it a `Default`.
    pub types: Vec<(String, bool)>,
    pub records: Vec<Record>,
}

pub(crate) fn read<'a>(
    module: &Module<'a>,
    path: &Utf8Path,
    name: &str,
    options: &Options,
) -> Result<Findings<'a>, ParseError> {
    let text = parse::read(path)?;
    let tokens = parse::tokenize(&text, module.root.edition_2015)?;
    let mut walker = Walker::new(module, &text, options);
    if is_generated(&text) {
        walker.filter(Skip::GENERATED);
    }
    if module.is_expression {
        let value = parse::tree(&tokens)?;
        Nesting::check(|nesting| nesting.visit_expr(&value))?;
        walker.constant("", &value);
    } else {
        let file = parse::tree(&tokens)?;
        Nesting::check(|nesting| nesting.visit_file(&file))?;
        walker.file(&file);
    }
    let Walker { mut found, nodes, .. } = walker;
    found.file.tests.extend(inventory::doc_examples(&text));
    const_use::in_doc_examples(&text, &mut found.const_use.evaluated);
    found.file.mutants.sort_by_key(|mutant| (mutant.edit.span.start, mutant.edit.span.end));
    (found.file.path, found.file.name, found.file.text) = (path.to_owned(), name.to_owned(), text);
    if let Some(nodes) = nodes {
        apply_markers(&mut found, tokens, nodes);
    }
    // Only now, so that a marker for a family that this run leaves out still counts as used.
    found.file.mutants.retain(|mutant| options.families.contains(&mutant.family));
    Ok(found)
}

fn is_generated(text: &str) -> bool {
    let mut lines = text.trim_start_matches('\u{feff}').lines().take(5).map(str::trim_start);
    lines.any(|line| line.starts_with(['/', '*', '#']) && line.contains("@generated"))
}

fn apply_markers(found: &mut Findings, tokens: proc_macro2::TokenStream, nodes: Vec<Node>) {
    let (mut markers, faults) = markers::find(&found.file, tokens, nodes);
    markers::skip(&mut markers, &mut found.file.mutants);
    for marker in &mut markers {
        for module in found.modules.iter_mut().filter(|m| marker.covers.contains(&m.declared_at)) {
            module.skips.push((marker.family, Skip::Marker(marker.reason.clone())));
            marker.used = true;
        }
    }
    found.file.markers.append(&mut markers);
    let name = &found.file.name;
    let bad = |(line, fault)| Problem::BadMarker { name: name.clone(), line, fault };
    found.problems.extend(faults.into_iter().map(bad));
}

pub(crate) struct Walker<'a, 'b> {
    pub text: &'b str,
    options: &'b Options,
    /// The file being read, as its parent declared it.
    module: &'b Module<'a>,
    found: Findings<'a>,
    pub scope: Scope,
    pub locals: Locals,
    /// For blocks whose value is `()`, by their start: what follows their last statement.
    pub unit_blocks: HashMap<usize, Ending>,
    /// Edits to range patterns that an earlier arm hides, by their start and their step.
    pub shadowed: HashSet<(usize, i8)>,
    /// The position of each of the file's presence marks.
    presences: HashMap<Presence, usize>,
    /// Kept only for a file that may hold a marker.
    nodes: Option<Vec<Node>>,
}

/// Where the walk is. Each level changes what it needs, and the rest is inherited.
#[derive(Clone, Default)]
pub(crate) struct Scope {
    /// The path of the enclosing module, type or function, ending in `::`.
    path: String,
    /// The type of the enclosing `impl`.
    pub self_type: Option<String>,
    /// The inline modules around this point, as folders.
    folder: Option<camino::Utf8PathBuf>,
    is_test: bool,
    /// A digest of the `cfg`s above, which can switch a test off.
    inherited: String,
    /// Those `cfg`s above that `test` can satisfy, as attributes with `test` taken for false.
    beyond_tests: String,
    skips: Vec<(Option<Family>, Skip)>,
    unit: Option<usize>,
    anchor: usize,
    conditions: Vec<Span>,
    /// The best that a mutant here can get, where that is not a guard.
    limit: Option<Placement>,
    /// The compiler evaluates this code.
    evaluated: bool,
    /// Code that gets no mutant.
    spared: Option<Span>,
    pub in_closure: bool,
    /// Of the closures and async blocks around this point, the outermost first.
    captures: Vec<Rc<Captures>>,
    /// Under a `&` or a cast, where a constant expression is not the same behind a guard.
    pub borrowed: bool,
}

/// An operator's suggestion.
pub(crate) struct Proposal {
    pub family: Family,
    pub edit: Edit,
    pub description: String,
    pub context: Context,
    pub placement: Placement,
    pub change: Change,
    pub drops_inference: bool,
    pub needs_default: Option<String>,
}

impl Proposal {
    pub fn new(family: Family, edit: Edit, description: String, context: &Context) -> Proposal {
        Proposal {
            family,
            edit,
            description,
            context: context.clone(),
            placement: Placement::Copy,
            change: Change::Unknown,
            drops_inference: false,
            needs_default: None,
        }
    }

    pub fn placed(self, placement: Placement) -> Proposal {
        Proposal { placement, ..self }
    }

    pub fn changing(self, change: Change) -> Proposal {
        Proposal { change, ..self }
    }
}

impl<'a, 'b> Walker<'a, 'b> {
    fn new(module: &'b Module<'a>, text: &'b str, options: &'b Options) -> Self {
        let line_ends = text.match_indices('\n').map(|(at, _)| at + 1);
        let file = SourceFile {
            package: module.root.package.clone(),
            edition_2015: module.root.edition_2015,
            line_starts: std::iter::once(0).chain(line_ends).collect(),
            ..SourceFile::default()
        };
        let scope = Scope {
            path: module.path.clone(),
            is_test: module.is_test,
            inherited: module.inherited.clone(),
            beyond_tests: module.beyond_tests.clone(),
            skips: module.skips.clone(),
            ..Scope::default()
        };
        Walker {
            text,
            options,
            module,
            found: Findings { file, ..Findings::default() },
            scope,
            locals: Locals::default(),
            unit_blocks: HashMap::new(),
            shadowed: HashSet::new(),
            presences: HashMap::new(),
            nodes: text.contains("mutate:").then(Vec::new),
        }
    }

    fn file(&mut self, file: &syn::File) {
        self.take_on(&file.attrs, 0);
        file.items.iter().for_each(|item| self.visit_item(item));
    }

    /// Runs `visit`, then puts the scope back.
    pub fn nested(&mut self, visit: impl FnOnce(&mut Self)) {
        let outer = self.scope.clone();
        visit(self);
        self.scope = outer;
    }

    /// Visits something that can carry attributes and a marker.
    pub fn node(
        &mut self,
        attributes: &[Attribute],
        span: impl Fn() -> Span,
        visit: impl FnOnce(&mut Self),
    ) {
        if let Some(nodes) = &mut self.nodes {
            let last = attributes.iter().rfind(|a| matches!(a.style, syn::AttrStyle::Outer));
            let attributes_end = last.map_or(0, |attribute| span_of(attribute).end);
            nodes.push(Node { span: span(), attributes_end });
        }
        self.nested(|walker| {
            if let Some(first) = attributes.first() {
                walker.take_on(attributes, first.pound_token.span.byte_range().start);
            }
            visit(walker);
        });
    }

    fn take_on(&mut self, attributes: &[Attribute], at: usize) {
        self.scope.is_test |= attributes::is_test_only(attributes);
        for condition in attributes::conditions(attributes) {
            self.scope.inherited = crate::identity::strict_digest(&self.scope.inherited, condition);
            self.scope.beyond_tests.extend(attributes::beyond_tests(condition));
            if matches!(condition.style, syn::AttrStyle::Outer) {
                self.scope.conditions.push(span_of(condition));
            }
        }
        if attributes::is_skipped(attributes) {
            self.scope.skips.push((None, Skip::Attribute));
            self.found.file.markers.push(crate::Marker {
                line: self.found.file.line_of(at),
                family: None,
                reason: "#[mutants::skip]".to_owned(),
                used: true,
                covers: 0..0,
            });
        }
        for attribute in attributes {
            if let syn::Meta::NameValue(syn::MetaNameValue {
                value: syn::Expr::Macro(call), ..
            }) = &attribute.meta
            {
                let document = self.included_file(&call.mac);
                self.found.file.documents.extend(document.clone());
                self.found.file.test_data.extend(document);
            }
        }
    }

    /// Skips the rest of this scope, unless the filter is turned off.
    pub fn filter(&mut self, skip: Skip) {
        if !matches!(skip, Skip::Filter { setting, .. } if self.options.filters.off.contains(&setting))
        {
            self.scope.skips.push((None, skip));
        }
    }

    /// Enters a closure or an async block.
    fn capture(&mut self, whole: &impl quote::ToTokens, is_move: bool) {
        let tokens = whole.to_token_stream();
        let start =
            tokens.clone().into_iter().next().map_or(0, |first| first.span().byte_range().start);
        self.scope
            .captures
            .push(Captures::of(tokens, start, is_move, &self.locals, self.scope.anchor).into());
    }

    pub fn quote(&self, span: &Span) -> String {
        excerpt(&self.text[span.clone()])
    }

    pub fn site(&mut self, span: Span, shape: Shape) -> usize {
        let unit = self.scope.unit.unwrap_or_default();
        self.found.file.sites.push(Site { unit, span, shape });
        self.found.file.sites.len() - 1
    }

    pub fn propose(&mut self, proposal: Proposal) {
        let Proposal { family, mut edit, context, .. } = proposal;
        let Some(unit) = self.scope.unit else { return };
        let is_spared =
            self.scope.spared.as_ref().is_some_and(|span| span.contains(&edit.span.start));
        if self.scope.is_test || is_spared {
            return;
        }
        let file = &mut self.found.file;
        let (conditions, beyond_tests) =
            (self.scope.conditions.clone(), self.scope.beyond_tests.clone());
        let presence = Presence { unit, conditions, beyond_tests };
        let presence = *self.presences.entry(presence.clone()).or_insert_with(|| {
            file.presences.push(presence);
            file.presences.len() - 1
        });
        let program = match &self.module.root.kind {
            RootKind::Program(name) => name,
            _ => "",
        };
        // In `if(a)` and `in-1..`, only the old text parts the keyword from what follows.
        let is_word = |c: char| c.is_alphanumeric();
        if self.text[..edit.span.start].ends_with(is_word) && edit.replacement.starts_with(is_word)
        {
            edit.replacement.insert(0, ' ');
        }
        let new_text = essence(family, &edit.replacement);
        let (item, operator) = (&file.units[unit].name, family.name());
        let applies = |(only, _): &&(Option<Family>, Skip)| only.is_none_or(|only| only == family);
        let recaptured = self.scope.captures.iter().find(|it| it.are_changed_by(&edit));
        let owner = self.scope.self_type.as_ref();
        let draft =
            Draft::new([operator, new_text], &context, owner, |it| self.locals.position_of(it));
        file.mutants.push(Mutant {
            shape: String::new(),
            draft: Some(draft.into()),
            id: digest(&[&file.package, program, item, operator, &context.exact, new_text]),
            fingerprint: digest(&[operator, &context.nameless, new_text]),
            family,
            edit,
            description: proposal.description,
            unit,
            skip: self.scope.skips.iter().find(applies).map(|(_, skip)| skip.clone()),
            change: if recaptured.is_some() { Change::Unknown } else { proposal.change },
            drops_inference: proposal.drops_inference,
            placement: match proposal.placement {
                Placement::Rebuild => Placement::Rebuild,
                _ if recaptured.is_some() => self.scope.limit.unwrap_or(Placement::Copy),
                proposed => self.scope.limit.unwrap_or(proposed),
            },
            anchor: recaptured.map_or(self.scope.anchor, |captures| captures.anchor),
            presence,
            needs_default: proposal.needs_default,
        });
    }
}
