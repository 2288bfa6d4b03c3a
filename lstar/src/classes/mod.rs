//! Learning a DFA over many characters, by refining classes of equivalent inputs.
//!
//! The hypothesis has one transition for each class, and a counterexample splits either a state or
//! a class (alphabet abstraction refinement, after Howar, Steffen and Merten). Queries ask only for
//! the verdict on a whole word, so a recogniser is not run on the prefixes.

mod boundaries;
mod learner;
mod random;
mod table;
mod tester;

use automata_core::Kind;

use self::learner::ClassLearner;
use crate::error::{Interrupt, QueryResult};
use crate::membership::{MembershipOracle, WordOracle};
use crate::structures::automaton::Automaton;
use crate::structures::observation_tree::Input;
use crate::{Config, Error, Method, StopReason, Testing, Verdict};

/// The minimum number of inputs at which a recogniser is learned by classes by default.
const MIN_RECOGNISER_INPUTS: usize = 10;
/// The same for a DFA that replies to each input, where prefixes cost the other learners nothing.
const MIN_SYSTEM_INPUTS: usize = 32;
/// L# runs a recogniser on every prefix, which dominates its cost beyond this access length.
const HANDOVER_ACCESS_LENGTH: usize = 16;

/// Resolves [`Method::Auto`]: classes are learned for a black-box DFA over many single characters,
/// unless the run needs something that only the other learners provide. The second value is the
/// access sequence length above which L# hands over to the class learner, if it may.
pub(crate) fn resolve_method(
    oracle: &MembershipOracle<'_>,
    config: &Config,
    has_custom_oracle: bool,
) -> Result<(Method, Option<usize>), Error> {
    let inputs = &oracle.names.inputs;
    let is_supported = oracle.names.kind == Kind::Dfa
        && !inputs.is_empty()
        && config.testing == Testing::default()
        && config.reference.is_none()
        && config.properties.is_empty()
        && !has_custom_oracle
        && !oracle.observer.is_step_reporting_enabled();
    let is_eligible = is_supported
        && inputs.iter_names().all(|name| name.chars().count() == 1)
        && oracle.exact_model.is_none();
    let min_input_count = if oracle.is_acceptor() {
        MIN_RECOGNISER_INPUTS
    } else {
        MIN_SYSTEM_INPUTS
    };
    let handover_length = (is_eligible && oracle.is_acceptor()).then_some(HANDOVER_ACCESS_LENGTH);
    match config.method {
        Method::Auto if is_eligible && inputs.len() >= min_input_count => {
            Ok((Method::InputClasses, None))
        }
        Method::Auto => Ok((Method::LSharp, handover_length)),
        Method::InputClasses if !is_supported => Err(Error::UnsupportedMethod),
        method => Ok((method, None)),
    }
}

/// Learns until the tests pass or the run is stopped. `latest_hypothesis` and `round_count` are
/// updated even if the result is an error.
pub(crate) fn learn_classes(
    oracle: &mut MembershipOracle<'_>,
    config: &Config,
    latest_hypothesis: &mut Automaton,
    round_count: &mut usize,
) -> Result<Verdict, Error> {
    let examples = config
        .tries
        .iter()
        .map(|word| oracle.names.parse_word(word));
    let examples = examples.collect::<Result<Vec<_>, _>>()?;
    let input_count = oracle.get_input_count();
    let mut words = WordOracle::new(oracle);
    let mut open_result = config
        .journal
        .as_ref()
        .map_or(Ok(()), |journal| words.open_journal(journal));
    words.oracle.budget = config.budget;
    let verdict = loop {
        let mut learner = ClassLearner::new(input_count);
        let outcome = std::mem::replace(&mut open_result, Ok(()))
            .and_then(|()| run_learning_loop(&mut learner, &mut words, &examples, config));
        *round_count += learner.round_count;
        if learner.table.get_state_count() > 0 {
            *latest_hypothesis = learner.table.to_automaton()?;
        }
        match outcome {
            Ok(verdict) => break Ok(verdict),
            Err(Interrupt::CacheCorrected | Interrupt::JournalOutdated) => {}
            Err(Interrupt::Stopped(reason)) => break Ok(Verdict::Unfinished(reason)),
            Err(Interrupt::Failed(error)) => break Err(*error),
        }
    };
    words.release_journal();
    verdict
}

fn run_learning_loop(
    learner: &mut ClassLearner,
    words: &mut WordOracle<'_, '_>,
    examples: &[Vec<Input>],
    config: &Config,
) -> QueryResult<Verdict> {
    learner.initialize_hypothesis(words)?;
    loop {
        let round_count = learner.round_count;
        let is_complete = tester::run_test_phases(learner, words, examples, config)?;
        if learner.round_count > round_count {
            words
                .oracle
                .emit_checkpoint(&learner.table.to_automaton()?)?;
        } else if let Some(max_length) = config.limits.max_length.filter(|_| !is_complete) {
            return Ok(Verdict::Unfinished(StopReason::MaxLength(max_length)));
        } else {
            return Ok(Verdict::Tested {
                complete_up_to: None,
            });
        }
    }
}
