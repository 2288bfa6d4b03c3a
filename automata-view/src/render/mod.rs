//! Renders diagrams as SVG and Mermaid.

mod collapsing;
pub(crate) mod diff;
mod fitting;
mod mermaid;
pub(crate) mod overview;
pub(crate) mod stochastic_diff;
pub(crate) mod svg;
mod svg_block;
mod svg_elements;
pub(crate) mod witness;
