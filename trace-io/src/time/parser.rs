//! Converts parsed timestamps to instants, using what earlier timestamps showed.

use automata_core::Reading;
use jiff::SignedDuration;
use jiff::civil::Weekday;

use super::date::expand_year;
use super::date_order::DateOrderCandidates;
use super::log_line::{LogLayout, TimestampMatch};
use super::parsed::{Date, ParsedTimestamp};
use super::syntax;
use super::timestamp::{
    EPOCH, HOUR, NANOS_PER_DAY, NANOS_PER_SECOND, Timestamp, compute_day_number,
};
use super::zone::Zone;
use crate::Diagnostic;
use crate::error::truncate_for_message;

/// A stateful timestamp parser, which infers the date order, the unit and the year from earlier
/// timestamps.
#[derive(Default)]
pub(crate) struct TimestampParser {
    pub(crate) date_orders: DateOrderCandidates,
    /// The first date that has several readings, as the message, and its location.
    pub(crate) first_ambiguous_date: Option<Diagnostic>,
    /// For each source, whether a timestamp was parsed from its text.
    pub(crate) timed_sources: Vec<bool>,
    /// The first few distinct zone abbreviations whose offsets are unknown.
    pub(crate) unknown_zones: Vec<String>,
    /// Whether a timestamp came from the header of a log line, so that file order is expected.
    pub(crate) saw_log_header: bool,
    log_layout: Option<LogLayout>,
    source_index: usize,
    file: String,
    pub(crate) has_zoned_time: bool,
    pub(crate) has_unzoned_time: bool,
    pub(crate) has_dateless_time: bool,
    /// The unit of numeric timestamps, in nanoseconds. One unit applies to a whole source, so that
    /// a counter stays ordered when it crosses the threshold between seconds and milliseconds.
    unit_nanos: Option<i128>,
    /// The year inferred for the last date without one, and that date's day number in a leap year.
    last_yearless_date: Option<(i16, i128)>,
    is_source_start: bool,
    /// The last date and its day number, cached because the next is usually the same.
    last_date: (i16, i8, i8),
    last_day: Option<i128>,
}

impl TimestampParser {
    pub(crate) fn new(options: &Reading) -> Self {
        Self {
            date_orders: DateOrderCandidates::new(options.date_order),
            ..Self::default()
        }
    }

    pub(crate) fn start_source(&mut self, file: &str, source_index: u32) {
        self.source_index = source_index as usize;
        self.timed_sources.resize(self.source_index + 1, false);
        self.log_layout = None;
        file.clone_into(&mut self.file);
        self.unit_nanos = None;
        self.is_source_start = true;
    }

    /// Infers from `head`, the start of a raw log, where its lines have their timestamps.
    pub(crate) fn infer_log_layout(&mut self, head: &str) {
        self.log_layout = Some(LogLayout::infer_from_head(head));
    }

    /// Whether the local times `earlier` and `later` are both in an hour that occurs twice where
    /// daylight saving time ends: in Europe, North America, Australia or New Zealand.
    pub(crate) fn is_repeated_hour(&self, earlier: i128, later: i128) -> bool {
        let hour = earlier.div_euclid(HOUR);
        let compute_date = || {
            let duration = SignedDuration::try_from_hours(hour.try_into().ok()?)?;
            EPOCH.checked_add(duration).ok()
        };
        self.has_unzoned_time
            && hour == later.div_euclid(HOUR)
            && matches!(hour % 24, 1..=3)
            && compute_date().is_some_and(|date| {
                matches!((date.month(), date.day()), (10, 25..) | (4 | 11, ..=7))
                    && (self.last_yearless_date.is_some() || date.weekday() == Weekday::Sunday)
            })
    }

    pub(super) fn has_yearless_dates(&self) -> bool {
        self.last_yearless_date.is_some()
    }

    fn mark_source_timed(&mut self) {
        if let Some(is_timed) = self.timed_sources.get_mut(self.source_index) {
            *is_timed = true;
        }
    }

    /// Parses a field that contains only a timestamp. Returns `None` for a missing value.
    #[inline]
    pub(crate) fn read(&mut self, text: &str, line: u64) -> Result<Option<Timestamp>, String> {
        let text = text.trim_ascii();
        if let Some(written) = syntax::parse_timestamp(text) {
            // MySQL, .NET and Go write these dates for an unset time.
            if let Date::Full {
                year: 0 | 1,
                month: 0 | 1,
                day: 0 | 1,
            } = written.date
                && written.nanoseconds == 0
            {
                return Ok(None);
            }
            return self.resolve_timestamp(written, text, line).map(Some);
        }
        if let Some(milliseconds) = syntax::parse_dotnet_date(text) {
            self.mark_source_timed();
            return Ok(Some(Timestamp(i128::from(milliseconds) * 1_000_000)));
        }
        if let Some(time) = self.parse_number(text) {
            return Ok(Some(time));
        }
        let missing = [
            "",
            "na",
            "n/a",
            "nan",
            "nat",
            "null",
            "none",
            "nil",
            "unknown",
            "undefined",
            "?",
            "-",
            "--",
            "\\n",
        ];
        if missing.iter().any(|word| text.eq_ignore_ascii_case(word)) {
            return Ok(None);
        }
        Err(format_timestamp_error(text))
    }

    /// Converts a typed timestamp, in `nanoseconds` since the Unix epoch. Returns `None` outside
    /// the years 1 to 9999 and for their first instant, which databases use for an unset time.
    #[inline]
    pub(crate) fn convert_instant(
        &mut self,
        nanoseconds: i128,
        is_zoned: bool,
    ) -> Option<Timestamp> {
        const YEAR_1: i128 = -62_135_596_800 * NANOS_PER_SECOND;
        const YEAR_10000: i128 = 253_402_300_800 * NANOS_PER_SECOND;
        self.mark_source_timed();
        self.resolve_zone(if is_zoned {
            Zone::Offset(0)
        } else {
            Zone::Absent
        });
        (YEAR_1 < nanoseconds && nanoseconds < YEAR_10000).then_some(Timestamp(nanoseconds))
    }

    fn parse_number(&mut self, text: &str) -> Option<Timestamp> {
        let number = syntax::parse_decimal(text)?;
        self.mark_source_timed();
        let unit = *self
            .unit_nanos
            .get_or_insert_with(|| match number.abs() / NANOS_PER_SECOND {
                0..100_000_000_000 => NANOS_PER_SECOND,
                100_000_000_000..100_000_000_000_000 => 1_000_000,
                100_000_000_000_000..100_000_000_000_000_000 => 1_000,
                _ => 1,
            });
        Some(Timestamp(if unit == NANOS_PER_SECOND {
            number
        } else {
            number / (NANOS_PER_SECOND / unit)
        }))
    }

    /// Converts the timestamp `found` in the log line `text`, if it is the time of that line.
    pub(crate) fn resolve_match(
        &mut self,
        found: &TimestampMatch,
        text: &str,
        line: u64,
    ) -> Option<Timestamp> {
        let mut written = found.parsed;
        if let Some(layout) = &self.log_layout {
            if !layout.is_in_header(&text[..found.range.start]) {
                return None;
            }
            if let Some(written) = &mut written {
                layout.discard_unusual_suffixes(written, &text[found.range.end..]);
            }
        }
        self.saw_log_header = true;
        let text = &text[found.range.clone()];
        match written {
            // Sorting by times without a date would misorder a trace that crosses midnight.
            Some(ParsedTimestamp {
                date: Date::Absent, ..
            }) => None,
            Some(written) => self.resolve_timestamp(written, text, line).ok(),
            None => self.parse_number(text),
        }
    }

    /// Records the kind of `zone`, and returns its offset in seconds east of UTC.
    #[inline]
    fn resolve_zone(&mut self, zone: Zone) -> i32 {
        const MAX_UNKNOWN_ZONES: usize = 4;
        match zone {
            Zone::Offset(offset) | Zone::Named(offset) => {
                self.has_zoned_time = true;
                return offset;
            }
            Zone::Unknown(name) if self.unknown_zones.len() < MAX_UNKNOWN_ZONES => {
                let name = String::from_utf8_lossy(name.trim_ascii_end());
                if !self.unknown_zones.iter().any(|known| *known == name) {
                    self.unknown_zones.push(name.into_owned());
                }
            }
            Zone::Unknown(_) | Zone::Absent => {}
        }
        self.has_unzoned_time = true;
        0
    }

    #[inline]
    fn resolve_timestamp(
        &mut self,
        written: ParsedTimestamp,
        text: &str,
        line: u64,
    ) -> Result<Timestamp, String> {
        self.mark_source_timed();
        let offset = self.resolve_zone(written.zone);
        let time = i128::from(written.nanoseconds) - i128::from(offset) * NANOS_PER_SECOND;
        let day = match written.date {
            Date::Full { year, month, day } => {
                if self.last_date != (year, month, day) {
                    (self.last_date, self.last_day) =
                        ((year, month, day), compute_day_number(year, month, day));
                }
                self.last_day
            }
            Date::Yearless { month, day } => self.infer_yearless_day(month, day),
            Date::Ambiguous {
                year,
                first,
                second,
                allows_year_first,
            } => {
                let year_first = allows_year_first.then(|| {
                    compute_day_number(expand_year(first.into()), second, (year % 100) as i8)
                });
                let day_numbers = [
                    compute_day_number(year, second, first),
                    compute_day_number(year, first, second),
                    year_first.flatten(),
                ];
                return self.resolve_ambiguous_date(day_numbers, time, text, line);
            }
            Date::Absent => {
                self.has_dateless_time = true;
                Some(0)
            }
        };
        day.map(|day| Timestamp(day * NANOS_PER_DAY + time))
            .ok_or_else(|| format_timestamp_error(text))
    }

    /// `day_numbers` holds the date's reading under each date order for which it is valid.
    fn resolve_ambiguous_date(
        &mut self,
        day_numbers: [Option<i128>; 3],
        time: i128,
        text: &str,
        line: u64,
    ) -> Result<Timestamp, String> {
        if day_numbers == [None; 3] {
            return Err(format_timestamp_error(text));
        }
        let Some(day_numbers) = self.date_orders.restrict_orders(day_numbers) else {
            return Err(format!(
                "`{text}` has its day and month in the opposite order from earlier dates or from \
                 --date-order; write all dates in one format, preferably 2024-03-05"
            ));
        };
        let mut readings = day_numbers.into_iter().flatten();
        if let (Some(day), None) = (readings.next(), readings.next()) {
            return Ok(Timestamp(day * NANOS_PER_DAY + time));
        }
        self.first_ambiguous_date.get_or_insert_with(|| Diagnostic {
            file: Some(self.file.clone()),
            line: Some(line),
            message: text.to_owned(),
        });
        Ok(Timestamp::from_ambiguous_date(
            day_numbers.map(Option::unwrap_or_default),
            time,
        ))
    }

    /// Syslog omits the year, so this infers the year that puts the date shortly after the previous
    /// one.
    fn infer_yearless_day(&mut self, month: i8, day: i8) -> Option<i128> {
        // Every fourth year has a 29 February, and durations discount the years between.
        const YEAR_STEP: i16 = 4;
        const DAYS_PER_LEAP_YEAR: i128 = 366;
        let day_of_year = compute_day_number(2000, month, day)?;
        // Lines of one file may be slightly out of order; files may be in any order.
        let look_back = if std::mem::take(&mut self.is_source_start) {
            DAYS_PER_LEAP_YEAR / 2
        } else {
            45
        };
        let (year, last) = self.last_yearless_date.unwrap_or((2000, day_of_year));
        let year = match day_of_year - last {
            step if step < -look_back => year.checked_add(YEAR_STEP)?,
            step if step >= DAYS_PER_LEAP_YEAR - look_back => year.checked_sub(YEAR_STEP)?,
            _ => year,
        };
        self.last_yearless_date = Some((year, day_of_year));
        compute_day_number(year, month, day)
    }
}

fn format_timestamp_error(text: &str) -> String {
    format!(
        "cannot read `{}` as a time; write it like 2024-03-05T10:00:00Z, choose another field \
         with --time, or pass --keep-order",
        truncate_for_message(text)
    )
}
