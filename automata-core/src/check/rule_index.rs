//! The monitors of all rules, indexed by event, so that an event advances only the rules that
//! mention it. Monitors with two states are packed into bit masks and advance 64 at a time.

use crate::model::rule_monitor::{FIRST, MonitorKind, RESET, Roles, SECOND, merge_roles};
use crate::{Alphabet, Rule, RuleMonitor, Symbol};

/// The effect of one event on one word of flags.
#[derive(Clone, Copy)]
struct FlagUpdate {
    word_index: usize,
    /// For flag values 0 and 1, the flags whose rule the event violates.
    violated: [u64; 2],
    /// For flag values 0 and 1, the next value of each flag.
    successors: [u64; 2],
}

#[derive(Clone, Copy)]
struct CounterUpdate {
    counter_index: usize,
    kind: MonitorKind,
    roles: Roles,
}

#[derive(Clone, Default)]
struct EventUpdates {
    flags: Vec<FlagUpdate>,
    counters: Vec<CounterUpdate>,
}

pub(super) struct IndexedMonitor {
    pub(super) rule_index: usize,
    pub(super) kind: MonitorKind,
    pub(super) events: Vec<(Symbol, Roles)>,
}

/// The state of each rule's monitor after the trace so far.
#[derive(Clone, Debug)]
pub(super) struct RuleStates {
    flags: Box<[u64]>,
    counters: Box<[i32]>,
}

impl RuleStates {
    pub(super) fn clear(&mut self) {
        self.flags.fill(0);
        self.counters.fill(RuleMonitor::INITIAL_STATE);
    }

    pub(super) fn get_size_bytes(&self) -> usize {
        size_of_val(&*self.flags) + size_of_val(&*self.counters)
    }
}

/// Selects, for each bit of `flags`, the bit of `masks[0]` or `masks[1]`.
#[inline]
fn select_bits(flags: u64, masks: [u64; 2]) -> u64 {
    !flags & masks[0] | flags & masks[1]
}

#[derive(Default)]
pub(super) struct RuleIndex {
    /// The events that rules mention.
    pub(super) events: Alphabet,
    updates_by_event: Vec<EventUpdates>,
    flag_monitors: Vec<IndexedMonitor>,
    counter_monitors: Vec<IndexedMonitor>,
    /// For each word of flags and for flag values 0 and 1, the flags that forbid the end.
    pending_masks: Vec<[u64; 2]>,
}

impl RuleIndex {
    pub(super) fn new(rules: &[Rule]) -> RuleIndex {
        let mut index = RuleIndex::default();
        for (rule_index, rule) in rules.iter().enumerate() {
            let (kind, names) = MonitorKind::compile_rule(rule);
            let intern_name = |(name, roles)| (index.events.intern_name(name), roles);
            let events = merge_roles(names.into_iter().map(intern_name));
            index
                .updates_by_event
                .resize(index.events.len(), EventUpdates::default());
            let build_monitor = |kind, events| IndexedMonitor {
                rule_index,
                kind,
                events,
            };
            match kind {
                MonitorKind::Separation { .. } => index.add_flag(build_monitor(kind, events)),
                // Neither event follows the other.
                MonitorKind::NeverTogether => {
                    let kind = MonitorKind::Separation {
                        after_start: false,
                        before_end: false,
                    };
                    let swap_roles = |&(event, roles): &(Symbol, Roles)| {
                        (event, (roles & FIRST) << 1 | (roles & SECOND) >> 1)
                    };
                    index.add_flag(build_monitor(kind, events.iter().map(swap_roles).collect()));
                    index.add_flag(build_monitor(kind, events));
                }
                _ => index.add_counter(build_monitor(kind, events)),
            }
        }
        index
    }

    /// Tabulates a monitor whose states are 0 and 1.
    fn add_flag(&mut self, monitor: IndexedMonitor) {
        let flag_index = self.flag_monitors.len();
        let (word_index, bit) = (flag_index / 64, 1_u64 << (flag_index % 64));
        let assign_bit =
            |mask: &mut u64, value: bool| *mask = *mask & !bit | (bit * u64::from(value));
        self.pending_masks.resize(word_index + 1, [0; 2]);
        for state in 0..2 {
            let is_pending = monitor.kind.get_required_role(state as i32) != 0;
            assign_bit(&mut self.pending_masks[word_index][state], is_pending);
            for &(event, roles) in &monitor.events {
                let updates = &mut self.updates_by_event[event.as_index()].flags;
                let existing = updates.pop_if(|update| update.word_index == word_index);
                let mut update = existing.unwrap_or(FlagUpdate {
                    word_index,
                    violated: [0; 2],
                    successors: [0, u64::MAX],
                });
                let successor = monitor.kind.get_successor(state as i32, roles);
                let is_violated = successor == RuleMonitor::VIOLATED_STATE;
                assign_bit(&mut update.violated[state], is_violated);
                assign_bit(&mut update.successors[state], successor == 1);
                updates.push(update);
            }
        }
        self.flag_monitors.push(monitor);
    }

    fn add_counter(&mut self, monitor: IndexedMonitor) {
        for &(event, roles) in &monitor.events {
            let updates = &mut self.updates_by_event[event.as_index()];
            updates.counters.push(CounterUpdate {
                counter_index: self.counter_monitors.len(),
                kind: monitor.kind,
                roles,
            });
        }
        self.counter_monitors.push(monitor);
    }

    /// Iterates over the monitors in the order in which their failures are reported.
    pub(super) fn iter_monitors(&self) -> impl Iterator<Item = &IndexedMonitor> {
        self.flag_monitors.iter().chain(&self.counter_monitors)
    }

    pub(super) fn create_rule_states(&self) -> RuleStates {
        RuleStates {
            flags: vec![0; self.pending_masks.len()].into(),
            counters: vec![RuleMonitor::INITIAL_STATE; self.counter_monitors.len()].into(),
        }
    }

    /// Records an occurrence of `event`, or returns the index of a rule that it violates. After a
    /// violation, `states` is valid only once it has been cleared.
    #[inline]
    pub(super) fn record_event(&self, states: &mut RuleStates, event: Symbol) -> Result<(), usize> {
        let updates = &self.updates_by_event[event.as_index()];
        for update in &updates.flags {
            let flags = &mut states.flags[update.word_index];
            let violated = select_bits(*flags, update.violated);
            if violated != 0 {
                let flag_index = 64 * update.word_index + violated.trailing_zeros() as usize;
                return Err(self.flag_monitors[flag_index].rule_index);
            }
            *flags = select_bits(*flags, update.successors);
        }
        for update in &updates.counters {
            let state = &mut states.counters[update.counter_index];
            *state = update.kind.get_successor(*state, update.roles);
            if *state == RuleMonitor::VIOLATED_STATE {
                return Err(self.counter_monitors[update.counter_index].rule_index);
            }
        }
        Ok(())
    }

    /// Iterates over the rules that would be violated if the trace ended now, each with the events
    /// of which it requires one.
    pub(super) fn iter_pending_rules(
        &self,
        states: &RuleStates,
    ) -> impl Iterator<Item = (usize, impl Iterator<Item = Symbol>)> {
        let words = states.flags.iter().zip(&self.pending_masks);
        let flags = words
            .map(|(&flags, &masks)| select_bits(flags, masks))
            .zip(self.flag_monitors.chunks(64))
            .filter(|&(pending, _)| pending != 0)
            .flat_map(|(pending, monitors)| {
                let monitors = monitors.iter().enumerate();
                monitors.filter(move |(bit, _)| pending >> bit & 1 == 1)
            })
            .map(|(_, monitor)| (monitor, RESET));
        let counters = (self.counter_monitors.iter().zip(&states.counters))
            .filter(|&(_, &state)| state != RuleMonitor::INITIAL_STATE)
            .map(|(monitor, &state)| (monitor, monitor.kind.get_required_role(state)))
            .filter(|&(_, role)| role != 0);
        flags.chain(counters).map(|(monitor, role)| {
            let required = monitor
                .events
                .iter()
                .filter(move |entry| entry.1 & role != 0);
            (monitor.rule_index, required.map(|entry| entry.0))
        })
    }
}

/// Finds every rule that a trace violates, where a [`Checker`](super::Checker) stops at the first.
pub struct RuleEvaluator {
    index: RuleIndex,
    /// For each symbol of the traces' alphabet, its symbol in `index`.
    rule_events: Vec<Option<Symbol>>,
    states: RuleStates,
    violated_flags: Vec<u64>,
    violated_rules: Vec<usize>,
}

impl RuleEvaluator {
    /// Creates an evaluator of `rules` for traces over `alphabet`.
    pub fn new(rules: &[Rule], alphabet: &Alphabet) -> RuleEvaluator {
        let index = RuleIndex::new(rules);
        RuleEvaluator {
            rule_events: alphabet.build_symbol_map(&index.events),
            states: index.create_rule_states(),
            violated_flags: vec![0; index.pending_masks.len()],
            violated_rules: Vec::new(),
            index,
        }
    }

    /// Returns the indices of the rules that `trace` violates, each once, in unspecified order.
    pub fn find_violated_rules(&mut self, trace: &[Symbol]) -> &[usize] {
        let (index, states) = (&self.index, &mut self.states);
        states.clear();
        self.violated_flags.fill(0);
        for event in trace.iter().filter_map(|e| self.rule_events[e.as_index()]) {
            let updates = &index.updates_by_event[event.as_index()];
            for update in &updates.flags {
                let flags = &mut states.flags[update.word_index];
                self.violated_flags[update.word_index] |= select_bits(*flags, update.violated);
                *flags = select_bits(*flags, update.successors);
            }
            for update in &updates.counters {
                let state = &mut states.counters[update.counter_index];
                *state = update.kind.get_successor(*state, update.roles);
            }
        }
        self.violated_rules.clear();
        for (word_index, monitors) in index.flag_monitors.chunks(64).enumerate() {
            let pending = select_bits(states.flags[word_index], index.pending_masks[word_index]);
            let mut violated = self.violated_flags[word_index] | pending;
            while violated != 0 {
                let monitor = &monitors[violated.trailing_zeros() as usize];
                self.violated_rules.push(monitor.rule_index);
                violated &= violated - 1;
            }
        }
        // The two flags of a `NeverTogether` rule are adjacent.
        self.violated_rules.dedup();
        for (monitor, &state) in index.counter_monitors.iter().zip(&states.counters) {
            if state == RuleMonitor::VIOLATED_STATE || monitor.kind.get_required_role(state) != 0 {
                self.violated_rules.push(monitor.rule_index);
            }
        }
        &self.violated_rules
    }
}
