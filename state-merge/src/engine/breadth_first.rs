//! Breadth-first folds, which score merges that are probably valid.
//!
//! The general fold is depth first, to reach a conflict early, so it stalls on successive cache
//! misses. A breadth-first fold fetches many states concurrently, and over a two-symbol alphabet it
//! is also branch-free. It is several times faster and produces the same machine.

use prefetch_index::prefetch_index;

use super::fold::{EdgeMove, FoldVisitor, MergeError};
use super::hypothesis::{Hypothesis, Id, NO_EDGE, NON_FINAL, Node, UNLABELLED};
use super::scorer::{Join, Scorer, can_reject_merges};

/// The number of joins between the prefetch of a state's children and its own join.
const PREFETCH_DISTANCE: usize = 4;

/// The buffers that folds over two symbols reuse. They only grow, so that the fold can write
/// unconditionally and advance an index conditionally.
#[derive(Clone, Default)]
pub(super) struct BinaryFoldBuffers {
    /// Each entry is an edge to a kept state, and the state to fold into that.
    queue: Vec<(Id, Id)>,
    undo_log: Vec<(Id, Node)>,
}

impl Hypothesis {
    /// Like [`Self::evaluate_merge`], but the join order is unspecified, and `visitor` may receive
    /// only the joins of red states.
    pub(crate) fn evaluate_merge_fast<S: Scorer>(
        &mut self,
        red: Id,
        blue: Id,
        scorer: &S,
        visitor: &mut impl FoldVisitor,
    ) -> Result<f64, MergeError> {
        if can_reject_merges(scorer) {
            return self.evaluate_merge(red, blue, scorer, visitor);
        }
        let checkpoint = self.create_checkpoint();
        self.edit_node(blue).target = red;
        let score = if self.is_binary() && self.outputs.is_empty() {
            self.evaluate_binary_fold(blue, scorer, visitor)
        } else {
            self.fold_breadth_first(red, blue, scorer, visitor)
        };
        self.roll_back(checkpoint);
        score
    }

    fn fold_breadth_first<S: Scorer>(
        &mut self,
        red: Id,
        blue: Id,
        scorer: &S,
        visitor: &mut impl FoldVisitor,
    ) -> Result<f64, MergeError> {
        self.fold_buffers.start_fold(red, blue);
        let (mut evidence, mut join_count) = (0.0, 0);
        while let Some(&(kept, folded)) = self.fold_buffers.pending_joins.get(join_count) {
            let queue = &self.fold_buffers.pending_joins;
            if let Some(&(next_kept, next_folded)) = queue.get(join_count + PREFETCH_DISTANCE) {
                self.prefetch_children(next_kept);
                self.prefetch_children(next_folded);
            }
            self.work += 1;
            join_count += 1;
            visitor.visit_join(self, kept, folded);
            evidence += self.join_states::<S, false>(kept, folded, scorer, visitor)?;
        }
        Ok(scorer.compute_score(evidence, join_count))
    }

    /// Folds `blue` into the target of its edge, and restores the states that it modified.
    fn evaluate_binary_fold<S: Scorer>(
        &mut self,
        blue: Id,
        scorer: &S,
        visitor: &mut impl FoldVisitor,
    ) -> Result<f64, MergeError> {
        let mut buffers = std::mem::take(&mut self.binary_fold_buffers);
        let mut progress = FoldProgress {
            queued_count: 1,
            ..FoldProgress::default()
        };
        buffers.reserve_joins(&progress, 1);
        buffers.queue[0] = (blue, blue);
        let mut outcome = Ok(());
        while outcome.is_ok() && progress.join_count < progress.queued_count {
            let mut batch_size = progress.queued_count - progress.join_count;
            if visitor.is_active() {
                let (edge, folded) = buffers.queue[progress.join_count];
                self.notify_visitor(self.get_target(edge), folded, visitor);
                batch_size = 1;
            }
            buffers.reserve_joins(&progress, batch_size);
            outcome = join_batch(
                &mut self.nodes,
                &mut buffers,
                &mut progress,
                batch_size,
                scorer,
            );
        }
        for &(id, node) in buffers.undo_log[..progress.log_length].iter().rev() {
            self.nodes[id as usize] = node;
        }
        self.work += progress.join_count as u64;
        self.binary_fold_buffers = buffers;
        outcome.map(|()| scorer.compute_score(progress.evidence, progress.join_count))
    }

    #[inline(always)]
    fn notify_visitor(&self, kept: Id, folded: Id, visitor: &mut impl FoldVisitor) {
        if !self.is_red(kept) {
            return;
        }
        visitor.visit_join(self, kept, folded);
        self.for_each_edge(folded, |symbol, edge| {
            let existing_edge = self.find_edge(kept, symbol);
            let edge_move = EdgeMove {
                kept,
                symbol,
                edge,
                existing_edge,
            };
            visitor.visit_edge_move(self, edge_move);
        });
    }
}

#[derive(Clone, Copy, Default)]
struct FoldProgress {
    join_count: usize,
    queued_count: usize,
    log_length: usize,
    evidence: f64,
}

impl BinaryFoldBuffers {
    #[inline(always)]
    fn reserve_joins(&mut self, progress: &FoldProgress, batch_size: usize) {
        let required_length = progress.queued_count + 2 * batch_size;
        if self.queue.len() < required_length {
            self.queue.resize(required_length, Default::default());
            self.undo_log.resize(required_length, Default::default());
        }
    }
}

/// Performs the next `batch_size` joins of the queue.
#[inline(always)]
fn join_batch<S: Scorer>(
    nodes: &mut [Node],
    BinaryFoldBuffers { queue, undo_log }: &mut BinaryFoldBuffers,
    progress: &mut FoldProgress,
    batch_size: usize,
    scorer: &S,
) -> Result<(), MergeError> {
    let (queue, undo_log) = (&mut queue[..], &mut undo_log[..]);
    let FoldProgress {
        join_count,
        mut queued_count,
        mut log_length,
        mut evidence,
    } = *progress;
    let mut outcome = Ok(());
    let mut index = join_count;
    while index < join_count + batch_size {
        let (edge, folded) = queue[index];
        index += 1;
        let kept = nodes[edge as usize].target;
        let (kept_node, folded_node) = (nodes[kept as usize], nodes[folded as usize]);
        let shared_label = folded_node.label * u32::from(kept_node.label != UNLABELLED);
        if (shared_label != UNLABELLED) & (shared_label != kept_node.label) {
            outcome = Err(MergeError::LabelConflict { folded });
            break;
        }
        let mut attached_edges = [NO_EDGE; 2];
        for symbol in 0..2 {
            let (existing_edge, moved_edge) = (kept_node.edges[symbol], folded_node.edges[symbol]);
            let is_shared = (existing_edge != NO_EDGE) & (moved_edge != NO_EDGE);
            queue[queued_count] = (existing_edge, moved_edge);
            queued_count += usize::from(is_shared);
            prefetch_index(&*nodes, existing_edge as usize * usize::from(is_shared));
            prefetch_index(&*nodes, moved_edge as usize * usize::from(is_shared));
            attached_edges[symbol] = moved_edge * Id::from(!is_shared);
        }
        let new_label = folded_node.label ^ shared_label;
        let node = &mut nodes[kept as usize];
        node.edges[0] = kept_node.edges[0] | attached_edges[0];
        node.edges[1] = kept_node.edges[1] | attached_edges[1];
        node.label = kept_node.label | new_label;
        undo_log[log_length] = (kept, kept_node);
        log_length += usize::from(attached_edges[0] | attached_edges[1] | new_label != 0);
        evidence += scorer.evidence(&Join::with_label(shared_label.checked_sub(NON_FINAL + 1)));
    }
    *progress = FoldProgress {
        join_count: index,
        queued_count,
        log_length,
        evidence,
    };
    outcome
}
