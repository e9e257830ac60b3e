//! A scratch project with its own state directory, and ways to watch processes.

use serde_json::Value;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

pub const FLOE: &str = env!("CARGO_BIN_EXE_floe");
pub const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");

/// Whether a test can go on. A user sees that it was skipped; in CI it fails.
pub fn have(what: &str, is_there: bool) -> bool {
    if !is_there {
        assert!(std::env::var_os("CI").is_none(), "CI must have {what}");
        // Past the harness's capture, which shows nothing of a test that passes.
        let _ = writeln!(
            std::io::stderr(),
            "SKIPPED {}: it needs {what}",
            std::thread::current().name().unwrap_or_default()
        );
    }
    is_there
}

/// Leaves the test unless these programs or files exist.
macro_rules! needs {
    ($($program:expr),*) => {
        $(if !crate::support::have($program, crate::support::exists($program)) { return; })*
    };
}
pub(crate) use needs;

pub fn exists(program: &str) -> bool {
    let path = format!("{}:/usr/sbin", std::env::var("PATH").unwrap());
    std::env::split_paths(&path).any(|dir| dir.join(program).exists())
}

pub struct Output {
    pub exit: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    pub fn of(output: std::process::Output) -> Output {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Output { exit: output.status.code().unwrap_or(-1), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Output {
        assert_eq!(self.exit, status, "{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Output {
        let flat = format!("{} {}", self.stdout, self.stderr).split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(flat.contains(text), "`{text}` is not in:\n{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("not JSON:\n{}\n{}", self.stdout, self.stderr))
    }
}

/// One field of each cell of a report.
pub fn each(report: &Value, field: &str) -> Vec<String> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    report["cells"]
        .as_array()
        .unwrap()
        .iter()
        .map(|cell| text(cell.pointer(&format!("/{field}")).unwrap_or(&Value::Null)))
        .collect()
}

/// What GCC prints when it crashes in one of its routines.
pub fn ice(routine: &str) -> String {
    format!("a.f90:3:1: internal compiler error: in {routine}, at a.cc:12\n")
}

#[track_caller]
pub fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let since = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(since.elapsed() < Duration::from_secs(150), "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}

pub fn signal(pid: u64, name: &str) {
    assert!(Command::new("bash").args(["-c", &format!("kill -{name} {pid}")]).status().unwrap().success());
}

/// A command in the background, which is killed if the test fails first.
pub struct Running(Option<Child>);

impl Running {
    pub fn start(command: &mut Command) -> Running {
        Running(Some(command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()))
    }

    pub fn pid(&self) -> u64 {
        self.0.as_ref().unwrap().id().into()
    }

    pub fn finish(mut self) -> Output {
        Output::of(self.0.take().unwrap().wait_with_output().unwrap())
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Some(child) = &mut self.0 {
            let _ = child.kill();
            let _ = child.wait();
        }
    }
}

pub struct Project {
    dir: tempfile::TempDir,
    pub env: Vec<(String, String)>,
}

impl Project {
    /// Jobs find the project's directory in `$HERE`.
    pub fn new() -> Project {
        let dir =
            tempfile::Builder::new().prefix("floe-").permissions(PermissionsExt::from_mode(0o755)).tempdir().unwrap();
        let env = [("HERE", dir.path().to_owned()), ("FLOE_STATE", dir.path().join("state"))];
        Project { env: env.map(|(name, path)| (name.to_owned(), path.display().to_string())).into(), dir }
    }

    pub fn with(matrix: &str) -> Project {
        let project = Project::new();
        project.write("m.yaml", matrix);
        project
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.env.push((name.to_owned(), value.to_owned()));
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), text).unwrap();
        std::fs::set_permissions(
            self.path(name),
            PermissionsExt::from_mode(if text.starts_with("#!") { 0o755 } else { 0o644 }),
        )
        .unwrap();
    }

    pub fn lines(&self, name: &str) -> Vec<String> {
        std::fs::read_to_string(self.path(name)).unwrap_or_default().lines().map(str::to_owned).collect()
    }

    #[track_caller]
    pub fn await_lines(&self, name: &str, count: usize) -> Vec<String> {
        eventually(name, || Some(self.lines(name)).filter(|lines| lines.len() >= count))
    }

    /// A program in a clean environment, so that the tester's own modules and Slurm stay out of it.
    pub fn program(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command
            .env_clear()
            .env("PATH", std::env::var("PATH").unwrap())
            .env("HOME", self.dir.path())
            .envs(self.env.clone());
        command.current_dir(self.dir.path());
        command
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.program(FLOE);
        command.args(shlex::split(arguments).unwrap());
        command
    }

    pub fn floe(&self, arguments: &str) -> Output {
        self.start(arguments).finish()
    }

    pub fn start(&self, arguments: &str) -> Running {
        Running::start(&mut self.command(arguments))
    }

    #[track_caller]
    pub fn json(&self, arguments: &str, status: i32) -> Value {
        self.floe(&format!("{arguments} --json")).exits(status).json()
    }

    #[track_caller]
    pub fn shell(&self, script: &str) -> String {
        Running::start(self.program("bash").args(["-ec", script])).finish().exits(0).stdout
    }

    /// Starts `floe serve`, and waits until it owns the state.
    pub fn serve(&self, arguments: &str) -> Running {
        self.await_owner(self.start(&format!("serve {arguments}")))
    }

    pub fn await_owner(&self, daemon: Running) -> Running {
        let is_owner = |dir: std::fs::DirEntry| {
            std::fs::read_to_string(dir.path().join("owner.json"))
                .is_ok_and(|text| text.contains(&format!("\"pid\":{},", daemon.pid())))
        };
        eventually("the daemon", || {
            std::fs::read_dir(self.path("state/owner")).ok()?.flatten().any(is_owner).then_some(())
        });
        daemon
    }

    pub fn status(&self) -> Value {
        self.json("status", 0)
    }

    /// The project's processes whose command lines hold a text.
    pub fn processes(&self, text: &str) -> Vec<u64> {
        let mark = format!("HERE={}\0", self.dir.path().display());
        let holds = |pid: &u64, file: &str, text: &str| {
            std::fs::read(format!("/proc/{pid}/{file}"))
                .is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains(text))
        };
        let pids =
            std::fs::read_dir("/proc").unwrap().flatten().filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        pids.filter(|pid| holds(pid, "environ", &mark) && holds(pid, "cmdline", text)).collect()
    }

    #[track_caller]
    pub fn await_no(&self, process: &str) {
        eventually(&format!("no `{process}` to be left"), || self.processes(process).is_empty().then_some(()));
    }
}
