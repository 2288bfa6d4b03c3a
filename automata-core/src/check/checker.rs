//! Running a trace through a model's machine and rules.

use std::time::Duration;

use hashbrown::HashMap;

use super::rule_index::{RuleIndex, RuleStates};
use crate::timing::TransitionTiming;
use crate::{Kind, Model, Names, StateId, Symbol, Trace, Transition};

/// Why a trace fails. Its symbols belong to the trace's [`Names`], not to the machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Cause {
    /// The event is not in the model's input alphabet.
    UnknownEvent(Symbol),
    /// The machine does not allow the event in this state.
    DisallowedEvent(StateId, Symbol),
    /// The trace records a different output than the machine produces.
    OutputMismatch {
        /// The state before the step.
        state: StateId,
        /// The step's input, or `None` for the start output of a Moore machine.
        event: Option<Symbol>,
        /// The output that the trace records.
        observed: Symbol,
    },
    /// The rule at this index in [`Model::rules`] is violated, and no continuation can satisfy it.
    ViolatedRule(usize),
    /// The trace ends in a non-accepting state.
    NonAcceptingEnd(StateId),
    /// The trace ends while the rule at this index still requires an event.
    PendingRule(usize),
    /// The event in this state took longer than the limit in [`Model::timing`].
    SlowStep(StateId, Symbol),
}

/// The first point at which a trace fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Failure {
    /// The number of events consumed before the failure.
    pub position: usize,
    /// The cause of the failure.
    pub cause: Cause,
}

/// The state of a partially checked trace.
#[derive(Clone, Debug)]
pub(super) struct Run {
    pub(super) state: StateId,
    pub(super) rule_states: RuleStates,
}

/// An event's symbols in the machine's input alphabet and in the rule index.
#[derive(Clone, Copy)]
struct EventSymbols {
    input: Option<Symbol>,
    rule_event: Option<Symbol>,
}

/// Checks traces whose symbols all belong to one [`Names`], which may grow between calls.
pub struct Checker<'m> {
    pub(super) model: &'m Model,
    pub(super) is_live: Vec<bool>,
    pub(super) rule_index: RuleIndex,
    events: Vec<EventSymbols>,
    outputs: Vec<Option<Symbol>>,
    reachability_cache: HashMap<(StateId, Symbol), bool>,
    /// Reused between traces to avoid one allocation per trace.
    reusable_run: Option<Run>,
}

impl<'m> Checker<'m> {
    /// A checker for `model`.
    pub fn new(model: &'m Model) -> Checker<'m> {
        Checker {
            model,
            is_live: model.machine.compute_live_states(),
            rule_index: RuleIndex::new(&model.rules),
            events: Vec::new(),
            outputs: Vec::new(),
            reachability_cache: HashMap::new(),
            reusable_run: None,
        }
    }

    /// Returns the first failure of `trace`, ignoring its label, or `None` if the model accepts it.
    /// If the trace has durations and the model has limits for them, a slow step is a failure.
    pub fn check(&mut self, names: &Names, trace: &Trace<'_>) -> Option<Failure> {
        self.sync_names(names);
        let mut run = self.reusable_run.take().unwrap_or_else(|| self.start_run());
        let failure = self.run_trace(&mut run, trace).err();
        run.state = StateId::START;
        run.rule_states.clear();
        self.reusable_run = Some(run);
        failure
    }

    /// Whether later events could resolve `cause`, in which case the trace is only unfinished.
    pub fn is_unfinished(&self, cause: Cause) -> bool {
        match cause {
            Cause::NonAcceptingEnd(state) => self.is_live[state.as_index()],
            Cause::PendingRule(_) => true,
            _ => false,
        }
    }

    pub(super) fn start_run(&self) -> Run {
        Run {
            state: StateId::START,
            rule_states: self.rule_index.create_rule_states(),
        }
    }

    #[inline]
    pub(super) fn sync_names(&mut self, names: &Names) {
        let machine = &self.model.machine;
        for event in self.events.len()..names.events.len() {
            let name = names.events.get_name(Symbol(event as u32));
            self.events.push(EventSymbols {
                input: machine.get_inputs().get_symbol(name),
                rule_event: self.rule_index.events.get_symbol(name),
            });
        }
        for output in self.outputs.len()..names.outputs.len() {
            let name = names.outputs.get_name(Symbol(output as u32));
            self.outputs.push(machine.get_outputs().get_symbol(name));
        }
    }

    fn run_trace(&mut self, run: &mut Run, trace: &Trace<'_>) -> Result<(), Failure> {
        let machine = &self.model.machine;
        let mut outputs = trace.outputs;
        if machine.get_kind() == Kind::Dfa {
            outputs = &[];
        }
        let failure_at = |position: usize| move |cause: Cause| Failure { position, cause };
        if outputs.len() > trace.events.len() {
            if let Some(expected) = machine.get_state_output(run.state) {
                self.compare_output(run.state, None, outputs[0], expected)
                    .map_err(failure_at(0))?;
            }
            outputs = &outputs[1..];
        }
        for (position, &event) in trace.events.iter().enumerate() {
            let source_state = run.state;
            let transition = self.apply_event(run, event).map_err(failure_at(position))?;
            if let Some(duration) = trace.get_duration(position) {
                self.check_duration(source_state, event, duration)
                    .map_err(failure_at(position))?;
            }
            if let Some(&observed) = outputs.get(position) {
                self.compare_output(source_state, Some(event), observed, transition.output)
                    .map_err(failure_at(position))?;
            }
        }
        self.finish_run(run).map_err(failure_at(trace.events.len()))
    }

    /// Compares the `duration` of the step from `state` on `event` with its limit.
    pub(super) fn check_duration(
        &self,
        state: StateId,
        event: Symbol,
        duration: Duration,
    ) -> Result<(), Cause> {
        let limit = self
            .find_timing(state, event)
            .and_then(|timing| timing.limit);
        if limit.is_some_and(|limit| duration > limit) {
            return Err(Cause::SlowStep(state, event));
        }
        Ok(())
    }

    pub(super) fn find_timing(&self, state: StateId, event: Symbol) -> Option<&TransitionTiming> {
        let input = self.events.get(event.as_index())?.input?;
        let index = self.model.machine.find_transition_index(state, input)?;
        self.model.timing.as_ref()?.transitions.get(index)
    }

    fn compare_output(
        &self,
        state: StateId,
        event: Option<Symbol>,
        observed: Symbol,
        expected: Symbol,
    ) -> Result<(), Cause> {
        if self.outputs[observed.as_index()] == Some(expected) {
            return Ok(());
        }
        Err(Cause::OutputMismatch {
            state,
            event,
            observed,
        })
    }

    #[inline]
    pub(super) fn apply_event(&self, run: &mut Run, event: Symbol) -> Result<Transition, Cause> {
        let symbols = self.events[event.as_index()];
        let input = match symbols.input {
            Some(input) => input,
            // The explanation of an unknown output needs the state.
            None if self.model.support.is_some() => {
                return Err(Cause::DisallowedEvent(run.state, event));
            }
            None => return Err(Cause::UnknownEvent(event)),
        };
        let transition = self.model.machine.get_transition(run.state, input);
        let transition = transition.filter(|transition| self.is_live[transition.target.as_index()]);
        let transition = transition.ok_or(Cause::DisallowedEvent(run.state, event))?;
        if let Some(event) = symbols.rule_event {
            self.rule_index
                .record_event(&mut run.rule_states, event)
                .map_err(Cause::ViolatedRule)?;
        }
        run.state = transition.target;
        Ok(transition)
    }

    /// Checks the end of a trace. Permanent violations are reported before those that later events
    /// could resolve.
    pub(super) fn finish_run(&mut self, run: &Run) -> Result<(), Cause> {
        let mut first_pending = None;
        for (rule, mut required_events) in self.rule_index.iter_pending_rules(&run.rule_states) {
            let can_occur = |event: Symbol| {
                let name = self.rule_index.events.get_name(event);
                let cached = self.reachability_cache.entry((run.state, event));
                *cached.or_insert_with(|| {
                    is_event_reachable(self.model, &self.is_live, run.state, name)
                })
            };
            if !required_events.any(can_occur) {
                return Err(Cause::ViolatedRule(rule));
            }
            first_pending.get_or_insert(rule);
        }
        if !self.model.machine.is_accepting(run.state) {
            return Err(Cause::NonAcceptingEnd(run.state));
        }
        first_pending.map_or(Ok(()), |rule| Err(Cause::PendingRule(rule)))
    }

    /// Whether the machine refuses every further event of `run`.
    pub(super) fn is_dead_end(&self, run: &Run) -> bool {
        let row = self.model.machine.get_row(run.state);
        !row.iter()
            .any(|transition| self.is_live[transition.target.as_index()])
    }

    /// Returns a pending rule of `run` as violated, if its state has no transition to a live state.
    pub(super) fn find_violation_at_dead_end(&self, run: &Run) -> Option<Cause> {
        if !self.is_dead_end(run) {
            return None;
        }
        let (rule, _) = self
            .rule_index
            .iter_pending_rules(&run.rule_states)
            .next()?;
        Some(Cause::ViolatedRule(rule))
    }
}

/// Whether some accepted continuation from `start_state` contains `event`.
fn is_event_reachable(model: &Model, is_live: &[bool], start_state: StateId, event: &str) -> bool {
    let machine = &model.machine;
    let target_input = machine.get_inputs().get_symbol(event);
    let mut visited = vec![false; machine.state_count()];
    let mut stack = vec![start_state];
    while let Some(state) = stack.pop() {
        for transition in machine
            .get_row(state)
            .iter()
            .filter(|t| is_live[t.target.as_index()])
        {
            if Some(transition.input) == target_input {
                return true;
            }
            if !std::mem::replace(&mut visited[transition.target.as_index()], true) {
                stack.push(transition.target);
            }
        }
    }
    false
}
