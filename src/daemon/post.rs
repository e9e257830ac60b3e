//! Delivers notifications. Each sweep's are a file in the outbox until they have gone out.

use super::core::{Core, Shared};
use super::engine::Handle;
use crate::host::{self, StateDir};
use crate::model::*;
use crate::render;
use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

const LIMIT: Duration = Duration::from_secs(30);
/// The seconds between two tries double, up to an hour; this many tries span three days.
const TRIES: u32 = 84;
/// A daemon that started on demand stays for a retry that is this near.
const SOON: f64 = 17.0;
const PROXY_VARIABLES: [&str; 4] = ["http_proxy", "https_proxy", "all_proxy", "no_proxy"];

#[derive(Serialize, Deserialize)]
struct Letter {
    recipients: Vec<Recipient>,
    /// Of the submitter's environment, only what delivery needs.
    env: Env,
    dir: PathBuf,
    tries: u32,
    next: f64,
    problem: Option<String>,
}

#[derive(Default)]
struct State {
    is_called: bool,
    is_busy: bool,
    next: Option<f64>,
}

#[derive(Default)]
pub struct Post(Mutex<State>, Condvar);

impl Post {
    pub fn call(&self) {
        self.0.lock().unwrap().is_called = true;
        self.1.notify_one();
    }

    pub fn is_busy(&self) -> bool {
        let state = self.0.lock().unwrap();
        state.is_called || state.is_busy
    }

    pub fn retries_soon(&self) -> bool {
        self.0.lock().unwrap().next.is_some_and(|next| next - host::now() < SOON)
    }
}

/// The files of the outbox, each with its sweep.
fn letters(state: &StateDir) -> impl Iterator<Item = (SweepId, PathBuf)> {
    let numbered = |path: PathBuf| Some((SweepId(path.file_name()?.to_str()?.parse().ok()?), path));
    host::entries(&state.outbox()).into_iter().filter_map(numbered)
}

fn read(path: &Path) -> Result<Letter> {
    Ok(serde_json::from_slice(&std::fs::read(path)?)?)
}

impl Core {
    pub fn undelivered(&self) -> Vec<Undelivered> {
        let failed =
            |(sweep, path): (SweepId, PathBuf)| Some(Undelivered { sweep, problem: read(&path).ok()?.problem? });
        letters(&self.state).filter_map(failed).collect()
    }

    /// Notes who is to hear of a new sweep.
    pub fn address(&self, sweep: SweepId, recipients: Vec<Recipient>, env: &Env, file: &Path) -> Result<()> {
        let path = self.state.outbox().join(sweep.to_string());
        if recipients.is_empty() {
            // A sweep whose start was never committed has had this number.
            let _ = std::fs::remove_file(path);
            return Ok(());
        }
        let scripts =
            recipients.iter().filter_map(|own| if let Recipient::Command(script) = own { Some(script) } else { None });
        let named: Vec<String> = scripts
            .flat_map(|script| script.split(|c: char| !c.is_ascii_alphanumeric() && c != '_'))
            .map(str::to_owned)
            .collect();
        let env = env.only(|name| {
            PROXY_VARIABLES.contains(&&*name.to_lowercase())
                || ["PATH", "HOME"].contains(&name)
                || named.iter().any(|own| own == name)
        });
        let letter = Letter {
            recipients,
            env,
            dir: file.parent().unwrap_or(file).to_owned(),
            tries: 0,
            next: 0.0,
            problem: None,
        };
        host::write_private(&path, &serde_json::to_vec(&letter)?)
    }
}

/// Old failures and flaky ones are no news, and whoever cancelled a sweep knows that it is unfinished.
fn is_notable(Event { sweep, digest, .. }: &Event) -> bool {
    let is_unfinished = |news: &&News| sweep.state == SweepState::Cancelled && news.outcome == Outcome::NotRun;
    digest.news.iter().filter(|news| !is_unfinished(news)).any(|news| news.change != Change::Flaky)
        || sweep.state != SweepState::Cancelled && sweep.counts.inconclusive > 0
}

fn post(url: &str, body: &serde_json::Value, env: &Env, event: &Event) -> Result<()> {
    let url: reqwest::Url = url.parse()?;
    let setting = |name: &str| env.get(name).or(env.get(&name.to_uppercase())).filter(|value| !value.is_empty());
    let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
    let mut client =
        reqwest::blocking::Client::builder().timeout(LIMIT).redirect(reqwest::redirect::Policy::none()).no_proxy();
    if let Some(proxy) = setting(&format!("{}_proxy", url.scheme())).or(setting("all_proxy")) {
        client = client
            .proxy(reqwest::Proxy::all(proxy)?.no_proxy(setting("no_proxy").and_then(reqwest::NoProxy::from_string)));
    }
    // A host with no certificate authorities can still speak plain HTTP.
    let client = if url.scheme() == "http" { client.tls_certs_only([]) } else { client };
    let answer = client
        .build()?
        .post(url)
        .header("Floe-Cursor", event.cursor)
        .json(body)
        .send()
        .map_err(reqwest::Error::without_url)?;
    ensure!(answer.status().is_success(), "it answered {}", answer.status());
    Ok(())
}

fn deliver(recipient: &Recipient, letter: &Letter, event: &Event) -> Result<()> {
    let (subject, text) = render::message(event);
    let mut document = serde_json::to_value(event)?;
    document["headline"] = subject.clone().into();
    match recipient {
        Recipient::Webhook { url, format } => {
            let body = if *format == Payload::Slack { render::slack(event) } else { document };
            let host =
                url.parse::<reqwest::Url>().ok().and_then(|url| url.host_str().map(str::to_owned)).unwrap_or_default();
            post(url, &body, &letter.env, event).with_context(|| format!("the webhook at {host}"))
        }
        Recipient::Command(script) => {
            let (input, mut env) = (tempfile::NamedTempFile::new()?, host::own_env());
            std::fs::write(&input, format!("{document}\n"))?;
            env.extend(&letter.env);
            let (sweep, verdict) = (event.sweep.id.to_string(), event.digest.verdict.to_string());
            let own = [
                ("SUBJECT", &subject),
                ("TEXT", &text),
                ("SWEEP", &sweep),
                ("MATRIX", &event.sweep.matrix),
                ("VERDICT", &verdict),
            ];
            own.iter().for_each(|(name, value)| env.set(format!("FLOE_{name}"), value));
            let script = format!("exec <{}; set -e -o pipefail; {script}", shell_word(&input.path().to_string_lossy()));
            let dir = if letter.dir.is_dir() { &letter.dir } else { Path::new("/") };
            match host::run(host::bash(&script, &env).current_dir(dir), 4 * LIMIT).context("the command")? {
                finished if finished.exit == 0 => Ok(()),
                failed => bail!("the command failed: {:.300}", failed.complaint()),
            }
        }
    }
}

/// Tries a letter if its sweep has ended and its time has come. It is given back if it is to be tried again.
fn attend(path: &Path, sweep: SweepId, core: &Handle, is_fresh: bool) -> Result<Option<Letter>> {
    let mut letter = read(path)?;
    let Some(event) = core.read(move |core| core.event(sweep)).wait()? else { return Ok(None) };
    if letter.next > host::now() && !is_fresh {
        return Ok(Some(letter));
    }
    let waiting = if is_notable(&event) { std::mem::take(&mut letter.recipients) } else { Vec::new() };
    letter.recipients.clear();
    for (place, recipient) in waiting.iter().enumerate() {
        if let Err(error) = deliver(recipient, &letter, &event) {
            tracing::warn!("cannot notify of sweep {sweep}: {error:#}");
            letter.problem = Some(format!("{error:#}"));
            letter.recipients.push(recipient.clone());
        } else if place + 1 < waiting.len() {
            // So that a crash does not tell this one twice.
            let (rest, env, dir) =
                ([&letter.recipients, &waiting[place + 1..]].concat(), letter.env.clone(), letter.dir.clone());
            host::write_private(
                path,
                &serde_json::to_vec(&Letter { recipients: rest, env, dir, problem: None, ..letter })?,
            )?;
        }
    }
    (letter.tries, letter.next) = (letter.tries + 1, host::now() + 2f64.powi(letter.tries as i32).min(3600.0));
    if letter.recipients.is_empty() || letter.tries >= TRIES {
        return Ok(std::fs::remove_file(path).map(|()| None)?);
    }
    host::write_private(path, &serde_json::to_vec(&letter)?).map(|()| Some(letter))
}

/// `floe serve` tries at once whatever an earlier daemon left.
pub fn run(state: &StateDir, shared: &Arc<Shared>, core: &Handle) {
    let (Post(own, bell), mut is_fresh) = (&shared.post, shared.hello.standing);
    loop {
        let retry_at = |(sweep, path): (SweepId, PathBuf)| match attend(&path, sweep, core, is_fresh) {
            Ok(letter) => letter.map(|letter| letter.next),
            Err(error) => {
                tracing::warn!("cannot notify of sweep {sweep}: {error:#}");
                Some(host::now() + 60.0)
            }
        };
        // New letters go first, since one that has failed may well use up its time again.
        let waiting =
            letters(state).sorted_by_cached_key(|(_, path)| read(path).map_or(0, |letter| letter.tries.min(1)));
        let next = waiting.filter_map(retry_at).reduce(f64::min);
        let mut now = own.lock().unwrap();
        (now.is_busy, now.next, is_fresh) = (false, next, false);
        shared.stirred.send_replace(());
        let wait = Duration::from_secs_f64(next.map_or(86_400.0, |next| (next - host::now()).max(0.0)));
        let mut now = bell.wait_timeout_while(now, wait, |now| !now.is_called).unwrap().0;
        (now.is_called, now.is_busy) = (false, true);
    }
}
