//! The JSON format of stochastic models.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::error::ParseError;
use super::json::{
    convert_file_error, find_key_line, format_header, push_list, validate_format_header,
};
use super::stochastic_builder::build_stochastic_model;
use crate::stochastic::{
    AnyKind, ConfidenceInterval, StochasticBuilder, StochasticModel, StochasticTransition,
};
use crate::{Alphabet, Reading, StateId};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ModelFile<'a> {
    format: String,
    version: u32,
    kind: AnyKind,
    #[serde(default)]
    method: Option<String>,
    #[serde(default)]
    notes: Vec<String>,
    #[serde(default)]
    reading: Reading,
    inputs: Vec<String>,
    #[serde(borrow)]
    states: Vec<State<'a>>,
    #[serde(borrow)]
    transitions: Vec<Edge<'a>>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct State<'a> {
    #[serde(borrow)]
    name: Cow<'a, str>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Edge<'a> {
    from: u32,
    #[serde(borrow)]
    input: Cow<'a, str>,
    #[serde(borrow)]
    output: Cow<'a, str>,
    to: u32,
    probability: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    count: Option<u64>,
    /// Derived from the counts, and ignored when read.
    #[serde(skip_serializing_if = "Option::is_none")]
    interval: Option<ConfidenceInterval>,
}

/// Whether the JSON object `text` has `"kind": "stochastic"`, even if it is malformed after that.
pub(super) fn has_stochastic_kind(text: &str) -> bool {
    text.split("\"kind\"").skip(1).any(|rest| {
        let value = rest.trim_start().strip_prefix(':');
        value.is_some_and(|value| value.trim_start().starts_with("\"stochastic\""))
    })
}

impl StochasticModel {
    /// Serialises the model as versioned JSON.
    pub fn to_json(&self) -> String {
        let machine = &self.machine;
        let mut json = format_header(
            &AnyKind::Stochastic,
            &self.method,
            &self.notes,
            &self.reading,
        );
        push_list(&mut json, "inputs", machine.get_inputs().iter_names());
        let states = machine.iter_states().map(|state| State {
            name: self.get_state_name(state),
        });
        push_list(&mut json, "states", states);
        let edges = machine.iter_transitions().map(|(from, transition)| Edge {
            from: from.0,
            input: Cow::Borrowed(machine.get_inputs().get_name(transition.input)),
            output: Cow::Borrowed(machine.get_outputs().get_name(transition.output)),
            to: transition.target.0,
            probability: transition.probability,
            count: (transition.count > 0).then_some(transition.count),
            interval: machine.compute_interval(from, transition),
        });
        push_list(&mut json, "transitions", edges);
        json + "\n}\n"
    }

    /// Parses the output of [`StochasticModel::to_json`].
    pub fn from_json(text: &str) -> Result<StochasticModel, ParseError> {
        let file: ModelFile =
            serde_json::from_str(text).map_err(|error| convert_file_error(&error, text))?;
        validate_format_header(Some(&file.format), file.version, text)?;
        if file.kind != AnyKind::Stochastic {
            let cause = "expected \"kind\": \"stochastic\"";
            return Err(ParseError::new(find_key_line(text, "kind", 0), cause));
        }
        let mut builder = StochasticBuilder::new(file.inputs.iter().collect(), Alphabet::new());
        for edge in &file.transitions {
            let transition = StochasticTransition {
                input: builder.inputs.intern_name(&edge.input),
                output: builder.outputs.intern_name(&edge.output),
                target: StateId(edge.to),
                probability: edge.probability,
                count: edge.count.unwrap_or(0),
            };
            builder.transitions.push((StateId(edge.from), transition));
        }
        let names: Vec<_> = file.states.into_iter().map(|state| state.name).collect();
        let mut model =
            build_stochastic_model(&builder, &names, |index| find_key_line(text, "from", index))?;
        model.notes.splice(0..0, file.notes);
        model.method = file.method;
        model.reading = file.reading;
        Ok(model)
    }
}
