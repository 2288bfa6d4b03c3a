//! The caption under a diagram: what it omits, and its legend.

use std::collections::BTreeMap;

use automata_core::Kind;
use automata_core::text::{format_count, format_thousands, quote_name};

use super::ranked_graph::{DiagramStyle, RankedGraph};
use super::transition_graph::TransitionGraph;
use crate::drawing::{Drawing, StyleClass, TextLine};

const MAX_NAMED_SINKS: usize = 4;

/// Counts of the transitions that a drawing shows.
#[derive(Debug, Default)]
pub(super) struct Coverage {
    transitions_by_state: BTreeMap<usize, usize>,
    step_count: u128,
    change_count: usize,
    /// The number of transitions on a drawn edge that its label omits.
    pub unlabelled_count: usize,
}

impl Coverage {
    pub(super) fn add_transitions(
        &mut self,
        graph: &TransitionGraph,
        state: usize,
        transitions: &[usize],
    ) {
        *self.transitions_by_state.entry(state).or_default() += transitions.len();
        for transition in transitions.iter().map(|&index| &graph.transitions[index]) {
            self.step_count += u128::from(transition.count);
            self.change_count += usize::from(transition.change.is_some());
        }
    }

    pub(super) fn count_shown_transitions(&self, state: usize) -> usize {
        self.transitions_by_state.get(&state).copied().unwrap_or(0)
    }
}

pub(super) fn build_notes(
    ranked_graph: &RankedGraph,
    style: DiagramStyle,
    coverage: &Coverage,
    drawing: &Drawing,
) -> Vec<String> {
    let sinks: Vec<usize> = (0..ranked_graph.is_hidden_sink.len())
        .filter(|&state| ranked_graph.is_hidden_sink[state] && !drawing.is_collapsed())
        .collect();
    let mut summary = describe_coverage(&ranked_graph.graph, &sinks, coverage);
    summary.extend(describe_hidden_sinks(ranked_graph, &sinks));
    let change_count = ranked_graph.graph.count_changes();
    if coverage.change_count < change_count {
        summary.push(format!(
            "Not drawn: {} of {}.",
            format_thousands(change_count - coverage.change_count),
            format_count(change_count, "change")
        ));
    }
    if coverage.unlabelled_count > 0 {
        summary.push(format!(
            "Labels leave {} unnamed.",
            format_count(coverage.unlabelled_count, "transition")
        ));
    }
    if !ranked_graph.display_names.prefix.is_empty() {
        summary.push(format!(
            "Every event starts with {}.",
            quote_name(&ranked_graph.display_names.prefix)
        ));
    }
    let legend = build_legend(&ranked_graph.graph, style, drawing);
    [summary.join(" "), legend.join(" ")]
        .into_iter()
        .filter(|note| !note.is_empty())
        .collect()
}

fn describe_coverage(graph: &TransitionGraph, sinks: &[usize], coverage: &Coverage) -> Vec<String> {
    let states = format_count(graph.states.len(), "state");
    let transitions = format_count(graph.transitions.len(), "transition");
    let shown_count: usize = coverage.transitions_by_state.values().sum();
    let sink_transition_count: usize = sinks
        .iter()
        .map(|&sink| graph.get_row_range(sink).len())
        .sum();
    if shown_count + sink_transition_count >= graph.transitions.len() {
        let kind = match graph.is_stochastic() {
            true => "stochastic machine".to_owned(),
            false => graph.kind.to_string(),
        };
        return vec![format!("The whole {kind}: {states}, {transitions}.")];
    }
    let (nodes, shown_count) = (
        format_thousands(coverage.transitions_by_state.len()),
        format_thousands(shown_count),
    );
    let mut sentence = format!("Shows {nodes} of {states} and {shown_count} of {transitions}");
    if graph.has_counts {
        // Rounded down, so that coverage is never overstated.
        let per_mille = coverage.step_count * 1000 / graph.count_steps();
        sentence += &format!(
            ", which carry {}.{}% of the steps",
            per_mille / 10,
            per_mille % 10
        );
    }
    vec![sentence + "; +n counts those left out of a state, and --all draws everything."]
}

fn describe_hidden_sinks(
    RankedGraph {
        graph,
        display_names,
        ..
    }: &RankedGraph,
    sinks: &[usize],
) -> Option<String> {
    let describe = |&sink: &usize| {
        let state = &graph.states[sink];
        let mut outputs = graph.transitions[graph.get_row_range(sink)]
            .iter()
            .map(|transition| transition.output.or(state.output));
        let constant_output = outputs
            .next()
            .flatten()
            .filter(|&first| outputs.all(|other| other == Some(first)));
        match constant_output {
            Some(output) => format!(
                "{} (always {})",
                state.name,
                display_names.outputs[output.as_index()]
            ),
            None => state.name.clone(),
        }
    };
    let mut names: Vec<String> = sinks.iter().take(MAX_NAMED_SINKS).map(describe).collect();
    if sinks.len() > MAX_NAMED_SINKS {
        names.push(format!(
            "{} more",
            format_thousands(sinks.len() - MAX_NAMED_SINKS)
        ));
    }
    match &names[..] {
        [] => None,
        [name] => Some(format!(
            "The sink {name}, which nothing leaves, is folded away."
        )),
        _ => Some(format!(
            "Sinks, which nothing leaves, are folded away: {}.",
            names.join(", ")
        )),
    }
}

fn build_legend(graph: &TransitionGraph, style: DiagramStyle, drawing: &Drawing) -> Vec<String> {
    let node_lines = || drawing.nodes.iter().flat_map(|node| &node.lines);
    let lines = || node_lines().chain(drawing.edges.iter().flat_map(|edge| &edge.lines));
    let contains_symbol =
        |line: &TextLine, sign| line.primary.contains(sign) || line.secondary.contains(sign);
    let has_minor_edge = drawing
        .edges
        .iter()
        .any(|edge| edge.classes.contains(&StyleClass::Minor));
    let entries = [
        (
            style == DiagramStyle::Listing,
            "There are too many arrows to draw, so each state lists its transitions.",
        ),
        (
            graph.kind == Kind::Dfa,
            "A trace may end in a double outline.",
        ),
        (graph.kind == Kind::Mealy, "Labels read input / output."),
        (
            graph.is_stochastic(),
            "An output's probability follows it, unless that is 1.",
        ),
        (
            graph.kind == Kind::Moore,
            "A state's output is under its name.",
        ),
        (
            node_lines().any(|line| contains_symbol(line, '↻')),
            "↻ stays in the state.",
        ),
        (
            drawing.is_collapsed(),
            "In a box, ↓ leads to the next state and → to the named one; × is a step's count.",
        ),
        (
            drawing.is_collapsed() && !drawing.edges.is_empty(),
            "Arrows repeat the most frequent steps between boxes.",
        ),
        (
            graph.has_counts && style != DiagramStyle::Listing && !drawing.is_collapsed(),
            "Width and × show how often an arrow was taken.",
        ),
        (
            !graph.durations.is_empty() && lines().any(|line| line.secondary.contains('~')),
            "~ is the median duration.",
        ),
        (
            has_minor_edge,
            "Bold arrows are shortest ways from the start.",
        ),
        (
            style == DiagramStyle::Summary && lines().any(|line| contains_symbol(line, '…')),
            "… shortens a name; hover to see it whole.",
        ),
    ];
    entries
        .into_iter()
        .filter(|entry| entry.0)
        .map(|entry| entry.1.to_owned())
        .collect()
}
