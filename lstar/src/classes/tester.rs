//! The conformance tests of the class learner.
//!
//! A validator rejects almost every random word, so each test is an accepted word or is close to
//! one. The phases run from the cheapest to the most expensive, and start again after a change.

use rand::SeedableRng;
use rand_pcg::Pcg64Mcg;

use super::learner::ClassLearner;
use crate::Config;
use crate::error::QueryResult;
use crate::membership::WordOracle;
use crate::structures::automaton::State;
use crate::structures::observation_tree::Input;

/// While no word is accepted, all words of each length are tested if there are at most this many.
const MAX_EXHAUSTIVE_WORDS: usize = 20_000;
const MAX_EXHAUSTIVE_LENGTH: usize = 16;
/// The states near the target of each transition are tested through that transition: a quarter of
/// all states, up to the first of these numbers divided by the state count, and at least the second
/// divided by the transition count.
const MAX_NEARBY_STATES: usize = 1200;
const SMALL_HYPOTHESIS_TRANSITIONS: usize = 1000;
/// This number, divided by the number of states, is how many discriminators follow each transition.
const MAX_DISCRIMINATOR_TESTS: usize = 20_000;
/// The members of a class of up to this size, such as two signs or two cases, are tested separately.
const MAX_SMALL_CLASS_SIZE: usize = 2;
/// The approximate maximum number of tests that insert a pair of classes.
const MAX_INSERTED_PAIRS: usize = 4000;
/// The maximum number of suffixes that are tried after a rejected input.
const MAX_REPLACEMENT_SUFFIXES: usize = 4;

pub(super) type Word = Vec<Input>;

pub(super) struct Tester<'t, 'o, 'a> {
    pub(super) learner: &'t mut ClassLearner,
    pub(super) words: &'t mut WordOracle<'o, 'a>,
    pub(super) examples: &'t [Word],
    /// For each state, a shortest accepted suffix if it has one.
    pub(super) completions: Vec<Option<Word>>,
    /// For each class, the distinct completions of the states that it leads to.
    class_completions: Vec<Vec<Word>>,
    pub(super) random: Pcg64Mcg,
    /// Whether every systematic test was within the length limit.
    is_complete: bool,
}

/// Runs the phases, and refines the hypothesis at each counterexample, until one phase has changed
/// it. Returns whether every systematic test was within the length limit.
pub(super) fn run_test_phases(
    learner: &mut ClassLearner,
    words: &mut WordOracle<'_, '_>,
    examples: &[Word],
    config: &Config,
) -> QueryResult<bool> {
    let round_count = learner.round_count;
    let random = Pcg64Mcg::seed_from_u64(config.seed);
    let mut tester = Tester {
        learner,
        words,
        examples,
        completions: Vec::new(),
        class_completions: Vec::new(),
        random,
        is_complete: true,
    };
    tester.update_completions();
    for phase in [
        Tester::test_known_words,
        Tester::test_short_words,
        Tester::test_transition_pairs,
        Tester::test_inserted_pairs,
        Tester::test_discriminators,
        Tester::test_boundary_words,
        Tester::test_random_words,
        Tester::test_class_members,
    ] {
        phase(&mut tester)?;
        if tester.learner.round_count > round_count {
            return Ok(tester.is_complete);
        }
    }
    // A budget replaces the stopping rule. The loop also ends once tests have no new words.
    let mut previous_cost = None;
    while config.budget.is_some()
        && tester.learner.round_count == round_count
        && previous_cost.replace(tester.words.oracle.cost) != Some(tester.words.oracle.cost)
    {
        tester.test_random_words()?;
    }
    Ok(tester.is_complete)
}

impl Tester<'_, '_, '_> {
    fn update_completions(&mut self) {
        self.completions = self.learner.table.compute_completions();
        self.class_completions = self.learner.table.list_class_completions(&self.completions);
    }

    /// Tests the `words` that are within the length limit. Returns whether all passed.
    pub(super) fn run_tests(
        &mut self,
        mut words: Vec<Word>,
        is_systematic: bool,
    ) -> QueryResult<bool> {
        let (round_count, word_count) = (self.learner.round_count, words.len());
        words.retain(|word| self.words.oracle.is_within_length_limit(word.len()));
        self.is_complete &= !is_systematic || words.len() == word_count;
        let verdicts = self.words.test_words(&words)?;
        self.refine_hypothesis(words.into_iter().zip(verdicts).collect())?;
        Ok(self.learner.round_count == round_count)
    }

    /// Refines the hypothesis at each counterexample among `results`, the shortest first.
    fn refine_hypothesis(&mut self, mut results: Vec<(Word, bool)>) -> QueryResult<()> {
        let round_count = self.learner.round_count;
        results.sort_unstable_by(|(a, _), (b, _)| (a.len(), a).cmp(&(b.len(), b)));
        for (word, verdict) in results {
            if self.learner.table.accepts(&word) != verdict {
                self.learner.refine_hypothesis(self.words, &word)?;
            }
        }
        if self.learner.round_count > round_count {
            self.update_completions();
        }
        Ok(())
    }

    /// Tests the examples, and compares the hypothesis with every cached verdict.
    fn test_known_words(&mut self) -> QueryResult<()> {
        self.run_tests(self.examples.to_vec(), true)?;
        let table = &self.learner.table;
        let failures = self
            .words
            .iter_verdicts()
            .filter(|&(word, verdict)| table.accepts(word) != verdict);
        self.refine_hypothesis(
            failures
                .map(|(word, verdict)| (word.to_vec(), verdict))
                .collect(),
        )
    }

    /// Searches exhaustively for a first accepted word, or a first rejected one.
    fn test_short_words(&mut self) -> QueryResult<()> {
        let input_count = self.learner.table.classes.len();
        let mut prefixes = vec![Vec::new()];
        while self.learner.table.get_state_count() == 1
            && prefixes.len() * input_count <= MAX_EXHAUSTIVE_WORDS
            && prefixes[0].len() < MAX_EXHAUSTIVE_LENGTH
        {
            let extend_word = |prefix: &Word| {
                (0..input_count)
                    .map(|input| [prefix, &[input][..]].concat())
                    .collect::<Vec<_>>()
            };
            prefixes = prefixes.iter().flat_map(extend_word).collect();
            for batch in prefixes.chunks(input_count) {
                if !self.run_tests(batch.to_vec(), false)? {
                    break;
                }
            }
        }
        Ok(())
    }

    /// Runs the tests that `build_tests` returns for each live state, including new states.
    fn test_each_state(
        &mut self,
        build_tests: impl Fn(&Self, State) -> Vec<Word>,
    ) -> QueryResult<()> {
        let mut state = 0;
        while state < self.completions.len() {
            if self.completions[state].is_some() {
                self.run_tests(build_tests(self, state), true)?;
            }
            state += 1;
        }
        Ok(())
    }

    /// The words that test `input` after `prefix`, which leads to the live `state`. If the
    /// hypothesis rejects the input, it is inserted into an accepted word, and replaces one of its
    /// inputs. After an accepted prefix it is instead tested as a separator.
    fn build_input_tests(&self, prefix: &[Input], state: State, input: Input) -> Vec<Word> {
        let completion = self.completions[state].as_deref().unwrap_or_default();
        let suffixes = match &self.completions[self.learner.table.get_target(state, input)] {
            Some(suffix) => vec![&suffix[..]],
            None if completion.is_empty() => {
                vec![completion, &prefix[prefix.len().saturating_sub(1)..]]
            }
            None => self.list_replacement_suffixes(state, input, completion),
        };
        suffixes
            .into_iter()
            .map(|suffix| [prefix, &[input], suffix].concat())
            .collect()
    }

    /// The suffixes that may be accepted after `input`, if the hypothesis is wrong to reject it in
    /// `state`: the state's `completion`, those of its successors, and those that follow `input` in
    /// other states and have the same length.
    fn list_replacement_suffixes<'s>(
        &'s self,
        state: State,
        input: Input,
        completion: &'s [Input],
    ) -> Vec<&'s [Input]> {
        let table = &self.learner.table;
        let of_successors = table.targets[state]
            .iter()
            .filter_map(|&target| self.completions[target].as_ref());
        let of_class = self.class_completions[table.classes[input]]
            .iter()
            .filter(|other| other.len() + 1 == completion.len());
        let mut suffixes = vec![completion, &completion[1..]];
        for suffix in of_successors.chain(of_class) {
            if suffixes.len() < MAX_REPLACEMENT_SUFFIXES && !suffixes.contains(&&suffix[..]) {
                suffixes.push(suffix);
            }
        }
        suffixes
    }

    /// Up to `count` live states that are nearest to `start`, each with a word that reaches it.
    fn list_nearest_states(&self, start: State, count: usize) -> Vec<(State, Word)> {
        let table = &self.learner.table;
        let mut states = vec![(start, Vec::new())];
        let mut index = 0;
        while index < states.len() && states.len() < count {
            for (class, &target) in table.targets[states[index].0].iter().enumerate() {
                if self.completions[target].is_some()
                    && states.iter().all(|entry| entry.0 != target)
                {
                    states.push((
                        target,
                        [&states[index].1[..], &[table.get_representative(class)]].concat(),
                    ));
                }
            }
            index += 1;
        }
        states.truncate(count);
        states
    }

    /// The input and target of each transition from `state` to a live state, for each representative
    /// and each member of a small class. The flag marks one class for each target, unless the
    /// transition is part of the target's access sequence.
    fn list_live_transitions(&self, state: State) -> Vec<(Input, State, bool)> {
        let (table, mut transitions) = (&self.learner.table, Vec::new());
        let row = &table.targets[state];
        for (class, (members, &target)) in table.members.iter().zip(row).enumerate() {
            let is_first = !row[..class].contains(&target);
            let member_count = if is_first && members.len() <= MAX_SMALL_CLASS_SIZE {
                members.len()
            } else {
                1
            };
            for &input in members[..member_count]
                .iter()
                .filter(|_| self.completions[target].is_some())
            {
                let is_access = self.learner.build_word(state, input, &[])
                    == self.learner.access_sequences[target];
                transitions.push((input, target, is_first && !is_access));
            }
        }
        transitions
    }

    /// Tests each transition with the discriminators that sifting did not use, as the W method does.
    fn test_discriminators(&mut self) -> QueryResult<()> {
        self.test_each_state(|tester, state| {
            let learner = &tester.learner;
            let suffixes = learner
                .discriminators
                .iter()
                .rev()
                .take(MAX_DISCRIMINATOR_TESTS / learner.table.get_state_count());
            let transitions = tester
                .list_live_transitions(state)
                .into_iter()
                .filter(|transition| transition.2);
            let mut words: Vec<_> = suffixes
                .clone()
                .map(|suffix| [&learner.access_sequences[state][..], suffix].concat())
                .collect();
            words.extend(transitions.flat_map(|(input, ..)| {
                suffixes
                    .clone()
                    .map(move |suffix| learner.build_word(state, input, suffix))
            }));
            words
        })
    }

    /// Follows each transition between live states with each class, to find hidden states. Each
    /// class is also tested in the states that are near the target.
    fn test_transition_pairs(&mut self) -> QueryResult<()> {
        self.test_each_state(|tester, state| {
            let table = &tester.learner.table;
            let state_count = table.get_state_count();
            let pair_count = state_count * table.members.len();
            let max_nearby_count = (SMALL_HYPOTHESIS_TRANSITIONS / pair_count)
                .max((state_count / 4).min(MAX_NEARBY_STATES / state_count))
                .max(1);
            let mut words = Vec::new();
            for (first, target, is_merge) in tester.list_live_transitions(state) {
                let prefix = tester.learner.build_word(state, first, &[]);
                for (nearby, infix) in
                    tester.list_nearest_states(target, if is_merge { max_nearby_count } else { 1 })
                {
                    let prefix = [&prefix[..], &infix].concat();
                    for (members, &next) in table.members.iter().zip(&table.targets[nearby]) {
                        words.extend(tester.build_input_tests(&prefix, nearby, members[0]));
                        // A bound inside a range of characters separates its first from its last.
                        if tester.completions[next].is_some() {
                            words.extend(tester.build_input_tests(
                                &prefix,
                                nearby,
                                members[members.len() - 1],
                            ));
                        }
                    }
                }
            }
            words
        })
    }

    /// Inserts each pair of classes that begins with a rejected one, to find nested brackets and
    /// escape sequences. In a large hypothesis, only the oldest and newest states are tested.
    fn test_inserted_pairs(&mut self) -> QueryResult<()> {
        self.test_each_state(|tester, state| {
            let table = &tester.learner.table;
            let rank = state.min(table.get_state_count() - 1 - state);
            if 2 * rank * table.members.len().pow(2) > MAX_INSERTED_PAIRS {
                return Vec::new();
            }
            let completion = tester.completions[state].as_deref().unwrap_or_default();
            let representatives = || table.members.iter().map(|members| members[0]);
            let is_rejected =
                |&input: &Input| tester.completions[table.get_target(state, input)].is_none();
            let pairs = representatives()
                .filter(is_rejected)
                .flat_map(|first| representatives().map(move |second| [first, second]));
            pairs
                .map(|pair| {
                    [
                        &tester.learner.access_sequences[state],
                        &pair[..],
                        completion,
                    ]
                    .concat()
                })
                .collect()
        })
    }

    /// Tests every input in every live state, to find inputs that differ from their class. In one
    /// accepting state, each is also tested as a separator between two accepted words.
    fn test_class_members(&mut self) -> QueryResult<()> {
        self.test_each_state(|tester, state| {
            let (learner, mut words) = (&tester.learner, Vec::new());
            let access = &learner.access_sequences[state];
            let is_first_accepting = learner
                .table
                .is_accepting
                .iter()
                .position(|&is_accepting| is_accepting)
                == Some(state);
            for input in 0..learner.table.classes.len() {
                words.extend(tester.build_input_tests(access, state, input));
                words.extend(is_first_accepting.then(|| learner.build_word(state, input, access)));
            }
            words
        })
    }
}
