//! An index from each slot to the cached scores that depend on it.

use std::collections::VecDeque;

use hashbrown::HashMap;
use prefetch_index::prefetch_index;

use super::row::{LABEL_SLOT, Slot};
use crate::engine::{Hypothesis, Id};

/// The index of the unused first entry, which terminates every list.
const END_OF_LIST: u32 = 0;

/// The merge of a blue state into the red state at an index in promotion order.
#[derive(Clone, Copy, Default)]
pub(super) struct MergeKey {
    pub(super) blue: Id,
    pub(super) red_index: u32,
}

/// A linked list of merges for each slot. The slot `None` stands for every slot. All lists share one
/// allocation, because most have only a few entries.
pub(super) struct DependentIndex {
    /// The heads for the slots that are dense links, by link index.
    dense_heads: Vec<u32>,
    other_heads: HashMap<Option<Slot>, u32>,
    /// Each merge, with the index of the next entry in its list.
    entries: Vec<(MergeKey, u32)>,
    /// The head of the list of reusable entries.
    free_head: u32,
    pending_entries: VecDeque<u32>,
}

impl DependentIndex {
    pub(super) fn new() -> Self {
        Self {
            dense_heads: Vec::new(),
            other_heads: HashMap::new(),
            entries: vec![Default::default()],
            free_head: END_OF_LIST,
            pending_entries: VecDeque::new(),
        }
    }

    pub(super) fn add_dependent(
        &mut self,
        hypothesis: &Hypothesis,
        slot: Option<Slot>,
        merge: MergeKey,
    ) {
        if self.free_head == END_OF_LIST {
            self.free_head = self.entries.len() as u32;
            self.entries.push(Default::default());
        }
        let index = self.free_head;
        let next_index = std::mem::replace(self.get_head(hypothesis, slot), index);
        (_, self.free_head) =
            std::mem::replace(&mut self.entries[index as usize], (merge, next_index));
    }

    /// Removes the dependents of `slots`, and appends them to `merges`.
    pub(super) fn drain_dependents(
        &mut self,
        hypothesis: &Hypothesis,
        slots: impl IntoIterator<Item = Option<Slot>>,
        merges: &mut Vec<MergeKey>,
    ) {
        // The lists are traversed in an interleaved order, so that their cache misses overlap.
        for slot in slots {
            let index = std::mem::replace(self.get_head(hypothesis, slot), END_OF_LIST);
            self.queue_entry(index);
        }
        while let Some(index) = self.pending_entries.pop_front() {
            let (merge, next_index) = &mut self.entries[index as usize];
            merges.push(*merge);
            let next_index = std::mem::replace(next_index, self.free_head);
            self.free_head = index;
            self.queue_entry(next_index);
        }
    }

    fn queue_entry(&mut self, index: u32) {
        if index != END_OF_LIST {
            prefetch_index(&self.entries, index as usize);
            self.pending_entries.push_back(index);
        }
    }

    /// Prefetches the heads of the dense links for `symbol`.
    pub(super) fn prefetch_heads(&self, hypothesis: &Hypothesis, symbol: u32) {
        for link_index in hypothesis.iter_link_groups(symbol) {
            prefetch_index(&self.dense_heads, link_index);
        }
    }

    #[inline]
    fn get_head(&mut self, hypothesis: &Hypothesis, slot: Option<Slot>) -> &mut u32 {
        let edge_slot = slot.filter(|&(_, symbol)| symbol != LABEL_SLOT);
        match edge_slot.and_then(|(red, symbol)| hypothesis.find_dense_link(red, symbol)) {
            Some(link_index) => {
                if self.dense_heads.len() <= link_index {
                    self.dense_heads.resize(link_index + 1, END_OF_LIST);
                }
                &mut self.dense_heads[link_index]
            }
            None => self.other_heads.entry(slot).or_insert(END_OF_LIST),
        }
    }
}
