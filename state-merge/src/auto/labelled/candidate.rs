//! A finished machine with its description length.

use automata_core::Machine;

use crate::engine::{Hypothesis, RedCore, State};
use crate::scores::Likelihood;

const COST_TOLERANCE_NATS: f64 = 1e-6;

/// A machine that was found without state merging. It has the prefix tree's alphabets.
pub(super) struct FoundMachine {
    pub(super) machine: Machine,
    /// The estimated accuracy on unseen traces.
    pub(super) accuracy: f64,
    /// A sentence for the model's notes that says how it was found.
    pub(super) note: String,
}

/// A machine that the search has found.
#[derive(Clone)]
pub(super) struct Candidate {
    pub(super) red_core: RedCore,
    /// The description length of the machine plus that of the sample given the machine, in nats.
    pub(super) cost: f64,
}

impl Candidate {
    pub(super) fn new(hypothesis: &Hypothesis, model: &impl Likelihood) -> Self {
        let red_core = RedCore::new(hypothesis);
        let state_costs = hypothesis
            .get_red_states()
            .iter()
            .map(|&red| model.compute_state_cost(State::new(hypothesis, red)));
        Self {
            cost: state_costs.sum::<f64>() + compute_structure_cost(&red_core),
            red_core,
        }
    }

    /// Replaces `self` with `other` if `other` has a shorter description length.
    pub(super) fn replace_if_better(&mut self, other: &Self) {
        if other.cost < self.cost - COST_TOLERANCE_NATS {
            self.clone_from(other);
        }
    }
}

/// Returns the code length, in nats, of the transition targets, up to state renumbering.
pub(super) fn compute_structure_cost(red_core: &RedCore) -> f64 {
    let (state_count, transition_count) = (
        red_core.get_state_count() as f64,
        red_core.transitions.len() as f64,
    );
    transition_count * state_count.ln() - libm::lgamma(state_count)
}
