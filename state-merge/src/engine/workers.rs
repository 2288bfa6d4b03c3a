//! Per-thread hypothesis copies, and the distribution of jobs over them.

use std::sync::Mutex;

use super::hypothesis::Hypothesis;
use super::prefilter::MergePrefilter;

/// The maximum total size of all hypothesis copies, in states. It trades parallelism for memory.
const MAX_COPIED_STATES: usize = 1 << 24;

/// A per-thread copy of the hypothesis for trial merges, so that shared data stays read-only.
#[derive(Clone)]
pub(crate) struct Worker {
    pub(crate) hypothesis: Hypothesis,
    pub(crate) prefilter: MergePrefilter,
}

impl Worker {
    pub(crate) fn new(hypothesis: Hypothesis) -> Self {
        Self {
            hypothesis,
            prefilter: MergePrefilter::default(),
        }
    }

    /// Returns the work done so far, in joins: a hardware-independent measure of running time.
    pub(crate) fn get_work(&self) -> u64 {
        self.hypothesis.work + self.prefilter.work
    }
}

/// Returns the number of workers to use for a prefix tree of `state_count` states.
pub(crate) fn compute_worker_count(state_count: usize) -> usize {
    rayon::current_num_threads()
        .min(MAX_COPIED_STATES / state_count.max(1))
        .max(1)
}

/// Runs each job on the next idle worker. The first worker runs on the calling thread.
pub(crate) fn distribute_jobs<W: Send, J>(
    workers: &mut [W],
    jobs: impl Iterator<Item = J> + Send,
    run_job: impl Fn(&mut W, J) + Sync,
) {
    let jobs = Mutex::new(jobs);
    let take_next_job = || jobs.lock().ok()?.next();
    let run_jobs = |worker: &mut W| {
        while let Some(job) = take_next_job() {
            run_job(worker, job);
        }
    };
    match workers {
        [] => {}
        [only] => run_jobs(only),
        [first, others @ ..] => rayon::in_place_scope(|scope| {
            for worker in others {
                scope.spawn(|_| run_jobs(worker));
            }
            run_jobs(first);
        }),
    }
}
