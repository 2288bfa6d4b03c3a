//! The precision of a hypothesis, and the sample sizes of the default stopping rule.

use automata_core::stochastic::{StochasticMachine, StochasticTransition};
use automata_core::{StateId, Symbol};
use serde::Serialize;

/// The default stopping rule requires every 95% interval to have at most this radius.
const TARGET_RADIUS: f64 = 0.05;
/// It also requires at most this probability of an unseen output, for every state and input.
const TARGET_UNSEEN_PROBABILITY: f64 = 0.01;
/// A state whose most probable path has a lower probability needs proportionally fewer samples.
/// Otherwise one rare output would make the cost unbounded.
const RARE_STATE_PROBABILITY: f64 = 0.1;

/// How certain the estimates of a stochastic machine are, in its worst state and input.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Precision {
    /// The largest radius of a transition's 95% confidence interval.
    pub max_interval_radius: f64,
    /// The largest estimated probability that a state replies to an input with an unseen output.
    pub max_unseen_probability: f64,
    /// That probability averaged over the steps of all runs.
    pub mean_unseen_probability: f64,
    /// Whether every state and input has the sample size that the default stopping rule requires.
    #[serde(rename = "precise")]
    pub is_sufficient: bool,
}

impl Precision {
    pub(super) fn new(machine: &StochasticMachine) -> Precision {
        let mut precision = Precision {
            max_interval_radius: 0.0,
            max_unseen_probability: 0.0,
            mean_unseen_probability: 0.0,
            is_sufficient: true,
        };
        let (mut unseen_sum, mut step_count) = (0.0, 0.0);
        for ((state, input), required_count) in
            iter_pairs(machine).zip(compute_required_counts(machine))
        {
            let count = machine.count_observations(state, input) as f64;
            let unseen_probability = machine.estimate_unseen_probability(state, input);
            precision.max_unseen_probability =
                precision.max_unseen_probability.max(unseen_probability);
            precision.is_sufficient &= count >= required_count;
            unseen_sum += count * unseen_probability;
            step_count += count;
        }
        precision.mean_unseen_probability = if step_count > 0.0 {
            unseen_sum / step_count
        } else {
            1.0
        };
        let intervals = (machine.iter_transitions())
            .filter_map(|(state, it)| machine.compute_interval(state, it));
        precision.max_interval_radius = intervals
            .map(|it| it.get_radius())
            .reduce(f64::max)
            .unwrap_or(0.5);
        precision
    }
}

/// Every state with every input. Tables of pairs use this order.
pub(super) fn iter_pairs(machine: &StochasticMachine) -> impl Iterator<Item = (StateId, Symbol)> {
    let inputs = machine.get_inputs().iter_symbols();
    (machine.iter_states()).flat_map(move |state| inputs.clone().map(move |input| (state, input)))
}

/// The number of samples that the default stopping rule requires for each of [`iter_pairs`].
pub(super) fn compute_required_counts(machine: &StochasticMachine) -> Vec<f64> {
    let path_probabilities = compute_path_probabilities(machine);
    let required_counts = iter_pairs(machine).map(|(state, input)| {
        let distribution = machine.get_distribution(state, input);
        let compute_variance = |it: &StochasticTransition| it.probability * (1.0 - it.probability);
        let variance = distribution
            .iter()
            .map(compute_variance)
            .fold(0.0, f64::max);
        let for_radius = variance * (2.0 / TARGET_RADIUS).powi(2);
        let singleton_count = distribution.iter().filter(|it| it.count == 1).count();
        let for_unseen = (singleton_count + 1) as f64 / TARGET_UNSEEN_PROBABILITY;
        let share = (path_probabilities[state.as_index()] / RARE_STATE_PROBABILITY).min(1.0);
        (for_radius.max(for_unseen) * share).floor()
    });
    required_counts.collect()
}

/// The probability of the most probable path to each state, by Dijkstra's algorithm.
fn compute_path_probabilities(machine: &StochasticMachine) -> Vec<f64> {
    let mut probabilities = vec![0.0; machine.state_count()];
    // Non-negative floats are ordered as their bits.
    let mut queue = std::collections::BinaryHeap::from([(1.0_f64.to_bits(), StateId::START)]);
    while let Some((bits, state)) = queue.pop() {
        let probability = f64::from_bits(bits);
        if probability > probabilities[state.as_index()] {
            probabilities[state.as_index()] = probability;
            let row = machine.get_row(state).iter();
            queue.extend(row.map(|it| ((probability * it.probability).to_bits(), it.target)));
        }
    }
    probabilities
}
