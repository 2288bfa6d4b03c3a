//! Active learning of stochastic systems.
//!
//! Every run is kept in one frequency prefix tree, whose states are merged into a hypothesis. The
//! hypothesis steers further runs toward the least certain estimates, and the tree is merged again.

mod conformance;
mod learn;
mod planner;
mod precision;
mod report;
mod resume;
mod sampler;
mod simulation;

pub use conformance::{StochasticConformanceReport, check_stochastic_conformance};
pub use learn::{learn_stochastic, learn_stochastic_and_save};
pub use precision::Precision;
pub use report::{LearnedStochastic, StochasticLearningSummary, TransitionEstimate};
