//! The drift between two models, as data and as text.

use std::cmp::Reverse;
use std::fmt;
use std::time::Duration;

use hashbrown::HashSet;
use serde::Serialize;

use super::hypothesis_tests::{Effect, PERCENTILES, TestFamily};
use super::profile::{Pair, Profile};
use crate::Model;
use crate::text::{format_count, format_duration, format_thousands, quote_name};

/// The number of entries of each list that are printed without `--all`.
const MAX_DEFAULT_ENTRIES: usize = 20;

/// An event, or two consecutive events.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Behaviour {
    /// An event, wherever it occurs.
    Event {
        /// Its name.
        event: String,
    },
    /// An event directly after another.
    Pair {
        /// The earlier event; `None` for the start of a trace.
        after: Option<String>,
        /// The later event; `None` for the end of a trace.
        event: Option<String>,
    },
}

impl From<&Pair> for Behaviour {
    fn from(pair: &Pair) -> Behaviour {
        let (after, event) = pair.clone();
        Behaviour::Pair { after, event }
    }
}

impl fmt::Display for Behaviour {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Behaviour::Event { event } => f.write_str(&quote_name(event)),
            Behaviour::Pair { after, event } => write!(
                f,
                "{} after {}",
                event.as_deref().map_or("the end".to_owned(), quote_name),
                after.as_deref().map_or("the start".to_owned(), quote_name),
            ),
        }
    }
}

/// Behaviour that occurred in the training traces of only one model.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ExclusiveBehaviour {
    /// What occurred.
    #[serde(flatten)]
    pub behaviour: Behaviour,
    /// The number of occurrences.
    pub count: u64,
}

/// The quantity that a [`DriftChange`] compares.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum DriftMeasure {
    /// An event's mean count per trace, or the probability of a pair's later event.
    Frequency,
    /// The time from the previous event to this one, in seconds.
    Duration {
        /// The percentile that is compared.
        percentile: u8,
    },
}

/// A statistically significant change. It displays as one line.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct DriftChange {
    /// The quantity that changed.
    #[serde(flatten)]
    pub measure: DriftMeasure,
    /// The behaviour that it describes.
    #[serde(flatten)]
    pub behaviour: Behaviour,
    /// The value in the first model.
    pub a: f64,
    /// The value in the second model.
    pub b: f64,
    /// The effect size: the greater value divided by the lesser.
    pub ratio: f64,
}

impl DriftChange {
    fn new(measure: DriftMeasure, behaviour: Behaviour, effect: Effect) -> DriftChange {
        DriftChange {
            measure,
            behaviour,
            a: effect.values[0],
            b: effect.values[1],
            ratio: effect.ratio,
        }
    }
}

/// Formats a positive `value` with at least two significant digits.
fn format_number(value: f64) -> String {
    let precision = (1.0 - (value * 1.005).log10().floor()).clamp(0.0, 12.0) as usize;
    format!("{value:.precision$}")
}

impl fmt::Display for DriftChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let values = [self.a, self.b];
        let (directions, quantity, [a, b]) = match (self.measure, &self.behaviour) {
            (DriftMeasure::Duration { percentile }, _) => (
                ["faster", "slower"],
                match percentile {
                    50 => "median".to_owned(),
                    _ => format!("p{percentile}"),
                },
                values.map(|seconds| {
                    format_duration(Duration::try_from_secs_f64(seconds).unwrap_or_default())
                }),
            ),
            (DriftMeasure::Frequency, Behaviour::Event { .. }) => (
                ["less frequent", "more frequent"],
                "per trace".to_owned(),
                values.map(format_number),
            ),
            (DriftMeasure::Frequency, Behaviour::Pair { .. }) => (
                ["less frequent", "more frequent"],
                "probability".to_owned(),
                values.map(|value| format_number(100.0 * value) + "%"),
            ),
        };
        write!(
            f,
            "{} is {}× {} ({quantity}: {a} → {b})",
            self.behaviour,
            format_number(self.ratio),
            directions[usize::from(self.b > self.a)]
        )
    }
}

/// How the training traces of model `b` differ from those of model `a`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Drift {
    /// The behaviour that occurred only for `b`, the most frequent first.
    pub new: Vec<ExclusiveBehaviour>,
    /// The behaviour that occurred only for `a`, the most frequent first.
    pub vanished: Vec<ExclusiveBehaviour>,
    /// The significant changes in behaviour that occurred for both, the largest effect first.
    pub changes: Vec<DriftChange>,
}

impl Drift {
    /// Compares `a` with `b`. Returns `None` unless both have counts.
    pub fn from_models(a: &Model, b: &Model) -> Option<Drift> {
        let (a, b) = (Profile::from_model(a)?, Profile::from_model(b)?);
        Some(Drift {
            new: find_exclusive_behaviour(&b, &a),
            vanished: find_exclusive_behaviour(&a, &b),
            changes: find_changes(&a, &b),
        })
    }

    /// Whether there is no new or vanished behaviour, and no significant change.
    pub fn is_empty(&self) -> bool {
        self.new.is_empty() && self.vanished.is_empty() && self.changes.is_empty()
    }

    /// Formats the three lists. Long ones are truncated unless `show_all` is set.
    pub fn format_text(&self, show_all: bool) -> String {
        let format_exclusive = |entries: &[ExclusiveBehaviour]| -> Vec<String> {
            let format_entry = |entry: &ExclusiveBehaviour| {
                format!(
                    "{} ({})",
                    entry.behaviour,
                    format_count(entry.count, "time")
                )
            };
            entries.iter().map(format_entry).collect()
        };
        let changes = self.changes.iter().map(DriftChange::to_string).collect();
        let mut text = String::new();
        for (heading, mut lines) in [
            ("New behaviour", format_exclusive(&self.new)),
            ("Vanished behaviour", format_exclusive(&self.vanished)),
            ("Significant changes, the largest first", changes),
        ] {
            if !show_all && lines.len() > MAX_DEFAULT_ENTRIES {
                let omitted = format_thousands(lines.drain(MAX_DEFAULT_ENTRIES..).count());
                lines.push(format!("and {omitted} more, which --all prints"));
            }
            if !lines.is_empty() {
                text += &format!("\n{heading}:\n  {}\n", lines.join("\n  "));
            }
        }
        if self.changes.is_empty() {
            text += "\nNo significant change in frequency or duration.\n";
        }
        text
    }
}

/// The events of `profile` that `other` lacks, and its pairs of shared events that `other` lacks.
fn find_exclusive_behaviour(profile: &Profile, other: &Profile) -> Vec<ExclusiveBehaviour> {
    let mut entries = Vec::new();
    let mut add_entry = |behaviour, count| entries.push(ExclusiveBehaviour { behaviour, count });
    for (name, event) in &profile.events {
        if !other.events.contains_key(name) {
            let name = name.clone();
            add_entry(Behaviour::Event { event: name }, event.count);
        }
    }
    let is_shared = |event: &Option<String>| other.get_count(event.as_deref()) > 0;
    for (pair, frequency) in &profile.pairs {
        let is_absent = !other.pairs.is_empty() && !other.pairs.contains_key(pair);
        if is_absent && is_shared(&pair.0) && is_shared(&pair.1) {
            add_entry(pair.into(), frequency.count);
        }
    }
    entries.sort_by_key(|entry| Reverse(entry.count));
    entries
}

fn find_changes(a: &Profile, b: &Profile) -> Vec<DriftChange> {
    let events =
        (a.events.iter()).filter_map(|(name, event)| Some((name, [event, b.events.get(name)?])));
    let pairs = (a.pairs.iter())
        .filter_map(|(pair, frequency)| Some((pair, [frequency, b.pairs.get(pair)?])));
    let family =
        TestFamily::new(events.clone().count() * (1 + PERCENTILES.len()) + pairs.clone().count());
    let (mut changes, mut changed_events) = (Vec::new(), HashSet::new());
    let mut add_change =
        |measure, behaviour, effect| changes.push(DriftChange::new(measure, behaviour, effect));
    for (name, profiles) in events {
        let build_behaviour = || Behaviour::Event {
            event: name.clone(),
        };
        if let Some(effect) = family.test_event(profiles, [a.trace_count, b.trace_count]) {
            add_change(DriftMeasure::Frequency, build_behaviour(), effect);
            changed_events.insert(name);
        }
        let resolution = a.resolution.max(b.resolution);
        if let Some((percentile, effect)) = family.test_durations(profiles, resolution) {
            let measure = DriftMeasure::Duration { percentile };
            add_change(measure, build_behaviour(), effect);
        }
    }
    for (pair, profiles) in pairs {
        // A change in an event's total frequency already accounts for the pairs that end in it.
        let is_reported = (pair.1.as_ref()).is_some_and(|event| changed_events.contains(event));
        let first_counts = [a, b].map(|profile| profile.get_count(pair.0.as_deref()));
        if !is_reported && let Some(effect) = family.test_pair(profiles, first_counts) {
            add_change(DriftMeasure::Frequency, pair.into(), effect);
        }
    }
    changes.sort_by(|left, right| right.ratio.total_cmp(&left.ratio));
    changes
}
