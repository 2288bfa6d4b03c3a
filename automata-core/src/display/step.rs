//! The text of a [`Step`].

use std::fmt;

use crate::Step;

impl Step {
    /// Returns one sentence that describes the step and its reason.
    pub fn format_summary(&self) -> String {
        match self {
            Step::Merge(step) => step.format_summary(),
            Step::Table(step) => step.format_summary(),
        }
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Step::Merge(step) => step.fmt(f),
            Step::Table(step) => step.fmt(f),
        }
    }
}
