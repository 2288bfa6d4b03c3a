//! DOT: text → tokens (`lexer`) → nodes and edges (`graph`) → a model (`read`), and back (`write`).
//!
//! A file without our graph attribute is foreign, and its conventions are inferred (`dialect`).

mod attributes;
mod dialect;
mod flexfringe;
mod graph;
mod label;
#[cfg(feature = "properties")]
pub(crate) mod labelled_graph;
mod lexer;
mod metadata;
mod read;
mod start;
mod stochastic;
mod write;

pub(super) use stochastic::is_stochastic_graph;
