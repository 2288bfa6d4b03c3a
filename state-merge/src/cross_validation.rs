//! The positive traces of a sample, assigned to cross-validation folds by a hash of their content,
//! so that nothing depends on the input order.

use automata_core::{Alphabet, Label, Sample, Symbol};
use hashbrown::HashSet;

pub(crate) const FOLD_COUNT: usize = 5;

/// The number of positions at which distinct adjacent pairs are counted.
const PAIR_SAMPLE_SIZE: usize = 150_000;
/// The number of events of one trace that a subsample includes.
const MAX_SUBSAMPLE_TRACE_LENGTH: usize = 5_000;

/// The number of groups of traces: one for each fold, and one for the repeated traces, which are in
/// every training set.
pub(crate) const GROUP_COUNT: usize = FOLD_COUNT + 1;

/// A set of training sets. Index i below `FOLD_COUNT` stands for the traces outside fold i.
#[derive(Clone, Copy, Default)]
pub(crate) struct FoldSet(u8);

impl FoldSet {
    /// The index of the training set that holds out no fold.
    pub(crate) const ALL_TRACES: usize = FOLD_COUNT;

    pub(crate) fn from_index(index: usize) -> FoldSet {
        FoldSet(1 << index)
    }

    /// Returns the training sets of the first `fold_count` folds, and that of all traces.
    pub(crate) fn from_fold_count(fold_count: usize) -> FoldSet {
        FoldSet(((1 << fold_count) - 1) | 1 << FoldSet::ALL_TRACES)
    }

    pub(crate) fn insert_all(&mut self, other: FoldSet) {
        self.0 |= other.0;
    }

    pub(crate) fn contains(self, index: usize) -> bool {
        self.0 >> index & 1 == 1
    }

    pub(crate) fn iter_indices(self) -> impl Iterator<Item = usize> {
        (0..=FoldSet::ALL_TRACES).filter(move |&index| self.contains(index))
    }

    /// Iterates over the groups that the training set at `index` contains.
    pub(crate) fn iter_training_groups(index: usize) -> impl Iterator<Item = usize> {
        (0..GROUP_COUNT).filter(move |&group| group != index || group == FOLD_COUNT)
    }
}

/// One step of a hash. It is implemented here because a library's hash may change between versions,
/// which would change the model.
pub(crate) fn mix_hash(hash: u64, value: u32) -> u64 {
    let product = (hash ^ u64::from(value)).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    product ^ product >> 29
}

fn iter_ranks<'a>(events: &'a [Symbol], ranks: &'a [Symbol]) -> impl Iterator<Item = u32> + 'a {
    events.iter().map(|event| ranks[event.as_index()].0)
}

fn hash_trace(events: &[Symbol], ranks: &[Symbol]) -> u32 {
    (mix_hash(iter_ranks(events, ranks).fold(1 << 32, mix_hash), 0) >> 32) as u32
}

/// A distinct trace, in the sample's symbols.
#[derive(Clone, Copy)]
pub(crate) struct WeightedTrace<'a> {
    pub(crate) events: &'a [Symbol],
    pub(crate) count: u64,
    pub(crate) sample_index: usize,
    hash: u32,
}

impl<'a> WeightedTrace<'a> {
    /// Returns the number of this trace's occurrences in `fold`. They are assigned round-robin,
    /// starting at a fold that its hash determines.
    pub(crate) fn count_in_fold(&self, fold: usize) -> u64 {
        let rotation = (self.hash as usize + fold) % FOLD_COUNT;
        self.count / FOLD_COUNT as u64
            + u64::from((rotation as u64) < self.count % FOLD_COUNT as u64)
    }

    /// Returns the only fold that contains the trace, or `FOLD_COUNT` if it is repeated.
    pub(crate) fn get_group(&self) -> usize {
        match self.count {
            1 => (FOLD_COUNT - self.hash as usize % FOLD_COUNT) % FOLD_COUNT,
            _ => FOLD_COUNT,
        }
    }

    pub(crate) fn with_single_occurrence(self) -> WeightedTrace<'a> {
        WeightedTrace { count: 1, ..self }
    }

    fn with_count(self, count: u64) -> Option<WeightedTrace<'a>> {
        (count > 0).then_some(WeightedTrace { count, ..self })
    }
}

pub(crate) struct Corpus<'a> {
    sample: &'a Sample,
    /// The events in byte order. `ranks` maps each of the sample's symbols to its index here.
    pub(crate) inputs: Alphabet,
    pub(crate) ranks: Vec<Symbol>,
    hashes: Vec<u32>,
    /// The distinct traces, in an order that depends only on their content.
    pub(crate) sorted_traces: Vec<WeightedTrace<'a>>,
    /// The number of traces, including repeats.
    pub(crate) trace_count: u64,
    /// The number of distinct pairs of adjacent events in the first `sorted_traces`.
    pub(crate) adjacent_pair_count: usize,
}

impl<'a> Corpus<'a> {
    pub(crate) fn new(sample: &'a Sample) -> Corpus<'a> {
        let mut inputs = sample.names.events.to_sorted();
        let ranks = sample.names.events.intern_into(&mut inputs);
        let hashes = sample
            .traces()
            .map(|trace| hash_trace(trace.events, &ranks));
        let mut corpus = Corpus {
            sample,
            inputs,
            hashes: hashes.collect(),
            ranks,
            sorted_traces: Vec::new(),
            trace_count: 0,
            adjacent_pair_count: 0,
        };
        let mut traces: Vec<WeightedTrace<'a>> = corpus.iter_traces().collect();
        traces.sort_unstable_by(|a, b| {
            let iter_ranks = |events| iter_ranks(events, &corpus.ranks);
            (a.hash.cmp(&b.hash)).then_with(|| iter_ranks(a.events).cmp(iter_ranks(b.events)))
        });
        corpus.trace_count = sum_counts(traces.iter().copied());
        let pairs = traces
            .iter()
            .flat_map(|trace| trace.events.array_windows::<2>());
        let pairs = pairs
            .take(PAIR_SAMPLE_SIZE)
            .map(|&[a, b]| u64::from(a.0) << 32 | u64::from(b.0));
        corpus.adjacent_pair_count = pairs.collect::<HashSet<u64>>().len();
        corpus.sorted_traces = traces;
        corpus
    }

    pub(crate) fn contains_trace(&self, events: &[Symbol]) -> bool {
        let hash = hash_trace(events, &self.ranks);
        let start = self
            .sorted_traces
            .partition_point(|trace| trace.hash < hash);
        let mut same_hash = self.sorted_traces[start..]
            .iter()
            .take_while(|trace| trace.hash == hash);
        same_hash.any(|trace| trace.events == events)
    }

    /// Returns, for each of the sample's symbols, the number of traces that contain it.
    pub(crate) fn count_traces_by_event(&self) -> Vec<u64> {
        let mut counts = vec![0_u64; self.ranks.len()];
        let mut last_trace_indices = vec![usize::MAX; self.ranks.len()];
        for trace in self.iter_traces() {
            for event in trace.events.iter().map(|event| event.as_index()) {
                if std::mem::replace(&mut last_trace_indices[event], trace.sample_index)
                    != trace.sample_index
                {
                    counts[event] = counts[event].saturating_add(trace.count);
                }
            }
        }
        counts
    }

    pub(crate) fn get_sample(&self) -> &'a Sample {
        self.sample
    }

    pub(crate) fn iter_traces(&self) -> impl Iterator<Item = WeightedTrace<'a>> + Clone {
        let hashed = self.sample.traces().zip(&self.hashes).enumerate();
        let positive =
            hashed.filter(|(_, (trace, _))| trace.label == Label::Positive && trace.count > 0);
        positive.map(|(sample_index, (trace, &hash))| WeightedTrace {
            sample_index,
            events: trace.events,
            count: trace.count,
            hash,
        })
    }

    /// Iterates over the traces outside `held_out_fold`, or over all traces if it is `None`.
    pub(crate) fn iter_training_traces(
        &self,
        held_out_fold: Option<usize>,
    ) -> impl Iterator<Item = WeightedTrace<'a>> + Clone {
        self.iter_traces().filter_map(move |trace| {
            trace
                .with_count(trace.count - held_out_fold.map_or(0, |fold| trace.count_in_fold(fold)))
        })
    }

    pub(crate) fn iter_fold_traces(&self, fold: usize) -> impl Iterator<Item = WeightedTrace<'a>> {
        self.iter_traces()
            .filter_map(move |trace| trace.with_count(trace.count_in_fold(fold)))
    }

    /// Iterates over the traces of `fold` that contain an event which occurs in no other fold.
    pub(crate) fn iter_traces_with_unseen_events(
        &self,
        fold: usize,
    ) -> impl Iterator<Item = WeightedTrace<'a>> {
        let mut is_seen = vec![false; self.ranks.len()];
        for event in self
            .iter_training_traces(Some(fold))
            .flat_map(|trace| trace.events)
        {
            is_seen[event.as_index()] = true;
        }
        self.iter_fold_traces(fold)
            .filter(move |trace| trace.events.iter().any(|event| !is_seen[event.as_index()]))
    }

    /// Returns a bounded subsample of the [training traces](Corpus::iter_training_traces), and
    /// whether it includes all of them.
    pub(crate) fn select_subsample(
        &self,
        held_out_fold: Option<usize>,
        max_event_count: usize,
    ) -> (Vec<WeightedTrace<'a>>, bool) {
        let truncated = self
            .iter_training_traces(held_out_fold)
            .map(|trace| WeightedTrace {
                events: &trace.events[..trace.events.len().min(MAX_SUBSAMPLE_TRACE_LENGTH)],
                ..trace
            });
        let event_count = truncated
            .clone()
            .map(|trace| trace.events.len())
            .sum::<usize>();
        let sampling_rate = max_event_count as f64 / event_count.max(1) as f64;
        // The conversion saturates, which keeps all of a small sample.
        let max_hash = (sampling_rate * f64::from(u32::MAX)) as u32;
        let is_complete = event_count <= max_event_count
            && self
                .iter_training_traces(held_out_fold)
                .all(|trace| trace.events.len() <= MAX_SUBSAMPLE_TRACE_LENGTH);
        (
            truncated.filter(|trace| trace.hash <= max_hash).collect(),
            is_complete,
        )
    }
}

/// Returns the number of traces, including repeats.
pub(crate) fn sum_counts<'a>(traces: impl Iterator<Item = WeightedTrace<'a>>) -> u64 {
    traces.fold(0, |sum, trace| sum.saturating_add(trace.count))
}
