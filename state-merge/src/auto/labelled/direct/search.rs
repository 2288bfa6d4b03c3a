//! Simulated annealing with restarts over class machines, on growing subsets of the words.

use fearless_simd::Level;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;
use rayon::prelude::*;

use super::super::metropolis::should_accept;
use super::super::parameters::MIN_IMPROVEMENT_NATS;
use super::batch::{ClassColumns, LabelCounts, LabelledWord, WordBatch};
use super::class_machine::ClassMachine;
use super::cost::CostModel;
use super::moves::propose_neighbour;
use super::parameters::{
    CHAINS_PER_ROUND, FINAL_TEMPERATURE, FIRST_STAGE_WORD_COUNT, INITIAL_MODEL_WEIGHTS,
    INITIAL_TEMPERATURES, MAX_STALLED_ROUNDS, MIN_COST_SEPARATION, POPULATION_SIZE,
    RESTART_PROBABILITY, STAGE_GROWTH_FACTOR, STAGE_WORK, STEP_OVERHEAD_COLUMNS, STEPS_PER_CHAIN,
};

/// A machine with its description length on some of the words.
#[derive(Clone)]
pub(super) struct ScoredMachine {
    pub(super) machine: ClassMachine,
    pub(super) label_counts: LabelCounts,
    pub(super) model_cost: f64,
    pub(super) label_cost: f64,
}

impl ScoredMachine {
    pub(super) fn compute_cost(&self) -> f64 {
        self.model_cost + self.label_cost
    }

    /// A state accepts if most of the words that end in it are positive.
    pub(super) fn is_accepting(&self, state: u8) -> bool {
        let [negative_count, positive_count] = self.label_counts[usize::from(state)];
        positive_count > negative_count
    }

    /// The numbers of misclassified negative and positive words.
    pub(super) fn count_errors(&self) -> [u32; 2] {
        let mut error_counts = [0; 2];
        for (state, counts) in (0..).zip(&self.label_counts) {
            let wrong_label = usize::from(!self.is_accepting(state));
            error_counts[wrong_label] += counts[wrong_label];
        }
        error_counts
    }
}

/// The words of one stage of the search.
struct Stage<'a> {
    batch: WordBatch,
    cost_model: &'a CostModel,
    /// The number of words, relative to [`FIRST_STAGE_WORD_COUNT`].
    size_ratio: f64,
}

impl Stage<'_> {
    fn score_machine(&self, machine: ClassMachine, columns: &ClassColumns) -> ScoredMachine {
        let label_counts = self.batch.count_labels(&machine, columns);
        ScoredMachine {
            model_cost: self.cost_model.compute_model_cost(&machine),
            label_cost: self
                .cost_model
                .compute_label_cost(&label_counts, machine.rows.len()),
            label_counts,
            machine,
        }
    }

    fn map_and_score(&self, machine: ClassMachine, columns: &mut ClassColumns) -> ScoredMachine {
        self.batch.map_classes(&machine, columns);
        self.score_machine(machine, columns)
    }

    /// Anneals from `start`. The model's weight in the cost starts at a random value and rises to
    /// 1, so that the chain can pass through machines that are too large.
    fn run_chain(&self, start: ClassMachine, rng: &mut Pcg64Mcg) -> ScoredMachine {
        let (mut columns, mut trial_columns) = (ClassColumns::default(), ClassColumns::default());
        let mut current = self.map_and_score(start, &mut columns);
        let mut best = current.clone();
        let initial_weight = rng.random_range(INITIAL_MODEL_WEIGHTS);
        let initial_temperature = rng.random_range(INITIAL_TEMPERATURES);
        for step in 0..STEPS_PER_CHAIN {
            let progress = step as f64 / STEPS_PER_CHAIN as f64;
            let model_weight = initial_weight + (1.0 - initial_weight) * progress.powi(4);
            let temperature =
                initial_temperature + (FINAL_TEMPERATURE - initial_temperature) * progress;
            let Some(machine) = propose_neighbour(&current.machine, rng) else {
                continue;
            };
            if machine == current.machine {
                continue;
            }
            let has_same_classes = machine.classes == current.machine.classes;
            let trial = if has_same_classes {
                self.score_machine(machine, &columns)
            } else {
                self.map_and_score(machine, &mut trial_columns)
            };
            let increase = trial.label_cost - current.label_cost
                + model_weight * (trial.model_cost - current.model_cost);
            if should_accept(increase, temperature, rng) {
                if !has_same_classes {
                    std::mem::swap(&mut columns, &mut trial_columns);
                }
                current = trial;
                if current.compute_cost() < best.compute_cost() {
                    best = current.clone();
                }
            }
        }
        best
    }

    /// Runs rounds of chains, and returns the best distinct machines in ascending order of cost.
    fn run_rounds(
        &self,
        machines: Vec<ClassMachine>,
        rng: &mut Pcg64Mcg,
        should_stop: &dyn Fn() -> bool,
    ) -> Vec<ScoredMachine> {
        let score = |machine| self.map_and_score(machine, &mut ClassColumns::default());
        let mut population: Vec<ScoredMachine> = machines.into_iter().map(score).collect();
        select_survivors(&mut population);
        // Few words support only very small machines, which a short search finds.
        let work = STAGE_WORK * self.size_ratio.min(1.0).powi(2);
        let round_count = work as usize / (self.batch.get_column_count() + STEP_OVERHEAD_COLUMNS);
        let restart_probability = RESTART_PROBABILITY / self.size_ratio.max(1.0);
        let mut stalled_rounds = 0;
        for _ in 0..round_count {
            let is_solved =
                population[0].count_errors() == [0, 0] && stalled_rounds >= MAX_STALLED_ROUNDS;
            if is_solved || should_stop() {
                break;
            }
            let previous_cost = population[0].compute_cost();
            let starts: [(ClassMachine, Pcg64Mcg); CHAINS_PER_ROUND] = std::array::from_fn(|_| {
                let rank = (rng.random::<f64>().powi(2) * population.len() as f64) as usize;
                let mut machine = population[rank].machine.clone();
                if rng.random_bool(restart_probability) {
                    machine = ClassMachine::new(machine.classes.len());
                }
                (machine, Pcg64Mcg::from_rng(rng))
            });
            population.par_extend(
                starts
                    .into_par_iter()
                    .map(|(start, mut rng)| self.run_chain(start, &mut rng)),
            );
            select_survivors(&mut population);
            let has_improved = population[0].compute_cost() < previous_cost - MIN_IMPROVEMENT_NATS;
            stalled_rounds = if has_improved { 0 } else { stalled_rounds + 1 };
        }
        population
    }
}

fn select_survivors(population: &mut Vec<ScoredMachine>) {
    population.sort_by(|a, b| a.compute_cost().total_cmp(&b.compute_cost()));
    population.dedup_by(|a, b| a.compute_cost() - b.compute_cost() < MIN_COST_SEPARATION);
    population.truncate(POPULATION_SIZE);
}

/// Returns the machine with the shortest description of `words` that the search finds.
pub(super) fn search_machines(
    words: &mut [LabelledWord],
    symbol_count: usize,
    seed: u64,
    should_stop: &dyn Fn() -> bool,
) -> ScoredMachine {
    let rng = &mut Pcg64Mcg::seed_from_u64(seed);
    // Sorting first makes the result independent of the order of the input.
    words.sort_unstable();
    words.shuffle(rng);
    let cost_model = &CostModel::new(words.len());
    let mut machines = vec![ClassMachine::new(symbol_count)];
    let mut word_count = FIRST_STAGE_WORD_COUNT;
    loop {
        let is_last_stage = word_count * 2 > words.len();
        let stage_words = if is_last_stage {
            &*words
        } else {
            &words[..word_count]
        };
        let stage = Stage {
            batch: WordBatch::new(stage_words, Level::new()),
            cost_model,
            size_ratio: stage_words.len() as f64 / FIRST_STAGE_WORD_COUNT as f64,
        };
        let mut population = stage.run_rounds(machines, rng, should_stop);
        if is_last_stage {
            return population.swap_remove(0);
        }
        machines = population
            .into_iter()
            .map(|scored| scored.machine)
            .collect();
        word_count *= STAGE_GROWTH_FACTOR;
    }
}
