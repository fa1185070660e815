//! The debug log: each command that is started, and each decision with its cause.

use std::{
    fs::{self, File},
    io::{self, Write},
    sync::OnceLock,
};

use camino::Utf8Path;
use tracing_subscriber::fmt::time::uptime;

pub const FILE: &str = "debug.log";

static LOG: OnceLock<File> = OnceLock::new();

struct Writer {
    is_verbose: bool,
}

/// With `is_verbose`, each line also goes to standard error.
pub fn start(folder: &Utf8Path, is_verbose: bool) {
    // A run needs no log, and a full disk shows soon enough.
    if let Ok(file) = fs::create_dir_all(folder).and_then(|()| File::create(folder.join(FILE))) {
        let _ = LOG.set(file);
    }
    let subscriber = tracing_subscriber::fmt().with_max_level(tracing::Level::DEBUG);
    let subscriber = subscriber.with_timer(uptime()).with_level(false).with_target(false);
    let _ = subscriber.with_thread_ids(true).with_writer(move || Writer { is_verbose }).try_init();
}

impl Write for Writer {
    fn write(&mut self, entry: &[u8]) -> io::Result<usize> {
        // An entry can hold a test's output, and a CI runner takes some lines for commands.
        let text = String::from_utf8_lossy(entry).trim_end().replace(['\n', '\r'], "\n| ") + "\n";
        let _ = LOG.get().map(|mut file| file.write_all(text.as_bytes()));
        if self.is_verbose {
            let _ = io::stderr().write_all(text.as_bytes());
        }
        Ok(entry.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
