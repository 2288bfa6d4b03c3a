//! Runs one search per likelihood model, with a larger budget each round, and keeps the best.

use automata_core::{Kind, Label, Machine};

use super::budget::SearchBudget;
use super::candidate::compute_structure_cost;
use super::edsm_start::learn_edsm_start;
use super::model_search::{LikelihoodSearch, ModelSearch};
use super::null_model::{compute_length_cost, compute_total_entropy, compute_walk_baseline_cost};
use super::parameters::{
    BEAM_GROWTH_FACTOR, CONVERGED_MAX_COST_RATIO, ELIMINATION_MARGIN, FINAL_LOCAL_SEARCH_WORK,
    INITIAL_BEAM_WIDTH, LABELS_ONLY_BUDGET_FACTOR, MAX_BEAM_STEPS, MAX_STALLED_ROUNDS,
    MIN_BEAM_LEVELS, MIN_IMPROVEMENT_NATS, MIN_LOCAL_SEARCH_WORK, MIN_SIGNIFICANT_GAIN_NATS,
    SHORT_SEARCH_MAX_COST_RATIO, SKIP_RESTART_MAX_COST_RATIO, TIMED_LOCAL_SEARCH_WORK,
};
use super::problem::SearchProblem;
use crate::engine::State;
use crate::error::Error;
use crate::scores::{
    BayesFactor, CombinedScorer, LabelModel, Likelihood, NoisyLabelModel,
    SimilarityAdjustedLabelModel, UniformWalkModel,
};
use crate::training_set::TrainingSet;

/// The remaining searches, in descending order of gain.
pub(super) struct Portfolio {
    searches: Vec<Box<dyn ModelSearch>>,
    /// The information in the sample's labels or outputs when coded independently, in nats.
    pub(super) label_information: f64,
}

impl Portfolio {
    /// Learns greedily under each likelihood model that applies to the sample. `noise_rate` is the
    /// assumed fraction of incorrect labels.
    pub(super) fn new(
        training_set: &TrainingSet<'_>,
        noise_rate: Option<f64>,
        seed: u64,
        budget: &mut SearchBudget<'_>,
    ) -> Result<Self, Error> {
        match noise_rate {
            None => Self::with_label_model(
                training_set,
                LabelModel::new(&training_set.tree),
                None,
                seed,
                budget,
            ),
            Some(rate) => Self::with_label_model(
                training_set,
                NoisyLabelModel::new(rate),
                noise_rate,
                seed,
                budget,
            ),
        }
    }

    fn with_label_model<L: Likelihood + Clone + 'static>(
        training_set: &TrainingSet<'_>,
        label_model: L,
        noise_rate: Option<f64>,
        seed: u64,
        budget: &mut SearchBudget<'_>,
    ) -> Result<Self, Error> {
        let problem = SearchProblem::new(training_set, label_model.clone());
        let tree = &problem.tree;
        let independent_cost: f64 = (0..tree.len() as u32)
            .map(|node| label_model.compute_state_cost(State::new(tree, node)))
            .sum();
        let (label_information, baseline_cost) = if noise_rate.is_some() {
            // The noisy model assumes uniform labels, so the baseline is corrected to code them by
            // frequency.
            let counts = [Label::Positive, Label::Negative]
                .map(|label| training_set.count_distinct_traces(label) as u64);
            let uniform_cost = counts.iter().sum::<u64>() as f64 * std::f64::consts::LN_2;
            (
                compute_total_entropy(counts),
                independent_cost - uniform_cost + compute_total_entropy(counts),
            )
        } else {
            (independent_cost, independent_cost)
        };
        let search =
            LikelihoodSearch::new(problem, (baseline_cost, label_information), seed, budget)?;
        let mut portfolio = Self {
            searches: vec![Box::new(search)],
            label_information,
        };
        if let Some(rate) = noise_rate {
            let similarity_problem = SearchProblem::new(
                training_set,
                SimilarityAdjustedLabelModel(NoisyLabelModel::new(rate)),
            );
            portfolio.add_search(LikelihoodSearch::new(
                similarity_problem,
                (baseline_cost, label_information),
                seed,
                budget,
            ));
        }
        if training_set.tree.get_kind() == Kind::Dfa
            && let Some(walk_cost) = compute_walk_baseline_cost(training_set)
        {
            let (event_count, baseline) = (
                training_set.tree.get_inputs().len(),
                (
                    walk_cost + baseline_cost - label_information,
                    label_information,
                ),
            );
            let uniform_problem = SearchProblem::new(
                training_set,
                CombinedScorer(UniformWalkModel::new(event_count), label_model.clone()),
            );
            portfolio.add_search(LikelihoodSearch::new(
                uniform_problem,
                baseline,
                seed,
                budget,
            ));
            let dirichlet_problem = SearchProblem::new(
                training_set,
                CombinedScorer(BayesFactor::new(event_count), label_model),
            );
            portfolio.add_search(LikelihoodSearch::new(
                dirichlet_problem,
                baseline,
                seed,
                budget,
            ));
        }
        Ok(portfolio)
    }

    /// Adds `search` unless it was cancelled, in which case the other searches still provide a
    /// result.
    fn add_search<M: Likelihood + 'static>(&mut self, search: Result<LikelihoodSearch<M>, Error>) {
        if let Ok(search) = search {
            self.searches.push(Box::new(search));
            self.sort_by_gain();
        }
    }

    /// Continues from EDSM's machine if that has a shorter description than the best one. Returns
    /// whether EDSM produced a machine.
    pub(super) fn try_edsm_start(
        &mut self,
        training_set: &TrainingSet<'_>,
        budget: &mut SearchBudget<'_>,
    ) -> bool {
        let search = &mut self.searches[0];
        let state_count = search.get_best_candidate().red_core.get_state_count();
        let red_core = learn_edsm_start(training_set, state_count, budget);
        red_core
            .inspect(|red_core| search.add_candidate(red_core))
            .is_some()
    }

    pub(super) fn get_best_search(&self) -> &dyn ModelSearch {
        &*self.searches[0]
    }

    /// Builds the best machine. `training_set` must be the one that the portfolio was created from.
    pub(super) fn build_best_machine(
        &self,
        training_set: &TrainingSet<'_>,
    ) -> Result<Machine, Error> {
        Ok(self
            .get_best_search()
            .get_best_candidate()
            .red_core
            .to_machine(&training_set.tree)?)
    }

    /// Returns the description length of the labels under the best machine, in nats.
    pub(super) fn compute_label_cost(&self, training_set: &TrainingSet<'_>) -> f64 {
        let search = self.get_best_search();
        if !search.uses_walk_model() {
            return self.label_information - search.compute_gain();
        }
        // The gain includes the walk model, which also pays for the presence of each transition.
        let red_core = &search.get_best_candidate().red_core;
        let (transition_count, state_count) =
            (red_core.transitions.len(), red_core.get_state_count());
        let missing_count = state_count * training_set.tree.get_inputs().len() - transition_count;
        let presence_cost = compute_total_entropy([transition_count as u64, missing_count as u64]);
        compute_structure_cost(red_core) + presence_cost + state_count as f64
    }

    /// Whether the best machine compresses the positive traces as walks, and predicts where they end
    /// at least as well as their lengths alone do. Otherwise the lengths were chosen independently
    /// of the target, and a walk model spends states on counting events.
    pub(super) fn explains_positive_traces(&self, training_set: &TrainingSet<'_>) -> bool {
        let search = self.get_best_search();
        if !search.uses_walk_model() || !self.has_converged() {
            return false;
        }
        let red_core = &search.get_best_candidate().red_core;
        // By state: the numbers of traces that arrive and that continue.
        let mut counts = vec![(0, 0); red_core.get_state_count()];
        counts[0].0 = training_set.count_distinct_traces(Label::Positive) as u64;
        for transition in &red_core.transitions {
            counts[transition.target as usize].0 += u64::from(transition.count);
            counts[transition.source as usize].1 += u64::from(transition.count);
        }
        let termination_costs = counts.into_iter().map(|(arrivals, departures)| {
            compute_total_entropy([arrivals.saturating_sub(departures), departures])
        });
        termination_costs.sum::<f64>()
            < compute_length_cost(training_set) + MIN_SIGNIFICANT_GAIN_NATS
    }

    fn sort_by_gain(&mut self) {
        self.searches
            .sort_by(|a, b| b.compute_gain().total_cmp(&a.compute_gain()));
    }

    fn is_cost_ratio_within(&self, max_cost_ratio: f64) -> bool {
        self.get_best_search().compute_gain() > MIN_SIGNIFICANT_GAIN_NATS
            && self.get_best_search().compute_model_cost_ratio() <= max_cost_ratio
    }

    /// Drops the searches outside `ELIMINATION_MARGIN`, and divides `work` joins of local search
    /// among the rest.
    pub(super) fn run_local_search(&mut self, work: u64, budget: &mut SearchBudget<'_>) {
        let best_gain = self.get_best_search().compute_gain();
        let min_gain = best_gain - ELIMINATION_MARGIN.0 - ELIMINATION_MARGIN.1 * best_gain.abs();
        self.searches
            .retain(|search| search.compute_gain() >= min_gain);
        let work_per_search =
            work.min(budget.estimate_remaining_work()) / self.searches.len() as u64;
        for search in &mut self.searches {
            if work_per_search > 0 && (search.uses_walk_model() || search.compute_gain() > 0.0) {
                search.run_local_search(work_per_search, budget);
            }
        }
        self.sort_by_gain();
    }

    /// Whether the optimum is likely to be in the neighbourhood of the best machine.
    fn has_converged(&self) -> bool {
        self.is_cost_ratio_within(CONVERGED_MAX_COST_RATIO)
    }

    /// Searches until convergence, or until `budget` is exhausted.
    pub(super) fn run_rounds(&mut self, budget: &mut SearchBudget<'_>) {
        if self.searches.len() == 1 {
            budget.scale_work_limit(LABELS_ONLY_BUDGET_FACTOR);
        }
        let mut width = INITIAL_BEAM_WIDTH;
        let mut last_round_work = budget.get_work_done();
        let mut stalled_rounds = 0;
        while budget.estimate_remaining_work() > 0 && stalled_rounds < MAX_STALLED_ROUNDS {
            let (initial_work, initial_gain) = (
                budget.get_work_done(),
                self.get_best_search().compute_gain(),
            );
            // Walk models give much evidence, including misleading evidence, so they always
            // restart.
            let should_restart = self.get_best_search().uses_walk_model()
                || !self.is_cost_ratio_within(SKIP_RESTART_MAX_COST_RATIO);
            if should_restart {
                for (index, search) in self.searches.iter_mut().enumerate() {
                    search.run_beam_search(
                        if index == 0 {
                            width
                        } else {
                            width.div_ceil(BEAM_GROWTH_FACTOR)
                        },
                        budget,
                    );
                }
                self.sort_by_gain();
            }
            let min_work = if self.has_converged() && budget.has_time_limit() {
                TIMED_LOCAL_SEARCH_WORK
            } else if self.has_converged()
                && !self.is_cost_ratio_within(SHORT_SEARCH_MAX_COST_RATIO)
            {
                FINAL_LOCAL_SEARCH_WORK
            } else {
                MIN_LOCAL_SEARCH_WORK
            };
            self.run_local_search(last_round_work.max(min_work), budget);
            let is_stalled =
                self.get_best_search().compute_gain() < initial_gain + MIN_IMPROVEMENT_NATS;
            if (is_stalled && self.has_converged()) || !(should_restart || budget.has_time_limit())
            {
                break;
            }
            stalled_rounds = if is_stalled { stalled_rounds + 1 } else { 0 };
            last_round_work = (budget.get_work_done() - initial_work).max(1);
            if !should_restart {
                continue;
            }
            // The last round uses the widest beam that 90% of the remaining budget allows.
            let budgeted_width = (width as f64 * 0.9 * budget.estimate_remaining_work() as f64
                / last_round_work as f64) as usize;
            if budgeted_width < width / BEAM_GROWTH_FACTOR {
                self.run_local_search(budget.estimate_remaining_work(), budget);
                break;
            }
            let next_width = width * BEAM_GROWTH_FACTOR;
            let max_width = MAX_BEAM_STEPS
                / (self
                    .get_best_search()
                    .get_best_candidate()
                    .red_core
                    .transitions
                    .len()
                    + MIN_BEAM_LEVELS);
            width = max_width
                .min(if budgeted_width < next_width * 2 {
                    budgeted_width
                } else {
                    next_width
                })
                .max(1);
        }
    }
}
