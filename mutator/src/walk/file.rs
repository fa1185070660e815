//! From a file's text to its findings.

use camino::Utf8Path;
use syn::visit::Visit;

use super::{
    findings::{Findings, Module},
    unwalked,
    walker::Walker,
};
use crate::{
    Options, ParseError, Problem, Skip, SourceFile, TestKind, Unmutated, const_use,
    filters::header,
    inventory,
    lookups::Lookups,
    markers::{self, Markable},
    nesting::Nesting,
    outline, parse,
};

pub(crate) fn read<'a>(
    module: &Module<'a>,
    path: &Utf8Path,
    name: &str,
    options: &Options,
    not_logging: &[String],
    lookups: &Lookups,
) -> Result<Findings<'a>, ParseError> {
    let text = lookups.read(path)?;
    let tokens = parse::tokenize(&text, module.root.edition_2015)?;
    let mut walker = Walker::new(module, &text, options, not_logging, lookups);
    name.clone_into(&mut walker.found.file.name);
    if header::is_generated(&text) {
        walker.filter(Skip::GENERATED);
    }
    if module.is_expression {
        let value = parse::tree(&tokens)?;
        Nesting::check(|nesting| nesting.visit_expr(&value))?;
        walker.constant("", &value);
        let source = source_of(&walker, (path, name));
        walker.found.file.outline = outline::of_expression(&source, tokens.clone());
    } else {
        let file = parse::file(&tokens)?;
        Nesting::check(|nesting| nesting.visit_file(&file))?;
        walker.file(&file);
        if !module.inherited.is_test {
            let unwalked = unwalked::functions(&file, &walker.found.file);
            walker.found.file.unmutated.extend(unwalked);
        }
        walker.found.file.outline = outline::of_file(&source_of(&walker, (path, name)), &file);
    }
    let Walker { mut found, markables, .. } = walker;
    found.file.tests.extend(inventory::doc_examples(&text));
    const_use::in_doc_examples(&text, &mut found.const_use.evaluated);
    found.file.mutants.sort_by_key(|mutant| (mutant.edit.span.start, mutant.edit.span.end));
    (found.file.path, found.file.text) = (path.to_owned(), text);
    if let Some(markables) = markables {
        apply_markers(&mut found, tokens, markables);
    }
    found.file.unmutated = in_runs_of_lines(&found.file);
    // Families are left out last, so that a marker for one of those still counts as used.
    found.file.mutants.retain(|mutant| options.families.contains(&mutant.family));
    Ok(found)
}

fn source_of<'s>(walker: &'s Walker, (path, name): (&'s Utf8Path, &'s str)) -> outline::Source<'s> {
    let tests = walker.found.file.tests.iter().filter(|it| it.kind == TestKind::Test);
    let file_of = |it: &Module| Some((it.declared_at, walker.lookups.file(&it.file)?));
    outline::Source {
        name,
        path,
        length: walker.text.len(),
        module: &walker.module.inherited.path,
        is_test_code: walker.module.inherited.is_test,
        tests: tests.filter_map(|it| it.name.rsplit("::").next()).collect(),
        modules: walker.found.modules.iter().filter_map(file_of).collect(),
    }
}

/// The unmutated code, joined where it is on adjacent lines, and without what a marker skips.
fn in_runs_of_lines(file: &SourceFile) -> Vec<Unmutated> {
    let mut all = file.unmutated.clone();
    all.retain(|it| !file.markers.iter().any(|marker| marker.covers.contains(&it.span.start)));
    all.sort_by_key(|it| it.span.start);
    all.dedup_by(|next, run| {
        let gap = file.line_of(next.span.start).saturating_sub(file.line_of(run.span.end));
        let goes_on = gap == 0 || (gap == 1 && next.obstacle == run.obstacle);
        if goes_on {
            run.span.end = run.span.end.max(next.span.end);
        }
        goes_on
    });
    all
}

fn apply_markers(found: &mut Findings, tokens: proc_macro2::TokenStream, markables: Vec<Markable>) {
    let (mut markers, faults) = markers::find(&found.file, tokens, markables);
    markers::skip(&mut markers, &mut found.file.mutants);
    for marker in &mut markers {
        marker.used |= found.file.unmutated.iter().any(|it| marker.covers.contains(&it.span.start));
        for module in found.modules.iter_mut().filter(|m| marker.covers.contains(&m.declared_at)) {
            module.inherited.skips.push((marker.family, Skip::Marker(marker.reason.clone())));
            marker.used = true;
        }
    }
    found.file.markers.append(&mut markers);
    let name = &found.file.name;
    let bad = |(line, fault)| Problem::BadMarker { name: name.clone(), line, fault };
    found.problems.extend(faults.into_iter().map(bad));
}
