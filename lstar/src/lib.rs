//! Learn a state machine by querying a system.
//!
//! Here Angluin's L* learns the words with an even number of each letter, from an equivalence
//! oracle that returns the counterexamples `b b` and then `a b b`.
//!
//! ```
//! use lstar::automata_core::Step;
//! use lstar::{Config, Method, Target, Verdict};
//!
//! let is_even = |word: &[&str], letter| word.iter().filter(|&&name| name == letter).count() % 2 == 0;
//! let target = Target::language(["a", "b"], |word| is_even(word, "a") && is_even(word, "b"));
//! let word = |text: &str| text.split(' ').map(String::from).collect();
//! let config = Config {
//!     method: Method::LStar,
//!     tries: vec![word("b b"), word("a b b")],
//!     ..Config::default()
//! };
//!
//! // The observer collects each table. Pass `&mut ()` to ignore the steps.
//! let mut steps: Vec<Step> = Vec::new();
//! let learned = lstar::learn(target, &config, &mut steps)?;
//! steps.iter().for_each(|step| print!("{step}"));
//!
//! assert_eq!((learned.rounds, learned.machine.state_count()), (3, 4));
//! assert!(learned.machine.accepts(["a", "b", "b", "a"]));
//! // A black box can be tested, but never proved equivalent.
//! assert!(matches!(learned.verdict, Verdict::Tested { .. }));
//! # Ok::<(), lstar::Error>(())
//! ```
//!
//! For a real system use [`Config::default`], which needs far fewer queries.
//!
//! A [`Target`] is a closure as above, your own [`System`], an adapter behind a pipe or a socket
//! ([`LineSystem`]), a command that is run for each word ([`Recogniser`]), or a model. [`Config`]
//! selects the learner, the tests and a journal. [`learn_with_oracle`] replaces the tests with your
//! own [`EquivalenceOracle`]. Processes and sockets need the default feature `adapters`, and Unix.
//!
//! # Architecture
//!
//! A learner ([`Method`]) makes membership queries until it has a hypothesis. The equivalence
//! oracle searches for a counterexample: first in [`Config::tries`], then exactly if the target is
//! a model, and otherwise by [`Testing`]. Both use one membership oracle, which caches every output
//! in an observation tree so that no query is sent twice. The membership oracle also writes the
//! [`Journal`], distributes queries over instances, retries after faults, and resolves conflicting
//! outputs by majority vote.

#[cfg(feature = "adapters")]
mod adapters;
mod check;
mod classes;
mod config;
mod equivalence;
mod error;
mod hypothesis;
mod identify;
mod journal;
mod learn;
mod learners;
mod limits;
mod membership;
mod report;
mod results;
mod stochastic;
mod structures;
mod system;
mod target;
mod tester_options;

#[cfg(feature = "adapters")]
pub use adapters::{
    LineSystem, Protocol, Recogniser, SystemOptions, SystemSource, serve_model,
    serve_stochastic_model,
};
pub use automata_core;
pub use check::check_conformance;
pub use config::{Config, Journal, Limits, Method, Testing};
pub use equivalence::{EquivalenceOracle, SystemQueries};
pub use error::{Error, JournalError, OptionError};
pub use identify::{ExcludedModel, Identification, identify_system};
pub use journal::{is_journal, open_journal, read_journal};
pub use learn::{learn, learn_and_save, learn_with_oracle};
pub use report::{
    ConformanceSummary, LearningSummary, RunSummary, VerdictKind, build_unfinished_model,
    describe_cost, describe_failure, describe_verdict, is_unfinished_model,
};
pub use results::{
    Conformance, ConformanceReport, Cost, Failure, Learned, QueryStatistics, StopReason, Verdict,
};
pub use stochastic::{
    LearnedStochastic, Precision, StochasticConformanceReport, StochasticLearningSummary,
    TransitionEstimate, check_stochastic_conformance, learn_stochastic, learn_stochastic_and_save,
};
pub use structures::automaton::NO_TRANSITION;
pub use system::{Acceptor, Fault, System};
pub use target::{Target, list_printable_ascii};
pub use tester_options::{TesterKind, resolve_testing};
