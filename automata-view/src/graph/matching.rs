//! Matches the states of two machines.
//!
//! Any matching gives a correct diff, and a good one gives a diff with few changes. States are
//! matched if their bounded-depth behaviour is equal and unique, starting with the greatest depth.
//! The remaining states are matched by following equal inputs from matched states.

use std::collections::{BTreeMap, VecDeque};
use std::hash::{DefaultHasher, Hash, Hasher};

use automata_core::{Alphabet, Machine, StateId};

/// The maximum word length on which behaviour is compared.
const MAX_SIGNATURE_DEPTH: usize = 8;

/// Returns, for each state of `new`, the matching state of `old`.
pub(super) fn match_states(old: &Machine, new: &Machine) -> Vec<Option<StateId>> {
    let mut matching = StateMatching {
        is_old_matched: vec![false; old.state_count()],
        old_state_of: vec![None; new.state_count()],
        pending_pairs: VecDeque::new(),
    };
    matching.add_pair(StateId::START, StateId::START);
    for (old, new) in compute_signatures(old)
        .iter()
        .zip(&compute_signatures(new))
        .rev()
    {
        matching.match_unique_signatures(old, new);
    }
    let inputs = old.get_inputs().build_symbol_map(new.get_inputs());
    while let Some((left, right)) = matching.pending_pairs.pop_front() {
        for transition in old.get_row(left) {
            if let Some(new_transition) = inputs[transition.input.as_index()]
                .and_then(|input| new.get_transition(right, input))
            {
                matching.add_pair(transition.target, new_transition.target);
            }
        }
    }
    matching.old_state_of
}

struct StateMatching {
    is_old_matched: Vec<bool>,
    old_state_of: Vec<Option<StateId>>,
    pending_pairs: VecDeque<(StateId, StateId)>,
}

impl StateMatching {
    fn add_pair(&mut self, old: StateId, new: StateId) {
        if !self.is_old_matched[old.as_index()] && self.old_state_of[new.as_index()].is_none() {
            self.is_old_matched[old.as_index()] = true;
            self.old_state_of[new.as_index()] = Some(old);
            self.pending_pairs.push_back((old, new));
        }
    }

    fn match_unique_signatures(&mut self, old: &[u64], new: &[u64]) {
        let mut states_by_signature = BTreeMap::<u64, [Vec<StateId>; 2]>::new();
        for (state, &signature) in (0..)
            .zip(old)
            .filter(|&(state, _)| !self.is_old_matched[state as usize])
        {
            states_by_signature.entry(signature).or_default()[0].push(StateId(state));
        }
        for (state, &signature) in (0..)
            .zip(new)
            .filter(|&(state, _)| self.old_state_of[state as usize].is_none())
        {
            states_by_signature.entry(signature).or_default()[1].push(StateId(state));
        }
        let get_unique_pair = |[old, new]: [Vec<StateId>; 2]| {
            (old.len() == 1 && new.len() == 1).then(|| (old[0], new[0]))
        };
        let mut pairs: Vec<_> = states_by_signature
            .into_values()
            .filter_map(get_unique_pair)
            .collect();
        // The order must not depend on the values of hashes.
        pairs.sort_unstable();
        pairs
            .into_iter()
            .for_each(|(old, new)| self.add_pair(old, new));
    }
}

/// Returns, for each length from 1, a hash of each state's behaviour on words of up to that length.
fn compute_signatures(machine: &Machine) -> Vec<Vec<u64>> {
    let hash_names = |names: &Alphabet| names.iter_names().map(compute_hash).collect::<Vec<_>>();
    let (inputs, outputs) = (
        hash_names(machine.get_inputs()),
        hash_names(machine.get_outputs()),
    );
    let hash_state_output = |state| {
        compute_hash(
            machine
                .get_state_output(state)
                .map(|output| outputs[output.as_index()]),
        )
    };
    let mut levels = vec![
        machine
            .iter_states()
            .map(hash_state_output)
            .collect::<Vec<_>>(),
    ];
    for previous_depth in 0..MAX_SIGNATURE_DEPTH {
        let signature = |state| {
            machine.get_row(state).iter().fold(
                hash_state_output(state),
                |accumulator, transition| {
                    let target_signature = levels[previous_depth][transition.target.as_index()];
                    compute_hash((
                        accumulator,
                        inputs[transition.input.as_index()],
                        outputs[transition.output.as_index()],
                        target_signature,
                    ))
                },
            )
        };
        levels.push(machine.iter_states().map(signature).collect());
    }
    levels.split_off(1)
}

fn compute_hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
