//! The events and adjacent pairs of a trace, by their ranks.

use automata_core::Symbol;
use hashbrown::HashMap;

use super::MAX_RARE_FREQUENCY;
use crate::cross_validation::{Corpus, WeightedTrace, sum_counts};

const BOUNDARY: u32 = u32::MAX;
const ANY_EVENT: u32 = u32::MAX - 1;

/// Iterates over the ranks of the adjacent pairs of a trace, whose ends are `BOUNDARY`.
fn iter_adjacent_pairs<'a>(
    events: &'a [Symbol],
    ranks: &'a [Symbol],
) -> impl Iterator<Item = (u32, u32)> + 'a {
    let ranked = events.iter().map(|event| ranks[event.as_index()].0);
    [BOUNDARY]
        .into_iter()
        .chain(ranked.clone())
        .zip(ranked.chain([BOUNDARY]))
}

/// Iterates over the adjacent pairs of a trace, and over its events as pairs with `ANY_EVENT`.
pub(super) fn iter_local_features<'a>(
    events: &'a [Symbol],
    ranks: &'a [Symbol],
) -> impl Iterator<Item = (u32, u32)> + 'a {
    iter_adjacent_pairs(events, ranks).flat_map(|pair| [pair, (ANY_EVENT, pair.1)])
}

pub(super) fn count_traces_by_rank(corpus: &Corpus<'_>) -> Vec<u64> {
    let mut trace_counts = vec![0; corpus.ranks.len()];
    for (rank, count) in corpus.ranks.iter().zip(corpus.count_traces_by_event()) {
        trace_counts[rank.as_index()] = count;
    }
    trace_counts
}

/// Returns the number of traces, with repeats, that have an adjacent pair of events which is far
/// rarer than its first event. It is a cheap lower estimate of [`super::find_faulty_traces`].
pub(crate) fn count_suspect_traces(corpus: &Corpus<'_>) -> u64 {
    let traces = &corpus.sorted_traces;
    let mut pair_counts: HashMap<(u32, u32), (u64, usize)> = HashMap::new();
    for (trace_index, trace) in (1..).zip(traces) {
        for pair in iter_adjacent_pairs(trace.events, &corpus.ranks) {
            let (count, last_trace_index) = pair_counts.entry(pair).or_default();
            if std::mem::replace(last_trace_index, trace_index) != trace_index {
                *count = count.saturating_add(trace.count);
            }
        }
    }
    let trace_counts = count_traces_by_rank(corpus);
    pair_counts.retain(|&(first, _), &mut (count, _)| {
        let support = trace_counts
            .get(first as usize)
            .copied()
            .unwrap_or(corpus.trace_count);
        count as f64 <= MAX_RARE_FREQUENCY * support as f64
    });
    let is_suspect = |trace: &WeightedTrace<'_>| {
        !pair_counts.is_empty()
            && iter_adjacent_pairs(trace.events, &corpus.ranks)
                .any(|pair| pair_counts.contains_key(&pair))
    };
    sum_counts(traces.iter().copied().filter(is_suspect))
}
