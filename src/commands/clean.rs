//! `cargo mutate clean`: removes all that the tool keeps below `target`.

use crate::{cli::Common, exit::Exit, output, progress::Progress, workspace};

pub fn run(common: &Common) -> anyhow::Result<Exit> {
    let (state, progress) =
        (workspace::find_project(common)?.state_directory(), Progress::default());
    if !state.exists() {
        output::print("Nothing to remove.\n")?;
        return Ok(Exit::Passed);
    }
    runner::Session::start(&state, None, move |event| progress.draw(event))?.remove_state()?;
    output::print(&format!("Removed {state}\n"))?;
    Ok(Exit::Passed)
}
