//! A sequential test of a system's runs against a stochastic model.

use std::collections::BTreeMap;

use serde::Serialize;

use super::difference::{
    DifferenceKind, Distribution, DistributionTest, FALSE_ALARM_RATE, MAX_STORED_DIFFERENCES,
    StochasticDifference,
};
use crate::stochastic::StochasticModel;
use crate::text::{format_count, format_thousands};
use crate::{StateId, Symbol};

/// A state and input is tested each time that its samples have grown by a quarter, and at most this
/// many times. The sample sizes are fixed in advance, so the inputs may depend on earlier outputs.
const MAX_TESTS_PER_OUTPUT: usize = 100;
/// The number of unconfirmed differences that the text lists.
const MAX_LISTED_OUTPUTS: usize = 5;
const SIDE_NAMES: [&str; 2] = ["the model", "the system"];

/// The samples of one state and input.
#[derive(Default)]
struct Samples {
    size: u64,
    next_test_size: u64,
    /// For each output, its count and the shortest prefix after which it was observed.
    outputs: BTreeMap<String, (u64, Vec<(Symbol, Symbol)>)>,
}

/// Counts the outputs of runs in each state of a model, until they differ significantly from it.
pub struct ConformanceMonitor<'m> {
    model: &'m StochasticModel,
    test: DistributionTest,
    samples: BTreeMap<(StateId, Symbol), Samples>,
    differences: Vec<StochasticDifference>,
}

/// The result of a [`ConformanceMonitor`].
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct StochasticConformance {
    /// Whether no significant difference was found.
    pub conforms: bool,
    /// The bound on the probability that a conforming system fails.
    pub false_alarm_rate: f64,
    /// The significant differences of the first state and input that failed. The model is their
    /// first side.
    pub differences: Vec<StochasticDifference>,
    /// At most 1,000 outputs that a learned model lacks, and that are too rare to contradict it.
    pub unseen_outputs: Vec<StochasticDifference>,
    /// The lowest number of samples of any state and input that was reached.
    pub min_samples: u64,
    /// The number of pairs of a state and an input that were never reached.
    pub untested: usize,
}

impl<'m> ConformanceMonitor<'m> {
    /// Creates a monitor without samples.
    pub fn new(model: &'m StochasticModel) -> ConformanceMonitor<'m> {
        let distributions = model.machine.iter_distributions();
        let samples: BTreeMap<_, _> = distributions
            .map(|(state, transitions)| ((state, transitions[0].input), Samples::default()))
            .collect();
        // The outputs that a distribution lacks count as one more output.
        let output_count = model.machine.get_transition_count() + samples.len();
        ConformanceMonitor {
            model,
            test: DistributionTest::new(output_count.saturating_mul(MAX_TESTS_PER_OUTPUT)),
            samples,
            differences: Vec::new(),
        }
    }

    /// The number of times that `input` was observed in `state`.
    pub fn get_sample_size(&self, state: StateId, input: Symbol) -> u64 {
        self.samples.get(&(state, input)).map_or(0, |it| it.size)
    }

    /// Whether a significant difference was found. Later runs are then ignored.
    pub fn has_failed(&self) -> bool {
        !self.differences.is_empty()
    }

    /// Records the inputs and outputs of one run, up to the first step that the model lacks.
    pub fn add_run<'s>(&mut self, steps: impl IntoIterator<Item = (&'s str, &'s str)>) {
        let machine = &self.model.machine;
        let (mut state, mut prefix) = (StateId::START, Vec::new());
        for (input, output) in steps {
            let input = machine.get_inputs().get_symbol(input);
            let Some(input) = input.filter(|_| !self.has_failed()) else {
                return;
            };
            let Some(samples) = self.samples.get_mut(&(state, input)) else {
                return;
            };
            let entry = samples.outputs.entry(output.to_owned());
            let (count, shortest_prefix) = entry.or_insert_with(|| (0, prefix.clone()));
            if prefix.len() < shortest_prefix.len() {
                shortest_prefix.clone_from(&prefix);
            }
            *count += 1;
            samples.size += 1;
            let is_test_due = samples.size >= samples.next_test_size;
            if is_test_due {
                samples.next_test_size = samples.size + samples.size / 4 + 1;
            }
            let output = machine.get_outputs().get_symbol(output);
            let transition = output.and_then(|output| machine.get_transition(state, input, output));
            if is_test_due
                || (transition.is_none() && machine.count_observations(state, input) == 0)
            {
                self.differences = self.list_differences(state, input);
                self.differences.retain(|difference| difference.significant);
            }
            let Some(transition) = transition else {
                return;
            };
            prefix.push((input, transition.output));
            state = transition.target;
        }
    }

    fn list_differences(&self, state: StateId, input: Symbol) -> Vec<StochasticDifference> {
        let (machine, samples) = (&self.model.machine, &self.samples[&(state, input)]);
        let Some(shortest) = samples.outputs.values().min_by_key(|it| it.1.len()) else {
            return Vec::new();
        };
        let outputs = samples.outputs.iter();
        let observed = Distribution {
            outputs: outputs
                .map(|(name, it)| (name.as_str(), it.0 as f64 / samples.size as f64))
                .collect(),
            sample_size: Some(samples.size),
        };
        let expected = Distribution::from_machine(machine, state, input);
        let comparisons = self.test.compare_distributions([&expected, &observed]);
        let (inputs, outputs) = (machine.get_inputs(), machine.get_outputs());
        let differences = comparisons.into_iter().map(|mut comparison| {
            // Samples cannot show that the system lacks an output.
            if comparison.probabilities[0] > 0.0 {
                comparison.kind = DifferenceKind::Probability;
            }
            let prefix = samples
                .outputs
                .get(comparison.output)
                .unwrap_or(shortest)
                .1
                .iter();
            let prefix = prefix.map(|step| {
                (
                    inputs.get_name(step.0).to_owned(),
                    outputs.get_name(step.1).to_owned(),
                )
            });
            StochasticDifference::new(
                self.model,
                state,
                inputs.get_name(input),
                &comparison,
                prefix,
            )
        });
        differences.collect()
    }

    /// Returns the verdict on the runs so far.
    pub fn into_result(self) -> StochasticConformance {
        let keys = self.samples.keys().filter(|_| !self.has_failed());
        let unseen_outputs = keys
            .flat_map(|&(state, input)| self.list_differences(state, input))
            .filter(|difference| difference.kind == DifferenceKind::ExclusiveOutput)
            .map(|difference| StochasticDifference {
                significant: false,
                ..difference
            });
        let sizes = self.samples.values().map(|samples| samples.size);
        StochasticConformance {
            conforms: !self.has_failed(),
            false_alarm_rate: FALSE_ALARM_RATE,
            unseen_outputs: unseen_outputs.take(MAX_STORED_DIFFERENCES).collect(),
            min_samples: sizes.clone().filter(|&size| size > 0).min().unwrap_or(0),
            untested: sizes.filter(|&size| size == 0).count(),
            differences: self.differences,
        }
    }
}

impl StochasticConformance {
    /// Formats the verdict and its evidence as lines of text.
    pub fn format_text(&self) -> String {
        let format_line = |it: &StochasticDifference| it.format_sentence(SIDE_NAMES) + "\n";
        if let Some(first) = self.differences.first() {
            return format!(
                "The system differs from the model (false-alarm rate: at most {}%).\n{}{}",
                self.false_alarm_rate * 100.0,
                String::from_iter(self.differences.iter().map(format_line)),
                first.witness.format_text()
            );
        }
        let mut text = format!(
            "No significant difference from the model was found.\nEach tested state and input has at least {}",
            format_count(self.min_samples, "sample")
        );
        if self.untested > 0 {
            text += &format!(
                "; no run reached the other {}",
                format_thousands(self.untested)
            );
        }
        text += ".\n";
        text.extend(
            self.unseen_outputs
                .iter()
                .take(MAX_LISTED_OUTPUTS)
                .map(format_line),
        );
        text
    }
}
