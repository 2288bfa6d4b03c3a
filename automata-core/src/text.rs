//! Formatting of untrusted text for display, with terminal control characters escaped.

use std::borrow::Cow;
use std::fmt::Display;
use std::time::Duration;

use unicode_width::UnicodeWidthStr;

/// Whether `c` is a control character, a bidirectional formatting character, or a line or paragraph
/// separator.
pub fn is_display_control(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `text` with each control character written as an escape, such as `\n` or `\u{1b}`.
pub fn escape_control_chars(text: &str) -> Cow<'_, str> {
    if !text.contains(is_display_control) {
        return Cow::Borrowed(text);
    }
    let mut escaped = String::new();
    for c in text.chars() {
        if is_display_control(c) {
            escaped.extend(c.escape_default());
        } else {
            escaped.push(c);
        }
    }
    Cow::Owned(escaped)
}

/// Formats `name` for a message: [escaped](escape_control_chars), and in backticks.
pub fn quote_name(name: &str) -> String {
    format!("`{}`", escape_control_chars(name))
}

/// Formats `name` for a space-separated list: [escaped](escape_control_chars), and in quotes if it
/// is empty or contains whitespace.
pub fn format_token(name: &str) -> Cow<'_, str> {
    if name.is_empty() || name == "ε" || name.contains(char::is_whitespace) {
        Cow::Owned(format!("\"{}\"", escape_control_chars(name)))
    } else {
        escape_control_chars(name)
    }
}

/// Formats each name with [`format_token`], separated by spaces, or returns `ε` for the empty word.
pub fn format_word<S: AsRef<str>>(names: &[S]) -> String {
    if names.is_empty() {
        return "ε".to_owned();
    }
    let tokens: Vec<Cow<str>> = names
        .iter()
        .map(|name| format_token(name.as_ref()))
        .collect();
    tokens.join(" ")
}

/// A count and its noun, such as `1 state` or `1,024 states`.
pub fn format_count(count: impl Display, noun: &str) -> String {
    let digits = format_thousands(count);
    let plural = if digits == "1" { "" } else { "s" };
    format!("{digits} {noun}{plural}")
}

/// Formats an integer with commas as thousands separators.
pub fn format_thousands(count: impl Display) -> String {
    let mut digits = count.to_string();
    for position in (1..digits.len().saturating_sub(2)).rev().step_by(3) {
        digits.insert(position, ',');
    }
    digits
}

/// Formats rows of [escaped](escape_control_chars) cells as aligned columns, each line ending in a
/// newline.
pub fn format_columns(rows: &[Vec<String>]) -> String {
    // The maximum padded width, in terminal columns, so that one long cell does not pad every other
    // row.
    const MAX_COLUMN_WIDTH: usize = 100;
    let mut widths: Vec<usize> = Vec::new();
    for row in rows {
        widths.resize(widths.len().max(row.len()), 0);
        for (width, cell) in widths.iter_mut().zip(row) {
            *width = cell.width().min(MAX_COLUMN_WIDTH).max(*width);
        }
    }
    let mut table = String::new();
    for row in rows {
        let mut line = String::new();
        for (width, cell) in widths.iter().zip(row) {
            line.push_str(cell);
            line.extend(std::iter::repeat_n(
                ' ',
                width.saturating_sub(cell.width()) + 2,
            ));
        }
        table.push_str(line.trim_end());
        table.push('\n');
    }
    table
}

/// The duration units and their lengths in nanoseconds, longest first.
const DURATION_UNITS: [(&str, f64); 7] = [
    ("d", 86_400e9),
    ("h", 3_600e9),
    ("m", 60e9),
    ("s", 1e9),
    ("ms", 1e6),
    ("us", 1e3),
    ("ns", 1.0),
];

/// Parses a duration such as `250ms`, `30s`, `1.5h` or `1h30m`. The units are `ns`, `us`, `ms`,
/// `s`, `m`, `h` and `d`, and a number alone is in seconds.
///
/// # Errors
///
/// Returns a message for the user if `text` has another form, or exceeds 500 years.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    const MAX_NANOSECONDS: f64 = 500.0 * 365.0 * 86_400e9;
    let invalid = || "expected a duration such as 250ms, 30s, 5m, 2h or 1d".to_owned();
    let is_numeric = |c: char| c.is_ascii_digit() || c == '.';
    let text = text.trim();
    let (mut rest, mut nanoseconds) = (text, 0.0);
    loop {
        let (number, tail) = rest.split_at(rest.find(|c| !is_numeric(c)).unwrap_or(rest.len()));
        let (unit, tail) = tail.split_at(tail.find(is_numeric).unwrap_or(tail.len()));
        let unit = match unit.trim() {
            "" if number == text => "s",
            "µs" | "μs" => "us",
            "min" => "m",
            unit => unit,
        };
        let (_, unit_length) = DURATION_UNITS
            .into_iter()
            .find(|&(name, _)| name == unit)
            .ok_or_else(invalid)?;
        nanoseconds += number.parse::<f64>().map_err(|_| invalid())? * unit_length;
        rest = tail;
        if rest.is_empty() {
            break;
        }
    }
    if nanoseconds > MAX_NANOSECONDS {
        return Err("expected a duration of at most 500 years".to_owned());
    }
    Ok(Duration::from_nanos(nanoseconds.round() as u64))
}

/// Formats `duration` to three significant digits in the longest unit that it reaches, such as
/// `250ms` or `1.5m`. [`parse_duration`] accepts the result.
pub fn format_duration(duration: Duration) -> String {
    let nanoseconds = duration.as_nanos() as f64;
    let (unit, unit_length) = DURATION_UNITS
        .into_iter()
        .find(|&(_, unit_length)| nanoseconds >= unit_length * 0.9995)
        .unwrap_or(("s", 1e9));
    let value = nanoseconds / unit_length;
    let scale = match value {
        ..10.0 => 100.0,
        ..100.0 => 10.0,
        _ => 1.0,
    };
    format!("{}{unit}", (value * scale).round() / scale)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_round_trip() {
        for text in ["0s", "7ns", "250ms", "1.25s", "30s", "1.5m", "2h", "400d"] {
            assert_eq!(format_duration(parse_duration(text).unwrap()), text);
        }
        assert_eq!(format_duration(Duration::from_micros(999_900)), "1s");
    }

    #[test]
    fn parse_duration_accepts_variants_and_rejects_invalid_text() {
        for text in ["5400", "90m", " 90 min ", "1h30m", "1h 30m", "1.5h"] {
            assert_eq!(parse_duration(text), Ok(Duration::from_mins(90)), "{text}");
        }
        for text in ["", "s", "-1s", "1h30", "5M", "1.2.3s", "inf", "999999d"] {
            assert!(parse_duration(text).is_err(), "{text}");
        }
    }
}
