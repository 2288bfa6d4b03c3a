//! Groups interleaved events into traces, and sorts each trace by timestamp.
//!
//! Any later line may extend any trace, so all events are buffered until the input ends. They are
//! packed into buckets of consecutive traces. Each bucket is sorted within the processor's cache,
//! and freed as its traces are emitted.

mod batch_writer;
mod bucket;
mod direction;
mod ids;
mod order;
mod sessions;
mod statistics;
mod store;

use automata_core::{Label, Origin, Trace};

use crate::naming::{PendingName, ResolvedNames};
use crate::time::{ClockOptions, TimestampParser};
use crate::{Error, Timestamp};
use batch_writer::BatchWriter;
use bucket::{EventRecord, TRACES_PER_BUCKET};
use order::UnpackedBucket;
use sessions::SessionSplitter;
pub(crate) use statistics::GroupingStatistics;
use store::{EventBatch, EventStore};

const EVENTS_PER_BATCH: usize = 8192;

#[derive(Default)]
pub(crate) struct TraceGrouper {
    batch: EventBatch,
    batch_writer: BatchWriter,
    /// The labels and counts by trace index, up to the last trace that has one.
    labels: Vec<Option<Label>>,
    counts: Vec<Option<u64>>,
}

impl TraceGrouper {
    #[inline]
    pub(crate) fn push_event(
        &mut self,
        id: &str,
        event: PendingName,
        time: Option<Timestamp>,
        origin: Origin,
    ) {
        self.batch.ids.push(id);
        self.batch.records.push(EventRecord {
            event,
            position: origin.into(),
            time,
        });
        if self.batch.records.len() == EVENTS_PER_BATCH {
            self.batch_writer.submit_batch(&mut self.batch);
        }
    }

    /// Starts a trace, to which later events with this `id` are added.
    pub(crate) fn begin_trace(&mut self, id: &str, origin: Origin) {
        self.batch_writer
            .flush_and_get_store(&mut self.batch)
            .get_or_insert_trace(id, true, origin.into());
    }

    /// Records a trace's label and count. On a conflict, returns which of the two differs, and the
    /// origin of the trace.
    pub(crate) fn set_trace_metadata(
        &mut self,
        id: &str,
        label: Option<Label>,
        count: Option<u64>,
        origin: Origin,
    ) -> Result<(), (&'static str, Origin)> {
        let store = self.batch_writer.flush_and_get_store(&mut self.batch);
        let trace = store.get_or_insert_trace(id, false, origin.into());
        let conflict = |field_name| (field_name, store.starts[trace].into());
        set_if_consistent(&mut self.labels, trace, label).ok_or_else(|| conflict("label"))?;
        set_if_consistent(&mut self.counts, trace, count).ok_or_else(|| conflict("count"))
    }

    /// Emits every trace, in order of first appearance. The sessions of one id are consecutive.
    pub(crate) fn emit_traces(
        mut self,
        events: &ResolvedNames,
        timestamp_parser: &TimestampParser,
        with_origins: bool,
        clock_options: ClockOptions,
        mut on_trace: impl FnMut(Trace<'_>) -> Result<(), Error>,
    ) -> Result<GroupingStatistics, Error> {
        let EventStore {
            ids,
            starts,
            buckets,
        } = std::mem::take(self.batch_writer.flush_and_get_store(&mut self.batch));
        let ids = ids.into_strings();
        let mut statistics = GroupingStatistics::default();
        // A session starts at the origin of its first event.
        let with_origins = with_origins || clock_options.session_gap.is_some();
        let mut unpacked = UnpackedBucket::new(
            events,
            timestamp_parser,
            &buckets,
            with_origins,
            clock_options.is_enabled(),
        );
        let mut splitter = SessionSplitter::new(clock_options, timestamp_parser);
        let mut event_times = Vec::new();
        let buckets = buckets.into_iter().zip(starts.chunks(TRACES_PER_BUCKET));
        for (bucket_index, (bucket, starts)) in buckets.enumerate() {
            unpacked.unpack_bucket(&bucket, starts, &mut statistics)?;
            drop(bucket);
            for (index_in_bucket, &start) in starts.iter().enumerate() {
                let trace = bucket_index * TRACES_PER_BUCKET + index_in_bucket;
                let (events, event_origins) = unpacked.get_trace(index_in_bucket);
                statistics.event_count += events.len() as u64;
                if clock_options.with_event_times {
                    event_times.clear();
                    event_times.extend(unpacked.iter_nanoseconds(index_in_bucket));
                }
                let trace = Trace {
                    id: Some(ids.get(trace)),
                    events,
                    outputs: &[],
                    label: self
                        .labels
                        .get(trace)
                        .copied()
                        .flatten()
                        .unwrap_or_default(),
                    count: self.counts.get(trace).copied().flatten().unwrap_or(1),
                    origin: start.into(),
                    event_origins,
                    durations: &[],
                    event_times: &event_times,
                };
                splitter.emit_sessions(trace, unpacked.iter_times(index_in_bucket), |session| {
                    statistics.trace_count += 1;
                    on_trace(session)
                })?;
            }
        }
        Ok(statistics)
    }
}

/// Stores `value` for `trace`. Returns `None` if it already has a different value.
fn set_if_consistent<T: Copy + Eq>(
    values: &mut Vec<Option<T>>,
    trace: usize,
    value: Option<T>,
) -> Option<()> {
    let Some(value) = value else { return Some(()) };
    values.resize(values.len().max(trace + 1), None);
    (*values[trace].get_or_insert(value) == value).then_some(())
}
