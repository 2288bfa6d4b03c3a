//! The trace counts that the engine maintains for each state.

/// Which traces are included in [`Counts`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Counting {
    /// None: all counts are zero.
    Nothing,
    /// Each distinct trace that has a label or outputs, once.
    DistinctTraces,
    /// Each distinct positive trace, once.
    DistinctPositiveTraces,
    /// Each positive trace, as often as it occurs.
    PositiveOccurrences,
}

/// The counted traces at one state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// The number of visits to the state.
    pub visits: u32,
    /// The number of traces that end in the state.
    pub ends: u32,
    /// The number of distinct outgoing events.
    pub degree: u32,
    /// The count of the most frequent outgoing event.
    pub(crate) max_event_count: u32,
    /// The number of positive traces that end here minus the number of negative ones, if labels are
    /// noisy.
    pub(crate) votes: i32,
    /// The visits that carry no information about termination, because at most one distinct trace
    /// ends at a node, however many pass through it.
    pub(crate) excess_visits: u32,
}

impl Counts {
    /// Returns the counts of two joined states, given their
    /// [`shared_event_counts`](crate::Join::shared_event_counts).
    #[inline(always)]
    pub fn merge_counts(self, other: Self, shared: &[(u32, u32)]) -> Self {
        let sums = shared
            .iter()
            .map(|(own_count, other_count)| own_count + other_count);
        Self {
            visits: self.visits + other.visits,
            ends: self.ends + other.ends,
            degree: self.degree + other.degree - shared.len() as u32,
            max_event_count: sums.fold(self.max_event_count.max(other.max_event_count), u32::max),
            votes: self.votes.saturating_add(other.votes),
            excess_visits: self.excess_visits + other.excess_visits,
        }
    }
}
