//! Accepts connections for the API and for the dashboard, within bounds that a stranger cannot use up.

use super::api::Admitted;
use crate::protocol::Secrets;
use anyhow::Result;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{sync::Arc, time::Duration};
use tokio::sync::{Notify, Semaphore};
use tokio::task::AbortHandle;

const MAX_CONNECTIONS: u64 = 8192;
/// Connections that have shown no token. Past this many the oldest is dropped, so that holding
/// them open keeps nobody out.
const MAX_STRANGERS: usize = 512;
/// How long a connection has to show a token, and to send each request's head.
const PATIENCE: Duration = Duration::from_secs(10);

pub fn acceptor(secrets: &Secrets) -> Result<tokio_rustls::TlsAcceptor> {
    let tls = rustls::ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into());
    let tls = tls.with_protocol_versions(&[&rustls::version::TLS13])?.with_no_client_auth();
    Ok(Arc::new(tls.with_single_cert(vec![secrets.certificate.clone()], secrets.key()?)?).into())
}

/// Raises the limit on open files, and gives the number of connections that it allows.
fn room() -> usize {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let wanted = maximum.unwrap_or(u64::MAX).min(MAX_CONNECTIONS + 128);
    if current.is_some_and(|current| current < wanted) {
        let _ = setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), maximum });
    }
    wanted.saturating_sub(128).max(16) as usize
}

pub async fn accept(listener: tokio::net::TcpListener, tls: Option<tokio_rustls::TlsAcceptor>, router: axum::Router) {
    let room = room();
    let (places, mut strangers) = (Arc::new(Semaphore::new(room)), VecDeque::<(AbortHandle, Arc<AtomicBool>)>::new());
    while let Ok(place) = places.clone().acquire_owned().await {
        let Ok((stream, _)) = listener.accept().await else {
            tokio::time::sleep(Duration::from_millis(50)).await;
            continue;
        };
        let _ = stream.set_nodelay(true);
        let (admitted, is_known) = (Arc::new(Notify::new()), Arc::new(AtomicBool::new(false)));
        let (tls, router, token_seen, known) =
            (tls.clone(), TowerToHyperService::new(router.clone()), admitted.clone(), is_known.clone());
        let service = hyper::service::service_fn(move |mut request: hyper::Request<hyper::body::Incoming>| {
            request.extensions_mut().insert(Admitted(token_seen.clone()));
            hyper::service::Service::call(&router, request)
        });
        let conversation = async move {
            let mut http = hyper::server::conn::http1::Builder::new();
            http.timer(TokioTimer::new()).header_read_timeout(PATIENCE).max_buf_size(64 << 10);
            match tls {
                Some(tls) => http.serve_connection(TokioIo::new(tls.accept(stream).await.ok()?), service).await.ok(),
                None => http.serve_connection(TokioIo::new(stream), service).await.ok(),
            }
        };
        let doorman = async move {
            if tokio::time::timeout(PATIENCE, admitted.notified()).await.is_ok() {
                known.store(true, Ordering::Relaxed);
                std::future::pending().await
            }
        };
        let task = tokio::spawn(async move {
            let _place = place;
            tokio::select! { _ = conversation => {}, () = doorman => {} }
        });
        strangers.retain(|(task, is_known)| !task.is_finished() && !is_known.load(Ordering::Relaxed));
        if strangers.len() >= MAX_STRANGERS.min(room / 2) {
            strangers.pop_front().into_iter().for_each(|(oldest, _)| oldest.abort());
        }
        strangers.push_back((task.abort_handle(), is_known));
    }
}
