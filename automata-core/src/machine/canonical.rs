//! Canonical numbering, which makes equal machines equal byte for byte.

use crate::{Alphabet, Kind, Machine, StateId, Symbol, Transition};

const UNVISITED: StateId = StateId(u32::MAX);

impl Machine {
    /// Returns the same machine with its names in byte order and its states in breadth-first order.
    /// Unreachable states and unused outputs are removed.
    pub fn to_canonical(&self) -> Machine {
        self.renumber_states(Some).0
    }

    /// Returns the canonical machine in which each transition leads to `redirect(target)`, or is
    /// removed if that is `None`, and the old id of each new state.
    pub(crate) fn renumber_states(
        &self,
        redirect: impl Fn(StateId) -> Option<StateId>,
    ) -> (Machine, Vec<StateId>) {
        let mut inputs = self.inputs.to_sorted();
        let symbol_map = self.inputs.intern_into(&mut inputs);
        let inputs_are_sorted = self.inputs.is_sorted();
        let mut new_ids = vec![UNVISITED; self.state_count()];
        new_ids[0] = StateId::START;
        let mut old_ids = vec![StateId::START];
        let mut row_starts = vec![0];
        let mut transitions: Vec<Transition> = Vec::with_capacity(self.get_transition_count());
        let mut reordered: Vec<Transition> = Vec::new();
        while let Some(&state) = old_ids.get(row_starts.len() - 1) {
            let mut row = self.get_row(state);
            if !inputs_are_sorted {
                reordered.clear();
                reordered.extend(row.iter().map(|&transition| Transition {
                    input: symbol_map[transition.input.as_index()],
                    ..transition
                }));
                reordered.sort_unstable_by_key(|transition| transition.input);
                row = &reordered;
            }
            for &transition in row {
                let Some(target) = redirect(transition.target) else {
                    continue;
                };
                let new_id = &mut new_ids[target.as_index()];
                if *new_id == UNVISITED {
                    *new_id = StateId(old_ids.len() as u32);
                    old_ids.push(target);
                }
                transitions.push(Transition {
                    target: *new_id,
                    ..transition
                });
            }
            row_starts.push(transitions.len() as u32);
        }
        let state_outputs = old_ids.iter().map(|old| self.state_outputs[old.as_index()]);
        let mut machine = Machine {
            kind: self.kind,
            inputs,
            outputs: self.outputs.clone(),
            state_outputs: state_outputs.collect(),
            row_starts,
            transitions,
        };
        if self.kind != Kind::Dfa {
            machine.sort_used_outputs();
        }
        (machine, old_ids)
    }

    fn sort_used_outputs(&mut self) {
        let mut used = vec![false; self.outputs.len()];
        self.for_each_output(|output| used[output.as_index()] = true);
        let names = self.outputs.iter_names().zip(used);
        let used_outputs: Alphabet = names.filter(|(_, used)| *used).map(|(n, _)| n).collect();
        let sorted = used_outputs.to_sorted();
        if sorted == self.outputs {
            return;
        }
        let symbol_map = self.outputs.build_symbol_map(&sorted);
        self.for_each_output(|output| *output = symbol_map[output.as_index()].unwrap_or_default());
        self.outputs = sorted;
    }

    fn for_each_output(&mut self, mut visit: impl FnMut(&mut Symbol)) {
        if self.kind != Kind::Mealy {
            self.state_outputs.iter_mut().for_each(&mut visit);
        }
        for transition in &mut self.transitions {
            visit(&mut transition.output);
        }
    }
}
