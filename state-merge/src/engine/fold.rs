//! Merging a blue state into a red state, as a trial or permanently.

use super::counts::{Counting, Counts};
use super::hypothesis::{Hypothesis, Id, NO_EDGE, NON_FINAL, UNLABELLED};
use super::scorer::{Join, Scorer, State};

/// The reason why a merge is invalid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MergeError {
    /// The fold joins two states with different labels. The conflict persists after any later
    /// merge.
    LabelConflict { folded: Id },
    /// The fold joins two transitions with different outputs. The conflict persists after any later
    /// merge.
    OutputConflict { kept: Id, folded: Id },
    /// The scorer rejects the merge at this join. It may accept it after later merges.
    RejectedByScorer { folded: Id },
}

impl MergeError {
    pub(crate) fn is_permanent(self) -> bool {
        !matches!(self, Self::RejectedByScorer { .. })
    }
}

/// An edge that is being moved from a folded state to a kept state.
#[derive(Clone, Copy)]
pub(crate) struct EdgeMove {
    pub(crate) kept: Id,
    pub(crate) symbol: u32,
    pub(crate) edge: Id,
    /// The kept state's existing edge for `symbol`, if any.
    pub(crate) existing_edge: Option<Id>,
}

/// Callbacks invoked during a fold. Both `visit_` methods are called before the change that they
/// report.
pub(crate) trait FoldVisitor {
    /// Called before `folded` is joined into `kept`.
    fn visit_join(&mut self, _: &Hypothesis, _kept: Id, _folded: Id) {}
    /// Called before an edge moves from a folded state to a kept state.
    fn visit_edge_move(&mut self, _: &Hypothesis, _: EdgeMove) {}
    /// Called with the kept and folded state of each pending join. It may skip joins that modify
    /// nothing and have no evidence, and returns the next join and the number skipped.
    #[inline(always)]
    fn skip_joins(&mut self, _: &Hypothesis, pair: (Id, Id)) -> ((Id, Id), usize) {
        (pair, 0)
    }
    /// Whether the visitor needs further callbacks.
    fn is_active(&self) -> bool {
        true
    }
}

impl FoldVisitor for () {}

/// Calls a closure with the incoming edge of each state that becomes blue during a merge.
pub(crate) struct NewBlueVisitor<F>(pub(crate) F);

impl<F: FnMut(EdgeMove)> FoldVisitor for NewBlueVisitor<F> {
    fn visit_edge_move(&mut self, hypothesis: &Hypothesis, edge_move: EdgeMove) {
        if edge_move.existing_edge.is_none() && hypothesis.is_red(edge_move.kept) {
            self.0(edge_move);
        }
    }
}

/// A scorer that returns no evidence, for merges whose score is not needed.
pub(crate) struct NullScorer;

impl Scorer for NullScorer {
    fn evidence(&self, _: &Join<'_>) -> f64 {
        0.0
    }
}

impl Hypothesis {
    /// Scores a merge and then rolls it back.
    pub(crate) fn evaluate_merge<S: Scorer>(
        &mut self,
        red: Id,
        blue: Id,
        scorer: &S,
        visitor: &mut impl FoldVisitor,
    ) -> Result<f64, MergeError> {
        let checkpoint = self.create_checkpoint();
        let score = if S::COUNTING == Counting::Nothing {
            self.fold_subtree::<S, false>(red, blue, scorer, visitor)
        } else {
            self.fold_subtree::<S, true>(red, blue, scorer, visitor)
        };
        self.roll_back(checkpoint);
        score
    }

    /// Applies a merge and returns its score. An invalid merge leaves the hypothesis unchanged.
    pub(crate) fn merge_if_valid<S: Scorer>(
        &mut self,
        red: Id,
        blue: Id,
        scorer: &S,
        visitor: &mut impl FoldVisitor,
    ) -> Result<f64, MergeError> {
        let checkpoint = self.create_checkpoint();
        let score = if self.counts.is_empty() {
            self.fold_subtree::<S, false>(red, blue, scorer, visitor)
        } else {
            self.fold_subtree::<S, true>(red, blue, scorer, visitor)
        };
        if score.is_err() {
            self.roll_back(checkpoint);
        }
        score
    }

    /// Applies a merge that is known to be valid.
    pub(crate) fn apply_merge(&mut self, red: Id, blue: Id, visitor: &mut impl FoldVisitor) {
        let result = self.merge_if_valid(red, blue, &NullScorer, visitor);
        debug_assert!(result.is_ok());
    }

    /// Folds depth first, because labels, and therefore conflicts, are deep in the tree. Successors
    /// are joined in symbol order, which determines the access sequence and tail of a joined state.
    fn fold_subtree<S: Scorer, const COUNT: bool>(
        &mut self,
        red: Id,
        blue: Id,
        scorer: &S,
        visitor: &mut impl FoldVisitor,
    ) -> Result<f64, MergeError> {
        self.edit_node(blue).target = red;
        self.fold_buffers.start_fold(red, blue);
        let (mut evidence, mut join_count) = (0.0, 0);
        let min_evidence = scorer.get_min_evidence();
        while let Some(pair) = self.fold_buffers.pending_joins.pop() {
            let ((kept, folded), skipped_count) = visitor.skip_joins(self, pair);
            self.work += 1;
            join_count += skipped_count + 1;
            visitor.visit_join(self, kept, folded);
            let first_queued = self.fold_buffers.pending_joins.len();
            evidence += self.join_states::<S, COUNT>(kept, folded, scorer, visitor)?;
            let (queued, branches) = (
                &mut self.fold_buffers.pending_joins[first_queued..],
                &self.branches,
            );
            if queued.len() > 1 && !branches.is_empty() {
                queued.sort_unstable_by_key(|&(_, edge)| !branches[edge as usize].symbol);
            }
            if evidence < min_evidence {
                return Err(MergeError::RejectedByScorer { folded });
            }
        }
        Ok(scorer.compute_score(evidence, join_count))
    }

    /// Joins two states, queues the pairs of their successors, and returns the evidence.
    #[inline(always)]
    pub(super) fn join_states<S: Scorer, const COUNT: bool>(
        &mut self,
        kept: Id,
        folded: Id,
        scorer: &S,
        visitor: &mut impl FoldVisitor,
    ) -> Result<f64, MergeError> {
        if COUNT && !scorer.allows_join(State::new(self, kept), State::new(self, folded)) {
            return Err(MergeError::RejectedByScorer { folded });
        }
        let label = self.join_labels(kept, folded)?;
        if COUNT {
            self.fold_buffers.shared_counts.clear();
        }
        let shared_edge_count = self.move_edges::<COUNT>(kept, folded, visitor)?;
        let (kept, folded) = if COUNT {
            self.join_counts(kept, folded)
        } else {
            Default::default()
        };
        Ok(scorer.evidence(&Join {
            label: label.checked_sub(NON_FINAL + 1),
            shared_output_count: if self.outputs.is_empty() {
                0
            } else {
                shared_edge_count
            },
            kept,
            folded,
            shared_event_counts: if COUNT {
                &self.fold_buffers.shared_counts
            } else {
                &[]
            },
        }))
    }

    /// Returns the label if both states had it, and `UNLABELLED` otherwise.
    #[inline(always)]
    fn join_labels(&mut self, kept: Id, folded: Id) -> Result<u32, MergeError> {
        let label = self.get_label(folded);
        if label == UNLABELLED || label == self.get_label(kept) {
            Ok(label)
        } else if self.get_label(kept) == UNLABELLED {
            self.edit_node(kept).label = label;
            Ok(UNLABELLED)
        } else {
            Err(MergeError::LabelConflict { folded })
        }
    }

    /// Moves every edge of `folded` to `kept`, and returns the number of symbols for which `kept`
    /// already had an edge.
    #[inline(always)]
    fn move_edges<const COUNT: bool>(
        &mut self,
        kept: Id,
        folded: Id,
        visitor: &mut impl FoldVisitor,
    ) -> Result<u32, MergeError> {
        let edges = self.nodes[folded as usize].edges;
        let mut shared_edge_count = 0;
        if self.is_binary() {
            for &(symbol, edge) in &[(1, edges[1]), (0, edges[0])] {
                if edge != NO_EDGE {
                    shared_edge_count += self.move_edge::<COUNT>(kept, symbol, edge, visitor)?;
                }
            }
            return Ok(shared_edge_count);
        }
        self.queue_siblings(edges);
        while let Some(edge) = self.fold_buffers.siblings.pop() {
            let branch = self.branches[edge as usize];
            self.queue_siblings(branch.siblings);
            shared_edge_count += self.move_edge::<COUNT>(kept, branch.symbol, edge, visitor)?;
        }
        Ok(shared_edge_count)
    }

    #[inline(always)]
    fn queue_siblings(&mut self, links: [Id; 2]) {
        let siblings = &mut self.fold_buffers.siblings;
        let length =
            siblings.len() + usize::from(links[0] != NO_EDGE) + usize::from(links[1] != NO_EDGE);
        // Writing both links and then truncating avoids two unpredictable branches.
        siblings.push(links[usize::from(links[0] == NO_EDGE)]);
        siblings.push(links[1]);
        siblings.truncate(length);
    }

    #[inline(always)]
    fn move_edge<const COUNT: bool>(
        &mut self,
        kept: Id,
        symbol: u32,
        edge: Id,
        visitor: &mut impl FoldVisitor,
    ) -> Result<u32, MergeError> {
        let lookup = self.locate_edge(kept, symbol);
        visitor.visit_edge_move(
            self,
            EdgeMove {
                kept,
                symbol,
                edge,
                existing_edge: lookup.ok(),
            },
        );
        let existing_edge = match lookup {
            Ok(existing_edge) => existing_edge,
            Err(empty_link) => {
                self.attach_edge(empty_link, edge);
                return Ok(0);
            }
        };
        if self.get_output(existing_edge) != self.get_output(edge) {
            return Err(MergeError::OutputConflict {
                kept: existing_edge,
                folded: edge,
            });
        }
        if COUNT && self.get_edge_count(edge) > 0 {
            let edge_counts = (
                self.get_edge_count(existing_edge),
                self.get_edge_count(edge),
            );
            self.edit_counts(existing_edge).edge_count = edge_counts.0 + edge_counts.1;
            if edge_counts.0 > 0 {
                self.fold_buffers.shared_counts.push(edge_counts);
            }
        }
        self.fold_buffers
            .pending_joins
            .push((self.get_target(existing_edge), edge));
        Ok(1)
    }

    /// Adds the counts of `folded` to those of `kept`, and returns the previous counts of both.
    #[inline(always)]
    fn join_counts(&mut self, kept: Id, folded: Id) -> (Counts, Counts) {
        let previous_counts = (self.get_counts(kept), self.get_counts(folded));
        if previous_counts.1 != Counts::default() {
            self.edit_counts(kept).state_counts = previous_counts
                .0
                .merge_counts(previous_counts.1, &self.fold_buffers.shared_counts);
        }
        previous_counts
    }
}
