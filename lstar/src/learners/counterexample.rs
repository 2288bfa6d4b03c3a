//! Rivest and Schapire's counterexample decomposition: a binary search for an incorrect transition.

use automata_core::steps::TableStep;

use crate::error::QueryResult;
use crate::hypothesis::Hypothesis;
use crate::membership::MembershipOracle;
use crate::structures::automaton::Edge;
use crate::structures::observation_tree::Input;

/// A transition whose prefix, and whose target's access sequence, end in different outputs when
/// both are followed by `suffix`. The observation tree contains both queries.
pub(super) struct Decomposition {
    pub(super) edge: Edge,
    /// Empty only if the transition's output was predicted, and is itself incorrect.
    pub(super) suffix: Vec<Input>,
}

/// Replaces prefixes of the counterexample by the access sequences of the states that they reach.
/// With none replaced the hypothesis is incorrect, and with all replaced it is correct, so binary
/// search finds a transition at which the result changes.
pub(super) fn decompose_counterexample(
    oracle: &mut MembershipOracle<'_>,
    hypothesis: &Hypothesis,
    counterexample: &[Input],
) -> QueryResult<Option<Decomposition>> {
    let automaton = &hypothesis.automaton;
    let Some(length) = oracle.find_failing_prefix_length(counterexample, automaton)? else {
        return Ok(None);
    };
    let mut word = &counterexample[..length];
    let (mut low, mut high) = (0, length);
    while low + 1 < high {
        let middle = low.midpoint(high);
        let probe = oracle.build_word(
            hypothesis.access_sequences[automaton.run_word(0, &word[..middle])],
            &word[middle..],
        );
        match oracle.find_failing_prefix_length(&probe, automaton)? {
            None => high = middle,
            Some(length) => {
                // A probe may fail earlier than the counterexample did, which shortens the
                // counterexample.
                word = &word[..word.len() - (probe.len() - length)];
                (low, high) = (middle, high.min(word.len()));
            }
        }
    }
    // A probe that passed after the length limit truncated it locates no incorrect transition, and
    // the same counterexample would return forever.
    let access = hypothesis.access_sequences[automaton.run_word(0, &word[..high])];
    oracle.check_length_limit(oracle.get_prefix_length(access) + word.len() - high)?;
    let (source, input) = (automaton.run_word(0, &word[..low]), word[low]);
    let (edge, suffix) = (automaton.get_edge(source, input), word[low + 1..].to_vec());
    oracle.emit_step(|oracle| TableStep::Split {
        state: oracle.resolve_prefix(hypothesis.access_sequences[automaton.get_target(edge)]),
        word: oracle
            .names
            .resolve_word(&oracle.build_word(hypothesis.access_sequences[source], &[input])),
        suffix: oracle.names.resolve_word(&suffix),
    });
    Ok(Some(Decomposition { edge, suffix }))
}
