//! The serialisable summary of a model.

use std::borrow::Cow;

use serde::Serialize;

use crate::timing::DurationSummary;
use crate::{Kind, Model, Reading, Rule, StateId};

/// A model's size and metadata. It serialises as the output of `show --json`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ModelSummary<'a> {
    /// The kind of machine.
    pub kind: Kind,
    /// The method that learned the machine.
    pub method: Option<&'a str>,
    /// The number of states.
    #[serde(rename = "states")]
    pub state_count: usize,
    /// The number of transitions.
    #[serde(rename = "transitions")]
    pub transition_count: usize,
    /// Whether every state has a transition on every input.
    #[serde(rename = "complete")]
    pub is_complete: bool,
    /// The name of the start state.
    #[serde(rename = "start")]
    pub start_state: Cow<'a, str>,
    /// The input alphabet.
    pub inputs: Vec<&'a str>,
    /// See [`Model::rules`].
    pub rules: &'a [Rule],
    /// See [`Model::reading`].
    pub reading: &'a Reading,
    /// See [`Model::notes`].
    pub notes: &'a [String],
    /// The names of the accepting states; `None` unless the machine is a DFA.
    #[serde(rename = "accepting", skip_serializing_if = "Option::is_none")]
    pub accepting_states: Option<Vec<Cow<'a, str>>>,
    /// The output alphabet; `None` for a DFA.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outputs: Option<Vec<&'a str>>,
    /// The duration quantiles of each transition that has any.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub durations: Vec<TransitionDurations<'a>>,
}

/// The duration quantiles of one transition.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TransitionDurations<'a> {
    /// The name of the source state.
    pub state: Cow<'a, str>,
    /// The transition's input.
    pub input: &'a str,
    /// The quantiles and the limit.
    #[serde(flatten)]
    pub summary: DurationSummary,
}

fn list_durations(model: &Model) -> Vec<TransitionDurations<'_>> {
    let timings = model.timing.iter().flat_map(|timing| &timing.transitions);
    (model.machine.iter_transitions().zip(timings))
        .filter_map(|((state, transition), timing)| {
            Some(TransitionDurations {
                summary: timing.compute_summary()?,
                state: model.get_state_name(state),
                input: model.machine.get_inputs().get_name(transition.input),
            })
        })
        .collect()
}

impl<'a> ModelSummary<'a> {
    /// Summarises `model`.
    pub fn new(model: &'a Model) -> ModelSummary<'a> {
        let machine = &model.machine;
        let (accepting_states, outputs) = match machine.get_kind() {
            Kind::Dfa => {
                let states = machine
                    .iter_states()
                    .filter(|&state| machine.is_accepting(state));
                (
                    Some(states.map(|state| model.get_state_name(state)).collect()),
                    None,
                )
            }
            Kind::Moore | Kind::Mealy => (None, Some(machine.get_outputs().iter_names().collect())),
        };
        ModelSummary {
            kind: machine.get_kind(),
            method: model.method.as_deref(),
            state_count: machine.state_count(),
            transition_count: machine.get_transition_count(),
            is_complete: machine.is_complete(),
            start_state: model.get_state_name(StateId::START),
            inputs: machine.get_inputs().iter_names().collect(),
            rules: &model.rules,
            reading: &model.reading,
            notes: &model.notes,
            accepting_states,
            outputs,
            durations: list_durations(model),
        }
    }
}
