//! The two ends of the input, and the margins within which a trace may have been cut.
//!
//! A cut falls into a gap between two events of a trace, so the margins are as wide as a long gap.
//! They are measured in time where a trace has timestamps, and otherwise in lines.

use crate::Trace;

/// A margin is at most this multiple of the longest gap in any trace.
const MAX_GAP_FACTOR: f64 = 1.5;
/// A margin is also at most this multiple of the [`GAP_QUANTILE`] of the traces' longest gaps, so
/// that a few stalled traces do not widen it.
const QUANTILE_GAP_FACTOR: f64 = 4.0;
const GAP_QUANTILE: f64 = 0.95;
/// A line's coordinate has its file index above this many bits.
const LINE_BITS: u32 = u64::BITS;

/// The coordinates of a trace's first and last event.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    is_timed: bool,
    first: i128,
    last: i128,
}

#[derive(Default)]
struct Axis {
    range: Option<(i128, i128)>,
    /// The longest gap of each trace with several events.
    gaps: Vec<u64>,
}

impl Axis {
    /// Records a trace's sorted `coordinates`, and returns the first and last.
    fn add_coordinates(&mut self, coordinates: &[i128]) -> Option<(i128, i128)> {
        let (first, last) = (*coordinates.first()?, *coordinates.last()?);
        let (start, end) = self.range.unwrap_or((first, last));
        self.range = Some((start.min(first), end.max(last)));
        // The difference between lines of two files has no meaning, and is at least 2^63.
        let gaps = coordinates
            .array_windows()
            .filter_map(|[a, b]| i64::try_from(b - a).ok());
        self.gaps.extend(gaps.max().map(i64::unsigned_abs));
        Some((first, last))
    }

    /// The coordinates at which the margin at the start ends, and the margin at the end starts.
    fn into_margin_limits(mut self) -> (i128, i128) {
        self.gaps.sort_unstable();
        let get_gap = |quantile: f64| {
            let index = (self.gaps.len().saturating_sub(1) as f64 * quantile) as usize;
            self.gaps.get(index).map_or(0.0, |&gap| gap as f64)
        };
        let margin = (MAX_GAP_FACTOR * get_gap(1.0))
            .min(QUANTILE_GAP_FACTOR * get_gap(GAP_QUANTILE)) as i128;
        let (start, end) = self.range.unwrap_or_default();
        (start + margin, end - margin)
    }
}

#[derive(Default)]
pub(super) struct InputWindow {
    lines: Axis,
    times: Axis,
    /// Reused between traces to avoid one allocation per trace.
    coordinates: Vec<i128>,
}

impl InputWindow {
    /// Records `trace`, and returns its extent; `None` if its events have neither lines nor times.
    pub(super) fn add_trace(&mut self, trace: &Trace<'_>) -> Option<Extent> {
        let origins = trace.event_origins.iter();
        self.coordinates.clear();
        self.coordinates.extend(
            origins.map(|origin| i128::from(origin.file) << LINE_BITS | i128::from(origin.line)),
        );
        self.coordinates.sort_unstable();
        let lines = self.lines.add_coordinates(&self.coordinates);
        self.coordinates.clear();
        self.coordinates.extend(trace.event_times.iter().flatten());
        self.coordinates.sort_unstable();
        let times = self.times.add_coordinates(&self.coordinates);
        let (first, last) = times.or(lines)?;
        Some(Extent {
            is_timed: times.is_some(),
            first,
            last,
        })
    }

    pub(super) fn into_boundaries(self) -> Boundaries {
        Boundaries {
            lines: self.lines.into_margin_limits(),
            times: self.times.into_margin_limits(),
        }
    }
}

pub(super) struct Boundaries {
    lines: (i128, i128),
    times: (i128, i128),
}

impl Boundaries {
    /// Whether a trace starts in the margin at the start, and whether it ends in the margin at the
    /// end. A trace without an extent may be at either.
    pub(super) fn locate_extent(&self, extent: Option<Extent>) -> (bool, bool) {
        extent.map_or((true, true), |extent| {
            let (start_limit, end_limit) = if extent.is_timed {
                self.times
            } else {
                self.lines
            };
            (extent.first <= start_limit, extent.last >= end_limit)
        })
    }
}
