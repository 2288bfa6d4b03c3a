//! A mergeable quantile sketch of durations.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::seconds::to_seconds;

/// A sparse histogram of durations that are rounded to two significant digits of their number of
/// nanoseconds. Quantiles have a relative error below 5%, and merging is exact. It serialises as a
/// string of `seconds:count` pairs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct DurationSketch {
    /// Nanoseconds and their positive counts, in ascending order.
    bins: Vec<(u64, u64)>,
}

/// Rounds `nanoseconds` to two significant digits.
pub(super) fn round_nanoseconds(nanoseconds: u64) -> u64 {
    // A lookup is faster than `pow`, whose loop has a variable length.
    const POWERS_OF_TEN: [u64; 19] = {
        let (mut powers, mut exponent) = ([1; 19], 1);
        while exponent < powers.len() {
            powers[exponent] = 10 * powers[exponent - 1];
            exponent += 1;
        }
        powers
    };
    let unit = POWERS_OF_TEN[nanoseconds.max(10).ilog10() as usize - 1];
    nanoseconds.saturating_add(unit / 2) / unit * unit
}

impl DurationSketch {
    /// Adds `count` durations of `nanoseconds` each.
    pub fn add_duration(&mut self, nanoseconds: u64, count: u64) {
        let value = round_nanoseconds(nanoseconds);
        match self.bins.binary_search_by_key(&value, |bin| bin.0) {
            Ok(index) => self.bins[index].1 = self.bins[index].1.saturating_add(count),
            Err(index) if count > 0 => self.bins.insert(index, (value, count)),
            Err(_) => {}
        }
    }

    /// Removes up to `count` durations of `nanoseconds` each.
    pub(super) fn remove_duration(&mut self, nanoseconds: u64, count: u64) {
        let value = round_nanoseconds(nanoseconds);
        match self.bins.binary_search_by_key(&value, |bin| bin.0) {
            Ok(index) if self.bins[index].1 > count => self.bins[index].1 -= count,
            Ok(index) => _ = self.bins.remove(index),
            Err(_) => {}
        }
    }

    /// Adds the durations of `other`.
    pub fn merge_sketch(&mut self, other: &DurationSketch) {
        for &(nanoseconds, count) in &other.bins {
            self.add_duration(nanoseconds, count);
        }
    }

    /// The number of durations.
    pub fn count_durations(&self) -> u64 {
        sum_counts(&self.bins)
    }

    /// The number of durations that exceed `threshold`.
    pub fn count_above(&self, threshold: Duration) -> u64 {
        let is_within = |bin: &(u64, u64)| Duration::from_nanos(bin.0) <= threshold;
        sum_counts(&self.bins[self.bins.partition_point(is_within)..])
    }

    /// The least duration that at least `fraction` of the durations do not exceed; `None` if the
    /// sketch is empty.
    pub fn compute_quantile(&self, fraction: f64) -> Option<Duration> {
        let count = self.count_durations();
        let rank = ((fraction * count as f64).ceil() as u64).max(1);
        let nanoseconds = self.find_trimmed_max(count.saturating_sub(rank))?;
        Some(Duration::from_nanos(nanoseconds))
    }

    /// The maximum in nanoseconds after removing the `trimmed_count` longest durations.
    pub(super) fn find_trimmed_max(&self, trimmed_count: u64) -> Option<u64> {
        let mut seen_count = 0_u64;
        self.bins.iter().rev().find_map(|&(nanoseconds, count)| {
            seen_count = seen_count.saturating_add(count);
            (seen_count > trimmed_count).then_some(nanoseconds)
        })
    }
}

fn sum_counts(bins: &[(u64, u64)]) -> u64 {
    bins.iter().fold(0, |sum, bin| sum.saturating_add(bin.1))
}

impl From<DurationSketch> for String {
    fn from(sketch: DurationSketch) -> String {
        let format_bin = |(nanoseconds, count): (u64, u64)| {
            format!("{}:{count}", to_seconds(Duration::from_nanos(nanoseconds)))
        };
        let bins: Vec<String> = sketch.bins.into_iter().map(format_bin).collect();
        bins.join(" ")
    }
}

impl TryFrom<String> for DurationSketch {
    type Error = &'static str;

    fn try_from(text: String) -> Result<DurationSketch, Self::Error> {
        let parse_bin = |bin: &str| {
            let (seconds, count) = bin.split_once(':')?;
            let duration = Duration::try_from_secs_f64(seconds.parse().ok()?).ok()?;
            Some((duration.as_nanos().try_into().ok()?, count.parse().ok()?))
        };
        let mut sketch = DurationSketch::default();
        for bin in text.split_whitespace() {
            let (nanoseconds, count) =
                parse_bin(bin).ok_or("expected a histogram of `seconds:count` pairs")?;
            sketch.add_duration(nanoseconds, count);
        }
        Ok(sketch)
    }
}
