//! The error type of file operations.

use std::error::Error;
use std::io;
use std::path::PathBuf;

use crate::ParseError;

/// A failure to read or write a file.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum FileError {
    /// The file is unreadable or exceeds the size limit.
    #[error("cannot read {}", path.display())]
    Read {
        /// The path as the caller gave it.
        path: PathBuf,
        /// The underlying error.
        source: io::Error,
    },
    /// The file has an invalid encoding or invalid syntax.
    #[error("{}:{}: {}", path.display(), error.line, error.cause)]
    Parse {
        /// The path as the caller gave it.
        path: PathBuf,
        /// The line number and the message.
        error: ParseError,
    },
    /// The path is not a valid output, or rendering or writing its content failed.
    #[error("cannot write {}", path.display())]
    Write {
        /// The path as the caller gave it.
        path: PathBuf,
        /// The underlying error.
        source: Box<dyn Error + Send + Sync>,
    },
}
