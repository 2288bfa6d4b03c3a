//! A machine or a rule as an explicit automaton, and the edit distances that guide the search.

use std::collections::VecDeque;

use hashbrown::DefaultHashBuilder;
use indexmap::IndexSet;

use super::ObservedStep;
use crate::{Alphabet, Machine, Model, RuleMonitor, StateId, Symbol, Transition};

/// A state of a [`RuleMonitor`].
pub(super) type RuleState = i32;

/// The distance of a state from which no accepting state is reachable.
pub(super) const UNREACHABLE: u32 = u32::MAX / 4;
/// The number of states that are enumerated for a finite monitor. All others share one overflow
/// state that accepts every suffix, so distances remain lower bounds.
const MAX_FINITE_MONITOR_STATES: usize = 1023;
/// The same for a monitor with infinitely many states.
const MAX_INFINITE_MONITOR_STATES: usize = 127;

/// A partial deterministic automaton over a machine's inputs, indexed for backward traversal.
pub(super) struct Automaton {
    /// The transitions on each input, with their sources; `None` if the input changes no state.
    transitions_by_input: Vec<Option<Vec<(StateId, Transition)>>>,
    predecessors: Vec<Vec<StateId>>,
    /// The length of a shortest accepted suffix from each state.
    final_distances: Vec<u32>,
    /// The monitor state of each state but the last; empty for a machine.
    monitor_states: IndexSet<RuleState, DefaultHashBuilder>,
    /// The transitions of each state of a machine to live states, the most frequent first.
    insertions: Vec<Vec<Transition>>,
}

/// For each position of a trace and each state, the fewest edits that make the suffix accepted.
pub(super) struct DistanceTable {
    row_starts: Vec<usize>,
    distances: Vec<u32>,
}

impl DistanceTable {
    #[inline]
    pub(super) fn get_distance(&self, position: usize, state: StateId) -> u32 {
        self.distances[self.row_starts[position] + state.as_index()]
    }
}

impl Automaton {
    fn new(
        transitions_by_input: Vec<Option<Vec<(StateId, Transition)>>>,
        is_accepting: impl Iterator<Item = bool>,
    ) -> Automaton {
        let mut distances: Vec<u32> = is_accepting
            .map(|is_accepting| if is_accepting { 0 } else { UNREACHABLE })
            .collect();
        let mut predecessors = vec![Vec::new(); distances.len()];
        for (source, transition) in transitions_by_input.iter().flatten().flatten() {
            predecessors[transition.target.as_index()].push(*source);
        }
        for sources in &mut predecessors {
            sources.sort_unstable();
            sources.dedup();
        }
        let states = (0..distances.len() as u32).map(StateId);
        let mut queue = states
            .filter(|state| distances[state.as_index()] == 0)
            .collect();
        propagate_insertions(&predecessors, &mut distances, &mut queue);
        Automaton {
            transitions_by_input,
            predecessors,
            final_distances: distances,
            monitor_states: IndexSet::default(),
            insertions: Vec::new(),
        }
    }

    pub(super) fn from_model(model: &Model) -> Automaton {
        let machine = &model.machine;
        let mut transitions_by_input = vec![Vec::new(); machine.get_inputs().len()];
        for (source, transition) in machine.iter_transitions() {
            transitions_by_input[transition.input.as_index()].push((source, transition));
        }
        let automaton = Automaton::new(
            transitions_by_input.into_iter().map(Some).collect(),
            machine
                .iter_states()
                .map(|state| machine.is_accepting(state)),
        );
        let insertions = machine.iter_states().map(|state| {
            let mut row: Vec<_> = machine
                .get_row_range(state)
                .zip(machine.get_row(state))
                .collect();
            row.retain(|(_, transition)| automaton.is_live(transition.target));
            row.sort_by_key(|&(index, _)| {
                let counts = model.counts.as_ref();
                counts.map(|counts| std::cmp::Reverse(counts.transitions[index]))
            });
            row.into_iter().map(|(_, &transition)| transition).collect()
        });
        Automaton {
            insertions: insertions.collect(),
            ..automaton
        }
    }

    pub(super) fn from_monitor(monitor: &RuleMonitor, inputs: &Alphabet) -> Automaton {
        let mut states: IndexSet<RuleState, DefaultHashBuilder> =
            IndexSet::from_iter([RuleMonitor::INITIAL_STATE]);
        let mut transitions_by_input: Vec<Option<Vec<_>>> = vec![None; inputs.len()];
        let max_state_count = if monitor.is_finite() {
            MAX_FINITE_MONITOR_STATES
        } else {
            MAX_INFINITE_MONITOR_STATES
        };
        let mut source = StateId::START;
        while let Some(&state) = states.get_index(source.as_index()) {
            for input in monitor.iter_events() {
                let successor = monitor.get_successor(state, input);
                if successor == RuleMonitor::VIOLATED_STATE {
                    continue;
                }
                if states.len() < max_state_count {
                    states.insert(successor);
                }
                let target =
                    StateId(states.get_index_of(&successor).unwrap_or(states.len()) as u32);
                let transition = Transition {
                    input,
                    target,
                    ..Transition::default()
                };
                transitions_by_input[input.as_index()]
                    .get_or_insert_default()
                    .push((source, transition));
            }
            source.0 += 1;
        }
        for input in monitor.iter_events() {
            let self_loop = Transition {
                input,
                target: source,
                ..Transition::default()
            };
            transitions_by_input[input.as_index()]
                .get_or_insert_default()
                .push((source, self_loop));
        }
        let is_accepting = states.iter().map(|&state| monitor.is_satisfied(state));
        let automaton = Automaton::new(transitions_by_input, is_accepting.chain([true]));
        Automaton {
            monitor_states: states,
            ..automaton
        }
    }

    /// The state that represents `monitor_state`.
    pub(super) fn find_state(&self, monitor_state: RuleState) -> StateId {
        let index = self.monitor_states.get_index_of(&monitor_state);
        StateId(index.unwrap_or(self.monitor_states.len()) as u32)
    }

    /// Returns each state's successor on `input`, or `None` where it has no such transition.
    pub(super) fn list_successors(&self, input: Symbol) -> Vec<Option<StateId>> {
        let mut successors = vec![None; self.get_state_count()];
        for (source, transition) in self.transitions_by_input[input.as_index()].iter().flatten() {
            successors[source.as_index()] = Some(transition.target);
        }
        successors
    }

    pub(super) fn is_live(&self, state: StateId) -> bool {
        self.get_final_distance(state) < UNREACHABLE
    }

    pub(super) fn get_final_distance(&self, state: StateId) -> u32 {
        self.final_distances[state.as_index()]
    }

    pub(super) fn get_insertions(&self, state: StateId) -> &[Transition] {
        &self.insertions[state.as_index()]
    }

    pub(super) fn get_state_count(&self) -> usize {
        self.final_distances.len()
    }

    /// Builds the product of this rule's automaton and `machine`, for its final distances alone. A
    /// pair of states has the index `machine_state * self.get_state_count() + rule_state`.
    pub(super) fn build_product(&self, machine: &Machine) -> Automaton {
        let state_count = self.get_state_count() as u32;
        let combine = |outer: StateId, inner: StateId| StateId(outer.0 * state_count + inner.0);
        let mut transitions = Vec::new();
        for (source, step) in machine.iter_transitions() {
            let mut add_transition = |rule_source, rule_target| {
                let target = combine(step.target, rule_target);
                transitions.push((combine(source, rule_source), Transition { target, ..step }));
            };
            match &self.transitions_by_input[step.input.as_index()] {
                Some(column) => column
                    .iter()
                    .for_each(|(state, own)| add_transition(*state, own.target)),
                None => (0..state_count)
                    .map(StateId)
                    .for_each(|state| add_transition(state, state)),
            }
        }
        let is_accepting = machine.iter_states().flat_map(|state| {
            (self.final_distances.iter())
                .map(move |&distance| distance == 0 && machine.is_accepting(state))
        });
        Automaton::new(vec![Some(transitions)], is_accepting)
    }

    /// The transitions that can match `step`, or `None` if its distances are those of the next step.
    fn get_column(&self, step: &ObservedStep) -> Option<&[(StateId, Transition)]> {
        self.transitions_by_input[step.input?.as_index()].as_deref()
    }

    pub(super) fn count_table_entries(&self, steps: &[ObservedStep]) -> usize {
        let row_count = 1 + steps
            .iter()
            .filter_map(|step| self.get_column(step))
            .count();
        row_count.saturating_mul(self.final_distances.len())
    }

    /// Computes the distances of `steps`, without the cost of deleting unknown inputs.
    pub(super) fn compute_distances(&self, steps: &[ObservedStep]) -> DistanceTable {
        let state_count = self.final_distances.len();
        let has_outputs = self.monitor_states.is_empty();
        let mut distances = Vec::with_capacity(self.count_table_entries(steps));
        distances.extend_from_slice(&self.final_distances);
        let mut row_starts = vec![0; steps.len() + 1];
        let mut queue = VecDeque::new();
        for (position, step) in steps.iter().enumerate().rev() {
            let next_start = row_starts[position + 1];
            row_starts[position] = next_start;
            let Some(column) = self.get_column(step) else {
                continue;
            };
            row_starts[position] += state_count;
            distances.extend_from_within(next_start..);
            let (next_row, row) = distances[next_start..].split_at_mut(state_count);
            for distance in row.iter_mut() {
                *distance = UNREACHABLE.min(*distance + 1);
            }
            for &(source, transition) in column {
                let cost = if has_outputs {
                    step.get_match_cost(transition.output)
                } else {
                    0
                };
                let distance = cost + next_row[transition.target.as_index()];
                if distance < row[source.as_index()] {
                    row[source.as_index()] = distance;
                    queue.push_back(source);
                }
            }
            propagate_insertions(&self.predecessors, row, &mut queue);
        }
        DistanceTable {
            row_starts,
            distances,
        }
    }
}

/// Lowers `distances` until none exceeds a successor's by more than one, starting from the states
/// in `queue`.
fn propagate_insertions(
    predecessors: &[Vec<StateId>],
    distances: &mut [u32],
    queue: &mut VecDeque<StateId>,
) {
    while let Some(state) = queue.pop_front() {
        let distance = distances[state.as_index()] + 1;
        for &source in &predecessors[state.as_index()] {
            if distance < distances[source.as_index()] {
                distances[source.as_index()] = distance;
                queue.push_back(source);
            }
        }
    }
}
