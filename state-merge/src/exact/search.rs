//! Tightens the size bounds, one round at a time.

use automata_core::{Machine, NodeId, PrefixTree};

use super::backtrack::BacktrackingSearch;
use super::outcome::SearchOutcome;
use super::sat::SatSearch;
use crate::bounds::Bounds;
use crate::engine::{Counting, Hypothesis, Labelling};
use crate::training_set::TrainingSet;

/// The work of one round, in joins: a few hundredths of a second. It trades scheduling overhead
/// against cancellation latency.
const WORK_PER_ROUND: u64 = 1_000_000;

pub(super) struct ExactSearch<'a> {
    tree: &'a PrefixTree,
    clique: &'a [NodeId],
    initial_hypothesis: Hypothesis,
    lower_bound: usize,
    pub(super) best_machine: Machine,
    /// The two searches for `lower_bound` states, and the search for fewer states than
    /// `best_machine` has. Each is created lazily, and dropped when its bound changes.
    lower_bound_search: Option<BacktrackingSearch<'a>>,
    solver: Option<SatSearch<'a>>,
    upper_bound_search: Option<BacktrackingSearch<'a>>,
}

impl<'a> ExactSearch<'a> {
    pub(super) fn new(
        training_set: &'a TrainingSet<'_>,
        clique: &'a [NodeId],
        consistent_machine: Machine,
    ) -> Self {
        ExactSearch {
            tree: &training_set.tree,
            clique,
            initial_hypothesis: Hypothesis::new(
                training_set,
                Labelling::FromSample,
                Counting::DistinctTraces,
            ),
            lower_bound: clique.len(),
            best_machine: consistent_machine,
            lower_bound_search: None,
            solver: None,
            upper_bound_search: None,
        }
    }

    pub(super) fn get_bounds(&self) -> Bounds {
        Bounds {
            lower: self.lower_bound,
            upper: self.best_machine.state_count(),
        }
    }

    pub(super) fn run_round(&mut self) {
        let Bounds { lower, upper } = self.get_bounds();
        let create_search = |max_states| {
            BacktrackingSearch::new(self.tree, self.initial_hypothesis.clone(), max_states)
        };
        // The first round of backtracking decides most sizes, before any formula is generated.
        let Some(lower_bound_search) = &mut self.lower_bound_search else {
            let outcome = self
                .lower_bound_search
                .insert(create_search(lower))
                .resume_search(WORK_PER_ROUND);
            return self.record_outcome(lower, outcome);
        };
        let solver = self
            .solver
            .get_or_insert_with(|| SatSearch::new(self.tree, self.clique, lower));
        let upper_bound_search = self
            .upper_bound_search
            .get_or_insert_with(|| create_search(upper - 1));
        let (backtracking_outcome, (solver_outcome, upper_bound_outcome)) = rayon::join(
            || lower_bound_search.resume_search(WORK_PER_ROUND),
            || {
                (
                    solver.resume_search(WORK_PER_ROUND * 3 / 4),
                    upper_bound_search.resume_search(WORK_PER_ROUND / 4),
                )
            },
        );
        self.record_outcome(lower, backtracking_outcome);
        self.record_outcome(lower, solver_outcome);
        self.record_outcome(upper - 1, upper_bound_outcome);
    }

    /// Updates the bounds with the `outcome` for machines of at most `max_states` states.
    fn record_outcome(&mut self, max_states: usize, outcome: SearchOutcome) {
        match outcome {
            SearchOutcome::Satisfiable(machine)
                if machine.state_count() < self.best_machine.state_count() =>
            {
                (self.best_machine, self.upper_bound_search) = (*machine, None);
            }
            SearchOutcome::Unsatisfiable if max_states >= self.lower_bound => {
                (self.lower_bound, self.lower_bound_search, self.solver) =
                    (max_states + 1, None, None);
            }
            _ => {}
        }
    }
}
