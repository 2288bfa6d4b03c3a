//! Complete test suites, by the method of harmonised state identifiers (HSI).

use hashbrown::DefaultHashBuilder;
use indexmap::IndexMap;

use super::paths::ShortestPaths;
use super::{MAX_SUITE_SIZE, SuiteTooLarge, TestSuite};
use crate::{Kind, Machine, StateId, Symbol};

/// A state, or `None` for the implicit sink that missing transitions lead to.
type State = Option<StateId>;

/// The target and the output on `input`. A missing transition of a DFA rejects.
fn apply_input(machine: &Machine, state: State, input: Symbol) -> (State, Option<Symbol>) {
    match state.and_then(|state| machine.get_transition(state, input)) {
        Some(step) => (Some(step.target), Some(step.output)),
        None => (None, (machine.kind == Kind::Dfa).then_some(Symbol::REJECT)),
    }
}

/// The outputs that a test observes on `word` from `state`: only the last one for a DFA.
fn observe_outputs(machine: &Machine, mut state: State, word: &[Symbol]) -> Vec<Option<Symbol>> {
    let mut outputs = vec![state.map_or(Some(Symbol::REJECT), |state| {
        machine.get_state_output(state)
    })];
    for &input in word {
        let output;
        (state, output) = apply_input(machine, state, input);
        if machine.kind == Kind::Dfa {
            outputs.clear();
        }
        outputs.push(output);
    }
    outputs
}

/// A shortest word whose outputs differ between the two states.
fn find_separating_word(machine: &Machine, states: [State; 2]) -> Option<Vec<Symbol>> {
    if observe_outputs(machine, states[0], &[]) != observe_outputs(machine, states[1], &[]) {
        return Some(Vec::new());
    }
    let mut pairs: IndexMap<_, Option<(usize, Symbol)>, DefaultHashBuilder> =
        IndexMap::from_iter([(states, None)]);
    let mut index = 0;
    while let Some((&pair, _)) = pairs.get_index(index) {
        for input in machine.inputs.iter_symbols() {
            let [left, right] = pair.map(|state| apply_input(machine, state, input));
            if left.1 != right.1 {
                let path = std::iter::successors(Some((index, input)), |&(index, _)| pairs[index]);
                let mut word: Vec<Symbol> = path.map(|(_, input)| input).collect();
                word.reverse();
                return Some(word);
            }
            if left.0 != right.0 {
                pairs
                    .entry([left.0, right.0])
                    .or_insert(Some((index, input)));
            }
        }
        index += 1;
    }
    None
}

/// For each state, the words on its path in a splitting tree. Any two states share a word that
/// separates them.
fn build_identifiers(
    machine: &Machine,
    states: Vec<State>,
) -> Result<IndexMap<State, Vec<Vec<Symbol>>>, SuiteTooLarge> {
    let mut identifiers: IndexMap<_, Vec<Vec<Symbol>>> =
        states.iter().map(|&state| (state, Vec::new())).collect();
    let (mut blocks, mut total_size) = (vec![states], 0);
    while let Some(block) = blocks.pop() {
        let mut pairs = block[1..].iter().map(|&other| [block[0], other]);
        let Some(word) = pairs.find_map(|pair| find_separating_word(machine, pair)) else {
            continue;
        };
        total_size += block.len() * (word.len() + 1);
        if total_size > MAX_SUITE_SIZE {
            return Err(SuiteTooLarge);
        }
        let mut parts: IndexMap<_, Vec<State>> = IndexMap::new();
        for state in block {
            parts
                .entry(observe_outputs(machine, state, &word))
                .or_default()
                .push(state);
            identifiers[&state].push(word.clone());
        }
        blocks.extend(parts.into_values());
    }
    Ok(identifiers)
}

impl TestSuite<'_> {
    /// Adds each access sequence of the minimal `machine`, followed by each word of up to
    /// `extra_states + 1` inputs and each identifier of the state that it reaches. Returns the
    /// number of states, with the implicit sink of a partial DFA.
    pub(super) fn add_complete_suite(
        &mut self,
        machine: &Machine,
        extra_states: usize,
    ) -> Result<usize, SuiteTooLarge> {
        let paths = ShortestPaths::new(machine);
        let mut access_sequences: Vec<(State, Vec<Symbol>)> = Vec::new();
        let mut sink_access = None;
        for state in machine.iter_states() {
            let word = paths.build_access_sequence(state);
            let mut inputs = machine.inputs.iter_symbols();
            if machine.kind == Kind::Dfa && sink_access.is_none() && paths.is_live[state.as_index()]
            {
                let missing_input =
                    inputs.find(|&input| machine.get_transition(state, input).is_none());
                sink_access = missing_input.map(|input| (None, [&word[..], &[input]].concat()));
            }
            self.reserve_size(word.len())?;
            access_sequences.push((Some(state), word));
        }
        access_sequences.extend(sink_access);
        let state_count = access_sequences.len();
        let infix_count = (machine.inputs.len() as f64).powf(extra_states as f64 + 1.0);
        if (machine.is_complete() || machine.kind == Kind::Dfa)
            && state_count as f64 * infix_count * (extra_states as f64 + 2.0)
                > MAX_SUITE_SIZE as f64
        {
            return Err(SuiteTooLarge);
        }
        let identifiers = build_identifiers(
            machine,
            access_sequences.iter().map(|entry| entry.0).collect(),
        )?;
        let mut stack: Vec<_> = access_sequences
            .into_iter()
            .map(|(state, word)| (state, word, 0))
            .collect();
        while let Some((state, word, infix_length)) = stack.pop() {
            let suffixes = identifiers.get(&state).map_or(&[][..], Vec::as_slice);
            for suffix in suffixes {
                self.add_word([&word[..], suffix].concat())?;
            }
            for input in machine
                .inputs
                .iter_symbols()
                .filter(|_| infix_length <= extra_states)
            {
                if let (target, Some(_)) = apply_input(machine, state, input) {
                    stack.push((target, [&word[..], &[input]].concat(), infix_length + 1));
                }
            }
            self.add_word(word)?;
        }
        Ok(state_count)
    }
}
