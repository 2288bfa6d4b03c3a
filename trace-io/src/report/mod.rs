//! What reading reports: counts, coverage and summaries.

pub(crate) mod coverage;
mod statistics;
mod summary;

pub use coverage::LowCoverage;
pub use statistics::{LineSummary, Report, SourceReport};
pub use summary::{TraceSummary, count_events, find_label_conflict};
