//! Steers runs toward the states and inputs whose estimates gain most from another sample.

use automata_core::stochastic::StochasticMachine;
use automata_core::{StateId, Symbol};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use super::precision::{compute_required_counts, iter_pairs};
use crate::structures::observation_tree::{Input, ObservationTree, Output};
use crate::structures::query::{Query, QueryRun};
use crate::structures::symbol_table::SymbolTable;

/// The length of the random runs that define how often a state is visited in typical use.
const TYPICAL_RUN_LENGTH: usize = 20;
/// The weight of all states alike, relative to that of typical use. It keeps rare states sampled.
const UNIFORM_STATE_WEIGHT: f64 = 1.0;
/// The weight of the error from unseen outputs and wrong targets, relative to the estimation error.
const UNSEEN_OUTPUT_WEIGHT: f64 = 2.0;
/// A run ends this many inputs beyond the depth of its deepest state. Merging needs the evidence near
/// the root of the tree, so long runs are wasteful.
const SUFFIX_LENGTH: usize = 8;
/// The share of inputs that are random, so that runs also expose wrong merges.
const RANDOM_SHARE: f64 = 0.4;
/// The share of runs that go directly to a rewarding pair, and their share of random inputs until then.
const DIRECT_RUN_SHARE: f64 = 0.25;
const DIRECT_RANDOM_SHARE: f64 = 0.1;
/// The share of random inputs, the discount per step and the number of sweeps of value iteration.
const PLANNED_RANDOM_SHARE: f64 = 0.2;
const DISCOUNT: f64 = 0.85;
const SWEEP_COUNT: usize = 6;

/// What the runs are to achieve.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Objective {
    /// The smallest expected error of the next output's distribution, within a budget.
    MinimalError,
    /// The sample sizes of the default stopping rule.
    RequiredCounts,
}

/// A hypothesis with a policy for sampling it. Tables of pairs are in the order of [`iter_pairs`].
pub(super) struct Planner {
    pub(super) machine: StochasticMachine,
    /// The machine's symbol for each input and output of the target.
    input_symbols: Vec<Option<Symbol>>,
    output_symbols: Vec<Option<Symbol>>,
    /// The target's input for each input of the machine.
    target_inputs: Vec<Input>,
    /// The length of a shortest path to each state.
    depths: Vec<usize>,
    /// The share of the steps of typical runs that start in each state.
    visit_shares: Vec<f64>,
    /// For each pair, the expected total variation error of an estimate from one sample.
    deviations: Vec<f64>,
    /// For each pair, the sample size that the objective requires, if it requires any.
    required_counts: Option<Vec<f64>>,
    /// For each pair, its samples, including those since the hypothesis was built.
    counts: Vec<f64>,
    /// For each state, the expected discounted reward of a run from there.
    values: Vec<f64>,
    /// For each state, the best input, and whether it is best because of its own reward.
    policy: Vec<(Symbol, bool)>,
}

impl Planner {
    pub(super) fn new(
        machine: StochasticMachine,
        names: &SymbolTable,
        objective: Objective,
    ) -> Planner {
        let mut depths = vec![usize::MAX; machine.state_count()];
        depths[0] = 0;
        // The states are numbered in breadth-first order.
        for (source, it) in machine.iter_transitions() {
            depths[it.target.as_index()] =
                depths[it.target.as_index()].min(depths[source.as_index()] + 1);
        }
        let deviations = iter_pairs(&machine).map(|(state, input)| {
            let distribution = machine.get_distribution(state, input).iter();
            distribution
                .map(|it| (it.probability * (1.0 - it.probability)).sqrt() / 2.0)
                .sum()
        });
        let counts = iter_pairs(&machine)
            .map(|(state, input)| machine.count_observations(state, input) as f64);
        let target_inputs = machine.get_inputs().build_symbol_map(&names.inputs);
        Planner {
            input_symbols: names.inputs.build_symbol_map(machine.get_inputs()),
            output_symbols: names.lock_outputs().build_symbol_map(machine.get_outputs()),
            target_inputs: target_inputs
                .into_iter()
                .flatten()
                .map(Symbol::as_index)
                .collect(),
            depths,
            visit_shares: compute_visit_shares(&machine),
            deviations: deviations.collect(),
            required_counts: (objective == Objective::RequiredCounts)
                .then(|| compute_required_counts(&machine)),
            counts: counts.collect(),
            values: vec![0.0; machine.state_count()],
            policy: vec![(Symbol(0), true); machine.state_count()],
            machine,
        }
    }

    /// The length of a shortest path to the deepest state.
    pub(super) fn get_max_depth(&self) -> usize {
        self.depths[self.depths.len() - 1]
    }

    /// The maximum number of inputs of a steered run.
    pub(super) fn get_max_run_length(&self) -> usize {
        self.get_max_depth() + SUFFIX_LENGTH
    }

    /// Whether the objective has sample sizes, and every pair has reached its own.
    pub(super) fn has_required_counts(&self) -> bool {
        let required_counts = self.required_counts.as_ref();
        required_counts
            .is_some_and(|required| self.counts.iter().zip(required).all(|(a, b)| a >= b))
    }

    fn find_successor(&self, state: StateId, input: Symbol, output: Output) -> Option<StateId> {
        let output = (*self.output_symbols.get(output as usize)?)?;
        Some(self.machine.get_transition(state, input, output)?.target)
    }

    /// The steps of `run` with their source states, up to the first that the hypothesis lacks.
    pub(super) fn iter_steps(
        &self,
        run: &QueryRun,
    ) -> impl Iterator<Item = (StateId, Symbol, Output)> {
        let steps = run.inputs.iter().zip(&run.outputs[1..]);
        steps.scan(Some(StateId::START), |next_state, (&input, &output)| {
            let (state, input) = ((*next_state)?, self.input_symbols[input]?);
            *next_state = self.find_successor(state, input, output);
            Some((state, input, output))
        })
    }

    /// Adds the steps of `run` to the sample sizes.
    pub(super) fn count_run(&mut self, run: &QueryRun) {
        let mut counts = std::mem::take(&mut self.counts);
        for (state, input, _) in self.iter_steps(run) {
            counts[state.as_index() * self.target_inputs.len() + input.as_index()] += 1.0;
        }
        self.counts = counts;
    }

    /// The gain from one more sample of the pair at `index`.
    fn compute_reward(&self, index: usize) -> f64 {
        let count = self.counts[index] + 1.0;
        if let Some(required_counts) = &self.required_counts {
            // The small constant spreads the runs evenly once every pair has its samples.
            return (1.0 - self.counts[index] / required_counts[index].max(1.0)).max(0.0)
                + 1e-3 / count;
        }
        let state_count = self.values.len() as f64;
        let weight = self.visit_shares[index / self.target_inputs.len()]
            + UNIFORM_STATE_WEIGHT / state_count;
        // The derivatives of the estimation error, and of the error from unseen outputs.
        weight * (self.deviations[index] / count.sqrt() + UNSEEN_OUTPUT_WEIGHT / count) / count
    }

    /// Recomputes the policy from the current sample sizes, by value iteration.
    pub(super) fn update_policy(&mut self) {
        let input_count = self.target_inputs.len();
        let rewards: Vec<f64> = (0..self.counts.len())
            .map(|index| self.compute_reward(index))
            .collect();
        let mut gains = vec![0.0; input_count];
        self.values.fill(0.0);
        // Sweeping from the deepest state propagates a reward to the start state in one pass.
        for _ in 0..SWEEP_COUNT {
            for index in (0..self.values.len()).rev() {
                let rewards = &rewards[index * input_count..][..input_count];
                gains.copy_from_slice(rewards);
                for it in self.machine.get_row(StateId(index as u32)) {
                    gains[it.input.as_index()] +=
                        DISCOUNT * it.probability * self.values[it.target.as_index()];
                }
                let best =
                    (0..input_count).fold(
                        0,
                        |best, it| if gains[it] > gains[best] { it } else { best },
                    );
                let mean_gain = gains.iter().sum::<f64>() / input_count as f64;
                self.values[index] =
                    (1.0 - PLANNED_RANDOM_SHARE) * gains[best] + PLANNED_RANDOM_SHARE * mean_gain;
                self.policy[index] = (
                    Symbol(best as u32),
                    rewards[best] >= (1.0 - DISCOUNT) * gains[best],
                );
            }
        }
    }

    /// Creates a run of at most `max_length` inputs that follows the policy.
    pub(super) fn create_query(&self, seed: u64, max_length: usize) -> SteeredQuery<'_> {
        let mut rng = Pcg64Mcg::seed_from_u64(seed);
        SteeredQuery {
            planner: self,
            is_direct: rng.random_bool(DIRECT_RUN_SHARE),
            rng,
            state: Some(StateId::START),
            last_input: None,
            length: 0,
            planned_length: SUFFIX_LENGTH,
            max_length,
        }
    }
}

fn compute_visit_shares(machine: &StochasticMachine) -> Vec<f64> {
    let mut shares = vec![0.0; machine.state_count()];
    let mut current = shares.clone();
    current[0] = 1.0 / TYPICAL_RUN_LENGTH as f64;
    for _ in 0..TYPICAL_RUN_LENGTH {
        let mut next = vec![0.0; current.len()];
        for (source, it) in machine.iter_transitions() {
            next[it.target.as_index()] +=
                current[source.as_index()] * it.probability / machine.get_inputs().len() as f64;
        }
        shares
            .iter_mut()
            .zip(current)
            .for_each(|(share, it)| *share += it);
        current = next;
    }
    shares
}

/// One run that mixes the policy's inputs with random ones.
#[derive(Clone)]
pub(super) struct SteeredQuery<'p> {
    planner: &'p Planner,
    rng: Pcg64Mcg,
    /// `None` after an output that the hypothesis lacks.
    state: Option<StateId>,
    last_input: Option<Symbol>,
    /// Whether random inputs are rare until a rewarding pair, so that deep states are reached.
    is_direct: bool,
    length: usize,
    planned_length: usize,
    max_length: usize,
}

impl Query for SteeredQuery<'_> {
    fn choose_next_input(&mut self, _: &ObservationTree, last_output: Output) -> Option<Input> {
        let planner = self.planner;
        if let Some((state, input)) = self.state.zip(self.last_input) {
            self.state = planner.find_successor(state, input, last_output);
            let depth = self
                .state
                .map_or(self.length, |state| planner.depths[state.as_index()]);
            self.planned_length = self.planned_length.max(depth + SUFFIX_LENGTH);
        }
        if self.length >= self.planned_length.min(self.max_length) {
            return None;
        }
        let random_share = if self.is_direct {
            DIRECT_RANDOM_SHARE
        } else {
            RANDOM_SHARE
        };
        let input = match self.state {
            Some(state) if !self.rng.random_bool(random_share) => {
                let (input, is_rewarding) = planner.policy[state.as_index()];
                self.is_direct &= !is_rewarding;
                input
            }
            _ => Symbol(self.rng.random_range(0..planner.target_inputs.len() as u32)),
        };
        (self.last_input, self.length) = (Some(input), self.length + 1);
        Some(planner.target_inputs[input.as_index()])
    }
}
