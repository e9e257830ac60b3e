//! The HTTP API: who may call what, and each call's way to the core.

use super::core::Shared;
use super::engine::{Closing, Handle};
use crate::model::{AgentId, BadInput, SweepId, SweepState};
use crate::protocol::*;
use axum::extract::{DefaultBodyLimit, Path, Query, Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Extension, Json, Router};
use serde::Deserialize;
use std::sync::Arc;
use std::time::{Duration, Instant};
use subtle::ConstantTimeEq;

/// Room for the largest matrix, or for one job's whole transcript.
const MAX_BODY: usize = 128 << 20;
/// A watcher hears of progress this often, and of the end at once.
const PULSE: Duration = Duration::from_millis(200);

#[derive(Clone)]
pub struct Api {
    pub core: Handle,
    pub shared: Arc<Shared>,
    pub secrets: Arc<Secrets>,
}

/// Told by a connection's first request with a valid token.
#[derive(Clone)]
pub struct Admitted(pub Arc<tokio::sync::Notify>);

#[derive(Clone, Copy, PartialEq)]
enum Access {
    Read,
    Full,
}

pub fn router(api: Api) -> Router {
    let reading = Router::new()
        .route("/v1/hello", get(async |State(api): State<Api>| Json(api.shared.hello.clone())))
        .route(
            "/v1/status",
            get(async |State(api): State<Api>| answer(api.core.read(|core| core.status()).get().await)),
        )
        .route("/v1/sweeps", get(sweeps))
        .route("/v1/sweeps/{sweep}", get(report))
        .route("/v1/sweeps/{sweep}/progress", get(progress))
        .route("/v1/sweeps/{sweep}/logs", get(log_index))
        .route("/v1/sweeps/{sweep}/log", get(log))
        .route("/v1/sweeps/{sweep}/cell", get(cell))
        .route("/v1/bugs", get(bugs))
        .route("/v1/history/{matrix}", get(history));
    let acting = Router::new()
        .route("/v1/background", post(background))
        .route("/v1/sweeps", post(submit))
        .route("/v1/sweeps/{sweep}/end", post(end))
        .route("/v1/sweeps/{sweep}/retry", post(retry))
        .route(
            "/v1/prune",
            post(async |State(api): State<Api>| answer(api.core.write(|core| core.prune()).get().await)),
        )
        .route("/v1/backup", post(async |State(api): State<Api>, Json(to)| answer(api.core.backup(to).get().await)))
        .route("/v1/sweeps/{sweep}/inputs", get(inputs))
        .route("/v1/sweeps/{sweep}/recall", post(recall))
        .route("/v1/cells/{matrix}", get(cells))
        .route("/v1/step-down", post(step_down))
        .route("/v1/briefs/{sweep}", get(brief))
        .route("/v1/agents", post(sync))
        .route("/v1/agents/{agent}/wait", post(wait))
        .route_layer(axum::middleware::from_fn(full_access));
    reading
        .merge(acting)
        .layer(DefaultBodyLimit::max(MAX_BODY))
        .layer(from_fn_with_state(api.clone(), admit))
        .with_state(api)
}

fn problem(status: StatusCode, error: impl Into<String>) -> Response {
    (status, Json(Problem { error: error.into() })).into_response()
}

fn answer<T: serde::Serialize>(result: anyhow::Result<T>) -> Response {
    match result {
        Ok(value) => Json(value).into_response(),
        Err(error) if error.is::<BadInput>() => problem(StatusCode::BAD_REQUEST, format!("{error:#}")),
        Err(error) if error.is::<Closing>() => problem(StatusCode::SERVICE_UNAVAILABLE, error.to_string()),
        Err(error) => problem(StatusCode::INTERNAL_SERVER_ERROR, format!("{error:#}")),
    }
}

fn text_of(request: &Request, name: header::HeaderName) -> Option<&str> {
    request.headers().get(name)?.to_str().ok()
}

/// Checks the token before any of the body is read.
async fn admit(State(api): State<Api>, mut request: Request, next: Next) -> Response {
    let given =
        text_of(&request, header::AUTHORIZATION).and_then(|value| value.strip_prefix("Bearer ")).unwrap_or_default();
    let tokens = [(&api.secrets.token, Access::Full), (&api.secrets.read_token, Access::Read)];
    let Some((_, access)) = tokens.into_iter().find(|(token, _)| token.as_bytes().ct_eq(given.as_bytes()).into())
    else {
        return (
            [(header::CONNECTION, "close")],
            problem(StatusCode::UNAUTHORIZED, "a token from the state directory is needed"),
        )
            .into_response();
    };
    if text_of(&request, header::CONTENT_LENGTH)
        .and_then(|length| length.parse::<u64>().ok())
        .is_some_and(|length| length > MAX_BODY as u64)
    {
        return problem(StatusCode::PAYLOAD_TOO_LARGE, "the request is over the limit of 128 MiB");
    }
    request.extensions().get::<Admitted>().into_iter().for_each(|admitted| admitted.0.notify_one());
    request.extensions_mut().insert(access);
    // An agent's calls do not keep a daemon that started on demand alive.
    let is_command = !request.uri().path().starts_with("/v1/agents");
    let touch = || is_command.then(|| *api.shared.called.lock().unwrap() = Instant::now());
    touch();
    let response = next.run(request).await;
    touch();
    response
}

async fn full_access(Extension(access): Extension<Access>, request: Request, next: Next) -> Response {
    match access {
        Access::Full => next.run(request).await,
        Access::Read => problem(StatusCode::FORBIDDEN, "this token can only read"),
    }
}

#[derive(Deserialize)]
struct Filter {
    matrix: Option<String>,
    cell: Option<String>,
    signature: Option<String>,
    limit: Option<u32>,
}

async fn sweeps(State(api): State<Api>, Query(filter): Query<Filter>) -> Response {
    answer(api.core.read(move |core| core.sweeps(filter.matrix.as_deref(), filter.limit.unwrap_or(100))).get().await)
}

async fn report(State(api): State<Api>, Path(sweep): Path<String>, Query(query): Query<ReportQuery>) -> Response {
    answer(api.core.read(move |core| core.report(&sweep, &query)).get().await)
}

async fn cell(State(api): State<Api>, Path(sweep): Path<String>, Query(filter): Query<Filter>) -> Response {
    answer(api.core.read(move |core| core.cell_page(&sweep, &filter.cell.unwrap_or_default())).get().await)
}

async fn bugs(State(api): State<Api>, Query(Filter { signature, matrix, limit, .. }): Query<Filter>) -> Response {
    answer(
        api.core.read(move |core| core.bugs(signature.as_deref(), matrix.as_deref(), limit.unwrap_or(100))).get().await,
    )
}

async fn cells(State(api): State<Api>, Path(matrix): Path<String>) -> Response {
    answer(api.core.read(move |core| core.store.known_cells(&matrix)).get().await)
}

async fn inputs(State(api): State<Api>, Path(sweep): Path<SweepId>) -> Response {
    answer(api.core.read(move |core| core.store.inputs(sweep)).get().await)
}

async fn recall(State(api): State<Api>, Path(sweep): Path<String>, Json(recall): Json<Recall>) -> Response {
    answer(api.core.read(move |core| core.recall(&sweep, &recall)).get().await)
}

async fn history(State(api): State<Api>, Path(matrix): Path<String>, Query(filter): Query<Filter>) -> Response {
    answer(
        api.core
            .read(move |core| core.history(&matrix, filter.cell.as_deref(), filter.limit.unwrap_or(30)))
            .get()
            .await,
    )
}

async fn progress(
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

async fn log_index(State(api): State<Api>, Path(sweep): Path<String>, Query(filter): Query<Filter>) -> Response {
    answer(api.core.read(move |core| core.log_index(&sweep, &filter.cell.unwrap_or_default())).get().await)
}

async fn log(State(api): State<Api>, Path(sweep): Path<String>, Query(query): Query<LogQuery>) -> Response {
    let which = sweep.clone();
    let piece = async {
        if let Some(stored) = api.core.read(move |core| core.stored_log(&which, query)).get().await? {
            return Ok(stored);
        }
        let shown = api.core.write(move |core| core.ask_for_log(&sweep, query)).get().await?;
        let nothing = LogPiece { next: query.from, ..LogPiece::default() };
        Ok(tokio::time::timeout(Duration::from_secs(1), shown).await.ok().and_then(Result::ok).unwrap_or(nothing))
    };
    answer(piece.await)
}

async fn background(State(api): State<Api>, Json(matrix): Json<MatrixName>) -> Response {
    answer(api.core.read(move |core| core.background(&matrix)).get().await)
}

async fn submit(State(api): State<Api>, Json(submission): Json<Submission>) -> Response {
    answer(api.core.write(move |core| core.submit(submission)).get().await)
}

async fn end(State(api): State<Api>, Path(sweep): Path<String>, Json(state): Json<SweepState>) -> Response {
    answer(api.core.write(move |core| core.end(&sweep, state)).get().await)
}

async fn retry(State(api): State<Api>, Path(sweep): Path<String>, Json(retry): Json<Retry>) -> Response {
    answer(api.core.write(move |core| core.retry(&sweep, retry)).get().await)
}

async fn step_down(State(api): State<Api>, Json(only_if_idle): Json<bool>) -> Response {
    let will = match (api.shared.hello.standing, only_if_idle) {
        (true, _) => Ok(false),
        (false, true) => api.core.write(|core| Ok(core.yield_if_idle())).get().await,
        (false, false) => {
            api.core.exit();
            Ok(true)
        }
    };
    answer(will)
}

async fn brief(State(api): State<Api>, Path(sweep): Path<SweepId>) -> Response {
    answer(api.core.read(move |core| core.brief(sweep)).get().await)
}

async fn sync(State(api): State<Api>, Json(sync): Json<Sync>) -> Response {
    answer(api.core.write(move |core| core.sync(sync)).get().await)
}

async fn wait(State(api): State<Api>, Path(agent): Path<AgentId>) -> Response {
    let Some(bell) = api.shared.bells.lock().unwrap().get(&agent).cloned() else { return answer(Ok(true)) };
    api.shared.heard.lock().unwrap().push(agent);
    answer(Ok(tokio::time::timeout(Duration::from_secs_f64(api.shared.hello.pools.lease / 4.0), bell.notified())
        .await
        .is_ok()))
}
