//! Learns a state machine from recorded traces, by merging the states of their prefix tree.
//!
//! ```
//! use state_merge::automata_core::{Label, Sample};
//! use state_merge::{Config, Method, learn};
//!
//! // A door must be closed as often as it is opened.
//! let mut sample = Sample::new();
//! for trace in ["", "open close", "open close open close"] {
//!     sample.add_word(trace.split_whitespace(), Label::Positive);
//! }
//! for trace in ["open", "close", "open open", "open open close", "open close close"] {
//!     sample.add_word(trace.split_whitespace(), Label::Negative);
//! }
//!
//! let machine = learn(&sample, &Config::from(Method::Edsm), &mut ())?.model.machine;
//! assert!(machine.accepts(["open", "close"].repeat(10)));
//! assert!(!machine.accepts(["open", "close", "open"]));
//! # Ok::<(), state_merge::Error>(())
//! ```
//!
//! The default, [`Method::Auto`], searches for the machine with the minimum description length, and
//! reports its estimated accuracy in [`Learned::estimate`].
//!
//! The methods use the red-blue framework. Red states are those of the result, their other children
//! are blue, and each round either promotes a blue state to red or merges it into a red state. To
//! use your own heuristic, implement [`Scorer`] and call [`learn_with`].

mod auto;
mod bounds;
mod config;
mod cross_validation;
mod engine;
mod error;
mod event_sets;
mod exact;
mod explain;
mod greedy;
mod learn;
mod learned;
mod method;
mod mutants;
mod rules;
mod scores;
mod stochastic;
mod strategy;
mod summary;
mod tails;
mod training_set;

pub use automata_core;
pub use bounds::Bounds;
pub use config::{Config, MethodSettings, Score, UnusedSetting};
pub use engine::{Counting, Counts, Join, Scorer, State, TreeSize};
pub use error::Error;
pub use greedy::learn_with;
pub use learn::learn;
pub use learned::{Estimate, FalseAlarms, Learned, Noise};
pub use method::Method;
pub use scores::{Alergia, BayesFactor, SharedLabels, StatesEliminated};
pub use stochastic::{LearnedStochastic, StochasticLearningSummary, learn_stochastic};
pub use strategy::Strategy;
pub use summary::{MislabelledTrace, Summary};
