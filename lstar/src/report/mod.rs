//! The results of a run as saved models, serialisable summaries and sentences.

mod introduction;
mod model;
mod summary;
mod text;

pub use self::model::{build_unfinished_model, is_unfinished_model};
pub use self::summary::{ConformanceSummary, LearningSummary, RunSummary, VerdictKind};
pub use self::text::{describe_cost, describe_failure, describe_verdict};
