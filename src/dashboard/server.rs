//! Serves the pages over plain HTTP on loopback, which other users of a login node can reach too.

use super::pages;
use crate::host::{self, StateDir};
use crate::model::{BadInput, digest, digest_of, refuse};
use crate::protocol::{CallError, Secrets};
use crate::render::html::{self, ASSETS, Job, Page, Site};
use crate::session::Session;
use anyhow::Result;
use axum::body::{Body, Bytes};
use axum::extract::{Query, Request, State};
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use axum::response::{Html, IntoResponse, Redirect, Response};
use serde::Deserialize;
use std::io::Read;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::{Arc, Mutex};
use subtle::ConstantTimeEq;

struct Dashboard {
    state: StateDir,
    token: String,
    /// Browsers share a host's cookies between its ports, so each state has its own.
    cookie: String,
    idle: Mutex<Vec<Session>>,
}

#[derive(Default, Deserialize)]
struct Asked {
    token: Option<String>,
    first: Option<usize>,
    old: Option<u32>,
    new: Option<u32>,
}

/// `ready` gets the port and the token.
pub fn serve(state: StateDir, port: Option<u16>, ready: impl FnOnce(u16, &str) -> Result<()>) -> Result<()> {
    let mut session = Session::reading(state.clone());
    session.hello()?;
    let secrets = Secrets::read(&state)?;
    // Below the ports that the kernel hands out, and the same each time, so that links last.
    let usual = 20_000 + u16::from_str_radix(&digest([secrets.state_id()])[..4], 16)? % 12_000;
    let bind = |port: u16| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
    let listener = match port.map_or_else(|| bind(usual).or_else(|_| bind(0)), bind) {
        Ok(listener) => listener,
        Err(error) => refuse!("cannot listen on port {}: {error}", port.unwrap_or(0)),
    };
    listener.set_nonblocking(true)?;
    let (token, cookie) = (secrets.dashboard_token(), format!("floe-{}", secrets.state_id()));
    ready(listener.local_addr()?.port(), &token)?;
    let dashboard = Arc::new(Dashboard { state, token, cookie, idle: Mutex::new(vec![session]) });
    let router = axum::Router::new().fallback(respond).with_state(dashboard);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(async {
        crate::daemon::accept(tokio::net::TcpListener::from_std(listener)?, None, router).await;
        Ok(())
    })
}

/// A page of another site can get its own name resolved to loopback, but cannot change what the browser sends here.
fn is_loopback(headers: &HeaderMap) -> bool {
    let host = headers.get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
    let name = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(name, _)| name);
    ["127.0.0.1", "localhost", "[::1]"].contains(&name)
}

impl Dashboard {
    fn is_token(&self, given: &str) -> bool {
        self.token.as_bytes().ct_eq(given.as_bytes()).into()
    }

    fn is_known(&self, headers: &HeaderMap) -> bool {
        let texts = |name| headers.get_all(name).into_iter().filter_map(|value| value.to_str().ok());
        let cookies = texts(header::COOKIE)
            .flat_map(|all| all.split(';'))
            .filter_map(|cookie| cookie.trim().strip_prefix(&*self.cookie)?.strip_prefix('='));
        cookies
            .chain(texts(header::AUTHORIZATION).filter_map(|value| value.strip_prefix("Bearer ")))
            .any(|given| self.is_token(given))
    }

    /// It changes whenever a page might, and a few times a minute.
    fn stamp(session: &mut Session) -> Result<String> {
        let (status, last) = session.call(|client| Ok((client.status()?, client.sweeps(None, 1)?)))?;
        Ok(digest_of(&(status.sweeps, status.agents, status.allocations, last, host::now() as u64 / 20)))
    }

    fn answer(session: &mut Session, target: &str, asked: &Asked, headers: &HeaderMap) -> Result<Response> {
        let name = target.split('?').next().unwrap_or_default().trim_start_matches('/');
        if let Some((_, kind, text)) = ASSETS.iter().find(|(own, ..)| *own == name) {
            return Ok(([(header::CONTENT_TYPE, *kind)], *text).into_response());
        }
        let text = |kind: &'static str, body: Vec<u8>| Ok(([(header::CONTENT_TYPE, kind)], body).into_response());
        match (name, asked.old.zip(asked.new), Job::parse(name, ".txt")) {
            ("stamp", ..) => text("text/plain", Dashboard::stamp(session)?.into()),
            ("compare", Some((old, new)), _) => Ok(Redirect::to(&format!("compare-{old}-{new}.html")).into_response()),
            (.., Some(job)) => match pages::log(session, job)? {
                Some(log) => text("text/plain; charset=utf-8", log),
                None => refuse!("there is no such log, or it has been pruned"),
            },
            ("metrics", ..) => forward(session, "/v1/metrics", headers),
            _ if name.starts_with("v1/") => forward(session, target, headers),
            _ => {
                let Some(page) = Page::parse(name) else { refuse!("there is no such page") };
                let site = Site::live(Dashboard::stamp(session)?);
                Ok(Html(pages::render(session, &site, &page, asked.first)?).into_response())
            }
        }
    }
}

/// The API's reading routes, for programs that cannot pin its certificate.
fn forward(session: &mut Session, target: &str, headers: &HeaderMap) -> Result<Response> {
    let last_event = headers.get("last-event-id").and_then(|id| id.to_str().ok());
    let mut answer = session.call(|client| client.forward(target, last_event))?;
    let (status, kind) = (answer.status(), answer.headers().get(header::CONTENT_TYPE).cloned());
    let (sender, mut receiver) = tokio::sync::mpsc::channel(4);
    std::thread::spawn(move || {
        let mut chunk = vec![0; 64 << 10];
        while let Some(read) = answer
            .read(&mut chunk)
            .map(|length| (length > 0).then(|| Bytes::copy_from_slice(&chunk[..length])))
            .transpose()
        {
            if read.is_err() | sender.blocking_send(read).is_err() {
                break;
            }
        }
    });
    let body = Body::from_stream(futures_util::stream::poll_fn(move |context| receiver.poll_recv(context)));
    Ok((status, HeaderMap::from_iter(kind.map(|kind| (header::CONTENT_TYPE, kind))), body).into_response())
}

async fn respond(State(dashboard): State<Arc<Dashboard>>, request: Request) -> Response {
    let (request, _) = request.into_parts();
    let asked: Asked = Query::try_from_uri(&request.uri).map(|query| query.0).unwrap_or_default();
    let has_link = asked.token.as_deref().is_some_and(|given| dashboard.is_token(given));
    let mut response = if !is_loopback(&request.headers) {
        (StatusCode::FORBIDDEN, "The dashboard answers only as 127.0.0.1 or localhost.\n").into_response()
    } else if !has_link && !dashboard.is_known(&request.headers) {
        (StatusCode::UNAUTHORIZED, [(header::CONNECTION, "close")], "Open the link that `floe dashboard` printed.\n")
            .into_response()
    } else if ![Method::GET, Method::HEAD].contains(&request.method) {
        (StatusCode::METHOD_NOT_ALLOWED, "The dashboard only reads.\n").into_response()
    } else {
        request.extensions.get::<crate::daemon::Admitted>().into_iter().for_each(|admitted| admitted.0.notify_one());
        let own = dashboard.clone();
        let work = move || {
            let mut session = own.idle.lock().unwrap().pop().unwrap_or_else(|| Session::reading(own.state.clone()));
            let target = request.uri.path_and_query().map_or("/", |target| target.as_str());
            let response = Dashboard::answer(&mut session, target, &asked, &request.headers).unwrap_or_else(|error| {
                let is_unknown = error.is::<BadInput>() || matches!(error.downcast_ref(), Some(CallError::Refused(_)));
                let status = if is_unknown { StatusCode::NOT_FOUND } else { StatusCode::BAD_GATEWAY };
                (status, Html(html::trouble(&Site::live(String::new()), &format!("{error:#}")))).into_response()
            });
            own.idle.lock().unwrap().push(session);
            response
        };
        let mut response = tokio::task::spawn_blocking(work)
            .await
            .unwrap_or_else(|_| StatusCode::INTERNAL_SERVER_ERROR.into_response());
        let cookie =
            format!("{}={}; Path=/; Max-Age=31536000; HttpOnly; SameSite=Lax", dashboard.cookie, dashboard.token);
        response
            .headers_mut()
            .extend(cookie.parse().ok().filter(|_| has_link).map(|cookie| (header::SET_COOKIE, cookie)));
        response
    };
    let guards = [
        (header::CONTENT_SECURITY_POLICY, html::POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::X_FRAME_OPTIONS, "DENY"),
        (header::REFERRER_POLICY, "no-referrer"),
        (header::CACHE_CONTROL, "no-cache, private"),
    ];
    response.headers_mut().extend(guards.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}
