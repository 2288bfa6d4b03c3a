//! The stochastic machine type.

use std::ops::Range;

use super::estimate::{ConfidenceInterval, estimate_unseen_probability};
use crate::{Alphabet, StateId, Symbol};

/// One possible response of a state to an input.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StochasticTransition {
    /// The input that triggers the transition.
    pub input: Symbol,
    /// The output observed on taking the transition.
    pub output: Symbol,
    /// The target state.
    pub target: StateId,
    /// The probability of `output`, given the source state and `input`; above 0.
    pub probability: f64,
    /// The number of observations of the transition; 0 if `probability` is not an estimate.
    pub count: u64,
}

/// A possibly partial stochastic Mealy machine.
///
/// It is always canonical: names are in byte order, states are in breadth-first order, and rows
/// are sorted by input and then by output. Create one with a
/// [`StochasticBuilder`](super::StochasticBuilder). Methods that take a [`StateId`] panic if the
/// machine has no such state.
#[derive(Clone, Debug, PartialEq)]
pub struct StochasticMachine {
    pub(super) inputs: Alphabet,
    pub(super) outputs: Alphabet,
    /// The start index of each state's row in `transitions`, followed by the end index of the last
    /// row.
    pub(super) row_starts: Vec<usize>,
    pub(super) transitions: Vec<StochasticTransition>,
}

impl StochasticMachine {
    /// The names of the inputs.
    pub fn get_inputs(&self) -> &Alphabet {
        &self.inputs
    }

    /// The names of the outputs.
    pub fn get_outputs(&self) -> &Alphabet {
        &self.outputs
    }

    /// The number of states, which is at least one.
    pub fn state_count(&self) -> usize {
        self.row_starts.len() - 1
    }

    /// The number of transitions, one for each state, input and possible output.
    pub fn get_transition_count(&self) -> usize {
        self.transitions.len()
    }

    /// Every state, the start first.
    pub fn iter_states(&self) -> impl ExactSizeIterator<Item = StateId> + Clone + use<> {
        (0..self.state_count() as u32).map(StateId)
    }

    /// The index range of the row of `state` in [`Self::iter_transitions`].
    #[inline]
    pub fn get_row_range(&self, state: StateId) -> Range<usize> {
        self.row_starts[state.as_index()]..self.row_starts[state.as_index() + 1]
    }

    /// The transitions out of `state`.
    #[inline]
    pub fn get_row(&self, state: StateId) -> &[StochasticTransition] {
        &self.transitions[self.get_row_range(state)]
    }

    /// The transitions out of `state` on `input`, whose probabilities sum to 1; empty if the
    /// machine is undefined there.
    #[inline]
    pub fn get_distribution(&self, state: StateId, input: Symbol) -> &[StochasticTransition] {
        let row = self.get_row(state);
        let row = &row[row.partition_point(|transition| transition.input < input)..];
        &row[..row.partition_point(|transition| transition.input == input)]
    }

    /// The transition out of `state` on `input` that emits `output`, if there is one.
    #[inline]
    pub fn get_transition(
        &self,
        state: StateId,
        input: Symbol,
        output: Symbol,
    ) -> Option<&StochasticTransition> {
        let row = self.get_row(state);
        let index = row.binary_search_by_key(&(input, output), |it| (it.input, it.output));
        Some(&row[index.ok()?])
    }

    /// Every transition with its source state, in row order.
    pub fn iter_transitions(
        &self,
    ) -> impl Iterator<Item = (StateId, &StochasticTransition)> + Clone {
        self.iter_states()
            .flat_map(|state| self.get_row(state).iter().map(move |it| (state, it)))
    }

    /// Every non-empty [distribution](Self::get_distribution) with its source state, in row order.
    pub fn iter_distributions(&self) -> impl Iterator<Item = (StateId, &[StochasticTransition])> {
        self.iter_states().flat_map(|state| {
            let distributions = self.get_row(state).chunk_by(|a, b| a.input == b.input);
            distributions.map(move |distribution| (state, distribution))
        })
    }

    /// Whether every state has a distribution for every input.
    pub fn is_complete(&self) -> bool {
        self.iter_distributions().count() == self.state_count() * self.inputs.len()
    }

    /// Whether the probabilities are estimates from [counts](StochasticTransition::count).
    pub fn has_counts(&self) -> bool {
        self.transitions.iter().any(|it| it.count > 0)
    }

    /// The number of observations of `input` in `state`.
    pub fn count_observations(&self, state: StateId, input: Symbol) -> u64 {
        let distribution = self.get_distribution(state, input).iter();
        distribution.fold(0, |sum, transition| sum.saturating_add(transition.count))
    }

    /// The 95% confidence interval for the probability of `transition`, which leaves `state`;
    /// `None` without counts.
    pub fn compute_interval(
        &self,
        state: StateId,
        transition: &StochasticTransition,
    ) -> Option<ConfidenceInterval> {
        let total = self.count_observations(state, transition.input);
        (total > 0).then(|| ConfidenceInterval::new(transition.count, total))
    }

    /// The estimated probability that `input` in `state` produces an output that the machine lacks
    /// there. It is 1 without counts.
    pub fn estimate_unseen_probability(&self, state: StateId, input: Symbol) -> f64 {
        estimate_unseen_probability(
            self.get_distribution(state, input)
                .iter()
                .map(|it| it.count),
        )
    }
}
