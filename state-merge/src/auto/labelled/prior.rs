//! The prior probability of a sequence of promotions and merges.

use super::parameters::LOG_SIZE_STD_DEV;

/// A prior distribution over the number of states in the target.
pub(super) struct SizePrior {
    /// Possible sizes, each with its log probability.
    sizes: Vec<(f64, f64)>,
}

impl SizePrior {
    pub(super) fn with_median(median_states: f64) -> Self {
        let sizes = (-12..=18).map(|step| {
            let offset = f64::from(step) / 12.0;
            (
                median_states * offset.exp(),
                -(offset / LOG_SIZE_STD_DEV).powi(2) / 2.0,
            )
        });
        Self {
            sizes: sizes.collect(),
        }
    }

    /// Returns the log probability of one sequence of `decision_count` decisions that ends with
    /// `red_count` states. Each transition's target is uniform over the target machine's states, so
    /// it can be a new state while some remain undiscovered.
    pub(super) fn compute_log_probability(&self, red_count: usize, decision_count: usize) -> f64 {
        let (red_count, decision_count) = (red_count as f64, decision_count as f64);
        let possible = self.sizes.iter().filter(|(size, _)| *size >= red_count);
        let terms = possible.map(|&(size, log_probability)| {
            log_probability + libm::lgamma(size)
                - libm::lgamma(size - red_count + 1.0)
                - decision_count * size.ln()
        });
        terms
            .reduce(add_log_probabilities)
            .unwrap_or(f64::NEG_INFINITY)
    }
}

fn add_log_probabilities(a: f64, b: f64) -> f64 {
    a.max(b) + (-(a - b).abs()).exp().ln_1p()
}
