//! Evidence from the sets of events that states enable, rather than from their frequencies.

use super::bayes::MIN_LOG_BAYES_FACTOR;
use super::likelihood::Likelihood;
use crate::engine::{Counting, Counts, Join, Scorer, State};

/// The probability weight of termination at an accepting state, relative to one enabled event.
const TERMINATION_WEIGHT: f64 = 0.5;
/// Likelihoods are precomputed below these counts. Above them, every enabled event of a state is
/// assumed to have been observed. They trade memory for accuracy.
const TABLE_DEGREE_LIMIT: usize = 24;
const TABLE_VISIT_LIMIT: usize = 192;
/// The maximum number of enabled but unobserved events of a state. It truncates the
/// marginalisation.
const MAX_UNSEEN_EVENTS: usize = 24;

/// Models a positive trace as a random walk that chooses uniformly among each state's enabled
/// events. The enabled sets are unknown and marginalised, so a state improves the likelihood only
/// if it excludes some event.
pub(crate) struct UniformWalkModel {
    /// By degree: the log prior of one set of events, and the log of the number of choices at a
    /// rejecting and at an accepting state.
    degree_terms: Vec<(f64, [f64; 2])>,
    /// By degree and visits: the log likelihood without and with an observed termination.
    table: Vec<[f64; 2]>,
}

impl UniformWalkModel {
    pub(crate) fn new(event_count: usize) -> Self {
        let total: f64 = (0..=event_count)
            .map(|degree| compute_degree_log_odds(degree).exp())
            .sum();
        let degrees = (0..=event_count).map(|degree| {
            let prior = compute_degree_log_odds(degree)
                - (2.0 * total).ln()
                - compute_log_binomial(event_count, degree);
            (
                prior,
                [
                    (degree.max(1) as f64).ln(),
                    (degree as f64 + TERMINATION_WEIGHT).ln(),
                ],
            )
        });
        let mut model = Self {
            degree_terms: degrees.collect(),
            table: Vec::new(),
        };
        for observed_degree in 0..TABLE_DEGREE_LIMIT.min(event_count + 1) {
            model.append_table_rows(observed_degree, event_count);
        }
        model
    }

    /// Marginalises over the event sets that contain the `observed_degree` observed events.
    fn append_table_rows(&mut self, observed_degree: usize, event_count: usize) {
        let sizes = observed_degree..=event_count.min(observed_degree + MAX_UNSEEN_EVENTS);
        let (prior, [_, scale]) = self.degree_terms[observed_degree];
        let compute_log_weight = |size: usize| {
            compute_log_binomial(event_count - observed_degree, size - observed_degree)
                + self.degree_terms[size].0
                - prior
        };
        let mut terms: Vec<[f64; 2]> = sizes
            .clone()
            .map(|size| [compute_log_weight(size).exp(); 2])
            .collect();
        if observed_degree == 0 {
            terms[0][0] = 0.0;
        }
        for visits in 0..TABLE_VISIT_LIMIT {
            let [rejecting, accepting] =
                [0, 1].map(|column| terms.iter().map(|t| t[column]).sum::<f64>());
            let base = prior - visits as f64 * scale;
            self.table
                .push([base + (rejecting + accepting).ln(), base + accepting.ln()]);
            for (term, size) in terms.iter_mut().zip(sizes.clone()) {
                term[0] *= (observed_degree as f64 + TERMINATION_WEIGHT) / size.max(1) as f64;
                term[1] *= (observed_degree as f64 + TERMINATION_WEIGHT)
                    / (size as f64 + TERMINATION_WEIGHT);
            }
        }
    }

    /// Omits the termination weights, which no merge changes.
    #[inline(always)]
    fn compute_log_likelihood(&self, counts: Counts) -> f64 {
        let (degree, visits) = (
            counts.degree as usize,
            (counts.visits - counts.excess_visits) as usize,
        );
        let ends = usize::from(counts.ends > 0);
        let (prior, log_choices) = self.degree_terms[degree];
        let informative_term = if degree < TABLE_DEGREE_LIMIT && visits < TABLE_VISIT_LIMIT {
            self.table[degree * TABLE_VISIT_LIMIT + visits][ends]
        } else {
            prior - visits as f64 * log_choices[ends]
        };
        informative_term - f64::from(counts.excess_visits) * log_choices[0]
    }
}

/// Returns the unnormalised log prior of `degree`. Most visits are to states with a low out-degree.
fn compute_degree_log_odds(degree: usize) -> f64 {
    match degree {
        0 => -4.0,
        1 => -1.2,
        _ => -0.3 * (degree - 1) as f64,
    }
}

fn compute_log_binomial(n: usize, k: usize) -> f64 {
    let log_factorial = |n: usize| libm::lgamma(n as f64 + 1.0);
    log_factorial(n) - log_factorial(k) - log_factorial(n - k)
}

impl Scorer for UniformWalkModel {
    const COUNTING: Counting = Counting::DistinctPositiveTraces;

    #[inline(always)]
    fn evidence(&self, join: &Join<'_>) -> f64 {
        if join.kept.visits == 0 || join.folded.visits == 0 {
            return 0.0;
        }
        self.compute_log_likelihood(
            join.kept
                .merge_counts(join.folded, join.shared_event_counts),
        ) - self.compute_log_likelihood(join.kept)
            - self.compute_log_likelihood(join.folded)
    }

    fn get_min_evidence(&self) -> f64 {
        MIN_LOG_BAYES_FACTOR
    }
}

impl Likelihood for UniformWalkModel {
    fn compute_state_cost(&self, state: State<'_>) -> f64 {
        let counts = state.get_counts();
        -self.compute_log_likelihood(counts) - f64::from(counts.ends) * TERMINATION_WEIGHT.ln()
    }
}
