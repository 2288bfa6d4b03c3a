//! The Bayes factor for two states having the same next-event distribution.

use super::likelihood::Likelihood;
use crate::engine::{Counting, Join, Scorer, State};

const DIRICHLET_CONCENTRATION: f64 = 0.7;
/// The fraction of the Dirichlet concentration assigned to termination; the events share the rest.
const TERMINATION_PRIOR_FRACTION: f64 = 0.1;
/// A trial merge is aborted when its accumulated log Bayes factor falls below this value, in nats.
/// This is a pruning heuristic: the remaining joins rarely raise the score above 0.
pub(super) const MIN_LOG_BAYES_FACTOR: f64 = -30.0;

/// Models each state's next event or termination as a Dirichlet-multinomial, and scores a merge by
/// the gain in log marginal likelihood.
#[derive(Clone, Debug)]
pub struct BayesFactor {
    event: LogRisingFactorial,
    termination: LogRisingFactorial,
    total: LogRisingFactorial,
}

impl BayesFactor {
    /// Creates the scorer for traces over `event_count` distinct events.
    pub fn new(event_count: usize) -> Self {
        Self {
            event: LogRisingFactorial::new(
                DIRICHLET_CONCENTRATION * (1.0 - TERMINATION_PRIOR_FRACTION)
                    / event_count.max(1) as f64,
            ),
            termination: LogRisingFactorial::new(
                DIRICHLET_CONCENTRATION * TERMINATION_PRIOR_FRACTION,
            ),
            total: LogRisingFactorial::new(DIRICHLET_CONCENTRATION),
        }
    }
}

impl Scorer for BayesFactor {
    const COUNTING: Counting = Counting::DistinctPositiveTraces;

    #[inline(always)]
    fn evidence(&self, join: &Join<'_>) -> f64 {
        let event_gain: f64 = join
            .shared_event_counts
            .iter()
            .map(|&(a, b)| self.event.compute_merge_gain(a, b))
            .sum();
        event_gain
            + self
                .termination
                .compute_merge_gain(join.kept.ends, join.folded.ends)
            - self
                .total
                .compute_merge_gain(join.kept.visits, join.folded.visits)
    }

    fn get_min_evidence(&self) -> f64 {
        MIN_LOG_BAYES_FACTOR
    }
}

impl Likelihood for BayesFactor {
    fn compute_state_cost(&self, state: State<'_>) -> f64 {
        let counts = state.get_counts();
        let mut cost =
            self.total.evaluate_at(counts.visits) - self.termination.evaluate_at(counts.ends);
        state.for_each_event(|_, count| cost -= self.event.evaluate_at(count));
        cost
    }
}

/// The logarithm of the rising factorial `base · (base + 1) ⋯ (base + n − 1)`.
#[derive(Clone, Debug)]
struct LogRisingFactorial {
    base: f64,
    offset: f64,
    lookup_table: Vec<f64>,
}

impl LogRisingFactorial {
    fn new(base: f64) -> Self {
        let offset = libm::lgamma(base);
        let lookup_table = (0..1024)
            .map(|n| libm::lgamma(base + f64::from(n)) - offset)
            .collect();
        Self {
            base,
            offset,
            lookup_table,
        }
    }

    #[inline(always)]
    fn evaluate_at(&self, n: u32) -> f64 {
        match self.lookup_table.get(n as usize) {
            Some(&value) => value,
            None => libm::lgamma(self.base + f64::from(n)) - self.offset,
        }
    }

    #[inline(always)]
    fn compute_merge_gain(&self, a: u32, b: u32) -> f64 {
        if a == 0 || b == 0 {
            0.0
        } else {
            self.evaluate_at(a + b) - self.evaluate_at(a) - self.evaluate_at(b)
        }
    }
}
