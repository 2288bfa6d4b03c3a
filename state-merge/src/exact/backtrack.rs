//! A backtracking search over all sequences of red-blue decisions, up to a maximum number of
//! states.
//!
//! Any consistent machine maps a blue state's access sequence either to a red state or to a new
//! state. The search is therefore complete, and it visits each machine under exactly one numbering.

use std::cmp::Reverse;

use automata_core::PrefixTree;

use super::outcome::SearchOutcome;
use crate::engine::{Checkpoint, Decision, FoldVisitor, Hypothesis, Id, RedCore};
use crate::scores::SharedLabels;

/// The remaining choices for a blue state, and the checkpoint to restore before each.
struct ChoicePoint {
    checkpoint: Checkpoint,
    conflict_log_length: usize,
    /// The most promising last.
    untried_decisions: Vec<Decision>,
}

/// Counts the joins of trial merges.
struct JoinCounter(u64);

impl FoldVisitor for JoinCounter {
    fn visit_join(&mut self, _: &Hypothesis, _: Id, _: Id) {
        self.0 += 1;
    }
}

/// A resumable backtracking search.
pub(super) struct BacktrackingSearch<'a> {
    tree: &'a PrefixTree,
    hypothesis: Hypothesis,
    max_states: usize,
    choice_stack: Vec<ChoicePoint>,
    /// For each node, a bit mask of the first 64 red states that it conflicts with. A conflict
    /// persists deeper in the search.
    conflict_masks: Vec<u64>,
    /// The overwritten values of `conflict_masks`, newest last.
    conflict_log: Vec<(Id, u64)>,
    join_counter: JoinCounter,
}

impl<'a> BacktrackingSearch<'a> {
    /// Creates a search for a machine of at most `max_states` states. `hypothesis` must count
    /// traces.
    pub(super) fn new(tree: &'a PrefixTree, hypothesis: Hypothesis, max_states: usize) -> Self {
        BacktrackingSearch {
            tree,
            hypothesis,
            max_states,
            choice_stack: Vec::new(),
            conflict_masks: vec![0; tree.get_node_count()],
            conflict_log: Vec::new(),
            join_counter: JoinCounter(0),
        }
    }

    /// Continues the search for about `work_budget` joins. Must not be called again after a
    /// definite result.
    pub(super) fn resume_search(&mut self, work_budget: u64) -> SearchOutcome {
        self.join_counter = JoinCounter(0);
        while self.join_counter.0 < work_budget {
            let Some(untried) = self.find_most_constrained_choices() else {
                let machine = RedCore::new(&self.hypothesis).to_machine(self.tree);
                return SearchOutcome::Satisfiable(
                    machine
                        .expect("the machine is no larger than the prefix tree")
                        .into(),
                );
            };
            self.choice_stack.push(ChoicePoint {
                checkpoint: self.hypothesis.create_checkpoint(),
                conflict_log_length: self.conflict_log.len(),
                untried_decisions: untried,
            });
            if !self.take_next_branch() {
                return SearchOutcome::Unsatisfiable;
            }
        }
        SearchOutcome::Undecided
    }

    fn take_next_branch(&mut self) -> bool {
        while let Some(choice_point) = self.choice_stack.last_mut() {
            if let Some(decision) = choice_point.untried_decisions.pop() {
                self.hypothesis.roll_back(choice_point.checkpoint);
                for (blue, previous_mask) in self
                    .conflict_log
                    .drain(choice_point.conflict_log_length..)
                    .rev()
                {
                    self.conflict_masks[blue as usize] = previous_mask;
                }
                self.hypothesis.apply_decision(decision);
                return true;
            }
            self.choice_stack.pop();
        }
        false
    }

    /// Returns the choices of the blue state that has the fewest. Ties go to the state with the
    /// most traces, whose decision prunes the most. Returns `None` if no state is blue.
    fn find_most_constrained_choices(&mut self) -> Option<Vec<Decision>> {
        let mut blues = Vec::new();
        self.hypothesis.for_each_blue(|blue| blues.push(blue));
        blues.sort_by_key(|&blue| Reverse(self.hypothesis.get_edge_count(blue)));
        self.join_counter.0 += blues.len() as u64;
        let mut fewest_choices: Option<Vec<Decision>> = None;
        for blue in blues {
            let choices = self.list_choices(blue);
            if choices.len() <= 1 {
                return Some(choices);
            }
            if fewest_choices
                .as_ref()
                .is_none_or(|best| choices.len() < best.len())
            {
                fewest_choices = Some(choices);
            }
        }
        fewest_choices
    }

    /// Returns the valid decisions for `blue`, in ascending order of evidence.
    fn list_choices(&mut self, blue: Id) -> Vec<Decision> {
        let red_count = self.hypothesis.get_red_states().len();
        let mut scored = Vec::new();
        if red_count < self.max_states {
            scored.push((0.0, Decision::Promote { blue }));
        }
        let previous_mask = self.conflict_masks[blue as usize];
        for red_index in 0..red_count {
            let bit = 1_u64.unbounded_shl(red_index as u32);
            if previous_mask & bit == 0 {
                let red = self.hypothesis.get_red_states()[red_index];
                match self.hypothesis.evaluate_merge(
                    red,
                    blue,
                    &SharedLabels,
                    &mut self.join_counter,
                ) {
                    Ok(score) => scored.push((score, Decision::Merge { blue, red })),
                    Err(_) => self.conflict_masks[blue as usize] |= bit,
                }
            }
        }
        if self.conflict_masks[blue as usize] != previous_mask {
            self.conflict_log.push((blue, previous_mask));
        }
        scored.sort_by(|a, b| a.0.total_cmp(&b.0));
        scored.into_iter().map(|(_, decision)| decision).collect()
    }
}
