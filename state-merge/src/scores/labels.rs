//! Labels and outputs as log likelihoods.

use automata_core::{Kind, PrefixTree};

use super::likelihood::Likelihood;
use crate::engine::{Counting, Id, Join, REJECTING, Scorer, State, Worker};

/// A trial merge is aborted when its evidence falls below this value, in nats, after allowing for
/// one incorrect label. It trades missed merges for speed.
const MIN_NOISY_EVIDENCE_NATS: f64 = -10.0;

/// The probability that two distinct but similar states agree on a suffix systematically, rather
/// than by chance. A higher value makes merging more conservative.
const SIMILAR_STATE_PROBABILITY: f64 = 0.6;

/// The likelihood of noise-free labels. Two equal labels that are joined are encoded once, which
/// saves that label's code length.
#[derive(Clone)]
pub(crate) struct LabelModel {
    /// The code length of each label, in nats.
    label_costs: Vec<f64>,
    /// The mean code length of a Mealy output given its input, in nats.
    output_cost: f64,
}

impl LabelModel {
    pub(crate) fn new(tree: &PrefixTree) -> Self {
        if tree.get_kind() == Kind::Mealy {
            return Self {
                label_costs: Vec::new(),
                output_cost: compute_output_entropy(tree),
            };
        }
        let mut counts = vec![1.0; tree.get_outputs().len()];
        tree.iter_nodes()
            .filter_map(|node| tree.get_output(node))
            .for_each(|label| counts[label.as_index()] += 1.0);
        let total: f64 = counts.iter().sum();
        Self {
            label_costs: counts.iter().map(|count| (total / count).ln()).collect(),
            output_cost: 0.0,
        }
    }

    /// Returns the code length, in nats, of `label` in the engine's numbering.
    fn get_label_cost(&self, label: u32) -> f64 {
        label
            .checked_sub(REJECTING)
            .map_or(0.0, |label| self.label_costs[label as usize])
    }
}

/// The mean code length of an output given its input, in nats.
pub(crate) fn compute_output_entropy(tree: &PrefixTree) -> f64 {
    let mut pair_counts = hashbrown::HashMap::new();
    let mut input_counts = vec![0.0; tree.get_inputs().len()];
    for node in tree.iter_nodes().skip(1) {
        *pair_counts
            .entry((tree.get_input(node), tree.get_output(node)))
            .or_insert(0.0) += 1.0;
        input_counts[tree.get_input(node).as_index()] += 1.0;
    }
    // Sorted, so that rounding does not depend on hashing.
    let mut pair_counts: Vec<(_, f64)> = pair_counts.into_iter().collect();
    pair_counts.sort_unstable_by_key(|&(pair, _)| pair);
    let costs = pair_counts
        .iter()
        .map(|&((input, _), count)| count * ((input_counts[input.as_index()] + 1.0) / count).ln());
    costs.sum::<f64>() / tree.get_node_count() as f64
}

impl Scorer for LabelModel {
    #[inline(always)]
    fn evidence(&self, join: &Join<'_>) -> f64 {
        let label = join
            .label
            .map_or(0.0, |label| self.label_costs[label as usize]);
        label + f64::from(join.shared_output_count) * self.output_cost
    }
}

impl Likelihood for LabelModel {
    fn compute_state_cost(&self, state: State<'_>) -> f64 {
        self.get_label_cost(state.get_label())
            + f64::from(state.get_counts().degree) * self.output_cost
    }

    /// Uses the prefilter, which compares nearly all the labels that a fold would join and is many
    /// times faster.
    fn for_each_merge(&self, worker: &mut Worker, blue: Id, mut visit: impl FnMut(Id, f64)) {
        let Worker {
            hypothesis,
            prefilter,
        } = worker;
        let (reds, get_cost) = (hypothesis.get_red_states(), |label| {
            self.get_label_cost(label) as f32
        });
        prefilter.score_candidates(hypothesis, blue, reds, &get_cost, |index, gain| {
            visit(reds[index], gain.into())
        });
    }
}

/// The likelihood of labels that are each incorrect with a given probability. The traces that end
/// in a state vote on its label.
#[derive(Clone)]
pub(crate) struct NoisyLabelModel {
    /// Half the log odds that one label is correct.
    half_log_odds: f64,
    lookup_table: Vec<f64>,
}

impl NoisyLabelModel {
    pub(crate) fn new(noise_rate: f64) -> Self {
        let half_log_odds = ((1.0 - noise_rate) / noise_rate).ln() / 2.0;
        let lookup_table =
            (0..32).map(|vote_margin| (half_log_odds * f64::from(vote_margin)).cosh().ln());
        Self {
            half_log_odds,
            lookup_table: lookup_table.collect(),
        }
    }

    /// Returns the log likelihood of a state's votes, omitting a term that depends only on their
    /// number.
    #[inline(always)]
    fn compute_log_likelihood(&self, votes: i32) -> f64 {
        let vote_margin = votes.unsigned_abs();
        let compute_asymptote =
            || self.half_log_odds * f64::from(vote_margin) - std::f64::consts::LN_2;
        self.lookup_table
            .get(vote_margin as usize)
            .copied()
            .unwrap_or_else(compute_asymptote)
    }
}

impl Scorer for NoisyLabelModel {
    const COUNTING: Counting = Counting::DistinctTraces;

    #[inline(always)]
    fn evidence(&self, join: &Join<'_>) -> f64 {
        let (kept, folded) = (join.kept.votes, join.folded.votes);
        if kept == 0 || folded == 0 {
            return 0.0;
        }
        self.compute_log_likelihood(kept.saturating_add(folded))
            - self.compute_log_likelihood(kept)
            - self.compute_log_likelihood(folded)
    }

    fn get_min_evidence(&self) -> f64 {
        MIN_NOISY_EVIDENCE_NATS - 2.0 * self.half_log_odds
    }
}

impl Likelihood for NoisyLabelModel {
    /// The cost is relative to a machine that rejects every word, so traces that leave the machine
    /// contribute nothing.
    fn compute_state_cost(&self, state: State<'_>) -> f64 {
        let votes = state.get_counts().votes;
        -self.compute_log_likelihood(votes) - self.half_log_odds * f64::from(votes)
    }
}

/// A noisy-label likelihood whose alternative hypothesis is that the states are similar, rather
/// than independent. Without it, a greedy learner attributes the difference between two similar
/// states to noise.
pub(crate) struct SimilarityAdjustedLabelModel(pub(crate) NoisyLabelModel);

impl Scorer for SimilarityAdjustedLabelModel {
    const COUNTING: Counting = NoisyLabelModel::COUNTING;

    #[inline(always)]
    fn evidence(&self, join: &Join<'_>) -> f64 {
        match self.0.evidence(join) {
            0.0 => 0.0,
            gain => {
                gain - (SIMILAR_STATE_PROBABILITY * gain.exp() + 1.0 - SIMILAR_STATE_PROBABILITY)
                    .ln()
            }
        }
    }

    fn get_min_evidence(&self) -> f64 {
        self.0.get_min_evidence()
    }
}

impl Likelihood for SimilarityAdjustedLabelModel {
    fn compute_state_cost(&self, state: State<'_>) -> f64 {
        self.0.compute_state_cost(state)
    }
}
