//! Differences between the training traces of two models.
//!
//! Events and pairs of consecutive events are compared, so the models' states need not correspond.
//! Each likelihood-ratio test treats traces as independent, but not the steps within a trace.

mod hypothesis_tests;
mod profile;
mod report;

pub(crate) use hypothesis_tests::{compute_min_statistic, compute_proportion_statistic};
pub use report::{Behaviour, Drift, DriftChange, DriftMeasure, ExclusiveBehaviour};
