//! Predicts a transition's target, so that one query is usually enough to confirm it.

use super::risk::Prediction;
use crate::structures::automaton::{Automaton, Edge, State};
use crate::structures::observation_tree::{Node, Output};

/// The number of most recent states whose transitions vote on the ranking. More improve the ranking
/// but take longer.
const MAX_VOTING_STATES: usize = 128;

/// The information about a transition that is available before its target is identified.
#[derive(Clone)]
pub(super) struct TargetPrior<'a> {
    pub(super) hypothesis: &'a Automaton,
    pub(super) edge: Edge,
    /// Its target in the reference model, if there is one.
    pub(super) reference_target: Option<State>,
    /// Whether a state's output equals that of its incoming transitions, as in a DFA or a Moore
    /// machine.
    pub(super) has_state_outputs: bool,
}

impl TargetPrior<'_> {
    /// Sorts `candidates` by decreasing likelihood, given the transition's `output`.
    ///
    /// Real machines are regular. An input with a given output tends to have the same effect in
    /// every state, either a self-loop or one fixed target, and a state's inputs with the same
    /// output tend to share a target.
    pub(super) fn rank_candidates(&self, candidates: &mut Vec<(State, Node)>, output: Output) {
        let machine = self.hypothesis;
        if self.has_state_outputs {
            candidates.retain(|&(state, _)| machine.get_state_output(state) == output);
        }
        if candidates.len() < 2 {
            return;
        }
        let mut votes = vec![0.0f32; candidates.len()];
        self.cast_votes(output, |state, weight| {
            if let Ok(index) = candidates.binary_search_by_key(&state, |&(state, _)| state) {
                votes[index] += weight;
            }
        });
        let mut ranked: Vec<_> = votes.into_iter().zip(candidates.iter().copied()).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        *candidates = ranked.into_iter().map(|(_, candidate)| candidate).collect();
    }

    /// Returns the states that have votes, by decreasing likelihood given the transition's `output`.
    pub(super) fn list_likely_targets(&self, output: Output) -> Vec<State> {
        let mut votes: Vec<(State, f32)> = Vec::new();
        self.cast_votes(output, |state, weight| {
            match votes.iter().position(|vote| vote.0 == state) {
                Some(index) => votes[index].1 += weight,
                None => votes.push((state, weight)),
            }
        });
        votes.sort_by(|a, b| b.1.total_cmp(&a.1));
        votes.into_iter().map(|(state, _)| state).collect()
    }

    /// The transition with its most likely target, given its `output`.
    pub(super) fn predict_transition(&self, output: Output) -> Option<Prediction> {
        let (source, input) = self.hypothesis.get_source_and_input(self.edge);
        let target = *self.list_likely_targets(output).first()?;
        Some(Prediction {
            source,
            input,
            output,
            target,
        })
    }

    fn cast_votes(&self, output: Output, mut add_vote: impl FnMut(State, f32)) {
        let machine = self.hypothesis;
        let (source, input) = machine.get_source_and_input(self.edge);
        let recent_states = (0..machine.get_state_count()).rev().take(MAX_VOTING_STATES);
        for (other, (target, other_output)) in
            recent_states.map(|other| (other, machine.get_transition(other, input)))
        {
            if other_output == output {
                add_vote(if target == other { source } else { target }, 1.0);
                add_vote(target, 0.2);
            }
        }
        for (target, other_output) in
            (0..machine.get_input_count()).map(|other| machine.get_transition(source, other))
        {
            if other_output == output {
                add_vote(target, 2.0);
            }
        }
        add_vote(source, 0.5);
        if let Some(reference_target) = self.reference_target {
            add_vote(reference_target, 1000.0);
        }
    }
}
