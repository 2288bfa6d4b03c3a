//! The share of log lines that matched a trace, on which the validity of a verdict depends.

use std::fmt;

/// A log in which a far smaller share of the lines matched a trace than in training.
#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct LowCoverage {
    /// The share of the log's lines that matched a trace, from 0 to 1.
    pub matched_share: f64,
    /// The same share in training. A model of format version 1 does not store it.
    pub training_share: Option<f64>,
}

impl LowCoverage {
    /// Creates a value from its two shares, each from 0 to 1.
    pub fn new(matched_share: f64, training_share: Option<f64>) -> LowCoverage {
        LowCoverage {
            matched_share,
            training_share,
        }
    }

    /// Whether the check has not passed. Without a training share a low share may be normal, as
    /// for one service in a shared syslog, so it is only a warning.
    pub fn is_failure(&self) -> bool {
        self.training_share.is_some()
    }
}

impl fmt::Display for LowCoverage {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let percentage = 100.0 * self.matched_share;
        write!(out, "only {percentage:.1}% of the lines matched a trace")?;
        match self.training_share {
            Some(share) => write!(
                out,
                ", against {:.1}% in training; check whether the log's format has changed, or \
                 pass --allow-unmatched",
                100.0 * share
            ),
            None => out.write_str(
                "; the model does not store that share for its training log, so learn it again \
                 to detect a change of format",
            ),
        }
    }
}
