//! The red-blue engine: a prefix tree that is folded in place, with an undo log.
//!
//! States keep their ids from the prefix tree, so a smaller id means a shallower state. Every node
//! except the root has one incoming edge in the tree. That edge is permanently identified by the
//! node's id, even after it has been moved or redirected.

mod breadth_first;
mod counts;
mod edges;
mod fold;
mod hypothesis;
mod initialize;
mod prefetch;
mod prefilter;
mod red_core;
mod scorer;
mod workers;

pub use counts::{Counting, Counts};
pub(crate) use fold::{EdgeMove, FoldVisitor, MergeError, NewBlueVisitor, NullScorer};
pub(crate) use hypothesis::{
    ACCEPTING, Checkpoint, Decision, Hypothesis, Id, NON_FINAL, REJECTING, ROOT, UNLABELLED,
};
pub(crate) use initialize::Labelling;
pub(crate) use prefilter::MergePrefilter;
pub(crate) use red_core::RedCore;
pub(crate) use scorer::can_reject_merges;
pub use scorer::{Join, Scorer, State, TreeSize};
pub(crate) use workers::{Worker, compute_worker_count, distribute_jobs};
