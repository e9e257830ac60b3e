//! Every exit status, in one place.

use crate::model::{BadInput, CellReport, Change, Report};
use crate::protocol::CallError;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exit {
    Fine = 0,
    Failed = 1,
    BadInput = 2,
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
        Exit::of(report, |cell| {
            matches!(cell.change, Change::Regressed | Change::Changed)
                || cell.change == Change::New && cell.outcome.is_failure()
        })
    }

    pub fn of_error(error: &anyhow::Error) -> Exit {
        let is_refusal = error.is::<BadInput>() || matches!(error.downcast_ref(), Some(CallError::Refused(_)));
        if is_refusal { Exit::BadInput } else { Exit::Fault }
    }
}
