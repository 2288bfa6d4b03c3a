//! Conversion of raw bytes to UTF-8: decompression, then text decoding.

use std::cell::Cell;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::rc::Rc;

use automata_core::NamingVersion;
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

use crate::Error;
use crate::source::encoding::peek_declared_encoding;

/// The decoded content of a source.
pub(crate) struct DecodedStream<'a> {
    pub(crate) text: Box<dyn Read + 'a>,
    /// The number of raw bytes read so far, before decompression.
    pub(crate) raw_byte_count: Rc<Cell<u64>>,
}

pub(crate) fn decode_stream<'a>(
    raw_stream: Box<dyn Read + 'a>,
    encoding: Option<&'static Encoding>,
    naming: NamingVersion,
) -> Result<DecodedStream<'a>, Error> {
    let raw_byte_count = Rc::new(Cell::new(0));
    let mut raw_stream = CountingReader {
        inner: raw_stream,
        count: Rc::clone(&raw_byte_count),
    };
    let mut magic = Vec::new();
    let mut read_word = |magic: &mut Vec<u8>| {
        let read = raw_stream.by_ref().take(4).read_to_end(magic);
        read.map_err(|error| convert_read_error(&error))
    };
    read_word(&mut magic)?;
    // No text starts with such a byte, so waiting for more does not delay a live source.
    if magic.first().is_some_and(|&byte| byte < b'\t') {
        read_word(&mut magic)?;
    }
    let full_stream = Cursor::new(magic.clone()).chain(raw_stream);
    let decompressed: Box<dyn Read + 'a> = match magic[..] {
        [0x1f, 0x8b, ..] => Box::new(flate2::read::MultiGzDecoder::new(full_stream)),
        [.., 0x28, 0xb5, 0x2f, 0xfd] | [0x50..=0x5f, 0x2a, 0x4d, 0x18] => {
            Box::new(MultiFrameZstdDecoder {
                source: BufReader::new(full_stream),
                frame_decoder: FrameDecoder::new(),
                has_length_prefixes: magic.len() == 8,
                needs_line_feed: false,
            })
        }
        [b'P', b'K', 3, 4] | [0xd0, 0xcf, 0x11, 0xe0] => {
            return Err(Error::new(
                "this is a zip archive or a spreadsheet; unpack it, or save the sheet as CSV",
            ));
        }
        [0xfd, b'7', b'z', b'X'] | [b'B', b'Z', b'h', b'1'..=b'9'] => {
            return Err(Error::new(
                "xz and bzip2 are not read; pipe the file through xzcat or bzcat into `-`",
            ));
        }
        _ => Box::new(full_stream),
    };
    let (decompressed, encoding) = match (encoding, naming) {
        (Some(_), _) | (_, NamingVersion::V1) => (decompressed, encoding),
        _ => peek_declared_encoding(decompressed).map_err(|error| convert_read_error(&error))?,
    };
    let text = DecodeReaderBytesBuilder::new()
        .encoding(encoding)
        .utf8_passthru(true)
        .strip_bom(true)
        .bom_override(true)
        .build(decompressed);
    Ok(DecodedStream {
        text: Box::new(text),
        raw_byte_count,
    })
}

pub(crate) fn convert_read_error(error: &io::Error) -> Error {
    Error::new(format!(
        "cannot continue reading: {error}; the file may be corrupt or truncated"
    ))
}

struct CountingReader<R> {
    inner: R,
    count: Rc<Cell<u64>>,
}

impl<R: Read> Read for CountingReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.inner.read(buffer)?;
        self.count.set(self.count.get() + length as u64);
        Ok(length)
    }
}

/// Reads every frame of a zstd file. The `ruzstd` streaming decoder stops after the first frame,
/// which would lose most of a file that was compressed in parallel or appended to.
struct MultiFrameZstdDecoder<R> {
    source: R,
    frame_decoder: FrameDecoder,
    /// Whether each frame is one record, preceded by its length in 4 bytes, as the file exporter
    /// of the OpenTelemetry Collector writes it. Each record is then read as one line.
    has_length_prefixes: bool,
    needs_line_feed: bool,
}

impl<R: BufRead> MultiFrameZstdDecoder<R> {
    fn start_frame(&mut self) -> io::Result<()> {
        if self.has_length_prefixes {
            self.source.read_exact(&mut [0; 4])?;
            self.needs_line_feed = true;
        }
        match self.frame_decoder.reset(&mut self.source) {
            Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame {
                length,
                ..
            })) => io::copy(
                &mut self.source.by_ref().take(length.into()),
                &mut io::sink(),
            )
            .map(drop),
            other => other.map_err(io::Error::other),
        }
    }
}

impl<R: BufRead> Read for MultiFrameZstdDecoder<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.frame_decoder.can_collect() == 0 {
            if !self.frame_decoder.is_finished() {
                let strategy = BlockDecodingStrategy::UptoBlocks(1);
                self.frame_decoder
                    .decode_blocks(&mut self.source, strategy)
                    .map_err(io::Error::other)?;
                continue;
            }
            let stored_checksum = self.frame_decoder.get_checksum_from_data();
            if stored_checksum.is_some()
                && stored_checksum != self.frame_decoder.get_calculated_checksum()
            {
                return Err(io::Error::other("wrong zstd checksum"));
            }
            if !buffer.is_empty() && std::mem::take(&mut self.needs_line_feed) {
                buffer[0] = b'\n';
                return Ok(1);
            }
            if self.source.fill_buf()?.is_empty() {
                return Ok(0);
            }
            self.start_frame()?;
        }
        self.frame_decoder.read(buffer)
    }
}
