//! Adaptive distinguishing sequences, computed online as the outputs arrive.
//!
//! A query follows the word that eliminates the most alternatives if the top-ranked candidate is
//! correct. When an output contradicts that candidate, a new word is planned from there, without a
//! reset.

use std::cmp::Reverse;

use super::apartness::find_witness;
use super::prior::TargetPrior;
use super::risk::PredictionRisk;
use crate::structures::automaton::State;
use crate::structures::observation_tree::{Input, Node, ObservationTree, Output};
use crate::structures::query::Query;

/// The maximum number of alternative candidates that a plan considers. More give better plans but
/// take longer to compute.
pub(super) const MAX_ALTERNATIVES: usize = 32;
/// The number of words of each length that the beam search extends. A wider beam gives better plans
/// but takes longer.
const BEAM_WIDTH: usize = 4;
/// The depth of the beam search, in inputs. A deeper search gives better plans but takes longer.
const MAX_SEARCH_DEPTH: usize = 8;
/// After a transition whose predicted target is reliable, a planned word of more than this many
/// inputs is not sent. In a deep machine such words would make the tree's size quadratic.
pub(super) const MAX_OPTIONAL_WORD_LENGTH: usize = 12;

/// A query that identifies the target state of a transition.
#[derive(Clone)]
pub(super) struct IdentificationQuery<'a> {
    /// The planned inputs, in reverse order.
    planned_inputs: Vec<Input>,
    /// The candidate targets, each with the node reached from it by the inputs sent after the
    /// transition.
    candidates: Vec<(State, Node)>,
    /// Ranks the candidates once the transition's output is known; `None` after the transition has
    /// been taken.
    prior: Option<TargetPrior<'a>>,
    /// The inputs that follow the transition if there are no candidates.
    suffix: Vec<Input>,
    /// `Some` if the inputs after the transition may be omitted.
    risk: Option<&'a PredictionRisk>,
    last_input: Input,
}

impl<'a> IdentificationQuery<'a> {
    /// Creates a query that sends `word`, and then either sends `suffix` or separates `candidates`.
    pub(super) fn new(
        mut word: Vec<Input>,
        suffix: Vec<Input>,
        candidates: Vec<(State, Node)>,
        prior: TargetPrior<'a>,
        risk: Option<&'a PredictionRisk>,
    ) -> Self {
        word.reverse();
        Self {
            planned_inputs: word,
            candidates,
            prior: Some(prior),
            suffix,
            risk,
            last_input: 0,
        }
    }

    /// Updates the candidates and the plan for `last_output`, and returns the next input.
    fn adapt_plan(&mut self, tree: &ObservationTree, last_output: Output) -> Option<Input> {
        if let Some(prior) = self.prior.take() {
            prior.rank_candidates(&mut self.candidates, last_output);
            self.planned_inputs = std::mem::take(&mut self.suffix);
            self.planned_inputs.reverse();
            self.plan_if_empty(tree)?;
            if self.planned_inputs.len() > MAX_OPTIONAL_WORD_LENGTH
                && let Some(risk) = self.risk
                && prior
                    .predict_transition(last_output)
                    .is_some_and(|prediction| risk.is_reliable(prediction))
            {
                return None;
            }
        } else {
            if !self.filter_candidates(tree, last_output) {
                self.planned_inputs.clear();
            }
            self.plan_if_empty(tree)?;
        }
        self.last_input = self.planned_inputs.pop()?;
        Some(self.last_input)
    }

    /// Plans a separating word unless inputs are still planned. Returns `None` if there is none.
    fn plan_if_empty(&mut self, tree: &ObservationTree) -> Option<()> {
        if self.planned_inputs.is_empty() {
            let nodes: Vec<_> = self
                .candidates
                .iter()
                .take(1 + MAX_ALTERNATIVES)
                .map(|&(_, node)| node)
                .collect();
            let (&top_candidate, alternatives) = nodes.split_first()?;
            self.planned_inputs = plan_separating_word(tree, top_candidate, alternatives)?;
            self.planned_inputs.reverse();
        }
        Some(())
    }

    /// Removes the candidates that are inconsistent with `output`. Returns whether the top
    /// candidate remains.
    fn filter_candidates(&mut self, tree: &ObservationTree, output: Output) -> bool {
        let top_candidate = self.candidates.first().map(|&(state, _)| state);
        self.candidates.retain_mut(|(_, node)| {
            let child = tree
                .get_child(*node, self.last_input)
                .filter(|&child| tree.get_output(child) == output);
            child.map(|child| *node = child).is_some()
        });
        top_candidate == self.candidates.first().map(|&(state, _)| state)
    }
}

impl Query for IdentificationQuery<'_> {
    #[inline]
    fn choose_next_input(&mut self, tree: &ObservationTree, last_output: Output) -> Option<Input> {
        let is_fixed = match self.prior {
            Some(_) => !self.planned_inputs.is_empty(),
            None => self.candidates.is_empty(),
        };
        if is_fixed {
            return self.planned_inputs.pop();
        }
        self.adapt_plan(tree, last_output)
    }
}

/// A word in the beam search.
#[derive(Clone)]
struct BeamEntry {
    word: Vec<Input>,
    top_candidate: Node,
    /// The alternatives with the same outputs on `word` as the top candidate. Those with unknown
    /// outputs are removed.
    remaining_alternatives: Vec<Node>,
    eliminated_count: usize,
}

impl BeamEntry {
    /// Returns the total number of alternatives eliminated after `input`, and the number remaining.
    fn count_eliminated_candidates(
        &self,
        tree: &ObservationTree,
        input: Input,
        output: Output,
    ) -> (usize, usize) {
        let children = self
            .remaining_alternatives
            .iter()
            .filter_map(|&alternative| tree.get_child(alternative, input));
        children.fold(
            (self.eliminated_count, 0),
            |(eliminated_count, remaining), alternative| {
                let is_same = usize::from(tree.get_output(alternative) == output);
                (eliminated_count + 1 - is_same, remaining + is_same)
            },
        )
    }

    fn extend_with_input(
        &self,
        tree: &ObservationTree,
        input: Input,
        top_candidate: Node,
        eliminated_count: usize,
    ) -> Self {
        let children = self
            .remaining_alternatives
            .iter()
            .filter_map(|&alternative| tree.get_child(alternative, input));
        let remaining = children
            .filter(|&alternative| tree.get_output(alternative) == tree.get_output(top_candidate))
            .collect();
        Self {
            word: [&self.word[..], &[input]].concat(),
            top_candidate,
            remaining_alternatives: remaining,
            eliminated_count,
        }
    }
}

/// Returns a short word that separates `top_candidate` from as many of `alternatives` as a beam
/// search finds, and from at least one. Returns `None` if the tree does not separate it from the
/// first alternative.
pub(super) fn plan_separating_word(
    tree: &ObservationTree,
    top_candidate: Node,
    alternatives: &[Node],
) -> Option<Vec<Input>> {
    let &first_alternative = alternatives.first()?;
    let mut best = (0, None);
    let mut beam = vec![BeamEntry {
        word: Vec::new(),
        top_candidate,
        remaining_alternatives: alternatives.to_vec(),
        eliminated_count: 0,
    }];
    for _ in 0..if alternatives.len() > 1 {
        MAX_SEARCH_DEPTH
    } else {
        0
    } {
        let mut extensions = Vec::new();
        for entry in &beam {
            for (input, child) in tree.iter_children(entry.top_candidate) {
                let (eliminated_count, remaining) =
                    entry.count_eliminated_candidates(tree, input, tree.get_output(child));
                if eliminated_count > best.0 {
                    best = (eliminated_count, Some([&entry.word[..], &[input]].concat()));
                }
                extensions.push((eliminated_count, remaining, entry, input, child));
            }
        }
        extensions
            .retain(|&(eliminated_count, remaining, ..)| eliminated_count + remaining > best.0);

        extensions.sort_by_key(|&(eliminated_count, remaining, ..)| {
            Reverse(3 * eliminated_count + 2 * remaining)
        });
        let extended = extensions.into_iter().take(BEAM_WIDTH);
        beam = extended
            .map(|(eliminated_count, _, entry, input, child)| {
                entry.extend_with_input(tree, input, child, eliminated_count)
            })
            .collect();
    }
    best.1
        .or_else(|| find_witness(tree, top_candidate, first_alternative))
}
