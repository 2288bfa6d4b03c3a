//! The counted edges of a frequency DFA.

use automata_core::{StateId, Symbol};

/// The end of a trace, represented as a final pseudo-event with no target.
pub(super) const END_OF_TRACE: Symbol = Symbol(u32::MAX);

/// The fixed-point scale of `weighted_trace_count`. A floating-point sum would depend on the order
/// of the traces.
pub(super) const FIXED_POINT_SCALE: u64 = 1024;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct EdgeCounts {
    pub(super) traversal_count: u64,
    pub(super) trace_count: u64,
    /// Like `trace_count`, but the weight of a trace with several rare transitions is split among
    /// them, because it can be rejected only once.
    pub(super) weighted_trace_count: u64,
}

impl EdgeCounts {
    #[inline]
    pub(super) fn add_counts(self, other: EdgeCounts) -> EdgeCounts {
        EdgeCounts {
            traversal_count: self.traversal_count.saturating_add(other.traversal_count),
            trace_count: self.trace_count.saturating_add(other.trace_count),
            weighted_trace_count: self
                .weighted_trace_count
                .saturating_add(other.weighted_trace_count),
        }
    }

    /// Returns, in fixed point, each trace's contribution to `estimate_false_alarms` if it has no
    /// other rare transition.
    pub(super) fn compute_rarity(self) -> u64 {
        FIXED_POINT_SCALE / self.trace_count / self.trace_count
    }

    /// Returns the expected number of false alarms due to an edge. An edge used by one trace would
    /// have caused one had that trace been held out; edges used by a few traces contribute a
    /// fraction, which reduces the variance of the estimate.
    #[inline]
    pub(super) fn estimate_false_alarms(self) -> f64 {
        self.weighted_trace_count as f64
            / (FIXED_POINT_SCALE as f64 * self.trace_count as f64 * self.trace_count as f64)
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Edge {
    pub(super) input: Symbol,
    pub(super) target: StateId,
    pub(super) counts: EdgeCounts,
}
