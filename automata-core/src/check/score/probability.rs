//! The probability of a trace under a model's smoothed counts.

use std::cmp::Reverse;

use crate::check::Checker;
use crate::check::repair::split_outputs;
use crate::{Machine, Names, StateId, Symbol, Trace};

/// In a stochastic machine, an impossible step has this fraction of the lowest probability.
const IMPOSSIBLE_STEP_FACTOR: f64 = 1e-3;

/// Each state has a distribution over the inputs, one unknown event and the end of the trace. One
/// additional visit is spread evenly over those outcomes, so that none has probability 0.
pub(super) struct ProbabilityModel<'m> {
    machine: &'m Machine,
    /// The log probability of each transition; `None` if its target is not live.
    transitions: Vec<Option<f64>>,
    /// For each state, the log probabilities of ending and of an outcome that was never counted.
    states: Vec<(f64, f64)>,
    /// The state after each input where it is not allowed: the target of its most frequent
    /// transition. One fault then does not lower the probability of all later events.
    recovery_states: Vec<Option<StateId>>,
}

impl<'m> ProbabilityModel<'m> {
    /// In a model without counts, each allowed outcome counts once. A support has the probabilities
    /// of its outputs instead, given the inputs.
    pub(super) fn new(checker: &Checker<'m>) -> ProbabilityModel<'m> {
        let (machine, counts) = (&checker.model.machine, checker.model.counts.as_ref());
        let pseudo_count = 1.0 / (machine.get_inputs().len() + 2) as f64;
        let mut most_frequent = vec![None; machine.get_inputs().len()];
        let (mut transitions, mut states) = (Vec::new(), Vec::new());
        for state in machine.iter_states() {
            let row = machine.get_row_range(state).zip(machine.get_row(state));
            let row = row.map(|(index, transition)| {
                let count = counts.map_or(1, |counts| counts.transitions[index]);
                (
                    transition,
                    checker.is_live[transition.target.as_index()].then_some(count),
                )
            });
            let end_count = match machine.is_accepting(state) {
                true => counts.map_or(1, |counts| counts.end_counts[state.as_index()]),
                false => 0,
            };
            let row_total: f64 = row
                .clone()
                .filter_map(|(_, count)| count)
                .map(|count| count as f64)
                .sum();
            let total = row_total + end_count as f64 + 1.0;
            let compute_log = |count: u64| ((count as f64 + pseudo_count) / total).ln();
            states.push((compute_log(end_count), compute_log(0)));
            for (transition, count) in row {
                transitions.push(count.map(compute_log));
                let best = &mut most_frequent[transition.input.as_index()];
                *best = count
                    .map(|count| (count, Reverse(transition.target)))
                    .max(*best);
            }
        }
        if let Some(support) = &checker.model.support {
            let probabilities = support.probabilities.iter();
            let min_probability = probabilities.clone().copied().fold(1.0, f64::min);
            states.fill((0.0, min_probability.ln() + IMPOSSIBLE_STEP_FACTOR.ln()));
            transitions = probabilities
                .map(|probability| Some(probability.ln()))
                .collect();
        }
        let recovery_states = most_frequent
            .into_iter()
            .map(|best| best.map(|(_, Reverse(target))| target));
        ProbabilityModel {
            machine,
            transitions,
            states,
            recovery_states: recovery_states.collect(),
        }
    }

    /// The natural logarithm of the probability of `trace`, which is finite. `inputs` maps the
    /// events of `names` to the machine's inputs.
    pub(super) fn compute_log_probability(
        &self,
        names: &Names,
        inputs: &[Option<Symbol>],
        trace: &Trace<'_>,
    ) -> f64 {
        let machine = self.machine;
        let (start_output, outputs) = split_outputs(machine.get_kind(), trace);
        let mut state = StateId::START;
        // An output other than the machine's has the probability of an outcome that was never counted.
        let score_output = |state: StateId, observed: Option<Symbol>, expected: Option<Symbol>| {
            let is_wrong = observed.zip(expected).is_some_and(|(observed, expected)| {
                names.outputs.get_name(observed) != machine.get_outputs().get_name(expected)
            });
            if is_wrong {
                self.states[state.as_index()].1
            } else {
                0.0
            }
        };
        let mut sum = score_output(state, start_output, machine.get_state_output(state));
        for (position, event) in trace.events.iter().enumerate() {
            let input = inputs[event.as_index()];
            let index = input.and_then(|input| machine.find_transition_index(state, input));
            if let Some(index) = index
                && let Some(log_probability) = self.transitions[index]
            {
                let transition = machine.transitions[index];
                sum += log_probability
                    + score_output(
                        state,
                        outputs.get(position).copied(),
                        Some(transition.output),
                    );
                state = transition.target;
            } else {
                sum += self.states[state.as_index()].1;
                state = input
                    .and_then(|input| self.recovery_states[input.as_index()])
                    .unwrap_or(state);
            }
        }
        sum + self.states[state.as_index()].0
    }
}
