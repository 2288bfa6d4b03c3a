//! A line of input, and the removal of its terminal escapes.

use std::borrow::Cow;

/// One line, without its line end.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Line<'a> {
    /// The line's number, from 1.
    pub number: u64,
    /// The line's text.
    pub text: &'a str,
}

/// Whether [`strip_ansi_escapes`] may change `text`.
pub(crate) fn may_have_ansi_escapes(text: &str) -> bool {
    memchr::memchr2(0x1b, 0xa0, text.as_bytes()).is_some()
}

/// Removes ANSI sequences such as `ESC[31m` from `line`, and replaces no-break spaces, which text
/// copied from a web page contains, by spaces.
pub(crate) fn strip_ansi_escapes(line: &str) -> Cow<'_, str> {
    if !may_have_ansi_escapes(line) {
        return line.into();
    }
    let mut parts = line.split("\x1b[");
    let mut stripped = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match part
            .trim_start_matches(|character: char| character.is_ascii_digit() || character == ';')
            .strip_prefix(['m', 'K'])
        {
            Some(rest) => stripped.push_str(rest),
            None => stripped.extend(["\x1b[", part]),
        }
    }
    stripped.replace('\u{a0}', " ").into()
}
