//! `report` and `dashboard`.

use super::args::{Format, Report};
use super::exit::Exit;
use super::inspect::named;
use super::output::{Output, note, write};
use crate::dashboard::{self, Scope};
use crate::host::{self, StateDir};
use crate::model::{count, refuse};
use crate::protocol::{LATEST, ReportQuery};
use crate::render::{self, html::Site, safe};
use crate::session::Session;
use anyhow::Result;

pub fn report(mut session: Session, arguments: &Report, out: Output) -> Result<Exit> {
    let which = named(&mut session, arguments.sweep.as_deref().unwrap_or(LATEST))?;
    let scope = Scope {
        sweep: arguments.sweep.as_ref().map(|_| &*which),
        last: arguments.last,
        with_logs: arguments.with_logs,
        with_env: arguments.with_env,
    };
    let mut report = || {
        let (mut report, site) = (
            session.call(|client| client.report(&which, &ReportQuery::default()))?,
            Site::fixed(true, arguments.with_env),
        );
        report.cells.iter_mut().filter(|_| !out.json).for_each(|cell| site.censor(cell));
        anyhow::Ok(report)
    };
    let text = match (arguments.format, &arguments.out) {
        (Format::Html, dir) => {
            let dir = dir.as_deref().expect("clap requires it");
            let (pages, index) = (dashboard::write_site(&mut session, &scope, dir)?, dir.join("index.html"));
            let said = || safe(&format!("wrote {}; open {}\n", count(pages, "page"), index.display()));
            return out.print(&serde_json::json!({"index": index, "pages": pages}), said).map(|()| Exit::Fine);
        }
        (Format::Markdown, _) if out.json => format!("{}\n", serde_json::to_string(&report()?)?),
        _ if out.json => refuse!("give either --format or --json"),
        (Format::Markdown, _) => render::markdown(&report()?),
        (Format::Junit, _) => render::junit(&report()?),
        (Format::Csv, _) => render::csv(&report()?)?,
        (Format::Atom, _) => dashboard::feed(&mut session, &scope)?,
    };
    match &arguments.out {
        None => write(text.as_bytes()).map(|_| Exit::Fine),
        Some(path) => match std::fs::write(path, text) {
            Ok(()) => Ok(Exit::Fine),
            Err(error) => refuse!("cannot write {}: {error}", path.display()),
        },
    }
}

pub fn dashboard(state: StateDir, port: Option<u16>, out: Output) -> Result<Exit> {
    let served = dashboard::serve(state, port, |port, token| {
        let user = std::env::var("USER").map(|user| format!("{user}@")).unwrap_or_default();
        let (url, ssh) = (
            format!("http://127.0.0.1:{port}/?token={token}"),
            format!("ssh -N -L {port}:127.0.0.1:{port} {user}{}", host::hostname()),
        );
        let text = || safe(&format!("Open\n\n    {url}\n\nFrom another machine, first run there:\n\n    {ssh}\n\n"));
        out.print(&serde_json::json!({"url": url, "ssh": ssh, "port": port}), text)?;
        note("The link lets anyone on this host read your results and logs. Ctrl-C stops the dashboard.");
        Ok(())
    });
    served.map(|()| Exit::Fine)
}
