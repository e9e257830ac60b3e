//! The one thread that touches the store and the scheduler. It commits in groups.

use super::core::Core;
use crate::model::BadInput;
use anyhow::{Result, anyhow};
use std::sync::mpsc::{self, RecvTimeoutError};
use tokio::sync::oneshot;

const MAX_BATCH: usize = 256;

/// The daemon is exiting, and did not take the request.
#[derive(Debug, thiserror::Error)]
#[error("it is exiting")]
pub struct Closing;

/// Sends an answer, once it is known whether the transaction went through.
type Reply = Box<dyn FnOnce(Option<&anyhow::Error>)>;
/// Gives its reply, and an error if the store and the scheduler may now disagree.
type Write = Box<dyn FnOnce(Result<&mut Core, &anyhow::Error>) -> (Reply, Result<()>) + Send>;

pub enum Task {
    Write(Write),
    Read(Box<dyn FnOnce(&Core) + Send>),
    Backup(std::path::PathBuf, oneshot::Sender<Result<()>>),
    Exit,
}

#[derive(Clone)]
pub struct Handle(mpsc::Sender<Task>);

/// An answer to come, for async code and for threads.
pub struct Pending<T>(oneshot::Receiver<Result<T>>);

impl<T> Pending<T> {
    pub async fn get(self) -> Result<T> {
        self.0.await.map_err(|_| Closing)?
    }

    pub fn wait(self) -> Result<T> {
        self.0.blocking_recv().map_err(|_| Closing)?
    }
}

pub fn channel() -> (Handle, mpsc::Receiver<Task>) {
    let (sender, receiver) = mpsc::channel();
    (Handle(sender), receiver)
}

impl Handle {
    /// The answer comes once the change is durable. Work may refuse with [`BadInput`] only before
    /// it has changed anything; any other error undoes its whole group.
    pub fn write<T: Send + 'static>(&self, work: impl FnOnce(&mut Core) -> Result<T> + Send + 'static) -> Pending<T> {
        let (sender, receiver) = oneshot::channel();
        let copy = |error: &anyhow::Error| anyhow!("{error:#}");
        let _ = self.0.send(Task::Write(Box::new(move |core| {
            let answer = core.map_err(copy).and_then(work);
            let harm =
                answer.as_ref().err().filter(|error| !error.is::<BadInput>() && !error.is::<Closing>()).map(copy);
            let reply = move |failure: Option<&anyhow::Error>| {
                _ = sender.send(failure.map_or(answer, |error| Err(copy(error))))
            };
            (Box::new(reply), harm.map_or(Ok(()), Err))
        })));
        Pending(receiver)
    }

    /// News for the core, which needs no answer.
    pub fn tell(&self, news: impl FnOnce(&mut Core) + Send + 'static) {
        self.write(|core| {
            news(core);
            Ok(())
        });
    }

    /// Reads work even when nothing can be written.
    pub fn read<T: Send + 'static>(&self, work: impl FnOnce(&Core) -> Result<T> + Send + 'static) -> Pending<T> {
        let (sender, receiver) = oneshot::channel();
        let _ = self.0.send(Task::Read(Box::new(move |core| _ = sender.send(work(core)))));
        Pending(receiver)
    }

    pub fn backup(&self, to: std::path::PathBuf) -> Pending<()> {
        let (sender, receiver) = oneshot::channel();
        let _ = self.0.send(Task::Backup(to, sender));
        Pending(receiver)
    }

    pub fn exit(&self) {
        let _ = self.0.send(Task::Exit);
    }
}

/// Runs until the daemon should exit.
pub fn run(core: &mut Core, tasks: mpsc::Receiver<Task>) {
    let mut batch = Vec::new();
    while core.tenure.holds() {
        let (mut writes, mut others) = (Vec::new(), Vec::new());
        for task in batch {
            match task {
                Task::Write(write) => writes.push(write),
                other => others.push(other),
            }
        }
        commit(core, writes);
        for task in others {
            match task {
                // A read may store verdicts that it had to make, and loses nothing if it cannot.
                Task::Read(read) => {
                    let _ = core.store.begin();
                    read(core);
                    core.store.commit().unwrap_or_else(|_| core.store.roll_back());
                }
                Task::Backup(to, answer) => _ = answer.send(core.store.copy_to(&to)),
                Task::Exit | Task::Write(_) => return,
            }
        }
        if core.is_done() {
            return;
        }
        batch = match tasks.recv_timeout(core.tick()) {
            Err(RecvTimeoutError::Disconnected) => return,
            first => first.into_iter().chain(tasks.try_iter().take(MAX_BATCH)).collect(),
        };
    }
    tracing::warn!("another daemon has taken the state directory over, or it is gone");
}

fn commit(core: &mut Core, writes: Vec<Write>) {
    let mut outcome = core.begin();
    let mut replies = Vec::new();
    for write in writes {
        let (reply, harm) = write(outcome.as_ref().map(|()| &mut *core));
        replies.push(reply);
        outcome = outcome.and(harm).and_then(|()| core.settle());
    }
    outcome = outcome.and_then(|()| core.commit());
    if let Err(error) = &outcome {
        core.recover(error);
    }
    replies.into_iter().for_each(|reply| reply(outcome.as_ref().err()));
}
