//! Learning a Mealy or Moore machine from a few very long traces, as a system without reset gives.
//!
//! A homing context is a short run of inputs and outputs after which the outputs are deterministic,
//! so all its occurrences end in one state. These positions seed the states. Each pass compares the
//! outputs after the positions of each transition with those after each state, and follows the
//! transitions that this decides, which gives the next pass more positions. A machine is returned
//! only if it reproduces every trace.

mod parameters;
mod signature;
mod states;

use automata_core::{Kind, Machine, MachineBuilder, Observer, StateId, Symbol};
use hashbrown::HashMap;

use self::parameters::{LOOKAHEAD_STEPS, MAX_PASS_COUNT, MAX_STATE_COUNT, MIN_MEAN_TRACE_LENGTH};
use self::signature::Step;
use self::states::{StateFinder, Transitions, follow_step};
use super::candidate::FoundMachine;
use crate::error::Error;
use crate::scores::compute_output_entropy;
use crate::training_set::TrainingSet;

const NOTE: &str = "The traces are long, so states were identified by their homing contexts. \
    Another initial state may fit the traces too.";

/// Returns a machine that reproduces the traces, if they are long, have outputs, and reveal one.
pub(super) fn learn_from_homing_contexts(
    training_set: &TrainingSet<'_>,
    observer: &dyn Observer,
) -> Result<Option<FoundMachine>, Error> {
    let tree = &training_set.tree;
    if tree.get_kind() == Kind::Dfa
        || tree.get_node_count() < MIN_MEAN_TRACE_LENGTH * training_set.traces.len()
    {
        return Ok(None);
    }
    let steps = collect_steps(training_set);
    let mut finder = StateFinder::new(
        &steps,
        tree.get_inputs().len(),
        compute_output_entropy(tree),
    );
    for _ in 0..MAX_PASS_COUNT {
        if observer.is_cancelled() {
            return Err(Error::Cancelled);
        }
        let (transitions, state_count) = finder.run_pass();
        if state_count == 0 || state_count == MAX_STATE_COUNT {
            break;
        }
        let mut replay = TraceReplay {
            steps: &steps,
            transitions,
            state_count,
        };
        if let Some((machine, singleton_count)) = replay.build_machine(training_set) {
            // Good-Turing: a step needs an unseen transition as often as one has occurred once.
            let unseen_rate = (singleton_count + 1) as f64 / steps.len() as f64;
            let accuracy = (1.0 - unseen_rate).powi(MIN_MEAN_TRACE_LENGTH as i32);
            return Ok(Some(FoundMachine {
                machine,
                accuracy,
                note: NOTE.to_owned(),
            }));
        }
    }
    Ok(None)
}

/// Concatenates the traces in the prefix tree's symbols and order, each followed by `None`.
fn collect_steps(training_set: &TrainingSet<'_>) -> Vec<Step> {
    let (names, tree) = (training_set.names, &training_set.tree);
    let inputs = names.events.build_symbol_map(tree.get_inputs());
    let outputs = names.outputs.build_symbol_map(tree.get_outputs());
    let mut traces: Vec<_> = training_set.iter_trace_ends().collect();
    traces.sort_by_key(|&(_, end)| end);
    let mut steps = Vec::new();
    for (trace, _) in traces {
        // A Moore trace starts with the output of the initial state.
        let step_outputs = &trace.outputs[trace.outputs.len().saturating_sub(trace.events.len())..];
        let pairs = trace.events.iter().zip(step_outputs);
        steps.extend(
            pairs.map(|(input, output)| inputs[input.as_index()].zip(outputs[output.as_index()])),
        );
        steps.push(None);
    }
    steps
}

/// Runs all traces from one initial state, and decides the remaining targets on the way.
struct TraceReplay<'a> {
    steps: &'a [Step],
    transitions: Transitions,
    state_count: usize,
}

impl TraceReplay<'_> {
    /// The state that predicts the most outputs from the starts of `suffixes`.
    fn find_best_state(&self, suffixes: &[&[Step]]) -> Option<usize> {
        let count_matches = |start: usize, suffix: &[Step]| {
            let states = suffix
                .iter()
                .take(LOOKAHEAD_STEPS)
                .scan(start, |state, &step| {
                    *state = follow_step(&self.transitions, *state, step)?;
                    Some(())
                });
            states.count()
        };
        (0..self.state_count).rev().max_by_key(|&state| {
            suffixes
                .iter()
                .map(|suffix| count_matches(state, suffix))
                .sum::<usize>()
        })
    }

    /// Returns the machine and the number of its transitions that are used once, or `None` if an
    /// output differs from the traces.
    fn build_machine(&mut self, training_set: &TrainingSet<'_>) -> Option<(Machine, usize)> {
        let tree = &training_set.tree;
        let traces: Vec<&[Step]> = self.steps.split_inclusive(Option::is_none).collect();
        let mut builder = MachineBuilder::new(
            tree.get_kind(),
            tree.get_inputs().clone(),
            tree.get_outputs().clone(),
        );
        // A state of a Moore machine is also distinguished by the output that entered it.
        let is_moore = tree.get_kind() == Kind::Moore;
        let mut ids: HashMap<(usize, Symbol), StateId> = HashMap::new();
        let mut intern_state = |builder: &mut MachineBuilder, state: usize, output: Symbol| {
            let output = if is_moore { output } else { Symbol(0) };
            *ids.entry((state, output))
                .or_insert_with(|| builder.add_state(output))
        };
        let initial_state = self.find_best_state(&traces)?;
        let initial_output = tree
            .get_output(automata_core::NodeId::ROOT)
            .unwrap_or_default();
        let mut use_counts: HashMap<(StateId, Symbol), usize> = HashMap::new();
        for trace in traces {
            let (mut state, mut source) = (
                initial_state,
                intern_state(&mut builder, initial_state, initial_output),
            );
            for (index, (input, output)) in trace.iter().map_while(|&step| step).enumerate() {
                let (expected, target) = *self
                    .transitions
                    .entry((state, input))
                    .or_insert((output, None));
                if expected != output {
                    return None;
                }
                let next = target.or_else(|| self.find_best_state(&[&trace[index + 1..]]))?;
                if target.is_none() {
                    self.transitions
                        .insert((state, input), (output, Some(next)));
                }
                let target_id = intern_state(&mut builder, next, output);
                let use_count = use_counts.entry((source, input)).or_insert_with(|| {
                    builder.add_transition(source, input, target_id, output);
                    0
                });
                *use_count += 1;
                (state, source) = (next, target_id);
            }
        }
        Some((
            builder.build().ok()?,
            use_counts.values().filter(|&&count| count == 1).count(),
        ))
    }
}
