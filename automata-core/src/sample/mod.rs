//! Traces, samples of traces, and their prefix tree.

mod definition;
mod durations;
mod prefix_tree;
mod trace;

pub use definition::{Sample, SampleError};
pub(crate) use durations::WeightedRow;
pub use prefix_tree::{NodeId, PrefixTree};
pub use trace::{Label, Names, Origin, Trace};
