//! The version of the model file formats.

use super::error::ParseError;

/// The version that this release writes into `.json` and `.dot` models, and the newest it reads.
pub const FORMAT_VERSION: u32 = 2;

pub(super) fn validate_version(version: u32, line: usize) -> Result<(), ParseError> {
    if (1..=FORMAT_VERSION).contains(&version) {
        return Ok(());
    }
    let cause = format!(
        "the model has format version {version}, and this release reads up to version \
         {FORMAT_VERSION}; open it with a newer statelearn"
    );
    Err(ParseError::new(line, cause))
}
