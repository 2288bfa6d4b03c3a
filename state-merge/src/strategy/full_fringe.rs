//! Blue-fringe EDSM: promote the shallowest blue state that has no valid merge, or else apply the
//! highest-scoring merge.
//!
//! The decisions equal those of scoring every pair in every round, with a small fraction of the
//! trials. An invalid pair is never retried. A score is cached until a merge modifies something
//! that its fold read. One valid merge proves that a blue state stays blue, and its other merges
//! are scored only if its subtree is large enough to exceed the best known score.

use super::changes::MergeChanges;
use super::dependents::{DependentIndex, MergeKey};
use super::lookahead::Lookahead;
use super::row::{ScoreRow, Slot, TrialWorker};
use super::score_table::{RowRef, ScoreTable, compute_score_key};
use crate::engine::{
    Decision, Hypothesis, Id, ROOT, Scorer, can_reject_merges, compute_worker_count,
    distribute_jobs,
};
use crate::error::Error;
use crate::explain::StepEmitter;

/// The minimum sizes, in states, of the tree and of the subtrees of a batch for running trials in
/// parallel. Below them, thread overhead exceeds the gain.
const MIN_PARALLEL_TREE_STATES: usize = 8_000;
const MIN_PARALLEL_BATCH_STATES: u32 = 3_000;
/// The minimum alphabet size at which the dense rows no longer stay in the cache.
const MIN_PREFETCH_SYMBOLS: usize = 4_096;
/// The number of rows that are scored before the contenders are determined again.
const INITIAL_BATCH_SIZE: usize = 8;
const NEW_STATE_BATCH_SIZE: usize = 16;
const MAX_BATCH_SIZE: usize = 128;

/// Decides every blue state, and returns the final hypothesis.
pub(crate) fn run_full_fringe<S: Scorer>(
    hypothesis: Hypothesis,
    scorer: &S,
    emitter: &mut StepEmitter<'_>,
) -> Result<Hypothesis, Error> {
    let mut learner = FringeLearner::new(hypothesis, scorer);
    while let Some(decision) = learner.select_decision() {
        let hypothesis = &mut learner.workers[0].worker.hypothesis;
        emitter.emit_full_fringe_round(hypothesis, scorer, decision);
        emitter.report_progress(hypothesis, learner.table.get_row_count())?;
        learner.apply_decision(decision);
    }
    Ok(learner.workers.swap_remove(0).worker.hypothesis)
}

struct FringeLearner<'s, S> {
    scorer: &'s S,
    /// The first holds the current hypothesis. The others are created by the first parallel batch,
    /// and apply decisions only when they run trials.
    workers: Vec<TrialWorker>,
    max_worker_count: usize,
    table: ScoreTable<'s, S>,
    dependents: DependentIndex,
    /// The blue states with large subtrees whose merges were tried since the last merge.
    recently_tried: Vec<Id>,
    lookahead: Option<Lookahead>,
    /// The blue states that count as verified because the lookahead proves that they have a valid
    /// merge.
    verified_by_lookahead: Vec<Id>,
    /// The work spent on finding valid merges for large subtrees since the last lookahead was
    /// created.
    verification_work: u64,
    /// The rows of the current step.
    batch: Vec<RowRef>,
    changes: MergeChanges,
    stale_merges: Vec<MergeKey>,
    symbols: Vec<u32>,
}

impl<'s, S: Scorer> FringeLearner<'s, S> {
    fn new(mut hypothesis: Hypothesis, scorer: &'s S) -> Self {
        let table = ScoreTable::new(&hypothesis, scorer);
        if !can_reject_merges(scorer) {
            hypothesis.enable_dense_rows();
        }
        let max_worker_count = if hypothesis.len() < MIN_PARALLEL_TREE_STATES {
            1
        } else {
            compute_worker_count(hypothesis.len())
        };
        let mut learner = Self {
            scorer,
            workers: vec![TrialWorker::new(hypothesis)],
            max_worker_count,
            table,
            dependents: DependentIndex::new(),
            recently_tried: Vec::new(),
            lookahead: None,
            verified_by_lookahead: Vec::new(),
            verification_work: 0,
            batch: Vec::new(),
            changes: MergeChanges::default(),
            stale_merges: Vec::new(),
            symbols: Vec::new(),
        };
        learner.add_children(ROOT);
        learner
    }

    fn get_hypothesis(&self) -> &Hypothesis {
        &self.workers[0].worker.hypothesis
    }

    fn get_red_count(&self) -> usize {
        self.get_hypothesis().get_red_states().len()
    }

    fn get_total_work(&self) -> u64 {
        self.workers
            .iter()
            .map(|trial| trial.worker.get_work())
            .sum()
    }

    fn select_decision(&mut self) -> Option<Decision> {
        match self.find_unmergeable_blue() {
            Some(blue) => Some(Decision::Promote { blue }),
            None => self.find_best_merge(),
        }
    }

    fn find_unmergeable_blue(&mut self) -> Option<Id> {
        // Prefiltering new states dominates the work, so the next few are prefiltered in parallel.
        let is_new = |row| self.table.get_row(row).is_new();
        let is_parallel =
            self.max_worker_count > 1 && self.table.iter_unverified().next().is_some_and(is_new);
        let mut batch_size = if is_parallel { NEW_STATE_BATCH_SIZE } else { 1 };
        loop {
            self.batch.clear();
            self.batch
                .extend(self.table.iter_unverified().take(batch_size));
            let Some(&first) = self.batch.first() else {
                self.update_lookahead();
                return None;
            };
            self.verify_batch();
            if self.table.iter_unverified().next() == Some(first) {
                return Some(first.blue);
            }
            batch_size = MAX_BATCH_SIZE.min(batch_size * 2);
        }
    }

    /// Finds a valid merge, if there is one, for each row of the batch.
    fn verify_batch(&mut self) {
        let previous_count = self.recently_tried.len();
        self.batch.retain(|&row_ref| {
            let row = self.table.get_row(row_ref);
            let is_verified = (self.lookahead.as_ref())
                .is_some_and(|lookahead| lookahead.has_known_valid_merge(row.slot));
            if is_verified {
                self.verified_by_lookahead.push(row.blue);
                self.table.set_unverified(row_ref, false);
            } else if !row.has_small_subtree() {
                self.recently_tried.push(row.blue);
            }
            !is_verified
        });
        let initial_work = self.get_total_work();
        self.run_trials(ScoreRow::find_valid_merge);
        if self.recently_tried.len() > previous_count {
            self.verification_work += self.get_total_work() - initial_work;
        }
    }

    /// Applies the newly found merges to the lookahead, highest score first, since an incorrect
    /// merge would block correct ones. A new lookahead is created only once `verification_work`
    /// exceeds its cost.
    fn update_lookahead(&mut self) {
        let (hypothesis, table) = (&self.workers[0].worker.hypothesis, &self.table);
        let mut blues = std::mem::take(&mut self.recently_tried);
        if self.lookahead.is_none()
            && !can_reject_merges(self.scorer)
            && self.verification_work > hypothesis.len() as u64
        {
            self.lookahead = Some(Lookahead::new(hypothesis));
            self.verification_work = 0;
            blues = table.iter_rows().map(|row| row.blue).collect();
        }
        let Some(lookahead) = &mut self.lookahead else {
            return;
        };
        let rows = blues.iter().filter_map(|&blue| table.find_row(blue));
        let mut merges: Vec<_> = rows
            .filter_map(|row| {
                let (score, red) = table.find_best_merge(hypothesis, row)?;
                Some((
                    (compute_score_key(score), row),
                    table.get_row(row).slot,
                    red,
                ))
            })
            .collect();
        merges.sort_unstable();
        for (_, slot, red) in merges {
            lookahead.try_merge(slot, red);
        }
    }

    fn find_best_merge(&mut self) -> Option<Decision> {
        let mut batch_size = INITIAL_BATCH_SIZE;
        loop {
            self.batch.clear();
            self.batch
                .extend(self.table.iter_contenders().take(batch_size));
            if self.batch.is_empty() {
                let row = self.table.find_best_row()?;
                self.batch.push(row);
                self.prefetch_batch();
                self.batch.clear();
                let (_, red) = self.table.find_best_merge(self.get_hypothesis(), row)?;
                return Some(Decision::Merge {
                    blue: row.blue,
                    red,
                });
            }
            self.run_trials(ScoreRow::score_all_merges);
            batch_size = MAX_BATCH_SIZE.min(batch_size * 4);
        }
    }

    /// Runs `task` for each row of the batch, in parallel if they are large.
    fn run_trials(&mut self, task: impl Fn(&mut ScoreRow, &mut TrialWorker, &S) + Sync) {
        let (table, scorer) = (&mut self.table, self.scorer);
        let get_size = |&row| table.get_row(row).subtree_size.state_count;
        let worker_count = self.max_worker_count.min(self.batch.len());
        if worker_count > 1
            && self.batch.iter().map(get_size).sum::<u32>() >= MIN_PARALLEL_BATCH_STATES
        {
            while self.workers.len() < worker_count {
                let hypothesis = self.workers[0].worker.hypothesis.clone();
                self.workers.push(TrialWorker::new(hypothesis));
            }
            let take_row = |&row| std::mem::take(table.edit_row(row));
            let mut rows: Vec<ScoreRow> = self.batch.iter().map(take_row).collect();
            distribute_jobs(
                &mut self.workers[..worker_count],
                rows.iter_mut(),
                |worker, row| {
                    worker.apply_pending_decisions();
                    task(row, worker, scorer)
                },
            );
            for (&row_ref, row) in self.batch.iter().zip(rows) {
                *table.edit_row(row_ref) = row;
            }
        } else {
            for &row in &self.batch {
                task(table.edit_row(row), &mut self.workers[0], scorer);
            }
        }
        self.reindex_batch();
    }

    /// Completes the cheap rows of the batch, and then reindexes all of them.
    fn refresh_batch(&mut self) {
        let red_count = self.get_red_count();
        for &row in &self.batch {
            let row = self.table.edit_row(row);
            if row.is_cheap(red_count) {
                row.score_all_merges(&mut self.workers[0], self.scorer);
            }
        }
        self.reindex_batch();
    }

    /// Records the dependencies of the latest trials, and empties the batch.
    fn reindex_batch(&mut self) {
        // A worker that has dependencies has applied every decision, so its dense links are current.
        for TrialWorker {
            worker,
            dependencies,
            ..
        } in &mut self.workers
        {
            for (slot, merge) in dependencies.drain(..) {
                self.dependents
                    .add_dependent(&worker.hypothesis, slot, merge);
            }
        }
        let red_count = self.get_red_count();
        for row in self.batch.drain(..) {
            self.table.reindex_row(row, red_count);
        }
    }

    fn add_children(&mut self, red: Id) {
        self.workers[0]
            .worker
            .hypothesis
            .for_each_edge(red, |symbol, child| {
                self.batch.push(self.table.add_row(child, (red, symbol)))
            });
        self.refresh_batch();
    }

    /// Prefetches what the first three joins of each trial of the batch will access. Over a large
    /// alphabet most trials end there, and would spend their time on cache misses.
    fn prefetch_batch(&mut self) {
        let hypothesis = &self.workers[0].worker.hypothesis;
        if hypothesis.get_symbol_count() < MIN_PREFETCH_SYMBOLS {
            return;
        }
        self.symbols.clear();
        let rows = self.batch.iter().map(|&row| self.table.get_row(row));
        for row in rows.filter(|row| row.has_small_subtree()) {
            hypothesis.for_each_edge(row.blue, |symbol, child| {
                self.symbols.push(symbol);
                let mut state = child;
                for _ in 0..2 {
                    if let Some((symbol, child)) = hypothesis.find_only_edge(state) {
                        self.symbols.push(symbol);
                        state = child;
                    }
                }
            });
        }
        for &symbol in &self.symbols {
            self.dependents.prefetch_heads(hypothesis, symbol);
        }
        hypothesis.prefetch_red_edges(&self.symbols);
    }

    fn apply_decision(&mut self, decision: Decision) {
        let Some(row) = self.table.find_row(decision.get_blue_state()) else {
            return;
        };
        let slot = self.table.get_row(row).slot;
        self.table.remove_row(row);
        if self
            .lookahead
            .take_if(|lookahead| !lookahead.mirror_decision(slot, decision))
            .is_some()
        {
            let blues = self.verified_by_lookahead.drain(..);
            self.batch
                .extend(blues.filter_map(|blue| self.table.find_row(blue)));
            self.reindex_batch();
        }
        for worker in &mut self.workers[1..] {
            worker.pending_decisions.push(decision);
        }
        match decision {
            Decision::Promote { blue } => self.apply_promotion(blue, slot),
            Decision::Merge { blue, red } => self.apply_merge(red, blue, slot),
        }
    }

    fn apply_promotion(&mut self, blue: Id, slot: Slot) {
        let previous_red_count = self.get_red_count();
        let hypothesis = &mut self.workers[0].worker.hypothesis;
        hypothesis.promote_state(blue);
        // These scores remain valid, but the slots that they depend on are no longer known.
        self.dependents
            .drain_dependents(hypothesis, [Some(slot)], &mut self.stale_merges);
        for merge in self.stale_merges.drain(..) {
            self.dependents.add_dependent(hypothesis, None, merge);
        }
        let was_complete = |&row: &RowRef| self.table.get_row(row).is_complete(previous_red_count);
        self.batch
            .extend(self.table.iter_rows().filter(was_complete));
        self.add_children(blue);
    }

    fn apply_merge(&mut self, red: Id, blue: Id, slot: Slot) {
        let (changes, table) = (&mut self.changes, &mut self.table);
        changes.clear_changes();
        let hypothesis = &mut self.workers[0].worker.hypothesis;
        hypothesis.apply_merge(red, blue, changes);
        hypothesis.commit_changes();
        // A state is joined before its descendants, so reverse order computes their sizes first.
        for &state in changes.joined_states.iter().rev() {
            table.update_subtree_size(hypothesis, state);
        }
        for &(blue, slot) in &changes.new_blues {
            self.batch.push(table.add_row(blue, slot));
        }
        changes.modified_blues.sort_unstable();
        changes.modified_blues.dedup();
        for &blue in &changes.modified_blues {
            if let Some(row) = table.find_row(blue) {
                table.edit_row(row).invalidate_all_scores();
                self.batch.push(row);
            }
        }
        let slots = changes
            .slots
            .iter()
            .copied()
            .map(Some)
            .chain([Some(slot), None]);
        self.dependents
            .drain_dependents(hypothesis, slots, &mut self.stale_merges);
        table.prefetch_rows(hypothesis, self.stale_merges.iter().map(|merge| merge.blue));
        for MergeKey { blue, red_index } in self.stale_merges.drain(..) {
            let row = table.find_row(blue);
            self.batch
                .extend(row.filter(|&row| table.edit_row(row).invalidate_score(red_index)));
        }
        for worker in &mut self.workers {
            worker.shortcuts.invalidate_states(&changes.joined_states);
        }
        self.batch.sort_unstable();
        self.batch.dedup();
        self.prefetch_batch();
        self.refresh_batch();
    }
}
