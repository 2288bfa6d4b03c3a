//! Stochastic models in DOT. AALpy's four dialects are read, and its stochastic Mealy dialect is
//! written.

use std::borrow::Cow;

use hashbrown::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::graph::{self, Graph};
use super::label::{Label, split_at_slash};
use super::metadata::METADATA_ATTRIBUTE;
use super::read::{parse_exact_name, parse_metadata};
use super::start::extract_states;
use super::write::{
    format_side, is_label_round_trippable, push_exact_attribute, push_json, push_labels,
};
use crate::formats::stochastic_builder::build_stochastic_model;
use crate::formats::stochastic_json::has_stochastic_kind;
use crate::stochastic::{AnyKind, StochasticBuilder, StochasticModel, StochasticTransition};
use crate::text::quote_name;
use crate::{Alphabet, FORMAT_VERSION, ParseError, Reading, StateId};

/// The name of the only input of a Markov chain.
const MARKOV_CHAIN_INPUT: &str = "step";

/// The model's data other than nodes and edges. Other tools ignore it.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Metadata {
    version: u32,
    kind: AnyKind,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    method: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    notes: Vec<String>,
    #[serde(default)]
    reading: Reading,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    unused_inputs: Vec<String>,
}

/// The form of the edge labels.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Dialect {
    /// `input/output:probability`.
    StochasticMealy,
    /// `input:probability`; the label of the target state is the output.
    DecisionProcess,
    /// `probability`; the label of the target state is the output.
    MarkovChain,
    /// `input/output`; the outputs for one state and input are equally likely.
    Nondeterministic,
}

/// Splits `name:0.5`, `name (0.5)`, `name [0.5]` or `0.5` into the name and the number.
fn split_probability(label: &str) -> Option<(&str, f64)> {
    let (name, field) = label.rsplit_once([':', '(', '[']).unwrap_or(("", label));
    // The writer may have wrapped a long label inside the number.
    let digits = field.replace("\\n", "");
    let number: f64 = digits.trim_matches([' ', ')', ']']).parse().ok()?;
    number.is_finite().then_some((name, number))
}

fn infer_dialect(graph: &Graph<'_>, states: &[usize]) -> Option<Dialect> {
    if !graph.values.is_foreign {
        return Some(Dialect::StochasticMealy);
    }
    let labels: Vec<Label<'_>> = (graph.edges.iter())
        .filter_map(|edge| graph.values.get_label(&edge.attributes))
        .filter(|label| !label.as_str().trim().is_empty())
        .collect();
    let parts = labels.iter().map(|label| split_probability(label.as_str()));
    let parts: Vec<_> = parts.flatten().collect();
    // Integers other than 0 and 1, as in `get/status:404`, are parts of names. A minority of labels
    // without a probability is an error that the parser locates.
    let has_probabilities = parts.len() * 2 > labels.len()
        && (parts.iter().any(|it| it.1 > 0.0 && it.1 < 1.0) || parts.iter().all(|it| it.1 == 1.0));
    if !has_probabilities {
        let has_outputs = labels.iter().all(|it| it.split_input_output().is_some());
        return has_outputs.then_some(Dialect::Nondeterministic);
    }
    if parts.iter().all(|it| it.0.is_empty()) {
        return Some(Dialect::MarkovChain);
    }
    // Repeated state labels are outputs, even if every input contains a slash.
    let mut state_labels = HashSet::new();
    let has_distinct_labels = (states.iter())
        .filter_map(|&node| graph.values.get_label(&graph.nodes[node].attributes))
        .all(|it| it.as_str().is_empty() || state_labels.insert(it.as_str().to_owned()));
    Some(
        if has_distinct_labels && parts.iter().all(|it| it.0.contains('/')) {
            Dialect::StochasticMealy
        } else {
            Dialect::DecisionProcess
        },
    )
}

/// Whether `text` is DOT that [`StochasticModel::from_dot`] applies to, given the stated `kind`.
pub(in crate::formats) fn is_stochastic_graph(text: &str, kind: Option<AnyKind>) -> bool {
    let Ok(mut graph) = graph::parse_graph(text) else {
        return false;
    };
    if let Some((json, _)) = &graph.metadata {
        return has_stochastic_kind(json);
    }
    let states = extract_states(&mut graph).ok();
    match states.and_then(|states| infer_dialect(&graph, &states)) {
        None => false,
        Some(Dialect::Nondeterministic) => kind == Some(AnyKind::Stochastic),
        Some(_) if kind.is_some() => kind == Some(AnyKind::Stochastic),
        // Without a stated kind, `a:1` and `1` are names.
        Some(_) => (graph.edges.iter())
            .filter_map(|edge| graph.values.get_label(&edge.attributes))
            .any(|label| label.as_str().contains('.')),
    }
}

/// Parses the input, the output and the probability of `edge`, whose label is `label`.
fn parse_edge(
    graph: &Graph<'_>,
    edge: &graph::Edge,
    label: &Label<'_>,
    dialect: Dialect,
) -> Result<(String, String, f64), ParseError> {
    let build_error = || {
        let form = match dialect {
            Dialect::StochasticMealy => "input/output:probability",
            Dialect::DecisionProcess => "input:probability",
            Dialect::MarkovChain => "probability",
            Dialect::Nondeterministic => "input/output",
        };
        let found = quote_name(label.as_str());
        let cause = format!("expected an edge label of the form `{form}`, and found {found}");
        ParseError::new(edge.line, cause)
    };
    let decode_name = |part| label.decode_name(part).into_owned();
    if dialect == Dialect::Nondeterministic {
        let (input, output) = label.split_input_output().ok_or_else(build_error)?;
        return Ok((decode_name(input), decode_name(output), 1.0));
    }
    let (names, probability) = split_probability(label.as_str()).ok_or_else(build_error)?;
    let labeling = edge.attributes.labeling;
    if let Some(input) = parse_exact_name(&graph.values, labeling.exact_input, edge.line)? {
        let output = parse_exact_name(&graph.values, labeling.exact_output, edge.line)?;
        return Ok((input.into(), output.unwrap_or_default().into(), probability));
    }
    if dialect == Dialect::StochasticMealy {
        let (input, output) = split_at_slash(names).ok_or_else(build_error)?;
        return Ok((decode_name(input), decode_name(output), probability));
    }
    let output = match graph.values.get_label(&graph.nodes[edge.to].attributes) {
        Some(label) => label.decode_name(label.as_str()).into_owned(),
        None => graph.get_node_name(edge.to).to_owned(),
    };
    let input = match dialect {
        Dialect::MarkovChain => MARKOV_CHAIN_INPUT.to_owned(),
        _ => decode_name(names),
    };
    Ok((input, output, probability))
}

impl StochasticModel {
    /// Reads a machine from DOT: ours, or AALpy's for a stochastic Mealy machine, a Markov decision
    /// process, a Markov chain or an observably nondeterministic machine.
    ///
    /// The label of a state of a decision process or a chain becomes the output of the transitions
    /// that enter it, and a chain's only input is `step`. The choices of a nondeterministic machine
    /// are equally likely.
    pub fn from_dot(text: &str) -> Result<StochasticModel, ParseError> {
        let mut graph = graph::parse_graph(text)?;
        let metadata: Option<Metadata> = (graph.metadata.as_ref())
            .map(|(json, line)| parse_metadata(json, *line))
            .transpose()?;
        let states = extract_states(&mut graph)?;
        let dialect = infer_dialect(&graph, &states).unwrap_or(Dialect::Nondeterministic);
        let mut ids = vec![StateId::START; graph.nodes.len()];
        let mut names = Vec::new();
        for (id, &node) in (0..).zip(&states) {
            ids[node] = StateId(id);
            let graph::Node { attributes, line } = &graph.nodes[node];
            let name = parse_exact_name(&graph.values, attributes.exact_name, *line)?;
            names.push(name.unwrap_or(Cow::Borrowed(graph.get_node_name(node))));
        }

        let unused_inputs = metadata.iter().flat_map(|it| &it.unused_inputs);
        let mut builder = StochasticBuilder::new(unused_inputs.collect(), Alphabet::new());
        let mut lines = Vec::new();
        let mut choices = HashMap::<_, HashSet<_>>::new();
        for edge in &graph.edges {
            let Some(label) = graph.values.get_label(&edge.attributes) else {
                if edge.attributes.labeling.is_invisible {
                    continue;
                }
                return Err(ParseError::new(edge.line, "this edge needs a label"));
            };
            let (input, output, probability) = parse_edge(&graph, edge, &label, dialect)?;
            let (source, transition) = (
                ids[edge.from],
                StochasticTransition {
                    input: builder.inputs.intern_name(&input),
                    output: builder.outputs.intern_name(&output),
                    target: ids[edge.to],
                    probability,
                    count: edge.attributes.count.unwrap_or(0),
                },
            );
            if dialect != Dialect::Nondeterministic
                || (choices.entry((source, transition.input)).or_default())
                    .insert((transition.output, transition.target))
            {
                builder.transitions.push((source, transition));
                lines.push(edge.line);
            }
        }
        for (source, transition) in &mut builder.transitions {
            if let Some(choices) = choices.get(&(*source, transition.input)) {
                transition.probability = 1.0 / choices.len() as f64;
            }
        }

        let mut model = build_stochastic_model(&builder, &names, |index| lines[index])?;
        if matches!(dialect, Dialect::DecisionProcess | Dialect::MarkovChain) {
            let note =
                "Each state's label was read as the output of the transitions that enter it.";
            model.notes.push(note.to_owned());
        } else if choices.values().any(|choices| choices.len() > 1) {
            let note = "The file has no probabilities, so its choices were read as equally likely.";
            model.notes.push(note.to_owned());
        }
        if let Some(metadata) = metadata {
            model.notes.splice(0..0, metadata.notes);
            model.method = metadata.method;
            model.reading = metadata.reading;
        }
        Ok(model)
    }

    /// Serialises the model as DOT with edge labels `input/output:probability`. Attributes that
    /// other tools ignore store the counts, the metadata and any name that a label cannot represent.
    pub fn to_dot(&self) -> String {
        let machine = &self.machine;
        let (inputs, outputs) = (machine.get_inputs(), machine.get_outputs());
        let used: HashSet<_> = machine.iter_transitions().map(|it| it.1.input).collect();
        let unused = inputs.iter_symbols().filter(|input| !used.contains(input));
        let metadata = Metadata {
            version: FORMAT_VERSION,
            kind: AnyKind::Stochastic,
            method: self.method.clone(),
            notes: self.notes.clone(),
            reading: self.reading.clone(),
            unused_inputs: inputs.spell(&unused.collect::<Vec<_>>()),
        };
        let mut dot = format!("digraph model {{\n{METADATA_ATTRIBUTE}=");
        push_json(&mut dot, &metadata);
        dot.push_str(";\n");
        for state in machine.iter_states() {
            dot.push_str(&format!("{state} [label=\"{state}\", shape=circle"));
            if let Some(name) = self.state_names.get(state.as_index()) {
                push_exact_attribute(&mut dot, "name", name);
            }
            dot.push_str("];\n");
        }
        for (source, it) in machine.iter_transitions() {
            let (input, output) = (inputs.get_name(it.input), outputs.get_name(it.output));
            // AALpy ends the output at its first colon.
            let output_text = format_side(output).replace(':', "&#58;");
            let label = format!("{}/{output_text}:{:?}", format_side(input), it.probability);
            dot.push_str(&format!("{source} -> {} [", it.target));
            push_labels(&mut dot, &label, &label);
            if !is_label_round_trippable(input, &["/"])
                || !is_label_round_trippable(output, &["/", ":"])
            {
                push_exact_attribute(&mut dot, "input", input);
                push_exact_attribute(&mut dot, "output", output);
            }
            if it.count > 0 {
                dot.push_str(&format!(", count=\"{}\"", it.count));
            }
            dot.push_str("];\n");
        }
        dot + "__start0 [label=\"\", shape=none];\n__start0 -> s0 [label=\"\"];\n}\n"
    }
}
