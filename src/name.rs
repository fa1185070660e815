//! How a user names a mutant: the start of its id, or `FILE:LINE` with an optional column.

use camino::Utf8Path;

pub enum Name<'a> {
    Id(&'a str),
    Place { file: &'a str, line: usize, column: Option<usize> },
}

impl<'a> Name<'a> {
    /// `prefix` is what stands before the paths that were printed.
    pub fn parse(text: &'a str, prefix: &str) -> Name<'a> {
        let split = |text: &'a str| {
            text.rsplit_once(':').and_then(|(rest, n)| Some((rest, n.parse().ok()?)))
        };
        let Some((rest, last)) = split(text) else { return Name::Id(text) };
        let (file, line, column) =
            split(rest).map_or((rest, last, None), |(file, line)| (file, line, Some(last)));
        Name::Place {
            file: file.strip_prefix(prefix).unwrap_or(file).trim_start_matches("./"),
            line,
            column,
        }
    }

    pub fn fits(&self, id: &str, path: &str, position: (usize, usize)) -> bool {
        match *self {
            Name::Id(start) => !start.is_empty() && id.starts_with(start),
            Name::Place { file, line, column } => {
                let (path, file) = (Utf8Path::new(path), Utf8Path::new(file));
                (path.ends_with(file) || (file.is_absolute() && file.ends_with(path)))
                    && position == (line, column.unwrap_or(position.1))
            }
        }
    }
}
