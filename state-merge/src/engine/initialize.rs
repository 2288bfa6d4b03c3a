//! Builds the initial hypothesis: the prefix tree, with a red root.

use automata_core::{Kind, Label, NodeId, PrefixTree, Trace};

use super::counts::Counting;
use super::hypothesis::{
    Branch, Hypothesis, NO_EDGE, NON_FINAL, Node, NodeCounts, REJECTING, ROOT, UNLABELLED, UndoLog,
};
use crate::training_set::TrainingSet;

/// The maximum number of label votes of one distinct trace, regardless of its count. It limits the
/// influence of a repeated trace.
const MAX_VOTES_PER_TRACE: u64 = 1_000;

/// The number of visits to a node beyond which further visits barely raise the probability of
/// observing a trace that ends there.
const MAX_INFORMATIVE_VISITS: u32 = 8;

/// The state labels that a fold must preserve.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Labelling {
    /// The labels in the tree.
    FromSample,
    /// The labels in the tree, plus `NON_FINAL` on each node where no trace ends, which conflicts
    /// with the end of a positive trace.
    DistinguishNonFinal,
}

impl Hypothesis {
    pub(crate) fn new(
        training_set: &TrainingSet<'_>,
        labelling: Labelling,
        counting: Counting,
    ) -> Self {
        let tree = &training_set.tree;
        let is_mealy = tree.get_kind() == Kind::Mealy;
        let default_label = if labelling == Labelling::DistinguishNonFinal {
            NON_FINAL
        } else {
            UNLABELLED
        };
        let nodes = tree.iter_nodes().map(|node| {
            let label = tree.get_output(node).filter(|_| !is_mealy);
            let label = label.map_or(default_label, |label| REJECTING + label.0);
            Node {
                edges: [NO_EDGE; 2],
                target: node.0,
                label,
            }
        });
        let output = |node| tree.get_output(node).unwrap_or_default().0;
        let mut hypothesis = Self {
            nodes: nodes.collect(),
            branches: Vec::new(),
            dense_links: Vec::new(),
            uses_dense_rows: false,
            outputs: if is_mealy {
                tree.iter_nodes().map(output).collect()
            } else {
                Vec::new()
            },
            counts: compute_node_counts(training_set, counting),
            red_bits: vec![0; tree.get_node_count().div_ceil(64)],
            red_states: Vec::new(),
            symbol_count: tree.get_inputs().len(),
            can_conflict: default_label == NON_FINAL || has_distinct_outputs(tree),
            work: 0,
            undo_log: UndoLog::default(),
            fold_buffers: Default::default(),
            binary_fold_buffers: Default::default(),
        };
        for (_, end) in training_set
            .iter_trace_ends()
            .filter(|(_, end)| tree.get_output(*end).is_none())
        {
            hypothesis.nodes[end.as_index()].label = UNLABELLED;
        }
        hypothesis.link_edges(tree);
        hypothesis.promote_state(ROOT);
        hypothesis
    }

    fn link_edges(&mut self, tree: &PrefixTree) {
        if self.is_binary() {
            for node in tree.iter_nodes().skip(1) {
                self.nodes[tree.get_parent(node).as_index()].edges
                    [tree.get_input(node).as_index()] = node.0;
            }
            return;
        }
        let branch = |node| Branch {
            symbol: tree.get_input(node).0,
            siblings: [NO_EDGE; 2],
        };
        self.branches = tree.iter_nodes().map(branch).collect();
        for node in tree.iter_nodes().skip(1) {
            if let Err(empty_link) =
                self.locate_edge(tree.get_parent(node).0, tree.get_input(node).0)
            {
                self.attach_edge(empty_link, node.0);
                self.commit_changes();
            }
        }
    }
}

fn has_distinct_outputs(tree: &PrefixTree) -> bool {
    let mut outputs = tree.iter_nodes().filter_map(|node| tree.get_output(node));
    outputs
        .next()
        .is_some_and(|first| outputs.any(|output| output != first))
}

fn compute_node_counts(training_set: &TrainingSet<'_>, counting: Counting) -> Vec<NodeCounts> {
    if counting == Counting::Nothing {
        return Vec::new();
    }
    let tree = &training_set.tree;
    let count_steps =
        |trace: &Trace<'_>| u128::from(trace.count) * (trace.events.len() as u128 + 1);
    let total_steps: u128 = training_set.traces.iter().map(count_steps).sum();
    // Above 2^31 steps the counts are scaled down, which preserves their proportions.
    let count_divisor = u64::try_from(total_steps >> 31)
        .map_or(u64::MAX, |count_divisor| count_divisor.saturating_add(1));
    let mut counts = vec![NodeCounts::default(); tree.get_node_count()];
    for (trace, end) in training_set.iter_trace_ends() {
        let state = &mut counts[end.as_index()].state_counts;
        state.ends += match (counting, trace.label) {
            (Counting::PositiveOccurrences, Label::Positive) => {
                trace.count.div_ceil(count_divisor) as u32
            }
            (_, Label::Positive) | (Counting::DistinctTraces, Label::Negative) => 1,
            _ => 0,
        };
        if let (None, Some(positive)) = (tree.get_output(end), trace.label.to_bool()) {
            state.votes +=
                trace.count.min(MAX_VOTES_PER_TRACE) as i32 * if positive { 1 } else { -1 };
        }
    }
    for node in tree.iter_nodes().rev() {
        let NodeCounts {
            state_counts: state,
            edge_count: taken,
        } = &mut counts[node.as_index()];
        state.visits += state.ends;
        state.excess_visits = state.visits.saturating_sub(MAX_INFORMATIVE_VISITS);
        *taken = state.visits;
        let visit_count = *taken;
        if node != NodeId::ROOT && visit_count > 0 {
            let parent = &mut counts[tree.get_parent(node).as_index()].state_counts;
            parent.visits += visit_count;
            parent.degree += 1;
            parent.max_event_count = parent.max_event_count.max(visit_count);
        }
    }
    counts
}
