//! Resuming from a journal.
//!
//! Learning is deterministic, so a resumed run repeats the queries of the earlier run. The journal
//! supplies their outputs until a query is new. By then the learner, the testers and the stopping
//! rule have the same state as before, although none of that state was saved.
//!
//! The system may have changed since the journal was written, so a hypothesis that passes its tests
//! is then verified: the tests are repeated with only the answers of this run as their cache.

use hashbrown::HashSet;
use rand::SeedableRng;
use rand::seq::IteratorRandom;
use rand_pcg::Pcg64Mcg;

use super::MembershipOracle;
use super::vote::ConflictTracker;
use crate::error::{Interrupt, QueryResult};
use crate::journal::{JournalContents, JournalWriter};
use crate::structures::observation_tree::{Node, ObservationTree};
use crate::structures::query::{Query, QueryRun};
use crate::{Cost, Journal};

/// The approximate budget, in symbols and resets, for checking that a journal describes the current
/// system. A larger budget detects more changes but makes resuming cost more.
const SPOT_CHECK_BUDGET: u64 = 100;
/// The number of journalled words from which the spot-check selects. More give better coverage but
/// take longer to rank.
const SPOT_CHECK_CANDIDATE_COUNT: usize = 400;

/// Most observations of a run with fewer inputs come from its final tests, which say nothing about
/// the difficulty of the system. So the stopping rule counts this many of them as a cost of 1.
const INHERITED_NODES_PER_COST: usize = 16;

/// The state restored from a journal.
#[derive(Default)]
pub(super) struct ResumeState {
    /// The journal's observations, while they are being replayed.
    replay_tree: Option<ObservationTree>,
    /// The cost of the earlier runs.
    cost: Cost,
    /// That cost plus the cost of the spot-check.
    cost_after_replay: Cost,
    /// The number of initial nodes of the observation tree that came from the journal.
    journalled_node_count: usize,
    /// How many more of those nodes may be corrected before the cause is assumed to be a changed
    /// system rather than noise.
    remaining_corrections: usize,
    net_cost_after_replay: u64,
    /// The answers that the system has given since the replay ended. `None` without a replay.
    live_answers: Option<ObservationTree>,
    /// Whether tests use `live_answers` as their cache.
    is_verifying: bool,
    /// Whether [`MembershipOracle::start_verification`] has requested the repeated tests.
    has_repeated_tests: bool,
    /// The number of the journal's nodes that were recorded with fewer inputs.
    inherited_node_count: usize,
}

impl ResumeState {
    pub(super) fn is_replaying(&self) -> bool {
        self.replay_tree.is_some()
    }

    /// Applies the result of a vote, the last output of `truth`, to the live answers.
    pub(super) fn correct_live_answer(&mut self, truth: &QueryRun) {
        if let Some(tree) = &mut self.live_answers
            && let Some(node) = tree.find_node(Node::ROOT, &truth.inputs)
        {
            tree.correct_output(node, truth.get_last_output());
        }
    }
}

impl MembershipOracle<'_> {
    /// Starts journalling. The file's contents are reused if they pass validation; otherwise the
    /// file is rotated.
    pub(crate) fn open_journal(&mut self, journal: &Journal) -> QueryResult<()> {
        let (writer, contents) = JournalWriter::open(journal.get_path(), &self.names)?;
        self.journal = Some(writer);
        let Some(contents) = contents else {
            return Ok(());
        };
        if let Some(reason) = contents.find_reason_to_discard(journal) {
            return self.start_new_journal(reason);
        }
        // The spot-check is not journalled, since the journal may describe a different system.
        let writer = self.journal.take();
        let passed = self.run_spot_check(&contents);
        self.journal = writer;
        if !passed? {
            return self.start_new_journal("the system no longer gives the recorded outputs");
        }
        contents.report_resumption(journal.get_path(), self.observer);
        self.conflicts.count = contents.conflict_count;
        let mut cost_after_replay = std::mem::take(&mut self.cost);
        cost_after_replay += contents.cost;
        self.resume_state = ResumeState {
            replay_tree: Some(contents.tree),
            cost: contents.cost,
            cost_after_replay,
            remaining_corrections: 2 * contents.conflict_count,
            inherited_node_count: contents.inherited_node_count,
            ..ResumeState::default()
        };
        Ok(())
    }

    /// Stops journalling, and returns the writer so that the caller can close it.
    pub(crate) fn take_journal(&mut self) -> Option<JournalWriter> {
        self.end_replay();
        self.journal.take()
    }

    /// The total cost of the earlier runs.
    pub(crate) fn get_journalled_cost(&self) -> u64 {
        self.resume_state.cost.get_total()
    }

    pub(super) fn get_journalled_resets(&self) -> u64 {
        self.resume_state.cost.resets
    }

    /// Replaces the part of the total cost that earlier runs incurred.
    pub(super) fn set_journalled_cost(&mut self, cost: Cost) {
        let previous = std::mem::replace(&mut self.resume_state.cost, cost);
        self.cost.symbols = self.cost.symbols - previous.symbols + cost.symbols;
        self.cost.resets = self.cost.resets - previous.resets + cost.resets;
    }

    /// Stops answering tests from the journal, and returns the effort at which the replay ended.
    /// Returns `None` if no journal was replayed, or if verification has already started.
    pub(crate) fn start_verification(&mut self) -> Option<u64> {
        let resume_state = &mut self.resume_state;
        resume_state.live_answers.as_ref()?;
        resume_state.is_verifying = true;
        (!std::mem::replace(&mut resume_state.has_repeated_tests, true))
            .then_some(resume_state.net_cost_after_replay)
    }

    /// Runs `action` with the journalled cost added to the budget. A journal that has used up the
    /// budget must not prevent its own verification.
    pub(crate) fn exclude_journal_from_budget<T>(
        &mut self,
        action: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let budget = self.budget;
        self.budget = budget.map(|budget| budget.saturating_add(self.get_journalled_cost()));
        let result = action(self);
        self.budget = budget;
        result
    }

    /// Returns the answers that a test need not send to the system again.
    pub(crate) fn get_test_cache(&self) -> &ObservationTree {
        match &self.resume_state.live_answers {
            Some(tree) if self.resume_state.is_verifying => tree,
            _ => &self.tree,
        }
    }

    /// Adds an accepted run to the live answers, unless some of its outputs may be journalled ones.
    pub(super) fn record_live_run(&mut self, run: &QueryRun, is_test: bool) {
        if let Some(tree) = &mut self.resume_state.live_answers
            && (self.pool.observes_cached_prefix() || (is_test && self.resume_state.is_verifying))
        {
            let result = tree.insert_run(&run.inputs, &run.outputs);
            debug_assert!(result.is_ok(), "the live answers are a subset of the tree");
        }
    }

    /// Resolves queries from the journal, and leaves in `pending` those that it does not contain.
    pub(super) fn replay_queries<Q: Query>(&mut self, pending: &mut Vec<&Q>) -> QueryResult<()> {
        let Some(journal_tree) = &self.resume_state.replay_tree else {
            return Ok(());
        };
        // All queries are planned before any is stored, as in the earlier run.
        let mut runs = Vec::new();
        pending.retain(|&query| {
            let cached_run =
                QueryRun::replay_from_cache(&mut query.clone(), &self.tree, &self.tree);
            let mut run = QueryRun::replay_from_cache(&mut query.clone(), &self.tree, journal_tree);
            let is_new = !run.is_complete();
            if !is_new && !cached_run.is_complete() {
                run.cost = self.pool.compute_query_cost(&cached_run, run.inputs.len());
                runs.push(run);
            }
            is_new
        });
        if !runs.is_empty() {
            self.report_progress_and_check_limits()?;
        }
        for run in runs {
            self.store_run(&run)?;
            self.record_run(&run);
            self.cost += run.cost;
        }
        if !pending.is_empty() {
            self.end_replay();
        }
        Ok(())
    }

    /// Merges the journal's remaining observations into the observation tree.
    pub(crate) fn end_replay(&mut self) {
        let Some(journal_tree) = self.resume_state.replay_tree.take() else {
            return;
        };
        let unused_count = journal_tree.len().saturating_sub(self.tree.len());
        let inherited_count = self.resume_state.inherited_node_count.min(unused_count);
        self.net_cost +=
            (unused_count - inherited_count + inherited_count / INHERITED_NODES_PER_COST) as u64;
        // After an input is added the hypothesis changes, so all its tests are still to come. If none
        // of them uses the journal, none has to be repeated.
        self.resume_state.is_verifying = self.resume_state.inherited_node_count > 0;
        self.tree.merge_from(&journal_tree);
        self.resume_state.journalled_node_count = self.tree.len();
        self.resume_state.net_cost_after_replay = self.net_cost;
        self.resume_state.live_answers = Some(ObservationTree::new());
        self.cost = self.resume_state.cost_after_replay;
        self.cost_at_last_change = self.cost_at_last_change.min(self.cost.get_total());
    }

    /// Records that the output at `node` was corrected. If too many journalled outputs are
    /// corrected, the system has changed in a way that the spot-check missed, and all of them are
    /// discarded.
    pub(super) fn record_journal_correction(&mut self, node: Node) -> QueryResult<()> {
        if node.as_index() >= self.resume_state.journalled_node_count {
            return Ok(());
        }
        if self.resume_state.remaining_corrections > 0 {
            self.resume_state.remaining_corrections -= 1;
            return Ok(());
        }
        self.set_journalled_cost(Cost::default());
        (self.tree, self.resume_state, self.conflicts) = (
            ObservationTree::new(),
            ResumeState::default(),
            ConflictTracker::default(),
        );
        self.start_new_journal("the system has changed since it was written")?;
        Err(Interrupt::JournalOutdated)
    }

    pub(super) fn start_new_journal(&mut self, reason: &str) -> QueryResult<()> {
        let Some(journal) = &mut self.journal else {
            return Ok(());
        };
        Ok(journal.rotate_and_report(&self.names, reason, self.observer)?)
    }

    /// Whether the system reproduces a small, diverse sample of the journal's outputs.
    fn run_spot_check(&mut self, contents: &JournalContents) -> QueryResult<bool> {
        if let Some(model) = &self.exact_model {
            // No tests follow an exact equivalence query, so every answer is compared here.
            return Ok(model.find_contradiction(&contents.tree).is_none());
        }
        let mut candidates = sample_runs(&contents.tree);
        let mut covered_steps = HashSet::new();
        // A journal with recorded conflicts may contain a wrong output, so one mismatch is allowed.
        let mut allowed_mismatches = usize::from(contents.conflict_count > 0);
        let collect_steps = |run: &QueryRun| -> HashSet<_> {
            let outputs = run.outputs.windows(2).map(|pair| (pair[0], pair[1]));
            run.inputs.iter().copied().zip(outputs).collect()
        };
        while self.cost.get_total() < SPOT_CHECK_BUDGET {
            let novelty_score = |run: &QueryRun| {
                1000 * collect_steps(run).difference(&covered_steps).count()
                    / (run.outputs.len() + 4)
            };
            let best = (0..candidates.len()).max_by_key(|&index| novelty_score(&candidates[index]));
            let Some(mut run) = best.map(|index| candidates.swap_remove(index)) else {
                break;
            };
            run.truncate((SPOT_CHECK_BUDGET - self.cost.get_total() - 1) as usize);
            covered_steps.extend(collect_steps(&run));
            if self.repeat_run(&run)?.outputs != run.outputs
                && self.repeat_run(&run)?.outputs != run.outputs
            {
                let Some(remaining) = allowed_mismatches.checked_sub(1) else {
                    return Ok(false);
                };
                allowed_mismatches = remaining;
            }
        }
        Ok(true)
    }
}

/// Samples distinct runs from the root to a leaf. The seed is the tree size, so a journal that has
/// grown gives a different sample.
fn sample_runs(tree: &ObservationTree) -> Vec<QueryRun> {
    let mut rng = Pcg64Mcg::seed_from_u64(tree.len() as u64);
    let mut sample_path = || {
        let child = |node| tree.iter_children(node).choose(&mut rng);
        let (mut child, mut node, mut word) = (child, Node::ROOT, Vec::new());
        while let Some((input, next)) =
            child(node).filter(|_| word.len() < SPOT_CHECK_BUDGET as usize)
        {
            word.push(input);
            node = next;
        }
        word
    };
    let mut words: Vec<_> = (0..SPOT_CHECK_CANDIDATE_COUNT)
        .map(|_| sample_path())
        .collect();
    words.sort_unstable();
    words.dedup();
    words
        .iter()
        .map(|word| QueryRun::from_cached_word(word, tree))
        .filter(QueryRun::is_complete)
        .collect()
}
