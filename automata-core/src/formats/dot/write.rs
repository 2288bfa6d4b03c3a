//! DOT that Graphviz, LearnLib and AALpy all read.
//!
//! - LearnLib's grammar has no bare numbers, no `+` between strings, and no string that ends in a
//!   backslash. It requires exactly one slash in a Mealy edge's or a Moore state's label.
//! - AALpy reads one statement a line, takes the first match of `label=` in it, and neither
//!   unescapes nor trims the value. Where it needs other text, `aalpy_label` precedes `label`.
//! - Graphviz 2 rejects a string with 16 KiB between two backslashes.

use std::borrow::Cow;

use super::metadata::{METADATA_ATTRIBUTE, Metadata};
use crate::formats::json::to_compact_json;
use crate::text::escape_control_chars;
use crate::{FORMAT_VERSION, Kind, Model, StateId};

/// A string gets an escape sequence after this many bytes without one.
const MAX_UNESCAPED_BYTES: usize = 8000;

/// A slash that LearnLib and AALpy do not take for a separator. Graphviz draws it as a slash.
const SLASH_ENTITY: &str = "&#47;";

fn escape_quotes(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"")
}

/// Inserts the escape `\n` wherever `text` would exceed [`MAX_UNESCAPED_BYTES`].
fn wrap_label(text: &str) -> String {
    let mut wrapped = String::with_capacity(text.len());
    let mut run_start = 0;
    for c in text.chars() {
        if c == '\\' {
            run_start = wrapped.len();
        } else if wrapped.len() - run_start > MAX_UNESCAPED_BYTES {
            run_start = wrapped.len();
            wrapped.push_str("\\n");
        }
        wrapped.push(c);
    }
    wrapped
}

/// Writes the attribute `label`, preceded by `aalpy_label` unless AALpy can read the former.
pub(super) fn push_labels(dot: &mut String, label: &str, aalpy_label: &str) {
    let replace_last_backslash = |text: &str| match text.strip_suffix('\\') {
        Some(rest) => format!("{rest}&#92;"),
        None => text.to_owned(),
    };
    // AALpy skips a line with `__start0`, and ends a label at any quote.
    let hide_marker = |text: &str| text.replace("__start0", "_&#95;start0");
    let label = hide_marker(&escape_quotes(&replace_last_backslash(label)));
    let mut aalpy_label = hide_marker(&replace_last_backslash(aalpy_label).replace('"', "&quot;"));
    // It also removes one pair of braces, and fails on an empty label.
    if aalpy_label.is_empty() || (aalpy_label.starts_with('{') && aalpy_label.ends_with('}')) {
        aalpy_label = format!("{{{aalpy_label}}}");
    }
    if aalpy_label != label {
        dot.push_str(&format!("aalpy_label=\"{}\", ", wrap_label(&aalpy_label)));
    }
    dot.push_str(&format!("label=\"{}\"", wrap_label(&label)));
}

/// Escapes `name` so that Graphviz renders it literally.
fn escape_label(name: &str) -> Cow<'_, str> {
    let starts_entity = |after: &str| {
        let rest = after.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '#');
        rest.starts_with(';')
    };
    if name.split('&').skip(1).any(starts_entity) {
        Cow::Owned(escape_control_chars(name).replace('&', "&amp;"))
    } else {
        escape_control_chars(name)
    }
}

/// `name` as one side of a label with a slash. LearnLib drops an empty side, but trims a space.
pub(super) fn format_side(name: &str) -> String {
    match name {
        "" => " ".to_owned(),
        _ => escape_label(name).replace('/', SLASH_ENTITY),
    }
}

/// Whether reading `name` back from a label gives `name`, if it holds none of `separators`.
pub(super) fn is_label_round_trippable(name: &str, separators: &[&str]) -> bool {
    // The margin is for the rest of the label, which holds at most two names.
    (1..MAX_UNESCAPED_BYTES / 4).contains(&name.len())
        && name.trim() == name
        && escape_label(name) == name
        && !name.ends_with('\\')
        && !name.contains("__start0")
        && !separators.iter().any(|separator| name.contains(separator))
}

/// Writes `value` as JSON. The words by which AALpy classifies a line are spelled with escapes.
/// They occur only inside strings.
pub(super) fn push_json(dot: &mut String, value: &impl serde::Serialize) {
    let json = to_compact_json(value)
        .replace("label", "l\\u0061bel")
        .replace("->", "-\\u003e")
        .replace("__start", "_\\u005fstart")
        .replace("doublecircle", "doubl\\u0065circle");
    let mut escaped = String::with_capacity(json.len());
    let (mut run_start, mut is_in_string, mut is_escaped) = (0, false, false);
    for c in json.chars() {
        if matches!(c, '"' | '\\') {
            run_start = escaped.len();
            is_in_string ^= c == '"' && !is_escaped;
        }
        is_escaped = c == '\\' && !is_escaped;
        if is_in_string && escaped.len() - run_start > MAX_UNESCAPED_BYTES {
            run_start = escaped.len();
            for unit in c.encode_utf16(&mut [0; 2]) {
                escaped.push_str(&format!("\\u{unit:04x}"));
            }
        } else {
            escaped.push(c);
        }
    }
    dot.push_str(&format!("\"{}\"", escape_quotes(&escaped)));
}

pub(super) fn push_exact_attribute(dot: &mut String, attribute: &str, name: &str) {
    dot.push_str(&format!(", exact_{attribute}="));
    push_json(dot, &name);
}

impl Model {
    /// Serialises the model as DOT. Attributes that other tools ignore store the kind, the counts,
    /// the rules, the reading options and any name that a label cannot represent.
    pub fn to_dot(&self) -> String {
        let mut dot = format!("digraph model {{\n{METADATA_ATTRIBUTE}=");
        push_json(&mut dot, &self.build_metadata());
        dot.push_str(";\n");
        for state in self.machine.iter_states() {
            self.push_state(&mut dot, state);
        }
        self.push_edges(&mut dot);
        dot + "__start0 [label=\"\", shape=none];\n__start0 -> s0 [label=\"\"];\n}\n"
    }

    fn build_metadata(&self) -> Metadata {
        let inputs = self.machine.get_inputs();
        let mut used = vec![false; inputs.len()];
        for (_, transition) in self.machine.iter_transitions() {
            used[transition.input.as_index()] = true;
        }
        let unused = inputs.iter_names().zip(used).filter(|(_, used)| !used);
        Metadata {
            version: FORMAT_VERSION,
            kind: self.machine.get_kind(),
            method: self.method.clone(),
            notes: self.notes.clone(),
            reading: self.reading.clone(),
            rules: self.rules.clone(),
            timing: self.timing.clone(),
            frequencies: self.frequencies.clone(),
            unused_inputs: unused.map(|(name, _)| name.to_owned()).collect(),
        }
    }

    fn push_state(&self, dot: &mut String, state: StateId) {
        let machine = &self.machine;
        dot.push_str(&format!("{state} ["));
        match machine.get_state_output(state) {
            Some(output) if machine.get_kind() == Kind::Moore => {
                let output = machine.get_outputs().get_name(output);
                // AALpy takes any line with an arrow for an edge.
                let hide_arrow = |label: String| label.replace("->", "-&gt;");
                push_labels(
                    dot,
                    &hide_arrow(format!("{state} / {}", format_side(output))),
                    &hide_arrow(format!("{state}|{}", escape_control_chars(output))),
                );
                dot.push_str(", shape=box, style=rounded");
                if !is_label_round_trippable(output, &["/", "|", "->"]) {
                    push_exact_attribute(dot, "output", output);
                }
            }
            Some(_) if machine.is_accepting(state) => {
                dot.push_str(&format!("label=\"{state}\", shape=doublecircle"));
            }
            _ => dot.push_str(&format!("label=\"{state}\", shape=circle")),
        }
        if let Some(name) = self.state_names.get(state.as_index()) {
            push_exact_attribute(dot, "name", name);
        }
        if let Some(ends) = self
            .counts
            .as_ref()
            .and_then(|c| c.end_counts.get(state.as_index()))
        {
            dot.push_str(&format!(", ends=\"{ends}\""));
        }
        dot.push_str("];\n");
    }

    fn push_edges(&self, dot: &mut String) {
        let machine = &self.machine;
        // Many edges share few labels, so formatted labels are cached.
        let mut labels = hashbrown::HashMap::new();
        for (index, (from, transition)) in machine.iter_transitions().enumerate() {
            let output = (machine.get_kind() == Kind::Mealy).then_some(transition.output);
            let label = labels.entry((transition.input, output)).or_insert_with(|| {
                let output = output.map(|output| machine.get_outputs().get_name(output));
                format_edge_attributes(machine.get_inputs().get_name(transition.input), output)
            });
            dot.push_str(&format!("{from} -> {} [{label}", transition.target));
            if let Some(count) = self.counts.as_ref().and_then(|c| c.transitions.get(index)) {
                dot.push_str(&format!(", count=\"{count}\""));
            }
            if let Some(durations) = (self.timing.as_ref()).and_then(|t| t.get_transition(index)) {
                dot.push_str(", durations=");
                push_json(dot, durations);
            }
            dot.push_str("];\n");
        }
    }
}

/// An edge's label, and its exact names where the label would be read as others.
fn format_edge_attributes(input: &str, output: Option<&str>) -> String {
    let mut attributes = String::new();
    let round_trips = if let Some(output) = output {
        let label = format!("{}/{}", format_side(input), format_side(output));
        let aalpy_input = escape_control_chars(input).replace('/', SLASH_ENTITY);
        push_labels(
            &mut attributes,
            &label,
            &format!("{aalpy_input}/{}", escape_control_chars(output)),
        );
        is_label_round_trippable(input, &["/"]) && is_label_round_trippable(output, &["/"])
    } else {
        push_labels(
            &mut attributes,
            &escape_label(input),
            &escape_control_chars(input),
        );
        is_label_round_trippable(input, &[])
    };
    if !round_trips {
        push_exact_attribute(&mut attributes, "input", input);
        if let Some(output) = output {
            push_exact_attribute(&mut attributes, "output", output);
        }
    }
    attributes
}
