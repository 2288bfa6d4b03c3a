//! Tests that repeat, from other states, the inputs that revealed a known state.
//!
//! Real systems are products of components, so a distinction that was found in one state usually
//! exists in several. A state's pattern is the end of its access sequence, followed by the word that
//! separates it from the most similar state. That is the minimal part of the counterexample that
//! revealed it.

use rand::seq::IndexedRandom;
use rand::{Rng, RngExt};

use super::test_basis::TestBasis;
use crate::structures::automaton::State;
use crate::structures::observation_tree::Input;

/// The number of states sampled in search of one in which a pattern has similar outputs.
const MAX_SAMPLED_STATES: usize = 16;
/// The probabilities that a pattern has two inputs of its access sequence rather than one, that its
/// first input is replaced by a random one, and otherwise that a random input is inserted.
const LONG_ENTRY_PROBABILITY: f64 = 0.2;
const REPLACEMENT_PROBABILITY: f64 = 0.4;
const INSERTION_PROBABILITY: f64 = 0.3;
/// The maximum number of inputs of an access sequence in a sub-alphabet.
const MAX_SUB_ALPHABET_ENTRY_LENGTH: usize = 3;
/// The probability that a walk over a sub-alphabet starts where its pattern does.
const SAME_SOURCE_PROBABILITY: f64 = 0.3;
/// Such a walk is this many inputs longer than the access sequence before it.
const MIN_WALK_LENGTH: usize = 6;

/// The inputs that reveal a state.
struct Pattern {
    /// The state in which `inputs` start.
    source: State,
    inputs: Vec<Input>,
    /// The number of initial `inputs` that are from the access sequence.
    entry_length: usize,
}

/// Samples the pattern of a state, preferably a recent one.
fn sample_pattern(
    basis: &TestBasis<'_>,
    max_entry_length: usize,
    rng: &mut impl Rng,
) -> Option<Pattern> {
    let state = basis.choose_recent_state(rng).filter(|&state| state > 0)?;
    let mut inputs = basis.build_access_sequence(state);
    let entry_length = max_entry_length.min(inputs.len());
    let source = basis
        .machine
        .run_word(0, &inputs[..inputs.len() - entry_length]);
    inputs.drain(..inputs.len() - entry_length);
    inputs.extend(basis.iter_suffix_inputs(basis.get_specific_identifier(state)));
    Some(Pattern {
        source,
        inputs,
        entry_length,
    })
}

/// The access sequence of a state, followed by the pattern of another, with at most one random input.
pub(super) fn generate_pattern_test(
    basis: &TestBasis<'_>,
    rng: &mut impl Rng,
) -> Option<Vec<Input>> {
    let machine = basis.machine;
    let mut pattern = sample_pattern(
        basis,
        1 + usize::from(rng.random_bool(LONG_ENTRY_PROBABILITY)),
        rng,
    )?;
    let random_input = rng.random_range(0..machine.get_input_count());
    if rng.random_bool(REPLACEMENT_PROBABILITY) {
        pattern.inputs[0] = random_input;
    } else if rng.random_bool(INSERTION_PROBABILITY) {
        pattern
            .inputs
            .insert(rng.random_range(0..=pattern.entry_length), random_input);
    }
    // The last output is the one that the pattern distinguishes by, so it may differ.
    let common_inputs = &pattern.inputs[..pattern.inputs.len() - 1];
    let iter_outputs = |state| machine.iter_outputs(state, common_inputs);
    let start = (0..MAX_SAMPLED_STATES)
        .filter_map(|_| basis.reachable_states.choose(rng).copied())
        .find(|&state| {
            !basis.is_sink[state] && iter_outputs(state).eq(iter_outputs(pattern.source))
        })?;
    let mut word = basis.build_access_sequence(start);
    word.extend(pattern.inputs);
    Some(word)
}

/// A random walk over the inputs of one pattern, as in Smeenk, Moerman, Vaandrager and Jansen's
/// testing with sub-alphabets. A sequence that the full alphabet makes improbable is likely in it.
pub(super) fn generate_sub_alphabet_test(
    basis: &TestBasis<'_>,
    rng: &mut impl Rng,
) -> Option<Vec<Input>> {
    let pattern = sample_pattern(
        basis,
        rng.random_range(1..=MAX_SUB_ALPHABET_ENTRY_LENGTH),
        rng,
    )?;
    let mut state = match rng.random_bool(SAME_SOURCE_PROBABILITY) {
        true => pattern.source,
        false => *basis.reachable_states.choose(rng)?,
    };
    let mut word = basis.build_access_sequence(state);
    for _ in 0..word.len() + MIN_WALK_LENGTH {
        if basis.is_sink[state] {
            break;
        }
        let input = *pattern.inputs.choose(rng)?;
        word.push(input);
        state = basis.machine.get_transition(state, input).0;
    }
    word.extend(basis.iter_suffix_inputs(basis.get_specific_identifier(state)));
    Some(word)
}
