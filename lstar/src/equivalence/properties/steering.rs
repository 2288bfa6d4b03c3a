//! Plans tests that get far into a property's monitor.
//!
//! A test follows the hypothesis to a product state. From there it assumes that the hypothesis may
//! be wrong, and sends the inputs that most likely complete a violation. The probability of an
//! output is estimated from how often its input produces it anywhere in the hypothesis.

use automata_core::analysis::properties::{MonitorState, ProductSearch, PropertyMonitor};
use automata_core::{Machine, Symbol};
use rand::RngExt;
use rand_pcg::Pcg64Mcg;

use crate::structures::observation_tree::Input;

/// The number of tests that are planned for one property and hypothesis.
const MAX_PLANNED_TESTS: usize = 500;
/// The number of first inputs that are tried from one product state.
const MAX_PLANS_PER_STATE: usize = 16;
/// Each estimate is multiplied by a random factor in this range, so that successive plans differ
/// where several inputs are about equally good.
const JITTER_RANGE: std::ops::Range<f64> = 0.8..1.0;

pub(super) struct SteeredTest {
    pub(super) word: Vec<Input>,
    /// The estimated probability of a violation, per symbol or reset.
    pub(super) priority: f64,
}

/// The first step of a shortest path from a monitor state to a violation.
#[derive(Clone, Copy)]
struct Plan {
    input: Symbol,
    /// The most likely successor that is nearer to a violation.
    successor: MonitorState,
    /// The estimated probability that the outputs complete the path.
    probability: f64,
}

/// Returns tests in ascending order of priority. `search` is that of `machine` and `monitor`.
pub(super) fn plan_tests(
    machine: &Machine,
    monitor: &PropertyMonitor,
    search: &ProductSearch,
    rng: &mut Pcg64Mcg,
) -> Vec<SteeredTest> {
    let steps = machine
        .iter_transitions()
        .map(|(_, step)| (step.input, step.output));
    let plans = PlanTable::new(monitor, machine.get_inputs().len(), steps, rng);
    let mut candidates = Vec::new();
    let keep_best = |candidates: &mut Vec<(f64, usize, Plan)>| {
        candidates.sort_by(|a, b| b.0.total_cmp(&a.0));
        candidates.truncate(MAX_PLANNED_TESTS);
    };
    for (index, (state, depth)) in search.iter_states().enumerate() {
        let distance = monitor.get_violation_distance(state).unwrap_or(0);
        let cost = (1 + depth + distance as usize) as f64;
        let state_plans = plans.0[state.as_index()].iter();
        candidates.extend(state_plans.map(|&plan| (plan.probability / cost, index, plan)));
        if candidates.len() > 8 * MAX_PLANNED_TESTS {
            keep_best(&mut candidates);
        }
    }
    keep_best(&mut candidates);
    let build_test = |(priority, index, first): (f64, usize, Plan)| {
        let prefix = search.build_access_sequence(index).into_iter();
        SteeredTest {
            word: prefix
                .map(Symbol::as_index)
                .chain(plans.build_suffix(first))
                .collect(),
            priority,
        }
    };
    candidates.into_iter().rev().map(build_test).collect()
}

/// The plans of each monitor state, the most likely first.
pub(super) struct PlanTable(Vec<Vec<Plan>>);

impl PlanTable {
    /// Plans with the output probabilities of the known (input, output) `steps`.
    pub(super) fn new(
        monitor: &PropertyMonitor,
        input_count: usize,
        steps: impl Iterator<Item = (Symbol, Symbol)>,
        rng: &mut Pcg64Mcg,
    ) -> Self {
        let class_probabilities = estimate_class_probabilities(monitor, input_count, steps);
        Self(compute_plans(monitor, &class_probabilities, rng))
    }

    /// Iterates over words that may lead from `state` to a violation, the most likely first.
    pub(super) fn iter_suffixes(&self, state: MonitorState) -> impl Iterator<Item = Vec<Input>> {
        self.0[state.as_index()]
            .iter()
            .map(|&first| self.build_suffix(first))
    }

    fn build_suffix(&self, first: Plan) -> Vec<Input> {
        let get_next = |plan: &Plan| self.0[plan.successor.as_index()].first().copied();
        let plans = std::iter::successors(Some(first), get_next);
        plans.map(|plan| plan.input.as_index()).collect()
    }
}

fn compute_plans(
    monitor: &PropertyMonitor,
    class_probabilities: &[Vec<f64>],
    rng: &mut Pcg64Mcg,
) -> Vec<Vec<Plan>> {
    let states = (0..monitor.get_state_count() as u32).map(MonitorState);
    let mut states: Vec<(u32, MonitorState)> = states
        .filter_map(|state| Some((monitor.get_violation_distance(state)?, state)))
        .collect();
    states.sort_unstable();
    let mut plans: Vec<Vec<Plan>> = vec![Vec::new(); monitor.get_state_count()];
    for (distance, state) in states {
        let mut state_plans = Vec::new();
        for (input, probabilities) in (0..).map(Symbol).zip(class_probabilities) {
            let successors = monitor.get_possible_successors(state, input).iter();
            let outcomes = successors
                .zip(probabilities)
                .filter_map(|(&successor, probability)| {
                    monitor
                        .get_violation_distance(successor)
                        .filter(|&it| it < distance)?;
                    let remainder = plans[successor.as_index()].first();
                    Some((
                        successor,
                        probability * remainder.map_or(1.0, |it| it.probability),
                    ))
                });
            if let Some((successor, _)) = outcomes.clone().max_by(|a, b| a.1.total_cmp(&b.1)) {
                let probability: f64 = outcomes.map(|(_, probability)| probability).sum();
                state_plans.push(Plan {
                    input,
                    successor,
                    probability: probability * rng.random_range(JITTER_RANGE),
                });
            }
        }
        state_plans.sort_by(|a, b| b.probability.total_cmp(&a.probability));
        state_plans.truncate(MAX_PLANS_PER_STATE);
        plans[state.as_index()] = state_plans;
    }
    plans
}

/// Returns, for each input, the probability of each output class of `monitor`. The counts of an
/// input are smoothed by one pseudo-observation, distributed like the outputs of all inputs.
fn estimate_class_probabilities(
    monitor: &PropertyMonitor,
    input_count: usize,
    steps: impl Iterator<Item = (Symbol, Symbol)>,
) -> Vec<Vec<f64>> {
    let class_count = monitor
        .get_possible_successors(MonitorState::START, Symbol(0))
        .len();
    let mut counts = vec![vec![0.0; class_count]; input_count];
    let mut total_counts = vec![1.0; class_count];
    for (input, output) in steps {
        let class = monitor.get_output_class(output);
        counts[input.as_index()][class] += 1.0;
        total_counts[class] += 1.0;
    }
    let transition_count: f64 = total_counts.iter().sum();
    for row in &mut counts {
        let observation_count = row.iter().sum::<f64>() + 1.0;
        for (count, total_count) in row.iter_mut().zip(&total_counts) {
            *count = (*count + total_count / transition_count) / observation_count;
        }
    }
    counts
}
