//! The red-blue loop: the most frequent blue edge is merged into its best red state, or promoted.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::comparison::Comparator;
use super::graph::{BlueEdge, MergeGraph, decode_red_state};
use super::priors::{OutputPrior, TargetPrior};
use super::tree::FrequencyTree;
use crate::stochastic::StochasticMachine;
use crate::{Alphabet, Observer, Progress};

impl FrequencyTree {
    /// Learns a machine by merging the nodes whose futures do not differ significantly. Every run
    /// is possible in it, and its counts are those of the runs. The order of the runs is irrelevant.
    ///
    /// Returns `None` if `observer` cancels, or if a run has a symbol that is not in `inputs` or
    /// `outputs`.
    pub fn merge_states(
        &self,
        inputs: &Alphabet,
        outputs: &Alphabet,
        observer: &mut dyn Observer,
    ) -> Option<StochasticMachine> {
        if (self.edges[1..].iter()).any(|edge| edge.input.as_index() >= inputs.len()) {
            return None;
        }
        let output_prior = OutputPrior::new(self, inputs.len());
        let mut comparator = Comparator::new(&output_prior, inputs.len());
        let mut target_prior = TargetPrior::default();
        let mut graph = MergeGraph::new(self, inputs.len());
        // An edge is queued again whenever its count grows, and its older entries are skipped.
        let mut queue = BinaryHeap::new();
        loop {
            graph.changed_blue_edges.sort_unstable();
            graph.changed_blue_edges.dedup();
            for blue in graph.changed_blue_edges.drain(..) {
                let edge = &graph.edges[blue.index as usize];
                queue.push((
                    edge.count,
                    Reverse((blue.source, edge.input, edge.output, blue)),
                ));
            }
            let Some((_, Reverse((.., BlueEdge { source, index })))) = queue.pop() else {
                return graph.build_machine(inputs, outputs);
            };
            let edge = graph.edges[index as usize];
            if decode_red_state(edge.child).is_some() {
                continue;
            }
            let red_count = graph.iter_red_states().len();
            observer.on_progress(Progress::Merging {
                red_count,
                blue_count: graph.blue_count,
            });
            if observer.is_cancelled() {
                return None;
            }
            let candidates = graph.iter_red_states().filter_map(|state| {
                let evidence = comparator.score_merge(&graph, state, edge.child)?;
                let prior = target_prior.predict_target(source, &edge, state, red_count);
                Some((evidence + libm::log(prior), Reverse(state)))
            });
            let target = match candidates.max_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1))) {
                Some((_, Reverse(state))) => {
                    graph.merge_child(index, state);
                    state
                }
                None => graph.promote_child(index),
            };
            target_prior.add_transition(source, &edge, target);
        }
    }
}
