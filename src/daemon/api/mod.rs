//! The HTTP API: who may call what, and each call's way to the core.

mod acting;
mod feeds;
mod openapi;
mod reading;

use super::core::{Core, Shared};
use super::engine::{Closing, Handle};
use crate::model::BadInput;
use crate::protocol::{Problem, Secrets};
use axum::extract::{DefaultBodyLimit, Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::{Next, from_fn, from_fn_with_state, map_response};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json, Router};
use std::sync::Arc;
use std::time::Instant;
use subtle::ConstantTimeEq;

/// Room for the largest matrix, or for one job's whole transcript.
const MAX_BODY: usize = 128 << 20;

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

impl Api {
    async fn read<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Core) -> anyhow::Result<T> + Send + 'static,
    ) -> anyhow::Result<T> {
        self.core.read(work).get().await
    }

    async fn write<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Core) -> anyhow::Result<T> + Send + 'static,
    ) -> anyhow::Result<T> {
        self.core.write(work).get().await
    }
}

pub fn router(api: Api) -> Router {
    let reading =
        openapi::routes().into_iter().fold(Router::new(), |router, route| router.route(route.path, route.handler));
    reading
        .merge(acting::router().route_layer(from_fn(full_access)))
        .layer(DefaultBodyLimit::max(MAX_BODY))
        .layer(map_response(as_a_problem))
        .layer(from_fn_with_state(api.clone(), admit))
        .with_state(api)
}

/// Gives the router's own refusals, such as of a query that does not parse, the same body as all others.
async fn as_a_problem(response: Response) -> Response {
    let status = response.status();
    if status.is_success()
        || response.headers().get(header::CONTENT_TYPE).is_some_and(|kind| kind == "application/json")
    {
        return response;
    }
    let said = axum::body::to_bytes(response.into_body(), 4096).await.unwrap_or_default();
    problem(status, if said.is_empty() { status.to_string() } else { String::from_utf8_lossy(&said).into_owned() })
}

fn problem(status: StatusCode, error: impl Into<String>) -> Response {
    (status, Json(Problem { error: error.into() })).into_response()
}

fn failure(error: anyhow::Error) -> Response {
    let status = match (error.is::<BadInput>(), error.is::<Closing>()) {
        (true, _) => StatusCode::BAD_REQUEST,
        (_, true) => StatusCode::SERVICE_UNAVAILABLE,
        _ => StatusCode::INTERNAL_SERVER_ERROR,
    };
    problem(status, format!("{error:#}"))
}

fn answer<T: serde::Serialize>(result: anyhow::Result<T>) -> Response {
    result.map_or_else(failure, |value| Json(value).into_response())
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
