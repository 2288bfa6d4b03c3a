//! Kearns and Vazirani's learner, which stores its states in the leaves of a discrimination tree.
//!
//! The hypothesis is updated incrementally. When a state splits, only its incoming transitions are
//! sifted again, starting at the node that was that state's leaf.

use super::counterexample;
use super::discrimination_tree::{DiscriminationNode, DiscriminationNodeId, DiscriminationTree};
use super::learner::Learner;
use crate::error::QueryResult;
use crate::hypothesis::Hypothesis;
use crate::membership::{MembershipOracle, OutputFingerprint, OutputSelection, Prefix};
use crate::structures::automaton::{Edge, State};
use crate::structures::observation_tree::Input;

pub(super) struct KearnsVazirani {
    hypothesis: Hypothesis,
    /// The prefix of each transition: its source's access sequence and its input.
    edge_prefixes: Vec<Prefix>,
    discrimination_tree: DiscriminationTree<State>,
    /// For each state, its leaf and the transitions that were sifted there.
    leaves: Vec<(DiscriminationNodeId, Vec<Edge>)>,
    /// The transitions being sifted, each with its current node.
    sift_queue: Vec<(Edge, DiscriminationNodeId)>,
}

impl KearnsVazirani {
    pub(super) fn new(input_count: usize) -> Self {
        Self {
            hypothesis: Hypothesis::new(input_count),
            edge_prefixes: Vec::new(),
            // The empty suffix partitions states by their state outputs, which are equal in a Mealy
            // machine.
            discrimination_tree: DiscriminationTree::new(DiscriminationNode::Discriminator(
                Vec::new(),
            )),
            leaves: Vec::new(),
            sift_queue: Vec::new(),
        }
    }

    fn query_fingerprint(
        &self,
        oracle: &mut MembershipOracle<'_>,
        word: Prefix,
        suffix: &[Input],
    ) -> QueryResult<OutputFingerprint> {
        let outputs = oracle.query_fingerprint(word, suffix, OutputSelection::Suffix)?;
        Ok(outputs.combine_with(oracle.query_state_output(word)?.into()))
    }

    fn add_state(
        &mut self,
        oracle: &mut MembershipOracle<'_>,
        word: Prefix,
        parent: DiscriminationNodeId,
        fingerprint: OutputFingerprint,
    ) -> QueryResult<DiscriminationNodeId> {
        let first_edge = self.edge_prefixes.len();
        let state = self
            .hypothesis
            .add_discovered_state(oracle, word, &mut self.edge_prefixes)?;
        let leaf = self
            .discrimination_tree
            .add_leaf(parent, fingerprint, state);
        self.leaves.push((leaf, Vec::new()));
        self.sift_queue
            .extend((first_edge..self.edge_prefixes.len()).map(|edge| (edge, 0)));
        Ok(leaf)
    }

    /// Moves a transition one level down, or attaches it to the leaf that it has reached.
    fn sift_one_level(
        &mut self,
        oracle: &mut MembershipOracle<'_>,
        edge: Edge,
        node: DiscriminationNodeId,
    ) -> QueryResult<()> {
        let word = self.edge_prefixes[edge];
        match &self.discrimination_tree.nodes[node] {
            &DiscriminationNode::Leaf(state) => {
                self.hypothesis.automaton.set_transition(
                    edge,
                    state,
                    oracle.query_last_output(word)?,
                );
                self.leaves[state].1.push(edge);
            }
            DiscriminationNode::Discriminator(suffix) => {
                let fingerprint = self.query_fingerprint(oracle, word, suffix)?;
                let child = match self.discrimination_tree.get_child(node, fingerprint) {
                    Some(child) => child,
                    None => self.add_state(oracle, word, node, fingerprint)?,
                };
                self.sift_queue.push((edge, child));
            }
        }
        Ok(())
    }

    /// Skips the root for a Mealy machine: all states have the same output there, and the next
    /// query subsumes the root's.
    fn skip_root(
        &self,
        oracle: &MembershipOracle<'_>,
        node: DiscriminationNodeId,
    ) -> DiscriminationNodeId {
        if oracle.names.kind == automata_core::Kind::Mealy {
            node.max(1)
        } else {
            node
        }
    }
}

impl Learner for KearnsVazirani {
    fn complete_hypothesis(&mut self, oracle: &mut MembershipOracle<'_>) -> QueryResult<()> {
        if self.leaves.is_empty() {
            let fingerprint = OutputFingerprint::from(0)
                .combine_with(oracle.query_state_output(Prefix::EMPTY)?.into());
            self.add_state(oracle, Prefix::EMPTY, 0, fingerprint)?;
        }
        while !self.sift_queue.is_empty() {
            let mut level = std::mem::take(&mut self.sift_queue);
            for (_, node) in &mut level {
                *node = self.skip_root(oracle, *node);
            }
            oracle.prefetch_queries(level.iter().map(|&(edge, node)| {
                match &self.discrimination_tree.nodes[node] {
                    DiscriminationNode::Discriminator(suffix) => {
                        (self.edge_prefixes[edge], &suffix[..])
                    }
                    DiscriminationNode::Leaf(_) => (self.edge_prefixes[edge], &[][..]),
                }
            }))?;
            level
                .into_iter()
                .try_for_each(|(edge, node)| self.sift_one_level(oracle, edge, node))?;
        }
        oracle.report_progress_and_check_limits()
    }

    fn refine_hypothesis(
        &mut self,
        oracle: &mut MembershipOracle<'_>,
        counterexample: &[Input],
    ) -> QueryResult<()> {
        let Some(decomposition) =
            counterexample::decompose_counterexample(oracle, &self.hypothesis, counterexample)?
        else {
            return Ok(());
        };
        let old_state = self.hypothesis.automaton.get_target(decomposition.edge);
        let fingerprint = self.query_fingerprint(
            oracle,
            self.hypothesis.access_sequences[old_state],
            &decomposition.suffix,
        )?;
        let node = self.leaves[old_state].0;
        self.discrimination_tree.nodes[node] =
            DiscriminationNode::Discriminator(decomposition.suffix);
        let leaf = self
            .discrimination_tree
            .add_leaf(node, fingerprint, old_state);
        let (_, incoming) = std::mem::replace(&mut self.leaves[old_state], (leaf, Vec::new()));
        // The incorrect transition is among these. The first transition with the same output as
        // that one becomes the new state.
        self.sift_queue
            .extend(incoming.into_iter().map(|edge| (edge, node)));
        Ok(())
    }

    fn get_hypothesis(&self) -> &Hypothesis {
        &self.hypothesis
    }
}
