//! Records what a merge modifies, so that cached scores can be invalidated.

use super::row::{Slot, find_edge_slot, find_label_slot};
use crate::engine::{EdgeMove, FoldVisitor, Hypothesis, Id};

/// The changes that a merge made, other than to transitions between red states.
#[derive(Default)]
pub(super) struct MergeChanges {
    pub(super) slots: Vec<Slot>,
    pub(super) new_blues: Vec<(Id, Slot)>,
    /// Blue states whose subtrees were folded into.
    pub(super) modified_blues: Vec<Id>,
    /// Blue and white states that were joined, in order.
    pub(super) joined_states: Vec<Id>,
}

impl MergeChanges {
    pub(super) fn clear_changes(&mut self) {
        self.slots.clear();
        self.new_blues.clear();
        self.modified_blues.clear();
        self.joined_states.clear();
    }
}

impl FoldVisitor for MergeChanges {
    fn visit_join(&mut self, hypothesis: &Hypothesis, kept: Id, folded: Id) {
        self.slots.extend(find_label_slot(hypothesis, kept, folded));
        if !hypothesis.is_red(kept) {
            self.joined_states.push(kept);
        }
    }

    fn visit_edge_move(&mut self, hypothesis: &Hypothesis, edge_move: EdgeMove) {
        let Some(slot) = find_edge_slot(hypothesis, edge_move) else {
            return;
        };
        self.slots.push(slot);
        match edge_move.existing_edge {
            Some(blue) => self.modified_blues.push(blue),
            None => self.new_blues.push((edge_move.edge, slot)),
        }
    }
}
