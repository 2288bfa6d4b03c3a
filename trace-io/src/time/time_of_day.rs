//! The spellings of times of day.

use super::parsed::Precision;
use super::scanner::{Grammar, Scanner};

const HALF_DAY_NANOSECONDS: u64 = 12 * 3600 * 1_000_000_000;

#[inline]
pub(super) fn compute_nanos_since_midnight(
    hour: u32,
    minute: u32,
    second: u32,
    nanoseconds: Option<u32>,
) -> Option<u64> {
    (hour <= 24 && minute < 60 && second <= 60).then(|| {
        let seconds = u64::from((hour * 60 + minute) * 60 + second);
        seconds * 1_000_000_000 + u64::from(nanoseconds.unwrap_or(0))
    })
}

impl Scanner<'_> {
    /// The separator after a date, and the time in nanoseconds since midnight.
    #[inline]
    pub(super) fn scan_time_after_date(&mut self) -> Option<(u64, Precision)> {
        self.scan_one_of(b"Tt ,:_-")?;
        self.skip_any_of(b" ");
        self.consume_prefix("at ");
        if self.1 != Grammar::LogLineV1 && matches!(self.0, [b'@' | b'-', b' ', ..]) {
            self.0 = &self.0[2..];
        }
        self.try_scan(Self::scan_time_of_day)
            .or_else(|| self.try_scan(Self::scan_time_without_colons))
            .or_else(|| self.scan_minutes_without_colon())
    }

    /// `10:00`, `10:00:00.123`.
    #[inline]
    pub(super) fn scan_time_of_day(&mut self) -> Option<(u64, Precision)> {
        let hour = self.scan_integer(2)?.0;
        self.scan_one_of(b":")?;
        let minute = self.scan_integer(2)?.0;
        let second = self.try_scan(|scanner| {
            scanner
                .scan_one_of(b":")
                .and_then(|_| scanner.scan_integer(2))
        });
        let fraction = self.try_scan(|scanner| match scanner.scan_one_of(b".,:")? {
            // A colon is followed by milliseconds, which are not always zero-padded.
            b':' => scanner
                .scan_integer(3)
                .map(|(milliseconds, _)| milliseconds * 1_000_000),
            _ => scanner.scan_fraction(),
        });
        let detail = if second.is_some() {
            Precision::Seconds
        } else {
            Precision::Minutes
        };
        let second = second.map_or(0, |(second, _)| second);
        Some((
            compute_nanos_since_midnight(hour, minute, second, fraction)?,
            detail,
        ))
    }

    /// `100000`, `10.00.00`, `10-00-00`: formats that are times only after a date.
    fn scan_time_without_colons(&mut self) -> Option<(u64, Precision)> {
        let (hour, minute, second) = match self.scan_integer(6)? {
            (all, 6) => (all / 10_000, all / 100 % 100, all % 100),
            (hour, _) => {
                let separator = self.scan_one_of(b".-")?;
                let minute = self.scan_integer(2)?.0;
                self.scan_one_of(&[separator])?;
                (hour, minute, self.scan_integer(2)?.0)
            }
        };
        let fraction = self.try_scan(|scanner| {
            scanner
                .scan_one_of(b".,")
                .and_then(|_| scanner.scan_fraction())
        });
        Some((
            compute_nanos_since_midnight(hour, minute, second, fraction)?,
            Precision::Seconds,
        ))
    }

    /// `0910`, `09.10`, `9h10`. In a log line these are more likely part of the message.
    fn scan_minutes_without_colon(&mut self) -> Option<(u64, Precision)> {
        if self.1 != Grammar::Field {
            return None;
        }
        let (hour, minute) = match self.scan_integer(4)? {
            (both, 4) => (both / 100, both % 100),
            (hour, _) => self
                .scan_one_of(b".h-")
                .and_then(|_| Some((hour, self.scan_integer(2)?.0)))?,
        };
        Some((
            compute_nanos_since_midnight(hour, minute, 0, None)?,
            Precision::Minutes,
        ))
    }

    /// Scans `PM`, `am`, `p.m.` or `p. m.`, and converts `nanoseconds` to the 24-hour clock.
    #[inline]
    pub(super) fn apply_meridiem(&mut self, nanoseconds: u64, is_yearless: bool) -> Option<u64> {
        // Recent locale data puts a narrow no-break space here.
        self.consume_prefix("\u{202f}")
            .or_else(|| self.consume_prefix("\u{a0}"));
        self.skip_any_of(b" ");
        let initial = self.scan_one_of(b"AaPp")?;
        if self.1 == Grammar::LogLineV1 {
            matches!(
                (initial, self.scan_letters()),
                (b'A' | b'P', b"M") | (b'a' | b'p', b"m")
            )
            .then_some(())?;
        } else {
            let is_dotted = self.scan_one_of(b".").is_some();
            if is_dotted {
                self.consume_prefix(" ")
                    .or_else(|| self.consume_prefix("\u{a0}"));
            }
            self.scan_one_of(b"Mm")?;
            if is_dotted {
                self.scan_one_of(b".");
            }
            let may_be_host = is_yearless && !is_dotted && initial.is_ascii_lowercase();
            if !self.is_at_word_boundary() || may_be_host && starts_with_syslog_tag(self.0) {
                return None;
            }
        }
        let is_afternoon = initial.eq_ignore_ascii_case(&b'p');
        // An hour above 12 is already on the 24-hour clock.
        if nanoseconds >= HALF_DAY_NANOSECONDS / 12 * 13 {
            return Some(nanoseconds);
        }
        Some(nanoseconds % HALF_DAY_NANOSECONDS + u64::from(is_afternoon) * HALF_DAY_NANOSECONDS)
    }
}

/// Whether `text` is a space and a tag such as `sshd[7]:`, which follows the host name in syslog.
pub(super) fn starts_with_syslog_tag(text: &[u8]) -> bool {
    let mut words = text.split(|&byte| byte == b' ');
    words.nth(1).is_some_and(|word| word.ends_with(b":"))
}
