//! Classification metrics of a model on labelled traces.

use crate::Label;

/// A confusion matrix. Duplicate traces are counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct ConfusionMatrix {
    /// The positive traces.
    pub positives: u64,
    /// The negative traces.
    pub negatives: u64,
    /// The traces whose label is unknown, which are not scored.
    pub unlabelled: u64,
    /// The positive traces that were rejected.
    pub false_alarms: u64,
    /// The negative traces that were accepted.
    pub misses: u64,
}

fn compute_fraction_correct(error_count: f64, total_count: f64) -> Option<f64> {
    (total_count > 0.0).then(|| (total_count - error_count) / total_count)
}

impl ConfusionMatrix {
    /// Records the prediction `accepted` for `count` identical traces with `label`.
    pub fn add_prediction(&mut self, label: Label, accepted: bool, count: u64) {
        let add = |total: &mut u64| *total = total.saturating_add(count);
        match label {
            Label::Positive => add(&mut self.positives),
            Label::Negative => add(&mut self.negatives),
            Label::Unknown => add(&mut self.unlabelled),
        }
        match (label, accepted) {
            (Label::Positive, false) => add(&mut self.false_alarms),
            (Label::Negative, true) => add(&mut self.misses),
            _ => {}
        }
    }

    /// The fraction of labelled traces classified correctly, or `None` if there were none.
    pub fn compute_accuracy(&self) -> Option<f64> {
        let error_count = self.false_alarms as f64 + self.misses as f64;
        compute_fraction_correct(error_count, self.positives as f64 + self.negatives as f64)
    }

    /// The balanced classification rate: the harmonic mean of the two classes' accuracies, if both
    /// classes occurred.
    pub fn compute_balanced_classification_rate(&self) -> Option<f64> {
        let sensitivity =
            compute_fraction_correct(self.false_alarms as f64, self.positives as f64)?;
        let specificity = compute_fraction_correct(self.misses as f64, self.negatives as f64)?;
        let sum = sensitivity + specificity;
        Some(if sum > 0.0 {
            2.0 * sensitivity * specificity / sum
        } else {
            0.0
        })
    }
}
