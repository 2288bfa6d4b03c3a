//! The acceptance rule of simulated annealing.

use rand::RngExt;
use rand_pcg::Pcg64Mcg;

/// Whether a chain takes a step that raises its cost by `cost_increase`. An increase equal to
/// `temperature` is accepted with probability 1/e.
pub(super) fn should_accept(cost_increase: f64, temperature: f64, rng: &mut Pcg64Mcg) -> bool {
    cost_increase <= temperature * sample_exponential(rng)
}

pub(super) fn sample_exponential(rng: &mut Pcg64Mcg) -> f64 {
    -rng.random::<f64>().max(f64::MIN_POSITIVE).ln()
}
