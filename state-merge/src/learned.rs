//! The result types of learning.

use automata_core::{Counts, Machine, Model, Sample};

use crate::{Bounds, Method};

/// A learned model, with its quality estimates.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Learned {
    /// The model, with counts. Its notes describe the other fields in sentences, the most important
    /// first.
    pub model: Model,
    /// The method that learned the model.
    pub method: Method,
    /// The estimated accuracy on unseen traces, if `Auto` had labels or outputs.
    pub estimate: Option<Estimate>,
    /// The estimated false-alarm rate, if `Auto` had only positive traces.
    pub false_alarms: Option<FalseAlarms>,
    /// The estimated fraction of single-edit mutants that the model rejects, if `Auto` had only
    /// positive traces.
    pub detection_rate: Option<f64>,
    /// The label noise that was detected, if [`Config::noise`](crate::Config::noise) was set.
    pub noise: Option<Noise>,
    /// The bounds that `Exact` proved on the size of the minimal DFA.
    pub bounds: Option<Bounds>,
}

/// An estimate of a model's accuracy on traces from the training distribution.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    /// The expected fraction of unseen traces classified correctly, with both labels weighted
    /// equally.
    pub accuracy: f64,
    /// False if the sample is too sparse, so that the model mostly overfits it.
    pub is_reliable: bool,
}

/// The cross-validation result of a model learned from positive traces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FalseAlarms {
    /// The number of traces that were checked by a model learned without them.
    pub held_out_count: u64,
    /// The number of held-out traces that the machine or a rule rejected.
    pub alarm_count: u64,
    /// False if the rate exceeds `max_false_alarms`, or there are too few traces to measure it.
    pub is_within_limit: bool,
}

impl FalseAlarms {
    /// Returns the expected fraction of unseen positive traces that the model rejects.
    pub fn compute_rate(&self) -> f64 {
        self.alarm_count as f64 / self.held_out_count.max(1) as f64
    }
}

/// The labels that a model contradicts.
#[derive(Clone, Debug, PartialEq)]
pub struct Noise {
    /// The estimated fraction of incorrect labels.
    pub rate: f64,
    /// The indices in the [`Sample`] of the traces whose labels the model contradicts.
    pub mislabelled_indices: Vec<usize>,
}

impl Learned {
    pub(crate) fn new(machine: &Machine, minimize: bool, method: Method, sample: &Sample) -> Self {
        let mut model = if minimize {
            Model::new(&machine.minimized())
        } else {
            Model::new(machine)
        };
        model.counts = Some(Counts::new(&model.machine, sample));
        model.method = Some(method.get_name().to_owned());
        Self {
            model,
            method,
            estimate: None,
            false_alarms: None,
            detection_rate: None,
            noise: None,
            bounds: None,
        }
    }
}
