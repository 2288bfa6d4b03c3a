//! Statistical conformance testing of a system against a stochastic model.

use automata_core::analysis::{ConformanceMonitor, StochasticConformance};
use automata_core::stochastic::{StochasticMachine, StochasticModel};
use automata_core::{Observer, Progress, StateId, Symbol};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;
use serde::Serialize;

use super::sampler::Sampler;
use crate::membership::InstancePool;
use crate::structures::observation_tree::{Input, ObservationTree, Output};
use crate::structures::query::{Query, QueryRun, WordQuery};
use crate::{Config, Cost, Error, QueryStatistics, Target, describe_cost};

/// The default budget for each state and input, in symbols and resets. Four times as much detects
/// differences of half the size.
const DEFAULT_COST_PER_DISTRIBUTION: u64 = 1000;
const MIN_DEFAULT_COST: u64 = 10_000;
const MAX_DEFAULT_COST: u64 = 2_000_000;
/// The number of inputs that a run has in addition to twice the depth of its goal.
const EXTRA_RUN_LENGTH: usize = 10;
/// The minimum number of runs that are planned together.
const MIN_BATCH_SIZE: usize = 64;

/// The result of [`check_stochastic_conformance`]. It serialises as the output of
/// `check --exec --json`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct StochasticConformanceReport {
    /// The verdict.
    #[serde(flatten)]
    pub conformance: StochasticConformance,
    /// `false` if the observer cancelled the test.
    pub finished: bool,
    /// The number of inputs sent.
    pub symbols: u64,
    /// The number of resets sent.
    pub resets: u64,
}

impl StochasticConformanceReport {
    /// Formats the verdict and the cost as lines of text.
    pub fn format_text(&self) -> String {
        let mut statistics = QueryStatistics::default();
        (statistics.cost.symbols, statistics.cost.resets) = (self.symbols, self.resets);
        self.conformance.format_text() + &describe_cost(&statistics) + "\n"
    }
}

/// Samples `target` until its outputs differ significantly from `model`, or the budget is spent.
///
/// Of `config` it reads the seed, the words to try and the budget.
pub fn check_stochastic_conformance(
    model: &StochasticModel,
    target: Target<'_>,
    config: &Config,
    observer: &mut dyn Observer,
) -> Result<StochasticConformanceReport, Error> {
    let (machine, target) = (&model.machine, target.open_target()?);
    let mut sampler = Sampler {
        pool: InstancePool::new(target.instances),
        names: target.names,
        journal: None,
        cost: Cost::default(),
    };
    let plan = TestPlan::new(machine, &sampler)?;
    let mut monitor = ConformanceMonitor::new(model);
    let words = config
        .tries
        .iter()
        .map(|word| sampler.names.parse_word(word));
    let words: Vec<_> = words.collect::<Result<_, _>>()?;
    let runs = sampler.sample_runs(words.iter().map(|word| WordQuery(word)).collect(), observer)?;
    record_runs(&mut monitor, &sampler, &runs);

    // Each state and input, with the number of runs that have had it as their goal.
    let distributions = machine.iter_distributions();
    let mut goals: Vec<_> = distributions
        .map(|(state, it)| (state, it[0].input, 0_u64))
        .collect();
    let default_budget = DEFAULT_COST_PER_DISTRIBUTION * goals.len() as u64;
    let budget =
        (config.budget).unwrap_or(default_budget.clamp(MIN_DEFAULT_COST, MAX_DEFAULT_COST));
    let batch_size = MIN_BATCH_SIZE.max(goals.len() / 8);
    let mut rng = Pcg64Mcg::seed_from_u64(config.seed);
    while !monitor.has_failed() && !observer.is_cancelled() {
        // Counting attempts keeps a state that is rarely reached from taking the whole budget.
        goals.sort_by_cached_key(|&(state, input, attempt_count)| {
            monitor.get_sample_size(state, input) + attempt_count
        });
        let mut remaining_cost = budget.saturating_sub(sampler.cost.get_total());
        let (mut queries, goal_count) = (Vec::new(), goals.len().div_ceil(4));
        for index in (0..goal_count).cycle().take(batch_size) {
            let (state, input, attempt_count) = &mut goals[index];
            let mut query = plan.create_query(*state, *input, rng.next_u64());
            let mut lengths = (1..=query.remaining_length).rev();
            let Some(length) = lengths.find(|&it| sampler.compute_run_cost(it) <= remaining_cost)
            else {
                break;
            };
            query.remaining_length = length;
            remaining_cost -= sampler.compute_run_cost(length);
            *attempt_count += 1;
            queries.push(query);
        }
        if queries.is_empty() {
            break;
        }
        let runs = sampler.sample_runs(queries, observer)?;
        record_runs(&mut monitor, &sampler, &runs);
        observer.on_progress(Progress::Querying {
            state_count: machine.state_count(),
            cost: sampler.cost.get_total(),
            cost_since_change: sampler.cost.get_total(),
            time_left: None,
        });
    }
    let finished = !observer.is_cancelled();
    if finished {
        sampler
            .pool
            .verify_answers()
            .map_err(Error::InvalidAnswers)?;
    }
    Ok(StochasticConformanceReport {
        conformance: monitor.into_result(),
        finished,
        symbols: sampler.cost.symbols,
        resets: sampler.cost.resets,
    })
}

fn record_runs(monitor: &mut ConformanceMonitor<'_>, sampler: &Sampler<'_>, runs: &[QueryRun]) {
    let (names, outputs) = (&sampler.names, sampler.names.lock_outputs());
    for run in runs {
        let steps = run.inputs.iter().zip(&run.outputs[1..]);
        monitor.add_run(steps.map(|(&input, &output)| {
            (
                names.get_input_name(input),
                outputs.get_name(Symbol(output)),
            )
        }));
    }
}

/// The shortest paths of a machine, and the mapping between its symbols and a target's.
struct TestPlan<'m> {
    machine: &'m StochasticMachine,
    /// The target's input for each input of the machine.
    target_inputs: Vec<Input>,
    /// The machine's symbol for each output of the target, up to the last that the machine has.
    output_symbols: Vec<Option<Symbol>>,
    /// For each state but the start state, the last step of a shortest path to it.
    predecessors: Vec<Option<(StateId, Symbol)>>,
}

impl<'m> TestPlan<'m> {
    fn new(machine: &'m StochasticMachine, sampler: &Sampler<'_>) -> Result<TestPlan<'m>, Error> {
        let mut predecessors = vec![None; machine.state_count()];
        // The states are numbered in breadth-first order.
        for (source, it) in machine
            .iter_transitions()
            .filter(|(_, it)| it.target != StateId::START)
        {
            predecessors[it.target.as_index()].get_or_insert((source, it.input));
        }
        let inputs: Vec<_> = machine
            .get_inputs()
            .iter_names()
            .map(str::to_owned)
            .collect();
        let mut outputs = sampler.names.lock_outputs();
        machine.get_outputs().intern_into(&mut outputs);
        Ok(TestPlan {
            machine,
            target_inputs: sampler.names.parse_word(&inputs)?,
            output_symbols: outputs.build_symbol_map(machine.get_outputs()),
            predecessors,
        })
    }

    fn create_query(&self, state: StateId, input: Symbol, seed: u64) -> GoalQuery<'_> {
        let path = std::iter::successors(Some((state, input)), |step| {
            self.predecessors[step.0.as_index()]
        });
        let path: Vec<_> = path.collect();
        GoalQuery {
            plan: self,
            rng: Pcg64Mcg::seed_from_u64(seed),
            remaining_length: 2 * path.len() + EXTRA_RUN_LENGTH,
            path,
            state: StateId::START,
            last_input: None,
        }
    }
}

/// A run that follows a shortest path to one state and input whenever it is on that path, and
/// otherwise takes random inputs. It ends at an output that the machine lacks.
#[derive(Clone)]
struct GoalQuery<'p> {
    plan: &'p TestPlan<'p>,
    rng: Pcg64Mcg,
    /// The steps from the goal back to the start state; empty once the goal is reached.
    path: Vec<(StateId, Symbol)>,
    state: StateId,
    last_input: Option<Symbol>,
    remaining_length: usize,
}

impl Query for GoalQuery<'_> {
    fn choose_next_input(&mut self, _: &ObservationTree, last_output: Output) -> Option<Input> {
        let machine = self.plan.machine;
        if let Some(input) = self.last_input {
            let output = (*self.plan.output_symbols.get(last_output as usize)?)?;
            self.state = machine.get_transition(self.state, input, output)?.target;
        }
        self.remaining_length = self.remaining_length.checked_sub(1)?;
        // A predecessor has a lower id, so `path` is in descending order.
        let input = match self.path.binary_search_by(|step| self.state.cmp(&step.0)) {
            Ok(0) => std::mem::take(&mut self.path)[0].1,
            Ok(index) => self.path[index].1,
            Err(_) => machine.get_row(self.state).choose(&mut self.rng)?.input,
        };
        self.last_input = Some(input);
        Some(self.plan.target_inputs[input.as_index()])
    }
}
