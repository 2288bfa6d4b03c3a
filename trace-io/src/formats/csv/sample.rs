//! Tables in which no column has a conventional name for a trace id.

use super::header::{Header, MAX_HEADER_LINES};
use super::row::Row;
use crate::Line;
use crate::formats::json_records::Record;
use crate::options::SourceOptions;
use crate::trace_id::{Ranking, RecordSample};

/// The best header among the first `line_count` lines of `text`. Returns it with the index of the
/// next line, unless it has no event column.
fn find_event_header(
    text: &str,
    line_count: usize,
    options: &SourceOptions,
) -> Option<(Header, usize)> {
    let mut best: Option<(Header, usize)> = None;
    for (index, text) in text.lines().take(line_count).enumerate() {
        for header in Header::parse_candidates(Line { number: 0, text }, options).ok()? {
            if header.fields.has_required_fields(&options.required) {
                return Some((header, index + 1));
            }
            if (best.as_ref()).is_none_or(|(best, _)| header.compute_rank() > best.compute_rank()) {
                best = Some((header, index + 1));
            }
        }
    }
    best.filter(|(header, _)| !header.fields.event.is_empty())
}

/// Whether `head` starts with a header that has an event column, followed by rows of its width.
pub(super) fn is_table_without_trace_id(head: &str, options: &SourceOptions) -> bool {
    const CHECKED_ROW_COUNT: usize = 3;
    let is_applicable = options.hints.trace_id.is_none() && options.hints.naming.is_none();
    let header = is_applicable.then(|| find_event_header(head, 1, options));
    header.flatten().is_some_and(|(header, _)| {
        let mut row = Row::default();
        let rows = head.lines().skip(1).take(CHECKED_ROW_COUNT).filter(|text| {
            row.split_line(text, header.separator);
            row.len() == header.width
        });
        header.width > 1 && rows.count() == CHECKED_ROW_COUNT
    })
}

/// Ranks the columns of the table in `text`. Returns `None` if it needs no detected trace id.
pub(in crate::formats) fn rank_trace_ids(text: &str, options: &SourceOptions) -> Option<Ranking> {
    let (header, first_row_index) = find_event_header(text, MAX_HEADER_LINES, options)?;
    let json_column = header.find_json_column(text);
    let names: Vec<&str> = header.names.iter().map(String::as_str).collect();
    let (mut sample, mut row) = (RecordSample::default(), Row::default());
    for line in text.lines().skip(first_row_index) {
        row.split_line(line, header.separator);
        if row.is_open() || row.len() < header.width {
            continue;
        }
        match json_column {
            Some(index) => Record::from_row(&header.names, row.iter_cells(line), index)
                .add_to_sample(&mut sample, options)?,
            None => {
                sample.add_record(&names, &row.iter_cells(line).collect::<Vec<_>>(), options)?
            }
        }
    }
    sample.rank_fields()
}
