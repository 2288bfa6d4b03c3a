//! Parquet files, of which only the columns that have a role are decoded in full.

use std::fmt::Display;
use std::fs::File;

use automata_core::Reading;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder,
};

use super::{PARQUET, ROWS_PER_SLICE, TableReader};
use crate::{Error, Format, Input, Sink};

/// Registers the format's name and extension. A regular Parquet file is identified by its magic
/// number and passed to [`read_parquet_file`], so this receives only invalid sources.
pub(crate) struct Parquet;

impl Format for Parquet {
    fn name(&self) -> &str {
        PARQUET
    }

    fn extensions(&self) -> &[&str] {
        &["parquet"]
    }

    fn recognise(&self, _head: &str, _options: &Reading) -> bool {
        false
    }

    fn read(&self, _input: &mut Input<'_>, _sink: &mut Sink<'_>) -> Result<(), Error> {
        Err(Error::new(
            "this is not a Parquet file; name its format with --format",
        ))
    }
}

fn convert_error(error: impl Display) -> Error {
    Error::new(format!("cannot read the Parquet file: {error}"))
}

/// Reads all of `file` into `sink`. `on_progress` receives an estimate of the bytes read.
pub(crate) fn read_parquet_file(
    file: &File,
    on_progress: &dyn Fn(u64) -> Result<(), Error>,
    sink: &mut Sink<'_>,
) -> Result<(), Error> {
    // Without the writer's Arrow schema, a categorical column is decoded as plain strings.
    let options = ArrowReaderOptions::new().with_skip_arrow_metadata(true);
    let metadata = ArrowReaderMetadata::load(file, options).map_err(convert_error)?;
    let open_reader = |projection| {
        let file = file.try_clone().map_err(convert_error)?;
        ParquetRecordBatchReaderBuilder::new_with_metadata(file, metadata.clone())
            .with_batch_size(ROWS_PER_SLICE)
            .with_projection(projection)
            .build()
            .map_err(convert_error)
    };
    let head = open_reader(ProjectionMask::all())?.next().transpose();
    let Some(head) = head
        .map_err(convert_error)?
        .filter(|head| head.num_rows() > 0)
    else {
        return Ok(());
    };
    let mut reader = TableReader::new(&head, sink)?;
    drop(head);

    let mut projected_indexes = reader.column_indexes.clone();
    projected_indexes.sort_unstable();
    projected_indexes.dedup();
    let projection = ProjectionMask::roots(metadata.parquet_schema(), projected_indexes.clone());
    let total_row_count = metadata.metadata().file_metadata().num_rows().max(1);
    let bytes_per_row =
        file.metadata().map_err(convert_error)?.len() as f64 / total_row_count as f64;
    for batch in open_reader(projection)? {
        let batch = batch.map_err(convert_error)?;
        let columns: Vec<_> = (reader.column_indexes.iter())
            .map(|index| projected_indexes.partition_point(|other| other < index))
            .map(|position| batch.column(position).clone())
            .collect();
        reader.read_rows(&columns, sink)?;
        on_progress((reader.row_count as f64 * bytes_per_row) as u64)?;
    }
    reader.labels.report_ambiguous_labels(sink);
    Ok(())
}
