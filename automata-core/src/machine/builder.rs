//! Assembling a machine from states and transitions in any order.

use crate::{Alphabet, Kind, Machine, StateId, Symbol, Transition};

/// An error from [`MachineBuilder::build`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum BuildError {
    /// There is no start state.
    #[error("a machine needs at least one state")]
    NoStates,
    /// A state or symbol was used that was never added.
    #[error("a state, input or output is used but was never added")]
    Undeclared,
    /// Two different transitions have the same source state and input.
    #[error("transitions {first} and {second} leave one state on the same input")]
    Nondeterministic {
        /// The insertion index of the earlier transition.
        first: usize,
        /// The insertion index of the later transition.
        second: usize,
    },
    /// The number of states or transitions exceeds [`Machine::MAX_SIZE`].
    #[error(
        "a machine may have at most {} states or transitions",
        Machine::MAX_SIZE
    )]
    TooLarge,
}

/// Collects states and transitions, and validates them once. The first state is the start state.
///
/// ```
/// use automata_core::{Alphabet, MachineBuilder, Symbol};
///
/// let mut builder = MachineBuilder::new_dfa(Alphabet::from_iter(["a"]));
/// let even = builder.add_state(Symbol::ACCEPT);
/// let odd = builder.add_state(Symbol::REJECT);
/// builder.add_transition(even, Symbol(0), odd, Symbol::default());
/// builder.add_transition(odd, Symbol(0), even, Symbol::default());
/// assert!(builder.build()?.accepts(["a", "a"]));
/// # Ok::<(), automata_core::BuildError>(())
/// ```
#[derive(Clone, Debug)]
pub struct MachineBuilder {
    kind: Kind,
    /// The names of the inputs, which may grow until the machine is built.
    pub inputs: Alphabet,
    /// The names of the outputs, which may also grow. A DFA ignores them.
    pub outputs: Alphabet,
    state_outputs: Vec<Symbol>,
    transitions: Vec<(StateId, Transition)>,
}

impl MachineBuilder {
    /// Creates a builder for a machine of the given `kind`.
    pub fn new(kind: Kind, inputs: Alphabet, outputs: Alphabet) -> MachineBuilder {
        MachineBuilder {
            kind,
            inputs,
            outputs,
            state_outputs: Vec::new(),
            transitions: Vec::new(),
        }
    }

    /// Creates a builder for a DFA.
    pub fn new_dfa(inputs: Alphabet) -> MachineBuilder {
        MachineBuilder::new(Kind::Dfa, inputs, Alphabet::new_dfa_outputs())
    }

    /// Adds the next state. A Mealy machine ignores `output`.
    pub fn add_state(&mut self, output: Symbol) -> StateId {
        let has_output = self.kind != Kind::Mealy;
        self.state_outputs
            .push(if has_output { output } else { Symbol(0) });
        StateId(self.state_outputs.len() as u32 - 1)
    }

    /// Adds a transition, whose states may be added later. Only a Mealy machine reads `output`.
    pub fn add_transition(
        &mut self,
        source: StateId,
        input: Symbol,
        target: StateId,
        output: Symbol,
    ) {
        let transition = Transition {
            input,
            output,
            target,
        };
        self.transitions.push((source, transition));
    }

    /// Builds the machine, with states and symbols numbered in insertion order. Identical
    /// transitions are deduplicated.
    pub fn build(mut self) -> Result<Machine, BuildError> {
        if self.kind == Kind::Dfa {
            self.outputs = Alphabet::new_dfa_outputs();
        }
        self.validate_tables()?;
        if self.kind != Kind::Mealy {
            for (_, transition) in &mut self.transitions {
                transition.output = self.state_outputs[transition.target.as_index()];
            }
        }
        let mut order: Vec<u32> = (0..self.transitions.len() as u32).collect();
        let key = |index: u32| {
            let (source, transition) = self.transitions[index as usize];
            u64::from(source.0) << u32::BITS | u64::from(transition.input.0)
        };
        // Transitions are usually added state by state, so the first sort takes linear time.
        let get_source = |index: u32| self.transitions[index as usize].0.0;
        order.sort_by_key(|&index| get_source(index));
        for row in order.chunk_by_mut(|&a, &b| get_source(a) == get_source(b)) {
            row.sort_by_key(|&index| key(index));
        }

        let mut row_starts = vec![0; self.state_outputs.len() + 1];
        let mut transitions = Vec::with_capacity(order.len());
        for same_key in order.chunk_by(|&a, &b| key(a) == key(b)) {
            let first = same_key[0] as usize;
            let (source, transition) = self.transitions[first];
            let mut others = same_key[1..].iter().map(|&index| index as usize);
            if let Some(second) = others.find(|&index| self.transitions[index].1 != transition) {
                return Err(BuildError::Nondeterministic { first, second });
            }
            row_starts[source.as_index() + 1] += 1;
            transitions.push(transition);
        }
        for state in 1..row_starts.len() {
            row_starts[state] += row_starts[state - 1];
        }
        Ok(Machine {
            kind: self.kind,
            inputs: self.inputs,
            outputs: self.outputs,
            state_outputs: self.state_outputs,
            row_starts,
            transitions,
        })
    }

    fn validate_tables(&self) -> Result<(), BuildError> {
        let state_count = self.state_outputs.len();
        if state_count == 0 {
            return Err(BuildError::NoStates);
        }
        if state_count.max(self.transitions.len()) > Machine::MAX_SIZE {
            return Err(BuildError::TooLarge);
        }
        let is_output = |symbol: Symbol| symbol.as_index() < self.outputs.len();
        let is_mealy = self.kind == Kind::Mealy;
        let states_are_valid = is_mealy || self.state_outputs.iter().copied().all(is_output);
        let transitions_are_valid = self.transitions.iter().all(|(source, transition)| {
            source.as_index().max(transition.target.as_index()) < state_count
                && transition.input.as_index() < self.inputs.len()
                && (!is_mealy || is_output(transition.output))
        });
        if states_are_valid && transitions_are_valid {
            Ok(())
        } else {
            Err(BuildError::Undeclared)
        }
    }
}
