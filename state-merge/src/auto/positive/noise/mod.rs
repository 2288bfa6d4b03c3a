//! Finds the training traces that are probably faulty.
//!
//! A symptom is a feature that few traces have: an event, a pair of adjacent events, or the
//! violation of a rule that holds in a small subset of the traces. It marks its traces as faulty if
//! random edits alone explain its frequency, or if it is rare and within the false-alarm limit.

mod local_features;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use automata_core::Rule;
use automata_core::check::RuleEvaluator;
use hashbrown::HashMap;

pub(super) use self::local_features::count_suspect_traces;
use self::local_features::{count_traces_by_rank, iter_local_features};
use crate::cross_validation::{Corpus, WeightedTrace};
use crate::event_sets::EventSetCounts;
use crate::mutants::{Mutants, Mutation, TraceSampler};
use crate::rules::{RuleVocabulary, mine_repeat_bounds, mine_subset_rules};

/// The noise channel: each faulty trace has one of these edits.
const NOISE_MUTATIONS: [Mutation; 7] = [
    Mutation::Delete,
    Mutation::Move,
    Mutation::InsertUniform,
    Mutation::Delete,
    Mutation::Move,
    Mutation::Insert,
    Mutation::Crossover,
];
/// Rules are mined from this many subsets of this many traces, most of which have no rare fault.
const SUBSET_COUNT: usize = 12;
const SUBSET_SIZE: usize = 100;
/// A symptom is noise if it is at most this many times as frequent as random edits would make it.
/// At 2, its traces are more probably faulty than correct.
const MAX_NOISE_RATIO: f64 = 2.0;
/// The highest fraction of faulty traces that is considered.
const MAX_NOISE_RATE: f64 = 0.5;
/// A symptom that random edits do not explain is rare if at most this fraction of the traces has
/// it.
const MAX_RARE_FREQUENCY: f64 = 0.01;
/// The same limit, as a fraction of the traces in which the symptom could have occurred.
const MAX_RARE_SUPPORT_SHARE: f64 = 0.05;
/// The fraction of the false-alarm limit up to which traces with rare symptoms are left out. They may
/// be correct, and the model adds false alarms of its own.
const RARE_SYMPTOM_ALARM_SHARE: f64 = 0.5;
/// An adjacent pair is noise unless random edits reach its count with less than this probability.
const NOISE_SIGNIFICANCE: f64 = 0.005;
/// The fraction of the mutants that is added to those of each symptom when rare symptoms are
/// ranked, because a real fault need not resemble a random edit.
const MUTANT_SHARE_PRIOR: f64 = 0.002;

/// The traces and mutants that have one symptom.
#[derive(Clone, Default)]
struct Symptom {
    trace_indices: Vec<u32>,
    /// Excludes the mutants whose parent has the symptom.
    mutant_indices: Vec<u32>,
    /// The number of traces, with repeats, in which the symptom could have occurred.
    support: u64,
    /// Whether it is a count far beyond the usual ones, which no single edit causes.
    is_outlier: bool,
}

struct NoiseFilter<'a> {
    corpus: &'a Corpus<'a>,
    mutants: Mutants,
    parent_indices: Vec<usize>,
    is_faulty: Vec<bool>,
    is_covered: Vec<bool>,
}

/// Whether a Poisson variable with the given `mean` reaches `count` with a probability of about
/// `NOISE_SIGNIFICANCE` or more. The first term of the tail stands for the whole tail.
fn is_poisson_count_plausible(count: f64, mean: f64) -> bool {
    count <= mean
        || count * libm::log(mean) - mean - libm::lgamma(count + 1.0)
            >= libm::log(NOISE_SIGNIFICANCE)
}

fn push_distinct(indices: &mut Vec<u32>, index: u32) {
    if indices.last() != Some(&index) {
        indices.push(index);
    }
}

impl<'a> NoiseFilter<'a> {
    fn new(corpus: &'a Corpus<'a>, event_sets: &mut EventSetCounts, seed: u64) -> NoiseFilter<'a> {
        let mutants = Mutants::generate_mutants(corpus, event_sets, &NOISE_MUTATIONS, seed);
        NoiseFilter {
            corpus,
            parent_indices: mutants
                .iter_mutants()
                .map(|mutant| mutant.origin.parent_index)
                .collect(),
            is_faulty: vec![false; corpus.sorted_traces.len()],
            is_covered: vec![false; mutants.get_count()],
            mutants,
        }
    }

    fn add_mutant(&self, symptom: &mut Symptom, mutant_index: u32) {
        let parent_index = self.parent_indices[mutant_index as usize] as u32;
        if symptom.trace_indices.binary_search(&parent_index).is_err() {
            push_distinct(&mut symptom.mutant_indices, mutant_index);
        }
    }

    fn list_local_symptoms(&self) -> Vec<Symptom> {
        let (corpus, mut symptoms) = (self.corpus, HashMap::<(u32, u32), Symptom>::new());
        for (trace_index, trace) in (0..).zip(&corpus.sorted_traces) {
            for feature in iter_local_features(trace.events, &corpus.ranks) {
                push_distinct(
                    &mut symptoms.entry(feature).or_default().trace_indices,
                    trace_index,
                );
            }
        }
        for (mutant_index, mutant) in (0..).zip(self.mutants.iter_mutants()) {
            for feature in iter_local_features(mutant.events, &corpus.ranks) {
                self.add_mutant(symptoms.entry(feature).or_default(), mutant_index);
            }
        }
        let trace_counts = count_traces_by_rank(corpus);
        let get_trace_count = |event: u32| {
            trace_counts
                .get(event as usize)
                .copied()
                .unwrap_or(corpus.trace_count)
        };
        let mut symptoms: Vec<_> = symptoms.into_iter().collect();
        symptoms.sort_unstable_by_key(|entry| entry.0);
        let add_support = |((first, _), symptom)| Symptom {
            support: get_trace_count(first),
            ..symptom
        };
        symptoms.into_iter().map(add_support).collect()
    }

    /// Removes the `traces` that violate one of the `rules` which few traces violate.
    fn remove_rare_violators(
        &self,
        mut traces: Vec<WeightedTrace<'a>>,
        rules: &[Rule],
    ) -> Vec<WeightedTrace<'a>> {
        let mut evaluator = RuleEvaluator::new(rules, &self.corpus.get_sample().names.events);
        let mut violation_counts = vec![0.0; rules.len()];
        for trace in &traces {
            for &rule_index in evaluator.find_violated_rules(trace.events) {
                violation_counts[rule_index] += trace.count as f64;
            }
        }
        let max_count = MAX_RARE_FREQUENCY * self.corpus.trace_count as f64;
        traces.retain(|trace| {
            let violated = evaluator.find_violated_rules(trace.events);
            violated
                .iter()
                .all(|&index| violation_counts[index] > max_count)
        });
        traces
    }

    fn list_rule_symptoms(&self, seed: u64) -> Vec<Symptom> {
        let traces = &self.corpus.sorted_traces;
        let kept = traces.iter().zip(&self.is_faulty).filter(|entry| !entry.1);
        let kept: Vec<WeightedTrace<'_>> = kept.map(|entry| *entry.0).collect();
        if kept.is_empty() {
            return Vec::new();
        }
        let mut sampler = TraceSampler::new(&kept, seed);
        let mut draw_subset = |_| {
            (0..SUBSET_SIZE)
                .map(|_| kept[sampler.draw_index()].with_single_occurrence())
                .collect()
        };
        let subsets: Vec<Vec<_>> = (0..SUBSET_COUNT).map(&mut draw_subset).collect();
        let vocabulary = RuleVocabulary::new(self.corpus);
        let (mut bounds, mut rules) = (Vec::new(), Vec::new());
        for (rule, is_repeat_bound) in mine_subset_rules(&vocabulary, &subsets) {
            if is_repeat_bound {
                &mut bounds
            } else {
                &mut rules
            }
            .push(rule);
        }
        // A subset's bound also excludes the tail of a correct loop. An outlier exceeds even the bound
        // of all other traces.
        let ordinary_traces = self.remove_rare_violators(kept, &bounds);
        let first_outlier_index = rules.len();
        rules.extend(mine_repeat_bounds(&vocabulary, &ordinary_traces));
        let mut evaluator = RuleEvaluator::new(&rules, &self.corpus.get_sample().names.events);
        let build_symptom = |(index, rule): (usize, &Rule)| Symptom {
            support: rule.support,
            is_outlier: index >= first_outlier_index,
            ..Symptom::default()
        };
        let mut symptoms: Vec<Symptom> = rules.iter().enumerate().map(build_symptom).collect();
        for (trace_index, trace) in (0..).zip(traces) {
            for &rule_index in evaluator.find_violated_rules(trace.events) {
                symptoms[rule_index].trace_indices.push(trace_index);
            }
        }
        for (mutant_index, mutant) in (0..).zip(self.mutants.iter_mutants()) {
            for &rule_index in evaluator.find_violated_rules(mutant.events) {
                self.add_mutant(&mut symptoms[rule_index], mutant_index);
            }
        }
        symptoms
    }

    /// Returns the number of traces with `symptom` that are not yet marked as faulty.
    fn count_traces(&self, symptom: &Symptom) -> f64 {
        let unmarked = symptom
            .trace_indices
            .iter()
            .filter(|&&index| !self.is_faulty[index as usize]);
        unmarked
            .map(|&index| self.corpus.sorted_traces[index as usize].count as f64)
            .sum()
    }

    /// Returns the number of traces in which `symptom` would be the only marked one, if every
    /// trace had a random edit.
    fn count_expected_traces(&self, symptom: &Symptom) -> f64 {
        let uncovered = symptom
            .mutant_indices
            .iter()
            .filter(|&&index| !self.is_covered[index as usize]);
        uncovered.count() as f64 * self.corpus.trace_count as f64
            / self.mutants.get_count().max(1) as f64
    }

    fn mark_symptom(&mut self, symptom: &Symptom) {
        for &index in &symptom.trace_indices {
            self.is_faulty[index as usize] = true;
        }
        for &index in &symptom.mutant_indices {
            self.is_covered[index as usize] = true;
        }
    }

    /// Estimates the fraction of traces with a random edit, as the fixed point of the ratio of
    /// observed to expected traces over the symptoms that the estimate explains.
    fn estimate_noise_rate(&self, symptoms: &[Symptom]) -> f64 {
        let counts: Vec<(f64, f64)> = symptoms
            .iter()
            .map(|symptom| {
                (
                    self.count_traces(symptom),
                    self.count_expected_traces(symptom),
                )
            })
            .collect();
        let mut rate = MAX_NOISE_RATE;
        loop {
            let explained = counts.iter().filter(|&&(observed, expected)| {
                observed <= rate * expected + 3.0 * (rate * expected).sqrt()
            });
            let (observed, expected) = explained.fold((0.0, 1.0), |sum, counts| {
                (sum.0 + counts.0, sum.1 + counts.1)
            });
            if observed / expected >= rate {
                return rate;
            }
            rate = observed / expected;
        }
    }

    /// Marks symptoms in ascending order of `compute_ratio`, while it is at most `max_ratio`.
    fn mark_in_order(
        &mut self,
        symptoms: &[Symptom],
        max_ratio: f64,
        mut max_trace_count: f64,
        compute_ratio: impl Fn(&Self, &Symptom) -> f64,
    ) {
        // Non-negative floats are ordered like their bits.
        let build_entry = |ratio: f64, index: usize| Reverse((ratio.abs().to_bits(), index));
        let mut queue: BinaryHeap<_> = (symptoms.iter().enumerate())
            .map(|(index, symptom)| build_entry(compute_ratio(self, symptom), index))
            .collect();
        while let Some(Reverse((queued_ratio, index))) = queue.pop() {
            let (ratio, trace_count) = (
                compute_ratio(self, &symptoms[index]),
                self.count_traces(&symptoms[index]),
            );
            if ratio > f64::from_bits(queued_ratio) {
                queue.push(build_entry(ratio, index));
            } else if ratio <= max_ratio && trace_count <= max_trace_count {
                max_trace_count -= trace_count;
                self.mark_symptom(&symptoms[index]);
            }
        }
    }

    /// Marks each symptom that is not significantly more frequent than random edits would make it.
    fn mark_local_noise(&mut self, symptoms: &[Symptom], noise_rate: f64) {
        let is_noise = |symptom: &&Symptom| {
            is_poisson_count_plausible(
                self.count_traces(symptom),
                noise_rate * self.count_expected_traces(symptom),
            )
        };
        let noise: Vec<&Symptom> = symptoms.iter().filter(is_noise).collect();
        noise
            .into_iter()
            .for_each(|symptom| self.mark_symptom(symptom));
    }

    /// Rules overlap, so each is judged only by the traces and mutants that are not yet marked.
    fn mark_rule_noise(&mut self, symptoms: &[Symptom], noise_rate: f64) {
        let max_ratio = MAX_NOISE_RATIO * noise_rate;
        if max_ratio > 0.0 {
            // One pseudo-trace at the limit ranks the symptoms with the most evidence first.
            self.mark_in_order(symptoms, max_ratio, f64::MAX, |filter, symptom| {
                (filter.count_traces(symptom) + 1.0)
                    / (filter.count_expected_traces(symptom) + 1.0 / max_ratio)
            });
        }
    }

    fn mark_rare_symptoms(&mut self, symptoms: &[Symptom], max_false_alarms: f64) {
        let total = self.corpus.trace_count as f64;
        self.mark_in_order(
            symptoms,
            f64::MAX,
            RARE_SYMPTOM_ALARM_SHARE * max_false_alarms * total,
            |filter, symptom| match filter.count_traces(symptom) {
                count if symptom.is_outlier && count <= MAX_RARE_FREQUENCY * total => 0.0,
                count
                    if count == 0.0
                        || count
                            > (MAX_RARE_FREQUENCY * total)
                                .min(MAX_RARE_SUPPORT_SHARE * symptom.support as f64) =>
                {
                    f64::INFINITY
                }
                count => {
                    count / (filter.count_expected_traces(symptom) + MUTANT_SHARE_PRIOR * total)
                }
            },
        );
    }
}

/// Returns the indices in the sample of the traces that are probably faulty, in ascending order.
pub(super) fn find_faulty_traces(
    corpus: &Corpus<'_>,
    event_sets: &mut EventSetCounts,
    max_false_alarms: f64,
    seed: u64,
) -> Vec<usize> {
    let mut filter = NoiseFilter::new(corpus, event_sets, seed);
    let mut symptoms = filter.list_local_symptoms();
    let noise_rate = filter.estimate_noise_rate(&symptoms);
    filter.mark_local_noise(&symptoms, noise_rate);
    let mut rule_symptoms = filter.list_rule_symptoms(seed);
    // Two uncommon events rarely occur together, and that is no fault. A rule's violation is one only
    // if it is rarer than in the mutants that have no local symptom.
    rule_symptoms.retain(|symptom| {
        symptom.is_outlier || filter.count_traces(symptom) <= filter.count_expected_traces(symptom)
    });
    filter.mark_rule_noise(&rule_symptoms, noise_rate);
    symptoms.extend(rule_symptoms);
    filter.is_covered.fill(false);
    filter.mark_rare_symptoms(&symptoms, max_false_alarms);
    let faulty = corpus
        .sorted_traces
        .iter()
        .zip(&filter.is_faulty)
        .filter(|entry| *entry.1);
    let mut indices: Vec<usize> = faulty.map(|entry| entry.0.sample_index).collect();
    indices.sort_unstable();
    // A sample in which every trace has a symptom has no normal behaviour to compare with.
    if indices.len() == corpus.sorted_traces.len() {
        Vec::new()
    } else {
        indices
    }
}
