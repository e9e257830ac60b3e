//! Runs one stage's bash under a keeper, and carries its output to the recorder.
//!
//! `setup` and `run` share one shell, so that limits and functions carry over. When the toolchain
//! must be proven, the shell stops between the two, sends its environment, and waits for a word.

use super::board::Handle;
use super::keeper::{Account, Keeper};
use crate::classify::Recorder;
use crate::host;
use crate::model::{Env, Overrun, shell_word};
use std::io::{self, PipeReader, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::{Duration, Instant};

/// How soon a stop, or a reader of the log, is noticed.
const GLANCE: Duration = Duration::from_millis(100);

pub struct Script<'a> {
    pub setup: &'a str,
    pub run: &'a str,
    /// Whether it stops before `run`.
    pub pauses: bool,
    /// The limit on its stack, as `ulimit -s` takes it.
    pub stack: Option<&'a str>,
}

impl Script<'_> {
    fn text(&self) -> String {
        const STRICT: &str = "set -e -o pipefail;";
        let limit =
            self.stack.map(|limit| format!("ulimit -S -s {} 2>/dev/null; ", shell_word(limit))).unwrap_or_default();
        let (setup, run) = (shell_word(self.setup), self.run);
        if !self.pauses {
            // On one line, so that bash's messages give the user's own line numbers.
            return format!("{limit}{STRICT} {run}");
        }
        // The channel is a descriptor that no script would pick. `env -0` never prints two NULs in a
        // row. The trap sends the environment that `run` ended with, and then runs any trap that
        // `setup` set, with the exit status that it expects.
        format!(
            "{limit}exec 217<&0 </dev/null; eval {setup} || exit; {{ /usr/bin/env -0; printf '\\0'; }} >&217; \
             read -r _ <&217 || exit; eval \"_floe_trap=($(trap -p EXIT))\"; \
             trap '_floe_exit=$?; [ -S /dev/fd/217 ] && /usr/bin/env -0 >&217 || true; \
             (exit $_floe_exit) && :; eval \"${{_floe_trap[2]-}}\"' EXIT; {STRICT} {run}"
        )
    }
}

pub struct Shell<'a> {
    keeper: &'a Keeper,
    handle: &'a Handle,
    output: Option<PipeReader>,
    channel: Option<UnixStream>,
    said: Vec<u8>,
    started: Instant,
    paused: Option<Instant>,
    timeout: f64,
    overrun: Option<Overrun>,
    /// It has been told to stop. What it prints from then on is only its death.
    stopped: bool,
    ended: bool,
}

pub struct Exit {
    pub account: Account,
    pub overrun: Option<Overrun>,
    /// The environment that it ended with, if it said.
    pub env: Option<Env>,
}

impl<'a> Shell<'a> {
    pub fn start(
        keeper: &'a Keeper,
        handle: &'a Handle,
        script: &Script,
        dir: &Path,
        env: &Env,
        timeout: f64,
    ) -> io::Result<Shell<'a>> {
        let (output, writer) = io::pipe()?;
        let (channel, theirs) = script.pauses.then(UnixStream::pair).transpose()?.unzip();
        let fds: Vec<_> = [writer.as_fd()].into_iter().chain(theirs.as_ref().map(AsFd::as_fd)).collect();
        keeper.run(&script.text(), dir, env, &fds)?;
        let started = Instant::now();
        Ok(Shell {
            keeper,
            handle,
            output: Some(output),
            channel,
            said: Vec::new(),
            started,
            paused: None,
            timeout,
            overrun: None,
            stopped: false,
            ended: false,
        })
    }

    /// The environment after `setup`; `None` if the shell ended before it got there.
    pub fn environment(&mut self, recorder: &mut Recorder) -> io::Result<Option<Env>> {
        while !self.ended && !self.said.ends_with(b"\0\0") {
            self.pump(recorder)?;
        }
        self.paused = Some(Instant::now());
        Ok((!self.ended).then(|| Env::from_block(&std::mem::take(&mut self.said))))
    }

    /// Lets `run` start, or makes the shell exit. The proof does not count against the timeout.
    pub fn proceed(&mut self, go: bool) {
        self.started += self.paused.take().map_or(Duration::ZERO, |since| since.elapsed());
        if let Some(channel) = self.channel.as_mut().filter(|_| go) {
            let _ = channel.write_all(b"\n");
        } else {
            self.channel = None;
        }
    }

    /// `meanwhile` is given the keeper's process id, at least at each glance.
    pub fn finish(mut self, recorder: &mut Recorder, mut meanwhile: impl FnMut(u32)) -> io::Result<Exit> {
        while !self.ended {
            meanwhile(self.keeper.pid());
            self.pump(recorder)?;
        }
        let env = (!self.said.is_empty()).then(|| Env::from_block(&self.said));
        Ok(Exit { account: self.keeper.account()?, overrun: self.overrun, env })
    }

    /// Waits a moment for something to happen, and deals with it.
    fn pump(&mut self, recorder: &mut Recorder) -> io::Result<()> {
        let left = Duration::from_secs_f64(self.timeout).saturating_sub(self.started.elapsed());
        let keeper: &dyn AsFd = self.keeper;
        let watched = [
            keeper,
            self.output.as_ref().map_or(keeper, |output| output),
            self.channel.as_ref().map_or(keeper, |channel| channel),
        ];
        let ready = host::readable(&watched, if self.stopped { GLANCE } else { left.min(GLANCE) });
        let mut chunk = [0; 64 << 10];
        if let Some(output) = self.output.as_mut().filter(|_| ready[1]) {
            match output.read(&mut chunk)? {
                0 => self.output = None,
                _ if self.stopped => {}
                length => recorder.feed(&chunk[..length]),
            }
        } else if let Some(channel) = self.channel.as_mut().filter(|_| ready[2]) {
            match channel.read(&mut chunk) {
                Ok(length @ 1..) if self.said.len() < 8 << 20 => self.said.extend(&chunk[..length]),
                _ => self.channel = None,
            }
        } else if ready[0] {
            self.ended = true;
            return Ok(());
        }
        self.handle.show(|from| recorder.since(from));
        if !self.stopped && (left.is_zero() && !ready[0] || self.handle.is_stopped()) {
            self.overrun = left.is_zero().then(|| overrun(self.keeper.pid(), self.timeout));
            self.stopped = true;
            self.keeper.stop()?;
        }
        Ok(())
    }
}

/// What is still running at the time limit.
fn overrun(keeper: u32, seconds: f64) -> Overrun {
    let all = host::descendants(keeper);
    let mut innermost: Vec<_> =
        all.iter().filter(|process| all.iter().all(|other| other.parent != process.pid)).collect();
    innermost.sort_by_key(|process| (std::cmp::Reverse(process.cpu), process.started));
    // Start times are in ticks of 10 ms on every Linux that user programs can see.
    let lateness = |process: &host::Process| (process.started.saturating_sub(all[0].started)) as f64 / 100.0;
    // Only a program and its files: other arguments may hold a secret.
    let words = |process: &&host::Process| {
        let line = process.command_line();
        let is_file =
            |word: &&String| word.contains('.') && !word.starts_with('-') && !word.contains([':', '=', '@', ' ', '\n']);
        line.iter().take(1).chain(line.iter().skip(1).filter(is_file).take(16)).cloned().collect()
    };
    Overrun {
        seconds,
        stuck: innermost.first().is_some_and(|process| lateness(process) < seconds / 2.0),
        running: innermost.iter().take(4).map(words).collect(),
    }
}
