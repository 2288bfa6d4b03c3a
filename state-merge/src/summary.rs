//! The serialisable summary of a learning run.

use automata_core::{Kind, Sample};
use serde::Serialize;

use crate::learned::Learned;

/// The schema of `statelearn learn --json`. Fields that do not apply to the method are omitted.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// The name of the method.
    pub method: &'static str,
    /// The kind of the machine.
    pub kind: Kind,
    /// The number of states.
    #[serde(rename = "states")]
    pub state_count: usize,
    /// The number of transitions.
    #[serde(rename = "transitions")]
    pub transition_count: usize,
    /// The number of traces in the sample.
    #[serde(rename = "traces")]
    pub trace_count: u64,
    /// The number of rules.
    #[serde(rename = "rules")]
    pub rule_count: usize,
    /// The notes of the model.
    pub notes: Vec<String>,
    /// The expected fraction of unseen traces classified correctly.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub estimated_accuracy: Option<f64>,
    /// False if the model mostly overfits the sample.
    #[serde(rename = "trustworthy", skip_serializing_if = "Option::is_none")]
    pub is_reliable: Option<bool>,
    /// The expected fraction of unseen positive traces that the model rejects.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub false_alarm_rate: Option<f64>,
    /// Whether the false-alarm rate is within the configured maximum.
    #[serde(
        rename = "within_max_false_alarms",
        skip_serializing_if = "Option::is_none"
    )]
    pub is_within_max_false_alarms: Option<bool>,
    /// The expected fraction of unseen positive traces with a step that `check --timing` fails.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timing_false_alarm_rate: Option<f64>,
    /// The estimated fraction of single-edit mutants that the model rejects.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detection_rate: Option<f64>,
    /// The estimated fraction of incorrect labels.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub noise_rate: Option<f64>,
    /// The traces whose labels the model contradicts.
    #[serde(rename = "overruled", skip_serializing_if = "Option::is_none")]
    pub mislabelled_traces: Option<Vec<MislabelledTrace>>,
    /// The proved lower bound on the state count.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lower_bound: Option<usize>,
    /// The proved upper bound on the state count.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub upper_bound: Option<usize>,
    /// Whether the lower and upper bounds are equal.
    #[serde(rename = "proved", skip_serializing_if = "Option::is_none")]
    pub is_proved_minimal: Option<bool>,
}

/// A trace whose label the model contradicts.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct MislabelledTrace {
    /// The name of the source file, if there is one.
    pub file: Option<String>,
    /// The 1-based line number in the source file.
    pub line: u64,
    /// The label in the sample: true for positive.
    pub label: Option<bool>,
    /// The number of occurrences.
    pub count: u64,
    /// The event names.
    pub events: Vec<String>,
}

impl MislabelledTrace {
    fn new(sample: &Sample, index: usize) -> Self {
        let trace = sample.get_trace(index);
        Self {
            count: trace.count,
            events: sample.names.events.spell(trace.events),
            file: sample.names.files.get(trace.origin.file as usize).cloned(),
            label: trace.label.to_bool(),
            line: trace.origin.line,
        }
    }
}

impl Learned {
    /// Builds the summary of this result. `sample` must be the sample that it was learned from.
    pub fn build_summary(&self, sample: &Sample) -> Summary {
        let (machine, noise, bounds) = (
            &self.model.machine,
            self.noise.as_ref(),
            self.bounds.as_ref(),
        );
        Summary {
            estimated_accuracy: self.estimate.map(|estimate| estimate.accuracy),
            false_alarm_rate: self.false_alarms.map(|alarms| alarms.compute_rate()),
            timing_false_alarm_rate: (self.model.timing.as_ref())
                .and_then(|timing| timing.compute_false_alarm_rate()),
            detection_rate: self.detection_rate,
            kind: machine.get_kind(),
            lower_bound: bounds.map(|bounds| bounds.lower),
            method: self.method.get_name(),
            noise_rate: noise.map(|noise| noise.rate),
            notes: self.model.notes.clone(),
            mislabelled_traces: noise.map(|noise| {
                let indices = noise.mislabelled_indices.iter();
                indices
                    .map(|&index| MislabelledTrace::new(sample, index))
                    .collect()
            }),
            is_proved_minimal: bounds.map(|bounds| bounds.is_tight()),
            rule_count: self.model.rules.len(),
            state_count: machine.state_count(),
            trace_count: sample.get_trace_count(),
            transition_count: machine.get_transition_count(),
            is_reliable: self.estimate.map(|estimate| estimate.is_reliable),
            upper_bound: bounds.map(|bounds| bounds.upper),
            is_within_max_false_alarms: self.false_alarms.map(|alarms| alarms.is_within_limit),
        }
    }
}
