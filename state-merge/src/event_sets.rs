//! The set of events of each trace: its behaviour, apart from order and repeats.

use automata_core::Symbol;
use hashbrown::HashMap;

use crate::cross_validation::{Corpus, mix_hash};

/// The number of traces of a corpus that have each set of events.
pub(crate) struct EventSetCounts {
    /// For each of the sample's symbols, its term in the hash of a set, and the last call of
    /// `hash_event_set` that added it.
    event_hashes: Vec<(u64, usize)>,
    call_count: usize,
    counts_by_hash: HashMap<u64, u64>,
}

impl EventSetCounts {
    pub(crate) fn new(corpus: &Corpus<'_>) -> EventSetCounts {
        let hash_rank = |rank: &Symbol| (mix_hash(mix_hash(1 << 32, rank.0), 0), 0);
        let mut sets = EventSetCounts {
            event_hashes: corpus.ranks.iter().map(hash_rank).collect(),
            call_count: 0,
            counts_by_hash: HashMap::new(),
        };
        for trace in corpus.iter_traces() {
            let hash = sets.hash_event_set(trace.events);
            let count = sets.counts_by_hash.entry(hash).or_default();
            *count = count.saturating_add(trace.count);
        }
        sets
    }

    fn hash_event_set(&mut self, events: &[Symbol]) -> u64 {
        self.call_count += 1;
        events.iter().fold(0, |sum, event| {
            let (hash, last_call) = &mut self.event_hashes[event.as_index()];
            let is_first = std::mem::replace(last_call, self.call_count) != self.call_count;
            sum.wrapping_add(u64::from(is_first) * *hash)
        })
    }

    /// Returns the number of traces that have the same set of events as `events`.
    pub(crate) fn count_traces(&mut self, events: &[Symbol]) -> u64 {
        let hash = self.hash_event_set(events);
        self.counts_by_hash.get(&hash).copied().unwrap_or(0)
    }

    /// Returns the number of traces whose set of events no other trace has. Divided by the number of
    /// traces, it is the Good-Turing estimate of the probability that the next trace has a new set.
    pub(crate) fn count_singletons(&self) -> usize {
        let counts = self.counts_by_hash.values();
        counts.filter(|&&count| count == 1).count()
    }
}
