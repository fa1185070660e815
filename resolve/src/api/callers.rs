//! Which functions may lead to which, by the names in their bodies.

use std::collections::{HashMap, HashSet, VecDeque};

use super::items::{Api, Function};

pub(crate) struct Callers(Vec<Vec<usize>>);

impl Callers {
    pub fn of(api: &Api) -> Callers {
        let mut by_name: HashMap<&str, Vec<usize>> = HashMap::new();
        for (at, function) in api.functions.iter().enumerate() {
            by_name.entry(&function.name).or_default().push(at);
        }
        let mut callers = vec![Vec::new(); api.functions.len()];
        for (at, caller) in api.functions.iter().enumerate() {
            let named = caller.mentions.words.iter().filter_map(|word| by_name.get(&**word));
            for namesakes in named {
                let callees = namesakes
                    .iter()
                    .filter(|it| may_call(api, caller, &api.functions[**it], namesakes.len()));
                callees.for_each(|callee| callers[*callee].push(at));
            }
            // Nothing names `fmt`, `next` or `drop`. They run on what a function has made.
            let made = caller
                .mentions
                .words
                .iter()
                .filter_map(|word| api.modules[caller.module].names.get(word));
            let made = made.flatten().filter_map(|it| {
                if let super::items::Def::Type(ty) = it.0 { Some(ty) } else { None }
            });
            let returned = caller.output.content().unwrap_or(&caller.output).own();
            for (callee, _) in made
                .chain(returned)
                .flat_map(|ty| api.functions_of(ty))
                .filter(|it| it.1.of_trait.is_some())
            {
                callers[callee].push(at);
            }
        }
        Callers(callers)
    }

    /// With the number of calls between, the nearest first. That is the function itself.
    pub fn leading_to(&self, function: usize) -> impl Iterator<Item = (usize, usize)> {
        let (mut waiting, mut seen) = (VecDeque::from([(function, 0)]), HashSet::from([function]));
        std::iter::from_fn(move || {
            let (at, distance) = waiting.pop_front()?;
            waiting.extend(
                self.0[at].iter().filter(|it| seen.insert(**it)).map(|it| (*it, distance + 1)),
            );
            Some((at, distance))
        })
    }
}

/// A name that many functions have counts only where something else points to the same one.
fn may_call(api: &Api, caller: &Function, callee: &Function, namesakes: usize) -> bool {
    let (from, to) = (api.crate_of(caller.module), api.crate_of(callee.module));
    let is_known = from.root == to.root || from.dependencies.values().any(|it| *it == to.module);
    let is_pointed_to = match callee.own_type() {
        None => {
            caller.module == callee.module
                || caller.mentions.words.contains(&api.modules[callee.module].name)
        }
        Some(ty) => {
            caller.own_type() == Some(ty)
                || caller.mentions.words.contains(&api.types[ty].name)
                || caller.parameters.iter().any(|it| it.ty.own() == Some(ty))
                || (callee.receiver.is_some() && caller.file == callee.file)
        }
    };
    is_known
        && api.sees(Some(caller.module), callee.visibility)
        && (is_pointed_to || (namesakes <= 3 && callee.of_trait.is_none()) || namesakes == 1)
}
