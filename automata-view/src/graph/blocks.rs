//! Builds a collapsed drawing, in which each node is a block: a chain of states, with their
//! transitions as rows of text.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::iter;

use automata_core::text::format_count;

use super::label::{self, format_name_list};
use super::notes::{self, Coverage};
use super::ranked_graph::{DiagramStyle, RankedGraph};
use super::step_ranking::StepRanking;
use super::steps::{Step, collapse_transitions};
use super::transition_graph::TransitionGraph;
use crate::drawing::{Drawing, Edge, Node, StateMarker, TextLine};
use crate::text::{truncate_middle, wrap_text};

/// Event names wrap at this many pixels.
const ROW_TEXT_WIDTH: f64 = 380.0;
/// More parallel transitions than this share their rows, if their names are single words.
const MAX_SEPARATE_TRANSITIONS: usize = 3;
const MAX_EDGE_LABEL_LINES: usize = 3;
const MAX_LISTED_PATHS: usize = 3;
const MAX_LISTED_PATH_BYTES: usize = 120;

/// The limits on the shape of a collapsed drawing. They do not change which transitions it shows.
#[derive(Clone, Copy, Debug)]
pub(crate) struct BlockLimits {
    /// Two chains are not joined if they have more transitions than this together.
    pub max_rows: usize,
    /// The maximum number of edges between blocks.
    pub max_edges: usize,
}

/// Draws the `selected` transitions of a graph with counts.
pub(crate) fn build_collapsed_drawing(
    ranked_graph: &RankedGraph,
    ranking: &StepRanking,
    selected: &[usize],
    limits: BlockLimits,
) -> Drawing {
    let graph = &ranked_graph.graph;
    let steps = collapse_transitions(graph, selected);
    let mut coverage = Coverage::default();
    for &index in steps.iter().flat_map(|step| &step.transitions) {
        coverage.add_transitions(graph, graph.transitions[index].from, &[index]);
    }
    let chains = build_chains(&steps, limits.max_rows);
    for &state in chains.iter().flatten() {
        coverage.add_transitions(graph, state, &[]);
    }
    let build_block = |chain: &Vec<usize>| {
        let mut lines = Vec::new();
        for (position, &state) in chain.iter().enumerate() {
            let next_state = chain.get(position + 1).copied();
            lines.extend(build_state_rows(
                ranked_graph,
                &steps,
                &coverage,
                state,
                next_state,
            ));
        }
        Node {
            id: chain[0] as u32,
            lines,
            ..Node::default()
        }
    };
    let mut drawing = Drawing {
        nodes: chains.iter().map(build_block).collect(),
        edges: build_edges(ranked_graph, &steps, &chains, limits.max_edges),
        ..Drawing::default()
    };
    drawing.notes = notes::build_notes(ranked_graph, DiagramStyle::Summary, &coverage, &drawing);
    let paths = describe_frequent_paths(graph, ranking, &chains.concat());
    drawing.notes.splice(1..1, paths);
    drawing
}

/// Lists the most frequent complete paths by the `drawn_states` that they visit.
fn describe_frequent_paths(
    graph: &TransitionGraph,
    ranking: &StepRanking,
    drawn_states: &[usize],
) -> Option<String> {
    let mut paths: Vec<String> = Vec::new();
    for path in &ranking.frequent_paths {
        let states = iter::once(0).chain(path.iter().map(|&index| graph.transitions[index].to));
        let names: Vec<&str> = states
            .filter(|state| drawn_states.contains(state))
            .map(|state| graph.states[state].name.as_str())
            .collect();
        let text = truncate_middle(&names.join(" "), MAX_LISTED_PATH_BYTES);
        if paths.len() < MAX_LISTED_PATHS && !paths.contains(&text) {
            paths.push(text);
        }
    }
    let list = paths.join("; ");
    (!paths.is_empty()).then(|| {
        format!("Most frequent complete paths, without loops, estimated from the counts: {list}.")
    })
}

/// Partitions the states into chains, by joining the endpoints of the most frequent steps first.
/// The start state is the first state of the first chain.
fn build_chains(steps: &[Step], max_rows: usize) -> Vec<Vec<usize>> {
    let mut row_counts = BTreeMap::from([(0, 0)]);
    for step in steps {
        row_counts.entry(step.to).or_default();
        *row_counts.entry(step.from).or_default() += match step.unordered_events.len() {
            0 => step.transitions.len(),
            event_count => event_count,
        };
    }
    let count_rows = |chain: &[usize]| chain.iter().map(|it| row_counts[it].max(1)).sum::<usize>();
    let mut chains: Vec<Vec<usize>> = row_counts.keys().map(|&state| vec![state]).collect();
    for step in steps.iter().filter(|step| step.to != 0) {
        let upper = chains.iter().position(|it| it.last() == Some(&step.from));
        let lower = chains.iter().position(|it| it.first() == Some(&step.to));
        if let (Some(upper), Some(lower)) = (upper, lower)
            && upper != lower
            && count_rows(&chains[upper]) + count_rows(&chains[lower]) <= max_rows
        {
            let states = std::mem::take(&mut chains[lower]);
            chains[upper].extend(states);
        }
    }
    chains.retain(|chain| !chain.is_empty());
    chains
}

/// Joins the steps between each two blocks into one edge. The edges of a spanning tree come first.
fn build_edges(
    ranked_graph: &RankedGraph,
    steps: &[Step],
    chains: &[Vec<usize>],
    max_edges: usize,
) -> Vec<Edge> {
    let find_block = |state| chains.iter().position(|chain| chain.contains(&state));
    let mut bundles = BTreeMap::<(usize, usize), Vec<&Step>>::new();
    for step in steps {
        if let (Some(from), Some(to)) = (find_block(step.from), find_block(step.to))
            && from != to
        {
            bundles.entry((from, to)).or_default().push(step);
        }
    }
    let sum_counts = |steps: &[&Step]| steps.iter().map(|it| u128::from(it.count)).sum::<u128>();
    let mut bundles: Vec<_> = bundles.into_iter().collect();
    bundles.sort_by_key(|(_, steps)| Reverse(sum_counts(steps)));
    let max_count = bundles.first().map_or(1, |(_, steps)| sum_counts(steps));

    let mut reached = vec![0];
    while let Some(position) =
        (bundles.iter()).position(|((from, to), _)| reached.contains(from) && !reached.contains(to))
    {
        reached.push(bundles[position].0.1);
        bundles[reached.len() - 2..=position].rotate_right(1);
    }
    bundles.truncate(max_edges);

    let graph = &ranked_graph.graph;
    let format_endpoints = |step: &&Step| {
        let [from, to] = [step.from, step.to].map(|state| &graph.states[state].name);
        TextLine {
            endpoints: Some((step.from as u32, step.to as u32)),
            ..TextLine::from_primary(format!("{from} → {to}"))
        }
    };
    let build_edge = |((from, to), steps): ((usize, usize), Vec<&Step>)| {
        let mut lines: Vec<TextLine> = steps.iter().map(format_endpoints).collect();
        if lines.len() > MAX_EDGE_LABEL_LINES {
            let omitted_count = lines.drain(MAX_EDGE_LABEL_LINES - 1..).count();
            lines.push(TextLine::from_secondary(format!(
                "and {omitted_count} more"
            )));
        }
        let transitions = steps.iter().flat_map(|step| &step.transitions);
        Edge {
            from,
            to,
            lines,
            weight: (sum_counts(&steps) as f64 / max_count.max(1) as f64).sqrt(),
            tooltip: label::format_tooltip(
                graph,
                transitions.copied().collect::<Vec<_>>().into_iter(),
            ),
            ..Edge::default()
        }
    };
    bundles.into_iter().map(build_edge).collect()
}

/// Builds the rows of `state`: self-loops first, and the step to `next_state` last.
fn build_state_rows(
    ranked_graph: &RankedGraph,
    steps: &[Step],
    coverage: &Coverage,
    state: usize,
    next_state: Option<usize>,
) -> Vec<TextLine> {
    let graph = &ranked_graph.graph;
    let details = &graph.states[state];
    let mut lines: Vec<TextLine> = (details.output.into_iter())
        .flat_map(|output| ranked_graph.display_names.format_state_output(output))
        .collect();
    let mut outgoing: Vec<&Step> = steps.iter().filter(|step| step.from == state).collect();
    outgoing.sort_by_key(|step| (step.to != state, Some(step.to) == next_state));
    for step in outgoing {
        lines.extend(format_step(ranked_graph, step, Some(step.to) == next_state));
    }
    if lines.is_empty() {
        lines.push(TextLine::from_secondary(match details.end_count {
            0 => "continuation not drawn".to_owned(),
            count => format!("end of {}", format_count(count, "trace")),
        }));
    }
    let row = graph.get_row_range(state);
    lines[0].state = Some(Box::new(StateMarker {
        id: state as u32,
        name: details.name.clone(),
        accepting: details.accepting,
        hidden_transition_count: row.len() - coverage.count_shown_transitions(state),
        tooltip: label::format_tooltip(graph, row),
    }));
    lines
}

/// Formats the rows of `step`. If `continues_chain`, its target is the next state in the block.
fn format_step(ranked_graph: &RankedGraph, step: &Step, continues_chain: bool) -> Vec<TextLine> {
    let (graph, names) = (&ranked_graph.graph, &ranked_graph.display_names);
    let is_self_loop = step.from == step.to;
    let (prefix, target) = match (is_self_loop, continues_chain) {
        (true, _) => ("↻ ", String::new()),
        (_, true) => ("↓ ", String::new()),
        _ => ("", format!(" → {}", graph.states[step.to].name)),
    };
    let format_transition = |&index: &usize| {
        let transition = &graph.transitions[index];
        let output = (transition.output)
            .map_or_default(|output| format!(" / {}", names.outputs[output.as_index()]));
        let input = &names.inputs[transition.input.as_index()];
        format!("{input}{output}{}", transition.format_probability())
    };
    let mut lines: Vec<TextLine> = Vec::new();
    let mut push_rows = |rows: Vec<String>, prefix: &str, suffix: &str, statistics: String| {
        let first_index = lines.len();
        for row in rows {
            let prefix = if lines.len() == first_index {
                prefix
            } else {
                "    "
            };
            lines.push(TextLine {
                endpoints: Some((step.from as u32, step.to as u32)),
                ..TextLine::from_primary(format!("{prefix}{row}"))
            });
        }
        if let Some(line) = lines.last_mut() {
            line.primary += suffix;
            line.secondary = statistics;
        }
    };
    let format_list = |names: &[String]| {
        let names: Vec<&str> = names.iter().map(String::as_str).collect();
        format_name_list(&names, ROW_TEXT_WIDTH)
    };
    if !step.unordered_events.is_empty() {
        let events: Vec<String> = (step.unordered_events.iter())
            .map(|event| names.inputs[event.as_index()].clone())
            .collect();
        let heading = vec!["all of these, in any order".to_owned()];
        push_rows(
            heading,
            prefix,
            &target,
            label::format_step_count(step.count),
        );
        push_rows(format_list(&events), "    ", "", String::new());
        return lines;
    }
    let labels: Vec<String> = step.transitions.iter().map(format_transition).collect();
    if labels.len() > MAX_SEPARATE_TRANSITIONS && !labels.iter().any(|it| it.contains(' ')) {
        let heading = match is_self_loop {
            true => "any of these, in any order",
            false => "one of these",
        };
        let statistics = label::format_statistics(graph, &step.transitions);
        push_rows(vec![heading.to_owned()], prefix, &target, statistics);
        push_rows(format_list(&labels), "    ", "", String::new());
        return lines;
    }
    let mut prefix = prefix;
    for (text, &index) in labels.iter().zip(&step.transitions) {
        let rows = wrap_text(text, ROW_TEXT_WIDTH)
            .into_iter()
            .map(String::from);
        let statistics = label::format_statistics(graph, &[index]);
        push_rows(rows.collect(), prefix, &target, statistics);
        if continues_chain {
            prefix = "or ↓ ";
        }
    }
    lines
}
