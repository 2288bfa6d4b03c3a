//! The work or time budget of a search.

use std::time::{Duration, Instant};

use automata_core::{Observer, Progress};

use super::parameters::{
    DEFAULT_CHAIN_COUNT, FULL_BUDGET_MIN_NODES, MAX_BUDGET_OVERRUN, MAX_WORK, MIN_DISCOUNTED_WORK,
};

/// A work or time budget, and the observer that can cancel the search.
pub(super) struct SearchBudget<'a> {
    pub(super) observer: &'a mut dyn Observer,
    /// The start time and the time limit.
    timer: Option<(Instant, Duration)>,
    work_limit: u64,
    /// The factor by which `work_limit` and `MAX_BUDGET_OVERRUN` are discounted.
    discount_factor: f64,
    work_done: u64,
    candidate_count: u64,
}

impl<'a> SearchBudget<'a> {
    pub(super) fn new(
        observer: &'a mut dyn Observer,
        node_count: usize,
        time_limit: Option<Duration>,
    ) -> Self {
        let work_limit =
            (MAX_WORK as f64 * (node_count as f64 / FULL_BUDGET_MIN_NODES).min(1.0).powi(3)) as u64;
        let timer = time_limit.map(|time_limit| (Instant::now(), time_limit));
        Self {
            observer,
            timer,
            work_limit,
            discount_factor: 1.0,
            work_done: 0,
            candidate_count: 0,
        }
    }

    pub(super) fn get_chain_count(&self) -> usize {
        if self.has_time_limit() {
            rayon::current_num_threads().max(DEFAULT_CHAIN_COUNT)
        } else {
            DEFAULT_CHAIN_COUNT
        }
    }

    /// Whether the search was cancelled or reached its time limit, and must stop immediately.
    pub(super) fn should_stop(&self) -> bool {
        self.observer.is_cancelled()
            || self
                .timer
                .is_some_and(|(start, time_limit)| start.elapsed() >= time_limit)
    }

    pub(super) fn has_time_limit(&self) -> bool {
        self.timer.is_some()
    }

    /// Multiplies the work limit by `factor`, unless it was reduced for a small tree.
    pub(super) fn scale_work_limit(&mut self, factor: u64) {
        if self.work_limit == MAX_WORK {
            self.work_limit *= factor;
        }
    }

    /// Multiplies the work limit by `factor`, which is at most 1, down to `MIN_DISCOUNTED_WORK`.
    pub(super) fn set_discount_factor(&mut self, factor: f64) {
        self.discount_factor = factor;
    }

    fn discount_work(&self, work: u64) -> u64 {
        work.min(MIN_DISCOUNTED_WORK.max((work as f64 * self.discount_factor) as u64))
    }

    /// Whether the work exceeds the limit by `MAX_BUDGET_OVERRUN`, so that even a nearly complete
    /// beam must be aborted.
    pub(super) fn is_overrun_exceeded(&self) -> bool {
        !self.has_time_limit()
            && self.work_done > self.discount_work(self.work_limit + MAX_BUDGET_OVERRUN)
    }

    pub(super) fn get_work_done(&self) -> u64 {
        self.work_done
    }

    /// Returns the remaining work, in joins. Under a time limit, it is extrapolated from the rate
    /// so far.
    pub(super) fn estimate_remaining_work(&self) -> u64 {
        match self.timer {
            _ if self.should_stop() => 0,
            Some((start, time_limit)) => {
                (self.work_done.max(1) as f64
                    * (time_limit.div_duration_f64(start.elapsed()) - 1.0)) as u64
            }
            None => self
                .discount_work(self.work_limit)
                .saturating_sub(self.work_done),
        }
    }

    pub(super) fn record_work(&mut self, work: u64, candidate_count: u64, best_states: usize) {
        self.work_done += work;
        self.candidate_count += candidate_count;
        self.observer.on_progress(Progress::Searching {
            candidate_count: self.candidate_count,
            best_state_count: best_states,
        });
    }
}
