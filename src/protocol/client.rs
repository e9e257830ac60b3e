//! Calls the daemon over TLS, trusting only the state's own certificate.

use super::messages::*;
use super::{Owner, Secrets};
use crate::host::StateDir;
use crate::model::*;
use reqwest::blocking::RequestBuilder;
use reqwest::{Method, StatusCode, Url};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{DigitallySignedStruct, SignatureScheme};
use serde::de::DeserializeOwned;
use std::{path::Path, sync::Arc, time::Duration};

#[derive(Debug, thiserror::Error)]
pub enum CallError {
    /// The request was not taken, so it is safe to make again.
    #[error("cannot reach the daemon: {0}")]
    Unreachable(String),
    /// It may or may not have been carried out.
    #[error("the daemon did not answer: {0}")]
    Cut(String),
    #[error(transparent)]
    Refused(BadInput),
    #[error("the daemon failed: {0}")]
    Failed(String),
}

type Call<T> = Result<T, CallError>;

#[derive(Clone)]
pub struct Client {
    http: reqwest::blocking::Client,
    url: Url,
    token: String,
    read_token: String,
}

impl Client {
    pub fn new(state: &StateDir, owner: &Owner) -> anyhow::Result<Client> {
        let secrets = Secrets::read(state)?;
        let provider = rustls::crypto::aws_lc_rs::default_provider();
        let pin = Pin(secrets.certificate, provider.signature_verification_algorithms);
        let tls = rustls::ClientConfig::builder_with_provider(provider.into())
            .with_protocol_versions(&[&rustls::version::TLS13])?;
        let tls = tls.dangerous().with_custom_certificate_verifier(Arc::new(pin)).with_no_client_auth();
        // A site's proxy is for the internet, and does not exempt the login nodes.
        let http = reqwest::blocking::Client::builder()
            .tls_backend_preconfigured(tls)
            .no_proxy()
            .connect_timeout(Duration::from_secs(8));
        let http = http.timeout(Duration::from_secs(600)).pool_idle_timeout(Duration::from_secs(5)).build()?;
        Ok(Client { http, url: owner.url().parse()?, token: secrets.token, read_token: secrets.read_token })
    }

    /// The same client with a token that can only read.
    pub fn reading(self) -> Client {
        Client { token: self.read_token.clone(), ..self }
    }

    fn request(&self, method: Method, path: &[&str]) -> RequestBuilder {
        let mut url = self.url.clone();
        url.path_segments_mut().expect("an https URL has a path").clear().push("v1").extend(path);
        self.http.request(method, url).bearer_auth(&self.token)
    }

    fn get(&self, path: &[&str]) -> RequestBuilder {
        self.request(Method::GET, path)
    }

    fn post(&self, path: &[&str], body: &impl serde::Serialize) -> RequestBuilder {
        self.request(Method::POST, path).json(body)
    }

    pub fn hello(&self) -> Call<Hello> {
        answer(self.get(&["hello"]).timeout(Duration::from_secs(8)))
    }

    pub fn status(&self) -> Call<Status> {
        answer(self.get(&["status"]))
    }

    pub fn background(&self, matrix: &MatrixName) -> Call<Background> {
        answer(self.post(&["background"], matrix))
    }

    pub fn submit(&self, submission: &Submission) -> Call<Sweep> {
        answer(self.post(&["sweeps"], submission))
    }

    pub fn sweeps(&self, matrix: Option<&str>, limit: u32) -> Call<Vec<Sweep>> {
        answer(self.get(&["sweeps"]).query(&[("matrix", matrix)]).query(&[("limit", limit)]))
    }

    /// A sweep is a number, a matrix's name, or [`LATEST`].
    pub fn report(&self, sweep: &str, query: &ReportQuery) -> Call<Report> {
        answer(self.get(&["sweeps", sweep]).query(query))
    }

    /// `cell` is `axis=value,...`, or a cell's id.
    pub fn cell(&self, sweep: &str, cell: &str) -> Call<CellPage> {
        answer(self.get(&["sweeps", sweep, "cell"]).query(&[("cell", cell)]))
    }

    pub fn inputs(&self, sweep: SweepId) -> Call<Inputs> {
        answer(self.get(&["sweeps", &sweep.to_string(), "inputs"]))
    }

    pub fn recall(&self, sweep: SweepId, recall: &Recall) -> Call<Vec<Recalled>> {
        answer(self.post(&["sweeps", &sweep.to_string(), "recall"], recall))
    }

    /// `signature` may be cut short.
    pub fn bugs(&self, signature: Option<&str>, matrix: Option<&str>, limit: u32) -> Call<Vec<BugLife>> {
        answer(self.get(&["bugs"]).query(&[("signature", signature), ("matrix", matrix)]).query(&[("limit", limit)]))
    }

    /// Waits up to a second for something to happen.
    pub fn progress(&self, sweep: &str, query: &ProgressQuery) -> Call<Progress> {
        answer(self.get(&["sweeps", sweep, "progress"]).query(query))
    }

    pub fn end(&self, sweep: &str, state: SweepState) -> Call<Sweep> {
        answer(self.post(&["sweeps", sweep, "end"], &state))
    }

    pub fn sweep(&self, which: &str) -> Call<Sweep> {
        self.progress(which, &ProgressQuery { cursor: usize::MAX, hold: false }).map(|progress| progress.sweep)
    }

    pub fn retry(&self, sweep: &str, retry: &Retry) -> Call<Sweep> {
        answer(self.post(&["sweeps", sweep, "retry"], retry))
    }

    pub fn log_index(&self, sweep: &str, cell: &str) -> Call<LogIndex> {
        answer(self.get(&["sweeps", sweep, "logs"]).query(&[("cell", cell)]))
    }

    pub fn log(&self, sweep: SweepId, query: &LogQuery) -> Call<LogPiece> {
        answer(self.get(&["sweeps", &sweep.to_string(), "log"]).query(query))
    }

    pub fn history(&self, matrix: &str, cell: Option<&str>, limit: u32) -> Call<Vec<Past>> {
        answer(self.get(&["history", matrix]).query(&[("cell", cell)]).query(&[("limit", limit)]))
    }

    /// Every cell that a matrix has had.
    pub fn cells(&self, matrix: &str) -> Call<Vec<Axes>> {
        answer(self.get(&["cells", matrix]))
    }

    pub fn overview(&self) -> Call<Overview> {
        answer(self.get(&["overview"]))
    }

    pub fn event_of(&self, sweep: SweepId) -> Call<Option<Event>> {
        answer(self.get(&["sweeps", &sweep.to_string(), "event"]))
    }

    pub fn excerpt(&self, sweep: SweepId, job: &LogQuery, window: Window) -> Call<Excerpt> {
        answer(self.get(&["sweeps", &sweep.to_string(), "excerpt"]).query(job).query(&window))
    }

    /// The answer to a GET as it comes, whatever its status. `target` is a path and its query.
    pub fn forward(&self, target: &str, last_event: Option<&str>) -> Call<reqwest::blocking::Response> {
        let ((path, query), mut url) = (target.split_once('?').unwrap_or((target, "")), self.url.clone());
        url.set_path(path);
        url.set_query(Some(query));
        let request =
            last_event.into_iter().fold(self.http.get(url), |request, id| request.header("Last-Event-ID", id));
        match request.bearer_auth(&self.token).send().map_err(broken)? {
            closing if closing.status() == StatusCode::SERVICE_UNAVAILABLE => {
                Err(CallError::Unreachable("it is exiting".into()))
            }
            response => Ok(response),
        }
    }

    pub fn prune(&self) -> Call<Pruned> {
        answer(self.post(&["prune"], &()))
    }

    pub fn backup(&self, database: &Path) -> Call<()> {
        answer(self.post(&["backup"], &database).timeout(Duration::from_secs(86_400)))
    }

    /// Asks a daemon that started on demand to exit, and says whether it will.
    pub fn step_down(&self, only_if_idle: bool) -> Call<bool> {
        answer(self.post(&["step-down"], &only_if_idle).timeout(Duration::from_secs(8)))
    }

    pub fn brief(&self, sweep: SweepId) -> Call<Brief> {
        answer(self.get(&["briefs", &sweep.to_string()]).timeout(Duration::from_secs(60)))
    }

    pub fn sync(&self, sync: &Sync, limit: Duration) -> Call<Orders> {
        answer(self.post(&["agents"], sync).timeout(limit))
    }

    /// Renews an agent's lease, and waits for a part of it. `true` means that the agent should sync.
    pub fn wait(&self, agent: AgentId, limit: Duration) -> Call<bool> {
        answer(self.post(&["agents", &agent.to_string(), "wait"], &()).timeout(limit))
    }
}

fn broken(error: reqwest::Error) -> CallError {
    let connecting = error.is_connect();
    let cause = anyhow::Error::from(error).root_cause().to_string();
    if connecting { CallError::Unreachable(cause) } else { CallError::Cut(cause) }
}

fn answer<T: DeserializeOwned>(request: RequestBuilder) -> Call<T> {
    let response = request.send().map_err(broken)?;
    let (status, body) = (response.status(), response.bytes().map_err(broken)?);
    let problem = || {
        serde_json::from_slice(&body)
            .map_or_else(|_| format!("{status}: {}", String::from_utf8_lossy(&body)), |Problem { error }| error)
    };
    match status {
        StatusCode::OK => serde_json::from_slice(&body)
            .map_err(|error| CallError::Failed(format!("its answer is not understood: {error}"))),
        StatusCode::SERVICE_UNAVAILABLE => Err(CallError::Unreachable(problem())),
        StatusCode::BAD_REQUEST | StatusCode::PAYLOAD_TOO_LARGE => Err(CallError::Refused(BadInput(problem()))),
        _ => Err(CallError::Failed(problem())),
    }
}

/// Accepts one certificate, whatever the host is called: the daemon moves between login nodes.
#[derive(Debug)]
struct Pin(CertificateDer<'static>, WebPkiSupportedAlgorithms);

impl ServerCertVerifier for Pin {
    fn verify_server_cert(
        &self,
        presented: &CertificateDer,
        _: &[CertificateDer],
        _: &ServerName,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        (*presented == self.0).then(ServerCertVerified::assertion).ok_or(rustls::CertificateError::UnknownIssuer.into())
    }

    fn verify_tls12_signature(
        &self,
        _: &[u8],
        _: &CertificateDer,
        _: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        Err(rustls::PeerIncompatible::Tls12NotOffered.into())
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signed, &self.1)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.1.supported_schemes()
    }
}
