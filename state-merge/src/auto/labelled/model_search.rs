//! The search for the minimum description length under one likelihood model.

use automata_core::Progress;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use super::annealing::AnnealingChain;
use super::beam::Beam;
use super::budget::SearchBudget;
use super::candidate::{Candidate, compute_structure_cost};
use super::parameters::{
    BEAM_STOP_STATE_FRACTION, CONVERGED_MAX_COST_RATIO, EPOCH_COUNT, GREEDY_BLUE_CANDIDATE_COUNT,
    HARD_INSTANCE_COST_RATIO, INITIAL_TEMPERATURE, MAX_STALLED_STEPS_PER_TRANSITION,
    MIN_IMPROVEMENT_NATS, STEP_OVERHEAD_WORK, TRANSDUCER_BLUE_CANDIDATE_COUNT,
    TRANSDUCER_WORK_LIMIT, WALK_MODEL_SIZE_FACTOR,
};
use super::prior::SizePrior;
use super::problem::SearchProblem;
use super::replay::replay_decisions;
use crate::engine::{RedCore, Worker, compute_worker_count, distribute_jobs};
use crate::error::Error;
use crate::explain::StepEmitter;
use crate::scores::Likelihood;

/// The object-safe interface of a [`LikelihoodSearch`], independent of its likelihood model.
pub(super) trait ModelSearch {
    fn get_best_candidate(&self) -> &Candidate;
    /// The nats by which the best machine shortens the description of the sample.
    fn compute_gain(&self) -> f64;
    fn uses_walk_model(&self) -> bool;
    /// Makes `red_core`, which must be consistent with the sample, the best machine if it is better.
    fn add_candidate(&mut self, red_core: &RedCore);
    /// Searches for a better machine from the prefix tree, with a beam of `width` entries.
    fn run_beam_search(&mut self, width: usize, budget: &mut SearchBudget<'_>);
    /// Searches the neighbourhood of the best machine, for at most about `work` joins.
    fn run_local_search(&mut self, work: u64, budget: &mut SearchBudget<'_>);
    /// Emits the decisions that lead to the best machine.
    fn emit_steps(&self, emitter: &mut StepEmitter<'_>);

    /// Returns the machine's description length as a fraction of the nats that it explains. Near or
    /// above 1, the machine does not compress the sample.
    fn compute_model_cost_ratio(&self) -> f64 {
        let model_cost = compute_structure_cost(&self.get_best_candidate().red_core)
            + self.get_best_candidate().red_core.get_state_count() as f64;
        model_cost / (model_cost + self.compute_gain()).max(f64::MIN_POSITIVE)
    }
}

pub(super) struct LikelihoodSearch<M> {
    problem: SearchProblem<M>,
    best: Candidate,
    /// The description length under the null model, at which the gain is zero.
    baseline_cost: f64,
    /// The information in the sample's labels or outputs, in nats.
    label_information: f64,
    workers: Vec<Worker>,
    rng: Pcg64Mcg,
}

impl<M: Likelihood> LikelihoodSearch<M> {
    /// Starts from the greedy machine, whose construction only cancellation can interrupt.
    pub(super) fn new(
        problem: SearchProblem<M>,
        (baseline_cost, label_information): (f64, f64),
        seed: u64,
        budget: &mut SearchBudget<'_>,
    ) -> Result<Self, Error> {
        let mut worker = Worker::new(problem.tree.clone());
        let mut learn_greedily = |blue_candidate_count: usize, max_states: usize, max_work: u64| {
            let should_stop = |worker: &Worker, blue| {
                let red = worker.hypothesis.get_red_states().len();
                budget.observer.on_progress(Progress::Merging {
                    red_count: red,
                    blue_count: blue,
                });
                let exceeds_limits = red > max_states || worker.get_work() > max_work;
                budget.observer.is_cancelled() || exceeds_limits
            };
            let candidate =
                problem.complete_greedily(&mut worker, blue_candidate_count, |_| 0.0, should_stop);
            if candidate.is_none() {
                worker.hypothesis.reset_to(&problem.tree);
            }
            candidate
        };
        let max_work =
            TRANSDUCER_WORK_LIMIT.0 + TRANSDUCER_WORK_LIMIT.1 * problem.tree.len() as u64;
        let transducer_candidate = problem.has_outputs.then(|| {
            learn_greedily(
                TRANSDUCER_BLUE_CANDIDATE_COUNT,
                TRANSDUCER_BLUE_CANDIDATE_COUNT,
                max_work,
            )
        });
        let blue_candidate_count = if SearchProblem::<M>::USES_WALK_MODEL {
            GREEDY_BLUE_CANDIDATE_COUNT
        } else {
            1
        };
        let best = transducer_candidate
            .flatten()
            .or_else(|| learn_greedily(blue_candidate_count, usize::MAX, u64::MAX));
        let best = best.ok_or(Error::Cancelled)?;
        budget.record_work(worker.get_work(), 1, best.red_core.get_state_count());
        let rng = Pcg64Mcg::seed_from_u64(seed);
        Ok(Self {
            problem,
            best,
            baseline_cost,
            label_information,
            workers: vec![worker],
            rng,
        })
    }

    /// Estimates the target's state count from the sample, for the beam's prior.
    fn estimate_target_size(&self) -> f64 {
        let red_core = &self.best.red_core;
        let state_count = red_core.get_state_count() as f64;
        if SearchProblem::<M>::USES_WALK_MODEL {
            return WALK_MODEL_SIZE_FACTOR * state_count + 2.0;
        }
        let extra_transitions_per_state =
            (red_core.transitions.len() as f64 / state_count - 1.0).max(0.5);
        let compute_model_cost =
            |states: f64| states * (extra_transitions_per_state * states.ln() + 1.7);
        let sizes = (2..=red_core.get_state_count()).map(|states| states as f64);
        let feasible_sizes = sizes.take_while(|&states| {
            compute_model_cost(states) < HARD_INSTANCE_COST_RATIO * self.label_information
        });
        // A fifth of a random machine's states cannot be reached.
        1.25 * feasible_sizes.last().unwrap_or(2.0) + 2.0
    }

    /// Runs annealing chains from `start`, and keeps their result if it is the best so far.
    fn run_annealing(&mut self, mut start: Candidate, work: u64, budget: &mut SearchBudget<'_>) {
        let is_partially_correct =
            !self.uses_walk_model() && self.compute_model_cost_ratio() > CONVERGED_MAX_COST_RATIO;
        let chain_count = budget.get_chain_count();
        let worker_count = compute_worker_count(self.problem.tree.len()).min(chain_count);
        self.workers
            .resize_with(worker_count, || Worker::new(self.problem.tree.clone()));
        let max_stalled_steps =
            MAX_STALLED_STEPS_PER_TRANSITION * start.red_core.transitions.len() as u64;
        let (mut stalled_steps, work_limit) = (0, budget.get_work_done().saturating_add(work));
        for epoch in 0..EPOCH_COUNT {
            if stalled_steps >= max_stalled_steps
                || budget.get_work_done() > work_limit
                || budget.should_stop()
            {
                break;
            }
            let temperature =
                INITIAL_TEMPERATURE * (EPOCH_COUNT - epoch) as f64 / EPOCH_COUNT as f64;
            let seeds = std::iter::repeat_with(|| self.rng.random());
            let mut runs: Vec<_> = seeds
                .take(chain_count)
                .map(|seed| (AnnealingChain::new(&start, is_partially_correct, seed), 0))
                .collect();
            let (work_per_chain, problem, should_stop) = (
                work / EPOCH_COUNT / chain_count as u64,
                &self.problem,
                || budget.should_stop(),
            );
            distribute_jobs(
                &mut self.workers,
                runs.iter_mut(),
                |worker, (chain, chain_work)| {
                    let initial_work = worker.get_work();
                    while *chain_work <= work_per_chain
                        && chain.step_count < max_stalled_steps
                        && !should_stop()
                    {
                        chain.run_step(problem, worker, temperature, should_stop);
                        *chain_work = worker.get_work() - initial_work
                            + STEP_OVERHEAD_WORK * chain.step_count;
                    }
                },
            );
            let cost = start.cost;
            for (chain, chain_work) in &runs {
                start.replace_if_better(&chain.best);
                stalled_steps += chain.step_count;
                budget.record_work(
                    *chain_work,
                    chain.step_count,
                    self.best.red_core.get_state_count(),
                );
            }
            if start.cost < cost - MIN_IMPROVEMENT_NATS {
                stalled_steps = 0;
            }
        }
        self.best.replace_if_better(&start);
    }
}

impl<M: Likelihood> ModelSearch for LikelihoodSearch<M> {
    fn get_best_candidate(&self) -> &Candidate {
        &self.best
    }

    fn compute_gain(&self) -> f64 {
        self.baseline_cost - self.best.cost
    }

    fn uses_walk_model(&self) -> bool {
        SearchProblem::<M>::USES_WALK_MODEL
    }

    fn add_candidate(&mut self, red_core: &RedCore) {
        let hypothesis = &mut self.workers[0].hypothesis;
        hypothesis.reset_to(&self.problem.tree);
        replay_decisions(hypothesis, red_core, |_, _| true, |_, _| {});
        (self.best).replace_if_better(&Candidate::new(hypothesis, &self.problem.model));
    }

    fn run_beam_search(&mut self, width: usize, budget: &mut SearchBudget<'_>) {
        // Beam search is deterministic, so the prior is perturbed to make runs of equal width
        // differ.
        let expected_states = self.estimate_target_size() * self.rng.random_range(0.95..1.05);
        let initial_work = budget.get_work_done();
        let SearchProblem { tree, model, .. } = &self.problem;
        let mut beam = Beam::new(tree, model, SizePrior::with_median(expected_states), width);
        while beam.get_best_red_count().is_some_and(|red_count| {
            (red_count as f64) < BEAM_STOP_STATE_FRACTION * expected_states
        }) {
            if budget.is_overrun_exceeded() {
                return;
            }
            let work = beam.expand_level(|| budget.should_stop());
            budget.record_work(work, 0, self.best.red_core.get_state_count());
        }
        let candidate = beam.best_complete.take().or_else(|| {
            let mut worker = beam.into_best_worker();
            let initial_work = worker.get_work();
            let candidate = self.problem.complete_greedily(
                &mut worker,
                GREEDY_BLUE_CANDIDATE_COUNT,
                |_| 0.0,
                |_, _| budget.should_stop(),
            );
            budget.record_work(
                worker.get_work() - initial_work,
                1,
                self.best.red_core.get_state_count(),
            );
            candidate
        });
        let Some(candidate) = candidate else { return };
        // With labels alone, the cost gives annealing no gradient until part of the machine is
        // correct.
        if self.uses_walk_model() || candidate.cost < self.baseline_cost {
            self.run_annealing(
                candidate,
                (budget.get_work_done() - initial_work).min(budget.estimate_remaining_work()),
                budget,
            );
        } else {
            self.best.replace_if_better(&candidate);
        }
    }

    fn run_local_search(&mut self, work: u64, budget: &mut SearchBudget<'_>) {
        self.run_annealing(self.best.clone(), work, budget);
    }

    fn emit_steps(&self, emitter: &mut StepEmitter<'_>) {
        self.problem.emit_steps(&self.best.red_core, emitter);
    }
}
