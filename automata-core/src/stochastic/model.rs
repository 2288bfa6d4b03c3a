//! A stochastic machine with its metadata, and the types that cover every kind of model.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::machine::StochasticMachine;
use crate::{Kind, Model, Reading, StateId};

/// The contents of a model file of the stochastic kind.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct StochasticModel {
    /// The machine.
    pub machine: StochasticMachine,
    /// The options with which the training traces were read, which are reused for later traces.
    pub reading: Reading,
    /// The method that learned the machine.
    pub method: Option<String>,
    /// Human-readable notes on the machine, such as the precision of its estimates.
    pub notes: Vec<String>,
    /// The state names from another tool's file; empty if they are `s0`, `s1`, ….
    pub state_names: Vec<String>,
}

impl StochasticModel {
    /// Creates a model without metadata.
    pub fn new(machine: StochasticMachine) -> StochasticModel {
        StochasticModel {
            machine,
            reading: Reading::default(),
            method: None,
            notes: Vec::new(),
            state_names: Vec::new(),
        }
    }

    /// Minimises the machine, and drops the counts and state names, which refer to the old states.
    pub fn into_minimized(self) -> StochasticModel {
        StochasticModel {
            machine: self.machine.minimized(),
            state_names: Vec::new(),
            ..self
        }
    }

    /// Returns the display name of `state`.
    pub fn get_state_name(&self, state: StateId) -> Cow<'_, str> {
        match self.state_names.get(state.as_index()) {
            Some(name) => Cow::Borrowed(name),
            None => Cow::Owned(state.to_string()),
        }
    }
}

/// Gives each transition probability 1. Counts and rules are not represented.
impl From<&Model> for StochasticModel {
    fn from(model: &Model) -> StochasticModel {
        let machine = StochasticMachine::from(&model.machine);
        // A DFA's added sink would shift the state ids.
        let has_same_ids = machine.state_count() == model.machine.state_count();
        StochasticModel {
            machine,
            reading: model.reading.clone(),
            method: model.method.clone(),
            notes: model.notes.clone(),
            state_names: if has_same_ids {
                model.state_names.clone()
            } else {
                Vec::new()
            },
        }
    }
}

/// A model of any kind.
#[derive(Clone, Debug, PartialEq)]
#[allow(
    clippy::large_enum_variant,
    reason = "a model is loaded once and then moved out"
)]
pub enum AnyModel {
    /// A DFA, a Moore machine or a Mealy machine.
    Deterministic(Model),
    /// A stochastic Mealy machine.
    Stochastic(StochasticModel),
}

impl AnyModel {
    /// The options with which the training traces were read.
    pub fn get_reading(&self) -> &Reading {
        match self {
            AnyModel::Deterministic(model) => &model.reading,
            AnyModel::Stochastic(model) => &model.reading,
        }
    }

    /// Returns the stochastic model, converting a deterministic one.
    pub fn into_stochastic(self) -> StochasticModel {
        match self {
            AnyModel::Deterministic(model) => StochasticModel::from(&model),
            AnyModel::Stochastic(model) => model,
        }
    }
}

/// The kind of an [`AnyModel`]. It serialises as `dfa`, `moore`, `mealy` or `stochastic`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum AnyKind {
    /// Each state and input has a distribution over outputs.
    Stochastic,
    /// A kind of [`Machine`](crate::Machine).
    #[serde(untagged)]
    Deterministic(Kind),
}

impl AnyKind {
    /// The kind of deterministic machine; `None` for the stochastic kind.
    pub fn to_deterministic(self) -> Option<Kind> {
        match self {
            AnyKind::Deterministic(kind) => Some(kind),
            AnyKind::Stochastic => None,
        }
    }
}

impl fmt::Display for AnyKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            AnyKind::Deterministic(kind) => kind.fmt(f),
            AnyKind::Stochastic => f.write_str("Stochastic machine"),
        }
    }
}

impl FromStr for AnyKind {
    type Err = String;

    fn from_str(name: &str) -> Result<AnyKind, String> {
        if name.eq_ignore_ascii_case("stochastic") {
            return Ok(AnyKind::Stochastic);
        }
        let kind = name.parse().map(AnyKind::Deterministic);
        kind.map_err(|_| "the kinds are dfa, moore, mealy and stochastic".to_owned())
    }
}
