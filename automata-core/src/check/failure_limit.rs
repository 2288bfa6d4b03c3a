//! The number of failed traces that a check tolerates.

use std::str::FromStr;

/// A limit on failed traces. It parses from a count such as `3`, or a percentage such as `0.5%`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum FailureLimit {
    /// At most this many traces.
    Count(u64),
    /// At most this percentage of the traces, from 0 to 100.
    Percentage(f64),
}

impl FailureLimit {
    /// The greatest number of failures that the limit allows among `trace_count` traces.
    pub fn compute_max_failures(self, trace_count: u64) -> u64 {
        // Integer arithmetic, since in floating point 0.7% of 1,000 is below 7.
        const UNITS_PER_PERCENT: u128 = 1_000_000_000;
        match self {
            FailureLimit::Count(count) => count,
            FailureLimit::Percentage(percentage) => {
                let units =
                    (percentage.clamp(0.0, 100.0) * UNITS_PER_PERCENT as f64).round() as u128;
                (u128::from(trace_count) * units / (100 * UNITS_PER_PERCENT)) as u64
            }
        }
    }
}

impl FromStr for FailureLimit {
    type Err = String;

    fn from_str(text: &str) -> Result<FailureLimit, String> {
        let limit = match text.trim().strip_suffix('%') {
            None => text.trim().parse().ok().map(FailureLimit::Count),
            Some(number) => (number.trim().parse().ok())
                .filter(|percentage| (0.0..=100.0).contains(percentage))
                .map(FailureLimit::Percentage),
        };
        limit.ok_or_else(|| {
            "expected a number of traces such as 3, or a percentage up to 100 such as 0.5%"
                .to_owned()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn limits_are_exact_and_validated() {
        let compute = |text: &str, traces| {
            text.parse::<FailureLimit>()
                .map(|limit| limit.compute_max_failures(traces))
        };
        assert_eq!(compute("3", 1000), Ok(3));
        assert_eq!(compute("0.7%", 1000), Ok(7));
        assert_eq!(compute("0.7 %", 999), Ok(6));
        assert_eq!(compute("100%", u64::MAX), Ok(u64::MAX));
        for text in ["", "%", "0.5", "-1", "101%", "nan%"] {
            assert!(compute(text, 1).is_err(), "{text}");
        }
    }
}
