//! Bundles parallel transitions into edges, and ranks the edges by importance.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::transition_graph::TransitionGraph;
use crate::drawing::StyleClass;

/// The parallel transitions between two states, drawn as one edge.
#[derive(Debug)]
pub(crate) struct EdgeBundle {
    pub from: usize,
    pub to: usize,
    pub change: Option<StyleClass>,
    /// Transition indices in the graph, in descending order of count.
    pub transitions: Vec<usize>,
    pub count: u64,
    /// Whether this is its target's incoming edge in the spanning tree.
    pub is_tree_edge: bool,
}

/// Bundles and ranks the transitions for which `is_drawn` is true. Each bundle follows one that
/// enters its source, so every prefix of the result is a connected graph.
pub(super) fn rank_bundles(
    graph: &TransitionGraph,
    is_drawn: impl Fn(usize) -> bool,
) -> Vec<EdgeBundle> {
    let mut bundles = bundle_transitions(graph, is_drawn);
    let tree = build_spanning_tree(graph, &bundles);
    let mut parent_edges = vec![None; graph.states.len()];
    for &index in &tree {
        bundles[index].is_tree_edge = true;
        parent_edges[bundles[index].to] = Some(index);
    }
    let weights = if graph.has_counts {
        bundles.iter().map(|bundle| bundle.count as f64).collect()
    } else {
        estimate_weights(graph, &bundles, &tree)
    };
    let mut changed_states: Vec<bool> = graph
        .states
        .iter()
        .map(|state| !state.change_notes.is_empty())
        .collect();
    for transition in graph
        .transitions
        .iter()
        .filter(|transition| transition.change.is_some())
    {
        changed_states[transition.from] = true;
    }
    let shows_change = |bundle: &EdgeBundle| {
        bundle.change.is_some() || (bundle.is_tree_edge && changed_states[bundle.to])
    };
    let mut order: Vec<usize> = (0..bundles.len()).collect();
    order.sort_by(|&a, &b| {
        let changed = |index: usize| shows_change(&bundles[index]);
        changed(b)
            .cmp(&changed(a))
            .then(weights[b].total_cmp(&weights[a]))
    });

    let mut unranked: Vec<Option<EdgeBundle>> = bundles.into_iter().map(Some).collect();
    let mut ranked = Vec::with_capacity(unranked.len());
    for index in order {
        let first = ranked.len();
        let mut next = Some(index);
        while let Some(bundle) = next.and_then(|index| unranked[index].take()) {
            next = parent_edges[bundle.from];
            ranked.push(bundle);
        }
        ranked[first..].reverse();
    }
    ranked
}

/// Returns the bundles, sorted by source state.
fn bundle_transitions(
    graph: &TransitionGraph,
    is_drawn: impl Fn(usize) -> bool,
) -> Vec<EdgeBundle> {
    let get_key = |index: usize| {
        let transition = &graph.transitions[index];
        (transition.from, transition.to, transition.change)
    };
    let mut transitions: Vec<usize> = (0..graph.transitions.len())
        .filter(|&index| is_drawn(index))
        .collect();
    transitions.sort_by_key(|&index| (get_key(index), Reverse(graph.transitions[index].count)));
    let bundle = |transitions: &[usize]| {
        let (from, to, change) = get_key(transitions[0]);
        let count = graph.sum_counts(transitions);
        EdgeBundle {
            from,
            to,
            change,
            transitions: transitions.to_vec(),
            count,
            is_tree_edge: false,
        }
    };
    transitions
        .chunk_by(|&a, &b| get_key(a) == get_key(b))
        .map(bundle)
        .collect()
}

/// Returns one incoming edge for each state, parents first: the most frequent, or without counts
/// one on a shortest path.
fn build_spanning_tree(graph: &TransitionGraph, bundles: &[EdgeBundle]) -> Vec<usize> {
    let mut reached = vec![false; graph.states.len()];
    let mut tree = Vec::new();
    let mut frontier = BinaryHeap::from([(0, Reverse(0), Reverse(None::<usize>))]);
    while let Some((_, Reverse(depth), Reverse(incoming_edge))) = frontier.pop() {
        let state = incoming_edge.map_or(0, |index| bundles[index].to);
        if std::mem::replace(&mut reached[state], true) {
            continue;
        }
        tree.extend(incoming_edge);
        let first = bundles.partition_point(|bundle| bundle.from < state);
        let outgoing = bundles[first..]
            .iter()
            .take_while(|bundle| bundle.from == state);
        for (index, bundle) in (first..)
            .zip(outgoing)
            .filter(|(_, bundle)| !reached[bundle.to])
        {
            frontier.push((bundle.count, Reverse(depth + 1_usize), Reverse(Some(index))));
        }
    }
    tree
}

/// Estimates edge weights without counts. An edge weighs more if it is near the start state and has
/// a large subtree.
fn estimate_weights(graph: &TransitionGraph, bundles: &[EdgeBundle], tree: &[usize]) -> Vec<f64> {
    /// The weight of a non-tree edge, as a fraction of the smaller weight of its two states.
    const NON_TREE_EDGE_WEIGHT: f64 = 0.15;
    /// The assumed probability that a trace takes one more step.
    const CONTINUATION_PROBABILITY: f64 = 0.6;
    let mut subtree_sizes = vec![1.0_f64; graph.states.len()];
    for bundle in tree.iter().rev().map(|&index| &bundles[index]) {
        subtree_sizes[bundle.from] += subtree_sizes[bundle.to];
    }
    let mut reach_probabilities = vec![1.0_f64; graph.states.len()];
    for bundle in tree.iter().map(|&index| &bundles[index]) {
        reach_probabilities[bundle.to] =
            reach_probabilities[bundle.from] * CONTINUATION_PROBABILITY;
    }
    let estimate_visits = |state: usize| subtree_sizes[state].sqrt() * reach_probabilities[state];
    let weight = |bundle: &EdgeBundle| match bundle.is_tree_edge {
        true => estimate_visits(bundle.to),
        false => {
            NON_TREE_EDGE_WEIGHT * estimate_visits(bundle.from).min(estimate_visits(bundle.to))
        }
    };
    bundles.iter().map(weight).collect()
}
