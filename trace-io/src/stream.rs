//! The items of a live read.

use std::time::Duration;

use automata_core::{Names, Trace};

use crate::{Diagnostic, Error};

/// An item that [`Reader::follow_source`](crate::Reader::follow_source) has read.
#[derive(Debug, Clone, Copy)]
pub enum StreamItem<'a> {
    /// One more event of a trace.
    Event {
        /// The trace's id.
        trace: &'a str,
        /// The event.
        name: &'a str,
        /// The event's line number.
        line: u64,
        /// The time since the trace's previous event, if it is known and
        /// [requested](crate::Reader::with_durations).
        duration: Option<Duration>,
    },
    /// The input marks the end of a trace, as strace does, or the session gap has passed. Its id
    /// may be reused.
    End {
        /// The trace's id.
        trace: &'a str,
    },
    /// A whole trace, from a format with one trace per line. The symbols are valid only during this
    /// call.
    Trace(Trace<'a>, &'a Names),
    /// The buffered spans of a trace have been passed on or discarded. A later span with this id
    /// cannot be put in order, and does not start a new trace.
    Retire {
        /// The trace's id.
        trace: &'a str,
        /// The number of spans that were discarded because the trace was incomplete.
        unchecked_events: u64,
    },
    /// A problem in the input, after which reading continues.
    Warning(&'a Diagnostic),
}

/// Passes an item to the caller of a live read. An error cancels the read.
pub(crate) type Visit<'a> = &'a dyn Fn(StreamItem<'_>) -> Result<(), Error>;
