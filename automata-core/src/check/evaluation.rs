//! Evaluation of a model as a classifier of labelled traces.

use std::fmt;

use serde::Serialize;

use super::step_encoder::StepEncoder;
use super::{Checker, ConfusionMatrix, LowCoverage};
use crate::text::{format_columns, format_thousands};
use crate::{Label, Model, Names, Trace};

/// The error of an evaluation in which no trace has a label.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "every trace has an unknown label, so there is nothing to score; use `check` for unlabelled traces"
)]
#[non_exhaustive]
pub struct NoLabelledTraces;

/// Accumulates a model's predictions over batches of traces.
pub struct EvalSession<'m> {
    model: &'m Model,
    allow_unfinished: bool,
    matrix: ConfusionMatrix,
    has_low_coverage: bool,
}

impl<'m> EvalSession<'m> {
    /// Creates a session. With `allow_unfinished`, a prefix of an accepted trace is accepted.
    pub fn new(model: &'m Model, allow_unfinished: bool) -> EvalSession<'m> {
        EvalSession {
            model,
            allow_unfinished,
            matrix: ConfusionMatrix::default(),
            has_low_coverage: false,
        }
    }

    /// Starts a batch of traces that share one [`Names`]. `label_override` replaces their labels.
    pub fn start_batch(&mut self, label_override: Option<Label>) -> EvalBatch<'_, 'm> {
        EvalBatch {
            encoder: StepEncoder::new(self.model),
            checker: Checker::new(self.model),
            session: self,
            label_override,
        }
    }

    /// Computes the metrics over all batches.
    pub fn into_report(self) -> Result<EvalReport, NoLabelledTraces> {
        Ok(EvalReport {
            matrix: self.matrix,
            accuracy: self.matrix.compute_accuracy().ok_or(NoLabelledTraces)?,
            balanced_classification_rate: self.matrix.compute_balanced_classification_rate(),
            has_low_coverage: self.has_low_coverage,
        })
    }
}

/// Adds traces that share one [`Names`] to an [`EvalSession`].
pub struct EvalBatch<'s, 'm> {
    session: &'s mut EvalSession<'m>,
    encoder: StepEncoder<'m>,
    checker: Checker<'m>,
    label_override: Option<Label>,
}

impl EvalBatch<'_, '_> {
    /// Classifies `trace` and records the prediction.
    pub fn add_trace(&mut self, names: &Names, trace: &Trace<'_>) {
        let (names, trace) = self.encoder.encode_trace(names, trace);
        let trace = &trace;
        let is_accepted = self.checker.check(names, trace).is_none_or(|failure| {
            self.session.allow_unfinished && self.checker.is_unfinished(failure.cause)
        });
        let label = self.label_override.unwrap_or(trace.label);
        self.session
            .matrix
            .add_prediction(label, is_accepted, trace.count);
    }

    /// Ends the batch, and records the `low_coverage` that its reader reported.
    pub fn build_report(self, low_coverage: Option<LowCoverage>) {
        self.session.has_low_coverage |= low_coverage.is_some_and(|coverage| coverage.is_failure());
    }
}

/// The metrics of an evaluation. It serialises as the output of `eval --json`, and displays as a
/// table.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct EvalReport {
    /// The counts of traces and of misclassifications.
    #[serde(flatten)]
    pub matrix: ConfusionMatrix,
    /// See [`ConfusionMatrix::compute_accuracy`].
    pub accuracy: f64,
    /// See [`ConfusionMatrix::compute_balanced_classification_rate`].
    #[serde(rename = "bcr")]
    pub balanced_classification_rate: Option<f64>,
    #[serde(skip)]
    has_low_coverage: bool,
}

impl EvalReport {
    /// Whether enough lines of every batch matched a trace for the metrics to be valid.
    pub fn has_passed(&self) -> bool {
        !self.has_low_coverage
    }
}

impl fmt::Display for EvalReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let matrix = &self.matrix;
        let format_ratio = |ratio: Option<f64>| {
            ratio.map_or("needs both classes".to_owned(), |s| format!("{s:.4}"))
        };
        let mut rows = vec![
            ("positives", format_thousands(matrix.positives)),
            ("negatives", format_thousands(matrix.negatives)),
            ("false alarms", format_thousands(matrix.false_alarms)),
            ("misses", format_thousands(matrix.misses)),
            ("accuracy", format_ratio(Some(self.accuracy))),
            ("BCR", format_ratio(self.balanced_classification_rate)),
        ];
        if matrix.unlabelled > 0 {
            rows.push(("not scored", format_thousands(matrix.unlabelled)));
        }
        let rows: Vec<_> = rows
            .into_iter()
            .map(|(name, value)| vec![name.to_owned(), value])
            .collect();
        f.write_str(&format_columns(&rows))
    }
}
