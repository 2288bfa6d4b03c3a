//! Tests that send many self-loops of one state at once.
//!
//! A state of a system with many inputs ignores most of them. If one in fact has a silent effect,
//! often only one other reveals it. Testing each pair after its own reset takes a number of tests
//! that is quadratic in the number of inputs, but one word can contain every ordered pair.

use rand::Rng;
use rand::seq::{IndexedRandom, SliceRandom};

use super::test_basis::TestBasis;
use crate::structures::observation_tree::Input;

/// A state with fewer self-loops than this is left to the walks.
const MIN_SELF_LOOP_COUNT: usize = 4;
/// The maximum number of distinct inputs in one test.
const MAX_SELF_LOOP_COUNT: usize = 128;

/// The access sequence of a random state, its self-loops in random order and then in reverse, and a
/// separating word.
pub(super) fn generate_self_loop_test(
    basis: &TestBasis<'_>,
    rng: &mut impl Rng,
) -> Option<Vec<Input>> {
    let (machine, &state) = (basis.machine, basis.reachable_states.choose(rng)?);
    let mut inputs: Vec<Input> = (0..machine.get_input_count())
        .filter(|&input| machine.get_transition(state, input).0 == state)
        .collect();
    if basis.is_sink[state] || inputs.len() < MIN_SELF_LOOP_COUNT {
        return None;
    }
    let inputs = &*inputs.partial_shuffle(rng, MAX_SELF_LOOP_COUNT).0;
    let mut word = basis.build_access_sequence(state);
    word.extend(inputs.iter().chain(inputs.iter().rev()));
    word.extend(basis.iter_suffix_inputs(basis.choose_random_suffix(state, rng)));
    Some(word)
}
