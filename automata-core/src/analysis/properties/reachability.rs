//! The highest probability of a violation within a number of steps.

use hashbrown::DefaultHashBuilder;
use indexmap::IndexSet;

use super::error::PropertyError;
use super::monitor::{MonitorState, PropertyMonitor};
use crate::text::format_thousands;
use crate::{Model, StateId, SupportLabels};

/// The maximum number of transitions in the product of a machine and a monitor.
const MAX_PRODUCT_TRANSITIONS: usize = 50_000_000;
/// The maximum number of transitions that all iterations together evaluate.
const MAX_EVALUATIONS: usize = 4_000_000_000;

struct ProductTransition {
    source: u32,
    target: u32,
    probability: f64,
    /// Whether this is the last output of its source state and input.
    is_last_output: bool,
}

/// Runs value iteration on the product of `model`, whose labels are `support`, and `monitor`. Each
/// input may depend on all earlier outputs.
pub(super) fn compute_max_probability(
    model: &Model,
    support: &SupportLabels,
    monitor: &PropertyMonitor,
    step_count: usize,
) -> Result<f64, PropertyError> {
    let machine = &model.machine;
    let mut states: IndexSet<_, DefaultHashBuilder> =
        IndexSet::from_iter([(StateId::START, MonitorState::START)]);
    let (mut transitions, mut initial_values) = (Vec::new(), Vec::new());
    while let Some(&(state, monitor_state)) = states.get_index(initial_values.len()) {
        let source = initial_values.len() as u32;
        initial_values.push(f64::from(monitor.is_violation(monitor_state)));
        if matches!(
            monitor.get_violation_distance(monitor_state),
            None | Some(0)
        ) {
            continue;
        }
        let row = machine.get_row(state);
        let probabilities = &support.probabilities[machine.get_row_range(state)];
        for (offset, (step, &probability)) in row.iter().zip(probabilities).enumerate() {
            let successor = monitor.get_successor(monitor_state, step.input, step.output);
            let next_input = row
                .get(offset + 1)
                .map(|it| model.get_system_input(it.input));
            transitions.push(ProductTransition {
                source,
                target: states.insert_full((step.target, successor)).0 as u32,
                probability,
                is_last_output: next_input != Some(model.get_system_input(step.input)),
            });
        }
        if transitions.len() > MAX_PRODUCT_TRANSITIONS {
            return Err(PropertyError::new(format!(
                "its product with the machine exceeds the limit of {} transitions",
                format_thousands(MAX_PRODUCT_TRANSITIONS)
            )));
        }
    }
    let max_step_count = MAX_EVALUATIONS / transitions.len().max(1);
    let (mut values, mut next_values) = (initial_values.clone(), initial_values);
    for step_index in 0..step_count {
        if step_index == max_step_count {
            return Err(PropertyError::new(format!(
                "the probability has not converged at the limit of {} steps for this machine; \
                 lower --steps",
                format_thousands(max_step_count)
            )));
        }
        // Values never decrease with the number of steps, so the previous ones are lower bounds.
        let mut sum = 0.0;
        for transition in &transitions {
            sum += transition.probability * values[transition.target as usize];
            if transition.is_last_output {
                let value = &mut next_values[transition.source as usize];
                *value = value.max(f64::min(std::mem::take(&mut sum), 1.0));
            }
        }
        if next_values == values {
            break;
        }
        values.copy_from_slice(&next_values);
    }
    Ok(values[0])
}
