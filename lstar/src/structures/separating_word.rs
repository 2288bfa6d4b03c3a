//! Shortest words that distinguish two states.

use super::automaton::{Automaton, State};
use super::observation_tree::Input;

/// Finds shortest separating words, by Hopcroft and Karp's test run breadth first.
///
/// Unlike the comparison of two machines in `automata_core`, it starts from any two states, and its time is
/// proportional to the pairs visited, not to the size of the machines, so it can be called once per
/// state.
#[derive(Default)]
pub(crate) struct SeparatingWordFinder {
    /// A union-find forest over the states of both machines.
    parents: Vec<u32>,
    /// Pairs of states, each with the index of its parent pair and the input from that pair.
    pairs: Vec<[u32; 4]>,
    /// The entries of `parents` that this search has changed, with their old values.
    undo_log: Vec<(u32, u32)>,
}

impl SeparatingWordFinder {
    /// Returns the shortest word, and among those the first, that gives different outputs from the
    /// two states.
    ///
    /// States found to be equivalent stay united, so after a result of `None` later calls must pass
    /// the same machines.
    pub(crate) fn find_shortest(
        &mut self,
        left: (&Automaton, State),
        right: (&Automaton, State),
    ) -> Option<Vec<Input>> {
        let ((left, left_state), (right, right_state)) = (left, right);
        if left.get_state_output(left_state) != right.get_state_output(right_state) {
            return Some(Vec::new());
        }
        let offset = if std::ptr::eq(left, right) {
            0
        } else {
            left.get_state_count()
        };
        self.parents
            .extend(self.parents.len() as u32..(offset + right.get_state_count()) as u32);
        self.undo_log.clear();
        self.pairs.clear();
        if self.union_sets(left_state, offset + right_state) {
            self.pairs
                .push([left_state as u32, right_state as u32, 0, 0]);
        }
        let mut index = 0;
        while let Some(&[left_state, right_state, ..]) = self.pairs.get(index) {
            for input in 0..left.get_input_count() {
                let (left_state, left_output) = left.get_transition(left_state as State, input);
                let (right_state, right_output) = right.get_transition(right_state as State, input);
                if left_output != right_output {
                    self.undo_log
                        .iter()
                        .rev()
                        .for_each(|&(state, old_parent)| self.parents[state as usize] = old_parent);
                    return Some(self.reconstruct_word(index, input));
                }
                if self.union_sets(left_state, offset + right_state) {
                    self.pairs.push([
                        left_state as u32,
                        right_state as u32,
                        index as u32,
                        input as u32,
                    ]);
                }
            }
            index += 1;
        }
        None
    }

    fn reconstruct_word(&self, mut index: usize, last_input: Input) -> Vec<Input> {
        let mut word = vec![last_input];
        while index > 0 {
            let [_, _, previous, input] = self.pairs[index];
            word.push(input as Input);
            index = previous as usize;
        }
        word.reverse();
        word
    }

    fn set_parent(&mut self, state: u32, parent: u32) {
        self.undo_log.push((
            state,
            std::mem::replace(&mut self.parents[state as usize], parent),
        ));
    }

    fn find_root(&mut self, state: usize) -> u32 {
        let mut state = state as u32;
        loop {
            let parent = self.parents[state as usize];
            let grandparent = self.parents[parent as usize];
            if parent == grandparent {
                return parent;
            }
            self.set_parent(state, grandparent);
            state = grandparent;
        }
    }

    /// Unites two sets. Returns `false` if they were already the same set.
    fn union_sets(&mut self, first: usize, second: usize) -> bool {
        let (first, second) = (self.find_root(first), self.find_root(second));
        if first != second {
            self.set_parent(second, first);
        }
        first != second
    }
}
