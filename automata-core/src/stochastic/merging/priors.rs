//! The priors on output distributions and on transition targets, both estimated from the data.

use hashbrown::HashMap;

use super::tree::{Edge, FrequencyTree, iter_group, iter_group_heads};
use crate::{StateId, Symbol};

/// The fitted concentration is multiplied by this, because it averages over deterministic and random
/// states and would otherwise split the random ones.
const CONCENTRATION_SCALE: f64 = 2.0;
/// The exposure at which observed co-occurrences weigh as much as the Dirichlet prior.
const PRIOR_EXPOSURE: f64 = 3.0;

/// A Dirichlet prior on the output distribution of a state, for each input.
///
/// Its concentration is fitted to how often a repeated prefix has several outputs. It approaches 0
/// for a deterministic input, where a single conflict then separates two states.
pub(super) struct OutputPrior {
    concentrations: Vec<f64>,
    /// For each input, its outputs in order, with their shares of the concentration.
    pseudocounts: Vec<Vec<(Symbol, f64)>>,
    /// For an input and an output, the opportunities for a second output to appear beside it, as a
    /// sum of harmonic numbers in units of `1 / HARMONIC_SCALE`.
    exposures: HashMap<(Symbol, Symbol), u64>,
    /// For an input and two outputs, the number of tree nodes that have both.
    cooccurrence_counts: HashMap<(Symbol, Symbol, Symbol), u64>,
}

/// Sums of harmonic numbers are fixed-point integers, so that their order does not matter.
const HARMONIC_SCALE: f64 = 1024.0;

/// Approximates the harmonic number of `index`, in units of `1 / HARMONIC_SCALE`.
fn compute_harmonic_number(index: f64) -> u64 {
    ((libm::log(index + 0.5) + std::f64::consts::EULER_GAMMA) * HARMONIC_SCALE) as u64
}

impl OutputPrior {
    pub(super) fn new(tree: &FrequencyTree, input_count: usize) -> OutputPrior {
        let edges = &tree.edges;
        // Under a small concentration c, n draws have about 1 + c H(n - 1) distinct outputs, where
        // H is the harmonic number.
        let (mut exposures, mut cooccurrence_counts) = (HashMap::new(), HashMap::new());
        let mut extra_output_counts = vec![0_u64; input_count];
        let mut harmonic_sums = vec![0_u64; input_count];
        let mut edge_counts = HashMap::<(Symbol, Symbol), u64>::new();
        for (index, parent) in edges.iter().enumerate() {
            if index > 0 {
                *edge_counts
                    .entry((parent.input, parent.output))
                    .or_default() += 1;
            }
            if parent.count == 1 {
                continue;
            }
            for (head, &Edge { input, .. }) in iter_group_heads(edges, parent.child) {
                let group = iter_group(edges, head, input);
                let total: f64 = group.clone().map(|edge| edge.count as f64).sum();
                if total > 1.0 {
                    harmonic_sums[input.as_index()] += compute_harmonic_number(total - 1.0);
                    let modal_output = find_modal_output(group.clone());
                    for edge in group {
                        let exposure =
                            compute_harmonic_number(total - 1.0) as f64 * edge.count as f64 / total;
                        *exposures.entry((input, edge.output)).or_default() += exposure as u64;
                        if edge.output != modal_output {
                            extra_output_counts[input.as_index()] += 1;
                            for (a, b) in [(edge.output, modal_output), (modal_output, edge.output)]
                            {
                                *cooccurrence_counts.entry((input, a, b)).or_default() += 1;
                            }
                        }
                    }
                }
            }
        }
        let to_harmonic = |sum: u64| sum as f64 / HARMONIC_SCALE;
        let pooled = (extra_output_counts.iter().sum::<u64>() + 1) as f64
            / (to_harmonic(harmonic_sums.iter().sum()) + 1.0);
        let concentrations: Vec<f64> = (extra_output_counts.iter().zip(harmonic_sums))
            .map(|(&extra_count, sum)| {
                CONCENTRATION_SCALE * (extra_count + 1) as f64 / (to_harmonic(sum) + 1.0 / pooled)
            })
            .collect();

        // The square root keeps the most visited states from dominating the shares.
        let mut pseudocounts = vec![Vec::new(); input_count];
        for ((input, output), count) in edge_counts {
            pseudocounts[input.as_index()].push((output, (count as f64).sqrt()));
        }
        for (shares, concentration) in pseudocounts.iter_mut().zip(&concentrations) {
            shares.sort_unstable_by_key(|share| share.0);
            let total: f64 = shares.iter().map(|share| share.1).sum();
            shares
                .iter_mut()
                .for_each(|share| share.1 *= concentration / total);
        }
        OutputPrior {
            concentrations,
            pseudocounts,
            exposures,
            cooccurrence_counts,
        }
    }

    /// The factor by which the output of `edge` is less likely to appear beside `known_output` than
    /// the Dirichlet prior predicts. Outputs that are alternatives elsewhere give a factor below 1,
    /// and those that never are give a large one.
    pub(super) fn compute_novelty_factor(&self, known_output: Symbol, edge: &Edge) -> f64 {
        let exposure = *self
            .exposures
            .get(&(edge.input, known_output))
            .unwrap_or(&0) as f64
            / HARMONIC_SCALE;
        let count = *self
            .cooccurrence_counts
            .get(&(edge.input, known_output, edge.output))
            .unwrap_or(&0) as f64;
        (exposure + PRIOR_EXPOSURE) / (count / self.get_pseudocount(edge) + PRIOR_EXPOSURE)
    }

    #[inline]
    pub(super) fn get_concentration(&self, input: Symbol) -> f64 {
        self.concentrations[input.as_index()]
    }

    /// The pseudocount for the label of `edge`, which must be an edge of the tree.
    #[inline]
    pub(super) fn get_pseudocount(&self, edge: &Edge) -> f64 {
        let shares = &self.pseudocounts[edge.input.as_index()];
        shares[shares.partition_point(|share| share.0 < edge.output)].1
    }
}

/// The most frequent output of `group`.
pub(super) fn find_modal_output<'e>(group: impl Iterator<Item = &'e Edge>) -> Symbol {
    group
        .max_by_key(|edge| edge.count)
        .map_or(Symbol(0), |edge| edge.output)
}

/// Predicts the target of a transition from those of earlier transitions with the same output, or
/// the same input and output. It decides the merges of rare transitions, which have little evidence.
#[derive(Default)]
pub(super) struct TargetPrior {
    by_output: HashMap<Symbol, TargetCounts>,
    by_label: HashMap<(Symbol, Symbol), TargetCounts>,
}

#[derive(Default)]
struct TargetCounts {
    total: f64,
    self_loop_count: f64,
    by_target: HashMap<StateId, f64>,
}

impl TargetPrior {
    pub(super) fn add_transition(&mut self, source: StateId, edge: &Edge, target: StateId) {
        let by_output = self.by_output.entry(edge.output).or_default();
        let by_label = self.by_label.entry((edge.input, edge.output)).or_default();
        for counts in [by_output, by_label] {
            counts.total += 1.0;
            if source == target {
                // A self-loop predicts both other self-loops and other transitions to its state.
                counts.self_loop_count += 0.5;
            }
            *counts.by_target.entry(target).or_default() +=
                if source == target { 0.5 } else { 1.0 };
        }
    }

    /// The probability that `edge` leads from `source` to `target`, one of `state_count` states.
    pub(super) fn predict_target(
        &self,
        source: StateId,
        edge: &Edge,
        target: StateId,
        state_count: usize,
    ) -> f64 {
        let levels = [
            self.by_output.get(&edge.output),
            self.by_label.get(&(edge.input, edge.output)),
        ];
        (levels.into_iter().flatten()).fold(1.0 / state_count as f64, |fallback, counts| {
            let self_loop_count = if source == target {
                counts.self_loop_count
            } else {
                0.0
            };
            let count = counts.by_target.get(&target).unwrap_or(&0.0) + self_loop_count;
            (count + fallback) / (counts.total + 1.0)
        })
    }
}
