//! The semantics of every rule, as a small deterministic automaton.

use super::rule::{Constraint, Relation, Rule};
use crate::{Alphabet, Symbol};

/// The roles of an event in a rule, as a bit set.
pub(crate) type Roles = u8;
pub(crate) const FIRST: Roles = 1;
pub(crate) const SECOND: Roles = 2;
pub(crate) const RESET: Roles = 4;

/// A monitor's transition function, over the roles of an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MonitorKind {
    /// `FIRST` activates it, `RESET` deactivates it, and `SECOND` violates it while it is active.
    /// State 1 is the opposite of the initial activation.
    Separation { after_start: bool, before_end: bool },
    /// The state is the count of `FIRST` minus the count of `SECOND`.
    EqualCounts,
    /// The state is the count of `FIRST` minus the count of `SECOND`.
    AtMostAsOften,
    /// The state is the count of `SECOND` minus the count of `FIRST`.
    NeverOutnumbers,
    /// The state is the set of roles that have occurred.
    AlwaysTogether,
    /// The state is the set of roles that have occurred.
    NeverTogether,
    /// The state is the count of `FIRST` since the last `RESET`.
    AtMost(i32),
    /// The state is the count of `FIRST`, up to the bound.
    AtLeast(i32),
}

impl MonitorKind {
    /// Returns the kind of `rule`, and its events with their roles. A name may be repeated.
    pub(crate) fn compile_rule(rule: &Rule) -> (MonitorKind, Vec<(&str, Roles)>) {
        fn assign_role(names: &[String], role: Roles) -> impl Iterator<Item = (&str, Roles)> {
            names.iter().map(move |name| (name.as_str(), role))
        }
        let build_separation = |after_start, before_end| MonitorKind::Separation {
            after_start,
            before_end,
        };
        let clamp_count = |count: u32| count.min(i32::MAX as u32 - 1) as i32;
        match &rule.constraint {
            Constraint::Pair {
                first,
                relation,
                second,
            } => {
                let (kind, roles) = match relation {
                    Relation::EqualCounts => (MonitorKind::EqualCounts, [FIRST, SECOND]),
                    Relation::AtMostAsOften => (MonitorKind::AtMostAsOften, [FIRST, SECOND]),
                    Relation::NeverOutnumbers => (MonitorKind::NeverOutnumbers, [FIRST, SECOND]),
                    Relation::AlwaysTogether => (MonitorKind::AlwaysTogether, [FIRST, SECOND]),
                    Relation::NeverTogether => (MonitorKind::NeverTogether, [FIRST, SECOND]),
                    Relation::AlwaysFollowedBy => (build_separation(false, true), [FIRST, RESET]),
                    Relation::AlwaysPrecededBy => (build_separation(true, false), [SECOND, RESET]),
                    Relation::NeverFollowedBy => (build_separation(false, false), [FIRST, SECOND]),
                };
                (kind, vec![(first, roles[0]), (second, roles[1])])
            }
            Constraint::Separation(separation) => {
                let events = assign_role(&separation.after, FIRST)
                    .chain(assign_role(&separation.before, SECOND))
                    .chain(assign_role(&separation.requires, RESET));
                let kind = build_separation(separation.after_start, separation.before_end);
                (kind, events.collect())
            }
            Constraint::AtMost {
                event,
                count,
                reset_by,
            } => {
                let events = assign_role(reset_by, RESET).chain([(event.as_str(), FIRST)]);
                (MonitorKind::AtMost(clamp_count(*count)), events.collect())
            }
            Constraint::AtLeast { event, count } => (
                MonitorKind::AtLeast(clamp_count(*count)),
                vec![(event, FIRST)],
            ),
        }
    }

    #[inline]
    pub(crate) fn get_successor(self, state: i32, roles: Roles) -> i32 {
        const VIOLATED: i32 = RuleMonitor::VIOLATED_STATE;
        let (first, second) = (i32::from(roles & FIRST), i32::from(roles & SECOND) >> 1);
        let is_reset = roles & (FIRST | RESET) == RESET;
        match self {
            _ if state == VIOLATED => state,
            MonitorKind::Separation { after_start, .. } => {
                let is_active = (state == 1) != after_start;
                if is_active && second == 1 {
                    return VIOLATED;
                }
                i32::from((first == 1 || is_active && !is_reset) != after_start)
            }
            MonitorKind::EqualCounts | MonitorKind::AtMostAsOften => {
                state.saturating_add(first - second)
            }
            MonitorKind::NeverOutnumbers if state < first - second => VIOLATED,
            MonitorKind::NeverOutnumbers => state.saturating_add(second - first),
            MonitorKind::NeverTogether if state & (first << 1 | second) != 0 => VIOLATED,
            MonitorKind::AlwaysTogether | MonitorKind::NeverTogether => state | first | second << 1,
            MonitorKind::AtMost(_) if is_reset => 0,
            MonitorKind::AtMost(max_count) if state + first > max_count => VIOLATED,
            MonitorKind::AtMost(_) => state + first,
            MonitorKind::AtLeast(min_count) => min_count.min(state + first),
        }
    }

    /// Returns the role of the event that a trace in `state` needs before it may end, or 0.
    #[inline]
    pub(crate) fn get_required_role(self, state: i32) -> Roles {
        match self {
            MonitorKind::Separation {
                after_start,
                before_end: true,
            } if (state == 1) != after_start => RESET,
            MonitorKind::EqualCounts if state < 0 => FIRST,
            MonitorKind::EqualCounts | MonitorKind::AtMostAsOften if state > 0 => SECOND,
            MonitorKind::AlwaysTogether if state != 0 => (FIRST | SECOND) & !(state as Roles),
            MonitorKind::AtLeast(min_count) if (1..min_count).contains(&state) => FIRST,
            _ => 0,
        }
    }
}

/// Sorts `events` by symbol, and merges the roles of each repeated symbol.
pub(crate) fn merge_roles(events: impl Iterator<Item = (Symbol, Roles)>) -> Vec<(Symbol, Roles)> {
    let mut events: Vec<_> = events.collect();
    events.sort_unstable();
    events.dedup_by(|removed, kept| {
        if removed.0 == kept.0 {
            kept.1 |= removed.1;
        }
        removed.0 == kept.0
    });
    events
}

/// A deterministic automaton that accepts exactly the traces that satisfy one [`Rule`].
///
/// ```
/// use automata_core::{Alphabet, Relation, Rule, RuleMonitor, Symbol};
///
/// let events = Alphabet::from_iter(["open", "close"]);
/// let rule = Rule::from_pair("open", Relation::AlwaysFollowedBy, "close");
/// let monitor = RuleMonitor::new(&rule, &events);
/// let state = monitor.get_successor(RuleMonitor::INITIAL_STATE, Symbol(0));
/// assert!(!monitor.is_satisfied(state));
/// assert!(monitor.is_satisfied(monitor.get_successor(state, Symbol(1))));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RuleMonitor {
    kind: MonitorKind,
    events: Vec<(Symbol, Roles)>,
}

impl RuleMonitor {
    /// The state before the first event.
    pub const INITIAL_STATE: i32 = 0;
    /// The absorbing state of a trace that no continuation can repair.
    pub const VIOLATED_STATE: i32 = i32::MIN;

    /// Creates the monitor of `rule` over the symbols of `alphabet`. An event of the rule that is
    /// not in `alphabet` never occurs.
    pub fn new(rule: &Rule, alphabet: &Alphabet) -> RuleMonitor {
        let (kind, events) = MonitorKind::compile_rule(rule);
        let resolve_name = |(name, roles)| Some((alphabet.get_symbol(name)?, roles));
        RuleMonitor {
            kind,
            events: merge_roles(events.into_iter().filter_map(resolve_name)),
        }
    }

    /// Iterates, in ascending order, over the events that can change the state.
    pub fn iter_events(&self) -> impl Iterator<Item = Symbol> {
        self.events.iter().map(|&(event, _)| event)
    }

    /// Returns the successor of `state` on `event`.
    #[inline]
    pub fn get_successor(&self, state: i32, event: Symbol) -> i32 {
        match self.events.iter().find(|entry| entry.0 == event) {
            Some(&(_, roles)) => self.kind.get_successor(state, roles),
            None => state,
        }
    }

    /// Whether a trace that ends in `state` satisfies the rule.
    #[inline]
    pub fn is_satisfied(&self, state: i32) -> bool {
        state != RuleMonitor::VIOLATED_STATE && self.kind.get_required_role(state) == 0
    }

    /// Whether finitely many states are reachable. A rule that compares two counts has infinitely
    /// many.
    pub fn is_finite(&self) -> bool {
        !matches!(
            self.kind,
            MonitorKind::EqualCounts | MonitorKind::AtMostAsOften | MonitorKind::NeverOutnumbers
        )
    }

    /// Whether `trace` satisfies the rule.
    pub fn accepts_trace(&self, trace: &[Symbol]) -> bool {
        let advance = |state: i32, &event: &Symbol| self.get_successor(state, event);
        self.is_satisfied(trace.iter().fold(RuleMonitor::INITIAL_STATE, advance))
    }
}
