//! A JSON document whose parts are parsed on demand, with their line numbers.

use serde::Deserialize;

use super::json;
use crate::Error;
use crate::source::input::count_line_breaks;

pub(super) struct Document<'a> {
    format_name: &'static str,
    pub(super) text: &'a str,
    /// The offset of the last part that was located, and its line number.
    offset: usize,
    line: u64,
}

impl<'a> Document<'a> {
    /// A document whose `text` starts on `line`.
    pub(super) fn new(format_name: &'static str, text: &'a str, line: u64) -> Self {
        Self {
            format_name,
            text,
            offset: 0,
            line,
        }
    }

    /// The line on which `part`, a slice of the document, starts. The time taken is proportional
    /// to the distance from the previous part.
    pub(super) fn find_line(&mut self, part: &str) -> u64 {
        let offset = part.as_ptr().addr() - self.text.as_ptr().addr();
        if offset >= self.offset {
            self.line += count_line_breaks(&self.text[self.offset..offset]);
        } else {
            self.line -= count_line_breaks(&self.text[offset..self.offset]);
        }
        self.offset = offset;
        self.line
    }

    /// Deserialises `part`, a slice of the document.
    pub(super) fn parse<'p, T: Deserialize<'p>>(&mut self, part: &'p str) -> Result<T, Error> {
        serde_json::from_str(part).map_err(|error| {
            let line = self.find_line(part) + (error.line() as u64).saturating_sub(1);
            let cause = json::format_error_cause(&error);
            Error::at(line, format!("invalid {} data: {cause}", self.format_name))
        })
    }
}
