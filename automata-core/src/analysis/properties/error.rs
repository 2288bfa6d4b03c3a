//! The error type of parsing, compiling and checking a property.

use std::fmt;
use std::path::PathBuf;

use crate::text::quote_name;

/// A longer property name is truncated in a message, since the name may be a whole formula.
const MAX_QUOTED_NAME_CHARS: usize = 100;

/// A property is malformed, does not fit the machine, or exceeds a size limit.
#[derive(Clone, Debug, Default, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub struct PropertyError {
    /// The file that defines the property.
    pub path: Option<PathBuf>,
    /// The 1-based line number.
    pub line: Option<usize>,
    /// The 1-based column of a formula, in characters.
    pub column: Option<usize>,
    /// The name of the property.
    pub name: Option<String>,
    /// The error message.
    pub cause: String,
}

impl PropertyError {
    pub(super) fn new(cause: impl Into<String>) -> PropertyError {
        PropertyError {
            cause: cause.into(),
            ..PropertyError::default()
        }
    }

    pub(super) fn at_column(column: usize, cause: impl Into<String>) -> PropertyError {
        PropertyError {
            column: Some(column),
            ..PropertyError::new(cause)
        }
    }

    pub(super) fn at_line(line: usize, cause: impl Into<String>) -> PropertyError {
        PropertyError {
            line: Some(line),
            ..PropertyError::new(cause)
        }
    }
}

impl fmt::Display for PropertyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.path, self.line) {
            (Some(path), Some(line)) => write!(f, "{}:{line}: ", path.display())?,
            (Some(path), None) => write!(f, "{}: ", path.display())?,
            (None, Some(line)) => write!(f, "line {line}: ")?,
            (None, None) => {}
        }
        if let Some(name) = &self.name {
            let separator = if self.column.is_some() { "," } else { ":" };
            write!(f, "property {}{separator} ", quote_excerpt(name))?;
        }
        if let Some(column) = self.column {
            write!(f, "column {column}: ")?;
        }
        f.write_str(&self.cause)
    }
}

/// Quotes at most [`MAX_QUOTED_NAME_CHARS`] characters of `text`.
pub(super) fn quote_excerpt(text: &str) -> String {
    match text.char_indices().nth(MAX_QUOTED_NAME_CHARS) {
        Some((end, _)) => quote_name(&format!("{}…", &text[..end])),
        None => quote_name(text),
    }
}
