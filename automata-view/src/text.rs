//! Measuring, wrapping and escaping text.

use std::fmt::{self, Display, Formatter, Write};

use automata_core::text::escape_control_chars;
use unicode_width::UnicodeWidthChar;

const FONT_SIZE: f64 = 13.0;

/// Estimates the width of `text`, in pixels. It slightly overestimates Arial and similar fonts.
pub(crate) fn measure_width(text: &str) -> f64 {
    escape_control_chars(text)
        .chars()
        .map(get_advance_width)
        .sum()
}

fn get_advance_width(character: char) -> f64 {
    let ems = match character {
        'i' | 'j' | 'l' | '\'' | '|' => 0.26,
        ' ' | 'I' | 'f' | 't' | '.' | ',' | ':' | ';' | '!' | '/' | '\\' | '[' | ']' => 0.3,
        'r' | '(' | ')' | '{' | '}' | '-' | '`' | '"' | '*' => 0.38,
        'm' | 'M' | '%' => 0.88,
        'W' | '@' | '…' | '→' | '↻' | '✕' => 1.0,
        'A'..='Z' | 'w' | '&' => 0.74,
        ' '..='~' => 0.57,
        _ => 0.7 * character.width().unwrap_or(1) as f64,
    };
    ems * FONT_SIZE
}

/// Splits `text` into lines of at most `max_width` pixels, at word boundaries where possible.
pub(crate) fn wrap_text(text: &str, max_width: f64) -> Vec<&str> {
    let mut lines = Vec::new();
    let mut rest = text;
    while let Some(overflow) = find_first_overflow(rest, max_width) {
        let fitting = &rest[..overflow];
        let after = |separators: &[char]| {
            fitting
                .rfind(separators)
                .map(|offset| offset + 1)
                .filter(|&offset| offset > overflow / 3)
        };
        let break_offset =
            after(&[' ']).or_else(|| after(&['_', ',', '+', '|', '/', '.', ';', '-']));
        let (line, after) = rest.split_at(break_offset.unwrap_or(overflow));
        lines.push(line.trim_end());
        rest = after;
    }
    lines.push(rest);
    lines
}

fn find_first_overflow(text: &str, max_width: f64) -> Option<usize> {
    let mut used_width = 0.0;
    let overflows = |&(offset, character): &(usize, char)| {
        used_width += get_advance_width(character);
        used_width > max_width && offset > 0
    };
    text.char_indices()
        .find(overflows)
        .map(|(offset, _)| offset)
}

/// Text that is escaped for XML and HTML, as content or in a quoted attribute.
pub(crate) struct Escaped<'a>(pub &'a str);

impl Display for Escaped<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        escape_control_chars(self.0)
            .chars()
            .try_for_each(|character| match character {
                '&' => f.write_str("&amp;"),
                '<' => f.write_str("&lt;"),
                '>' => f.write_str("&gt;"),
                '"' => f.write_str("&quot;"),
                // XML cannot represent these two code points.
                '\u{fffe}' | '\u{ffff}' => write!(f, "{}", character.escape_default()),
                _ => f.write_char(character),
            })
    }
}

/// Replaces the middle of `text` with an ellipsis if it is longer than `max_bytes`.
pub(crate) fn truncate_middle(text: &str, max_bytes: usize) -> String {
    if text.len() <= max_bytes {
        return text.to_owned();
    }
    let (head, tail) = (
        text.floor_char_boundary(max_bytes / 2),
        text.ceil_char_boundary(text.len() - max_bytes / 2),
    );
    format!("{} … {}", &text[..head], &text[tail..])
}
