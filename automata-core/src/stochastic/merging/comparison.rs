//! The statistical test of whether a subtree and a red state have the same behaviour.
//!
//! Each pair of corresponding nodes has a Bayes factor for each input. Their product would let many
//! agreeing inputs outvote one that differs, so it only ranks merges. A merge is rejected by a
//! mixture in which each input and each successor differs with a small prior probability.

use super::graph::{MergeGraph, encode_red_state};
use super::priors::{OutputPrior, find_modal_output};
use super::tree::{Edge, NO_EDGE, iter_group, iter_group_heads, iter_list};
use crate::StateId;

/// The number of steps over which two nodes are compared. It also bounds the recursion.
const MAX_DEPTH: usize = 128;

/// The number of further steps over which a branch with only one run is compared. Such branches are
/// most of the tree, and add little evidence.
const MAX_SINGLE_RUN_DEPTH: usize = 4;

/// The mixture's Bayes factor at which a merge is rejected. A lower value finds smaller differences,
/// and creates more redundant states.
const REJECTION_THRESHOLD: f64 = 400.0;

/// The approximate numbers of inputs, and of successors, in which different nodes are expected to
/// differ.
const DIFFERING_INPUT_COUNT: f64 = 1.0;
const DIFFERING_SUCCESSOR_COUNT: f64 = 2.0;

/// The factor by which one term must exceed the rejection threshold to end a comparison early. It
/// allows for the agreeing terms that have not been visited.
const EARLY_REJECTION_MARGIN: f64 = 20.0;

pub(super) struct Comparator<'a> {
    prior: &'a OutputPrior,
    /// The prior probability that an input's distribution differs, given that the nodes differ.
    input_weight: f64,
    /// The same for the successors on one input and output.
    successor_weight: f64,
    /// The log Bayes factor for equal behaviour is `log_evidence - ln(pending_ratio)`.
    log_evidence: f64,
    pending_ratio: f64,
}

impl<'a> Comparator<'a> {
    pub(super) fn new(prior: &'a OutputPrior, input_count: usize) -> Comparator<'a> {
        let weight = |count: f64| count / (count + input_count as f64);
        Comparator {
            prior,
            input_weight: weight(DIFFERING_INPUT_COUNT),
            successor_weight: weight(DIFFERING_SUCCESSOR_COUNT),
            log_evidence: 0.0,
            pending_ratio: 1.0,
        }
    }

    /// Compares `state` with the subtree whose first edge is `head`. Returns the log Bayes factor
    /// for equal behaviour, or `None` if they differ significantly.
    pub(super) fn score_merge(
        &mut self,
        graph: &MergeGraph,
        state: StateId,
        head: u32,
    ) -> Option<f64> {
        (self.log_evidence, self.pending_ratio) = (0.0, 1.0);
        let limit = REJECTION_THRESHOLD * EARLY_REJECTION_MARGIN;
        let mixture = self.compare_nodes(graph, encode_red_state(state), head, limit, MAX_DEPTH)?;
        (mixture < REJECTION_THRESHOLD).then(|| self.log_evidence - libm::log(self.pending_ratio))
    }

    /// Returns the mixture's Bayes factor for a difference between `node` and the subtree at
    /// `head`, or `None` as soon as it exceeds `limit`.
    fn compare_nodes(
        &mut self,
        graph: &MergeGraph,
        node: u32,
        head: u32,
        limit: f64,
        remaining_depth: usize,
    ) -> Option<f64> {
        let edges = &graph.edges;
        let mut mixture = 1.0;
        for (group_head, &Edge { input, .. }) in iter_group_heads(edges, head) {
            let known = iter_group(edges, graph.find_group(node, input), input);
            let ratio = self.compute_difference_ratio(known, iter_group(edges, group_head, input));
            mixture *= 1.0 - self.input_weight + self.input_weight * ratio;
            if mixture > limit {
                return None;
            }
            self.pending_ratio *= ratio;
            if !(1e-100..1e100).contains(&self.pending_ratio) {
                self.log_evidence -= libm::log(std::mem::replace(&mut self.pending_ratio, 1.0));
            }
        }
        if remaining_depth == 0 {
            return Some(mixture);
        }
        for (_, edge) in iter_list(edges, head).filter(|it| it.1.child != NO_EDGE) {
            let mut known = iter_group(edges, graph.find_group(node, edge.input), edge.input);
            let Some(counterpart) = known.find(|it| it.output == edge.output) else {
                continue;
            };
            let depth = if edge.count == 1 {
                (remaining_depth - 1).min(MAX_SINGLE_RUN_DEPTH)
            } else {
                remaining_depth - 1
            };
            let child_limit = limit / self.successor_weight;
            let ratio =
                self.compare_nodes(graph, counterpart.child, edge.child, child_limit, depth)?;
            mixture *= 1.0 - self.successor_weight + self.successor_weight * ratio;
            if mixture > limit {
                return None;
            }
        }
        Some(mixture)
    }

    /// The Bayes factor for different distributions: the probability of the `observed` counts under
    /// the prior, divided by their probability after the `known` counts. Both have one input.
    fn compute_difference_ratio<'e>(
        &self,
        known: impl Iterator<Item = &'e Edge> + Clone,
        observed: impl Iterator<Item = &'e Edge>,
    ) -> f64 {
        let known_total: f64 = known.clone().map(|edge| edge.count as f64).sum();
        if known_total == 0.0 {
            return 1.0;
        }
        let mut counterparts = known.clone().peekable();
        let mut novelty_factor = None;
        let mut ratio = RisingFactorialProduct::ONE;
        let (mut observed_total, mut concentration) = (0_u64, 0.0);
        for edge in observed {
            while counterparts.next_if(|it| it.output < edge.output).is_some() {}
            if let Some(counterpart) = counterparts.next_if(|it| it.output == edge.output) {
                let pseudocount = self.prior.get_pseudocount(edge);
                ratio.multiply_by_ratio(
                    pseudocount,
                    pseudocount + counterpart.count as f64,
                    edge.count,
                );
            } else {
                let factor = self
                    .prior
                    .compute_novelty_factor(find_modal_output(known.clone()), edge);
                novelty_factor = Some(factor.max(novelty_factor.unwrap_or(0.0)));
            }
            observed_total = observed_total.saturating_add(edge.count);
            concentration = self.prior.get_concentration(edge.input);
        }
        ratio.multiply_by_ratio(concentration + known_total, concentration, observed_total);
        ratio.factor *= novelty_factor.unwrap_or(1.0);
        ratio.to_clamped_value()
    }
}

/// A product of rising factorials, whose value is `factor * exp(log_factor)`. Short ones are
/// multiplied out, which is much faster than the log-gamma function.
struct RisingFactorialProduct {
    factor: f64,
    log_factor: f64,
}

impl RisingFactorialProduct {
    const ONE: Self = Self {
        factor: 1.0,
        log_factor: 0.0,
    };
    const MAX_DIRECT_LENGTH: u64 = 8;

    /// Multiplies by `(numerator + k) / (denominator + k)` for each `k` in `0..length`.
    #[inline]
    fn multiply_by_ratio(&mut self, numerator: f64, denominator: f64, length: u64) {
        if length <= Self::MAX_DIRECT_LENGTH && (1e-100..1e100).contains(&self.factor) {
            for k in 0..length {
                self.factor *= (numerator + k as f64) / (denominator + k as f64);
            }
        } else {
            let compute_log = |base: f64| libm::lgamma(base + length as f64) - libm::lgamma(base);
            self.log_factor += compute_log(numerator) - compute_log(denominator);
        }
    }

    fn to_clamped_value(&self) -> f64 {
        let value = match self.log_factor {
            0.0 => self.factor,
            _ => libm::exp(self.log_factor + libm::log(self.factor)),
        };
        value.clamp(1e-150, 1e150)
    }
}
