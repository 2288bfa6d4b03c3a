//! Assembling a stochastic machine from transitions in any order.

use super::machine::{StochasticMachine, StochasticTransition};
use crate::{Alphabet, Kind, Machine, StateId, Symbol};

/// The largest accepted difference between 1 and a distribution's sum. It admits probabilities
/// that were rounded to three decimal places, such as 0.333 three times.
const SUM_TOLERANCE: f64 = 0.001_000_1;

/// A distribution whose sum differs from 1 by more than this is rescaled. Smaller differences are
/// floating-point error, and keeping them makes files round-trip exactly.
const RESCALING_THRESHOLD: f64 = 1e-9;

/// An error from [`StochasticBuilder::build`]. Transitions are identified by insertion index.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum StochasticBuildError {
    /// A transition uses a state or symbol that was never added.
    #[error("transition {index} uses a state, input or output that was never added")]
    Undeclared {
        /// The transition.
        index: usize,
    },
    /// A probability is not between 0 and 1.
    #[error("the probability of transition {index} is not between 0 and 1")]
    InvalidProbability {
        /// The transition.
        index: usize,
    },
    /// Two transitions have the same source state, input and output, and different targets.
    #[error("transitions {first} and {second} differ only in their target states")]
    AmbiguousTarget {
        /// The earlier transition.
        first: usize,
        /// The later transition.
        second: usize,
    },
    /// The probabilities for one state and input do not sum to 1.
    #[error("the distribution that includes transition {index} sums to {sum}, not 1")]
    InvalidSum {
        /// The earliest transition of the distribution.
        index: usize,
        /// The sum of its probabilities.
        sum: f64,
    },
}

/// Collects transitions, and validates them once. State 0 is the start state.
#[derive(Clone, Debug, Default)]
pub struct StochasticBuilder {
    /// The names of the inputs, which may grow until the machine is built.
    pub inputs: Alphabet,
    /// The names of the outputs, which may also grow.
    pub outputs: Alphabet,
    /// The transitions, each with its source state. Identical ones are added up.
    pub transitions: Vec<(StateId, StochasticTransition)>,
}

impl StochasticBuilder {
    /// Creates a builder without transitions.
    pub fn new(inputs: Alphabet, outputs: Alphabet) -> StochasticBuilder {
        StochasticBuilder {
            inputs,
            outputs,
            transitions: Vec::new(),
        }
    }

    /// Builds the canonical machine from states `0..state_count`, without unreachable states and
    /// transitions of probability 0. Also returns the old id of each new state.
    pub fn build(
        &self,
        state_count: usize,
    ) -> Result<(StochasticMachine, Vec<StateId>), StochasticBuildError> {
        let state_count = state_count.max(1);
        for (index, (source, transition)) in self.transitions.iter().enumerate() {
            if source.as_index().max(transition.target.as_index()) >= state_count
                || transition.input.as_index() >= self.inputs.len()
                || transition.output.as_index() >= self.outputs.len()
            {
                return Err(StochasticBuildError::Undeclared { index });
            }
            if !(0.0..=1.0).contains(&transition.probability) {
                return Err(StochasticBuildError::InvalidProbability { index });
            }
        }
        let (mut inputs, mut outputs) = (self.inputs.to_sorted(), self.outputs.to_sorted());
        let input_map = self.inputs.intern_into(&mut inputs);
        let output_map = self.outputs.intern_into(&mut outputs);
        let mut entries: Vec<Entry> = (self.transitions.iter().enumerate())
            .map(|(index, &(source, mut transition))| {
                transition.input = input_map[transition.input.as_index()];
                transition.output = output_map[transition.output.as_index()];
                Entry {
                    source,
                    transition,
                    index,
                }
            })
            .collect();
        entries.sort_by_key(|it| (it.source, it.transition.input, it.transition.output));
        let mut rows = vec![Vec::new(); state_count];
        for distribution in entries
            .chunk_by(|a, b| (a.source, a.transition.input) == (b.source, b.transition.input))
        {
            push_distribution(&mut rows[distribution[0].source.as_index()], distribution)?;
        }
        Ok(renumber_states(inputs, &outputs, &rows))
    }
}

struct Entry {
    source: StateId,
    transition: StochasticTransition,
    index: usize,
}

/// Validates `distribution`, which is sorted by output, and appends it to `row`.
fn push_distribution(
    row: &mut Vec<StochasticTransition>,
    distribution: &[Entry],
) -> Result<(), StochasticBuildError> {
    let sum: f64 = (distribution.iter().map(|it| it.transition.probability)).sum();
    if (sum - 1.0).abs() > SUM_TOLERANCE {
        let index = distribution.iter().map(|it| it.index).min().unwrap_or(0);
        return Err(StochasticBuildError::InvalidSum { index, sum });
    }
    let is_rescaled = (sum - 1.0).abs() > RESCALING_THRESHOLD;
    for same_output in distribution.chunk_by(|a, b| a.transition.output == b.transition.output) {
        let mut possible = (same_output.iter()).filter(|it| it.transition.probability > 0.0);
        let Some(first) = possible.next() else {
            continue;
        };
        let mut merged = first.transition;
        for other in possible {
            if other.transition.target != merged.target {
                return Err(StochasticBuildError::AmbiguousTarget {
                    first: first.index,
                    second: other.index,
                });
            }
            merged.probability += other.transition.probability;
            merged.count = merged.count.saturating_add(other.transition.count);
        }
        merged.probability = (merged.probability / if is_rescaled { sum } else { 1.0 }).min(1.0);
        row.push(merged);
    }
    Ok(())
}

/// Numbers the reachable states of `rows` in breadth-first order, and removes unused outputs.
fn renumber_states(
    inputs: Alphabet,
    outputs: &Alphabet,
    rows: &[Vec<StochasticTransition>],
) -> (StochasticMachine, Vec<StateId>) {
    let mut new_ids = vec![None; rows.len()];
    new_ids[0] = Some(StateId::START);
    let mut old_ids = vec![StateId::START];
    let mut row_starts = vec![0];
    let mut transitions = Vec::new();
    let mut is_output_used = vec![false; outputs.len()];
    while let Some(&state) = old_ids.get(row_starts.len() - 1) {
        for &(mut transition) in &rows[state.as_index()] {
            transition.target = *new_ids[transition.target.as_index()].get_or_insert_with(|| {
                old_ids.push(transition.target);
                StateId(old_ids.len() as u32 - 1)
            });
            is_output_used[transition.output.as_index()] = true;
            transitions.push(transition);
        }
        row_starts.push(transitions.len());
    }
    let names = outputs.iter_names().zip(is_output_used);
    let used_outputs: Alphabet = names.filter(|it| it.1).map(|it| it.0).collect();
    let output_map = outputs.build_symbol_map(&used_outputs);
    for transition in &mut transitions {
        transition.output = output_map[transition.output.as_index()].unwrap_or_default();
    }
    let machine = StochasticMachine {
        inputs,
        outputs: used_outputs,
        row_starts,
        transitions,
    };
    (machine, old_ids)
}

/// Gives each transition probability 1. A missing transition of a DFA leads to a rejecting sink.
/// The output of the start state of a DFA or a Moore machine is not represented.
impl From<&Machine> for StochasticMachine {
    fn from(machine: &Machine) -> StochasticMachine {
        let sink = StateId(machine.state_count() as u32);
        let mut builder =
            StochasticBuilder::new(machine.get_inputs().clone(), machine.get_outputs().clone());
        let mut add_transition = |source, input, output, target| {
            let transition = StochasticTransition {
                input,
                output,
                target,
                probability: 1.0,
                count: 0,
            };
            builder.transitions.push((source, transition));
        };
        for (source, it) in machine.iter_transitions() {
            add_transition(source, it.input, it.output, it.target);
        }
        if machine.get_kind() == Kind::Dfa {
            for source in machine.iter_states().chain([sink]) {
                for input in machine.get_inputs().iter_symbols() {
                    if source == sink || machine.get_transition(source, input).is_none() {
                        add_transition(source, input, Symbol::REJECT, sink);
                    }
                }
            }
        }
        let built = builder.build(machine.state_count() + 1);
        built
            .expect("a deterministic machine is a valid stochastic machine")
            .0
    }
}
