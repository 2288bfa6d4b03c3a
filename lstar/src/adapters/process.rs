//! Child processes that cannot outlive this one.

use std::io::{self, Read, Write};
use std::process::{Child, ChildStderr, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use super::platform::spawn_process_group;

/// Kills a command and its descendants when this value is dropped or this process dies.
///
/// No signal handler runs after SIGKILL, so this is a separate process that blocks on a pipe from
/// this one. It tracks process groups, which wrappers such as `timeout` create, because a group
/// still identifies its members after their parent has exited.
pub(super) struct Watchdog {
    shell: Child,
}

impl Watchdog {
    pub(super) fn new() -> io::Result<Self> {
        let shell = spawn_process_group(
            Command::new("/bin/sh")
                .args(["-c", include_str!("watchdog.sh")])
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .stderr(Stdio::null()),
        )?;
        Ok(Self { shell })
    }

    fn send_request(&self, request: &str) -> io::Result<()> {
        let mut stdin = self.shell.stdin.as_ref().ok_or(io::ErrorKind::BrokenPipe)?;
        stdin.write_all(format!("{request}\n").as_bytes())
    }

    /// Records the process groups of the command's current descendants.
    pub(super) fn scan_descendants(&mut self) -> io::Result<()> {
        self.send_request("scan")?;
        let stdout = self.shell.stdout.as_mut();
        stdout
            .ok_or(io::ErrorKind::BrokenPipe)?
            .read_exact(&mut [0])
    }

    /// Starts `command`, a program and its arguments, with standard input and standard error piped.
    pub(super) fn spawn_process(&self, command: &[String], stdout: Stdio) -> io::Result<Process> {
        let (program, arguments) = command
            .split_first()
            .ok_or_else(|| io::Error::other("the command is empty"))?;
        let mut child = spawn_process_group(
            Command::new(program)
                .args(arguments)
                .stdin(Stdio::piped())
                .stdout(stdout)
                .stderr(Stdio::piped()),
        )
        .map_err(|cause| io::Error::other(format!("cannot start `{program}`: {cause}")))?;
        let stderr_tail = child.stderr.take().map(collect_stderr_tail);
        let process = Process { child, stderr_tail };
        self.send_request(&process.child.id().to_string())?;
        Ok(process)
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        // `wait` closes the pipe first. It fails only if the watchdog has already exited.
        let _ = self.shell.wait();
    }
}

/// A running command.
pub(super) struct Process {
    pub(super) child: Child,
    stderr_tail: Option<Receiver<String>>,
}

impl Process {
    /// The exit status, if the process ends within `timeout`.
    pub(super) fn wait_with_timeout(
        &mut self,
        timeout: Duration,
    ) -> io::Result<Option<ExitStatus>> {
        let start = Instant::now();
        loop {
            let status = self.child.try_wait()?;
            if status.is_some() || start.elapsed() >= timeout {
                return Ok(status);
            }
            // Sleeping for a fraction of the elapsed time bounds both the latency and the number of
            // wake-ups.
            let poll_interval = start.elapsed() / 16;
            thread::sleep(
                poll_interval.clamp(Duration::from_micros(20), Duration::from_millis(20)),
            );
        }
    }

    /// The last lines of standard error, indented. Empty if the stream stays open for a second.
    pub(super) fn take_stderr_tail(&mut self) -> String {
        let receiver = self.stderr_tail.take();
        receiver
            .and_then(|tail| tail.recv_timeout(Duration::from_secs(1)).ok())
            .unwrap_or_default()
    }

    /// Kills the process and its descendants, and appends the end of standard error to `message`.
    pub(super) fn kill_and_collect_stderr(mut self, watchdog: Watchdog, message: String) -> String {
        drop(watchdog);
        match self.take_stderr_tail() {
            tail if tail.is_empty() => message,
            tail => format!("{message}\nIts standard error ended with:\n{tail}"),
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Both calls fail only if the process has already exited.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Drains `stream`, so that the child never blocks on it, and sends its last lines when it closes.
fn collect_stderr_tail(mut stream: ChildStderr) -> Receiver<String> {
    const MAX_TAIL_BYTES: usize = 2048;
    const MAX_TAIL_LINES: usize = 10;
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let (mut tail, mut chunk) = (Vec::new(), [0; MAX_TAIL_BYTES]);
        while let Ok(bytes_read @ 1..) = stream.read(&mut chunk) {
            tail.extend_from_slice(&chunk[..bytes_read]);
            tail.drain(..tail.len().saturating_sub(MAX_TAIL_BYTES));
        }
        let text = String::from_utf8_lossy(&tail);
        let lines: Vec<_> = text
            .trim_end()
            .lines()
            .map(|line| format!("  {line}"))
            .collect();
        sender.send(lines[lines.len().saturating_sub(MAX_TAIL_LINES)..].join("\n"))
    });
    receiver
}
