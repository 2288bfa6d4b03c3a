//! A fault model for the transitions of a hypothesis.
//!
//! A hidden state is usually a near-copy of a known one. Some transition enters the copy with the
//! expected output, the system's state differs from the hypothesis's for several inputs, and a
//! later transition reveals the difference. The weights here estimate how likely each transition is
//! to have each of those roles. They were fitted to models of real protocols.

use hashbrown::HashMap;

use crate::equivalence::testers::test_basis::TestBasis;
use crate::structures::automaton::{Automaton, Edge, State};
use crate::structures::observation_tree::{Input, Output};

/// The two kinds of hidden state: a transient one that the next few inputs leave, and a persistent
/// one, such as a flag that the hypothesis lacks.
pub(super) const HIDDEN_STATE_KIND_COUNT: usize = 2;

#[derive(Clone, Copy)]
pub(super) struct TransitionWeights {
    /// The relative probability that the transition enters a hidden state.
    pub(super) entry_weight: f32,
    /// The relative probability that it reveals a hidden state.
    pub(super) detection_weight: f32,
    /// For each kind of hidden state, the probability that the divergence persists after the
    /// transition.
    pub(super) persistence: [f32; HIDDEN_STATE_KIND_COUNT],
    /// The weight with which a walk samples the transition.
    pub(super) sampling_weight: f32,
}

/// All weights are recomputed unless the hypothesis has grown by less than this fraction since the
/// last time. A large hypothesis has thousands of rounds, each of which changes few transitions.
const MAX_STALE_FRACTION: f64 = 0.03;
/// The weights of a hypothesis with fewer transitions than this are always recomputed.
const MIN_STALE_EDGE_COUNT: usize = 10_000;

/// A transition's output, and its target unless it is a self-loop.
type Effect = (Output, Option<State>);

/// The weights of every transition. The table persists across hypotheses.
#[derive(Default)]
pub(crate) struct WeightTable {
    pub(super) weights: Vec<TransitionWeights>,
    /// Cumulative weights for sampling a transition: among all, and among those of each state.
    pub(super) cumulative_target_weights: Vec<f64>,
    pub(super) cumulative_step_weights: Vec<f64>,
    /// The number of transitions that the following counts cover.
    counted_edge_count: usize,
    effect_counts: HashMap<Effect, f32>,
    response_counts: HashMap<(Input, Output), f32>,
    output_counts: HashMap<Output, f32>,
}

impl WeightTable {
    /// Updates the table for the hypothesis of `basis`.
    pub(in crate::equivalence::testers) fn update_weights(&mut self, basis: &TestBasis<'_>) {
        let machine = basis.machine;
        let edge_count = machine.get_edge_count();
        let max_edge_count = self.counted_edge_count as f64 * (1.0 + MAX_STALE_FRACTION);
        if edge_count < self.weights.len()
            || edge_count as f64 > max_edge_count
            || edge_count < MIN_STALE_EDGE_COUNT
        {
            *self = Self {
                counted_edge_count: edge_count,
                ..Self::default()
            };
            for edge in 0..edge_count {
                let ((source, input), effect) = (
                    machine.get_source_and_input(edge),
                    get_effect(machine, edge),
                );
                *self.effect_counts.entry(effect).or_default() += 1.0;
                *self.response_counts.entry((input, effect.0)).or_default() += 1.0;
                *self.output_counts.entry(effect.0).or_default() +=
                    f32::from(!basis.is_sink[source]);
            }
        }
        for state in self.weights.len() / machine.get_input_count()..machine.get_state_count() {
            self.append_state_weights(basis, state);
        }
    }

    pub(crate) fn get_entry_weight(&self, edge: Edge) -> f32 {
        self.weights[edge].entry_weight
    }

    fn append_state_weights(&mut self, basis: &TestBasis<'_>, state: State) {
        let machine = basis.machine;
        let row = machine.get_edge(state, 0)..machine.get_edge(state + 1, 0);
        let mut local_counts = HashMap::<_, f32>::new();
        for edge in row.clone() {
            *local_counts.entry(get_effect(machine, edge)).or_default() += 1.0;
        }
        let mut step_weight_sum = 0.0;
        for (input, edge) in row.enumerate() {
            let effect = get_effect(machine, edge);
            let get_count = |count: Option<&f32>| count.map_or(1.0, |&count| count.max(1.0));
            let mut weights = get_structural_weights(basis, edge);
            // Transitions with the same output and effect, such as all that close a connection,
            // probably share their code. So each has a lower weight, and lower still if they have
            // the same source state.
            let (global_count, local_count) = (
                get_count(self.effect_counts.get(&effect)),
                local_counts[&effect],
            );
            weights.entry_weight *= global_count.powf(-0.45) * local_count.powf(-0.35);
            // An input whose output here is rare in other states has probably changed the system's
            // state.
            let response_count = get_count(self.response_counts.get(&(input, effect.0)));
            weights.entry_weight *= response_count.powf(-0.3);
            // So has one whose output usually comes with a different effect.
            weights.entry_weight *= (get_count(self.output_counts.get(&effect.0)) / global_count)
                .max(1.0)
                .powf(0.25);
            weights.detection_weight *= local_count.powf(-0.35) * response_count.powf(-0.4);
            weights.sampling_weight *= local_count.powf(-0.6);
            step_weight_sum += f64::from(weights.sampling_weight);
            self.cumulative_step_weights.push(step_weight_sum);
            let target_weight_sum = self.cumulative_target_weights.last().unwrap_or(&0.0);
            self.cumulative_target_weights
                .push(target_weight_sum + f64::from(weights.entry_weight.powf(0.8)));
            self.weights.push(weights);
        }
    }
}

fn get_effect(machine: &Automaton, edge: Edge) -> Effect {
    let (source, target) = (
        machine.get_source_and_input(edge).0,
        machine.get_target(edge),
    );
    (
        machine.get_output(edge),
        (target != source).then_some(target),
    )
}

fn get_structural_weights(basis: &TestBasis<'_>, edge: Edge) -> TransitionWeights {
    let (source, target) = (
        basis.machine.get_source_and_input(edge).0,
        basis.machine.get_target(edge),
    );
    let (entry_weight, detection_weight, persistence, sampling_weight) = if basis.is_sink[source] {
        (0.06, 0.65, [0.35, 0.38], 1.0)
    } else if basis.is_sink[target] {
        (0.55, 0.5, [0.2, 0.25], 0.3)
    } else if source == target {
        (0.7, 0.7, [0.5, 0.92], 1.3)
    } else if basis.is_access_edge(edge) {
        // Access sequences usually lead to the system states that they represent.
        (0.35, 1.0, [0.3, 0.85], 1.0)
    } else {
        (1.0, 1.0, [0.3, 0.85], 1.0)
    };
    TransitionWeights {
        entry_weight,
        detection_weight,
        persistence,
        sampling_weight,
    }
}
