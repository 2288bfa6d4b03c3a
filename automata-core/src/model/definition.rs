//! A machine with the metadata that is saved with it.

use std::borrow::Cow;

use hashbrown::HashSet;

use crate::timing::{MissingDurations, Timing};
use crate::{Counts, Frequencies, Machine, Reading, Rule, StateId, SupportLabels};

/// The contents of a model file.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    /// The machine, in [canonical](Machine::to_canonical) form.
    pub machine: Machine,
    /// How often the training traces use each state and transition of `machine`.
    pub counts: Option<Counts>,
    /// The durations of the transitions of `machine`, if the training events had timestamps.
    pub timing: Option<Timing>,
    /// The event frequencies of the training traces, from which drift is computed.
    pub frequencies: Option<Frequencies>,
    /// The rules that every trace must satisfy in addition to the machine.
    pub rules: Vec<Rule>,
    /// The options with which the training traces were read, which are reused for later traces.
    pub reading: Reading,
    /// The method that learned the machine.
    pub method: Option<String>,
    /// Human-readable notes on the machine, such as whether it was proved or tested.
    pub notes: Vec<String>,
    /// The state names from another tool's file; empty if they are `s0`, `s1`, ….
    pub state_names: Vec<String>,
    /// Present if `machine` is the support of a stochastic machine.
    pub support: Option<SupportLabels>,
}

impl Model {
    /// Creates a model of the canonical form of `machine`, without metadata.
    pub fn new(machine: &Machine) -> Model {
        Model::from_canonical(machine.to_canonical())
    }

    pub(crate) fn from_canonical(machine: Machine) -> Model {
        Model {
            machine,
            counts: None,
            timing: None,
            frequencies: None,
            rules: Vec::new(),
            reading: Reading::default(),
            method: None,
            notes: Vec::new(),
            state_names: Vec::new(),
            support: None,
        }
    }

    /// Minimises the machine, and drops the counts, durations and state names, which refer to the
    /// old states.
    pub fn into_minimized(self) -> Model {
        Model {
            machine: self.machine.minimized(),
            counts: None,
            timing: None,
            state_names: Vec::new(),
            support: None,
            ..self
        }
    }

    /// Verifies that the model can fail a slow step. Without duration limits, a check ignores
    /// [`Trace::durations`](crate::Trace::durations).
    pub fn require_duration_limits(&self) -> Result<(), MissingDurations> {
        match &self.timing {
            None => Err(MissingDurations::NoDurations),
            Some(timing) if timing.has_limits() => Ok(()),
            Some(_) => Err(MissingDurations::TooFewDurations),
        }
    }

    /// Returns the rules of `self` that `other` does not contain.
    pub fn find_rules_missing_from(&self, other: &Model) -> Vec<&Rule> {
        let other_keys: HashSet<_> = other.rules.iter().map(Rule::to_normalized_key).collect();
        let rules = self.rules.iter();
        rules
            .filter(|rule| !other_keys.contains(&rule.to_normalized_key()))
            .collect()
    }

    /// Returns the display name of `state`.
    pub fn get_state_name(&self, state: StateId) -> Cow<'_, str> {
        match self.state_names.get(state.as_index()) {
            Some(name) => Cow::Borrowed(name),
            None => Cow::Owned(state.to_string()),
        }
    }
}
