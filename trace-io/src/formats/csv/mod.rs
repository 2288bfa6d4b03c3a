//! Tables with one event a row.

mod header;
mod row;
mod sample;

use automata_core::Reading;

use super::json_records::{Record, RecordReader};
use crate::fields::LabelReader;
use crate::options::SourceOptions;
use crate::{Error, Format, Input, Line, Sink, limits};
use header::{Header, MAX_HEADER_LINES, SEPARATORS, create_unclosed_quote_error};
use row::Row;
pub(super) use sample::rank_trace_ids;

pub(super) struct Csv;

impl Format for Csv {
    fn name(&self) -> &str {
        "csv"
    }

    fn extensions(&self) -> &[&str] {
        &["csv", "tsv", "tab", "psv"]
    }

    fn recognise(&self, head: &str, options: &Reading) -> bool {
        let options = SourceOptions::from_readings(Reading::default(), options.clone());
        let is_header = |header: &Header| {
            header.names.len() > 1 && header.fields.has_required_fields(&options.hints)
        };
        let lines = head.lines().take(MAX_HEADER_LINES);
        (lines.filter(|text| text.bytes().any(|byte| SEPARATORS.contains(&byte)))).any(|text| {
            // An error means that a selector names one of the columns. Reading will report it.
            Header::parse_candidates(Line { number: 0, text }, &options)
                .map_or(true, |headers| headers.iter().any(is_header))
        }) || sample::is_table_without_trace_id(head, &options)
    }

    fn read(&self, input: &mut Input<'_>, sink: &mut Sink<'_>) -> Result<(), Error> {
        let mut table = Table {
            header: Header::find_header(input, &sink.options)?,
            row: Row::default(),
            labels: LabelReader::default(),
            records: RecordReader::default(),
            is_settled: false,
        };
        let separator = table.header.separator;
        let mut number = 0;
        // The first line of the open row, while that may be a whole row with a literal quote.
        let mut ambiguous_line: Option<String> = None;
        while let Some(line) = input.next_line()? {
            if let Some(text) = ambiguous_line.take_if(|_| !line.text.is_empty())
                && table.header.is_unquoted_row(line.text)
            {
                table.resolve_open_quote(
                    Line {
                        number,
                        text: &text,
                    },
                    sink,
                )?;
            }
            // In a live read, a row that was cut off inside quotes must not absorb all later rows.
            if table.row.is_open() && sink.live.is_some() && table.header.is_unquoted_row(line.text)
            {
                table.row = Row::default();
                sink.recover_from(create_unclosed_quote_error(number))?;
            }
            let is_first_line = !table.row.is_open();
            if is_first_line {
                number = line.number;
            }
            table.row.split_line(line.text, separator);
            // In a tab-separated row, literal quotes in two cells look like one quoted cell.
            if table.row.len() < table.header.width
                && separator == b'\t'
                && is_first_line
                && !table.row.is_open()
                && table.header.is_unquoted_row(line.text)
            {
                table.row.split_literally(line.text, separator);
            }
            if !table.row.is_open() {
                if let Err(error) = table.read_row(Line { number, ..line }, sink) {
                    sink.recover_from(error)?;
                }
            } else if table.row.get_buffered_byte_count() > limits::MAX_RECORD_BYTES {
                break;
            } else if is_first_line && table.header.is_unquoted_row(line.text) {
                ambiguous_line = Some(line.text.to_owned());
            }
        }
        if let Some(text) = &ambiguous_line {
            table.resolve_open_quote(Line { number, text }, sink)?;
        }
        if table.row.is_open() {
            return Err(create_unclosed_quote_error(number));
        }
        table.labels.report_ambiguous_labels(sink);
        table.records.finish_records(sink)
    }
}

struct Table {
    header: Header,
    row: Row,
    labels: LabelReader,
    /// Reads the rows if the header has a JSON column.
    records: RecordReader,
    is_settled: bool,
}

impl Table {
    /// Reads `self.row`, which was split from `line`.
    #[inline(always)]
    fn read_row(&mut self, line: Line<'_>, sink: &mut Sink<'_>) -> Result<(), Error> {
        let Self {
            header,
            row,
            labels,
            records,
            is_settled: are_roles_resolved,
        } = self;
        if !header.is_data_row(row, line)? {
            return Ok(());
        }
        if let Some(index) = header.json_column {
            let record = Record::from_row(&header.names, row.iter_cells(line.text), index);
            return records.read(&record, line, labels, sink);
        }
        if !std::mem::replace(are_roles_resolved, true) {
            let names: Vec<&str> = header.names.iter().map(String::as_str).collect();
            let cells: Vec<&str> = row.iter_cells(line.text).collect();
            header
                .fields
                .resolve_from_first_row(&names, &cells, line.number, sink);
        }
        if !(header.fields).read(
            |index| row.get_cell(line.text, index),
            line.number,
            labels,
            sink,
        )? {
            sink.unmatched(line);
        }
        Ok(())
    }

    /// Handles a quote that `line` leaves open although it and the next line are complete rows.
    /// Tab-separated files are often written without quoting, so there the quote is literal.
    #[cold]
    fn resolve_open_quote(&mut self, line: Line<'_>, sink: &mut Sink<'_>) -> Result<(), Error> {
        if self.header.separator == b'\t' {
            self.row.split_literally(line.text, b'\t');
            return self.read_row(line, sink);
        }
        let message = "a quoted cell starts here and includes the next line, which looks like a \
                       row; if the quote is part of the text, quote the cell and double it";
        sink.add_warning(Some(line.number), message);
        Ok(())
    }
}
