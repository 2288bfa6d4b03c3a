//! Reads a file or a pipe as it grows.

mod file;
mod pipe;
mod state;

pub(crate) use file::TailReader;
pub(crate) use pipe::PolledPipe;
pub(crate) use state::Live;
