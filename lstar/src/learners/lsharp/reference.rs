//! Predictions from a model of a similar system: where new states are, and where transitions lead.
//!
//! A predicted state is added only after queries show that it is apart from the others. A predicted
//! transition is part of a hypothesis, which the equivalence oracle then tests as usual.

use crate::structures::automaton::{Automaton, Edge, State};
use crate::structures::observation_tree::{Input, Output};
use crate::structures::separating_word::SeparatingWordFinder;

/// Predictions are used while there are at least this many hits per miss. An incorrect prediction
/// costs about this many times the queries that a correct one saves.
const MIN_HITS_PER_MISS: usize = 3;
/// The maximum number of words queried in search of a state that only the reference has. More find
/// more states but cost more queries.
const MAX_SEPARATING_WORDS: usize = 10;

pub(super) struct ReferenceModel<'r> {
    model: &'r Automaton,
    /// For each state of the hypothesis, the reference state that its access sequence reaches.
    reference_states: Vec<State>,
    /// For each state of the reference, the corresponding state of the hypothesis.
    hypothesis_states: Vec<Option<State>>,
    /// For each state of the reference, whether the search for it has finished, successfully or
    /// not.
    was_searched: Vec<bool>,
    separating_word_finder: SeparatingWordFinder,
    /// The numbers of correctly and incorrectly predicted transitions.
    hit_count: usize,
    miss_count: usize,
}

impl<'r> ReferenceModel<'r> {
    pub(super) fn new(model: &'r Automaton) -> Self {
        Self {
            model,
            reference_states: Vec::new(),
            hypothesis_states: vec![None; model.get_state_count()],
            was_searched: vec![false; model.get_state_count()],
            separating_word_finder: SeparatingWordFinder::default(),
            hit_count: 0,
            miss_count: 0,
        }
    }

    /// The reference's transition that corresponds to `edge` of the hypothesis.
    fn get_reference_transition(&self, edge: Edge) -> (State, Output) {
        let (source, input) = self.model.get_source_and_input(edge);
        self.model
            .get_transition(self.reference_states[source], input)
    }

    /// Records the next state of the hypothesis, which was discovered through `edge`.
    pub(super) fn add_state(&mut self, edge: Option<Edge>) {
        let reference_state = edge.map_or(0, |edge| self.get_reference_transition(edge).0);
        self.hypothesis_states[reference_state].get_or_insert(self.reference_states.len());
        self.reference_states.push(reference_state);
    }

    /// The predicted target, or `None` if it is a state that has not been discovered yet.
    pub(super) fn get_suggested_target(&self, edge: Edge) -> Option<State> {
        self.hypothesis_states[self.get_reference_transition(edge).0]
    }

    /// The predicted target and output, if the hit rate is at least [`MIN_HITS_PER_MISS`].
    pub(super) fn predict_transition(&self, edge: Edge) -> Option<(State, Output)> {
        let is_reliable = self.miss_count * MIN_HITS_PER_MISS <= self.hit_count;
        Some((
            self.get_suggested_target(edge).filter(|_| is_reliable)?,
            self.get_reference_transition(edge).1,
        ))
    }

    /// Whether both hypothesis states correspond to the same reference state.
    pub(super) fn maps_to_same_state(&self, first: State, second: State) -> bool {
        self.reference_states[first] == self.reference_states[second]
    }

    /// Whether the reference predicts `target` for `edge`, and maps `alternative` to a different
    /// state.
    pub(super) fn prefers_target(&self, edge: Edge, target: State, alternative: State) -> bool {
        self.get_suggested_target(edge) == Some(target)
            && !self.maps_to_same_state(target, alternative)
    }

    /// If the reference predicts that `edge` leads to an undiscovered state, and so not to `state`,
    /// returns a few short words that separate the two in the reference. One word is not enough,
    /// since it may depend on the behaviour that has changed. Each state is searched for through
    /// one transition only.
    pub(super) fn find_separating_words(&mut self, edge: Edge, state: State) -> Vec<Vec<Input>> {
        let (model, expected, reference_state) = (
            self.model,
            self.get_reference_transition(edge).0,
            self.reference_states[state],
        );
        if self.hypothesis_states[expected].is_some() || self.was_searched[expected] {
            return Vec::new();
        }
        let word_starting_with = |input| {
            let ((first, first_output), (second, second_output)) = (
                model.get_transition(expected, input),
                model.get_transition(reference_state, input),
            );
            let rest = if first_output == second_output {
                self.separating_word_finder
                    .find_shortest((model, first), (model, second))?
            } else {
                Vec::new()
            };
            Some([vec![input], rest].concat())
        };
        let mut words: Vec<_> = (0..model.get_input_count())
            .filter_map(word_starting_with)
            .collect();
        words.sort_by_key(Vec::len);
        words.truncate(MAX_SEPARATING_WORDS);
        words
    }

    /// Records the observed `target` and `output` of `edge`, and updates the hit and miss counts.
    pub(super) fn record_transition(&mut self, edge: Edge, target: State, output: Output) {
        let (expected, suggested_output) = self.get_reference_transition(edge);
        self.was_searched[expected] = true;
        let is_hit = self.hypothesis_states[expected] == Some(target) && suggested_output == output;
        *(if is_hit {
            &mut self.hit_count
        } else {
            &mut self.miss_count
        }) += 1;
    }
}
