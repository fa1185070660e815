//! A catalog as bytes, so that a run on unchanged sources parses nothing.

use std::io;

use camino::Utf8Path;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use crate::{Catalog, CrateRoot, Options, Skip, lookups::Lookups};

impl Catalog {
    /// Like [`Catalog::discover`], and also gives bytes for [`Catalog::unpack`] unless the catalog
    /// has problems. Only this same build of this crate may unpack them.
    pub fn discover_and_pack(
        workspace: &Utf8Path,
        roots: &[CrateRoot],
        options: &Options,
    ) -> io::Result<(Catalog, Option<Vec<u8>>)> {
        let lookups = Lookups::default();
        let catalog = Catalog::search(workspace, roots, options, &lookups)?;
        if !catalog.problems.is_empty() {
            return Ok((catalog, None));
        }
        let whole = (request(workspace, roots, options), lookups, &catalog.files);
        let packed = postcard::to_stdvec(&whole).map_err(io::Error::other)?;
        Ok((catalog, Some(packed)))
    }

    /// The packed catalog, if [`Catalog::discover`] would find the same one now.
    pub fn unpack(
        packed: &[u8],
        workspace: &Utf8Path,
        roots: &[CrateRoot],
        options: &Options,
    ) -> Option<Catalog> {
        let ((asked, lookups), rest) = postcard::take_from_bytes::<(&str, Lookups)>(packed).ok()?;
        if asked != request(workspace, roots, options) || !lookups.still_hold() {
            return None;
        }
        Some(Catalog { files: postcard::from_bytes(rest).ok()?, problems: Vec::new() })
    }
}

fn request(workspace: &Utf8Path, roots: &[CrateRoot], options: &Options) -> String {
    format!("{workspace:?} {roots:?} {options:?}")
}

/// A filter's texts are constants, which cannot be read back, so its place in the list is stored.
#[derive(Serialize, Deserialize)]
enum PackedSkip {
    Marker(String),
    Attribute,
    Pattern(String),
    Entry(String, String),
    Filter(usize),
}

impl Serialize for Skip {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let packed = match self {
            Skip::Marker(reason) => Some(PackedSkip::Marker(reason.clone())),
            Skip::Attribute => Some(PackedSkip::Attribute),
            Skip::Pattern(pattern) => Some(PackedSkip::Pattern(pattern.clone())),
            Skip::Entry { setting, entry } => {
                Some(PackedSkip::Entry(setting.clone(), entry.clone()))
            }
            Skip::Filter { .. } => {
                Skip::FILTERS.iter().position(|it| it == self).map(PackedSkip::Filter)
            }
        };
        packed.ok_or_else(|| ser::Error::custom("an unknown filter"))?.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Skip {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Skip, D::Error> {
        let skip = match PackedSkip::deserialize(deserializer)? {
            PackedSkip::Marker(reason) => Some(Skip::Marker(reason)),
            PackedSkip::Attribute => Some(Skip::Attribute),
            PackedSkip::Pattern(pattern) => Some(Skip::Pattern(pattern)),
            PackedSkip::Entry(setting, entry) => Some(Skip::Entry { setting, entry }),
            PackedSkip::Filter(at) => Skip::FILTERS.get(at).cloned(),
        };
        skip.ok_or_else(|| de::Error::custom("an unknown filter"))
    }
}

/// Reports leave out a mark that is not set, and this format can leave out no field.
pub(crate) mod marks {
    use model::Marks;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer>(marks: &Marks, serializer: S) -> Result<S::Ok, S::Error> {
        (marks.in_macro, marks.is_unbraced, marks.is_text).serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Marks, D::Error> {
        let (in_macro, is_unbraced, is_text) = Deserialize::deserialize(deserializer)?;
        Ok(Marks { in_macro, is_unbraced, is_text })
    }
}
