//! Short child commands, run to their end under a time limit.

use crate::model::{Env, duration_text};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, kill_process_group};
use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

/// The most that is kept of each output stream.
const OUTPUT_LIMIT: usize = 32 << 20;

pub struct Finished {
    pub exit: i32,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

impl Finished {
    /// Both streams, as text.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&[&*self.stdout, &self.stderr].concat()).trim().to_owned()
    }

    /// What it said on standard error, on one line.
    pub fn complaint(&self) -> String {
        let said = String::from_utf8_lossy(&self.stderr).split_whitespace().collect::<Vec<_>>().join(" ");
        if said.is_empty() { format!("exit status {}", self.exit) } else { said }
    }
}

/// An exit status as a shell reports it.
pub fn shell_status(status: ExitStatus) -> i32 {
    status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or(0))
}

/// Waits until one of the descriptors can be read, and says which.
pub fn readable(fds: &[&dyn std::os::fd::AsFd], limit: Duration) -> Vec<bool> {
    let mut polled: Vec<_> = fds.iter().map(|fd| PollFd::from_borrowed_fd(fd.as_fd(), PollFlags::IN)).collect();
    // An interrupted wait reports nothing, and every caller loops.
    let _ = poll(&mut polled, Timespec::try_from(limit).ok().as_ref());
    polled.iter().map(|fd| !fd.revents().is_empty()).collect()
}

/// Runs a command with no input. At the limit its process group is killed, and that is an error.
pub fn run(command: &mut Command, limit: Duration) -> io::Result<Finished> {
    let mut child =
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0).spawn()?;
    let pipes: [Option<OwnedFd>; 2] = [child.stdout.take().map(Into::into), child.stderr.take().map(Into::into)];
    let mut open: Vec<(usize, std::fs::File)> = pipes.into_iter().flatten().map(Into::into).enumerate().collect();
    let (deadline, mut output, mut chunk) = (Instant::now() + limit, [Vec::new(), Vec::new()], [0; 16 << 10]);
    let mut pause = Duration::from_micros(50);
    let status = loop {
        // A background process may hold the pipes open, so the child's exit is what counts.
        let exited = child.try_wait()?;
        pause = if open.is_empty() { pause * 2 } else { pause }.min(Duration::from_millis(50));
        let wait = if exited.is_some() {
            Duration::ZERO
        } else if open.is_empty() {
            pause
        } else {
            Duration::from_millis(50)
        };
        let mut ready = readable(&open.iter().map(|(_, pipe)| pipe as _).collect::<Vec<_>>(), wait).into_iter();
        let mut progress = false;
        open.retain_mut(|(stream, pipe)| {
            if ready.next() != Some(true) {
                return true;
            }
            let length = pipe.read(&mut chunk).unwrap_or(0);
            output[*stream].extend(&chunk[..length.min(OUTPUT_LIMIT - output[*stream].len())]);
            progress |= length > 0;
            length > 0
        });
        if let Some(status) = exited.filter(|_| !progress) {
            break status;
        }
        if Instant::now() > deadline {
            let _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
            child.wait()?;
            return Err(io::Error::new(
                io::ErrorKind::TimedOut,
                format!("no answer in {}", duration_text(limit.as_secs_f64())),
            ));
        }
    };
    let [stdout, stderr] = output;
    Ok(Finished { exit: shell_status(status), stdout, stderr })
}

/// Where a program is on a search path.
pub fn which(program: &str, path: Option<&str>) -> Option<PathBuf> {
    let executable = |file: &PathBuf| file.is_file() && rustix::fs::access(file, rustix::fs::Access::EXEC_OK).is_ok();
    std::env::split_paths(path?).map(|dir| dir.join(program)).find(executable)
}

/// A command that runs bash in exactly this environment. Its path is absolute, which lets the
/// spawn skip a full fork, and keeps modules from changing the shell.
pub fn bash(script: &str, env: &Env) -> Command {
    static BASH: LazyLock<PathBuf> = LazyLock::new(|| {
        which("bash", Some("/bin:/usr/bin"))
            .or_else(|| which("bash", std::env::var("PATH").ok().as_deref()))
            .unwrap_or("bash".into())
    });
    let mut command = Command::new(&*BASH);
    // Without --norc, a bash whose input is a socket takes itself for a remote shell and reads ~/.bashrc.
    command.arg0("bash").args(["--norc", "-c", script]).env_clear().envs(env.iter());
    command
}

/// This very build of floe, even if its file has been replaced since it started.
pub fn own_program() -> Command {
    let path = own_path();
    let mut command = Command::new(if path.exists() { &path } else { Path::new("/proc/self/exe") });
    command.arg0(&path);
    command
}

/// The path that floe was started from.
pub fn own_path() -> PathBuf {
    let path = std::env::current_exe().unwrap_or_else(|_| "floe".into());
    path.to_str().and_then(|path| path.strip_suffix(" (deleted)")).map_or(path.clone(), PathBuf::from)
}
