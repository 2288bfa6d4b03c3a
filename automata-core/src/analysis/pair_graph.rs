//! The pairs of states that two machines reach with equal outputs, and the causes of mismatches.

use hashbrown::{DefaultHashBuilder, HashMap, HashSet};
use indexmap::IndexMap;

use crate::{Alphabet, Kind, Machine, StateId, Symbol};

/// The search ends when its edges plus the inputs of its witnesses exceed this number.
const MAX_SEARCH_SIZE: usize = 10_000_000;
/// The number of steps ahead that contribute to the distance between the states of a pair.
const DISTANCE_HORIZON: usize = 8;

/// A state of each machine. `None` is the implicit sink of a partial DFA.
type StatePair = [Option<StateId>; 2];

/// An input on which the states of a pair have different outputs.
pub(super) struct OutputMismatch<'m> {
    pub(super) pair: usize,
    /// `None` for the outputs of the start states.
    pub(super) input: Option<Symbol>,
    pub(super) outputs: [Option<&'m str>; 2],
}

impl<'m> OutputMismatch<'m> {
    /// The two outputs without the leading and trailing words that they share, so that one changed
    /// part of several composite outputs is one change.
    fn get_change(&self) -> [Option<&'m str>; 2] {
        let [Some(mut a), Some(mut b)] = self.outputs else {
            return self.outputs;
        };
        let is_separator = |character: char| !character.is_alphanumeric();
        while let Some(((head_a, rest_a), (head_b, rest_b))) =
            a.split_once(is_separator).zip(b.split_once(is_separator))
            && head_a == head_b
        {
            (a, b) = (rest_a, rest_b);
        }
        while let Some(((rest_a, tail_a), (rest_b, tail_b))) =
            a.rsplit_once(is_separator).zip(b.rsplit_once(is_separator))
            && tail_a == tail_b
        {
            (a, b) = (rest_a, rest_b);
        }
        [Some(a), Some(b)]
    }
}

/// The last step of the access sequence of a pair.
#[derive(Clone, Copy, Default)]
struct Predecessor {
    pair: usize,
    input: Symbol,
    depth: usize,
}

/// The key by which mismatches are grouped.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Cause<'m> {
    /// The machines stop corresponding at this pair.
    Divergence(usize),
    /// One output replaces another, in several pairs.
    ChangedOutput([Option<&'m str>; 2]),
    /// Outputs change in this pair only.
    ChangedState(usize),
}

/// The synchronous product of two machines, in breadth-first order.
pub(super) struct PairGraph<'m> {
    pub(super) inputs: Alphabet,
    pub(super) mismatches: Vec<OutputMismatch<'m>>,
    pub(super) is_truncated: bool,
    pairs: IndexMap<StatePair, Predecessor, DefaultHashBuilder>,
    /// The source and target pair of each transition with equal outputs.
    edges: Vec<(u32, u32)>,
}

impl<'m> PairGraph<'m> {
    pub(super) fn new(machines: [&'m Machine; 2]) -> PairGraph<'m> {
        let names = machines
            .iter()
            .flat_map(|machine| machine.inputs.iter_names());
        let mut graph = PairGraph {
            inputs: names.collect::<Alphabet>().to_sorted(),
            mismatches: Vec::new(),
            is_truncated: false,
            pairs: IndexMap::from_iter([([Some(StateId::START); 2], Predecessor::default())]),
            edges: Vec::new(),
        };
        let outputs = machines.map(|machine| {
            let output = machine.get_state_output(StateId::START)?;
            Some(machine.outputs.get_name(output))
        });
        if outputs[0] == outputs[1] {
            graph.explore_pairs(machines);
        } else {
            let (pair, input) = (0, None);
            graph.mismatches.push(OutputMismatch {
                pair,
                input,
                outputs,
            });
        }
        graph
    }

    fn explore_pairs(&mut self, machines: [&'m Machine; 2]) {
        let to_shared = machines.map(|machine| machine.inputs.build_symbol_map(&self.inputs));
        let missing_output = (machines[0].kind == Kind::Dfa).then_some("0");
        let (mut pair, mut witness_size) = (0, 0);
        let mut row = std::collections::BTreeMap::new();
        while let Some((&states, &Predecessor { depth, .. })) = self.pairs.get_index(pair) {
            if self.edges.len() + witness_size > MAX_SEARCH_SIZE {
                self.is_truncated = true;
                return;
            }
            for (side, machine) in machines.into_iter().enumerate() {
                for step in states[side].map_or(&[][..], |state| machine.get_row(state)) {
                    let input = to_shared[side][step.input.as_index()].unwrap_or_default();
                    let (targets, outputs) =
                        row.entry(input).or_insert(([None; 2], [missing_output; 2]));
                    targets[side] = Some(step.target);
                    outputs[side] = Some(machine.outputs.get_name(step.output));
                }
            }
            let depth = depth + 1;
            for (input, (targets, outputs)) in std::mem::take(&mut row) {
                if outputs[0] == outputs[1] {
                    let entry = self.pairs.entry(targets);
                    self.edges.push((pair as u32, entry.index() as u32));
                    entry.or_insert(Predecessor { pair, input, depth });
                } else {
                    let input = Some(input);
                    self.mismatches.push(OutputMismatch {
                        pair,
                        input,
                        outputs,
                    });
                    witness_size += depth;
                }
            }
            pair += 1;
        }
    }

    pub(super) fn get_states(&self, pair: usize) -> StatePair {
        *self.pairs.get_index(pair).expect("the pair exists").0
    }

    pub(super) fn build_access_sequence(&self, pair: usize) -> Vec<String> {
        let last = self.pairs[pair];
        let path = std::iter::successors(Some(last), |step| Some(self.pairs[step.pair]));
        let mut word: Vec<Symbol> = path.take(last.depth).map(|step| step.input).collect();
        word.reverse();
        self.inputs.spell(&word)
    }

    /// For each pair, whether its states correspond. The start states do, and the other states are
    /// matched one to one, greedily by their discounted number of mismatches.
    fn match_states(&self) -> Vec<bool> {
        let mut mismatch_counts = vec![0.0f64; self.pairs.len()];
        for mismatch in &self.mismatches {
            mismatch_counts[mismatch.pair] += 1.0;
        }
        let discount = 0.5 / self.inputs.len().max(1) as f64;
        let mut distances = mismatch_counts.clone();
        for _ in 0..DISTANCE_HORIZON {
            let previous = std::mem::replace(&mut distances, mismatch_counts.clone());
            for &(source, target) in &self.edges {
                distances[source as usize] += discount * previous[target as usize];
            }
        }
        let mut order: Vec<usize> = (0..self.pairs.len()).collect();
        order[1..].sort_by(|&a, &b| distances[a].total_cmp(&distances[b]));
        let (mut matched_a, mut matched_b) = (HashSet::new(), HashSet::new());
        let mut is_matched = vec![false; self.pairs.len()];
        for pair in order {
            let [a, b] = self.get_states(pair);
            if !matched_a.contains(&a) && !matched_b.contains(&b) {
                is_matched[pair] = matched_a.insert(a) && matched_b.insert(b);
            }
        }
        is_matched
    }

    /// For each pair whose states do not correspond, the pair at which its access sequence left
    /// the corresponding states. Divergences on one input into one state count as the first.
    fn find_divergences(&self) -> Vec<Option<usize>> {
        let mut divergences: Vec<Option<usize>> = Vec::new();
        let mut first_divergences = HashMap::new();
        for (pair, is_matched) in self.match_states().into_iter().enumerate() {
            let (step, states) = (self.pairs[pair], self.get_states(pair));
            divergences.push((!is_matched).then(|| {
                divergences[step.pair].unwrap_or_else(|| {
                    let keys = [0, 1].map(|side| (step.input, side, states[side]));
                    let known = keys.iter().find_map(|key| first_divergences.get(key));
                    let first = known.copied().unwrap_or(pair);
                    first_divergences.extend(keys.map(|key| (key, first)));
                    first
                })
            }));
        }
        divergences
    }

    /// Partitions the indices of the mismatches by cause. A group that a redirected transition
    /// causes comes with the pair that this transition enters.
    pub(super) fn group_mismatches(&self) -> Vec<(Option<usize>, Vec<usize>)> {
        let divergences = self.find_divergences();
        // For each output change, the only corresponding pair that has it.
        let mut only_pairs = HashMap::new();
        for mismatch in self
            .mismatches
            .iter()
            .filter(|m| divergences[m.pair].is_none())
        {
            let only_pair = only_pairs
                .entry(mismatch.get_change())
                .or_insert(Some(mismatch.pair));
            only_pair.take_if(|pair| *pair != mismatch.pair);
        }
        let mut groups: IndexMap<Cause, Vec<usize>> = IndexMap::new();
        for (index, mismatch) in self.mismatches.iter().enumerate() {
            let cause = match divergences[mismatch.pair] {
                Some(pair) => Cause::Divergence(pair),
                None => only_pairs[&mismatch.get_change()].map_or(
                    Cause::ChangedOutput(mismatch.get_change()),
                    Cause::ChangedState,
                ),
            };
            groups.entry(cause).or_default().push(index);
        }
        let groups = groups.into_iter().map(|(cause, indices)| match cause {
            Cause::Divergence(pair) => (Some(pair), indices),
            Cause::ChangedOutput(_) | Cause::ChangedState(_) => (None, indices),
        });
        groups.collect()
    }
}
