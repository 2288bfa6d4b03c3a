//! Bounds the loops that a machine has, although no training trace takes them twice.

use automata_core::check::RuleEvaluator;
use automata_core::{Constraint, Rule, Symbol};

use super::candidate::LOOP_BOUND;
use crate::cross_validation::Corpus;

/// The maximum number of events in a loop that is detected.
const MAX_LOOP_LENGTH: usize = 8;

/// Adds to `rules` each of the `bounds` that a trace can exceed, by repeating a part of a training
/// trace, while it satisfies `is_accepted_by_machine` and `rules`.
pub(crate) fn add_needed_loop_bounds(
    corpus: &Corpus<'_>,
    bounds: &[Rule],
    is_accepted_by_machine: impl Fn(&[Symbol]) -> bool,
    rules: &mut Vec<Rule>,
) {
    let alphabet = &corpus.get_sample().names.events;
    let mut evaluator = RuleEvaluator::new(rules, alphabet);
    for bound in bounds {
        let Constraint::AtMost { event, .. } = &bound.constraint else {
            continue;
        };
        let event = alphabet.get_symbol(event);
        let Some((prefix, suffix)) = corpus.sorted_traces.iter().find_map(|trace| {
            let position = trace
                .events
                .iter()
                .position(|&other| Some(other) == event)?;
            Some(trace.events.split_at(position))
        }) else {
            continue;
        };
        let is_accepted_loop = |length: usize| {
            let trace = [
                prefix,
                &suffix[..length].repeat(LOOP_BOUND as usize),
                suffix,
            ]
            .concat();
            is_accepted_by_machine(&trace) && evaluator.find_violated_rules(&trace).is_empty()
        };
        if (1..=suffix.len().min(MAX_LOOP_LENGTH)).any(is_accepted_loop) {
            rules.push(bound.clone());
            evaluator = RuleEvaluator::new(rules, alphabet);
        }
    }
}
