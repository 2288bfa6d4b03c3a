//! Rules on the events of one trace, which express constraints that a small machine cannot.
//! [`RuleMonitor`](crate::RuleMonitor) defines their semantics.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::text::{format_thousands, quote_name};

/// The relation between the first and second event of a [`Constraint::Pair`], within one trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Relation {
    /// They occur equally often.
    EqualCounts,
    /// Both occur, or neither.
    AlwaysTogether,
    /// They do not both occur.
    NeverTogether,
    /// After each occurrence of the first, the second occurs.
    AlwaysFollowedBy,
    /// Before each occurrence of the first, the second occurs.
    AlwaysPrecededBy,
    /// After the first, the second does not occur. With one event as both, it occurs at most once.
    NeverFollowedBy,
    /// No prefix of the trace has more occurrences of the first than of the second.
    NeverOutnumbers,
    /// The whole trace has no more occurrences of the first than of the second, in any order.
    AtMostAsOften,
}

impl Relation {
    /// Whether swapping the two events gives an equivalent rule.
    pub fn is_symmetric(self) -> bool {
        matches!(
            self,
            Relation::EqualCounts | Relation::AlwaysTogether | Relation::NeverTogether
        )
    }
}

/// Between any event of `after` and any later event of `before`, an event of `requires` occurs.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Separation {
    /// Whether the start of the trace counts as an event of `after`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub after_start: bool,
    /// The events that activate the rule.
    pub after: Vec<String>,
    /// The events that deactivate the rule, unless they are also in `after`.
    pub requires: Vec<String>,
    /// The events that are forbidden while the rule is active.
    pub before: Vec<String>,
    /// Whether the end of the trace counts as an event of `before`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub before_end: bool,
}

/// The condition that a [`Rule`] imposes on each trace.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Constraint {
    /// A relation between two events.
    Pair {
        /// The name of the first event.
        first: String,
        /// The relation that must hold between the two events.
        relation: Relation,
        /// The name of the second event.
        second: String,
    },
    /// Events that must occur between other events.
    Separation(Separation),
    /// An upper bound on the repeats of an event.
    AtMost {
        /// The name of the event.
        event: String,
        /// The maximum number of occurrences.
        count: u32,
        /// The events that restart the count.
        reset_by: Vec<String>,
    },
    /// A lower bound on the repeats of an event, in the traces that contain it.
    AtLeast {
        /// The name of the event.
        event: String,
        /// The minimum number of occurrences.
        count: u32,
    },
}

/// An invariant that holds in every training trace.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "RuleRecord", try_from = "RuleRecord")]
pub struct Rule {
    /// The condition on each trace.
    pub constraint: Constraint,
    /// The number of training traces that could have violated the rule.
    pub support: u64,
}

impl From<Constraint> for Rule {
    fn from(constraint: Constraint) -> Rule {
        Rule {
            constraint,
            support: 0,
        }
    }
}

impl Rule {
    /// Creates a rule on two events, with a support of 0.
    pub fn from_pair(first: &str, relation: Relation, second: &str) -> Rule {
        Rule::from(Constraint::Pair {
            first: first.to_owned(),
            relation,
            second: second.to_owned(),
        })
    }

    /// Returns a key that is equal for rules that differ only in the order of their events.
    pub(crate) fn to_normalized_key(&self) -> Constraint {
        let mut key = self.constraint.clone();
        match &mut key {
            Constraint::Pair {
                first,
                relation,
                second,
            } if relation.is_symmetric() && *second < *first => std::mem::swap(first, second),
            Constraint::Separation(separation) => {
                separation.after.sort_unstable();
                separation.requires.sort_unstable();
                separation.before.sort_unstable();
            }
            Constraint::AtMost { reset_by, .. } => reset_by.sort_unstable(),
            Constraint::Pair { .. } | Constraint::AtLeast { .. } => {}
        }
        key
    }
}

/// The serialised form of a [`Rule`]. The keys that are present determine the constraint.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct RuleRecord {
    #[serde(skip_serializing_if = "Option::is_none")]
    first: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    relation: Option<Relation>,
    #[serde(skip_serializing_if = "Option::is_none")]
    second: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    separation: Option<Separation>,
    #[serde(skip_serializing_if = "Option::is_none")]
    event: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    at_least: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    at_most: Option<u32>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    reset_by: Vec<String>,
    support: u64,
}

impl From<Rule> for RuleRecord {
    fn from(rule: Rule) -> RuleRecord {
        let mut record = RuleRecord {
            support: rule.support,
            ..RuleRecord::default()
        };
        match rule.constraint {
            Constraint::Pair {
                first,
                relation,
                second,
            } => {
                (record.first, record.second) = (Some(first), Some(second));
                record.relation = Some(relation);
            }
            Constraint::Separation(separation) => record.separation = Some(separation),
            Constraint::AtMost {
                event,
                count,
                reset_by,
            } => {
                (record.event, record.at_most) = (Some(event), Some(count));
                record.reset_by = reset_by;
            }
            Constraint::AtLeast { event, count } => {
                (record.event, record.at_least) = (Some(event), Some(count));
            }
        }
        record
    }
}

impl TryFrom<RuleRecord> for Rule {
    type Error = &'static str;

    fn try_from(record: RuleRecord) -> Result<Rule, Self::Error> {
        let (reset_by, support) = (record.reset_by, record.support);
        let pair = (record.first, record.relation, record.second);
        let bounds = (record.event, record.at_least, record.at_most);
        let constraint = match (pair, record.separation, bounds, reset_by.is_empty()) {
            ((Some(first), Some(relation), Some(second)), None, (None, None, None), true) => {
                Constraint::Pair {
                    first,
                    relation,
                    second,
                }
            }
            ((None, None, None), Some(separation), (None, None, None), true) => {
                Constraint::Separation(separation)
            }
            ((None, None, None), None, (Some(event), Some(count), None), true) => {
                Constraint::AtLeast { event, count }
            }
            ((None, None, None), None, (Some(event), None, Some(count)), _) => Constraint::AtMost {
                event,
                count,
                reset_by,
            },
            _ => {
                return Err(
                    "a rule has the keys \"first\", \"relation\" and \"second\", or \
                     \"separation\", or \"event\" with one of \"at_least\" and \"at_most\"",
                );
            }
        };
        Ok(Rule {
            constraint,
            support,
        })
    }
}

/// Joins `names`, and `boundary` if there is one, with commas and "or".
fn format_alternatives(names: &[String], boundary: Option<&str>) -> String {
    let names = names.iter().map(|name| quote_name(name));
    let items: Vec<String> = names.chain(boundary.map(str::to_owned)).collect();
    match items.split_last() {
        None => "nothing".to_owned(),
        Some((only, [])) => only.clone(),
        Some((last, others)) => format!("{} or {last}", others.join(", ")),
    }
}

fn format_repeats(count: u32) -> String {
    match count {
        1 => "once".to_owned(),
        2 => "twice".to_owned(),
        _ => format!("{} times", format_thousands(u64::from(count))),
    }
}

impl fmt::Display for Separation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let after = format_alternatives(&self.after, self.after_start.then_some("the start"));
        let before = format_alternatives(&self.before, self.before_end.then_some("the end"));
        let required = format_alternatives(&self.requires, None);
        let is_after_start_only = self.after_start && self.after.is_empty();
        let is_before_end_only = self.before_end && self.before.is_empty();
        match (is_after_start_only, is_before_end_only) {
            _ if self.requires.is_empty() => write!(f, "{after} is never followed by {before}"),
            (true, true) => write!(f, "{required} always occurs"),
            (true, false) => write!(f, "{before} is always preceded by {required}"),
            (false, true) => write!(f, "{after} is always followed by {required}"),
            (false, false) => write!(f, "after {after}, {required} occurs before {before}"),
        }
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.constraint {
            Constraint::Pair {
                first,
                relation,
                second,
            } => {
                let (a, b) = (quote_name(first), quote_name(second));
                match relation {
                    Relation::EqualCounts => write!(f, "{a} and {b} occur equally often"),
                    Relation::AlwaysTogether => write!(f, "{a} and {b} always occur together"),
                    Relation::NeverTogether => write!(f, "{a} and {b} never occur together"),
                    Relation::AlwaysFollowedBy => write!(f, "{a} is always followed by {b}"),
                    Relation::AlwaysPrecededBy => write!(f, "{a} is always preceded by {b}"),
                    Relation::NeverFollowedBy => write!(f, "{a} is never followed by {b}"),
                    Relation::NeverOutnumbers => write!(f, "each {a} has its own earlier {b}"),
                    Relation::AtMostAsOften => write!(f, "{a} occurs at most as often as {b}"),
                }
            }
            Constraint::Separation(separation) => separation.fmt(f),
            Constraint::AtMost {
                event,
                count,
                reset_by,
            } => {
                let (event, repeats) = (quote_name(event), format_repeats(*count));
                write!(f, "{event} occurs at most {repeats}")?;
                if !reset_by.is_empty() {
                    let reset_by = format_alternatives(reset_by, None);
                    write!(f, " with no {reset_by} between")?;
                }
                Ok(())
            }
            Constraint::AtLeast { event, count } => {
                let (event, repeats) = (quote_name(event), format_repeats(*count));
                write!(f, "{event} occurs at least {repeats}, if at all")
            }
        }
    }
}
