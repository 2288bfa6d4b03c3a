//! The word type that all steps share.

/// A word, as the names of its inputs.
pub type Word = Vec<String>;
