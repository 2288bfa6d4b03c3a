//! The access sequences and separating words of a hypothesis, from which tests are built.

use std::ops::Range;

use hashbrown::{HashMap, HashSet};
use rand::{Rng, RngExt};

use crate::structures::automaton::{Automaton, Edge, State};
use crate::structures::observation_tree::{Input, Output};

/// The index of a separating word. The empty word is 0.
pub(super) type SuffixId = usize;

/// A set of states in the splitting tree.
#[derive(Clone, Copy)]
struct SplittingNode {
    parent: usize,
    depth: usize,
    /// The word that separates this node's children.
    suffix: SuffixId,
}

pub(super) struct TestBasis<'h> {
    pub(super) machine: &'h Automaton,
    /// The reachable states, in breadth-first order.
    pub(super) reachable_states: Vec<State>,
    /// For each state except the start state, the last transition of its shortest access sequence.
    access_edges: Vec<Edge>,
    pub(super) depth: Vec<usize>,
    /// Whether a state has only self-loops. The start state never counts as a sink, since a
    /// one-state hypothesis has not discovered its sink yet.
    pub(super) is_sink: Vec<bool>,
    /// The concatenated results of [`Self::get_progress_inputs`], and the range of each state's.
    progress_inputs: Vec<u32>,
    progress_ranges: Vec<Range<usize>>,
    /// The distinct separating words, each as its first input and the word that follows.
    suffixes: Vec<(Input, SuffixId)>,
    splitting_nodes: Vec<SplittingNode>,
    leaf_by_state: Vec<usize>,
}

impl<'h> TestBasis<'h> {
    pub(super) fn new(machine: &'h Automaton) -> Self {
        let has_only_self_loops = |state| {
            (0..machine.get_input_count())
                .all(|input| machine.get_transition(state, input).0 == state)
        };
        let mut basis = Self {
            is_sink: (0..machine.get_state_count())
                .map(|state| state > 0 && has_only_self_loops(state))
                .collect(),
            machine,
            reachable_states: vec![0],
            access_edges: vec![0; machine.get_state_count()],
            depth: vec![usize::MAX; machine.get_state_count()],
            progress_inputs: Vec::new(),
            progress_ranges: vec![0..0; machine.get_state_count()],
            suffixes: vec![(0, 0)],
            splitting_nodes: vec![SplittingNode {
                parent: 0,
                depth: 0,
                suffix: 0,
            }],
            leaf_by_state: vec![0; machine.get_state_count()],
        };
        basis.compute_access_sequences();
        basis.build_splitting_tree();
        basis
    }

    /// Appends a shortest access sequence of `state` to `word`.
    pub(super) fn push_access_sequence(&self, mut state: State, word: &mut Vec<Input>) {
        let start = word.len();
        while state != 0 {
            let input;
            (state, input) = self.machine.get_source_and_input(self.access_edges[state]);
            word.push(input);
        }
        word[start..].reverse();
    }

    /// Returns a shortest access sequence of `state`, with spare capacity for the rest of a test.
    pub(super) fn build_access_sequence(&self, state: State) -> Vec<Input> {
        let mut word = Vec::with_capacity(self.depth[state] + 16);
        self.push_access_sequence(state, &mut word);
        word
    }

    /// The inputs that lead from a reachable `state` to a different state that is not a sink.
    pub(super) fn get_progress_inputs(&self, state: State) -> &[u32] {
        &self.progress_inputs[self.progress_ranges[state].clone()]
    }

    /// Samples a state, and returns `None` if it is unreachable. States are numbered in order of
    /// discovery, and later ones are preferred, since they have been tested least.
    pub(super) fn choose_recent_state(&self, rng: &mut impl Rng) -> Option<State> {
        let state_count = self.machine.get_state_count();
        let fraction = rng.random::<f64>();
        let age = fraction * fraction * fraction.sqrt() * state_count as f64;
        let state = state_count.checked_sub(1 + age as usize)?;
        (self.depth[state] != usize::MAX).then_some(state)
    }

    /// A shortest word that separates two reachable states, or the empty word if there is none.
    pub(super) fn find_separating_word(&self, first: State, second: State) -> SuffixId {
        let node = self.find_common_ancestor(self.leaf_by_state[first], self.leaf_by_state[second]);
        self.splitting_nodes[node].suffix
    }

    pub(super) fn iter_suffix_inputs(
        &self,
        suffix: SuffixId,
    ) -> impl Iterator<Item = Input> + Clone {
        let suffix_chain =
            std::iter::successors(Some(suffix), |&suffix| Some(self.suffixes[suffix].1));
        suffix_chain
            .take_while(|&suffix| suffix != 0)
            .map(|suffix| self.suffixes[suffix].0)
    }

    /// The characterisation set: words that together separate every pair of states. Never empty.
    pub(super) fn get_characterization_set(&self) -> Range<SuffixId> {
        usize::from(self.suffixes.len() > 1)..self.suffixes.len()
    }

    /// Words that together separate `state` from every other state, the most specific first. Never
    /// empty.
    pub(super) fn get_state_identifiers(&self, state: State) -> Vec<SuffixId> {
        let mut suffixes: Vec<_> = self.iter_state_identifiers(state).collect();
        if suffixes.is_empty() {
            suffixes.push(0);
        }
        suffixes
    }

    /// The word that separates `state` from the most similar states.
    pub(super) fn get_specific_identifier(&self, state: State) -> SuffixId {
        self.iter_state_identifiers(state).next().unwrap_or(0)
    }

    fn iter_state_identifiers(&self, state: State) -> impl Iterator<Item = SuffixId> {
        let get_parent = |&node: &usize| (node != 0).then(|| self.splitting_nodes[node].parent);
        let ancestors = std::iter::successors(get_parent(&self.leaf_by_state[state]), get_parent);
        let suffixes = ancestors.map(|node| self.splitting_nodes[node].suffix);
        suffixes.filter(|&suffix| suffix != 0)
    }

    /// Whether `edge` is the last transition of the word that `push_access_sequence` gives for its
    /// target.
    pub(super) fn is_access_edge(&self, edge: Edge) -> bool {
        let target = self.machine.get_target(edge);
        target != 0 && self.access_edges[target] == edge
    }

    /// With probability 0.5 one of the state identifiers of `state`, and otherwise any separating
    /// word.
    pub(super) fn choose_random_suffix(&self, state: State, rng: &mut impl Rng) -> SuffixId {
        if rng.random() {
            return rng.random_range(self.get_characterization_set());
        }
        let index = rng.random_range(0..self.iter_state_identifiers(state).count().max(1));
        self.iter_state_identifiers(state).nth(index).unwrap_or(0)
    }

    /// Returns the number of equivalence classes among the reachable states.
    pub(super) fn count_classes(&self) -> usize {
        let leaves = self
            .reachable_states
            .iter()
            .map(|&state| self.leaf_by_state[state]);
        leaves.collect::<HashSet<_>>().len()
    }

    fn compute_access_sequences(&mut self) {
        self.depth[0] = 0;
        let mut index = 0;
        while let Some(&state) = self.reachable_states.get(index) {
            let start = self.progress_inputs.len();
            for input in 0..self.machine.get_input_count() {
                let (target, _) = self.machine.get_transition(state, input);
                if target != state && !self.is_sink[target] {
                    self.progress_inputs.push(input as u32);
                }
                if self.depth[target] == usize::MAX {
                    self.depth[target] = self.depth[state] + 1;
                    self.access_edges[target] = self.machine.get_edge(state, input);
                    self.reachable_states.push(target);
                }
            }
            self.progress_ranges[state] = start..self.progress_inputs.len();
            index += 1;
        }
    }

    /// Builds a splitting tree. Each round uses only words from earlier rounds, which makes the
    /// separating words minimal in length.
    fn build_splitting_tree(&mut self) {
        let machine = self.machine;
        let mut suffix_ids = HashMap::new();
        let mut unsplit_blocks = self.split_block(self.reachable_states.clone(), 0, |_, state| {
            machine.get_state_output(state) as usize
        });
        for round in 0.. {
            let (leaf, node_count) = (self.leaf_by_state.clone(), self.splitting_nodes.len());
            let key = |state: State, input: Input| match machine.get_transition(state, input) {
                (_, output) if round == 0 => output as Output as usize,
                (target, _) => leaf[target],
            };
            // Inputs before `first_input` are known not to split the block in this round.
            let mut blocks: Vec<_> = unsplit_blocks.drain(..).map(|block| (block, 0)).collect();
            while let Some((block, first_input)) = blocks.pop() {
                // Each row is compared with the first, up to the earliest difference so far.
                let mut input = machine.get_input_count();
                for &state in &block[1..] {
                    let differs = |&input: &Input| key(state, input) != key(block[0], input);
                    input = (first_input..input).find(differs).unwrap_or(input);
                }
                if input == machine.get_input_count() {
                    unsplit_blocks.push(block);
                    continue;
                }
                let successor_keys = block.iter().map(|&state| key(state, input));
                let ancestor = (round > 0)
                    .then(|| successor_keys.reduce(|a, b| self.find_common_ancestor(a, b)))
                    .flatten();
                let word = (
                    input,
                    ancestor.map_or(0, |node| self.splitting_nodes[node].suffix),
                );
                let suffix = *suffix_ids.entry(word).or_insert_with(|| {
                    self.suffixes.push(word);
                    self.suffixes.len() - 1
                });
                let get_part_key = |basis: &Self, state| match ancestor {
                    Some(ancestor) => basis.find_child_on_path(ancestor, key(state, input)),
                    None => key(state, input),
                };
                blocks.extend(
                    self.split_block(block, suffix, get_part_key)
                        .into_iter()
                        .map(|part| (part, input)),
                );
            }
            if unsplit_blocks.is_empty() || (round > 0 && node_count == self.splitting_nodes.len())
            {
                break;
            }
        }
    }

    /// Splits a leaf into one child per key. Returns the parts with more than one state.
    fn split_block(
        &mut self,
        block: Vec<State>,
        suffix: SuffixId,
        key: impl Fn(&Self, State) -> usize,
    ) -> Vec<Vec<State>> {
        let parent = self.leaf_by_state[block[0]];
        self.splitting_nodes[parent].suffix = suffix;
        let (first_child, mut parts, mut part_by_key) =
            (self.splitting_nodes.len(), Vec::new(), HashMap::new());
        for state in block {
            let part = *part_by_key.entry(key(self, state)).or_insert_with(|| {
                self.splitting_nodes.push(SplittingNode {
                    parent,
                    depth: self.splitting_nodes[parent].depth + 1,
                    suffix: 0,
                });
                parts.push(Vec::new());
                parts.len() - 1
            });
            parts[part].push(state);
            self.leaf_by_state[state] = first_child + part;
        }
        parts.retain(|part| part.len() > 1);
        parts
    }

    fn find_common_ancestor(&self, mut first: usize, mut second: usize) -> usize {
        while first != second {
            let deeper = if self.splitting_nodes[first].depth > self.splitting_nodes[second].depth {
                &mut first
            } else {
                &mut second
            };
            *deeper = self.splitting_nodes[*deeper].parent;
        }
        first
    }

    fn find_child_on_path(&self, ancestor: usize, mut node: usize) -> usize {
        while self.splitting_nodes[node].parent != ancestor {
            node = self.splitting_nodes[node].parent;
        }
        node
    }
}
