//! Coverage-guided exploration before the first hypothesis.
//!
//! A learner identifies every transition of a state before it proceeds, so it reaches the end of a
//! handshake late. This phase instead keeps the words that produced something new, or that came
//! nearer to a violation, and extends those first. The learner reuses its observations.

use automata_core::Symbol;
use automata_core::analysis::properties::MonitorState;
use hashbrown::{HashMap, HashSet};
use rand::seq::SliceRandom;
use rand_pcg::Pcg64Mcg;

use super::steering::PlanTable;
use crate::Error;
use crate::error::QueryResult;
use crate::membership::MembershipOracle;
use crate::structures::observation_tree::{Input, Node, ObservationTree, Output};
use crate::structures::query::Query;

/// The phase ends after this cost per input without a new output, or this cost per input in all.
const MAX_STAGNATION_PER_INPUT: f64 = 12.0;
const MAX_COST_PER_INPUT: f64 = 100.0;
/// A seed that ends in a new output has the weight 1, plus this for each known output, since a later
/// output is usually deeper in the protocol.
const WEIGHT_PER_KNOWN_OUTPUT: f64 = 0.2;
/// The weights of a seed that ends in a known output of another input, of a property's empty seed,
/// and of a seed that advances a property.
const NEW_STEP_WEIGHT: f64 = 0.15;
const PROPERTY_START_WEIGHT: f64 = 4.0;
const PROGRESS_WEIGHT: f64 = 8.0;
/// A random extension has this many inputs, plus as many as its seed.
const MIN_EXTENSION_LENGTH: usize = 3;
/// An output ends a test after it has been followed by itself this often, and by nothing else.
const MIN_TERMINAL_REPEATS: usize = 2;

/// A word that tests extend.
struct Seed {
    word: Vec<Input>,
    outputs: Vec<Output>,
    weight: f64,
    /// The index of the property whose plans the extensions follow.
    property_index: Option<usize>,
    test_count: usize,
}

/// For each output, the number of times that it followed itself, or `None` if another followed it.
#[derive(Default)]
struct RepeatCounts(HashMap<Output, Option<usize>>);

impl RepeatCounts {
    /// Whether `output` probably means that the system has ended the session.
    fn is_terminal(&self, output: Output) -> bool {
        self.0.get(&output).copied().flatten() >= Some(MIN_TERMINAL_REPEATS)
    }
}

/// A word that is aborted at a terminal output.
#[derive(Clone)]
struct ExplorationQuery<'a> {
    remaining_inputs: &'a [Input],
    /// The number of further inputs that are sent regardless of their outputs.
    required_count: usize,
    repeat_counts: &'a RepeatCounts,
}

impl Query for ExplorationQuery<'_> {
    fn choose_next_input(&mut self, _: &ObservationTree, last_output: Output) -> Option<Input> {
        if self.required_count == 0 && self.repeat_counts.is_terminal(last_output) {
            return None;
        }
        self.required_count = self.required_count.saturating_sub(1);
        self.remaining_inputs.split_off_first().copied()
    }
}

#[derive(Default)]
struct Explorer {
    seeds: Vec<Seed>,
    /// The distinct inputs and outputs of steps, as the monitors' symbols.
    steps: HashSet<(Symbol, Symbol)>,
    outputs: HashSet<Output>,
    /// For each property, the least distance to a violation that a run has had.
    best_distances: Vec<u32>,
    repeat_counts: RepeatCounts,
    cost_at_last_discovery: u64,
}

/// Explores the system until it stops producing new outputs, or every property is violated.
pub(super) fn explore_system(
    oracle: &mut MembershipOracle<'_>,
    rng: &mut Pcg64Mcg,
) -> QueryResult<()> {
    let property_count = oracle.violations.properties.len();
    let mut explorer = Explorer {
        best_distances: vec![u32::MAX; property_count],
        cost_at_last_discovery: oracle.net_cost,
        ..Explorer::default()
    };
    explorer.add_seed(&[], &[], 1.0, None);
    explorer.collect_seeds(oracle, &[], 0)?;
    let (start_cost, input_count) = (oracle.net_cost, oracle.get_input_count() as f64);
    while (oracle.net_cost - explorer.cost_at_last_discovery) as f64
        <= MAX_STAGNATION_PER_INPUT * input_count
        && (oracle.net_cost - start_cost) as f64 <= MAX_COST_PER_INPUT * input_count
        && oracle
            .violations
            .properties
            .iter()
            .any(|it| it.get_violation_length().is_none())
        && let Some(index) = explorer.select_seed()
    {
        let Some(word) = explorer.build_test(oracle, index, rng) else {
            explorer.seeds.remove(index);
            continue;
        };
        let seed_length = explorer.seeds[index].word.len();
        explorer.seeds[index].test_count += 1;
        let previous_cost = oracle.net_cost;
        oracle.run_queries(&[ExplorationQuery {
            remaining_inputs: &word,
            required_count: seed_length + 1,
            repeat_counts: &explorer.repeat_counts,
        }])?;
        if oracle.net_cost == previous_cost {
            // The test ended inside the cache, and would do so again.
            explorer.seeds.remove(index);
        }
        explorer.collect_seeds(oracle, &word, seed_length)?;
    }
    Ok(())
}

impl Explorer {
    fn add_seed(
        &mut self,
        word: &[Input],
        outputs: &[Output],
        weight: f64,
        property_index: Option<usize>,
    ) {
        self.seeds.push(Seed {
            word: word.to_vec(),
            outputs: outputs.to_vec(),
            weight,
            property_index,
            test_count: 0,
        });
    }

    /// Returns the index of the seed with the most weight per test, the newest among equals.
    fn select_seed(&self) -> Option<usize> {
        let get_priority = |seed: &Seed| {
            // A property's plans are tried the most likely first, so their value falls faster.
            let exponent = if seed.property_index.is_some() { 2 } else { 1 };
            seed.weight / ((1 + seed.test_count) as f64).powi(exponent)
        };
        let is_terminal = |seed: &Seed| {
            seed.outputs
                .last()
                .is_some_and(|&it| self.repeat_counts.is_terminal(it))
        };
        let seeds = self
            .seeds
            .iter()
            .enumerate()
            .filter(|(_, seed)| !is_terminal(seed));
        let best = seeds.max_by(|a, b| get_priority(a.1).total_cmp(&get_priority(b.1)));
        best.map(|(index, _)| index)
    }

    /// Extends a seed by an input that has not followed it yet. Returns `None` if there is none.
    fn build_test(
        &self,
        oracle: &mut MembershipOracle<'_>,
        index: usize,
        rng: &mut Pcg64Mcg,
    ) -> Option<Vec<Input>> {
        let seed = &self.seeds[index];
        let (tree, names, tracker) = (&oracle.tree, &oracle.names, &mut oracle.violations);
        let node = tree.find_node(Node::ROOT, &seed.word)?;
        let Some(property_index) = seed.property_index else {
            let mut inputs: Vec<Input> = (0..names.inputs.len()).collect();
            inputs.shuffle(rng);
            // Further inputs are cheap compared with sending the seed again.
            let first = inputs
                .iter()
                .position(|&it| tree.get_child(node, it).is_none())?;
            inputs.rotate_left(first);
            // A handshake rarely needs an input twice.
            inputs[1..].sort_by_key(|input| seed.word.contains(input));
            inputs.truncate(MIN_EXTENSION_LENGTH + seed.word.len());
            return Some([&seed.word[..], &inputs].concat());
        };
        let outputs = seed
            .outputs
            .iter()
            .map_while(|&it| tracker.intern_output(it, names));
        let outputs: Vec<Symbol> = outputs.collect();
        let property = &tracker.properties[property_index];
        if property.get_violation_length().is_some() {
            return None;
        }
        let steps = seed.word.iter().zip(outputs);
        let state = steps.fold(MonitorState::START, |state, (&input, output)| {
            property
                .monitor
                .get_successor(state, Symbol(input as u32), output)
        });
        let steps = self.steps.iter().copied();
        let plans = PlanTable::new(&property.monitor, names.inputs.len(), steps, rng);
        let mut suffixes = plans.iter_suffixes(state);
        let suffix = suffixes.find(|suffix| tree.find_node(node, suffix).is_none())?;
        Some([&seed.word[..], &suffix].concat())
    }

    /// Adds the prefixes of a test that are new. The first `seed_length` inputs were its seed.
    fn collect_seeds(
        &mut self,
        oracle: &mut MembershipOracle<'_>,
        word: &[Input],
        seed_length: usize,
    ) -> Result<(), Error> {
        let (names, tracker) = (&oracle.names, &mut oracle.violations);
        let outputs: Vec<Output> = oracle.tree.iter_outputs(Node::ROOT, word).skip(1).collect();
        let symbols = outputs
            .iter()
            .map_while(|&it| tracker.intern_output(it, names));
        let inputs = word.iter().map(|&input| Symbol(input as u32));
        let steps: Vec<(Symbol, Symbol)> = inputs.zip(symbols).collect();
        tracker.update_monitors(names)?;
        for index in seed_length..steps.len() {
            if let Some(previous) = index.checked_sub(1).map(|it| outputs[it]) {
                let count = self.repeat_counts.0.entry(previous).or_insert(Some(0));
                *count = count
                    .filter(|_| previous == outputs[index])
                    .map(|it| it + 1);
            }
            let is_new_output = self.outputs.insert(outputs[index]);
            if is_new_output {
                self.cost_at_last_discovery = oracle.net_cost;
            }
            if self.steps.insert(steps[index]) {
                let weight = if is_new_output {
                    1.0 + WEIGHT_PER_KNOWN_OUTPUT * self.outputs.len() as f64
                } else {
                    NEW_STEP_WEIGHT
                };
                self.add_seed(&word[..=index], &outputs[..=index], weight, None);
            }
        }
        for (property_index, property) in tracker.properties.iter().enumerate() {
            let mut state = MonitorState::START;
            for length in 0..=steps.len() {
                if let Some(&(input, output)) = steps[..length].last() {
                    state = property.monitor.get_successor(state, input, output);
                }
                let distance = property.monitor.get_violation_distance(state);
                if let Some(distance) =
                    distance.filter(|&it| it < self.best_distances[property_index])
                {
                    self.best_distances[property_index] = distance;
                    self.add_seed(
                        &word[..length],
                        &outputs[..length],
                        if length == 0 {
                            PROPERTY_START_WEIGHT
                        } else {
                            PROGRESS_WEIGHT
                        },
                        Some(property_index),
                    );
                }
            }
        }
        Ok(())
    }
}
