//! The machine type shared by DFAs, Moore machines and Mealy machines.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Alphabet, Symbol};

/// The kind of a machine, which determines where its outputs are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// Each state accepts or rejects, and a missing transition rejects.
    Dfa,
    /// Each state has an output.
    Moore,
    /// Each transition has an output.
    Mealy,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Kind::Dfa => "DFA",
            Kind::Moore => "Moore machine",
            Kind::Mealy => "Mealy machine",
        })
    }
}

impl FromStr for Kind {
    type Err = String;

    fn from_str(name: &str) -> Result<Kind, String> {
        match name.to_ascii_lowercase().as_str() {
            "dfa" => Ok(Kind::Dfa),
            "moore" => Ok(Kind::Moore),
            "mealy" => Ok(Kind::Mealy),
            _ => Err("the kinds are dfa, moore and mealy".to_owned()),
        }
    }
}

/// A state of a [`Machine`]. It is displayed as `s0`, `s1`, ….
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StateId(pub u32);

impl StateId {
    /// The start state of every machine.
    pub const START: StateId = StateId(0);

    /// The state as an index into a table.
    #[inline]
    pub fn as_index(self) -> usize {
        self.0 as usize
    }
}

impl fmt::Display for StateId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "s{}", self.0)
    }
}

/// An outgoing transition of a state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Transition {
    /// The input that triggers the transition.
    pub input: Symbol,
    /// The output observed on taking the transition. In a DFA or a Moore machine this is the
    /// target's output, so one algorithm handles all three kinds.
    pub output: Symbol,
    /// The target state.
    pub target: StateId,
}

/// A deterministic, possibly partial DFA, Moore machine or Mealy machine.
///
/// Rows are sparse, so memory is proportional to the number of transitions, not to the alphabet
/// size. Create one with a [`MachineBuilder`](crate::MachineBuilder). `==` compares tables, so it
/// tests isomorphism only between [canonical](Machine::to_canonical) machines. Methods that take a
/// [`StateId`] panic if the machine has no such state.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Machine {
    pub(crate) kind: Kind,
    pub(crate) inputs: Alphabet,
    pub(crate) outputs: Alphabet,
    /// One for each state; all zero in a Mealy machine.
    pub(crate) state_outputs: Vec<Symbol>,
    /// The start index of each state's row in `transitions`, followed by the end index of the last
    /// row.
    pub(crate) row_starts: Vec<u32>,
    /// Sorted by input within a row.
    pub(crate) transitions: Vec<Transition>,
}

impl Machine {
    /// The maximum number of states, and of transitions, in a machine.
    pub const MAX_SIZE: usize = 1 << 30;

    /// Whether this is a DFA, a Moore machine or a Mealy machine.
    pub fn get_kind(&self) -> Kind {
        self.kind
    }

    /// The names of the inputs.
    pub fn get_inputs(&self) -> &Alphabet {
        &self.inputs
    }

    /// The names of the outputs; [`Alphabet::new_dfa_outputs`] for a DFA.
    pub fn get_outputs(&self) -> &Alphabet {
        &self.outputs
    }

    /// The number of states, which is at least one.
    pub fn state_count(&self) -> usize {
        self.state_outputs.len()
    }

    /// The number of transitions.
    pub fn get_transition_count(&self) -> usize {
        self.transitions.len()
    }

    /// Every state, the start first.
    pub fn iter_states(&self) -> impl ExactSizeIterator<Item = StateId> + Clone + use<> {
        (0..self.state_count() as u32).map(StateId)
    }

    /// Whether every state has a transition on every input.
    pub fn is_complete(&self) -> bool {
        self.transitions.len() == self.state_count() * self.inputs.len()
    }

    /// The output of `state`; `None` in a Mealy machine.
    #[inline]
    pub fn get_state_output(&self, state: StateId) -> Option<Symbol> {
        (self.kind != Kind::Mealy).then(|| self.state_outputs[state.as_index()])
    }

    /// Whether a trace may end in `state`. In Moore and Mealy machines it may end anywhere.
    #[inline]
    pub fn is_accepting(&self, state: StateId) -> bool {
        self.kind != Kind::Dfa || self.state_outputs[state.as_index()] == Symbol::ACCEPT
    }

    /// The transitions out of `state`, in the order of their inputs.
    #[inline]
    pub fn get_row(&self, state: StateId) -> &[Transition] {
        &self.transitions[self.get_row_range(state)]
    }

    /// The index range of the row of `state` in [`Machine::iter_transitions`].
    #[inline]
    pub fn get_row_range(&self, state: StateId) -> Range<usize> {
        self.row_starts[state.as_index()] as usize..self.row_starts[state.as_index() + 1] as usize
    }

    /// Every transition with its source state, in row order.
    pub fn iter_transitions(&self) -> impl Iterator<Item = (StateId, Transition)> + Clone {
        self.iter_states().flat_map(|state| {
            self.get_row(state)
                .iter()
                .map(move |&transition| (state, transition))
        })
    }

    /// The index in [`Machine::iter_transitions`] of the transition from `state` on `input`.
    #[inline]
    pub fn find_transition_index(&self, state: StateId, input: Symbol) -> Option<usize> {
        let range = self.get_row_range(state);
        let offset = if range.len() == self.inputs.len() {
            (input.as_index() < range.len()).then_some(input.as_index())
        } else {
            let row = &self.transitions[range.clone()];
            row.binary_search_by_key(&input, |transition| transition.input)
                .ok()
        };
        Some(range.start + offset?)
    }

    /// The transition out of `state` on `input`, if there is one.
    #[inline]
    pub fn get_transition(&self, state: StateId, input: Symbol) -> Option<Transition> {
        Some(self.transitions[self.find_transition_index(state, input)?])
    }

    /// The transitions that `word` takes from the start state, up to the first input without a
    /// transition.
    pub fn iter_path<S: AsRef<str>>(
        &self,
        word: impl IntoIterator<Item = S>,
    ) -> impl Iterator<Item = Transition> {
        word.into_iter().scan(StateId::START, |state, name| {
            let transition = self.get_transition(*state, self.inputs.get_symbol(name.as_ref())?)?;
            *state = transition.target;
            Some(transition)
        })
    }

    /// Whether `word` has a path from the start state that ends in an accepting state.
    pub fn accepts<S: AsRef<str>>(&self, word: impl IntoIterator<Item = S>) -> bool {
        word.into_iter()
            .try_fold(StateId::START, |state, name| {
                Some(
                    self.get_transition(state, self.inputs.get_symbol(name.as_ref())?)?
                        .target,
                )
            })
            .is_some_and(|state| self.is_accepting(state))
    }

    /// The names of the outputs along `word`, up to the first input without a transition.
    pub fn respond<S: AsRef<str>>(&self, word: impl IntoIterator<Item = S>) -> Vec<&str> {
        self.iter_path(word)
            .map(|transition| self.outputs.get_name(transition.output))
            .collect()
    }
}
