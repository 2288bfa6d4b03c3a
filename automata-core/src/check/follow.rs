//! Checking a growing log, with one alert per failure.

use std::fmt;
use std::time::Duration;

use serde::Serialize;

use super::idle::IdleTracker;
use super::step_encoder::StepEncoder;
use super::{
    CheckTotals, Checker, Explanation, FailureLimit, Finding, LowCoverage, ResolvedFinding,
    StreamMonitor,
};
use crate::{Model, Names, Origin, Trace};

/// One failure in a stream. It serialises as a line of `check --follow --json`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Alert<'a> {
    /// The explanation of the cause.
    #[serde(flatten)]
    pub explanation: Explanation,
    /// The failing trace.
    #[serde(flatten)]
    pub finding: ResolvedFinding<'a>,
}

impl fmt::Display for Alert<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\n  {}", self.finding, self.explanation.sentence)
    }
}

/// The options of a [`FollowSession`].
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct FollowOptions {
    /// The idle time after which a trace has ended; see [`FollowSession::advance_clock`]. If it is
    /// set, a trace that ends unfinished fails.
    pub idle_timeout: Option<Duration>,
    /// The failures up to which the check passes; `None` allows none.
    pub max_failures: Option<FailureLimit>,
}

impl FollowOptions {
    /// The interval at which to call [`FollowSession::advance_clock`], if there is an idle timeout.
    pub fn get_clock_interval(&self) -> Option<Duration> {
        Some((self.idle_timeout? / 10).clamp(Duration::from_millis(10), Duration::from_secs(1)))
    }
}

/// Checks the events and traces of one stream. Without an idle timeout, unfinished traces never fail.
pub struct FollowSession<'a> {
    monitor: StreamMonitor<'a>,
    encoder: StepEncoder<'a>,
    checker: Checker<'a>,
    totals: CheckTotals,
    file_name: &'a str,
    has_warned: bool,
    idle_tracker: Option<IdleTracker>,
    max_failures: Option<FailureLimit>,
}

impl<'a> FollowSession<'a> {
    /// Creates a session whose alerts locate events in `file_name`.
    pub fn new(model: &'a Model, file_name: &'a str) -> FollowSession<'a> {
        FollowSession {
            monitor: StreamMonitor::new(model),
            encoder: StepEncoder::new(model),
            checker: Checker::new(model),
            totals: CheckTotals::default(),
            file_name,
            has_warned: false,
            idle_tracker: None,
            max_failures: None,
        }
    }

    /// Sets the options.
    pub fn with_options(self, options: FollowOptions) -> FollowSession<'a> {
        FollowSession {
            monitor: self
                .monitor
                .allow_unfinished(options.idle_timeout.is_none()),
            idle_tracker: options.idle_timeout.map(IdleTracker::new),
            max_failures: options.max_failures,
            ..self
        }
    }

    /// Adds `elapsed` to the idle times, ends the traces that have reached the idle timeout, and
    /// passes their failures to `on_alert`. A trace's idle time starts at the first call after its
    /// last event.
    pub fn advance_clock(&mut self, elapsed: Duration, mut on_alert: impl FnMut(Alert<'_>)) {
        let Some(tracker) = &mut self.idle_tracker else {
            return;
        };
        for id in tracker.take_expired_ids(elapsed) {
            if let Some(alert) = self.end_trace(&id) {
                on_alert(alert);
            }
        }
    }

    /// Appends `event`, which was read at `line`, to the trace `id`.
    pub fn process_event<'s>(
        &'s mut self,
        id: &str,
        event: &'s str,
        line: u64,
    ) -> Option<Alert<'s>> {
        self.process_timed_event(id, event, None, line)
    }

    /// Like [`FollowSession::process_event`], with the `duration` since the trace's previous event.
    pub fn process_timed_event<'s>(
        &'s mut self,
        id: &str,
        event: &'s str,
        duration: Option<Duration>,
        line: u64,
    ) -> Option<Alert<'s>> {
        if let Some(tracker) = &mut self.idle_tracker {
            tracker.record_event(id);
        }
        let origin = Origin { file: 0, line };
        let failure = self
            .monitor
            .process_timed_event(id, event, duration, origin)?;
        Some(self.record_failure(failure, Some(event)))
    }

    /// Closes the trace `id`, as [`StreamMonitor::end_trace`] does.
    pub fn end_trace(&mut self, id: &str) -> Option<Alert<'_>> {
        let failure = self.monitor.end_trace(id)?;
        Some(self.record_failure(failure, None))
    }

    /// Retires the trace `id`, as [`StreamMonitor::retire_trace`] does.
    pub fn retire_trace(&mut self, id: &str, unchecked_event_count: u64) -> Option<Alert<'_>> {
        if let Some(tracker) = &mut self.idle_tracker {
            tracker.remove_id(id);
        }
        let failure = self.monitor.retire_trace(id, unchecked_event_count)?;
        Some(self.record_failure(failure, None))
    }

    /// Checks a `trace` that arrived complete. All such traces must share one `names`.
    pub fn check_trace<'n>(&'n mut self, names: &'n Names, trace: &Trace<'_>) -> Option<Alert<'n>> {
        let (names, trace) = self.encoder.encode_trace(names, trace);
        let trace = &trace;
        let failure = self.totals.check_trace(
            &mut self.checker,
            names,
            trace,
            self.idle_tracker.is_none(),
        )?;
        Some(Alert {
            explanation: self.checker.explain(names, failure.cause),
            finding: ResolvedFinding::new(&Finding::new(trace, failure.position), names),
        })
    }

    /// Returns a warning once, on the first call after an event could not be checked.
    pub fn take_warning(&mut self) -> Option<&'static str> {
        let is_due = !self.has_warned && self.monitor.get_unchecked_event_count() > 0;
        self.has_warned |= is_due;
        is_due.then_some(
            "some events are unchecked: their trace was retired because too many were open, or \
             its spans were incomplete or late",
        )
    }

    /// Returns the totals, with the `low_coverage` that the reader reported.
    pub fn into_totals(self, low_coverage: Option<LowCoverage>) -> CheckTotals {
        CheckTotals {
            traces: self
                .totals
                .traces
                .saturating_add(self.monitor.get_trace_count()),
            unchecked: self.monitor.get_unchecked_event_count(),
            ..self.totals
        }
        .apply_limits(self.max_failures, low_coverage)
    }

    fn record_failure<'s>(
        &'s mut self,
        (explanation, finding): (Explanation, Finding),
        event: Option<&'s str>,
    ) -> Alert<'s> {
        self.totals.failed = self.totals.failed.saturating_add(1);
        self.totals.unfinished = self
            .totals
            .unfinished
            .saturating_add(explanation.unfinished.into());
        let finding = ResolvedFinding {
            file: self.file_name,
            event,
            ..ResolvedFinding::new(&finding, self.monitor.get_names())
        };
        Alert {
            explanation,
            finding,
        }
    }
}
