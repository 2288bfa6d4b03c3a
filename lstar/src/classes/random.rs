//! Random tests of the class learner: accepted words, each changed at one position.

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::tester::{Tester, Word};
use crate::error::QueryResult;
use crate::structures::observation_tree::Input;

/// The number of consecutive random tests that must pass is this, plus a number for each
/// transition between live states, and at least half the queries that the hypothesis took.
const MIN_RANDOM_TESTS: usize = 500;
const RANDOM_TESTS_PER_TRANSITION: usize = 10;
/// The number of random tests that are generated from one hypothesis at a time.
const RANDOM_BATCH_SIZE: usize = 64;
/// The mean number of random steps of a walk, before it ends by a shortest path.
const MEAN_WALK_LENGTH: usize = 16;
/// A part of a word is repeated until it has up to 2 to the power of this many inputs.
const MAX_REPETITION_EXPONENT: u32 = 7;

impl Tester<'_, '_, '_> {
    /// Runs random tests until one fails, or enough have passed.
    pub(super) fn test_random_words(&mut self) -> QueryResult<()> {
        let mut passed_count = 0;
        loop {
            let targets = self.learner.table.targets.iter().flatten();
            let transition_count = targets
                .filter(|&&target| self.completions[target].is_some())
                .count();
            let required_count = MIN_RANDOM_TESTS + RANDOM_TESTS_PER_TRANSITION * transition_count;
            if passed_count >= required_count.max(self.learner.word_count_at_last_change / 2) {
                return Ok(());
            }
            let words = (0..RANDOM_BATCH_SIZE).map(|_| self.draw_test()).collect();
            if !self.run_tests(words, false)? {
                // The cheaper phases run again before the count restarts.
                return Ok(());
            }
            passed_count += RANDOM_BATCH_SIZE;
        }
    }

    /// Draws an example or a word that the hypothesis accepts, and changes it at one position.
    fn draw_test(&mut self) -> Word {
        let mut word = match self.examples.choose(&mut self.random) {
            Some(example) if self.random.random_ratio(1, 8) => example.clone(),
            _ => self.draw_walk(),
        };
        let start = self.random.random_range(0..=word.len());
        let end = word.len().min(start + self.random.random_range(0..=3));
        match self.random.random_range(0..16) {
            0..2 => {}
            2..8 => {
                word.truncate(start);
                // The discriminators near the leaf separate the state from the most similar ones.
                let identifier = &self.learner.identifiers[self.learner.table.run_word(&word)];
                let mut indices = identifier.iter().rev();
                let index = indices.find(|_| self.random.random_ratio(1, 3));
                word.extend(&self.learner.discriminators[*index.unwrap_or(&0)]);
            }
            8..12 => {
                let inputs: Word = (0..self.random.random_range(0..=2))
                    .map(|_| self.draw_input())
                    .collect();
                word.splice(start..end, inputs);
            }
            12..15 => {
                let other = self.draw_walk();
                word.truncate(end);
                word.extend(self.random.random_bool(0.5).then(|| self.draw_input()));
                word.extend(&other[self.random.random_range(0..=other.len())..]);
            }
            _ => {
                let length = 1 << self.random.random_range(2..=MAX_REPETITION_EXPONENT);
                let repetitions = word[start..end].repeat(length / (end - start).max(1));
                word.splice(end..end, repetitions);
            }
        }
        word
    }

    /// Draws a class uniformly, and then one of its members.
    fn draw_input(&mut self) -> Input {
        let members = self.learner.table.members.choose(&mut self.random);
        members
            .and_then(|members| members.choose(&mut self.random))
            .copied()
            .unwrap_or_default()
    }

    /// Draws a word that the hypothesis accepts, or any short word if it accepts none.
    fn draw_walk(&mut self) -> Word {
        if self.completions[0].is_none() {
            return (0..self.random.random_range(0..MEAN_WALK_LENGTH))
                .map(|_| self.draw_input())
                .collect();
        }
        let table = &self.learner.table;
        let (mut word, mut state) = (Vec::new(), 0);
        while self.random.random_range(0..MEAN_WALK_LENGTH) > 0 {
            let row = table.members.iter().zip(&table.targets[state]);
            let choices: Vec<_> = row
                .filter(|&(_, &target)| self.completions[target].is_some())
                .collect();
            let Some(&(members, &target)) = choices.choose(&mut self.random) else {
                break;
            };
            word.extend(members.choose(&mut self.random));
            state = target;
        }
        word.extend(self.completions[state].iter().flatten());
        word
    }
}
