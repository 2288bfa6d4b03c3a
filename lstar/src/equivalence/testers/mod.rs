//! Testing a hypothesis against a black box, and deciding when to stop.

mod analogies;
mod commutations;
mod cycles;
mod random;
mod reference_tests;
mod scheduler;
mod self_loops;
mod sink_entries;
mod stopping;
mod suite;
mod test_basis;
mod walks;

use rand::SeedableRng;
use rand_pcg::Pcg64Mcg;

use self::scheduler::TestScheduler;
use self::suite::TestSuite;
use self::test_basis::TestBasis;
use self::walks::{PairCoverage, WeightTable};
use crate::error::{Interrupt, QueryResult};
use crate::hypothesis::DeferredTests;
use crate::membership::MembershipOracle;
use crate::structures::automaton::Automaton;
use crate::structures::observation_tree::Input;
use crate::{Config, StopReason, Testing};

/// Random testing includes complete suites for up to this many extra states. Each extra state
/// multiplies a suite's cost by about the number of inputs.
const MAX_EXTRA_STATES: usize = 8;
/// A suite is run once testing has found no counterexample for this multiple of the suite's cost. A
/// lower factor gives completeness guarantees sooner but leaves less for random tests.
const SUITE_COST_FACTOR: f64 = 5.0;

/// A counterexample, if one was found.
type TestResult = QueryResult<Option<Vec<Input>>>;

pub(crate) struct Tester<'r> {
    testing: Testing,
    rng: Pcg64Mcg,
    coverage: PairCoverage,
    weights: WeightTable,
    reference: Option<&'r Automaton>,
    /// The highest net cost of finding any counterexample so far.
    max_counterexample_cost: u64,
    /// The effort at which the latest search for a counterexample started.
    search_start: u64,
    /// The effort without a counterexample after which that search stops.
    effort_limit: u64,
    complete_up_to: Option<usize>,
}

impl<'r> Tester<'r> {
    pub(crate) fn new(config: &Config, reference: Option<&'r Automaton>) -> Self {
        Self {
            testing: config.testing,
            rng: Pcg64Mcg::seed_from_u64(config.seed),
            coverage: PairCoverage::default(),
            weights: WeightTable::default(),
            reference,
            max_counterexample_cost: 0,
            search_start: 0,
            effort_limit: 0,
            complete_up_to: None,
        }
    }

    /// The bound on extra states under which the latest hypothesis has passed a complete suite.
    pub(crate) fn get_completeness_bound(&self) -> Option<usize> {
        self.complete_up_to
    }

    /// Tests until a counterexample is found, the stopping threshold is reached or the budget is
    /// exhausted.
    pub(crate) fn find_counterexample(
        &mut self,
        oracle: &mut MembershipOracle<'_>,
        hypothesis: &Automaton,
        deferred_tests: DeferredTests<'_>,
    ) -> TestResult {
        let basis = TestBasis::new(hypothesis);
        self.search_start = oracle.net_cost;
        self.effort_limit =
            stopping::compute_effort_limit(&basis, oracle.net_cost, self.max_counterexample_cost);
        self.complete_up_to = None;
        let result = self.run_search(oracle, &basis, deferred_tests);
        // A search that ends in a cache correction says nothing about the system's difficulty.
        if !matches!(result, Err(Interrupt::CacheCorrected)) {
            self.max_counterexample_cost = self
                .max_counterexample_cost
                .max(oracle.net_cost - self.search_start);
        }
        pass_if_out_of_budget(result)
    }

    /// Repeats the latest search, which `hypothesis` passed, without the answers of a journal.
    ///
    /// The suites are run in full. Of the random tests, the effort spent after `replay_end` has
    /// reached the live system and still counts.
    pub(crate) fn repeat_search(
        &mut self,
        oracle: &mut MembershipOracle<'_>,
        hypothesis: &Automaton,
        replay_end: u64,
    ) -> TestResult {
        let basis = TestBasis::new(hypothesis);
        self.search_start = self.search_start.max(replay_end);
        self.coverage = PairCoverage::default();
        self.complete_up_to = None;
        let result = oracle.exclude_journal_from_budget(|oracle| {
            self.run_suite(oracle, TestSuite::new_wp(&basis, 0))
        });
        pass_if_out_of_budget(match result {
            Ok(None) => self.run_search(oracle, &basis, &|_| None),
            result => result,
        })
    }

    fn run_search(
        &mut self,
        oracle: &mut MembershipOracle<'_>,
        basis: &TestBasis<'_>,
        deferred_tests: DeferredTests<'_>,
    ) -> TestResult {
        oracle.expected_net_cost = 0;
        match self.testing {
            Testing::W { extra_states } => {
                self.run_suite(oracle, TestSuite::new_w(basis, extra_states))
            }
            Testing::Wp { extra_states } => {
                self.run_suite(oracle, TestSuite::new_wp(basis, extra_states))
            }
            Testing::RandomWp => self.run_random_tests(
                oracle,
                basis,
                TestScheduler::new_random_wp(basis).with_deferred_tests(deferred_tests),
            ),
            Testing::Guided => {
                let mut weights = std::mem::take(&mut self.weights);
                weights.update_weights(basis);
                let mut scheduler = TestScheduler::new_guided(basis, &weights, &mut self.coverage)
                    .with_deferred_tests(deferred_tests);
                if let Some(reference) = self.reference {
                    scheduler = scheduler.with_reference(reference);
                }
                let result = self.run_random_tests(oracle, basis, scheduler);
                self.weights = weights;
                result
            }
        }
    }

    fn run_suite(
        &mut self,
        oracle: &mut MembershipOracle<'_>,
        mut suite: TestSuite<'_>,
    ) -> TestResult {
        let start_cost = oracle.net_cost;
        let suite_cost = suite.estimate_cost() as u64;
        oracle.expected_net_cost = oracle
            .expected_net_cost
            .max(start_cost.saturating_add(suite_cost));
        loop {
            let batch_size = oracle.compute_batch_size(oracle.net_cost - start_cost);
            let batch: Vec<_> = suite.by_ref().take(batch_size).collect();
            if batch.is_empty() {
                self.complete_up_to = Some(suite.extra_states);
                return Ok(None);
            }
            let counterexample = oracle.find_confirmed_counterexample(
                &batch,
                suite.basis.machine,
                self.search_start,
            )?;
            if counterexample.is_some() {
                return Ok(counterexample);
            }
        }
    }

    /// Runs random tests. Each successive Wp suite is also run once its cost is small relative to
    /// theirs. The first suite is always run, so that every transition is tested.
    fn run_random_tests(
        &mut self,
        oracle: &mut MembershipOracle<'_>,
        basis: &TestBasis<'_>,
        mut scheduler: TestScheduler<'_>,
    ) -> TestResult {
        let compute_suite_threshold =
            |extra_states| SUITE_COST_FACTOR * TestSuite::estimate_wp_cost(basis, extra_states);
        oracle.expected_net_cost = self.search_start
            + self.effort_limit
            + scheduler
                .get_required_tests()
                .map_or(0, |tests| tests.total_cost);
        let (mut extra_states, mut suite_threshold) = (0, compute_suite_threshold(0));
        loop {
            let cost_without_counterexample = oracle.net_cost - self.search_start;
            let is_threshold_reached =
                oracle.budget.is_none() && cost_without_counterexample >= self.effort_limit;
            let counterexample = if (is_threshold_reached && extra_states == 0)
                || (cost_without_counterexample as f64 >= suite_threshold
                    && extra_states <= MAX_EXTRA_STATES)
            {
                let suite = TestSuite::new_wp(basis, extra_states);
                extra_states += 1;
                suite_threshold = compute_suite_threshold(extra_states);
                self.run_suite(oracle, suite)?
            } else if is_threshold_reached {
                let next_test = || {
                    scheduler
                        .get_required_tests()?
                        .generate_test(oracle.get_test_cache())
                };
                let batch: Vec<_> = std::iter::from_fn(next_test)
                    .take(oracle.get_max_batch_size())
                    .collect();
                if batch.is_empty() {
                    return Ok(None);
                }
                oracle.find_confirmed_counterexample(&batch, basis.machine, self.search_start)?
            } else {
                let next_test =
                    |_| scheduler.generate_next_test(&mut self.coverage, oracle, &mut self.rng);
                let batch: Vec<_> = (0..oracle.compute_batch_size(cost_without_counterexample))
                    .map(next_test)
                    .collect();
                oracle.find_confirmed_counterexample(&batch, basis.machine, self.search_start)?
            };
            if counterexample.is_some() {
                return Ok(counterexample);
            }
        }
    }
}

/// A budget replaces the stopping rule, so a search that exhausts it has found no counterexample.
fn pass_if_out_of_budget(result: TestResult) -> TestResult {
    match result {
        Err(Interrupt::Stopped(StopReason::BudgetExhausted)) => Ok(None),
        result => result,
    }
}

/// Returns the number of reachable, pairwise inequivalent states of `automaton`.
pub(crate) fn count_distinct_states(automaton: &Automaton) -> usize {
    TestBasis::new(automaton).count_classes()
}

/// Estimates the cost of the Wp suite for `automaton` and `extra_states`.
pub(crate) fn estimate_suite_cost(automaton: &Automaton, extra_states: usize) -> f64 {
    TestSuite::estimate_wp_cost(&TestBasis::new(automaton), extra_states)
}
