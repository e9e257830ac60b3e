//! The routes that need the full token. They serve floe's own commands and agents.

use super::{Api, answer};
use crate::model::{AgentId, SweepId, SweepState};
use crate::protocol::*;
use axum::extract::{Path, State};
use axum::response::Response;
use axum::routing::{get, post};
use axum::{Json, Router};
use std::time::Duration;

pub fn router() -> Router<Api> {
    Router::new()
        .route("/v1/background", post(background))
        .route("/v1/sweeps", post(submit))
        .route("/v1/sweeps/{sweep}/end", post(end))
        .route("/v1/sweeps/{sweep}/retry", post(retry))
        .route("/v1/sweeps/{sweep}/inputs", get(inputs))
        .route("/v1/sweeps/{sweep}/recall", post(recall))
        .route("/v1/cells/{matrix}", get(cells))
        .route("/v1/prune", post(async |State(api): State<Api>| answer(api.write(|core| core.prune()).await)))
        .route("/v1/backup", post(async |State(api): State<Api>, Json(to)| answer(api.core.backup(to).get().await)))
        .route("/v1/step-down", post(step_down))
        .route("/v1/briefs/{sweep}", get(brief))
        .route("/v1/agents", post(sync))
        .route("/v1/agents/{agent}/wait", post(wait))
}

async fn background(State(api): State<Api>, Json(matrix): Json<MatrixName>) -> Response {
    answer(api.read(move |core| core.background(&matrix)).await)
}

async fn submit(State(api): State<Api>, Json(submission): Json<Submission>) -> Response {
    answer(api.write(move |core| core.submit(submission)).await)
}

async fn end(State(api): State<Api>, Path(sweep): Path<String>, Json(state): Json<SweepState>) -> Response {
    answer(api.write(move |core| core.end(&sweep, state)).await)
}

async fn retry(State(api): State<Api>, Path(sweep): Path<String>, Json(retry): Json<Retry>) -> Response {
    answer(api.write(move |core| core.retry(&sweep, retry)).await)
}

async fn inputs(State(api): State<Api>, Path(sweep): Path<SweepId>) -> Response {
    answer(api.read(move |core| core.store.inputs(sweep)).await)
}

async fn recall(State(api): State<Api>, Path(sweep): Path<String>, Json(recall): Json<Recall>) -> Response {
    answer(api.read(move |core| core.recall(&sweep, &recall)).await)
}

async fn cells(State(api): State<Api>, Path(matrix): Path<String>) -> Response {
    answer(api.read(move |core| core.store.known_cells(&matrix)).await)
}

async fn step_down(State(api): State<Api>, Json(only_if_idle): Json<bool>) -> Response {
    let will = match (api.shared.hello.standing, only_if_idle) {
        (true, _) => Ok(false),
        (false, true) => api.write(|core| Ok(core.yield_if_idle())).await,
        (false, false) => {
            api.core.exit();
            Ok(true)
        }
    };
    answer(will)
}

async fn brief(State(api): State<Api>, Path(sweep): Path<SweepId>) -> Response {
    answer(api.read(move |core| core.brief(sweep)).await)
}

async fn sync(State(api): State<Api>, Json(sync): Json<Sync>) -> Response {
    answer(api.write(move |core| core.sync(sync)).await)
}

async fn wait(State(api): State<Api>, Path(agent): Path<AgentId>) -> Response {
    let Some(bell) = api.shared.bells.lock().unwrap().get(&agent).cloned() else { return answer(Ok(true)) };
    api.shared.heard.lock().unwrap().push(agent);
    answer(Ok(tokio::time::timeout(Duration::from_secs_f64(api.shared.hello.pools.lease / 4.0), bell.notified())
        .await
        .is_ok()))
}
