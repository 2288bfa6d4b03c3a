//! Decides properties on a model, including its rules.

use super::error::PropertyError;
use super::monitor::{MonitorState, PropertyMonitor, StepAlphabet};
use super::product::ProductSearch;
use super::property::Property;
use super::reachability::compute_max_probability;
use crate::analysis::trace_search::{Monitor, TraceSearch};
use crate::analysis::{BoundedProbability, PropertyResult, VerificationReport, Witness};
use crate::{Kind, Model, Symbol};

/// Decides each of `properties` on `model`, including its rules. A witness is the first violation
/// in shortlex order.
pub fn verify_model(
    model: &Model,
    properties: &[Property],
) -> Result<VerificationReport, PropertyError> {
    verify_model_with_steps(model, properties, None)
}

/// Like [`verify_model`], and also computes the highest probability of each violation within
/// `step_count` steps, if that is given. It is 0 or 1 for a deterministic model.
pub fn verify_model_with_steps(
    model: &Model,
    properties: &[Property],
    step_count: Option<usize>,
) -> Result<VerificationReport, PropertyError> {
    let machine = &model.machine;
    let verify_property = |property: &Property| {
        let mut monitor = property.build_monitor(StepAlphabet::from_model(model))?;
        monitor.map_inputs(model);
        let word = find_model_violation(model, &monitor);
        let word = word.map_err(|error| property.locate_error(error))?;
        let witness = word.map(|word| {
            let inputs: Vec<_> = word.iter().map(|&it| model.get_system_input(it)).collect();
            Witness {
                inputs: model.get_system_inputs().spell(&inputs),
                ..Witness::from_inputs(machine, machine.get_inputs().spell(&word))
            }
        });
        let mut result =
            PropertyResult::new(&property.name, property.description.as_deref(), witness);
        if let Some(steps) = step_count {
            let is_possible = result
                .witness
                .as_ref()
                .is_some_and(|it| it.inputs.len() <= steps);
            let max_probability = match &model.support {
                Some(support) if is_possible => {
                    compute_max_probability(model, support, &monitor, steps)
                        .map_err(|error| property.locate_error(error))?
                }
                _ => f64::from(is_possible),
            };
            result.bounded_probability = Some(BoundedProbability {
                steps,
                max_probability,
            });
        }
        Ok(result)
    };
    let results: Result<_, PropertyError> = properties.iter().map(verify_property).collect();
    Ok(VerificationReport { results: results? })
}

fn find_model_violation(
    model: &Model,
    monitor: &PropertyMonitor,
) -> Result<Option<Vec<Symbol>>, PropertyError> {
    let word = ProductSearch::new(&model.machine, monitor)?.build_violating_word();
    if word.is_none() || model.rules.is_empty() || model.machine.get_kind() != Kind::Dfa {
        return Ok(word);
    }
    let trace = TraceSearch::new(model).find_shortest_trace(monitor, usize::MAX);
    trace.map_err(|_| {
        PropertyError::new(
            "undecided: the machine alone violates it, and the search for a violation that also \
             satisfies the model's rules exceeded its limit",
        )
    })
}

impl Monitor for PropertyMonitor {
    fn get_successor(&self, state: i32, input: Symbol) -> i32 {
        PropertyMonitor::get_successor(self, MonitorState(state as u32), input, Symbol::ACCEPT).0
            as i32
    }

    fn is_goal(&self, state: i32) -> bool {
        self.is_violation(MonitorState(state as u32))
    }
}
