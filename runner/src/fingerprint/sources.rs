//! All that a build compiled, as a graph: each item leads to whatever its names may mean.

use std::collections::{BTreeSet, HashMap};

use model::Digest;
use mutator::{Catalog, Code, Effect, Item, Name};

use super::{
    crates::{Crate, Role},
    graph::{Graph, Kind, Node},
};
use crate::cache::digest::digest;

/// A file of the catalog, and an item of its outline.
pub(crate) type ItemKey = (usize, usize);

/// What the graph is made from.
pub(super) struct Compiled<'c> {
    pub catalog: &'c Catalog,
    pub crates: &'c [Crate],
    /// Whether each run that enters the item's body reports that.
    pub is_observed: &'c dyn Fn(ItemKey) -> bool,
    /// The project's files that are no sources, by the name that a string would have for them.
    pub data: &'c HashMap<Name, Digest>,
    /// What may have gone into any crate.
    pub shared: Digest,
}

#[derive(Default)]
pub(super) struct Sources {
    pub graph: Graph,
    /// By crate.
    pub crates: Vec<CrateNodes>,
    /// Each item's node in each crate that has it, and that of its body.
    pub items: HashMap<ItemKey, Vec<ItemNodes>>,
    /// For each crate that defines a name, a node that leads to the definitions.
    names: HashMap<Name, Vec<(usize, Node)>>,
    data: HashMap<Name, Node>,
}

pub(super) struct CrateNodes {
    /// Leads to what affects all of its code.
    pub base: Node,
    /// Leads to all of its code.
    pub whole: Node,
    /// Itself and the libraries that it can use, in order.
    pub visible: Vec<usize>,
}

#[derive(Clone, Copy)]
pub(super) struct ItemNodes {
    pub of_crate: usize,
    pub item: Node,
    pub body: Option<Node>,
}

/// Code whose names are looked up once all are defined: its crate, and its node.
type Waiting<'c> = Vec<(usize, Node, &'c Code)>;

impl Sources {
    pub fn of(compiled: &Compiled) -> Sources {
        let (mut sources, mut waiting) = (Sources::default(), Waiting::new());
        let shared = sources.graph.add(compiled.shared, Kind::Plain);
        for (at, it) in compiled.crates.iter().enumerate() {
            let [base, whole] =
                [it.options, 0].map(|digest| sources.graph.add(digest, Kind::Plain));
            sources.graph.link(base, shared);
            sources.graph.link(whole, base);
            sources.crates.push(CrateNodes {
                base,
                whole,
                visible: visible_from(compiled.crates, at),
            });
        }
        for (name, digest) in compiled.data {
            sources.data.insert(*name, sources.graph.add(*digest, Kind::Plain));
        }
        for at in 0..compiled.crates.len() {
            sources.add_items(compiled, at, &mut waiting);
            sources.add_other_files(compiled, at, &mut waiting);
            sources.add_variables(compiled, at);
            sources.add_libraries(compiled, at, &mut waiting);
        }
        for (at, node, code) in waiting {
            let meant = sources.meant_by(at, code);
            meant.into_iter().for_each(|to| sources.graph.link(node, to));
        }
        for (at, it) in compiled.crates.iter().enumerate() {
            if it.role == Role::Macros {
                sources.add_expansions(compiled, at);
            }
        }
        sources
    }

    /// What a proc-macro expands to is looked up where it is called, and may be written in a string.
    fn add_expansions(&mut self, compiled: &Compiled, macros: usize) {
        let files = compiled.crates[macros].files.iter().map(|at| &compiled.catalog.files[*at]);
        let lines = files.flat_map(|it| it.text.lines());
        let lines = Vec::from_iter(lines.filter(|it| !it.trim_start().starts_with("//")));
        let code = Code::of_text(&lines.join("\n"));
        for at in (0..self.crates.len()).filter(|at| *at != macros) {
            if self.crates[at].visible.contains(&macros) {
                let (base, meant) = (self.crates[at].base, self.meant_by(at, &code));
                meant.into_iter().for_each(|to| self.graph.link(base, to));
            }
        }
    }

    /// What the names in some code of a crate may mean.
    pub fn meant_by(&self, of_crate: usize, code: &Code) -> Vec<Node> {
        let CrateNodes { whole, visible, .. } = &self.crates[of_crate];
        let defined = code.mentions.iter().filter_map(|name| self.names.get(name)).flatten();
        let defined = defined.filter(|(at, _)| visible.binary_search(at).is_ok());
        let data = code.mentions.iter().filter_map(|name| self.data.get(name));
        let any = if code.has(Name::ANY_ITEM) { Some(whole) } else { None };
        defined.map(|(_, node)| node).chain(data).chain(any).copied().collect()
    }

    /// The node for a name's definitions in this very crate.
    pub fn named(&self, of_crate: usize, name: Name) -> Option<Node> {
        self.names.get(&name)?.iter().find(|(at, _)| *at == of_crate).map(|(_, node)| *node)
    }

    fn define(&mut self, of_crate: usize, name: Name, node: Node) {
        let named = self.named(of_crate, name).unwrap_or_else(|| {
            let named = self.graph.add(0, Kind::Plain);
            self.names.entry(name).or_default().push((of_crate, named));
            named
        });
        self.graph.link(named, node);
    }

    fn add_items<'c>(&mut self, compiled: &Compiled<'c>, at: usize, waiting: &mut Waiting<'c>) {
        let (it, base) = (&compiled.crates[at], self.crates[at].base);
        let (mut roots, mut modules) = (Vec::new(), Vec::new());
        for &file in &it.files {
            let source = &compiled.catalog.files[file];
            let mut nodes: Vec<Option<Node>> = Vec::new();
            for (index, item) in source.outline.iter().enumerate() {
                let outer = item.within.and_then(|outer| nodes[outer]);
                if item.needs_test && it.role != Role::Tests {
                    nodes.push(None);
                    continue;
                }
                let is_observed = (compiled.is_observed)((file, index));
                let added = self.add_item(at, (item, is_observed), outer, waiting);
                self.items.entry((file, index)).or_default().push(added);
                nodes.push(Some(added.item));
                modules.extend(if item.is_module() { Some(added.item) } else { None });
            }
            roots.extend(nodes.first().copied().flatten().map(|node| (file, node)));
            let as_text = self.graph.add(digest(&[&source.text]), Kind::Plain);
            self.define(at, Name::included(&source.name), as_text);
        }
        for (file, root) in roots {
            if it.root == Some(file) {
                self.graph.link(base, root);
            } else if self.named(at, Name::module(&compiled.catalog.files[file].path)).is_none() {
                // A macro has brought it in, so it may be a part of any module.
                self.graph.link(base, root);
                modules.iter().for_each(|module| self.graph.link(root, *module));
            }
        }
    }

    fn add_item<'c>(
        &mut self,
        of_crate: usize,
        (item, is_observed): (&'c Item, bool),
        outer: Option<Node>,
        waiting: &mut Waiting<'c>,
    ) -> ItemNodes {
        let CrateNodes { base, whole, .. } = self.crates[of_crate];
        let is_method = matches!(item.effect, Effect::Method { .. });
        let node = self.graph.add(item.code.digest, Kind::Plain);
        self.graph.link(whole, node);
        self.graph.link(node, outer.unwrap_or(base));
        waiting.push((of_crate, node, &item.code));
        let entrance = if is_method { self.graph.add(0, Kind::NeedsBoth) } else { node };
        match &item.effect {
            Effect::Names(names) => names.iter().for_each(|it| self.define(of_crate, *it, node)),
            Effect::Method { name, owner } => {
                [name, owner].into_iter().for_each(|it| self.define(of_crate, *it, entrance));
                self.graph.link(entrance, node);
            }
            Effect::Module => self.graph.link(outer.unwrap_or(base), node),
            Effect::Crate => self.graph.link(base, node),
        }
        let body = item.body.as_ref().map(|body| {
            let kind = if is_observed { Kind::Observed } else { Kind::Plain };
            let inside = self.graph.add(body.code.digest, kind);
            self.graph.link(node, inside);
            self.graph.link(inside, node);
            waiting.push((of_crate, inside, &body.code));
            inside
        });
        ItemNodes { of_crate, item: node, body }
    }

    fn add_other_files<'c>(
        &mut self,
        compiled: &Compiled<'c>,
        at: usize,
        waiting: &mut Waiting<'c>,
    ) {
        let (it, base) = (&compiled.crates[at], self.crates[at].base);
        for file in &it.other_files {
            let node = self.graph.add(file.code.digest, Kind::Plain);
            let is_named = it.has(Name::included(&file.name));
            self.define(at, Name::ANY_INCLUDED, node);
            if is_named {
                self.define(at, Name::included(&file.name), node);
            }
            if let (Some(examples), Role::Doctests) = (&file.examples, it.role) {
                let of_examples = self.graph.add(examples.digest, Kind::Plain);
                self.graph.link(base, of_examples);
                waiting.push((at, of_examples, examples));
            } else if file.examples.is_none() && (file.name.ends_with(".rs") || !is_named) {
                self.graph.link(base, node);
                waiting.push((at, node, &file.code));
            }
        }
    }

    fn add_variables(&mut self, compiled: &Compiled, at: usize) {
        let it = &compiled.crates[at];
        for (name, value) in &it.variables {
            let node = self.graph.add(digest(&[name, value]), Kind::Plain);
            self.define(at, Name::text(name), node);
            if !it.has(Name::text(name)) {
                self.graph.link(self.crates[at].base, node);
            }
        }
    }

    fn add_libraries<'c>(&mut self, compiled: &Compiled<'c>, at: usize, waiting: &mut Waiting<'c>) {
        let (crates, catalog, base) = (compiled.crates, compiled.catalog, self.crates[at].base);
        let it = &crates[at];
        let of_package =
            || crates.iter().enumerate().filter(|(_, other)| other.package == it.package);
        for dependency in &it.dependencies {
            let node = self.graph.add(dependency.digest, Kind::Plain);
            for library in libraries(crates, dependency.member.as_deref()) {
                self.graph.link(node, self.entrance(crates, library));
            }
            self.define(at, dependency.name, node);
            // Its library may have another name than its package.
            let is_named = || of_package().any(|(_, other)| other.has(dependency.name));
            if !dependency.is_only_for_tests || !is_named() {
                self.graph.link(base, node);
            }
        }
        for (other, of) in of_package().filter(|(other, _)| *other != at) {
            if of.role == Role::BuildScript || self.crates[at].visible.contains(&other) {
                self.graph.link(base, self.entrance(crates, other));
            }
        }
        // What a macro expands to is looked up where it is called.
        for other in self.crates[at].visible.clone().into_iter().filter(|other| *other != at) {
            for item in crates[other].items(catalog) {
                if crates[other].role == Role::Macros {
                    let body = item.body.iter().map(|body| &body.code);
                    waiting.extend(body.map(|code| (at, base, code)));
                } else if let (true, Effect::Names(names)) = (item.is_macro(), &item.effect) {
                    let node = self.graph.add(0, Kind::Plain);
                    names.iter().for_each(|name| self.define(at, *name, node));
                    waiting.push((at, node, &item.code));
                }
            }
        }
    }

    /// Nothing shows which code the compiler ran.
    fn entrance(&self, crates: &[Crate], at: usize) -> Node {
        match crates[at].role {
            Role::Macros | Role::BuildScript => self.crates[at].whole,
            _ => self.crates[at].base,
        }
    }
}

fn libraries(crates: &[Crate], package: Option<&str>) -> Vec<usize> {
    let is_it = |it: &Crate| {
        matches!(it.role, Role::Library | Role::Macros) && Some(&*it.package) == package
    };
    (0..crates.len()).filter(|at| is_it(&crates[*at])).collect()
}

fn visible_from(crates: &[Crate], start: usize) -> Vec<usize> {
    let it = &crates[start];
    let mut waiting = libraries(crates, Some(&it.package));
    // A library's own tests are another build of it.
    waiting.retain(|own| crates[*own].label != it.label && it.role != Role::BuildScript);
    waiting.push(start);
    let mut found = BTreeSet::new();
    while let Some(at) = waiting.pop() {
        if found.insert(at) {
            let members = crates[at].dependencies.iter().map(|it| it.member.as_deref());
            waiting.extend(members.flat_map(|member| libraries(crates, member)));
        }
    }
    Vec::from_iter(found)
}
