//! Selects the initial model and its coarsening level, by detection and cross-validated false
//! alarms.

use std::cmp::Reverse;

use automata_core::{Machine, Observer, Progress, Symbol};
use rayon::prelude::*;

use super::coarsen::coarsen_to_level;
use super::cost_model::{CostModel, sum_expected_alarms};
use super::edge::EdgeCounts;
use super::frequency_dfa::FrequencyDfa;
use super::initial_model::InitialModel;
use super::parameters::{
    BASELINE_LEVEL, COARSENING_LEVELS, DESCRIPTION_WEIGHT, MERGING_MODEL_PENALTY,
    STATE_GROWTH_PENALTY, UNSEEN_TRANSITION_WEIGHT,
};
use super::validation::CrossValidation;
use crate::error::Error;

/// A sample of the mutants that the rules are expected to miss.
pub(super) struct ResidualMutants<'a> {
    pub(super) traces: Vec<&'a [Symbol]>,
    /// The fraction of all mutants that they stand for.
    pub(super) share: f64,
}

/// A machine learned from all traces with one setting.
pub(super) struct MachineCandidate {
    pub(super) initial_model: InitialModel,
    level: usize,
    pub(super) machine: Machine,
    /// The cost without the false-alarm penalty, as a fraction of the universal acceptor's cost.
    pub(super) normalized_cost: f64,
    /// The number of false alarms that its low-count transitions predict.
    expected_alarms: f64,
    /// The detection rate, minus the penalties other than that for measured false alarms.
    max_utility: f64,
}

/// A candidate with its results on the held-out traces.
pub(super) struct ValidatedCandidate {
    pub(super) candidate: MachineCandidate,
    /// For each fold, the machine learned without it.
    pub(super) fold_machines: Vec<Machine>,
    pub(super) alarm_count: u64,
    /// The false alarms above the limit, whether the measured ones apply to the candidate's machine,
    /// and the utility. They are compared in this order.
    rank: (Reverse<u64>, bool, f64),
}

/// The DFAs of one initial model without each fold, at each coarsening level reached so far.
#[derive(Default)]
struct FoldDfas(Vec<Vec<FrequencyDfa>>);

impl FoldDfas {
    fn build_level(
        &mut self,
        candidate: &MachineCandidate,
        validation: &CrossValidation<'_>,
        observer: &dyn Observer,
    ) -> Result<&[FrequencyDfa], Error> {
        for level in self.0.len()..=candidate.level {
            let build_dfa = |fold: usize| match self.0.last() {
                Some(dfas) => Ok(coarsen_to_level(dfas[fold].clone(), level)),
                None => candidate.initial_model.build_fitted_dfa(
                    validation.corpus,
                    Some(fold),
                    observer,
                ),
            };
            let dfas = (0..validation.fold_count).into_par_iter().map(build_dfa);
            self.0.push(dfas.collect::<Result<_, _>>()?);
        }
        Ok(&self.0[candidate.level])
    }
}

fn estimate_alarms(dfa: &FrequencyDfa) -> f64 {
    dfa.rows.iter().map(|row| sum_expected_alarms(row)).sum()
}

/// Returns the candidates of every setting, in descending order of `max_utility`.
fn list_candidates(
    validation: &CrossValidation<'_>,
    mutants: &ResidualMutants<'_>,
    observer: &dyn Observer,
) -> Result<Vec<MachineCandidate>, Error> {
    let corpus = validation.corpus;
    let held_out_share = validation.held_out_count as f64 / corpus.trace_count as f64;
    // By the rule of three, a sample can miss correct behaviour of this frequency, and a merging
    // model can gain as much detection by rejecting it.
    let merging_penalty = MERGING_MODEL_PENALTY.max(3.0 / corpus.trace_count as f64);
    let mut candidates: Vec<MachineCandidate> = Vec::new();
    let mut baseline_singleton_alarms = 0.0;
    for &initial_model in InitialModel::list_applicable(corpus) {
        let mut dfa = initial_model.build_fitted_dfa(corpus, None, observer)?;
        let mut previous_state_count = 0;
        for level in 0..COARSENING_LEVELS.len() {
            if observer.is_cancelled() {
                return Err(Error::Cancelled);
            }
            if level > 0 {
                dfa = coarsen_to_level(dfa, level);
            }
            if candidates.len() == BASELINE_LEVEL {
                let edges = dfa.rows.iter().flatten().map(|edge| edge.counts);
                let singletons = edges.filter(|counts| counts.trace_count == 1);
                baseline_singleton_alarms = singletons.map(EdgeCounts::estimate_false_alarms).sum();
            }
            let is_unchanged = std::mem::replace(&mut previous_state_count, dfa.count_states())
                == dfa.count_states();
            let machine = dfa.to_machine(&corpus.inputs)?;
            let (normalized_cost, expected_alarms) = (
                CostModel::compute_normalized_cost(&dfa),
                estimate_alarms(&dfa),
            );
            let max_utility = match candidates.last() {
                Some(previous) if is_unchanged => previous.max_utility,
                _ => {
                    let rejected = mutants
                        .traces
                        .iter()
                        .filter(|events| !validation.is_accepted_by(&machine, events));
                    let detection = mutants.share * rejected.count() as f64
                        / mutants.traces.len().max(1) as f64;
                    detection
                        - DESCRIPTION_WEIGHT * normalized_cost
                        - validation.alarm_price * held_out_share * expected_alarms / 2.0
                }
            };
            candidates.push(MachineCandidate {
                initial_model,
                level,
                machine,
                normalized_cost,
                expected_alarms,
                max_utility,
            });
        }
    }
    let baseline_state_count = candidates[BASELINE_LEVEL].machine.state_count() as f64;
    let baseline_cost = candidates[BASELINE_LEVEL].normalized_cost;
    // In a log with transitions that only one trace takes, any state can lack such a transition. Each
    // state is therefore also charged the mean of the baseline's states.
    let alarms_per_state = baseline_singleton_alarms / baseline_state_count;
    let state_price =
        UNSEEN_TRANSITION_WEIGHT * validation.alarm_price * held_out_share * alarms_per_state;
    for candidate in &mut candidates {
        candidate.max_utility -= state_price * candidate.machine.state_count() as f64;
        let growth = libm::log(candidate.machine.state_count() as f64 / baseline_state_count);
        candidate.max_utility -= STATE_GROWTH_PENALTY * growth.max(0.0);
        let dominates_baseline = growth <= 0.0 && candidate.normalized_cost < baseline_cost;
        if candidate.initial_model != InitialModel::LastEvent && !dominates_baseline {
            candidate.max_utility -= merging_penalty;
        }
    }
    // Of the levels that give one machine, the highest has the most general fold machines.
    candidates.reverse();
    candidates.dedup_by(|removed, kept| {
        removed.initial_model == kept.initial_model && removed.machine == kept.machine
    });
    candidates.reverse();
    candidates.sort_by(|a, b| b.max_utility.total_cmp(&a.max_utility));
    Ok(candidates)
}

fn validate_candidate(
    candidate: MachineCandidate,
    fold_dfas: &[FrequencyDfa],
    validation: &CrossValidation<'_>,
) -> Result<ValidatedCandidate, Error> {
    let machines = fold_dfas
        .iter()
        .map(|dfa| dfa.to_machine(&validation.corpus.inputs));
    let fold_machines: Vec<Machine> = machines.collect::<Result<_, _>>()?;
    let rejected = fold_machines
        .iter()
        .enumerate()
        .flat_map(|(fold, machine)| {
            (validation.iter_unseen_traces(fold))
                .filter(|trace| !validation.is_accepted_by(machine, trace.events))
        });
    let alarm_count = rejected.count() as u64;
    // Measured alarms do not apply to a machine with far more expected alarms than its folds.
    let mean_expected_alarms =
        fold_dfas.iter().map(estimate_alarms).sum::<f64>() / fold_dfas.len() as f64;
    let is_representative = candidate.expected_alarms <= 1.5 * mean_expected_alarms + 1.0;
    // Both estimates of the false alarms are noisy, so each has half of the weight.
    let utility = candidate.max_utility - validation.alarm_price * alarm_count as f64 / 2.0;
    Ok(ValidatedCandidate {
        candidate,
        fold_machines,
        alarm_count,
        rank: (
            Reverse(validation.count_excess_alarms(alarm_count)),
            is_representative,
            utility,
        ),
    })
}

/// Cross-validates every candidate whose utility could be the highest. Returns them, with the best
/// one last.
pub(super) fn select_machine(
    validation: &CrossValidation<'_>,
    mutants: &ResidualMutants<'_>,
    observer: &mut dyn Observer,
) -> Result<Vec<ValidatedCandidate>, Error> {
    let mut fold_dfas: [FoldDfas; 3] = Default::default();
    let mut validated: Vec<ValidatedCandidate> = Vec::new();
    for candidate in list_candidates(validation, mutants, observer)? {
        if validated
            .last()
            .is_some_and(|best| best.rank >= (Reverse(0), true, candidate.max_utility))
        {
            break;
        }
        if observer.is_cancelled() {
            return Err(Error::Cancelled);
        }
        let dfas = fold_dfas[candidate.initial_model as usize]
            .build_level(&candidate, validation, observer)?;
        let result = validate_candidate(candidate, dfas, validation)?;
        let is_worse = validated
            .last()
            .is_some_and(|best| result.rank <= best.rank);
        validated.insert(validated.len() - usize::from(is_worse), result);
        observer.on_progress(Progress::Searching {
            candidate_count: validated.len() as u64,
            best_state_count: validated[validated.len() - 1]
                .candidate
                .machine
                .state_count(),
        });
    }
    Ok(validated)
}
