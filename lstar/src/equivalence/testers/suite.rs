//! The W and Wp methods: finite test suites that are complete up to a bound on extra states.

use super::test_basis::{SuffixId, TestBasis};
use crate::structures::observation_tree::Input;

/// An iterator over the tests of a suite, each an access sequence, an infix and a separating word.
///
/// The infixes are all words of up to `extra_states + 1` inputs, the shortest first. The W method
/// appends every separating word to each. Wp appends to the longest infixes only the identifiers of
/// the state reached.
pub(super) struct TestSuite<'g> {
    pub(super) basis: &'g TestBasis<'g>,
    pub(super) extra_states: usize,
    is_wp: bool,
    infix: Vec<Input>,
    /// The index of the next state in `basis.reachable_states`.
    state_index: usize,
    prefix: Vec<Input>,
    suffixes: Vec<SuffixId>,
}

impl<'g> TestSuite<'g> {
    pub(super) fn new_w(basis: &'g TestBasis<'g>, extra_states: usize) -> Self {
        let (infix, prefix, suffixes) = (Vec::new(), Vec::new(), Vec::new());
        Self {
            basis,
            extra_states,
            is_wp: false,
            infix,
            state_index: 0,
            prefix,
            suffixes,
        }
    }

    pub(super) fn new_wp(basis: &'g TestBasis<'g>, extra_states: usize) -> Self {
        Self {
            is_wp: true,
            ..Self::new_w(basis, extra_states)
        }
    }

    /// The approximate cost of the Wp suite, in symbols and resets.
    pub(super) fn estimate_wp_cost(basis: &TestBasis<'_>, extra_states: usize) -> f64 {
        let state_count = basis.reachable_states.len() as f64;
        let mean_depth = basis
            .reachable_states
            .iter()
            .map(|&state| basis.depth[state])
            .sum::<usize>() as f64
            / state_count;
        // A sample of states is sufficient, and keeps the time linear when the splitting tree is
        // deep.
        let sample = basis
            .reachable_states
            .iter()
            .step_by(basis.reachable_states.len().div_ceil(64));
        let identifier_count: Vec<_> = sample
            .map(|&state| basis.get_state_identifiers(state).len())
            .collect();
        let identifier_count =
            identifier_count.iter().sum::<usize>() as f64 / identifier_count.len() as f64;
        let input_count = basis.machine.get_input_count() as f64;
        let test_count = state_count
            * input_count.powi(extra_states as i32)
            * (basis.get_characterization_set().len() as f64 + input_count * identifier_count);
        test_count * (mean_depth + extra_states as f64 + 4.0)
    }

    /// The approximate cost of this suite. For the W method it is a lower bound.
    pub(super) fn estimate_cost(&self) -> f64 {
        Self::estimate_wp_cost(self.basis, self.extra_states)
    }

    /// Advances to the next infix in shortlex order.
    fn advance_infix(&mut self) {
        let input_count = self.basis.machine.get_input_count();
        let incremented_index = self
            .infix
            .iter()
            .rposition(|&input| input + 1 < input_count);
        match incremented_index {
            Some(index) => self.infix[index] += 1,
            None => self.infix.push(0),
        }
        self.infix[incremented_index.map_or(0, |index| index + 1)..].fill(0);
        self.state_index = 0;
    }
}

impl Iterator for TestSuite<'_> {
    type Item = Vec<Input>;

    fn next(&mut self) -> Option<Vec<Input>> {
        if self.suffixes.is_empty() {
            if self.state_index == self.basis.reachable_states.len() {
                self.advance_infix();
            }
            if self.infix.len() > self.extra_states.saturating_add(1) {
                return None;
            }
            let state = self.basis.reachable_states[self.state_index];
            self.state_index += 1;
            self.prefix.clear();
            self.basis.push_access_sequence(state, &mut self.prefix);
            self.prefix.extend(&self.infix);
            self.suffixes = match self.is_wp && self.infix.len() > self.extra_states {
                true => self
                    .basis
                    .get_state_identifiers(self.basis.machine.run_word(state, &self.infix)),
                false => self.basis.get_characterization_set().collect(),
            };
            // Later suffixes are longer, and run first since their queries may cache the shorter
            // ones.
            self.suffixes.sort_unstable();
        }
        let suffix = self.basis.iter_suffix_inputs(self.suffixes.pop()?);
        Some(self.prefix.iter().copied().chain(suffix).collect())
    }
}
