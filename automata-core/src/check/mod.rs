//! Checking traces against a model, and explaining the failures.
//!
//! ```
//! use automata_core::check::Checker;
//! use automata_core::{Label, Model, PrefixTree, Sample};
//!
//! let mut training = Sample::new();
//! training.add_word(["open", "close"], Label::Positive);
//! let model = Model::new(&PrefixTree::new(&training)?.to_machine());
//!
//! let mut today = Sample::new();
//! today.add_word(["open", "open"], Label::Positive);
//! let mut checker = Checker::new(&model);
//! let failure = checker.check(&today.names, &today.get_trace(0)).expect("it opens twice");
//! let explanation = checker.explain(&today.names, failure.cause);
//! assert_eq!(explanation.sentence, "saw `open` in state s1, expected `close`");
//! # Ok::<(), automata_core::SampleError>(())
//! ```

mod checker;
mod confusion_matrix;
mod coverage;
mod evaluation;
mod explain;
mod failure_limit;
mod findings;
mod follow;
mod idle;
mod junit;
mod monitor;
mod partial;
mod repair;
mod report;
mod resolved_finding;
mod retired;
mod rule_index;
mod rule_tables;
mod score;
mod session;
mod step_encoder;
mod totals;

pub use checker::{Cause, Checker, Failure};
pub use confusion_matrix::ConfusionMatrix;
pub use coverage::LowCoverage;
pub use evaluation::{EvalBatch, EvalReport, EvalSession, NoLabelledTraces};
pub use explain::{Explanation, FailureKind};
pub use failure_limit::FailureLimit;
pub use findings::{Finding, FindingGroup, Findings};
pub use follow::{Alert, FollowOptions, FollowSession};
pub use monitor::StreamMonitor;
pub use repair::{Edit, EditKind, Repair, RepairQuality, Repairer};
pub use report::{CauseSummary, CheckReport, CheckSummary};
pub use resolved_finding::ResolvedFinding;
pub use rule_index::RuleEvaluator;
pub use rule_tables::RuleTables;
pub use score::{
    LocatedEdit, RankedTrace, ScoreReport, ScoreRow, ScoreSession, ScoreSummary, TraceScore,
    TraceScorer,
};
pub use session::{CheckOptions, CheckSession};
pub use totals::CheckTotals;
