//! FlexFringe's dialect, in which acceptance is a count in the state's label.
//!
//! A state is labelled `ID #SIZE fin: TYPE:COUNT , … path: TYPE:COUNT , …`, where `fin` counts the
//! traces of each type that end there. An edge is labelled with its input, followed by a count
//! under the Alergia heuristics.

use std::collections::BTreeSet;

use super::graph::Graph;
use crate::ParseError;

/// The types of the accepted and the rejected traces in an Abbadingo file.
const POSITIVE_TYPE: &str = "1";
const NEGATIVE_TYPE: &str = "0";

pub(super) struct FlexFringe {
    /// Indexed by node.
    pub(super) is_accepting: Vec<bool>,
    has_edge_counts: bool,
}

impl FlexFringe {
    pub(super) fn is_writer_of(graph: &Graph<'_>, states: &[usize]) -> bool {
        let has_size = |&node: &usize| {
            let label = graph.values.get_label(&graph.nodes[node].attributes);
            label.is_some_and(|label| label.as_str().contains('#'))
        };
        graph
            .names
            .get_symbol("I")
            .is_some_and(|marker| !states.contains(&marker.as_index()))
            && states.iter().any(has_size)
    }

    pub(super) fn read<'l>(
        graph: &Graph<'_>,
        states: &[usize],
        mut edge_labels: impl Iterator<Item = &'l str>,
    ) -> Result<FlexFringe, ParseError> {
        let labels: Vec<_> = graph
            .nodes
            .iter()
            .map(|node| graph.values.get_label(&node.attributes))
            .collect();
        let texts = labels
            .iter()
            .map(|label| label.as_ref().map_or("", |label| label.as_str()));
        let final_counts: Vec<Vec<_>> = texts
            .map(|text| parse_final_counts(text).collect())
            .collect();
        let types: BTreeSet<_> = final_counts
            .iter()
            .flatten()
            .map(|&(name, _)| name)
            .collect();
        let is_binary = types
            .iter()
            .all(|name| [POSITIVE_TYPE, NEGATIVE_TYPE].contains(name));
        if types.is_empty() || (types.len() > 1 && !is_binary) {
            let cause = "this FlexFringe model does not say which states accept: its `fin:` counts \
                         must have one trace type, or the types 1 and 0";
            return Err(ParseError::new(graph.nodes[states[0]].line, cause));
        }
        let is_accepting = final_counts.iter().map(|counts| {
            let get_count = |type_name| {
                counts
                    .iter()
                    .find(|it| it.0 == type_name)
                    .map_or(0, |it| it.1)
            };
            match types.len() {
                1 => !counts.is_empty(),
                _ => get_count(POSITIVE_TYPE) > get_count(NEGATIVE_TYPE),
            }
        });
        Ok(FlexFringe {
            is_accepting: is_accepting.collect(),
            has_edge_counts: edge_labels.all(|label| strip_count(label).is_some()),
        })
    }

    pub(super) fn parse_input<'l>(
        &self,
        label: &'l str,
        line: usize,
    ) -> Result<&'l str, ParseError> {
        if label.trim().contains('\n') {
            let cause = "this FlexFringe edge has a guard on an attribute, which is not supported";
            return Err(ParseError::new(line, cause));
        }
        let input = strip_count(label).filter(|_| self.has_edge_counts);
        Ok(input.unwrap_or(label).trim())
    }
}

/// The trace types with a positive count in the `fin:` section of a state's label.
fn parse_final_counts(label: &str) -> impl Iterator<Item = (&str, u64)> {
    let section = label.split_once("fin:").map_or("", |(_, rest)| rest);
    let section = section
        .split_once("path:")
        .map_or(section, |(counts, _)| counts);
    section.split(',').filter_map(|field| {
        let (type_name, count) = field.trim().rsplit_once(':')?;
        Some((type_name, count.parse().ok().filter(|&count| count > 0)?))
    })
}

fn strip_count(label: &str) -> Option<&str> {
    let (input, count) = label.trim().rsplit_once(' ')?;
    count.parse::<u64>().is_ok().then_some(input)
}
