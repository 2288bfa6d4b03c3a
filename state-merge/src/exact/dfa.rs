//! Complete DFAs over the symbols of a prefix tree.

use automata_core::{Alphabet, Machine, MachineBuilder, PrefixTree, StateId, Symbol};

/// Builds a complete DFA with one state for each item of `accepting`.
pub(super) fn build_complete_dfa(
    inputs: &Alphabet,
    accepting: impl Iterator<Item = bool>,
    target: impl Fn(usize, Symbol) -> usize,
) -> Machine {
    let mut builder = MachineBuilder::new_dfa(inputs.clone());
    for accepts in accepting {
        let state = builder.add_state(Symbol(u32::from(accepts)));
        for input in inputs.iter_symbols() {
            let to = StateId(target(state.as_index(), input) as u32);
            builder.add_transition(state, input, to, Symbol::default());
        }
    }
    builder
        .build()
        .expect("each state has one target for each input")
}

/// Adds a self-loop for each missing transition. No trace uses one, so consistency is preserved.
pub(super) fn complete_with_self_loops(machine: &Machine) -> Machine {
    build_complete_dfa(
        machine.get_inputs(),
        machine
            .iter_states()
            .map(|state| machine.is_accepting(state)),
        |state, input| {
            let transition = machine.get_transition(StateId(state as u32), input);
            transition.map_or(state, |transition| transition.target.as_index())
        },
    )
}

/// Returns the state that each node's access sequence reaches in the machine [with
/// self-loops](complete_with_self_loops).
pub(super) fn map_nodes_to_states(tree: &PrefixTree, machine: &Machine) -> Vec<StateId> {
    let mut states = vec![StateId::START];
    for node in tree.iter_nodes().skip(1) {
        let source = states[tree.get_parent(node).as_index()];
        let transition = machine.get_transition(source, tree.get_input(node));
        states.push(transition.map_or(source, |transition| transition.target));
    }
    states
}
