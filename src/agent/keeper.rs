//! A small process between the agent and a job, which outlives neither.
//!
//! It adopts every orphan of the job, so that it can end them all, even under `setsid`: when the job
//! ends, when told to, and when the agent dies. Being small, it also lets `wait4` report the job's
//! peak memory rather than the agent's.

use crate::host;
use crate::model::{Env, Usage};
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage, SendFlags,
};
use rustix::process::Signal;
use serde::{Deserialize, Serialize};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGTERM};
use std::cell::OnceCell;
use std::ffi::OsStr;
use std::io::{self, IoSlice, IoSliceMut, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::{ffi::OsStrExt, net::UnixStream, process::CommandExt, process::ExitStatusExt};
use std::path::Path;
use std::process::{Child, ExitStatus, Stdio};
use std::sync::{Arc, atomic::AtomicBool, atomic::Ordering};
use std::time::{Duration, Instant};

/// Its name in place of floe's, so that `pkill -9 floe` leaves it to clean up.
pub const KEEPER_NAME: &str = "job-keeper";

/// How long what a job left behind may go on, as `tee` does to flush.
const LINGER: Duration = Duration::from_millis(100);
/// How long processes have after SIGTERM; `srun` needs a moment to end its step.
const GRACE: Duration = Duration::from_secs(1);

/// How a job ended.
#[derive(Default, Serialize, Deserialize)]
pub struct Account {
    pub exit: i32,
    pub usage: Usage,
    /// Why it could not start.
    pub failure: Option<String>,
    /// The keeper was signalled too, as when an allocation ends.
    pub disturbed: bool,
}

/// The agent's end.
pub struct Keeper {
    socket: UnixStream,
    process: Child,
}

impl Keeper {
    pub fn start() -> io::Result<Keeper> {
        let (socket, theirs) = UnixStream::pair()?;
        let process =
            host::own_program().arg0(KEEPER_NAME).stdin(OwnedFd::from(theirs)).stdout(Stdio::null()).spawn()?;
        Ok(Keeper { socket, process })
    }

    pub fn pid(&self) -> u32 {
        self.process.id()
    }

    /// `fds` are the job's output and, if it is to have any, its input.
    pub fn run(&self, script: &str, dir: &Path, env: &Env, fds: &[BorrowedFd]) -> io::Result<()> {
        send(&self.socket, &[script.as_bytes(), dir.as_os_str().as_bytes(), &env.to_block()].join(&0), fds)
    }

    /// Ends the job, if it is still running.
    pub fn stop(&self) -> io::Result<()> {
        send(&self.socket, &[], &[])
    }

    /// Waits until the job and all that it started are gone.
    pub fn account(&self) -> io::Result<Account> {
        Ok(serde_json::from_slice(&receive(&self.socket)?.0)?)
    }
}

/// A slot's keepers: one for its jobs, and one for the checks that run while a job waits.
pub struct Keepers {
    pub main: Keeper,
    spare: OnceCell<Keeper>,
}

impl Keepers {
    pub fn start() -> io::Result<Keepers> {
        Ok(Keepers { main: Keeper::start()?, spare: OnceCell::new() })
    }

    pub fn spare(&self) -> io::Result<&Keeper> {
        self.spare.get().map_or_else(|| Keeper::start().map(|keeper| self.spare.get_or_init(|| keeper)), Ok)
    }
}

impl AsFd for Keeper {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        let _ = self.socket.shutdown(std::net::Shutdown::Both);
        let _ = self.process.wait();
    }
}

fn send(mut socket: &UnixStream, body: &[u8], fds: &[BorrowedFd]) -> io::Result<()> {
    let message = [&(body.len() as u32).to_le_bytes()[..], body].concat();
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(2))];
    let mut control = SendAncillaryBuffer::new(&mut space);
    control.push(SendAncillaryMessage::ScmRights(fds));
    let sent = rustix::io::retry_on_intr(|| {
        rustix::net::sendmsg(socket, &[IoSlice::new(&message)], &mut control, SendFlags::NOSIGNAL)
    })?;
    socket.write_all(&message[sent..])
}

fn receive(mut socket: &UnixStream) -> io::Result<(Vec<u8>, Vec<OwnedFd>)> {
    let (mut length, mut space) = ([0; 4], [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(2))]);
    let mut control = RecvAncillaryBuffer::new(&mut space);
    let got = rustix::io::retry_on_intr(|| {
        rustix::net::recvmsg(socket, &mut [IoSliceMut::new(&mut length)], &mut control, RecvFlags::CMSG_CLOEXEC)
    })?;
    socket.read_exact(&mut length[got.bytes..])?;
    let rights = control
        .drain()
        .filter_map(|message| if let RecvAncillaryMessage::ScmRights(fds) = message { Some(fds) } else { None });
    let (fds, mut body) = (rights.flatten().collect(), vec![0; u32::from_le_bytes(length) as usize]);
    socket.read_exact(&mut body)?;
    Ok((body, fds))
}

/// The keeper's own main function. Its input is its socket.
pub fn keep() -> io::Result<()> {
    let _ = rustix::process::setsid();
    rustix::thread::set_name(&std::ffi::CString::new(KEEPER_NAME)?)?;
    rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?;
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let (bell, ringer) = UnixStream::pair()?;
    let signalled = Arc::new(AtomicBool::new(false));
    for signal in [SIGTERM, SIGINT, SIGHUP] {
        signal_hook::flag::register(signal, signalled.clone())?;
    }
    for signal in [SIGCHLD, SIGTERM, SIGINT, SIGHUP] {
        signal_hook::low_level::pipe::register(signal, ringer.try_clone()?)?;
    }
    while let Ok((order, fds)) = receive(&socket) {
        // An empty order is a stop that came too late.
        if !order.is_empty() {
            let failed = |error: io::Error| Account { failure: Some(error.to_string()), ..Account::default() };
            let account =
                spawn(&order, fds).map_or_else(failed, |pid| Watch::new(pid, &bell).supervise(&socket, &signalled));
            let account = Account { disturbed: signalled.load(Ordering::Relaxed), ..account };
            if send(&socket, &serde_json::to_vec(&account)?, &[]).is_err() {
                break;
            }
        }
    }
    Ok(())
}

fn spawn(order: &[u8], fds: Vec<OwnedFd>) -> io::Result<u32> {
    let mut parts = order.splitn(3, |b| *b == 0);
    let mut part = || parts.next().unwrap_or_default();
    let (script, dir, env) = (String::from_utf8_lossy(part()), OsStr::from_bytes(part()), Env::from_block(part()));
    let mut fds = fds.into_iter();
    let output = fds.next().ok_or_else(|| io::Error::other("no output was given"))?;
    let mut bash = host::bash(&script, &env);
    bash.current_dir(dir).process_group(0).stdin(fds.next().map_or_else(Stdio::null, Stdio::from));
    Ok(bash.stdout(output.try_clone()?).stderr(output).spawn()?.id())
}

struct Watch<'a> {
    job: u32,
    started: Instant,
    /// It rings on each signal.
    bell: &'a UnixStream,
    account: Account,
    ended: bool,
}

impl<'a> Watch<'a> {
    fn new(job: u32, bell: &'a UnixStream) -> Watch<'a> {
        Watch { job, started: Instant::now(), bell, account: Account::default(), ended: false }
    }

    fn supervise(mut self, socket: &UnixStream, signalled: &AtomicBool) -> Account {
        let mut childless = false;
        while !self.ended && !signalled.load(Ordering::Relaxed) {
            // Whatever comes from the agent, be it a stop or the end of the stream, ends the job.
            let ready = host::readable(&[socket, self.bell], Duration::from_secs(3600));
            if ready[0] {
                break;
            }
            childless = ready[1] && self.answer_bell();
        }
        let mut steps = [(None, LINGER), (Some(Signal::TERM), GRACE)].into_iter().skip(usize::from(!self.ended));
        while !childless {
            let (signal, patience) = steps.next().unwrap_or((Some(Signal::KILL), LINGER));
            if let Some(signal) = signal {
                host::descendants(std::process::id()).iter().for_each(|process| host::signal(process.pid, signal));
            }
            let deadline = Instant::now() + patience;
            while !childless && let Some(left) = deadline.checked_duration_since(Instant::now()) {
                childless = host::readable(&[self.bell], left)[0] && self.answer_bell();
            }
        }
        self.account
    }

    /// Collects the children that have exited, and says whether none are left.
    fn answer_bell(&mut self) -> bool {
        let _ = self.bell.read(&mut [0; 64]);
        loop {
            match wait_for_any() {
                Ok(Some((pid, status, used))) => {
                    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
                    let usage = &mut self.account.usage;
                    usage.cpu_seconds += seconds(used.ru_utime) + seconds(used.ru_stime);
                    usage.peak_memory_bytes = usage.peak_memory_bytes.max(used.ru_maxrss as u64 * 1024);
                    if pid == self.job {
                        usage.wall_seconds = self.started.elapsed().as_micros() as f64 / 1e6;
                        (self.account.exit, self.ended) = (host::shell_status(status), true);
                    }
                }
                Ok(None) => return false,
                Err(_) => return true,
            }
        }
    }
}

/// `wait4` without blocking. It fails when there are no children.
#[allow(unsafe_code)]
fn wait_for_any() -> io::Result<Option<(u32, ExitStatus, libc::rusage)>> {
    let (mut status, mut used) = (0, MaybeUninit::<libc::rusage>::zeroed());
    // SAFETY: both pointers are to live values of the types that `wait4` writes, and an all-zero
    // `rusage` is a valid one.
    let (pid, used) = unsafe { (libc::wait4(-1, &mut status, libc::WNOHANG, used.as_mut_ptr()), used.assume_init()) };
    match pid {
        ..0 => Err(io::Error::last_os_error()),
        0 => Ok(None),
        _ => Ok(Some((pid as u32, ExitStatus::from_raw(status), used))),
    }
}
