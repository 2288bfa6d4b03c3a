//! The results, verdicts and query statistics of a run.

use std::ops::AddAssign;

use automata_core::Machine;
use automata_core::analysis::VerificationReport;
use serde::Serialize;

use crate::config::Method;

/// The number of symbols and resets sent to a system.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cost {
    /// The number of inputs.
    pub symbols: u64,
    /// The number of resets, or of runs of an acceptor.
    pub resets: u64,
}

impl Cost {
    /// Symbols plus resets.
    pub fn get_total(self) -> u64 {
        self.symbols + self.resets
    }
}

impl AddAssign for Cost {
    fn add_assign(&mut self, other: Self) {
        self.symbols += other.symbols;
        self.resets += other.resets;
    }
}

/// What is known about a machine's equivalence with the system.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// They are equivalent.
    Proved,
    /// No test found a counterexample.
    Tested {
        /// They are equivalent unless the system has more than this many extra states. `None` if
        /// the tests imply no such bound.
        complete_up_to: Option<usize>,
    },
    /// The run was stopped before a verdict. The machine may be incorrect and incomplete.
    Unfinished(StopReason),
}

/// The reason why a run stopped early.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum StopReason {
    /// The observer cancelled it.
    Cancelled,
    /// The query budget was exhausted.
    BudgetExhausted,
    /// The learner needed a word with more than this many inputs.
    MaxLength(usize),
    /// The system has more than this many states.
    MaxStates(usize),
    /// The time limit was reached.
    TimeLimit,
    /// A state of a recogniser needed an access sequence longer than this default limit.
    MaxAccessLength(usize),
    /// A recogniser was run as often as this default limit allows.
    MaxQueries(u64),
}

/// The query cost counters of a run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct QueryStatistics {
    /// The total cost, including the runs that this one resumed.
    pub cost: Cost,
    /// The part of the total incurred by those earlier runs.
    pub journalled_cost: u64,
    /// The total when the final hypothesis was reached.
    pub cost_at_last_change: u64,
    /// The number of output conflicts resolved by vote.
    pub conflict_count: usize,
}

impl QueryStatistics {
    /// The cost of testing the final hypothesis.
    pub fn get_cost_since_last_change(&self) -> u64 {
        self.cost
            .get_total()
            .saturating_sub(self.cost_at_last_change)
    }
}

/// The result of [`learn`](crate::learn).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Learned {
    /// The latest hypothesis, in canonical form. It is minimal unless the run is unfinished.
    pub machine: Machine,
    /// The equivalence verdict for `machine`.
    pub verdict: Verdict,
    /// The query statistics.
    pub statistics: QueryStatistics,
    /// The learning algorithm.
    pub method: Method,
    /// The number of hypotheses.
    pub rounds: usize,
    /// The results of [`Config::properties`](crate::Config::properties). A property that holds has
    /// the guarantee of `verdict`.
    pub verification: VerificationReport,
}

/// The result of [`check_conformance`](crate::check_conformance).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ConformanceReport {
    /// Whether the system conformed to the model.
    pub conformance: Conformance,
    /// The query statistics.
    pub statistics: QueryStatistics,
}

/// Whether a system conformed to a model.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Conformance {
    /// No test failed. The verdict states the resulting guarantee.
    Passed(Verdict),
    /// A test failed, and failed again when it was repeated.
    Failed(Failure),
}

/// A word on which a system and a model differ, in their last outputs only.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Failure {
    /// The inputs.
    pub word: Vec<String>,
    /// The model's outputs. Those of a DFA or a Moore machine begin with the start state's.
    pub expected: Vec<String>,
    /// The system's outputs.
    pub observed: Vec<String>,
    /// Whether all shorter words were tested. If not, the word is the shortest in a machine that
    /// was learned from the system.
    #[serde(rename = "proved_shortest")]
    pub is_shortest: bool,
}
