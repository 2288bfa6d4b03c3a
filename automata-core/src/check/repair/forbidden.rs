//! The events that a rule excludes for the rest of a trace, given that others are excluded.
//!
//! Propagating them between rules detects states in which each rule can be satisfied alone, but not
//! all together.

use crate::{RuleMonitor, Symbol};

/// A monitor with more reachable states than this excludes nothing.
const MAX_STATE_COUNT: usize = 16;

/// Returns the `allowed_events` that occur in no suffix over those events that satisfies `monitor`
/// from `start`, or `None` if there is no such suffix.
pub(super) fn find_forbidden_events(
    monitor: &RuleMonitor,
    start: i32,
    allowed_events: &[Symbol],
) -> Option<Vec<Symbol>> {
    // A difference of two counts that the only allowed event increases never returns to zero.
    if !monitor.is_finite()
        && let &[event] = allowed_events
        && let successor = monitor.get_successor(start, event)
        && successor != RuleMonitor::VIOLATED_STATE
        && !monitor.is_satisfied(successor)
        && successor.abs() > start.abs()
    {
        return monitor.is_satisfied(start).then(|| vec![event]);
    }
    let (mut states, mut transitions) = (vec![start], Vec::new());
    let mut index = 0;
    while let Some(&source) = states.get(index) {
        if states.len() > MAX_STATE_COUNT {
            return Some(Vec::new());
        }
        for &event in allowed_events {
            let target = monitor.get_successor(source, event);
            transitions.push((source, event, target));
            if !states.contains(&target) {
                states.push(target);
            }
        }
        index += 1;
    }
    let mut live_states = states;
    live_states.retain(|&state| monitor.is_satisfied(state));
    while let Some(&(source, ..)) = transitions
        .iter()
        .find(|(source, _, target)| live_states.contains(target) && !live_states.contains(source))
    {
        live_states.push(source);
    }
    transitions.retain(|(_, _, target)| live_states.contains(target));
    let is_forbidden = |event: &Symbol| transitions.iter().all(|transition| transition.1 != *event);
    live_states.contains(&start).then(|| {
        allowed_events
            .iter()
            .copied()
            .filter(is_forbidden)
            .collect()
    })
}
