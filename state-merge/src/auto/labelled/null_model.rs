//! The description length of the positive traces under the null model, which has no states.

use automata_core::{Label, NodeId};

use super::parameters::MAX_LENGTH_GAIN_NATS_PER_TRACE;
use crate::training_set::TrainingSet;

/// Returns the code length, in nats, of the distinct positive traces when each event and each
/// termination is coded by its frequency. Returns `None` if the traces do not resemble random
/// walks.
pub(super) fn compute_walk_baseline_cost(training_set: &TrainingSet<'_>) -> Option<f64> {
    let tree = &training_set.tree;
    let mut visit_counts = vec![0u32; tree.get_node_count()];
    for (_, end) in training_set
        .iter_trace_ends()
        .filter(|(trace, _)| trace.label == Label::Positive)
    {
        visit_counts[end.as_index()] += 1;
    }
    let mut event_counts = vec![0; tree.get_inputs().len()];
    let mut bigram_counts = hashbrown::HashMap::new();
    for node in (1..tree.get_node_count() as u32).rev().map(NodeId) {
        let (parent, count) = (tree.get_parent(node), visit_counts[node.as_index()]);
        if count > 0 {
            visit_counts[parent.as_index()] += count;
            event_counts[tree.get_input(node).as_index()] += u64::from(count);
            let previous_event = if parent == NodeId::ROOT {
                u32::MAX
            } else {
                tree.get_input(parent).0
            };
            *bigram_counts
                .entry((previous_event, tree.get_input(node).0))
                .or_insert(0) += u64::from(count);
        }
    }
    let mut bigram_counts: Vec<_> = bigram_counts.into_iter().collect();
    bigram_counts.sort_unstable();

    let trace_count = training_set.count_distinct_traces(Label::Positive) as u64;
    let event_cost = compute_total_entropy(event_counts.iter().copied());
    let termination_cost = compute_total_entropy([trace_count, event_counts.iter().sum()]);
    let contexts = bigram_counts.chunk_by(|a, b| a.0.0 == b.0.0);
    let bigram_cost: f64 = contexts
        .map(|bigram_counts| compute_total_entropy(bigram_counts.iter().map(|pair| pair.1)))
        .sum();
    let bigram_gain = event_cost - bigram_cost;
    let length_gain = termination_cost - compute_length_cost(training_set);
    (trace_count > 0
        && length_gain - bigram_gain < MAX_LENGTH_GAIN_NATS_PER_TRACE * trace_count as f64)
        .then_some(event_cost + termination_cost)
}

/// Returns the code length, in nats, of the lengths of the distinct positive traces, each coded by
/// its frequency.
pub(super) fn compute_length_cost(training_set: &TrainingSet<'_>) -> f64 {
    let positives = (training_set.traces.iter()).filter(|trace| trace.label == Label::Positive);
    let mut lengths: Vec<usize> = positives.map(|trace| trace.events.len()).collect();
    lengths.sort_unstable();
    let groups = lengths.chunk_by(|a, b| a == b);
    compute_total_entropy(groups.map(|group| group.len() as u64))
}

/// Returns the code length, in nats, of a sequence whose values have these `counts`, each coded by
/// its frequency.
pub(super) fn compute_total_entropy(counts: impl IntoIterator<Item = u64>) -> f64 {
    let weighted = |count: u64| count as f64 * (count.max(1) as f64).ln();
    let (total, sum) = counts.into_iter().fold((0, 0.0), |(total, sum), count| {
        (total + count, sum + weighted(count))
    });
    weighted(total) - sum
}
