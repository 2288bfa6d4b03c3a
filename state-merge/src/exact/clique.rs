//! A lower bound on the state count: a clique of prefix-tree nodes that are pairwise apart.

use std::cmp::Reverse;

use automata_core::{Machine, NodeId, Observer, PrefixTree};

use super::dfa;

/// The number of candidate nodes for the clique, per state of a known consistent machine. More
/// candidates can tighten the bound, at quadratic cost.
const CANDIDATES_PER_STATE: usize = 24;
const MAX_CANDIDATES: usize = 1024;
/// The maximum number of common suffixes compared for two nodes. Skipping the rest saves time and
/// can only weaken the bound.
const MAX_SUFFIXES: usize = 512;
/// The number of highest-degree vertices from which a clique is grown. It trades time for a tighter
/// bound.
const MAX_START_VERTICES: usize = 64;

/// Tests whether two nodes have a separating word: a suffix accepted after one and rejected after
/// the other.
pub(super) struct ApartnessChecker<'a> {
    tree: &'a PrefixTree,
    pairs: Vec<(NodeId, NodeId)>,
}

impl<'a> ApartnessChecker<'a> {
    pub(super) fn new(tree: &'a PrefixTree) -> Self {
        let pairs = Vec::new();
        ApartnessChecker { tree, pairs }
    }

    /// `true` proves that the nodes are apart; `false` only means that they have no short
    /// separating word.
    pub(super) fn are_apart(&mut self, left: NodeId, right: NodeId) -> bool {
        let tree = self.tree;
        self.pairs.clear();
        self.pairs.push((left, right));
        for pair_index in 0..MAX_SUFFIXES {
            let Some(&(left, right)) = self.pairs.get(pair_index) else {
                break;
            };
            if matches!((tree.get_output(left), tree.get_output(right)), (Some(a), Some(b)) if a != b)
            {
                return true;
            }
            let mut right_children = tree.iter_children(right).peekable();
            for child in tree.iter_children(left).take(MAX_SUFFIXES) {
                let input = tree.get_input(child);
                while right_children
                    .next_if(|&other| tree.get_input(other) < input)
                    .is_some()
                {}
                let matching_child =
                    right_children.next_if(|&other| tree.get_input(other) == input);
                self.pairs
                    .extend(matching_child.map(|matching_child| (child, matching_child)));
            }
        }
        false
    }
}

/// Returns a large, non-empty set of nodes that are pairwise apart.
///
/// Nodes that reach the same state of `consistent_machine` cannot be apart, so those comparisons,
/// which are the longest, are skipped.
pub(super) fn find_large_clique(
    tree: &PrefixTree,
    consistent_machine: &Machine,
    observer: &dyn Observer,
) -> Vec<NodeId> {
    let states = dfa::map_nodes_to_states(tree, consistent_machine);
    let count = (consistent_machine.state_count() * CANDIDATES_PER_STATE).min(MAX_CANDIDATES);
    let nodes = select_most_labelled_nodes(tree, count);
    let mut apartness = ApartnessChecker::new(tree);
    let mut adjacency = vec![vec![false; nodes.len()]; nodes.len()];
    for (a, &left) in nodes
        .iter()
        .enumerate()
        .take_while(|_| !observer.is_cancelled())
    {
        for (b, &right) in nodes[..a].iter().enumerate() {
            let states_differ = states[left.as_index()] != states[right.as_index()];
            adjacency[a][b] = states_differ && apartness.are_apart(left, right);
            adjacency[b][a] = adjacency[a][b];
        }
    }
    let mut order: Vec<usize> = (0..nodes.len()).collect();
    order.sort_by_cached_key(|&a| Reverse(adjacency[a].iter().filter(|&&edge| edge).count()));
    let starts = order.iter().take(MAX_START_VERTICES);
    let cliques = starts.map(|&start| grow_clique(&adjacency, &order, start));
    let largest = cliques.min_by_key(|clique| Reverse(clique.len()));
    largest.into_iter().flatten().map(|a| nodes[a]).collect()
}

/// Returns the `count` nodes with the most labelled nodes in their subtrees.
fn select_most_labelled_nodes(tree: &PrefixTree, count: usize) -> Vec<NodeId> {
    let is_labelled = |node| u32::from(tree.get_output(node).is_some());
    let mut label_counts: Vec<u32> = tree.iter_nodes().map(is_labelled).collect();
    for node in tree.iter_nodes().rev().filter(|&node| node != NodeId::ROOT) {
        label_counts[tree.get_parent(node).as_index()] += label_counts[node.as_index()];
    }
    let mut nodes: Vec<NodeId> = tree.iter_nodes().collect();
    nodes.sort_by_key(|node| Reverse(label_counts[node.as_index()]));
    nodes.truncate(count);
    nodes
}

/// Starting from `start`, keeps adding the first vertex in `order` that is apart from all so far.
fn grow_clique(adjacency: &[Vec<bool>], order: &[usize], start: usize) -> Vec<usize> {
    let mut clique = vec![start];
    for &vertex in order {
        if clique.iter().all(|&member| adjacency[vertex][member]) {
            clique.push(vertex);
        }
    }
    clique
}
