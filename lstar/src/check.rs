//! Conformance testing of a system against a model.

use automata_core::text::format_count;
use automata_core::{Machine, Observer};

use crate::equivalence::EquivalenceChecker;
use crate::equivalence::testers::{self, Tester};
use crate::error::{Interrupt, QueryResult};
use crate::membership::MembershipOracle;
use crate::structures::automaton::Automaton;
use crate::structures::observation_tree::Input;
use crate::structures::query::QueryRun;
use crate::structures::separating_word::SeparatingWordFinder;
use crate::{
    Config, Conformance, ConformanceReport, Error, Failure, Method, Target, Testing, Verdict,
    learners,
};

/// All words shorter than a counterexample are tested if that takes at most this many symbols. A
/// larger value proves minimality more often, at a higher query cost.
const MAX_EXHAUSTIVE_SEARCH_SYMBOLS: usize = 5000;
/// The budget of the search for a shorter counterexample, in symbols and resets per transition of
/// the model. A larger value finds shorter words at a higher query cost.
const SHORTENING_COST_PER_TRANSITION: u64 = 200;
/// A suite is extended by a model's redundant states only if its estimated cost stays below this.
const MAX_EXTENDED_SUITE_COST: f64 = 2e6;

/// Tests whether `target` behaves like `model`, and if not, finds a shortest word that shows it.
///
/// Of `config` it reads the tester, the seed, the words to try and the budget. Extra states are
/// counted beyond the states of `model` as given, whether or not it is minimal.
pub fn check_conformance(
    model: &Machine,
    target: Target<'_>,
    config: &Config,
    observer: &mut dyn Observer,
) -> Result<ConformanceReport, Error> {
    let mut oracle = MembershipOracle::new(target.open_target()?, observer);
    let original = oracle.names.convert_to_automaton(model)?;
    let model = oracle.names.convert_to_automaton(&model.minimized())?;
    oracle.state_count = model.get_state_count();
    let mut plan = TestPlan::new(&mut oracle, config, original, &model)?;
    let conformance = loop {
        oracle.budget = config.budget;
        match run_conformance_tests(&mut oracle, &mut plan, &model) {
            Ok(conformance) => break conformance,
            Err(Interrupt::CacheCorrected | Interrupt::JournalOutdated) => {}
            Err(Interrupt::Stopped(stop)) => break Conformance::Passed(Verdict::Unfinished(stop)),
            Err(Interrupt::Failed(error)) => return oracle.verify_result(Err(*error)),
        }
    };
    Ok(ConformanceReport {
        conformance: oracle.verify_result(Ok(conformance))?,
        statistics: oracle.get_statistics(),
    })
}

/// The tests for a model that may not be minimal.
///
/// A suite's bound on extra states is relative to the minimal model, and the caller's is relative
/// to the original. They differ by `redundant_state_count`.
struct TestPlan {
    /// Tests the minimal model.
    equivalence_checker: EquivalenceChecker<'static>,
    /// Covers each transition of the original model, if that has redundant states.
    original: Option<(Automaton, Tester<'static>)>,
    redundant_state_count: usize,
}

impl TestPlan {
    fn new(
        oracle: &mut MembershipOracle<'_>,
        config: &Config,
        original: Automaton,
        minimal: &Automaton,
    ) -> Result<Self, Error> {
        let distinct_state_count = testers::count_distinct_states(minimal);
        let redundant_state_count = original
            .get_state_count()
            .saturating_sub(distinct_state_count);
        let mut config = config.clone();
        if let Testing::W { extra_states } | Testing::Wp { extra_states } = &mut config.testing
            && redundant_state_count > 0
        {
            let required = extra_states.saturating_add(redundant_state_count);
            if testers::estimate_suite_cost(minimal, required) <= MAX_EXTENDED_SUITE_COST {
                *extra_states = required;
            } else {
                oracle.observer.on_message(&format!(
                    "warning: the model is not minimal, and a complete suite for its {} is too \
                     large. The tests are complete only for systems with at most {}",
                    format_count(redundant_state_count, "redundant state"),
                    format_count(extra_states.saturating_add(distinct_state_count), "state")
                ));
            }
        }
        let equivalence_checker = EquivalenceChecker::new(oracle, &config, None)?;
        config.testing = Testing::Wp { extra_states: 0 };
        Ok(Self {
            equivalence_checker,
            original: (redundant_state_count > 0).then(|| (original, Tester::new(&config, None))),
            redundant_state_count,
        })
    }

    fn find_failure(
        &mut self,
        oracle: &mut MembershipOracle<'_>,
        minimal: &Automaton,
    ) -> QueryResult<Option<Vec<Input>>> {
        if let Some(word) = self
            .equivalence_checker
            .test_candidate_words(oracle, minimal)?
        {
            return Ok(Some(word));
        }
        if let Some((original, tester)) = &mut self.original
            && let Some(word) = tester.find_counterexample(oracle, original, &|_| None)?
        {
            return Ok(Some(word));
        }
        self.equivalence_checker
            .find_counterexample_by_testing(oracle, minimal, &|_| None, None)
    }
}

fn run_conformance_tests(
    oracle: &mut MembershipOracle<'_>,
    plan: &mut TestPlan,
    model: &Automaton,
) -> QueryResult<Conformance> {
    let Some(word) = plan.find_failure(oracle, model)? else {
        let bound = plan.equivalence_checker.tester.get_completeness_bound();
        return Ok(Conformance::Passed(Verdict::Tested {
            complete_up_to: bound.and_then(|bound| bound.checked_sub(plan.redundant_state_count)),
        }));
    };
    oracle.budget = None;
    let search_result = oracle
        .recheck_word(&word)
        .and_then(|()| shorten_counterexample(oracle, model));
    let is_shortest = match search_result {
        Err(Interrupt::Stopped(_)) => false,
        search_result => search_result?,
    };
    let word = model
        .find_contradiction(&oracle.tree)
        .ok_or(Interrupt::CacheCorrected)?;
    oracle.budget = None;
    if let Err(interrupt @ (Interrupt::CacheCorrected | Interrupt::Failed(_))) =
        oracle.recheck_word(&word)
    {
        return Err(interrupt);
    }
    let first_output_index = usize::from(oracle.names.kind == automata_core::Kind::Mealy);
    let outputs = QueryRun::from_cached_word(&word, &oracle.tree).outputs;
    Ok(Conformance::Failed(Failure {
        word: oracle.names.resolve_word(&word),
        observed: outputs[first_output_index..]
            .iter()
            .map(|&output| oracle.names.get_output_name(output))
            .collect(),
        expected: model
            .iter_outputs(0, &word)
            .skip(first_output_index)
            .map(|output| oracle.names.get_output_name(output))
            .collect(),
        is_shortest,
    }))
}

/// Adds a shortest counterexample to the observation tree. Returns whether all shorter words were
/// tested.
fn shorten_counterexample(
    oracle: &mut MembershipOracle<'_>,
    model: &Automaton,
) -> QueryResult<bool> {
    if test_all_shorter_words(oracle, model)? {
        return Ok(true);
    }
    // Learning the system locates the fault, and a shortest word that reaches it can then be
    // computed.
    oracle.budget = Some(
        oracle.cost.get_total()
            + SHORTENING_COST_PER_TRANSITION * model.get_edge_count() as u64
            + MAX_EXHAUSTIVE_SEARCH_SYMBOLS as u64,
    );
    let mut learner = learners::create_learner(Method::LSharp, oracle, Some(model));
    loop {
        learner.complete_hypothesis(oracle)?;
        let learned = &learner.get_hypothesis().automaton;
        if let Some(word) = SeparatingWordFinder::default().find_shortest((learned, 0), (model, 0))
        {
            oracle.query_word(&word)?;
        }
        match learned.find_contradiction(&oracle.tree) {
            Some(word) => learner.refine_hypothesis(oracle, &word)?,
            None => return test_all_shorter_words(oracle, model),
        }
    }
}

fn test_all_shorter_words(
    oracle: &mut MembershipOracle<'_>,
    model: &Automaton,
) -> QueryResult<bool> {
    let length = model
        .find_contradiction(&oracle.tree)
        .map_or(0, |word| word.len().saturating_sub(1));
    let input_count = model.get_input_count();
    let word_count = u32::try_from(length)
        .ok()
        .and_then(|length| input_count.checked_pow(length));
    let Some(word_count) = word_count
        .filter(|word_count| word_count.saturating_mul(length) <= MAX_EXHAUSTIVE_SEARCH_SYMBOLS)
    else {
        return Ok(false);
    };
    let digits = |word_index: usize| {
        (0..length as u32).map(move |exponent| word_index / input_count.pow(exponent) % input_count)
    };
    let words: Vec<Vec<Input>> = (0..word_count)
        .map(|word_index| digits(word_index).collect())
        .collect();
    words
        .chunks(oracle.get_max_batch_size())
        .try_for_each(|batch| oracle.test_words(batch, model).map(drop))?;
    Ok(true)
}
