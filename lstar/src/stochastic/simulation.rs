//! A stochastic model as a system.

use automata_core::stochastic::{Simulator, StochasticMachine};
use automata_core::{Kind, Symbol};

use crate::structures::automaton::NO_TRANSITION;
use crate::{Fault, System, Target};

struct SimulatedSystem<'m> {
    machine: &'m StochasticMachine,
    simulator: Simulator<'m>,
}

impl System for SimulatedSystem<'_> {
    fn reset(&mut self) -> Result<String, Fault> {
        self.simulator.reset_state();
        Ok(String::new())
    }

    fn step(&mut self, input: &str) -> Result<String, Fault> {
        let input = self.machine.get_inputs().get_symbol(input);
        let transition = self
            .simulator
            .apply_input(input.unwrap_or(Symbol(u32::MAX)));
        let outputs = self.machine.get_outputs();
        Ok((transition.map_or(NO_TRANSITION, |it| outputs.get_name(it.output))).to_owned())
    }
}

impl<'a> Target<'a> {
    /// A stochastic model as a black box, whose outputs are sampled by `seed`. After a missing
    /// transition, and until the next reset, it replies [`NO_TRANSITION`].
    pub fn from_stochastic_model(machine: &'a StochasticMachine, seed: u64) -> Self {
        let simulator = Simulator::new(machine, seed);
        let system = SimulatedSystem { machine, simulator };
        Self::system(Kind::Mealy, machine.get_inputs().iter_names(), system)
    }
}
