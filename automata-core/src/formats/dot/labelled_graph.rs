//! A DOT automaton whose edge labels are not interpreted, for notations other than a model's.

use super::graph::parse_graph;
use super::start::extract_states;
use crate::{Alphabet, ParseError, Symbol};

pub(crate) struct LabelledEdge {
    pub(crate) from: usize,
    pub(crate) to: usize,
    /// A symbol of [`LabelledGraph::labels`].
    pub(crate) label: Symbol,
    pub(crate) line: usize,
}

pub(crate) struct LabelledGraph {
    /// One entry for each state. The start state is first.
    pub(crate) is_accepting: Vec<bool>,
    /// The distinct labels. An edge without a label has the empty one.
    pub(crate) labels: Alphabet,
    pub(crate) edges: Vec<LabelledEdge>,
}

pub(crate) fn parse_labelled_graph(text: &str) -> Result<LabelledGraph, ParseError> {
    let mut graph = parse_graph(text)?;
    let nodes = extract_states(&mut graph)?;
    let mut state_indices = vec![0; graph.nodes.len()];
    for (index, &node) in nodes.iter().enumerate() {
        state_indices[node] = index;
    }
    let mut labels = Alphabet::new();
    let edges = graph.edges.iter().map(|edge| {
        let label = graph.values.get_label(&edge.attributes);
        LabelledEdge {
            from: state_indices[edge.from],
            to: state_indices[edge.to],
            label: labels.intern_name(label.as_ref().map_or("", |label| label.as_str())),
            line: edge.line,
        }
    });
    let is_accepting = |&node: &usize| graph.nodes[node].attributes.is_accepting();
    Ok(LabelledGraph {
        is_accepting: nodes.iter().map(is_accepting).collect(),
        edges: edges.collect(),
        labels,
    })
}
