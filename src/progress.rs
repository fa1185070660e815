//! Draws the runner's events: a bar on a terminal, and a plain line now and then in a log.

use std::{
    collections::HashSet,
    io::{IsTerminal, Write},
    sync::{Mutex, PoisonError},
    time::{Duration, Instant},
};

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};
use runner::Event;

use crate::output::complain;

const LOG_EVERY: Duration = Duration::from_secs(15);

/// The report has them all, in a better order.
const SURVIVORS_SHOWN: usize = 10;

#[derive(Default)]
pub struct Progress {
    phase: Mutex<Option<Phase>>,
    survivors: Mutex<Option<Survivors>>,
}

/// Those that have been shown so far.
struct Survivors {
    path_prefix: String,
    /// One is shown for each function, by its file's name and its position there.
    functions: HashSet<(String, usize)>,
}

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
        let mut current = self.phase.lock().unwrap_or_else(PoisonError::into_inner);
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
            (Event::Survived(file, mutant), Some(phase)) => {
                let mut survivors = self.survivors.lock().unwrap_or_else(PoisonError::into_inner);
                if let Some(Survivors { path_prefix, functions }) = &mut *survivors
                    && functions.len() < SURVIVORS_SHOWN
                    && functions.insert((file.name.clone(), mutant.unit))
                {
                    let line = file.line_of(mutant.edit.span.start);
                    let what = format!("{path_prefix}{}:{line}: {}", file.name, mutant.description);
                    phase.bar.suspend(|| log("Survived", &what.replace(char::is_control, " ")));
                }
            }
            (Event::Advanced(_) | Event::Survived(..), None) => {}
        }
    }

    pub fn show_survivors(&self, path_prefix: String) {
        let survivors = Survivors { path_prefix, functions: HashSet::new() };
        *self.survivors.lock().unwrap_or_else(PoisonError::into_inner) = Some(survivors);
    }

    /// Between two jobs.
    pub fn begin_feature_set(&self, label: &str) {
        log("Testing", &format!("with {label}"));
    }

    /// Clears the bar, so that results can be printed.
    pub fn rest(&self) {
        *self.phase.lock().unwrap_or_else(PoisonError::into_inner) = None;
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
        let rest =
            if steps.is_some() { "[{bar:25}] {pos}/{len} {msg}" } else { "{msg} ({elapsed})" };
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
        let (done, all) = (self.bar.position(), self.bar.length().unwrap_or(0));
        let counts = (self.detected + self.missed > 0)
            .then(|| format!("{} detected, {} missed", self.detected, self.missed));
        let left = time_left(self.bar.elapsed(), done, all)
            .map(|it| format!("about {} left", HumanDuration(it)));
        let message = Vec::from_iter(counts.into_iter().chain(left)).join(", ");
        if self.bar.is_hidden() && self.logged_at.elapsed() >= LOG_EVERY {
            self.logged_at = Instant::now();
            log(self.title, format!("{done}/{all}: {message}").trim_end_matches([':', ' ']));
        } else if !message.is_empty() {
            self.bar.set_message(message);
        }
    }
}

/// By the pace of the whole phase, since one step can take a thousand times as long as the next.
/// `None` until that means something.
fn time_left(elapsed: Duration, done: u64, all: u64) -> Option<Duration> {
    let is_known = elapsed >= Duration::from_secs(3) && done >= 5 && 10 * done >= all && done < all;
    is_known.then(|| elapsed.mul_f64((all - done) as f64 / done as f64))
}

impl Drop for Phase {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

fn log(title: &str, what: &str) {
    let _ = writeln!(std::io::stderr(), "{title:>12} {what}");
}

#[test]
fn an_estimate_waits_for_a_tenth_of_the_steps() {
    let left =
        |seconds, done| time_left(Duration::from_secs(seconds), done, 100).map(|it| it.as_secs());
    assert_eq!(
        [left(10, 9), left(2, 50), left(10, 20), left(10, 100)],
        [None, None, Some(40), None]
    );
}
