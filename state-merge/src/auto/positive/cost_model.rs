//! The objective function for a machine learned from positive traces, in nats.
//!
//! The code length of each step is the logarithm of its state's out-degree. Frequencies do not
//! shorten the code, so a state lowers the cost only by excluding events. The objective adds a
//! penalty for each state, and a penalty for each false alarm expected from low-count transitions.

use super::edge::{END_OF_TRACE, Edge};
use super::frequency_dfa::FrequencyDfa;
use super::parameters::{
    MAX_STATE_PENALTY, MIN_BREAK_EVEN_ALARMS, STATE_PENALTY_SLOPE, TRACES_PER_BREAK_EVEN_ALARM,
};

#[derive(Clone, Copy, Debug)]
pub(super) struct CostModel {
    /// The code length of the sample under the machine that accepts every word.
    pub(super) universal_acceptor_cost: f64,
    penalty_per_alarm: f64,
    state_penalty_scale: f64,
}

pub(super) fn count_visits(row: &[Edge]) -> f64 {
    row.iter()
        .map(|edge| edge.counts.traversal_count as f64)
        .sum()
}

pub(super) fn sum_expected_alarms(row: &[Edge]) -> f64 {
    row.iter()
        .map(|edge| edge.counts.estimate_false_alarms())
        .sum()
}

impl CostModel {
    /// Creates the cost model for the counts of `dfa`. `alarm_weight` multiplies the false-alarm
    /// penalty.
    pub(super) fn new(dfa: &FrequencyDfa, alarm_weight: f64) -> CostModel {
        let edges = dfa.rows.iter().flatten();
        let ends = edges.clone().filter(|edge| edge.input == END_OF_TRACE);
        let trace_count: f64 = ends.map(|edge| edge.counts.traversal_count as f64).sum();
        let mut inputs: Vec<_> = edges.map(|edge| edge.input).collect();
        inputs.sort_unstable();
        inputs.dedup();
        let step_count: f64 = dfa.rows.iter().map(|row| count_visits(row)).sum();
        let universal_acceptor_cost = step_count * libm::log(inputs.len().max(1) as f64);
        CostModel {
            universal_acceptor_cost,
            penalty_per_alarm: alarm_weight
                * universal_acceptor_cost
                * compute_relative_alarm_cost(trace_count),
            state_penalty_scale: universal_acceptor_cost,
        }
    }

    /// Multiplies the state and false-alarm penalties by `factor`. Below 1, only the best-supported
    /// merges lower the cost.
    pub(super) fn scale_penalties(self, factor: f64) -> CostModel {
        CostModel {
            penalty_per_alarm: self.penalty_per_alarm * factor,
            state_penalty_scale: self.state_penalty_scale * factor,
            ..self
        }
    }

    /// Returns the code length of the steps that leave a state.
    pub(super) fn compute_code_length(row: &[Edge]) -> f64 {
        count_visits(row) * libm::log(row.len().max(1) as f64)
    }

    /// Returns the penalty for the expected false alarms of a state.
    pub(super) fn compute_alarm_penalty(&self, row: &[Edge]) -> f64 {
        self.penalty_per_alarm * sum_expected_alarms(row)
    }

    /// Returns the total penalty for `state_count` states.
    pub(super) fn compute_state_penalty(&self, state_count: usize) -> f64 {
        let states_below_cap = (state_count as f64).min(MAX_STATE_PENALTY / STATE_PENALTY_SLOPE);
        let states_at_cap = state_count as f64 - states_below_cap;
        self.state_penalty_scale
            * (STATE_PENALTY_SLOPE * states_below_cap * states_below_cap / 2.0
                + MAX_STATE_PENALTY * states_at_cap)
    }

    /// Returns the cost of `dfa` without the false-alarm penalty, as a fraction of the universal
    /// acceptor's cost.
    pub(super) fn compute_normalized_cost(dfa: &FrequencyDfa) -> f64 {
        let cost_model = CostModel::new(dfa, 1.0);
        let code_length: f64 = dfa
            .rows
            .iter()
            .map(|row| CostModel::compute_code_length(row))
            .sum();
        (code_length + cost_model.compute_state_penalty(dfa.count_states()))
            / cost_model.universal_acceptor_cost.max(1.0)
    }
}

/// Returns the cost of one false alarm in `trace_count` traces, as a fraction of the universal
/// acceptor's cost.
pub(super) fn compute_relative_alarm_cost(trace_count: f64) -> f64 {
    1.0 / (trace_count / TRACES_PER_BREAK_EVEN_ALARM).max(MIN_BREAK_EVEN_ALARMS)
}
