//! A recorded trace and its source location.

use std::time::Duration;

use crate::{Alphabet, Symbol};

/// The classification of a trace.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Label {
    /// The system can produce the trace.
    #[default]
    Positive,
    /// The system cannot, or must not, produce the trace.
    Negative,
    /// Explicitly unlabelled. This is not a third class, and it conflicts with neither label.
    Unknown,
}

impl Label {
    /// `true` for positive, `false` for negative.
    pub fn to_bool(self) -> Option<bool> {
        (self != Label::Unknown).then_some(self == Label::Positive)
    }
}

impl From<bool> for Label {
    fn from(is_positive: bool) -> Label {
        if is_positive {
            Label::Positive
        } else {
            Label::Negative
        }
    }
}

/// A line of an input file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Origin {
    /// The file's index in [`Names::files`].
    pub file: u32,
    /// The 1-based line number.
    pub line: u64,
}

/// The names of the symbols and file indices in a stream of traces.
#[derive(Clone, Debug, Default)]
pub struct Names {
    /// The events, which are a machine's inputs.
    pub events: Alphabet,
    /// The outputs of input/output traces.
    pub outputs: Alphabet,
    /// The files, as the user named them.
    pub files: Vec<String>,
}

impl Names {
    /// `file:line`, or `trace N` for a trace that came from no file.
    pub fn format_location(&self, origin: Origin) -> String {
        match self.files.get(origin.file as usize) {
            Some(file) => format!("{file}:{}", origin.line),
            None => format!("trace {}", origin.line),
        }
    }
}

/// A borrowed trace, whose symbols belong to some [`Names`].
#[derive(Clone, Copy, Debug)]
pub struct Trace<'a> {
    /// The case, session or process that it records, if the input names one.
    pub id: Option<&'a str>,
    /// The events, or inputs, in order.
    pub events: &'a [Symbol],
    /// Empty for a trace without outputs. A Mealy trace has an output for each input, and a Moore
    /// trace has the start state's output before those.
    pub outputs: &'a [Symbol],
    /// Whether the trace is positive, negative or unlabelled.
    pub label: Label,
    /// The number of identical traces that this one represents.
    pub count: u64,
    /// The location of its start.
    pub origin: Origin,
    /// The location of each event; empty if all are at `origin`, or if locations were not
    /// requested.
    pub event_origins: &'a [Origin],
    /// For each event, the nanoseconds since the previous event, or [`Trace::UNKNOWN_DURATION`].
    /// Empty if there are no timestamps, or if durations were not requested.
    pub durations: &'a [u64],
    /// The timestamp of each event, in nanoseconds since a fixed epoch. Empty if timestamps were not
    /// requested.
    pub event_times: &'a [Option<i128>],
}

impl<'a> Trace<'a> {
    /// The duration of a trace's first event, and of an event at or after a missing timestamp.
    pub const UNKNOWN_DURATION: u64 = u64::MAX;

    /// Creates a trace with count 1, no outputs and no source file.
    pub fn new(events: &'a [Symbol], label: Label) -> Trace<'a> {
        Trace {
            id: None,
            events,
            outputs: &[],
            label,
            count: 1,
            origin: Origin::default(),
            event_origins: &[],
            durations: &[],
            event_times: &[],
        }
    }

    /// The time from the previous event to the one at `position`, if it is known.
    #[inline]
    pub fn get_duration(&self, position: usize) -> Option<Duration> {
        let nanoseconds = *self.durations.get(position)?;
        (nanoseconds != Trace::UNKNOWN_DURATION).then(|| Duration::from_nanos(nanoseconds))
    }

    /// The location of the event at `position`, or of the last event if `position` is out of range.
    pub fn get_event_origin(&self, position: usize) -> Origin {
        let origins = self.event_origins;
        *origins
            .get(position)
            .or(origins.last())
            .unwrap_or(&self.origin)
    }
}
