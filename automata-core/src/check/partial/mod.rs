//! Traces that began before the input, or end after it.
//!
//! A failing trace is partial if it is a fragment of an accepted trace, and each end at which events
//! are missing is close to the same end of the input.

mod fragment;
mod window;

use super::{Cause, Checker, Failure, Finding};
use crate::{Model, Names, Trace};
use fragment::{FragmentMatch, FragmentMatcher};
use window::{Extent, InputWindow};

/// A failure whose verdict depends on where the input ends.
struct DeferredFailure {
    cause: Cause,
    finding: Finding,
    fragment: FragmentMatch,
    extent: Option<Extent>,
}

pub(super) struct PartialTraceFilter<'m> {
    matcher: FragmentMatcher<'m>,
    window: InputWindow,
    failures: Vec<DeferredFailure>,
}

impl<'m> PartialTraceFilter<'m> {
    pub(super) fn new(model: &'m Model) -> PartialTraceFilter<'m> {
        PartialTraceFilter {
            matcher: FragmentMatcher::new(model),
            window: InputWindow::default(),
            failures: Vec::new(),
        }
    }

    /// Records a trace, with its `failure` if it has one.
    pub(super) fn add_trace(
        &mut self,
        checker: &Checker<'_>,
        names: &Names,
        trace: &Trace<'_>,
        failure: Option<Failure>,
    ) {
        let extent = self.window.add_trace(trace);
        if let Some(Failure { position, cause }) = failure {
            let fragment = match cause {
                Cause::SlowStep(..) => FragmentMatch::None,
                _ => self.matcher.match_trace(checker, names, trace),
            };
            self.failures.push(DeferredFailure {
                cause,
                finding: Finding::new(trace, position),
                fragment,
                extent,
            });
        }
    }

    /// Returns each failure in the order of the traces, and whether its trace is partial. With
    /// `allow_unfinished`, events may be missing at the end of any trace.
    pub(super) fn into_verdicts(
        self,
        checker: &Checker<'_>,
        allow_unfinished: bool,
    ) -> impl Iterator<Item = (Cause, Finding, bool)> {
        let boundaries = self.window.into_boundaries();
        self.failures.into_iter().map(move |failure| {
            let (is_at_start, is_at_end) = boundaries.locate_extent(failure.extent);
            let may_continue = is_at_end || allow_unfinished;
            let is_partial = may_continue && checker.is_unfinished(failure.cause)
                || is_at_start && failure.fragment == FragmentMatch::Suffix
                || is_at_start && may_continue && failure.fragment == FragmentMatch::Infix;
            (failure.cause, failure.finding, is_partial)
        })
    }
}
