//! Stochastic Mealy machines: each state and input has a distribution over outputs, and the output
//! determines the next state. Markov decision processes, Markov chains and observably
//! nondeterministic machines are all of this kind.
//!
//! ```
//! use automata_core::stochastic::{AnyModel, Simulator};
//!
//! let dot = r#"digraph { s0 -> s0 [label="send/ok:0.9"]; s0 -> s0 [label="send/lost:0.1"] }"#;
//! let AnyModel::Stochastic(model) = AnyModel::parse(dot, None)? else { unreachable!() };
//! let send = model.machine.get_inputs().get_symbol("send").unwrap();
//!
//! let mut simulator = Simulator::new(&model.machine, 7);
//! assert!(simulator.apply_input(send).is_some());
//! assert!(model.machine.to_support().machine.accepts(["send / lost", "send / ok"]));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod builder;
mod estimate;
mod machine;
mod merging;
mod model;
mod pooling;
mod simulator;
mod support;

pub use builder::{StochasticBuildError, StochasticBuilder};
pub use estimate::{ConfidenceInterval, estimate_unseen_probability};
pub use machine::{StochasticMachine, StochasticTransition};
pub use merging::FrequencyTree;
pub use model::{AnyKind, AnyModel, StochasticModel};
pub use simulator::Simulator;
pub use support::Support;
