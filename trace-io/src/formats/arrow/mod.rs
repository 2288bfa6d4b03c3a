//! Arrow record batches, from memory or from a Parquet file. Row numbers serve as line numbers.

mod cells;
mod event_rows;
mod list_reader;
mod parquet_file;
mod trace_rows;

use arrow_array::{ArrayRef, RecordBatch, RecordBatchReader};

use crate::fields::{LabelReader, build_missing_field_error};
use crate::{Error, Sink};
use cells::{create_cell_writer, split_lists};
use event_rows::EventRows;
pub(crate) use parquet_file::{Parquet, read_parquet_file};
use trace_rows::TraceRows;

/// The format name under which options are saved, so that they apply to a table in any encoding.
const OPTIONS_FORMAT: &str = "csv";
pub(crate) const ARROW: &str = "arrow";
pub(crate) const PARQUET: &str = "parquet";

/// The number of rows between two progress reports.
const ROWS_PER_SLICE: usize = 16_384;

/// The format name under which the options of a source in `format` are saved.
pub(crate) fn get_options_format(format: &str) -> &str {
    match format {
        ARROW | PARQUET => OPTIONS_FORMAT,
        _ => format,
    }
}

enum RowLayout {
    Events(Box<EventRows>),
    Traces(TraceRows),
}

struct TableReader {
    layout: RowLayout,
    /// The schema indexes of the columns that `layout` reads.
    column_indexes: Vec<usize>,
    labels: LabelReader,
    row_count: u64,
}

impl TableReader {
    /// Creates the reader of a table whose first rows are `head`, which must not be empty.
    fn new(head: &RecordBatch, sink: &mut Sink<'_>) -> Result<Self, Error> {
        let (column_indexes, list_count, layout) = match TraceRows::new(head, sink)? {
            Some(rows) => (
                rows.list_column_indexes(),
                rows.count_list_columns(),
                RowLayout::Traces(rows),
            ),
            None => {
                let rows = Box::new(EventRows::new(head, sink)?);
                (rows.list_column_indexes(), 0, RowLayout::Events(rows))
            }
        };
        for (position, &index) in column_indexes.iter().enumerate() {
            let column = head.column(index).as_ref();
            let lists = split_lists(column).filter(|_| position < list_count);
            if create_cell_writer(lists.map_or(column, |(items, _)| items)).is_none() {
                return Err(Error::new(format!(
                    "column `{}` has the unsupported type {}; cast its values to strings",
                    head.schema_ref().field(index).name(),
                    column.data_type()
                )));
            }
        }
        Ok(Self {
            layout,
            column_indexes,
            labels: LabelReader::default(),
            row_count: 0,
        })
    }

    /// Reads the next rows, whose `columns` correspond to `column_indexes`.
    fn read_rows(&mut self, columns: &[ArrayRef], sink: &mut Sink<'_>) -> Result<(), Error> {
        let first_line = self.row_count + 1;
        self.row_count += columns[0].len() as u64;
        match &self.layout {
            RowLayout::Events(rows) => rows.read_rows(columns, first_line, &mut self.labels, sink),
            RowLayout::Traces(rows) => rows.read_rows(columns, first_line, &mut self.labels, sink),
        }
    }
}

/// Reads all of `batches` into `sink`. `on_progress` receives an estimate of the bytes read.
pub(crate) fn read_record_batches(
    batches: Box<dyn RecordBatchReader>,
    on_progress: &dyn Fn(u64) -> Result<(), Error>,
    sink: &mut Sink<'_>,
) -> Result<(), Error> {
    const BYTES_PER_CELL: u64 = 8;
    let mut reader: Option<TableReader> = None;
    for batch in batches {
        let batch = batch.map_err(|error| Error::new(format!("cannot read the table: {error}")))?;
        for offset in (0..batch.num_rows()).step_by(ROWS_PER_SLICE) {
            let slice = batch.slice(offset, ROWS_PER_SLICE.min(batch.num_rows() - offset));
            let reader = match &mut reader {
                Some(reader) => reader,
                None => reader.insert(TableReader::new(&slice, sink)?),
            };
            let columns: Vec<_> = (reader.column_indexes.iter())
                .map(|&index| slice.column(index).clone())
                .collect();
            reader.read_rows(&columns, sink)?;
            on_progress(reader.row_count * columns.len() as u64 * BYTES_PER_CELL)?;
        }
    }
    if let Some(reader) = reader {
        reader.labels.report_ambiguous_labels(sink);
    }
    Ok(())
}

fn list_column_names(batch: &RecordBatch) -> Vec<&str> {
    let fields = batch.schema_ref().fields().iter();
    fields.map(|field| field.name().as_str()).collect()
}

/// The trimmed text of each cell in `row`. It is empty for an unsupported type.
fn format_row(batch: &RecordBatch, row: usize) -> Vec<String> {
    let format_cell = |column: &ArrayRef| {
        let mut text = String::new();
        if let Some(write_cell) = create_cell_writer(column.as_ref()) {
            write_cell(row, &mut text);
        }
        text.trim_ascii().to_owned()
    };
    batch.columns().iter().map(format_cell).collect()
}

/// Builds the error without a line number, since the column names are not a row.
fn build_missing_column_error(flags: &[&str], names: &[&str]) -> Error {
    let mut error = build_missing_field_error(flags, names, "column", 1);
    if let Error::Invalid(diagnostic) = &mut error {
        diagnostic.line = None;
    }
    error
}
