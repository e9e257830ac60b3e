//! Every exit status, in one place.

use crate::model::{BadInput, CellReport, Report};
use crate::protocol::CallError;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exit {
    Fine = 0,
    Failed = 1,
    BadInput = BadInput::EXIT as isize,
    Inconclusive = 3,
    Fault = 4,
}

impl Exit {
    fn of(report: &Report, is_bad: impl Fn(&CellReport) -> bool) -> Exit {
        if report.cells.iter().any(|cell| !cell.known && is_bad(cell)) {
            Exit::Failed
        } else if report.cells.iter().any(|cell| !cell.outcome.is_conclusive()) {
            Exit::Inconclusive
        } else {
            Exit::Fine
        }
    }

    /// For `run`, `try`, `retry` and `show --wait`.
    pub fn of_sweep(report: &Report) -> Exit {
        Exit::of(report, |cell| cell.outcome.is_failure())
    }

    pub fn of_diff(report: &Report) -> Exit {
        Exit::of(report, CellReport::is_worse)
    }

    pub fn of_error(error: &anyhow::Error) -> Exit {
        let is_refusal = error.is::<BadInput>() || matches!(error.downcast_ref(), Some(CallError::Refused(_)));
        match (is_refusal, error.is::<crate::investigate::Stopped>()) {
            (true, _) => Exit::BadInput,
            (_, true) => Exit::Inconclusive,
            _ => Exit::Fault,
        }
    }
}
