//! Statistical comparison of a stochastic model with another model, or with a system's runs.

mod conformance;
mod diff;
mod difference;

pub use conformance::{ConformanceMonitor, StochasticConformance};
pub use diff::{ProductTooLarge, StochasticDiff};
pub use difference::{DifferenceKind, StochasticDifference};
