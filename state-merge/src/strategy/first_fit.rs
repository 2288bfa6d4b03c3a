//! Merges the shallowest blue state into the shallowest compatible red state, as in RPNI, k-tails
//! and Alergia.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::red_index::{RedIndex, RedQuery, TERMINATION};
use crate::engine::{
    Counting, Decision, EdgeMove, FoldVisitor, Hypothesis, Id, MergePrefilter, NewBlueVisitor,
    ROOT, Scorer,
};
use crate::error::Error;
use crate::explain::StepEmitter;
use crate::tails::TailPartition;

const END_OF_LIST: Id = Id::MAX;
/// The maximum number of red states that are prefiltered together. A larger batch wastes work on the
/// states after the first valid one.
const MAX_BATCH_SIZE: usize = 64;
/// Up to this many red states, trying each is faster than maintaining a `RedIndex`.
const MAX_UNINDEXED_REDS: usize = 16;

/// The red states of each class, as linked lists in ascending order of depth.
struct RedStateLists<'a> {
    classes: Option<&'a [u32]>,
    heads: Vec<Id>,
    next: Vec<Id>,
    /// The latest insertion. Promotions are mostly in ascending order, so the next search starts
    /// there if it can.
    latest: Option<Id>,
}

impl RedStateLists<'_> {
    fn get_class(&self, state: Id) -> usize {
        self.classes
            .map_or(0, |classes| classes[state as usize] as usize)
    }

    fn insert_state(&mut self, red: Id) {
        let class = self.get_class(red);
        let start = self.latest.replace(red);
        let start = start.filter(|&latest| latest < red && self.get_class(latest) == class);
        let predecessor = self
            .iter_from(start.unwrap_or(self.heads[class]))
            .take_while(|&other| other < red)
            .last();
        let link = match predecessor {
            Some(predecessor) => &mut self.next[predecessor as usize],
            None => &mut self.heads[class],
        };
        self.next[red as usize] = std::mem::replace(link, red);
    }

    fn iter_same_class(&self, state: Id) -> impl Iterator<Item = Id> {
        self.iter_from(self.heads[self.get_class(state)])
    }

    fn iter_from(&self, first: Id) -> impl Iterator<Item = Id> {
        let to_option = |red: Id| (red != END_OF_LIST).then_some(red);
        std::iter::successors(to_option(first), move |&red| {
            to_option(self.next[red as usize])
        })
    }
}

/// Decides every blue state. With `tails`, only states with the same tail are merged.
pub(crate) fn run_first_fit<S: Scorer>(
    hypothesis: &mut Hypothesis,
    scorer: &S,
    tails: Option<&TailPartition>,
    emitter: &mut StepEmitter<'_>,
) -> Result<(), Error> {
    let classes = tails.map(|tails| &tails.classes[..]);
    let class_count = classes
        .and_then(|classes| classes.iter().max())
        .map_or(1, |&last| last + 1);
    let mut reds = RedStateLists {
        classes,
        heads: vec![END_OF_LIST; class_count as usize],
        next: vec![0; hypothesis.len()],
        latest: None,
    };
    // A counting scorer may enumerate a red state's edges in every trial.
    if S::COUNTING == Counting::Nothing {
        hypothesis.enable_dense_rows();
    }
    reds.insert_state(ROOT);
    let mut blues = BinaryHeap::new();
    hypothesis.for_each_blue(|blue| blues.push(Reverse(blue)));
    let mut merger = FirstFitMerger::default();
    while let Some(Reverse(blue)) = blues.pop() {
        let checkpoint = hypothesis.create_checkpoint();
        let red =
            merger.merge_into_first_valid(hypothesis, scorer, blue, reds.iter_same_class(blue));
        let decision = red.map_or(Decision::Promote { blue }, |red| Decision::Merge {
            blue,
            red,
        });
        if emitter.are_steps_enabled() {
            hypothesis.roll_back(checkpoint);
            emitter.emit_first_fit_round(hypothesis, scorer, tails, decision);
            hypothesis.apply_decision(decision);
        } else if red.is_none() {
            hypothesis.promote_state(blue);
        }
        if red.is_some() {
            let new_edges = merger.changes.new_edges.iter();
            blues.extend(new_edges.map(|edge_move| Reverse(edge_move.edge)));
        } else {
            if let Some(red_index) = &mut merger.red_index {
                red_index.add_state(hypothesis, blue);
            }
            reds.insert_state(blue);
            hypothesis.for_each_edge(blue, |_, child| blues.push(Reverse(child)));
        }
        hypothesis.commit_changes();
        emitter.report_progress(hypothesis, blues.len())?;
    }
    Ok(())
}

/// The outcomes that a merge adds to red states.
#[derive(Default)]
struct NewOutcomes {
    new_edges: Vec<EdgeMove>,
    /// The red states in which no counted trace ended before.
    terminating_reds: Vec<Id>,
}

impl FoldVisitor for NewOutcomes {
    #[inline(always)]
    fn visit_join(&mut self, hypothesis: &Hypothesis, kept: Id, folded: Id) {
        if hypothesis.adds_termination_to_red(kept, folded) {
            self.terminating_reds.push(kept);
        }
    }

    #[inline(always)]
    fn visit_edge_move(&mut self, hypothesis: &Hypothesis, edge_move: EdgeMove) {
        NewBlueVisitor(|edge_move| self.new_edges.push(edge_move))
            .visit_edge_move(hypothesis, edge_move);
    }
}

#[derive(Default)]
struct FirstFitMerger {
    prefilter: MergePrefilter,
    /// Created by the first query.
    red_index: Option<RedIndex>,
    batch: Vec<Id>,
    candidate_indices: Vec<usize>,
    /// The changes of the latest trial.
    changes: NewOutcomes,
}

impl FirstFitMerger {
    /// Merges `blue` into the first of `reds` for which the merge is valid. If `scorer` yields a
    /// `RedQuery`, `reds` must be all the red states.
    fn merge_into_first_valid<S: Scorer>(
        &mut self,
        hypothesis: &mut Hypothesis,
        scorer: &S,
        blue: Id,
        mut reds: impl Iterator<Item = Id>,
    ) -> Option<Id> {
        let query = (hypothesis.get_red_states().len() > MAX_UNINDEXED_REDS)
            .then(|| RedQuery::new(hypothesis, scorer, blue))
            .flatten();
        // Only the prefilter gains from a large first batch.
        let mut batch_size = if hypothesis.can_conflict() {
            MAX_BATCH_SIZE
        } else {
            1
        };
        let mut first_id = ROOT;
        loop {
            self.batch.clear();
            match query {
                Some(query) => self
                    .red_index
                    .get_or_insert_with(|| RedIndex::new(hypothesis))
                    .collect_matches(hypothesis, query, (first_id, batch_size), &mut self.batch),
                None => self.batch.extend(reds.by_ref().take(batch_size)),
            }
            first_id = self.batch.last()? + 1;
            if let Some(red) = self.merge_into_batch(hypothesis, scorer, blue) {
                self.index_changes();
                return Some(red);
            }
            batch_size = MAX_BATCH_SIZE.min(batch_size * 4);
        }
    }

    fn merge_into_batch<S: Scorer>(
        &mut self,
        hypothesis: &mut Hypothesis,
        scorer: &S,
        blue: Id,
    ) -> Option<Id> {
        self.candidate_indices.clear();
        self.prefilter
            .filter_candidates(hypothesis, blue, &self.batch, |index| {
                self.candidate_indices.push(index)
            });
        let mut candidates = self
            .candidate_indices
            .iter()
            .map(|&index| self.batch[index]);
        candidates.find(|&red| {
            self.changes.new_edges.clear();
            self.changes.terminating_reds.clear();
            let outcome = hypothesis.merge_if_valid(red, blue, scorer, &mut self.changes);
            outcome.is_ok()
        })
    }

    fn index_changes(&mut self) {
        let Some(red_index) = &mut self.red_index else {
            return;
        };
        for edge_move in &self.changes.new_edges {
            red_index.add_outcome(edge_move.kept, edge_move.symbol);
        }
        for &red in &self.changes.terminating_reds {
            red_index.add_outcome(red, TERMINATION);
        }
    }
}
