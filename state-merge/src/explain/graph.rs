//! Converts prefix trees, hypotheses and tails to the graphs in `Step` events.

use std::collections::VecDeque;

use automata_core::steps::{Colour, Edge, Graph, Node, StateRef, Tail, TailEntry};
use automata_core::{Kind, NodeId, PrefixTree, Symbol};
use hashbrown::HashSet;

use crate::engine::{Hypothesis, Id, REJECTING, ROOT};

const MAX_NODES: usize = 100;
const MAX_TAIL_ENTRIES: usize = 24;

pub(super) fn build_state_ref(tree: &PrefixTree, state: Id) -> StateRef {
    StateRef {
        id: NodeId(state),
        word: tree
            .get_inputs()
            .spell(&tree.build_access_sequence(NodeId(state))),
    }
}

fn get_output_name(tree: &PrefixTree, output: Option<Symbol>) -> Option<String> {
    output.map(|output| tree.get_outputs().get_name(output).to_owned())
}

fn build_node(tree: &PrefixTree, state: Id, colour: Colour, output: Option<Symbol>) -> Node {
    let StateRef { id, word } = build_state_ref(tree, state);
    Node {
        id,
        word,
        colour,
        output: get_output_name(tree, output),
    }
}

/// Builds an edge with the input and output of the incoming prefix-tree edge of node `edge`.
fn build_edge(tree: &PrefixTree, from: Id, edge: Id, to: Id) -> Edge {
    let output = tree
        .get_output(NodeId(edge))
        .filter(|_| tree.get_kind() == Kind::Mealy);
    Edge {
        from: NodeId(from),
        input: tree
            .get_inputs()
            .get_name(tree.get_input(NodeId(edge)))
            .to_owned(),
        output: get_output_name(tree, output),
        to: NodeId(to),
    }
}

pub(super) fn build_tree_graph(tree: &PrefixTree) -> Graph {
    let visible_nodes = tree.iter_nodes().take(MAX_NODES);
    let label = |id| {
        tree.get_output(id)
            .filter(|_| tree.get_kind() != Kind::Mealy)
    };
    Graph {
        nodes: visible_nodes
            .clone()
            .map(|id| build_node(tree, id.0, Colour::White, label(id)))
            .collect(),
        edges: visible_nodes
            .skip(1)
            .map(|id| build_edge(tree, tree.get_parent(id).0, id.0, id.0))
            .collect(),
        omitted_nodes: tree.get_node_count().saturating_sub(MAX_NODES),
    }
}

pub(super) fn build_hypothesis_graph(tree: &PrefixTree, hypothesis: &Hypothesis) -> Graph {
    let mut states = collect_red_states(hypothesis);
    let mut next_index = 0;
    while let Some(&(state, colour)) = states.get(next_index) {
        let colour = if colour == Colour::Red {
            Colour::Blue
        } else {
            Colour::White
        };
        hypothesis.for_each_edge(state, |_, edge| {
            if !hypothesis.is_red(hypothesis.get_target(edge)) {
                states.push((edge, colour));
            }
        });
        next_index += 1;
    }
    build_graph(tree, hypothesis, states)
}

/// Blue states that are left at the end are not part of the result.
pub(super) fn build_result_graph(tree: &PrefixTree, hypothesis: &Hypothesis) -> Graph {
    build_graph(tree, hypothesis, collect_red_states(hypothesis))
}

fn collect_red_states(hypothesis: &Hypothesis) -> Vec<(Id, Colour)> {
    hypothesis
        .get_red_states()
        .iter()
        .map(|&red| (red, Colour::Red))
        .collect()
}

/// Builds a graph of the first `MAX_NODES` of `states`. Each state must be listed after one of its
/// predecessors.
fn build_graph(tree: &PrefixTree, hypothesis: &Hypothesis, mut states: Vec<(Id, Colour)>) -> Graph {
    debug_assert_eq!(states[0].0, ROOT);
    let mut graph = Graph {
        omitted_nodes: states.len().saturating_sub(MAX_NODES),
        ..Graph::default()
    };
    states.truncate(MAX_NODES);
    states.sort_unstable_by_key(|&(state, _)| state);
    let visible_nodes: HashSet<Id> = states.iter().map(|&(state, _)| state).collect();
    for (state, colour) in states {
        let label = hypothesis
            .get_label(state)
            .checked_sub(REJECTING)
            .map(Symbol);
        graph.nodes.push(build_node(tree, state, colour, label));
        hypothesis.for_each_edge(state, |_, id| {
            if visible_nodes.contains(&hypothesis.get_target(id)) {
                graph
                    .edges
                    .push(build_edge(tree, state, id, hypothesis.get_target(id)));
            }
        });
    }
    graph
        .edges
        .sort_by(|a, b| (a.from, &a.input).cmp(&(b.from, &b.input)));
    graph
}

pub(super) fn build_tail(tree: &PrefixTree, state: NodeId, k: usize) -> Tail {
    let mut entries = Vec::new();
    let mut queue = VecDeque::from([(state, Vec::new())]);
    while entries.len() < MAX_TAIL_ENTRIES
        && let Some((node, word)) = queue.pop_front()
    {
        let output = tree
            .get_output(node)
            .filter(|_| tree.get_kind() != Kind::Mealy || node != state);
        if output.is_some() || word.len() == k || tree.iter_children(node).len() == 0 {
            entries.push(TailEntry {
                word: tree.get_inputs().spell(&word),
                output: get_output_name(tree, output),
            });
        }
        for child in tree
            .iter_children(node)
            .filter(|_| word.len() < k)
            .take(MAX_TAIL_ENTRIES + 1)
        {
            queue.push_back((child, [&word[..], &[tree.get_input(child)]].concat()));
        }
    }
    Tail {
        state,
        entries,
        is_truncated: !queue.is_empty(),
    }
}
