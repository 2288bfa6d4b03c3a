//! Detects sources that list their events newest first.

use automata_core::{DateOrder, Origin};

use super::bucket::{Bucket, TRACES_PER_BUCKET};
use crate::time::TimestampParser;

/// Sampling stops once every source has this many steps.
const SUFFICIENT_STEP_COUNT: u64 = 2000;
/// A single backward step is as likely one misplaced row as a reversed file.
const MIN_BACKWARD_STEP_COUNT: u64 = 2;
const MIN_BACKWARD_TO_FORWARD_RATIO: u64 = 5;

/// For each source, whether time decreases between consecutive events of a trace. Steps between
/// traces are ignored, because a table may list its cases newest first and their events in order.
pub(super) fn detect_newest_first(
    buckets: &[Bucket],
    clock: &TimestampParser,
    order: DateOrder,
) -> Vec<bool> {
    // The numbers of forward and backward steps.
    let mut step_counts = vec![[0, 0]; clock.timed_sources.len()];
    let mut pending_source_count = clock
        .timed_sources
        .iter()
        .filter(|&&is_timed| is_timed)
        .count();
    for bucket in buckets {
        let mut previous = [None; TRACES_PER_BUCKET];
        for (trace_index, record) in bucket.iter_records() {
            if pending_source_count == 0 {
                break;
            }
            let file = Origin::from(record.position).file as usize;
            let Some(time) = record.time.filter(|_| clock.timed_sources[file]) else {
                continue;
            };
            let instant = time.to_nanoseconds(order);
            if let Some((previous_file, previous_instant)) =
                previous[trace_index].replace((file, instant))
                && previous_file == file
                && previous_instant != instant
                && !clock.is_repeated_hour(instant, previous_instant)
            {
                let counts = &mut step_counts[file];
                counts[usize::from(instant < previous_instant)] += 1;
                pending_source_count -= usize::from(counts[0] + counts[1] == SUFFICIENT_STEP_COUNT);
            }
        }
    }
    (step_counts.into_iter())
        .map(|[forward, backward]| {
            backward >= MIN_BACKWARD_STEP_COUNT.max(forward * MIN_BACKWARD_TO_FORWARD_RATIO)
        })
        .collect()
}
