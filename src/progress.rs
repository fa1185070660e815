//! Draws the runner's events: a bar on a terminal, and a plain line now and then in a log.

use std::{
    collections::HashSet,
    io::{IsTerminal, Write},
    sync::Mutex,
    time::{Duration, Instant},
};

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};
use model::Stage;
use runner::{Event, locked};

use crate::output::{complain, count};

const LOG_EVERY: Duration = Duration::from_secs(15);
const WORTH_AN_ESTIMATE: Duration = Duration::from_secs(30);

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
    time_left: Option<Duration>,
    is_a_build: bool,
    /// Which member's crate the compiler has last started on.
    compiling: String,
    logged_at: Instant,
}

impl Progress {
    pub fn draw(&self, event: Event) {
        let mut current = locked(&self.phase);
        match (event, &mut *current) {
            (Event::WaitingForLock, _) => {
                log("Waiting", "for another `cargo mutate` in this project to end")
            }
            (Event::Warning(text), phase) => say(phase, "warning", text),
            (Event::Note(text), phase) => say(phase, "note", text),
            (Event::Stage(stage, steps), _) => {
                *current = None;
                *current = Some(Phase::begin(stage, steps));
            }
            (Event::Advanced(status), Some(phase)) => {
                phase.detected += usize::from(status.is_some_and(|status| status.is_detected()));
                phase.missed += usize::from(status.is_some_and(|status| status.is_survivor()));
                phase.advance();
            }
            (Event::Survived(file, mutant), Some(phase)) => {
                let mut survivors = locked(&self.survivors);
                if let Some(Survivors { path_prefix, functions }) = &mut *survivors
                    && functions.len() < SURVIVORS_SHOWN
                    && functions.insert((file.name.clone(), mutant.unit))
                {
                    let line = file.line_of(mutant.edit.span.start);
                    let what = format!("{path_prefix}{}:{line}: {}", file.name, mutant.description);
                    phase.bar.suspend(|| log("Survived", &what.replace(char::is_control, " ")));
                }
            }
            (Event::Compiling { root, round }, Some(phase)) => {
                let round = if round > 1 { format!(", round {round}") } else { String::new() };
                phase.compiling = format!("; last started: {root}{round}");
            }
            (Event::Built(crates), Some(phase)) if phase.is_a_build => {
                let message = format!("{} done{}", count(crates, "crate"), phase.compiling);
                phase.show(&format!("for {} s", phase.bar.elapsed().as_secs()), message);
            }
            (Event::TimeLeft(time), Some(phase)) => phase.time_left = Some(time),
            (Event::Estimate(time), phase) if time >= WORTH_AN_ESTIMATE => {
                let ways = "`--since`, `-p` or `--max-time`";
                let time = HumanDuration(time);
                say(phase, "note", &format!("about {time} to go; {ways} gives an answer sooner"));
            }
            (
                Event::Advanced(_)
                | Event::Survived(..)
                | Event::Compiling { .. }
                | Event::Built(_)
                | Event::Estimate(_)
                | Event::TimeLeft(_),
                _,
            ) => {}
        }
    }

    pub fn show_survivors(&self, path_prefix: String) {
        let survivors = Survivors { path_prefix, functions: HashSet::new() };
        *locked(&self.survivors) = Some(survivors);
    }

    /// From now on, since a later build may yet detect them.
    pub fn hide_survivors(&self) {
        *locked(&self.survivors) = None;
    }

    /// Where a run has several.
    pub fn begin_job(&self, label: &str) {
        self.rest();
        log("Testing", &format!("with {label}"));
    }

    /// Clears the bar, so that results can be printed.
    pub fn rest(&self) {
        *locked(&self.phase) = None;
    }
}

impl Phase {
    fn begin(stage: Stage, steps: Option<usize>) -> Phase {
        let (title, one, many) = match stage {
            Stage::Discover | Stage::Build => ("Building", "", "the project and its tests"),
            Stage::PlainBuild => ("Checking", "", "the project with no mutant"),
            Stage::OptimisedBuild => ("Optimising", "", "a second build, to run tests sooner"),
            Stage::LeanBuild => ("Building", "", "the mutants that may hang, with no others"),
            Stage::Record => ("Recording", "test", "tests"),
            Stage::Expand => {
                ("Expanding", "crate or doctest", "crates and doctests, for their macros")
            }
            Stage::Judge => ("Judging", "mutant", "mutants"),
            Stage::Rebuild => ("Rebuilding", "mutant", "mutants, one build each"),
            Stage::Prove => ("Proving", "", "survivors equivalent, where that can be done"),
            Stage::Probe => ("Preparing", "", "calls that may tell the survivors apart"),
            Stage::Search => ("Searching", "survivor", "survivors for a test"),
            Stage::Shrink => ("Shrinking", "input", "inputs"),
            Stage::Confirm if steps.is_none() => ("Confirming", "", "that the new tests pass"),
            Stage::Confirm => ("Confirming", "kill", "kills, by plain builds"),
            Stage::Audit => ("Auditing", "case", "cases"),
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
        let (is_a_build, compiling, logged_at) = (steps.is_none(), String::new(), Instant::now());
        Phase {
            title,
            bar,
            detected: 0,
            missed: 0,
            time_left: None,
            is_a_build,
            compiling,
            logged_at,
        }
    }

    fn advance(&mut self) {
        self.bar.inc(1);
        let (done, all) = (self.bar.position(), self.bar.length().unwrap_or(0));
        let mut parts = Vec::new();
        if self.detected + self.missed > 0 {
            parts.push(format!("{} detected, {} missed", self.detected, self.missed));
        }
        if let Some(left) = self.time_left.or(time_left(self.bar.elapsed(), done, all)) {
            parts.push(format!("about {} left", HumanDuration(left)));
        }
        self.show(&format!("{done}/{all}"), parts.join(", "));
    }

    /// `position` is what a bar shows by itself.
    fn show(&mut self, position: &str, message: String) {
        if self.bar.is_hidden() && self.logged_at.elapsed() >= LOG_EVERY {
            self.logged_at = Instant::now();
            log(self.title, format!("{position}: {message}").trim_end_matches([':', ' ']));
        } else if !message.is_empty() {
            self.bar.set_message(message);
        }
    }
}

/// By the pace of the whole phase, since one step can take a thousand times as long as the next.
/// `None` until that means something.
fn time_left(elapsed: Duration, done: u64, all: u64) -> Option<Duration> {
    let is_known = elapsed >= Duration::from_secs(3) && done >= 5 && 10 * done >= all && done < all;
    if is_known { Some(elapsed.mul_f64((all - done) as f64 / done as f64)) } else { None }
}

impl Drop for Phase {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

fn say(phase: &Option<Phase>, kind: &str, text: &str) {
    match phase {
        Some(phase) => phase.bar.suspend(|| complain(kind, text)),
        None => complain(kind, text),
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
