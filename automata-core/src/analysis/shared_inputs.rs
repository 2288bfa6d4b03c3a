//! Restriction of models to the inputs that they have in common.

use indexmap::IndexSet;

use crate::{Alphabet, Machine, MachineBuilder, Model, StateId, Symbol};

/// The error of comparing models that have no input in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the models have no input in common")]
#[non_exhaustive]
pub struct NoSharedInputs;

/// Returns the inputs that all `machines` have, in byte order.
pub fn find_shared_inputs(machines: &[&Machine]) -> Result<Alphabet, NoSharedInputs> {
    intersect_inputs(&Vec::from_iter(
        machines.iter().map(|machine| &machine.inputs),
    ))
}

/// Returns the names that all `alphabets` have, in byte order.
pub fn intersect_inputs(alphabets: &[&Alphabet]) -> Result<Alphabet, NoSharedInputs> {
    let names = alphabets.first().ok_or(NoSharedInputs)?.iter_names();
    let shared: Alphabet = names
        .filter(|name| alphabets.iter().all(|it| it.get_symbol(name).is_some()))
        .collect();
    if shared.is_empty() {
        return Err(NoSharedInputs);
    }
    Ok(shared.to_sorted())
}

impl Model {
    /// Returns the part of the model that words over `inputs` reach. Rules and state names are
    /// kept, and other metadata is dropped.
    pub fn restrict_inputs(&self, inputs: &Alphabet) -> Model {
        let (machine, inputs) = (&self.machine, inputs.to_sorted());
        let input_map = machine.inputs.build_symbol_map(&inputs);
        let mut builder = MachineBuilder::new(machine.kind, inputs, machine.outputs.clone());
        // Breadth-first order is the canonical order, so `states` also indexes the result.
        let mut states = IndexSet::from([StateId::START]);
        let mut index = 0;
        while let Some(&state) = states.get_index(index) {
            let source = builder.add_state(machine.get_state_output(state).unwrap_or(Symbol(0)));
            for step in machine.get_row(state) {
                if let Some(input) = input_map[step.input.as_index()] {
                    let target = StateId(states.insert_full(step.target).0 as u32);
                    builder.add_transition(source, input, target, step.output);
                }
            }
            index += 1;
        }
        let restricted = builder.build().expect("a part of a valid machine is valid");
        let mut model = Model::new(&restricted);
        model.rules.clone_from(&self.rules);
        let names = states.iter().map(|&state| self.get_state_name(state));
        model.state_names = names.map(String::from).collect();
        model
    }
}
