//! Whether enough of a log's lines matched a trace for a verdict on that log to be valid.

pub use automata_core::check::LowCoverage;
use automata_core::{NamingVersion, Reading};

const MILLION: f64 = 1e6;
/// A log's matched share is too low below this fraction of the share in training.
const MIN_SHARE_RATIO: f64 = 0.5;
/// A smaller number of missing lines is not significant, whatever the share.
const MIN_MISSING_LINES: f64 = 5.0;
/// Nor is a number within this many standard deviations of the binomial distribution.
const MIN_STANDARD_DEVIATIONS: f64 = 3.0;

/// Compares the matched share with the training share in `saved`, which is 1 if it is not stored.
pub(crate) fn detect_low_coverage(
    event_count: u64,
    unmatched_count: u64,
    saved: &Reading,
) -> Option<LowCoverage> {
    let training_share = get_training_share(saved);
    let share = training_share.unwrap_or(1.0);
    let matched = event_count as f64;
    let total = matched + unmatched_count as f64;
    let expected = share * total;
    let tolerance = MIN_STANDARD_DEVIATIONS * (expected * (1.0 - share)).sqrt();
    let is_low = matched < MIN_SHARE_RATIO * expected
        && expected - matched >= tolerance.max(MIN_MISSING_LINES);
    is_low.then(|| LowCoverage::new(matched / total, training_share))
}

/// The value of [`Reading::unmatched_per_million`] for an input with these counts.
pub(crate) fn compute_unmatched_per_million(event_count: u64, unmatched_count: u64) -> u32 {
    let unmatched = unmatched_count as f64;
    (MILLION * unmatched / (unmatched + event_count as f64).max(1.0)) as u32
}

fn get_training_share(saved: &Reading) -> Option<f64> {
    let is_stored = saved
        .naming
        .is_some_and(|naming| naming != NamingVersion::V1);
    is_stored.then(|| (1.0 - f64::from(saved.unmatched_per_million) / MILLION).max(0.0))
}

/// Detects a drop of the matched share in a live log, with a one-sided CUSUM test.
pub(crate) struct CoverageMonitor {
    min_share: f64,
    /// By how many lines the recent matches fall short of `min_share`.
    deficit: f64,
    event_count: u64,
    has_warned: bool,
}

impl CoverageMonitor {
    /// The deficit that triggers a warning: 20 consecutive lines, if all matched in training.
    const MAX_DEFICIT: f64 = 10.0;

    pub(crate) fn new(saved: &Reading) -> Self {
        Self {
            min_share: MIN_SHARE_RATIO * get_training_share(saved).unwrap_or(1.0),
            deficit: 0.0,
            event_count: 0,
            has_warned: false,
        }
    }

    /// Records an unmatched line that follows `event_count` events in total. Returns `true` once
    /// for each period of low coverage.
    pub(crate) fn record_unmatched(&mut self, event_count: u64) -> bool {
        let matched = event_count - std::mem::replace(&mut self.event_count, event_count);
        self.deficit = (self.deficit - matched as f64 * (1.0 - self.min_share)).max(0.0);
        self.has_warned &= self.deficit > 0.0;
        self.deficit = (self.deficit + self.min_share).min(Self::MAX_DEFICIT);
        self.deficit >= Self::MAX_DEFICIT && !std::mem::replace(&mut self.has_warned, true)
    }
}
