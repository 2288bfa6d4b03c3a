//! The counts of a check, and the policy that decides whether it passed.

use std::fmt;

use serde::Serialize;

use super::{Checker, Failure, FailureLimit, LowCoverage};
use crate::text::{format_count, format_thousands};
use crate::{Names, Trace};

/// The counts and the verdict of a check. Duplicate traces are counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct CheckTotals {
    /// The number of traces checked.
    pub traces: u64,
    /// The number of traces that failed.
    pub failed: u64,
    /// The number of failed traces that are prefixes of accepted traces.
    pub unfinished: u64,
    /// The number of unfinished traces that were accepted because unfinished traces are allowed.
    pub forgiven: u64,
    /// The number of traces that were accepted because they began before the input, or end after it.
    pub partial: u64,
    /// The number of events of a stream that could not be checked.
    pub unchecked: u64,
    /// The number of failed traces up to which the check passes, if a limit was given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_failures: Option<u64>,
    /// Set if a far smaller share of the lines matched a trace than in training.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub low_coverage: Option<LowCoverage>,
}

impl CheckTotals {
    /// Whether at most `max_failures` traces failed, none by default, and enough lines matched a trace.
    pub fn has_passed(&self) -> bool {
        self.failed <= self.max_failures.unwrap_or(0) && !self.has_too_few_matches()
    }

    /// Completes the totals once all traces are counted.
    pub(super) fn apply_limits(
        self,
        limit: Option<FailureLimit>,
        low_coverage: Option<LowCoverage>,
    ) -> CheckTotals {
        CheckTotals {
            max_failures: limit.map(|limit| limit.compute_max_failures(self.traces)),
            low_coverage,
            ..self
        }
    }

    /// Counts `trace_count` traces as partial that [`CheckTotals::check_trace`] counted as failed.
    pub(super) fn reclassify_as_partial(&mut self, trace_count: u64, is_unfinished: bool) {
        self.partial = self.partial.saturating_add(trace_count);
        self.failed = self.failed.saturating_sub(trace_count);
        if is_unfinished {
            self.unfinished = self.unfinished.saturating_sub(trace_count);
        }
    }

    fn has_too_few_matches(&self) -> bool {
        self.low_coverage
            .is_some_and(|coverage| coverage.is_failure())
    }

    /// Checks and counts `trace`. Returns its failure, unless `allow_unfinished` excuses it.
    pub(super) fn check_trace(
        &mut self,
        checker: &mut Checker<'_>,
        names: &Names,
        trace: &Trace<'_>,
        allow_unfinished: bool,
    ) -> Option<Failure> {
        let add_count = |total: &mut u64| *total = total.saturating_add(trace.count);
        add_count(&mut self.traces);
        let failure = checker.check(names, trace)?;
        if checker.is_unfinished(failure.cause) {
            if allow_unfinished {
                add_count(&mut self.forgiven);
                return None;
            }
            add_count(&mut self.unfinished);
        }
        add_count(&mut self.failed);
        Some(failure)
    }
}

impl fmt::Display for CheckTotals {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let traces = format_count(self.traces, "trace");
        match self.failed {
            0 => write!(f, "No failure in {traces}")?,
            failed => write!(f, "{} of {traces} failed", format_thousands(failed))?,
        }
        if self.unfinished > 0 {
            let (violations, unfinished) = (
                format_thousands(self.failed - self.unfinished),
                format_thousands(self.unfinished),
            );
            write!(
                f,
                ": {violations} invalid, {unfinished} unfinished (see --allow-unfinished)"
            )?;
        }
        if self.forgiven > 0 {
            write!(
                f,
                "; {} unfinished and allowed",
                format_thousands(self.forgiven)
            )?;
        }
        if self.partial > 0 {
            write!(
                f,
                "; {} partial and allowed",
                format_thousands(self.partial)
            )?;
        }
        if let Some(limit) = self.max_failures.filter(|_| self.failed > 0) {
            let relation = if self.failed <= limit {
                "within"
            } else {
                "above"
            };
            write!(
                f,
                "; {relation} the limit of {}",
                format_count(limit, "failure")
            )?;
        }
        if self.unchecked > 0 {
            write!(f, "; {} unchecked", format_count(self.unchecked, "event"))?;
        }
        if self.has_too_few_matches() {
            f.write_str("; not passed, because too few lines matched a trace")?;
        }
        f.write_str(".")
    }
}
