//! Guided walks: tests that maximise the estimated fault-detection gain per symbol.
//!
//! A walk starts with the access sequence of a transition that is likely to be faulty, and is
//! extended by single inputs, paths to random states and separating words while its gain per symbol
//! improves. The gain of each input is the probability that it reveals a fault that no earlier test
//! would have revealed. A few candidate walks are generated, each is truncated where its gain per
//! symbol peaks, and only the best is sent to the system.

mod coverage;
mod random_paths;
mod weights;

use rand::{Rng, RngExt};

use self::coverage::FaultCandidates;
pub(super) use self::coverage::PairCoverage;
use self::random_paths::PathSampler;
pub(super) use self::weights::WeightTable;
use super::test_basis::TestBasis;
use crate::structures::automaton::{Edge, State};
use crate::structures::observation_tree::{Input, Node, ObservationTree};

/// The maximum number of inputs after a walk's target transition. Longer walks find deeper faults
/// but cost more symbols.
const MAX_WALK_LENGTH: usize = 40;
/// The number of candidate walks generated per executed test. More save queries but take more time.
const CANDIDATES_PER_TEST: usize = 4;
/// Limits the number of candidates times the number of transitions. In a large hypothesis many pairs
/// share a coverage counter, so comparing candidates takes time and gains little.
const MAX_CANDIDATE_TRANSITIONS: usize = 100_000;
/// The weights of extending a walk by a path to a random state and by a separating word, relative
/// to 1 for a single input.
const RANDOM_PATH_WEIGHT: f32 = 0.16;
const SUFFIX_WEIGHT: f32 = 0.3;
/// The fixed cost of a test in addition to its inputs, in symbols. A higher value favours longer
/// walks.
const TEST_OVERHEAD_SYMBOLS: f32 = 2.0;
/// Up to this many cumulative weights, counting is faster than a binary search.
const MAX_LINEAR_SEARCH_LENGTH: usize = 24;

pub(super) struct WalkGenerator<'g> {
    basis: &'g TestBasis<'g>,
    table: &'g WeightTable,
    path_sampler: PathSampler<'g>,
    /// The buffers of the best walk and of the next candidate, which are reused between tests.
    walks: Option<Box<[CandidateWalk; 2]>>,
}

/// A walk under construction.
#[derive(Default)]
struct CandidateWalk {
    target_edge: Edge,
    word: Vec<Input>,
    state: State,
    /// The walk's node in the observation tree, or `None` once the walk is uncached.
    node: Option<Node>,
    fault_candidates: FaultCandidates,
    /// The uncached transitions, each with the fault candidates before it.
    updates: Vec<(Edge, FaultCandidates)>,
    /// The inputs that have been chosen but not yet appended.
    pending_inputs: Vec<Input>,
    gain: f32,
    truncation: TruncationPoint,
}

impl CandidateWalk {
    /// Empties the walk, and keeps its buffers.
    fn restart_walk(&mut self, target_edge: Edge) {
        self.word.clear();
        self.updates.clear();
        (self.target_edge, self.state, self.node) = (target_edge, 0, Some(Node::ROOT));
        (self.fault_candidates, self.gain, self.truncation) = Default::default();
    }
}

/// The prefix of a walk with the highest gain per symbol so far.
#[derive(Clone, Copy, Default)]
struct TruncationPoint {
    gain_per_symbol: f32,
    input_count: usize,
    update_count: usize,
}

impl<'g> WalkGenerator<'g> {
    pub(super) fn new(
        basis: &'g TestBasis<'g>,
        table: &'g WeightTable,
        coverage: &mut PairCoverage,
    ) -> Self {
        coverage.resize_for_edges(basis.machine.get_edge_count());
        Self {
            basis,
            table,
            path_sampler: PathSampler::new(basis),
            walks: None,
        }
    }

    pub(super) fn generate_test(
        &mut self,
        coverage: &mut PairCoverage,
        tree: &ObservationTree,
        rng: &mut impl Rng,
    ) -> Vec<Input> {
        let candidate_count =
            CANDIDATES_PER_TEST.min(MAX_CANDIDATE_TRANSITIONS / self.table.weights.len());
        let mut walks = self.walks.take().unwrap_or_default();
        let [best, candidate] = &mut *walks;
        self.generate_candidate(best, coverage, tree, rng);
        for _ in 1..candidate_count {
            self.generate_candidate(candidate, coverage, tree, rng);
            if candidate.truncation.gain_per_symbol > best.truncation.gain_per_symbol {
                std::mem::swap(best, candidate);
            }
        }
        for (edge, candidates) in &best.updates[..best.truncation.update_count] {
            coverage.count_pairs(candidates, *edge, 1.0);
        }
        coverage.target_counts[best.target_edge] += 1.0;
        let word = best.word[..best.truncation.input_count].to_vec();
        self.walks = Some(walks);
        word
    }

    /// Replaces `candidate` by a new walk.
    fn generate_candidate(
        &mut self,
        candidate: &mut CandidateWalk,
        coverage: &mut PairCoverage,
        tree: &ObservationTree,
        rng: &mut impl Rng,
    ) {
        let target_edge = select_best_sample(
            2,
            || sample_weighted_index(&self.table.cumulative_target_weights, rng),
            |edge| self.table.weights[edge].entry_weight / (1.0 + coverage.target_counts[edge]),
        );
        let (source, input) = self.basis.machine.get_source_and_input(target_edge);
        let mut pending_inputs = std::mem::take(&mut candidate.pending_inputs);
        self.basis.push_access_sequence(source, &mut pending_inputs);
        pending_inputs.push(input);
        let min_length = pending_inputs.len();
        candidate.restart_walk(target_edge);
        loop {
            for &input in &pending_inputs {
                self.append_input(candidate, input, coverage, tree);
            }
            pending_inputs.clear();
            // A few inputs without gain may lead to some with gain, but rarely in a sink.
            let max_steps_without_gain = if self.basis.is_sink[candidate.state] {
                2
            } else {
                5
            };
            if candidate.word.len()
                >= (candidate.truncation.input_count.max(min_length) + max_steps_without_gain)
                    .min(min_length + MAX_WALK_LENGTH)
            {
                break;
            }
            self.choose_next_inputs(candidate, coverage, rng, &mut pending_inputs);
        }
        candidate.pending_inputs = pending_inputs;
        for (edge, candidates) in &candidate.updates {
            coverage.count_pairs(candidates, *edge, -1.0);
        }
    }

    /// Appends the walk's next inputs to `pending_inputs`.
    fn choose_next_inputs(
        &mut self,
        candidate: &CandidateWalk,
        coverage: &PairCoverage,
        rng: &mut impl Rng,
        pending_inputs: &mut Vec<Input>,
    ) {
        let (basis, sample) = (
            self.basis,
            rng.random::<f32>() * (1.0 + RANDOM_PATH_WEIGHT + SUFFIX_WEIGHT),
        );
        if sample < RANDOM_PATH_WEIGHT {
            self.path_sampler
                .push_random_path(candidate.state, rng, pending_inputs);
        } else if sample < RANDOM_PATH_WEIGHT + SUFFIX_WEIGHT {
            pending_inputs
                .extend(basis.iter_suffix_inputs(basis.choose_random_suffix(candidate.state, rng)));
        } else {
            let first_edge = basis.machine.get_edge(candidate.state, 0);
            let row = &self.table.cumulative_step_weights[first_edge..]
                [..basis.machine.get_input_count()];
            let estimate_score = |input: Input| {
                let weights = &self.table.weights[first_edge + input];
                coverage.estimate_gain(&candidate.fault_candidates, first_edge + input)
                    * weights.detection_weight
                    * (0.7 + weights.persistence[1])
            };
            pending_inputs.push(select_best_sample(
                3,
                || sample_weighted_index(row, rng),
                estimate_score,
            ));
        }
    }

    fn append_input(
        &self,
        candidate: &mut CandidateWalk,
        input: Input,
        coverage: &mut PairCoverage,
        tree: &ObservationTree,
    ) {
        let edge = self.basis.machine.get_edge(candidate.state, input);
        candidate.node = candidate.node.and_then(|node| tree.get_child(node, input));
        if candidate.node.is_none() {
            candidate.gain += self.table.weights[edge].detection_weight
                * coverage.estimate_gain(&candidate.fault_candidates, edge);
            // The updates are applied immediately, so that a walk gains nothing from repeating a
            // pair.
            coverage.count_pairs(&candidate.fault_candidates, edge, 1.0);
            candidate.updates.push((edge, candidate.fault_candidates));
        }
        candidate
            .fault_candidates
            .take_transition(edge, &self.table.weights[edge]);
        candidate.word.push(input);
        candidate.state = self.basis.machine.get_target(edge);
        let gain_per_symbol =
            candidate.gain / (TEST_OVERHEAD_SYMBOLS + candidate.word.len() as f32);
        if gain_per_symbol >= candidate.truncation.gain_per_symbol {
            candidate.truncation = TruncationPoint {
                gain_per_symbol,
                input_count: candidate.word.len(),
                update_count: candidate.updates.len(),
            };
        }
    }
}

/// Samples an index with probability proportional to its weight.
#[inline]
fn sample_weighted_index(cumulative_sums: &[f64], rng: &mut impl Rng) -> usize {
    let last = cumulative_sums.len() - 1;
    let threshold = rng.random::<f64>() * cumulative_sums[last];
    if last < MAX_LINEAR_SEARCH_LENGTH {
        let mut index = 0;
        for &sum in &cumulative_sums[..last] {
            index += usize::from(sum <= threshold);
        }
        return index;
    }
    cumulative_sums[..last].partition_point(|&sum| sum <= threshold)
}

fn select_best_sample(
    sample_count: usize,
    mut sample: impl FnMut() -> usize,
    score: impl Fn(usize) -> f32,
) -> usize {
    let mut best = (f32::NEG_INFINITY, 0);
    for _ in 0..sample_count {
        let index = sample();
        let score = score(index);
        if score >= best.0 {
            best = (score, index);
        }
    }
    best.1
}
