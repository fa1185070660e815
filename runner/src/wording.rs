//! The words of a verdict, which are the same for both engines.

use model::{Engine, Status, TestName, Verdict};
use sandbox::Overrun;

use crate::policy::runs::FailureKind;

/// Of a test's or a compiler's output, in a verdict.
const OUTPUT_KEPT: usize = 1500;

pub(crate) fn verdict(status: Status, engine: Engine, reason: impl Into<String>) -> Verdict {
    Verdict { status, engine: Some(engine), reason: Some(reason.into()), ..Verdict::default() }
}

pub(crate) fn detected(
    engine: Engine,
    killer: TestName,
    kind: FailureKind,
    output: &str,
) -> Verdict {
    let seconds = |limit: std::time::Duration| (limit.as_secs_f64() * 10.0).round() / 10.0;
    let (status, reason) = match kind {
        FailureKind::Failed
        | FailureKind::CannotVouch
        | FailureKind::DependsOnStack
        | FailureKind::Refused => (Status::Killed, "failed".to_owned()),
        FailureKind::Crashed(signal) => (Status::Killed, format!("crashed with signal {signal}")),
        FailureKind::Overran(Overrun::Memory(limit)) => {
            (Status::Killed, format!("exceeded its memory limit of {} MiB", limit >> 20))
        }
        FailureKind::Loops => {
            (Status::Timeout, "came back to the same state, and so never ends".to_owned())
        }
        FailureKind::Overran(Overrun::Deadlock) => {
            (Status::Timeout, "deadlocked, and nothing would wake it within its timeout".to_owned())
        }
        FailureKind::Overran(Overrun::Timeout(limit)) => {
            (Status::Timeout, format!("exceeded its timeout of {} s", seconds(limit)))
        }
        FailureKind::RanOn(limit) => (
            Status::Timeout,
            format!("exceeded its step limit, and then its timeout of {} s", seconds(limit)),
        ),
        FailureKind::OverStepLimit | FailureKind::Overran(Overrun::Loop) => {
            (Status::Timeout, "exceeded its step limit".to_owned())
        }
    };
    Verdict {
        killed_by: Some(killer),
        over_budget: matches!(kind, FailureKind::RanOn(_) | FailureKind::Loops),
        output: if status == Status::Killed { excerpt(output) } else { None },
        ..verdict(status, engine, format!("the test {reason}"))
    }
}

pub(crate) fn only_unstable_fails(engine: Engine, test: &TestName) -> Verdict {
    verdict(Status::Flaky, engine, format!("only `{test}` failed, which is unstable"))
}

pub(crate) fn only_unstable_reaches(engine: Engine, test: &TestName) -> Verdict {
    verdict(Status::Flaky, engine, format!("only unstable tests reach this, such as `{test}`"))
}

/// The part of a failing test's output that says why it failed.
pub(crate) fn excerpt(output: &str) -> Option<String> {
    let from = output.find("\n---- ").or_else(|| output.find("\nthread '")).unwrap_or(0);
    let told = output[from..].split("\nfailures:\n").next().unwrap_or_default();
    let is_told = |line: &&str| !line.starts_with("note: run with `RUST_BACKTRACE");
    let told = told.lines().filter(is_told).collect::<Vec<_>>().join("\n");
    Some(told[..told.floor_char_boundary(OUTPUT_KEPT)].trim().to_owned()).filter(|t| !t.is_empty())
}
