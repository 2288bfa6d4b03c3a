//! Adaptive queries, which choose each input from the outputs so far.

use crate::Cost;
use crate::structures::automaton::{Automaton, State};
use crate::structures::observation_tree::{Input, Node, ObservationTree, Output, UNKNOWN_OUTPUT};

/// One query, from a reset to its last output. It is cloned so that it can be retried.
pub(crate) trait Query: Clone + Send + Sync {
    /// Whether this is a conformance test, which a journal may not answer during verification.
    const IS_TEST: bool = false;

    /// The input to send next. `last_output` is the latest output, initially the start state's.
    fn choose_next_input(&mut self, tree: &ObservationTree, last_output: Output) -> Option<Input>;

    /// The number of times that a noisy system must reproduce this query's outputs before they are
    /// accepted.
    fn get_confirmation_count(&self) -> usize {
        1
    }
}

/// A fixed word.
#[derive(Clone, Default)]
pub(crate) struct WordQuery<'a>(pub(crate) &'a [Input]);

impl Query for WordQuery<'_> {
    fn choose_next_input(&mut self, _: &ObservationTree, _: Output) -> Option<Input> {
        self.0.split_off_first().copied()
    }
}

/// A fixed word that is aborted at the first output that differs from a hypothesis's prediction.
#[derive(Clone)]
pub(crate) struct TestQuery<'a> {
    remaining_inputs: &'a [Input],
    hypothesis: &'a Automaton,
    state: State,
    predicted: Output,
    has_failed: bool,
}

impl<'a> TestQuery<'a> {
    pub(crate) fn new(word: &'a [Input], hypothesis: &'a Automaton) -> Self {
        Self {
            remaining_inputs: word,
            hypothesis,
            state: 0,
            predicted: hypothesis.get_state_output(0),
            has_failed: false,
        }
    }
}

impl Query for TestQuery<'_> {
    const IS_TEST: bool = true;

    fn choose_next_input(&mut self, _: &ObservationTree, last_output: Output) -> Option<Input> {
        self.has_failed = last_output != self.predicted;
        let &input = self
            .remaining_inputs
            .split_off_first()
            .filter(|_| !self.has_failed)?;
        (self.state, self.predicted) = self.hypothesis.get_transition(self.state, input);
        Some(input)
    }

    /// In a long run, noise occasionally produces the same wrong output twice. Each false
    /// counterexample raises the stopping threshold, so unless they are very rare the run never
    /// ends.
    fn get_confirmation_count(&self) -> usize {
        if self.has_failed { 3 } else { 0 }
    }
}

/// The inputs and outputs of one executed query.
#[derive(Clone, Debug, Default)]
pub(crate) struct QueryRun {
    pub(crate) inputs: Vec<Input>,
    /// The start state's output, and then one for each input that has been executed.
    pub(crate) outputs: Vec<Output>,
    pub(crate) cost: Cost,
}

impl QueryRun {
    /// Runs `query` against the outputs in `cache` until one is missing. The query chooses its
    /// inputs from `tree`.
    pub(crate) fn replay_from_cache(
        query: &mut impl Query,
        tree: &ObservationTree,
        cache: &ObservationTree,
    ) -> Self {
        let mut run = Self {
            inputs: Vec::with_capacity(32),
            outputs: Vec::with_capacity(32),
            ..Self::default()
        };
        let mut cached_node =
            Some(Node::ROOT).filter(|&root| cache.get_output(root) != UNKNOWN_OUTPUT);
        while let Some(node) = cached_node {
            run.outputs.push(cache.get_output(node));
            let Some(input) = query.choose_next_input(tree, cache.get_output(node)) else {
                break;
            };
            run.inputs.push(input);
            cached_node = cache.get_child(node, input);
        }
        run
    }

    /// The run of `word` as far as it is cached in `tree`.
    pub(crate) fn from_cached_word(word: &[Input], tree: &ObservationTree) -> Self {
        Self::replay_from_cache(&mut WordQuery(word), tree, tree)
    }

    pub(crate) fn is_complete(&self) -> bool {
        self.outputs.len() > self.inputs.len()
    }

    /// Keeps the first `length` inputs and their outputs.
    pub(crate) fn truncate(&mut self, length: usize) {
        self.inputs.truncate(length);
        self.outputs.truncate(length + 1);
    }

    /// The last output of a complete run.
    pub(crate) fn get_last_output(&self) -> Output {
        self.outputs[self.inputs.len()]
    }
}
