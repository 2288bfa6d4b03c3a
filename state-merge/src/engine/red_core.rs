//! The red states of a hypothesis and the transitions among them.

use std::ops::Range;

use automata_core::{BuildError, Machine, MachineBuilder, PrefixTree, StateId, Symbol};

use super::hypothesis::{ACCEPTING, Hypothesis, Id, REJECTING};

/// A transition between red states.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Transition {
    pub(crate) source: u32,
    pub(crate) symbol: u32,
    pub(crate) target: u32,
    pub(crate) count: u32,
    output: u32,
}

/// The red states, numbered in the order of their promotion, and the transitions among them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct RedCore {
    labels: Vec<u32>,
    row_starts: Vec<u32>,
    /// Ordered by source and then symbol.
    pub(crate) transitions: Vec<Transition>,
}

impl RedCore {
    pub(crate) fn new(hypothesis: &Hypothesis) -> Self {
        let reds = hypothesis.get_red_states();
        let mut state_indices = vec![0; reds.iter().max().map_or(0, |&last| last as usize + 1)];
        (0..)
            .zip(reds)
            .for_each(|(state_index, &red)| state_indices[red as usize] = state_index);
        let mut transitions = Vec::new();
        let mut row_starts = vec![0];
        for (source, &red) in (0..).zip(reds) {
            let start = transitions.len();
            hypothesis.for_each_edge(red, |symbol, edge| {
                let target = hypothesis.get_target(edge);
                if hypothesis.is_red(target) {
                    let output = hypothesis.get_output(edge).unwrap_or_default();
                    let (target, count) = (
                        state_indices[target as usize],
                        hypothesis.get_edge_count(edge),
                    );
                    transitions.push(Transition {
                        source,
                        symbol,
                        target,
                        count,
                        output,
                    });
                }
            });
            transitions[start..].sort_unstable_by_key(|transition| transition.symbol);
            row_starts.push(transitions.len() as u32);
        }
        Self {
            labels: reds
                .iter()
                .map(|&red| resolve_label(hypothesis, red))
                .collect(),
            row_starts,
            transitions,
        }
    }

    /// Copies the transitions of `machine`, which has the prefix tree's alphabets, without labels
    /// or counts.
    pub(crate) fn from_machine(machine: &Machine) -> Self {
        let transitions = machine
            .iter_transitions()
            .map(|(source, transition)| Transition {
                source: source.0,
                symbol: transition.input.0,
                target: transition.target.0,
                count: 0,
                output: transition.output.0,
            });
        let row_ends = machine
            .iter_states()
            .map(|state| machine.get_row_range(state).end as u32);
        Self {
            labels: vec![0; machine.state_count()],
            row_starts: std::iter::once(0).chain(row_ends).collect(),
            transitions: transitions.collect(),
        }
    }

    pub(crate) fn get_state_count(&self) -> usize {
        self.labels.len()
    }

    /// Returns the index range in `transitions` of the outgoing transitions of `state`.
    pub(crate) fn get_row_range(&self, state: u32) -> Range<usize> {
        self.row_starts[state as usize] as usize..self.row_starts[state as usize + 1] as usize
    }

    /// Returns the index in `transitions` of the transition from `state` on `symbol`.
    pub(crate) fn find_transition(&self, state: u32, symbol: u32) -> Option<usize> {
        let row = self.get_row_range(state);
        let offset = self.transitions[row.clone()]
            .binary_search_by_key(&symbol, |transition| transition.symbol);
        Some(row.start + offset.ok()?)
    }

    /// Converts to a machine. Unlabelled states are rejecting.
    pub(crate) fn to_machine(&self, tree: &PrefixTree) -> Result<Machine, BuildError> {
        let mut builder = MachineBuilder::new(
            tree.get_kind(),
            tree.get_inputs().clone(),
            tree.get_outputs().clone(),
        );
        for label in &self.labels {
            builder.add_state(Symbol(label.saturating_sub(REJECTING)));
        }
        for transition in &self.transitions {
            let (source, target) = (StateId(transition.source), StateId(transition.target));
            builder.add_transition(
                source,
                Symbol(transition.symbol),
                target,
                Symbol(transition.output),
            );
        }
        builder.build()
    }
}

/// Returns the label of `state`. Noisy labels are resolved by majority vote.
fn resolve_label(hypothesis: &Hypothesis, state: Id) -> u32 {
    if hypothesis.get_counts(state).votes > 0 {
        ACCEPTING
    } else {
        hypothesis.get_label(state)
    }
}
