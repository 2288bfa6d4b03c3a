//! Builds a drawing of a ranked graph at one level of detail.

use std::collections::{BTreeMap, BTreeSet};

use automata_core::{Kind, Symbol};

use super::label::{self, InputDisplay, LabelRow};
use super::notes::{self, Coverage};
use super::ranked_graph::{DetailLevel, DiagramStyle, Highlight, RankedGraph};
use super::ranking::EdgeBundle;
use crate::drawing::{Drawing, Edge, Node, StyleClass, TextLine};

/// Only this many of the last edges of a highlighted path are guaranteed to be drawn.
const MAX_HIGHLIGHTED_EDGES: usize = 14;
const MAX_FOCUS_STATE_EDGES: usize = 6;
/// An edge is drawn in a muted style if its count is below this fraction of the highest count.
const RARE_EDGE_FRACTION: f64 = 0.02;
/// The minimum number of inputs that are grouped as "everything else".
const MIN_GROUPED_INPUTS: usize = 3;

/// The target, output, probability bits and change of a transition. Transitions with equal keys
/// share a label row.
type RowKey = (usize, Option<Symbol>, Option<u64>, Option<StyleClass>);

struct DrawingBuilder<'a> {
    ranked_graph: &'a RankedGraph,
    style: DiagramStyle,
    detail: DetailLevel,
    label_width: f64,
    /// The highlighted transitions, with their step numbers along the path.
    highlighted: BTreeMap<usize, Vec<usize>>,
    coverage: Coverage,
    named_transitions: Vec<usize>,
}

/// Returns the drawing, and the indices of the transitions that its labels name or imply.
pub(crate) fn build_drawing(
    ranked_graph: &RankedGraph,
    style: DiagramStyle,
    detail: DetailLevel,
    label_width: f64,
    highlight: &Highlight,
) -> (Drawing, Vec<usize>) {
    let mut highlighted = BTreeMap::<usize, Vec<usize>>::new();
    for &(index, number) in &highlight.transitions {
        highlighted.entry(index).or_default().extend(number);
    }
    let detail = match style {
        DiagramStyle::Summary => detail,
        DiagramStyle::Complete => DetailLevel::new(usize::MAX, usize::MAX),
        DiagramStyle::Listing => DetailLevel::new(0, usize::MAX),
    };
    let mut builder = DrawingBuilder {
        ranked_graph,
        style,
        detail,
        label_width,
        highlighted,
        coverage: Coverage::default(),
        named_transitions: Vec::new(),
    };
    let bundles = builder.select_bundles(highlight);
    let states = builder.select_states(&bundles, highlight);

    let get_node_index = |state| states.partition_point(|&other| other < state);
    let max_count = bundles
        .iter()
        .map(|bundle| bundle.count)
        .max()
        .unwrap_or(0)
        .max(1);
    let edge = |bundle: &&EdgeBundle| Edge {
        from: get_node_index(bundle.from),
        to: get_node_index(bundle.to),
        ..builder.build_edge(bundle, max_count)
    };
    let edges = bundles.iter().map(edge).collect();
    let nodes = states
        .iter()
        .map(|&state| builder.build_node(state))
        .collect();
    let mut drawing = Drawing {
        nodes,
        edges,
        ..Drawing::default()
    };
    drawing.notes = notes::build_notes(ranked_graph, style, &builder.coverage, &drawing);
    (drawing, builder.named_transitions)
}

impl<'a> DrawingBuilder<'a> {
    fn select_bundles(&self, highlight: &Highlight) -> Vec<&'a EdgeBundle> {
        let RankedGraph {
            bundles,
            bundle_indices,
            graph,
            ..
        } = self.ranked_graph;
        if self.style == DiagramStyle::Listing {
            return Vec::new();
        }
        let mut selected = BTreeSet::new();
        let mut select_up_to = |limit: usize, candidates: &mut dyn Iterator<Item = usize>| {
            for bundle_index in candidates {
                if selected.len() >= limit {
                    break;
                }
                selected.insert(bundle_index);
            }
        };
        let mut highlighted = highlight
            .transitions
            .iter()
            .rev()
            .filter_map(|&(index, _)| bundle_indices[index]);
        select_up_to(MAX_HIGHLIGHTED_EDGES, &mut highlighted);
        let outgoing = highlight
            .focus_state
            .filter(|_| highlight.is_close_up)
            .into_iter()
            .flat_map(|state| graph.get_row_range(state));
        let outgoing: BTreeSet<usize> =
            outgoing.filter_map(|index| bundle_indices[index]).collect();
        select_up_to(
            usize::MAX,
            &mut outgoing.into_iter().take(MAX_FOCUS_STATE_EDGES),
        );
        select_up_to(self.detail.max_edges, &mut (0..bundles.len()));
        let mut selected: Vec<&EdgeBundle> = selected
            .into_iter()
            .map(|bundle_index| &bundles[bundle_index])
            .collect();
        selected.sort_by_key(|bundle| !bundle.is_tree_edge);
        selected
    }

    /// Returns the states in ascending order, so the start state is first.
    fn select_states(&self, bundles: &[&EdgeBundle], highlight: &Highlight) -> Vec<usize> {
        let graph = &self.ranked_graph.graph;
        if self.style != DiagramStyle::Summary {
            return (0..graph.states.len()).collect();
        }
        let endpoints = bundles.iter().flat_map(|bundle| [bundle.from, bundle.to]);
        let visible_focus_state = highlight
            .focus_state
            .filter(|&state| !self.ranked_graph.is_hidden_sink[state] || highlight.is_close_up);
        let states: BTreeSet<usize> = endpoints.chain([0]).chain(visible_focus_state).collect();
        states.into_iter().collect()
    }

    fn build_edge(&mut self, bundle: &EdgeBundle, max_count: u64) -> Edge {
        let RankedGraph {
            graph,
            display_names,
            ..
        } = self.ranked_graph;
        let on_path = bundle
            .transitions
            .iter()
            .any(|index| self.highlighted.contains_key(index));
        let limit = self.detail.max_label_rows.max(usize::from(!on_path));
        let mut rows =
            self.build_label_rows(bundle.from, bundle.transitions.iter().copied(), limit);
        if let [only] = &mut rows[..]
            && bundle.is_tree_edge
            && only.inputs == InputDisplay::AllOthers
        {
            only.inputs = InputDisplay::FirstAndAllOthers;
        }
        let omitted_count =
            bundle.transitions.len() - rows.iter().map(|row| row.transitions.len()).sum::<usize>();
        let lines =
            display_names.format_edge_label(graph, bundle, &rows, omitted_count, self.label_width);
        self.coverage
            .add_transitions(graph, bundle.from, &bundle.transitions);
        self.coverage.unlabelled_count += omitted_count;
        self.named_transitions
            .extend(rows.iter().flat_map(|row| &row.transitions));

        let relative_count = bundle.count as f64 / max_count as f64;
        let (weight, muted_class) = match (graph.has_counts, bundle.is_tree_edge) {
            (true, _) => (
                relative_count.sqrt(),
                (relative_count < RARE_EDGE_FRACTION).then_some(StyleClass::Rare),
            ),
            (false, true) => (0.2, None),
            (false, false) => (0.0, Some(StyleClass::Minor)),
        };
        let muted_class = muted_class.filter(|_| bundle.change.is_none() && !on_path);
        let classes = [
            bundle.change,
            on_path.then_some(StyleClass::Focus),
            muted_class,
        ];
        let tooltip = label::format_tooltip(graph, bundle.transitions.iter().copied());
        Edge {
            lines,
            weight,
            classes: classes.into_iter().flatten().collect(),
            tooltip,
            ..Edge::default()
        }
    }

    /// Must be called after the edges are built, since it counts the transitions that they do not
    /// show.
    fn build_node(&mut self, index: usize) -> Node {
        let RankedGraph {
            graph,
            display_names,
            bundle_indices,
            is_hidden_sink,
            ..
        } = self.ranked_graph;
        let state = &graph.states[index];
        let mut lines: Vec<TextLine> = state
            .output
            .into_iter()
            .flat_map(|output| display_names.format_state_output(output))
            .collect();
        lines.extend(state.change_notes.iter().cloned());

        let is_listing = self.style == DiagramStyle::Listing;
        let inline_transitions = graph
            .get_row_range(index)
            .filter(|&transition_index| is_listing || bundle_indices[transition_index].is_none());
        // In a DFA, a missing edge already implies rejection.
        let (implied, written): (Vec<usize>, Vec<usize>) =
            inline_transitions.partition(|&transition_index| {
                graph.kind == Kind::Dfa
                    && is_hidden_sink[graph.transitions[transition_index].to]
                    && !self.highlighted.contains_key(&transition_index)
            });
        self.coverage.add_transitions(graph, index, &implied);
        self.named_transitions.extend(implied);
        for row in self.build_label_rows(index, written.into_iter(), self.detail.max_label_rows) {
            let target = &graph.states[row.representative.to].name;
            let kind = if is_hidden_sink[row.representative.to] {
                "sink "
            } else {
                ""
            };
            lines.extend(display_names.format_node_row(graph, &row, &format!("{kind}{target}")));
            self.coverage
                .add_transitions(graph, index, &row.transitions);
            self.named_transitions.extend(row.transitions);
        }
        Node {
            id: index as u32,
            name: format!("{}{}", label::get_change_sign(state.change), state.name),
            lines,
            hidden_transition_count: graph.get_row_range(index).len()
                - self.coverage.count_shown_transitions(index),
            accepting: state.accepting,
            classes: state.change.into_iter().collect(),
            tooltip: if is_listing {
                Vec::new()
            } else {
                label::format_tooltip(graph, graph.get_row_range(index))
            },
        }
    }

    /// Builds up to `limit` rows for some outgoing transitions of `state`: highlighted transitions
    /// first, and "everything else" last.
    fn build_label_rows(
        &self,
        state: usize,
        transitions: impl Iterator<Item = usize>,
        limit: usize,
    ) -> Vec<LabelRow> {
        let graph = &self.ranked_graph.graph;
        let row = |inputs, transitions: Vec<usize>| LabelRow {
            inputs,
            representative: graph.transitions[transitions[0]],
            path_positions: self
                .highlighted
                .get(&transitions[0])
                .cloned()
                .unwrap_or_default(),
            on_path: self.highlighted.contains_key(&transitions[0]),
            transitions,
        };
        let (highlighted, unhighlighted): (Vec<_>, Vec<_>) =
            transitions.partition(|index| self.highlighted.contains_key(index));
        let mut groups = self.group_by_row_key(unhighlighted.into_iter());
        let others = self
            .find_most_common_row_key(state)
            .and_then(|row_key| groups.remove(&row_key));

        let mut listed: Vec<Vec<usize>> = groups.into_values().collect();
        listed.sort_by_key(|transitions| graph.transitions[transitions[0]].change.is_none());
        let changed_count = listed
            .iter()
            .filter(|transitions| graph.transitions[transitions[0]].change.is_some())
            .count();
        listed.truncate(limit.max(changed_count.min(4)));
        listed
            .iter_mut()
            .for_each(|transitions| transitions.truncate(limit.saturating_add(2)));

        let highlighted = highlighted
            .into_iter()
            .take(limit.max(MAX_HIGHLIGHTED_EDGES))
            .map(|index| vec![index]);
        let mut rows: Vec<LabelRow> = highlighted
            .chain(listed)
            .map(|transitions| row(InputDisplay::Listed, transitions))
            .collect();
        if let Some(transitions) = others {
            let covers_all_inputs = transitions.len() == graph.inputs.len();
            rows.push(row(
                if covers_all_inputs {
                    InputDisplay::Any
                } else {
                    InputDisplay::AllOthers
                },
                transitions,
            ));
        }
        rows
    }

    fn group_by_row_key(
        &self,
        transitions: impl Iterator<Item = usize>,
    ) -> BTreeMap<RowKey, Vec<usize>> {
        let mut groups = BTreeMap::<RowKey, Vec<usize>>::new();
        for index in transitions {
            let transition = &self.ranked_graph.graph.transitions[index];
            let probability = transition.probability.map(f64::to_bits);
            groups
                .entry((
                    transition.to,
                    transition.output,
                    probability,
                    transition.change,
                ))
                .or_default()
                .push(index);
        }
        groups
    }

    /// Returns the key to write as "everything else". That label would be incorrect for a state
    /// with missing transitions.
    fn find_most_common_row_key(&self, state: usize) -> Option<RowKey> {
        let graph = &self.ranked_graph.graph;
        if self.style != DiagramStyle::Summary
            || graph.kind == Kind::Dfa
            || !graph.states[state].is_complete
        {
            return None;
        }
        let unmarked = graph
            .get_row_range(state)
            .filter(|index| !self.highlighted.contains_key(index));
        let state_change = graph.states[state].change;
        let groups =
            self.group_by_row_key(unmarked)
                .into_iter()
                .filter(|((.., probability, change), _)| {
                    probability.is_none() && *change == state_change
                });
        let (row_key, transitions) = groups.max_by_key(|(_, transitions)| transitions.len())?;
        (transitions.len() >= MIN_GROUPED_INPUTS).then_some(row_key)
    }
}
