//! Predicted targets, and the queries that are deferred for them.
//!
//! Separating a transition from every other state takes several queries, and in a regular machine
//! nearly all of them confirm the predicted target. So a reliable prediction is accepted at once.
//! Its queries run later as a share of the conformance tests, in order of decreasing risk. By then
//! other tests have answered some, and one query covers the states discovered in the meantime.

use std::collections::BinaryHeap;

use super::LSharp;
use super::apartness::ApartnessSearch;
use super::identify;
use super::risk::{Prediction, PredictionRisk};
use crate::membership::MembershipOracle;
use crate::structures::automaton::Edge;
use crate::structures::observation_tree::Input;

/// The number of top-ranked states among which a target is predicted.
const MAX_PREDICTED_TARGETS: usize = 3;
/// With a white-box model, only transitions whose prefix has more inputs than this are predicted. A
/// shorter query takes less time than a prediction and the rounds that its errors add.
const MAX_UNPREDICTED_PREFIX_LENGTH: usize = 32;

/// The transitions that may not be apart from every state other than their target.
#[derive(Default)]
pub(super) struct DeferredTransitions {
    pub(super) risk: PredictionRisk,
    /// Each entry has the bits of a positive `f32` risk, which have the same order as its value.
    /// Entries without `is_deferred` are stale.
    queue: BinaryHeap<(u32, u32)>,
    is_deferred: Vec<bool>,
    apartness: ApartnessSearch,
}

impl DeferredTransitions {
    pub(super) fn contains(&self, edge: Edge) -> bool {
        self.is_deferred.get(edge) == Some(&true)
    }

    /// Defers `edge` if its `prediction` is reliable, and returns whether it is.
    pub(super) fn defer_if_reliable(&mut self, edge: Edge, prediction: Prediction) -> bool {
        if !self.risk.is_reliable(prediction) {
            return false;
        }
        if !self.contains(edge) {
            self.is_deferred
                .resize(self.is_deferred.len().max(edge + 1), false);
            self.is_deferred[edge] = true;
            self.push_entry(edge, self.risk.estimate_error_rate(prediction));
        }
        true
    }

    pub(super) fn remove(&mut self, edge: Edge) {
        if self.contains(edge) {
            self.is_deferred[edge] = false;
        }
    }

    fn push_entry(&mut self, edge: Edge, error_rate: f32) {
        self.queue.push((error_rate.to_bits(), edge as u32));
    }
}

impl LSharp<'_> {
    /// The current target and output of `edge`.
    pub(super) fn get_prediction(&self, edge: Edge) -> Prediction {
        let automaton = &self.hypothesis.automaton;
        let (source, input) = automaton.get_source_and_input(edge);
        let (target, output) = automaton.get_transition(source, input);
        Prediction {
            source,
            input,
            output,
            target,
        }
    }

    pub(super) fn should_predict(&self, oracle: &MembershipOracle<'_>, edge: Edge) -> bool {
        oracle.exact_model.is_none()
            || oracle.get_prefix_length(self.edge_prefixes[edge]) > MAX_UNPREDICTED_PREFIX_LENGTH
    }

    /// The most likely target of `edge` that is consistent with the tree, if `edge` has been queried.
    pub(super) fn predict_target(
        &mut self,
        oracle: &mut MembershipOracle<'_>,
        edge: Edge,
    ) -> Option<Prediction> {
        if !self.should_predict(oracle, edge) {
            return None;
        }
        let node = oracle.find_node(self.edge_prefixes[edge])?;
        let output = oracle.tree.get_output(node);
        let current = self.get_prediction(edge);
        if current.output == output && self.is_candidate(oracle, Some(node), current.target) {
            return Some(current);
        }
        let targets = self.build_prior(oracle, edge).list_likely_targets(output);
        let target = targets
            .into_iter()
            .take(MAX_PREDICTED_TARGETS)
            .find(|&target| self.is_candidate(oracle, Some(node), target))?;
        Some(Prediction {
            output,
            target,
            ..current
        })
    }

    /// The top-ranked target of `edge`, which has been queried, whether or not it is consistent with
    /// the tree.
    pub(super) fn predict_from_output(
        &self,
        oracle: &mut MembershipOracle<'_>,
        edge: Edge,
    ) -> Option<Prediction> {
        let node = oracle.find_node(self.edge_prefixes[edge])?;
        self.build_prior(oracle, edge)
            .predict_transition(oracle.tree.get_output(node))
    }

    /// Records whether the latest query was consistent with `prediction`.
    pub(super) fn record_query_result(
        &mut self,
        oracle: &mut MembershipOracle<'_>,
        prediction: Prediction,
    ) {
        let edge = self
            .hypothesis
            .automaton
            .get_edge(prediction.source, prediction.input);
        let node = oracle.find_node(self.edge_prefixes[edge]);
        if self.is_candidate(oracle, node, prediction.target) {
            self.deferred.get_mut().risk.record_trial(prediction, false);
        } else {
            self.record_error(prediction);
        }
    }

    /// Records an incorrect `prediction`, and enqueues the similar transitions that become
    /// unreliable.
    pub(super) fn record_error(&mut self, prediction: Prediction) {
        let deferred = self.deferred.get_mut();
        deferred.risk.record_trial(prediction, true);
        if deferred.queue.is_empty() {
            return;
        }
        let (automaton, deferred) = (&self.hypothesis.automaton, self.deferred.borrow());
        let same_input = (0..automaton.get_state_count())
            .map(|state| automaton.get_edge(state, prediction.input));
        let same_source = (0..automaton.get_input_count())
            .map(|input| automaton.get_edge(prediction.source, input));
        let unreliable_edges: Vec<_> = same_input
            .chain(same_source)
            .filter(|&edge| deferred.contains(edge))
            .filter(|&edge| {
                let other = self.get_prediction(edge);
                other.get_effect() == prediction.get_effect() && !deferred.risk.is_reliable(other)
            })
            .collect();
        drop(deferred);
        for edge in unreliable_edges {
            if !self.is_queued[edge] {
                self.enqueue_transition(edge);
            }
        }
    }

    /// Returns the next query of the deferred transition with the highest risk.
    pub(super) fn pop_deferred_query(&self, oracle: &MembershipOracle<'_>) -> Option<Vec<Input>> {
        let deferred = &mut *self.deferred.borrow_mut();
        loop {
            let (queued_rate, edge) = deferred.queue.pop()?;
            let edge = edge as Edge;
            if !deferred.contains(edge) {
                continue;
            }
            let prediction = self.get_prediction(edge);
            let error_rate = deferred.risk.estimate_error_rate(prediction);
            if error_rate < f32::from_bits(queued_rate) / 2.0 {
                deferred.push_entry(edge, error_rate);
            } else if let Some(suffix) =
                self.plan_separating_suffix(oracle, edge, &mut deferred.apartness)
            {
                // A failure is recorded when it returns as a counterexample.
                deferred.risk.record_trial(prediction, false);
                deferred.push_entry(edge, error_rate / 2.0);
                return Some(oracle.build_word(self.edge_prefixes[edge], &suffix));
            } else {
                deferred.remove(edge);
            }
        }
    }

    /// Returns an uncached suffix that separates the target of `edge` from its other candidates.
    fn plan_separating_suffix(
        &self,
        oracle: &MembershipOracle<'_>,
        edge: Edge,
        apartness: &mut ApartnessSearch,
    ) -> Option<Vec<Input>> {
        let (tree, target) = (&oracle.tree, self.hypothesis.automaton.get_target(edge));
        let node = oracle.get_cached_node(self.edge_prefixes[edge])?;
        let is_uncached = |suffix: &[Input]| tree.find_node(node, suffix).is_none();
        let block = self.blocks.get_block(target);
        let alternatives: Vec<_> = self
            .blocks
            .get_members(block)
            .iter()
            .filter(|&&state| state != target)
            .map(|&state| self.basis_nodes[state])
            .filter(|&state_node| apartness.is_compatible(oracle, node, state_node))
            .take(identify::MAX_ALTERNATIVES)
            .collect();
        identify::plan_separating_word(tree, self.basis_nodes[target], &alternatives)
            .filter(|suffix| is_uncached(suffix))
            .or_else(|| {
                self.blocks
                    .iter_discriminators(block)
                    .find(|suffix| is_uncached(suffix))
                    .map(<[Input]>::to_vec)
            })
    }
}
