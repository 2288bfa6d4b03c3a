//! Equivalence oracles that the caller implements.

use automata_core::{Kind, Machine};

use crate::error::{Error, QueryResult};
use crate::membership::MembershipOracle;
use crate::structures::automaton::Automaton;
use crate::structures::observation_tree::Input;
use crate::system::Fault;

/// A search for counterexamples, which replaces the built-in tests in
/// [`learn_with_oracle`](crate::learn_with_oracle).
pub trait EquivalenceOracle {
    /// Returns a word on which `hypothesis` and the system differ, or `None` to end the run.
    ///
    /// The word is checked against the system. If no output along it differs, the run ends with
    /// [`Error::InvalidCounterexample`].
    fn find_counterexample(
        &mut self,
        hypothesis: &Machine,
        system: &mut SystemQueries<'_>,
    ) -> Result<Option<Vec<String>>, Fault>;
}

/// The outputs of the system on a word, and whether they differ from those of the hypothesis.
type Observation = (Vec<String>, bool);

/// Queries the system through the cache, the journal and the budget of the run.
///
/// A query fails if the word contains an unknown input, or if the run must stop or restart. Return
/// that error from the oracle: the run then handles its cause.
pub struct SystemQueries<'q> {
    observe_word: &'q mut dyn FnMut(Vec<String>) -> Option<Observation>,
}

impl SystemQueries<'_> {
    /// Returns the system's output for each input of `word`. The outputs of a DFA or a Moore
    /// machine begin with the start state's.
    pub fn query_outputs(&mut self, word: &[impl AsRef<str>]) -> Result<Vec<String>, Fault> {
        Ok(self.run_query(word)?.0)
    }

    /// Whether any output along `word` differs between the system and the hypothesis.
    pub fn is_counterexample(&mut self, word: &[impl AsRef<str>]) -> Result<bool, Fault> {
        Ok(self.run_query(word)?.1)
    }

    fn run_query(&mut self, word: &[impl AsRef<str>]) -> Result<Observation, Fault> {
        let word = word.iter().map(|input| input.as_ref().to_owned()).collect();
        (self.observe_word)(word).ok_or_else(|| "the query was interrupted".into())
    }
}

/// Runs `custom_oracle`, and returns its counterexample up to the first output that differs.
pub(super) fn find_counterexample(
    custom_oracle: &mut dyn EquivalenceOracle,
    oracle: &mut MembershipOracle<'_>,
    hypothesis: &Automaton,
) -> QueryResult<Option<Vec<Input>>> {
    let machine = oracle.names.convert_to_machine(hypothesis)?.to_canonical();
    let mut interrupt = None;
    let mut system = SystemQueries {
        observe_word: &mut |word| {
            if interrupt.is_some() {
                return None;
            }
            observe_word(oracle, hypothesis, &word)
                .map_err(|cause| interrupt = Some(cause))
                .ok()
        },
    };
    let result = custom_oracle.find_counterexample(&machine, &mut system);
    // An interrupt takes precedence, even if `custom_oracle` ignored the failed query.
    interrupt.map_or(Ok(()), Err)?;
    let Some(word) = result.map_err(Error::EquivalenceOracle)? else {
        return Ok(None);
    };
    let inputs = oracle.names.parse_word(&word)?;
    if let Some(counterexample) = oracle.test_words(&[&inputs], hypothesis)? {
        return Ok(Some(counterexample));
    }
    // The cached outputs may be noise, or come from an outdated journal.
    oracle.recheck_word(&inputs)?;
    Err(Error::InvalidCounterexample { word }.into())
}

fn observe_word(
    oracle: &mut MembershipOracle<'_>,
    hypothesis: &Automaton,
    word: &[String],
) -> QueryResult<Observation> {
    // A cached word sends no query, so cancellation is checked here too.
    oracle.report_progress_and_check_limits()?;
    let inputs = oracle.names.parse_word(word)?;
    let outputs = oracle.query_word(&inputs)?.outputs;
    let is_counterexample = !hypothesis
        .iter_outputs(0, &inputs)
        .eq(outputs.iter().copied());
    let output_names = outputs[usize::from(oracle.names.kind == Kind::Mealy)..]
        .iter()
        .map(|&output| oracle.names.get_output_name(output));
    Ok((output_names.collect(), is_counterexample))
}
