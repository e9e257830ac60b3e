//! `serve`, `status`, `cancel`, `backup` and `prune`.

use super::args::Serve;
use super::exit::Exit;
use super::output::{Output, write};
use crate::daemon::{self, Options};
use crate::host::{self, StateDir};
use crate::model::{SweepState, count, refuse};
use crate::protocol::ProgressQuery;
use crate::render;
use crate::session::Session;
use anyhow::Result;
use std::path::Path;

pub fn log_to_stderr() {
    tracing_subscriber::fmt().with_writer(std::io::stderr).with_target(false).log_internal_errors(false).init();
}

pub fn serve(state: StateDir, Serve { agents, matrices, listen, take_over, on_demand }: Serve) -> Result<Exit> {
    log_to_stderr();
    if on_demand {
        return on_demand_daemon(state);
    }
    if let Some(dir) = matrices.as_ref().filter(|dir| !dir.is_dir()) {
        refuse!("{} is not a directory", dir.display());
    }
    let (pools, matrices) = (
        super::sweep::pools(agents.as_deref(), &host::own_env(), None)?,
        matrices.map(std::path::absolute).transpose()?,
    );
    let root = state.root().to_owned();
    let options = Options { state, pools: Some(pools), standing: true, listen, matrices, take_over };
    daemon::serve(options, |hello| tracing::info!("serving {} at {}", root.display(), hello.url)).map(|()| Exit::Fine)
}

/// The command that started it reads its output, which is closed when it is ready.
fn on_demand_daemon(state: StateDir) -> Result<Exit> {
    let _ = rustix::process::setsid();
    host::close_inherited_files();
    let options = Options {
        state,
        pools: serde_json::from_reader(std::io::stdin())?,
        standing: false,
        listen: None,
        matrices: None,
        take_over: false,
    };
    let null = std::fs::File::options().write(true).open("/dev/null")?;
    let served = daemon::serve(options, |_| _ = rustix::stdio::dup2_stdout(&null));
    served.inspect_err(|error| _ = write(format!("{error:#}").as_bytes())).map(|()| Exit::Fine)
}

pub fn status(mut session: Session, out: Output) -> Result<Exit> {
    let status = session.call(|client| client.status())?;
    out.print(&status, || render::status(&status)).map(|()| Exit::Fine)
}

pub fn cancel(mut session: Session, which: &str, out: Output) -> Result<Exit> {
    let which = super::inspect::named(&mut session, which)?;
    let sweep = session.call(|client| client.end(&which, SweepState::Cancelled))?;
    let (name, quietly) = (sweep.id.to_string(), ProgressQuery { cursor: usize::MAX, hold: false });
    while !session.call(|client| client.progress(&name, &quietly))?.over {}
    let said = if sweep.state == SweepState::Cancelled {
        "is cancelled".to_owned()
    } else {
        format!("had already ended: it is {}", sweep.state)
    };
    out.print(&sweep, || format!("sweep {name} {said}\n")).map(|()| Exit::Fine)
}

/// The copy is a state directory of its own. It gets no secret and no sweep's environment.
pub fn backup(mut session: Session, dir: &Path, out: Output) -> Result<Exit> {
    session.require_results()?;
    let copy = StateDir::at(dir)?;
    if !host::entries(copy.root()).is_empty() {
        refuse!("{} is not empty; give a new directory", dir.display());
    } else if copy.root().starts_with(session.state.root()) {
        refuse!("{} is inside the state directory; give one elsewhere", dir.display());
    }
    copy.create()?;
    // Under another name until it is whole.
    let draft = copy.database().with_extension("partial");
    host::write_private(&draft, b"")?;
    session.call_once(|client| client.backup(&draft))?;
    let trees = host::entries(&session.state.sources())
        .into_iter()
        .filter_map(|tree| Some((copy.sources().join(tree.file_name()?), tree)));
    for (to, from) in trees.filter(|(to, _)| !host::Draft::is_one(to)) {
        host::publish_dir(&to, |draft| crate::source::copy_to(&from, draft))?;
    }
    std::fs::File::open(&draft)?.sync_all()?;
    std::fs::rename(draft, copy.database())?;
    let said = format!("copied to {0}; open it with `floe --state {0} sweeps`\n", copy.root().display());
    out.print(&serde_json::json!({"state": copy.root()}), || render::safe(&said)).map(|()| Exit::Fine)
}

pub fn prune(mut session: Session, out: Output) -> Result<Exit> {
    session.require_results()?;
    let pruned = session.call(|client| client.prune())?;
    out.print(&pruned, || {
        format!("pruned {} and the directories of {}\n", count(pruned.logs, "log"), count(pruned.directories, "cell"))
    })
    .map(|()| Exit::Fine)
}
