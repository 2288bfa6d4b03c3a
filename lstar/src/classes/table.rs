//! A DFA whose transitions are labelled with classes of inputs.

use std::collections::{BTreeSet, VecDeque};

use crate::Error;
use crate::structures::automaton::{Automaton, State};
use crate::structures::observation_tree::Input;

/// The index of a class of inputs that are assumed to be equivalent in every state.
pub(super) type Class = usize;

#[derive(Clone, Default)]
pub(super) struct ClassTable {
    /// The inputs of each class. The first is its representative, and never changes.
    pub(super) members: Vec<Vec<Input>>,
    /// The class of each input.
    pub(super) classes: Vec<Class>,
    pub(super) is_accepting: Vec<bool>,
    /// For each state, its target on each class.
    pub(super) targets: Vec<Vec<State>>,
}

impl ClassTable {
    pub(super) fn get_state_count(&self) -> usize {
        self.targets.len()
    }

    pub(super) fn get_representative(&self, class: Class) -> Input {
        self.members[class][0]
    }

    pub(super) fn get_target(&self, state: State, input: Input) -> State {
        self.targets[state][self.classes[input]]
    }

    /// The state that `word` leads to from the start state.
    pub(super) fn run_word(&self, word: &[Input]) -> State {
        word.iter()
            .fold(0, |state, &input| self.get_target(state, input))
    }

    pub(super) fn accepts(&self, word: &[Input]) -> bool {
        self.is_accepting[self.run_word(word)]
    }

    /// For each state, a shortest accepted suffix, or `None` if it has no accepted suffix.
    pub(super) fn compute_completions(&self) -> Vec<Option<Vec<Input>>> {
        let mut incoming = vec![Vec::new(); self.get_state_count()];
        for (source, row) in self.targets.iter().enumerate() {
            for (class, &target) in row.iter().enumerate() {
                incoming[target].push((source, self.get_representative(class)));
            }
        }
        let mut completions: Vec<_> = self
            .is_accepting
            .iter()
            .map(|is_accepting| is_accepting.then(Vec::new))
            .collect();
        let mut queue: VecDeque<State> = (0..self.get_state_count())
            .filter(|&state| self.is_accepting[state])
            .collect();
        while let Some(state) = queue.pop_front() {
            for &(source, input) in &incoming[state] {
                if completions[source].is_none() {
                    completions[source] = completions[state]
                        .as_ref()
                        .map(|rest| [&[input], &rest[..]].concat());
                    queue.push_back(source);
                }
            }
        }
        completions
    }

    /// For each class, the distinct `completions` of its targets.
    pub(super) fn list_class_completions(
        &self,
        completions: &[Option<Vec<Input>>],
    ) -> Vec<Vec<Vec<Input>>> {
        let list_completions = |class: Class| {
            let words = self
                .targets
                .iter()
                .filter_map(|row| completions[row[class]].as_ref());
            words
                .collect::<BTreeSet<_>>()
                .into_iter()
                .cloned()
                .collect()
        };
        (0..self.members.len()).map(list_completions).collect()
    }

    /// Expands each class to its inputs.
    pub(super) fn to_automaton(&self) -> Result<Automaton, Error> {
        let mut automaton = Automaton::new(self.classes.len());
        for &is_accepting in &self.is_accepting {
            automaton.add_state(is_accepting.into())?;
        }
        for edge in 0..automaton.get_edge_count() {
            let (state, input) = automaton.get_source_and_input(edge);
            let target = self.get_target(state, input);
            automaton.set_transition(edge, target, self.is_accepting[target].into());
        }
        Ok(automaton)
    }
}
