//! Step durations and session boundaries, from the consecutive timestamps of one trace id.

use std::time::Duration;

use automata_core::DateOrder;
use jiff::SignedDuration;

use super::parser::TimestampParser;
use super::timestamp::{EPOCH, NANOS_PER_DAY, Timestamp};

/// The relation of an event to the previous event with its trace id.
#[derive(Clone, Copy)]
pub(crate) enum ClockStep {
    /// The trace continues, after this many nanoseconds if they are known.
    Continuation(Option<u64>),
    /// The id was idle for longer than the session gap, so the event starts a new trace.
    NewSession,
}

/// The time of the last event of one trace id.
#[derive(Clone, Copy, Default)]
pub(crate) struct TraceClock {
    last_time: Option<Timestamp>,
    is_last_event_timed: bool,
}

impl TraceClock {
    /// Advances to the next event, which occurs at `time`.
    #[inline]
    pub(crate) fn advance_to(
        &mut self,
        time: Option<Timestamp>,
        session_gap: Option<Duration>,
        parser: &TimestampParser,
    ) -> ClockStep {
        let is_adjacent = std::mem::replace(&mut self.is_last_event_timed, time.is_some());
        let elapsed = time.and_then(|time| {
            let last_time = self.last_time.replace(time)?;
            compute_elapsed_nanoseconds(last_time, time, parser)
        });
        match elapsed.zip(session_gap) {
            Some((elapsed, gap)) if u128::from(elapsed) > gap.as_nanos() => ClockStep::NewSession,
            _ => ClockStep::Continuation(elapsed.filter(|_| is_adjacent)),
        }
    }
}

/// The time from `earlier` to `later`, or `None` if it is negative. Where the dates have several
/// readings it is the shortest, so that an ambiguity makes no step slow and ends no session.
#[inline]
fn compute_elapsed_nanoseconds(
    earlier: Timestamp,
    later: Timestamp,
    parser: &TimestampParser,
) -> Option<u64> {
    let compute_elapsed = |order: DateOrder| {
        let (earlier, later) = (earlier.to_nanoseconds(order), later.to_nanoseconds(order));
        let mut elapsed = later.checked_sub(earlier)?;
        if elapsed >= NANOS_PER_DAY && parser.has_yearless_dates() {
            elapsed -= count_inserted_days(earlier, later).unwrap_or(0) * NANOS_PER_DAY;
        }
        u64::try_from(elapsed).ok()
    };
    if earlier.is_ambiguous() || later.is_ambiguous() {
        let orders = parser.date_orders.select_plausible();
        orders.into_iter().filter_map(compute_elapsed).min()
    } else {
        compute_elapsed(DateOrder::DayFirst)
    }
}

/// Dates without a year are assigned to consecutive leap years. Returns the number of days that
/// this inserts between two instants: the three skipped years, or an assumed 29 February.
fn count_inserted_days(earlier: i128, later: i128) -> Option<i128> {
    let to_date = |instant: i128| {
        let hours = (instant.div_euclid(NANOS_PER_DAY) * 24).try_into().ok()?;
        EPOCH
            .checked_add(SignedDuration::try_from_hours(hours)?)
            .ok()
    };
    let (earlier, later) = (to_date(earlier)?, to_date(later)?);
    let spans_leap_day = (earlier.month(), earlier.day()) < (2, 29) && later.month() > 2;
    Some(i128::from(later.year() - earlier.year()) / 4 * 3 * 365 + i128::from(spans_leap_day))
}
