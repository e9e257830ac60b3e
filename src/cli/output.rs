//! Results go to standard output, and everything else to standard error.

use crate::render::safe;
use anyhow::{Context, Result};
use std::io::{ErrorKind, Write};

#[derive(Clone, Copy)]
pub struct Output {
    pub json: bool,
}

impl Output {
    pub fn print(self, value: &impl serde::Serialize, text: impl FnOnce() -> String) -> Result<()> {
        let bytes = if self.json { [serde_json::to_vec(value)?, b"\n".into()].concat() } else { text().into_bytes() };
        write(&bytes).map(drop)
    }
}

/// `false` once the reader has gone, as `head` does.
pub fn write(bytes: &[u8]) -> Result<bool> {
    let mut out = std::io::stdout().lock();
    match out.write_all(bytes).and_then(|()| out.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(false),
        written => written.map(|()| true).context("cannot write the output"),
    }
}

pub fn note(text: &str) {
    // With standard error closed there is nobody to tell.
    let _ = std::io::stderr().write_all(format!("{}\n", safe(text)).as_bytes());
}
