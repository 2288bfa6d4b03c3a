//! Tests that repeat a cycle of the hypothesis, to reach states behind a counter threshold.
//!
//! A lockout after `n` failures looks like a self-loop until its input is repeated `n` times, which
//! a random walk does with a probability that is exponentially small in `n`. The cycles are those
//! closed by a back edge: a transition to a state on the access sequence of its own source.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rand::Rng;
use rand::seq::IteratorRandom;
use rand::seq::SliceRandom;

use super::test_basis::TestBasis;
use crate::structures::automaton::{Edge, State};
use crate::structures::observation_tree::{Input, Node, ObservationTree};

/// The repetition counts that each cycle is tested with, in order.
const REPETITION_COUNTS: [usize; 3] = [12, 36, 108];
/// Only the back edges of this many states, in breadth-first order, are tested.
const MAX_SOURCE_STATES: usize = 128;
/// The maximum number of inputs that are tried after the repetitions.
const MAX_SUFFIX_INPUTS: usize = 16;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    /// The repeated length times the source's breadth-first rank. The lowest is tested first.
    priority: usize,
    back_edge: Edge,
    repetition_count: usize,
}

/// A finite sequence of tests for one hypothesis.
pub(super) struct CycleTests<'g> {
    guide: &'g TestBasis<'g>,
    /// Built on first use, since most hypotheses are refuted before that.
    candidates: Option<BinaryHeap<Reverse<Candidate>>>,
}

impl<'g> CycleTests<'g> {
    pub(super) fn new(guide: &'g TestBasis<'g>) -> Self {
        let candidates = None;
        Self { guide, candidates }
    }

    /// Returns the next test whose repetitions are not in `tree`, or `None` if there is none left.
    pub(super) fn generate_test(
        &mut self,
        tree: &ObservationTree,
        rng: &mut impl Rng,
    ) -> Option<Vec<Input>> {
        let guide = self.guide;
        let candidates = self
            .candidates
            .get_or_insert_with(|| collect_candidates(guide));
        loop {
            let Reverse(candidate) = candidates.pop()?;
            let source = guide.machine.get_source_and_input(candidate.back_edge).0;
            let path = AccessPath::new(guide, source);
            let cycle = path.find_cycle(candidate.back_edge)?;
            let mut word = [&path.inputs[..], &cycle.repeat(candidate.repetition_count)].concat();
            if tree.find_node(Node::ROOT, &word).is_none() {
                path.push_suffix(&mut word, rng);
                return Some(word);
            }
        }
    }
}

fn collect_candidates(guide: &TestBasis<'_>) -> BinaryHeap<Reverse<Candidate>> {
    let sources = guide
        .reachable_states
        .iter()
        .filter(|&&state| !guide.is_sink[state]);
    let mut candidates = Vec::new();
    for (rank, &source) in (1..=MAX_SOURCE_STATES).zip(sources) {
        let path = AccessPath::new(guide, source);
        for back_edge in guide.machine.get_edge(source, 0)..guide.machine.get_edge(source + 1, 0) {
            let Some(cycle) = path.find_cycle(back_edge) else {
                continue;
            };
            candidates.extend(REPETITION_COUNTS.map(|repetition_count| {
                Reverse(Candidate {
                    priority: rank * cycle.len() * repetition_count,
                    back_edge,
                    repetition_count,
                })
            }));
        }
    }
    candidates.into()
}

/// The access sequence of a state, with the states that it visits.
struct AccessPath<'g> {
    guide: &'g TestBasis<'g>,
    inputs: Vec<Input>,
    /// The state at each depth from 0 to `inputs.len()`.
    states: Vec<State>,
}

impl<'g> AccessPath<'g> {
    fn new(guide: &'g TestBasis<'g>, state: State) -> Self {
        let (mut inputs, mut states) = (Vec::new(), vec![0]);
        guide.push_access_sequence(state, &mut inputs);
        for (depth, &input) in inputs.iter().enumerate() {
            states.push(guide.machine.get_transition(states[depth], input).0);
        }
        Self {
            guide,
            inputs,
            states,
        }
    }

    /// Returns the word that takes `edge` from the path's last state and follows the path back to
    /// that state, or `None` if `edge` is not a back edge.
    fn find_cycle(&self, edge: Edge) -> Option<Vec<Input>> {
        let machine = self.guide.machine;
        let depth = self.guide.depth[machine.get_target(edge)];
        (self.states.get(depth) == Some(&machine.get_target(edge))).then(|| {
            [
                &[machine.get_source_and_input(edge).1],
                &self.inputs[depth..],
            ]
            .concat()
        })
    }

    /// Appends the inputs in random order, since any of them may be the one whose output has
    /// changed. Cycles go first, so that they all start in the last state, and sinks go last.
    fn push_suffix(&self, word: &mut Vec<Input>, rng: &mut impl Rng) {
        let (machine, source) = (self.guide.machine, self.states[self.inputs.len()]);
        let mut inputs = (0..machine.get_input_count()).sample(rng, MAX_SUFFIX_INPUTS);
        inputs.shuffle(rng);
        inputs.retain(|&input| {
            let cycle = self.find_cycle(machine.get_edge(source, input));
            cycle.map(|cycle| word.extend(cycle)).is_none()
        });
        inputs.sort_by_key(|&input| self.guide.is_sink[machine.get_transition(source, input).0]);
        let mut state = source;
        for input in inputs {
            if self.guide.is_sink[state] {
                break;
            }
            word.push(input);
            state = machine.get_transition(state, input).0;
        }
    }
}
