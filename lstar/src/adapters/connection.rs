//! Sending and receiving lines with a timeout, over a child's pipes or a TCP connection.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::process::Stdio;
use std::time::{Duration, Instant};

use super::platform::{self, convert_to_file};
use super::process::{Process, Watchdog};
use super::protocol::Protocol;
use crate::system::truncate_for_message;

/// The minimum silence after the first and the last reply that shows that no line is pending.
const MIN_BOUNDARY_SILENCE: Duration = Duration::from_millis(20);
/// The minimum silence in the checks between them.
const MIN_PERIODIC_SILENCE: Duration = Duration::from_millis(2);
/// The silence that ends a banner.
const BANNER_SILENCE: Duration = Duration::from_millis(500);
/// The upper bound of each of these waits.
const MAX_SILENCE: Duration = Duration::from_secs(3);
const MAX_BANNER_LINES: usize = 1000;
/// How often the watchdog records the adapter's process groups.
const SCAN_INTERVAL: Duration = Duration::from_secs(1);

/// An error on one protocol line. Each message completes "the adapter was sent this and".
#[derive(Debug, thiserror::Error)]
pub(super) enum ProtocolError {
    #[error("timed out: no reply within {0:?}. Does it flush its output after each line?")]
    Timeout(Duration),
    #[error("closed its output without a reply")]
    Closed,
    #[error("sent a line of more than {} bytes", Protocol::MAX_LINE_BYTES)]
    LineTooLong,
    #[error(
        "sent more lines than requests, so replies no longer match their inputs; the extra line is \
         {0:?}. Write one line for each request, and banners and logs to standard error"
    )]
    ExtraLine(String),
    #[error("failed: {0}")]
    Io(#[from] io::Error),
}

/// An open connection to an adapter.
///
/// Replies carry no request id, so one extra line shifts all later replies. From then on a reply
/// is always pending, and the connection detects it by waiting when the adapter should be silent.
pub(super) struct Connection {
    writer: File,
    reader: File,
    request: Vec<u8>,
    /// Bytes that were read and not yet returned as a line.
    buffer: Vec<u8>,
    last_reply: Option<String>,
    reply_count: u64,
    /// The longest wait for a reply, except the first, which includes the adapter's startup.
    max_latency: Duration,
    last_scan: Option<Instant>,
    /// The watchdog is dropped first, because it finds descendants through the live process.
    adapter: Option<(Watchdog, Process)>,
}

impl Connection {
    fn new(writer: File, reader: File, adapter: Option<(Watchdog, Process)>) -> io::Result<Self> {
        // A write to an adapter that has stopped reading must fail instead of blocking
        // indefinitely.
        platform::set_nonblocking(&writer)?;
        Ok(Self {
            writer,
            reader,
            buffer: Vec::new(),
            request: Vec::new(),
            last_reply: None,
            reply_count: 0,
            max_latency: Duration::ZERO,
            last_scan: None,
            adapter,
        })
    }

    pub(super) fn spawn_adapter(command: &[String]) -> io::Result<Self> {
        let watchdog = Watchdog::new()?;
        let mut process = watchdog.spawn_process(command, Stdio::piped())?;
        let pipes = process.child.stdin.take().zip(process.child.stdout.take());
        let (stdin, stdout) = pipes.ok_or(ErrorKind::BrokenPipe)?;
        Self::new(
            convert_to_file(stdin)?,
            convert_to_file(stdout)?,
            Some((watchdog, process)),
        )
    }

    pub(super) fn connect_tcp(address: &str, timeout: Duration) -> io::Result<Self> {
        platform::require_support()?;
        let mut stream = Err(ErrorKind::AddrNotAvailable.into());
        for socket_address in address.to_socket_addrs()? {
            stream =
                stream.or_else(|_: io::Error| TcpStream::connect_timeout(&socket_address, timeout));
        }
        let stream = stream?;
        stream.set_nodelay(true)?;
        Self::new(
            convert_to_file(stream.try_clone()?)?,
            convert_to_file(stream)?,
            None,
        )
    }

    pub(super) fn send_line(&mut self, line: &str) -> Result<(), ProtocolError> {
        self.request.clear();
        self.request.extend_from_slice(line.as_bytes());
        self.request.push(b'\n');
        self.writer
            .write_all(&self.request)
            .map_err(|cause| match cause.kind() {
                ErrorKind::BrokenPipe => ProtocolError::Closed,
                _ => cause.into(),
            })
    }

    /// Reads the reply to the last request.
    pub(super) fn receive_line(&mut self, timeout: Duration) -> Result<String, ProtocolError> {
        let start = Instant::now();
        let mut reply = self.read_line(timeout)?;
        if self.reply_count == 0 {
            reply = self.skip_banner(reply, timeout)?;
        } else {
            self.max_latency = self.max_latency.max(start.elapsed());
        }
        self.reply_count += 1;
        reply.clone_into(self.last_reply.get_or_insert_default());
        if self.reply_count.is_power_of_two() || !self.buffer.is_empty() {
            self.require_silence(MIN_PERIODIC_SILENCE)?;
        }
        if let Some((watchdog, _)) = &mut self.adapter
            && self
                .last_scan
                .is_none_or(|time| start > time + SCAN_INTERVAL)
        {
            watchdog.scan_descendants()?;
            self.last_scan = Some(start);
        }
        Ok(reply)
    }

    /// Returns the first reply: the last line that arrives before the adapter falls silent.
    fn skip_banner(
        &mut self,
        mut line: String,
        timeout: Duration,
    ) -> Result<String, ProtocolError> {
        let mut silence = MIN_BOUNDARY_SILENCE;
        for _ in 0..MAX_BANNER_LINES {
            if !self.is_request_unread() && !self.has_output_within(silence)? {
                return Ok(line);
            }
            line = match self.read_line(timeout) {
                Err(ProtocolError::Timeout(_) | ProtocolError::Closed)
                    if !self.buffer.is_empty() =>
                {
                    return Err(ProtocolError::ExtraLine(truncate_for_message(
                        &decode_line(&self.buffer),
                    )));
                }
                Err(error) => {
                    self.last_reply = Some(line);
                    return Err(error);
                }
                Ok(line) => line,
            };
            silence = BANNER_SILENCE;
        }
        Err(ProtocolError::ExtraLine(truncate_for_message(&line)))
    }

    /// Whether the last request is still in the adapter's input pipe, and so has no reply yet.
    fn is_request_unread(&self) -> bool {
        self.adapter.is_some()
            && platform::count_unread_bytes(&self.writer)
                .is_ok_and(|byte_count| byte_count >= self.request.len() as u64)
    }

    /// Fails if the adapter writes anything after its last reply.
    pub(super) fn verify_replies(&mut self) -> Result<(), ProtocolError> {
        self.require_silence(MIN_BOUNDARY_SILENCE)
    }

    fn require_silence(&mut self, min_silence: Duration) -> Result<(), ProtocolError> {
        if self.has_output_within((2 * self.max_latency).clamp(min_silence, MAX_SILENCE))? {
            return Err(ProtocolError::ExtraLine(truncate_for_message(
                &decode_line(&self.buffer),
            )));
        }
        Ok(())
    }

    fn has_output_within(&mut self, timeout: Duration) -> io::Result<bool> {
        if self.buffer.is_empty() && platform::is_readable_within(&self.reader, timeout)? {
            // A closed or reset connection is no output. The next request reports it.
            let _ = self.read_chunk();
        }
        Ok(!self.buffer.is_empty())
    }

    fn read_chunk(&mut self) -> io::Result<usize> {
        let mut chunk = [0; 1024];
        let byte_count = self.reader.read(&mut chunk)?;
        self.buffer.extend_from_slice(&chunk[..byte_count]);
        Ok(byte_count)
    }

    fn read_line(&mut self, timeout: Duration) -> Result<String, ProtocolError> {
        let start = Instant::now();
        let mut searched_length = 0;
        loop {
            let unsearched = &self.buffer[searched_length..];
            if let Some(offset) = unsearched.iter().position(|&byte| byte == b'\n') {
                let end = searched_length + offset;
                let line = decode_line(&self.buffer[..end]);
                self.buffer.drain(..=end);
                return Ok(line);
            }
            searched_length = self.buffer.len();
            if searched_length > Protocol::MAX_LINE_BYTES {
                return Err(ProtocolError::LineTooLong);
            }
            let remaining = timeout
                .checked_sub(start.elapsed())
                .ok_or(ProtocolError::Timeout(timeout))?;
            if platform::is_readable_within(&self.reader, remaining)? && self.read_chunk()? == 0 {
                return Err(ProtocolError::Closed);
            }
        }
    }

    /// Closes the connection, and waits up to `timeout` for the adapter to exit.
    pub(super) fn close(mut self, timeout: Duration) {
        let Some((watchdog, process)) = &mut self.adapter else {
            return;
        };
        // Whether or not these succeed, dropping the watchdog kills the remaining processes.
        let _ = watchdog.scan_descendants();
        drop(self.writer);
        let _ = process.wait_with_timeout(timeout);
    }

    /// Closes the connection, and appends the adapter's last reply, exit status and standard error
    /// to `message`.
    pub(super) fn kill_and_describe(self, mut message: String) -> String {
        if let Some(reply) = &self.last_reply {
            message += &format!("\nIts last reply was `{}`.", truncate_for_message(reply));
        }
        let Some((watchdog, mut process)) = self.adapter else {
            return message;
        };
        if let Ok(Some(status)) = process.wait_with_timeout(Duration::from_millis(100)) {
            message += &format!("\nIt ended with {status}.");
        }
        process.kill_and_collect_stderr(watchdog, message)
    }
}

/// Decodes `bytes` without the line ending. A byte that is not UTF-8 becomes `\xNN`.
fn decode_line(bytes: &[u8]) -> String {
    let mut line = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        line.push_str(chunk.valid());
        line.extend(chunk.invalid().escape_ascii().map(char::from));
    }
    line.truncate(line.trim_end_matches(['\r', '\n']).len());
    line
}
