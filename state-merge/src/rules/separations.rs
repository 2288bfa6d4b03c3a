//! Mines separations: for two events, a small set of events that intersects every gap between them.
//!
//! A gap is the set of events between an occurrence of `after` and the next occurrence of `before`.

use rayon::prelude::*;

use super::candidate::Candidate;
use super::vocabulary::{EventSet, RuleVocabulary, iter_members};
use crate::cross_validation::{FoldSet, GROUP_COUNT, WeightedTrace};

/// The gaps of all groups of one pair fit in the bits of a `u128`.
const MAX_GAPS_PER_GROUP: usize = u128::BITS as usize / GROUP_COUNT;

/// A separation with more required events is hard to read, and usually holds by chance.
const MAX_REQUIRED_EVENTS: u32 = 6;

/// For each group and event, the events that directly precede it.
type Predecessors = Vec<[EventSet; GROUP_COUNT]>;

/// Adds `gap` to the antichain of minimal `gaps`. If it is full, `gap` is intersected with the most
/// similar entry, so that a set which intersects every entry still intersects every gap.
#[inline]
fn insert_gap(gaps: &mut Vec<EventSet>, mut gap: EventSet) {
    if gaps.iter().any(|&known| known & !gap == 0) {
        return;
    }
    gaps.retain(|&known| gap & !known != 0);
    if gaps.len() == MAX_GAPS_PER_GROUP {
        let intersections = gaps.iter().map(|known| known & gap);
        gap = intersections
            .max_by_key(|set| set.count_ones())
            .unwrap_or(gap);
        gaps.retain(|&known| gap & !known != 0);
    }
    gaps.push(gap);
}

fn find_predecessors(vocabulary: &RuleVocabulary, traces: &[WeightedTrace<'_>]) -> Predecessors {
    let boundary = vocabulary.get_boundary_index();
    let mut predecessors = vec![[0; GROUP_COUNT]; boundary + 1];
    for trace in traces {
        let (group, mut previous) = (trace.get_group(), boundary);
        for event in vocabulary.project_trace(trace.events).chain([boundary]) {
            predecessors[event][group] |= 1 << previous;
            previous = event;
        }
    }
    predecessors
}

/// Returns the minimal gaps of each pair in the traces of `group`, indexed by `before` and then by
/// `after`. The pairs in `skipped_pairs` have none.
fn collect_gaps(
    vocabulary: &RuleVocabulary,
    traces: &[WeightedTrace<'_>],
    group: usize,
    skipped_pairs: &[EventSet],
) -> Vec<Vec<Vec<EventSet>>> {
    let boundary = vocabulary.get_boundary_index();
    let mut gaps = vec![vec![Vec::new(); boundary + 1]; boundary + 1];
    // The distinct events of the trace so far, ordered by their last occurrence.
    let mut recent_events: Vec<usize> = Vec::new();
    for trace in traces.iter().filter(|trace| trace.get_group() == group) {
        recent_events.clear();
        recent_events.push(boundary);
        for before in vocabulary.project_trace(trace.events).chain([boundary]) {
            let (row, skipped) = (&mut gaps[before], skipped_pairs[before]);
            let mut gap: EventSet = 0;
            for index in (0..recent_events.len()).rev() {
                let after = recent_events[index];
                let bit = 1 << after;
                if skipped & bit == 0 {
                    insert_gap(&mut row[after], gap);
                }
                if after == before {
                    recent_events.remove(index);
                    break;
                }
                gap |= bit;
            }
            recent_events.push(before);
        }
    }
    gaps
}

/// Greedily selects events from `allowed` until each gap in `gap_mask` contains one, and then removes
/// those that became redundant. `gaps_by_event` has, for each event, the gaps that contain it. Of two
/// events with equal coverage the rarer one is selected, because it deactivates the rule less often.
fn find_hitting_set(gaps_by_event: &[u128], gap_mask: u128, allowed: EventSet) -> Option<EventSet> {
    let cover_gaps =
        |events: EventSet| iter_members(events).fold(0, |all, e| all | gaps_by_event[e]);
    if gap_mask & !cover_gaps(allowed) != 0 {
        return None;
    }
    let (mut selected, mut uncovered): (EventSet, u128) = (0, gap_mask);
    while uncovered != 0 {
        let event =
            iter_members(allowed).max_by_key(|&e| (gaps_by_event[e] & uncovered).count_ones())?;
        selected |= 1 << event;
        uncovered &= !gaps_by_event[event];
    }
    for event in iter_members(selected) {
        if gap_mask & !cover_gaps(selected & !(1 << event)) == 0 {
            selected &= !(1 << event);
        }
    }
    Some(selected)
}

/// Calls `add_candidate` with the separations that hold in each of the `training_sets`.
pub(super) fn mine_separations(
    vocabulary: &RuleVocabulary,
    traces: &[WeightedTrace<'_>],
    training_sets: FoldSet,
    add_candidate: &mut impl FnMut(Candidate, FoldSet),
) {
    let event_count = vocabulary.get_boundary_index() + 1;
    let predecessors = find_predecessors(vocabulary, traces);
    let unite_groups = |event: usize, set: usize| {
        FoldSet::iter_training_groups(set).fold(0, |all, group| all | predecessors[event][group])
    };
    // A pair that is adjacent in every training set has an empty gap, and so has no rule.
    let skipped_pairs: Vec<EventSet> = (0..event_count)
        .map(|event| {
            (training_sets.iter_indices()).fold(!0, |all, set| all & unite_groups(event, set))
        })
        .collect();
    let all_predecessors: Vec<EventSet> = (0..event_count)
        .map(|event| unite_groups(event, FoldSet::ALL_TRACES))
        .collect();
    let group_gaps: Vec<_> = (0..GROUP_COUNT)
        .into_par_iter()
        .map(|group| collect_gaps(vocabulary, traces, group, &skipped_pairs))
        .collect();
    let mut gaps_by_event = vec![0_u128; event_count];
    for after in 0..event_count {
        let successors = (0..event_count).fold(0, |all, event| {
            all | (all_predecessors[event] >> after & 1) << event
        });
        for before in (0..event_count).filter(|&before| skipped_pairs[before] >> after & 1 == 0) {
            gaps_by_event.fill(0);
            let (mut group_masks, mut gap_events) = ([0_u128; GROUP_COUNT], 0);
            for (group, gaps) in group_gaps.iter().enumerate() {
                let gaps = &gaps[before][after];
                for (gap_index, &gap) in (group * MAX_GAPS_PER_GROUP..).zip(gaps) {
                    group_masks[group] |= 1 << gap_index;
                    gap_events |= gap;
                    iter_members(gap).for_each(|event| gaps_by_event[event] |= 1 << gap_index);
                }
            }
            let is_rare_pair = vocabulary.is_rare_pair(after, before);
            for set in training_sets.iter_indices() {
                if unite_groups(before, set) >> after & 1 == 1 {
                    continue;
                }
                let gap_mask = FoldSet::iter_training_groups(set)
                    .fold(0, |all, group| all | group_masks[group]);
                // In a Petri net, the required events are the inputs of a place before `before`, or
                // the outputs of a place after `after`. A long-distance dependency is neither.
                let find_set =
                    |allowed| find_hitting_set(&gaps_by_event, gap_mask, allowed & gap_events);
                let local_sets = [all_predecessors[before], successors].map(find_set);
                let min_size = local_sets
                    .iter()
                    .flatten()
                    .map(|set| set.count_ones())
                    .min();
                let distant_set = min_size
                    .is_none_or(|size| size > 1)
                    .then(|| find_set(!0))
                    .flatten()
                    .filter(|set| min_size.is_none_or(|size| set.count_ones() < size));
                // Two events that rarely occur together may do so only in a context like the one seen.
                let context_sets = iter_members(if is_rare_pair && gap_mask != 0 {
                    gap_events
                } else {
                    0
                })
                .filter(|&event| gap_mask & !gaps_by_event[event] == 0)
                .map(|event| 1 << event);
                for requires in local_sets
                    .into_iter()
                    .chain([distant_set])
                    .flatten()
                    .chain(context_sets)
                {
                    if requires.count_ones() <= MAX_REQUIRED_EVENTS {
                        let (after, before) = (1 << after, 1 << before);
                        add_candidate(
                            Candidate::Separation {
                                after,
                                before,
                                requires,
                            },
                            FoldSet::from_index(set),
                        );
                    }
                }
            }
        }
    }
}
