//! Stochastic models as text, and their summary.

use std::borrow::Cow;

use serde::Serialize;

use super::model_table::{LONG_TABLE_NOTE, MAX_DEFAULT_ROWS, append_provenance};
use crate::stochastic::{AnyKind, StochasticModel};
use crate::text::{
    escape_control_chars, format_columns, format_count, format_thousands, format_token,
};
use crate::{Reading, StateId};

/// A stochastic model's size and metadata. It serialises as the output of `show --json`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct StochasticSummary<'a> {
    /// Always [`AnyKind::Stochastic`].
    pub kind: AnyKind,
    /// The method that learned the machine.
    pub method: Option<&'a str>,
    /// The number of states.
    #[serde(rename = "states")]
    pub state_count: usize,
    /// The number of transitions.
    #[serde(rename = "transitions")]
    pub transition_count: usize,
    /// Whether every state has a distribution for every input.
    #[serde(rename = "complete")]
    pub is_complete: bool,
    /// The name of the start state.
    #[serde(rename = "start")]
    pub start_state: Cow<'a, str>,
    /// The input alphabet.
    pub inputs: Vec<&'a str>,
    /// The output alphabet.
    pub outputs: Vec<&'a str>,
    /// See [`StochasticModel::reading`].
    pub reading: &'a Reading,
    /// See [`StochasticModel::notes`].
    pub notes: &'a [String],
}

/// Formats a probability with 3 decimal places, or with more if it would round to 0 or 1.
pub fn format_probability(probability: f64) -> String {
    let margin = probability.min(1.0 - probability);
    if margin <= 0.0 {
        return probability.to_string();
    }
    let precision = (-margin.log10()).ceil().clamp(3.0, 12.0) as usize;
    format!("{probability:.precision$}")
}

impl StochasticModel {
    /// Summarises the model.
    pub fn to_summary(&self) -> StochasticSummary<'_> {
        let machine = &self.machine;
        StochasticSummary {
            kind: AnyKind::Stochastic,
            method: self.method.as_deref(),
            state_count: machine.state_count(),
            transition_count: machine.get_transition_count(),
            is_complete: machine.is_complete(),
            start_state: self.get_state_name(StateId::START),
            inputs: machine.get_inputs().iter_names().collect(),
            outputs: machine.get_outputs().iter_names().collect(),
            reading: &self.reading,
            notes: &self.notes,
        }
    }

    /// Formats a summary such as `Stochastic machine with 2 states, 5 transitions and 2 inputs`.
    pub fn format_headline(&self) -> String {
        format!(
            "{} with {}, {} and {}",
            AnyKind::Stochastic,
            format_count(self.machine.state_count(), "state"),
            format_count(self.machine.get_transition_count(), "transition"),
            format_count(self.machine.get_inputs().len(), "input"),
        )
    }

    /// Formats the headline with the learning method, then one line per note.
    pub fn format_description(&self) -> String {
        append_provenance(self.format_headline(), self.method.as_deref(), &self.notes)
    }

    /// Formats the transitions after a blank line; for a large model, only if `show_all` is set.
    pub fn format_table(&self, show_all: bool) -> String {
        let machine = &self.machine;
        if !show_all && machine.get_transition_count() > MAX_DEFAULT_ROWS {
            return format!("\n{LONG_TABLE_NOTE}");
        }
        let mut header = vec!["state", "input", "output", "next", "probability"];
        if machine.has_counts() {
            header.extend(["95% interval", "count"]);
        }
        let mut rows: Vec<Vec<String>> = vec![header.into_iter().map(String::from).collect()];
        let format_state = |state| format_token(&self.get_state_name(state)).into_owned();
        for state in machine.iter_states() {
            let mut heading = format_state(state);
            if state == StateId::START {
                heading += " start";
            }
            for it in machine.get_row(state) {
                let mut row = vec![
                    std::mem::take(&mut heading),
                    escape_control_chars(machine.get_inputs().get_name(it.input)).into_owned(),
                    escape_control_chars(machine.get_outputs().get_name(it.output)).into_owned(),
                    format_state(it.target),
                    format_probability(it.probability),
                ];
                if let Some(interval) = machine.compute_interval(state, it) {
                    let [lower, upper] = [interval.0, interval.1].map(format_probability);
                    row.extend([format!("{lower} to {upper}"), format_thousands(it.count)]);
                }
                rows.push(row);
            }
            if !heading.is_empty() {
                rows.push(vec![heading]);
            }
        }
        format!("\n{}", format_columns(&rows))
    }
}
