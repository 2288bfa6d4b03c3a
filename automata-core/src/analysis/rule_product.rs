//! The product of a DFA and the monitors of its rules.

use std::borrow::Cow;

use hashbrown::DefaultHashBuilder;
use indexmap::IndexSet;

use crate::{Machine, MachineBuilder, Model, RuleMonitor, StateId, Symbol};

impl Model {
    /// Returns one machine that accepts the same traces as the machine and the rules together, or
    /// `None` if an intermediate product has more than `max_state_count` states.
    pub(super) fn build_rule_product(&self, max_state_count: usize) -> Option<Cow<'_, Machine>> {
        let mut monitors = self.build_rule_monitors();
        // The finite rules may bound the counts that the other rules compare.
        monitors.sort_by_key(|monitor| !monitor.is_finite());
        monitors
            .iter()
            .try_fold(Cow::Borrowed(&self.machine), |machine, monitor| {
                Some(Cow::Owned(intersect_with_rule(
                    &machine,
                    monitor,
                    max_state_count,
                )?))
            })
    }

    /// Returns a monitor for each rule, over the inputs of the machine.
    pub(super) fn build_rule_monitors(&self) -> Vec<RuleMonitor> {
        let inputs = self.machine.get_inputs();
        self.rules
            .iter()
            .map(|rule| RuleMonitor::new(rule, inputs))
            .collect()
    }
}

fn intersect_with_rule(
    machine: &Machine,
    monitor: &RuleMonitor,
    max_state_count: usize,
) -> Option<Machine> {
    let is_live = machine.compute_live_states();
    let mut builder = MachineBuilder::new_dfa(machine.inputs.clone());
    let mut states: IndexSet<_, DefaultHashBuilder> =
        IndexSet::from_iter([(StateId::START, RuleMonitor::INITIAL_STATE)]);
    let mut index = 0;
    while let Some(&(state, rule_state)) = states.get_index(index) {
        if states.len() > max_state_count {
            return None;
        }
        let is_accepting = machine.is_accepting(state) && monitor.is_satisfied(rule_state);
        let source = builder.add_state(Symbol(is_accepting.into()));
        for step in machine.get_row(state) {
            let rule_target = monitor.get_successor(rule_state, step.input);
            if is_live[step.target.as_index()] && rule_target != RuleMonitor::VIOLATED_STATE {
                let target = StateId(states.insert_full((step.target, rule_target)).0 as u32);
                builder.add_transition(source, step.input, target, Symbol::default());
            }
        }
        index += 1;
    }
    Some(builder.build().ok()?.minimized())
}
