//! The frames that show the construction of the prefix tree.

use std::collections::BTreeMap;

use automata_core::steps::{Colour, Edge, Graph, MergeStep, Node, Word};
use automata_core::text::format_word;
use automata_core::{Label, NodeId};

use super::frame::{Frame, RenderedDiagram};
use super::graph::{GraphLayout, MAX_STATES};
use crate::drawing::StyleClass;
use crate::error::Error;
use crate::pages::html::{Html, build_element, build_row, build_table};

/// The fields of [`MergeStep::TraceAdded`].
pub(super) struct AddedTrace<'a> {
    step: &'a MergeStep,
    trace: &'a Word,
    pub outputs: &'a Word,
    label: Label,
    path: &'a [NodeId],
}

impl<'a> AddedTrace<'a> {
    pub(super) fn from_step(step: &'a MergeStep) -> Option<Self> {
        let MergeStep::TraceAdded {
            trace,
            outputs,
            label,
            path,
            ..
        } = step
        else {
            return None;
        };
        Some(Self {
            step,
            trace,
            outputs,
            label: *label,
            path,
        })
    }
}

/// Builds one frame per trace, while the tree has at most `MAX_STATES` nodes. The tree is laid out
/// once, so nodes keep their positions between frames.
pub(super) fn build_frames(
    traces: &[AddedTrace<'_>],
    has_labels: bool,
) -> Result<Vec<Frame>, Error> {
    let (graph, shown_count) = build_initial_tree(traces);
    let states: Vec<NodeId> = graph.nodes.iter().map(|node| node.id).collect();
    let graph_layout = GraphLayout::new(&graph, &states, has_labels, None)?;
    let build_frame = |index: usize| Frame {
        sentence: traces[index].step.format_summary(),
        diagram: render_partial_tree(&graph_layout, &traces[..=index], has_labels),
        panel: build_element("h2", "Traces") + build_trace_table(&traces[..shown_count], index),
    };
    Ok((0..shown_count).map(build_frame).collect())
}

/// Returns the prefix tree of the first traces, and the number of traces in it.
fn build_initial_tree(traces: &[AddedTrace<'_>]) -> (Graph, usize) {
    let mut nodes = BTreeMap::new();
    let mut edges = BTreeMap::new();
    let mut shown_count = 0;
    for AddedTrace {
        trace,
        outputs,
        path,
        ..
    } in traces
    {
        let new_node_count = path.iter().filter(|id| !nodes.contains_key(*id)).count();
        if nodes.len() + new_node_count > MAX_STATES {
            break;
        }
        shown_count += 1;
        let is_moore = outputs.len() > trace.len();
        for (depth, &id) in path.iter().enumerate().take(trace.len() + 1) {
            let output = outputs.get(depth).filter(|_| is_moore).cloned();
            nodes.insert(
                id,
                Node {
                    id,
                    word: trace[..depth].to_vec(),
                    colour: Colour::White,
                    output,
                },
            );
        }
        for (depth, (endpoints, input)) in path.windows(2).zip(*trace).enumerate() {
            let output = outputs.get(depth).filter(|_| !is_moore).cloned();
            edges.insert(
                endpoints[1],
                Edge {
                    from: endpoints[0],
                    input: input.clone(),
                    output,
                    to: endpoints[1],
                },
            );
        }
    }
    (
        Graph {
            nodes: nodes.into_values().collect(),
            edges: edges.into_values().collect(),
            omitted_nodes: 0,
        },
        shown_count,
    )
}

/// Renders the part of the tree that `traces` cover, with the last trace's path highlighted.
fn render_partial_tree(
    graph_layout: &GraphLayout,
    traces: &[AddedTrace<'_>],
    has_labels: bool,
) -> RenderedDiagram {
    let mut drawing = graph_layout.drawing.clone();
    let mut classes = Vec::new();
    for node in &mut drawing.nodes {
        let id = NodeId(node.id);
        let visits_node = |trace: &AddedTrace<'_>| trace.path.contains(&id);
        let has_end_with_label = |label| {
            has_labels
                && traces
                    .iter()
                    .any(|trace| trace.path.last() == Some(&id) && trace.label == label)
        };
        let class = match traces.iter().rev().position(visits_node) {
            Some(0) => Some(StyleClass::Focus),
            Some(_) => None,
            None => Some(StyleClass::Placeholder),
        };
        node.accepting = has_end_with_label(Label::Positive);
        node.classes.extend(
            class
                .into_iter()
                .chain(has_end_with_label(Label::Negative).then_some(StyleClass::Rejecting)),
        );
        classes.push(class);
    }
    for edge in &mut drawing.edges {
        edge.classes.extend(classes[edge.to]);
    }
    if traces.iter().any(|trace| trace.label == Label::Negative) {
        drawing.notes.push("✕ rejects.".to_owned());
    }
    RenderedDiagram::new(&drawing, &graph_layout.layout)
}

fn build_trace_table(traces: &[AddedTrace<'_>], current: usize) -> Html {
    let rows = traces.iter().enumerate().map(|(index, added)| {
        let label = match added.label {
            _ if !added.outputs.is_empty() => format_word(added.outputs),
            Label::Positive => "positive".to_owned(),
            Label::Negative => "negative".to_owned(),
            Label::Unknown => "unknown".to_owned(),
        };
        let status = match index.cmp(&current) {
            std::cmp::Ordering::Less => "✓",
            std::cmp::Ordering::Equal => "▶",
            std::cmp::Ordering::Greater => "",
        };
        build_row(
            index == current,
            [status.to_owned(), format_word(added.trace), label],
        )
    });
    build_table(["", "Events", "Result"], rows)
}
