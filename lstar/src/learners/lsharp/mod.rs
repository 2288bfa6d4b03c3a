//! L#, the learner of Vaandrager, Garhewal, Rot and Wißmann, which operates directly on the
//! observation tree and so uses the results of every test.
//!
//! Its states (the basis) are nodes of the tree that are pairwise apart. A transition's node is
//! queried until it is apart from all states but one, which is its target, or from all, which makes
//! it a new state.

mod apartness;
mod blocks;
mod deferred;
mod identify;
mod pending;
mod prior;
mod reference;
mod risk;

use std::cell::RefCell;
use std::collections::VecDeque;

use automata_core::Kind;

use self::apartness::ApartnessSearch;
use self::blocks::{SiftResult, StateBlocks};
use self::deferred::DeferredTransitions;
use self::pending::PendingQuery;
use self::prior::TargetPrior;
use self::reference::ReferenceModel;
use super::counterexample;
use super::discrimination_tree::DiscriminationNodeId;
use super::learner::Learner;
use crate::error::QueryResult;
use crate::hypothesis::Hypothesis;
use crate::membership::{MembershipOracle, Prefix};
use crate::structures::automaton::{Automaton, Edge, State};
use crate::structures::observation_tree::{Input, Node, Output};

pub(super) struct LSharp<'r> {
    hypothesis: Hypothesis,
    /// The observation-tree node of each state.
    basis_nodes: Vec<Node>,
    /// The prefix of each transition: its source's access sequence and its input.
    edge_prefixes: Vec<Prefix>,
    /// For each state, its incoming transitions, including stale entries.
    incoming: Vec<Vec<Edge>>,
    blocks: StateBlocks,
    /// Transitions that are likely to lead to a new state.
    unexplored_queue: VecDeque<Edge>,
    /// Transitions that may lead to a newer state than their current target. They are deferred, so
    /// that one query covers all the states discovered in the meantime.
    recheck_queue: VecDeque<Edge>,
    is_queued: Vec<bool>,
    reference: Option<ReferenceModel<'r>>,
    apartness: ApartnessSearch,
    /// Updated during equivalence queries, which borrow the hypothesis.
    deferred: RefCell<DeferredTransitions>,
}

impl<'r> LSharp<'r> {
    pub(super) fn new(input_count: usize, reference: Option<&'r Automaton>) -> Self {
        Self {
            hypothesis: Hypothesis::new(input_count),
            basis_nodes: Vec::new(),
            edge_prefixes: Vec::new(),
            incoming: Vec::new(),
            blocks: StateBlocks::new(),
            unexplored_queue: VecDeque::new(),
            recheck_queue: VecDeque::new(),
            is_queued: Vec::new(),
            reference: reference.map(ReferenceModel::new),
            apartness: ApartnessSearch::default(),
            deferred: RefCell::default(),
        }
    }

    fn pop_next_edge(&mut self) -> Option<Edge> {
        while let Some(edge) = self.unexplored_queue.pop_front() {
            match self
                .reference
                .as_ref()
                .and_then(|reference| reference.get_suggested_target(edge))
            {
                Some(_) => self.recheck_queue.push_back(edge),
                None => return Some(edge),
            }
        }
        self.recheck_queue.pop_front()
    }

    /// Whether `node` is not apart from `state` in the observation tree.
    fn is_candidate(
        &mut self,
        oracle: &MembershipOracle<'_>,
        node: Option<Node>,
        state: State,
    ) -> bool {
        node.is_none_or(|node| {
            self.apartness
                .is_compatible(oracle, node, self.basis_nodes[state])
        })
    }

    fn find_candidates(
        &mut self,
        oracle: &MembershipOracle<'_>,
        node: Option<Node>,
        block: DiscriminationNodeId,
    ) -> Vec<State> {
        let mut states = self.blocks.get_members(block).to_vec();
        states.retain(|&state| self.is_candidate(oracle, node, state));
        states
    }

    fn build_prior(&self, oracle: &MembershipOracle<'_>, edge: Edge) -> TargetPrior<'_> {
        TargetPrior {
            hypothesis: &self.hypothesis.automaton,
            edge,
            reference_target: self
                .reference
                .as_ref()
                .and_then(|reference| reference.get_suggested_target(edge)),
            has_state_outputs: oracle.names.kind != Kind::Mealy,
        }
    }

    /// Sets the target of `edge` if the tree identifies it, or else returns the required query.
    fn identify_transition(
        &mut self,
        oracle: &mut MembershipOracle<'_>,
        edge: Edge,
    ) -> QueryResult<Option<PendingQuery>> {
        let (word, node) = (
            self.edge_prefixes[edge],
            oracle.find_node(self.edge_prefixes[edge]),
        );
        if let Some((target, output)) = self.predict_from_reference(oracle, edge, node) {
            self.set_transition_target(edge, target, output);
            return Ok(None);
        }
        let automaton = &self.hypothesis.automaton;
        let mut candidates = Vec::new();
        if automaton.is_known(edge) {
            // When the target's block was split, the transition was assigned to the target's new
            // block without a query.
            candidates = self.find_candidates(
                oracle,
                node,
                self.blocks.get_block(automaton.get_target(edge)),
            );
        }
        if candidates.is_empty() {
            let block = match self.blocks.sift_prefix(oracle, word) {
                SiftResult::Block(block) => block,
                SiftResult::MissingSuffix(suffix) => {
                    return Ok(Some(PendingQuery::Suffix(suffix)));
                }
            };
            candidates = self.find_candidates(oracle, node, block);
            if let (Some(node), []) = (node, &candidates[..]) {
                candidates.push(self.promote_to_basis(oracle, Some(edge), node, block)?);
            }
        }
        let &[target] = &candidates[..] else {
            return Ok(Some(PendingQuery::Identification(candidates)));
        };
        if let Some(word) = self.find_reference_separator(oracle, edge, target) {
            return Ok(Some(PendingQuery::Word(word)));
        }
        let Some(node) = node else {
            return Ok(Some(PendingQuery::Identification(candidates)));
        };
        let output = oracle.tree.get_output(node);
        if let Some(reference) = &mut self.reference {
            reference.record_transition(edge, target, output);
        }
        self.deferred.get_mut().remove(edge);
        self.set_transition_target(edge, target, output);
        Ok(None)
    }

    /// The reference model's target and output for `edge`, if no observation contradicts them.
    fn predict_from_reference(
        &mut self,
        oracle: &MembershipOracle<'_>,
        edge: Edge,
        node: Option<Node>,
    ) -> Option<(State, Output)> {
        let reference = self.reference.as_ref()?;
        let (target, output) = reference.predict_transition(edge)?;
        let block = self.blocks.get_members(self.blocks.get_block(target));
        let is_unique = block
            .iter()
            .all(|&other| other == target || !reference.maps_to_same_state(other, target));
        let is_consistent = node.is_none_or(|node| oracle.tree.get_output(node) == output)
            && (oracle.names.kind == Kind::Mealy
                || output == self.hypothesis.automaton.get_state_output(target));
        (is_unique && is_consistent && self.is_candidate(oracle, node, target))
            .then_some((target, output))
    }

    /// Returns a word that has not been queried and by which the reference model separates `edge`
    /// from `target`.
    fn find_reference_separator(
        &mut self,
        oracle: &MembershipOracle<'_>,
        edge: Edge,
        target: State,
    ) -> Option<Vec<Input>> {
        let suffixes = self.reference.as_mut()?.find_separating_words(edge, target);
        let prefixes = [
            self.edge_prefixes[edge],
            self.hypothesis.access_sequences[target],
        ];
        let mut words = suffixes
            .iter()
            .flat_map(|suffix| prefixes.map(|prefix| oracle.build_word(prefix, suffix)));
        words.find(|word| oracle.tree.find_node(Node::ROOT, word).is_none())
    }

    fn set_transition_target(&mut self, edge: Edge, target: State, output: Output) {
        let automaton = &mut self.hypothesis.automaton;
        if !automaton.is_known(edge) || automaton.get_target(edge) != target {
            self.incoming[target].push(edge);
        }
        automaton.set_transition(edge, target, output);
        self.is_queued[edge] = false;
    }

    /// Adds to the basis the root, or a transition's node that is apart from all states.
    fn promote_to_basis(
        &mut self,
        oracle: &mut MembershipOracle<'_>,
        edge: Option<Edge>,
        node: Node,
        block: DiscriminationNodeId,
    ) -> QueryResult<State> {
        let (word, first_edge) = (
            edge.map_or(Prefix::EMPTY, |edge| self.edge_prefixes[edge]),
            self.edge_prefixes.len(),
        );
        let state = self
            .hypothesis
            .add_discovered_state(oracle, word, &mut self.edge_prefixes)?;
        self.basis_nodes.push(node);
        self.incoming.push(Vec::new());
        self.unexplored_queue
            .extend(first_edge..self.edge_prefixes.len());
        self.is_queued.resize(self.edge_prefixes.len(), true);
        if let Some(reference) = &mut self.reference {
            reference.add_state(edge);
        }
        for block_member in self.blocks.get_members(block).to_vec() {
            let mut edges = std::mem::take(&mut self.incoming[block_member]);
            edges.retain(|&edge| self.hypothesis.automaton.get_target(edge) == block_member);
            for &edge in &edges {
                let keeps_target = self
                    .reference
                    .as_ref()
                    .is_some_and(|reference| reference.prefers_target(edge, block_member, state));
                if keeps_target || self.is_queued[edge] {
                    continue;
                }
                let node = oracle.find_node(self.edge_prefixes[edge]);
                if self.should_predict(oracle, edge) {
                    let prediction = self.get_prediction(edge);
                    if self.deferred.get_mut().defer_if_reliable(edge, prediction) {
                        continue;
                    }
                }
                if self.deferred.get_mut().contains(edge) || self.is_candidate(oracle, node, state)
                {
                    self.enqueue_transition(edge);
                }
            }
            self.incoming[block_member] = edges;
        }
        self.blocks
            .add_state(oracle, block, &self.hypothesis, &self.basis_nodes)?;
        Ok(state)
    }

    fn enqueue_transition(&mut self, edge: Edge) {
        self.is_queued[edge] = true;
        self.recheck_queue.push_back(edge);
    }
}

impl Learner for LSharp<'_> {
    fn complete_hypothesis(&mut self, oracle: &mut MembershipOracle<'_>) -> QueryResult<()> {
        if self.basis_nodes.is_empty() {
            self.promote_to_basis(oracle, None, Node::ROOT, 0)?;
        }
        let (mut queried_edges, start_cost) = (Vec::new(), oracle.net_cost);
        loop {
            let (mut pending_queries, mut predictions) = (Vec::new(), Vec::new());
            while pending_queries.len() < oracle.compute_batch_size(oracle.net_cost - start_cost) {
                let Some(edge) = queried_edges.pop().or_else(|| self.pop_next_edge()) else {
                    break;
                };
                let prediction = self.predict_target(oracle, edge);
                if let Some(prediction) = prediction
                    && self.deferred.get_mut().defer_if_reliable(edge, prediction)
                {
                    self.set_transition_target(edge, prediction.target, prediction.output);
                } else if let Some(pending_query) = self.identify_transition(oracle, edge)? {
                    pending_queries.push((edge, pending_query));
                    predictions.push(prediction);
                }
            }
            if pending_queries.is_empty() {
                return oracle.report_progress_and_check_limits();
            }
            let node_count = oracle.tree.len();
            self.run_pending_queries(oracle, &pending_queries)?;
            // A long first query tests a prediction too, and is worth omitting.
            let are_queries_long = oracle.tree.len() - node_count
                > (1 + identify::MAX_OPTIONAL_WORD_LENGTH) * pending_queries.len();
            for (&(edge, _), mut prediction) in pending_queries.iter().zip(predictions) {
                if prediction.is_none() && are_queries_long && self.should_predict(oracle, edge) {
                    prediction = self.predict_from_output(oracle, edge);
                }
                if let Some(prediction) = prediction {
                    self.record_query_result(oracle, prediction);
                }
            }
            queried_edges.extend(pending_queries.iter().rev().map(|&(edge, _)| edge));
        }
    }

    fn refine_hypothesis(
        &mut self,
        oracle: &mut MembershipOracle<'_>,
        counterexample: &[Input],
    ) -> QueryResult<()> {
        if let Some(decomposition) =
            counterexample::decompose_counterexample(oracle, &self.hypothesis, counterexample)?
        {
            self.enqueue_transition(decomposition.edge);
            if self.should_predict(oracle, decomposition.edge) {
                self.record_error(self.get_prediction(decomposition.edge));
            }
        }
        Ok(())
    }

    fn generate_deferred_test(&self, oracle: &MembershipOracle<'_>) -> Option<Vec<Input>> {
        self.pop_deferred_query(oracle)
    }

    fn get_hypothesis(&self) -> &Hypothesis {
        &self.hypothesis
    }
}
