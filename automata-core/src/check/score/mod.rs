//! Ranking traces by their deviation from a model.

mod export;
mod probability;
mod report;
mod scorer;
mod session;

pub use report::{LocatedEdit, RankedTrace, ScoreReport, ScoreRow, ScoreSummary};
pub use scorer::{TraceScore, TraceScorer};
pub use session::ScoreSession;
