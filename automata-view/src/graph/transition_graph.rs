//! A machine, or the overlay of two machines, in the representation used for diagrams.

use std::ops::Range;
use std::time::Duration;

use automata_core::display::format_probability;
use automata_core::timing::DurationSketch;
use automata_core::{Alphabet, Kind, Model, Symbol};

use crate::drawing::{StyleClass, TextLine};

/// States and transitions. Unlike a machine, it may have two transitions on one input: a removed
/// one and an added one.
#[derive(Debug)]
pub(crate) struct TransitionGraph {
    pub kind: Kind,
    pub inputs: Alphabet,
    pub outputs: Alphabet,
    /// The start state is first.
    pub states: Vec<State>,
    /// Sorted by source state.
    pub transitions: Vec<Transition>,
    /// Whether the transitions have measured counts.
    pub has_counts: bool,
    /// The durations of each transition; empty if the model has none.
    pub durations: Vec<DurationSketch>,
}

#[derive(Debug, Default)]
pub(crate) struct State {
    pub name: String,
    /// Only a DFA's states accept.
    pub accepting: bool,
    /// Only a Moore machine's states have outputs.
    pub output: Option<Symbol>,
    /// Whether the state has a transition on every input.
    pub is_complete: bool,
    /// The number of training traces that end in the state.
    pub end_count: u64,
    pub change: Option<StyleClass>,
    /// How its verdict or output differs between the two machines.
    pub change_notes: Vec<TextLine>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Transition {
    pub from: usize,
    pub to: usize,
    pub input: Symbol,
    /// Only a Mealy machine's transitions have outputs.
    pub output: Option<Symbol>,
    /// The probability of a stochastic machine's output, unless it is 1.
    pub probability: Option<f64>,
    pub count: u64,
    pub change: Option<StyleClass>,
}

impl Transition {
    /// Formats the text that follows the output: empty, or a colon and the probability.
    pub(crate) fn format_probability(&self) -> String {
        (self.probability).map_or_default(|it| format!(": {}", format_probability(it)))
    }
}

impl TransitionGraph {
    /// States and transitions keep their indices from the machine.
    pub(crate) fn from_model(model: &Model) -> Self {
        let machine = &model.machine;
        let kind = machine.get_kind();
        let inputs = model.get_system_inputs();
        let count_defined_inputs = |state| {
            let row = machine.get_row(state);
            row.chunk_by(|a, b| model.get_system_input(a.input) == model.get_system_input(b.input))
                .count()
        };
        let states = machine.iter_states().map(|state| State {
            name: model.get_state_name(state).into_owned(),
            accepting: kind == Kind::Dfa && machine.is_accepting(state),
            output: machine
                .get_state_output(state)
                .filter(|_| kind == Kind::Moore),
            is_complete: count_defined_inputs(state) == inputs.len(),
            end_count: (model.counts.as_ref())
                .and_then(|counts| counts.end_counts.get(state.as_index()).copied())
                .unwrap_or(0),
            ..State::default()
        });
        let counts = model
            .counts
            .as_ref()
            .map_or(&[][..], |counts| &counts.transitions);
        let transitions =
            machine
                .iter_transitions()
                .enumerate()
                .map(|(index, (from, transition))| Transition {
                    from: from.as_index(),
                    to: transition.target.as_index(),
                    input: model.get_system_input(transition.input),
                    output: (kind == Kind::Mealy).then_some(transition.output),
                    probability: (model.support.as_ref())
                        .map(|support| support.probabilities[index])
                        .filter(|&probability| probability < 1.0),
                    count: counts.get(index).copied().unwrap_or(0),
                    change: None,
                });
        Self {
            kind,
            inputs: inputs.clone(),
            outputs: machine.get_outputs().clone(),
            states: states.collect(),
            transitions: transitions.collect(),
            has_counts: counts.iter().any(|&count| count > 0),
            durations: (model.timing.iter().flat_map(|timing| &timing.transitions))
                .map(|timing| timing.histogram.clone())
                .collect(),
        }
    }

    /// Whether any input has several possible outputs.
    pub(crate) fn is_stochastic(&self) -> bool {
        self.transitions.iter().any(|it| it.probability.is_some())
    }

    /// Returns the index range of the outgoing transitions of `state`.
    pub(crate) fn get_row_range(&self, state: usize) -> Range<usize> {
        let find_row_start = |state| {
            self.transitions
                .partition_point(|transition| transition.from < state)
        };
        find_row_start(state)..find_row_start(state + 1)
    }

    /// Returns the number of added or removed transitions.
    pub(crate) fn count_changes(&self) -> usize {
        self.transitions
            .iter()
            .filter(|transition| transition.change.is_some())
            .count()
    }

    /// Returns the total count of the transitions at the given indices.
    pub(crate) fn sum_counts(&self, transitions: &[usize]) -> u64 {
        transitions
            .iter()
            .map(|&index| self.transitions[index].count)
            .fold(0, u64::saturating_add)
    }

    /// Returns the total count of all transitions.
    pub(crate) fn count_steps(&self) -> u128 {
        self.transitions.iter().map(|it| u128::from(it.count)).sum()
    }

    /// Returns the median of the durations of the transitions at the given indices, if any.
    pub(crate) fn compute_median_duration(&self, transitions: &[usize]) -> Option<Duration> {
        let mut merged = DurationSketch::default();
        for sketch in transitions.iter().filter_map(|&it| self.durations.get(it)) {
            merged.merge_sketch(sketch);
        }
        merged.compute_quantile(0.5)
    }

    /// Whether the state at `index` has only self-loops, and can be omitted without losing
    /// information.
    pub(crate) fn is_sink(&self, index: usize) -> bool {
        let state = &self.states[index];
        let can_be_sink = if self.kind == Kind::Dfa {
            !state.accepting
        } else {
            state.is_complete
        };
        let is_self_loop = |transition: &Transition| transition.to == index;
        let row = &self.transitions[self.get_row_range(index)];
        let has_duplicate_input = row.windows(2).any(|pair| pair[0].input == pair[1].input);
        let is_changed =
            state.change.is_some() || !state.change_notes.is_empty() || has_duplicate_input;
        index != 0 && can_be_sink && !is_changed && !row.is_empty() && row.iter().all(is_self_loop)
    }
}
