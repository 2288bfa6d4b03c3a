//! A recogniser that is run once for each word.

use std::io::Write;
use std::process::{ExitStatus, Stdio};
use std::thread;
use std::time::Duration;

use super::process::{Process, Watchdog};
use crate::system::{Acceptor, Fault};

/// A command that reads a word from standard input, and exits with 0 to accept or 1 to reject.
pub struct Recogniser {
    command: Vec<String>,
    separator: String,
    has_newline: bool,
    timeout: Duration,
    watchdog: Option<Watchdog>,
    history: History,
}

/// What the runs so far have in common.
enum History {
    NoRuns,
    /// Each run rejected and wrote this non-empty text to standard error.
    SameError(String),
    /// A run accepted, failed, was silent, or wrote a different error.
    Varied,
}

impl Recogniser {
    /// `command` is a program and its arguments. A word's inputs are joined by `separator`.
    pub fn new(command: Vec<String>, separator: &str, timeout: Duration) -> Self {
        Self {
            command,
            separator: separator.to_owned(),
            has_newline: false,
            timeout,
            watchdog: None,
            history: History::NoRuns,
        }
    }

    /// Sets whether each word ends with a newline, which line tools need to see the empty word.
    pub fn with_newline(self, has_newline: bool) -> Self {
        Self {
            has_newline,
            ..self
        }
    }

    fn record_run(&mut self, process: &mut Process, is_accepted: bool) {
        let stderr = if is_accepted || matches!(self.history, History::Varied) {
            String::new()
        } else {
            process.take_stderr_tail()
        };
        self.history = match &self.history {
            History::NoRuns if !stderr.is_empty() => History::SameError(stderr),
            History::SameError(previous) if *previous == stderr => return,
            _ => History::Varied,
        };
    }

    fn send_word_and_wait(
        &self,
        process: &mut Process,
        text: String,
    ) -> Result<Option<ExitStatus>, Fault> {
        /// The POSIX minimum of `PIPE_BUF`: a write of this many bytes to an empty pipe does not
        /// block.
        const MIN_PIPE_BUF_BYTES: usize = 512;
        let mut stdin = process
            .child
            .stdin
            .take()
            .ok_or("standard input is not a pipe")?;
        let fits_pipe_buffer = text.len() <= MIN_PIPE_BUF_BYTES;
        // A recogniser may exit without reading the whole word, so a broken pipe is not an error.
        let mut write = move || drop(stdin.write_all(text.as_bytes()));
        if fits_pipe_buffer {
            write();
            drop(write);
        } else {
            thread::spawn(write);
        }
        Ok(process.wait_with_timeout(self.timeout)?)
    }
}

impl Acceptor for Recogniser {
    fn accepts(&mut self, word: &[&str]) -> Result<bool, Fault> {
        let watchdog = self.watchdog.take().map_or_else(Watchdog::new, Ok)?;
        let mut process = watchdog.spawn_process(&self.command, Stdio::null())?;
        let text = word.join(&self.separator) + if self.has_newline { "\n" } else { "" };
        let cause = match self.send_word_and_wait(&mut process, text)? {
            Some(status) if matches!(status.code(), Some(0 | 1)) => {
                self.watchdog = Some(watchdog);
                self.record_run(&mut process, status.success());
                return Ok(status.success());
            }
            Some(status) => format!("ended with {status}, where 0 accepts and 1 rejects"),
            None => format!("timed out after {:?}", self.timeout),
        };
        self.history = History::Varied;
        let message = format!("`{}` {cause}", self.command.join(" "));
        Err(process.kill_and_collect_stderr(watchdog, message).into())
    }

    fn verify_rejections(&mut self) -> Result<(), Fault> {
        let History::SameError(stderr) = &self.history else {
            return Ok(());
        };
        Err(format!(
            "`{}` accepted no word and always wrote the same standard error, so it probably \
             fails before it reads the word:\n{stderr}\n\
             If these are real rejections, pass an accepted word with --try or --examples.",
            self.command.join(" ")
        )
        .into())
    }
}
