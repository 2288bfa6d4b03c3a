//! The failures of many traces, grouped by cause.

use std::cmp::Reverse;
use std::time::Duration;

use hashbrown::DefaultHashBuilder;
use indexmap::IndexMap;

use super::{Cause, Checker, Explanation, Failure};
use crate::{Names, Origin, Symbol, Trace};

/// One failing trace.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// The trace's id, if it has one.
    pub id: Option<String>,
    /// The location of the failing event, or of the last event if the trace fails at its end.
    pub origin: Origin,
    /// The number of identical traces that this finding represents.
    pub count: u64,
    /// The number of events consumed before the failure.
    pub position: usize,
    /// The last of those events, at most [`Finding::MAX_CONTEXT_EVENTS`].
    pub context: Vec<Symbol>,
    /// The failing event; `None` if the trace fails at its end.
    pub event: Option<Symbol>,
    /// The time from the previous event to the failing one, in a check with durations.
    pub duration: Option<Duration>,
}

impl Finding {
    /// The maximum number of events stored before a failure. A larger value uses more memory per
    /// finding.
    pub const MAX_CONTEXT_EVENTS: usize = 24;

    /// Creates the finding for a `trace` that fails after `position` events.
    pub fn new(trace: &Trace<'_>, position: usize) -> Finding {
        let valid_prefix = &trace.events[..position.min(trace.events.len())];
        Finding {
            id: trace.id.map(str::to_owned),
            origin: trace.get_event_origin(position),
            count: trace.count,
            position,
            context: valid_prefix[valid_prefix
                .len()
                .saturating_sub(Finding::MAX_CONTEXT_EVENTS)..]
                .to_vec(),
            event: trace.events.get(position).copied(),
            duration: trace.get_duration(position),
        }
    }
}

/// The traces that fail for one cause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FindingGroup {
    /// The cause, which identifies the state or rule in the model.
    pub cause: Cause,
    /// The human-readable explanation of the cause.
    pub explanation: Explanation,
    /// The number of traces that fail for this cause, including duplicates.
    pub count: u64,
    /// The traces, in the order in which they were checked.
    pub findings: Vec<Finding>,
}

/// Collects failures.
#[derive(Clone, Debug)]
pub struct Findings {
    max_findings_per_cause: usize,
    by_cause: IndexMap<Cause, (u64, Vec<Finding>), DefaultHashBuilder>,
}

impl Findings {
    /// Creates a collector that counts every failure and stores the first `max_findings_per_cause`
    /// of each cause.
    pub fn new(max_findings_per_cause: usize) -> Findings {
        Findings {
            max_findings_per_cause,
            by_cause: IndexMap::default(),
        }
    }

    /// Records that `trace` failed.
    pub fn add_failure(&mut self, trace: &Trace<'_>, failure: Failure) {
        let Failure { position, cause } = failure;
        self.add_finding(cause, trace.count, || Finding::new(trace, position));
    }

    /// Counts `trace_count` failures, and calls `build_finding` if their finding is to be stored.
    pub(super) fn add_finding(
        &mut self,
        cause: Cause,
        trace_count: u64,
        build_finding: impl FnOnce() -> Finding,
    ) {
        let (count, findings) = self.by_cause.entry(cause).or_default();
        *count = count.saturating_add(trace_count);
        if findings.len() < self.max_findings_per_cause {
            findings.push(build_finding());
        }
    }

    /// Returns one group per cause, the most frequent first.
    pub fn into_groups(self, checker: &Checker<'_>, names: &Names) -> Vec<FindingGroup> {
        let groups = self
            .by_cause
            .into_iter()
            .map(|(cause, (count, findings))| FindingGroup {
                cause,
                explanation: checker.explain(names, cause),
                count,
                findings,
            });
        let mut groups: Vec<FindingGroup> = groups.collect();
        groups.sort_by_key(|group| Reverse(group.count));
        groups
    }
}
