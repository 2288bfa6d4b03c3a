//! The serialisable summaries of a run. Field names and their order are the `--json` schema.

use automata_core::analysis::PropertyResult;
use serde::Serialize;

use crate::results::{
    Conformance, ConformanceReport, Failure, Learned, QueryStatistics, StopReason, Verdict,
};

/// Whether equivalence was proved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum VerdictKind {
    /// Equivalence was decided exactly.
    Proved,
    /// The machine was only tested.
    Tested,
}

/// The fields that both summaries have.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct RunSummary {
    /// Whether equivalence was proved.
    pub verdict: VerdictKind,
    /// Whether the run reached a verdict.
    pub finished: bool,
    /// The bound on extra states under which the tests are complete.
    pub complete_up_to_extra_states: Option<usize>,
    /// The number of inputs sent.
    pub symbols: u64,
    /// The number of resets sent.
    pub resets: u64,
    /// The symbols and resets sent by the runs that this one resumed.
    pub journalled_cost: u64,
    /// The number of output conflicts resolved by vote.
    pub conflicts: usize,
}

/// The summary of a [`Learned`] machine.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct LearningSummary {
    /// The verdict and the query cost.
    #[serde(flatten)]
    pub run: RunSummary,
    /// The name of the learning algorithm.
    pub method: &'static str,
    /// The number of states of the model.
    pub states: usize,
    /// The number of transitions of the model.
    pub transitions: usize,
    /// The number of hypotheses.
    pub rounds: usize,
    /// The total cost when the final hypothesis was reached.
    pub cost_at_last_change: u64,
    /// The cost of testing the final hypothesis.
    pub cost_since_last_change: u64,
    /// One result for each property that was checked.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub results: Vec<PropertyResult>,
}

/// The summary of a [`ConformanceReport`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ConformanceSummary {
    /// The verdict and the query cost.
    #[serde(flatten)]
    pub run: RunSummary,
    /// Whether no test failed.
    pub conforms: bool,
    /// The failed test.
    pub failure: Option<Failure>,
}

impl RunSummary {
    fn new(verdict: Verdict, statistics: &QueryStatistics) -> Self {
        let (kind, completeness_bound) = match verdict {
            Verdict::Proved => (VerdictKind::Proved, None),
            Verdict::Tested { complete_up_to } => (VerdictKind::Tested, complete_up_to),
            Verdict::Unfinished(_) => (VerdictKind::Tested, None),
        };
        Self {
            verdict: kind,
            finished: !matches!(verdict, Verdict::Unfinished(_)),
            complete_up_to_extra_states: completeness_bound,
            symbols: statistics.cost.symbols,
            resets: statistics.cost.resets,
            journalled_cost: statistics.journalled_cost,
            conflicts: statistics.conflict_count,
        }
    }
}

impl LearningSummary {
    /// Summarises a run without properties, whose model has `states` and `transitions`.
    pub(crate) fn new(
        verdict: Verdict,
        statistics: &QueryStatistics,
        method: &'static str,
        (states, transitions): (usize, usize),
        rounds: usize,
    ) -> Self {
        Self {
            run: RunSummary::new(verdict, statistics),
            method,
            states,
            transitions,
            rounds,
            cost_at_last_change: statistics.cost_at_last_change,
            cost_since_last_change: statistics.get_cost_since_last_change(),
            results: Vec::new(),
        }
    }
}

impl Learned {
    /// Builds the summary that `probe --json` prints.
    pub fn to_summary(&self) -> LearningSummary {
        let (machine, method) = (self.to_model().machine, self.method.get_name());
        let size = (machine.state_count(), machine.get_transition_count());
        LearningSummary {
            results: self.verification.results.clone(),
            ..LearningSummary::new(self.verdict, &self.statistics, method, size, self.rounds)
        }
    }
}

impl ConformanceReport {
    /// Returns the verdict to report. A budget replaces the stopping rule, so a run that exhausts
    /// it is finished, as is a run that finds a failure.
    pub fn get_verdict(&self) -> Verdict {
        match self.conformance {
            Conformance::Passed(Verdict::Unfinished(StopReason::BudgetExhausted))
            | Conformance::Failed(_) => Verdict::Tested {
                complete_up_to: None,
            },
            Conformance::Passed(verdict) => verdict,
        }
    }

    /// Returns the failed test, if there is one.
    pub fn get_failure(&self) -> Option<&Failure> {
        match &self.conformance {
            Conformance::Passed(_) => None,
            Conformance::Failed(failure) => Some(failure),
        }
    }

    /// Builds the summary that `check --exec --json` prints.
    pub fn to_summary(&self) -> ConformanceSummary {
        ConformanceSummary {
            run: RunSummary::new(self.get_verdict(), &self.statistics),
            conforms: self.get_failure().is_none(),
            failure: self.get_failure().cloned(),
        }
    }
}
