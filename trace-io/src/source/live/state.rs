//! The state of a live read, which the source, the input and the sink share.

use std::cell::{Cell, RefCell};
use std::io;
use std::time::{Duration, Instant};

use automata_core::Reading;

use crate::error::truncate_for_message;
use crate::report::coverage::CoverageMonitor;
use crate::spans::{ReorderBuffer, SpanHeader};
use crate::stream::Visit;
use crate::time::{ClockOptions, LiveClocks};
use crate::{Diagnostic, Error, Line, StreamItem};

pub(super) const CHUNK_BYTES: usize = 64 << 10;
pub(super) const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// Further warnings within [`WARNING_INTERVAL`] are only counted.
const MAX_WARNINGS_PER_INTERVAL: u64 = 20;
const WARNING_INTERVAL: Duration = Duration::from_mins(1);

pub(crate) struct Live<'a> {
    file: &'a str,
    visit: Visit<'a>,
    is_cancelled: &'a dyn Fn() -> bool,
    /// The number of the next line, set when the source continues in another file.
    pub(crate) next_line: Cell<Option<u64>>,
    /// Set while the sink names a span, whose event must wait for the rest of its trace.
    pub(crate) current_span: Cell<Option<SpanHeader>>,
    spans: RefCell<ReorderBuffer>,
    coverage: Option<RefCell<CoverageMonitor>>,
    /// The start of the current warning interval, and the number of warnings in it.
    warning_rate: Cell<(Instant, u64)>,
}

impl<'a> Live<'a> {
    pub(crate) fn new(
        file: &'a str,
        options: &Reading,
        allows_unmatched: bool,
        visit: Visit<'a>,
        is_cancelled: &'a dyn Fn() -> bool,
    ) -> Self {
        Self {
            file,
            visit,
            is_cancelled,
            next_line: Cell::new(None),
            current_span: Cell::new(None),
            spans: RefCell::new(ReorderBuffer::new(options, Instant::now())),
            coverage: (!allows_unmatched).then(|| CoverageMonitor::new(options).into()),
            warning_rate: Cell::new((Instant::now(), 0)),
        }
    }

    /// Sets what is derived from the start times of spans, once they are in order.
    pub(crate) fn set_clock_options(&self, options: ClockOptions) {
        self.spans.borrow_mut().clocks = LiveClocks::new(options);
    }

    /// Passes on what the sink has read, except that spans are buffered.
    pub(crate) fn deliver_item(&self, item: StreamItem<'_>) -> Result<(), Error> {
        match (item, self.current_span.get()) {
            (
                StreamItem::Event {
                    trace, name, line, ..
                },
                Some(header),
            ) => {
                let mut spans = self.spans.borrow_mut();
                spans.push_span(trace, header, name, line, self.visit)
            }
            _ => (self.visit)(item),
        }
    }

    /// Passes on the buffered traces whose timeout has expired.
    pub(crate) fn release_expired_spans(&self) -> Result<(), Error> {
        (self.spans.borrow_mut()).release_expired(Instant::now(), self.visit)
    }

    /// Passes on all buffered traces. Unless the input `has_ended`, incomplete ones are unchecked.
    pub(crate) fn release_all_spans(&self, has_ended: bool) -> Result<(), Error> {
        self.spans.borrow_mut().release_all(has_ended, self.visit)
    }

    /// Called by a source that has no data. It fails if the read is cancelled, since an end of
    /// input would make a partially written record look complete.
    pub(super) fn handle_idle(&self) -> io::Result<()> {
        if (self.is_cancelled)() {
            return Err(io::Error::other(Error::Cancelled));
        }
        self.release_expired_spans().map_err(io::Error::other)
    }

    /// Reports a problem at `line` immediately.
    pub(crate) fn emit_warning(&self, line: u64, mut message: String) -> Result<(), Error> {
        let (start, count) = match self.warning_rate.get() {
            (start, count) if start.elapsed() < WARNING_INTERVAL => (start, count + 1),
            _ => (Instant::now(), 1),
        };
        self.warning_rate.set((start, count));
        if count > MAX_WARNINGS_PER_INTERVAL {
            return Ok(());
        }
        if count == MAX_WARNINGS_PER_INTERVAL {
            message.push_str(" (further warnings are suppressed for up to 60 s)");
        }
        (self.visit)(StreamItem::Warning(&Diagnostic {
            file: Some(self.file.to_owned()),
            line: Some(line),
            message,
        }))
    }

    /// Records an unmatched `line` that follows `event_count` events, and warns if such lines
    /// have become far more frequent than in training.
    pub(crate) fn record_unmatched(&self, line: Line<'_>, event_count: u64) {
        if let Some(coverage) = &self.coverage
            && coverage.borrow_mut().record_unmatched(event_count)
        {
            let message = format!(
                "most recent lines match no trace and are not checked, such as `{}`; the log's \
                 format may have changed",
                truncate_for_message(line.text)
            );
            // A cancellation is noticed at the next read.
            let _ = self.emit_warning(line.number, message);
        }
    }
}
