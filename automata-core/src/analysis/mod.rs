//! Questions about the language of a whole model: its machine and its rules together.

mod comparison;
mod diff_report;
mod differences;
mod pair_graph;
#[cfg(feature = "properties")]
pub mod properties;
mod regex;
mod rule_product;
mod shared_inputs;
mod stochastic;
mod suite;
mod trace_search;
mod verification_report;

pub use comparison::ModelComparison;
pub use diff_report::DiffReport;
pub use differences::{DifferenceGroup, DifferenceList, OutputDifference};
pub use regex::RegexError;
pub use shared_inputs::{NoSharedInputs, find_shared_inputs, intersect_inputs};
pub use stochastic::{
    ConformanceMonitor, DifferenceKind, ProductTooLarge, StochasticConformance, StochasticDiff,
    StochasticDifference,
};
pub use suite::{SuiteMethod, SuiteSummary, SuiteTooLarge, TestCase, TestSuite};
pub use verification_report::{BoundedProbability, PropertyResult, VerificationReport, Witness};
