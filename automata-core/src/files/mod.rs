//! Reading model files, and writing output files atomically. Requires the `files` feature.

mod error;
mod input;
mod output;

pub use error::FileError;
pub use input::{load_any_model, load_model, read_text};
pub use output::OutputFiles;
