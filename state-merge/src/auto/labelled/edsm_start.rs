//! EDSM's machine as a starting point, for traces with outputs from a large target.
//!
//! The greedy learner then compares few blue states, and an early incorrect merge multiplies its
//! states. EDSM compares all of them, which is slower but makes the best supported merge first.

use automata_core::{Observer, Progress};

use super::budget::SearchBudget;
use super::parameters::{MAX_EDSM_STATES, TRANSDUCER_BLUE_CANDIDATE_COUNT};
use crate::engine::RedCore;
use crate::explain::StepEmitter;
use crate::greedy::learn_single_pass;
use crate::training_set::TrainingSet;
use crate::{Config, Method};

/// Cancels EDSM when the budget ends, or when it exceeds `max_states`.
struct StateLimit<'a, 'b> {
    budget: &'a mut SearchBudget<'b>,
    max_states: usize,
    is_exceeded: bool,
}

impl Observer for StateLimit<'_, '_> {
    fn on_progress(&mut self, progress: Progress) {
        self.is_exceeded |=
            matches!(progress, Progress::Merging { red_count, .. } if red_count > self.max_states);
        self.budget.observer.on_progress(progress);
    }

    fn is_cancelled(&self) -> bool {
        self.is_exceeded || self.budget.should_stop()
    }
}

/// Returns EDSM's machine, unless the greedy machine of `greedy_state_count` states is small, or
/// EDSM's would be larger than it or than [`MAX_EDSM_STATES`].
pub(super) fn learn_edsm_start(
    training_set: &TrainingSet<'_>,
    greedy_state_count: usize,
    budget: &mut SearchBudget<'_>,
) -> Option<RedCore> {
    if greedy_state_count <= TRANSDUCER_BLUE_CANDIDATE_COUNT {
        return None;
    }
    let mut limit = StateLimit {
        budget,
        max_states: greedy_state_count.min(MAX_EDSM_STATES),
        is_exceeded: false,
    };
    let emitter = &mut StepEmitter::new(training_set, &mut limit);
    let machine = learn_single_pass(training_set, &Config::from(Method::Edsm), emitter).ok()?;
    Some(RedCore::from_machine(&machine))
}
