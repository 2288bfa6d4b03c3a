//! Collapses transitions into steps: parallel transitions, and events that occur in any order.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::iter;

use automata_core::{Kind, Symbol};

use super::transition_graph::TransitionGraph;

/// The maximum number of events in an unordered step. The search is exponential in it.
const MAX_UNORDERED_EVENTS: usize = 8;

/// The transitions that a collapsed diagram writes as one entry from a state to a state.
#[derive(Debug)]
pub(super) struct Step {
    pub from: usize,
    pub to: usize,
    pub transitions: Vec<usize>,
    pub count: u64,
    /// The events of which every permutation leads to `to`; empty if `transitions` are parallel.
    pub unordered_events: Vec<Symbol>,
}

/// Returns steps that contain all `selected` transitions, in descending order of count.
pub(super) fn collapse_transitions(graph: &TransitionGraph, selected: &[usize]) -> Vec<Step> {
    let mut remaining: BTreeSet<usize> = selected.iter().copied().collect();
    let mut steps: Vec<Step> = Vec::new();
    for &index in selected.iter().filter(|_| graph.kind == Kind::Dfa) {
        if remaining.contains(&index)
            && let Some(step) = find_unordered_step(graph, index, selected, &steps)
        {
            remaining.retain(|index| !step.transitions.contains(index));
            steps.push(step);
        }
    }
    let mut bundles = BTreeMap::<(usize, usize), Vec<usize>>::new();
    for index in remaining {
        let transition = &graph.transitions[index];
        let endpoints = (transition.from, transition.to);
        bundles.entry(endpoints).or_default().push(index);
    }
    for ((from, to), mut transitions) in bundles {
        transitions.sort_by_key(|&index| Reverse(graph.transitions[index].count));
        steps.push(Step {
            from,
            to,
            count: graph.sum_counts(&transitions),
            transitions,
            unordered_events: Vec::new(),
        });
    }
    steps.sort_by_key(|step| Reverse(step.count));
    steps
}

/// Finds the longest unordered step on the most frequent path that starts with the transition
/// `first_index`. No other `selected` transition or `earlier_steps` may use its inner states.
fn find_unordered_step(
    graph: &TransitionGraph,
    first_index: usize,
    selected: &[usize],
    earlier_steps: &[Step],
) -> Option<Step> {
    let transitions = &graph.transitions;
    let find_next = |&index: &usize| {
        let row = graph.get_row_range(transitions[index].to);
        row.max_by_key(|&next| transitions[next].count)
    };
    let path: Vec<usize> = iter::successors(Some(first_index), find_next)
        .take(MAX_UNORDERED_EVENTS)
        .collect();
    let is_isolated = |step: &Step| {
        let mut inner_states = BTreeSet::new();
        for transition in step.transitions.iter().map(|&index| &transitions[index]) {
            inner_states.extend([transition.from, transition.to]);
        }
        inner_states.retain(|&state| state != step.from && state != step.to);
        let uses_inner_state = |index: &usize| {
            inner_states.contains(&transitions[*index].from)
                || inner_states.contains(&transitions[*index].to)
        };
        let other_transitions = (selected.iter())
            .filter(|index| !step.transitions.contains(index))
            .chain(earlier_steps.iter().flat_map(|step| &step.transitions));
        let is_terminal = |&state: &usize| state == 0 || graph.states[state].accepting;
        !inner_states.iter().any(is_terminal)
            && !other_transitions.into_iter().any(uses_inner_state)
    };
    (2..=path.len())
        .rev()
        .filter_map(|length| build_unordered_step(graph, &path[..length]))
        .find(is_isolated)
}

/// Returns a step if every permutation of the events of `path` has the same endpoints as `path`,
/// and visits them nowhere else.
fn build_unordered_step(graph: &TransitionGraph, path: &[usize]) -> Option<Step> {
    let from = graph.transitions[*path.first()?].from;
    let to = graph.transitions[*path.last()?].to;
    let events: Vec<Symbol> = path.iter().map(|&it| graph.transitions[it].input).collect();
    if from == to || events.iter().all(|&event| event == events[0]) {
        return None;
    }
    let mut transitions = BTreeSet::new();
    // Each entry is a state, and the bit set of the events that led to it.
    let mut frontier = BTreeSet::from([(from, 0_u32)]);
    for length in 1..=events.len() {
        for (state, consumed) in std::mem::take(&mut frontier) {
            for position in (0..events.len()).filter(|position| consumed & (1 << position) == 0) {
                let mut row = graph.get_row_range(state);
                let index = row.find(|&it| graph.transitions[it].input == events[position])?;
                let target = graph.transitions[index].to;
                if target == from || target == state || (target == to) != (length == events.len()) {
                    return None;
                }
                transitions.insert(index);
                frontier.insert((target, consumed | (1 << position)));
            }
        }
    }
    let first_transitions = transitions.range(graph.get_row_range(from));
    Some(Step {
        from,
        to,
        count: graph.sum_counts(&first_transitions.copied().collect::<Vec<_>>()),
        transitions: transitions.into_iter().collect(),
        unordered_events: events,
    })
}
