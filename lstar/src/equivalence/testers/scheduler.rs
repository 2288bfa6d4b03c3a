//! Divides the cost of random testing among several test generators.

use rand::{Rng, RngExt};

use super::cycles::CycleTests;
use super::reference_tests::ReferenceTestGenerator;
use super::sink_entries::SinkEntryTests;
use super::test_basis::TestBasis;
use super::walks::{PairCoverage, WalkGenerator, WeightTable};
use super::{analogies, commutations, random, self_loops};
use crate::hypothesis::DeferredTests;
use crate::membership::MembershipOracle;
use crate::structures::automaton::Automaton;
use crate::structures::observation_tree::{Input, Node};

/// The number of attempts to get an uncached test from a generator before falling back to the first
/// generator. More attempts keep to the weights better but take longer.
const MAX_GENERATION_ATTEMPTS: usize = 8;
/// The symbols allotted to each other kind of test, per symbol of guided walks. A
/// higher weight leaves less of the budget for walks.
const SHORT_TEST_WEIGHT: f64 = 0.27;
const PATTERN_TEST_WEIGHT: f64 = 0.2;
const SUB_ALPHABET_TEST_WEIGHT: f64 = 0.1;
const COMMUTATION_TEST_WEIGHT: f64 = 0.3;
const SELF_LOOP_TEST_WEIGHT: f64 = 0.1;
const SINK_ENTRY_TEST_WEIGHT: f64 = 0.3;
const DEFERRED_TEST_WEIGHT: f64 = 0.4;
const REFERENCE_TEST_WEIGHT: f64 = 0.8;
/// Above this state count, the weights of patterns, sub-alphabets, commutations, self-loops and
/// cycles grow in proportion to it, by at most the given factor. A large machine repeats its
/// structure, and has too many transition pairs for the walks to cover.
const PATTERN_FACTOR_STATE_COUNT: f64 = 400.0;
const MAX_PATTERN_FACTOR: f64 = 6.0;
/// Below this state count the weight of commutations and the minimum share of cycles fall
/// quadratically, as does the weight of self-loops below this input count. The walks then cover all
/// pairs, and find deeper states for the same cost.
const LARGE_STATE_COUNT: f64 = 100.0;
const LARGE_INPUT_COUNT: f64 = 40.0;
/// The share of uniform walks for a hypothesis of one state. It is divided by the square of the
/// state count, since a larger hypothesis gives the guided walks more structure to use.
const UNIFORM_SHARE: f64 = 6.0;
/// The share of cycle tests for a hypothesis of one state. It is divided by the state count, down to
/// the minimum, since a large system may have a counter too.
const CYCLE_SHARE: f64 = 1.0;
const MIN_CYCLE_SHARE: f64 = 0.05;
/// Uniform walks, self-loop tests and cycle tests are long, so they start only after the guided walks
/// have spent this much on a hypothesis, and this much per transition. Most hypotheses are refuted
/// sooner.
const LONG_TEST_DELAY: f64 = 400.0;
const LONG_TEST_DELAY_PER_TRANSITION: f64 = 0.02;

enum TestGenerator<'g> {
    RandomWp,
    Short,
    SinkEntries(SinkEntryTests<'g>),
    Deferred(DeferredTests<'g>),
    Patterns,
    SubAlphabets,
    Commutations,
    SelfLoops,
    UniformWalks,
    Cycles(CycleTests<'g>),
    Walks(Box<WalkGenerator<'g>>),
    Reference(Box<ReferenceTestGenerator<'g>>),
}

struct WeightedGenerator<'g> {
    generator: TestGenerator<'g>,
    weight: f64,
    cost: f64,
    /// The number of consecutive turns in which the generator had no uncached test.
    failure_count: u32,
}

/// An infinite sequence of uncached tests for one hypothesis.
pub(super) struct TestScheduler<'g> {
    basis: &'g TestBasis<'g>,
    generators: Vec<WeightedGenerator<'g>>,
}

impl<'g> TestScheduler<'g> {
    pub(super) fn new_random_wp(basis: &'g TestBasis<'g>) -> Self {
        Self {
            basis,
            generators: Vec::new(),
        }
        .with_generator(TestGenerator::RandomWp, 1.0)
    }

    pub(super) fn new_guided(
        basis: &'g TestBasis<'g>,
        weights: &'g WeightTable,
        coverage: &mut PairCoverage,
    ) -> Self {
        let walks = TestGenerator::Walks(Box::new(WalkGenerator::new(basis, weights, coverage)));
        let state_count = basis.reachable_states.len() as f64;
        let pattern_factor =
            (state_count / PATTERN_FACTOR_STATE_COUNT).clamp(1.0, MAX_PATTERN_FACTOR);
        let scale_factor = |fraction: f64| pattern_factor * fraction.min(1.0).powi(2);
        let large_machine_factor = scale_factor(state_count / LARGE_STATE_COUNT);
        let large_alphabet_factor =
            scale_factor(basis.machine.get_input_count() as f64 / LARGE_INPUT_COUNT);
        Self {
            basis,
            generators: Vec::new(),
        }
        .with_generator(walks, 1.0)
        .with_generator(
            TestGenerator::SinkEntries(SinkEntryTests::new(basis, weights)),
            SINK_ENTRY_TEST_WEIGHT,
        )
        .with_generator(TestGenerator::Short, SHORT_TEST_WEIGHT)
        .with_generator(
            TestGenerator::Patterns,
            pattern_factor * PATTERN_TEST_WEIGHT,
        )
        .with_generator(
            TestGenerator::SubAlphabets,
            pattern_factor * SUB_ALPHABET_TEST_WEIGHT,
        )
        .with_generator(
            TestGenerator::Commutations,
            large_machine_factor * COMMUTATION_TEST_WEIGHT,
        )
        .with_delayed(
            TestGenerator::SelfLoops,
            large_alphabet_factor * SELF_LOOP_TEST_WEIGHT,
        )
        .with_delayed(
            TestGenerator::Cycles(CycleTests::new(basis)),
            (CYCLE_SHARE / state_count).max(large_machine_factor * MIN_CYCLE_SHARE),
        )
        .with_delayed(
            TestGenerator::UniformWalks,
            UNIFORM_SHARE / state_count.powi(2),
        )
    }

    pub(super) fn with_deferred_tests(self, deferred_tests: DeferredTests<'g>) -> Self {
        self.with_generator(
            TestGenerator::Deferred(deferred_tests),
            DEFERRED_TEST_WEIGHT,
        )
    }

    pub(super) fn with_reference(self, reference: &'g Automaton) -> Self {
        let reference_tests = ReferenceTestGenerator::new(self.basis, reference);
        self.with_generator(
            TestGenerator::Reference(Box::new(reference_tests)),
            REFERENCE_TEST_WEIGHT,
        )
    }

    fn with_generator(mut self, generator: TestGenerator<'g>, weight: f64) -> Self {
        self.generators.push(WeightedGenerator {
            generator,
            weight,
            failure_count: 0,
            // The first generator starts, and the others follow in descending order of weight.
            cost: if self.generators.is_empty() { 0.0 } else { 1.0 },
        });
        self
    }

    fn with_delayed(mut self, generator: TestGenerator<'g>, weight: f64) -> Self {
        let edge_count = self.basis.machine.get_edge_count() as f64;
        let delay = LONG_TEST_DELAY.max(LONG_TEST_DELAY_PER_TRANSITION * edge_count);
        self.generators.push(WeightedGenerator {
            generator,
            weight,
            failure_count: 0,
            // The first test is charged in advance, so that a small share starts later still.
            cost: weight * delay + random::UNIFORM_WALK_LENGTH as f64 / 2.0,
        });
        self
    }

    /// The tests that must all be run before testing stops, if this scheduler has any.
    pub(super) fn get_required_tests(&mut self) -> Option<&mut SinkEntryTests<'g>> {
        self.generators
            .iter_mut()
            .find_map(|entry| match &mut entry.generator {
                TestGenerator::SinkEntries(tests) => Some(tests),
                _ => None,
            })
    }

    /// Returns a word that is not in the test cache, from the generator with the lowest cost relative to
    /// its weight.
    pub(super) fn generate_next_test(
        &mut self,
        coverage: &mut PairCoverage,
        oracle: &MembershipOracle<'_>,
        rng: &mut impl Rng,
    ) -> Vec<Input> {
        let (basis, tree) = (self.basis, oracle.get_test_cache());
        let weighted_cost = |entry: &WeightedGenerator<'_>| entry.cost / entry.weight;
        let generator_index = (0..self.generators.len()).min_by(|&a, &b| {
            weighted_cost(&self.generators[a]).total_cmp(&weighted_cost(&self.generators[b]))
        });
        let generator_index = generator_index.unwrap_or(0);
        let mut generate = |generator: &mut TestGenerator<'_>| match generator {
            TestGenerator::RandomWp => Some(random::generate_wp_test(basis, rng)),
            TestGenerator::Deferred(generate_test) => generate_test(oracle),
            TestGenerator::SinkEntries(tests) => tests.generate_test(tree),
            TestGenerator::Short => random::generate_short_test(basis, rng),
            TestGenerator::Patterns => analogies::generate_pattern_test(basis, rng),
            TestGenerator::SubAlphabets => analogies::generate_sub_alphabet_test(basis, rng),
            TestGenerator::Commutations => commutations::generate_commutation_test(basis, rng),
            TestGenerator::SelfLoops => self_loops::generate_self_loop_test(basis, rng),
            TestGenerator::UniformWalks => Some(random::generate_uniform_walk(basis, rng)),
            TestGenerator::Cycles(cycles) => cycles.generate_test(tree, rng),
            TestGenerator::Walks(walker) => Some(walker.generate_test(coverage, tree, rng)),
            TestGenerator::Reference(reference_tests) => reference_tests.generate_test(rng),
        };
        let is_new = |word: &Vec<Input>| tree.find_node(Node::ROOT, word).is_none();
        let attempt_count = if generator_index == 0 {
            0
        } else {
            MAX_GENERATION_ATTEMPTS
        };
        let uncached_word = (0..attempt_count)
            .find_map(|_| generate(&mut self.generators[generator_index].generator).filter(is_new));
        let has_failed = attempt_count > 0 && uncached_word.is_none();
        if has_failed
            && matches!(
                self.generators[generator_index].generator,
                TestGenerator::Deferred(_) | TestGenerator::SinkEntries(_)
            )
        {
            // These generators are finite.
            self.generators[generator_index].cost = f64::INFINITY;
        }
        // The first generator always succeeds, since a cached test can be extended until it is
        // uncached.
        let mut word = uncached_word
            .or_else(|| generate(&mut self.generators[0].generator))
            .unwrap_or_default();
        let mut cached_node = tree.find_node(Node::ROOT, &word);
        while let Some(node) = cached_node {
            let input = rng.random_range(0..basis.machine.get_input_count());
            word.push(input);
            cached_node = tree.get_child(node, input);
        }
        // A generator whose tests are all cached gets ever fewer turns, which saves time.
        let entry = &mut self.generators[generator_index];
        entry.failure_count = if has_failed {
            entry.failure_count + 1
        } else {
            0
        };
        entry.cost += (1.0 + word.len() as f64) * f64::from(entry.failure_count.max(1));
        word
    }
}
