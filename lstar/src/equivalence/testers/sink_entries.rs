//! Tests every input after each transition into a sink.
//!
//! A state that rejects all inputs but one looks like a sink. Other transitions are tested in
//! passing by long walks, but each of these needs a reset per input, so random tests leave many
//! untested.

use super::test_basis::TestBasis;
use super::walks::WeightTable;
use crate::structures::automaton::Edge;
use crate::structures::observation_tree::{Input, Node, ObservationTree};

/// The maximum cost of these tests per transition of the hypothesis. With a large alphabet, only
/// the transitions with the highest weights are covered.
const MAX_COST_PER_TRANSITION: u64 = 150;

/// A finite sequence of tests for one hypothesis.
pub(super) struct SinkEntryTests<'g> {
    basis: &'g TestBasis<'g>,
    /// The transitions to test, in descending order of weight.
    edges: Vec<Edge>,
    /// The number of tests that have been generated or skipped.
    test_index: usize,
    /// The cost of all the tests, including cached ones.
    pub(super) total_cost: u64,
}

impl<'g> SinkEntryTests<'g> {
    pub(super) fn new(basis: &'g TestBasis<'g>, weights: &WeightTable) -> Self {
        let machine = basis.machine;
        let mut edges = Vec::new();
        if basis.is_sink.contains(&true) {
            let sources = basis
                .reachable_states
                .iter()
                .filter(|&&state| !basis.is_sink[state]);
            edges.extend(
                sources
                    .flat_map(|&state| machine.get_edge(state, 0)..machine.get_edge(state + 1, 0))
                    .filter(|&edge| basis.is_sink[machine.get_target(edge)]),
            );
        }
        edges.sort_by(|&a, &b| {
            weights
                .get_entry_weight(b)
                .total_cmp(&weights.get_entry_weight(a))
        });
        let (max_cost, mut total_cost) =
            (MAX_COST_PER_TRANSITION * machine.get_edge_count() as u64, 0);
        edges.retain(|&edge| {
            let depth = basis.depth[machine.get_source_and_input(edge).0];
            let cost = (machine.get_input_count() * (depth + 3)) as u64;
            let is_affordable = total_cost + cost <= max_cost;
            total_cost += if is_affordable { cost } else { 0 };
            is_affordable
        });
        Self {
            basis,
            edges,
            test_index: 0,
            total_cost,
        }
    }

    /// Returns the next test that is not in `tree`, or `None` if there is none left.
    pub(super) fn generate_test(&mut self, tree: &ObservationTree) -> Option<Vec<Input>> {
        let input_count = self.basis.machine.get_input_count();
        loop {
            let edge = *self.edges.get(self.test_index / input_count)?;
            let (source, edge_input) = self.basis.machine.get_source_and_input(edge);
            let mut word = self.basis.build_access_sequence(source);
            word.push(edge_input);
            let node = tree.find_node(Node::ROOT, &word);
            for input in self.test_index % input_count..input_count {
                self.test_index += 1;
                if node.and_then(|node| tree.get_child(node, input)).is_none() {
                    word.push(input);
                    return Some(word);
                }
            }
        }
    }
}
