//! The JSON model format: one state or transition per line, so that it can be read, edited and
//! diffed.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::error::ParseError;
use super::model_builder::{ModelBuilder, ParsedEdge};
use super::version::{FORMAT_VERSION, validate_version};
use crate::timing::{Timing, TransitionTiming};
use crate::{Frequencies, Kind, Model, Reading, Rule, StateId};

const FORMAT_NAME: &str = "statelearn-model";

/// The keys that every format version shares.
#[derive(Deserialize)]
struct FormatHeader {
    format: Option<String>,
    version: Option<u32>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ModelFile<'a> {
    format: String,
    version: u32,
    kind: Kind,
    #[serde(default)]
    method: Option<String>,
    #[serde(default)]
    notes: Vec<String>,
    #[serde(default)]
    reading: Reading,
    #[serde(default)]
    rules: Vec<Rule>,
    timing: Option<Timing>,
    frequencies: Option<Frequencies>,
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
    #[serde(skip_serializing_if = "Option::is_none")]
    accepting: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    output: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ends: Option<u64>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Edge<'a> {
    from: u32,
    #[serde(borrow)]
    input: Cow<'a, str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    output: Option<Cow<'a, str>>,
    to: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    count: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    durations: Option<Box<TransitionTiming>>,
}

/// Compact JSON, for plain data that cannot fail to serialise.
pub(super) fn to_compact_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

pub(super) fn push_list(json: &mut String, key: &str, items: impl Iterator<Item = impl Serialize>) {
    json.push_str(&format!(",\n  \"{key}\": ["));
    let mut separator = "\n    ";
    for item in items {
        json.push_str(separator);
        json.push_str(&to_compact_json(&item));
        separator = ",\n    ";
    }
    json.push_str(if json.ends_with('[') { "]" } else { "\n  ]" });
}

/// Returns the line of occurrence number `index` of `key`. Only errors need it, so it is computed
/// on demand.
pub(super) fn find_key_line(text: &str, key: &str, index: usize) -> usize {
    let quoted_key = format!("\"{key}\"");
    let ends = text
        .match_indices(&quoted_key)
        .map(|(offset, key)| offset + key.len());
    let mut keys = ends.filter(|&end| text[end..].trim_start().starts_with(':'));
    keys.nth(index).map_or(1, |end| text[..end].lines().count())
}

fn convert_syntax_error(error: &serde_json::Error) -> ParseError {
    let message = error.to_string();
    let cause = message.rsplit_once(" at line ").map_or(&*message, |m| m.0);
    let hint = if error.is_eof() {
        "; the file may be cut off"
    } else {
        ""
    };
    ParseError::new(error.line(), format!("not a valid model: {cause}{hint}"))
}

pub(super) fn validate_format_header(
    format: Option<&str>,
    version: u32,
    text: &str,
) -> Result<(), ParseError> {
    if format != Some(FORMAT_NAME) {
        let cause = format!("not a model: this JSON lacks \"format\": \"{FORMAT_NAME}\"");
        return Err(ParseError::new(1, cause));
    }
    validate_version(version, find_key_line(text, "version", 0))
}

/// Converts an `error` from deserialising the model file `text`.
pub(super) fn convert_file_error(error: &serde_json::Error, text: &str) -> ParseError {
    // A format or version mismatch is a more useful error than an unknown key.
    let header = serde_json::Deserializer::from_str(text).into_iter().next();
    let header_error = header.and_then(Result::ok).and_then(|found: FormatHeader| {
        validate_format_header(found.format.as_deref(), found.version.unwrap_or(1), text).err()
    });
    header_error.unwrap_or_else(|| convert_syntax_error(error))
}

/// Formats the opening brace and the keys that every kind of model has.
pub(super) fn format_header(
    kind: &impl Serialize,
    method: &Option<String>,
    notes: &[String],
    reading: &Reading,
) -> String {
    let mut json = format!(
        "{{\n  \"format\": \"{FORMAT_NAME}\",\n  \"version\": {FORMAT_VERSION},\n  \
         \"kind\": {},\n  \"method\": {}",
        to_compact_json(kind),
        to_compact_json(method),
    );
    push_list(&mut json, "notes", notes.iter());
    let reading = serde_json::to_string_pretty(reading).unwrap_or_default();
    json + ",\n  \"reading\": " + &reading.replace('\n', "\n  ")
}

impl Model {
    /// Serialises the model as versioned JSON.
    pub fn to_json(&self) -> String {
        let machine = &self.machine;
        let (kind, counts) = (machine.get_kind(), self.counts.as_ref());
        let mut json = format_header(&kind, &self.method, &self.notes, &self.reading);
        push_list(&mut json, "rules", self.rules.iter());
        push_list(&mut json, "inputs", machine.get_inputs().iter_names());
        let output_name = |output| Cow::Borrowed(machine.get_outputs().get_name(output));
        let states = machine.iter_states().map(|state| State {
            name: self.get_state_name(state),
            accepting: (kind == Kind::Dfa).then(|| machine.is_accepting(state)),
            output: machine
                .get_state_output(state)
                .filter(|_| kind == Kind::Moore)
                .map(output_name),
            ends: counts.and_then(|counts| counts.end_counts.get(state.as_index()).copied()),
        });
        push_list(&mut json, "states", states);
        let edges = machine
            .iter_transitions()
            .enumerate()
            .map(|(index, (from, transition))| Edge {
                from: from.0,
                input: Cow::Borrowed(machine.get_inputs().get_name(transition.input)),
                output: (kind == Kind::Mealy).then(|| output_name(transition.output)),
                to: transition.target.0,
                count: counts.and_then(|counts| counts.transitions.get(index).copied()),
                durations: (self.timing.as_ref())
                    .and_then(|timing| Some(Box::new(timing.get_transition(index)?.clone()))),
            });
        push_list(&mut json, "transitions", edges);
        if let Some(timing) = &self.timing {
            json += &format!(",\n  \"timing\": {}", to_compact_json(timing));
        }
        if let Some(frequencies) = &self.frequencies {
            json += &format!(",\n  \"frequencies\": {}", to_compact_json(frequencies));
        }
        json + "\n}\n"
    }

    /// Parses the output of [`Model::to_json`], from this release or an earlier one.
    pub fn from_json(text: &str) -> Result<Model, ParseError> {
        let file: ModelFile =
            serde_json::from_str(text).map_err(|error| convert_file_error(&error, text))?;
        validate_format_header(Some(&file.format), file.version, text)?;

        let state_count = file.states.len();
        let mut builder = ModelBuilder::new(file.kind, file.inputs.iter().collect());
        for (position, state) in file.states.into_iter().enumerate() {
            let expected_fields = (file.kind == Kind::Dfa, file.kind == Kind::Moore);
            if (state.accepting.is_some(), state.output.is_some()) != expected_fields {
                let cause = "a state has \"accepting\" in a DFA, \"output\" in a Moore machine, \
                             and neither in a Mealy machine";
                return Err(ParseError::new(
                    find_key_line(text, "name", position),
                    cause,
                ));
            }
            let output = state.output.unwrap_or_default();
            builder.add_state(
                state.name,
                state.accepting == Some(true),
                &output,
                state.ends,
            );
        }
        let get_line = |position: usize| find_key_line(text, "from", position);
        for (index, edge) in file.transitions.into_iter().enumerate() {
            let max_state = edge.from.max(edge.to);
            if max_state as usize >= state_count {
                let cause = format!("there is no state {max_state}; states are counted from 0");
                return Err(ParseError::new(get_line(index), cause));
            }
            if edge.output.is_some() != (file.kind == Kind::Mealy) {
                let cause = "a transition has an \"output\" in a Mealy machine, and only there";
                return Err(ParseError::new(get_line(index), cause));
            }
            let symbols =
                builder.intern_symbols(&edge.input, edge.output.as_deref().unwrap_or_default());
            builder.add_edge(ParsedEdge {
                from: StateId(edge.from),
                symbols,
                to: StateId(edge.to),
                count: edge.count,
                location: index,
            });
            builder.set_last_durations(edge.durations.map(|durations| *durations));
        }
        let mut model = builder.build_model(file.timing, get_line)?;
        model.frequencies = file.frequencies;
        model.notes.splice(0..0, file.notes);
        model.method = file.method;
        model.reading = file.reading;
        model.rules = file.rules;
        Ok(model)
    }
}
