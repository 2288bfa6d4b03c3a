//! Resolving output conflicts by repeating queries, voting, and correcting the observation tree.
//!
//! A system is assumed deterministic until its first conflict. Until then, only a counterexample
//! that is long or was expensive to find is repeated, once. After that, every query that could
//! change the hypothesis is repeated. Any other wrong output in the cache leads to an incorrect
//! hypothesis, whose refinement soon replays the word and so triggers a vote.

use hashbrown::{HashMap, HashSet};

use super::MembershipOracle;
use crate::Error;
use crate::error::{Interrupt, QueryResult};
use crate::structures::automaton::Automaton;
use crate::structures::observation_tree::{Input, Node, Output};
use crate::structures::query::{QueryRun, WordQuery};

/// A counterexample of at least this length is repeated. If its last output is wrong, the learner
/// adds up to one spurious state per input before any query replays that output.
const MIN_CONFIRMED_LENGTH: usize = 16;
/// A counterexample found after at least this net cost of testing is repeated, since a multiple of
/// that cost is added to the stopping threshold.
const MIN_CONFIRMED_SEARCH_COST: u64 = 300;

/// The number of votes by which an output must lead every other. A larger margin makes fewer wrong
/// decisions but repeats more queries.
const MIN_VOTE_MARGIN: usize = 3;
/// The maximum number of votes on one conflict. More tolerate more noise but delay the
/// nondeterminism error.
const MAX_VOTES: usize = 16;
/// The maximum number of corrections of one word's output before the system is reported as
/// nondeterministic.
const MAX_CORRECTIONS_PER_WORD: usize = 3;
/// The number of conflicts without a new run, above which the noise is assumed to be periodic.
const MAX_STALLED_CONFLICTS: usize = 4;
/// Noise is rare, so a repeat nearly always gives the correct output. The system is reported as
/// nondeterministic once this many repeats, and at least one in [`MIN_REPEATS_PER_OUTVOTED`], were
/// outvoted. Higher limits tolerate more noise but cost more queries.
const MAX_OUTVOTED_REPEATS: usize = 10;
const MIN_REPEATS_PER_OUTVOTED: usize = 6;

/// The number of shorter words tried before nondeterminism is reported, and the repeats of each.
/// More give a shorter word in the error but cost more queries.
const MAX_SHORTENING_ATTEMPTS: usize = 40;
const REPEATS_PER_SHORTENING_ATTEMPT: usize = 8;

/// A word, and two different outputs observed for its last input.
type OutputConflict = (Vec<Input>, [Output; 2]);

#[derive(Default)]
pub(super) struct ConflictTracker {
    /// The number of conflicts, including those in a resumed journal.
    pub(super) count: usize,
    /// The number of conflicts since a query last extended the observation tree.
    pub(super) stalled_count: usize,
    repeat_count: usize,
    outvoted_count: usize,
    corrections_by_word: HashMap<Vec<Input>, usize>,
    /// The counterexamples that have been repeated. One often persists for many rounds.
    confirmed_counterexamples: HashSet<Vec<Input>>,
    /// The shortest word whose repeats disagreed with each other, with two of its outputs.
    shortest_conflict: Option<OutputConflict>,
    /// The earliest node that has been corrected and not yet reported to the learner.
    first_corrected_node: Option<Node>,
}

impl ConflictTracker {
    fn record_conflict(&mut self, word: &[Input], outputs: [Output; 2]) {
        if self
            .shortest_conflict
            .as_ref()
            .is_none_or(|(shortest_word, _)| word.len() < shortest_word.len())
        {
            self.shortest_conflict = Some((word.to_vec(), outputs));
        }
    }
}

/// The outputs of one word with their vote counts, in descending order of count.
struct VoteCounts(Vec<(Output, usize)>);

impl VoteCounts {
    fn add_vote(&mut self, output: Output) {
        match self
            .0
            .iter_mut()
            .find(|(counted_output, _)| *counted_output == output)
        {
            Some((_, votes)) => *votes += 1,
            None => self.0.push((output, 1)),
        }
        self.0.sort_by_key(|&(_, votes)| std::cmp::Reverse(votes));
    }

    fn get_total(&self) -> usize {
        self.0.iter().map(|(_, votes)| votes).sum()
    }

    fn is_decided(&self) -> bool {
        self.0[0].1 >= self.0[1].1 + MIN_VOTE_MARGIN
    }
}

impl MembershipOracle<'_> {
    /// Like [`Self::test_words`], but confirms the counterexample, and resumes the tests if its
    /// output is outvoted. `search_start` is the net cost at which the search started.
    pub(crate) fn find_confirmed_counterexample(
        &mut self,
        words: &[Vec<Input>],
        hypothesis: &Automaton,
        search_start: u64,
    ) -> QueryResult<Option<Vec<Input>>> {
        let initial_node_count = self.tree.len();
        while let Some(word) = self.test_words(words, hypothesis)? {
            let conflict_count = self.conflicts.count;
            let search_cost = self.net_cost - search_start;
            self.confirm_counterexample(&word, search_cost, initial_node_count)?;
            if self.conflicts.count == conflict_count {
                return Ok(Some(word));
            }
        }
        Ok(None)
    }

    /// Repeats the counterexample `word` if it is long or its `search_cost` is high, unless it has
    /// been repeated before. Returns an interrupt if one of the first `node_count` nodes gets
    /// corrected.
    pub(crate) fn confirm_counterexample(
        &mut self,
        word: &[Input],
        search_cost: u64,
        node_count: usize,
    ) -> QueryResult<()> {
        if (word.len() < MIN_CONFIRMED_LENGTH && search_cost < MIN_CONFIRMED_SEARCH_COST)
            || self.resume_state.is_replaying()
            || self.conflicts.confirmed_counterexamples.contains(word)
        {
            return Ok(());
        }
        self.verify_cached_output(word)?;
        self.conflicts
            .confirmed_counterexamples
            .insert(word.to_vec());
        self.interrupt_if_corrected(node_count)
    }

    /// Repeats a counterexample if the system is noisy, and returns an interrupt if the cache gets
    /// corrected.
    pub(crate) fn confirm_if_noisy(&mut self, word: &[Input]) -> QueryResult<()> {
        if self.has_seen_conflict() {
            self.recheck_word(word)
        } else {
            Ok(())
        }
    }

    /// Repeats a cached word, and returns an interrupt if the cache gets corrected.
    pub(crate) fn recheck_word(&mut self, word: &[Input]) -> QueryResult<()> {
        self.verify_cached_output(word)?;
        self.interrupt_if_corrected(self.tree.len())
    }

    /// Whether a conflict has occurred, so that queries that affect the hypothesis are repeated.
    pub(super) fn has_seen_conflict(&self) -> bool {
        self.conflicts.count > 0 && !self.resume_state.is_replaying()
    }

    /// Repeats a cached word, and returns whether its outputs match the cache.
    pub(super) fn verify_cached_output(&mut self, word: &[Input]) -> QueryResult<bool> {
        loop {
            let cached_run = QueryRun::from_cached_word(word, &self.tree);
            if !cached_run.is_complete() {
                return Ok(false);
            }
            let repeated_run = self.repeat_run(&cached_run)?;
            if self.store_run(&repeated_run)? {
                return Ok(true);
            }
        }
    }

    /// Returns an interrupt if one of the first `node_count` nodes has been corrected, since the
    /// learner has used those.
    pub(super) fn interrupt_if_corrected(&mut self, node_count: usize) -> QueryResult<()> {
        match self.conflicts.first_corrected_node.take() {
            Some(node) if node.as_index() < node_count => Err(Interrupt::CacheCorrected),
            _ => Ok(()),
        }
    }

    /// Inserts `run` into the tree. If it contradicts the tree, resolves the conflict instead and
    /// returns `false`.
    pub(super) fn store_run(&mut self, run: &QueryRun) -> QueryResult<bool> {
        let Err(length) = self.tree.insert_run(&run.inputs, &run.outputs) else {
            return Ok(true);
        };
        // An interrupted vote keeps its counts. Restarting it would require several consecutive
        // repeats without noise, which a long word may never get.
        let mut pending_votes = vec![self.start_vote(&run.inputs[..length], run.outputs[length])];
        while let Some((cached_run, vote_counts)) = pending_votes.last_mut() {
            let is_prefix_corrected = QueryRun::from_cached_word(&cached_run.inputs, &self.tree)
                .outputs
                != cached_run.outputs;
            if !is_prefix_corrected
                && let Some(earlier_conflict) = self.resolve_by_vote(cached_run, vote_counts)?
            {
                pending_votes.push(
                    self.start_vote(&earlier_conflict.inputs, earlier_conflict.get_last_output()),
                );
            } else {
                pending_votes.pop();
                self.shift_phase_if_stalled(&run.inputs[..length])?;
            }
        }
        Ok(false)
    }

    /// Sends a prefix of `word`, whose length varies, after more than [`MAX_STALLED_CONFLICTS`]
    /// conflicts without a new run. Periodic noise could otherwise corrupt every retry at the same
    /// indices, which is a livelock.
    fn shift_phase_if_stalled(&mut self, word: &[Input]) -> QueryResult<()> {
        let stalled_count = self.conflicts.stalled_count;
        if stalled_count > MAX_STALLED_CONFLICTS {
            let prefix = &word[..stalled_count % (word.len() + 1)];
            self.send_uncached(QueryRun::default(), WordQuery(prefix))?;
        }
        Ok(())
    }

    /// Returns the cached run of `word`, and one vote each for its last output and for
    /// `conflicting_output`.
    fn start_vote(&mut self, word: &[Input], conflicting_output: Output) -> (QueryRun, VoteCounts) {
        self.conflicts.count += 1;
        self.conflicts.stalled_count += 1;
        let cached_run = QueryRun::from_cached_word(word, &self.tree);
        let vote_counts = VoteCounts(vec![
            (cached_run.get_last_output(), 1),
            (conflicting_output, 1),
        ]);
        (cached_run, vote_counts)
    }

    /// Adds to `vote_counts` until the last output of `cached_run` is decided. Returns early with a
    /// repeat that differs at an earlier input, since that conflict must be resolved first.
    fn resolve_by_vote(
        &mut self,
        cached_run: &QueryRun,
        vote_counts: &mut VoteCounts,
    ) -> QueryResult<Option<QueryRun>> {
        let word = &cached_run.inputs;
        while !vote_counts.is_decided() && vote_counts.get_total() < MAX_VOTES {
            let repeated_run = self.repeat_run(cached_run)?;
            if repeated_run.inputs.len() < word.len() {
                return Ok(Some(repeated_run));
            }
            vote_counts.add_vote(repeated_run.get_last_output());
        }
        let [(majority_output, votes), (minority_output, _)] = [vote_counts.0[0], vote_counts.0[1]];
        // One of the first two outputs is necessarily outvoted, so they are excluded from the noise
        // estimate.
        let outvoted_count = vote_counts.get_total() - votes - 1;
        let conflicts = &mut self.conflicts;
        conflicts.repeat_count += vote_counts.get_total() - 2;
        conflicts.outvoted_count += outvoted_count;
        let correction_count = conflicts
            .corrections_by_word
            .entry_ref(word.as_slice())
            .or_default();
        *correction_count += usize::from(majority_output != cached_run.get_last_output());
        let is_unresolvable =
            !vote_counts.is_decided() || *correction_count > MAX_CORRECTIONS_PER_WORD;
        if is_unresolvable || outvoted_count > 0 {
            conflicts.record_conflict(word, [majority_output, minority_output]);
        }
        let is_too_noisy = conflicts.outvoted_count
            >= MAX_OUTVOTED_REPEATS.max(conflicts.repeat_count / MIN_REPEATS_PER_OUTVOTED);
        if let Some(conflict) = conflicts
            .shortest_conflict
            .clone()
            .filter(|_| is_unresolvable || is_too_noisy)
        {
            let (word, outputs) = self.shorten_conflict(conflict)?;
            let (word, outputs) = (
                self.names.resolve_word(&word),
                outputs.map(|output| self.names.get_output_name(output)),
            );
            return Err(Error::Nondeterministic { word, outputs }.into());
        }
        if majority_output != cached_run.get_last_output() {
            let mut corrected_run = cached_run.clone();
            corrected_run.outputs[word.len()] = majority_output;
            self.apply_correction(&corrected_run)?;
        }
        Ok(None)
    }

    /// Deletes subsequences from a word with two outputs, as long as the result still has two
    /// outputs.
    fn shorten_conflict(&mut self, mut conflict: OutputConflict) -> QueryResult<OutputConflict> {
        let mut attempts = 0..MAX_SHORTENING_ATTEMPTS;
        'shorter: loop {
            let word = conflict.0.clone();
            let deletions = (1..word.len())
                .rev()
                .flat_map(|width| (0..word.len() - width).map(move |start| start..start + width));
            for (deletion, _) in deletions.zip(&mut attempts) {
                let shorter = [&word[..deletion.start], &word[deletion.end..]].concat();
                let first = self
                    .send_uncached(QueryRun::default(), WordQuery(&shorter))?
                    .get_last_output();
                for _ in 0..REPEATS_PER_SHORTENING_ATTEMPT {
                    let second = self
                        .send_uncached(QueryRun::default(), WordQuery(&shorter))?
                        .get_last_output();
                    if first != second {
                        conflict = (shorter, [first, second]);
                        continue 'shorter;
                    }
                }
            }
            return Ok(conflict);
        }
    }

    fn apply_correction(&mut self, corrected_run: &QueryRun) -> QueryResult<()> {
        let Some(node) = self.tree.find_node(Node::ROOT, &corrected_run.inputs) else {
            return Ok(());
        };
        self.tree
            .correct_output(node, corrected_run.get_last_output());
        self.conflicts.first_corrected_node = Some(
            self.conflicts
                .first_corrected_node
                .map_or(node, |earlier_node| earlier_node.min(node)),
        );
        if let Some(journal) = &self.journal {
            journal.append_correction(corrected_run, &self.names)?;
        }
        self.resume_state.correct_live_answer(corrected_run);
        self.record_journal_correction(node)
    }
}
