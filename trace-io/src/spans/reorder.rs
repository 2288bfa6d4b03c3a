//! Buffers the spans of a live source until their trace is complete.
//!
//! A span is exported when it ends, so a parent follows its children, and each service exports on
//! its own schedule. A trace can therefore be ordered only once it has a root and has been idle.

use std::time::{Duration, Instant};

use automata_core::{NamingVersion, Reading};
use hashbrown::{HashMap, HashSet};

use super::order::{Span, SpanHeader, SpanRole, order_spans};
use crate::stream::Visit;
use crate::time::{LiveClocks, TimestampParser};
use crate::{Error, StreamItem, Timestamp};

/// Twice the default export interval of OpenTelemetry's batch span processor.
const IDLE_TIMEOUT: Duration = Duration::from_secs(10);
/// The idle timeout of a trace whose topmost span has a parent in another process.
const REMOTE_PARENT_TIMEOUT: Duration = Duration::from_mins(5);
const SCAN_INTERVAL: Duration = Duration::from_millis(500);
/// Above this estimated size, the half of the traces that have been idle longest is released.
const MAX_BUFFERED_BYTES: usize = 64 << 20;

#[derive(Default)]
struct BufferedTrace {
    /// Each payload is an event name and a line number.
    spans: Vec<Span<(Box<str>, u64)>>,
    /// The values of the buffer's counter and clock when the last span arrived.
    sequence_number: u64,
    last_arrival: Duration,
    byte_count: usize,
    /// Computed on demand, and reset by each span.
    completeness: Option<Completeness>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Completeness {
    /// Every span's parent is present.
    Complete,
    /// Only the parent of one entry span is absent.
    RemoteParent,
    Incomplete,
    LogsOnly,
}

impl BufferedTrace {
    fn get_completeness(&mut self) -> Completeness {
        *self.completeness.get_or_insert_with(|| {
            let headers = self.spans.iter().map(|span| span.header);
            let headers = headers.filter(|header| header.role != SpanRole::Log);
            let ids: HashSet<u64> = headers.clone().map(|header| header.id).collect();
            let mut orphans =
                headers.filter(|header| header.parent_id != 0 && !ids.contains(&header.parent_id));
            match orphans.next() {
                None if ids.is_empty() => Completeness::LogsOnly,
                None => Completeness::Complete,
                Some(top)
                    if top.role == SpanRole::Entry && orphans.all(|orphan| orphan.id == top.id) =>
                {
                    Completeness::RemoteParent
                }
                Some(_) => Completeness::Incomplete,
            }
        })
    }
}

/// Why traces are released.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Trigger {
    /// A timeout or the memory limit.
    Idle,
    Cancellation,
    EndOfInput,
}

pub(crate) struct ReorderBuffer {
    traces: HashMap<String, BufferedTrace>,
    sequence_number: u64,
    byte_count: usize,
    /// Whether the source has had any span, so that log records must wait for theirs.
    has_spans: bool,
    /// Whether ids come from `--trace-id` or the file name, so that a root span does not end a trace.
    has_custom_ids: bool,
    /// Whether duplicates and ties stay as they are in the input, as a version 1 model expects.
    keeps_ties: bool,
    start: Instant,
    /// The time from `start` to the last call of [`ReorderBuffer::release_expired`].
    clock: Duration,
    last_scan: Duration,
    pub(crate) clocks: LiveClocks,
}

impl ReorderBuffer {
    pub(crate) fn new(options: &Reading, start: Instant) -> Self {
        Self {
            traces: HashMap::new(),
            sequence_number: 0,
            byte_count: 0,
            has_spans: false,
            has_custom_ids: options.trace_id.is_some() || options.trace_per_file,
            keeps_ties: options.naming == Some(NamingVersion::V1),
            start,
            clock: Duration::ZERO,
            last_scan: Duration::ZERO,
            clocks: LiveClocks::default(),
        }
    }

    pub(crate) fn push_span(
        &mut self,
        trace_id: &str,
        header: SpanHeader,
        name: &str,
        line: u64,
        visit: Visit<'_>,
    ) -> Result<(), Error> {
        let trace = self.traces.entry_ref(trace_id).or_default();
        let mut byte_count = 2 * size_of::<Span<(Box<str>, u64)>>() + name.len();
        if trace.spans.is_empty() {
            byte_count += 4 * size_of::<BufferedTrace>() + trace_id.len();
        }
        let payload = (name.into(), line);
        trace.spans.push(Span { header, payload });
        self.sequence_number += 1;
        (trace.sequence_number, trace.last_arrival) = (self.sequence_number, self.clock);
        trace.completeness = None;
        trace.byte_count += byte_count;
        self.byte_count += byte_count;
        self.has_spans |= header.role != SpanRole::Log;
        if self.byte_count <= MAX_BUFFERED_BYTES {
            return Ok(());
        }
        let mut numbers: Vec<u64> = self
            .traces
            .values()
            .map(|trace| trace.sequence_number)
            .collect();
        let median = *numbers.select_nth_unstable((self.traces.len() - 1) / 2).1;
        self.release_traces(
            Trigger::Idle,
            |trace| trace.sequence_number <= median,
            visit,
        )
    }

    pub(crate) fn release_expired(&mut self, now: Instant, visit: Visit<'_>) -> Result<(), Error> {
        self.clock = now - self.start;
        if self.clock - self.last_scan < SCAN_INTERVAL {
            return Ok(());
        }
        self.last_scan = self.clock;
        let (clock, has_spans) = (self.clock, self.has_spans);
        let has_expired = |trace: &mut BufferedTrace| {
            let idle_time = clock - trace.last_arrival;
            idle_time >= IDLE_TIMEOUT
                && match trace.get_completeness() {
                    Completeness::Complete => true,
                    Completeness::RemoteParent => idle_time >= REMOTE_PARENT_TIMEOUT,
                    Completeness::Incomplete => false,
                    Completeness::LogsOnly => !has_spans,
                }
        };
        self.release_traces(Trigger::Idle, has_expired, visit)
    }

    pub(crate) fn release_all(&mut self, has_ended: bool, visit: Visit<'_>) -> Result<(), Error> {
        let trigger = if has_ended {
            Trigger::EndOfInput
        } else {
            Trigger::Cancellation
        };
        self.release_traces(trigger, |_| true, visit)
    }

    fn release_traces(
        &mut self,
        trigger: Trigger,
        mut is_selected: impl FnMut(&mut BufferedTrace) -> bool,
        visit: Visit<'_>,
    ) -> Result<(), Error> {
        let mut released: Vec<_> = self
            .traces
            .extract_if(|_, trace| is_selected(trace))
            .collect();
        released.sort_unstable_by_key(|(_, buffered)| buffered.sequence_number);
        let parser = TimestampParser::default();
        for (trace, buffered) in &mut released {
            self.byte_count -= buffered.byte_count;
            let is_checkable = match buffered.get_completeness() {
                _ if trigger == Trigger::EndOfInput => true,
                Completeness::Complete => true,
                Completeness::RemoteParent => trigger == Trigger::Idle,
                Completeness::Incomplete => false,
                Completeness::LogsOnly => !self.has_spans,
            };
            let mut unchecked_events = buffered.spans.len() as u64;
            if is_checkable {
                unchecked_events = 0;
                if self.keeps_ties {
                    buffered
                        .spans
                        .iter_mut()
                        .for_each(|span| span.header.id = 0);
                }
                for index in order_spans(&buffered.spans, |(name, _)| name) {
                    let (ref name, line) = buffered.spans[index].payload;
                    let start = buffered.spans[index].header.start;
                    let time = (start != 0).then(|| Timestamp::from_nanoseconds(start));
                    self.clocks
                        .emit_event((trace, name, line), time, &parser, visit)?;
                }
            }
            if !is_checkable || self.has_spans && !self.has_custom_ids {
                visit(StreamItem::Retire {
                    trace,
                    unchecked_events,
                })?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::cell::{Cell, RefCell};

    use super::*;

    fn create_header(id: u64, parent_id: u64) -> SpanHeader {
        SpanHeader {
            start: id as i64,
            id,
            parent_id,
            role: SpanRole::Internal,
        }
    }

    #[test]
    fn trace_is_released_when_complete_and_idle() {
        let seen = RefCell::new(Vec::new());
        let visit = |item: StreamItem<'_>| {
            seen.borrow_mut().push(match item {
                StreamItem::Event { name, .. } => name.to_owned(),
                StreamItem::Retire {
                    trace,
                    unchecked_events,
                } => format!("{trace}:{unchecked_events}"),
                other => panic!("{other:?}"),
            });
            Ok(())
        };
        let start = Instant::now();
        let mut buffer = ReorderBuffer::new(&Reading::default(), start);
        let advance = |buffer: &mut ReorderBuffer, seconds| {
            buffer
                .release_expired(start + Duration::from_secs(seconds), &visit)
                .unwrap();
            seen.take()
        };
        buffer
            .push_span("a", create_header(3, 1), "pay", 1, &visit)
            .unwrap();
        buffer
            .push_span("b", create_header(2, 1), "auth", 2, &visit)
            .unwrap();
        assert!(advance(&mut buffer, 1000).is_empty());
        buffer
            .push_span("a", create_header(1, 0), "root", 3, &visit)
            .unwrap();
        assert!(advance(&mut buffer, 1006).is_empty());
        buffer
            .push_span("a", create_header(2, 1), "auth", 4, &visit)
            .unwrap();
        assert!(advance(&mut buffer, 1012).is_empty());
        assert_eq!(advance(&mut buffer, 1016), ["root", "auth", "pay", "a:0"]);
        buffer.release_all(false, &visit).unwrap();
        assert_eq!(seen.take(), ["b:1"]);
    }

    #[test]
    fn incomplete_traces_are_unchecked_at_the_memory_limit() {
        let unchecked_count = Cell::new(0);
        let visit = |item: StreamItem<'_>| {
            assert!(matches!(
                item,
                StreamItem::Retire {
                    unchecked_events: 1,
                    ..
                }
            ));
            unchecked_count.update(|count| count + 1);
            Ok(())
        };
        let mut buffer = ReorderBuffer::new(&Reading::default(), Instant::now());
        let name = "x".repeat(1 << 20);
        for id in 0..100 {
            buffer
                .push_span(&id.to_string(), create_header(2, 1), &name, 1, &visit)
                .unwrap();
            assert!(buffer.byte_count <= MAX_BUFFERED_BYTES);
        }
        assert_eq!(unchecked_count.get() + buffer.traces.len(), 100);
    }
}
