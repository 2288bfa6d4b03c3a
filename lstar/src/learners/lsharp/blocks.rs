//! A partition of the states, so that L# does not compare every transition with every state.
//!
//! A discrimination tree partitions the states into blocks. A transition that has been sifted into
//! a block is apart from all states outside it. A machine of typical size is one block.

use hashbrown::HashSet;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use super::apartness::find_witness;
use crate::error::QueryResult;
use crate::hypothesis::Hypothesis;
use crate::learners::discrimination_tree::{
    DiscriminationNode, DiscriminationNodeId, DiscriminationTree,
};
use crate::membership::{MembershipOracle, OutputFingerprint, OutputSelection, Prefix};
use crate::structures::automaton::{Automaton, State};
use crate::structures::observation_tree::{Input, Node};

/// The maximum number of states in the first block; later blocks hold half as many. Larger blocks
/// save queries, and smaller ones save time.
const MAX_BLOCK_SIZE: usize = 128;
/// The maximum length, in inputs, of a word that splits a block. A longer word separates more
/// states but costs more symbols per query.
const MAX_SPLITTING_WORD_LENGTH: usize = 12;
/// The first splitting word is extended with random inputs to about this length at most.
const EXTENDED_WORD_LENGTH: usize = 40;
/// An extended word is used if this fraction of the block's states have distinct outputs on it.
const MIN_DISTINCT_FRACTION: f64 = 0.9;

pub(super) enum SiftResult {
    Block(DiscriminationNodeId),
    /// The prefix must first be queried with this suffix.
    MissingSuffix(Vec<Input>),
}

pub(super) struct StateBlocks {
    discrimination_tree: DiscriminationTree<Vec<State>>,
    /// The parent of each node of the tree, and 0 for the root.
    parents: Vec<DiscriminationNodeId>,
    block_by_state: Vec<DiscriminationNodeId>,
}

impl StateBlocks {
    pub(super) fn new() -> Self {
        Self {
            discrimination_tree: DiscriminationTree::new(DiscriminationNode::Leaf(Vec::new())),
            parents: vec![0],
            block_by_state: Vec::new(),
        }
    }

    pub(super) fn get_block(&self, state: State) -> DiscriminationNodeId {
        self.block_by_state[state]
    }

    /// The states of a block, in ascending order.
    pub(super) fn get_members(&self, block: DiscriminationNodeId) -> &[State] {
        match &self.discrimination_tree.nodes[block] {
            DiscriminationNode::Leaf(states) => states,
            DiscriminationNode::Discriminator(_) => &[],
        }
    }

    /// The suffixes that separate `block` from the other blocks, the most specific first.
    pub(super) fn iter_discriminators(
        &self,
        block: DiscriminationNodeId,
    ) -> impl Iterator<Item = &[Input]> {
        let ancestors =
            std::iter::successors(Some(block), |&node| (node > 0).then(|| self.parents[node]));
        ancestors.filter_map(|node| match &self.discrimination_tree.nodes[node] {
            DiscriminationNode::Discriminator(suffix) => Some(&suffix[..]),
            DiscriminationNode::Leaf(_) => None,
        })
    }

    pub(super) fn sift_prefix(
        &mut self,
        oracle: &mut MembershipOracle<'_>,
        word: Prefix,
    ) -> SiftResult {
        let mut node = 0;
        while let DiscriminationNode::Discriminator(suffix) = &self.discrimination_tree.nodes[node]
        {
            let Some(fingerprint) =
                oracle.get_cached_fingerprint(word, suffix, OutputSelection::Suffix)
            else {
                return SiftResult::MissingSuffix(suffix.clone());
            };
            node = self.get_or_insert_child(node, fingerprint);
        }
        SiftResult::Block(node)
    }

    /// Adds the newest state to `block`, and splits the block if it exceeds the size limit.
    pub(super) fn add_state(
        &mut self,
        oracle: &mut MembershipOracle<'_>,
        block: DiscriminationNodeId,
        hypothesis: &Hypothesis,
        nodes: &[Node],
    ) -> QueryResult<()> {
        self.block_by_state.push(block);
        self.assign_block(nodes.len() - 1, block);
        let members = self.get_members(block).to_vec();
        let max_block_size = if block == 0 {
            MAX_BLOCK_SIZE
        } else {
            MAX_BLOCK_SIZE / 2
        };
        if members.len() <= max_block_size {
            return Ok(());
        }
        // The splitting word comes from the hypothesis and may not split the block; a witness from
        // the observation tree always does.
        let mut others = members[1..].iter().map(|&other| nodes[other]);
        let witness = others.find_map(|other| find_witness(&oracle.tree, nodes[members[0]], other));
        let prefixes: Vec<_> = members
            .iter()
            .map(|&state| hypothesis.access_sequences[state])
            .collect();
        let mut splitting_word = find_splitting_word(&hypothesis.automaton, &members);
        if block == 0 {
            splitting_word = extend_splitting_word(oracle, &prefixes, splitting_word)?;
        }
        for suffix in std::iter::once(splitting_word).chain(witness) {
            let words = prefixes.iter().copied();
            oracle.prefetch_queries(words.clone().map(|word| (word, &suffix[..])))?;
            let fingerprints =
                words.map(|word| oracle.query_and_cache(word, &suffix, OutputSelection::Suffix));
            let fingerprints = fingerprints.collect::<QueryResult<Vec<_>>>()?;
            if fingerprints
                .iter()
                .any(|&fingerprint| fingerprint != fingerprints[0])
            {
                self.discrimination_tree.nodes[block] = DiscriminationNode::Discriminator(suffix);
                for (&state, fingerprint) in members.iter().zip(fingerprints) {
                    let child = self.get_or_insert_child(block, fingerprint);
                    self.assign_block(state, child);
                }
                break;
            }
        }
        Ok(())
    }

    fn get_or_insert_child(
        &mut self,
        parent: DiscriminationNodeId,
        fingerprint: OutputFingerprint,
    ) -> DiscriminationNodeId {
        let existing_child = self.discrimination_tree.get_child(parent, fingerprint);
        existing_child.unwrap_or_else(|| {
            self.parents.push(parent);
            self.discrimination_tree
                .add_leaf(parent, fingerprint, Vec::new())
        })
    }

    fn assign_block(&mut self, state: State, block: DiscriminationNodeId) {
        self.block_by_state[state] = block;
        if let DiscriminationNode::Leaf(states) = &mut self.discrimination_tree.nodes[block] {
            states.push(state);
        }
    }
}

/// Returns `word`, extended with random inputs if that separates nearly all of `prefixes`.
///
/// In such a machine every further input separates more states, so about twice the length that the known
/// states need also separates those still to be discovered. One query then identifies a transition.
fn extend_splitting_word(
    oracle: &mut MembershipOracle<'_>,
    prefixes: &[Prefix],
    word: Vec<Input>,
) -> QueryResult<Vec<Input>> {
    // A length limit that suffices without the extension must suffice with it.
    if !oracle.is_within_length_limit(usize::MAX) {
        return Ok(word);
    }
    let (mut extended_word, mut rng) = (word.clone(), Pcg64Mcg::seed_from_u64(0));
    extended_word.resize_with(EXTENDED_WORD_LENGTH, || {
        rng.random_range(0..oracle.get_input_count())
    });
    let first_half = &extended_word[..EXTENDED_WORD_LENGTH / 2];
    oracle.prefetch_queries(prefixes.iter().map(|&prefix| (prefix, first_half)))?;
    for length in (1..=first_half.len()).rev() {
        let fingerprints = prefixes.iter().map(|&prefix| {
            oracle.query_and_cache(prefix, &first_half[..length], OutputSelection::Suffix)
        });
        let distinct_count = fingerprints.collect::<QueryResult<HashSet<_>>>()?.len();
        if (distinct_count as f64) < MIN_DISTINCT_FRACTION * prefixes.len() as f64 {
            if length == first_half.len() {
                return Ok(word);
            }
            extended_word.truncate(2 * (length + 2));
            break;
        }
    }
    Ok(extended_word)
}

/// Returns a word on which, according to `hypothesis`, `states` give many different outputs.
fn find_splitting_word(hypothesis: &Automaton, states: &[State]) -> Vec<Input> {
    let mut runs: Vec<_> = states
        .iter()
        .map(|&state| (OutputFingerprint::default(), state))
        .collect();
    let (mut word, mut best_length, mut max_distinct_count) = (Vec::new(), 0, 0);
    for _ in 0..MAX_SPLITTING_WORD_LENGTH {
        let advance = |input: Input| -> Vec<_> {
            let steps = runs.iter().map(|&(fingerprint, state)| {
                (fingerprint, hypothesis.get_transition(state, input))
            });
            let known_steps = steps.filter(|(_, (_, output))| {
                *output != crate::structures::observation_tree::UNKNOWN_OUTPUT
            });
            known_steps
                .map(|(fingerprint, (target, output))| {
                    (fingerprint.combine_with(output.into()), target)
                })
                .collect()
        };
        // Two states that an input maps to the same state cannot be separated by any extension.
        let compute_cost = |input: &Input| {
            let runs = advance(*input);
            count_equal_pairs(runs.iter().map(|run| run.0))
                + 2 * count_equal_pairs(runs.iter().copied())
        };
        let Some(input) = (0..hypothesis.get_input_count()).min_by_key(compute_cost) else {
            break;
        };
        runs = advance(input);
        word.push(input);
        let distinct_count = runs.iter().map(|run| run.0).collect::<HashSet<_>>().len();
        if distinct_count > max_distinct_count {
            (best_length, max_distinct_count) = (word.len(), distinct_count);
        }
    }
    word.truncate(best_length);
    word
}

fn count_equal_pairs<T: Eq + std::hash::Hash>(items: impl Iterator<Item = T>) -> usize {
    let mut counts = hashbrown::HashMap::<T, usize>::new();
    items.for_each(|item| *counts.entry(item).or_default() += 1);
    counts.values().map(|count| count * (count - 1) / 2).sum()
}
