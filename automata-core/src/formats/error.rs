//! The error type of the model parsers.

/// An error in the text of a model file.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {cause}")]
#[non_exhaustive]
pub struct ParseError {
    /// The 1-based line number.
    pub line: usize,
    /// The error message.
    pub cause: String,
}

impl ParseError {
    pub(super) fn new(line: usize, cause: impl Into<String>) -> ParseError {
        ParseError {
            line: line.max(1),
            cause: cause.into(),
        }
    }
}
