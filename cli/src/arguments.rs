//! The global flags and the argument parsers that commands share.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::time::Duration;

/// The flags of every command.
#[derive(clap::Args)]
#[command(next_help_heading = "General")]
pub(crate) struct GlobalFlags {
    /// Print one JSON summary object instead of text
    #[arg(long, global = true)]
    pub(crate) json: bool,
    /// The random seed
    #[arg(long, global = true, value_name = "N", default_value_t = 0)]
    pub(crate) seed: u64,
    /// The thread count, which does not affect the result [default: one per core]
    #[arg(long, global = true, value_name = "N")]
    pub(crate) threads: Option<NonZeroUsize>,
}

/// Joins `--explain` with the next argument only if that is an `.html` path, which clap cannot
/// express.
pub(crate) fn attach_explain_value(arguments: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let mut joined: Vec<OsString> = Vec::new();
    for argument in arguments {
        let is_html_path = argument
            .as_encoded_bytes()
            .to_ascii_lowercase()
            .ends_with(b".html");
        match joined.last_mut() {
            Some(flag)
                if flag == "--explain"
                    && is_html_path
                    && !argument.to_string_lossy().starts_with('-') =>
            {
                flag.push("=");
                flag.push(argument);
            }
            _ => joined.push(argument),
        }
    }
    joined
}

/// Parses a flag value as a duration in seconds.
pub(crate) fn parse_seconds(text: &str) -> Result<Duration, String> {
    const SECONDS_PER_YEAR: f64 = 365.0 * 86_400.0;
    let seconds = text
        .parse()
        .ok()
        .filter(|s| (0.0..=SECONDS_PER_YEAR).contains(s));
    seconds.map(Duration::from_secs_f64).ok_or_else(|| {
        format!(
            "expected a duration in seconds between 0 and {SECONDS_PER_YEAR}, such as 30 or 0.5"
        )
    })
}
