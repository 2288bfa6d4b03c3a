//! Estimates the probability that a predicted target is wrong, from earlier predictions.

use hashbrown::HashMap;

use crate::structures::automaton::State;
use crate::structures::observation_tree::{Input, Output};

/// A prediction with a lower estimated error rate is reliable. An error that is left to the tests
/// costs about the inverse of this times as much as a query.
const MAX_ERROR_RATE: f32 = 0.04;
/// The error rate that is assumed before any trial.
const INITIAL_ERROR_RATE: f32 = 0.2;
/// The estimate for a group of trials starts from that of the enclosing group, which counts as this
/// many trials.
const PRIOR_WEIGHT: f32 = 4.0;

/// A transition with a predicted target.
#[derive(Clone, Copy)]
pub(super) struct Prediction {
    pub(super) source: State,
    pub(super) input: Input,
    pub(super) output: Output,
    pub(super) target: State,
}

/// An output and a target, which is `None` for a self-loop.
type Effect = (Output, Option<u32>);

impl Prediction {
    pub(super) fn get_effect(self) -> Effect {
        (
            self.output,
            (self.target != self.source).then_some(self.target as u32),
        )
    }
}

#[derive(Clone, Copy, Default)]
struct TrialCounts {
    trial_count: f32,
    error_count: f32,
}

impl TrialCounts {
    /// The error rate after adding `prior_weight` trials with the error rate `prior_rate`.
    fn estimate_error_rate(self, prior_rate: f32, prior_weight: f32) -> f32 {
        (self.error_count + prior_weight * prior_rate) / (self.trial_count + prior_weight)
    }
}

/// The results of the queries that tested a prediction, grouped by increasingly specific keys.
#[derive(Default)]
pub(super) struct PredictionRisk {
    /// Indexed by whether the prediction is a self-loop.
    by_kind: [TrialCounts; 2],
    by_effect: HashMap<Effect, TrialCounts>,
    by_input: HashMap<(Effect, u32), TrialCounts>,
    by_source: HashMap<(Effect, u32), TrialCounts>,
}

impl PredictionRisk {
    pub(super) fn record_trial(&mut self, prediction: Prediction, is_error: bool) {
        let effect = prediction.get_effect();
        for counts in [
            &mut self.by_kind[usize::from(effect.1.is_none())],
            self.by_effect.entry(effect).or_default(),
            self.by_input
                .entry((effect, prediction.input as u32))
                .or_default(),
            self.by_source
                .entry((effect, prediction.source as u32))
                .or_default(),
        ] {
            counts.trial_count += 1.0;
            counts.error_count += f32::from(is_error);
        }
    }

    /// Whether `prediction` is accepted without further queries.
    pub(super) fn is_reliable(&self, prediction: Prediction) -> bool {
        self.estimate_error_rate(prediction) < MAX_ERROR_RATE
    }

    /// The probability that the next query contradicts `prediction`.
    pub(super) fn estimate_error_rate(&self, prediction: Prediction) -> f32 {
        let effect = prediction.get_effect();
        let kind_rate = self.by_kind[usize::from(effect.1.is_none())]
            .estimate_error_rate(INITIAL_ERROR_RATE, PRIOR_WEIGHT);
        let effect_rate = self
            .by_effect
            .get(&effect)
            .copied()
            .unwrap_or_default()
            .estimate_error_rate(kind_rate, PRIOR_WEIGHT);
        let estimate_rate = |counts: &HashMap<_, TrialCounts>, key: usize| {
            let counts = counts.get(&(effect, key as u32)).copied();
            counts
                .unwrap_or_default()
                .estimate_error_rate(effect_rate, PRIOR_WEIGHT)
        };
        estimate_rate(&self.by_input, prediction.input)
            * estimate_rate(&self.by_source, prediction.source)
            / effect_rate
    }
}
