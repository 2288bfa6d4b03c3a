//! Random walks that follow a model's counts.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use super::paths::ShortestPaths;
use super::{MAX_SUITE_SIZE, SuiteTooLarge, TestSuite};
use crate::text::format_count;
use crate::{StateId, Symbol};

/// The number of walks that are drawn to find one that satisfies the rules.
const MAX_ATTEMPTS: usize = 1000;
/// After this many walks have used all attempts, each further walk is drawn once.
const MAX_FAILED_WALKS: usize = 100;
/// A walk that reaches this length ends by a shortest path.
const MAX_WALK_LENGTH: usize = 100_000;
/// Without counts, the mean length of a walk is the number of states, within these bounds.
const MIN_MEAN_LENGTH: usize = 10;
const MAX_MEAN_LENGTH: usize = 100;

impl TestSuite<'_> {
    pub(super) fn add_random_walks(
        &mut self,
        walk_count: usize,
        seed: u64,
    ) -> Result<(), SuiteTooLarge> {
        if walk_count > MAX_SUITE_SIZE {
            return Err(SuiteTooLarge);
        }
        let paths = ShortestPaths::new(&self.model.machine);
        let mut random = Pcg64Mcg::seed_from_u64(seed);
        let mut failed_count = 0;
        for _ in 0..walk_count {
            let mut word = self.draw_walk(&paths, &mut random);
            for _ in 1..MAX_ATTEMPTS {
                if failed_count >= MAX_FAILED_WALKS || self.satisfies_rules(&word) {
                    break;
                }
                word = self.draw_walk(&paths, &mut random);
            }
            failed_count += usize::from(!self.satisfies_rules(&word));
            self.add_word(word)?;
        }
        if failed_count > 0 {
            self.warnings.push(format!(
                "few random walks satisfy the rules, so the suite has {} that a rule rejects",
                format_count(failed_count, "walk")
            ));
        }
        Ok(())
    }

    /// Draws a word that the machine accepts, if it accepts any.
    fn draw_walk(&self, paths: &ShortestPaths, random: &mut Pcg64Mcg) -> Vec<Symbol> {
        let machine = &self.model.machine;
        let support = self.model.support.as_ref();
        let mean_length = machine
            .state_count()
            .clamp(MIN_MEAN_LENGTH, MAX_MEAN_LENGTH);
        let (mut state, mut word) = (StateId::START, Vec::new());
        while word.len() < MAX_WALK_LENGTH {
            let counts = self.model.counts.as_ref().filter(|_| support.is_none());
            let counts = counts.filter(|counts| counts.count_visits(machine, state) > 0);
            let indices = machine.get_row_range(state);
            let is_live =
                |&index: &usize| paths.is_live[machine.transitions[index].target.as_index()];
            let mut choices: Vec<Option<usize>> = indices.filter(is_live).map(Some).collect();
            let choice = match counts {
                Some(counts) => {
                    choices.push(None);
                    let end_count = counts.end_counts[state.as_index()];
                    let get_weight = |choice: &Option<usize>| {
                        choice.map_or(end_count, |index| counts.transitions[index]) as f64
                    };
                    choices.choose_weighted(random, get_weight).ok()
                }
                None if random.random_range(0..=mean_length) == 0 => None,
                // Each input's probabilities sum to 1, so the inputs are equally likely.
                None if let Some(support) = support => {
                    let get_weight = |choice: &Option<usize>| {
                        choice.map_or(0.0, |index| support.probabilities[index])
                    };
                    choices.choose_weighted(random, get_weight).ok()
                }
                None => choices.choose(random),
            };
            let Some(&Some(index)) = choice else {
                break;
            };
            word.push(machine.transitions[index].input);
            state = machine.transitions[index].target;
        }
        word.extend(paths.build_completion(state));
        word
    }
}
