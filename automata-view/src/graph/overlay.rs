//! Combines two machines into one graph with added and removed parts.

use std::collections::HashSet;

use automata_core::{Kind, Model, StateId};

use super::label::get_change_sign;
use super::matching::match_states;
use super::transition_graph::{State, Transition, TransitionGraph};
use crate::drawing::{StyleClass, TextLine};

/// Builds a graph with the states and transitions of both models. The old states keep their
/// indices.
pub(crate) fn build_overlay(old: &Model, new: &Model) -> TransitionGraph {
    let (mut graph, added) = (
        TransitionGraph::from_model(old),
        TransitionGraph::from_model(new),
    );
    let inputs = added.inputs.intern_into(&mut graph.inputs);
    let outputs = added.outputs.intern_into(&mut graph.outputs);
    graph.has_counts = false;
    graph.durations.clear();
    graph
        .states
        .iter_mut()
        .for_each(|state| state.change = Some(StyleClass::Removed));

    let old_names: HashSet<String> = graph
        .states
        .iter()
        .map(|state| state.name.clone())
        .collect();
    let mut state_indices = Vec::new();
    for (state, matched_state) in added
        .states
        .into_iter()
        .zip(match_states(&old.machine, &new.machine))
    {
        let state = State {
            output: state.output.map(|output| outputs[output.as_index()]),
            ..state
        };
        state_indices.push(matched_state.map_or(graph.states.len(), StateId::as_index));
        match matched_state {
            Some(matched_state) => {
                merge_matched_state(&mut graph, matched_state.as_index(), &state)
            }
            None => {
                let prime = if old_names.contains(&state.name) {
                    "′"
                } else {
                    ""
                };
                graph.states.push(State {
                    name: state.name + prime,
                    change: Some(StyleClass::Added),
                    ..state
                });
            }
        }
    }

    let removed = graph.transitions.iter().map(|&transition| Transition {
        count: 0,
        change: Some(StyleClass::Removed),
        ..transition
    });
    let added = added.transitions.iter().map(|transition| Transition {
        from: state_indices[transition.from],
        to: state_indices[transition.to],
        input: inputs[transition.input.as_index()],
        output: transition.output.map(|output| outputs[output.as_index()]),
        probability: transition.probability,
        count: 0,
        change: Some(StyleClass::Added),
    });
    let mut transitions: Vec<Transition> = removed.chain(added).collect();
    let get_key = |transition: &Transition| {
        (
            transition.from,
            transition.input,
            transition.to,
            transition.output,
        )
    };
    transitions.sort_by_key(get_key);
    transitions.dedup_by(|later, earlier| {
        let is_shared = get_key(later) == get_key(earlier);
        earlier.change.take_if(|_| is_shared);
        is_shared
    });
    transitions.sort_by_key(|transition| (transition.from, transition.input, transition.change));
    graph.transitions = transitions;
    graph
}

/// Merges `new` into the old state at `index`.
fn merge_matched_state(graph: &mut TransitionGraph, index: usize, new: &State) {
    let describe = |state: &State, change| {
        let text = match state.output {
            Some(output) => graph.outputs.get_name(output),
            None if state.accepting => "accepts",
            None => "rejects",
        };
        TextLine {
            classes: vec![change],
            ..TextLine::from_primary(format!("{}{text}", get_change_sign(Some(change))))
        }
    };
    let state = &mut graph.states[index];
    state.change = None;
    state.is_complete &= new.is_complete;
    if graph.kind != Kind::Mealy && (state.accepting, state.output) != (new.accepting, new.output) {
        state.change_notes = vec![
            describe(state, StyleClass::Removed),
            describe(new, StyleClass::Added),
        ];
        (state.accepting, state.output) = (new.accepting, None);
    }
}
