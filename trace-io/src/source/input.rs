//! The decoded text of one source, as it is passed to a format.

use std::io::{self, Read};

use crate::source::decode::{DecodedStream, convert_read_error};
use crate::source::live::Live;
use crate::text::Line;
use crate::{Error, limits};

const CHUNK_BYTES: usize = 64 << 10;

/// A run of this many NUL bytes is padding, not text.
const MIN_PADDING_BYTES: usize = 8;

/// The number of bytes at the start of a source that are used to detect its format.
pub(crate) const HEAD_BYTES: usize = 64 << 10;

/// The decompressed and decoded text of one source, to be read line by line or in blocks.
pub struct Input<'a> {
    source: DecodedStream<'a>,
    /// Receives the number of raw bytes read. It returns an error to cancel.
    on_progress: &'a dyn Fn(u64) -> Result<(), Error>,
    /// The read buffer. The first `carried_byte_count` bytes are the start of a character that the
    /// previous read split.
    chunk: Vec<u8>,
    carried_byte_count: usize,
    /// The decoded text. The part before `start` has been consumed.
    text: String,
    start: usize,
    /// The number of the line that contains `start`.
    line: u64,
    text_bytes: u64,
    /// Whether lines end in a bare carriage return, as on old Macs.
    has_cr_line_endings: bool,
    /// Present for a live source, whose text may be long in coming, so that nothing may wait for
    /// a full buffer.
    live: Option<&'a Live<'a>>,
    /// Whether the text so far is empty or ends in a line feed.
    is_at_line_start: bool,
    /// Whether the bytes so far end in NUL padding.
    is_in_padding: bool,
    is_at_eof: bool,
}

impl<'a> Input<'a> {
    /// Creates the input, and reads enough that [`Input::get_buffered_text`] allows format
    /// detection.
    pub(crate) fn new(
        source: DecodedStream<'a>,
        on_progress: &'a dyn Fn(u64) -> Result<(), Error>,
        live: Option<&'a Live<'a>>,
    ) -> Result<Self, Error> {
        let mut input = Self {
            source,
            on_progress,
            chunk: vec![0; CHUNK_BYTES],
            carried_byte_count: 0,
            text: String::new(),
            start: 0,
            line: 1,
            text_bytes: 0,
            has_cr_line_endings: false,
            live,
            is_at_line_start: true,
            is_in_padding: false,
            is_at_eof: false,
        };
        while !input.has_head() && input.read_chunk()? {}
        if input
            .text
            .bytes()
            .take(16)
            .filter(|&byte| byte == 0)
            .count()
            > 2
        {
            return Err(Error::at(
                1,
                "this is binary data, or UTF-16 without a byte order mark; \
                 for the latter pass --encoding utf-16le",
            ));
        }
        let carriage_return_count = input.text.bytes().filter(|&byte| byte == b'\r').count() as u64;
        // Python on Windows ends lines in two returns and a line feed.
        if carriage_return_count > 2 * count_line_breaks(&input.text)
            && input.text.trim_end().contains('\r')
        {
            input.has_cr_line_endings = true;
            input.text = normalize_line_endings(&input.text);
        }
        Ok(input)
    }

    fn has_head(&self) -> bool {
        if self.live.is_none() || self.text.len() >= HEAD_BYTES {
            return self.text.len() >= HEAD_BYTES;
        }
        // The first line of a live source determines its format, unless that line is two numbers.
        let Some((first, rest)) = self.text.trim_start().split_once('\n') else {
            return false;
        };
        let numbers = first
            .split_whitespace()
            .map(|word| word.parse::<u64>().is_ok());
        !numbers.eq([true, true]) || rest.contains('\n')
    }

    /// The start of the unconsumed text. Its last line may be truncated.
    pub(crate) fn get_head(&self) -> &str {
        let text = self.get_buffered_text();
        &text[..text.floor_char_boundary(HEAD_BYTES)]
    }

    /// Buffers about `byte_count` bytes without consuming them, and returns their complete lines.
    pub(crate) fn peek_lines(&mut self, byte_count: usize) -> Result<&str, Error> {
        self.text.drain(..std::mem::take(&mut self.start));
        while self.get_buffered_text().len() <= byte_count && self.read_chunk()? {}
        let text = self.get_buffered_text();
        if text.len() <= byte_count {
            return Ok(text);
        }
        let text = &text[..text.floor_char_boundary(byte_count)];
        Ok(text.rsplit_once('\n').map_or(text, |(lines, _)| lines))
    }

    pub(crate) fn is_blank(&self) -> bool {
        self.is_at_eof && self.text.trim().is_empty()
    }

    /// The next line, or `None` at the end.
    ///
    /// # Errors
    /// If the source cannot be read or decoded, exceeds a limit, or reading is cancelled.
    #[inline]
    pub fn next_line(&mut self) -> Result<Option<Line<'_>>, Error> {
        let mut searched_bytes = 0;
        let (length, line_end) = loop {
            let unread = &self.text.as_bytes()[self.start..];
            if let Some(offset) = memchr::memchr(b'\n', &unread[searched_bytes..]) {
                break (searched_bytes + offset, 1);
            }
            searched_bytes = unread.len();
            if !self.fill_buffer()? {
                if searched_bytes == 0 {
                    return Ok(None);
                }
                break (searched_bytes, 0);
            }
        };
        let text = &self.text[self.start..self.start + length];
        let number = self.line;
        self.start += length + line_end;
        self.line += 1;
        Ok(Some(Line {
            number,
            text: text.strip_suffix('\r').unwrap_or(text),
        }))
    }

    pub(super) fn is_live(&self) -> bool {
        self.live.is_some()
    }

    /// Replaces `block` with the next lines, of about [`CHUNK_BYTES`] in all, or with one line in a
    /// live read. Returns the number of the first, or `None` at the end.
    pub(super) fn take_lines(&mut self, block: &mut String) -> Result<Option<u64>, Error> {
        block.clear();
        let Some(line) = self.next_line()? else {
            return Ok(None);
        };
        let (number, address) = (line.number, line.text.as_ptr().addr());
        block.push_str(&self.text[address - self.text.as_ptr().addr()..self.start]);
        let text = self.get_buffered_text();
        let head = &text.as_bytes()[..text.len().min(CHUNK_BYTES)];
        if let Some(end) = memchr::memrchr(b'\n', head).filter(|_| !self.is_live()) {
            block.push_str(&text[..=end]);
            self.consume_bytes(end + 1);
        }
        Ok(Some(number))
    }

    /// Undoes the consumption of `text`, which [`Input::take_lines`] returned last.
    pub(super) fn restore_text(&mut self, text: &str) {
        self.text
            .replace_range(..std::mem::take(&mut self.start), text);
        // An unterminated last line was counted too.
        self.line -= text.split_inclusive('\n').count() as u64;
    }

    /// The text that has been read and not yet consumed, for formats that are not line-based.
    pub fn get_buffered_text(&self) -> &str {
        &self.text[self.start..]
    }

    /// The number of the line on which [`Input::get_buffered_text`] starts.
    pub fn get_line_number(&self) -> u64 {
        self.line
    }

    /// Discards the first `length` bytes of [`Input::get_buffered_text`].
    ///
    /// # Panics
    /// If `length` exceeds the buffered text, or is not at a character boundary.
    pub fn consume_bytes(&mut self, length: usize) {
        self.line += count_line_breaks(&self.get_buffered_text()[..length]);
        self.start += length;
    }

    /// Extends [`Input::get_buffered_text`], and returns whether any text was added.
    ///
    /// The buffer about doubles, so parsing it again after each call takes linear time in total.
    ///
    /// # Errors
    /// As for [`Input::next_line`].
    pub fn fill_buffer(&mut self) -> Result<bool, Error> {
        self.text.drain(..self.start);
        self.start = 0;
        let buffered_bytes = self.text.len();
        if buffered_bytes > limits::MAX_RECORD_BYTES {
            let megabytes = limits::MAX_RECORD_BYTES >> 20;
            let message = format!(
                "a line or record is longer than the limit of {megabytes} MiB; \
                 check the format, or write one event a line"
            );
            return Err(Error::at(self.line, message));
        }
        let target_bytes = if self.live.is_some() {
            buffered_bytes
        } else {
            limits::MAX_RECORD_BYTES.min(2 * buffered_bytes)
        };
        while self.text.len() <= target_bytes && self.read_chunk()? {}
        Ok(self.text.len() > buffered_bytes)
    }

    fn read_chunk(&mut self) -> Result<bool, Error> {
        if self.is_at_eof {
            return Ok(false);
        }
        let bytes_read = loop {
            match self
                .source
                .text
                .read(&mut self.chunk[self.carried_byte_count..])
            {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                other => break other.map_err(|error| convert_read_error(&error))?,
            }
        };
        (self.on_progress)(self.source.raw_byte_count.get())?;
        if let Some(line) = self.live.and_then(|live| live.next_line.take()) {
            self.line = line;
        }
        self.is_at_eof = bytes_read == 0;
        self.text_bytes += bytes_read as u64;
        self.check_expansion()?;
        self.append_chunk(self.carried_byte_count + bytes_read)?;
        Ok(!self.is_at_eof)
    }

    fn append_chunk(&mut self, length: usize) -> Result<(), Error> {
        let chunk = std::mem::take(&mut self.chunk);
        // A short run of NUL bytes at the end may be the start of padding, so it is carried over.
        let nul_count = chunk[..length]
            .iter()
            .rev()
            .take_while(|&&byte| byte == 0)
            .count();
        let is_undecided = nul_count < MIN_PADDING_BYTES && !self.is_at_eof;
        let withheld = if is_undecided { nul_count } else { 0 };
        let outcome = self.append_bytes(&chunk[..length - withheld]);
        self.chunk = chunk;
        self.carried_byte_count = outcome? + withheld;
        self.chunk
            .copy_within(length - self.carried_byte_count..length, 0);
        Ok(())
    }

    /// Returns the length of the incomplete character that ends `bytes`. In a live source,
    /// invalid bytes are replaced with a warning.
    fn append_bytes(&mut self, bytes: &[u8]) -> Result<usize, Error> {
        if let Ok(text) = simdutf8::basic::from_utf8(bytes) {
            self.append_text(text);
            return Ok(0);
        }
        let mut has_warned = false;
        let mut parts = bytes.utf8_chunks().peekable();
        while let Some(part) = parts.next() {
            self.append_text(part.valid());
            let Err(error) = str::from_utf8(part.invalid()) else {
                continue;
            };
            if parts.peek().is_none() && error.error_len().is_none() && !self.is_at_eof {
                return Ok(part.invalid().len());
            }
            if !std::mem::replace(&mut has_warned, true) {
                let line = self.line + count_line_breaks(self.get_buffered_text());
                let message = "the text is not UTF-8; name its encoding, such as \
                               --encoding windows-1252";
                let Some(live) = self.live else {
                    let advice = "or pass --encoding utf-8 to replace the invalid bytes";
                    return Err(Error::at(line, format!("{message}, {advice}")));
                };
                live.emit_warning(line, format!("{message}; invalid bytes are replaced"))?;
            }
            self.append_text("\u{fffd}");
        }
        Ok(0)
    }

    /// Appends `text` without NUL padding, which a log gains when it is truncated under its writer
    /// or the machine crashes. Padding in the middle of a line terminates that line.
    fn append_text(&mut self, mut text: &str) {
        while !text.is_empty() {
            let index = memchr::memchr(0, text.as_bytes()).unwrap_or(text.len());
            let (plain, padded) = text.split_at(index);
            if self.has_cr_line_endings {
                self.text.push_str(&normalize_line_endings(plain));
            } else {
                self.text.push_str(plain);
            }
            if !plain.is_empty() {
                self.is_at_line_start = plain.ends_with('\n');
                self.is_in_padding = false;
            }
            text = padded.trim_start_matches('\0');
            let padding = &padded[..padded.len() - text.len()];
            self.is_in_padding |= padding.len() >= MIN_PADDING_BYTES;
            if !self.is_in_padding {
                self.text.push_str(padding);
            } else if !self.is_at_line_start && !text.starts_with(['\r', '\n']) {
                self.text.push('\n');
                self.is_at_line_start = true;
            }
        }
    }

    fn check_expansion(&self) -> Result<(), Error> {
        let max_bytes = self
            .source
            .raw_byte_count
            .get()
            .saturating_mul(limits::MAX_EXPANSION_RATIO);
        if self.text_bytes <= max_bytes.max(limits::MAX_UNCHECKED_EXPANSION_BYTES) {
            return Ok(());
        }
        Err(Error::new(format!(
            "the file expands to more than {} times its size, which is the limit; \
             if you trust it, decompress it into `-` through a pipe",
            limits::MAX_EXPANSION_RATIO
        )))
    }
}

pub(crate) fn count_line_breaks(text: &str) -> u64 {
    memchr::memchr_iter(b'\n', text.as_bytes()).count() as u64
}

fn normalize_line_endings(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}
