//! Progress reporting and cancellation for long-running operations.

use std::fmt;
use std::time::Duration;

use crate::text::{format_count, format_thousands};
use crate::{Machine, Step};

/// The progress of a long-running operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Progress {
    /// Input is being read.
    Reading {
        /// The bytes read so far.
        bytes_read: u64,
        /// The size of the input in bytes, if known.
        total_bytes: Option<u64>,
    },
    /// States are being merged.
    Merging {
        /// The number of red states, which are part of the result.
        red_count: usize,
        /// The number of blue states, which are yet to be merged or promoted.
        blue_count: usize,
    },
    /// A search is evaluating candidate machines.
    Searching {
        /// The number of candidates evaluated so far.
        candidate_count: u64,
        /// The number of states of the best candidate.
        best_state_count: usize,
    },
    /// A system is being queried.
    Querying {
        /// The number of states of the latest hypothesis.
        state_count: usize,
        /// The number of symbols and resets sent to the system.
        cost: u64,
        /// The part of `cost` incurred since the hypothesis last changed.
        cost_since_change: u64,
        /// The estimated time until the run ends, if the hypothesis passes its remaining tests.
        time_left: Option<Duration>,
    },
}

impl fmt::Display for Progress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let format_megabytes = |bytes: u64| format!("{:.1} MB", bytes as f64 / 1e6);
        let text = match *self {
            Progress::Reading {
                bytes_read,
                total_bytes,
            } => match total_bytes {
                Some(total) => format!(
                    "Reading: {} of {}",
                    format_megabytes(bytes_read),
                    format_megabytes(total)
                ),
                None => format!("Reading: {}", format_megabytes(bytes_read)),
            },
            Progress::Merging {
                red_count,
                blue_count,
            } => {
                format!(
                    "Merging: {}, {} blue",
                    format_count(red_count, "red state"),
                    format_thousands(blue_count)
                )
            }
            Progress::Searching {
                candidate_count,
                best_state_count,
            } => format!(
                "Searching: {} evaluated, the best has {}",
                format_count(candidate_count, "candidate"),
                format_count(best_state_count, "state")
            ),
            Progress::Querying {
                state_count,
                cost,
                cost_since_change,
                time_left,
            } => format!(
                "Querying: {}, cost {}, {} since the last change{}",
                format_count(state_count, "state"),
                format_thousands(cost),
                format_thousands(cost_since_change),
                time_left.map_or(String::new(), |time| format!(
                    ", about {} left",
                    format_duration(time)
                ))
            ),
        };
        f.write_str(&text)
    }
}

/// Formats `duration` in seconds, minutes, hours or days: the first unit that keeps the count low.
fn format_duration(duration: Duration) -> String {
    let (unit_seconds, unit) = match duration.as_secs() {
        ..100 => (1.0, "second"),
        100..6000 => (60.0, "minute"),
        6000..172_800 => (3600.0, "hour"),
        _ => (86_400.0, "day"),
    };
    format_count(
        (duration.as_secs_f64() / unit_seconds).round().max(1.0) as u64,
        unit,
    )
}

/// Receives events from a learner or a reader. Every method does nothing by default, and `()` is
/// the observer that overrides none.
pub trait Observer: Send + Sync {
    /// Whether to build [`Step`]s, which is slow. It is called before each step, so an observer can
    /// return `false` mid-run to avoid the overhead from then on.
    fn is_step_reporting_enabled(&self) -> bool {
        false
    }

    /// Receives a step of the algorithm.
    fn on_step(&mut self, _step: &Step) {}

    /// Receives a progress update. It may be called frequently.
    fn on_progress(&mut self, _progress: Progress) {}

    /// Receives a message for the user, such as that a journal was renamed.
    fn on_message(&mut self, _message: &str) {}

    /// Receives the best machine so far, so that it can be saved in case a long run does not
    /// finish.
    fn on_checkpoint(&mut self, _machine: &Machine) {}

    /// Whether the operation should stop as soon as possible.
    fn is_cancelled(&self) -> bool {
        false
    }
}

impl Observer for () {}

/// Records every step.
impl Observer for Vec<Step> {
    fn is_step_reporting_enabled(&self) -> bool {
        true
    }

    fn on_step(&mut self, step: &Step) {
        self.push(step.clone());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn query_progress_shows_the_time_left() {
        let format_progress = |seconds: Option<u64>| {
            Progress::Querying {
                state_count: 5,
                cost: 1200,
                cost_since_change: 300,
                time_left: seconds.map(Duration::from_secs),
            }
            .to_string()
        };
        let counters = "Querying: 5 states, cost 1,200, 300 since the last change";
        assert_eq!(format_progress(None), counters);
        for (seconds, expected) in [(0, "1 second"), (1250, "21 minutes"), (10_000, "3 hours")] {
            assert_eq!(
                format_progress(Some(seconds)),
                format!("{counters}, about {expected} left")
            );
        }
    }
}
