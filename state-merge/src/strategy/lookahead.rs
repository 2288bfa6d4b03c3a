//! A cheap proof that blue states still have a valid merge.
//!
//! EDSM needs this for every blue state before each merge, and trying them all folds the whole tree
//! in every round. But merges that are jointly valid remain valid in any order. They are therefore
//! all applied once, to a copy of the hypothesis, which proves their validity until the learner
//! applies a merge that is invalid in the copy.

use hashbrown::HashMap;

use super::row::Slot;
use crate::engine::{Decision, Hypothesis, Id, NullScorer};

/// A copy of the learner's hypothesis with additional merges applied.
pub(super) struct Lookahead {
    hypothesis: Hypothesis,
    /// Maps each of the learner's red states to its id in the copy.
    red_mapping: HashMap<Id, Id>,
}

impl Lookahead {
    pub(super) fn new(hypothesis: &Hypothesis) -> Self {
        Self {
            hypothesis: hypothesis.clone(),
            red_mapping: hypothesis
                .get_red_states()
                .iter()
                .map(|&red| (red, red))
                .collect(),
        }
    }

    fn find_slot_target(&self, (red, symbol): Slot) -> Option<Id> {
        Some(
            self.hypothesis
                .get_target(self.hypothesis.find_edge(self.red_mapping[&red], symbol)?),
        )
    }

    /// Whether the blue state in `slot` is known to have a valid merge.
    pub(super) fn has_known_valid_merge(&self, slot: Slot) -> bool {
        self.find_slot_target(slot)
            .is_some_and(|state| self.hypothesis.is_red(state))
    }

    /// Merges the blue state in `slot` into `red`, and returns whether they are now one.
    pub(super) fn try_merge(&mut self, slot: Slot, red: Id) -> bool {
        let red = self.red_mapping[&red];
        self.find_slot_target(slot).is_some_and(|state| {
            if self.hypothesis.is_red(state) {
                return state == red;
            }
            let result = self
                .hypothesis
                .merge_if_valid(red, state, &NullScorer, &mut ());
            self.hypothesis.commit_changes();
            result.is_ok()
        })
    }

    /// Applies the learner's decision to the copy. Returns false if that fails, which invalidates
    /// the lookahead.
    pub(super) fn mirror_decision(&mut self, slot: Slot, decision: Decision) -> bool {
        match (decision, self.find_slot_target(slot)) {
            (Decision::Merge { red, .. }, _) => self.try_merge(slot, red),
            (Decision::Promote { blue }, Some(state)) => {
                self.hypothesis.promote_state(state);
                self.red_mapping.insert(blue, state);
                true
            }
            (_, None) => false,
        }
    }
}
