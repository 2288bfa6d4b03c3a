//! The step events that learners send to an [`Observer`](crate::Observer) that enables step
//! reporting.
//!
//! A step owns its data and has its symbols resolved to names, so it can outlive the learner's
//! state. Its `Display` output is the text explanation.

mod introduction;
mod merge;
mod table;
mod word;

pub use introduction::Introduction;
pub use merge::*;
pub use table::*;
pub use word::Word;

/// One step of a learner.
#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    /// A step of learning from traces.
    Merge(MergeStep),
    /// A step of learning by queries.
    Table(TableStep),
}
