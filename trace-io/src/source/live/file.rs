//! Reads a log file as it grows, through rotation and truncation.

use std::fs::{self, File};
use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::state::{CHUNK_BYTES, Live, POLL_INTERVAL};

/// This many bytes before the offset are read again and compared, to detect a file that was
/// truncated and has already grown past the offset.
const FINGERPRINT_BYTES: usize = 4096;
/// A rotated file is closed after this long without a write.
const ROTATED_FILE_TIMEOUT: Duration = Duration::from_mins(5);
const MAX_OPEN_FILES: usize = 16;
/// The unterminated last line of a rotated file is complete after this long.
const PARTIAL_LINE_TIMEOUT: Duration = Duration::from_secs(1);

/// The concatenated lines of a path's file and of the files that the path named earlier, to which
/// a writer appends until it reopens the log.
pub(crate) struct TailReader<'a> {
    path: PathBuf,
    /// The oldest first. The last is the one that `path` names.
    files: Vec<OpenFile>,
    chunk: Cursor<Vec<u8>>,
    is_mid_line: bool,
    live: &'a Live<'a>,
}

struct OpenFile {
    file: File,
    offset: u64,
    /// The bytes that precede `offset`.
    fingerprint: Vec<u8>,
    /// The number of the line that contains `offset`.
    line: u64,
    /// Whether a line feed byte ends a line: not in compressed files or UTF-16.
    is_plain_text: Option<bool>,
    /// Whether the previous chunk of the stream ended at `offset` in this file.
    is_contiguous: bool,
    /// The time of the last chunk, or of the rotation if that is later.
    last_activity: Instant,
}

enum Poll {
    Chunk(Vec<u8>),
    PartialLine,
    Empty,
}

impl OpenFile {
    fn new(file: File) -> Self {
        Self {
            file,
            offset: 0,
            fingerprint: Vec::new(),
            line: 1,
            is_plain_text: None,
            is_contiguous: false,
            last_activity: Instant::now(),
        }
    }

    /// Returns the bytes at `offset`, after resetting `offset` if the file was truncated.
    fn read_unconsumed(&mut self) -> io::Result<Vec<u8>> {
        loop {
            let start = self.offset - self.fingerprint.len() as u64;
            self.file.seek(SeekFrom::Start(start))?;
            let limit = self.fingerprint.len() + CHUNK_BYTES;
            let mut bytes = Vec::with_capacity(limit);
            (&self.file).take(limit as u64).read_to_end(&mut bytes)?;
            if bytes.starts_with(&self.fingerprint) {
                bytes.drain(..self.fingerprint.len());
                return Ok(bytes);
            }
            *self = Self::new(self.file.try_clone()?);
        }
    }

    /// Returns the next whole lines. An unterminated line is withheld, since a truncation may
    /// discard its remainder, unless it fills a chunk or may be a whole JSON value.
    fn poll_chunk(&mut self, is_rotated: bool) -> io::Result<Poll> {
        let mut bytes = self.read_unconsumed()?;
        if bytes.is_empty() {
            return Ok(Poll::Empty);
        }
        if self.is_plain_text.is_none()
            && let Some(start) = bytes.iter().position(|&byte| byte != 0)
        {
            let is_binary = |byte: &u8| matches!(byte, ..b'\t' | 0x1f | 0xfd..);
            self.is_plain_text = Some(!bytes[start..].iter().take(8).any(is_binary));
        }
        if self.is_plain_text == Some(true) {
            let is_complete = bytes.len() == CHUNK_BYTES
                || matches!(bytes.last(), Some(b'}' | b']' | b'\r'))
                || is_rotated && self.last_activity.elapsed() >= PARTIAL_LINE_TIMEOUT;
            match memchr::memrchr(b'\n', &bytes) {
                Some(index) => bytes.truncate(index + 1),
                None if is_complete => {}
                None => return Ok(Poll::PartialLine),
            }
        }
        self.offset += bytes.len() as u64;
        self.last_activity = Instant::now();
        self.fingerprint.extend_from_slice(&bytes);
        let excess = self.fingerprint.len().saturating_sub(FINGERPRINT_BYTES);
        self.fingerprint.drain(..excess);
        Ok(Poll::Chunk(bytes))
    }

    /// Whether `named` describes another file than this one.
    fn differs_from(&self, named: &fs::Metadata) -> io::Result<bool> {
        let opened = self.file.metadata()?;
        cfg_select! {
            unix => {
                use std::os::unix::fs::MetadataExt;
                Ok((named.dev(), named.ino()) != (opened.dev(), opened.ino()))
            }
            _ => Ok(named.len() < self.offset && named.len() != opened.len()),
        }
    }
}

impl<'a> TailReader<'a> {
    pub(crate) fn new(file: File, path: PathBuf, live: &'a Live<'a>) -> Self {
        Self {
            path,
            files: vec![OpenFile::new(file)],
            chunk: Cursor::default(),
            is_mid_line: false,
            live,
        }
    }

    fn open_replacement(&mut self) -> io::Result<()> {
        // During a rotation the path is briefly absent.
        let (Ok(named), Some(current)) = (fs::metadata(&self.path), self.files.last_mut()) else {
            return Ok(());
        };
        if current.differs_from(&named)? {
            match File::open(&self.path) {
                Ok(file) => {
                    current.last_activity = Instant::now();
                    self.files.push(OpenFile::new(file));
                }
                // The new file may not have its final permissions yet.
                Err(_) if current.last_activity.elapsed() < ROTATED_FILE_TIMEOUT => {}
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    /// Returns the next chunk of the oldest file that has one.
    fn poll_files(&mut self) -> io::Result<Option<Vec<u8>>> {
        self.open_replacement()?;
        let file_count = self.files.len();
        // A line that is longer than a chunk is completed before another file is read.
        let unfinished = self.files.iter().position(|file| file.is_contiguous);
        let unfinished = unfinished.filter(|_| self.is_mid_line);
        for index in unfinished.into_iter().chain(0..file_count) {
            let is_rotated = index + 1 < file_count;
            match self.files[index].poll_chunk(is_rotated)? {
                Poll::Chunk(bytes) => return Ok(Some(self.join_chunk(index, bytes))),
                Poll::PartialLine if is_rotated => return Ok(None),
                Poll::PartialLine | Poll::Empty => {}
            }
        }
        let has_expired = self.files[0].last_activity.elapsed() >= ROTATED_FILE_TIMEOUT;
        if file_count > MAX_OPEN_FILES || file_count > 1 && has_expired {
            self.files.remove(0);
        }
        Ok(None)
    }

    /// Makes `bytes`, from the file at `index`, start a line if the previous chunk came from
    /// another file or preceded a truncation.
    fn join_chunk(&mut self, index: usize, mut bytes: Vec<u8>) -> Vec<u8> {
        let file = &mut self.files[index];
        let line = file.line;
        file.line += memchr::memchr_iter(b'\n', &bytes).count() as u64;
        let is_plain_text = file.is_plain_text == Some(true);
        if !file.is_contiguous {
            if bytes.starts_with("\u{feff}".as_bytes()) {
                bytes.drain(.."\u{feff}".len());
            }
            if self.is_mid_line {
                bytes.insert(0, b'\n');
            }
            self.live
                .next_line
                .set(Some(line - u64::from(self.is_mid_line)));
            for (other_index, file) in self.files.iter_mut().enumerate() {
                file.is_contiguous = other_index == index;
            }
        }
        self.is_mid_line = is_plain_text && !bytes.ends_with(b"\n");
        bytes
    }
}

impl Read for TailReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.chunk.position() == self.chunk.get_ref().len() as u64 {
            if let Some(bytes) = self.poll_files()? {
                self.chunk = Cursor::new(bytes);
            } else {
                self.live.handle_idle()?;
                std::thread::sleep(POLL_INTERVAL);
            }
        }
        self.chunk.read(buffer)
    }
}
