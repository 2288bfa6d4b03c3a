//! Statistics of a sample that has been read.

use std::cmp::Reverse;

use automata_core::{Label, Reading, Sample, SampleError};
use hashbrown::HashMap;
use serde::{Serialize, Serializer};

use super::statistics::{LineSummary, Report, SourceReport};
use crate::{Diagnostic, TraceIdChoice};

/// A sample's statistics and how it was read. It serialises as `statelearn traces --json`.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct TraceSummary<'a> {
    /// The number of traces, including duplicates.
    #[serde(rename = "traces")]
    pub trace_count: u64,
    /// The number of distinct traces.
    #[serde(rename = "distinct")]
    pub distinct_count: usize,
    /// The number of positive traces.
    #[serde(rename = "positives")]
    pub positive_count: u64,
    /// The number of negative traces.
    #[serde(rename = "negatives")]
    pub negative_count: u64,
    /// The number of traces whose label is unknown.
    #[serde(rename = "unlabelled")]
    pub unlabelled_count: u64,
    /// The number of events in all traces.
    #[serde(rename = "events")]
    pub event_count: u64,
    /// The number of distinct event names.
    #[serde(rename = "alphabet")]
    pub alphabet_size: usize,
    /// The result of [`count_events`], serialised as a map.
    #[serde(rename = "names", serialize_with = "serialize_as_map")]
    pub event_frequencies: Vec<(&'a str, u64)>,
    /// See [`Report::sources`].
    pub sources: &'a [SourceReport],
    /// See [`Report::detected_trace_id`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detected_trace_id: Option<&'a TraceIdChoice>,
    /// See [`Report::reading`].
    pub reading: &'a Reading,
    /// See [`Report::unmatched`].
    pub unmatched: &'a LineSummary,
    /// See [`Report::novel`].
    pub novel: &'a LineSummary,
    /// See [`Report::warnings`].
    pub warnings: &'a [Diagnostic],
}

impl<'a> TraceSummary<'a> {
    /// Summarises `sample` and the `report` from reading it.
    pub fn new(sample: &'a Sample, report: &'a Report) -> Self {
        Self {
            trace_count: report.trace_count,
            distinct_count: sample.get_distinct_count(),
            positive_count: sample.count_with_label(Label::Positive),
            negative_count: sample.count_with_label(Label::Negative),
            unlabelled_count: sample.count_with_label(Label::Unknown),
            event_count: report.event_count,
            alphabet_size: sample.names.events.len(),
            event_frequencies: count_events(sample),
            sources: &report.sources,
            detected_trace_id: report.detected_trace_id.as_ref(),
            reading: &report.reading,
            unmatched: &report.unmatched,
            novel: &report.novel,
            warnings: &report.warnings,
        }
    }
}

fn serialize_as_map<S: Serializer>(
    pairs: &[(&str, u64)],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_map(pairs.iter().copied())
}

/// Returns each event's name and count, the most frequent first.
pub fn count_events(sample: &Sample) -> Vec<(&str, u64)> {
    let mut counts: Vec<_> = sample
        .names
        .events
        .iter_names()
        .map(|name| (name, 0_u64))
        .collect();
    for trace in sample.traces() {
        for event in trace.events {
            let (_, count) = &mut counts[event.as_index()];
            *count = count.saturating_add(trace.count);
        }
    }
    counts.sort_unstable_by_key(|&(name, count)| (Reverse(count), name));
    counts
}

/// The error for the first trace of `sample` that is labelled both positive and negative.
pub fn find_label_conflict(sample: &Sample) -> Option<SampleError> {
    if sample.count_with_label(Label::Negative) == 0 {
        return None;
    }
    let mut origins = HashMap::new();
    let mut labelled = sample
        .traces()
        .filter(|trace| trace.label != Label::Unknown);
    labelled.find_map(|trace| {
        let first = sample
            .names
            .format_location(origins.insert((trace.events, trace.outputs), trace.origin)?);
        let second = sample.names.format_location(trace.origin);
        Some(SampleError::ContradictoryLabels { first, second })
    })
}
