//! Ranks the candidates, selects the trace id, and describes the result.

use std::fmt;

use automata_core::text::{escape_control_chars, format_count};
use serde::Serialize;

use super::scoring::{Candidate, score_candidate};
use super::words::Evidence;
use crate::Error;

/// The lowest score of a trace id.
const MIN_SCORE: f64 = 0.25;
/// A candidate with at least this fraction of the selected one's score is an alternative.
const MIN_ALTERNATIVE_RATIO: f64 = 0.5;
const MAX_LISTED_CANDIDATES: usize = 4;

/// A field that could be the trace id, with its statistics in the start of the source.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct TraceIdCandidate {
    /// The value of `--trace-id` that selects it: a field name or a regular expression.
    pub selector: String,
    /// The number of distinct values.
    #[serde(rename = "values")]
    pub value_count: usize,
    /// The number of sampled lines that have the field.
    #[serde(rename = "lines")]
    pub line_count: usize,
}

/// The trace id that was detected, because no option and no conventional field name specified one.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct TraceIdChoice {
    /// The format of the source in which it was detected.
    pub format: String,
    /// The candidate with the highest score.
    pub selected: TraceIdCandidate,
    /// The other candidates with a similar score, in descending order.
    pub alternatives: Vec<TraceIdCandidate>,
    /// The number of lines or records in the sample.
    #[serde(rename = "sampled_lines")]
    pub sampled_line_count: usize,
}

impl fmt::Display for TraceIdCandidate {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            out,
            "'{}' ({} in {})",
            escape_control_chars(&self.selector).replace('\'', r"'\''"),
            format_count(self.value_count, "value"),
            format_count(self.line_count, "line")
        )
    }
}

impl fmt::Display for TraceIdChoice {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sample = format_count(self.sampled_line_count, "line");
        write!(out, "chose --trace-id {}", self.selected)?;
        write!(out, " from a sample of {sample}")?;
        if !self.alternatives.is_empty() {
            write!(out, "; also close: {}", join_candidates(&self.alternatives))?;
        }
        Ok(())
    }
}

fn join_candidates<'a>(candidates: impl IntoIterator<Item = &'a TraceIdCandidate>) -> String {
    let descriptions: Vec<_> = candidates.into_iter().map(ToString::to_string).collect();
    descriptions.join(", ")
}

struct RankedCandidate {
    candidate: TraceIdCandidate,
    score: f64,
    is_selectable: bool,
}

/// The candidates of one source, in descending order of score.
pub(crate) struct Ranking {
    candidates: Vec<RankedCandidate>,
    sampled_line_count: usize,
}

impl Ranking {
    /// `event_hashes` identifies the event of each sampled line.
    pub(super) fn new(candidates: &[Candidate<'_>], event_hashes: &[u64]) -> Self {
        let mut scored: Vec<_> = (candidates.iter())
            .filter_map(|candidate| Some((candidate, score_candidate(candidate, event_hashes)?)))
            .collect();
        scored.sort_by(|a, b| b.1.value.total_cmp(&a.1.value));
        let mut distinct: Vec<(&Candidate<'_>, _)> = Vec::new();
        for (candidate, score) in scored {
            if !distinct.iter().any(|(other, _)| is_alias(candidate, other)) {
                distinct.push((candidate, score));
            }
        }
        let candidates = distinct
            .into_iter()
            .map(|(candidate, score)| RankedCandidate {
                candidate: TraceIdCandidate {
                    selector: candidate.selector.clone(),
                    value_count: score.value_count,
                    line_count: score.line_count,
                },
                score: score.value,
                is_selectable: score.value >= MIN_SCORE && score.evidence >= Evidence::Neutral,
            });
        Self {
            candidates: candidates.collect(),
            sampled_line_count: event_hashes.len(),
        }
    }

    /// The best candidate, unless none behaves like a trace id. `format` is that of the source.
    pub(crate) fn select_trace_id(&self, format: &str) -> Option<TraceIdChoice> {
        let best = self.candidates.iter().find(|ranked| ranked.is_selectable)?;
        let alternatives = self.candidates.iter().filter(|ranked| {
            ranked.candidate != best.candidate && ranked.score >= best.score * MIN_ALTERNATIVE_RATIO
        });
        Some(TraceIdChoice {
            format: format.to_owned(),
            selected: best.candidate.clone(),
            alternatives: (alternatives.take(MAX_LISTED_CANDIDATES))
                .map(|ranked| ranked.candidate.clone())
                .collect(),
            sampled_line_count: self.sampled_line_count,
        })
    }

    /// Appends the candidates to `error` if it asks for `--trace-id`.
    pub(crate) fn append_candidates(&self, mut error: Error) -> Error {
        if let Error::Invalid(diagnostic) = &mut error
            && diagnostic.message.contains("--trace-id")
        {
            diagnostic.message += ". No field behaves like a trace id, with many values that are \
                                   each on a few nearby lines";
            let listed = self.candidates.iter().take(MAX_LISTED_CANDIDATES);
            let listed = join_candidates(listed.map(|ranked| &ranked.candidate));
            if !listed.is_empty() {
                diagnostic.message += &format!("; the closest candidates are {listed}");
            }
        }
        error
    }
}

/// Whether most occurrences of `candidate` overlap one of `other` in the sampled text.
fn is_alias(candidate: &Candidate<'_>, other: &Candidate<'_>) -> bool {
    let overlapping = candidate.occurrences.iter().filter(|occurrence| {
        let range = occurrence.value.as_bytes().as_ptr_range();
        let start = (other.occurrences).partition_point(|o| o.line_index < occurrence.line_index);
        (other.occurrences[start..].iter())
            .take_while(|found| found.line_index == occurrence.line_index)
            .map(|found| found.value.as_bytes().as_ptr_range())
            .any(|found| found.start < range.end && range.start < found.end)
    });
    overlapping.count() * 2 > candidate.occurrences.len()
}
