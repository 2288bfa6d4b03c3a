//! A fast path of minimisation for machines whose states are separated by short words, which is the
//! common case.
//!
//! Each round hashes every state with its successors' hashes in one sequential pass over the table.
//! A few rounds distinguish all states that have a short separating word.

use hashbrown::HashMap;

use crate::{Machine, StateId};

const MAX_REFINEMENT_ROUNDS: usize = 10;

fn mix_hashes(a: u64, b: u64) -> u64 {
    let product = u128::from(a ^ 0x243F_6A88_85A3_08D3) * u128::from(b ^ 0x9E37_79B9_7F4A_7C15);
    product as u64 ^ (product >> 64) as u64
}

/// Returns the first equivalent state of each state, or `None` if [`MAX_REFINEMENT_ROUNDS`] rounds
/// do not determine it. Transitions into states for which `is_retained` is false are ignored.
pub(crate) fn find_representatives(
    machine: &Machine,
    is_retained: &[bool],
) -> Option<Vec<StateId>> {
    let retained_transitions = |state: StateId| {
        machine
            .get_row(state)
            .iter()
            .filter(|transition| is_retained[transition.target.as_index()])
    };
    let mut hashes: Vec<u64> = machine
        .state_outputs
        .iter()
        .map(|output| u64::from(output.0))
        .collect();
    let mut representative_by_hash: HashMap<u64, StateId> =
        HashMap::with_capacity(machine.state_count());
    for _ in 0..MAX_REFINEMENT_ROUNDS {
        let refined = machine.iter_states().map(|state| {
            let transition_hashes = retained_transitions(state).map(|transition| {
                let label = u64::from(transition.input.0) << 32 | u64::from(transition.output.0);
                mix_hashes(hashes[transition.target.as_index()], label)
            });
            transition_hashes.fold(
                mix_hashes(hashes[state.as_index()], u64::MAX),
                u64::wrapping_add,
            )
        });
        hashes = refined.collect();

        let previous_class_count = representative_by_hash.len();
        representative_by_hash.clear();
        let hashed = machine.iter_states().zip(&hashes);
        let representatives: Vec<StateId> = hashed
            .map(|(state, &hash)| *representative_by_hash.entry(hash).or_insert(state))
            .collect();
        if representative_by_hash.len() == previous_class_count
            || representative_by_hash.len() == machine.state_count()
        {
            // Different hashes prove states inequivalent, but equal hashes may be collisions and
            // are verified.
            let row = |state: StateId| {
                retained_transitions(state)
                    .map(|t| (t.input, t.output, representatives[t.target.as_index()]))
            };
            let are_equivalent = |(a, &b): (StateId, &StateId)| {
                a == b
                    || machine.get_state_output(a) == machine.get_state_output(b)
                        && row(a).eq(row(b))
            };
            return machine
                .iter_states()
                .zip(&representatives)
                .all(are_equivalent)
                .then_some(representatives);
        }
    }
    None
}
