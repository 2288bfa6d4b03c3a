//! The line protocol: an input on one line, and its output on one line.

use std::time::Duration;

use crate::error::OptionError;

/// The configurable parameters of the line protocol.
#[derive(Clone, Debug)]
pub struct Protocol {
    /// The line that requests a reset.
    pub reset_word: String,
    /// Whether the adapter replies to that line.
    pub reset_reply: bool,
    /// The timeout for connecting, and for each reply.
    pub timeout: Duration,
}

impl Protocol {
    /// The default of `reset_word`.
    pub const DEFAULT_RESET_WORD: &str = "reset";
    /// The maximum line length, in bytes, that either side reads.
    pub(crate) const MAX_LINE_BYTES: usize = 1 << 20;

    /// Checks that no name contains a line break, and that no input equals the reset word.
    ///
    /// # Errors
    /// Returns an error with the first invalid name.
    pub fn validate_names<'a>(
        &self,
        inputs: impl Iterator<Item = &'a str> + Clone,
        outputs: impl Iterator<Item = &'a str>,
    ) -> Result<(), OptionError> {
        if inputs.clone().any(|name| name == self.reset_word) {
            return Err(OptionError::InputIsResetWord(self.reset_word.clone()));
        }
        let has_line_break = |name: &&str| name.contains(['\n', '\r']);
        match inputs
            .chain(outputs)
            .find(has_line_break)
            .or(Some(&*self.reset_word).filter(has_line_break))
        {
            Some(name) => Err(OptionError::LineBreakInName(name.to_owned())),
            None => Ok(()),
        }
    }
}

impl Default for Protocol {
    fn default() -> Self {
        Self {
            reset_word: Self::DEFAULT_RESET_WORD.into(),
            reset_reply: true,
            timeout: Duration::from_secs(30),
        }
    }
}
