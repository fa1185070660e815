//! Builds the library that probes call, from the files in `library`.

use camino::Utf8PathBuf;
use mutator::RUNTIME_CRATE;

use crate::{error::Error, job::Job, runtime};

/// The name under which probes call it.
pub const SEARCH_CRATE: &str = "__mutate_search";
/// The crate's root, and then its modules.
const FILES: [(&str, &str); 6] = [
    ("root.rs", include_str!("library/root.rs")),
    ("driver.rs", include_str!("library/driver.rs")),
    ("inputs.rs", include_str!("library/inputs.rs")),
    ("messages.rs", include_str!("messages.rs")),
    ("run.rs", include_str!("library/run.rs")),
    ("views.rs", include_str!("library/views.rs")),
];

fn path(job: &Job) -> Utf8PathBuf {
    let of_runtime = runtime::digest(job.version.toolchain, &job.session.state);
    let digest = blake3::hash((FILES.map(|(_, text)| text).concat() + &of_runtime).as_bytes());
    job.session.state.join(format!("search/lib{SEARCH_CRATE}-{}.rlib", &digest.to_hex()[..16]))
}

pub(super) fn compile(job: &Job) -> Result<(), Error> {
    let (toolchain, state) = (job.version.toolchain, &job.session.state);
    let runtime = format!("--extern={RUNTIME_CRATE}={}", runtime::path(toolchain, state));
    runtime::compile_library(
        toolchain,
        state,
        (SEARCH_CRATE, &FILES),
        &path(job),
        &["--edition=2021", &runtime],
    )
}

/// Those that let a crate call it.
pub(super) fn options(job: &Job) -> Vec<String> {
    vec![format!("--extern={SEARCH_CRATE}={}", path(job))]
}
