//! The held-out traces, and the exchange rate between detection and false alarms.

use automata_core::{Machine, StateId, Symbol};

use super::parameters::{
    BUDGET_DETECTION_VALUE, MIN_PRICED_TRACE_COUNT, NOVELTY_MARGIN_DEVIATIONS, NOVELTY_RATIO_RANGE,
    REFERENCE_NOVELTY, SUFFICIENT_HELD_OUT_TRACES,
};
use crate::cross_validation::{Corpus, FOLD_COUNT, WeightedTrace, sum_counts};
use crate::event_sets::EventSetCounts;

pub(super) struct CrossValidation<'a> {
    pub(super) corpus: &'a Corpus<'a>,
    pub(super) fold_count: usize,
    pub(super) held_out_count: u64,
    /// The maximum number of alarms; `None` if there are too few traces for even zero alarms to
    /// establish the requested rate.
    pub(super) max_alarms: Option<u64>,
    /// The limit that selection applies: `max_alarms`, unless more held-out traces have an event that
    /// is absent from training, and so are rejected by every model. Then half of it is added to those.
    applied_max_alarms: u64,
    /// The detection rate that one more false alarm in the held-out traces must gain.
    pub(super) alarm_price: f64,
}

/// Returns the novelty of `corpus` relative to `REFERENCE_NOVELTY`. It is the false-alarm rate of a
/// lookup of event sets, and so the scale on which a model's false alarms are few or many.
fn estimate_novelty_ratio(corpus: &Corpus<'_>, event_sets: &EventSetCounts) -> f64 {
    let singleton_count = event_sets.count_singletons() as f64;
    let lower_bound = singleton_count - NOVELTY_MARGIN_DEVIATIONS * singleton_count.sqrt();
    let novelty = lower_bound.max(1.0) / (corpus.trace_count as f64).max(MIN_PRICED_TRACE_COUNT);
    (novelty / REFERENCE_NOVELTY).clamp(NOVELTY_RATIO_RANGE.0, NOVELTY_RATIO_RANGE.1)
}

impl<'a> CrossValidation<'a> {
    pub(super) fn new(
        corpus: &'a Corpus<'a>,
        event_sets: &EventSetCounts,
        max_false_alarms: f64,
    ) -> Self {
        let fold_size = corpus.sorted_traces.len().div_ceil(FOLD_COUNT).max(1);
        let fold_count = SUFFICIENT_HELD_OUT_TRACES
            .div_ceil(fold_size)
            .min(FOLD_COUNT);
        let held_out_count =
            sum_counts((0..fold_count).flat_map(|fold| corpus.iter_fold_traces(fold)));
        let max_alarms = (max_false_alarms * held_out_count as f64) as u64;
        let max_alarms = (max_alarms > 0 || max_false_alarms == 0.0).then_some(max_alarms);
        let unavoidable_alarms = sum_counts(
            (0..fold_count).flat_map(|fold| corpus.iter_traces_with_unseen_events(fold)),
        );
        let alarm_budget = max_false_alarms
            * estimate_novelty_ratio(corpus, event_sets)
            * (held_out_count as f64).max(MIN_PRICED_TRACE_COUNT);
        CrossValidation {
            corpus,
            fold_count,
            held_out_count,
            max_alarms,
            applied_max_alarms: match max_alarms {
                None => u64::MAX,
                Some(max_alarms) if unavoidable_alarms <= max_alarms => max_alarms,
                Some(max_alarms) => unavoidable_alarms.saturating_add(max_alarms / 2),
            },
            alarm_price: BUDGET_DETECTION_VALUE / alarm_budget.max(1.0),
        }
    }

    /// Returns the part of `alarm_count` that exceeds the limit.
    pub(super) fn count_excess_alarms(&self, alarm_count: u64) -> u64 {
        alarm_count.saturating_sub(self.applied_max_alarms)
    }

    /// Iterates over the traces that occur only in `fold`. No other trace can be a false alarm.
    pub(super) fn iter_unseen_traces(
        &self,
        fold: usize,
    ) -> impl Iterator<Item = WeightedTrace<'a>> {
        self.corpus
            .iter_traces()
            .filter(move |trace| trace.get_group() == fold)
    }

    pub(super) fn is_accepted_by(&self, machine: &Machine, events: &[Symbol]) -> bool {
        let end = events.iter().try_fold(StateId::START, |state, event| {
            let input = self.corpus.ranks[event.as_index()];
            Some(machine.get_transition(state, input)?.target)
        });
        end.is_some_and(|state| machine.is_accepting(state))
    }
}
