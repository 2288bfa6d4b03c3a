//! The uncertainty of probabilities that are estimated from counts.

use serde::{Deserialize, Serialize};

/// A 95% confidence interval for a probability. It serialises as `[lower, upper]`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ConfidenceInterval(pub f64, pub f64);

impl ConfidenceInterval {
    /// The Wilson score interval for `count` occurrences in `total` trials, rounded outward to 6
    /// decimal places.
    pub fn new(count: u64, total: u64) -> ConfidenceInterval {
        /// The 97.5% quantile of the standard normal distribution.
        const Z: f64 = 1.959_964;
        const SCALE: f64 = 1e6;
        if total == 0 {
            return ConfidenceInterval(0.0, 1.0);
        }
        let (count, total) = (count.min(total) as f64, total as f64);
        let centre = (count + Z * Z / 2.0) / (total + Z * Z);
        let radius = Z * (count * (total - count) / total + Z * Z / 4.0).sqrt() / (total + Z * Z);
        ConfidenceInterval(
            (((centre - radius) * SCALE).floor() / SCALE).max(0.0),
            (((centre + radius) * SCALE).ceil() / SCALE).min(1.0),
        )
    }

    /// Half of the interval's width.
    pub fn get_radius(self) -> f64 {
        (self.1 - self.0) / 2.0
    }

    /// Whether `probability` is in the interval.
    pub fn contains(self, probability: f64) -> bool {
        (self.0..=self.1).contains(&probability)
    }
}

/// Estimates the probability that the next observation is an output that has not occurred, from the
/// `counts` of those that have. This is the Good–Turing estimate with one added singleton, so that
/// it is never 0.
pub fn estimate_unseen_probability(counts: impl IntoIterator<Item = u64>) -> f64 {
    let (mut singleton_count, mut total) = (1.0, 1.0);
    for count in counts {
        singleton_count += f64::from(count == 1);
        total += count as f64;
    }
    singleton_count / total
}
