//! Test coverage of each ordered pair of transitions.
//!
//! The loops here have a fixed length and no branches, so that they compile to vector instructions.

use std::hint::select_unpredictable;

use super::weights::{HIDDEN_STATE_KIND_COUNT, TransitionWeights};
use crate::structures::automaton::Edge;

/// Above this number of pair counters, at 8 bytes each, the pairs that end in one transition share
/// counters, down to [`MIN_ROW_LENGTH`]. That saves memory but loses precision.
const MAX_PAIR_SLOTS: usize = 1 << 21;
const MIN_ROW_LENGTH: usize = 8;
/// The number of a walk's latest transitions tracked as fault candidates. More cover longer
/// dependencies but slow each step.
const LANE_COUNT: usize = 12;
/// For each kind of hidden state: its relative frequency, and the rate per covering test at which
/// its probability falls. A higher rate moves testing to other pairs sooner.
const HIDDEN_STATE_PRIORS: KindValues = [1.0, 0.35];
const DETECTION_RATES: KindValues = [8.0, 1.1];
/// Many inputs have an effect only once, so repeating a self-loop often reveals a hidden state. The
/// gain of a pair of equal transitions is multiplied by this.
const REPETITION_FACTOR: f32 = 4.0;

/// One value for each kind of hidden state.
type KindValues = [f32; HIDDEN_STATE_KIND_COUNT];

/// The transitions earlier in a walk, which may have entered a hidden state. Each occupies one lane.
#[derive(Clone, Copy)]
pub(super) struct FaultCandidates {
    edges: [u32; LANE_COUNT],
    entry_weights: [f32; LANE_COUNT],
    /// For each kind of hidden state, the probability that the system's state still differs from
    /// the hypothesis's. It is 0 in an unused lane.
    divergence_probabilities: [[f32; LANE_COUNT]; HIDDEN_STATE_KIND_COUNT],
    /// The lane of the next transition that has none.
    next_lane: u32,
}

impl Default for FaultCandidates {
    fn default() -> Self {
        Self {
            // No transition has one of these indices.
            edges: std::array::from_fn(|lane| u32::MAX - lane as u32),
            entry_weights: [0.0; LANE_COUNT],
            divergence_probabilities: [[0.0; LANE_COUNT]; HIDDEN_STATE_KIND_COUNT],
            next_lane: 0,
        }
    }
}

impl FaultCandidates {
    /// Updates the candidates for taking `edge`, and adds `edge` to them.
    #[inline]
    pub(super) fn take_transition(&mut self, edge: Edge, weights: &TransitionWeights) {
        let edge = edge as u32;
        let mut is_new = true;
        for lane_edge in self.edges {
            is_new &= lane_edge != edge;
        }
        let new_lane = if is_new { self.next_lane } else { u32::MAX };
        self.next_lane = (self.next_lane + u32::from(is_new)) % LANE_COUNT as u32;
        for lane in 0..LANE_COUNT {
            let is_selected = (self.edges[lane] == edge) | (lane as u32 == new_lane);
            self.edges[lane] = select_unpredictable(is_selected, edge, self.edges[lane]);
            self.entry_weights[lane] =
                select_unpredictable(is_selected, weights.entry_weight, self.entry_weights[lane]);
            for kind in 0..HIDDEN_STATE_KIND_COUNT {
                let probability = &mut self.divergence_probabilities[kind][lane];
                *probability = select_unpredictable(
                    is_selected,
                    1.0,
                    *probability * weights.persistence[kind],
                );
            }
        }
    }
}

/// The coverage counters. They persist across hypotheses, since most transitions keep their
/// indices.
#[derive(Default)]
pub(crate) struct PairCoverage {
    /// One row for each second transition, indexed by the first modulo `row_length`.
    pair_counts: Vec<KindValues>,
    /// A power of two.
    row_length: usize,
    /// For each transition, the number of walks that have targeted it.
    pub(super) target_counts: Vec<f32>,
}

impl PairCoverage {
    pub(super) fn resize_for_edges(&mut self, edge_count: usize) {
        self.target_counts.resize(edge_count, 0.0);
        let exact_length = edge_count.next_power_of_two();
        let row_length = exact_length
            .min(MAX_PAIR_SLOTS / exact_length)
            .max(MIN_ROW_LENGTH);
        let zero = KindValues::default();
        if row_length == self.row_length {
            return self.pair_counts.resize(edge_count * row_length, zero);
        }
        let old_counts =
            std::mem::replace(&mut self.pair_counts, vec![zero; edge_count * row_length]);
        let old_rows = old_counts.chunks(self.row_length.max(1));
        for (row, old_row) in self.pair_counts.chunks_mut(row_length).zip(old_rows) {
            for (column, counts) in old_row.iter().enumerate() {
                for (total, count) in row[column & (row_length - 1)].iter_mut().zip(counts) {
                    *total += count;
                }
            }
        }
        self.row_length = row_length;
    }

    /// The relative probability that taking `edge` reveals a fault that earlier tests have missed.
    ///
    /// After a pair has been tested `n` times, the probability that a fault remains is modelled as
    /// proportional to `1 / n`. The decay is slow because a fault may depend on the inputs between
    /// the two transitions.
    pub(super) fn estimate_gain(&self, candidates: &FaultCandidates, edge: Edge) -> f32 {
        let row = &self.pair_counts[edge * self.row_length..][..self.row_length];
        let Some(mask) = row.len().checked_sub(1) else {
            return 0.0;
        };
        let mut counts = [[0.0; LANE_COUNT]; HIDDEN_STATE_KIND_COUNT];
        for (lane, &first_edge) in candidates.edges.iter().enumerate() {
            [counts[0][lane], counts[1][lane]] = row[first_edge as usize & mask];
        }
        let mut gains = [0.0; LANE_COUNT];
        for (lane, gain) in gains.iter_mut().enumerate() {
            for kind in 0..HIDDEN_STATE_KIND_COUNT {
                let increment = candidates.divergence_probabilities[kind][lane];
                let before = 1.0 + DETECTION_RATES[kind] * counts[kind][lane];
                let after = before + DETECTION_RATES[kind] * increment;
                *gain += HIDDEN_STATE_PRIORS[kind] * increment / (before * after);
            }
            let is_repeated = candidates.edges[lane] == edge as u32;
            *gain *= candidates.entry_weights[lane];
            *gain *= if is_repeated { REPETITION_FACTOR } else { 1.0 };
        }
        let mut sums = [0.0; 4];
        for (lane, gain) in gains.iter().enumerate() {
            sums[lane % 4] += gain;
        }
        (sums[0] + sums[2]) + (sums[1] + sums[3])
    }

    /// Counts the pairs of `candidates` and `edge` with a `sign` of 1, or reverts that with -1.
    pub(super) fn count_pairs(&mut self, candidates: &FaultCandidates, edge: Edge, sign: f32) {
        let row = &mut self.pair_counts[edge * self.row_length..][..self.row_length];
        for (lane, &first_edge) in candidates.edges.iter().enumerate() {
            let counts = &mut row[first_edge as usize & (row.len() - 1)];
            counts[0] += sign * candidates.divergence_probabilities[0][lane];
            counts[1] += sign * candidates.divergence_probabilities[1][lane];
        }
    }
}
