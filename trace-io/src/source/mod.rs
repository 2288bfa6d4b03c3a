//! From a path or a stream to decoded lines: directories, decompression, encodings and tailing.

pub(crate) mod blocks;
pub(crate) mod decode;
pub(crate) mod encoding;
mod file_set;
pub(crate) mod input;
pub(crate) mod live;
mod open;

pub use input::Input;
pub(crate) use open::OpenSource;
pub use open::Source;
