//! Keeps runs out of each other's way under a back end that cannot see what they do. It goes by
//! what their sources could do, and by what they leave behind.

/// Whether a run may use a file, a port or a service that other runs use too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Sharing {
    /// The back end sees it if it does.
    Watched,
    /// Its sources name nothing outside its own process.
    Unlikely,
    Possible,
}

/// Signs in a source file that its code may reach beyond its own process.
#[rustfmt::skip]
const OUTWARD: [&str; 17] = [
    "fs::", "net::", "File::", "OpenOptions", "Command", "env::var", "bind(", "connect(", "open(",
    "localhost", "127.0.0.1", "/tmp", "temp_dir", "CARGO_MANIFEST_DIR", "CARGO_TARGET_TMPDIR",
    "libc::", "extern \"",
];

impl Sharing {
    pub fn of_source(text: &str) -> Sharing {
        let starts_word =
            |at: usize| !text[..at].ends_with(|c: char| c.is_alphanumeric() || c == '_');
        match OUTWARD.iter().any(|sign| text.match_indices(sign).any(|(at, _)| starts_word(at))) {
            true => Sharing::Possible,
            false => Sharing::Unlikely,
        }
    }
}

/// What is known of a run once it has ended.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Signs {
    /// Of the tree that all workers share. Beside other runs, any of them may have done it.
    pub has_changed_tree: bool,
    /// A process had no variable to lead it to its map. Beside other runs, it got none.
    pub has_lost_process: bool,
    pub has_failed: bool,
}

impl Signs {
    /// For a run beside others: whether it has to be repeated with none.
    pub fn are_doubtful(self, sharing: Sharing) -> bool {
        self.has_changed_tree
            || self.has_lost_process
            || (self.has_failed && sharing == Sharing::Possible)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const QUIET: Signs =
        Signs { has_changed_tree: false, has_lost_process: false, has_failed: false };
    const FAILED: Signs = Signs { has_failed: true, ..QUIET };

    #[test]
    fn only_code_that_names_the_world_outside_may_share() {
        assert_eq!(
            Sharing::of_source("fn is_open(hour: u32) -> bool { refs::HOURS.contains(&hour) }"),
            Sharing::Unlikely
        );
        for code in ["std::fs::write(path, text)", "TcpListener::bind(at)", "Command::new(shop)"] {
            assert_eq!(Sharing::of_source(code), Sharing::Possible, "{code}");
        }
    }

    #[test]
    fn a_failure_is_doubted_only_where_another_run_could_cause_it() {
        assert!(FAILED.are_doubtful(Sharing::Possible) && !FAILED.are_doubtful(Sharing::Unlikely));
        assert!(!QUIET.are_doubtful(Sharing::Possible));
        assert!(Signs { has_changed_tree: true, ..QUIET }.are_doubtful(Sharing::Unlikely));
        assert!(Signs { has_lost_process: true, ..QUIET }.are_doubtful(Sharing::Unlikely));
    }
}
