//! Conversion of a DOT graph into a model.

use std::borrow::Cow;

use hashbrown::hash_map::{Entry, HashMap};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::attributes::{ValueId, ValueTable};
use super::dialect::{self, Dialect};
use super::graph::{self, Edge, Graph};
use super::metadata::Metadata;
use super::start::extract_states;
use crate::formats::model_builder::{ModelBuilder, ParsedEdge};
use crate::formats::version::validate_version;
use crate::text::quote_name;
use crate::timing::TransitionTiming;
use crate::{Kind, Model, ParseError, StateId, Symbol};

impl Model {
    /// Reads a machine from DOT, ours or another tool's.
    ///
    /// `kind` overrides what the file says or suggests. In another tool's file a `doublecircle`
    /// means a DFA, a slash in every edge's label a Mealy machine, and an output in every state's
    /// label a Moore machine. A file with none of these is an error. States that cannot be reached
    /// are left out, with a note.
    pub fn from_dot(text: &str, kind: Option<Kind>) -> Result<Model, ParseError> {
        let mut graph = graph::parse_graph(text)?;
        let metadata = graph.metadata.as_ref();
        let metadata: Option<Metadata> = metadata
            .map(|(json, line)| parse_metadata(json, *line))
            .transpose()?;
        let states = extract_states(&mut graph)?;
        let stated_kind = kind.or(metadata.as_ref().map(|metadata| metadata.kind));
        let dialect = Dialect::infer_dialect(&graph, &states, stated_kind)?;
        let kind = dialect.kind;

        let unused_inputs = metadata.iter().flat_map(|metadata| &metadata.unused_inputs);
        let mut builder = ModelBuilder::new(kind, unused_inputs.collect());
        let mut ids = vec![StateId::START; graph.nodes.len()];
        for &node in &states {
            ids[node] = add_state(&mut builder, &dialect, &graph, node)?;
        }
        let mut symbols_by_label = HashMap::new();
        for edge in &graph.edges {
            let symbol_pairs = match symbols_by_label.entry(edge.attributes.labeling) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(new) => new.insert(parse_edge_symbols(
                    edge,
                    &dialect,
                    &graph.values,
                    &mut builder,
                )?),
            };
            for &symbols in &*symbol_pairs {
                builder.add_edge(ParsedEdge {
                    from: ids[edge.from],
                    symbols,
                    to: ids[edge.to],
                    count: edge.attributes.count,
                    location: edge.line,
                });
                builder.set_last_durations(parse_durations(edge, &graph.values)?);
            }
        }
        let timing = metadata
            .as_ref()
            .and_then(|metadata| metadata.timing.clone());
        let mut model = builder.build_model(timing, |line| line)?;
        if graph.values.is_foreign {
            let start_line = graph.nodes[states[0]].line;
            dialect::require_behaviour(&model.machine, stated_kind, &graph, start_line)?;
        }
        model
            .notes
            .extend(dialect.notes.iter().map(|&note| note.to_owned()));
        if let Some(metadata) = metadata {
            model.notes.splice(0..0, metadata.notes);
            model.method = metadata.method;
            model.reading = metadata.reading;
            model.rules = metadata.rules;
            model.frequencies = metadata.frequencies;
        }
        Ok(model)
    }
}

pub(super) fn parse_metadata<T: DeserializeOwned>(
    json: &str,
    line: usize,
) -> Result<T, ParseError> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    let to_parse_error = |error: serde_json::Error| {
        ParseError::new(
            line,
            format!("the `statelearn` attribute is invalid: {error}"),
        )
    };
    let versioned: Versioned = serde_json::from_str(json).map_err(to_parse_error)?;
    validate_version(versioned.version, line)?;
    serde_json::from_str(json).map_err(to_parse_error)
}

/// Parses the `durations` attribute of `edge`. In another tool's file it is ignored.
fn parse_durations(
    edge: &Edge,
    values: &ValueTable<'_>,
) -> Result<Option<TransitionTiming>, ParseError> {
    let value = edge.attributes.durations.filter(|_| !values.is_foreign);
    let durations = value.map(|value| serde_json::from_str(&values[value].text));
    durations.transpose().map_err(|error| {
        ParseError::new(
            edge.line,
            format!("the `durations` attribute is invalid: {error}"),
        )
    })
}

/// Parses the name in an `exact_` attribute, whose value is a JSON string.
pub(super) fn parse_exact_name(
    values: &ValueTable<'_>,
    text: Option<ValueId>,
    line: usize,
) -> Result<Option<Cow<'static, str>>, ParseError> {
    let name = text
        .map(|text| serde_json::from_str(&values[text].text))
        .transpose();
    name.map_err(|_| ParseError::new(line, "an `exact_` attribute must hold a JSON string"))
}

fn add_state<'a>(
    builder: &mut ModelBuilder<'a>,
    dialect: &Dialect,
    graph: &'a Graph<'_>,
    node: usize,
) -> Result<StateId, ParseError> {
    let name = graph.get_node_name(node);
    let graph::Node { attributes, line } = &graph.nodes[node];
    let label = graph.values.get_label(attributes);
    let output = parse_exact_name(&graph.values, attributes.labeling.exact_output, *line)?;
    let output = output.or_else(|| {
        let label = label.as_ref()?;
        if dialect.is_label_output {
            Some(label.decode_name(label.as_str()))
        } else {
            label.parse_state_output(name)
        }
    });
    if dialect.kind == Kind::Moore && output.is_none() {
        let cause = format!(
            "the Moore state {} needs a label `name|output`",
            quote_name(name)
        );
        return Err(ParseError::new(*line, cause));
    }
    let name = parse_exact_name(&graph.values, attributes.exact_name, *line)?
        .unwrap_or(Cow::Borrowed(name));
    let output = output.unwrap_or_default();
    let is_accepting = match &dialect.flexfringe {
        Some(flexfringe) => flexfringe.is_accepting[node],
        None => attributes.is_accepting(),
    };
    Ok(builder.add_state(name, is_accepting, &output, attributes.count))
}

/// Returns the input and output of each transition that `edge` represents.
fn parse_edge_symbols(
    edge: &Edge,
    dialect: &Dialect,
    values: &ValueTable<'_>,
    builder: &mut ModelBuilder<'_>,
) -> Result<Vec<[Symbol; 2]>, ParseError> {
    let (labeling, line) = (edge.attributes.labeling, edge.line);
    if let Some(input) = parse_exact_name(values, labeling.exact_input, line)? {
        let output = parse_exact_name(values, labeling.exact_output, line)?;
        return Ok(vec![
            builder.intern_symbols(&input, &output.unwrap_or_default()),
        ]);
    }
    let label = values
        .get_label(&edge.attributes)
        .filter(|label| !label.as_str().trim().is_empty());
    let Some(label) = label else {
        if labeling.is_invisible {
            // An invisible edge without a label affects only the layout.
            return Ok(Vec::new());
        }
        return Err(ParseError::new(
            line,
            "this edge needs a label that names its input",
        ));
    };
    if let Some(flexfringe) = &dialect.flexfringe {
        return Ok(vec![builder.intern_symbols(
            flexfringe.parse_input(label.as_str(), line)?,
            "",
        )]);
    }
    let cause = "an edge of a Mealy machine needs a label `input / output`";
    let entries = label.split_lines(dialect.kind == Kind::Mealy);
    let mut symbol_pairs = Vec::new();
    for entry in entries.ok_or_else(|| ParseError::new(line, cause))? {
        let listed = label
            .split_commas(entry)
            .filter(|_| dialect.is_comma_separator);
        for (inputs, output) in listed.unwrap_or_else(|| vec![entry]) {
            let output = label.decode_name(output);
            symbol_pairs.extend(
                label
                    .iter_inputs(inputs)
                    .map(|input| builder.intern_symbols(&input, &output)),
            );
        }
    }
    Ok(symbol_pairs)
}
