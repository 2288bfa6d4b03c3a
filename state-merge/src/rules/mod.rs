//! Mines rules for the constraints that a small machine cannot express.
//!
//! `separations`, `counts` and `usual_counts` list candidates that hold in the training traces.
//! `selection` keeps those that reject the most mutants, and `loop_bounds` adds the missing bounds.

mod candidate;
mod counts;
mod loop_bounds;
mod selection;
mod separations;
mod usual_counts;
mod vocabulary;

use automata_core::Rule;
use hashbrown::HashMap;

use self::candidate::Candidate;
pub(crate) use self::loop_bounds::add_needed_loop_bounds;
pub(crate) use self::selection::RuleSelector;
pub(crate) use self::vocabulary::RuleVocabulary;
use crate::cross_validation::{FoldSet, WeightedTrace};

/// Returns, in a canonical order, each candidate with those of the `training_sets` that yield it.
fn mine_candidates(
    vocabulary: &RuleVocabulary,
    traces: &[WeightedTrace<'_>],
    training_sets: FoldSet,
) -> Vec<(Candidate, FoldSet)> {
    let mut sets_by_candidate: HashMap<Candidate, FoldSet> = HashMap::new();
    let mut add_candidate = |candidate: Candidate, sets: FoldSet| {
        if candidate.is_significant(vocabulary) {
            sets_by_candidate
                .entry(candidate)
                .or_default()
                .insert_all(sets);
        }
    };
    separations::mine_separations(vocabulary, traces, training_sets, &mut add_candidate);
    counts::mine_count_rules(vocabulary, traces, training_sets, &mut add_candidate);
    let mut candidates: Vec<_> = sets_by_candidate.into_iter().collect();
    candidates.sort_unstable_by_key(|&(candidate, _)| candidate);
    candidates
}

/// Returns the bounds, with a margin, on the repeats of each event in `traces`.
pub(crate) fn mine_repeat_bounds(
    vocabulary: &RuleVocabulary,
    traces: &[WeightedTrace<'_>],
) -> Vec<Rule> {
    let (all_traces, mut rules) = (FoldSet::from_index(FoldSet::ALL_TRACES), Vec::new());
    counts::mine_count_rules(vocabulary, traces, all_traces, &mut |candidate, _| {
        if candidate.is_repeat_bound() && candidate.is_significant(vocabulary) {
            rules.push(candidate.to_rule(vocabulary));
        }
    });
    rules
}

/// Returns the distinct candidate rules that hold in all traces of at least one of the `subsets`,
/// each with whether it is a repeat bound with a margin.
pub(crate) fn mine_subset_rules(
    vocabulary: &RuleVocabulary,
    subsets: &[Vec<WeightedTrace<'_>>],
) -> Vec<(Rule, bool)> {
    let all_traces = FoldSet::from_index(FoldSet::ALL_TRACES);
    let mined = subsets
        .iter()
        .flat_map(|traces| mine_candidates(vocabulary, traces, all_traces));
    let mut candidates: Vec<Candidate> = mined.map(|(candidate, _)| candidate).collect();
    candidates.sort_unstable();
    candidates.dedup();
    candidates
        .iter()
        .map(|candidate| (candidate.to_rule(vocabulary), candidate.is_repeat_bound()))
        .collect()
}
