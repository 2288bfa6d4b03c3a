//! Black-box checking: verifies each hypothesis, and tests the system where a violation is likely.
//!
//! Every word goes through the membership oracle, which reports the violations that the system
//! shows. A word on which the system differs from the hypothesis is a counterexample.

mod exploration;
mod steering;

use automata_core::analysis::properties::ProductSearch;
use automata_core::{Kind, Machine, MachineBuilder, StateId, Symbol};
use rand::SeedableRng;
use rand_pcg::Pcg64Mcg;

use self::steering::{SteeredTest, plan_tests};
use super::EquivalenceResult;
use crate::error::QueryResult;
use crate::membership::MembershipOracle;
use crate::structures::automaton::Automaton;
use crate::structures::observation_tree::{Input, Node};
use crate::{Config, Error};

/// Steered tests may cost this fraction of a run. A larger value delays the model, and with it the
/// violations that only a refined hypothesis reveals.
const STEERING_COST_FRACTION: f64 = 0.25;

/// A hypothesis that is not the last is verified only if that visits at most this many transitions
/// per symbol sent since the previous verification, which bounds the CPU time on large systems.
const MAX_VERIFIED_TRANSITIONS_PER_SYMBOL: u64 = 16;
const VERIFICATION_COST_OFFSET: u64 = 4096;

pub(crate) struct PropertyChecker {
    rng: Pcg64Mcg,
    /// The net cost of the steered tests.
    steering_cost: u64,
    cost_at_last_check: u64,
    /// For each property, the number of its steered tests.
    test_counts: Vec<usize>,
}

impl PropertyChecker {
    pub(crate) fn new(config: &Config) -> Self {
        Self {
            rng: Pcg64Mcg::seed_from_u64(config.seed),
            steering_cost: 0,
            cost_at_last_check: 0,
            test_counts: vec![0; config.properties.len()],
        }
    }

    /// Runs the tests that need no hypothesis, unless the learner is only restarting.
    pub(crate) fn run_initial_tests(
        &mut self,
        oracle: &mut MembershipOracle<'_>,
    ) -> QueryResult<()> {
        if self.test_counts.is_empty() || oracle.exact_model.is_some() || oracle.tree.len() > 1 {
            return Ok(());
        }
        exploration::explore_system(oracle, &mut self.rng)
    }

    /// Checks `hypothesis` before `check_equivalence`, and again if that finds no counterexample.
    pub(crate) fn run_equivalence_query(
        &mut self,
        oracle: &mut MembershipOracle<'_>,
        hypothesis: &Automaton,
        check_equivalence: impl FnOnce(&mut MembershipOracle<'_>) -> QueryResult<EquivalenceResult>,
    ) -> QueryResult<EquivalenceResult> {
        if let Some(word) = self.check_hypothesis(oracle, hypothesis, false)? {
            return Ok(EquivalenceResult::Counterexample(word));
        }
        let result = check_equivalence(oracle)?;
        if matches!(result, EquivalenceResult::Counterexample(_)) {
            return Ok(result);
        }
        let word = self.check_hypothesis(oracle, hypothesis, true)?;
        Ok(word.map_or(result, EquivalenceResult::Counterexample))
    }

    /// Runs the shortest violation of each property in `hypothesis`, and then steered tests.
    /// Returns a counterexample, if one of them is. `is_final` forces the check.
    fn check_hypothesis(
        &mut self,
        oracle: &mut MembershipOracle<'_>,
        hypothesis: &Automaton,
        is_final: bool,
    ) -> QueryResult<Option<Vec<Input>>> {
        let work = (hypothesis.get_edge_count() * self.test_counts.len()) as u64;
        let elapsed_cost = oracle.net_cost.saturating_sub(self.cost_at_last_check);
        let max_work =
            MAX_VERIFIED_TRANSITIONS_PER_SYMBOL * (VERIFICATION_COST_OFFSET + elapsed_cost);
        if self.test_counts.is_empty() || (work > max_work && !is_final) {
            return Ok(None);
        }
        if is_final {
            // A replay defers confirmation.
            oracle.end_replay();
            oracle.confirm_violations()?;
        }
        self.cost_at_last_check = oracle.net_cost;
        let machine = build_machine(oracle, hypothesis)?;
        let searches = search_products(oracle, &machine)?;
        let mut counterexample = None;
        for (index, search) in searches.iter().enumerate() {
            let observed_length = oracle.violations.properties[index].get_violation_length();
            if let Some(word) = search.build_violating_word()
                && observed_length.is_none_or(|length| word.len() < length)
            {
                let word: Vec<Input> = word.into_iter().map(Symbol::as_index).collect();
                counterexample = counterexample.or(run_word(oracle, &word, hypothesis)?);
            }
        }
        if counterexample.is_some() {
            return Ok(counterexample);
        }
        // A new output renumbers the monitors' states, which invalidates the searches.
        if oracle.violations.outputs.len() != machine.get_outputs().len() {
            return Ok(None);
        }
        self.run_steered_tests(oracle, &machine, &searches, hypothesis)
    }

    /// Runs tests in descending order of priority until the budget is spent or one is a
    /// counterexample. Each test of a property lowers the priority of its other tests.
    fn run_steered_tests(
        &mut self,
        oracle: &mut MembershipOracle<'_>,
        machine: &Machine,
        searches: &[ProductSearch],
        hypothesis: &Automaton,
    ) -> QueryResult<Option<Vec<Input>>> {
        let budget = STEERING_COST_FRACTION * oracle.net_cost as f64;
        if oracle.exact_model.is_some() || self.steering_cost as f64 >= budget {
            return Ok(None);
        }
        let properties = oracle.violations.properties.iter().zip(searches);
        let mut queues: Vec<Vec<SteeredTest>> = properties
            .map(|(property, search)| match property.get_violation_length() {
                Some(_) => Vec::new(),
                None => plan_tests(machine, &property.monitor, search, &mut self.rng),
            })
            .collect();
        while (self.steering_cost as f64) < budget {
            let priorities = queues.iter().enumerate().filter_map(|(index, queue)| {
                let is_open = oracle.violations.properties[index]
                    .get_violation_length()
                    .is_none();
                let priority = queue.last().filter(|_| is_open)?.priority;
                Some((index, priority / (1 + self.test_counts[index]) as f64))
            });
            let best = priorities.max_by(|a, b| a.1.total_cmp(&b.1));
            let Some((index, test)) = best.and_then(|(it, _)| Some((it, queues[it].pop()?))) else {
                break;
            };
            if oracle.tree.find_node(Node::ROOT, &test.word).is_some() {
                continue;
            }
            self.test_counts[index] += 1;
            self.steering_cost += test.word.len() as u64 + 1;
            if let Some(counterexample) = run_word(oracle, &test.word, hypothesis)? {
                return Ok(Some(counterexample));
            }
        }
        Ok(None)
    }
}

/// Runs all of `word`, since a violation may follow an unexpected output. Returns its shortest
/// prefix that is a counterexample to `hypothesis`.
fn run_word(
    oracle: &mut MembershipOracle<'_>,
    word: &[Input],
    hypothesis: &Automaton,
) -> QueryResult<Option<Vec<Input>>> {
    let run = oracle.query_word(word)?;
    // The oracle does not monitor a word that it answers from its cache.
    oracle.violations.enqueue_run(&run);
    oracle.confirm_violations()?;
    let mut outputs = hypothesis.iter_outputs(0, word).zip(run.outputs);
    let length = outputs.position(|(predicted, observed)| predicted != observed);
    let counterexample = length.map(|length| word[..length].to_vec());
    if let Some(word) = &counterexample {
        oracle.confirm_if_noisy(word)?;
    }
    Ok(counterexample)
}

/// Converts `hypothesis` to a machine over the monitors' symbols.
fn build_machine(
    oracle: &mut MembershipOracle<'_>,
    hypothesis: &Automaton,
) -> Result<Machine, Error> {
    let (names, tracker) = (&oracle.names, &mut oracle.violations);
    let is_dfa = names.kind == Kind::Dfa;
    // A monitor reads only the outputs of transitions, so a Moore machine is built as a Mealy one.
    let kind = if is_dfa { names.kind } else { Kind::Mealy };
    let mut builder = MachineBuilder::new(kind, names.inputs.clone(), Default::default());
    for state in 0..hypothesis.get_state_count() {
        let source = builder.add_state(Symbol(hypothesis.get_state_output(state)));
        for input in names.inputs.iter_symbols() {
            let (target, output) = hypothesis.get_transition(state, input.as_index());
            if let Some(output) = tracker.intern_output(output, names) {
                builder.add_transition(source, input, StateId(target as u32), output);
            }
        }
    }
    tracker.update_monitors(names)?;
    builder.outputs = tracker.outputs.clone();
    builder.build().map_err(|_| Error::TooLarge)
}

fn search_products(
    oracle: &MembershipOracle<'_>,
    machine: &Machine,
) -> Result<Vec<ProductSearch>, Error> {
    let properties = oracle.violations.properties.iter();
    properties
        .map(|property| Ok(ProductSearch::new(machine, &property.monitor)?))
        .collect()
}
