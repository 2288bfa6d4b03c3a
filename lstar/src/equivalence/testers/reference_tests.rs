//! Tests derived from a reference model.
//!
//! If two words lead to one state of the hypothesis but to two states of the reference, the system
//! is likely to have both states too.

use hashbrown::HashSet;
use rand::seq::IndexedRandom;
use rand::{Rng, RngExt};

use super::test_basis::TestBasis;
use crate::structures::automaton::{Automaton, State};
use crate::structures::observation_tree::Input;
use crate::structures::separating_word::SeparatingWordFinder;

/// The maximum number of hypothesis states paired with one reference state. More find more
/// conflicts but take more time and memory.
const MAX_PAIRS_PER_REFERENCE_STATE: usize = 4;

/// A state of the product of the hypothesis and the reference.
#[derive(Clone, Copy)]
struct ProductState {
    hypothesis_state: State,
    reference_state: State,
    /// The index of the parent pair, and the input from it.
    previous: (usize, Input),
}

pub(super) struct ReferenceTestGenerator<'g> {
    basis: &'g TestBasis<'g>,
    reference: &'g Automaton,
    pairs: Vec<ProductState>,
    /// The indices of two pairs with the same hypothesis state.
    conflicts: Vec<[usize; 2]>,
    separating_word_finder: SeparatingWordFinder,
}

impl<'g> ReferenceTestGenerator<'g> {
    /// Explores the product of both machines breadth first, with at most
    /// [`MAX_PAIRS_PER_REFERENCE_STATE`] pairs per reference state.
    pub(super) fn new(basis: &'g TestBasis<'g>, reference: &'g Automaton) -> Self {
        let mut pairs = vec![ProductState {
            hypothesis_state: 0,
            reference_state: 0,
            previous: (0, 0),
        }];
        let mut visited: HashSet<_> = HashSet::from([(0, 0)]);
        let mut pair_counts = vec![0; reference.get_state_count()];
        let mut first_pair = vec![None; basis.machine.get_state_count()];
        let (mut conflicts, mut index) = (Vec::new(), 0);
        while let Some(&pair) = pairs.get(index) {
            match first_pair[pair.hypothesis_state] {
                Some(first_pair) => conflicts.push([first_pair, index]),
                None => first_pair[pair.hypothesis_state] = Some(index),
            }
            for input in 0..reference.get_input_count() {
                let (hypothesis_state, reference_state) = (
                    basis.machine.get_transition(pair.hypothesis_state, input).0,
                    reference.get_transition(pair.reference_state, input).0,
                );
                if pair_counts[reference_state] < MAX_PAIRS_PER_REFERENCE_STATE
                    && visited.insert((hypothesis_state, reference_state))
                {
                    pair_counts[reference_state] += 1;
                    pairs.push(ProductState {
                        hypothesis_state,
                        reference_state,
                        previous: (index, input),
                    });
                }
            }
            index += 1;
        }
        Self {
            basis,
            reference,
            pairs,
            conflicts,
            separating_word_finder: SeparatingWordFinder::default(),
        }
    }

    /// Generates the access sequence of a random conflict, followed by a word that separates its
    /// two reference states.
    pub(super) fn generate_test(&mut self, rng: &mut impl Rng) -> Option<Vec<Input>> {
        let conflict = *self.conflicts.choose(rng)?;
        let mut word = self.reconstruct_word(conflict[usize::from(rng.random_ratio(3, 4))]);
        let mut states = conflict.map(|index| self.pairs[index].reference_state);
        while rng.random_bool(0.7) {
            let input = rng.random_range(0..self.reference.get_input_count());
            word.push(input);
            states = states.map(|state| self.reference.get_transition(state, input).0);
        }
        word.extend(
            self.separating_word_finder
                .find_shortest((self.reference, states[0]), (self.reference, states[1]))?,
        );
        let suffixes = self
            .basis
            .get_state_identifiers(self.basis.machine.run_word(0, &word));
        word.extend(self.basis.iter_suffix_inputs(*suffixes.choose(rng)?));
        Some(word)
    }

    fn reconstruct_word(&self, mut index: usize) -> Vec<Input> {
        let mut word = Vec::new();
        while index > 0 {
            let input;
            (index, input) = self.pairs[index].previous;
            word.push(input);
        }
        word.reverse();
        word
    }
}
