//! The equivalence oracle, which searches for a counterexample to a hypothesis.

mod custom;
mod exact;
pub(crate) mod properties;
pub(crate) mod testers;

use automata_core::Kind;

pub use self::custom::{EquivalenceOracle, SystemQueries};
use self::exact::IncrementalChecker;
use self::testers::Tester;
use crate::error::QueryResult;
use crate::hypothesis::{DeferredTests, Hypothesis};
use crate::membership::MembershipOracle;
use crate::structures::automaton::Automaton;
use crate::structures::observation_tree::Input;
use crate::structures::separating_word::SeparatingWordFinder;
use crate::{Config, Error, Method};

/// The observation tree is searched for a counterexample again once it has at most this many nodes
/// per symbol sent since the last search. A larger value saves queries but spends more time
/// searching.
const MAX_SEARCHED_NODES_PER_SYMBOL: u64 = 4;
/// A tree of up to this many nodes is searched after every refinement.
const MIN_SEARCHED_NODES: u64 = 1 << 16;

/// The result of an equivalence query.
pub(crate) enum EquivalenceResult {
    Counterexample(Vec<Input>),
    Proved,
    Tested,
}

pub(crate) struct EquivalenceChecker<'r> {
    /// Candidate counterexamples from the user, which are tested first.
    candidate_words: Vec<Vec<Input>>,
    /// `None` for L*, which is designed for shortest counterexamples and needs few of them.
    incremental_checker: Option<IncrementalChecker>,
    /// A counterexample often remains one after the refinement that it causes.
    previous_counterexample: Vec<Input>,
    cost_at_last_search: u64,
    pub(crate) tester: Tester<'r>,
}

impl<'r> EquivalenceChecker<'r> {
    pub(crate) fn new(
        oracle: &MembershipOracle<'_>,
        config: &Config,
        reference: Option<&'r Automaton>,
    ) -> Result<Self, Error> {
        let candidate_words = config
            .tries
            .iter()
            .map(|word| oracle.names.parse_word(word));
        Ok(Self {
            candidate_words: candidate_words.collect::<Result<_, _>>()?,
            incremental_checker: matches!(config.method, Method::KearnsVazirani | Method::LSharp)
                .then(IncrementalChecker::default),
            previous_counterexample: Vec::new(),
            cost_at_last_search: 0,
            tester: Tester::new(config, reference),
        })
    }

    pub(crate) fn check_equivalence(
        &mut self,
        oracle: &mut MembershipOracle<'_>,
        hypothesis: &Hypothesis,
        deferred_tests: DeferredTests<'_>,
        custom_oracle: Option<&mut (dyn EquivalenceOracle + '_)>,
    ) -> QueryResult<EquivalenceResult> {
        let automaton = &hypothesis.automaton;
        if let Some(word) = self.test_candidate_words(oracle, automaton)? {
            return Ok(EquivalenceResult::Counterexample(word));
        }
        if let Some(model) = &oracle.exact_model {
            let word = match &mut self.incremental_checker {
                Some(checker) => checker.find_counterexample(oracle, model, hypothesis),
                None => SeparatingWordFinder::default().find_shortest((automaton, 0), (model, 0)),
            };
            return Ok(word.map_or(EquivalenceResult::Proved, EquivalenceResult::Counterexample));
        }
        let Some(word) =
            self.find_counterexample_by_testing(oracle, automaton, deferred_tests, custom_oracle)?
        else {
            return Ok(EquivalenceResult::Tested);
        };
        // A counterexample from the observation tree or `custom_oracle` is not yet confirmed.
        oracle.confirm_counterexample(&word, 0, oracle.tree.len())?;
        self.previous_counterexample.clone_from(&word);
        Ok(EquivalenceResult::Counterexample(word))
    }

    /// Returns the first of `candidate_words` that is a counterexample to `hypothesis`.
    pub(crate) fn test_candidate_words(
        &self,
        oracle: &mut MembershipOracle<'_>,
        hypothesis: &Automaton,
    ) -> QueryResult<Option<Vec<Input>>> {
        for word in &self.candidate_words {
            let observed = oracle.query_word(word)?.outputs;
            let first_compared_index = if oracle.names.kind == Kind::Dfa {
                word.len()
            } else {
                0
            };
            if !hypothesis
                .iter_outputs(0, word)
                .skip(first_compared_index)
                .eq(observed[first_compared_index..].iter().copied())
            {
                return Ok(Some(word.clone()));
            }
        }
        Ok(None)
    }

    /// Searches the observation tree for a counterexample, which needs no queries, and then runs
    /// `custom_oracle` or else the built-in tests.
    pub(crate) fn find_counterexample_by_testing(
        &mut self,
        oracle: &mut MembershipOracle<'_>,
        hypothesis: &Automaton,
        deferred_tests: DeferredTests<'_>,
        custom_oracle: Option<&mut (dyn EquivalenceOracle + '_)>,
    ) -> QueryResult<Option<Vec<Input>>> {
        let max_node_count = MIN_SEARCHED_NODES
            + MAX_SEARCHED_NODES_PER_SYMBOL * (oracle.net_cost - self.cost_at_last_search);
        let mut word = None;
        if oracle.tree.len() as u64 <= max_node_count {
            self.cost_at_last_search = oracle.net_cost;
            word = hypothesis.find_contradiction(&oracle.tree);
        } else if let Some(length) =
            oracle.find_failing_prefix_length(&self.previous_counterexample, hypothesis)?
        {
            word = Some(self.previous_counterexample[..length].to_vec());
        }
        if word.is_none() {
            let counterexample = match custom_oracle {
                Some(custom_oracle) => {
                    match run_deferred_tests(oracle, hypothesis, deferred_tests)? {
                        None => custom::find_counterexample(custom_oracle, oracle, hypothesis)?,
                        counterexample => counterexample,
                    }
                }
                None => self
                    .tester
                    .find_counterexample(oracle, hypothesis, deferred_tests)?,
            };
            if counterexample.is_some() {
                return Ok(counterexample);
            }
            oracle.end_replay();
            word = hypothesis.find_contradiction(&oracle.tree);
        }
        if word.is_none()
            && let Some(replay_end) = oracle.start_verification()
        {
            return self.verify_hypothesis(oracle, hypothesis, replay_end);
        }
        word.as_ref()
            .map_or(Ok(()), |word| oracle.confirm_if_noisy(word))?;
        Ok(word)
    }

    /// Repeats on the live system the words to try and the tests that a journal has answered.
    /// `replay_end` is the effort at which the journal's replay ended.
    fn verify_hypothesis(
        &mut self,
        oracle: &mut MembershipOracle<'_>,
        hypothesis: &Automaton,
        replay_end: u64,
    ) -> QueryResult<Option<Vec<Input>>> {
        oracle.exclude_journal_from_budget(|oracle| {
            self.candidate_words
                .iter()
                .try_for_each(|word| oracle.recheck_word(word))
        })?;
        self.tester.repeat_search(oracle, hypothesis, replay_end)
    }
}

/// Runs `deferred_tests` until one fails. A custom oracle may be too weak to replace them.
fn run_deferred_tests(
    oracle: &mut MembershipOracle<'_>,
    hypothesis: &Automaton,
    deferred_tests: DeferredTests<'_>,
) -> QueryResult<Option<Vec<Input>>> {
    while let Some(word) = deferred_tests(oracle) {
        if let Some(counterexample) = oracle.test_words(&[word], hypothesis)? {
            return Ok(Some(counterexample));
        }
    }
    Ok(None)
}
