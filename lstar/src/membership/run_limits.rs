//! Enforces the limits of a run on word length, state count and time.

use std::time::Instant;

use super::MembershipOracle;
use crate::error::{Interrupt, QueryResult};
use crate::structures::observation_tree::Input;
use crate::{Config, Limits, StopReason};

/// The default limits of a recogniser, which end a run on a language that is not regular.
const DEFAULT_MAX_STATES: usize = 1000;
const DEFAULT_MAX_ACCESS_LENGTH: usize = 64;
const DEFAULT_MAX_QUERIES: u64 = 500_000;

#[derive(Default)]
pub(super) struct LimitState {
    limits: Limits,
    deadline: Option<Instant>,
    has_default_limits: bool,
    /// A longer access sequence stops the present learner, so that another can continue.
    handover_length: Option<usize>,
    /// The number of inputs that the length limit has removed from tests.
    pub(super) truncated_input_count: u64,
}

impl LimitState {
    pub(super) fn get_max_length(&self) -> usize {
        self.limits.max_length.unwrap_or(usize::MAX)
    }
}

impl MembershipOracle<'_> {
    /// Starts the clock of the limits in `config`. If `is_recogniser`, the default limits apply
    /// unless `config` has a budget, a state limit or a time limit.
    pub(crate) fn set_limits(&mut self, config: &Config, is_recogniser: bool) {
        let limits = config.limits;
        self.limit_state = LimitState {
            limits,
            deadline: limits
                .time_limit
                .and_then(|duration| Instant::now().checked_add(duration)),
            has_default_limits: is_recogniser
                && config.budget.is_none()
                && limits.max_states.is_none()
                && limits.time_limit.is_none(),
            ..LimitState::default()
        };
    }

    pub(crate) fn set_handover_length(&mut self, handover_length: Option<usize>) {
        self.limit_state.handover_length = handover_length;
    }

    pub(crate) fn is_within_length_limit(&self, length: usize) -> bool {
        length <= self.limit_state.get_max_length()
    }

    /// Stops the run if a learner needs a word of `length` inputs, and that exceeds the limit.
    pub(crate) fn check_length_limit(&self, length: usize) -> QueryResult<()> {
        let max_length = self.limit_state.get_max_length();
        if length > max_length {
            return Err(Interrupt::Stopped(StopReason::MaxLength(max_length)));
        }
        Ok(())
    }

    /// Whether the length limit has shortened a test.
    pub(crate) fn has_truncated_tests(&self) -> bool {
        self.limit_state.truncated_input_count > 0
    }

    /// Called before a learner that has `state_count` states adds one, with an access sequence of
    /// `access_length` inputs.
    pub(crate) fn check_state_limits(
        &self,
        state_count: usize,
        access_length: usize,
    ) -> QueryResult<()> {
        let limits = self.limit_state.limits;
        let has_default_limits = self.limit_state.has_default_limits;
        if let Some(max_states) = limits
            .max_states
            .or(has_default_limits.then_some(DEFAULT_MAX_STATES))
            && state_count >= max_states.max(1)
        {
            return Err(Interrupt::Stopped(StopReason::MaxStates(max_states)));
        }
        let default_length = has_default_limits.then_some(DEFAULT_MAX_ACCESS_LENGTH);
        if let Some(max_length) = self.limit_state.handover_length.or(default_length)
            && access_length > max_length
        {
            return Err(Interrupt::Stopped(StopReason::MaxAccessLength(max_length)));
        }
        self.check_run_limits()
    }

    pub(super) fn check_run_limits(&self) -> QueryResult<()> {
        let state = &self.limit_state;
        let query_count = self
            .cost
            .resets
            .saturating_sub(self.get_journalled_resets());
        let reason = if state
            .deadline
            .is_some_and(|deadline| Instant::now() >= deadline)
        {
            StopReason::TimeLimit
        } else if state.has_default_limits && query_count >= DEFAULT_MAX_QUERIES {
            StopReason::MaxQueries(DEFAULT_MAX_QUERIES)
        } else if self
            .budget
            .is_some_and(|budget| state.truncated_input_count / 64 > budget)
        {
            // All words within the length limit may be cached, so that the cost cannot grow.
            StopReason::MaxLength(state.get_max_length())
        } else {
            return Ok(());
        };
        Err(Interrupt::Stopped(reason))
    }

    /// Truncates `words` to the length limit. The removed inputs count as net cost, so that the
    /// stopping rule ends a run whose tests are all cached.
    pub(super) fn truncate_tests(&mut self, words: &mut [&[Input]]) -> QueryResult<()> {
        let Some(max_length) = self.limit_state.limits.max_length else {
            return Ok(());
        };
        for word in words.iter_mut().filter(|word| word.len() > max_length) {
            let removed_count = (word.len() - max_length) as u64;
            self.limit_state.truncated_input_count += removed_count;
            self.net_cost += removed_count;
            *word = &word[..max_length];
        }
        self.report_progress_and_check_limits()
    }
}
