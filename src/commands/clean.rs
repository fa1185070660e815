//! `cargo mutate clean`: removes all that the tool keeps below `target`.

use crate::{exit::Exit, options::Common, output, progress::Progress, workspace};

pub fn run(common: &Common) -> anyhow::Result<Exit> {
    let project = workspace::find_project(common)?;
    let (state, progress) = (project.state_directory(), Progress::default());
    if !state.exists() {
        output::print("Nothing to remove.\n")?;
        return Ok(Exit::Passed);
    }
    runner::Session::start(&state, None, move |event| progress.draw(event))?.remove_state()?;
    // In a build folder that projects share, it lies outside this project's state.
    let _ = std::fs::remove_dir_all(output::common_folder(&project));
    output::print(&format!("Removed {state}\n"))?;
    Ok(Exit::Passed)
}
