//! The options that every renderer takes.

/// Rendering options.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The heading, such as the name of the model's file.
    pub title: String,
    /// Draws every state and transition with unabbreviated names, regardless of the diagram's size.
    pub all: bool,
}
