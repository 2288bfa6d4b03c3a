//! The counts from which warnings about grouping are derived.

/// Statistics about the input, collected during grouping.
#[derive(Default)]
pub(crate) struct GroupingStatistics {
    pub(crate) trace_count: u64,
    pub(crate) event_count: u64,
    pub(crate) multi_file_trace_count: u64,
    pub(crate) reordered_trace_count: u64,
    /// Traces that kept file order through the repeated hour at the end of daylight saving time.
    pub(crate) repeated_hour_traces: u64,
    /// Other traces whose time decreases by at least half an hour within one source.
    pub(crate) backward_jump_traces: u64,
}
