//! Computes the step durations of a sorted trace, and splits it at the session gap.

use automata_core::Trace;

use crate::time::{ClockOptions, ClockStep, TimestampParser, TraceClock};
use crate::{Error, Timestamp};

pub(super) struct SessionSplitter<'a> {
    options: ClockOptions,
    parser: &'a TimestampParser,
    durations: Vec<u64>,
    /// The end index of each session of the current trace.
    session_ends: Vec<usize>,
}

impl<'a> SessionSplitter<'a> {
    pub(super) fn new(options: ClockOptions, parser: &'a TimestampParser) -> Self {
        Self {
            options,
            parser,
            durations: Vec::new(),
            session_ends: Vec::new(),
        }
    }

    /// Passes each session of `trace` to `on_session`. `times` has one entry for each event, or is
    /// empty if `trace` is to be passed on unchanged.
    #[inline]
    pub(super) fn emit_sessions(
        &mut self,
        trace: Trace<'_>,
        times: impl ExactSizeIterator<Item = Option<Timestamp>>,
        mut on_session: impl FnMut(Trace<'_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        if times.len() == 0 {
            return on_session(trace);
        }
        self.durations.clear();
        let mut clock = TraceClock::default();
        for (index, time) in times.enumerate() {
            let duration = match clock.advance_to(time, self.options.session_gap, self.parser) {
                ClockStep::Continuation(duration) => duration,
                ClockStep::NewSession => {
                    self.session_ends.push(index);
                    None
                }
            };
            if self.options.with_durations {
                self.durations
                    .push(duration.unwrap_or(Trace::UNKNOWN_DURATION));
            }
        }
        self.session_ends.push(trace.events.len());
        let mut start = 0;
        for end in self.session_ends.drain(..) {
            on_session(Trace {
                events: &trace.events[start..end],
                origin: match start {
                    0 => trace.origin,
                    _ => trace.get_event_origin(start),
                },
                event_origins: trace.event_origins.get(start..end).unwrap_or_default(),
                durations: self.durations.get(start..end).unwrap_or_default(),
                event_times: trace.event_times.get(start..end).unwrap_or_default(),
                ..trace
            })?;
            start = end;
        }
        Ok(())
    }
}
