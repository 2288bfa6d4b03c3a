//! Scoring a batch of traces.

use super::report::StoredRow;
use super::{ScoreReport, TraceScorer};
use crate::check::LowCoverage;
use crate::check::step_encoder::StepEncoder;
use crate::{Label, Model, Names, Sample, Trace};

/// Scores traces that share one [`Names`], and builds a [`ScoreReport`]. Each distinct trace is
/// scored once.
pub struct ScoreSession<'m> {
    encoder: StepEncoder<'m>,
    scorer: TraceScorer<'m>,
    distinct_traces: Sample,
    report: ScoreReport,
}

impl<'m> ScoreSession<'m> {
    /// Creates a session that scores traces against `model`.
    pub fn new(model: &'m Model) -> ScoreSession<'m> {
        ScoreSession {
            encoder: StepEncoder::new(model),
            scorer: TraceScorer::new(model),
            distinct_traces: Sample::new(),
            report: ScoreReport::default(),
        }
    }

    /// Scores `trace`, ignoring its label, and records the result.
    pub fn add_trace(&mut self, names: &Names, trace: &Trace<'_>) {
        let (names, trace) = self.encoder.encode_trace(names, trace);
        let trace = &trace;
        let ScoreReport { scores, rows, .. } = &mut self.report;
        let score_index = self.distinct_traces.add_trace(Trace {
            label: Label::Positive,
            ..*trace
        });
        if score_index == scores.len() {
            scores.push(self.scorer.score_trace(names, trace));
        }
        let edits = scores[score_index].repair.edits.iter();
        rows.push(StoredRow {
            id: trace.id.map(Box::from),
            origin: trace.origin,
            count: trace.count,
            score_index,
            edit_origins: edits
                .map(|edit| trace.get_event_origin(edit.position))
                .collect(),
        });
    }

    /// Builds the report from the traces' `names` and the `low_coverage` that the reader reported.
    pub fn into_report(mut self, names: Names, low_coverage: Option<LowCoverage>) -> ScoreReport {
        // A reader passes on the traces that span several lines only after the last file.
        if !self.report.rows.is_sorted_by_key(|row| row.origin.file) {
            self.report.rows.sort_by_key(|row| row.origin.file);
        }
        ScoreReport {
            names: self.encoder.into_names(names),
            low_coverage,
            ..self.report
        }
    }
}
