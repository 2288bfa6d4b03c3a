//! Mines the rules on how often events occur.

use std::collections::BTreeMap;

use automata_core::Relation;

use super::candidate::Candidate;
use super::usual_counts::mine_usual_count_bounds;
use super::vocabulary::{EventSet, RuleVocabulary, iter_members};
use crate::cross_validation::{FoldSet, GROUP_COUNT, WeightedTrace, mix_hash};

/// The number of traces that must reach a count for it to be a bound with no margin.
const MIN_TRACES_AT_EXACT_BOUND: u64 = 10;
/// The margin of a repeat bound, in multiples of the mean excess of the highest tenth of the counts.
/// Under a geometric tail, the bound is exceeded about e⁵ times less often than the highest count.
const TAIL_MARGIN: f64 = 5.0;
/// An event that occurs more often than this in one trace is also bounded between other events.
const MAX_COUNT_WITHOUT_RESET: u32 = 8;
/// The number of events from which the event that resets a count is chosen.
const RESET_SEARCH_EVENTS: usize = 50_000;

/// The number of traces with each nonzero count.
#[derive(Clone, Default)]
struct Histogram(BTreeMap<u32, u64>);

impl Histogram {
    fn add_count(&mut self, count: u32, trace_count: u64) {
        let total = self.0.entry(count).or_default();
        *total = total.saturating_add(trace_count);
    }

    fn add_histogram(&mut self, other: &Histogram) {
        for (&count, &trace_count) in &other.0 {
            self.add_count(count, trace_count);
        }
    }

    fn count_traces(&self) -> u64 {
        self.0
            .values()
            .fold(0, |sum, &count| sum.saturating_add(count))
    }

    /// Returns the count above 1 that most traces have, if some trace exceeds it.
    fn find_usual_count(&self) -> Option<u32> {
        let min_trace_count = MIN_TRACES_AT_EXACT_BOUND.max(self.count_traces() / 2);
        let mut lower_counts = self.0.iter().rev().skip(1);
        let usual = lower_counts.find(|&(&count, &traces)| count > 1 && traces > min_trace_count);
        usual.map(|(&count, _)| count)
    }

    /// Returns a bound of at least twice the highest count, or `None` if no count exceeds 1.
    fn compute_repeat_bound(&self) -> Option<u32> {
        let max_count = *self.0.last_key_value().filter(|entry| *entry.0 > 1)?.0;
        let min_tail_size = self.count_traces() as f64 / 10.0;
        let (mut tail_size, mut tail_sum, mut mean_excess) = (0.0, 0.0, 0.0);
        for (&count, &trace_count) in self.0.iter().rev() {
            tail_size += trace_count as f64;
            tail_sum += trace_count as f64 * f64::from(count);
            mean_excess = tail_sum / tail_size - f64::from(count - 1);
            if tail_size >= min_tail_size {
                break;
            }
        }
        Some(max_count.saturating_add(max_count.max((TAIL_MARGIN * mean_excess) as u32)))
    }
}

/// The statistics of one event in a set of traces.
#[derive(Clone, Default)]
struct EventStatistics {
    counts: Histogram,
    /// The highest count of each trace between two occurrences of the resetting event.
    run_lengths: Histogram,
    /// Hashes of the event's count in each trace, and of its presence in each trace.
    fingerprints: [u64; 2],
    /// The events that it outnumbers in some prefix.
    outnumbered_events: EventSet,
    /// The events that it outnumbers in some whole trace.
    finally_outnumbered_events: EventSet,
}

impl EventStatistics {
    fn add_statistics(mut self, other: &EventStatistics) -> EventStatistics {
        self.counts.add_histogram(&other.counts);
        self.run_lengths.add_histogram(&other.run_lengths);
        self.fingerprints =
            [0, 1].map(|i| self.fingerprints[i].wrapping_add(other.fingerprints[i]));
        self.outnumbered_events |= other.outnumbered_events;
        self.finally_outnumbered_events |= other.finally_outnumbered_events;
        self
    }
}

/// For each frequently repeated event, returns the event that divides its occurrences into the
/// shortest runs. An event that alternates with it is in the same loop, and is not considered.
fn find_reset_events(
    vocabulary: &RuleVocabulary,
    traces: &[WeightedTrace<'_>],
) -> Vec<Option<usize>> {
    let event_count = vocabulary.names.len();
    // The run of an event that resets itself is never reset, so it is the total count.
    let mut max_runs = vec![vec![0_u32; event_count]; event_count];
    let mut runs = max_runs.clone();
    let mut last_positions = vec![0_u32; event_count];
    let mut position = 0;
    for trace in traces {
        let start = position;
        for event in vocabulary
            .project_trace(trace.events)
            .take(RESET_SEARCH_EVENTS - position as usize)
        {
            let previous = last_positions[event];
            let cells = runs[event].iter_mut().zip(&mut max_runs[event]);
            for ((run, max_run), &last_reset) in cells.zip(&last_positions) {
                *run = if previous <= start || last_reset > previous {
                    1
                } else {
                    *run + 1
                };
                *max_run = (*max_run).max(*run);
            }
            position += 1;
            last_positions[event] = position;
        }
    }
    let find_reset = |(event, max_runs): (usize, &Vec<u32>)| {
        let total = Some(max_runs[event]).filter(|&total| total > MAX_COUNT_WITHOUT_RESET)?;
        let resets = (0..event_count).filter(|&reset| (2..=total / 2).contains(&max_runs[reset]));
        resets.min_by_key(|&reset| max_runs[reset])
    };
    max_runs.iter().enumerate().map(find_reset).collect()
}

fn collect_statistics(
    vocabulary: &RuleVocabulary,
    traces: &[WeightedTrace<'_>],
    reset_events: &[Option<usize>],
) -> Vec<[EventStatistics; GROUP_COUNT]> {
    #[derive(Clone, Copy, Default)]
    struct Occurrences {
        count: u32,
        run_length: u32,
        max_run_length: u32,
        last_position: usize,
    }
    let mut statistics = vec![<[EventStatistics; GROUP_COUNT]>::default(); vocabulary.names.len()];
    let mut occurrences = vec![Occurrences::default(); vocabulary.names.len()];
    // At index i, the events that have occurred more than i times.
    let mut events_by_count: Vec<EventSet> = Vec::new();
    for (trace_index, trace) in (0..).zip(traces) {
        let group = trace.get_group();
        for (position, event) in vocabulary.project_trace(trace.events).enumerate() {
            let last_reset =
                reset_events[event].map_or(0, |reset| occurrences[reset].last_position);
            let own = &mut occurrences[event];
            if own.count as usize == events_by_count.len() {
                events_by_count.push(0);
            }
            let events = &mut events_by_count[own.count as usize];
            statistics[event][group].outnumbered_events |= !*events;
            *events |= 1 << event;
            own.count += 1;
            own.run_length = if last_reset > own.last_position {
                1
            } else {
                own.run_length + 1
            };
            own.max_run_length = own.max_run_length.max(own.run_length);
            own.last_position = position;
        }
        let trace_hash = mix_hash(mix_hash(1 << 32, trace_index), 0);
        for event in iter_members(events_by_count.first().copied().unwrap_or(0)) {
            let (own, statistics) = (
                std::mem::take(&mut occurrences[event]),
                &mut statistics[event][group],
            );
            statistics.counts.add_count(own.count, trace.count);
            statistics.finally_outnumbered_events |= !events_by_count[own.count as usize - 1];
            if reset_events[event].is_some() {
                statistics
                    .run_lengths
                    .add_count(own.max_run_length, trace.count);
            }
            for (fingerprint, value) in statistics.fingerprints.iter_mut().zip([own.count, 1]) {
                *fingerprint = fingerprint.wrapping_add(mix_hash(trace_hash, value));
            }
        }
        events_by_count.clear();
    }
    statistics
}

fn mine_bounds(
    event: usize,
    statistics: &EventStatistics,
    reset_event: Option<usize>,
) -> Vec<Candidate> {
    let histogram = &statistics.counts;
    let Some(((&min_count, &traces_at_min), (&max_count, &traces_at_max))) = histogram
        .0
        .first_key_value()
        .zip(histogram.0.last_key_value())
    else {
        return Vec::new();
    };
    let mut candidates = Vec::new();
    if min_count > 1 && traces_at_min >= MIN_TRACES_AT_EXACT_BOUND {
        candidates.push(Candidate::AtLeast {
            event,
            count: min_count,
        });
    }
    // A count that most traces reach is a fixed limit. Any other maximum may be the tail of a loop.
    let is_fixed_limit =
        traces_at_max >= MIN_TRACES_AT_EXACT_BOUND.max(histogram.count_traces() / 2);
    if is_fixed_limit && max_count > 1
        || max_count == 2 && traces_at_max >= MIN_TRACES_AT_EXACT_BOUND
    {
        candidates.push(Candidate::AtMost {
            event,
            count: max_count,
            reset_by: 0,
        });
    }
    if max_count == 1 {
        candidates.push(Candidate::LoopBound { event });
    } else if !is_fixed_limit {
        let (histogram, reset_by) = match reset_event {
            Some(reset) => (&statistics.run_lengths, 1 << reset),
            None => (histogram, 0),
        };
        let bound = histogram.compute_repeat_bound();
        candidates.extend(bound.map(|count| Candidate::RepeatBound {
            event,
            count,
            reset_by,
        }));
    }
    candidates
}

/// Returns the events that occur at least as often as `event` in every trace, without those for which
/// that follows from a stricter rule, from transitivity, or from their frequency alone.
fn find_dominating_events(
    vocabulary: &RuleVocabulary,
    statistics: &[EventStatistics],
    event: usize,
) -> EventSet {
    let list_strictly_dominating = |event: usize| {
        iter_members(!statistics[event].finally_outnumbered_events)
            .filter(move |&other| statistics[other].finally_outnumbered_events >> event & 1 == 1)
    };
    let own = &statistics[event];
    let implied = list_strictly_dominating(event).flat_map(list_strictly_dominating);
    let excluded = implied.fold(!own.outnumbered_events, |all, other| all | 1 << other);
    let total = vocabulary.get_trace_count(vocabulary.get_boundary_index()) as f64;
    let is_significant = |&other: &usize| {
        let bits_per_trace = libm::log2(total / vocabulary.get_trace_count(other) as f64);
        let is_repeated = own.counts.0.range(2..).next().is_some();
        is_repeated || own.counts.count_traces() as f64 * bits_per_trace >= vocabulary.min_support
    };
    let events = list_strictly_dominating(event).filter(is_significant);
    events.fold(0, |all, other| all | 1 << other) & !excluded
}

/// Calls `add_candidate` with the count rules that hold in each of the `training_sets`.
pub(super) fn mine_count_rules(
    vocabulary: &RuleVocabulary,
    traces: &[WeightedTrace<'_>],
    training_sets: FoldSet,
    add_candidate: &mut impl FnMut(Candidate, FoldSet),
) {
    let reset_events = find_reset_events(vocabulary, traces);
    let group_statistics = collect_statistics(vocabulary, traces, &reset_events);
    let usual_counts = group_statistics.iter().map(|groups| {
        let all = groups
            .iter()
            .fold(EventStatistics::default(), EventStatistics::add_statistics);
        all.counts.find_usual_count()
    });
    mine_usual_count_bounds(
        vocabulary,
        traces,
        &usual_counts.collect::<Vec<_>>(),
        training_sets,
        add_candidate,
    );
    for set in training_sets.iter_indices() {
        let mut add_candidate = |candidate| add_candidate(candidate, FoldSet::from_index(set));
        let sum_groups = |groups: &[EventStatistics; GROUP_COUNT]| {
            let groups = FoldSet::iter_training_groups(set).map(|group| &groups[group]);
            groups.fold(EventStatistics::default(), EventStatistics::add_statistics)
        };
        let statistics: Vec<EventStatistics> = group_statistics.iter().map(sum_groups).collect();
        for (event, own) in statistics.iter().enumerate() {
            mine_bounds(event, own, reset_events[event])
                .into_iter()
                .for_each(&mut add_candidate);
            // Both relations are transitive, so a chain of rules covers each equivalence class.
            let equal_events = [0, 1].map(|i| {
                (0..event).rfind(|&other| statistics[other].fingerprints[i] == own.fingerprints[i])
            });
            match equal_events {
                _ if own.counts.0.is_empty() => continue,
                [Some(other), _] => {
                    add_candidate(Candidate::Pair(Relation::EqualCounts, other, event))
                }
                [None, Some(other)] => {
                    add_candidate(Candidate::Pair(Relation::AlwaysTogether, other, event))
                }
                [None, None] => {}
            }
            for other in iter_members(find_dominating_events(vocabulary, &statistics, event)) {
                add_candidate(Candidate::Pair(Relation::AtMostAsOften, event, other));
            }
            // For an event that never repeats, the relation is a separation.
            if own.counts.compute_repeat_bound().is_some() {
                let earlier_events = !own.outnumbered_events;
                let implied = iter_members(earlier_events)
                    .fold(0, |all, other| all | !statistics[other].outnumbered_events);
                for other in iter_members(earlier_events & !implied) {
                    add_candidate(Candidate::Pair(Relation::NeverOutnumbers, event, other));
                }
            }
        }
    }
}
