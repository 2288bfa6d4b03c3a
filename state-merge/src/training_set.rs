//! The traces to learn from, together with their prefix tree.

use automata_core::{Kind, Label, Names, NodeId, PrefixTree, Sample, SampleError, Trace};
use hashbrown::HashSet;

/// Distinct traces and their prefix tree.
pub(crate) struct TrainingSet<'a> {
    pub(crate) names: &'a Names,
    pub(crate) traces: Vec<Trace<'a>>,
    pub(crate) tree: PrefixTree,
}

impl<'a> TrainingSet<'a> {
    /// For a Moore or Mealy machine, only positive traces are used. For a DFA, the traces keep
    /// their indices in the sample.
    pub(crate) fn new(sample: &'a Sample) -> Result<Self, SampleError> {
        Self::with_noise(sample, false)
    }

    /// Like [`Self::new`], but labels may contradict each other if `allow_noise` is set.
    pub(crate) fn with_noise(sample: &'a Sample, allow_noise: bool) -> Result<Self, SampleError> {
        let kind = sample.infer_kind();
        let is_informative =
            |trace: &Trace<'_>| kind == Kind::Dfa || trace.label == Label::Positive;
        let mut traces: Vec<Trace<'a>> = sample.traces().collect();
        traces.retain(is_informative);
        Self::from_traces(kind, &sample.names, traces, allow_noise)
    }

    /// If `allow_noise` is set, labels are omitted from the tree, so that they may contradict each
    /// other.
    pub(crate) fn from_traces(
        kind: Kind,
        names: &'a Names,
        traces: Vec<Trace<'a>>,
        allow_noise: bool,
    ) -> Result<Self, SampleError> {
        let tree = if allow_noise {
            let unlabelled = traces.iter().map(|&trace| Trace {
                label: Label::Unknown,
                ..trace
            });
            PrefixTree::from_traces(kind, names, &unlabelled.collect::<Vec<_>>())?
        } else {
            PrefixTree::from_traces(kind, names, &traces)?
        };
        Ok(Self {
            names,
            traces,
            tree,
        })
    }

    /// Each trace with the node where it ends.
    pub(crate) fn iter_trace_ends(&self) -> impl Iterator<Item = (&Trace<'a>, NodeId)> {
        self.traces
            .iter()
            .zip(self.tree.get_trace_ends().iter().copied())
    }

    /// Whether the traces have no outputs and none of them is negative.
    pub(crate) fn is_positive_only(&self) -> bool {
        self.tree.get_kind() == Kind::Dfa && self.count_distinct_traces(Label::Negative) == 0
    }

    /// Estimates the fraction of unseen traces whose events all occur in this set, as the fraction
    /// of its traces that have no event of their own.
    pub(crate) fn estimate_event_coverage(&self) -> f64 {
        const SHARED: usize = usize::MAX;
        // By event: the index of the only trace that contains it.
        let mut owners = vec![None; self.names.events.len()];
        for (index, trace) in self.traces.iter().enumerate() {
            for event in trace.events {
                let owner = owners[event.as_index()].get_or_insert(index);
                *owner = if *owner == index { index } else { SHARED };
            }
        }
        let owners: HashSet<usize> = owners
            .into_iter()
            .flatten()
            .filter(|&owner| owner != SHARED)
            .collect();
        1.0 - owners.len() as f64 / self.traces.len().max(1) as f64
    }

    pub(crate) fn count_distinct_traces(&self, label: Label) -> usize {
        self.traces
            .iter()
            .filter(|trace| trace.label == label)
            .count()
    }
}
