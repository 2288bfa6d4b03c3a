//! Converts the cost that a run has left into time.

use std::time::{Duration, Instant};

/// No estimate is given until this many symbols and resets have been timed.
const MIN_TIMED_COST: u64 = 20;

/// Measures the mean time per symbol or reset. Replayed queries are excluded.
#[derive(Default)]
pub(super) struct ThroughputMeter {
    /// The time at which the first batch of queries finished. That batch is not timed, since it
    /// includes the start of the system.
    start_time: Option<Instant>,
    timed_cost: u64,
    elapsed: Duration,
}

impl ThroughputMeter {
    /// Records a batch of queries that cost `cost` and finished at `end_time`.
    pub(super) fn record_batch(&mut self, cost: u64, end_time: Instant) {
        match self.start_time {
            None => self.start_time = Some(end_time),
            Some(start_time) => {
                self.timed_cost += cost;
                self.elapsed = end_time - start_time;
            }
        }
    }

    /// The time that `cost` takes at the mean rate so far.
    pub(super) fn estimate_duration(&self, cost: u64) -> Option<Duration> {
        if self.timed_cost < MIN_TIMED_COST {
            return None;
        }
        let ratio = cost as f64 / self.timed_cost as f64;
        Duration::try_from_secs_f64(self.elapsed.as_secs_f64() * ratio).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn estimate_excludes_the_first_batch() {
        let (mut meter, start_time) = (ThroughputMeter::default(), Instant::now());
        meter.record_batch(1000, start_time);
        assert_eq!(meter.estimate_duration(500), None);
        meter.record_batch(100, start_time + Duration::from_secs(10));
        assert_eq!(meter.estimate_duration(500), Some(Duration::from_secs(50)));
    }
}
