//! Sampling the responses of a stochastic machine.

use super::machine::{StochasticMachine, StochasticTransition};
use crate::{StateId, Symbol};

/// Runs a machine, drawing each output from its distribution.
///
/// The random stream depends on the seed and on every input and reset so far. Simulators with one
/// seed therefore become independent as soon as they receive different requests.
#[derive(Clone, Debug)]
pub struct Simulator<'m> {
    machine: &'m StochasticMachine,
    state: Option<StateId>,
    random_bits: u64,
}

impl<'m> Simulator<'m> {
    /// Creates a simulator in the start state.
    pub fn new(machine: &'m StochasticMachine, seed: u64) -> Simulator<'m> {
        Simulator {
            machine,
            state: Some(StateId::START),
            random_bits: seed,
        }
    }

    /// Returns to the start state. The random stream continues.
    pub fn reset_state(&mut self) {
        self.state = Some(StateId::START);
        self.draw_uniform(u64::MAX);
    }

    /// Takes a random transition on `input`. After a missing transition, and until the next reset,
    /// the result is `None`.
    #[inline]
    pub fn apply_input(&mut self, input: Symbol) -> Option<&'m StochasticTransition> {
        let distribution = self.machine.get_distribution(self.state?, input);
        let mut remainder = self.draw_uniform(u64::from(input.0));
        let transition = distribution.iter().find(|transition| {
            remainder -= transition.probability;
            remainder < 0.0
        });
        let transition = transition.or(distribution.last());
        self.state = transition.map(|transition| transition.target);
        transition
    }

    /// Mixes `request` into the stream with the SplitMix64 function, and returns a number in
    /// `0.0..1.0`.
    fn draw_uniform(&mut self, request: u64) -> f64 {
        let mut bits =
            (self.random_bits ^ request.rotate_left(32)).wrapping_add(0x9e37_79b9_7f4a_7c15);
        bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        self.random_bits = bits ^ (bits >> 31);
        (self.random_bits >> 11) as f64 / (1_u64 << 53) as f64
    }
}
