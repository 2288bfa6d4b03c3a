//! Finding the start state.

use super::graph::Graph;
use crate::{ParseError, Symbol};

/// Whether `name` is conventional for the source of the start arrow. FlexFringe's is `I`.
fn is_marker_name(name: &str) -> bool {
    let stem = name.trim_matches('_').to_ascii_lowercase();
    name.starts_with("__start")
        || ["", "i", "qi", "init", "initial", "start", "begin", "entry"].contains(&&*stem)
}

/// Returns the nodes that are states, the start state first, and removes the start marker's edge.
pub(super) fn extract_states(graph: &mut Graph<'_>) -> Result<Vec<usize>, ParseError> {
    // A marker is hidden or has a conventional name, no edge enters it, and its edge has no label.
    let candidates = graph
        .names
        .iter_names()
        .zip(&graph.nodes)
        .map(|(name, node)| {
            let unlabelled = graph
                .values
                .get_label(&node.attributes)
                .is_some_and(|l| l.as_str().is_empty());
            node.attributes.is_hidden() || unlabelled || is_marker_name(name)
        });
    let mut is_marker: Vec<bool> = candidates.collect();
    for edge in &graph.edges {
        is_marker[edge.to] = false;
        if is_marker[edge.from]
            && graph
                .values
                .get_label(&edge.attributes)
                .is_some_and(|l| !l.as_str().is_empty())
        {
            is_marker[edge.from] = graph.get_node_name(edge.from).starts_with("__start");
        }
    }
    let mut arrows = graph.edges.iter().filter(|edge| is_marker[edge.from]);
    let start = match arrows.next() {
        Some(first) => match arrows.find(|other| other.to != first.to) {
            Some(other) => {
                let cause = format!("another start state is marked at line {}", first.line);
                return Err(ParseError::new(other.line, cause + "; keep one of them"));
            }
            None => first.to,
        },
        None => {
            let conventional = graph.names.get_symbol("s0").map(Symbol::as_index);
            let cause = "no start state is marked; add a line such as `__start0 -> NAME`";
            conventional.ok_or_else(|| ParseError::new(1, cause))?
        }
    };
    graph.edges.retain(|edge| !is_marker[edge.from]);
    let others = (0..graph.nodes.len()).filter(|&node| node != start && !is_marker[node]);
    Ok(std::iter::once(start).chain(others).collect())
}
