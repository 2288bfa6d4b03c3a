//! Tables with one event in each row, which are read by the same [`FieldRoles`] as CSV.

use arrow_array::{ArrayRef, RecordBatch};
use arrow_schema::DataType;

use super::cells::{create_cell_writer, create_time_reader};
use super::{OPTIONS_FORMAT, build_missing_column_error, format_row, list_column_names};
use crate::fields::{FieldRoles, LabelReader};
use crate::formats::trace_id::apply_detected_trace_id;
use crate::options::SourceOptions;
use crate::trace_id::{Ranking, RecordSample, SAMPLE_BYTES};
use crate::{Error, Line, Sink};

pub(super) struct EventRows {
    roles: FieldRoles,
    /// The schema indexes of the columns that are read as text.
    text_indexes: Vec<usize>,
    /// The schema index of the time column, if its type makes parsing unnecessary.
    timestamp_index: Option<usize>,
    column_count: usize,
}

impl EventRows {
    /// Assigns roles to the columns of `head`, which contains the first rows of the table.
    pub(super) fn new(head: &RecordBatch, sink: &mut Sink<'_>) -> Result<Self, Error> {
        let names = list_column_names(head);
        let rejected_candidates = match sink.options.hints.naming {
            None => apply_detected_trace_id(OPTIONS_FORMAT, sink, |sink| {
                Ok(rank_trace_ids(head, &sink.options))
            })?,
            // A model's traces must not be compared with traces that another column delimits.
            Some(_) => None,
        };
        let mut roles = FieldRoles::find_fields(&names, &sink.options)?;
        let missing_flags = roles.find_missing_flags(sink.get_options());
        if !missing_flags.is_empty() {
            let error = build_missing_column_error(&missing_flags, &names);
            return Err(match rejected_candidates {
                Some(candidates) => candidates.append_candidates(error),
                None => error,
            });
        }
        for name in roles.iterate_key_indexes().map(|index| names[index]) {
            if names.iter().filter(|other| **other == name).count() > 1 {
                return Err(Error::new(format!(
                    "two columns are named `{name}`; rename one"
                )));
            }
        }
        let cells = format_row(head, 0);
        let cells: Vec<&str> = cells.iter().map(String::as_str).collect();
        roles.resolve_from_first_row(&names, &cells, 1, sink);
        let timestamp_index = roles.take_time_field_if(|index| {
            matches!(head.column(index).data_type(), DataType::Timestamp(..))
        });
        Ok(Self {
            text_indexes: (0..names.len())
                .filter(|&index| roles.is_field_read(index))
                .collect(),
            timestamp_index: timestamp_index.filter(|_| !sink.keeps_order()),
            column_count: names.len(),
            roles,
        })
    }

    /// The schema indexes of the columns that [`EventRows::read_rows`] receives, in order.
    pub(super) fn list_column_indexes(&self) -> Vec<usize> {
        let text_indexes = self.text_indexes.iter().copied();
        text_indexes.chain(self.timestamp_index).collect()
    }

    pub(super) fn read_rows(
        &self,
        columns: &[ArrayRef],
        first_line: u64,
        labels: &mut LabelReader,
        sink: &mut Sink<'_>,
    ) -> Result<(), Error> {
        let (text_columns, time_column) = columns.split_at(self.text_indexes.len());
        let writers: Vec<_> = (text_columns.iter())
            .filter_map(|column| create_cell_writer(column.as_ref()))
            .collect();
        let time_column = time_column.first();
        let read_time = time_column.and_then(|column| create_time_reader(column.as_ref()));
        let is_zoned = time_column
            .is_some_and(|column| matches!(column.data_type(), DataType::Timestamp(_, Some(_))));
        let (mut text, mut ranges) = (String::new(), vec![0..0; self.column_count]);
        for (row, number) in (0..columns[0].len()).zip(first_line..) {
            text.clear();
            for (write_cell, &index) in writers.iter().zip(&self.text_indexes) {
                let start = text.len();
                write_cell(row, &mut text);
                ranges[index] = start..text.len();
                text.push(',');
            }
            let time = (read_time.as_ref())
                .and_then(|read_time| read_time(row))
                .and_then(|nanos| sink.timestamp_parser.convert_instant(nanos, is_zoned));
            let get_cell = |index: usize| text[ranges[index].clone()].trim_ascii();
            if !(self.roles).read_timed_row(get_cell, time, number, labels, sink)?
                && text.len() > writers.len()
            {
                let text = &text[..text.len() - 1];
                sink.unmatched(Line { number, text });
            }
        }
        Ok(())
    }
}

/// Ranks the columns of `head`. Returns `None` if the table needs no detected trace id.
fn rank_trace_ids(head: &RecordBatch, options: &SourceOptions) -> Option<Ranking> {
    let names = list_column_names(head);
    let (mut sample, mut byte_count) = (RecordSample::default(), 0);
    for row in 0..head.num_rows() {
        let cells = format_row(head, row);
        let cells: Vec<&str> = cells.iter().map(String::as_str).collect();
        sample.add_record(&names, &cells, options)?;
        byte_count += cells.iter().map(|cell| cell.len() + 1).sum::<usize>();
        if byte_count > SAMPLE_BYTES {
            break;
        }
    }
    sample.rank_fields()
}
