//! Minimisation in O(m log n) for m transitions, whatever the size of the alphabet.
//!
//! States and transitions are refined against each other, as Valmari and Lehtinen describe for
//! partial automata.

use super::partition::Partition;
use super::signatures;
use crate::{Kind, Machine, StateId};

/// The transitions of a machine, indexed by target state.
struct ReverseIndex {
    sources: Vec<u32>,
    starts: Vec<u32>,
    incoming: Vec<u32>,
}

impl ReverseIndex {
    fn new(machine: &Machine) -> ReverseIndex {
        let mut starts = vec![0; machine.state_count() + 1];
        for transition in &machine.transitions {
            starts[transition.target.as_index()] += 1;
        }
        for state in 1..starts.len() {
            starts[state] += starts[state - 1];
        }
        let mut incoming = vec![0; machine.get_transition_count()];
        for (index, transition) in (0..).zip(&machine.transitions) {
            starts[transition.target.as_index()] -= 1;
            incoming[starts[transition.target.as_index()] as usize] = index;
        }
        ReverseIndex {
            sources: machine.iter_transitions().map(|(from, _)| from.0).collect(),
            starts,
            incoming,
        }
    }

    fn iter_incoming(&self, state: u32) -> impl Iterator<Item = u32> {
        let (start, end) = (self.starts[state as usize], self.starts[state as usize + 1]);
        self.incoming[start as usize..end as usize].iter().copied()
    }

    fn compute_live_states(&self, machine: &Machine) -> Vec<bool> {
        let mut live: Vec<bool> = machine
            .iter_states()
            .map(|s| machine.is_accepting(s))
            .collect();
        let mut stack: Vec<u32> = (0..live.len() as u32).collect();
        stack.retain(|&state| live[state as usize]);
        while let Some(state) = stack.pop() {
            for index in self.iter_incoming(state) {
                let source = self.sources[index as usize];
                if !std::mem::replace(&mut live[source as usize], true) {
                    stack.push(source);
                }
            }
        }
        live
    }
}

impl Machine {
    /// For each state, whether some continuation from it is accepted.
    pub fn compute_live_states(&self) -> Vec<bool> {
        if self.kind != Kind::Dfa {
            return vec![true; self.state_count()];
        }
        ReverseIndex::new(self).compute_live_states(self)
    }

    /// Returns the minimal equivalent machine, in [canonical](Machine::to_canonical) form.
    ///
    /// A complete DFA stays complete, so it keeps one rejecting sink if it needs one. A partial DFA
    /// loses every state from which no word is accepted, since a missing transition is equivalent.
    pub fn minimized(&self) -> Machine {
        let is_retained = if self.kind == Kind::Dfa && !self.is_complete() {
            self.compute_live_states()
        } else {
            vec![true; self.state_count()]
        };
        let representatives =
            signatures::find_representatives(self, &is_retained).unwrap_or_else(|| {
                let classes = self.compute_equivalence_classes(&is_retained);
                let mut class_representatives = vec![None; classes.get_block_count()];
                let get_representative = |state: StateId| {
                    *class_representatives[classes.get_block_index(state.0)].get_or_insert(state)
                };
                self.iter_states().map(get_representative).collect()
            });
        self.renumber_states(|state| {
            is_retained[state.as_index()].then(|| representatives[state.as_index()])
        })
        .0
    }

    fn compute_equivalence_classes(&self, is_retained: &[bool]) -> Partition {
        let reverse_index = ReverseIndex::new(self);
        let states = self.iter_states().map(|state| state.0).collect();
        let mut classes = Partition::new(states, self.state_count(), |state| {
            u64::from(self.state_outputs[state as usize].0)
        });
        let mut transition_indices: Vec<u32> = (0..self.get_transition_count() as u32).collect();
        transition_indices
            .retain(|&index| is_retained[self.transitions[index as usize].target.as_index()]);
        let mut transition_blocks =
            Partition::new(transition_indices, self.get_transition_count(), |index| {
                let transition = self.transitions[index as usize];
                u64::from(transition.input.0) << 32 | u64::from(transition.output.0)
            });

        // Splitting by all classes but one also splits by that one.
        let (mut next_class, mut next_transition_block) = (1, 0);
        while next_transition_block < transition_blocks.get_block_count()
            && classes.get_block_count() < self.state_count()
        {
            let transition_block = transition_blocks.get_members(next_transition_block).iter();
            classes
                .split_blocks(transition_block.map(|&index| reverse_index.sources[index as usize]));
            next_transition_block += 1;
            while next_class < classes.get_block_count() {
                let class = classes.get_members(next_class).iter();
                let targets = class.filter(|&&state| is_retained[state as usize]);
                transition_blocks
                    .split_blocks(targets.flat_map(|&state| reverse_index.iter_incoming(state)));
                next_class += 1;
            }
        }
        classes
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use crate::machine::signatures;
    use crate::{Alphabet, MachineBuilder, StateId, Symbol};

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        /// Small machines are minimised by signature hashing, so the brute-force tests never reach
        /// partition refinement.
        #[test]
        fn partition_refinement_matches_signature_hashing(
            rows in prop::collection::vec((0..2u32, [prop::option::of(0..8u32), prop::option::of(0..8u32)]), 8)
        ) {
            let mut builder = MachineBuilder::new_dfa(Alphabet::from_iter(["a", "b"]));
            for (output, targets) in rows {
                let state = builder.add_state(Symbol(output));
                for (input, target) in (0..).zip(targets).filter_map(|(i, t)| Some((i, t?))) {
                    builder.add_transition(state, Symbol(input), StateId(target), Symbol(0));
                }
            }
            let machine = builder.build().unwrap();
            let is_retained = machine.compute_live_states();
            let representatives = signatures::find_representatives(&machine, &is_retained).unwrap();
            let classes = machine.compute_equivalence_classes(&is_retained);
            for (a, b) in (0..8).flat_map(|a| (0..8).map(move |b| (a, b))) {
                let same_class = classes.get_block_index(a) == classes.get_block_index(b);
                prop_assert_eq!(same_class, representatives[a as usize] == representatives[b as usize]);
            }
        }
    }
}
