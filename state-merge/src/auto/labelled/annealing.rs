//! Simulated annealing over machines: each step removes some transitions and learns them again.
//!
//! A greedy learner makes its early decisions on little evidence. Once the rest of the machine is
//! fixed, the same decisions are easy, since every trace then contributes evidence.

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use super::candidate::Candidate;
use super::metropolis::{sample_exponential, should_accept};
use super::parameters::{
    ANNEALING_BLUE_CANDIDATE_COUNT, EARLY_REVISION_PROBABILITY, MAX_STEP_WORK, PROMOTION_BIAS,
};
use super::problem::SearchProblem;
use super::replay::replay_decisions;
use crate::engine::{Decision, RedCore, Worker};
use crate::scores::Likelihood;

/// A bias, in nats, that exceeds any evidence, to force or forbid a decision.
const FORCING_BIAS_NATS: f64 = 1e9;

/// A Markov chain over machines, biased towards lower cost.
pub(super) struct AnnealingChain {
    current: Candidate,
    pub(super) best: Candidate,
    pub(super) step_count: u64,
    is_partially_correct: bool,
    rng: Pcg64Mcg,
}

impl AnnealingChain {
    pub(super) fn new(start: &Candidate, is_partially_correct: bool, seed: u64) -> Self {
        let rng = Pcg64Mcg::seed_from_u64(seed);
        Self {
            current: start.clone(),
            best: start.clone(),
            step_count: 0,
            is_partially_correct,
            rng,
        }
    }

    /// Relearns one part of the machine. A result whose cost is higher by `temperature` is accepted
    /// with probability 1/e.
    pub(super) fn run_step<M: Likelihood>(
        &mut self,
        problem: &SearchProblem<M>,
        worker: &mut Worker,
        temperature: f64,
        should_stop: impl Fn() -> bool,
    ) {
        let (red_core, rng) = (&self.current.red_core, &mut self.rng);
        let Perturbation {
            removed,
            redirected,
        } = if self.is_partially_correct && rng.random_bool(EARLY_REVISION_PROBABILITY) {
            Perturbation::near_root(red_core, rng)
        } else {
            Perturbation::new(red_core, self.step_count, rng)
        };
        self.step_count += 1;
        let mut redirected_blue = None;
        let should_keep = |transition, blue| {
            redirected_blue = redirected_blue.or((Some(transition) == redirected).then_some(blue));
            !removed[transition]
        };
        worker.hypothesis.reset_to(&problem.tree);
        let reds = replay_decisions(&mut worker.hypothesis, red_core, should_keep, |_, _| {});

        let old_target = redirected
            .and_then(|transition| reds[red_core.transitions[transition].target as usize]);
        let previous_decision = redirected_blue.map(|blue| match old_target {
            Some(red) => Decision::Merge { blue, red },
            None => Decision::Promote { blue },
        });
        let state_to_split = redirected_blue.filter(|_| rng.random_bool(0.3));
        let promotion_bias = rng.random_range(PROMOTION_BIAS);
        // With Gumbel noise, the best option is a sample in proportion to the likelihoods.
        let bias = |decision| match decision {
            _ if Some(decision) == previous_decision => -FORCING_BIAS_NATS,
            Decision::Promote { blue } if Some(blue) == state_to_split => FORCING_BIAS_NATS,
            Decision::Promote { .. } => promotion_bias - sample_exponential(rng).ln(),
            Decision::Merge { .. } => -sample_exponential(rng).ln(),
        };
        let work_limit = worker.get_work() + MAX_STEP_WORK;
        let should_stop = |worker: &Worker, _| worker.get_work() > work_limit || should_stop();
        let Some(next) =
            problem.complete_greedily(worker, ANNEALING_BLUE_CANDIDATE_COUNT, bias, should_stop)
        else {
            return;
        };
        if should_accept(next.cost - self.current.cost, temperature, &mut self.rng) {
            self.best.replace_if_better(&next);
            self.current = next;
        }
    }
}

/// The transitions that a step removes.
struct Perturbation {
    removed: Vec<bool>,
    /// The index of a removed transition that must get a different target.
    redirected: Option<usize>,
}

impl Perturbation {
    /// Redirects a transition near the root, and removes the low-count transitions. An early merge
    /// of two similar states leaves a partially correct machine, with many states that overfit the
    /// remaining traces.
    fn near_root(red_core: &RedCore, rng: &mut Pcg64Mcg) -> Self {
        let transitions = &red_core.transitions;
        let redirected = (transitions.len() as f64 * rng.random::<f64>().powi(4)) as usize;
        let [first, second] =
            [(); 2].map(|()| transitions[rng.random_range(0..transitions.len())].count);
        let removed = (0..transitions.len()).map(|transition| {
            transition == redirected || transitions[transition].count <= first.max(second)
        });
        Self {
            removed: removed.collect(),
            redirected: Some(redirected),
        }
    }

    /// Cycles through the kinds of perturbation by `step`. `red_core` must have at least one
    /// transition.
    fn new(red_core: &RedCore, step: u64, rng: &mut Pcg64Mcg) -> Self {
        let transitions = &red_core.transitions;
        let [first, second] = [(); 2].map(|()| rng.random_range(0..transitions.len()));
        let select_incoming = |states: &[u32]| {
            transitions
                .iter()
                .map(|transition| states.contains(&transition.target))
                .collect()
        };
        let removed = match step % 6 {
            // Low-count transitions, which had the least evidence.
            0 => {
                let max_count = transitions[first].count.min(transitions[second].count);
                let removal_probability = rng.random_range(0.3..1.0);
                transitions
                    .iter()
                    .map(|transition| {
                        transition.count <= max_count && rng.random_bool(removal_probability)
                    })
                    .collect()
            }
            // A state with a high in-degree, which may be two states merged wrongly.
            1 | 4 => select_incoming(&[transitions[first].target]),
            // A few random states, which may duplicate others.
            2 => {
                let count = rng.random_range(1..4);
                let states = 0..red_core.get_state_count() as u32;
                select_incoming(&Vec::from_iter(
                    (0..count).map(|_| rng.random_range(states.clone())),
                ))
            }
            _ => {
                let removed = (0..transitions.len())
                    .map(|transition| transition == first)
                    .collect();
                return Self {
                    removed,
                    redirected: Some(first),
                };
            }
        };
        Self {
            removed,
            redirected: None,
        }
    }
}
