//! Usage counts of a machine's states and transitions.

use crate::{Label, Machine, Sample, StateId};

/// It limits the memory of a dense transition table, relative to that of the sample.
const MAX_TABLE_ENTRIES_PER_STEP: usize = 2;

/// How often a sample's positive traces, including duplicates, use each state and transition.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Counts {
    /// For each state, the number of traces that end there.
    pub end_counts: Vec<u64>,
    /// For each of [`Machine::iter_transitions`], the number of times that it was taken.
    pub transitions: Vec<u64>,
}

impl Counts {
    /// Creates counts that are all 0.
    pub fn new_zeroed(machine: &Machine) -> Counts {
        Counts {
            end_counts: vec![0; machine.state_count()],
            transitions: vec![0; machine.get_transition_count()],
        }
    }

    /// Runs the positive traces of `sample`, each as far as `machine` allows.
    pub fn new(machine: &Machine, sample: &Sample) -> Counts {
        let mut counts = Counts::new_zeroed(machine);
        let inputs = sample.names.events.build_symbol_map(machine.get_inputs());
        let traces = sample.traces().filter(|t| t.label == Label::Positive);
        let step_count = traces.clone().map(|trace| trace.events.len()).sum();
        let dense_table = build_dense_table(machine, step_count);
        for trace in traces {
            let add = |count: &mut u64| *count = count.saturating_add(trace.count);
            let end = trace
                .events
                .iter()
                .try_fold(StateId::START, |state, event| {
                    let input = inputs[event.as_index()]?;
                    let index = match &dense_table {
                        Some(table) => {
                            table[input.as_index() * machine.state_count() + state.as_index()]
                                as usize
                        }
                        None => machine.find_transition_index(state, input)?,
                    };
                    add(counts.transitions.get_mut(index)?);
                    Some(machine.transitions[index].target)
                });
            if let Some(end) = end {
                add(&mut counts.end_counts[end.as_index()]);
            }
        }
        counts
    }

    /// The number of visits to `state`: its end count plus the counts of its outgoing transitions.
    pub fn count_visits(&self, machine: &Machine, state: StateId) -> u64 {
        let outgoing_counts = self.transitions[machine.get_row_range(state)].iter();
        outgoing_counts.fold(self.end_counts[state.as_index()], |sum, &n| {
            sum.saturating_add(n)
        })
    }
}

/// Returns the index of each transition by input and then state, or `u32::MAX` where there is none,
/// if `step_count` lookups repay the table's construction. It replaces a binary search in each row.
fn build_dense_table(machine: &Machine, step_count: usize) -> Option<Vec<u32>> {
    let entry_count = machine
        .state_count()
        .checked_mul(machine.get_inputs().len())?;
    (entry_count <= MAX_TABLE_ENTRIES_PER_STEP * step_count).then(|| {
        let mut table = vec![u32::MAX; entry_count];
        for (index, (source, transition)) in (0..).zip(machine.iter_transitions()) {
            table[transition.input.as_index() * machine.state_count() + source.as_index()] = index;
        }
        table
    })
}
