//! Processes and TCP servers as systems, and the server side of the line protocol.

mod connection;
mod line;
mod options;
mod platform;
mod process;
mod protocol;
mod recogniser;
mod serve;

pub use self::line::LineSystem;
pub use self::options::{SystemOptions, SystemSource};
pub use self::protocol::Protocol;
pub use self::recogniser::Recogniser;
pub use self::serve::{serve_model, serve_stochastic_model};
