//! Temporal formulas and bug patterns, and their verification on a model. Requires the `properties`
//! feature.
//!
//! ```
//! use automata_core::Model;
//! use automata_core::analysis::properties::{Property, verify_model};
//!
//! let dot = r#"digraph { __start0 -> a; a -> b [label="login/ok"]; a -> a [label="read/data"];
//!              b -> b [label="read/data"] }"#;
//! let formula = r#"G(output == "data" -> O(input == "login"))"#;
//! let property = Property::from_formula("login first", formula)?;
//! let report = verify_model(&Model::from_dot(dot, None)?, &[property])?;
//! assert_eq!(report.results[0].witness.as_ref().unwrap().inputs, ["read"]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Both kinds of [`Property`] compile to a [`PropertyMonitor`], a deterministic automaton over
//! (input, output) steps. A witness is a shortest path in its product with the machine.

// Each module imports only from the modules before it.
mod error;

mod bdd;
mod monitor;

#[cfg(feature = "files")]
mod catalogue;
mod formula;
mod pattern_label;

mod formula_parser;
mod pattern;
mod product;
mod progression;
mod reachability;

mod property;

#[cfg(feature = "files")]
mod sources;
mod verify;

pub use error::PropertyError;
pub use monitor::{MonitorState, PropertyMonitor, StepAlphabet};
pub use pattern::OutputSplitting;
pub use product::ProductSearch;
pub use property::Property;
#[cfg(feature = "files")]
pub use sources::{LoadError, LoadedProperties, PropertySources};
pub use verify::{verify_model, verify_model_with_steps};
