//! Draws the runner's events: a bar on a terminal, and a plain line now and then in a log.

use std::{
    io::{IsTerminal, Write},
    sync::{Mutex, PoisonError},
    time::{Duration, Instant},
};

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};
use runner::Event;

use crate::output::complain;

const LOG_EVERY: Duration = Duration::from_secs(15);

#[derive(Default)]
pub struct Progress(Mutex<Option<Phase>>);

struct Phase {
    title: &'static str,
    /// Hidden in a log, where it only counts and estimates.
    bar: ProgressBar,
    detected: usize,
    missed: usize,
    logged_at: Instant,
}

impl Progress {
    pub fn draw(&self, event: Event) {
        let mut current = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        match (event, &mut *current) {
            (Event::WaitingForLock, _) => {
                log("Waiting", "for another `cargo mutate` in this project to end")
            }
            (Event::Notice(text), Some(phase)) => phase.bar.suspend(|| complain("warning", text)),
            (Event::Notice(text), None) => complain("warning", text),
            (Event::Phase(name, steps), _) => {
                *current = None;
                *current = Some(Phase::begin(name, steps));
            }
            (Event::Advanced(status), Some(phase)) => {
                phase.detected += usize::from(status.is_some_and(|status| status.is_detected()));
                phase.missed += usize::from(status.is_some_and(|status| status.is_survivor()));
                phase.advance();
            }
            (Event::Advanced(_), None) => {}
        }
    }

    /// Between two jobs.
    pub fn begin_feature_set(&self, label: &str) {
        log("Testing", &format!("with {label}"));
    }

    /// Clears the bar, so that results can be printed.
    pub fn rest(&self) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = None;
    }
}

impl Phase {
    fn begin(name: &'static str, steps: Option<usize>) -> Phase {
        let (title, one, many) = match name {
            "build" => ("Building", "", "the project and its tests"),
            "plain build" => ("Checking", "", "the project with no mutant"),
            "record" => ("Recording", "test", "tests"),
            "judge" => ("Judging", "mutant", "mutants"),
            "rebuild" => ("Rebuilding", "mutant", "mutants, one build each"),
            _ => ("Auditing", "case", "cases"),
        };
        let what = if steps == Some(1) { one } else { many };
        let is_drawn = std::io::stderr().is_terminal()
            && std::env::var("TERM").is_ok_and(|term| term != "dumb");
        let bar = if is_drawn { ProgressBar::no_length() } else { ProgressBar::hidden() };
        let has_colour =
            anstream::AutoStream::choice(&std::io::stderr()) != anstream::ColorChoice::Never;
        let prefix = if has_colour { "{prefix:>12.cyan.bold}" } else { "{prefix:>12}" };
        let rest = if steps.is_some() {
            "[{bar:25}] {pos}/{len} {msg}, {eta} left"
        } else {
            "{msg} ({elapsed})"
        };
        if let Ok(style) = ProgressStyle::with_template(&format!("{prefix} {rest}")) {
            bar.set_style(style.progress_chars("=> "));
        }
        bar.set_length(steps.unwrap_or(0) as u64);
        let bar = bar.with_prefix(title).with_message(what);
        if is_drawn {
            bar.enable_steady_tick(Duration::from_millis(200));
        } else {
            log(title, &steps.map_or(what.to_owned(), |steps| format!("{steps} {what}")));
        }
        Phase { title, bar, detected: 0, missed: 0, logged_at: Instant::now() }
    }

    fn advance(&mut self) {
        self.bar.inc(1);
        let counts = (self.detected + self.missed > 0)
            .then(|| format!("{} detected, {} missed", self.detected, self.missed));
        if self.bar.is_hidden() && self.logged_at.elapsed() >= LOG_EVERY {
            self.logged_at = Instant::now();
            let (done, all, left) = (
                self.bar.position(),
                self.bar.length().unwrap_or(0),
                HumanDuration(self.bar.eta()),
            );
            log(
                self.title,
                &format!("{done}/{all}: {}, {left} left", counts.as_deref().unwrap_or("going on")),
            );
        } else if let Some(counts) = counts {
            self.bar.set_message(counts);
        }
    }
}

impl Drop for Phase {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

fn log(title: &str, what: &str) {
    let _ = writeln!(std::io::stderr(), "{title:>12} {what}");
}
