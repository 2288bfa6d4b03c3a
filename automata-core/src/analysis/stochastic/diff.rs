//! The differences between two stochastic models.

use hashbrown::DefaultHashBuilder;
use indexmap::IndexMap;
use serde::Serialize;

use super::difference::{
    DifferenceKind, Distribution, DistributionTest, FALSE_ALARM_RATE, MAX_STORED_DIFFERENCES,
    OutputComparison, StochasticDifference,
};
use crate::stochastic::{StochasticMachine, StochasticModel};
use crate::text::{format_count, format_thousands};
use crate::{Alphabet, StateId, Symbol};

/// The maximum number of pairs of states that one run can reach in both models.
const MAX_STATE_PAIRS: usize = 5_000_000;
/// The number of differences that the text lists by default.
const MAX_DEFAULT_LINES: usize = 10;

/// Pairs of states in breadth-first order. Each but the first has the index of its predecessor, and
/// the first model's input and output between them.
type StatePairs = IndexMap<[StateId; 2], Option<(usize, Symbol, Symbol)>, DefaultHashBuilder>;

/// The error of a comparison that exceeds the size limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "the product of the models exceeds the limit of {} states",
    format_thousands(MAX_STATE_PAIRS)
)]
#[non_exhaustive]
pub struct ProductTooLarge;

/// The result of comparing two stochastic models in every pair of states that one run reaches. It
/// serialises as the output of `diff --json`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct StochasticDiff {
    /// Whether no difference was found.
    pub equivalent: bool,
    /// The bound on the probability of a significant difference between estimates of one system;
    /// `None` if neither model has counts, so that the comparison is exact.
    pub false_alarm_rate: Option<f64>,
    /// The number of differences.
    pub difference_count: usize,
    /// At most 1,000 differences: the significant ones first, and then by the length of their
    /// witnesses, each of which is a shortest one.
    pub differences: Vec<StochasticDifference>,
}

impl StochasticDiff {
    /// Compares `models` on `inputs`, or by default on every input that either has.
    pub fn new(
        models: [&StochasticModel; 2],
        inputs: Option<&Alphabet>,
    ) -> Result<StochasticDiff, ProductTooLarge> {
        let machines = models.map(|model| &model.machine);
        let all_names = machines.iter().flat_map(|it| it.get_inputs().iter_names());
        let inputs = inputs.map_or_else(
            || Alphabet::from_iter(all_names).to_sorted(),
            Alphabet::to_sorted,
        );
        let input_maps = machines.map(|machine| inputs.build_symbol_map(machine.get_inputs()));
        let pairs = collect_state_pairs(machines, &inputs)?;
        let count_outputs =
            |[a, b]: &[StateId; 2]| machines[0].get_row(*a).len() + machines[1].get_row(*b).len();
        let test = DistributionTest::new(pairs.keys().map(count_outputs).sum());
        let has_counts = machines.map(StochasticMachine::has_counts);
        let mut difference_count = 0;
        // The significant differences, and the others.
        let mut lists = [Vec::new(), Vec::new()];
        for (index, states) in pairs.keys().enumerate() {
            for (input_index, input) in inputs.iter_names().enumerate() {
                let sides = [0, 1].map(|side| {
                    let input = input_maps[side][input_index]?;
                    Some(Distribution::from_machine(
                        machines[side],
                        states[side],
                        input,
                    ))
                    .filter(|distribution| !distribution.outputs.is_empty())
                });
                let comparisons = match &sides {
                    [Some(a), Some(b)] => test.compare_distributions([a, b]),
                    [Some(a), None] => vec![describe_exclusive_input(a, 0, has_counts[1])],
                    [None, Some(b)] => vec![describe_exclusive_input(b, 1, has_counts[0])],
                    [None, None] => continue,
                };
                for comparison in comparisons {
                    difference_count += 1;
                    let list = &mut lists[usize::from(!comparison.is_significant)];
                    if list.len() < MAX_STORED_DIFFERENCES {
                        let prefix = build_access_run(machines[0], &pairs, index);
                        list.push(StochasticDifference::new(
                            models[0],
                            states[0],
                            input,
                            &comparison,
                            prefix,
                        ));
                    }
                }
            }
        }
        Ok(StochasticDiff {
            equivalent: difference_count == 0,
            false_alarm_rate: has_counts.contains(&true).then_some(FALSE_ALARM_RATE),
            difference_count,
            differences: lists
                .into_iter()
                .flatten()
                .take(MAX_STORED_DIFFERENCES)
                .collect(),
        })
    }

    /// Formats the verdict as one sentence.
    pub fn format_headline(&self) -> String {
        match (self.difference_count, self.false_alarm_rate) {
            (0, None) => "The models are equivalent.".to_owned(),
            (0, Some(_)) => {
                "The models have the same outputs, and no probability differs significantly."
                    .to_owned()
            }
            (count, _) => format!("The models have {}.", format_count(count, "difference")),
        }
    }

    /// Formats the verdict, the first differences, and the first one's witness. `show_all` selects
    /// every stored difference and witness.
    pub fn format_text(&self, model_names: [&str; 2], show_all: bool) -> String {
        let mut text = self.format_headline() + "\n";
        let max_line_count = if show_all {
            usize::MAX
        } else {
            MAX_DEFAULT_LINES
        };
        let listed = &self.differences[..self.differences.len().min(max_line_count)];
        for (index, difference) in listed.iter().enumerate() {
            text += &(difference.format_sentence(model_names) + "\n");
            if show_all || index == 0 {
                text += &difference.witness.format_text();
            }
        }
        if listed.len() < self.difference_count {
            let omitted = format_count(self.difference_count - listed.len(), "more difference");
            text += &format!(
                "and {omitted}{}\n",
                if show_all { "" } else { " (see --all)" }
            );
        }
        text
    }
}

/// A model with counts may lack an input only because it was never sampled.
fn describe_exclusive_input<'a>(
    distribution: &Distribution<'a>,
    side: usize,
    other_has_counts: bool,
) -> OutputComparison<'a> {
    let mut probabilities = [0.0; 2];
    probabilities[side] = distribution.outputs[0].1;
    OutputComparison {
        kind: DifferenceKind::ExclusiveInput,
        output: distribution.outputs[0].0,
        probabilities,
        is_significant: !other_has_counts,
    }
}

fn collect_state_pairs(
    [a, b]: [&StochasticMachine; 2],
    inputs: &Alphabet,
) -> Result<StatePairs, ProductTooLarge> {
    let selected_inputs = a.get_inputs().build_symbol_map(inputs);
    let input_map = a.get_inputs().build_symbol_map(b.get_inputs());
    let output_map = a.get_outputs().build_symbol_map(b.get_outputs());
    let mut pairs = StatePairs::from_iter([([StateId::START; 2], None)]);
    let mut index = 0;
    while let Some((&states, _)) = pairs.get_index(index) {
        for step in a.get_row(states[0]) {
            if selected_inputs[step.input.as_index()].is_some()
                && let Some(input) = input_map[step.input.as_index()]
                && let Some(output) = output_map[step.output.as_index()]
                && let Some(other) = b.get_transition(states[1], input, output)
            {
                let entry = pairs.entry([step.target, other.target]);
                entry.or_insert(Some((index, step.input, step.output)));
            }
        }
        if pairs.len() > MAX_STATE_PAIRS {
            return Err(ProductTooLarge);
        }
        index += 1;
    }
    Ok(pairs)
}

fn build_access_run(
    machine: &StochasticMachine,
    pairs: &StatePairs,
    index: usize,
) -> Vec<(String, String)> {
    let steps = std::iter::successors(pairs[index], |step| pairs[step.0]);
    let mut run: Vec<_> = steps
        .map(|(_, input, output)| {
            let input = machine.get_inputs().get_name(input);
            (
                input.to_owned(),
                machine.get_outputs().get_name(output).to_owned(),
            )
        })
        .collect();
    run.reverse();
    run
}
