//! The components of a parsed timestamp.

use super::zone::Zone;

/// The parsed fields of a timestamp.
#[derive(Debug, Clone, Copy)]
pub(super) struct ParsedTimestamp {
    pub(super) date: Date,
    /// Nanoseconds since midnight.
    pub(super) nanoseconds: u64,
    pub(super) zone: Zone,
    /// The value of `nanoseconds` before `AM` or `PM` was applied, if the time has either.
    pub(super) literal_nanoseconds: Option<u64>,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Date {
    Full {
        year: i16,
        month: i8,
        day: i8,
    },
    /// The day and the month, in either order.
    Ambiguous {
        year: i16,
        first: i8,
        second: i8,
        /// Whether all three numbers have two digits, so that the year may be the first.
        allows_year_first: bool,
    },
    Yearless {
        month: i8,
        day: i8,
    },
    Absent,
}

/// The precision of a timestamp.
#[derive(Clone, Copy)]
pub(super) enum Precision {
    Days,
    Minutes,
    Seconds,
}
