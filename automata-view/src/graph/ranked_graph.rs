//! A transition graph whose edges are sorted by importance, and the parameters for drawing it.

use automata_core::Kind;

use super::label::DisplayNames;
use super::ranking::{self, EdgeBundle};
use super::transition_graph::{Transition, TransitionGraph};
use crate::error::{Error, MAX_TRANSITIONS};

/// The limits on the content of a drawing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct DetailLevel {
    pub max_edges: usize,
    /// The maximum number of label rows on one edge, or in one state in addition to "everything
    /// else".
    pub max_label_rows: usize,
}

impl DetailLevel {
    pub(crate) const fn new(max_edges: usize, max_label_rows: usize) -> Self {
        Self {
            max_edges,
            max_label_rows,
        }
    }
}

/// The elements that a diagram must show, regardless of their counts.
#[derive(Debug, Default)]
pub(crate) struct Highlight {
    /// The transitions to highlight, the most important last, each with its step number if that is
    /// shown.
    pub transitions: Vec<(usize, Option<usize>)>,
    /// A state that must be drawn.
    pub focus_state: Option<usize>,
    /// Whether to draw the outgoing edges of `focus_state`, and fewer other edges.
    pub is_close_up: bool,
}

/// How a diagram represents transitions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DiagramStyle {
    /// Sinks are hidden, and the self-loops of Mealy and Moore states are written inside the
    /// states.
    Summary,
    /// Every state and every transition.
    Complete,
    /// Like `Complete`, but with too many edges to route, so each state lists its transitions as
    /// text.
    Listing,
}

#[derive(Debug)]
pub(crate) struct RankedGraph {
    pub graph: TransitionGraph,
    pub display_names: DisplayNames,
    pub style: DiagramStyle,
    /// Whether each state is a hidden sink.
    pub is_hidden_sink: Vec<bool>,
    /// The edge bundles, the most important first.
    pub bundles: Vec<EdgeBundle>,
    /// For each transition, the index of its bundle.
    pub bundle_indices: Vec<Option<usize>>,
}

impl RankedGraph {
    pub(crate) fn new(graph: TransitionGraph, all: bool) -> Result<Self, Error> {
        if all && graph.transitions.len() > MAX_TRANSITIONS {
            return Err(Error::TooLarge {
                transitions: graph.transitions.len(),
            });
        }
        let states = 0..graph.states.len();
        let mut ranked_graph = Self {
            display_names: DisplayNames::new(&graph, all),
            style: if all {
                DiagramStyle::Complete
            } else {
                DiagramStyle::Summary
            },
            is_hidden_sink: states.map(|state| !all && graph.is_sink(state)).collect(),
            bundles: Vec::new(),
            bundle_indices: vec![None; graph.transitions.len()],
            graph,
        };
        ranked_graph.bundles = ranking::rank_bundles(&ranked_graph.graph, |index| {
            ranked_graph.is_drawn_as_edge(index)
        });
        for (bundle_index, bundle) in ranked_graph.bundles.iter().enumerate() {
            for &index in &bundle.transitions {
                ranked_graph.bundle_indices[index] = Some(bundle_index);
            }
        }
        Ok(ranked_graph)
    }

    pub(crate) fn is_drawn_as_edge(&self, index: usize) -> bool {
        let Transition { from, to, .. } = self.graph.transitions[index];
        let is_inline_loop = from == to && self.graph.kind != Kind::Dfa;
        !self.is_hidden_sink[to] && !is_inline_loop
    }
}
