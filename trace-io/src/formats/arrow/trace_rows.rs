//! Tables with one trace in each row, whose columns are named like the keys of JSON Lines.

use arrow_array::{ArrayRef, RecordBatch};
use automata_core::{Label, Reading, Symbol, Trace};

use super::cells::{create_cell_writer, split_lists};
use super::list_reader::ListReader;
use super::{build_missing_column_error, list_column_names};
use crate::fields::{FieldRoles, LabelReader, parse_count_field};
use crate::formats::jsonl::check_lengths;
use crate::{Error, Sink};

/// The role and the schema index of each column that is read. The events are first.
pub(super) struct TraceRows(Vec<(&'static str, usize)>);

impl TraceRows {
    /// Assigns roles to the columns of `head`, or returns `None` if its events are not lists.
    pub(super) fn new(head: &RecordBatch, sink: &mut Sink<'_>) -> Result<Option<Self>, Error> {
        let names = list_column_names(head);
        let roles = FieldRoles::find_fields(&names, &sink.options)?;
        let find_column = |name: &str| names.iter().position(|other| *other == name);
        let is_list = |index: &usize| split_lists(head.column(*index).as_ref()).is_some();
        let options = sink.get_options();
        let events = match &roles.event[..] {
            [column] => Some(column.index).filter(is_list),
            _ => None,
        };
        let find_default_list =
            |name| find_column(name).filter(|index| options.event.is_empty() && is_list(index));
        let mut columns = match (
            events.or_else(|| find_default_list("events")),
            find_default_list("inputs").zip(find_default_list("outputs")),
        ) {
            (Some(events), _) => vec![("event", events)],
            (None, Some((inputs, outputs))) => vec![("event", inputs), ("output", outputs)],
            (None, None) => return Ok(None),
        };
        let mut missing_flags = roles.find_missing_flags(&Reading {
            trace_per_file: options.trace_id.is_none(),
            time: None,
            ..options.clone()
        });
        missing_flags.retain(|flag| *flag != "--event");
        if !missing_flags.is_empty() {
            return Err(build_missing_column_error(&missing_flags, &names));
        }
        for (role, index, default_name) in [
            ("trace id", roles.trace.map(|column| column.index), "id"),
            ("label", roles.label, "label"),
            ("count", roles.count, "count"),
        ] {
            let index = index.or_else(|| find_column(default_name));
            let index = index.filter(|&index| index != columns[0].1);
            columns.extend(index.map(|index| (role, index)));
        }
        let fields = (columns.iter()).map(|&(role, index)| (role, names[index].to_owned()));
        sink.report.set_source_fields(fields.collect());
        Ok(Some(Self(columns)))
    }

    /// The schema indexes of the columns that [`TraceRows::read_rows`] receives, in order.
    pub(super) fn list_column_indexes(&self) -> Vec<usize> {
        self.0.iter().map(|&(_, index)| index).collect()
    }

    /// The number of leading columns that contain lists.
    pub(super) fn count_list_columns(&self) -> usize {
        1 + usize::from(self.0.iter().any(|&(role, _)| role == "output"))
    }

    pub(super) fn read_rows(
        &self,
        columns: &[ArrayRef],
        first_line: u64,
        labels: &mut LabelReader,
        sink: &mut Sink<'_>,
    ) -> Result<(), Error> {
        let find_column = |role: &str| {
            let position = self.0.iter().position(|column| column.0 == role)?;
            Some(columns[position].as_ref())
        };
        let mut list_readers = ["event", "output"].map(|role| ListReader::new(find_column(role)?));
        let writers = ["trace id", "label", "count"]
            .map(|role| find_column(role).and_then(create_cell_writer));
        let mut symbols: [Vec<Symbol>; 2] = Default::default();
        let mut cells: [String; 3] = Default::default();
        for (row, line) in (0..columns[0].len()).zip(first_line..) {
            for (list_index, reader) in list_readers.iter_mut().flatten().enumerate() {
                reader.read_symbols(
                    row,
                    line,
                    &mut symbols[list_index],
                    |name| match list_index {
                        0 => sink.intern_event(name),
                        _ => sink.intern_output(name),
                    },
                )?;
            }
            if list_readers[1].is_some() {
                check_lengths(symbols[0].len(), symbols[1].len(), line)?;
            }
            for (writer, cell) in writers.iter().zip(&mut cells) {
                cell.clear();
                if let Some(write_cell) = writer {
                    write_cell(row, cell);
                }
            }
            let [id, label, count] = cells.each_ref().map(|cell| cell.trim_ascii());
            sink.add_trace(Trace {
                id: Some(id).filter(|id| !id.is_empty()),
                outputs: &symbols[1],
                label: match (&writers[1], label) {
                    (None, _) => Label::Positive,
                    (Some(_), "") => Label::Unknown,
                    (Some(_), label) => labels.read(label, line)?,
                },
                count: match writers[2] {
                    None => 1,
                    Some(_) => parse_count_field(count, line)?,
                },
                origin: sink.get_origin(line),
                ..Trace::new(&symbols[0], Label::Positive)
            })?;
        }
        Ok(())
    }
}
