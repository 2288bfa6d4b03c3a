//! Finds a table's header, and with it the separator, by its column names.

use automata_core::Reading;
use automata_core::text::format_count;

use super::row::Row;
use crate::fields::{FieldRoles, build_missing_field_error, is_message_name};
use crate::options::SourceOptions;
use crate::{Error, Input, Line};

pub(super) const SEPARATORS: [u8; 4] = *b",;\t|";

/// The header must end within this many lines. Titles and notes may precede it.
pub(super) const MAX_HEADER_LINES: usize = 50;

pub(super) struct Header {
    pub(super) names: Vec<String>,
    pub(super) separator: u8,
    pub(super) fields: FieldRoles,
    /// The number of cells in a row, including a last column that has no name.
    pub(super) width: usize,
    /// The index of a message column that holds JSON objects, whose keys are then fields too.
    pub(super) json_column: Option<usize>,
    /// The number of cells in the header, including empty ones at its end.
    cell_count: usize,
    line: u64,
    /// Whether a quoted name continues in the next line.
    is_open: bool,
}

pub(super) fn create_unclosed_quote_error(line: u64) -> Error {
    Error::at(
        line,
        "a quote opens here and is never closed; close it, or double it",
    )
}

impl Header {
    /// Parses `line` as a header, under each separator that it contains.
    pub(super) fn parse_candidates(
        line: Line<'_>,
        options: &SourceOptions,
    ) -> Result<Vec<Self>, Error> {
        const MAX_BYTES: usize = 1 << 20;
        let text = if line.text.len() < MAX_BYTES {
            line.text
        } else {
            ""
        };
        let mut separators = SEPARATORS.to_vec();
        separators.retain(|separator| text.as_bytes().contains(separator));
        separators.extend(separators.is_empty().then_some(b','));
        let parse = |separator| {
            let mut row = Row::default();
            row.split_line(text, separator);
            let mut names: Vec<&str> = row.iter_cells(text).collect();
            while names.pop_if(|name| name.is_empty()).is_some() {}
            Ok(Self {
                fields: FieldRoles::find_fields(&names, options)?,
                width: names.len(),
                names: names.into_iter().map(str::to_owned).collect(),
                separator,
                json_column: None,
                cell_count: row.len(),
                line: line.number,
                is_open: row.is_open(),
            })
        };
        separators.into_iter().map(parse).collect()
    }

    /// Reads `input` up to the end of its header.
    pub(super) fn find_header(
        input: &mut Input<'_>,
        options: &SourceOptions,
    ) -> Result<Self, Error> {
        let mut best: Option<Self> = None;
        // The first line number and the text so far of a header whose quoted name is still open.
        let mut open_header: Option<(u64, String)> = None;
        for _ in 0..MAX_HEADER_LINES {
            let Some(line) = input.next_line()? else {
                break;
            };
            let mut candidates = Vec::new();
            if let Some((number, text)) = &mut open_header {
                text.extend(["\n", line.text]);
                candidates = Self::parse_candidates(
                    Line {
                        number: *number,
                        text,
                    },
                    options,
                )?;
                open_header.take_if(|_| candidates.iter().all(|header| !header.is_open));
            }
            candidates.extend(Self::parse_candidates(line, options)?);
            if candidates.iter().any(|header| header.is_open) {
                open_header.get_or_insert_with(|| (line.number, line.text.to_owned()));
            }
            for mut header in candidates {
                header.json_column = header
                    .find_json_column(input.get_head())
                    .filter(|_| !options.is_v1());
                if header.json_column.is_some() {
                    return Ok(header);
                }
                if !header.is_open && header.fields.has_required_fields(&options.required) {
                    header.detect_unnamed_column(input.get_head());
                    return header.validate_columns(&options.required);
                }
                if best
                    .as_ref()
                    .is_none_or(|best| header.compute_rank() > best.compute_rank())
                {
                    best = Some(header);
                }
            }
        }
        match best {
            Some(header) if header.is_open => Err(create_unclosed_quote_error(header.line)),
            Some(header) => header.validate_columns(&options.required),
            None => Err(Error::at(1, "the table has no header")),
        }
    }

    /// How much this looks like the header: by its known names, then by being complete, then by
    /// its width.
    pub(super) fn compute_rank(&self) -> (usize, bool, usize) {
        (
            self.fields.iterate_key_indexes().count(),
            !self.is_open,
            self.names.len(),
        )
    }

    /// The message column, if it names the events and a row in `head` has a JSON object in it.
    pub(super) fn find_json_column(&self, head: &str) -> Option<usize> {
        let index = self.names.iter().position(|name| is_message_name(name))?;
        let mut row = Row::default();
        let has_object = |text: &str| {
            row.split_line(text, self.separator);
            !row.is_open() && row.get_cell(text, index).starts_with("{\"")
        };
        let is_eligible = !self.is_open && !self.fields.has_literal_event();
        (is_eligible && head.lines().any(has_object)).then_some(index)
    }

    /// Adds a last column without a name, as Windows Event Viewer exports one, if every row in
    /// `head` has it and the surplus cell has no other explanation.
    fn detect_unnamed_column(&mut self, head: &str) {
        // An unquoted separator inside the last named column would look the same.
        if self
            .fields
            .iterate_key_indexes()
            .any(|index| index + 1 == self.width)
        {
            return;
        }
        let complete_lines = match head.rsplit_once('\n') {
            Some((complete_lines, _)) => complete_lines,
            None => head,
        };
        let mut row = Row::default();
        let mut row_numbers = hashbrown::HashSet::new();
        let mut has_row_names = true;
        for text in complete_lines.lines() {
            row.split_line(text, self.separator);
            if row.is_open() || row.iter_cells(text).all(str::is_empty) {
                continue;
            }
            if row.len() != self.width + 1 {
                return;
            }
            // R's `write.table` omits the name of the first column, which numbers the rows.
            has_row_names &= row
                .get_cell(text, 0)
                .parse::<u64>()
                .is_ok_and(|number| row_numbers.insert(number));
        }
        self.width += usize::from(!has_row_names);
    }

    fn validate_columns(self, options: &Reading) -> Result<Self, Error> {
        let names: Vec<&str> = self.names.iter().map(String::as_str).collect();
        let missing = self.fields.find_missing_flags(options);
        if !missing.is_empty() {
            return Err(build_missing_field_error(
                &missing, &names, "column", self.line,
            ));
        }
        for index in self.fields.iterate_key_indexes() {
            if names.iter().filter(|name| **name == names[index]).count() > 1 {
                let message = format!("two columns are named `{}`; rename one", names[index]);
                return Err(Error::at(self.line, message));
            }
        }
        Ok(self)
    }

    /// Whether the row holds data. Blank rows do not, nor does a repeated header, as in files that
    /// were concatenated.
    #[inline(always)]
    pub(super) fn is_data_row(&self, row: &Row, line: Line<'_>) -> Result<bool, Error> {
        let event = self.fields.event.first().map_or(0, |column| column.index);
        let name = row.get_cell(line.text, event);
        // One cell identifies the usual row.
        if row.len() == self.width && !name.is_empty() && !name.ends_with(&self.names[event]) {
            return Ok(true);
        }
        self.classify_unusual_row(row, line)
    }

    #[cold]
    fn classify_unusual_row(&self, row: &Row, line: Line<'_>) -> Result<bool, Error> {
        let cells = || row.iter_cells(line.text);
        let is_name = |(cell, name): (&str, &String)| cell.trim_start_matches('\u{feff}') == name;
        let is_type_comment = row.len() == 1
            && line
                .text
                .trim_start_matches('\u{feff}')
                .starts_with("#TYPE ");
        if cells().all(str::is_empty) || cells().zip(&self.names).all(is_name) || is_type_comment {
            return Ok(false);
        }
        let width = self.names.len();
        if row.len() >= width
            && cells()
                .skip(self.width.max(self.cell_count))
                .all(str::is_empty)
        {
            return Ok(true);
        }
        let advice = if row.len() < width {
            "complete the row, or remove it"
        } else {
            "put quotes around a cell that contains the separator, or name every column"
        };
        let found = format_count(row.len(), "field");
        let message = format!("the row has {found}, but the header has {width}; {advice}");
        Err(Error::at(line.number, message))
    }

    /// Whether `text` is a complete row with an id and an event when its quotes are literal.
    pub(super) fn is_unquoted_row(&self, text: &str) -> bool {
        let cells: Vec<&str> = text.split(char::from(self.separator)).collect();
        cells.len() == self.width
            && self
                .fields
                .iterate_key_indexes()
                .all(|index| !cells[index].is_empty())
    }
}
