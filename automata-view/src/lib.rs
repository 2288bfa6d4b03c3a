//! Diagrams and pages of state machines: SVG and Mermaid diagrams, a viewer, a report on failing
//! traces, and a replay of a learner's steps. Nothing needs Graphviz or a network.
//!
//! ```
//! use automata_view::automata_core::Model;
//! use automata_view::Options;
//!
//! let dot = "digraph { shut [shape=doublecircle]; __start0 -> shut;
//!            shut -> ajar [label=open]; ajar -> shut [label=close] }";
//! let model = Model::from_dot(dot, None)?;
//! let options = Options { title: "A door".into(), ..Options::default() };
//!
//! let chart = automata_view::mermaid(&model, &options)?;
//! assert!(chart.contains(r#"n0 -->|"open"| n1"#));
//! # #[cfg(feature = "layout")]
//! assert!(automata_view::svg(&model, &options)?.starts_with("<svg"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The default feature `layout` enables the layout engine, graphviz-pure (EPL-2.0). Without it only
//! Mermaid output works, and the other functions return [`Error::Layout`].

// Each group imports only from the groups before it.
mod abbreviation;
mod drawing;
mod error;
mod options;
mod text;

mod graph;
mod layout;

mod render;

mod pages;

mod format;

pub use automata_core;
pub use error::Error;
pub use format::{
    DiffFormat, ModelFormat, VerificationFormat, render_diff, render_model, render_stochastic_diff,
    render_stochastic_model, render_verification,
};
pub use options::Options;
pub use pages::{CheckResults, Replay, render_report, viewer};
pub use render::diff::{render_diff_mermaid, render_diff_svg};
pub use render::overview::{mermaid, svg};
