//! Detects the trace id of a source: the field that has many values, each on a few nearby lines.
//!
//! A format passes a sample of its lines or records. Each field, and each regular expression that
//! the text suggests, is a candidate, and is scored by the distribution of its values.

mod patterns;
mod ranking;
mod records;
mod scoring;
mod words;

pub(crate) use patterns::rank_log_patterns;
pub(crate) use ranking::Ranking;
pub use ranking::{TraceIdCandidate, TraceIdChoice};
pub(crate) use records::RecordSample;

/// The size of the sample. It must span many traces even if hundreds are concurrent.
pub(crate) const SAMPLE_BYTES: usize = 1 << 20;
