//! The transition cover of a machine, and tests of its rules.

use super::paths::ShortestPaths;
use super::{SuiteTooLarge, TestSuite};
use crate::analysis::trace_search::{Monitor, SearchLimitExceeded, TraceSearch};
use crate::text::format_count;
use crate::{Kind, Machine, Model, StateId, Symbol};

/// The number of events by which a trace that satisfies the rules may be longer than a shortest
/// trace of the machine alone.
const MAX_DETOUR_LENGTH: usize = 40;
/// No search is started after this many have reached their size limit.
const MAX_ABORTED_SEARCHES: usize = 3;

/// Selects the traces that take one transition. It tracks the machine's state until then.
struct TransitionMonitor<'m> {
    machine: &'m Machine,
    source: StateId,
    input: Symbol,
}

impl TransitionMonitor<'_> {
    const TAKEN_STATE: i32 = -1;
}

impl Monitor for TransitionMonitor<'_> {
    fn get_successor(&self, state: i32, input: Symbol) -> i32 {
        let source = u32::try_from(state).ok().map(StateId);
        let source = source.filter(|&source| (source, input) != (self.source, self.input));
        let step = source.and_then(|source| self.machine.get_transition(source, input));
        step.map_or(Self::TAKEN_STATE, |step| step.target.0 as i32)
    }

    fn is_goal(&self, state: i32) -> bool {
        state == Self::TAKEN_STATE
    }
}

/// Searches for shortest traces, until too many searches have been aborted.
#[derive(Default)]
struct BoundedSearch {
    aborted_count: usize,
}

impl BoundedSearch {
    fn find_trace(
        &mut self,
        model: &Model,
        monitor: &impl Monitor,
        base_length: usize,
    ) -> Option<Vec<Symbol>> {
        if self.aborted_count >= MAX_ABORTED_SEARCHES {
            return None;
        }
        let result =
            TraceSearch::new(model).find_shortest_trace(monitor, base_length + MAX_DETOUR_LENGTH);
        result.unwrap_or_else(|SearchLimitExceeded| {
            self.aborted_count += 1;
            None
        })
    }
}

impl TestSuite<'_> {
    /// Adds a word for each transition. For a DFA that word is an accepted trace where one exists,
    /// and rejected words are added for non-accepting states, missing transitions and rules.
    pub(super) fn add_transition_cover(&mut self) -> Result<(), SuiteTooLarge> {
        let model = self.model;
        let machine = &model.machine;
        let paths = ShortestPaths::new(machine);
        let mut search = BoundedSearch::default();
        let (mut uncovered_count, mut max_length) = (0, 0);
        for source in machine.iter_states() {
            let access = paths.build_access_sequence(source);
            for step in machine.get_row(source) {
                let mut word = [
                    &access[..],
                    &[step.input],
                    &paths.build_completion(step.target),
                ]
                .concat();
                max_length = max_length.max(word.len());
                if paths.is_live[step.target.as_index()] && !self.satisfies_rules(&word) {
                    let monitor = TransitionMonitor {
                        machine,
                        source,
                        input: step.input,
                    };
                    match search.find_trace(model, &monitor, word.len()) {
                        Some(trace) => word = trace,
                        None => uncovered_count += 1,
                    }
                }
                self.add_word(word)?;
            }
            if machine.kind == Kind::Dfa && paths.is_live[source.as_index()] {
                // With the completion, a system that ignores the input accepts the word.
                let completion = paths.build_completion(source);
                for input in machine.inputs.iter_symbols() {
                    if machine.get_transition(source, input).is_none() {
                        self.add_word([&access[..], &[input], &completion].concat())?;
                    }
                }
            }
            self.add_word(access)?;
        }
        if uncovered_count > 0 {
            self.warnings.push(format!(
                "no trace that satisfies the rules was found for {}, which only rejected traces cover",
                format_count(uncovered_count, "transition")
            ));
        }
        self.add_rule_violations(max_length)
    }

    /// Adds, for each rule that the machine does not imply, a trace that only the rules reject.
    fn add_rule_violations(&mut self, base_length: usize) -> Result<(), SuiteTooLarge> {
        if self.monitors.is_empty() {
            return Ok(());
        }
        let without_rules = Model::from_canonical(self.model.machine.clone());
        let mut search = BoundedSearch::default();
        for monitor in self.monitors.clone() {
            if let Some(trace) = search.find_trace(&without_rules, &monitor, base_length) {
                self.add_word(trace)?;
            }
        }
        Ok(())
    }
}
