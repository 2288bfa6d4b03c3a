//! Exact equivalence with a model.

use crate::hypothesis::Hypothesis;
use crate::membership::MembershipOracle;
use crate::structures::automaton::{Automaton, State};
use crate::structures::observation_tree::Input;
use crate::structures::separating_word::SeparatingWordFinder;

/// An exact equivalence check for learners that add one state per counterexample.
///
/// Searching from the start state each time would take quadratic time. But a hypothesis is correct
/// if and only if each transition leads to a state equivalent to the one that its target's access
/// sequence reaches, so this checks one transition at a time, and resumes where the previous call
/// stopped.
#[derive(Default)]
pub(super) struct IncrementalChecker {
    next_state: State,
    separating_word_finder: SeparatingWordFinder,
}

impl IncrementalChecker {
    pub(super) fn find_counterexample(
        &mut self,
        oracle: &MembershipOracle<'_>,
        model: &Automaton,
        hypothesis: &Hypothesis,
    ) -> Option<Vec<Input>> {
        let Hypothesis {
            automaton,
            access_sequences: access,
        } = hypothesis;
        let start = self.next_state.min(access.len());
        for state in (start..access.len()).chain(0..start) {
            self.next_state = state;
            for input in 0..automaton.get_input_count() {
                let (target, predicted) = automaton.get_transition(state, input);
                let (actual_state, output) =
                    model.get_transition(oracle.get_model_state(access[state]), input);
                let expected_state = oracle.get_model_state(access[target]);
                if predicted != output {
                    return Some(oracle.build_word(access[state], &[input]));
                }
                if actual_state == expected_state {
                    continue;
                }
                let Some(suffix) = self
                    .separating_word_finder
                    .find_shortest((model, actual_state), (model, expected_state))
                else {
                    continue;
                };
                // The hypothesis predicts the same outputs for both words, so one of them is a
                // counterexample.
                return Some(
                    match model
                        .iter_outputs(actual_state, &suffix)
                        .eq(automaton.iter_outputs(target, &suffix))
                    {
                        true => oracle.build_word(access[target], &suffix),
                        false => {
                            oracle.build_word(access[state], &[&[input], &suffix[..]].concat())
                        }
                    },
                );
            }
        }
        None
    }
}
