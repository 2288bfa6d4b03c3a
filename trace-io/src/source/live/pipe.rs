//! Reads a pipe on a thread, so that timeouts and cancellation work while the pipe is idle.

use std::io::{self, Cursor, Read};
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};

use super::state::{CHUNK_BYTES, Live, POLL_INTERVAL};

pub(crate) struct PolledPipe<'a> {
    chunks: Receiver<io::Result<Vec<u8>>>,
    chunk: Cursor<Vec<u8>>,
    live: &'a Live<'a>,
}

impl<'a> PolledPipe<'a> {
    /// The thread calls `open_pipe`, since opening a FIFO blocks until it has a writer. It ends
    /// with the pipe, or at its first read after this value is dropped.
    pub(crate) fn spawn_reader<R: Read>(
        open_pipe: impl FnOnce() -> io::Result<R> + Send + 'static,
        live: &'a Live<'a>,
    ) -> io::Result<Self> {
        let (sender, chunks) = sync_channel(2);
        std::thread::Builder::new().spawn(move || {
            let mut pipe = match open_pipe() {
                Ok(pipe) => pipe,
                Err(error) => return drop(sender.send(Err(error))),
            };
            let mut buffer = vec![0; CHUNK_BYTES];
            loop {
                let chunk = match pipe.read(&mut buffer) {
                    Ok(0) => break,
                    Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                    read => read.map(|length| buffer[..length].to_vec()),
                };
                if sender.send(chunk).is_err() {
                    break;
                }
            }
        })?;
        Ok(Self {
            chunks,
            chunk: Cursor::default(),
            live,
        })
    }
}

impl Read for PolledPipe<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.chunk.position() == self.chunk.get_ref().len() as u64 {
            match self.chunks.recv_timeout(POLL_INTERVAL) {
                Ok(chunk) => self.chunk = Cursor::new(chunk?),
                Err(RecvTimeoutError::Timeout) => self.live.handle_idle()?,
                Err(RecvTimeoutError::Disconnected) => return Ok(0),
            }
        }
        self.chunk.read(buffer)
    }
}
