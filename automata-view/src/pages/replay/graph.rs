//! Draws an intermediate hypothesis of a merging learner.

use std::collections::{BTreeMap, BTreeSet};

use automata_core::NodeId;
use automata_core::steps::{self, Colour, Graph};
use automata_core::text::{format_count, format_word};

use super::frame::{MIN_FIT_SCALE, RenderedDiagram};
use crate::abbreviation::abbreviate_names;
use crate::drawing::{Drawing, Edge, Node, StyleClass, TextLine};
use crate::error::Error;
use crate::graph::format_name_list;
use crate::layout::{Layout, Viewport};

pub(super) const MAX_STATES: usize = 45;
/// A graph that does not fit the viewport is cut to the first of these sizes that does.
const STATE_LIMITS: [usize; 3] = [MAX_STATES, 20, 12];
/// A graph with at most this many states is never cut.
const MAX_UNCUT_STATES: usize = 24;
const MAX_EDGES: usize = 90;
const MAX_EVENTS_PER_EDGE: usize = 4;
const LABEL_WIDTH: f64 = 200.0;
const COLOUR_LEGEND: &str = "Red states (square) belong to the result. Blue ones (dashed) follow a \
    red one, and are next to be merged or turned red. White ones (plain) are the rest of the tree.";

/// Returns the display name of a prefix-tree state.
pub(super) fn format_state_name(state: NodeId) -> String {
    format!("q{}", state.0)
}

/// A graph that is laid out once and shown in several frames.
pub(super) struct GraphLayout {
    pub drawing: Drawing,
    pub layout: Layout,
}

impl GraphLayout {
    /// Draws the red states, the `required` states, and as many others as fit the viewport. If
    /// `has_labels` is set, outputs are the verdicts `1` and `0`. The layout direction follows that
    /// of `previous`.
    pub(super) fn new(
        graph: &Graph,
        required: &[NodeId],
        has_labels: bool,
        previous: Option<&GraphLayout>,
    ) -> Result<Self, Error> {
        let required = collect_with_ancestors(graph, required);
        let mut nodes: Vec<&steps::Node> = graph.nodes.iter().collect();
        nodes.sort_by_key(|node| {
            let is_optional = !required.contains(&node.id);
            (
                is_optional,
                node.colour != Colour::Red,
                node.colour == Colour::White,
            )
        });
        let is_essential =
            |node: &steps::Node| node.colour == Colour::Red || required.contains(&node.id);
        let min_count = match nodes.len() + graph.omitted_nodes {
            count @ ..=MAX_UNCUT_STATES => count,
            _ => nodes.iter().filter(|node| is_essential(node)).count(),
        };
        let mut counts = STATE_LIMITS
            .map(|limit| limit.max(min_count).min(nodes.len()).min(MAX_STATES))
            .to_vec();
        counts.dedup();
        let lay_out = |count: usize| Self::from_nodes(graph, &nodes[..count], has_labels, previous);
        let smallest_count = counts.pop().unwrap_or_default();
        for count in counts {
            let candidate = lay_out(count)?;
            if candidate
                .layout
                .compute_fit_scale(Viewport::BesideWidePanel)
                >= MIN_FIT_SCALE
            {
                return Ok(candidate);
            }
        }
        lay_out(smallest_count)
    }

    pub(super) fn contains_states(&self, states: &[NodeId]) -> bool {
        let nodes = &self.drawing.nodes;
        (states.iter()).all(|state| nodes.iter().any(|node| node.id == state.0))
    }

    fn from_nodes(
        graph: &Graph,
        nodes: &[&steps::Node],
        has_labels: bool,
        previous: Option<&GraphLayout>,
    ) -> Result<Self, Error> {
        let mut visible_nodes = nodes.to_vec();
        visible_nodes.sort_by_key(|node| node.id);
        let mut drawing = Drawing {
            title: "The machine at this step".to_owned(),
            nodes: visible_nodes
                .iter()
                .map(|state| build_node(state, has_labels))
                .collect(),
            ..Drawing::default()
        };
        add_edges(&mut drawing, graph);
        drawing.notes = build_notes(&drawing, graph, has_labels);
        let layout = match previous {
            Some(graph_layout) => Layout::compute_consistent_with(
                &drawing,
                &graph_layout.layout,
                Viewport::BesideWidePanel,
            )?,
            None => Layout::compute_best(&drawing, Viewport::BesideWidePanel)?,
        };
        Ok(Self { drawing, layout })
    }

    /// Renders the graph with `states` highlighted.
    pub(super) fn render_with_focus(
        &self,
        states: impl IntoIterator<Item = NodeId>,
    ) -> RenderedDiagram {
        let states: BTreeSet<u32> = states.into_iter().map(|state| state.0).collect();
        let mut drawing = self.drawing.clone();
        for node in drawing
            .nodes
            .iter_mut()
            .filter(|node| states.contains(&node.id))
        {
            node.classes.push(StyleClass::Focus);
        }
        RenderedDiagram::new(&drawing, &self.layout)
    }
}

/// Returns `states`, the root, and the non-red states on the paths to them.
fn collect_with_ancestors(graph: &Graph, states: &[NodeId]) -> BTreeSet<NodeId> {
    let mut collected = BTreeSet::from([NodeId::ROOT]);
    let mut stack = states.to_vec();
    while let Some(state) = stack.pop() {
        let is_red = |node: &steps::Node| node.id == state && node.colour == Colour::Red;
        if collected.insert(state) && !graph.nodes.iter().any(is_red) {
            let incoming = graph.edges.iter().find(|edge| edge.to == state);
            stack.extend(incoming.map(|edge| edge.from));
        }
    }
    collected
}

fn build_node(state: &steps::Node, has_labels: bool) -> Node {
    let verdict = state.output.as_deref().filter(|_| has_labels);
    let output = state.output.as_deref().filter(|_| !has_labels);
    let colour = match state.colour {
        Colour::Red => Some(StyleClass::Red),
        Colour::Blue => Some(StyleClass::Blue),
        Colour::White => None,
    };
    Node {
        id: state.id.0,
        name: format_state_name(state.id),
        lines: format_name_list(output.as_slice(), LABEL_WIDTH)
            .into_iter()
            .map(TextLine::from_secondary)
            .collect(),
        hidden_transition_count: 0,
        accepting: verdict == Some("1"),
        classes: colour
            .into_iter()
            .chain((verdict == Some("0")).then_some(StyleClass::Rejecting))
            .collect(),
        tooltip: vec![format_word(&state.word)],
    }
}

fn add_edges(drawing: &mut Drawing, graph: &Graph) {
    let label = |edge: &steps::Edge| match &edge.output {
        Some(output) => format!("{} / {output}", edge.input),
        None => edge.input.clone(),
    };
    let labels: BTreeSet<String> = graph.edges.iter().map(label).collect();
    let labels: Vec<&str> = labels.iter().map(String::as_str).collect();
    let short_labels: BTreeMap<&str, String> = labels
        .iter()
        .copied()
        .zip(abbreviate_names(&labels))
        .collect();

    let mut bundles = BTreeMap::<(usize, usize), Vec<String>>::new();
    for edge in &graph.edges {
        let find_node_index =
            |state: NodeId| drawing.nodes.iter().position(|node| node.id == state.0);
        match (find_node_index(edge.from), find_node_index(edge.to)) {
            (Some(from), Some(to)) => bundles.entry((from, to)).or_default().push(label(edge)),
            (Some(from), None) => drawing.nodes[from].hidden_transition_count += 1,
            (None, _) => {}
        }
    }
    // The first incoming edge of each state has layout priority, and is never omitted.
    let mut reached = BTreeSet::from([0]);
    let (tree_edges, other_edges): (Vec<_>, Vec<_>) = bundles
        .into_iter()
        .partition(|((from, to), _)| from != to && reached.insert(*to));
    for ((from, to), labels) in tree_edges.into_iter().chain(other_edges) {
        if drawing.edges.len() == MAX_EDGES {
            drawing.nodes[from].hidden_transition_count += labels.len();
            continue;
        }
        let visible_labels: Vec<&str> = labels
            .iter()
            .take(MAX_EVENTS_PER_EDGE)
            .map(|label| &*short_labels[label.as_str()])
            .collect();
        let mut lines: Vec<TextLine> = format_name_list(&visible_labels, LABEL_WIDTH)
            .into_iter()
            .map(TextLine::from_primary)
            .collect();
        if labels.len() > visible_labels.len() {
            lines.push(TextLine::from_secondary(format!(
                "and {} more",
                labels.len() - visible_labels.len()
            )));
        }
        drawing.edges.push(Edge {
            from,
            to,
            lines,
            tooltip: labels,
            ..Edge::default()
        });
    }
}

fn build_notes(drawing: &Drawing, graph: &Graph, has_labels: bool) -> Vec<String> {
    let has_class = |class| {
        drawing
            .nodes
            .iter()
            .any(|node| node.classes.contains(&class))
    };
    let omitted_count = graph.nodes.len() + graph.omitted_nodes - drawing.nodes.len();
    let notes = [
        has_class(StyleClass::Red).then(|| COLOUR_LEGEND.into()),
        has_labels.then(|| "A double outline accepts.".into()),
        has_class(StyleClass::Rejecting).then(|| "✕ rejects.".into()),
        (omitted_count > 0).then(|| {
            format!(
                "The picture leaves out {}.",
                format_count(omitted_count, "state")
            )
        }),
        drawing
            .nodes
            .iter()
            .any(|node| node.hidden_transition_count > 0)
            .then(|| "+n counts arrows that are left out.".into()),
    ];
    notes.into_iter().flatten().collect()
}
