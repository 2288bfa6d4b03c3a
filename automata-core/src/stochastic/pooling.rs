//! Sharing evidence between probabilities that appear to be equal.
//!
//! One cause, such as a lossy link, often gives many transitions the same probability. An empirical
//! Bayes prior is therefore fitted to all estimates: a few shared values, plus a uniform component
//! for the probabilities that share none. Each estimate becomes its posterior mean.

use super::estimate::ConfidenceInterval;
use super::machine::StochasticMachine;

/// A distribution with fewer observations keeps its relative frequencies.
const MIN_OBSERVATION_COUNT: u64 = 20;
/// With fewer estimates than this, no prior is fitted.
const MIN_ESTIMATE_COUNT: usize = 4;
/// The number of shared values from which the fit starts.
const MAX_SHARED_VALUE_COUNT: usize = 24;
/// A shared value's weight is reduced by this many estimates, which removes those that only one or
/// two estimates support by chance.
const SHARED_VALUE_PENALTY: f64 = 1.5;
const ITERATION_COUNT: usize = 40;

/// The count of one output, and of all other outputs, of a state and input.
struct Estimate {
    count: f64,
    other_count: f64,
    /// The log-likelihood of the counts under the uniform component.
    log_marginal: f64,
}

impl Estimate {
    fn new(count: u64, total: u64) -> Estimate {
        let (count, other_count) = (count as f64, (total - count) as f64);
        let log_numerator = libm::lgamma(count + 1.0) + libm::lgamma(other_count + 1.0);
        Estimate {
            count,
            other_count,
            log_marginal: log_numerator - libm::lgamma(count + other_count + 2.0),
        }
    }

    fn get_frequency(&self) -> f64 {
        self.count / (self.count + self.other_count)
    }
}

/// A probability that several estimates share. It stands equally for its complement.
struct SharedValue {
    weight: f64,
    probability: f64,
    logarithms: [f64; 2],
}

impl SharedValue {
    fn new(weight: f64, probability: f64) -> SharedValue {
        let logarithms = [libm::log(probability), libm::log1p(-probability)];
        SharedValue {
            weight,
            probability,
            logarithms,
        }
    }

    /// The unnormalised posterior weights that `estimate` is this value, and its complement.
    fn compute_posterior(&self, estimate: &Estimate) -> [f64; 2] {
        let [log, log_complement] = self.logarithms;
        [(log, log_complement), (log_complement, log)].map(|(own, other)| {
            let log_likelihood = estimate.count * own + estimate.other_count * other;
            self.weight / 2.0 * libm::exp(log_likelihood - estimate.log_marginal)
        })
    }
}

struct Prior {
    shared_values: Vec<SharedValue>,
    uniform_weight: f64,
}

impl Prior {
    /// Fits the prior by expectation maximisation, starting from quantiles of the estimates.
    fn fit_estimates(estimates: &[Estimate]) -> Prior {
        let fold_frequency = |it: &Estimate| it.get_frequency().min(1.0 - it.get_frequency());
        let mut frequencies: Vec<f64> = estimates.iter().map(fold_frequency).collect();
        frequencies.sort_by(f64::total_cmp);
        let chunks = frequencies.chunks(frequencies.len().div_ceil(MAX_SHARED_VALUE_COUNT).max(3));
        let mut prior = Prior {
            shared_values: chunks
                .map(|it| SharedValue::new(it.len() as f64, it[it.len() / 2]))
                .collect(),
            uniform_weight: estimates.len() as f64 / 2.0,
        };
        for _ in 0..ITERATION_COUNT {
            prior = prior.refit_estimates(estimates);
        }
        prior
    }

    fn refit_estimates(&self, estimates: &[Estimate]) -> Prior {
        // For each shared value: its expected number of estimates, occurrences and observations.
        let mut sums = vec![[0.0; 3]; self.shared_values.len()];
        let mut uniform_weight = 1.0;
        for estimate in estimates {
            let (posteriors, uniform_posterior) = self.compute_posteriors(estimate);
            uniform_weight += uniform_posterior;
            for (sum, [direct, mirrored]) in sums.iter_mut().zip(posteriors) {
                sum[0] += direct + mirrored;
                sum[1] += direct * estimate.count + mirrored * estimate.other_count;
                sum[2] += (direct + mirrored) * (estimate.count + estimate.other_count);
            }
        }
        let shared_values = (sums.into_iter().filter(|sum| sum[0] > SHARED_VALUE_PENALTY))
            .map(|sum| SharedValue::new(sum[0] - SHARED_VALUE_PENALTY, sum[1] / sum[2]));
        Prior {
            shared_values: shared_values.collect(),
            uniform_weight,
        }
    }

    /// The posterior probabilities of each shared value and its complement, and of the uniform
    /// component.
    fn compute_posteriors(&self, estimate: &Estimate) -> (Vec<[f64; 2]>, f64) {
        let mut posteriors: Vec<_> = (self
            .shared_values
            .iter()
            .map(|it| it.compute_posterior(estimate)))
        .collect();
        let total = posteriors.as_flattened().iter().sum::<f64>() + self.uniform_weight;
        posteriors
            .as_flattened_mut()
            .iter_mut()
            .for_each(|it| *it /= total);
        (posteriors, self.uniform_weight / total)
    }

    fn compute_posterior_mean(&self, estimate: &Estimate) -> f64 {
        let (posteriors, uniform_posterior) = self.compute_posteriors(estimate);
        let terms = (self.shared_values.iter().zip(posteriors)).map(|(it, [direct, mirrored])| {
            direct * it.probability + mirrored * (1.0 - it.probability)
        });
        terms.sum::<f64>() + uniform_posterior * estimate.get_frequency()
    }
}

impl StochasticMachine {
    /// Re-estimates the probabilities from the counts, moving each toward a value that other
    /// transitions share, if there is one. Each stays within its own confidence interval.
    pub fn pool_probabilities(&mut self) {
        let mut distributions = Vec::new();
        let mut estimates = Vec::new();
        let mut remaining = &mut self.transitions[..];
        for bounds in self.row_starts.windows(2) {
            let row = remaining
                .split_off_mut(..bounds[1] - bounds[0])
                .unwrap_or_default();
            for distribution in row.chunk_by_mut(|a, b| a.input == b.input) {
                let total = distribution
                    .iter()
                    .try_fold(0_u64, |sum, it| sum.checked_add(it.count));
                if let Some(total @ MIN_OBSERVATION_COUNT..) = total
                    && distribution.len() > 1
                    && distribution.iter().all(|it| it.count > 0)
                {
                    // The first probability follows from the others.
                    estimates.extend(
                        distribution[1..]
                            .iter()
                            .map(|it| Estimate::new(it.count, total)),
                    );
                    distributions.push((distribution, total));
                }
            }
        }
        if estimates.len() < MIN_ESTIMATE_COUNT {
            return;
        }
        let prior = Prior::fit_estimates(&estimates);
        for (distribution, total) in distributions {
            let compute_mean = |count| prior.compute_posterior_mean(&Estimate::new(count, total));
            let means: Vec<f64> = distribution
                .iter()
                .map(|it| compute_mean(it.count))
                .collect();
            let sum: f64 = means.iter().sum();
            // All probabilities move by one share of their shifts, so that they still sum to 1.
            let mut share = 1.0_f64;
            let mut shifts = Vec::new();
            for (it, mean) in distribution.iter_mut().zip(means) {
                it.probability = it.count as f64 / total as f64;
                let (shift, interval) = (
                    mean / sum - it.probability,
                    ConfidenceInterval::new(it.count, total),
                );
                let bound = if shift < 0.0 { interval.0 } else { interval.1 };
                share = share.min(0.99 * ((bound - it.probability) / shift).abs());
                shifts.push(shift);
            }
            for (it, shift) in distribution.iter_mut().zip(shifts) {
                it.probability += share * shift;
            }
        }
    }
}
