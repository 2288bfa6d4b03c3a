//! Checking a batch of complete traces.

use super::partial::PartialTraceFilter;
use super::step_encoder::StepEncoder;
use super::{CheckReport, CheckTotals, Checker, FailureLimit, Findings, LowCoverage};
use crate::{Model, Names, Trace};

/// The options of a [`CheckSession`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CheckOptions {
    /// Whether a prefix of an accepted trace is accepted.
    pub allow_unfinished: bool,
    /// Whether a trace is accepted if it may have begun before the input, or end after it. That is
    /// judged by [`Trace::event_times`], or else by [`Trace::event_origins`].
    pub allow_partial: bool,
    /// The failures up to which the check passes; `None` allows none.
    pub max_failures: Option<FailureLimit>,
    /// The maximum number of failing traces stored per cause; `None` stores all.
    pub max_examples: Option<usize>,
}

/// Checks traces that share one [`Names`], and builds a [`CheckReport`].
pub struct CheckSession<'m> {
    encoder: StepEncoder<'m>,
    checker: Checker<'m>,
    findings: Findings,
    totals: CheckTotals,
    partial_filter: Option<PartialTraceFilter<'m>>,
    options: CheckOptions,
}

impl<'m> CheckSession<'m> {
    /// Creates a session that checks traces against `model`.
    pub fn new(model: &'m Model, options: CheckOptions) -> CheckSession<'m> {
        CheckSession {
            encoder: StepEncoder::new(model),
            checker: Checker::new(model),
            findings: Findings::new(options.max_examples.unwrap_or(usize::MAX)),
            totals: CheckTotals::default(),
            partial_filter: options
                .allow_partial
                .then(|| PartialTraceFilter::new(model)),
            options,
        }
    }

    /// Checks `trace`, ignoring its label, and records the result.
    pub fn add_trace(&mut self, names: &Names, trace: &Trace<'_>) {
        let (names, trace) = self.encoder.encode_trace(names, trace);
        let trace = &trace;
        let allow_unfinished = self.options.allow_unfinished;
        let failure = self
            .totals
            .check_trace(&mut self.checker, names, trace, allow_unfinished);
        if let Some(filter) = &mut self.partial_filter {
            filter.add_trace(&self.checker, names, trace, failure);
        } else if let Some(failure) = failure {
            self.findings.add_failure(trace, failure);
        }
    }

    /// Builds the report from the traces' `names` and the `low_coverage` that the reader reported.
    pub fn into_report(mut self, names: Names, low_coverage: Option<LowCoverage>) -> CheckReport {
        let names = self.encoder.into_names(names);
        if let Some(filter) = self.partial_filter {
            for (cause, finding, is_partial) in
                filter.into_verdicts(&self.checker, self.options.allow_unfinished)
            {
                if is_partial {
                    self.totals
                        .reclassify_as_partial(finding.count, self.checker.is_unfinished(cause));
                } else {
                    self.findings.add_finding(cause, finding.count, || finding);
                }
            }
        }
        CheckReport {
            totals: self
                .totals
                .apply_limits(self.options.max_failures, low_coverage),
            groups: self.findings.into_groups(&self.checker, &names),
            names,
        }
    }
}
