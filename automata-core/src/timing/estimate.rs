//! Estimates each transition's duration limit, and calibrates the limits by cross-validation.

use std::time::Duration;

use hashbrown::HashSet;

use super::sketch::round_nanoseconds;
use super::{DurationSketch, Timing, TransitionTiming};
use crate::sample::WeightedRow;
use crate::{Label, Machine, Sample, StateId, Symbol, Trace};

const FOLD_COUNT: usize = 5;

/// The candidate settings, strictest first: the fraction of a transition's longest durations that
/// is trimmed, and the factor from the longest remaining one to the limit. The fraction falls
/// first, because that raises only the limits of heavy-tailed transitions.
const SETTINGS: [(f64, f64); 10] = [
    (0.02, 2.0),
    (0.01, 2.0),
    (0.005, 2.0),
    (0.002, 2.0),
    (0.001, 2.0),
    (0.0, 2.0),
    (0.0, 3.0),
    (0.0, 5.0),
    (0.0, 10.0),
    (0.0, 30.0),
];

/// The maximum fraction of traces that count as outliers. If more traces exceed the strictest
/// limits, long durations are normal in this log. A larger value tolerates more faulty traces, but
/// lets the false-alarm rate exceed its maximum by as much.
const MAX_OUTLIER_FRACTION: f64 = 0.02;
/// An outlier exceeds a limit of the strictest setting by this factor.
const MIN_OUTLIER_FACTOR: f64 = 1.5;

/// The limit in nanoseconds under each of [`SETTINGS`], in ascending order.
type Limits = [u64; SETTINGS.len()];
const UNLIMITED: Limits = [u64::MAX; SETTINGS.len()];

struct Estimator<'a> {
    machine: &'a Machine,
    sample: &'a Sample,
    /// The machine's input for each event of the sample.
    inputs: Vec<Option<Symbol>>,
    resolution: u64,
}

impl Estimator<'_> {
    /// The transition index and the known duration of each step of `row`, as far as the machine
    /// allows.
    fn iter_steps(&self, row: &WeightedRow<'_>) -> impl Iterator<Item = (usize, u64)> {
        let mut state = StateId::START;
        let events = self.sample.get_trace(row.trace_index).events;
        let indices = events.iter().map_while(move |event| {
            let input = self.inputs[event.as_index()]?;
            let index = self.machine.find_transition_index(state, input)?;
            state = self.machine.transitions[index].target;
            Some(index)
        });
        let steps = indices.zip(row.durations.iter().copied());
        steps.filter(|&(_, duration)| duration != Trace::UNKNOWN_DURATION)
    }

    fn build_sketches<'r>(
        &self,
        rows: impl IntoIterator<Item = &'r WeightedRow<'r>>,
    ) -> Vec<DurationSketch> {
        let mut sketches = vec![DurationSketch::default(); self.machine.get_transition_count()];
        for row in rows {
            for (index, duration) in self.iter_steps(row) {
                sketches[index].add_duration(duration, row.weight);
            }
        }
        sketches
    }

    fn compute_sketch_limits(&self, sketch: &DurationSketch) -> Limits {
        let count = sketch.count_durations() as f64;
        SETTINGS.map(|(fraction, factor)| {
            let base = sketch.find_trimmed_max((fraction * count).ceil() as u64);
            // Timestamps are truncated, so a step may be longer by one unit of the resolution.
            let limit = factor * (base.unwrap_or(0) as f64 + self.resolution as f64);
            round_nanoseconds(limit as u64)
        })
    }

    /// The limits of each transition. One with few durations gets at least the limits of all the
    /// transitions on its input together.
    fn compute_limits(&self, sketches: &[DurationSketch]) -> Vec<Limits> {
        let transitions = || self.machine.transitions.iter().zip(sketches);
        let mut input_sketches = vec![DurationSketch::default(); self.machine.get_inputs().len()];
        for (transition, sketch) in transitions() {
            input_sketches[transition.input.as_index()].merge_sketch(sketch);
        }
        let compute_if_sufficient = |sketch: &DurationSketch| {
            (sketch.count_durations() >= Timing::MIN_DURATION_COUNT)
                .then(|| self.compute_sketch_limits(sketch))
        };
        let input_limits: Vec<_> = input_sketches.iter().map(compute_if_sufficient).collect();
        let limits = transitions().map(|(transition, sketch)| {
            compute_if_sufficient(sketch).unwrap_or_else(|| {
                let pooled = input_limits[transition.input.as_index()].unwrap_or(UNLIMITED);
                let own = self.compute_sketch_limits(sketch);
                std::array::from_fn(|setting| pooled[setting].max(own[setting]))
            })
        });
        limits.collect()
    }

    /// For each row, whether it is one of a few that are far slower than the others.
    fn find_outliers(&self, rows: &[WeightedRow<'_>], sketches: &[DurationSketch]) -> Vec<bool> {
        let limits = self.compute_limits(sketches);
        let is_far_slower = |(index, duration): (usize, u64)| {
            duration as f64 > MIN_OUTLIER_FACTOR * limits[index][0] as f64
        };
        let mut is_outlier: Vec<bool> = (rows.iter())
            .map(|row| self.iter_steps(row).any(is_far_slower))
            .collect();
        let outliers = rows.iter().zip(&is_outlier).filter(|pair| *pair.1);
        let outlier_weight = sum_weights(outliers.map(|pair| pair.0));
        if outlier_weight as f64 > MAX_OUTLIER_FRACTION * sum_weights(rows.iter()) as f64 {
            is_outlier.fill(false);
        }
        is_outlier
    }

    /// For each row, the number of settings under which it is slow when its fold is held out.
    fn cross_validate(
        &self,
        rows: &[WeightedRow<'_>],
        fold_sketches: &[Vec<DurationSketch>],
    ) -> Vec<usize> {
        let mut failed_setting_counts = vec![0; rows.len()];
        for fold in 0..FOLD_COUNT {
            let limits = self.compute_limits(&merge_folds(fold_sketches, Some(fold)));
            for (row, failed_count) in rows.iter().zip(&mut failed_setting_counts) {
                if get_fold(row) != fold {
                    continue;
                }
                for (index, duration) in self.iter_steps(row) {
                    let remaining = limits[index][*failed_count..].iter();
                    *failed_count += remaining.take_while(|&&limit| duration > limit).count();
                }
            }
        }
        failed_setting_counts
    }

    /// Kish's effective sample size of each input's durations, with each row as one cluster.
    fn compute_effective_counts(&self, rows: &[WeightedRow<'_>]) -> Vec<u64> {
        let input_count = self.machine.get_inputs().len();
        let mut moments = vec![(0.0, 0.0); input_count];
        let (mut step_counts, mut used_inputs) = (vec![0_u64; input_count], Vec::new());
        for row in rows {
            for (index, _) in self.iter_steps(row) {
                let input = self.machine.transitions[index].input.as_index();
                used_inputs.extend((step_counts[input] == 0).then_some(input));
                step_counts[input] += 1;
            }
            for input in used_inputs.drain(..) {
                let size = row.weight as f64 * std::mem::take(&mut step_counts[input]) as f64;
                moments[input].0 += size;
                moments[input].1 += size * size;
            }
        }
        let compute_count = |(sum, squares): (f64, f64)| (sum * sum / squares.max(1.0)) as u64;
        moments.into_iter().map(compute_count).collect()
    }
}

fn get_fold(row: &WeightedRow<'_>) -> usize {
    row.content_hash as usize % FOLD_COUNT
}

fn sum_weights<'r>(rows: impl Iterator<Item = &'r WeightedRow<'r>>) -> u64 {
    rows.fold(0, |sum, row| sum.saturating_add(row.weight))
}

fn merge_folds(
    fold_sketches: &[Vec<DurationSketch>],
    held_out_fold: Option<usize>,
) -> Vec<DurationSketch> {
    let mut merged = vec![DurationSketch::default(); fold_sketches[0].len()];
    for fold in (0..FOLD_COUNT).filter(|&fold| Some(fold) != held_out_fold) {
        for (total, sketch) in merged.iter_mut().zip(&fold_sketches[fold]) {
            total.merge_sketch(sketch);
        }
    }
    merged
}

impl Timing {
    /// Collects the durations of the positive traces of `sample`, except the distinct traces at
    /// `excluded_indices`. Returns `None` if they have no durations.
    ///
    /// The limits are the strictest under which at most `max_false_alarms` of the held-out traces
    /// have a slow step. A few far slower traces affect neither the limits nor their selection, but
    /// they count in [`Timing::alarm_count`].
    pub fn estimate_from_sample(
        machine: &Machine,
        sample: &Sample,
        excluded_indices: &[usize],
        max_false_alarms: f64,
    ) -> Option<Timing> {
        let excluded: HashSet<usize> = excluded_indices.iter().copied().collect();
        let mut reservoir = sample.durations.clone();
        let mut rows = reservoir.compute_weighted_rows();
        rows.retain(|row| {
            sample.get_trace(row.trace_index).label == Label::Positive
                && !excluded.contains(&row.trace_index)
        });
        if rows.is_empty() {
            return None;
        }
        let estimator = Estimator {
            machine,
            sample,
            inputs: sample.names.events.build_symbol_map(machine.get_inputs()),
            resolution: sample.durations.get_resolution(),
        };
        let build_fold =
            |fold: usize| estimator.build_sketches(rows.iter().filter(|row| get_fold(row) == fold));
        let mut fold_sketches: Vec<_> = (0..FOLD_COUNT).map(build_fold).collect();
        let sketches = merge_folds(&fold_sketches, None);
        let is_outlier = estimator.find_outliers(&rows, &sketches);
        for (row, _) in rows.iter().zip(&is_outlier).filter(|pair| *pair.1) {
            for (index, duration) in estimator.iter_steps(row) {
                fold_sketches[get_fold(row)][index].remove_duration(duration, row.weight);
            }
        }
        let failed_setting_counts = estimator.cross_validate(&rows, &fold_sketches);
        let count_alarms = |setting: usize, with_outliers: bool| {
            let indices = (0..rows.len()).filter(|&index| {
                failed_setting_counts[index] > setting && (with_outliers || !is_outlier[index])
            });
            sum_weights(indices.map(|index| &rows[index]))
        };
        let held_out_count = sum_weights(rows.iter());
        let max_alarm_count = (max_false_alarms * held_out_count as f64) as u64;
        let setting = (0..SETTINGS.len())
            .find(|&setting| count_alarms(setting, false) <= max_alarm_count)
            .unwrap_or(SETTINGS.len() - 1);

        let limits = estimator.compute_limits(&merge_folds(&fold_sketches, None));
        let build_transition = |(histogram, limits): (DurationSketch, Limits)| TransitionTiming {
            limit: (limits != UNLIMITED && histogram.count_durations() > 0)
                .then(|| Duration::from_nanos(limits[setting])),
            histogram,
        };
        let names = machine.get_inputs().iter_names().map(str::to_owned);
        let effective_counts = names.zip(estimator.compute_effective_counts(&rows));
        Some(Timing {
            resolution: Some(Duration::from_nanos(estimator.resolution)),
            held_out_count,
            alarm_count: count_alarms(setting, true),
            effective_counts: effective_counts.filter(|entry| entry.1 > 0).collect(),
            transitions: (sketches.into_iter().zip(limits))
                .map(build_transition)
                .collect(),
        })
    }
}
