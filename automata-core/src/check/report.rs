//! The result of a check, as text and as JSON.

use std::fmt;

use serde::Serialize;

use super::{CheckTotals, Explanation, FindingGroup, ResolvedFinding};
use crate::Names;
use crate::text::{format_count, format_thousands};

/// After more findings than this, the most frequent causes are repeated in a summary.
const MAX_FINDINGS_WITHOUT_SUMMARY: usize = 30;
/// The maximum number of causes in that summary.
const MAX_SUMMARY_CAUSES: usize = 10;

/// The result of a [`CheckSession`](super::CheckSession). It displays as the output of `check`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CheckReport {
    /// The counts and the verdict.
    pub totals: CheckTotals,
    /// The failures by cause, the most frequent first.
    pub groups: Vec<FindingGroup>,
    /// The names of the symbols and files in `groups`.
    pub names: Names,
}

impl CheckReport {
    /// Builds the output of `check --json`. `unmatched` is the reader's summary of the lines that
    /// matched no trace.
    pub fn build_summary<U: Serialize>(&self, unmatched: U) -> CheckSummary<'_, U> {
        let causes = self.groups.iter().map(|group| CauseSummary {
            explanation: &group.explanation,
            count: group.count,
            traces: group
                .findings
                .iter()
                .map(|finding| ResolvedFinding::new(finding, &self.names))
                .collect(),
        });
        CheckSummary {
            totals: self.totals,
            unmatched,
            causes: causes.collect(),
        }
    }
}

impl fmt::Display for CheckReport {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let CheckReport {
            totals,
            groups,
            names,
        } = self;
        let format_heading = |group: &FindingGroup| {
            format!(
                "{}: {}",
                format_count(group.count, "trace"),
                group.explanation.sentence
            )
        };
        for group in groups {
            writeln!(out, "{}", format_heading(group))?;
            for finding in &group.findings {
                writeln!(out, "  {}", ResolvedFinding::new(finding, names))?;
            }
            let listed_count = group
                .findings
                .iter()
                .fold(0_u64, |sum, finding| sum.saturating_add(finding.count));
            if 0 < listed_count && listed_count < group.count {
                writeln!(
                    out,
                    "  and {} more",
                    format_thousands(group.count - listed_count)
                )?;
            }
            if listed_count > 0 {
                writeln!(out)?;
            }
        }
        if groups
            .iter()
            .map(|group| group.findings.len())
            .sum::<usize>()
            > MAX_FINDINGS_WITHOUT_SUMMARY
        {
            let most_frequent = &groups[..groups.len().min(MAX_SUMMARY_CAUSES)];
            let covered: f64 = most_frequent.iter().map(|group| group.count as f64).sum();
            let percentage = (100.0 * covered / totals.failed as f64).floor();
            writeln!(
                out,
                "{} of {}, accounting for {percentage}% of the failures:",
                most_frequent.len(),
                format_count(groups.len(), "cause")
            )?;
            for group in most_frequent {
                writeln!(out, "  {}", format_heading(group))?;
            }
        }
        writeln!(out, "{totals}")
    }
}

/// A [`FindingGroup`] with its symbols resolved to names.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CauseSummary<'a> {
    /// The explanation of the cause.
    #[serde(flatten)]
    pub explanation: &'a Explanation,
    /// The number of traces that fail for this cause, including duplicates.
    pub count: u64,
    /// The stored examples.
    pub traces: Vec<ResolvedFinding<'a>>,
}

/// A [`CheckReport`] with its symbols resolved to names.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CheckSummary<'a, U> {
    /// The counts and the verdict.
    #[serde(flatten)]
    pub totals: CheckTotals,
    /// The reader's summary of the lines that matched no trace.
    pub unmatched: U,
    /// The failures by cause, the most frequent first.
    pub causes: Vec<CauseSummary<'a>>,
}
