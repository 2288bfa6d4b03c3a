//! Builds a validated stochastic model from the transitions parsed from a file.

use std::borrow::Cow;

use super::ParseError;
use super::model_builder::{collect_state_names, describe_removed_states};
use crate::stochastic::{StochasticBuildError, StochasticBuilder, StochasticModel};
use crate::text::quote_name;

/// Builds the model whose states have `state_names`. `get_line` converts the index of a transition
/// in `builder` into its line.
pub(super) fn build_stochastic_model(
    builder: &StochasticBuilder,
    state_names: &[Cow<'_, str>],
    get_line: impl Fn(usize) -> usize,
) -> Result<StochasticModel, ParseError> {
    if state_names.is_empty() {
        return Err(ParseError::new(1, "a machine needs at least one state"));
    }
    let describe_source = |index: usize| {
        let (source, transition) = &builder.transitions[index];
        format!(
            "state {} on {}",
            quote_name(&state_names[source.as_index()]),
            quote_name(builder.inputs.get_name(transition.input))
        )
    };
    let (machine, old_ids) = builder.build(state_names.len()).map_err(|error| {
        let (index, cause) = match error {
            StochasticBuildError::Undeclared { index } => {
                let (source, transition) = &builder.transitions[index];
                let state = source.0.max(transition.target.0);
                let cause = format!("there is no state {state}; states are counted from 0");
                (index, cause)
            }
            StochasticBuildError::InvalidProbability { index } => {
                let probability = builder.transitions[index].1.probability;
                let cause = format!("the probability {probability} is not between 0 and 1");
                (index, cause)
            }
            StochasticBuildError::AmbiguousTarget { first, second } => {
                let output = builder.transitions[first].1.output;
                let cause = format!(
                    "{} has another transition with the output {} at line {}; the output must \
                     determine the next state",
                    describe_source(first),
                    quote_name(builder.outputs.get_name(output)),
                    get_line(first),
                );
                (second, cause)
            }
            StochasticBuildError::InvalidSum { index, sum } => {
                let (source, sum) = (describe_source(index), (sum * 1e9).round() / 1e9);
                let cause = format!("the probabilities of {source} sum to {sum}, not 1");
                (index, cause)
            }
        };
        ParseError::new(get_line(index), cause)
    })?;
    let mut model = StochasticModel::new(machine);
    model.state_names =
        collect_state_names(old_ids.iter().map(|old| &*state_names[old.as_index()]));
    (model.notes).extend(describe_removed_states(state_names.len() - old_ids.len()));
    Ok(model)
}
