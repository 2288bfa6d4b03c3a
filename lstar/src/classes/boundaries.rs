//! Boundary-value tests of the class learner.
//!
//! A validator of numbers or dates often rejects the few largest or smallest values, because they
//! overflow. No other test is likely to contain the extreme character at every position.

use super::table::ClassTable;
use super::tester::{Tester, Word};
use crate::error::QueryResult;
use crate::structures::observation_tree::Input;

impl Tester<'_, '_, '_> {
    /// Tests the first and the last accepted word, in alphabetical order, after each transition and
    /// after each deviation from the first and the last word of all. Each is also tested with its
    /// last input one step beyond the boundary.
    pub(super) fn test_boundary_words(&mut self) -> QueryResult<()> {
        let names = &self.words.oracle.names;
        let mut inputs: Word = (0..names.inputs.len()).collect();
        inputs.sort_by_key(|&input| names.get_input_name(input));
        let mut words = self.list_boundary_words(&inputs);
        inputs.reverse();
        words.extend(self.list_boundary_words(&inputs));
        self.run_tests(words, false).map(drop)
    }

    fn list_boundary_words(&self, ordered_inputs: &[Input]) -> Vec<Word> {
        let inputs = list_first_members(&self.learner.table, ordered_inputs);
        let boundary = self
            .complete_greedily(Vec::new(), &inputs)
            .unwrap_or_default();
        let deviations = (0..boundary.len()).flat_map(|length| {
            let prefix = &boundary[..length];
            inputs.iter().map(move |&input| [prefix, &[input]].concat())
        });
        let transitions = self.learner.access_sequences.iter().flat_map(|access| {
            inputs
                .iter()
                .map(move |&input| [access, &[input][..]].concat())
        });
        let mut words = Vec::new();
        for word in deviations
            .chain(transitions)
            .filter_map(|prefix| self.complete_greedily(prefix, &inputs))
        {
            if let Some((last, prefix)) = word.split_last()
                && let Some(&[beyond, _]) = ordered_inputs
                    .array_windows()
                    .find(|[_, input]| input == last)
            {
                words.push([prefix, &[beyond]].concat());
            }
            words.push(word);
        }
        words
    }

    /// Extends `word` by the first of `inputs` that keeps it live, until there is none or a state
    /// repeats, and then to an accepted word. Returns `None` if `word` is not live.
    fn complete_greedily(&self, mut word: Word, inputs: &[Input]) -> Option<Word> {
        let table = &self.learner.table;
        let mut state = table.run_word(&word);
        self.completions[state].as_ref()?;
        let mut is_visited = vec![false; table.get_state_count()];
        let is_live = |state, input| self.completions[table.get_target(state, input)].is_some();
        while !std::mem::replace(&mut is_visited[state], true)
            && let Some(&input) = inputs.iter().find(|&&input| is_live(state, input))
        {
            word.push(input);
            state = table.get_target(state, input);
        }
        word.extend(self.completions[state].as_ref()?);
        Some(word)
    }
}

/// The inputs of `ordered_inputs` that are the first of their class, in that order.
fn list_first_members(table: &ClassTable, ordered_inputs: &[Input]) -> Vec<Input> {
    let mut is_listed = vec![false; table.members.len()];
    let mut inputs = ordered_inputs.to_vec();
    inputs.retain(|&input| !std::mem::replace(&mut is_listed[table.classes[input]], true));
    inputs
}
