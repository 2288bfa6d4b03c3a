//! Whether a trace can be the later part of an accepted trace.

use hashbrown::DefaultHashBuilder;
use indexmap::IndexSet;

use crate::check::Checker;
use crate::check::repair::split_outputs;
use crate::{Machine, Model, Names, RuleMonitor, StateId, Symbol, Trace};

/// The average number of a rule's states that are enumerated for each machine state. A rule that
/// compares counts has infinitely many, so a prefix can make up for a difference of about half this.
const MAX_RULE_STATES_PER_STATE: usize = 1024;
/// The maximum number of such pairs of states for one rule.
const MAX_STATE_PAIRS: usize = 1 << 18;

/// How a trace fits into an accepted one, from the weakest match to the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum FragmentMatch {
    None,
    /// It needs earlier and later events.
    Infix,
    /// It needs only earlier events.
    Suffix,
}

pub(super) struct FragmentMatcher<'m> {
    machine: &'m Machine,
    /// Each rule's monitor and, once needed, its reachable states by machine state.
    rules: Vec<(RuleMonitor, Option<Vec<Vec<i32>>>)>,
}

impl<'m> FragmentMatcher<'m> {
    pub(super) fn new(model: &'m Model) -> FragmentMatcher<'m> {
        let (machine, rules) = (&model.machine, model.rules.iter());
        let rules = rules.map(|rule| (RuleMonitor::new(rule, machine.get_inputs()), None));
        FragmentMatcher {
            machine,
            rules: rules.collect(),
        }
    }

    /// Finds the strongest match over all states at which `trace` may start. Each rule may assume
    /// its own prefix that leads to that state.
    pub(super) fn match_trace(
        &mut self,
        checker: &Checker<'_>,
        names: &Names,
        trace: &Trace<'_>,
    ) -> FragmentMatch {
        let machine = self.machine;
        let inputs = trace.events.iter().map(|&event| {
            machine
                .get_inputs()
                .get_symbol(names.events.get_name(event))
        });
        let Some(inputs) = inputs.collect::<Option<Vec<Symbol>>>() else {
            return FragmentMatch::None;
        };
        let (start_output, outputs) = split_outputs(machine.get_kind(), trace);
        let is_same_output = |observed: Option<Symbol>, expected: Option<Symbol>| {
            observed.zip(expected).is_none_or(|(observed, expected)| {
                names.outputs.get_name(observed) == machine.get_outputs().get_name(expected)
            })
        };
        let starts = machine
            .iter_states()
            .filter(|&start| is_same_output(start_output, machine.get_state_output(start)));
        let matches = starts.filter_map(|start| {
            let end = inputs
                .iter()
                .enumerate()
                .try_fold(start, |state, (position, &input)| {
                    let transition = machine.get_transition(state, input)?;
                    is_same_output(outputs.get(position).copied(), Some(transition.output))
                        .then_some(transition.target)
                });
            let end = end.filter(|end| checker.is_live[end.as_index()])?;
            Some((
                start,
                if machine.is_accepting(end) {
                    FragmentMatch::Suffix
                } else {
                    FragmentMatch::Infix
                },
            ))
        });
        let mut matches: Vec<(StateId, FragmentMatch)> = matches.collect();
        for (monitor, reachable_states) in &mut self.rules {
            if matches.is_empty() || monitor.accepts_trace(&inputs) {
                continue;
            }
            let reachable_states =
                reachable_states.get_or_insert_with(|| enumerate_rule_states(machine, monitor));
            let mut rule_inputs = inputs.clone();
            rule_inputs.retain(|&input| monitor.iter_events().any(|event| event == input));
            matches.retain_mut(|(start, fragment)| {
                *fragment = match_rule(monitor, &reachable_states[start.as_index()], &rule_inputs)
                    .min(*fragment);
                *fragment != FragmentMatch::None
            });
        }
        matches
            .into_iter()
            .map(|(_, fragment)| fragment)
            .max()
            .unwrap_or(FragmentMatch::None)
    }
}

/// The strongest match of `inputs` with `monitor` from any of `start_states`.
fn match_rule(monitor: &RuleMonitor, start_states: &[i32], inputs: &[Symbol]) -> FragmentMatch {
    let mut strongest = FragmentMatch::None;
    for &start in start_states {
        let end = inputs
            .iter()
            .fold(start, |state, &input| monitor.get_successor(state, input));
        if monitor.is_satisfied(end) {
            return FragmentMatch::Suffix;
        } else if end != RuleMonitor::VIOLATED_STATE {
            strongest = FragmentMatch::Infix;
        }
    }
    strongest
}

/// Lists, for each state of `machine`, the states that `monitor` can have there.
fn enumerate_rule_states(machine: &Machine, monitor: &RuleMonitor) -> Vec<Vec<i32>> {
    let max_pair_count = MAX_STATE_PAIRS.min(MAX_RULE_STATES_PER_STATE * machine.state_count());
    let mut pairs: IndexSet<_, DefaultHashBuilder> =
        IndexSet::from_iter([(StateId::START, RuleMonitor::INITIAL_STATE)]);
    let mut rule_states = vec![Vec::new(); machine.state_count()];
    for index in 0..max_pair_count {
        let Some(&(state, rule_state)) = pairs.get_index(index) else {
            break;
        };
        rule_states[state.as_index()].push(rule_state);
        let successors = machine
            .get_row(state)
            .iter()
            .map(|step| (step.target, monitor.get_successor(rule_state, step.input)));
        pairs.extend(successors.filter(|pair| pair.1 != RuleMonitor::VIOLATED_STATE));
    }
    rule_states
}
