//! Event frequencies, which do not depend on a machine's states.

use hashbrown::HashSet;
use serde::{Deserialize, Serialize};

use crate::{Counts, Label, Machine, Sample, StateId};

/// Pairs are counted for at most this many events. Their table grows with its square.
const MAX_PAIRED_EVENTS: usize = 256;

/// How often events, and pairs of consecutive events, occur in the training traces, and how much
/// that varies between traces.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Frequencies {
    #[serde(rename = "traces")]
    pub(crate) trace_count: u64,
    /// In the byte order of their names.
    pub(crate) events: Vec<EventFrequency>,
    /// Empty if the pairs are unknown.
    pub(crate) pairs: Vec<PairFrequency>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct EventFrequency {
    pub(crate) name: String,
    pub(crate) count: u64,
    /// The sum over the traces of the squared count.
    pub(crate) squared_count: u64,
}

/// Two consecutive events, as indices in [`Frequencies::events`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct PairFrequency {
    /// `None` for the start of a trace.
    pub(crate) first: Option<usize>,
    /// `None` for the end of a trace.
    pub(crate) second: Option<usize>,
    pub(crate) count: u64,
    /// The sum over the traces of the squared count.
    pub(crate) squared_count: u64,
    /// The sum over the traces of the count multiplied by that of `first`.
    pub(crate) count_product: u64,
}

/// Sums over the traces of a count `x`, where `y` is the count of a pair's first event.
#[derive(Clone, Copy, Default)]
struct Moments {
    x: f64,
    xx: f64,
    xy: f64,
}

/// The moments of a set of counters, and their values in the current trace.
struct MomentTable {
    moments: Vec<Moments>,
    counts: Vec<u32>,
    nonzero_indices: Vec<usize>,
}

impl MomentTable {
    fn new(length: usize) -> MomentTable {
        MomentTable {
            moments: vec![Moments::default(); length],
            counts: vec![0; length],
            nonzero_indices: Vec::new(),
        }
    }

    #[inline]
    fn increment_count(&mut self, index: usize) {
        if self.counts[index] == 0 {
            self.nonzero_indices.push(index);
        }
        self.counts[index] += 1;
    }

    fn finish_trace(&mut self, weight: f64, get_y: impl Fn(usize) -> u32) {
        for index in self.nonzero_indices.drain(..) {
            let x = f64::from(std::mem::take(&mut self.counts[index]));
            let moments = &mut self.moments[index];
            moments.x += weight * x;
            moments.xx += weight * x * x;
            moments.xy += weight * x * f64::from(get_y(index));
        }
    }
}

impl Frequencies {
    /// Counts in the positive traces of `sample`, except the distinct traces at `excluded_indices`.
    pub fn from_sample(sample: &Sample, excluded_indices: &[usize]) -> Frequencies {
        let excluded: HashSet<usize> = excluded_indices.iter().copied().collect();
        let mut alphabet = sample.names.events.to_sorted();
        let sorted_symbols = sample.names.events.intern_into(&mut alphabet);
        // This index represents the start and the end of a trace.
        let boundary = alphabet.len();
        let row_length = (boundary + 1).next_power_of_two();
        let shift = row_length.ilog2();
        let has_pairs = boundary <= MAX_PAIRED_EVENTS;
        let mut events = MomentTable::new(boundary + 1);
        let mut pairs = MomentTable::new(usize::from(has_pairs) * (boundary + 1) * row_length);
        for (index, trace) in sample.traces().enumerate() {
            if trace.label != Label::Positive || excluded.contains(&index) {
                continue;
            }
            let mut previous = boundary;
            let symbols = trace.events.iter();
            let indices = symbols.map(|event| sorted_symbols[event.as_index()].as_index());
            for event in indices.chain([boundary]) {
                events.increment_count(event);
                if has_pairs {
                    pairs.increment_count(previous << shift | event);
                }
                previous = event;
            }
            pairs.finish_trace(trace.count as f64, |pair| events.counts[pair >> shift]);
            events.finish_trace(trace.count as f64, |_| 0);
        }
        let to_event = |index: usize| (index != boundary).then_some(index);
        let build_pair = |(index, pair): (usize, &Moments)| {
            let (first, second) = (index >> shift, index % row_length);
            (pair.x > 0.0).then(|| PairFrequency {
                first: to_event(first),
                second: to_event(second),
                count: pair.x as u64,
                squared_count: pair.xx as u64,
                count_product: pair.xy as u64,
            })
        };
        let build_event = |(name, moments): (&str, &Moments)| EventFrequency {
            name: name.to_owned(),
            count: moments.x as u64,
            squared_count: moments.xx as u64,
        };
        Frequencies {
            trace_count: events.moments[boundary].x as u64,
            events: (alphabet.iter_names().zip(&events.moments))
                .map(build_event)
                .collect(),
            pairs: (pairs.moments.iter().enumerate())
                .filter_map(build_pair)
                .collect(),
        }
    }

    /// Derives the event counts from `counts`, for a model that stores no frequencies. The variance
    /// between traces is unknown, and is taken as four times that of a geometric distribution.
    pub(crate) fn from_counts(machine: &Machine, counts: &Counts) -> Frequencies {
        let mut event_counts = vec![0_u64; machine.get_inputs().len()];
        let mut reentry_count = 0_u64;
        for (transition, &count) in machine.transitions.iter().zip(&counts.transitions) {
            let total = &mut event_counts[transition.input.as_index()];
            *total = total.saturating_add(count);
            if transition.target == StateId::START {
                reentry_count = reentry_count.saturating_add(count);
            }
        }
        let trace_count =
            (counts.count_visits(machine, StateId::START)).saturating_sub(reentry_count);
        let build_event = |(name, count): (&str, u64)| {
            let mean = count as f64 / trace_count.max(1) as f64;
            let squares = count as f64 * (4.0 * (1.0 + mean) + mean);
            EventFrequency {
                name: name.to_owned(),
                count,
                squared_count: squares as u64,
            }
        };
        let names = machine.get_inputs().iter_names();
        Frequencies {
            trace_count,
            events: names.zip(event_counts).map(build_event).collect(),
            pairs: Vec::new(),
        }
    }
}
