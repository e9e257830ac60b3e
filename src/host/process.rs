//! Processes, as /proc shows them.

use crate::model::{Env, ProcessId};
use std::collections::HashMap;
use std::fs;
use std::sync::LazyLock;
use std::time::{SystemTime, UNIX_EPOCH};

pub fn hostname() -> &'static str {
    static NAME: LazyLock<String> = LazyLock::new(|| rustix::system::uname().nodename().to_string_lossy().into_owned());
    &NAME
}

pub fn cpu_count() -> u32 {
    std::thread::available_parallelism().map_or(1, |count| count.get() as u32)
}

pub fn own_env() -> Env {
    std::env::vars_os().collect()
}

/// As `ulimit -s` prints it.
pub fn stack_limit() -> String {
    let limit = rustix::process::getrlimit(rustix::process::Resource::Stack).current;
    limit.map_or("unlimited".to_owned(), |bytes| (bytes / 1024).to_string())
}

/// Seconds since 1970.
pub fn now() -> f64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64()
}

pub fn random_hex(bytes: usize) -> String {
    let mut random = vec![0; bytes];
    getrandom::fill(&mut random).expect("the kernel gives random bytes");
    random.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// A process that has not exited.
pub struct Process {
    pub pid: u32,
    pub parent: u32,
    /// In clock ticks, as is `started`, which counts from boot.
    pub cpu: u64,
    pub started: u64,
}

impl Process {
    pub fn find(pid: u32) -> Option<Process> {
        let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
        let stat = String::from_utf8_lossy(&stat);
        // The program's name, in parentheses, may hold anything.
        let fields: Vec<&str> = stat.rsplit_once(") ")?.1.split(' ').collect();
        let number = |index: usize| fields.get(index)?.parse::<u64>().ok();
        let exited = matches!(fields[0], "Z" | "X") && number(17)? <= 1;
        (!exited).then_some(Process {
            pid,
            parent: number(1)? as u32,
            cpu: number(11)? + number(12)?,
            started: number(19)?,
        })
    }

    pub fn command_line(&self) -> Vec<String> {
        let line = fs::read(format!("/proc/{}/cmdline", self.pid)).unwrap_or_default();
        line.strip_suffix(b"\0")
            .unwrap_or(&line)
            .split(|b| *b == 0)
            .map(|word| String::from_utf8_lossy(word).into_owned())
            .collect()
    }

    /// The environment that it started with. A process that exits or execs meanwhile gives a part of it,
    /// which a second reading tells.
    pub fn environment(self) -> Option<Env> {
        let read = || fs::read(format!("/proc/{}/environ", self.pid)).ok();
        read().filter(|block| read().as_ref() == Some(block)).map(|block| Env::from_block(&block))
    }

    pub fn id(&self) -> ProcessId {
        static BOOT: LazyLock<String> =
            LazyLock::new(|| fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default());
        ProcessId { host: hostname().to_owned(), pid: self.pid, birth: format!("{}/{}", BOOT.trim(), self.started) }
    }
}

/// Every process below one, parents before their children.
pub fn descendants(root: u32) -> Vec<Process> {
    let mut children: HashMap<u32, Vec<Process>> = HashMap::new();
    let pids = fs::read_dir("/proc")
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    pids.filter_map(Process::find).for_each(|process| children.entry(process.parent).or_default().push(process));
    let mut found = children.remove(&root).unwrap_or_default();
    let mut next = 0;
    while let Some(pid) = found.get(next).map(|process| process.pid) {
        found.extend(children.remove(&pid).unwrap_or_default());
        next += 1;
    }
    found
}

pub fn signal(pid: u32, signal: rustix::process::Signal) {
    if let Some(pid) = rustix::process::Pid::from_raw(pid as i32) {
        // It fails only for a process that is gone, or that is not ours to end.
        let _ = rustix::process::kill_process(pid, signal);
    }
}

/// Closes what a command's caller left open to it, such as a lock or a pipe that waits for its end.
/// It must be called before the process opens anything itself.
#[allow(unsafe_code)]
pub fn close_inherited_files() {
    let open = super::entries("/proc/self/fd".as_ref());
    for fd in open.iter().filter_map(|path| path.file_name()?.to_str()?.parse().ok()).filter(|fd| *fd > 2) {
        // SAFETY: nothing in this process owns a descriptor above 2 yet.
        unsafe { libc::close(fd) };
    }
}

pub fn own_id() -> ProcessId {
    Process::find(std::process::id()).expect("/proc is mounted").id()
}

/// Whether a process still lives; `None` for one on another host.
pub fn is_alive(id: &ProcessId) -> Option<bool> {
    (id.host == hostname()).then(|| Process::find(id.pid).is_some_and(|process| process.id() == *id))
}
