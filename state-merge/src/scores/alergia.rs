//! Carrasco and Oncina's test of whether two states have the same next-event distribution.

use crate::engine::{Counting, Join, Scorer, State};

/// Admits a join unless the frequency of some event, or of ending, differs between the two
/// states by more than Hoeffding's bound allows.
#[derive(Clone, Copy, Debug)]
pub struct Alergia {
    tolerance: f64,
}

impl Alergia {
    /// `alpha`, between 0 and 1, is the probability that one test wrongly separates two states. A
    /// smaller value gives a smaller machine.
    pub fn new(alpha: f64) -> Self {
        Self {
            tolerance: (0.5 * (2.0 / alpha).ln()).sqrt(),
        }
    }
}

impl Scorer for Alergia {
    const COUNTING: Counting = Counting::PositiveOccurrences;

    fn evidence(&self, _: &Join<'_>) -> f64 {
        0.0
    }

    fn allows_join(&self, kept: State<'_>, folded: State<'_>) -> bool {
        let (left, right) = (kept.get_counts(), folded.get_counts());
        let visits = (f64::from(left.visits), f64::from(right.visits));
        let bound = self.tolerance * (visits.0.sqrt().recip() + visits.1.sqrt().recip());
        if bound >= 1.0 {
            return true;
        }
        let is_within_bound =
            |a: u32, b: u32| (f64::from(a) / visits.0 - f64::from(b) / visits.1).abs() < bound;
        let mut is_compatible = is_within_bound(left.ends, right.ends);
        let mut unchecked_count = left.visits - left.ends;
        folded.for_each_event(|event, count| {
            let kept_count = kept.get_event_count(event);
            unchecked_count -= kept_count;
            is_compatible &= is_within_bound(kept_count, count);
        });
        // The kept state may have many events, which can fail the test only if they are frequent.
        if is_compatible && !is_within_bound(unchecked_count.min(left.max_event_count), 0) {
            kept.for_each_event(|event, count| {
                is_compatible &= is_within_bound(count, folded.get_event_count(event))
            });
        }
        is_compatible
    }

    fn compute_max_visits_without_event(&self, event_count: u32, visits: u32) -> Option<u32> {
        let visits = f64::from(visits);
        // The part of the event's frequency that the kept state's term of the bound must cover.
        let excess = f64::from(event_count) / visits - self.tolerance / visits.sqrt();
        // Adding 1 allows for rounding errors.
        (excess > 0.0).then(|| ((self.tolerance / excess).powi(2) + 1.0) as u32)
    }
}
