//! The scores of many traces, as rows and as a ranking.

use std::fmt;

use serde::Serialize;

use super::TraceScore;
use crate::check::{Edit, LowCoverage, RepairQuality};
use crate::text::{
    escape_control_chars, format_columns, format_count, format_thousands, format_token,
};
use crate::{Names, Origin};

/// The maximum number of runs of equal edits that a line of the ranking lists.
const MAX_LISTED_EDITS: usize = 4;

#[derive(Clone, Debug)]
pub(super) struct StoredRow {
    pub(super) id: Option<Box<str>>,
    pub(super) origin: Origin,
    pub(super) count: u64,
    pub(super) score_index: usize,
    pub(super) edit_origins: Box<[Origin]>,
}

/// The result of a [`ScoreSession`](super::ScoreSession).
#[derive(Clone, Debug, Default)]
pub struct ScoreReport {
    /// The scores of the distinct traces.
    pub(super) scores: Vec<TraceScore>,
    pub(super) rows: Vec<StoredRow>,
    pub(super) names: Names,
    pub(super) low_coverage: Option<LowCoverage>,
}

/// An [`Edit`] with the location of the event at its position, or of the last event.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct LocatedEdit<'a> {
    /// The edit.
    #[serde(flatten)]
    pub edit: &'a Edit,
    /// The event's file, or an empty string if it is unknown.
    pub file: &'a str,
    /// The event's line.
    pub line: u64,
}

/// The score of one trace. It serialises as a line of `score -o FILE.jsonl`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ScoreRow<'a> {
    /// The trace's id, if it has one.
    pub id: Option<&'a str>,
    /// The file in which the trace starts, or an empty string if it is unknown.
    pub file: &'a str,
    /// The line at which the trace starts.
    pub line: u64,
    /// The number of occurrences that the input states for the trace, which is 1 by default.
    pub count: u64,
    /// See [`TraceScore::deviation`].
    pub deviation: f64,
    /// The edits after which the model accepts the trace.
    pub repair: Vec<LocatedEdit<'a>>,
    /// Whether those edits are sufficient, and proved to be the fewest.
    pub repair_quality: RepairQuality,
    /// See [`TraceScore::log_probability`].
    pub log_probability: f64,
}

impl ScoreRow<'_> {
    /// Describes the first `max_runs` runs of equal edits in one line.
    pub fn format_repair(&self, max_runs: usize) -> String {
        let mut runs = self.repair.chunk_by(|a, b| {
            *a.edit
                == Edit {
                    position: a.edit.position,
                    ..b.edit.clone()
                }
        });
        let format_run = |run: &[LocatedEdit<'_>]| {
            let LocatedEdit { edit, file, line } = run[0];
            let repeats = match run.len() {
                1 => "at".to_owned(),
                count => format!("{} times from", format_thousands(count)),
            };
            if file != self.file {
                format!("{edit} {repeats} {}:{line}", escape_control_chars(file))
            } else if line != self.line {
                format!("{edit} {repeats} line {line}")
            } else {
                format!("{edit} {repeats} event {}", edit.position + 1)
            }
        };
        let mut parts: Vec<String> = runs.by_ref().take(max_runs).map(format_run).collect();
        match runs.map(<[_]>::len).sum() {
            0_usize => {}
            omitted => parts.push(format_count(omitted, "more edit")),
        }
        match self.repair_quality {
            RepairQuality::Cheapest => {}
            RepairQuality::Approximate => parts.push("(a cheaper repair may exist)".to_owned()),
            RepairQuality::Incomplete => parts.push("(no complete repair was found)".to_owned()),
        }
        parts.join("; ")
    }
}

/// The first occurrence of a distinct trace.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct RankedTrace<'a> {
    /// The first occurrence.
    #[serde(flatten)]
    pub row: ScoreRow<'a>,
    /// The number of identical traces, including this one.
    pub occurrences: u64,
}

/// The totals and the ranking of a [`ScoreReport`]. It displays as the output of `score`.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ScoreSummary<'a> {
    /// The number of traces, including duplicates.
    pub traces: u64,
    /// The number of distinct traces.
    pub distinct_traces: usize,
    /// The number of traces whose deviation is above 0.
    pub deviant: u64,
    /// The number of traces whose repair is not proved cheapest.
    pub inexact_repairs: u64,
    /// Set if a far smaller share of the lines matched a trace than in training.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub low_coverage: Option<LowCoverage>,
    /// Distinct traces by descending deviation, then by ascending probability.
    pub ranking: Vec<RankedTrace<'a>>,
}

impl ScoreReport {
    /// The default length of a ranking.
    pub const DEFAULT_RANKING_LENGTH: usize = 20;

    /// Whether enough lines matched a trace for the scores to represent the input.
    pub fn has_enough_matches(&self) -> bool {
        !self
            .low_coverage
            .is_some_and(|coverage| coverage.is_failure())
    }

    /// One row for each trace, in input order.
    pub fn iter_rows(&self) -> impl ExactSizeIterator<Item = ScoreRow<'_>> {
        self.rows.iter().map(|row| self.resolve_row(row))
    }

    fn resolve_row<'a>(&'a self, row: &'a StoredRow) -> ScoreRow<'a> {
        let get_file = |origin: Origin| {
            self.names
                .files
                .get(origin.file as usize)
                .map_or("", String::as_str)
        };
        let score = &self.scores[row.score_index];
        let edits = score.repair.edits.iter().zip(&row.edit_origins);
        ScoreRow {
            id: row.id.as_deref(),
            file: get_file(row.origin),
            line: row.origin.line,
            count: row.count,
            deviation: score.deviation,
            repair: edits
                .map(|(edit, &origin)| LocatedEdit {
                    edit,
                    file: get_file(origin),
                    line: origin.line,
                })
                .collect(),
            repair_quality: score.repair.quality,
            log_probability: score.log_probability,
        }
    }

    /// Builds the totals, and a ranking of at most `ranking_length` distinct traces.
    pub fn build_summary(&self, ranking_length: usize) -> ScoreSummary<'_> {
        let mut summary = ScoreSummary {
            distinct_traces: self.scores.len(),
            low_coverage: self.low_coverage,
            ..ScoreSummary::default()
        };
        // The index of each distinct trace's first row, and its number of occurrences.
        let mut distinct = vec![(usize::MAX, 0_u64); self.scores.len()];
        for (index, row) in self.rows.iter().enumerate() {
            let add_count = |total: &mut u64| *total = total.saturating_add(row.count);
            let score = &self.scores[row.score_index];
            let (first_index, occurrences) = &mut distinct[row.score_index];
            *first_index = index.min(*first_index);
            add_count(occurrences);
            add_count(&mut summary.traces);
            if score.deviation > 0.0 {
                add_count(&mut summary.deviant);
            }
            if score.repair.quality != RepairQuality::Cheapest {
                add_count(&mut summary.inexact_repairs);
            }
        }
        distinct.sort_unstable_by(|&(left, _), &(right, _)| {
            let [a, b] = [left, right].map(|index| &self.scores[self.rows[index].score_index]);
            (b.deviation.total_cmp(&a.deviation))
                .then(a.log_probability.total_cmp(&b.log_probability))
                .then(left.cmp(&right))
        });
        let ranking = distinct.into_iter().take(ranking_length);
        summary.ranking = ranking
            .map(|(index, occurrences)| RankedTrace {
                row: self.resolve_row(&self.rows[index]),
                occurrences,
            })
            .collect();
        summary
    }
}

impl fmt::Display for ScoreSummary<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let header = ["deviation", "log prob", "trace", "repair"].map(str::to_owned);
        let rows = self.ranking.iter().map(|RankedTrace { row, occurrences }| {
            let mut location = format!("{}:{}", escape_control_chars(row.file), row.line);
            if let Some(id) = row.id {
                location += &format!(" {}", format_token(id));
            }
            if *occurrences > 1 {
                location += &format!(" ×{}", format_thousands(occurrences));
            }
            vec![
                // Rounding down keeps the integer part equal to the number of edits.
                format!("{:.2}", (row.deviation * 100.0).floor() / 100.0),
                format!("{:.1}", row.log_probability),
                location,
                row.format_repair(MAX_LISTED_EDITS),
            ]
        });
        if !self.ranking.is_empty() {
            let table: Vec<_> = std::iter::once(header.to_vec()).chain(rows).collect();
            f.write_str(&format_columns(&table))?;
            let omitted = self.distinct_traces - self.ranking.len();
            if omitted > 0 {
                writeln!(
                    f,
                    "and {} (see --top)",
                    format_count(omitted, "more distinct trace")
                )?;
            }
            writeln!(f)?;
        }
        let traces = format_count(self.traces, "trace");
        match self.deviant {
            0 => write!(f, "No deviation in {traces}")?,
            deviant => write!(f, "{} of {traces} deviated", format_thousands(deviant))?,
        }
        if self.inexact_repairs > 0 {
            write!(
                f,
                "; no repair was proved cheapest for {}",
                format_count(self.inexact_repairs, "trace")
            )?;
        }
        writeln!(f, ".")
    }
}
