//! Human-readable explanations of failure causes.

use std::cmp::Reverse;

use serde::Serialize;

use super::{Cause, Checker};
use crate::text::{escape_control_chars, format_duration, quote_name};
use crate::{Names, Rule, StateId, Symbol};

/// The maximum number of expected events listed in a message. A larger value gives longer lines.
const MAX_LISTED_EVENTS: usize = 6;

/// The category of a [`Cause`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[non_exhaustive]
pub enum FailureKind {
    /// See [`Cause::UnknownEvent`].
    #[serde(rename = "unknown-event")]
    UnknownEvent,
    /// See [`Cause::DisallowedEvent`].
    #[serde(rename = "refused")]
    DisallowedEvent,
    /// See [`Cause::OutputMismatch`].
    #[serde(rename = "wrong-output")]
    OutputMismatch,
    /// See [`Cause::NonAcceptingEnd`].
    #[serde(rename = "ends-early")]
    NonAcceptingEnd,
    /// See [`Cause::ViolatedRule`] and [`Cause::PendingRule`].
    #[serde(rename = "rule")]
    Rule,
    /// See [`Cause::SlowStep`].
    #[serde(rename = "slow")]
    SlowStep,
}

/// A [`Cause`] with its symbols resolved to names.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Explanation {
    /// The category of the cause.
    pub kind: FailureKind,
    /// Whether later events could resolve the failure.
    pub unfinished: bool,
    /// A one-line message, with control characters escaped.
    #[serde(rename = "cause")]
    pub sentence: String,
    /// The event or output that was not allowed.
    pub seen: Option<String>,
    /// The events or the output that were allowed, the most frequent first.
    pub expected: Vec<String>,
    /// The violated or pending rule.
    pub rule: Option<Rule>,
}

impl Explanation {
    pub(super) fn from_unknown_event(event: &str) -> Explanation {
        Explanation {
            kind: FailureKind::UnknownEvent,
            unfinished: false,
            sentence: format!(
                "saw {}, which is not in the model's alphabet",
                quote_name(event)
            ),
            seen: Some(event.to_owned()),
            expected: Vec::new(),
            rule: None,
        }
    }
}

impl Checker<'_> {
    /// Builds the explanation of a `cause` that this checker returned.
    pub fn explain(&self, names: &Names, cause: Cause) -> Explanation {
        if let Cause::DisallowedEvent(state, event) = cause
            && let Some(explanation) =
                self.explain_stochastic_step(state, names.events.get_name(event))
        {
            return explanation;
        }
        let event_name = |event: Symbol| names.events.get_name(event).to_owned();
        let state_name =
            |state: StateId| escape_control_chars(&self.model.get_state_name(state)).into_owned();
        let unfinished = self.is_unfinished(cause);
        let build_explanation = |kind: FailureKind, sentence: String| Explanation {
            kind,
            unfinished,
            sentence: format!("{}{sentence}", if unfinished { "unfinished: " } else { "" }),
            seen: None,
            expected: Vec::new(),
            rule: None,
        };
        match cause {
            Cause::UnknownEvent(event) => {
                Explanation::from_unknown_event(names.events.get_name(event))
            }
            Cause::DisallowedEvent(state, event) => {
                let (seen, expected) = (event_name(event), self.list_allowed_events(state));
                let is_accepting = self.model.machine.is_accepting(state);
                let sentence = format!(
                    "saw {} in state {}, expected {}",
                    quote_name(&seen),
                    state_name(state),
                    format_alternatives(&expected, is_accepting)
                );
                Explanation {
                    seen: Some(seen),
                    expected,
                    ..build_explanation(FailureKind::DisallowedEvent, sentence)
                }
            }
            Cause::OutputMismatch {
                state,
                event,
                observed: seen,
            } => {
                let event = event.map(event_name);
                let expected = self.get_expected_output(state, event.as_deref());
                let seen = names.outputs.get_name(seen).to_owned();
                let sentence = format!(
                    "{} in state {} gave {}, expected {}",
                    event.map_or("starting".to_owned(), |event| quote_name(&event)),
                    state_name(state),
                    quote_name(&seen),
                    format_alternatives(&expected, false)
                );
                Explanation {
                    seen: Some(seen),
                    expected,
                    ..build_explanation(FailureKind::OutputMismatch, sentence)
                }
            }
            Cause::SlowStep(state, event) => {
                let timing = self.find_timing(state, event);
                let limit = timing.and_then(|timing| timing.limit).unwrap_or_default();
                let median = timing.and_then(|timing| timing.histogram.compute_quantile(0.5));
                let sentence = format!(
                    "slow step: {} in state {} took more than {} (median in training: {})",
                    quote_name(&event_name(event)),
                    state_name(state),
                    format_duration(limit),
                    median.map_or("unknown".to_owned(), format_duration)
                );
                Explanation {
                    seen: Some(event_name(event)),
                    ..build_explanation(FailureKind::SlowStep, sentence)
                }
            }
            Cause::NonAcceptingEnd(state) => {
                let expected = self.list_allowed_events(state);
                let alternatives = format_alternatives(&expected, false);
                let sentence = format!(
                    "ended in state {}, expected {alternatives}",
                    state_name(state)
                );
                Explanation {
                    expected,
                    ..build_explanation(FailureKind::NonAcceptingEnd, sentence)
                }
            }
            Cause::ViolatedRule(index) | Cause::PendingRule(index) => {
                let rule = &self.model.rules[index];
                let verb = if unfinished {
                    "has not yet satisfied"
                } else {
                    "violated"
                };
                Explanation {
                    rule: Some(rule.clone()),
                    ..build_explanation(FailureKind::Rule, format!("{verb} the rule that {rule}"))
                }
            }
        }
    }

    /// Explains an `event` that a support refuses in `state`, if only its output is wrong or absent.
    pub(super) fn explain_stochastic_step(
        &self,
        state: StateId,
        event: &str,
    ) -> Option<Explanation> {
        let (machine, support) = (&self.model.machine, self.model.support.as_ref()?);
        let mut row: Vec<_> = machine
            .get_row_range(state)
            .zip(machine.get_row(state))
            .collect();
        row.sort_by(|a, b| support.probabilities[b.0].total_cmp(&support.probabilities[a.0]));
        let get_input_name =
            |pair: Symbol| support.inputs.get_name(self.model.get_system_input(pair));
        let (input, seen) = row.iter().find_map(|(_, step)| {
            let input = get_input_name(step.input);
            match event.strip_prefix(input)? {
                "" => Some((input, None)),
                suffix => Some((input, Some(suffix.strip_prefix(" / ")?))),
            }
        })?;
        row.retain(|(_, step)| get_input_name(step.input) == input);
        let outputs: Vec<Symbol> = row.iter().map(|(_, step)| step.output).collect();
        let expected = machine.get_outputs().spell(&outputs);
        let sentence = match seen {
            Some(seen) => format!(
                "{} in state {} gave {}, expected {}",
                quote_name(input),
                escape_control_chars(&self.model.get_state_name(state)),
                quote_name(seen),
                format_alternatives(&expected, false)
            ),
            None => format!(
                "saw {} without an output, which a stochastic model requires",
                quote_name(input)
            ),
        };
        Some(Explanation {
            kind: FailureKind::OutputMismatch,
            unfinished: false,
            sentence,
            seen: seen.map(str::to_owned),
            expected,
            rule: None,
        })
    }

    /// Returns the events that the machine allows in `state`, the most frequent first.
    pub fn list_allowed_events(&self, state: StateId) -> Vec<String> {
        let machine = &self.model.machine;
        let transition_count =
            |index: usize| self.model.counts.as_ref().map(|c| c.transitions[index]);
        let mut transitions: Vec<_> = machine
            .get_row_range(state)
            .zip(machine.get_row(state))
            .collect();
        transitions.retain(|(_, transition)| self.is_live[transition.target.as_index()]);
        transitions.sort_by_key(|&(index, _)| Reverse(transition_count(index)));
        let inputs: Vec<Symbol> = transitions
            .iter()
            .map(|(_, transition)| transition.input)
            .collect();
        machine.get_inputs().spell(&inputs)
    }

    fn get_expected_output(&self, state: StateId, event: Option<&str>) -> Vec<String> {
        let machine = &self.model.machine;
        let output = match event {
            None => machine.get_state_output(state),
            Some(event) => {
                let input = machine.get_inputs().get_symbol(event);
                input.and_then(|input| Some(machine.get_transition(state, input)?.output))
            }
        };
        machine.get_outputs().spell(output.as_slice())
    }
}

fn format_alternatives(names: &[String], is_accepting: bool) -> String {
    let mut listed: Vec<String> = names
        .iter()
        .take(MAX_LISTED_EVENTS)
        .map(|n| quote_name(n))
        .collect();
    if names.len() > MAX_LISTED_EVENTS {
        listed.push(format!("{} more", names.len() - MAX_LISTED_EVENTS));
    }
    if is_accepting {
        listed.push("the end".to_owned());
    }
    match listed.split_last() {
        None => "nothing, since no trace is accepted".to_owned(),
        Some((only, [])) => only.clone(),
        Some((last, others)) => format!("{} or {last}", others.join(", ")),
    }
}
