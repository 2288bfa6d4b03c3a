//! Shortest paths to random states.
//!
//! A hidden state may differ from the known one only after many inputs, and a random walk usually
//! enters a sink or returns to the start state before that.

use rand::{Rng, RngExt};

use crate::equivalence::testers::test_basis::TestBasis;
use crate::structures::automaton::State;
use crate::structures::observation_tree::Input;

/// A path ends in one of this many nearest states. A larger value reaches more distant states but
/// makes the search slower.
const MAX_TARGET_STATES: usize = 96;

pub(super) struct PathSampler<'g> {
    basis: &'g TestBasis<'g>,
    /// For each state, the number of the latest search that reached it.
    visit_stamps: Vec<u64>,
    search_count: u64,
    /// The visited states, each with the index of its predecessor and the input from it.
    queue: Vec<(State, usize, Input)>,
}

impl<'g> PathSampler<'g> {
    pub(super) fn new(basis: &'g TestBasis<'g>) -> Self {
        Self {
            basis,
            visit_stamps: vec![0; basis.machine.get_state_count()],
            search_count: 0,
            queue: Vec::new(),
        }
    }

    /// Appends to `word` a shortest path from `start` to a random state, biased towards near states.
    pub(super) fn push_random_path(
        &mut self,
        start: State,
        rng: &mut impl Rng,
        word: &mut Vec<Input>,
    ) {
        let machine = self.basis.machine;
        let fraction = rng.random::<f32>();
        let rank = 1
            + (fraction * fraction.sqrt() * machine.get_state_count().min(MAX_TARGET_STATES) as f32)
                as usize;
        self.search_count += 1;
        self.visit_stamps[start] = self.search_count;
        self.queue.clear();
        self.queue.push((start, 0, 0));
        let mut index = 0;
        while index < self.queue.len() && self.queue.len() <= rank {
            let source = self.queue[index].0;
            let inputs = self.basis.get_progress_inputs(source);
            let (front, back) = inputs.split_at(rng.random_range(0..=inputs.len()));
            for &input in back.iter().chain(front) {
                let target = machine.get_transition(source, input as Input).0;
                if std::mem::replace(&mut self.visit_stamps[target], self.search_count)
                    != self.search_count
                {
                    self.queue.push((target, index, input as Input));
                }
            }
            index += 1;
        }
        let mut index = if rank < self.queue.len() {
            rank
        } else {
            rng.random_range(0..self.queue.len())
        };
        let start_length = word.len();
        while index > 0 {
            let input;
            (_, index, input) = self.queue[index];
            word.push(input);
        }
        word[start_length..].reverse();
    }
}
