//! A mutable DFA with counts on its transitions, which can be extended to accept given traces.

use std::cmp::Reverse;

use automata_core::{Alphabet, BuildError, Machine, MachineBuilder, StateId, Symbol};

use super::edge::{END_OF_TRACE, Edge, EdgeCounts, FIXED_POINT_SCALE};
use super::parameters::MAX_NEW_STATES;
use super::trace_runner::TraceRunner;
use crate::cross_validation::{Corpus, WeightedTrace};

/// A DFA as one row of edges per state, sorted by input. The row of an unreachable state is empty.
#[derive(Clone, Debug)]
pub(super) struct FrequencyDfa {
    pub(super) rows: Vec<Vec<Edge>>,
}

impl FrequencyDfa {
    /// Creates a DFA with only an initial state. Fitting it gives the machine whose state is the
    /// last event.
    pub(super) fn with_single_state() -> FrequencyDfa {
        FrequencyDfa {
            rows: vec![Vec::new()],
        }
    }

    /// Copies the structure of `machine`, with zero counts.
    pub(super) fn from_machine(machine: &Machine, corpus: &Corpus<'_>) -> FrequencyDfa {
        let inputs = machine.get_inputs().build_symbol_map(&corpus.inputs);
        let row = |state: StateId| {
            let edges = machine.get_row(state).iter().filter_map(|transition| {
                Some(Edge {
                    input: inputs[transition.input.as_index()]?,
                    target: transition.target,
                    counts: EdgeCounts::default(),
                })
            });
            edges.collect()
        };
        FrequencyDfa {
            rows: machine.iter_states().map(row).collect(),
        }
    }

    /// Returns the edges that `traces` use, with their counts. A missing transition is added, to
    /// the most frequent target of its event.
    pub(super) fn fit_to_traces<'a>(
        &self,
        corpus: &Corpus<'_>,
        traces: impl Iterator<Item = WeightedTrace<'a>> + Clone,
    ) -> FrequencyDfa {
        let default_targets = self.compute_default_targets(corpus, traces.clone());
        let mut runner = TraceRunner::new(&corpus.ranks, default_targets, self.rows.len());
        for (state, row) in (0..).zip(&self.rows) {
            for edge in row {
                runner.add_edge(StateId(state), edge.input, edge.target);
            }
        }
        count_traversals(&mut runner, traces);
        let mut edges = runner.edges;
        edges.retain(|(_, edge)| edge.counts.traversal_count > 0);
        edges.sort_unstable_by_key(|(state, edge)| (*state, edge.input));
        let mut rows = vec![Vec::new(); edges.last().map_or(0, |(state, _)| state.as_index()) + 1];
        for (state, edge) in edges {
            rows[state.as_index()].push(edge);
        }
        FrequencyDfa { rows }
    }

    fn compute_default_targets<'a>(
        &self,
        corpus: &Corpus<'_>,
        traces: impl Iterator<Item = WeightedTrace<'a>>,
    ) -> Vec<StateId> {
        let mut most_frequent_targets = vec![None; corpus.inputs.len()];
        for edge in self
            .rows
            .iter()
            .flatten()
            .filter(|edge| edge.input != END_OF_TRACE)
        {
            let best = &mut most_frequent_targets[edge.input.as_index()];
            *best = Some((edge.counts.traversal_count, edge.target)).max(*best);
        }
        let mut unseen_inputs: Vec<usize> = (0..most_frequent_targets.len())
            .filter(|&i| most_frequent_targets[i].is_none())
            .collect();
        if unseen_inputs.len() > MAX_NEW_STATES {
            let mut occurrence_counts = vec![0_u64; most_frequent_targets.len()];
            for event in traces.flat_map(|trace| trace.events) {
                occurrence_counts[corpus.ranks[event.as_index()].as_index()] += 1;
            }
            unseen_inputs.sort_by_key(|&input| Reverse(occurrence_counts[input]));
        }
        for (position, input) in unseen_inputs.into_iter().enumerate() {
            let state = self.rows.len() + position.min(MAX_NEW_STATES);
            most_frequent_targets[input] = Some((0, StateId(state as u32)));
        }
        most_frequent_targets
            .into_iter()
            .flatten()
            .map(|(_, target)| target)
            .collect()
    }

    pub(super) fn count_states(&self) -> usize {
        self.rows.iter().filter(|row| !row.is_empty()).count()
    }

    pub(super) fn to_machine(&self, inputs: &Alphabet) -> Result<Machine, BuildError> {
        let mut builder = MachineBuilder::new_dfa(inputs.clone());
        for row in &self.rows {
            let is_accepting = row.last().is_some_and(|edge| edge.input == END_OF_TRACE);
            let state = builder.add_state(if is_accepting {
                Symbol::ACCEPT
            } else {
                Symbol::REJECT
            });
            for edge in row.iter().filter(|edge| edge.input != END_OF_TRACE) {
                builder.add_transition(state, edge.input, edge.target, Symbol::default());
            }
        }
        Ok(builder.build()?.minimized())
    }
}

/// Counts the traversals of each of the runner's edges by `traces`.
fn count_traversals<'a>(
    runner: &mut TraceRunner<'_>,
    traces: impl Iterator<Item = WeightedTrace<'a>> + Clone,
) {
    for trace in traces.clone() {
        runner.run_trace(trace.events);
        for &index in &runner.traversed_edges {
            let counts = &mut runner.edges[index].1.counts;
            let traversal_count = trace.count.saturating_mul(runner.traversal_counts[index]);
            counts.traversal_count = counts.traversal_count.saturating_add(traversal_count);
            counts.trace_count = counts.trace_count.saturating_add(trace.count);
        }
    }
    let counts = runner.edges.iter().map(|(_, edge)| edge.counts);
    if counts
        .filter(|counts| counts.trace_count > 0)
        .map(EdgeCounts::compute_rarity)
        .sum::<u64>()
        <= FIXED_POINT_SCALE
    {
        // The total rarity of any trace is at most that of one rare transition, so no weight is
        // split.
        for (_, edge) in &mut runner.edges {
            edge.counts.weighted_trace_count =
                edge.counts.trace_count.saturating_mul(FIXED_POINT_SCALE);
        }
        return;
    }
    for trace in traces {
        runner.run_trace(trace.events);
        let rarity: u64 = runner
            .traversed_edges
            .iter()
            .map(|&index| runner.edges[index].1.counts.compute_rarity())
            .sum();
        let weight = trace.count.saturating_mul(
            (FIXED_POINT_SCALE * FIXED_POINT_SCALE / rarity.max(FIXED_POINT_SCALE)).max(1),
        );
        for &index in &runner.traversed_edges {
            let weighted_trace_count = &mut runner.edges[index].1.counts.weighted_trace_count;
            *weighted_trace_count = weighted_trace_count.saturating_add(weight);
        }
    }
}
