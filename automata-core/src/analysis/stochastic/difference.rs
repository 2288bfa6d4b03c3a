//! The differences between two distributions over outputs.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::analysis::Witness;
use crate::display::format_probability;
use crate::drift::{compute_min_statistic, compute_proportion_statistic};
use crate::stochastic::{StochasticMachine, StochasticModel};
use crate::text::{escape_control_chars, quote_name};
use crate::{StateId, Symbol};

/// The bound on the probability of any significant difference between samples of one system.
pub(super) const FALSE_ALARM_RATE: f64 = 0.01;
/// The maximum number of differences that a result stores.
pub(super) const MAX_STORED_DIFFERENCES: usize = 1000;
/// Exact probabilities are equal if they differ by at most this fraction of the greater one.
const RELATIVE_TOLERANCE: f64 = 1e-6;
/// The sample size with which an exact probability enters a test against an estimate.
const EXACT_SAMPLE_SIZE: f64 = 1e11;

/// The category of a [`StochasticDifference`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum DifferenceKind {
    /// Only one side has a transition on the input.
    ExclusiveInput,
    /// Only one side has the output.
    ExclusiveOutput,
    /// The output's probabilities differ significantly.
    Probability,
}

/// An output whose probability differs between a model and a second model or a system.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct StochasticDifference {
    /// The category of the difference.
    pub kind: DifferenceKind,
    /// The name of the first model's state.
    pub state: String,
    /// The id of that state.
    #[serde(skip)]
    pub state_id: StateId,
    /// The input.
    pub input: String,
    /// The output.
    pub output: String,
    /// The output's probability on each side.
    pub probabilities: [f64; 2],
    /// Whether sampling error is excluded as the cause.
    pub significant: bool,
    /// A run that ends with `input` and `output`.
    pub witness: Witness,
}

impl StochasticDifference {
    /// Creates the difference at `state` of `model`, which `prefix` reaches.
    pub(super) fn new(
        model: &StochasticModel,
        state: StateId,
        input: &str,
        comparison: &OutputComparison<'_>,
        prefix: impl IntoIterator<Item = (String, String)>,
    ) -> StochasticDifference {
        let (input, output) = (input.to_owned(), comparison.output.to_owned());
        let steps = prefix.into_iter().chain([(input.clone(), output.clone())]);
        let (inputs, outputs) = steps.unzip();
        StochasticDifference {
            kind: comparison.kind,
            state: model.get_state_name(state).into_owned(),
            state_id: state,
            input,
            output,
            probabilities: comparison.probabilities,
            significant: comparison.is_significant,
            witness: Witness {
                inputs,
                outputs: Some(outputs),
            },
        }
    }

    /// Formats the difference as one sentence. `side_names` are the display names of both sides.
    pub fn format_sentence(&self, side_names: [&str; 2]) -> String {
        let names = side_names.map(escape_control_chars);
        let probabilities = self.probabilities.map(format_probability);
        let (input, output) = (quote_name(&self.input), quote_name(&self.output));
        let side = usize::from(self.probabilities[0] == 0.0);
        let detail = match self.kind {
            DifferenceKind::ExclusiveInput => {
                format!("only {} has a transition on {input}", names[side])
            }
            DifferenceKind::ExclusiveOutput => format!(
                "only {} answers {input} with {output}, with probability {}",
                names[side], probabilities[side]
            ),
            DifferenceKind::Probability => format!(
                "{input} gives {output} with probability {} in {} and {} in {}",
                probabilities[0], names[0], probabilities[1], names[1]
            ),
        };
        let caveat = match self.significant {
            true => "",
            false => " (sampling error may explain this)",
        };
        format!(
            "In state {}, {detail}{caveat}.",
            escape_control_chars(&self.state)
        )
    }
}

/// The outputs of one state and input, with their probabilities.
pub(super) struct Distribution<'a> {
    pub(super) outputs: Vec<(&'a str, f64)>,
    /// `None` if the probabilities are exact.
    pub(super) sample_size: Option<u64>,
}

impl<'a> Distribution<'a> {
    pub(super) fn from_machine(
        machine: &'a StochasticMachine,
        state: StateId,
        input: Symbol,
    ) -> Distribution<'a> {
        let transitions = machine.get_distribution(state, input).iter();
        let outputs =
            transitions.map(|it| (machine.get_outputs().get_name(it.output), it.probability));
        Distribution {
            outputs: outputs.collect(),
            sample_size: Some(machine.count_observations(state, input)).filter(|&size| size > 0),
        }
    }
}

pub(super) struct OutputComparison<'a> {
    pub(super) kind: DifferenceKind,
    pub(super) output: &'a str,
    pub(super) probabilities: [f64; 2],
    pub(super) is_significant: bool,
}

/// A family of G-tests that together have at most the [`FALSE_ALARM_RATE`].
#[derive(Clone, Copy, Debug)]
pub(super) struct DistributionTest {
    min_statistic: f64,
}

impl DistributionTest {
    pub(super) fn new(test_count: usize) -> DistributionTest {
        DistributionTest {
            min_statistic: compute_min_statistic(test_count, FALSE_ALARM_RATE),
        }
    }

    /// Lists the outputs that only one side has, and those whose probabilities differ significantly.
    pub(super) fn compare_distributions<'a>(
        self,
        sides: [&Distribution<'a>; 2],
    ) -> Vec<OutputComparison<'a>> {
        let mut outputs = BTreeMap::<&str, [f64; 2]>::new();
        for (index, side) in sides.into_iter().enumerate() {
            for &(output, probability) in &side.outputs {
                outputs.entry(output).or_default()[index] = probability;
            }
        }
        let sample_sizes = sides.map(|side| side.sample_size);
        let comparisons = outputs.into_iter().filter_map(|(output, probabilities)| {
            let is_significant = self.is_significant(probabilities, sample_sizes);
            let kind = match probabilities.contains(&0.0) {
                true => DifferenceKind::ExclusiveOutput,
                false => is_significant.then_some(DifferenceKind::Probability)?,
            };
            Some(OutputComparison {
                kind,
                output,
                probabilities,
                is_significant,
            })
        });
        comparisons.collect()
    }

    fn is_significant(self, probabilities: [f64; 2], sample_sizes: [Option<u64>; 2]) -> bool {
        let [a, b] = probabilities;
        match sample_sizes {
            [None, None] => (a - b).abs() > RELATIVE_TOLERANCE * a.max(b),
            [None, _] if a == 0.0 => true,
            [_, None] if b == 0.0 => true,
            _ => {
                let sizes = sample_sizes.map(|size| size.map_or(EXACT_SAMPLE_SIZE, |it| it as f64));
                compute_proportion_statistic([a * sizes[0], b * sizes[1]], sizes)
                    > self.min_statistic
            }
        }
    }
}
