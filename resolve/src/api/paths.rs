//! The shortest path by which some code can name each item.

use std::collections::{HashMap, HashSet, VecDeque};

use super::items::{Api, Def, Function};

pub(crate) struct Paths {
    /// The module that the code is in. `None` for a crate outside the workspace.
    pub from: Option<usize>,
    all: HashMap<Def, String>,
}

impl Paths {
    /// With `is_below`, for a new module within that one, which imports all of its names.
    pub fn within(api: &Api, module: usize, is_below: bool) -> Paths {
        let of_crate = api.crate_of(module);
        let parent = api.modules[module].parent.filter(|it| !is_below && *it != of_crate.module);
        let mut starts = vec![(String::new(), module)];
        starts.extend(parent.map(|it| ("super::".into(), it)));
        starts.push(("crate::".into(), of_crate.module));
        starts
            .extend(of_crate.dependencies.iter().map(|(name, root)| (format!("{name}::"), *root)));
        Paths::search(api, Some(module), starts)
    }

    /// What the workspace's libraries offer to their users.
    pub fn public(api: &Api) -> Paths {
        let libraries = api.crates.iter().filter(|it| it.is_library);
        Paths::search(
            api,
            None,
            libraries.map(|it| (format!("{}::", it.name), it.module)).collect(),
        )
    }

    fn search(api: &Api, from: Option<usize>, starts: Vec<(String, usize)>) -> Paths {
        let (mut all, mut seen) = (HashMap::new(), HashSet::new());
        let mut waiting = VecDeque::from(starts);
        while let Some((prefix, module)) = waiting.pop_front() {
            let names = api.modules[module].names.iter().filter(|(name, _)| *name != "_");
            for (name, bindings) in names.filter({
                let is_new = seen.insert(module);
                move |_| is_new
            }) {
                for (def, _) in bindings.iter().filter(|it| api.sees(from, it.1)) {
                    match def {
                        Def::Module(inner) if prefix.is_empty() => {
                            waiting.push_front((format!("{name}::"), *inner))
                        }
                        Def::Module(inner) => {
                            waiting.push_back((format!("{prefix}{name}::"), *inner))
                        }
                        // Another module's imports are its own affair.
                        Def::Outside(_) if !prefix.is_empty() => {}
                        _ => {
                            _ = all.entry(def.clone()).or_insert_with(|| format!("{prefix}{name}"))
                        }
                    }
                }
            }
        }
        Paths { from, all }
    }

    pub fn of(&self, def: &Def) -> Option<&str> {
        self.all.get(def).map(String::as_str)
    }

    /// For an item of the standard library.
    pub fn standard(&self, path: &str) -> String {
        self.of(&Def::Outside(path.into())).unwrap_or(path).into()
    }

    pub fn can_call(&self, api: &Api, at: usize) -> bool {
        let function @ Function { owner, of_trait, .. } = &api.functions[at];
        let own_trait = of_trait
            .as_ref()
            .and_then(|it| it.def.as_ref())
            .filter(|it| matches!(it, Def::Type(_)));
        function.is_callable
            && match owner {
                None => self.of(&Def::Function(at)).is_some(),
                Some(owner) => {
                    api.sees(self.from, function.visibility)
                        && own_trait.is_none_or(|def| self.of(def).is_some())
                        && owner.own().is_none_or(|ty| self.of(&Def::Type(ty)).is_some())
                }
            }
    }
}
