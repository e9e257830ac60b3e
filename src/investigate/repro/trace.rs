//! Watches a command and all that it starts, as `strace -f` does.
//!
//! That finds a compiler however it was called: by a silent makefile, by its absolute path, or from a script.

use crate::host::Process;
use crate::model::Env;
use rustix::process::{WaitOptions, wait};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs::{self, File};
use std::io;
use std::path::PathBuf;
use std::process::{Command, Stdio};

/// A program as it was started.
pub struct Started {
    pub words: Vec<String>,
    pub dir: PathBuf,
    pub env: Env,
}

#[derive(Default)]
pub struct Trace {
    pub exit: i32,
    /// The programs that did not exit 0, in the order of their starts.
    pub failed: Vec<Started>,
    /// The files that were read before anything wrote them.
    pub read: BTreeSet<PathBuf>,
}

#[allow(unsafe_code)]
fn ptrace(request: libc::c_uint, pid: i32, number: usize, answer: Option<&mut [u64; 11]>) -> io::Result<()> {
    let (address, data) = answer.map_or((0, number), |answer| (size_of_val(answer), answer.as_mut_ptr() as usize));
    // SAFETY: the only request here that writes to memory is given a buffer and that buffer's size.
    // The others take a number.
    let status = unsafe { libc::ptrace(request, pid, address, data) };
    if status < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

fn started(pid: i32) -> Option<Started> {
    let (words, dir) = (Process::find(pid as u32)?.command_line(), fs::read_link(format!("/proc/{pid}/cwd")).ok()?);
    Some(Started { words, dir, env: Env::from_block(&fs::read(format!("/proc/{pid}/environ")).ok()?) })
}

/// Follows the system calls that open files.
#[derive(Default)]
struct Files {
    opening: HashSet<i32>,
    written: HashSet<PathBuf>,
    read: BTreeSet<PathBuf>,
}

impl Files {
    fn at_system_call(&mut self, pid: i32) -> Option<()> {
        #[cfg(target_arch = "x86_64")]
        const OPEN: [i64; 2] = [libc::SYS_openat, libc::SYS_open];
        #[cfg(not(target_arch = "x86_64"))]
        const OPEN: [i64; 1] = [libc::SYS_openat];
        // As in `struct ptrace_syscall_info`: the kind of stop, and then the call's number or its result.
        let mut info = [0; 11];
        ptrace(libc::PTRACE_GET_SYSCALL_INFO, pid, 0, Some(&mut info)).ok()?;
        let (kind, number) = (info[0].to_ne_bytes()[0], info[3] as i64);
        if kind == libc::PTRACE_SYSCALL_INFO_ENTRY && OPEN.contains(&number) {
            self.opening.insert(pid);
        } else if self.opening.remove(&pid) && number >= 0 {
            let link = format!("/proc/{pid}/fd/{number}");
            // The link has the permissions that the file was opened with.
            let (path, is_written) =
                (fs::read_link(&link).ok()?, !fs::symlink_metadata(&link).ok()?.permissions().readonly());
            if is_written {
                self.written.insert(path);
            } else if !self.written.contains(&path) {
                self.read.insert(path);
            }
        }
        Some(())
    }
}

/// Runs a command to its end. Following its files stops it at every system call, which only a short one can afford.
pub fn trace(program: &Started, output: &File, follows_files: bool) -> io::Result<Trace> {
    let mut gate = Command::new("/bin/sh");
    gate.args(["-c", "read -r _; exec \"$@\" </dev/null", "sh"]).args(&program.words).current_dir(&program.dir);
    gate.env_clear()
        .envs(program.env.iter())
        .stdin(Stdio::piped())
        .stdout(output.try_clone()?)
        .stderr(output.try_clone()?);
    let mut child = gate.spawn()?;
    let root = child.id() as i32;
    let follow = libc::PTRACE_O_TRACEFORK | libc::PTRACE_O_TRACEVFORK | libc::PTRACE_O_TRACECLONE;
    let options = follow | libc::PTRACE_O_TRACEEXEC | libc::PTRACE_O_TRACESYSGOOD;
    if let Err(error) = ptrace(libc::PTRACE_SEIZE, root, options as usize, None) {
        child.kill().and_then(|()| child.wait())?;
        return Err(error);
    }
    drop(child.stdin.take());

    let resume = if follows_files { libc::PTRACE_SYSCALL } else { libc::PTRACE_CONT };
    let (mut files, mut starts) = (Files::default(), 0..);
    let (mut running, mut failed): (HashMap<i32, Vec<_>>, Vec<_>) = Default::default();
    let exit = loop {
        let Some((pid, status)) =
            rustix::io::retry_on_intr(|| wait(WaitOptions::from_bits_retain(libc::__WALL as u32)))?
        else {
            continue;
        };
        let pid = pid.as_raw_nonzero().get();
        let Some(signal) = status.stopping_signal() else {
            let exit = status.exit_status().unwrap_or_else(|| 128 + status.terminating_signal().unwrap_or(0));
            failed.extend(running.remove(&pid).into_iter().flatten().filter(|_| exit != 0));
            if pid == root {
                break exit;
            }
            continue;
        };
        let (event, is_system_call) = (status.as_raw() >> 16, signal == libc::SIGTRAP | 0x80);
        if event == libc::PTRACE_EVENT_EXEC {
            running.entry(pid).or_default().extend(starts.next().zip(started(pid)));
        } else if is_system_call {
            files.at_system_call(pid);
        }
        // It fails only if the process was killed meanwhile.
        let _ = ptrace(resume, pid, if event == 0 && !is_system_call { signal as usize } else { 0 }, None);
    };
    // gfortran writes a module to `NAME.mod0`, and reads any `NAME.mod` only to see if it has changed.
    files.read.retain(|path| {
        !files.written.contains(&path.with_extension("mod0")) || path.extension() != Some("mod".as_ref())
    });
    failed.sort_by_key(|(order, _): &(u64, Started)| *order);
    Ok(Trace { exit, failed: failed.into_iter().map(|(_, program)| program).collect(), read: files.read })
}
