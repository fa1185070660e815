//! A mutant as a unified diff.

use crate::Mutant;

const CONTEXT: usize = 3;

/// A patch that `git apply` takes in the directory that `path` is relative to.
/// It is empty if the mutant does not fit `source`.
pub fn patch(path: &str, source: &str, mutant: &Mutant) -> String {
    if source.get(mutant.start..mutant.end) != Some(&mutant.original) {
        return String::new();
    }
    // Only `\n` ends a line for git, so a carriage return stays a part of its line.
    let start = source[..mutant.start].rfind('\n').map_or(0, |at| at + 1);
    let end = source[mutant.end..].find('\n').map_or(source.len(), |at| mutant.end + at + 1);
    let edited =
        [&source[start..mutant.start], &mutant.replacement, &source[mutant.end..end]].concat();

    let earlier = lines(&source[..start]);
    let above = &earlier[earlier.len().saturating_sub(CONTEXT)..];
    let below: Vec<&str> = source[end..].split_inclusive('\n').take(CONTEXT).collect();
    let (removed, added) = (lines(&source[start..end]), lines(&edited));

    let range = |changed: &[&str]| match above.len() + changed.len() + below.len() {
        0 => "0,0".to_owned(),
        length => format!("{},{length}", earlier.len() - above.len() + 1),
    };
    let mut patch =
        format!("{}@@ -{} +{} @@\n", patch_header(path), range(&removed), range(&added));
    for (sign, lines) in [(' ', above), ('-', &removed), ('+', &added), (' ', &below)] {
        for line in lines {
            patch.push(sign);
            patch.push_str(line);
            if !line.ends_with('\n') {
                patch.push_str("\n\\ No newline at end of file\n");
            }
        }
    }
    patch
}

/// The two lines that name the file of a patch.
pub fn patch_header(path: &str) -> String {
    format!("--- {}\n+++ {}\n", header_path("a", path), header_path("b", path))
}

fn lines(text: &str) -> Vec<&str> {
    text.split_inclusive('\n').collect()
}

/// A path as git writes it: in C quotes if need be, and with a tab to mark the end of spaces.
fn header_path(side: &str, path: &str) -> String {
    let special = |c: char| c.is_ascii_control() || c == '"' || c == '\\';
    if !path.contains(special) {
        return format!("{side}/{path}{}", if path.contains(' ') { "\t" } else { "" });
    }
    let escape = |c: char| if special(c) { format!("\\{:03o}", c as u8) } else { c.to_string() };
    format!("\"{side}/{}\"", path.chars().map(escape).collect::<String>())
}
