//! The built-in formats.

mod abbadingo;
pub(crate) mod arrow;
mod common;
mod csv;
mod document;
mod format;
mod jaeger;
mod json;
mod json_records;
mod jsonl;
mod lines;
mod otlp;
mod raw_log;
mod span_record;
mod strace;
mod trace_id;
mod xes;

use crate::options::RAW_LOG;

pub use format::Format;
pub(crate) use lines::LINES;
pub(crate) use raw_log::{has_log_syntax, has_timestamps, matches_saved_log};
pub(crate) use span_record::flush_spans;
pub(crate) use trace_id::detect_trace_id;

/// The built-in formats in detection order, the most specific first.
pub(crate) const BUILT_IN_FORMATS: [&dyn Format; 10] = [
    &arrow::Parquet,
    &xes::Xes,
    &otlp::Otlp,
    &jaeger::Jaeger,
    &jsonl::JsonLines,
    &abbadingo::Abbadingo,
    &strace::Strace,
    &csv::Csv,
    &raw_log::RawLog,
    &lines::Lines,
];

/// Whether detection of `format` is reliable, so that a source that it did not recognise is in
/// another format.
pub(crate) fn is_always_recognised(format: &str) -> bool {
    ["xes", "otlp", "jaeger", "jsonl", "csv"].contains(&format)
}

/// Whether the format has no header, so that reading can restart after an invalid line.
pub(crate) fn is_restartable(format: &str) -> bool {
    ["otlp", "jaeger", "jsonl", "strace", RAW_LOG].contains(&format)
}
