//! The dense transition table that stores hypotheses and simulated models.
//!
//! A [`Machine`] is sparse, named and immutable. A hypothesis is complete, and is updated one
//! transition at a time.

use automata_core::{Alphabet, Kind, Machine, MachineBuilder, StateId, Symbol};

use crate::Error;
use crate::limits::MAX_TRANSITIONS;
use crate::structures::observation_tree::{Input, Node, ObservationTree, Output, UNKNOWN_OUTPUT};

/// A state index. The start state is 0.
pub(crate) type State = usize;
/// A transition index: `state * input_count + input`.
pub(crate) type Edge = usize;

/// The output of a Mealy or Moore model on a missing transition and on every input after it.
///
/// Transitions with this output are omitted from a learned machine, so a partial model is learned
/// as the same partial machine.
pub const NO_TRANSITION: &str = "(no transition)";

#[derive(Clone, Copy)]
struct TransitionEntry {
    target: u32,
    output: Output,
}

/// A machine of any kind. As in the observation tree, a transition of a DFA or a Moore machine
/// carries its target's output, and every state of a Mealy machine has the state output 0.
#[derive(Clone)]
pub(crate) struct Automaton {
    input_count: usize,
    state_outputs: Vec<Output>,
    transitions: Vec<TransitionEntry>,
}

impl Automaton {
    pub(crate) fn new(input_count: usize) -> Self {
        Self {
            input_count,
            state_outputs: Vec::new(),
            transitions: Vec::new(),
        }
    }

    /// Converts `machine` to a table over `inputs`, adding a sink state for its missing
    /// transitions.
    pub(crate) fn from_machine(
        machine: &Machine,
        inputs: &Alphabet,
        outputs: &mut Alphabet,
    ) -> Result<Self, Error> {
        let input_map = inputs.build_symbol_map(machine.get_inputs());
        let output_map = machine.get_outputs().intern_into(outputs);
        let missing_output = match machine.get_kind() {
            Kind::Dfa => Symbol::REJECT.0,
            _ => outputs.intern_name(NO_TRANSITION).0,
        };
        let sink = machine.state_count();
        let mut automaton = Self::new(inputs.len());
        if sink.saturating_mul(inputs.len()) > MAX_TRANSITIONS {
            return Err(Error::TooLarge);
        }
        for state in machine.iter_states() {
            let state_output = machine
                .get_state_output(state)
                .map_or(0, |state_output| output_map[state_output.as_index()].0);
            automaton.state_outputs.push(state_output);
            automaton.transitions.extend(input_map.iter().map(|input| {
                match input.and_then(|input| machine.get_transition(state, input)) {
                    Some(transition) => TransitionEntry {
                        target: transition.target.0,
                        output: output_map[transition.output.as_index()].0,
                    },
                    None => TransitionEntry {
                        target: sink as u32,
                        output: missing_output,
                    },
                }
            }));
        }
        if automaton
            .transitions
            .iter()
            .any(|entry| entry.target as usize == sink)
        {
            automaton
                .state_outputs
                .push(if machine.get_kind() == Kind::Mealy {
                    0
                } else {
                    missing_output
                });
            let sink_loop = TransitionEntry {
                target: sink as u32,
                output: missing_output,
            };
            automaton
                .transitions
                .resize((sink + 1) * inputs.len(), sink_loop);
        }
        Ok(automaton)
    }

    /// Converts to a machine with the same state numbering, omitting transitions whose output is
    /// unknown or [`NO_TRANSITION`].
    pub(crate) fn to_machine(
        &self,
        kind: Kind,
        inputs: &Alphabet,
        outputs: &Alphabet,
    ) -> Result<Machine, Error> {
        let missing_output = outputs
            .get_symbol(NO_TRANSITION)
            .map_or(UNKNOWN_OUTPUT, |symbol| symbol.0);
        let mut builder = MachineBuilder::new(kind, inputs.clone(), outputs.clone());
        for (state, &state_output) in self.state_outputs.iter().enumerate() {
            let from = builder.add_state(Symbol(state_output));
            for (input, entry) in inputs
                .iter_symbols()
                .zip(&self.transitions[self.get_edge(state, 0)..])
            {
                if entry.output != UNKNOWN_OUTPUT && entry.output != missing_output {
                    builder.add_transition(
                        from,
                        input,
                        StateId(entry.target),
                        Symbol(entry.output),
                    );
                }
            }
        }
        builder.build().map_err(|_| Error::TooLarge)
    }

    #[inline]
    pub(crate) fn get_input_count(&self) -> usize {
        self.input_count
    }

    #[inline]
    pub(crate) fn get_state_count(&self) -> usize {
        self.state_outputs.len()
    }

    pub(crate) fn get_edge_count(&self) -> usize {
        self.transitions.len()
    }

    #[inline]
    pub(crate) fn get_edge(&self, state: State, input: Input) -> Edge {
        state * self.input_count + input
    }

    /// The source state and the input of `edge`.
    #[inline]
    pub(crate) fn get_source_and_input(&self, edge: Edge) -> (State, Input) {
        (edge / self.input_count, edge % self.input_count)
    }

    #[inline]
    pub(crate) fn get_state_output(&self, state: State) -> Output {
        self.state_outputs[state]
    }

    #[inline]
    pub(crate) fn get_target(&self, edge: Edge) -> State {
        self.transitions[edge].target as State
    }

    #[inline]
    pub(crate) fn get_output(&self, edge: Edge) -> Output {
        self.transitions[edge].output
    }

    #[inline]
    pub(crate) fn is_known(&self, edge: Edge) -> bool {
        self.get_output(edge) != UNKNOWN_OUTPUT
    }

    #[inline]
    pub(crate) fn get_transition(&self, state: State, input: Input) -> (State, Output) {
        let entry = self.transitions[self.get_edge(state, input)];
        (entry.target as State, entry.output)
    }

    /// The state that `word` leads to from `state`.
    pub(crate) fn run_word(&self, state: State, word: &[Input]) -> State {
        word.iter()
            .fold(state, |state, &input| self.get_transition(state, input).0)
    }

    /// The state output of `state`, followed by the outputs along `word` from there.
    pub(crate) fn iter_outputs(
        &self,
        state: State,
        word: &[Input],
    ) -> impl Iterator<Item = Output> {
        let transition_outputs = word.iter().scan(state, |state, &input| {
            let output;
            (*state, output) = self.get_transition(*state, input);
            Some(output)
        });
        std::iter::once(self.get_state_output(state)).chain(transition_outputs)
    }

    /// A shortest word in `tree` on which this automaton is wrong.
    pub(crate) fn find_contradiction(&self, tree: &ObservationTree) -> Option<Vec<Input>> {
        if tree.get_output(Node::ROOT) != self.get_state_output(0) {
            return Some(Vec::new());
        }
        let (mut shortest, mut max_length, mut word) = (None, usize::MAX, Vec::new());
        // Each entry is a node that has not been compared, its input, and its parent's state and depth.
        let mut stack = Vec::new();
        stack.extend(
            tree.iter_children(Node::ROOT)
                .map(|(input, child)| (child, input, 0, 0)),
        );
        while let Some((mut node, mut input, mut state, depth)) = stack.pop() {
            word.truncate(depth);
            // Most nodes have one child, which is followed without the stack.
            while word.len() < max_length {
                word.push(input);
                let predicted;
                (state, predicted) = self.get_transition(state, input);
                if tree.get_output(node) != predicted {
                    (shortest, max_length) = (Some(word.clone()), word.len());
                } else if let Some(only_child) = tree.get_only_child(node) {
                    (input, node) = only_child;
                } else {
                    for (input, child) in tree.iter_children(node) {
                        stack.push((child, input, state, word.len()));
                    }
                    break;
                }
            }
        }
        shortest
    }

    /// Adds a state whose transitions are unknown. Until they are set, they are self-loops.
    pub(crate) fn add_state(&mut self, state_output: Output) -> Result<State, Error> {
        if self.transitions.len() + self.input_count > MAX_TRANSITIONS {
            return Err(Error::TooLarge);
        }
        let unknown = TransitionEntry {
            target: self.get_state_count() as u32,
            output: UNKNOWN_OUTPUT,
        };
        self.transitions
            .resize(self.transitions.len() + self.input_count, unknown);
        self.state_outputs.push(state_output);
        Ok(self.get_state_count() - 1)
    }

    pub(crate) fn set_transition(&mut self, edge: Edge, target: State, output: Output) {
        self.transitions[edge] = TransitionEntry {
            target: target as u32,
            output,
        };
    }
}
