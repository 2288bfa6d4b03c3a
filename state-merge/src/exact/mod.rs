//! Exact identification: a provably minimal complete DFA consistent with a labelled sample.
//!
//! A greedy learner gives an upper bound and a clique gives a lower bound. A SAT solver and a
//! backtracking search then test the lower bound concurrently, since each solves instances on which
//! the other stalls, while a second search looks for a machine below the upper bound. They run in
//! rounds with fixed work budgets, so the result does not depend on thread timing.

mod backtrack;
mod clique;
mod dfa;
mod formula;
mod outcome;
mod sat;
mod search;

use std::time::Instant;

use automata_core::{Kind, Machine, Observer, Progress, Sample};

use crate::explain::StepEmitter;
use crate::training_set::TrainingSet;
use crate::{Config, Error, Learned, Method};
use search::ExactSearch;

/// The number of search rounds when there is no time limit. It trades time for tighter bounds.
const DEFAULT_ROUND_COUNT: u64 = 1_000;
/// A result whose complete table would have more transitions than this is left partial, to bound
/// memory.
const MAX_COMPLETED_TRANSITIONS: usize = 10_000_000;

/// An observer that forwards progress, and also cancels at a deadline.
struct DeadlineObserver<'a> {
    observer: &'a mut dyn Observer,
    deadline: Option<Instant>,
}

impl Observer for DeadlineObserver<'_> {
    fn on_progress(&mut self, progress: Progress) {
        self.observer.on_progress(progress);
    }

    fn is_cancelled(&self) -> bool {
        self.observer.is_cancelled() || self.deadline.is_some_and(|end| Instant::now() >= end)
    }
}

/// Returns the smallest DFA found, with its bounds. Cancellation is not an error.
pub(crate) fn learn_minimal_dfa(
    sample: &Sample,
    training_set: &TrainingSet<'_>,
    config: &Config,
    observer: &mut dyn Observer,
) -> Result<Learned, Error> {
    if training_set.tree.get_kind() != Kind::Dfa {
        return Err(Error::ExactRequiresLabels(training_set.tree.get_kind()));
    }
    let deadline = config
        .time_limit
        .and_then(|limit| Instant::now().checked_add(limit));
    let observer = &mut DeadlineObserver { observer, deadline };
    let consistent_machine = learn_greedily(training_set, observer)?;
    let clique = clique::find_large_clique(&training_set.tree, &consistent_machine, observer);
    let mut search = ExactSearch::new(training_set, &clique, consistent_machine);
    for round_index in 0..config.time_limit.map_or(DEFAULT_ROUND_COUNT, |_| u64::MAX) {
        if search.get_bounds().is_tight() || observer.is_cancelled() {
            break;
        }
        let best_state_count = search.get_bounds().upper;
        observer.on_progress(Progress::Searching {
            candidate_count: round_index,
            best_state_count,
        });
        search.run_round();
    }

    let (mut bounds, mut best) = (search.get_bounds(), search.best_machine);
    if best.state_count() * best.get_inputs().len() <= MAX_COMPLETED_TRANSITIONS {
        best = dfa::complete_with_self_loops(&best).minimized();
        bounds.upper = best.state_count();
    }
    let mut learned = Learned::new(&best, false, Method::Exact, sample);
    learned.model.notes.push(bounds.to_string());
    learned.bounds = Some(bounds);
    Ok(learned)
}

/// Returns a consistent machine with a path for every trace: the prefix tree itself if merging is
/// cancelled.
fn learn_greedily(
    training_set: &TrainingSet<'_>,
    observer: &mut dyn Observer,
) -> Result<Machine, Error> {
    // On a positive-only sample, EDSM separates states that one accepting state could replace.
    let method = if training_set.is_positive_only() {
        Method::Rpni
    } else {
        Method::Edsm
    };
    match crate::greedy::learn_single_pass(
        training_set,
        &method.into(),
        &mut StepEmitter::new(training_set, observer),
    ) {
        Err(Error::Cancelled) => Ok(training_set.tree.to_machine()),
        merged => merged,
    }
}
