//! The cached merge scores of one blue state.

use super::chain_filter::ChainFilter;
use super::dependents::MergeKey;
use super::shortcuts::{ShortcutVisitor, Shortcuts};
use crate::engine::{
    Counting, Decision, EdgeMove, FoldVisitor, Hypothesis, Id, MergeError, Scorer, TreeSize, Worker,
};

/// The maximum number of dependencies tracked per trial, in slots. Above it, repeating the trial is
/// cheaper than tracking them.
const MAX_SLOTS: usize = 24;

/// The maximum size of a subtree whose trials cost less than the bookkeeping that avoids them.
const MAX_SMALL_SUBTREE_STATES: u32 = 32;
/// The maximum number of red states for which that holds of all the trials of one blue state.
const MAX_CHEAP_RED_COUNT: usize = 16;

/// A part of a red state that can still change: a symbol that does not yet lead to a red state,
/// together with its subtree, or a missing label.
pub(super) type Slot = (Id, u32);
pub(super) const LABEL_SLOT: u32 = u32::MAX;

/// Collects the slots that a fold accesses. A trial's outcome stays valid until a merge accesses
/// one of them.
#[derive(Clone, Default)]
pub(super) struct SlotCollector {
    slots: Vec<Slot>,
    /// The number of slots at which collection stops.
    limit: usize,
}

impl FoldVisitor for SlotCollector {
    #[inline(always)]
    fn visit_join(&mut self, hypothesis: &Hypothesis, kept: Id, folded: Id) {
        if self.is_active() {
            self.slots.extend(find_label_slot(hypothesis, kept, folded));
        }
    }

    #[inline(always)]
    fn visit_edge_move(&mut self, hypothesis: &Hypothesis, edge_move: EdgeMove) {
        if self.is_active() {
            self.slots.extend(find_edge_slot(hypothesis, edge_move));
        }
    }

    #[inline(always)]
    fn is_active(&self) -> bool {
        self.slots.len() < self.limit
    }
}

#[inline]
pub(super) fn find_label_slot(hypothesis: &Hypothesis, kept: Id, folded: Id) -> Option<Slot> {
    let differs = hypothesis.get_label(kept) < hypothesis.get_label(folded);
    (differs && hypothesis.is_red(kept)).then_some((kept, LABEL_SLOT))
}

#[inline]
pub(super) fn find_edge_slot(hypothesis: &Hypothesis, edge_move: EdgeMove) -> Option<Slot> {
    let leads_to_red = |existing_edge| hypothesis.is_red(hypothesis.get_target(existing_edge));
    (hypothesis.is_red(edge_move.kept) && !edge_move.existing_edge.is_some_and(leads_to_red))
        .then_some((edge_move.kept, edge_move.symbol))
}

/// A worker, with the caches and results of its trials.
#[derive(Clone)]
pub(super) struct TrialWorker {
    pub(super) worker: Worker,
    pub(super) shortcuts: Shortcuts,
    /// The slots that the latest trials depend on. `None` means every slot.
    pub(super) dependencies: Vec<(Option<Slot>, MergeKey)>,
    /// The decisions that must be applied to the hypothesis before the next trial.
    pub(super) pending_decisions: Vec<Decision>,
    chain_filter: ChainFilter,
    slot_collector: SlotCollector,
}

impl TrialWorker {
    pub(super) fn new(hypothesis: Hypothesis) -> Self {
        Self {
            worker: Worker::new(hypothesis),
            shortcuts: Shortcuts::default(),
            dependencies: Vec::new(),
            pending_decisions: Vec::new(),
            chain_filter: ChainFilter::default(),
            slot_collector: SlotCollector::default(),
        }
    }

    pub(super) fn apply_pending_decisions(&mut self) {
        for decision in self.pending_decisions.drain(..) {
            self.worker.hypothesis.apply_decision(decision);
            self.worker.hypothesis.commit_changes();
        }
    }

    /// Scores the merge of `blue`, and records its dependencies unless it is permanently invalid.
    fn run_trial<S: Scorer>(
        &mut self,
        (blue, merge): (Id, &mut CachedMerge),
        scorer: &S,
        uses_shortcuts: bool,
    ) -> Result<f64, MergeError> {
        let (hypothesis, collector) = (&mut self.worker.hypothesis, &mut self.slot_collector);
        let red_index = merge.red_index;
        let red = hypothesis.get_red_states()[red_index as usize];
        collector.slots.clear();
        collector.limit = if merge.tracks_slots { MAX_SLOTS + 1 } else { 0 };
        let outcome = if uses_shortcuts {
            let mut visitor = ShortcutVisitor {
                shortcuts: &mut self.shortcuts,
                slots: collector,
                blue,
                has_temporary_label: false,
            };
            hypothesis.evaluate_merge(red, blue, scorer, &mut visitor)
        } else {
            hypothesis.evaluate_merge_fast(red, blue, scorer, collector)
        };
        merge.tracks_slots = collector.is_active();
        let key = MergeKey { blue, red_index };
        match outcome {
            Err(error) if error.is_permanent() => {}
            _ if merge.tracks_slots => {
                for &slot in &collector.slots {
                    self.dependencies.push((Some(slot), key));
                }
            }
            _ => self.dependencies.push((None, key)),
        }
        outcome
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum MergeStatus {
    /// Not tried since the last change to its dependencies.
    Stale,
    Valid,
    RejectedByScorer,
}

/// A merge that is not known to be permanently invalid.
#[derive(Clone, Copy)]
struct CachedMerge {
    /// The index of the red state, in promotion order.
    red_index: u32,
    status: MergeStatus,
    /// False if the score depends on counts, or a trial has exceeded `MAX_SLOTS`.
    tracks_slots: bool,
    /// Meaningful only if the status is `Valid`.
    score: f64,
}

/// One blue state's row in the score table.
#[derive(Default)]
pub(super) struct ScoreRow {
    pub(super) blue: Id,
    /// The edge that leads to the blue state.
    pub(super) slot: Slot,
    pub(super) subtree_size: TreeSize,
    /// The number of red states that have been prefiltered.
    prefiltered_count: u32,
    /// Ordered by `red_index`.
    merges: Vec<CachedMerge>,
}

impl ScoreRow {
    /// Makes this the row of another blue state, and keeps its allocation.
    pub(super) fn reset_row(&mut self, blue: Id, slot: Slot, subtree_size: TreeSize) {
        (self.blue, self.slot, self.subtree_size) = (blue, slot, subtree_size);
        self.prefiltered_count = 0;
        self.merges.clear();
    }

    /// Visits the score and red index of each merge that is known to be valid.
    pub(super) fn iter_valid_merges(&self) -> impl Iterator<Item = (f64, usize)> {
        let merges = self.merges.iter();
        merges
            .filter(|merge| merge.status == MergeStatus::Valid)
            .map(|merge| (merge.score, merge.red_index as usize))
    }

    pub(super) fn prefetch_merges(&self) {
        prefetch_index::prefetch_index(&self.merges, 0);
    }

    pub(super) fn has_valid_merge(&self) -> bool {
        self.iter_valid_merges().next().is_some()
    }

    pub(super) fn has_small_subtree(&self) -> bool {
        self.subtree_size.state_count <= MAX_SMALL_SUBTREE_STATES
    }

    /// Whether trying every merge costs less than prefiltering or deferring the trials.
    pub(super) fn is_cheap(&self, red_count: usize) -> bool {
        self.has_small_subtree() && red_count <= MAX_CHEAP_RED_COUNT
    }

    pub(super) fn is_new(&self) -> bool {
        self.prefiltered_count == 0
    }

    /// Whether every merge has a current score.
    pub(super) fn is_complete(&self, red_count: usize) -> bool {
        self.prefiltered_count as usize == red_count
            && (self.merges.iter()).all(|merge| merge.status != MergeStatus::Stale)
    }

    /// Marks the score of the merge with the red state at `red_index` as stale, and returns whether
    /// it was current.
    pub(super) fn invalidate_score(&mut self, red_index: u32) -> bool {
        let index = (self.merges).binary_search_by_key(&red_index, |merge| merge.red_index);
        index.is_ok_and(|index| {
            std::mem::replace(&mut self.merges[index].status, MergeStatus::Stale)
                != MergeStatus::Stale
        })
    }

    pub(super) fn invalidate_all_scores(&mut self) {
        self.merges
            .iter_mut()
            .for_each(|merge| merge.status = MergeStatus::Stale);
    }

    /// Tries merges until one is valid. Previously valid merges come first, since most remain
    /// valid.
    pub(super) fn find_valid_merge<S: Scorer>(&mut self, worker: &mut TrialWorker, scorer: &S) {
        if !self.has_valid_merge() && !self.rescore_stale_merges(worker, scorer, true) {
            self.prefilter_new_reds(worker, scorer);
            self.rescore_stale_merges(worker, scorer, true);
        }
    }

    pub(super) fn score_all_merges<S: Scorer>(&mut self, worker: &mut TrialWorker, scorer: &S) {
        self.prefilter_new_reds(worker, scorer);
        self.rescore_stale_merges(worker, scorer, false);
    }

    fn prefilter_new_reds<S: Scorer>(&mut self, worker: &mut TrialWorker, scorer: &S) {
        let Worker {
            hypothesis,
            prefilter,
        } = &mut worker.worker;
        let reds = hypothesis.get_red_states();
        let is_cheap = self.is_cheap(reds.len());
        let first_index = std::mem::replace(&mut self.prefiltered_count, reds.len() as u32);
        let mut add_merge = |red_index| {
            self.merges.push(CachedMerge {
                red_index,
                status: MergeStatus::Stale,
                tracks_slots: S::COUNTING == Counting::Nothing,
                score: 0.0,
            })
        };
        let new_reds = &reds[first_index as usize..];
        if new_reds.is_empty() {
            return;
        }
        if Shortcuts::are_applicable(scorer, self.subtree_size) {
            let (shortcuts, start) = (&mut worker.shortcuts, (self.blue, first_index));
            (worker.chain_filter).filter_candidates(hypothesis, shortcuts, start, add_merge);
        } else if is_cheap {
            (first_index..reds.len() as u32).for_each(add_merge);
        } else {
            prefilter.filter_candidates(hypothesis, self.blue, new_reds, |index| {
                add_merge(first_index + index as u32)
            });
        }
    }

    /// Returns whether any of the merges tried was valid.
    fn rescore_stale_merges<S: Scorer>(
        &mut self,
        worker: &mut TrialWorker,
        scorer: &S,
        stop_at_first_valid: bool,
    ) -> bool {
        let mut found = false;
        let uses_shortcuts = Shortcuts::are_applicable(scorer, self.subtree_size);
        self.merges.retain_mut(|merge| {
            if merge.status != MergeStatus::Stale || (found && stop_at_first_valid) {
                return true;
            }
            match worker.run_trial((self.blue, merge), scorer, uses_shortcuts) {
                Ok(score) => (merge.score, merge.status, found) = (score, MergeStatus::Valid, true),
                Err(error) if error.is_permanent() => return false,
                Err(_) => merge.status = MergeStatus::RejectedByScorer,
            }
            true
        });
        found
    }
}
