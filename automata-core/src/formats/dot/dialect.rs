//! Inferring the conventions of a foreign file. An ambiguous or unsupported file is an error.

use hashbrown::{HashMap, HashSet};

use super::flexfringe::FlexFringe;
use super::graph::Graph;
use super::label::Label;
use crate::text::quote_name;
use crate::{Kind, Machine, ParseError};

/// How a file's labels are to be read.
pub(super) struct Dialect {
    pub(super) kind: Kind,
    /// The whole label of a Moore state is its output.
    pub(super) is_label_output: bool,
    /// A comma in an edge's label separates transitions.
    pub(super) is_comma_separator: bool,
    pub(super) flexfringe: Option<FlexFringe>,
    /// The assumptions that the user should know of.
    pub(super) notes: Vec<&'static str>,
}

/// A distinct edge label and the line of its first use.
type EdgeLabel<'a> = (Label<'a>, usize);

impl Dialect {
    pub(super) fn infer_dialect(
        graph: &Graph<'_>,
        states: &[usize],
        stated_kind: Option<Kind>,
    ) -> Result<Dialect, ParseError> {
        let mut dialect = Dialect {
            kind: stated_kind.unwrap_or(Kind::Dfa),
            is_label_output: false,
            is_comma_separator: false,
            flexfringe: None,
            notes: Vec::new(),
        };
        if !graph.values.is_foreign {
            return Ok(dialect);
        }
        let labels = collect_edge_labels(graph);
        if FlexFringe::is_writer_of(graph, states) {
            // Its Mealy heuristic writes `input /output`.
            let is_mealy =
                !labels.is_empty() && labels.iter().all(|it| it.0.as_str().contains(" /"));
            dialect.kind = stated_kind.unwrap_or(if is_mealy { Kind::Mealy } else { Kind::Dfa });
            if dialect.kind == Kind::Dfa {
                let texts = labels.iter().map(|(label, _)| label.as_str());
                dialect.flexfringe = Some(FlexFringe::read(graph, states, texts)?);
            }
            return Ok(dialect);
        }
        if stated_kind.is_none() {
            reject_probabilities(&labels)?;
            dialect.kind = infer_kind(graph, states, &labels)?;
        }
        if dialect.kind == Kind::Moore
            && !states.iter().any(|&node| has_separated_output(graph, node))
        {
            dialect.is_label_output = true;
            dialect
                .notes
                .push("Each state's label was read as its output.");
        }
        if infer_comma_separator(graph, &labels, dialect.kind == Kind::Mealy)? {
            dialect.is_comma_separator = true;
            dialect
                .notes
                .push("Commas in edge labels were read as separating transitions.");
        }
        Ok(dialect)
    }
}

fn collect_edge_labels<'g>(graph: &'g Graph<'_>) -> Vec<EdgeLabel<'g>> {
    let mut seen = HashSet::new();
    let edges = graph
        .edges
        .iter()
        .filter(|edge| seen.insert(edge.attributes.labeling));
    edges
        .filter_map(|edge| Some((graph.values.get_label(&edge.attributes)?, edge.line)))
        .filter(|(label, _)| !label.as_str().trim().is_empty())
        .collect()
}

fn has_separated_output(graph: &Graph<'_>, node: usize) -> bool {
    let label = graph.values.get_label(&graph.nodes[node].attributes);
    label.is_some_and(|label| {
        label
            .parse_state_output(graph.get_node_name(node))
            .is_some()
    })
}

/// Rejects Markov chains (`0.5`), MDPs (`a:0.5`) and stochastic Mealy machines (`a/x:0.5`).
fn reject_probabilities(labels: &[EdgeLabel<'_>]) -> Result<(), ParseError> {
    let get_last_field = |label: &Label<'_>| {
        let field = label
            .as_str()
            .rsplit([':', '(', '['])
            .next()
            .unwrap_or_default();
        field.trim_matches([' ', ')', ']']).to_owned()
    };
    let is_probability = |field: String| field.parse().is_ok_and(|p: f64| (0.0..=1.0).contains(&p));
    let decimal = labels.iter().find(|it| get_last_field(&it.0).contains('.'));
    match decimal {
        Some((label, line))
            if labels
                .iter()
                .all(|it| is_probability(get_last_field(&it.0))) =>
        {
            let cause = format!(
                "every edge label ends in a probability, such as {}, so the model is stochastic; \
                 if these numbers are parts of names, give the machine's kind",
                quote_name(label.as_str())
            );
            Err(ParseError::new(*line, cause))
        }
        _ => Ok(()),
    }
}

fn infer_kind(
    graph: &Graph<'_>,
    states: &[usize],
    labels: &[EdgeLabel<'_>],
) -> Result<Kind, ParseError> {
    if states
        .iter()
        .any(|&node| graph.nodes[node].attributes.is_accepting())
    {
        return Ok(Kind::Dfa);
    }
    let has_output = |(label, _): &EdgeLabel<'_>| label.split_input_output().is_some();
    let without_output = labels.iter().find(|label| !has_output(label));
    if without_output.is_none() && !labels.is_empty() {
        return Ok(Kind::Mealy);
    }
    if states.iter().all(|&node| has_separated_output(graph, node)) {
        return Ok(Kind::Moore);
    }
    if let Some((_, line)) = without_output.filter(|_| labels.iter().any(has_output)) {
        let cause = "this edge has no `input / output` label, though others do and no state \
                     accepts; add the label, or specify the machine's kind";
        return Err(ParseError::new(*line, cause));
    }
    // LearnLib labels the node `s3` with `3`, which is a name and not an output.
    let get_label = |node: usize| graph.values.get_label(&graph.nodes[node].attributes);
    let repeats_name = |node: usize| {
        get_label(node)
            .is_some_and(|label| graph.get_node_name(node).ends_with(label.as_str().trim()))
    };
    let has_outputs = states.iter().all(|&node| get_label(node).is_some())
        && !states.iter().all(|&node| repeats_name(node));
    Ok(if has_outputs { Kind::Moore } else { Kind::Dfa })
}

/// Whether commas separate transitions, as in automata-lib's and many hand-written files, or belong
/// to names, as in LearnLib's and AALpy's, which have one edge for each transition.
fn infer_comma_separator(
    graph: &Graph<'_>,
    labels: &[EdgeLabel<'_>],
    is_mealy: bool,
) -> Result<bool, ParseError> {
    let mut unlisted_inputs = HashSet::new();
    // The inputs that exist only if commas separate, with the number of lists that hold each.
    let mut listed_inputs = HashMap::<&str, usize>::new();
    let mut first_list = None;
    for (label, line) in labels {
        for entry in label.split_lines(is_mealy).unwrap_or_default() {
            let Some(entries) = label.split_commas(entry) else {
                unlisted_inputs.insert(entry.0.trim());
                continue;
            };
            first_list.get_or_insert((label, *line));
            for (input, _) in entries.into_iter().filter(|it| it.0 != entry.0.trim()) {
                *listed_inputs.entry(input).or_default() += 1;
            }
        }
    }
    let Some((label, line)) = first_list else {
        return Ok(false);
    };
    if listed_inputs
        .keys()
        .any(|input| unlisted_inputs.contains(input))
    {
        return Ok(true);
    }
    let mut endpoints = HashSet::new();
    if !graph
        .edges
        .iter()
        .all(|edge| endpoints.insert((edge.from, edge.to)))
    {
        return Ok(false);
    }
    if listed_inputs.values().any(|&list_count| list_count > 1)
        || listed_inputs.keys().all(|input| input.chars().count() == 1)
    {
        return Ok(true);
    }
    let cause = format!(
        "the comma in {} may separate transitions or be part of a name; write `\\n` between \
         transitions, or `&#44;` for a comma in a name",
        quote_name(label.as_str())
    );
    Err(ParseError::new(line, cause))
}

/// Rejects a foreign `machine` whose behaviour is empty or nondeterministic only because the file
/// was not understood. Such machines would compare as equivalent whatever their files describe.
pub(super) fn require_behaviour(
    machine: &Machine,
    stated_kind: Option<Kind>,
    graph: &Graph<'_>,
    start_line: usize,
) -> Result<(), ParseError> {
    let is_inferred_dfa = stated_kind.is_none() && machine.get_kind() == Kind::Dfa;
    let has_accepting =
        machine.get_kind() == Kind::Dfa && machine.iter_states().any(|it| machine.is_accepting(it));
    let cause = if machine.get_transition_count() == 0 && !graph.edges.is_empty() && !has_accepting
    {
        "no edge leaves the start state, so the file's transitions are unreachable; check the \
         start state's name"
    } else if is_inferred_dfa && !has_accepting {
        "found no reachable accepting state and no outputs; mark accepting states with \
         `shape=doublecircle`, or label edges `input / output` or states `name|output`. For a DFA \
         that accepts no word, give the machine's kind"
    } else if is_inferred_dfa
        && ["ε", "ϵ"]
            .iter()
            .any(|it| machine.get_inputs().get_symbol(it).is_some())
    {
        "the file has ε-transitions, and nondeterministic automata are not supported; if `ε` is an \
         input, give the machine's kind"
    } else {
        return Ok(());
    };
    Err(ParseError::new(start_line, cause))
}
