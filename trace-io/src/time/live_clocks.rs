//! Step durations and session boundaries in a live read, in bounded memory.

use std::hash::BuildHasher;
use std::time::Duration;

use hashbrown::{DefaultHashBuilder, HashMap};

use super::parser::TimestampParser;
use super::timestamp::Timestamp;
use super::trace_clock::{ClockStep, TraceClock};
use crate::{Error, StreamItem};

/// The capacity of a hash table with 2^18 buckets, which takes 16 MiB. The clocks of at least this
/// many of the most recently active ids are kept.
const GENERATION_CAPACITY: usize = 7 << 15;

/// What a read derives from timestamps, apart from the order of events.
#[derive(Clone, Copy, Default)]
pub(crate) struct ClockOptions {
    pub(crate) with_durations: bool,
    pub(crate) with_event_times: bool,
    pub(crate) session_gap: Option<Duration>,
}

impl ClockOptions {
    pub(crate) fn is_enabled(self) -> bool {
        self.with_durations || self.with_event_times || self.session_gap.is_some()
    }
}

#[derive(Default)]
pub(crate) struct LiveClocks {
    pub(crate) options: ClockOptions,
    /// Clocks by the hash of their trace id: the current generation, then the previous one.
    generations: [HashMap<u64, TraceClock>; 2],
    hasher: DefaultHashBuilder,
}

impl LiveClocks {
    pub(crate) fn new(options: ClockOptions) -> LiveClocks {
        LiveClocks {
            options,
            ..LiveClocks::default()
        }
    }

    /// Passes an event of `trace` to `visit` with its duration, after the end of the previous
    /// session if it starts a new one.
    pub(crate) fn emit_event(
        &mut self,
        (trace, name, line): (&str, &str, u64),
        time: Option<Timestamp>,
        parser: &TimestampParser,
        mut visit: impl FnMut(StreamItem<'_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (options, mut duration) = (self.options, None);
        if options.is_enabled() {
            match (self.get_clock(trace)).advance_to(time, options.session_gap, parser) {
                ClockStep::NewSession => visit(StreamItem::End { trace })?,
                ClockStep::Continuation(nanoseconds) => {
                    duration = nanoseconds.filter(|_| options.with_durations);
                }
            }
        }
        visit(StreamItem::Event {
            trace,
            name,
            line,
            duration: duration.map(Duration::from_nanos),
        })
    }

    /// Removes the clock of `trace`, which has ended.
    pub(crate) fn remove_clock(&mut self, trace: &str) {
        let key = self.hasher.hash_one(trace);
        for clocks in &mut self.generations {
            clocks.remove(&key);
        }
    }

    fn get_clock(&mut self, trace: &str) -> &mut TraceClock {
        let key = self.hasher.hash_one(trace);
        let [current, previous] = &mut self.generations;
        if current.len() >= GENERATION_CAPACITY {
            std::mem::swap(current, previous);
            current.clear();
        }
        (current.entry(key)).or_insert_with(|| previous.remove(&key).unwrap_or_default())
    }
}
