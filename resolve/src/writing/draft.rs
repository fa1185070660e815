//! A test that is still to be confirmed.

use std::collections::{BTreeMap, BTreeSet};

use runner::Complaint;

use super::{body, cover::Choice, name};
use crate::{
    code::Code,
    probe::{
        compile::Runnable,
        steps::{Input, Probe},
    },
    search::cases::Case,
};

const MOST_CASES: usize = 8;
/// Of the statements of one test, in characters.
const LONGEST: usize = 560;

pub(crate) struct Draft {
    /// That of its first case. The others have the same place and frame.
    pub probe: usize,
    pub name: String,
    /// Each with the position of its case, unless it is of the frame or an import.
    lines: Vec<(String, Option<usize>)>,
    /// The line that an import goes before.
    first_statement: usize,
    pub choices: Vec<Choice>,
}

/// Assertions that share their statements.
struct Part {
    choices: Vec<Choice>,
    statements: Vec<Code>,
}

/// `words_near` gives the public fields on the line of a mutant. `take` gives the first of some names that
/// is free in a probe's module.
pub(crate) fn drafts(
    probes: &[Runnable],
    cases: &[Case],
    choices: Vec<Choice>,
    words_near: impl Fn(usize) -> Vec<String>,
    mut take: impl FnMut(&Probe, Vec<String>) -> String,
) -> Vec<Draft> {
    let assertion = |it: &Choice| &cases[it.case].checks[it.check].assertion;
    let mut groups: BTreeMap<_, Vec<Part>> = BTreeMap::new();
    for (at, part) in parts(probes, cases, choices).into_iter().enumerate() {
        let (probe, first) =
            (&probes[cases[part.choices[0].case].probe].probe, assertion(&part.choices[0]));
        // Those of two statements bind the same name again, which a reader can follow.
        let kind = (part.statements.len() > 2).then_some(at).ok_or(part.statements.len());
        let frame =
            (probe.place.module, &probe.frame.before_name, probe.output(), &probe.conditions);
        let alone =
            probe.place.after.filter(|_| !probe.frame.after_name.ends_with("()")).map(|_| at);
        groups
            .entry((
                frame,
                &probe.stem,
                first.is_of_error.then_some(&first.topic),
                (part.statements.len() == 1 && first.part.contains("writer")
                    || part.statements.len() > 1)
                    .then_some(&first.part),
                kind,
                alone,
            ))
            .or_default()
            .push(part);
    }
    let mut all = Vec::new();
    for mut parts in groups.into_values() {
        let length = |it: &Part| it.statements.iter().map(|it| it.text().len()).sum::<usize>();
        parts.sort_by_cached_key(|it| (length(it), it.statements.last().map(Code::text)));
        while !parts.is_empty() {
            let fits = |count: &usize| parts[..*count].iter().map(length).sum::<usize>() <= LONGEST;
            let count = (1..=parts.len().min(MOST_CASES)).rfind(fits).unwrap_or(1);
            let parts = Vec::from_iter(parts.drain(..count));
            let (at, kills) = (
                cases[parts[0].choices[0].case].probe,
                parts.iter().flat_map(|it| &it.choices).flat_map(|it| &it.kills),
            );
            let words = Vec::from_iter(kills.flat_map(|it| words_near(*it)));
            let firsts = Vec::from_iter(
                parts
                    .iter()
                    .map(|it| (&cases[it.choices[0].case].input, assertion(&it.choices[0]))),
            );
            let name =
                take(&probes[at].probe, name::candidates(&probes[at].probe, &firsts, &words));
            all.push(Draft::new(at, &probes[at].probe, name, parts));
        }
    }
    all
}

fn parts(probes: &[Runnable], cases: &[Case], mut choices: Vec<Choice>) -> Vec<Part> {
    let assertion = |it: &Choice| &cases[it.case].checks[it.check].assertion;
    choices.sort_by_key(|it| (it.case, assertion(it).step()));
    let mut shared: Vec<Vec<Choice>> = Vec::new();
    for choice in choices {
        let leaves_the_value = |it: &Choice| {
            ![".unwrap", ".err()", ".collect", ".count()", "write!("]
                .iter()
                .any(|call| assertion(it).code.text().contains(call))
        };
        match shared.last_mut() {
            Some(last)
                if last[0].case == choice.case
                    && last.iter().all(leaves_the_value)
                    && !assertion(&choice).part.contains("writer") =>
            {
                last.push(choice)
            }
            _ => shared.push(vec![choice]),
        }
    }
    let part = |choices: Vec<Choice>| {
        let (case, assertions) =
            (&cases[choices[0].case], Vec::from_iter(choices.iter().map(assertion)));
        Part {
            statements: body::statements(&probes[case.probe].probe, &case.input, &assertions),
            choices,
        }
    };
    shared.into_iter().map(part).collect()
}

/// The statements that lead to a probe's call, and the call.
pub(crate) fn call(probe: &Probe, input: &Input) -> String {
    Vec::from_iter(body::statements(probe, input, &[]).iter().map(Code::text)).join("\n")
}

impl Draft {
    fn new(at: usize, probe: &Probe, name: String, mut parts: Vec<Part>) -> Draft {
        let mut imports = BTreeSet::from_iter(probe.imports.iter().cloned());
        imports.extend(body::import_paths(&mut Vec::from_iter(
            parts.iter_mut().flat_map(|it| &mut it.statements),
        )));
        imports.extend(
            parts.iter().flat_map(|it| &it.statements).flat_map(Code::imports).map(String::from),
        );
        let (frame, conditions) =
            (&probe.frame, String::from_iter(probe.conditions.iter().map(|it| format!("{it}\n"))));
        let returns = probe.output().map(|it| format!(" -> {it}")).unwrap_or_default();
        let mut draft =
            Draft { probe: at, name, lines: Vec::new(), first_statement: 0, choices: Vec::new() };
        let opening = format!(
            "{conditions}{}{}{}{returns} {{",
            frame.before_name, draft.name, frame.after_name
        );
        draft.lines.extend(opening.lines().map(|it| (it.into(), None)));
        draft.first_statement = draft.lines.len();
        draft.lines.extend(imports.into_iter().map(|it| (format!("    {it}"), None)));
        for Part { choices, statements } in parts {
            let (case, margin) = (Some(choices[0].case), &probe.place.spot.indent);
            for (nth, line) in statements
                .iter()
                .flat_map(|it| Vec::from_iter(it.text().lines().map(String::from).enumerate()))
            {
                // A copied statement's later lines have their indentation already, and may be within a string.
                draft.lines.push((
                    if nth == 0 {
                        format!("    {line}")
                    } else {
                        line.strip_prefix(margin).unwrap_or(&line).into()
                    },
                    case,
                ));
            }
            draft.choices.extend(choices);
        }
        draft.lines.extend(probe.output().map(|_| ("    Ok(())".into(), None)));
        draft.lines.extend(frame.closing.lines().map(|it| (it.trim_start().into(), None)));
        draft
    }

    pub fn text(&self) -> String {
        self.lines.iter().map(|(line, _)| format!("{line}\n")).collect()
    }

    pub fn drop_cases(&mut self, is_refused: impl Fn(usize) -> bool) {
        self.lines.retain(|(_, case)| !case.is_some_and(&is_refused));
        self.choices.retain(|it| !is_refused(it.case));
    }

    /// Does what the compiler has asked for, or else drops the case at fault.
    pub fn mend(&mut self, mut complaints: Vec<Complaint>) {
        let (mut refused, mut imports, mut unused) =
            (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
        complaints.sort_by_key(|it| std::cmp::Reverse((it.line, it.columns.start)));
        complaints.dedup_by_key(|it| (it.line, it.columns.start));
        let is_new = |import: &&String| !self.text().contains(*import);
        imports
            .extend(complaints.iter().filter_map(|it| it.import.as_ref()).filter(is_new).cloned());
        for Complaint { line: at, columns, code, is_error, .. } in complaints {
            let Some((line, case)) = self.lines.get_mut(at) else { continue };
            let start = line.char_indices().nth(columns.start).map_or(line.len(), |it| it.0);
            match &*code {
                "unused_mut" if line[start..].starts_with("mut ") => {
                    line.replace_range(start..start + 4, "")
                }
                "unused_variables" if !line[start..].starts_with("mut ") => line.insert(start, '_'),
                "unused_variables" => line.replace_range(start..start + 4, "_"),
                "unused_must_use" => line.insert_str(start, "let _ = "),
                "unused_imports" if !line.contains('{') => _ = unused.insert(at),
                _ if is_error && !imports.is_empty() => {}
                _ => _ = refused.insert(*case),
            }
        }
        unused.into_iter().rev().for_each(|at| _ = self.lines.remove(at));
        let imports = imports.into_iter().map(|it| (format!("    {it}"), None));
        self.lines.splice(self.first_statement..self.first_statement, imports);
        self.drop_cases(|case| refused.contains(&Some(case)) || refused.contains(&None));
    }
}
