//! A multiset of traces.

use std::hash::BuildHasher;

use hashbrown::hash_table::Entry;
use hashbrown::{DefaultHashBuilder, HashTable};

use super::durations::DurationReservoir;
use crate::{Kind, Label, Machine, Names, Origin, Symbol, Trace};

/// The reason why no deterministic machine is consistent with a sample. Locations are formatted by
/// [`Names::format_location`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SampleError {
    /// One trace is both positive and negative.
    #[error("{second}: this trace has the opposite label at {first}")]
    ContradictoryLabels {
        /// The location of the earlier trace.
        first: String,
        /// The location of the later trace.
        second: String,
    },
    /// The same inputs gave two different outputs.
    #[error(
        "{second}: after {inputs} of its inputs the output is {second_output:?}, but the same inputs give {first_output:?} at {first}"
    )]
    ContradictoryOutputs {
        /// The location of the earlier trace.
        first: String,
        /// The output in the earlier trace.
        first_output: String,
        /// The location of the later trace.
        second: String,
        /// The output in the later trace.
        second_output: String,
        /// The number of inputs that lead to the conflict.
        inputs: usize,
    },
    /// A trace's number of outputs does not match the machine kind of the other traces.
    #[error(
        "{location}: this trace has {inputs} inputs and {outputs} outputs, which does not fit a {kind}; a Mealy trace has an output for each input, and a Moore trace one more"
    )]
    OutputCountMismatch {
        /// The location of the trace.
        location: String,
        /// Its number of inputs.
        inputs: usize,
        /// Its number of outputs.
        outputs: usize,
        /// The machine kind of the other traces.
        kind: Kind,
    },
    /// The prefix tree would exceed [`Machine::MAX_SIZE`] nodes.
    #[error(
        "the traces have more than {} distinct prefixes; learn from a subset of them",
        Machine::MAX_SIZE
    )]
    TooLarge,
}

#[derive(Clone, Debug)]
struct StoredTrace {
    start: usize,
    event_count: usize,
    output_count: usize,
    count: u64,
    origin: Origin,
    label: Label,
}

impl StoredTrace {
    fn to_trace<'a>(&self, symbols: &'a [Symbol]) -> Trace<'a> {
        let trace_symbols = &symbols[self.start..][..self.event_count + self.output_count];
        let (events, outputs) = trace_symbols.split_at(self.event_count);
        Trace {
            outputs,
            count: self.count,
            origin: self.origin,
            ..Trace::new(events, self.label)
        }
    }
}

/// Traces to learn from. Each distinct trace is stored once per label, with its count and the
/// location of its first occurrence, so a sample can be filled from a stream.
#[derive(Clone, Debug, Default)]
pub struct Sample {
    /// The names of the symbols in the traces.
    pub names: Names,
    symbols: Vec<Symbol>,
    stored_traces: Vec<StoredTrace>,
    /// Indices into `stored_traces`, each with its hash so that resizing does not rehash the
    /// traces.
    index: HashTable<(u32, u32)>,
    hasher: DefaultHashBuilder,
    trace_count: u64,
    pub(crate) durations: DurationReservoir,
}

impl Sample {
    /// A sample with no traces.
    pub fn new() -> Sample {
        Sample::default()
    }

    /// Adds a trace whose symbols belong to [`names`](Sample::names), and returns its index among
    /// the distinct traces. Its id and the origins of its individual events are not stored. Its
    /// durations enter a bounded subsample, from which [`Timing`](crate::timing::Timing) is estimated.
    #[inline]
    pub fn add_trace(&mut self, trace: Trace<'_>) -> usize {
        let index = self.insert_trace(&trace);
        if !trace.durations.is_empty() {
            self.durations.add_trace(index, &trace);
        }
        index
    }

    fn insert_trace(&mut self, trace: &Trace<'_>) -> usize {
        self.trace_count = self.trace_count.saturating_add(trace.count);
        let key = (trace.events, trace.outputs, trace.label);
        let hash = self.hasher.hash_one(key) as u32;
        let widen_hash = |hash: u32| u64::from(hash) << 32 | u64::from(hash);
        let is_same = |&(stored_hash, index): &(u32, u32)| {
            stored_hash == hash && {
                let stored_trace = self.stored_traces[index as usize].to_trace(&self.symbols);
                (
                    stored_trace.events,
                    stored_trace.outputs,
                    stored_trace.label,
                ) == key
            }
        };
        match self
            .index
            .entry(widen_hash(hash), is_same, |e| widen_hash(e.0))
        {
            Entry::Occupied(entry) => {
                let index = entry.get().1 as usize;
                let stored = &mut self.stored_traces[index];
                stored.count = stored.count.saturating_add(trace.count);
                index
            }
            Entry::Vacant(entry) => {
                entry.insert((hash, self.stored_traces.len() as u32));
                self.stored_traces.push(StoredTrace {
                    start: self.symbols.len(),
                    event_count: trace.events.len(),
                    output_count: trace.outputs.len(),
                    count: trace.count,
                    origin: trace.origin,
                    label: trace.label,
                });
                self.symbols.extend_from_slice(trace.events);
                self.symbols.extend_from_slice(trace.outputs);
                self.stored_traces.len() - 1
            }
        }
    }

    /// Adds one trace without outputs, given by the names of its events.
    pub fn add_word<S: AsRef<str>>(&mut self, events: impl IntoIterator<Item = S>, label: Label) {
        self.add_trace_by_names(events, std::iter::empty(), label);
    }

    /// Adds one Mealy or Moore trace, given by the names of its inputs and [outputs](Trace::outputs).
    pub fn add_io_trace<S: AsRef<str>>(
        &mut self,
        inputs: impl IntoIterator<Item = S>,
        outputs: impl IntoIterator<Item = S>,
    ) {
        self.add_trace_by_names(inputs, outputs, Label::Positive);
    }

    fn add_trace_by_names<S: AsRef<str>>(
        &mut self,
        events: impl IntoIterator<Item = S>,
        outputs: impl IntoIterator<Item = S>,
        label: Label,
    ) {
        let names = &mut self.names;
        let events = events
            .into_iter()
            .map(|e| names.events.intern_name(e.as_ref()));
        let outputs = outputs
            .into_iter()
            .map(|o| names.outputs.intern_name(o.as_ref()));
        let (events, outputs): (Vec<Symbol>, Vec<Symbol>) = (events.collect(), outputs.collect());
        let origin = Origin {
            file: u32::MAX,
            line: self.trace_count.saturating_add(1),
        };
        self.add_trace(Trace {
            outputs: &outputs,
            origin,
            ..Trace::new(&events, label)
        });
    }

    /// The distinct traces, in order of first appearance.
    pub fn traces(&self) -> impl ExactSizeIterator<Item = Trace<'_>> + Clone {
        self.stored_traces
            .iter()
            .map(|stored| stored.to_trace(&self.symbols))
    }

    /// The distinct trace at `index`.
    ///
    /// # Panics
    /// If `index` is not below [`Sample::get_distinct_count`].
    pub fn get_trace(&self, index: usize) -> Trace<'_> {
        self.stored_traces[index].to_trace(&self.symbols)
    }

    /// The number of distinct traces.
    pub fn get_distinct_count(&self) -> usize {
        self.stored_traces.len()
    }

    /// The number of traces, including duplicates.
    pub fn get_trace_count(&self) -> u64 {
        self.trace_count
    }

    /// The number of traces with `label`, including duplicates.
    pub fn count_with_label(&self, label: Label) -> u64 {
        let labelled = self
            .stored_traces
            .iter()
            .filter(|stored| stored.label == label);
        labelled.fold(0, |sum, stored| sum.saturating_add(stored.count))
    }

    /// The kind of machine that the first trace with outputs describes; a DFA if there is none.
    pub fn infer_kind(&self) -> Kind {
        match self
            .stored_traces
            .iter()
            .find(|stored| stored.output_count > 0)
        {
            None => Kind::Dfa,
            Some(stored) if stored.output_count == stored.event_count + 1 => Kind::Moore,
            Some(_) => Kind::Mealy,
        }
    }
}
