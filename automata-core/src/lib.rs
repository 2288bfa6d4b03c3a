//! The types that every part of statelearn shares: samples of traces, the prefix tree, and one
//! [`Machine`] for DFAs, Moore and Mealy machines, with minimisation, equivalence and model files.
//!
//! ```
//! use automata_core::{Label, Model, PrefixTree, Sample};
//!
//! let mut sample = Sample::new();
//! sample.add_word(["open", "close"], Label::Positive);
//! sample.add_word(["open", "read", "close"], Label::Positive);
//!
//! // The tree has a branch for each trace, and minimisation merges their common suffixes.
//! let tree = PrefixTree::new(&sample)?.to_machine();
//! let machine = tree.minimized();
//! assert_eq!((tree.state_count(), machine.state_count()), (5, 4));
//! assert!(machine.accepts(["open", "read", "close"]));
//! assert_eq!(machine.difference(&tree)?, None);
//!
//! let model = Model::new(&machine);
//! assert_eq!(Model::from_dot(&model.to_dot(), None)?, model);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod alphabet;
pub mod analysis;
pub mod check;
pub mod display;
pub mod drift;
#[cfg(feature = "files")]
pub mod files;
mod formats;
mod machine;
mod model;
mod observer;
mod sample;
pub mod steps;
pub mod stochastic;
pub mod text;
pub mod timing;

pub use alphabet::{Alphabet, Symbol};
pub use formats::{FORMAT_VERSION, ParseError};
pub use machine::{
    BuildError, Difference, Kind, KindMismatch, Machine, MachineBuilder, StateId, Transition,
};
pub use model::{
    Constraint, Counts, DateOrder, Frequencies, Lifecycle, Model, NamingVersion, Reading, Relation,
    Rule, RuleMonitor, Separation, ServiceNaming, SupportLabels,
};
pub use observer::{Observer, Progress};
pub use sample::{Label, Names, NodeId, Origin, PrefixTree, Sample, SampleError, Trace};
pub use steps::Step;
