//! Model files.

mod any_model;
mod dot;
mod error;
mod json;
mod model_builder;
mod prism;
mod stochastic_builder;
mod stochastic_json;
mod version;

#[cfg(feature = "properties")]
pub(crate) use dot::labelled_graph::parse_labelled_graph;
pub use error::ParseError;
pub use version::FORMAT_VERSION;
