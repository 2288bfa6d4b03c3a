//! The rows of the blue states, ordered by score and by depth.

use std::collections::BTreeSet;
use std::num::NonZeroU64;

use prefetch_index::prefetch_index;

use super::row::{ScoreRow, Slot};
use crate::engine::{Hypothesis, Id, NON_FINAL, Scorer, TreeSize};

const NO_ROW: u32 = u32::MAX;

/// A reference to a row. References are ordered by the depth of the blue state.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct RowRef {
    pub(super) blue: Id,
    index: u32,
}

/// A sort key for rows: the highest score first, then the shallowest blue state.
type Rank = (ScoreKey, RowRef);

/// An integer that decreases as a score increases.
pub(super) type ScoreKey = NonZeroU64;

pub(super) fn compute_score_key(score: f64) -> ScoreKey {
    let bits = (score + 0.0).to_bits();
    let key = if score < 0.0 {
        bits
    } else {
        bits ^ (u64::MAX >> 1)
    };
    NonZeroU64::new(key).unwrap_or(NonZeroU64::MIN)
}

#[derive(Clone, Copy)]
struct StateInfo {
    /// `NO_ROW` unless the state is blue.
    row_index: u32,
    subtree_size: TreeSize,
}

/// A row, with its keys in the ordered sets of the table.
#[derive(Default)]
#[repr(align(64))]
struct IndexedRow {
    row: ScoreRow,
    /// The first components of its ranks in `by_score` and `by_bound`.
    score_key: Option<ScoreKey>,
    bound_key: Option<ScoreKey>,
}

pub(super) struct ScoreTable<'s, S> {
    scorer: &'s S,
    states: Vec<StateInfo>,
    rows: Vec<IndexedRow>,
    free_row_indices: Vec<u32>,
    /// The rows that have been complete, by their best score at that time. A row that is no longer
    /// complete keeps its key, because rescoring seldom changes it.
    by_score: BTreeSet<Rank>,
    /// The incomplete rows, by an upper bound on their scores.
    by_bound: BTreeSet<Rank>,
    /// The rows that are not known to have a valid merge.
    unverified: BTreeSet<RowRef>,
}

impl<'s, S: Scorer> ScoreTable<'s, S> {
    /// Creates a table with no rows.
    pub(super) fn new(hypothesis: &Hypothesis, scorer: &'s S) -> Self {
        let state = StateInfo {
            row_index: NO_ROW,
            subtree_size: TreeSize::default(),
        };
        let mut table = Self {
            scorer,
            states: vec![state; hypothesis.len()],
            rows: Vec::new(),
            free_row_indices: Vec::new(),
            by_score: BTreeSet::new(),
            by_bound: BTreeSet::new(),
            unverified: BTreeSet::new(),
        };
        for state in (0..hypothesis.len()).rev() {
            table.states[state].subtree_size = table.compute_subtree_size(hypothesis, state as Id);
        }
        table
    }

    pub(super) fn get_row_count(&self) -> usize {
        self.rows.len() - self.free_row_indices.len()
    }

    /// Returns the row of `state`, if it is blue.
    #[inline]
    pub(super) fn find_row(&self, state: Id) -> Option<RowRef> {
        let info = &self.states[state as usize];
        (info.row_index != NO_ROW).then_some(RowRef {
            blue: state,
            index: info.row_index,
        })
    }

    /// Prefetches the rows of those `states` that are blue, one level of indirection at a time.
    pub(super) fn prefetch_rows(
        &self,
        hypothesis: &Hypothesis,
        states: impl Iterator<Item = Id> + Clone,
    ) {
        states
            .clone()
            .for_each(|state| prefetch_index(&self.states, state as usize));
        let rows = states.filter_map(|state| self.find_row(state));
        for row in rows.clone() {
            prefetch_index(&self.rows, row.index as usize);
            hypothesis.prefetch_state(row.blue);
        }
        for row in rows {
            self.get_row(row).prefetch_merges();
            hypothesis.prefetch_children(row.blue);
        }
    }

    pub(super) fn get_row(&self, row: RowRef) -> &ScoreRow {
        &self.rows[row.index as usize].row
    }

    /// The caller must call [`Self::reindex_row`] after a modification.
    pub(super) fn edit_row(&mut self, row: RowRef) -> &mut ScoreRow {
        &mut self.rows[row.index as usize].row
    }

    pub(super) fn iter_rows(&self) -> impl Iterator<Item = RowRef> {
        let rows = (0..).zip(&self.rows);
        rows.filter_map(|(index, entry)| {
            (self.find_row(entry.row.blue)).filter(|row| row.index == index)
        })
    }

    /// Visits the rows that are not known to have a valid merge, the shallowest first.
    pub(super) fn iter_unverified(&self) -> impl Iterator<Item = RowRef> {
        self.unverified.iter().copied()
    }

    /// Visits the incomplete rows that could outrank the best score, the highest bound first.
    pub(super) fn iter_contenders(&self) -> impl Iterator<Item = RowRef> {
        let best_rank = self.by_score.first();
        let ranks = self.by_bound.iter();
        ranks
            .take_while(move |&rank| best_rank.is_none_or(|best_rank| rank <= best_rank))
            .map(|&(_, row)| row)
    }

    /// Returns the row with the highest score. It is current if there are no contenders.
    pub(super) fn find_best_row(&self) -> Option<RowRef> {
        self.by_score.first().map(|&(_, row)| row)
    }

    /// Returns the highest current score of `row`, with the shallowest red state that has it.
    pub(super) fn find_best_merge(
        &self,
        hypothesis: &Hypothesis,
        row: RowRef,
    ) -> Option<(f64, Id)> {
        let merges = self.get_row(row).iter_valid_merges();
        merges
            .map(|(score, red_index)| (score, hypothesis.get_red_states()[red_index]))
            .min_by_key(|&(score, red)| (compute_score_key(score), red))
    }

    /// The caller must call [`Self::reindex_row`] with the result.
    pub(super) fn add_row(&mut self, blue: Id, slot: Slot) -> RowRef {
        let index = self.free_row_indices.pop().unwrap_or_else(|| {
            self.rows.push(IndexedRow::default());
            self.rows.len() as u32 - 1
        });
        let info = &mut self.states[blue as usize];
        info.row_index = index;
        (self.rows[index as usize].row).reset_row(blue, slot, info.subtree_size);
        RowRef { blue, index }
    }

    pub(super) fn remove_row(&mut self, row: RowRef) {
        self.set_unverified(row, false);
        let entry = &mut self.rows[row.index as usize];
        replace_key(&mut self.by_score, row, &mut entry.score_key, None);
        replace_key(&mut self.by_bound, row, &mut entry.bound_key, None);
        self.states[entry.row.blue as usize].row_index = NO_ROW;
        self.free_row_indices.push(row.index);
    }

    /// Updates the keys of `row` in the ordered sets.
    pub(super) fn reindex_row(&mut self, row: RowRef, red_count: usize) {
        let entry = &mut self.rows[row.index as usize];
        let bound_key = if entry.row.is_complete(red_count) {
            let scores = entry.row.iter_valid_merges().map(|(score, _)| score);
            let score_key = scores.map(compute_score_key).min();
            replace_key(&mut self.by_score, row, &mut entry.score_key, score_key);
            None
        } else {
            let bound_key =
                compute_score_key(self.scorer.compute_max_score(entry.row.subtree_size));
            // An outdated score must never hide its own row from `iter_contenders`.
            Some(entry.score_key.map_or(bound_key, |key| key.min(bound_key)))
        };
        replace_key(&mut self.by_bound, row, &mut entry.bound_key, bound_key);
        let has_valid_merge = entry.row.has_valid_merge();
        self.set_unverified(row, !has_valid_merge);
    }

    pub(super) fn set_unverified(&mut self, row: RowRef, is_unverified: bool) {
        if is_unverified {
            self.unverified.insert(row);
        } else {
            self.unverified.remove(&row);
        }
    }

    /// The sizes of the children of `state` must be current.
    pub(super) fn update_subtree_size(&mut self, hypothesis: &Hypothesis, state: Id) {
        let size = self.compute_subtree_size(hypothesis, state);
        self.states[state as usize].subtree_size = size;
        if let Some(row) = self.find_row(state) {
            self.edit_row(row).subtree_size = size;
        }
    }

    #[inline(always)]
    fn compute_subtree_size(&self, hypothesis: &Hypothesis, state: Id) -> TreeSize {
        let mut size = TreeSize {
            state_count: 1,
            label_count: u32::from(hypothesis.get_label(state) > NON_FINAL),
        };
        hypothesis.for_each_edge(state, |_, child| {
            let child_size = self.states[child as usize].subtree_size;
            size.state_count += child_size.state_count;
            size.label_count += child_size.label_count;
            size.label_count += u32::from(hypothesis.get_output(child).is_some());
        });
        size
    }
}

/// Replaces the `stored_key` of `row` with `key`, in `set` too.
fn replace_key(
    set: &mut BTreeSet<Rank>,
    row: RowRef,
    stored_key: &mut Option<ScoreKey>,
    key: Option<ScoreKey>,
) {
    if *stored_key != key {
        if let Some(previous_key) = std::mem::replace(stored_key, key) {
            set.remove(&(previous_key, row));
        }
        if let Some(key) = key {
            set.insert((key, row));
        }
    }
}
