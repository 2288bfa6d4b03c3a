//! Finds the red states that a statistical test could allow a blue state to merge with.
//!
//! If a blue state's most frequent outcome, an event or termination, is significant, a compatible
//! red state either has that outcome too, or has too few visits for its absence to be significant.

use std::collections::BTreeSet;

use crate::engine::{Hypothesis, Id, Scorer};

/// The outcome that stands for the end of a trace. Every other outcome is a symbol.
pub(super) const TERMINATION: u32 = u32::MAX;

/// Matches the red states that have `outcome`, or at most `max_visits` visits.
#[derive(Clone, Copy)]
pub(super) struct RedQuery {
    outcome: u32,
    max_visits: u32,
}

impl RedQuery {
    /// Returns `None` if `scorer` could allow `blue` to merge with any red state.
    pub(super) fn new<S: Scorer>(hypothesis: &Hypothesis, scorer: &S, blue: Id) -> Option<Self> {
        let counts = hypothesis.get_counts(blue);
        let max_count = counts.max_event_count.max(counts.ends);
        let max_visits = scorer.compute_max_visits_without_event(max_count, counts.visits)?;
        let mut outcome = TERMINATION;
        hypothesis.for_each_edge(blue, |symbol, edge| {
            if hypothesis.get_edge_count(edge) == max_count {
                outcome = symbol;
            }
        });
        Some(Self {
            outcome,
            max_visits,
        })
    }
}

/// The red states, by outcome and by number of visits.
pub(super) struct RedIndex {
    by_outcome: BTreeSet<(u32, Id)>,
    /// A segment tree of minima, with a leaf for each state: a lower bound on its visits if it is
    /// red, and otherwise `u32::MAX`. Merges only add visits, so a query updates the leaves lazily.
    min_visits: Vec<u32>,
}

impl RedIndex {
    pub(super) fn new(hypothesis: &Hypothesis) -> Self {
        let mut index = Self {
            by_outcome: BTreeSet::new(),
            min_visits: vec![u32::MAX; 2 * (hypothesis.len() + 1).next_power_of_two()],
        };
        for &red in hypothesis.get_red_states() {
            index.add_state(hypothesis, red);
        }
        index
    }

    pub(super) fn add_state(&mut self, hypothesis: &Hypothesis, red: Id) {
        let counts = hypothesis.get_counts(red);
        self.set_visits(red, counts.visits);
        hypothesis.for_each_edge(red, |symbol, _| self.add_outcome(red, symbol));
        if counts.ends > 0 {
            self.add_outcome(red, TERMINATION);
        }
    }

    pub(super) fn add_outcome(&mut self, red: Id, outcome: u32) {
        self.by_outcome.insert((outcome, red));
    }

    /// Fills the empty `batch` with the `max_count` smallest ids that match `query`, starting at
    /// `first_id`.
    pub(super) fn collect_matches(
        &mut self,
        hypothesis: &Hypothesis,
        query: RedQuery,
        (mut first_id, max_count): (Id, usize),
        batch: &mut Vec<Id>,
    ) {
        let keys = (query.outcome, first_id)..=(query.outcome, Id::MAX);
        while batch.len() < max_count
            && let Some(red) = self.find_first_leaf(first_id, query.max_visits)
        {
            match hypothesis.get_counts(red).visits {
                visits if visits > query.max_visits => self.set_visits(red, visits),
                _ => batch.push(red),
            }
            first_id = red + 1;
        }
        let with_outcome = self.by_outcome.range(keys).map(|&(_, red)| red);
        batch.extend(with_outcome.take(max_count));
        batch.sort();
        batch.dedup();
        batch.truncate(max_count);
    }

    fn set_visits(&mut self, red: Id, visits: u32) {
        let mut index = self.min_visits.len() / 2 + red as usize;
        self.min_visits[index] = visits;
        while index > 1 {
            self.min_visits[index / 2] = self.min_visits[index].min(self.min_visits[index ^ 1]);
            index /= 2;
        }
    }

    /// Returns the first red state from `first_id` whose leaf is at most `max_visits`.
    fn find_first_leaf(&self, first_id: Id, max_visits: u32) -> Option<Id> {
        let leaf_count = self.min_visits.len() / 2;
        let is_match = |index: usize| self.min_visits[index] <= max_visits.min(u32::MAX - 1);
        let mut index = leaf_count + first_id as usize;
        while !is_match(index) {
            // Moves to the largest subtree that starts after this one.
            index = (index + 1) >> index.trailing_ones();
            if index == 1 {
                return None;
            }
        }
        while index < leaf_count {
            index = 2 * index + usize::from(!is_match(2 * index));
        }
        Some((index - leaf_count) as Id)
    }
}
