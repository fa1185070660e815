//! The input of `quote!` and its like is data to the function around it, however much it looks like code.

use crate::{Change, SourceFile, Span, mutant::Placement, span::holds};

pub(crate) const NAMES: [&str; 4] =
    ["quote", "quote_spanned", "parse_quote", "parse_quote_spanned"];

/// Nothing may be added within `templates`. So each mutant there becomes one of the function around it,
/// and gets a copy of that.
pub(crate) fn leave_as_written(file: &mut SourceFile, templates: &[&Span]) {
    let is_inside =
        |span: &Span| templates.iter().any(|it| it.start < span.start && span.end <= it.end);
    let SourceFile { ticks, units, mutants, presences, sites, .. } = file;
    ticks.retain(|tick| !is_inside(&tick.span));
    for unit in units.iter_mut().filter(|it| is_inside(&it.body)) {
        (unit.entry, unit.value, unit.is_template) = (None, None, true);
    }
    for mutant in mutants.iter_mut().filter(|it| is_inside(&it.edit.span)) {
        let around =
            units.iter().rposition(|it| !it.is_template && holds(&it.body, &mutant.edit.span));
        let mut presence = Some(mutant.presence);
        if units[mutant.unit].is_template {
            presence =
                presences.iter().position(|it| Some(it.unit) == around && it.conditions.is_empty());
        }
        mutant.placement = Placement::Rebuild;
        let Some((unit, presence)) = around.zip(presence) else { continue };
        (mutant.unit, mutant.presence, mutant.change) = (unit, presence, Change::Unknown);
        if let Some(entry) = units[unit].entry {
            (mutant.placement, mutant.region) = (Placement::Copy, None);
            if is_inside(&sites[mutant.anchor].span) {
                mutant.anchor = entry;
            }
        }
    }
}
