//! The events that rules may mention, and bit sets of them.

use std::cmp::Reverse;

use automata_core::Symbol;

use crate::cross_validation::Corpus;

/// The margin, in bits, by which a rule's support must exceed the highest support expected by
/// chance, if each supporting trace violates a spurious rule with probability 1/2.
const SIGNIFICANCE_MARGIN_BITS: f64 = 4.0;

/// Behaviour is rare if at most this many traces have it, and at most one in `TRACES_PER_RARE_TRACE`.
const MAX_RARE_TRACE_COUNT: u64 = 2;
const TRACES_PER_RARE_TRACE: u64 = 1000;

/// A bit set of indices into a [`RuleVocabulary`].
pub(super) type EventSet = u128;

/// Iterates over the indices of the set bits of `bits`.
pub(super) fn iter_members(mut bits: u128) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(lowest)
    })
}

/// The events that occur in the most traces, the most frequent first. The index after the last
/// event stands for the start or the end of a trace.
pub(crate) struct RuleVocabulary {
    pub(super) names: Vec<String>,
    /// The support that makes a rule significant. It rises with the number of event pairs, to correct
    /// for multiple comparisons.
    pub(super) min_support: f64,
    /// For each event, the number of traces that contain it.
    trace_counts: Vec<u64>,
    total_trace_count: u64,
    /// For each event and for the boundary, the events that share more than a rare number of traces
    /// with it.
    common_partners: Vec<EventSet>,
    /// For each of the sample's symbols, its index in `names`.
    indices: Vec<Option<u8>>,
}

impl RuleVocabulary {
    pub(crate) fn new(corpus: &Corpus<'_>) -> RuleVocabulary {
        let events = &corpus.get_sample().names.events;
        let trace_counts = corpus.count_traces_by_event();
        let mut selected: Vec<Symbol> = events.iter_symbols().collect();
        selected.retain(|event| trace_counts[event.as_index()] > 0);
        selected.sort_by_key(|event| {
            let index = event.as_index();
            (Reverse(trace_counts[index]), corpus.ranks[index])
        });
        selected.truncate(EventSet::BITS as usize - 1);
        let mut indices = vec![None; events.len()];
        for (index, event) in (0..).zip(&selected) {
            indices[event.as_index()] = Some(index);
        }
        let mut vocabulary = RuleVocabulary {
            common_partners: Vec::new(),
            names: events.spell(&selected),
            min_support: 2.0 * libm::log2(selected.len().max(1) as f64) + SIGNIFICANCE_MARGIN_BITS,
            trace_counts: selected
                .iter()
                .map(|e| trace_counts[e.as_index()])
                .collect(),
            total_trace_count: corpus.trace_count,
            indices,
        };
        vocabulary.common_partners = vocabulary.find_common_partners(corpus);
        vocabulary
    }

    fn find_common_partners(&self, corpus: &Corpus<'_>) -> Vec<EventSet> {
        // At index i, the events that share more than i traces with the event.
        let mut partners = vec![[0; MAX_RARE_TRACE_COUNT as usize + 1]; self.names.len() + 1];
        for trace in corpus.iter_traces() {
            let boundary: EventSet = 1 << self.get_boundary_index();
            let events =
                (self.project_trace(trace.events)).fold(boundary, |all, event| all | 1 << event);
            for event in iter_members(events) {
                for _ in 0..trace.count.min(MAX_RARE_TRACE_COUNT + 1) {
                    let mut carry = events;
                    for level in &mut partners[event] {
                        (carry, *level) = (carry & *level, carry | *level);
                    }
                }
            }
        }
        let level = self.compute_max_rare_count() as usize;
        partners.iter().map(|levels| levels[level]).collect()
    }

    /// Returns the highest number of traces that is rare in this corpus.
    pub(super) fn compute_max_rare_count(&self) -> u64 {
        (self.total_trace_count / TRACES_PER_RARE_TRACE).min(MAX_RARE_TRACE_COUNT)
    }

    /// Whether the traces that contain both events are absent or rare.
    pub(super) fn is_rare_pair(&self, first: usize, second: usize) -> bool {
        self.compute_max_rare_count() > 0 && self.common_partners[first] >> second & 1 == 0
    }

    pub(super) fn get_boundary_index(&self) -> usize {
        self.names.len()
    }

    /// Returns the number of traces that contain the event at `index`.
    pub(super) fn get_trace_count(&self, index: usize) -> u64 {
        (self.trace_counts.get(index).copied()).unwrap_or(self.total_trace_count)
    }

    /// Iterates over the indices of those `events` that are in the vocabulary.
    pub(super) fn project_trace(&self, events: &[Symbol]) -> impl Iterator<Item = usize> {
        (events.iter()).filter_map(|event| self.indices[event.as_index()].map(usize::from))
    }

    /// Returns the names in `events`, without the boundary.
    pub(super) fn spell_events(&self, events: EventSet) -> Vec<String> {
        let names = iter_members(events).filter_map(|index| self.names.get(index));
        names.cloned().collect()
    }
}
