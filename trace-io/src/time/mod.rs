//! Timestamps: parsing common formats, and ordering.

mod date;
mod date_order;
mod live_clocks;
mod log_line;
mod names;
mod parsed;
mod parser;
mod scanner;
mod syntax;
mod time_of_day;
mod timestamp;
mod trace_clock;
mod zone;

pub(crate) use live_clocks::{ClockOptions, LiveClocks};
pub(crate) use log_line::{TimestampMatch, find_timestamp, find_versioned_timestamp};
pub(crate) use names::is_calendar_word;
use parsed::Date;
pub(crate) use parser::TimestampParser;
pub use timestamp::Timestamp;
pub(crate) use timestamp::{HOUR, MINUTE};
pub(crate) use trace_clock::{ClockStep, TraceClock};

/// Whether a field contains a date, with or without a time of day.
pub(crate) fn has_date(text: &str) -> bool {
    syntax::parse_timestamp(text).is_some_and(|parsed| !matches!(parsed.date, Date::Absent))
        || syntax::parse_dotnet_date(text).is_some()
}

/// Whether a field contains a time of day and no date.
pub(crate) fn is_time_of_day(text: &str) -> bool {
    syntax::parse_timestamp(text).is_some_and(|parsed| matches!(parsed.date, Date::Absent))
}
