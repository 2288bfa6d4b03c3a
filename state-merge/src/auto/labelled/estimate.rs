//! Estimates the accuracy of a learned machine on unseen traces.
//!
//! There are two estimators, and each underestimates where the other is accurate. The first uses
//! compression: a machine much shorter than the labels that it explains cannot be consistent with
//! them by chance. The second cross-validates a short search.

use automata_core::check::Checker;
use automata_core::{Kind, Label, Model, NodeId, Observer, Trace};

use super::budget::SearchBudget;
use super::parameters::{
    FOLD_COUNT, MAX_WORK, MIN_HELD_OUT_PER_LABEL, MIN_RELIABLE_ACCURACY, SKIP_VALIDATION_ACCURACY,
    WORK_PER_FOLD,
};
use super::portfolio::Portfolio;
use crate::training_set::TrainingSet;
use crate::{Error, Estimate};

pub(super) fn estimate_accuracy(
    training_set: &TrainingSet<'_>,
    portfolio: &Portfolio,
    noise_rate: Option<f64>,
    seed: u64,
    observer: &mut dyn Observer,
) -> Estimate {
    let mut accuracy = estimate_from_model_size(training_set, portfolio);
    if accuracy < SKIP_VALIDATION_ACCURACY {
        // A high model cost ratio shows that the accuracy is low, but does not quantify it.
        accuracy = match estimate_by_cross_validation(training_set, noise_rate, seed, observer) {
            Ok(validated_accuracy) if accuracy < MIN_RELIABLE_ACCURACY => validated_accuracy,
            Ok(validated_accuracy) => validated_accuracy.max(accuracy),
            Err(_) => accuracy,
        };
    }
    build_estimate(accuracy)
}

pub(super) fn build_estimate(accuracy: f64) -> Estimate {
    Estimate {
        accuracy,
        is_reliable: accuracy >= MIN_RELIABLE_ACCURACY,
    }
}

pub(super) fn estimate_from_model_size(
    training_set: &TrainingSet<'_>,
    portfolio: &Portfolio,
) -> f64 {
    let best_search = portfolio.get_best_search();
    let red_core = &best_search.get_best_candidate().red_core;
    let cost_ratio = if best_search.uses_walk_model() {
        portfolio.compute_label_cost(training_set) / portfolio.label_information
    } else {
        best_search.compute_model_cost_ratio()
    };
    // Good-Turing estimate: an unseen trace needs an unseen transition about as often as a training
    // trace is the only one to use a transition.
    let singleton_count = red_core
        .transitions
        .iter()
        .filter(|transition| transition.count == 1)
        .count() as f64;
    let is_dfa = training_set.tree.get_kind() == Kind::Dfa;
    let (unseen_error_rate, chance_accuracy) = if is_dfa { (0.5, 0.5) } else { (1.0, 0.0) };
    // The cube is a fit to the errors on random targets of known structure.
    let error = 0.3 * cost_ratio.powi(3)
        + unseen_error_rate * (singleton_count + 1.0) / (training_set.traces.len() + 1) as f64;
    (1.0 - error).max(chance_accuracy)
}

/// Cross-validates a short search.
fn estimate_by_cross_validation(
    training_set: &TrainingSet<'_>,
    noise_rate: Option<f64>,
    seed: u64,
    observer: &mut dyn Observer,
) -> Result<f64, Error> {
    // Assigning traces to folds in tree order makes the folds independent of the input order.
    let mut traces: Vec<(&Trace<'_>, NodeId)> = training_set.iter_trace_ends().collect();
    traces.retain(|(trace, _)| trace.label != Label::Unknown);
    traces.sort_unstable_by_key(|&(trace, end)| (trace.label, end));
    let kind = training_set.tree.get_kind();
    let class_count = if kind == Kind::Dfa { 2 } else { 1 };
    let mut class_counts = vec![ClassCounts::default(); class_count];
    let mut work = 0;
    for fold in 0..FOLD_COUNT.min(traces.len() - 1) {
        let select_traces = |is_held_out: bool| {
            let indexed_traces = traces.iter().enumerate();
            indexed_traces
                .filter(move |(index, _)| (index % FOLD_COUNT == fold) == is_held_out)
                .map(|(_, (trace, _))| **trace)
        };
        let fold_training_set = TrainingSet::from_traces(
            kind,
            training_set.names,
            select_traces(false).collect(),
            noise_rate.is_some(),
        )?;
        let budget =
            &mut SearchBudget::new(observer, fold_training_set.tree.get_node_count(), None);
        let mut portfolio = Portfolio::new(&fold_training_set, noise_rate, seed, budget)?;
        portfolio.run_local_search(WORK_PER_FOLD, budget);
        let model = Model::new(&portfolio.build_best_machine(&fold_training_set)?);
        let mut checker = Checker::new(&model);
        for trace in select_traces(true) {
            let counts = &mut class_counts[usize::from(trace.label == Label::Negative)];
            counts.trace_count += 1.0;
            counts.correct_count +=
                f64::from(is_consistent_with_trace(&mut checker, training_set, &trace));
        }
        work += budget.get_work_done();
        if work > MAX_WORK
            || class_counts
                .iter()
                .all(|counts| counts.trace_count >= MIN_HELD_OUT_PER_LABEL)
        {
            break;
        }
    }
    // Incorrect labels make even the target disagree with held-out traces, at the noise rate.
    let noise_rate = noise_rate.unwrap_or(0.0);
    let correct_for_noise = |counts: &ClassCounts| {
        ((counts.compute_accuracy() - noise_rate) / (1.0 - 2.0 * noise_rate))
            .clamp(1e-9, counts.compute_max_accuracy())
    };
    Ok(class_count as f64
        / class_counts
            .iter()
            .map(|counts| correct_for_noise(counts).recip())
            .sum::<f64>())
}

#[derive(Clone, Default)]
struct ClassCounts {
    trace_count: f64,
    correct_count: f64,
}

impl ClassCounts {
    /// Uses Laplace's rule of succession, so that a few traces cannot give a high estimate.
    fn compute_accuracy(&self) -> f64 {
        (self.correct_count + 1.0) / (self.trace_count + 2.0)
    }

    fn compute_max_accuracy(&self) -> f64 {
        (self.trace_count + 1.0) / (self.trace_count + 2.0)
    }
}

/// Whether the checker's model gives the trace's label, or all of its outputs.
pub(super) fn is_consistent_with_trace(
    checker: &mut Checker<'_>,
    training_set: &TrainingSet<'_>,
    trace: &Trace<'_>,
) -> bool {
    let accepted = checker.check(training_set.names, trace).is_none();
    trace
        .label
        .to_bool()
        .is_none_or(|verdict| verdict == accepted)
}
