//! Splits the lines of a table into cells, following RFC 4180 but allowing spaces around cells.
//!
//! Parsing line by line keeps line numbers exact, avoids copying a row that has no quotes, and
//! makes an unclosed quote an error instead of one very large cell.

use std::ops::Range;

use crate::text::scan::{compute_byte_match_mask, load_u64_padded};

/// The cells of one row, as ranges of its line, or of `unquoted` if it had quotes.
#[derive(Default)]
pub(super) struct Row {
    cells: Vec<Range<usize>>,
    unquoted: String,
    has_quotes: bool,
    /// The start of a quoted cell that continues on the next line.
    open_cell_start: Option<usize>,
}

impl Row {
    /// Splits the first line of a row, or its next line if the row [is open](Row::is_open).
    #[inline]
    pub(super) fn split_line(&mut self, line: &str, separator: u8) {
        if self.is_open() {
            self.unquoted.push('\n');
            return self.split_quoted_line(line, separator);
        }
        self.cells.clear();
        self.has_quotes = false;
        let mut start = 0;
        for offset in (0..line.len()).step_by(8) {
            let chunk = load_u64_padded(&line.as_bytes()[offset..]);
            if compute_byte_match_mask(chunk, b'"') != 0 {
                self.cells.clear();
                self.unquoted.clear();
                self.has_quotes = true;
                return self.split_quoted_line(line, separator);
            }
            let mut separators = compute_byte_match_mask(chunk, separator);
            while separators != 0 {
                let end = offset + separators.trailing_zeros() as usize / 8;
                self.cells.push(start..end);
                start = end + 1;
                separators &= separators - 1;
            }
        }
        self.cells.push(start..line.len());
    }

    /// Replaces the row by the cells of `line`, in which quotes are ordinary characters.
    pub(super) fn split_literally(&mut self, line: &str, separator: u8) {
        *self = Self::default();
        let mut start = 0;
        for end in memchr::memchr_iter(separator, line.as_bytes()).chain([line.len()]) {
            self.cells.push(start..end);
            start = end + 1;
        }
    }

    fn split_quoted_line(&mut self, mut rest: &str, separator: u8) {
        loop {
            let mut start = self.unquoted.len();
            if let Some(open_cell_start) = self.open_cell_start.take() {
                start = open_cell_start;
                let Some(after) = self.copy_quoted_text(rest) else {
                    self.open_cell_start = Some(start);
                    return;
                };
                rest = after;
            } else if let Some(inside) = rest.trim_start_matches(' ').strip_prefix('"') {
                self.open_cell_start = Some(start);
                rest = inside;
                continue;
            }
            let end = rest.bytes().position(|byte| byte == separator);
            let unquoted_text = &rest[..end.unwrap_or(rest.len())];
            self.unquoted.push_str(unquoted_text.trim_ascii_end());
            self.cells.push(start..self.unquoted.len());
            let Some(end) = end else { return };
            rest = &rest[end + 1..];
        }
    }

    /// Copies up to the closing quote, and returns what follows it.
    fn copy_quoted_text<'a>(&mut self, mut rest: &'a str) -> Option<&'a str> {
        while let Some(quote) = memchr::memchr(b'"', rest.as_bytes()) {
            self.unquoted.push_str(&rest[..quote]);
            match rest[quote + 1..].strip_prefix('"') {
                Some(after) => rest = after,
                None => return Some(&rest[quote + 1..]),
            }
            self.unquoted.push('"');
        }
        self.unquoted.push_str(rest);
        None
    }

    /// Whether a quoted cell continues on the next line.
    pub(super) fn is_open(&self) -> bool {
        self.open_cell_start.is_some()
    }

    pub(super) fn get_buffered_byte_count(&self) -> usize {
        self.unquoted.len()
    }

    pub(super) fn len(&self) -> usize {
        self.cells.len()
    }

    /// The cell at `index`, trimmed. `line` must be the line that was split last.
    #[inline]
    pub(super) fn get_cell<'a>(&'a self, line: &'a str, index: usize) -> &'a str {
        let text = if self.has_quotes {
            &self.unquoted
        } else {
            line
        };
        self.cells
            .get(index)
            .map_or("", |range| text[range.clone()].trim_ascii())
    }

    pub(super) fn iter_cells<'a>(&'a self, line: &'a str) -> impl Iterator<Item = &'a str> {
        (0..self.len()).map(move |index| self.get_cell(line, index))
    }
}
