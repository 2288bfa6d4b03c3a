//! Learning a stochastic machine by merging the states of a frequency prefix tree. Passive and
//! active learning share this procedure.

mod comparison;
mod graph;
mod priors;
mod red_blue;
mod tree;

pub use tree::FrequencyTree;
