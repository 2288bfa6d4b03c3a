//! Errors with a location, a cause and a suggested fix.

use std::fmt;

use automata_core::text::escape_control_chars;

/// An error in reading traces.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An input or an option is invalid.
    #[error("{0}")]
    Invalid(Box<Diagnostic>),
    /// The observer or the caller's callback cancelled reading.
    #[error("reading was cancelled")]
    Cancelled,
}

/// A message with an optional file and line: the content of an error or of a warning.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
pub struct Diagnostic {
    /// The source's name, or `None` if the message is about an option or about all sources.
    pub file: Option<String>,
    /// The 1-based line number.
    pub line: Option<u64>,
    /// The cause, and a suggested fix.
    pub message: String,
}

impl Error {
    /// Creates an error about the current source as a whole. The reader adds the source's name.
    pub fn new(message: impl Into<String>) -> Self {
        Self::Invalid(Box::new(Diagnostic {
            file: None,
            line: None,
            message: message.into(),
        }))
    }

    /// An error about one line of the source being read.
    pub fn at(line: u64, message: impl Into<String>) -> Self {
        Self::Invalid(Box::new(Diagnostic {
            file: None,
            line: Some(line),
            message: message.into(),
        }))
    }

    /// The line of the error, if it has one.
    pub fn get_line(&self) -> Option<u64> {
        match self {
            Self::Invalid(diagnostic) => diagnostic.line,
            Self::Cancelled => None,
        }
    }

    pub(crate) fn with_file(mut self, file: &str) -> Self {
        if let Self::Invalid(diagnostic) = &mut self {
            diagnostic.file.get_or_insert_with(|| file.to_owned());
        }
        self
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(out, "{}:{line}: ", escape_control_chars(file))?,
            (Some(file), None) => write!(out, "{}: ", escape_control_chars(file))?,
            (None, Some(line)) => write!(out, "line {line}: ")?,
            (None, None) => {}
        }
        write!(out, "{}", escape_control_chars(&self.message))
    }
}

/// The start of `text` with its secrets masked, short enough to quote in a message.
pub(crate) fn truncate_for_message(text: &str) -> String {
    const MAX_CHARS: usize = 160;
    let text = crate::text::secrets::mask_secrets(text, crate::text::secrets::DISPLAY_MASK);
    match text.char_indices().nth(MAX_CHARS) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into_owned(),
    }
}
