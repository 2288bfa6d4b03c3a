//! The outcome of a command, which determines the exit code.

/// The result of a command that completed without an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CommandOutcome {
    Success,
    /// `check` found violations, or `diff` a difference.
    Mismatch,
    /// Ctrl-C stopped the command before it had a result.
    Interrupted,
}

impl CommandOutcome {
    pub(crate) fn from_success(is_success: bool) -> Self {
        if is_success {
            Self::Success
        } else {
            Self::Mismatch
        }
    }
}
