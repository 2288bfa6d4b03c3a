//! The trace sources that Python passes: paths, bytes and Arrow tables.

use std::path::{Path, PathBuf};

use arrow_array::ffi_stream::RecordBatchStreamReader;
use arrow_array::{RecordBatchIterator, RecordBatchReader};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyCapsule};
use trace_io::{Report, Source};

use crate::error::convert_error;
use crate::monitor::Monitor;
use crate::trace_list::TraceTable;

/// The name and the content of each source.
pub(crate) type SourceArguments<'py> = Vec<(String, Bound<'py, PyAny>)>;

/// A [`Source`] that can be sent to another thread.
pub(crate) enum DataSource {
    Path(PathBuf),
    Bytes(String, Vec<u8>),
    Table(String, Box<dyn RecordBatchReader + Send>),
}

impl DataSource {
    pub(crate) fn extract_sources(arguments: SourceArguments<'_>) -> PyResult<Vec<Self>> {
        let extract_source = |(name, content): (String, Bound<'_, PyAny>)| {
            if let Ok(capsule) = content.cast::<PyCapsule>() {
                Ok(Self::Table(name, Box::new(import_stream(capsule)?)))
            } else if let Ok(table) = content.cast::<TraceTable>() {
                let batch = &table.get().0;
                let batches = RecordBatchIterator::new([Ok(batch.clone())], batch.schema());
                Ok(Self::Table(name, Box::new(batches)))
            } else if let Ok(bytes) = content.cast::<PyBytes>() {
                Ok(Self::Bytes(name, bytes.as_bytes().to_vec()))
            } else {
                content.extract::<PathBuf>().map(Self::Path)
            }
        };
        arguments.into_iter().map(extract_source).collect()
    }

    pub(crate) fn get_path(&self) -> Option<&Path> {
        match self {
            Self::Path(path) => Some(path),
            Self::Bytes(..) | Self::Table(..) => None,
        }
    }

    pub(crate) fn into_source(self) -> Source {
        match self {
            Self::Path(path) => Source::path(path),
            Self::Bytes(name, bytes) => Source::bytes(name, bytes),
            Self::Table(name, batches) => Source::from_record_batches(name, batches),
        }
    }
}

/// Takes ownership of the stream in `capsule`, the result of `__arrow_c_stream__`.
#[expect(unsafe_code, reason = "the Arrow C stream interface passes a pointer")]
fn import_stream(capsule: &Bound<'_, PyCapsule>) -> PyResult<RecordBatchStreamReader> {
    let pointer = capsule.pointer_checked(Some(c"arrow_array_stream"))?;
    // SAFETY: The Arrow PyCapsule interface requires a capsule with this name to point to a valid
    // `ArrowArrayStream`. `from_raw` moves it out, and leaves a released stream in the capsule.
    unsafe { RecordBatchStreamReader::from_raw(pointer.as_ptr().cast()) }.map_err(convert_error)
}

/// Forwards a detected trace id and the warnings of `report`.
pub(crate) fn forward_warnings(report: &Report, monitor: &Monitor) {
    monitor.add_warnings(report.detected_trace_id.iter().map(ToString::to_string));
    monitor.add_warnings(report.format_warnings());
}
