//! The deterministic automaton that a property compiles to.

use std::hash::Hash;

use hashbrown::DefaultHashBuilder;
use indexmap::IndexSet;

use super::error::PropertyError;
use crate::text::format_thousands;
use crate::{Alphabet, Kind, Machine, Model, Symbol};

/// The maximum numbers of states and of transitions in a monitor.
const MAX_MONITOR_STATES: usize = 100_000;
const MAX_MONITOR_TRANSITIONS: usize = 10_000_000;

const UNREACHABLE: u32 = u32::MAX;

/// The steps that a monitor reads.
#[derive(Clone, Copy, Debug)]
pub struct StepAlphabet<'a> {
    /// A DFA's traces end, and have no outputs. The runs of the other kinds do not end.
    pub kind: Kind,
    /// The names of the inputs.
    pub inputs: &'a Alphabet,
    /// The names of the outputs.
    pub outputs: &'a Alphabet,
    /// Whether `outputs` may be incomplete, as it is while a system is being learned.
    pub has_unobserved_outputs: bool,
}

impl<'a> StepAlphabet<'a> {
    /// Returns the alphabet of `machine`.
    pub fn from_machine(machine: &'a Machine) -> StepAlphabet<'a> {
        StepAlphabet {
            kind: machine.get_kind(),
            inputs: machine.get_inputs(),
            outputs: machine.get_outputs(),
            has_unobserved_outputs: false,
        }
    }

    /// Returns the alphabet of the system that `model` describes.
    pub fn from_model(model: &'a Model) -> StepAlphabet<'a> {
        StepAlphabet {
            inputs: model.get_system_inputs(),
            ..StepAlphabet::from_machine(&model.machine)
        }
    }
}

/// A state of a [`PropertyMonitor`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MonitorState(pub u32);

impl MonitorState {
    /// The state before the first step.
    pub const START: MonitorState = MonitorState(0);

    /// The state as an index into a table.
    #[inline]
    pub fn as_index(self) -> usize {
        self.0 as usize
    }
}

/// A partition of symbols by their effect on a property, which a value of `T` describes.
pub(super) struct SymbolClasses<T> {
    pub(super) effects: IndexSet<T, DefaultHashBuilder>,
    /// For each symbol, an index into `effects`.
    class_indices: Vec<u32>,
}

impl<T: Hash + Eq> FromIterator<T> for SymbolClasses<T> {
    fn from_iter<I: IntoIterator<Item = T>>(symbol_effects: I) -> Self {
        let mut effects = IndexSet::default();
        let intern_effect = |effect| effects.insert_full(effect).0 as u32;
        SymbolClasses {
            class_indices: symbol_effects.into_iter().map(intern_effect).collect(),
            effects,
        }
    }
}

/// A complete deterministic automaton over the (input, output) steps of a [`StepAlphabet`].
///
/// Methods panic on a state or a symbol that is out of range.
#[derive(Clone, Debug)]
pub struct PropertyMonitor {
    input_classes: Vec<u32>,
    output_classes: Vec<u32>,
    input_class_count: usize,
    output_class_count: usize,
    /// Indexed by state, then input class, then output class.
    successors: Vec<MonitorState>,
    /// For each state, the length of a shortest path to a violation, or [`UNREACHABLE`].
    violation_distances: Vec<u32>,
}

impl PropertyMonitor {
    pub(super) fn new<T>(
        inputs: SymbolClasses<T>,
        outputs: SymbolClasses<T>,
        successors: Vec<MonitorState>,
        is_violation: &[bool],
    ) -> PropertyMonitor {
        PropertyMonitor {
            input_class_count: inputs.effects.len(),
            output_class_count: outputs.effects.len(),
            input_classes: inputs.class_indices,
            output_classes: outputs.class_indices,
            violation_distances: compute_distances(&successors, is_violation),
            successors,
        }
    }

    /// The number of states, which is at least one.
    pub fn get_state_count(&self) -> usize {
        self.violation_distances.len()
    }

    /// The state after one step. A DFA's monitor ignores which `output` it is given.
    #[inline]
    pub fn get_successor(
        &self,
        state: MonitorState,
        input: Symbol,
        output: Symbol,
    ) -> MonitorState {
        self.get_possible_successors(state, input)[self.get_output_class(output)]
    }

    /// The successor of `state` on `input` for each class of outputs, unobserved ones included.
    #[inline]
    pub fn get_possible_successors(&self, state: MonitorState, input: Symbol) -> &[MonitorState] {
        let input_class = self.input_classes[input.as_index()] as usize;
        let row_index = state.as_index() * self.input_class_count + input_class;
        &self.successors[row_index * self.output_class_count..][..self.output_class_count]
    }

    /// The index of `output` in the result of [`Self::get_possible_successors`].
    #[inline]
    pub fn get_output_class(&self, output: Symbol) -> usize {
        self.output_classes[output.as_index()] as usize
    }

    /// Whether a run that has reached `state` violates the property. For a DFA that applies to an
    /// accepted trace that ends there. For the other kinds, every successor is a violation too.
    #[inline]
    pub fn is_violation(&self, state: MonitorState) -> bool {
        self.violation_distances[state.as_index()] == 0
    }

    /// The least number of steps from `state` to a violation; `None` if none can follow.
    #[inline]
    pub fn get_violation_distance(&self, state: MonitorState) -> Option<u32> {
        Some(self.violation_distances[state.as_index()]).filter(|&it| it != UNREACHABLE)
    }

    /// Converts a monitor for the system inputs of `model` to one for the inputs of its machine.
    pub(super) fn map_inputs(&mut self, model: &Model) {
        let inputs = model.machine.get_inputs().iter_symbols();
        let classes =
            inputs.map(|input| self.input_classes[model.get_system_input(input).as_index()]);
        self.input_classes = classes.collect();
    }

    /// Makes the violations those states from which only violations are reachable.
    pub(super) fn restrict_to_bad_prefixes(&mut self) {
        let is_satisfied: Vec<bool> = self.violation_distances.iter().map(|&it| it > 0).collect();
        let distances = compute_distances(&self.successors, &is_satisfied);
        let is_bad: Vec<bool> = distances.iter().map(|&it| it == UNREACHABLE).collect();
        self.violation_distances = compute_distances(&self.successors, &is_bad);
    }
}

/// Returns an error if a monitor with `state_count` rows of `row_length` transitions is too large.
pub(super) fn validate_size(state_count: usize, row_length: usize) -> Result<(), PropertyError> {
    let (limit, noun) = if state_count > MAX_MONITOR_STATES {
        (MAX_MONITOR_STATES, "states")
    } else if state_count.saturating_mul(row_length) > MAX_MONITOR_TRANSITIONS {
        (MAX_MONITOR_TRANSITIONS, "transitions")
    } else {
        return Ok(());
    };
    Err(PropertyError::new(format!(
        "its automaton exceeds the limit of {} {noun}; split it into several properties",
        format_thousands(limit)
    )))
}

/// Returns, for each state, the length of a shortest path to a state for which `is_target` is true.
fn compute_distances(successors: &[MonitorState], is_target: &[bool]) -> Vec<u32> {
    let row_length = (successors.len() / is_target.len()).max(1);
    let mut predecessors = vec![Vec::new(); is_target.len()];
    for (source, row) in (0..).zip(successors.chunks(row_length)) {
        for target in row {
            let sources: &mut Vec<u32> = &mut predecessors[target.as_index()];
            if sources.last() != Some(&source) {
                sources.push(source);
            }
        }
    }
    let mut distances = vec![UNREACHABLE; is_target.len()];
    let mut queue: Vec<usize> = (0..is_target.len()).filter(|&it| is_target[it]).collect();
    queue.iter().for_each(|&state| distances[state] = 0);
    let mut index = 0;
    while let Some(&state) = queue.get(index) {
        for &source in &predecessors[state] {
            if distances[source as usize] == UNREACHABLE {
                distances[source as usize] = distances[state] + 1;
                queue.push(source as usize);
            }
        }
        index += 1;
    }
    distances
}
