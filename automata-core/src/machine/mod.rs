//! The deterministic machine and its algorithms.

mod builder;
mod canonical;
mod definition;
mod equivalence;
mod minimize;
mod partition;
mod signatures;

pub use builder::{BuildError, MachineBuilder};
pub use definition::{Kind, Machine, StateId, Transition};
pub use equivalence::{Difference, KindMismatch};
