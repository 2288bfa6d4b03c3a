//! Tests of two inputs whose order matters in the hypothesis.
//!
//! In a product of components, inputs of different components commute. If the hypothesis lacks a
//! component's state in some region, it has pairs of inputs at the border of that region that do not
//! commute, or of which one undoes the other. Each counterexample moves the border, so these tests
//! propagate a distinction that was found in one state to all the others.

use rand::seq::IndexedRandom;
use rand::{Rng, RngExt};

use super::test_basis::TestBasis;
use crate::structures::observation_tree::Input;

/// The number of samples in search of a state and two inputs that are worth a test.
const MAX_SAMPLE_COUNT: usize = 8;

/// The access sequence of a state, two inputs, and a word that detects their effect.
pub(super) fn generate_commutation_test(
    basis: &TestBasis<'_>,
    rng: &mut impl Rng,
) -> Option<Vec<Input>> {
    (0..MAX_SAMPLE_COUNT).find_map(|_| sample_test(basis, rng))
}

fn sample_test(basis: &TestBasis<'_>, rng: &mut impl Rng) -> Option<Vec<Input>> {
    let machine = basis.machine;
    let source = basis.choose_recent_state(rng)?;
    let first = *basis.get_progress_inputs(source).choose(rng)? as Input;
    let middle = machine.get_transition(source, first).0;
    let neighbour = if rng.random() { source } else { middle };
    let second = *basis.get_progress_inputs(neighbour).choose(rng)? as Input;
    let mut inputs = [first, second];
    let target = machine.run_word(source, &inputs);
    let swapped_target = machine.run_word(source, &[second, first]);
    let suffix = if target != swapped_target {
        if rng.random() {
            inputs.reverse();
        }
        basis.find_separating_word(target, swapped_target)
    } else if first != second && target == machine.get_transition(source, second).0 {
        basis.find_separating_word(source, middle)
    } else {
        return None;
    };
    let mut word = basis.build_access_sequence(source);
    word.extend(inputs);
    word.extend(basis.iter_suffix_inputs(suffix));
    Some(word)
}
