//! Shortest paths from the start state, and to an accepting state.

use std::collections::VecDeque;

use crate::{Machine, StateId, Symbol};

/// The neighbour of a state on a shortest path, and the input between them.
type PathStep = Option<(StateId, Symbol)>;

pub(super) struct ShortestPaths {
    predecessors: Vec<PathStep>,
    successors: Vec<PathStep>,
    pub(super) is_live: Vec<bool>,
}

impl ShortestPaths {
    pub(super) fn new(machine: &Machine) -> ShortestPaths {
        let mut forward_edges = vec![Vec::new(); machine.state_count()];
        let mut backward_edges = forward_edges.clone();
        for (source, step) in machine.iter_transitions() {
            forward_edges[source.as_index()].push((step.target, step.input));
            backward_edges[step.target.as_index()].push((source, step.input));
        }
        let accepting_states = machine
            .iter_states()
            .filter(|&state| machine.is_accepting(state));
        let (successors, is_live) =
            search_breadth_first(&backward_edges, accepting_states.collect());
        let (predecessors, _) = search_breadth_first(&forward_edges, [StateId::START].into());
        ShortestPaths {
            predecessors,
            successors,
            is_live,
        }
    }

    /// A shortest word that reaches `state`.
    pub(super) fn build_access_sequence(&self, state: StateId) -> Vec<Symbol> {
        let mut word = collect_inputs(&self.predecessors, state);
        word.reverse();
        word
    }

    /// A shortest word that leads from `state` to an accepting state; empty if there is none.
    pub(super) fn build_completion(&self, state: StateId) -> Vec<Symbol> {
        collect_inputs(&self.successors, state)
    }
}

fn collect_inputs(steps: &[PathStep], state: StateId) -> Vec<Symbol> {
    let path = std::iter::successors(steps[state.as_index()], |(next, _)| steps[next.as_index()]);
    path.map(|(_, input)| input).collect()
}

/// For each state, the step towards the nearest state in `queue`, and whether it was reached.
fn search_breadth_first(
    edges: &[Vec<(StateId, Symbol)>],
    mut queue: VecDeque<StateId>,
) -> (Vec<PathStep>, Vec<bool>) {
    let (mut steps, mut is_reached) = (vec![None; edges.len()], vec![false; edges.len()]);
    queue
        .iter()
        .for_each(|state| is_reached[state.as_index()] = true);
    while let Some(state) = queue.pop_front() {
        for &(next, input) in &edges[state.as_index()] {
            if !std::mem::replace(&mut is_reached[next.as_index()], true) {
                steps[next.as_index()] = Some((state, input));
                queue.push_back(next);
            }
        }
    }
    (steps, is_reached)
}
