//! Short digests.

use model::Digest;

pub(crate) fn digest(parts: &[&str]) -> Digest {
    let mut hasher = blake3::Hasher::new();
    for part in parts {
        hasher.update(part.as_bytes()).update(&[0xff]);
    }
    short(&hasher)
}

pub(crate) fn of_sources(catalog: &mutator::Catalog) -> Digest {
    digest(&Vec::from_iter(catalog.files.iter().flat_map(|file| [&*file.name, &*file.text])))
}

pub(super) fn short(hasher: &blake3::Hasher) -> Digest {
    let mut bytes = [0; 8];
    hasher.finalize_xof().fill(&mut bytes);
    Digest::from_le_bytes(bytes)
}

/// The digest of a set of digests.
pub(crate) fn sum(digests: impl IntoIterator<Item = Digest>) -> Digest {
    digests.into_iter().fold(0, Digest::wrapping_add)
}
