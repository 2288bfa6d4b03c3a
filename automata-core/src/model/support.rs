//! The annotations with which a deterministic model represents a stochastic machine.

use crate::{Alphabet, Model, Symbol};

/// Marks a [`Model`] as the support of a stochastic machine: a Mealy machine with one input, named
/// `input / output`, for each pair that can occur. Checks, verification, suites and diagrams then
/// apply to the stochastic machine. The labels are not saved with the model.
#[derive(Clone, Debug, PartialEq)]
pub struct SupportLabels {
    /// The inputs of the stochastic machine.
    pub inputs: Alphabet,
    /// For each input of the support, its symbols in `inputs` and in the support's outputs. Sorted.
    pub pairs: Vec<(Symbol, Symbol)>,
    /// For each transition, the probability of its output given its source state and its input.
    pub probabilities: Vec<f64>,
}

impl SupportLabels {
    /// Returns `input / output`, with `'` appended until it is not one of `used_names`.
    pub(crate) fn build_pair_name(input: &str, output: &str, used_names: &Alphabet) -> String {
        let mut name = format!("{input} / {output}");
        while used_names.get_symbol(&name).is_some() {
            name.push('\'');
        }
        name
    }
}

impl Model {
    /// The inputs that the system receives. For a support they differ from those of the machine.
    pub fn get_system_inputs(&self) -> &Alphabet {
        (self.support.as_ref()).map_or(self.machine.get_inputs(), |support| &support.inputs)
    }

    /// Converts an input of the machine to a symbol of [`Self::get_system_inputs`].
    pub fn get_system_input(&self, input: Symbol) -> Symbol {
        (self.support.as_ref()).map_or(input, |support| support.pairs[input.as_index()].0)
    }

    /// The machine's input for a step of the system. Only a support reads `output`.
    pub fn find_step_input(&self, input: &str, output: Option<&str>) -> Option<Symbol> {
        let input = self.get_system_inputs().get_symbol(input)?;
        let Some(support) = &self.support else {
            return Some(input);
        };
        let output = self.machine.get_outputs().get_symbol(output?)?;
        let index = support.pairs.binary_search(&(input, output)).ok()?;
        Some(Symbol(index as u32))
    }
}
