//! The durations that a model stores.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::seconds;
use super::sketch::DurationSketch;
use crate::text::{format_duration, format_thousands};

/// The error of a timing check against a model that stores no duration limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum MissingDurations {
    /// The model stores no durations.
    #[error(
        "--timing needs a model with durations, and this one has none; learn it again from events \
         that have timestamps, without --keep-order"
    )]
    NoDurations,
    /// No event has enough durations for a limit.
    #[error(
        "--timing needs at least {} durations of an event, and the model has fewer of each; learn \
         it again from more traces",
        Timing::MIN_DURATION_COUNT
    )]
    TooFewDurations,
}

/// The durations of one transition.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct TransitionTiming {
    /// A longer step fails a timing check. It is `None` if there were too few durations.
    #[serde(skip_serializing_if = "Option::is_none", with = "seconds")]
    pub limit: Option<Duration>,
    /// The durations in training.
    pub histogram: DurationSketch,
}

impl TransitionTiming {
    /// Computes the quantiles; `None` if the transition has no durations.
    pub fn compute_summary(&self) -> Option<DurationSummary> {
        let compute_quantile = |fraction| self.histogram.compute_quantile(fraction);
        Some(DurationSummary {
            count: self.histogram.count_durations(),
            median: Some(compute_quantile(0.5)?),
            p90: compute_quantile(0.9),
            p99: compute_quantile(0.99),
            limit: self.limit,
        })
    }
}

/// The quantiles of one transition's durations, which serialise in seconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct DurationSummary {
    /// The number of durations.
    pub count: u64,
    /// The 50th percentile.
    #[serde(with = "seconds")]
    pub median: Option<Duration>,
    /// The 90th percentile.
    #[serde(with = "seconds")]
    pub p90: Option<Duration>,
    /// The 99th percentile.
    #[serde(with = "seconds")]
    pub p99: Option<Duration>,
    /// See [`TransitionTiming::limit`].
    #[serde(with = "seconds")]
    pub limit: Option<Duration>,
}

/// The durations of a machine's transitions in training.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Timing {
    /// The resolution of the training timestamps.
    #[serde(with = "seconds")]
    pub resolution: Option<Duration>,
    /// The number of traces that were checked against limits estimated without them.
    #[serde(rename = "held_out")]
    pub held_out_count: u64,
    /// The number of those traces that had a slow step.
    #[serde(rename = "alarms")]
    pub alarm_count: u64,
    /// For each event, its effective number of independent durations, if the durations within one
    /// trace are perfectly correlated.
    pub effective_counts: BTreeMap<String, u64>,
    /// One entry for each of [`Machine::iter_transitions`](crate::Machine::iter_transitions). Model
    /// files store these with the transitions.
    #[serde(skip)]
    pub transitions: Vec<TransitionTiming>,
}

impl Timing {
    /// The number of durations from which a limit is estimated. Fewer give more false alarms.
    pub const MIN_DURATION_COUNT: u64 = 20;

    /// The expected fraction of unseen traces with a slow step; `None` if no step has a limit.
    pub fn compute_false_alarm_rate(&self) -> Option<f64> {
        self.has_limits()
            .then(|| self.alarm_count as f64 / self.held_out_count.max(1) as f64)
    }

    /// Whether any transition has a limit.
    pub fn has_limits(&self) -> bool {
        self.transitions.iter().any(|timing| timing.limit.is_some())
    }

    /// The durations of the transition at `index`, if it has any durations or a limit.
    pub fn get_transition(&self, index: usize) -> Option<&TransitionTiming> {
        let timing = self.transitions.get(index)?;
        (*timing != TransitionTiming::default()).then_some(timing)
    }

    /// The median, the 99th percentile and the limit of the transition at `index`, each formatted
    /// or else empty.
    pub fn format_cells(&self, index: usize) -> [String; 3] {
        let timing = self.transitions.get(index);
        let summary = timing.and_then(TransitionTiming::compute_summary);
        let summary = summary.unwrap_or_default();
        [summary.median, summary.p99, summary.limit]
            .map(|duration| duration.map(format_duration).unwrap_or_default())
    }
}

/// A sentence with the estimated false-alarm rate.
impl fmt::Display for Timing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(rate) = self.compute_false_alarm_rate() else {
            return f.write_str("There are too few durations for `check --timing`.");
        };
        write!(
            f,
            "With `check --timing`: {:.2}% more false alarms ({} of {} unseen traces had a slow \
             step).",
            100.0 * rate,
            format_thousands(self.alarm_count),
            format_thousands(self.held_out_count),
        )
    }
}
