//! The monitors of a model's rules as data, for checkers that are not written in Rust.

use serde::Serialize;

use super::{Cause, Checker};
use crate::model::rule_monitor::{FIRST, MonitorKind, RESET, Roles, SECOND};
use crate::{Names, RuleMonitor};

/// The monitors of all rules, in the order in which a [`Checker`] reports their failures.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RuleTables {
    /// The distinct transition tables, each sorted by `min_state`.
    tables: Vec<Vec<TableRow>>,
    monitors: Vec<TabulatedMonitor>,
}

/// The transitions of the states from `min_state` up to that of the next row. The first row also
/// applies to all lower states.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
struct TableRow {
    min_state: i32,
    /// For each set of roles, `[factor, offset]` such that the successor is
    /// `factor * state + offset`, or `None` if the event violates the rule.
    successors: Vec<Option<[i32; 2]>>,
    /// The role of the event that must occur before the trace ends, or 0.
    required_role: Roles,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
struct TabulatedMonitor {
    table_index: usize,
    events: Vec<(String, Roles)>,
    violated_sentence: String,
    pending_sentence: String,
}

/// Tabulates `kind`. Its transition function is linear between the listed states.
fn build_table(kind: MonitorKind) -> Vec<TableRow> {
    let bound = match kind {
        MonitorKind::AtMost(bound) | MonitorKind::AtLeast(bound) => Some(bound),
        _ => None,
    };
    let build_row = |state: i32| {
        let linearize = |roles: Roles| {
            let successor = kind.get_successor(state, roles);
            (successor != RuleMonitor::VIOLATED_STATE).then(|| {
                let is_counting =
                    Some(state) != bound && kind.get_successor(state + 1, roles) == successor + 1;
                let factor = i32::from(is_counting);
                [factor, successor - factor * state]
            })
        };
        TableRow {
            min_state: state,
            successors: (0..=FIRST | SECOND | RESET).map(linearize).collect(),
            required_role: kind.get_required_role(state),
        }
    };
    let states = (-1..=3).chain(bound.filter(|&bound| bound > 3));
    states.map(build_row).collect()
}

impl Checker<'_> {
    /// Returns the monitors of the model's rules, with the sentences of their failures.
    pub fn tabulate_rules(&self) -> RuleTables {
        let (mut kinds, mut monitors) = (Vec::new(), Vec::new());
        let names = Names::default();
        for monitor in self.rule_index.iter_monitors() {
            if !kinds.contains(&monitor.kind) {
                kinds.push(monitor.kind);
            }
            let table_index = kinds.iter().take_while(|&&kind| kind != monitor.kind);
            let events = (monitor.events.iter())
                .map(|&(event, roles)| (self.rule_index.events.get_name(event).to_owned(), roles));
            let format_cause = |cause: Cause| self.explain(&names, cause).sentence;
            monitors.push(TabulatedMonitor {
                table_index: table_index.count(),
                events: events.collect(),
                violated_sentence: format_cause(Cause::ViolatedRule(monitor.rule_index)),
                pending_sentence: format_cause(Cause::PendingRule(monitor.rule_index)),
            });
        }
        RuleTables {
            tables: kinds.into_iter().map(build_table).collect(),
            monitors,
        }
    }
}
