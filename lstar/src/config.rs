//! The settings of a run.

use std::path::{Path, PathBuf};
use std::time::Duration;

use automata_core::Machine;
use automata_core::analysis::properties::Property;

/// A learning algorithm.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Method {
    /// [`Method::InputClasses`] for a recogniser over many single characters, and otherwise
    /// [`Method::LSharp`].
    #[default]
    Auto,
    /// Angluin's L*, which adds every prefix of a counterexample to its table.
    LStar,
    /// L* in the form of Rivest and Schapire, which adds one suffix.
    RivestSchapire,
    /// Kearns and Vazirani's discrimination tree.
    KearnsVazirani,
    /// L# with adaptive distinguishing sequences, which has the lowest query cost.
    LSharp,
    /// A discrimination tree over classes of equivalent inputs, with tests of its own. It learns
    /// only a DFA, and supports no reference model, other tester, properties or step reporting.
    InputClasses,
}

impl Method {
    /// Returns the name that models and summaries store.
    pub fn get_name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::InputClasses => "classes",
            Self::LStar => "lstar",
            Self::RivestSchapire => "lstar-rs",
            Self::KearnsVazirani => "kv",
            Self::LSharp => "lsharp",
        }
    }
}

/// How a hypothesis is tested when equivalence cannot be decided exactly.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Testing {
    /// A mix of random tests, weighted towards the transitions of the hypothesis that most likely
    /// have faults.
    #[default]
    Guided,
    /// Random tests, each an access sequence, a short random infix and a separating word.
    RandomWp,
    /// The Wp method, which is guaranteed to find a counterexample unless the system has more than
    /// `extra_states` states beyond the hypothesis's.
    Wp {
        /// Each extra state multiplies the cost by about the number of inputs.
        extra_states: usize,
    },
    /// The W method, which gives the same guarantee with more tests.
    W {
        /// As for [`Testing::Wp`].
        extra_states: usize,
    },
}

/// A file that records every query result, so that a run can be resumed.
///
/// An existing journal is reused only if a spot-check of the system agrees with it. Otherwise it is
/// moved aside, and the [`Observer`](automata_core::Observer) gets a note. The same happens if the
/// final tests, which always reach the live system, contradict it. Only its owner can access the file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Journal {
    /// Resume an unfinished run. If the recorded run finished, start a new journal.
    Resume(PathBuf),
    /// Also reuse the query results of a finished run.
    Reuse(PathBuf),
}

impl Journal {
    /// Selects the journal of a run. An explicit `journal_path` is always reused. Otherwise a live
    /// system whose model is saved to `model_path` resumes from that path plus `.journal`.
    pub fn resolve_options(
        journal_path: Option<&Path>,
        model_path: Option<&Path>,
        is_live: bool,
    ) -> Option<Self> {
        match (journal_path, model_path) {
            (Some(path), _) => Some(Self::Reuse(path.to_owned())),
            (None, Some(path)) if is_live => {
                Some(Self::Resume(path.with_added_extension("journal")))
            }
            _ => None,
        }
    }

    /// The path of the journal file.
    pub fn get_path(&self) -> &Path {
        let (Self::Resume(path) | Self::Reuse(path)) = self;
        path
    }
}

/// Limits on learning. A run that reaches one returns its latest hypothesis as unfinished.
///
/// Without `max_states`, `time_limit` and [`Config::budget`], a recogniser has default limits on
/// its states, access sequences and queries, since its language may not be regular.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Limits {
    /// The maximum number of inputs in a query. Longer tests are truncated or skipped.
    pub max_length: Option<usize>,
    /// The maximum number of states.
    pub max_states: Option<usize>,
    /// The maximum duration of the run.
    pub time_limit: Option<Duration>,
}

/// The settings of a run. The defaults work for any system.
#[derive(Clone, Debug, Default)]
pub struct Config {
    /// The learning algorithm.
    pub method: Method,
    /// The conformance testing method.
    pub testing: Testing,
    /// The seed of the random tests.
    pub seed: u64,
    /// Candidate counterexamples, which are tested first and in this order.
    pub tries: Vec<Vec<String>>,
    /// Replaces the default stopping rule: run until this many symbols and resets have been sent,
    /// including those in the journal.
    pub budget: Option<u64>,
    /// The limits on word length, state count and time.
    pub limits: Limits,
    /// A model of a similar system. It guides the choice of queries, and is never assumed to be
    /// correct.
    pub reference: Option<Machine>,
    /// The journal that records query results.
    pub journal: Option<Journal>,
    /// Properties to check while learning. Each violation is confirmed on the system, sent to
    /// [`Observer::on_message`](automata_core::Observer::on_message), and listed in
    /// [`Learned::verification`](crate::Learned::verification).
    pub properties: Vec<Property>,
}
