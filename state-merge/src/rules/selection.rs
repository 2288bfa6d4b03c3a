//! Ranks candidate rules by greedy set cover of the mutants that they reject.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use automata_core::Rule;
use automata_core::check::RuleEvaluator;

use super::candidate::{Candidate, merge_separations, simplify_rule};
use super::mine_candidates;
use super::vocabulary::RuleVocabulary;
use crate::cross_validation::{Corpus, FoldSet};
use crate::mutants::Mutants;

/// The candidate rules of every training set, with the mutants that each rejects.
pub(crate) struct RuleSelector {
    vocabulary: RuleVocabulary,
    candidates: Vec<(Candidate, FoldSet)>,
    risks: Vec<f64>,
    rejected_mutants: Vec<Vec<u32>>,
    /// The bounds on the events that no trace repeats.
    pub(crate) loop_bounds: Vec<Rule>,
}

/// Rules in descending order of priority: the number of further mutants that a rule rejects, per
/// unit of risk. A repeat bound has an infinite priority, since no single edit violates it.
pub(crate) struct RuleSelection {
    candidate_indices: Vec<usize>,
    pub(crate) priorities: Vec<f64>,
    /// The relative risk that each rule holds by chance.
    risks: Vec<f64>,
    /// For each mutant, the highest priority of a rule that rejects it, or 0.
    pub(crate) mutant_priorities: Vec<f64>,
}

impl RuleSelection {
    /// Counts the rules whose priority exceeds `threshold`.
    fn count_rules(&self, threshold: f64) -> usize {
        self.priorities
            .partition_point(|&priority| priority > threshold)
    }

    /// Returns the total risk of the rules whose priority exceeds `threshold`.
    pub(crate) fn sum_risks(&self, threshold: f64) -> f64 {
        self.risks[..self.count_rules(threshold)].iter().sum()
    }
}

impl RuleSelector {
    pub(crate) fn new(
        corpus: &Corpus<'_>,
        mutants: &Mutants,
        training_sets: FoldSet,
    ) -> RuleSelector {
        let vocabulary = RuleVocabulary::new(corpus);
        let mut candidates = mine_candidates(&vocabulary, &corpus.sorted_traces, training_sets);
        let loop_bounds = candidates
            .extract_if(.., |entry| matches!(entry.0, Candidate::LoopBound { .. }))
            .filter(|entry| entry.1.contains(FoldSet::ALL_TRACES))
            .map(|entry| entry.0.to_rule(&vocabulary))
            .collect();
        let rules: Vec<Rule> = candidates
            .iter()
            .map(|entry| entry.0.to_rule(&vocabulary))
            .collect();
        let mut evaluator = RuleEvaluator::new(&rules, &corpus.get_sample().names.events);
        let mut rejected_mutants = vec![Vec::new(); rules.len()];
        for (mutant_index, mutant) in (0..).zip(mutants.iter_mutants()) {
            for &rule_index in evaluator.find_violated_rules(mutant.events) {
                rejected_mutants[rule_index].push(mutant_index);
            }
        }
        RuleSelector {
            risks: candidates
                .iter()
                .map(|entry| entry.0.estimate_risk(&vocabulary))
                .collect(),
            vocabulary,
            candidates,
            rejected_mutants,
            loop_bounds,
        }
    }

    /// Ranks the candidates of `training_set`. `is_target` marks the mutants that count as a gain.
    pub(crate) fn rank_rules(
        &self,
        training_set: usize,
        mut is_target: Vec<bool>,
    ) -> RuleSelection {
        let compute_priority = |index: usize, is_target: &[bool]| match self.candidates[index].0 {
            Candidate::RepeatBound { .. } => f64::INFINITY,
            _ => {
                let mutants = self.rejected_mutants[index].iter();
                mutants
                    .filter(|&&mutant| is_target[mutant as usize])
                    .count() as f64
                    / self.risks[index]
            }
        };
        // Non-negative floats are ordered like their bits. Ties go to the rule that is strictest alone.
        let build_entry = |index: usize, priority: f64| {
            (
                priority.to_bits(),
                self.rejected_mutants[index].len(),
                Reverse(index),
            )
        };
        let mut queue: BinaryHeap<_> = (0..self.candidates.len())
            .filter(|&index| self.candidates[index].1.contains(training_set))
            .map(|index| build_entry(index, compute_priority(index, &is_target)))
            .collect();
        let mut selection = RuleSelection {
            candidate_indices: Vec::new(),
            priorities: Vec::new(),
            risks: Vec::new(),
            mutant_priorities: vec![0.0; is_target.len()],
        };
        // A priority can only fall, so an entry whose priority is unchanged is the maximum.
        while let Some((queued_priority @ 1.., _, Reverse(index))) = queue.pop() {
            let priority = compute_priority(index, &is_target);
            if priority.to_bits() < queued_priority {
                queue.push(build_entry(index, priority));
                continue;
            }
            for &mutant in &self.rejected_mutants[index] {
                is_target[mutant as usize] = false;
                let highest = &mut selection.mutant_priorities[mutant as usize];
                *highest = highest.max(priority);
            }
            selection.candidate_indices.push(index);
            selection.priorities.push(priority);
            selection.risks.push(self.risks[index]);
        }
        selection
    }

    /// Returns the rules of `selection`, in the order of its `priorities`.
    pub(crate) fn list_rules(&self, selection: &RuleSelection) -> Vec<Rule> {
        let indices = selection.candidate_indices.iter();
        indices
            .map(|&index| self.candidates[index].0.to_rule(&self.vocabulary))
            .collect()
    }

    /// Returns the rules of `selection` whose priority exceeds `threshold`, merged and simplified.
    pub(crate) fn build_final_rules(&self, selection: &RuleSelection, threshold: f64) -> Vec<Rule> {
        let indices = selection.candidate_indices[..selection.count_rules(threshold)].iter();
        let mut merged =
            merge_separations(indices.map(|&index| self.candidates[index].0).collect());
        merged.sort_by_key(|candidate| matches!(candidate, Candidate::RepeatBound { .. }));
        merged
            .iter()
            .map(|candidate| simplify_rule(candidate.to_rule(&self.vocabulary)))
            .collect()
    }
}
