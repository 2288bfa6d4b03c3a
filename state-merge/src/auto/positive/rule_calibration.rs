//! Selects the priority threshold of the rules, by cross-validation together with the machine.

use automata_core::check::RuleEvaluator;
use automata_core::{Machine, Rule};
use rayon::prelude::*;

use super::machine_selection::ValidatedCandidate;
use super::parameters::{MARGINAL_ALARM_RATIO, MEASURED_THRESHOLD_FRACTION, PRIOR_ALARMS_AND_RISK};
use super::validation::CrossValidation;
use crate::cross_validation::FoldSet;
use crate::mutants::Mutants;
use crate::rules::{RuleSelector, add_needed_loop_bounds};

/// The selected rules, and the results of the whole model on the held-out traces.
pub(super) struct CalibratedRules {
    pub(super) rules: Vec<Rule>,
    pub(super) alarm_count: u64,
    pub(super) detection_rate: f64,
}

/// Counts the `priorities`, which are in ascending order, that exceed `threshold`.
fn count_above(priorities: &[f64], threshold: f64) -> usize {
    priorities.len() - priorities.partition_point(|&priority| priority <= threshold)
}

pub(super) fn calibrate_rules(
    validation: &CrossValidation<'_>,
    selector: &RuleSelector,
    mutants: &Mutants,
    candidate: &ValidatedCandidate,
    machine: &Machine,
) -> CalibratedRules {
    let accepts = |events| validation.is_accepted_by(machine, events);
    let is_accepted: Vec<bool> = mutants
        .iter_mutants()
        .map(|mutant| accepts(mutant.events))
        .collect();
    let evaluate_fold = |(fold, fold_machine): (usize, &Machine)| {
        // A mutant of a held-out trace would reward the rules that reject that trace.
        let is_training = mutants
            .iter_mutants()
            .map(|mutant| !mutant.origin.groups.contains(&fold));
        let priority_scale = mutants.get_count() as f64
            / is_training
                .clone()
                .filter(|&is_training| is_training)
                .count()
                .max(1) as f64;
        let selection = selector.rank_rules(
            fold,
            is_training
                .zip(&is_accepted)
                .map(|(a, &b)| a && b)
                .collect(),
        );
        let alphabet = &validation.corpus.get_sample().names.events;
        let mut evaluator = RuleEvaluator::new(&selector.list_rules(&selection), alphabet);
        let traces = (validation.iter_unseen_traces(fold))
            .filter(|trace| validation.is_accepted_by(fold_machine, trace.events))
            .filter_map(|trace| {
                Some(
                    priority_scale
                        * selection.priorities
                            [*evaluator.find_violated_rules(trace.events).iter().min()?],
                )
            });
        traces.collect::<Vec<f64>>()
    };
    let folds = candidate.fold_machines.par_iter().enumerate();
    let selection = selector.rank_rules(FoldSet::ALL_TRACES, is_accepted.clone());
    // For each held-out trace that the machine accepts, the highest priority that it violates.
    let mut violated_priorities: Vec<f64> = folds.flat_map_iter(evaluate_fold).collect();
    violated_priorities.sort_unstable_by(f64::total_cmp);
    let count_alarms = |threshold: f64| {
        candidate.alarm_count + count_above(&violated_priorities, threshold) as u64
    };
    // If the machine alone exceeds the limit, the rules may add no alarm.
    let is_within_limit = |&threshold: &f64| {
        validation.count_excess_alarms(count_alarms(threshold))
            == validation.count_excess_alarms(candidate.alarm_count)
    };
    // Whether a rule of this priority gains more detection than the price of its false alarms.
    let untargeted_count = mutants.count_untargeted() as f64;
    let is_profitable = |&priority: &f64| {
        let min_priority = MEASURED_THRESHOLD_FRACTION * priority;
        let (prior_alarms, prior_risk) = PRIOR_ALARMS_AND_RISK;
        let alarms_per_risk = (count_above(&violated_priorities, min_priority) as f64
            + prior_alarms)
            / (selection.sum_risks(min_priority) + prior_risk);
        priority / untargeted_count
            >= validation.alarm_price * MARGINAL_ALARM_RATIO * alarms_per_risk
    };
    // `f64::MAX` leaves only the repeat bounds. No mutant shows their value, so only the limit can
    // remove them.
    let threshold = (-8..64)
        .map(|exponent| libm::exp2(f64::from(exponent) / 4.0))
        .filter(is_profitable)
        .chain([f64::MAX])
        .find(is_within_limit)
        .unwrap_or(f64::INFINITY);
    let verdicts = (mutants
        .iter_mutants()
        .zip(&is_accepted)
        .zip(&selection.mutant_priorities))
    .filter(|((mutant, _), _)| mutant.origin.mutation.is_single_edit())
    .map(|((_, &is_accepted), &priority)| !is_accepted || priority > threshold);
    let mut rules = selector.build_final_rules(&selection, threshold);
    let is_accepted_by_machine = |events: &[_]| validation.is_accepted_by(machine, events);
    add_needed_loop_bounds(
        validation.corpus,
        &selector.loop_bounds,
        is_accepted_by_machine,
        &mut rules,
    );
    CalibratedRules {
        rules,
        alarm_count: count_alarms(threshold),
        detection_rate: verdicts.clone().filter(|&is_detected| is_detected).count() as f64
            / verdicts.count().max(1) as f64,
    }
}
