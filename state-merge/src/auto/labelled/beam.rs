//! Beam search over promotions and merges, for samples too sparse for a greedy learner.
//!
//! A hypothesis is scored by the evidence of its merges and the prior of its decisions. Beam
//! entries are only lists of decisions: a worker moves between two entries by rolling back to their
//! common ancestor, so that one tree serves all entries and stays in cache.

use std::cmp::Reverse;

use super::candidate::Candidate;
use super::parameters::{BLUES_PER_JOIN, ENTRIES_PER_JOB, PRUNING_MARGIN_NATS};
use super::prior::SizePrior;
use crate::engine::{
    Checkpoint, Decision, Hypothesis, ROOT, Worker, compute_worker_count, distribute_jobs,
};
use crate::scores::Likelihood;

/// The latest decision of a hypothesis, and the index of its parent in the previous level.
#[derive(Clone, Copy)]
struct BeamStep {
    parent: u32,
    decision: Decision,
}

/// A hypothesis in the beam.
#[derive(Clone, Copy)]
struct BeamEntry {
    step: BeamStep,
    red_count: u32,
    /// The evidence before the newest decision.
    evidence: f32,
    /// The log prior plus all the evidence, of which the newest decision's may be an estimate.
    score: f32,
}

/// A worker, and the path of entries that leads to its hypothesis.
#[derive(Clone)]
struct BeamWorker {
    worker: Worker,
    path: Vec<(u32, Checkpoint)>,
}

impl BeamWorker {
    /// Moves to the entry at `entry_index` in the last level of `history`.
    fn move_to_entry(&mut self, history: &[Vec<BeamStep>], mut entry_index: u32) {
        let Self {
            worker: Worker { hypothesis, .. },
            path,
        } = self;
        let mut depth = history.len();
        let mut missing = Vec::new();
        while depth > 0
            && path
                .get(depth - 1)
                .is_none_or(|&(path_index, _)| path_index != entry_index)
        {
            depth -= 1;
            let step = history[depth][entry_index as usize];
            missing.push((entry_index, step.decision));
            entry_index = step.parent;
        }
        if let Some(&(_, checkpoint)) = path.get(depth) {
            hypothesis.roll_back(checkpoint);
            path.truncate(depth);
        }
        for (entry_index, decision) in missing.into_iter().rev() {
            path.push((entry_index, hypothesis.create_checkpoint()));
            hypothesis.apply_decision(decision);
        }
    }
}

pub(super) struct Beam<'a, M> {
    model: &'a M,
    prior: SizePrior,
    width: usize,
    /// The steps of the entries of every earlier level.
    history: Vec<Vec<BeamStep>>,
    entries: Vec<BeamEntry>,
    workers: Vec<BeamWorker>,
    /// The best candidate with no blue state left to decide.
    pub(super) best_complete: Option<Candidate>,
}

/// The successors of some entries of one level.
#[derive(Default)]
struct Expansion {
    entries: Vec<BeamEntry>,
    complete_candidates: Vec<Candidate>,
    /// The work, in joins. It excludes moves between entries, which depend on thread scheduling.
    work: u64,
}

impl<'a, M: Likelihood> Beam<'a, M> {
    pub(super) fn new(tree: &Hypothesis, model: &'a M, prior: SizePrior, width: usize) -> Self {
        let beam_worker = BeamWorker {
            worker: Worker::new(tree.clone()),
            path: Vec::new(),
        };
        let mut workers = vec![
            beam_worker;
            compute_worker_count(tree.len()).min(width.div_ceil(ENTRIES_PER_JOB))
        ];
        let mut expansion = Expansion::default();
        expansion.add_successors(&mut workers[0].worker, model, 0, 0.0);
        let (history, entries) = (Vec::new(), Vec::new());
        let mut beam = Self {
            model,
            prior,
            width,
            history,
            entries,
            workers,
            best_complete: None,
        };
        beam.select_entries(vec![expansion]);
        beam
    }

    /// Returns the number of red states in the highest-scoring entry, or `None` if the beam is
    /// empty.
    pub(super) fn get_best_red_count(&self) -> Option<usize> {
        self.find_best_entry()
            .map(|best_entry| best_entry.red_count as usize)
    }

    fn find_best_entry(&self) -> Option<&BeamEntry> {
        self.entries
            .iter()
            .max_by(|a, b| a.score.total_cmp(&b.score))
    }

    /// Returns a worker at the highest-scoring entry, without its latest decision, which may be
    /// invalid.
    pub(super) fn into_best_worker(mut self) -> Worker {
        let mut beam_worker = self.workers.swap_remove(0);
        if let Some(best_entry) = self.find_best_entry() {
            beam_worker.move_to_entry(&self.history, best_entry.step.parent);
        }
        beam_worker.worker
    }

    /// Extends every entry by one decision, and returns the work done.
    pub(super) fn expand_level(&mut self, should_stop: impl Fn() -> bool + Sync) -> u64 {
        let chunks = self.entries.chunks(ENTRIES_PER_JOB);
        let mut expansions: Vec<Expansion> = chunks.clone().map(|_| Expansion::default()).collect();
        let worker_count = self.workers.len().min(expansions.len());
        let jobs = chunks
            .zip(&mut expansions)
            .zip((0..).step_by(ENTRIES_PER_JOB));
        distribute_jobs(
            &mut self.workers[..worker_count],
            jobs,
            |beam_worker, ((entries, expansion), first_index)| {
                for (entry_index, entry) in
                    (first_index..).zip(entries).take_while(|_| !should_stop())
                {
                    beam_worker.move_to_entry(&self.history, entry.step.parent);
                    expansion.expand_entry(beam_worker, self.model, entry_index, entry);
                }
            },
        );
        self.history
            .push(self.entries.iter().map(|entry| entry.step).collect());
        let work = expansions.iter().map(|expansion| expansion.work).sum();
        self.select_entries(expansions);
        work
    }

    /// Keeps the highest-scoring new entries in their original order, in which siblings are
    /// adjacent.
    fn select_entries(&mut self, expansions: Vec<Expansion>) {
        self.entries.clear();
        for expansion in expansions {
            self.entries.extend(expansion.entries);
            for candidate in &expansion.complete_candidates {
                self.best_complete
                    .get_or_insert_with(|| candidate.clone())
                    .replace_if_better(candidate);
            }
        }
        let decision_count = self.history.len() + 1;
        let mut priors = vec![None; decision_count + 2];
        for entry in &mut self.entries {
            let red_count = entry.red_count as usize;
            entry.score += *priors[red_count].get_or_insert_with(|| {
                self.prior
                    .compute_log_probability(red_count, decision_count) as f32
            });
        }
        let mut scores: Vec<f32> = self.entries.iter().map(|entry| entry.score).collect();
        let mut min_score = scores.iter().copied().fold(f32::MIN, f32::max) - PRUNING_MARGIN_NATS;
        if scores.len() > self.width {
            min_score = min_score.max(
                *scores
                    .select_nth_unstable_by(self.width - 1, |a, b| b.total_cmp(a))
                    .1,
            );
        }
        let mut remaining_slots =
            self.width - scores.iter().filter(|&&score| score > min_score).count();
        self.entries.retain(|entry| {
            let is_kept_tie = entry.score == min_score && remaining_slots > 0;
            remaining_slots -= usize::from(is_kept_tie);
            is_kept_tie || entry.score > min_score
        });
    }
}

impl Expansion {
    /// Applies the latest decision of `entry` and adds its successors. `beam_worker` must be at the
    /// entry's parent.
    fn expand_entry<M: Likelihood>(
        &mut self,
        beam_worker: &mut BeamWorker,
        model: &M,
        entry_index: u32,
        entry: &BeamEntry,
    ) {
        let initial_work = beam_worker.worker.get_work();
        let hypothesis = &mut beam_worker.worker.hypothesis;
        let checkpoint = hypothesis.create_checkpoint();
        let gain = match entry.step.decision {
            Decision::Promote { blue } => {
                hypothesis.promote_state(blue);
                Ok(0.0)
            }
            Decision::Merge { blue, red } => hypothesis.merge_if_valid(red, blue, model, &mut ()),
        };
        if let Ok(gain) = gain {
            beam_worker.path.push((entry_index, checkpoint));
            self.add_successors(
                &mut beam_worker.worker,
                model,
                entry_index,
                entry.evidence + gain as f32,
            );
        }
        self.work += beam_worker.worker.get_work() - initial_work + u64::from(entry.red_count);
    }

    /// Adds an entry for each decision on the most frequently visited blue state. Choosing the
    /// state with the largest margin instead performs worse, because it favours entries whose
    /// margin is large by chance.
    fn add_successors<M: Likelihood>(
        &mut self,
        worker: &mut Worker,
        model: &M,
        parent: u32,
        evidence: f32,
    ) {
        let hypothesis = &worker.hypothesis;
        let mut most_frequent = (0, Reverse(ROOT));
        let mut blue_count = 0;
        hypothesis.for_each_blue(|blue| {
            most_frequent = most_frequent.max((hypothesis.get_edge_count(blue), Reverse(blue)));
            blue_count += 1;
        });
        self.work += blue_count / BLUES_PER_JOIN;
        let (1.., Reverse(blue)) = most_frequent else {
            self.complete_candidates
                .push(Candidate::new(hypothesis, model));
            return;
        };
        let red_count = hypothesis.get_red_states().len() as u32;
        let mut add_entry = |decision, red_count, gain: f64| {
            let score = evidence + gain as f32;
            self.entries.push(BeamEntry {
                step: BeamStep { parent, decision },
                red_count,
                evidence,
                score,
            });
        };
        add_entry(Decision::Promote { blue }, red_count + 1, 0.0);
        model.for_each_merge(worker, blue, |red, gain| {
            add_entry(Decision::Merge { blue, red }, red_count, gain)
        });
    }
}
