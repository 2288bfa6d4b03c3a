//! Mines the bounds on an event whose usual count is exceeded only together with another event, such
//! as three replicas unless one is transferred.

use super::candidate::Candidate;
use super::vocabulary::{EventSet, RuleVocabulary, iter_members};
use crate::cross_validation::{FoldSet, GROUP_COUNT, WeightedTrace};

/// Calls `add_candidate` with each rule of the `training_sets` that bounds an event by its entry in
/// `usual_counts`, between two occurrences of another event.
pub(super) fn mine_usual_count_bounds(
    vocabulary: &RuleVocabulary,
    traces: &[WeightedTrace<'_>],
    usual_counts: &[Option<u32>],
    training_sets: FoldSet,
    add_candidate: &mut impl FnMut(Candidate, FoldSet),
) {
    if usual_counts.iter().all(Option::is_none) {
        return;
    }
    let event_count = vocabulary.names.len();
    // For each event and group, the events that occur within every run that exceeds the usual count.
    let mut reset_events: Vec<[EventSet; GROUP_COUNT]> = (0..event_count)
        .map(|event| [((1 << event_count) - 1) & !(1 << event); GROUP_COUNT])
        .collect();
    // The positions of each event in the current trace.
    let mut positions: Vec<Vec<usize>> = vec![Vec::new(); event_count];
    for trace in traces {
        positions.iter_mut().for_each(Vec::clear);
        let group = trace.get_group();
        for (position, event) in vocabulary.project_trace(trace.events).enumerate() {
            if let Some(count) = usual_counts[event]
                && let Some(run_start) = positions[event].iter().nth_back(count as usize - 1)
            {
                let resets = &mut reset_events[event][group];
                for reset in iter_members(*resets) {
                    if positions[reset].last() < Some(run_start) {
                        *resets &= !(1 << reset);
                    }
                }
            }
            positions[event].push(position);
        }
    }
    for (event, (&count, groups)) in usual_counts.iter().zip(&reset_events).enumerate() {
        let Some(count) = count else { continue };
        for set in training_sets.iter_indices() {
            let resets =
                FoldSet::iter_training_groups(set).fold(!0, |all, group| all & groups[group]);
            for reset in iter_members(resets) {
                let reset_by = 1 << reset;
                add_candidate(
                    Candidate::AtMost {
                        event,
                        count,
                        reset_by,
                    },
                    FoldSet::from_index(set),
                );
            }
        }
    }
}
