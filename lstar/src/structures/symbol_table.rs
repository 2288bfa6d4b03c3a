//! The mapping between names and the ids of inputs and outputs.

use std::sync::{Mutex, MutexGuard, PoisonError};

use automata_core::{Alphabet, Kind, Machine, Symbol};

use super::automaton::Automaton;
use super::observation_tree::{Input, Output};
use crate::Error;

/// The names of inputs and outputs. An output is interned when any instance first produces it, so
/// output ids depend on timing, and no decision may depend on their order.
pub(crate) struct SymbolTable {
    pub(crate) kind: Kind,
    /// Whether a word may have different outputs each time.
    pub(crate) is_stochastic: bool,
    pub(crate) inputs: Alphabet,
    outputs: Mutex<Alphabet>,
}

impl SymbolTable {
    pub(crate) fn new(kind: Kind, inputs: Alphabet) -> Self {
        let outputs = if kind == Kind::Dfa {
            Alphabet::new_dfa_outputs()
        } else {
            Alphabet::new()
        };
        Self {
            kind,
            is_stochastic: false,
            inputs,
            outputs: Mutex::new(outputs),
        }
    }

    pub(crate) fn lock_outputs(&self) -> MutexGuard<'_, Alphabet> {
        self.outputs.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn get_input_name(&self, input: Input) -> &str {
        self.inputs.get_name(Symbol(input as u32))
    }

    pub(crate) fn get_output_name(&self, output: Output) -> String {
        self.lock_outputs().get_name(Symbol(output)).to_owned()
    }

    pub(crate) fn resolve_word(&self, word: &[Input]) -> Vec<String> {
        word.iter()
            .map(|&input| self.get_input_name(input).to_owned())
            .collect()
    }

    pub(crate) fn parse_word(&self, word: &[String]) -> Result<Vec<Input>, Error> {
        let find_input = |name: &String| {
            self.inputs
                .get_symbol(name)
                .ok_or_else(|| Error::UnknownInput(name.clone()))
        };
        word.iter()
            .map(|name| find_input(name).map(Symbol::as_index))
            .collect()
    }

    /// Formats the outputs of a run, which begin with the start state's: every transition output
    /// for a Mealy machine, or else the last output.
    pub(crate) fn format_outputs(&self, outputs: &[Output]) -> String {
        let first_index = if self.kind == Kind::Mealy {
            1
        } else {
            outputs.len() - 1
        };
        let names: Vec<_> = outputs[first_index..]
            .iter()
            .map(|&output| self.get_output_name(output))
            .collect();
        names.join(" ")
    }

    pub(crate) fn convert_to_automaton(&self, machine: &Machine) -> Result<Automaton, Error> {
        if machine.get_kind() != self.kind {
            return Err(Error::KindMismatch {
                model: machine.get_kind(),
                system: self.kind,
            });
        }
        Automaton::from_machine(machine, &self.inputs, &mut self.lock_outputs())
    }

    pub(crate) fn convert_to_machine(&self, automaton: &Automaton) -> Result<Machine, Error> {
        automaton.to_machine(self.kind, &self.inputs, &self.lock_outputs())
    }
}
