//! The `statelearn` command line, as a library, so that a short `main` can run it with custom trace
//! formats.
//!
//! ```
//! use std::process::ExitCode;
//!
//! // A `main` would add its own format with `Registry::with`, and pass on `std::env::args_os()`.
//! let registry = trace_io::Registry::new();
//! let code = statelearn::run(&registry, ["statelearn", "completions", "bash"]);
//! assert_eq!(code, ExitCode::SUCCESS);
//! ```

mod arguments;
mod commands;
mod console;
mod interrupt;
mod model_file;
mod observer;
mod outcome;
mod output;
mod pictures;
mod properties;
mod reading;
mod system;

use std::ffi::OsString;
use std::process::ExitCode;

pub use trace_io;
use trace_io::Registry;

use crate::commands::Arguments;
use crate::outcome::CommandOutcome;

/// Runs the examples of `docs/crates.md` as doctests.
#[cfg(doctest)]
#[doc = include_str!("../../docs/crates.md")]
struct ManualDoctests;

/// Runs `command_line`, whose first item is the program name, with the trace formats of `registry`.
///
/// This is the body of a `main`: it prints, installs signal handlers, and exits on a usage error.
pub fn run(
    registry: &Registry,
    command_line: impl IntoIterator<Item = impl Into<OsString>>,
) -> ExitCode {
    let arguments = Arguments::parse_arguments(command_line.into_iter().map(Into::into));
    let result =
        interrupt::install_handlers().and_then(|()| commands::run_command(arguments, registry));
    ExitCode::from(match result {
        Ok(CommandOutcome::Success) => 0,
        Ok(CommandOutcome::Mismatch) => 1,
        Ok(CommandOutcome::Interrupted) => interrupt::EXIT_CODE,
        Err(error) if console::is_broken_pipe(&error) => 0,
        Err(_) if interrupt::is_requested() => {
            console::print_note("Interrupted.");
            interrupt::EXIT_CODE
        }
        Err(error) => {
            console::print_note(&format!("error: {error:#}"));
            2
        }
    })
}
