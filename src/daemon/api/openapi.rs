//! The reading routes. The router and the OpenAPI document are both made from this one list.

use super::feeds::{self, ATOM, METRICS, SVG};
use super::{Api, answer, reading};
use crate::model::*;
use crate::protocol::*;
use axum::Json;
use axum::extract::State;
use axum::routing::{MethodRouter, get};
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::{Map, Value, json};

pub struct Route {
    pub path: &'static str,
    pub handler: MethodRouter<Api>,
    summary: &'static str,
    query: &'static [&'static str],
    kind: &'static str,
    schema: fn(&mut SchemaGenerator) -> Schema,
}

fn document<T: JsonSchema>(
    path: &'static str,
    query: &'static [&'static str],
    summary: &'static str,
    handler: MethodRouter<Api>,
) -> Route {
    Route { path, handler, summary, query, kind: "application/json", schema: SchemaGenerator::subschema_for::<T> }
}

fn text(
    kind: &'static str,
    path: &'static str,
    query: &'static [&'static str],
    summary: &'static str,
    handler: MethodRouter<Api>,
) -> Route {
    Route { kind, ..document::<String>(path, query, summary, handler) }
}

#[rustfmt::skip]
pub fn routes() -> Vec<Route> {
    let hello = get(async |State(api): State<Api>| Json(api.shared.hello.clone()));
    let status = get(async |State(api): State<Api>| answer(api.read(|core| core.status()).await));
    let overview = get(async |State(api): State<Api>| answer(api.read(|core| core.overview()).await));
    vec![
        document::<Hello>("/v1/hello", &[], "What the daemon is", hello),
        document::<Status>("/v1/status", &[], "What is running and waiting", status),
        document::<Overview>("/v1/overview", &[], "Each matrix's latest verdict and trend", overview),
        document::<Vec<Sweep>>("/v1/sweeps", &["matrix", "limit"], "Sweeps, the newest first", get(reading::sweeps)),
        document::<Report>("/v1/sweeps/{sweep}", &["against", "across", "blame"], "A sweep's report", get(reading::report)),
        document::<Option<Event>>("/v1/sweeps/{sweep}/event", &[], "Its entry in the change feed, once it has one", get(feeds::event)),
        document::<CellPage>("/v1/sweeps/{sweep}/cell", &["cell!"], "One cell, with its history", get(reading::cell)),
        document::<Progress>("/v1/sweeps/{sweep}/progress", &["cursor#"], "How far a sweep has got", get(reading::progress)),
        document::<LogIndex>("/v1/sweeps/{sweep}/logs", &["cell!"], "The jobs of a cell that have a log", get(reading::log_index)),
        document::<LogPiece>("/v1/sweeps/{sweep}/log", &["cell#!", "stage!", "shard!", "run", "from"], "A job's log", get(reading::log)),
        document::<Excerpt>("/v1/sweeps/{sweep}/excerpt", &["cell#!", "stage!", "shard!", "run", "first", "lines"],
            "Some lines of a job's log; by default, those around its decisive line", get(reading::excerpt)),
        document::<Vec<Past>>("/v1/history/{matrix}", &["cell", "limit"], "The results of a matrix's cells", get(reading::history)),
        document::<Vec<BugLife>>("/v1/bugs", &["signature", "matrix", "limit"], "Bugs across sweeps and matrices", get(reading::bugs)),
        document::<Events>("/v1/events", &["cursor", "matrix", "limit"], "The change feed: sweeps as they ended", get(feeds::events)),
        text("text/event-stream", "/v1/events/stream", &["cursor", "matrix"],
            "The change feed as server-sent events. Last-Event-ID takes the place of the cursor", get(feeds::stream)),
        text(ATOM, "/v1/feed.atom", &["matrix", "limit"], "The last sweeps, without trials", get(feeds::atom)),
        text(SVG, "/v1/badge/{matrix}", &[], "A matrix's status badge", get(feeds::badge)),
        text(METRICS, "/v1/metrics", &[], "Metrics for Prometheus", get(feeds::metrics)),
        document::<Map<String, Value>>("/v1/openapi.json", &[], "This document", get(async || Json(openapi()))),
    ]
}

/// A `!` marks a parameter that is required, and a `#` the one of two by that name that is a number.
fn parameter(word: &str, place: &str) -> Value {
    let (kind, description) = match word.trim_end_matches('!') {
        "sweep" => ("string", "A sweep's number, a matrix's name for its latest sweep that is no trial, or @latest"),
        "matrix" => ("string", "A matrix's name"),
        "against" => ("string", "Another sweep, to compare with"),
        "across" => ("string", "axis=OLD,NEW, to compare within the sweep"),
        "blame" => ("boolean", "false leaves the bugs without blame"),
        "cell" => ("string", "axis=value,... as far as needed; or, in a sweep, a cell's id"),
        "cell#" => ("integer", "A cell's id"),
        "signature" => ("string", "A signature, or its start"),
        "cursor" => ("string", "The cursor of the last event that was seen: 0 for the start, `latest` for the end"),
        "cursor#" => ("integer", "How many ended cells have been seen"),
        "from" => ("integer", "An offset in the job's output"),
        "first" => ("integer", "The number of the first line, from 1"),
        "limit" | "lines" => ("integer", "The most to give"),
        _ => ("integer", "Counted from 0"),
    };
    let (name, required) = (word.trim_end_matches(['!', '#']), word.ends_with('!') || place == "path");
    json!({"name": name, "in": place, "required": required, "description": description, "schema": {"type": kind}})
}

fn openapi() -> Value {
    let settings =
        SchemaSettings::draft2020_12().for_serialize().with(|own| own.definitions_path = "/components/schemas".into());
    let mut schemas = settings.into_generator();
    let refusal = json!({"description": "The request failed", "content": {"application/json": {"schema": schemas.subschema_for::<Problem>()}}});
    let path = |route: Route| {
        let in_path = route
            .path
            .split('/')
            .filter_map(|part| Some(parameter(part.strip_prefix('{')?.strip_suffix('}')?, "path")));
        let parameters: Vec<_> = in_path.chain(route.query.iter().map(|word| parameter(word, "query"))).collect();
        let found =
            json!({"description": route.summary, "content": {route.kind: {"schema": (route.schema)(&mut schemas)}}});
        let operation = json!({"summary": route.summary, "parameters": parameters, "responses": {"200": found, "default": refusal}});
        (route.path.to_owned(), json!({"get": operation}))
    };
    let paths: Map<_, _> = routes().into_iter().map(path).collect();
    json!({
        "openapi": "3.1.0",
        "info": {"title": "floe", "version": env!("CARGO_PKG_VERSION"), "description": "Within /v1, fields and routes are only ever added."},
        "security": [{"token": []}],
        "paths": paths,
        "components": {"schemas": schemas.take_definitions(true), "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    })
}
