//! Random Wp-style tests: an access sequence, a random infix and a separating word.

use rand::{Rng, RngExt};

use super::test_basis::TestBasis;
use crate::structures::automaton::State;
use crate::structures::observation_tree::Input;

/// The length of a uniform walk that does not enter a sink.
pub(super) const UNIFORM_WALK_LENGTH: usize = 80;

/// A long walk of uniformly random inputs, which ends early in a sink.
///
/// Where a wrong input silently restarts a sequence, as in a combination lock, the walk makes a new
/// attempt every few inputs without paying for a reset or an access sequence.
pub(super) fn generate_uniform_walk(basis: &TestBasis<'_>, rng: &mut impl Rng) -> Vec<Input> {
    let (mut word, mut state) = (Vec::new(), 0);
    while word.len() < UNIFORM_WALK_LENGTH && !basis.is_sink[state] {
        let input = rng.random_range(0..basis.machine.get_input_count());
        word.push(input);
        state = basis.machine.get_transition(state, input).0;
    }
    word.extend(basis.iter_suffix_inputs(basis.choose_random_suffix(state, rng)));
    word
}

/// The standard random Wp test: a uniformly chosen state, and an infix of four inputs on average.
pub(super) fn generate_wp_test(basis: &TestBasis<'_>, rng: &mut impl Rng) -> Vec<Input> {
    let start = basis.reachable_states[rng.random_range(0..basis.reachable_states.len())];
    let (mut word, state) = generate_random_walk(basis, start, 0.75, rng);
    word.extend(basis.iter_suffix_inputs(basis.choose_random_suffix(state, rng)));
    word
}

/// A short test near the start state, with any separating word.
///
/// Guided walks assume that a low-weight transition leads to no hidden state. These tests make no
/// such assumption, and find the states that a system passes through after a reset without
/// distinctive output.
pub(super) fn generate_short_test(basis: &TestBasis<'_>, rng: &mut impl Rng) -> Option<Vec<Input>> {
    // The fourth power biases the choice towards states near the start state.
    let rank = rng.random::<f64>().powi(4) * basis.reachable_states.len() as f64;
    let (mut word, state) =
        generate_random_walk(basis, *basis.reachable_states.get(rank as usize)?, 0.4, rng);
    word.extend(basis.iter_suffix_inputs(rng.random_range(basis.get_characterization_set())));
    (!basis.is_sink[state] || rng.random_ratio(1, 4)).then_some(word)
}

/// Returns the access sequence of `state` followed by at least one random input, and the state
/// reached.
fn generate_random_walk(
    basis: &TestBasis<'_>,
    mut state: State,
    continuation_probability: f64,
    rng: &mut impl Rng,
) -> (Vec<Input>, State) {
    let mut word = basis.build_access_sequence(state);
    loop {
        let input = rng.random_range(0..basis.machine.get_input_count());
        word.push(input);
        state = basis.machine.get_transition(state, input).0;
        if !rng.random_bool(continuation_probability) {
            return (word, state);
        }
    }
}
