//! The routes that give documents.

use super::{Access, Api, answer};
use crate::model::{SweepId, unpack};
use crate::protocol::*;
use anyhow::Result;
use axum::Extension;
use axum::extract::{Path, Query, State};
use axum::response::Response;
use serde::Deserialize;
use std::time::Duration;

/// A watcher hears of progress this often, and of the end at once.
const PULSE: Duration = Duration::from_millis(200);
const MAX_LINES: usize = 5000;

#[derive(Deserialize)]
pub struct Filter {
    pub matrix: Option<String>,
    cell: Option<String>,
    signature: Option<String>,
    pub limit: Option<u32>,
}

pub async fn sweeps(State(api): State<Api>, Query(filter): Query<Filter>) -> Response {
    answer(api.read(move |core| core.sweeps(filter.matrix.as_deref(), filter.limit.unwrap_or(100))).await)
}

pub async fn report(State(api): State<Api>, Path(sweep): Path<String>, Query(query): Query<ReportQuery>) -> Response {
    answer(api.read(move |core| core.report(&sweep, &query)).await)
}

pub async fn cell(State(api): State<Api>, Path(sweep): Path<String>, Query(filter): Query<Filter>) -> Response {
    answer(api.read(move |core| core.cell_page(&sweep, &filter.cell.unwrap_or_default())).await)
}

pub async fn bugs(State(api): State<Api>, Query(Filter { signature, matrix, limit, .. }): Query<Filter>) -> Response {
    answer(api.read(move |core| core.bugs(signature.as_deref(), matrix.as_deref(), limit.unwrap_or(100))).await)
}

pub async fn history(State(api): State<Api>, Path(matrix): Path<String>, Query(filter): Query<Filter>) -> Response {
    answer(api.read(move |core| core.history(&matrix, filter.cell.as_deref(), filter.limit.unwrap_or(30))).await)
}

pub async fn progress(
    State(api): State<Api>,
    Extension(access): Extension<Access>,
    Path(sweep): Path<String>,
    Query(query): Query<ProgressQuery>,
) -> Response {
    let (deadline, mut stirred) = (tokio::time::Instant::now() + PULSE, api.shared.stirred.subscribe());
    if let Some(id) = sweep.parse().ok().filter(|_| query.hold && access == Access::Full) {
        api.core.tell(move |core| core.hold(SweepId(id)));
    }
    loop {
        let (sweep, is_late) = (sweep.clone(), tokio::time::Instant::now() >= deadline);
        let look = api.core.read(move |core| {
            (is_late || core.is_over(&core.find_sweep(&sweep)?))
                .then(|| core.progress(&sweep, query.cursor))
                .transpose()
        });
        match look.get().await.transpose() {
            Some(progress) => return answer(progress),
            None => _ = tokio::time::timeout_at(deadline, stirred.changed()).await,
        }
    }
}

pub async fn log_index(State(api): State<Api>, Path(sweep): Path<String>, Query(filter): Query<Filter>) -> Response {
    answer(api.read(move |core| core.log_index(&sweep, &filter.cell.unwrap_or_default())).await)
}

async fn piece(api: &Api, sweep: String, query: LogQuery) -> Result<LogPiece> {
    let which = sweep.clone();
    if let Some(stored) = api.read(move |core| core.stored_log(&which, query)).await? {
        return Ok(stored);
    }
    let shown = api.write(move |core| core.ask_for_log(&sweep, query)).await?;
    let nothing = LogPiece { next: query.from, ..LogPiece::default() };
    Ok(tokio::time::timeout(Duration::from_secs(1), shown).await.ok().and_then(Result::ok).unwrap_or(nothing))
}

pub async fn log(State(api): State<Api>, Path(sweep): Path<String>, Query(query): Query<LogQuery>) -> Response {
    answer(piece(&api, sweep, query).await)
}

pub async fn excerpt(
    State(api): State<Api>,
    Path(sweep): Path<String>,
    Query(job): Query<LogQuery>,
    Query(window): Query<Window>,
) -> Response {
    let work = async {
        let which = sweep.clone();
        let finding = api.read(move |core| core.first_finding(&which, job)).await?;
        let piece = piece(&api, sweep, LogQuery { from: 0, ..job }).await?;
        let cut = move || {
            let lines = window.lines.unwrap_or(200).min(MAX_LINES);
            let excerpt = crate::classify::excerpt(&unpack(&piece.bytes)?, finding.as_ref(), window.first, lines);
            Ok(crate::model::Excerpt { running: !piece.stored, pruned: piece.pruned, ..excerpt })
        };
        tokio::task::spawn_blocking(cut).await?
    };
    answer(work.await)
}
