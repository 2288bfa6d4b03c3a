//! Path compression for trials that fold a long chain of states into the red core.
//!
//! A transition between red states never changes, so a chain that follows such transitions from one
//! red state always reaches the same red state. Trials from different red states soon converge on
//! the same path, so a shortcut that one trial records serves all later ones.

use hashbrown::HashMap;

use super::row::SlotCollector;
use crate::engine::{
    EdgeMove, FoldVisitor, Hypothesis, Id, Join, NON_FINAL, Scorer, TreeSize, UNLABELLED,
    can_reject_merges,
};

/// The mean distance between the states at which shortcuts start, and the minimum length of a
/// shortcut. A larger value trades time for memory.
const SHORTCUT_SPACING: u32 = 64;

/// A subtree consists of long chains if it has at least this many states for each label.
const MIN_STATES_PER_LABEL: u32 = 40;

/// A kept state, and the state that is folded into it.
type StatePair = (Id, Id);

#[derive(Clone, Copy)]
struct Shortcut {
    end: StatePair,
    join_count: usize,
}

/// Sequences of joins that modify nothing and have no evidence.
#[derive(Clone, Default)]
pub(super) struct Shortcuts {
    /// By the folded state, and then the red state, of the first join.
    by_folded_state: HashMap<Id, HashMap<Id, Shortcut>>,
    /// The start points on the current path, each with the number of joins before it.
    path: Vec<(StatePair, usize)>,
}

impl Shortcuts {
    /// Whether the trials of a blue subtree of `size` can use shortcuts, and would gain from them.
    pub(super) fn are_applicable<S: Scorer>(scorer: &S, size: TreeSize) -> bool {
        size.state_count / MIN_STATES_PER_LABEL >= size.label_count.max(1)
            && !can_reject_merges(scorer)
            && scorer.evidence(&Join::with_label(None)) == 0.0
    }

    /// Removes the shortcuts from `states`, whose subtrees a merge has modified.
    pub(super) fn invalidate_states(&mut self, states: &[Id]) {
        if !self.by_folded_state.is_empty() {
            for state in states {
                self.by_folded_state.remove(state);
            }
        }
    }

    /// Follows the chain from `pair` in a trial of `blue`, up to the first join that cannot be
    /// skipped. Returns that join, and the number of joins before it.
    pub(super) fn follow_chain(
        &mut self,
        hypothesis: &Hypothesis,
        blue: Id,
        mut pair: StatePair,
    ) -> (StatePair, usize) {
        let mut join_count = 0;
        loop {
            if is_start_point(pair.1) {
                self.path.push((pair, join_count));
                let shortcuts = self.by_folded_state.get(&pair.1);
                if let Some(shortcut) = shortcuts.and_then(|shortcuts| shortcuts.get(&pair.0)) {
                    (pair, join_count) = (shortcut.end, join_count + shortcut.join_count);
                    continue;
                }
            }
            let Some(next_pair) = find_next_pair(hypothesis, blue, pair) else {
                break;
            };
            (pair, join_count) = (next_pair, join_count + 1);
        }
        for ((red, folded), previous_count) in self.path.drain(..) {
            if join_count - previous_count >= SHORTCUT_SPACING as usize {
                let shortcuts = self.by_folded_state.entry(folded).or_default();
                shortcuts.insert(
                    red,
                    Shortcut {
                        end: pair,
                        join_count: join_count - previous_count,
                    },
                );
            }
        }
        (pair, join_count)
    }
}

/// Selects one state in `SHORTCUT_SPACING` by a multiplicative hash, which is independent of the
/// stride between the ids of a chain.
fn is_start_point(state: Id) -> bool {
    state.wrapping_mul(0x9E37_79B9) < u32::MAX / SHORTCUT_SPACING
}

/// Returns the only successor of a join into a red state, if that join modifies nothing, matches no
/// label or output, and does not use the edge that the trial of `blue` redirects.
#[inline(always)]
fn find_next_pair(
    hypothesis: &Hypothesis,
    blue: Id,
    (red, folded): StatePair,
) -> Option<StatePair> {
    let label = hypothesis.get_label(folded);
    if label != UNLABELLED && (label, hypothesis.get_label(red)) != (NON_FINAL, NON_FINAL) {
        return None;
    }
    let (symbol, child) = hypothesis.find_only_edge(folded)?;
    let edge = hypothesis.find_edge(red, symbol)?;
    let target = hypothesis.get_target(edge);
    (edge != blue && hypothesis.is_red(target) && hypothesis.get_output(edge).is_none())
        .then_some((target, child))
}

/// Collects the slots of one trial of `blue`, and lets it use shortcuts. A skipped join accesses no
/// slot.
pub(super) struct ShortcutVisitor<'a> {
    pub(super) shortcuts: &'a mut Shortcuts,
    pub(super) slots: &'a mut SlotCollector,
    pub(super) blue: Id,
    /// Whether the trial has labelled a red state as non-final. A shortcut must not depend on that
    /// label, which will be rolled back.
    pub(super) has_temporary_label: bool,
}

impl FoldVisitor for ShortcutVisitor<'_> {
    fn skip_joins(&mut self, hypothesis: &Hypothesis, pair: StatePair) -> (StatePair, usize) {
        if self.has_temporary_label || !hypothesis.is_red(pair.0) {
            return (pair, 0);
        }
        self.shortcuts.follow_chain(hypothesis, self.blue, pair)
    }

    fn visit_join(&mut self, hypothesis: &Hypothesis, kept: Id, folded: Id) {
        let labels = (hypothesis.get_label(kept), hypothesis.get_label(folded));
        self.has_temporary_label |= labels == (UNLABELLED, NON_FINAL) && hypothesis.is_red(kept);
        self.slots.visit_join(hypothesis, kept, folded);
    }

    fn visit_edge_move(&mut self, hypothesis: &Hypothesis, edge_move: EdgeMove) {
        self.slots.visit_edge_move(hypothesis, edge_move);
    }
}
