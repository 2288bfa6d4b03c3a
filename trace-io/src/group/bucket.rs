//! The events of 256 consecutive traces, packed to about 10 bytes each.

use automata_core::Origin;

use crate::Timestamp;
use crate::naming::PendingName;
use crate::text::scan::load_u64_padded;

pub(super) const TRACES_PER_BUCKET: usize = 256;

const DELTA_BITS_PER_WORD: u32 = 60;

/// An [`Origin`] packed into one `u64`, so that consecutive origins have small deltas.
#[derive(Clone, Copy, Default)]
pub(super) struct PackedOrigin(u64);

impl PackedOrigin {
    const LINE_BITS: u32 = 40;
}

impl From<Origin> for PackedOrigin {
    fn from(origin: Origin) -> Self {
        Self(u64::from(origin.file) << Self::LINE_BITS | origin.line)
    }
}

impl From<PackedOrigin> for Origin {
    fn from(PackedOrigin(position): PackedOrigin) -> Self {
        let file = (position >> PackedOrigin::LINE_BITS) as u32;
        Self {
            file,
            line: position & ((1 << PackedOrigin::LINE_BITS) - 1),
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct EventRecord {
    pub(super) event: PendingName,
    pub(super) position: PackedOrigin,
    pub(super) time: Option<Timestamp>,
}

/// Records in input order, with each position and time delta-encoded.
#[derive(Default)]
pub(super) struct Bucket {
    bytes: Vec<u8>,
    position: u64,
    time: i128,
}

impl Bucket {
    #[inline]
    pub(super) fn push_record(&mut self, trace: u8, record: EventRecord) {
        let has_time = u64::from(record.time.is_some());
        self.write_varint(record.event.0 << 9 | has_time << 8 | u64::from(trace));
        self.write_delta(i128::from(record.position.0) - i128::from(self.position));
        self.position = record.position.0;
        if let Some(Timestamp(time)) = record.time {
            self.write_delta(time.wrapping_sub(self.time));
            self.time = time;
        }
    }

    /// Writes `delta` zigzag-encoded, as varints that each have a continuation bit.
    #[inline]
    fn write_delta(&mut self, delta: i128) {
        let mut zigzag = ((delta << 1) ^ (delta >> 127)) as u128;
        while zigzag >> DELTA_BITS_PER_WORD > 0 {
            self.write_varint((zigzag as u64 & ((1 << DELTA_BITS_PER_WORD) - 1)) << 1 | 1);
            zigzag >>= DELTA_BITS_PER_WORD;
        }
        self.write_varint((zigzag as u64) << 1);
    }

    /// Writes up to 61 bits after a 3-bit length prefix. Unlike LEB128, this has no branch that is
    /// often mispredicted.
    #[inline]
    fn write_varint(&mut self, word: u64) {
        let unused_bytes = (word << 3 | 1).leading_zeros() / 8;
        self.bytes
            .extend_from_slice(&(word << 3 | u64::from(unused_bytes)).to_le_bytes());
        self.bytes
            .truncate(self.bytes.len() - unused_bytes as usize);
    }

    #[inline]
    pub(super) fn get_last_byte(&self) -> u8 {
        self.bytes.last().copied().unwrap_or_default()
    }

    /// Each record with its trace's index in the bucket.
    pub(super) fn iter_records(&self) -> RecordDecoder<'_> {
        RecordDecoder {
            bytes: &self.bytes,
            position: 0,
            time: 0,
        }
    }
}

pub(super) struct RecordDecoder<'a> {
    bytes: &'a [u8],
    position: u64,
    time: i128,
}

impl RecordDecoder<'_> {
    #[inline]
    fn read_varint(&mut self) -> u64 {
        let chunk = load_u64_padded(self.bytes);
        let unused_bytes = chunk & 7;
        self.bytes = &self.bytes[8 - unused_bytes as usize..];
        (chunk & u64::MAX >> (8 * unused_bytes)) >> 3
    }

    #[inline]
    fn read_delta(&mut self) -> i128 {
        let mut word = self.read_varint();
        let (mut zigzag, mut shift) = (u128::from(word >> 1), DELTA_BITS_PER_WORD);
        while word & 1 == 1 {
            word = self.read_varint();
            zigzag |= u128::from(word >> 1) << shift;
            shift += DELTA_BITS_PER_WORD;
        }
        (zigzag >> 1) as i128 ^ -((zigzag & 1) as i128)
    }
}

impl Iterator for RecordDecoder<'_> {
    type Item = (usize, EventRecord);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        if self.bytes.is_empty() {
            return None;
        }
        let header = self.read_varint();
        self.position = self.position.wrapping_add(self.read_delta() as u64);
        let has_time = header >> 8 & 1 == 1;
        if has_time {
            self.time = self.time.wrapping_add(self.read_delta());
        }
        let record = EventRecord {
            event: PendingName(header >> 9),
            position: PackedOrigin(self.position),
            time: has_time.then_some(Timestamp(self.time)),
        };
        Some((usize::from(header as u8), record))
    }
}
