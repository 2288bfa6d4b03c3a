//! Equivalence of two machines, with a shortest separating word.

use std::borrow::Cow;

use crate::{Alphabet, Kind, Machine, StateId, Symbol, Transition};

const END_OF_ROW: Symbol = Symbol(u32::MAX);

/// A shortest word on which two machines differ; among several, the first in byte order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    /// The names of the inputs.
    pub word: Vec<String>,
    /// The first machine's last output on the word (`0` or `1` for a DFA), or `None` where a Moore
    /// or Mealy machine has no such transition.
    pub left: Option<String>,
    /// The same for the second machine.
    pub right: Option<String>,
}

/// The error of comparing machines of different kinds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a {0} cannot be compared with a {1}")]
pub struct KindMismatch(pub Kind, pub Kind);

/// A machine whose symbols are mapped to sorted alphabets shared with another machine. The state
/// `None` is the implicit sink that missing transitions lead to.
struct AlignedMachine<'a> {
    machine: Cow<'a, Machine>,
    inputs: Vec<Symbol>,
    outputs: Vec<Symbol>,
}

impl<'a> AlignedMachine<'a> {
    fn new(
        machine: &'a Machine,
        inputs: &mut Alphabet,
        outputs: &mut Alphabet,
    ) -> AlignedMachine<'a> {
        // Rows sorted by the shared input order can be merged in one pass.
        let machine = if machine.inputs.is_sorted() {
            Cow::Borrowed(machine)
        } else {
            Cow::Owned(machine.to_canonical())
        };
        AlignedMachine {
            inputs: machine.inputs.intern_into(inputs),
            outputs: machine.outputs.intern_into(outputs),
            machine,
        }
    }

    fn get_row(&self, state: Option<StateId>) -> &[Transition] {
        state.map_or(&[], |state| self.machine.get_row(state))
    }

    fn get_start_output(&self) -> Option<Symbol> {
        Some(self.outputs[self.machine.get_state_output(StateId::START)?.as_index()])
    }

    #[inline]
    fn peek_input(&self, row: &[Transition]) -> Symbol {
        row.first().map_or(END_OF_ROW, |transition| {
            self.inputs[transition.input.as_index()]
        })
    }

    /// If `is_taken`, removes the first transition of `row` and returns its target and output.
    /// Otherwise returns those of a missing transition.
    #[inline]
    fn pop_transition(
        &self,
        row: &mut &[Transition],
        is_taken: bool,
    ) -> (Option<StateId>, Option<Symbol>) {
        match row.split_first() {
            Some((transition, rest)) if is_taken => {
                *row = rest;
                (
                    Some(transition.target),
                    Some(self.outputs[transition.output.as_index()]),
                )
            }
            _ => (
                None,
                (self.machine.kind == Kind::Dfa).then_some(Symbol::REJECT),
            ),
        }
    }
}

/// A pair of states that one word reaches: the word of `parent`, then `input`.
#[derive(Clone, Copy)]
struct StatePair {
    states: [Option<StateId>; 2],
    parent: usize,
    input: Symbol,
}

/// A union-find over the states of both machines. The states in a set must be equivalent if the
/// machines are.
struct UnionFind(Vec<u32>);

impl UnionFind {
    fn find_root(&mut self, mut element: u32) -> u32 {
        while self.0[element as usize] != element {
            let grandparent = self.0[self.0[element as usize] as usize];
            self.0[element as usize] = grandparent;
            element = grandparent;
        }
        element
    }

    /// Unites the sets of one state from each machine. Returns whether the sets were distinct.
    #[inline]
    fn union_states(&mut self, [left, right]: [Option<StateId>; 2]) -> bool {
        let left = left.map_or(0, |state| 2 * state.0 + 1);
        let right = right.map_or(0, |state| 2 * state.0 + 2);
        if self.0[left as usize] == self.0[right as usize] {
            return false;
        }
        let (left, right) = (self.find_root(left), self.find_root(right));
        self.0[left.max(right) as usize] = left.min(right);
        left != right
    }
}

impl Machine {
    /// Returns a shortest word on which the machines differ, or `None` if they are equivalent.
    /// Inputs and outputs are matched by name.
    ///
    /// This is Hopcroft and Karp's near-linear test. Run breadth-first, it skips only pairs that
    /// earlier pairs imply, so the separating word is still a shortest one.
    pub fn difference(&self, other: &Machine) -> Result<Option<Difference>, KindMismatch> {
        if self.kind != other.kind {
            return Err(KindMismatch(self.kind, other.kind));
        }
        let all_inputs: Alphabet = self
            .inputs
            .iter_names()
            .chain(other.inputs.iter_names())
            .collect();
        let (mut inputs, mut outputs) = (all_inputs.to_sorted(), Alphabet::new());
        let left = AlignedMachine::new(self, &mut inputs, &mut outputs);
        let right = AlignedMachine::new(other, &mut inputs, &mut outputs);
        let name = |output: Option<Symbol>| output.map(|o| outputs.get_name(o).to_owned());
        let witness = find_separating_word(&left, &right);
        Ok(witness.map(|(word, [left, right])| Difference {
            word: inputs.spell(&word),
            left: name(left),
            right: name(right),
        }))
    }
}

fn find_separating_word(
    left: &AlignedMachine,
    right: &AlignedMachine,
) -> Option<(Vec<Symbol>, [Option<Symbol>; 2])> {
    if left.get_start_output() != right.get_start_output() {
        return Some((
            Vec::new(),
            [left.get_start_output(), right.get_start_output()],
        ));
    }
    let max_state_count = left.machine.state_count().max(right.machine.state_count());
    let mut union_find = UnionFind((0..=2 * max_state_count as u32).collect());
    let mut pairs = vec![StatePair {
        states: [Some(StateId::START); 2],
        parent: 0,
        input: Symbol(0),
    }];
    union_find.union_states(pairs[0].states);
    let mut parent = 0;
    while let Some(&StatePair {
        states: [left_state, right_state],
        ..
    }) = pairs.get(parent)
    {
        let (mut left_row, mut right_row) = (left.get_row(left_state), right.get_row(right_state));
        while !(left_row.is_empty() && right_row.is_empty()) {
            let (left_input, right_input) =
                (left.peek_input(left_row), right.peek_input(right_row));
            let input = left_input.min(right_input);
            let (left_target, left_output) =
                left.pop_transition(&mut left_row, left_input == input);
            let (right_target, right_output) =
                right.pop_transition(&mut right_row, right_input == input);
            if left_output != right_output {
                return Some((
                    reconstruct_word(&pairs, parent, input),
                    [left_output, right_output],
                ));
            }
            let states = [left_target, right_target];
            if union_find.union_states(states) {
                pairs.push(StatePair {
                    states,
                    parent,
                    input,
                });
            }
        }
        parent += 1;
    }
    None
}

fn reconstruct_word(pairs: &[StatePair], mut pair: usize, last_input: Symbol) -> Vec<Symbol> {
    let mut word = vec![last_input];
    while pair != 0 {
        word.push(pairs[pair].input);
        pair = pairs[pair].parent;
    }
    word.reverse();
    word
}
