//! The likelihood-ratio tests for a change in frequency or duration.

use std::time::Duration;

use super::profile::{EventProfile, PairProfile};
use crate::timing::seconds::to_seconds;

/// The bound on the probability of any significant change between two samples of one process.
const FAMILY_WISE_ERROR_RATE: f64 = 0.05;
/// Smaller changes in frequency are not reported, although a large log makes them significant.
const MIN_FREQUENCY_RATIO: f64 = 1.05;
/// The same for durations. It exceeds the ratio of two adjacent bins of a sketch.
const MIN_DURATION_RATIO: f64 = 1.15;
/// The percentiles at which durations are compared.
pub(super) const PERCENTILES: [u8; 3] = [50, 90, 99];
/// A higher percentile is reported instead of a lower one if its ratio is greater by this factor.
const MIN_TAIL_FACTOR: f64 = 2.0;

/// A significant change: its values in both models, and the factor between them, at least 1.
#[derive(Clone, Copy)]
pub(super) struct Effect {
    pub(super) values: [f64; 2],
    pub(super) ratio: f64,
}

impl Effect {
    /// A value below `min_value` counts as `min_value` in the ratio.
    fn new(values: [f64; 2], min_value: f64) -> Effect {
        let [a, b] = values.map(|value| value.max(min_value));
        let ratio = a.max(b) / a.min(b);
        Effect { values, ratio }
    }
}

/// The G statistic for the hypothesis that `counts` are proportional to `sizes`.
fn compute_rate_statistic(counts: [f64; 2], sizes: [f64; 2]) -> f64 {
    let rate = (counts[0] + counts[1]) / (sizes[0] + sizes[1]);
    let cells = counts.into_iter().zip(sizes).filter(|cell| cell.0 > 0.0);
    cells
        .map(|(count, size)| 2.0 * count * (count / (rate * size)).ln())
        .sum()
}

/// The G statistic for the hypothesis that `counts` are equal fractions of `sizes`.
pub(crate) fn compute_proportion_statistic(counts: [f64; 2], sizes: [f64; 2]) -> f64 {
    let complements = [sizes[0] - counts[0], sizes[1] - counts[1]];
    compute_rate_statistic(counts, sizes) + compute_rate_statistic(complements, sizes)
}

/// Applies the Bonferroni correction to the Chernoff bound `P(G > t) ≤ 2 exp(-t / 2)`.
pub(crate) fn compute_min_statistic(test_count: usize, error_rate: f64) -> f64 {
    2.0 * (2.0 * test_count.max(1) as f64 / error_rate).ln()
}

/// A family of tests with one significance threshold.
pub(super) struct TestFamily {
    min_statistic: f64,
}

impl TestFamily {
    pub(super) fn new(test_count: usize) -> TestFamily {
        TestFamily {
            min_statistic: compute_min_statistic(test_count, FAMILY_WISE_ERROR_RATE),
        }
    }

    fn test_frequency(&self, statistic: f64, counts: [f64; 2], sizes: [f64; 2]) -> Option<Effect> {
        let effect = Effect::new([counts[0] / sizes[0], counts[1] / sizes[1]], 0.0);
        (statistic > self.min_statistic && effect.ratio >= MIN_FREQUENCY_RATIO).then_some(effect)
    }

    /// Tests an event's mean count per trace, with the dispersion of both samples together.
    pub(super) fn test_event(
        &self,
        events: [&EventProfile; 2],
        trace_counts: [u64; 2],
    ) -> Option<Effect> {
        let counts = events.map(|event| event.count as f64);
        let sizes = trace_counts.map(|count| count as f64);
        let total = counts[0] + counts[1];
        let dispersion = (events[0].squared_count + events[1].squared_count) / total
            - total / (sizes[0] + sizes[1]);
        let statistic = compute_rate_statistic(counts, sizes) / dispersion;
        self.test_frequency(statistic, counts, sizes)
    }

    /// Tests the probability of a pair's second event after its first, which occurs `first_counts`
    /// times. The statistic is divided by the design effect of correlation within traces.
    pub(super) fn test_pair(
        &self,
        pairs: [&PairProfile; 2],
        first_counts: [u64; 2],
    ) -> Option<Effect> {
        let counts = pairs.map(|pair| pair.count as f64);
        let sizes = first_counts.map(|count| count as f64);
        // Residuals are taken from the other sample's probability. A sample's own probability fits
        // its longest traces, and would hide their variance.
        let compute_variance = |index: usize| {
            let probability = counts[1 - index] / sizes[1 - index];
            let [xx, xy, yy] = pairs[index].moments;
            (xx - 2.0 * probability * xy + probability.powi(2) * yy) / sizes[index].powi(2)
        };
        let pooled = (counts[0] + counts[1]) / (sizes[0] + sizes[1]);
        let independent_variance = pooled * (1.0 - pooled) * (1.0 / sizes[0] + 1.0 / sizes[1]);
        let design_effect =
            ((compute_variance(0) + compute_variance(1)) / independent_variance).max(1.0);
        let statistic = compute_proportion_statistic(counts, sizes) / design_effect;
        self.test_frequency(statistic, counts, sizes)
    }

    /// Tests an event's durations at each of [`PERCENTILES`], and returns the most informative one.
    pub(super) fn test_durations(
        &self,
        events: [&EventProfile; 2],
        resolution: Duration,
    ) -> Option<(u8, Effect)> {
        let test_percentile = |percentile: u8| {
            let [a, b] = events
                .map(|event| (event.durations).compute_quantile(f64::from(percentile) / 100.0));
            let (a, b) = (a?, b?);
            let counts = events.map(|event| {
                let fraction = event.durations.count_above(a.min(b)) as f64
                    / event.durations.count_durations() as f64;
                fraction * event.effective_duration_count
            });
            let sizes = events.map(|event| event.effective_duration_count);
            let min_seconds = to_seconds(resolution).max(1e-9) / 2.0;
            let effect = Effect::new([a, b].map(to_seconds), min_seconds);
            (compute_proportion_statistic(counts, sizes) > self.min_statistic
                && effect.ratio >= MIN_DURATION_RATIO)
                .then_some((percentile, effect))
        };
        let changes = PERCENTILES.into_iter().filter_map(test_percentile);
        changes.reduce(|lower, higher| {
            let is_tail_change = higher.1.ratio > MIN_TAIL_FACTOR * lower.1.ratio;
            if is_tail_change { higher } else { lower }
        })
    }
}
