//! All events read so far, indexed by trace.

use std::hint::black_box;

use super::bucket::{Bucket, EventRecord, PackedOrigin, TRACES_PER_BUCKET};
use super::ids::{StringArena, TraceIdTable};

/// Events to be inserted into the store. Inserting many at a time lets their cache misses overlap.
#[derive(Default)]
pub(super) struct EventBatch {
    pub(super) ids: StringArena,
    pub(super) records: Vec<EventRecord>,
}

#[derive(Default)]
pub(super) struct EventStore {
    pub(super) ids: TraceIdTable,
    /// Where each trace first appears.
    pub(super) starts: Vec<PackedOrigin>,
    pub(super) buckets: Vec<Bucket>,
}

impl EventStore {
    /// The number of events inserted together. More overlap more cache misses, but the memory that
    /// they access must fit in the cache.
    const EVENTS_PER_CHUNK: usize = 256;

    /// The index of the trace with this `id`. A new trace starts at `position` if `force_new`, or
    /// if there is none.
    #[inline]
    pub(super) fn get_or_insert_trace(
        &mut self,
        id: &str,
        force_new: bool,
        position: PackedOrigin,
    ) -> usize {
        let trace = self.ids.get_or_insert_index(id, force_new) as usize;
        if trace == self.starts.len() {
            self.starts.push(position);
            self.buckets
                .resize_with(trace / TRACES_PER_BUCKET + 1, Bucket::default);
        }
        trace
    }

    /// Inserts the events of `batch`, and clears it.
    pub(super) fn insert_batch(&mut self, batch: &mut EventBatch) {
        let mut trace_indices = Vec::new();
        for (chunk_index, records) in batch.records.chunks(Self::EVENTS_PER_CHUNK).enumerate() {
            let id = |index: usize| batch.ids.get(chunk_index * Self::EVENTS_PER_CHUNK + index);
            self.ids.find_batch(records.len(), id, &mut trace_indices);
            // Reading each bucket's last byte prefetches them all in parallel, rather than one by
            // one below.
            let last_bytes = trace_indices
                .iter()
                .flatten()
                .map(|&trace| self.buckets[trace as usize / TRACES_PER_BUCKET].get_last_byte());
            black_box(last_bytes.fold(0, u8::wrapping_add));
            for (index, &record) in records.iter().enumerate() {
                let trace = match trace_indices[index] {
                    Some(trace) => trace as usize,
                    None => self.get_or_insert_trace(id(index), false, record.position),
                };
                self.buckets[trace / TRACES_PER_BUCKET]
                    .push_record((trace % TRACES_PER_BUCKET) as u8, record);
            }
        }
        batch.ids.clear();
        batch.records.clear();
    }
}
