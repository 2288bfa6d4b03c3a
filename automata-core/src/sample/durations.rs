//! A bounded subsample of the step durations of a sample's traces.

use std::hash::{DefaultHasher, Hash, Hasher};

use crate::Trace;

/// The number of durations that a subsample may hold, unless one row for each distinct trace
/// already exceeds it. A larger value uses more memory and gives more exact quantiles.
const MAX_DURATION_COUNT: usize = 1 << 20;

/// The greatest clock resolution that is detected: one day, in nanoseconds.
const MAX_RESOLUTION: u64 = 86_400_000_000_000;

/// The durations of one occurrence of a distinct trace.
#[derive(Clone, Copy, Debug)]
struct Row {
    trace_index: u32,
    /// A pseudorandom rank. Each distinct trace retains its rows of lowest priority.
    priority: u32,
    content_hash: u32,
    length: u32,
    start: usize,
    count: u64,
}

/// A retained row, which represents `weight` traces.
pub(crate) struct WeightedRow<'a> {
    /// The index among the distinct traces of the sample.
    pub(crate) trace_index: usize,
    /// A hash that does not depend on the order of the traces.
    pub(crate) content_hash: u32,
    pub(crate) weight: u64,
    /// As in [`Trace::durations`].
    pub(crate) durations: &'a [u64],
}

/// A reservoir that is stratified by distinct trace, so that rare paths keep all their durations.
#[derive(Clone, Debug, Default)]
pub(crate) struct DurationReservoir {
    rows: Vec<Row>,
    durations: Vec<u64>,
    /// For each distinct trace, its number of occurrences with durations.
    timed_counts: Vec<u64>,
    added_row_count: u64,
    /// The length of `durations` after the last compaction.
    compacted_length: usize,
    /// The greatest common divisor of [`MAX_RESOLUTION`] and the positive durations, if any.
    resolution: Option<u64>,
}

impl DurationReservoir {
    /// Adds the durations of `trace`, which is the distinct trace at `trace_index`.
    pub(super) fn add_trace(&mut self, trace_index: usize, trace: &Trace<'_>) {
        let mut checksum = 0_u64;
        let mut has_duration = false;
        for &duration in trace.durations {
            if duration != Trace::UNKNOWN_DURATION {
                has_duration = true;
                checksum = checksum.rotate_left(7) ^ duration;
                if duration > 0 {
                    let resolution = self.resolution.unwrap_or(MAX_RESOLUTION);
                    self.resolution = Some(compute_gcd(duration, resolution));
                }
            }
        }
        if !has_duration || trace.count == 0 {
            return;
        }
        if self.timed_counts.len() <= trace_index {
            self.timed_counts.resize(trace_index + 1, 0);
        }
        let timed_count = &mut self.timed_counts[trace_index];
        *timed_count = timed_count.saturating_add(trace.count);
        self.added_row_count += 1;
        self.rows.push(Row {
            trace_index: trace_index as u32,
            priority: compute_hash(self.added_row_count),
            content_hash: compute_hash((trace.id, checksum)),
            length: trace.durations.len() as u32,
            start: self.durations.len(),
            count: trace.count,
        });
        self.durations.extend_from_slice(trace.durations);
        if self.durations.len() > 2 * self.compacted_length.max(MAX_DURATION_COUNT) {
            self.compact_rows(MAX_DURATION_COUNT);
        }
    }

    /// Retains at most `row_limit` rows of each distinct trace, for the greatest power of two that
    /// keeps at most `max_duration_count` durations, or else one row. The limit never grows with
    /// more input, so the retained rows stay a uniform sample.
    fn compact_rows(&mut self, max_duration_count: usize) {
        let mut rows = std::mem::take(&mut self.rows);
        rows.sort_unstable_by_key(|row| (row.trace_index, row.priority));
        let strata = || rows.chunk_by(|left, right| left.trace_index == right.trace_index);
        let count_durations = |row_limit: u64| -> u64 {
            let count_stratum = |stratum: &[Row]| {
                let row_count = self.timed_counts[stratum[0].trace_index as usize];
                row_count.min(row_limit) * u64::from(stratum[0].length)
            };
            strata().map(count_stratum).sum()
        };
        let mut row_limit = 1;
        while row_limit < max_duration_count as u64
            && count_durations(2 * row_limit) <= max_duration_count as u64
        {
            row_limit *= 2;
        }
        let durations = std::mem::take(&mut self.durations);
        for row in strata().flat_map(|stratum| stratum.iter().take(row_limit as usize)) {
            let start = self.durations.len();
            self.durations
                .extend_from_slice(&durations[row.start..][..row.length as usize]);
            self.rows.push(Row { start, ..*row });
        }
        self.compacted_length = self.durations.len();
    }

    /// The resolution of the clock in nanoseconds; one second if every duration is 0.
    pub(crate) fn get_resolution(&self) -> u64 {
        self.resolution.unwrap_or(1_000_000_000)
    }

    /// Selects the rows to learn from. The weights of a distinct trace's rows sum to its number of
    /// occurrences with durations.
    pub(crate) fn compute_weighted_rows(&mut self) -> Vec<WeightedRow<'_>> {
        if self.compacted_length > 0 {
            // Rows that were added after a compaction have not been subsampled yet.
            self.compact_rows(MAX_DURATION_COUNT);
        }
        // For each distinct trace: the total count of its rows, and of those visited so far.
        let mut counts = vec![(0_u128, 0_u128); self.timed_counts.len()];
        for row in &self.rows {
            counts[row.trace_index as usize].0 += u128::from(row.count);
        }
        let weigh_row = |row: &Row| {
            let trace_index = row.trace_index as usize;
            let (total, visited) = &mut counts[trace_index];
            let timed_count = u128::from(self.timed_counts[trace_index]);
            let previous_weight = visited.saturating_mul(timed_count) / *total;
            *visited += u128::from(row.count);
            WeightedRow {
                trace_index,
                content_hash: row.content_hash,
                weight: (visited.saturating_mul(timed_count) / *total - previous_weight) as u64,
                durations: &self.durations[row.start..][..row.length as usize],
            }
        };
        self.rows.iter().map(weigh_row).collect()
    }
}

fn compute_hash(value: impl Hash) -> u32 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish() as u32
}

fn compute_gcd(mut left: u64, mut right: u64) -> u64 {
    while right > 0 {
        (left, right) = (right, left % right);
    }
    left
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Label, Symbol};

    #[test]
    fn reservoir_is_bounded_uniform_and_keeps_rare_traces() {
        let mut reservoir = DurationReservoir::default();
        let events = [Symbol(0); 100];
        for index in 0..50_000 {
            let trace = Trace {
                durations: &[index * 1000; 100],
                ..Trace::new(&events, Label::Positive)
            };
            reservoir.add_trace(usize::from(index % 1000 == 0), &trace);
            assert!(reservoir.durations.len() <= 2 * MAX_DURATION_COUNT);
        }
        assert_eq!(reservoir.get_resolution(), 1000);
        let rows = reservoir.compute_weighted_rows();
        assert_eq!(rows.iter().filter(|row| row.trace_index == 1).count(), 50);
        assert_eq!(rows.iter().map(|row| row.weight).sum::<u64>(), 50_000);
        let early_rows = rows.iter().filter(|row| row.durations[0] < 25_000_000);
        let early_weight: u64 = early_rows.map(|row| row.weight).sum();
        assert!(early_weight.abs_diff(25_000) < 1000, "{early_weight}");
    }
}
