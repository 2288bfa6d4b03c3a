//! The parser of date and time formats. One pass over the text handles all of them, which is many
//! times faster than trying a list of patterns. Calendar validity is checked by the caller.

use super::parsed::{Date, ParsedTimestamp, Precision};
use super::scanner::{Grammar, Scanner};
use super::time_of_day::compute_nanos_since_midnight;
use super::zone::Zone;

/// Parses a `text` that consists of exactly one timestamp.
#[inline]
pub(super) fn parse_timestamp(text: &str) -> Option<ParsedTimestamp> {
    parse_rfc_3339(text.as_bytes()).or_else(|| parse_any_format(text))
}

/// A fast path for the most common format, whose digits are at fixed offsets.
#[inline]
fn parse_rfc_3339(text: &[u8]) -> Option<ParsedTimestamp> {
    let (fixed, rest) = text.split_first_chunk::<19>()?;
    let [
        _,
        _,
        _,
        _,
        b'-',
        _,
        _,
        b'-',
        _,
        _,
        b'T' | b' ',
        _,
        _,
        b':',
        _,
        _,
        b':',
        _,
        _,
    ] = fixed
    else {
        return None;
    };
    let parse_two_digits = |index: usize| {
        let [tens, ones] = [
            fixed[index].wrapping_sub(b'0'),
            fixed[index + 1].wrapping_sub(b'0'),
        ];
        (tens < 10 && ones < 10).then(|| tens * 10 + ones)
    };
    let year = i16::from(parse_two_digits(0)?) * 100 + i16::from(parse_two_digits(2)?);
    let date = Date::Full {
        year,
        month: parse_two_digits(5)? as i8,
        day: parse_two_digits(8)? as i8,
    };
    let mut scanner = Scanner(rest, Grammar::Field);
    let fraction = if scanner.scan_one_of(b".").is_some() {
        scanner.scan_fraction()
    } else {
        None
    };
    let zone = match scanner.0 {
        [] => Zone::Absent,
        b"Z" => Zone::Offset(0),
        _ => Zone::Offset(scanner.scan_offset().filter(|_| scanner.0.is_empty())?),
    };
    let nanoseconds = compute_nanos_since_midnight(
        parse_two_digits(11)?.into(),
        parse_two_digits(14)?.into(),
        parse_two_digits(17)?.into(),
        fraction,
    )?;
    Some(ParsedTimestamp {
        date,
        nanoseconds,
        zone,
        literal_nanoseconds: None,
    })
}

fn parse_any_format(text: &str) -> Option<ParsedTimestamp> {
    let mut scanner = Scanner(text.as_bytes(), Grammar::Field);
    let (mut parsed, _) = scanner.scan_timestamp()?;
    // The date may follow the time, as in `14:05, 25 March 2024`.
    if matches!(parsed.date, Date::Absent) && !scanner.0.is_empty() {
        scanner.skip_any_of(b", -");
        parsed.date = scanner.scan_date().unwrap_or(Date::Absent);
    }
    // A zone's name may follow its offset, as in `+01:00[Europe/Paris]` or `GMT+0100 (CET)`.
    let has_zone_name = || {
        matches!(
            scanner.0.trim_ascii_start(),
            [b'[' | b'(' | b'A'..=b'Z', ..]
        )
    };
    (scanner.0.is_empty() || parsed.zone != Zone::Absent && has_zone_name()).then_some(parsed)
}

/// Returns the length of the timestamp at the start of `text`, and its fields if they are
/// unambiguous. Digits without separators are accepted only at the start of a line, where they are
/// rarely anything else.
pub(super) fn parse_timestamp_prefix(
    text: &[u8],
    starts_line: bool,
    grammar: Grammar,
) -> Option<(usize, Option<ParsedTimestamp>)> {
    // A fast path for the most common format: RFC 3339 in UTC, followed by a space.
    if grammar == Grammar::LogLine
        && text.get(10) == Some(&b'T')
        && let Some(zone) = [23, 19, 26, 29]
            .into_iter()
            .find(|&index| matches!(text.get(index..index + 2), Some([b'Z', b' '])))
        && let Some(parsed) = parse_rfc_3339(&text[..=zone])
    {
        return Some((zone + 1, Some(parsed)));
    }
    let mut scanner = Scanner(text, grammar);
    let has_short_year = matches!(text, [_, _, b'/' | b'-', _, _, b'/' | b'-', _, _, b' ', ..]);
    let parsed = match scanner.scan_timestamp() {
        // Naming version 1 did not order lines by dates such as 17/06/09.
        Some((_, Precision::Seconds)) if has_short_year && grammar == Grammar::LogLineV1 => None,
        Some((parsed, Precision::Seconds)) => Some(parsed),
        Some((parsed, Precision::Minutes)) if !matches!(parsed.date, Date::Absent) => Some(parsed),
        Some((_, Precision::Days)) if starts_line && text[0].is_ascii_digit() => None,
        _ if starts_line && text.iter().any(u8::is_ascii_alphabetic) => {
            scanner.0 = text;
            scanner.scan_compact_timestamp()?;
            None
        }
        _ => return None,
    };
    Some((text.len() - scanner.0.len(), parsed))
}

/// Parses `/Date(1711375500000+0100)/`, as .NET and PowerShell write it, to milliseconds since
/// 1970. The count is in UTC whether or not an offset follows.
pub(super) fn parse_dotnet_date(text: &str) -> Option<i64> {
    let value = text
        .trim_matches(['/', '\\'])
        .strip_prefix("Date(")?
        .strip_suffix(')')?;
    let offset_index = value.rfind(['+', '-']).filter(|&index| index > 0);
    value[..offset_index.unwrap_or(value.len())].parse().ok()
}

/// Parses a decimal number, in billionths.
pub(super) fn parse_decimal(text: &str) -> Option<i128> {
    const BILLION: i128 = 1_000_000_000;
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    let (integer_part, fraction) = unsigned.split_once(['.', ',']).unwrap_or((unsigned, "0"));
    let mut scanner = Scanner(fraction.as_bytes(), Grammar::Field);
    let magnitude = match (integer_part.parse::<u64>(), scanner.scan_fraction()) {
        (Ok(integer_part), Some(fraction)) if scanner.0.is_empty() => {
            i128::from(integer_part) * BILLION + i128::from(fraction)
        }
        _ => {
            (unsigned
                .parse::<f64>()
                .ok()
                .filter(|magnitude| magnitude.abs() < 1e20)?
                * 1e9) as i128
        }
    };
    Some(if unsigned.len() < text.len() {
        -magnitude
    } else {
        magnitude
    })
}

impl Scanner<'_> {
    #[inline]
    fn scan_timestamp(&mut self) -> Option<(ParsedTimestamp, Precision)> {
        let mut date = self.scan_date();
        let time = self.try_scan(|scanner| match date {
            None => scanner.scan_time_of_day(),
            Some(_) => scanner.scan_time_after_date(),
        });
        let Some((mut nanoseconds, precision)) = time else {
            let parsed = ParsedTimestamp {
                date: date?,
                nanoseconds: 0,
                zone: Zone::Absent,
                literal_nanoseconds: None,
            };
            return Some((parsed, Precision::Days));
        };
        let is_yearless = matches!(date, Some(Date::Yearless { .. }));
        let literal_nanoseconds = self
            .try_scan(|scanner| scanner.apply_meridiem(nanoseconds, is_yearless))
            .map(|adjusted| std::mem::replace(&mut nanoseconds, adjusted));
        let zone = self.scan_zone(is_yearless);
        // `Sun Dec 04 04:47:44 2005` ends with its year.
        if let Some(Date::Yearless { month, day }) = date
            && let Some(year) = self.try_scan(Self::scan_trailing_year)
        {
            date = Some(Date::Full { year, month, day });
        }
        let date = date.unwrap_or(Date::Absent);
        Some((
            ParsedTimestamp {
                date,
                nanoseconds,
                zone,
                literal_nanoseconds,
            },
            precision,
        ))
    }

    /// `081109 203615`, seconds or milliseconds since 1970, or the kernel's `[12.345678]`.
    fn scan_compact_timestamp(&mut self) -> Option<()> {
        let digit_count = self
            .0
            .iter()
            .take_while(|byte| byte.is_ascii_digit())
            .count();
        let is_epoch = matches!(digit_count, 10 | 13) && self.0[0] == b'1';
        self.0 = &self.0[digit_count..];
        if is_epoch {
            self.try_scan(|scanner| {
                scanner
                    .scan_one_of(b".")
                    .and_then(|_| scanner.scan_fraction())
            });
            return Some(());
        }
        if self.scan_one_of(b".").is_some() {
            return (self.scan_integer(6)?.1 == 6 && self.0.starts_with(b"]")).then_some(());
        }
        self.scan_one_of(b" T-")?;
        let (time, time_digit_count) = self.scan_integer(6)?;
        (digit_count == 6 && time_digit_count == 6 && time < 240_000).then_some(())
    }
}
