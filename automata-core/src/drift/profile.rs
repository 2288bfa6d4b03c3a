//! A model's frequencies and durations, indexed by event name.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::model::{EventFrequency, PairFrequency};
use crate::timing::DurationSketch;
use crate::{Frequencies, Model};

/// Two consecutive events. `None` is the start or the end of a trace.
pub(super) type Pair = (Option<String>, Option<String>);

#[derive(Default)]
pub(super) struct EventProfile {
    pub(super) count: u64,
    /// The sum over the traces of the squared count.
    pub(super) squared_count: f64,
    pub(super) durations: DurationSketch,
    /// See [`Timing::effective_counts`](crate::timing::Timing::effective_counts).
    pub(super) effective_duration_count: f64,
}

pub(super) struct PairProfile {
    pub(super) count: u64,
    /// The sums over the traces of `x²`, `xy` and `y²`, where `x` is the count of the pair and `y`
    /// that of its first event.
    pub(super) moments: [f64; 3],
}

pub(super) struct Profile {
    pub(super) trace_count: u64,
    /// The events that occurred.
    pub(super) events: BTreeMap<String, EventProfile>,
    /// The pairs that occurred; empty if they are unknown.
    pub(super) pairs: BTreeMap<Pair, PairProfile>,
    pub(super) resolution: Duration,
}

impl Profile {
    /// Returns `None` if `model` has no counts, or was learned from no trace.
    pub(super) fn from_model(model: &Model) -> Option<Profile> {
        let frequencies = match &model.frequencies {
            Some(frequencies) => frequencies,
            None => &Frequencies::from_counts(&model.machine, model.counts.as_ref()?),
        };
        let mut events = BTreeMap::new();
        for &EventFrequency {
            ref name,
            count,
            squared_count,
        } in &frequencies.events
        {
            if count > 0 {
                let event = EventProfile {
                    count,
                    squared_count: squared_count as f64,
                    ..EventProfile::default()
                };
                events.insert(name.clone(), event);
            }
        }
        let get_name = |index: Option<usize>| Some(frequencies.events.get(index?)?.name.clone());
        let build_pair = |pair: &PairFrequency| {
            let first = pair.first.and_then(|index| frequencies.events.get(index));
            let first_squared = first.map_or(frequencies.trace_count, |event| event.squared_count);
            let profile = PairProfile {
                count: pair.count,
                moments: [pair.squared_count, pair.count_product, first_squared]
                    .map(|sum| sum as f64),
            };
            ((get_name(pair.first), get_name(pair.second)), profile)
        };
        let timing = model.timing.as_ref();
        if let Some(timing) = timing {
            let transitions = model.machine.iter_transitions();
            for ((_, transition), durations) in transitions.zip(&timing.transitions) {
                let name = model.machine.get_inputs().get_name(transition.input);
                if let Some(event) = events.get_mut(name) {
                    event.durations.merge_sketch(&durations.histogram);
                    event.effective_duration_count =
                        timing.effective_counts.get(name).map_or(0.0, |&n| n as f64);
                }
            }
        }
        (frequencies.trace_count > 0).then(|| Profile {
            trace_count: frequencies.trace_count,
            events,
            pairs: frequencies.pairs.iter().map(build_pair).collect(),
            resolution: (timing.and_then(|timing| timing.resolution)).unwrap_or_default(),
        })
    }

    /// The number of occurrences of `event`, or of traces if it is `None`.
    pub(super) fn get_count(&self, event: Option<&str>) -> u64 {
        event.map_or(self.trace_count, |name| {
            self.events.get(name).map_or(0, |event| event.count)
        })
    }
}
