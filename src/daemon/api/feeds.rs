//! The routes that other programs follow: the change feed, Atom, badges and metrics.

use super::reading::Filter;
use super::{Api, answer, failure};
use crate::model::{BadInput, Event};
use crate::render;
use anyhow::Result;
use axum::extract::{Path, Query, State};
use axum::http::{HeaderMap, header};
use axum::response::{IntoResponse, Response, sse};
use futures_util::{StreamExt, stream};
use serde::Deserialize;
use std::time::{Duration, Instant};

pub const ATOM: &str = "application/atom+xml";
pub const SVG: &str = "image/svg+xml";
pub const METRICS: &str = "text/plain; version=0.0.4; charset=utf-8";

#[derive(Deserialize)]
pub struct Start {
    cursor: Option<String>,
}

/// `None` is the end of the feed.
fn cursor(text: Option<&str>) -> Result<Option<i64>> {
    match text.unwrap_or("0") {
        "latest" => Ok(None),
        text => Ok(Some(text.parse().map_err(|_| BadInput(format!("`{text}` is not a cursor")))?)),
    }
}

fn typed(kind: &'static str, body: Result<String>) -> Response {
    body.map_or_else(failure, |body| {
        ([(header::CONTENT_TYPE, kind), (header::CACHE_CONTROL, "no-cache")], body).into_response()
    })
}

pub async fn event(State(api): State<Api>, Path(sweep): Path<String>) -> Response {
    answer(api.read(move |core| core.event(core.find_sweep(&sweep)?.id)).await)
}

pub async fn events(State(api): State<Api>, Query(start): Query<Start>, Query(filter): Query<Filter>) -> Response {
    let limit = filter.limit.unwrap_or(100).min(1000);
    answer(api.read(move |core| core.events(cursor(start.cursor.as_deref())?, filter.matrix.as_deref(), limit)).await)
}

pub async fn stream(
    State(api): State<Api>,
    headers: HeaderMap,
    Query(start): Query<Start>,
    Query(filter): Query<Filter>,
) -> Response {
    let resumed = headers.get("last-event-id").and_then(|id| id.to_str().ok()).map(str::to_owned).or(start.cursor);
    let from = match api.read(move |core| core.events(cursor(resumed.as_deref())?, None, 0)).await {
        Ok(start) => start.cursor,
        Err(error) => return failure(error),
    };
    let pages = stream::unfold((api, filter.matrix, from), async |(api, matrix, from)| {
        loop {
            let (mut stirred, own) = (api.shared.stirred.subscribe(), matrix.clone());
            // A listener keeps a daemon that started on demand alive.
            *api.shared.called.lock().unwrap() = Instant::now();
            let page = api.read(move |core| core.events(Some(from), own.as_deref(), 100)).await.ok()?;
            if !page.events.is_empty() {
                return Some((stream::iter(page.events), (api, matrix, page.cursor)));
            }
            let _ = tokio::time::timeout(
                Duration::from_secs(if api.shared.hello.standing { 60 } else { 1 }),
                stirred.changed(),
            )
            .await;
        }
    });
    let framed =
        pages.flatten().map(|event: Event| sse::Event::default().id(event.cursor.to_string()).json_data(event));
    // The comment sends the head at once, so that the client knows that it is listening.
    let opening = stream::iter([Ok(sse::Event::default().comment("floe"))]);
    sse::Sse::new(opening.chain(framed)).keep_alive(sse::KeepAlive::new()).into_response()
}

pub async fn atom(State(api): State<Api>, Query(Filter { matrix, limit, .. }): Query<Filter>) -> Response {
    let (state, own) = (api.secrets.state_id(), matrix.clone());
    let events = api.read(move |core| core.last_events(own.as_deref(), limit.unwrap_or(50).min(1000))).await;
    typed(ATOM, events.map(|events| render::atom(&state, matrix.as_deref(), &events, |_| None)))
}

pub async fn badge(State(api): State<Api>, Path(matrix): Path<String>) -> Response {
    let standing = api.read(move |core| {
        let matrix = matrix.strip_suffix(".svg").filter(|_| core.sweeps(Some(&matrix), 1).is_err()).unwrap_or(&matrix);
        core.sweeps(Some(matrix), 1).and_then(|_| core.standing(matrix))
    });
    typed(SVG, standing.await.map(|standing| render::badge(&standing)))
}

pub async fn metrics(State(api): State<Api>) -> Response {
    typed(METRICS, api.read(|core| Ok(render::metrics(&core.overview()?, &core.status()?))).await)
}
