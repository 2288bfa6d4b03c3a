//! The spellings of dates.

use super::names::{MONTHS, WEEKDAYS, find_name_index};
use super::parsed::Date;
use super::scanner::{Grammar, Scanner};

/// Expands a two-digit year as POSIX `strptime` does, to the range 1969 to 2068.
pub(super) fn expand_year(year: i16) -> i16 {
    year + if year >= 69 { 1900 } else { 2000 }
}

impl Scanner<'_> {
    #[inline]
    pub(super) fn scan_date(&mut self) -> Option<Date> {
        self.try_scan(Self::scan_numeric_date)
            .or_else(|| self.try_scan(Self::scan_named_date))
            .or_else(|| self.try_scan(Self::scan_regional_date))
    }

    /// `2024-Mar-05`, `2024:03:05`, `2024年3月5日`, `2024. 3. 5.`, `5. 3. 2024`.
    fn scan_regional_date(&mut self) -> Option<Date> {
        if self.1 == Grammar::LogLineV1 {
            return None;
        }
        let (first, width) = self.scan_integer(4)?;
        if width <= 2 {
            self.consume_prefix(". ")?;
            let month = self.scan_integer(2)?.0 as i8;
            self.consume_prefix(". ")?;
            return Some(Date::Full {
                year: self.scan_year()?,
                month,
                day: first as i8,
            });
        }
        if width != 4 || !(1900..2200).contains(&first) {
            return None;
        }
        let (month, day) = match self.try_scan(|scanner| {
            scanner
                .scan_one_of(b"-/")
                .and_then(|_| scanner.scan_month())
        }) {
            Some(month) => (month, self.scan_day()?),
            None => {
                let separators = [[":", ":", ""], [". ", ". ", "."], ["年", "月", "日"]];
                let [_, second, third] = separators
                    .into_iter()
                    .find(|markers| self.consume_prefix(markers[0]).is_some())?;
                let month = self.scan_integer(2)?.0 as i8;
                self.consume_prefix(second)?;
                let day = self.scan_integer(2)?.0 as i8;
                self.consume_prefix(third);
                (month, day)
            }
        };
        Some(Date::Full {
            year: first as i16,
            month,
            day,
        })
    }

    /// `2024-03-05`, `20240305T`, `5.3.2024`, `03/05/24`.
    #[inline]
    fn scan_numeric_date(&mut self) -> Option<Date> {
        let start_length = self.0.len();
        let (first, width) = self.scan_integer(8)?;
        if width == 8 && matches!(self.0, [b'T' | b'-' | b' ', ..]) {
            let (year, month, day) = (first / 10_000, first / 100 % 100, first % 100);
            return Some(Date::Full {
                year: year as i16,
                month: month as i8,
                day: day as i8,
            });
        }
        let separator = self.scan_one_of(b"-/.")?;
        let second = self.scan_integer(2)?.0 as i8;
        self.scan_one_of(&[separator])?;
        match width {
            4 => Some(Date::Full {
                year: first as i16,
                month: second,
                day: self.scan_integer(2)?.0 as i8,
            }),
            1 | 2 if separator == b'.' => Some(Date::Full {
                year: self.scan_year()?,
                month: second,
                day: first as i8,
            }),
            1 | 2 => Some(Date::Ambiguous {
                year: self.scan_year()?,
                first: first as i8,
                second,
                allows_year_first: width == 2 && start_length - self.0.len() == "24-03-05".len(),
            }),
            _ => None,
        }
    }

    /// `Tue, 5 March 2024`, `06/Jan/2011`, `05-Mar-24`, `Mar 5th, 2024`, `Dec 10`.
    fn scan_named_date(&mut self) -> Option<Date> {
        if self
            .try_scan(|scanner| find_name_index(&WEEKDAYS, scanner.scan_letters()))
            .is_some()
        {
            self.skip_any_of(b", ");
        }
        let (month, day) = match self.try_scan(Self::scan_day) {
            Some(day) => (self.scan_month()?, day),
            None => (self.scan_month()?, self.scan_day()?),
        };
        let year = self.try_scan(|scanner| {
            scanner.skip_any_of(b".,-/ ");
            let starts_time = matches!(scanner.0, [_, _, b':', ..]);
            scanner.scan_year().filter(|_| !starts_time)
        });
        Some(
            year.map_or(Date::Yearless { month, day }, |year| Date::Full {
                year,
                month,
                day,
            }),
        )
    }

    fn scan_day(&mut self) -> Option<i8> {
        self.skip_any_of(b".-/ ");
        let day = self.scan_integer(2)?.0 as i8;
        self.try_scan(|scanner| {
            matches!(scanner.scan_letters(), b"st" | b"nd" | b"rd" | b"th").then_some(())
        });
        Some(day)
    }

    fn scan_month(&mut self) -> Option<i8> {
        self.skip_any_of(b".-/ ");
        find_name_index(&MONTHS, self.scan_letters()).map(|index| index as i8 + 1)
    }

    fn scan_year(&mut self) -> Option<i16> {
        match self.scan_integer(4)? {
            (year, 4) => Some(year as i16),
            (year, 2) => Some(expand_year(year as i16)),
            _ => None,
        }
    }

    pub(super) fn scan_trailing_year(&mut self) -> Option<i16> {
        self.scan_one_of(b" ")?;
        self.scan_integer(4)
            .filter(|(year, _)| (1970..2100).contains(year))
            .map(|(year, _)| year as i16)
    }
}
