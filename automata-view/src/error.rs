//! The error type and the size limit that it reports.

use automata_core::KindMismatch;
use automata_core::text::format_thousands;

/// The maximum number of transitions in a complete diagram.
pub(crate) const MAX_TRANSITIONS: usize = 1_000_000;

/// The error type of rendering.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// [`Options::all`](crate::Options::all) is set and the machine has too many transitions.
    #[error(
        "{} transitions are too many to draw them all (the limit is {}); \
         draw the main part, or browse the machine in the .html viewer",
        format_thousands(transitions),
        format_thousands(MAX_TRANSITIONS)
    )]
    TooLarge {
        /// The number of transitions in the machine.
        transitions: usize,
    },
    /// The two machines of a diff have different kinds.
    #[error(transparent)]
    KindMismatch(#[from] KindMismatch),
    /// A file extension selects no format.
    #[error("unknown file extension {extension:?}; expected one of {}", expected.join(", "))]
    UnknownExtension {
        /// The extension, without the dot.
        extension: String,
        /// The supported extensions.
        expected: &'static [&'static str],
    },
    /// The layout engine failed, or is not built in.
    #[error("diagram layout failed: {0}")]
    Layout(String),
}
