//! The product of the rules that a search tracks, built on demand.

use hashbrown::{DefaultHashBuilder, HashMap};
use indexmap::IndexSet;

use super::automaton::{Automaton, DistanceTable, RuleState, UNREACHABLE};
use super::forbidden::find_forbidden_events;
use super::{MAX_TABLE_ENTRIES, ObservedStep};
use crate::{Machine, RuleMonitor, StateId, Symbol};

/// The maximum number of transitions in the product of the machine and one rule.
const MAX_PRODUCT_TRANSITIONS: usize = 1 << 20;

/// The index of a combination of rule states. The initial combination is 0.
pub(super) type ProductId = u32;

/// The tables of a rule that do not depend on the trace.
pub(super) struct CompiledRule {
    automaton: Automaton,
    /// The rule's events as a bit set, modulo 128.
    event_mask: u128,
    /// For each state of the machine and of `automaton`, whether both can still accept. It is empty
    /// above [`MAX_PRODUCT_TRANSITIONS`].
    is_live: Vec<bool>,
    /// For each of the rule's events, the successor of each state of `automaton`.
    successors: Vec<Vec<Option<StateId>>>,
}

impl CompiledRule {
    pub(super) fn new(monitor: &RuleMonitor, machine: &Machine) -> CompiledRule {
        let automaton = Automaton::from_monitor(monitor, machine.get_inputs());
        let mut is_live = Vec::new();
        if machine.get_transition_count() * automaton.get_state_count() <= MAX_PRODUCT_TRANSITIONS {
            let product = automaton.build_product(machine);
            is_live.extend(
                (0..product.get_state_count() as u32).map(|state| product.is_live(StateId(state))),
            );
        }
        let event_mask = monitor
            .iter_events()
            .fold(0, |mask, event| mask | 1 << (event.0 % u128::BITS));
        CompiledRule {
            successors: (monitor.iter_events())
                .map(|event| automaton.list_successors(event))
                .collect(),
            automaton,
            event_mask,
            is_live,
        }
    }
}

struct TrackedRule<'a> {
    monitor: &'a RuleMonitor,
    compiled: &'a CompiledRule,
    /// `None` if the tables of the earlier rules have reached [`MAX_TABLE_ENTRIES`].
    distances: Option<DistanceTable>,
}

impl TrackedRule<'_> {
    #[inline]
    fn get_distance(&self, position: usize, state: StateId) -> u32 {
        (self.distances.as_ref()).map_or(0, |table| table.get_distance(position, state))
    }
}

/// The edits that the tracked rules require in a suffix of the trace.
#[derive(Clone, Copy, Default)]
pub(super) struct RuleDistance {
    /// A lower bound: the sum over a set of rules that have no common event.
    pub(super) bound: u32,
    /// The sum of the edits that each rule requires alone.
    pub(super) total: u32,
    /// The union of the event masks of the rules that `bound` includes.
    used_events: u128,
}

/// Each tracked rule's monitor state, and the corresponding state of its automaton.
type RuleStates = Box<[(RuleState, StateId)]>;

/// A tracked rule's index, and the successor of each state of its automaton on one input.
type RuleColumn<'a> = (usize, &'a [Option<StateId>]);

/// A tracked rule's index, its state, and those of its events that are allowed.
type ForbiddenKey = (usize, RuleState, Vec<Symbol>);

pub(super) struct RuleProduct<'a> {
    steps: &'a [ObservedStep],
    rules: Vec<TrackedRule<'a>>,
    rules_by_input: Vec<Vec<RuleColumn<'a>>>,
    table_entry_count: usize,
    states: IndexSet<RuleStates, DefaultHashBuilder>,
    /// For each of `states`, events that occur in no suffix that satisfies the rules; `None` if there
    /// is no such suffix.
    forbidden_events: Vec<Option<Vec<Symbol>>>,
    /// The results of [`find_forbidden_events`].
    forbidden_cache: HashMap<ForbiddenKey, Option<Vec<Symbol>>>,
    successors: HashMap<(ProductId, Symbol), Option<ProductId>>,
    /// The distance, event mask and index of each rule in the latest estimate's bound.
    unsatisfied_rules: Vec<(u32, u128, usize)>,
}

impl<'a> RuleProduct<'a> {
    /// Creates a product of no rules, for the trace `steps`.
    pub(super) fn new(steps: &'a [ObservedStep], input_count: usize) -> RuleProduct<'a> {
        RuleProduct {
            steps,
            rules: Vec::new(),
            rules_by_input: vec![Vec::new(); input_count],
            table_entry_count: 0,
            states: IndexSet::from_iter([RuleStates::default()]),
            forbidden_events: vec![Some(Vec::new())],
            forbidden_cache: HashMap::new(),
            successors: HashMap::new(),
            unsatisfied_rules: Vec::new(),
        }
    }

    /// Tracks one more rule, which invalidates every [`ProductId`].
    pub(super) fn add_rule(&mut self, monitor: &'a RuleMonitor, compiled: &'a CompiledRule) {
        for (event, successors) in monitor.iter_events().zip(&compiled.successors) {
            self.rules_by_input[event.as_index()].push((self.rules.len(), successors));
        }
        self.table_entry_count +=
            compiled.automaton.count_table_entries(self.steps) + self.steps.len();
        let distances = (self.table_entry_count <= MAX_TABLE_ENTRIES)
            .then(|| compiled.automaton.compute_distances(self.steps));
        self.rules.push(TrackedRule {
            monitor,
            compiled,
            distances,
        });
        self.states.clear();
        self.forbidden_events.truncate(1);
        self.successors.clear();
        self.states
            .insert(vec![(RuleMonitor::INITIAL_STATE, StateId::START); self.rules.len()].into());
    }

    /// The successor of `id` on `input`, or `None` if the rules can then no longer be satisfied.
    pub(super) fn get_successor(&mut self, id: ProductId, input: Symbol) -> Option<ProductId> {
        let affected_rules = &self.rules_by_input[input.as_index()];
        if affected_rules.is_empty() {
            return Some(id);
        }
        if let Some(&successor) = self.successors.get(&(id, input)) {
            return successor;
        }
        let successor = self.compute_successor(id as usize, input);
        self.successors.insert((id, input), successor);
        successor
    }

    fn compute_successor(&mut self, id: usize, input: Symbol) -> Option<ProductId> {
        if self.forbidden_events[id].as_ref()?.contains(&input) {
            return None;
        }
        let (mut states, mut changed_rules) = (self.states[id].clone(), Vec::new());
        for &(index, _) in &self.rules_by_input[input.as_index()] {
            let rule = &self.rules[index];
            let state = rule.monitor.get_successor(states[index].0, input);
            if state == RuleMonitor::VIOLATED_STATE {
                return None;
            } else if state != states[index].0 {
                states[index] = (state, rule.compiled.automaton.find_state(state));
                changed_rules.push(index);
            }
        }
        let (successor, is_new) = self.states.insert_full(states);
        if is_new {
            let events = self.propagate_forbidden_events(id, successor, changed_rules);
            self.forbidden_events.push(events);
        }
        self.forbidden_events[successor]
            .as_ref()
            .map(|_| successor as ProductId)
    }

    /// Extends the forbidden events of `parent` to those of its successor `id`, starting from the
    /// rules in `worklist`.
    fn propagate_forbidden_events(
        &mut self,
        parent: usize,
        id: usize,
        mut worklist: Vec<usize>,
    ) -> Option<Vec<Symbol>> {
        let mut forbidden = self.forbidden_events[parent].clone()?;
        while let Some(index) = worklist.pop() {
            let monitor = self.rules[index].monitor;
            let allowed = monitor
                .iter_events()
                .filter(|event| !forbidden.contains(event));
            let entry =
                self.forbidden_cache
                    .entry((index, self.states[id][index].0, allowed.collect()));
            let events = entry.or_insert_with_key(|(_, state, allowed)| {
                find_forbidden_events(monitor, *state, allowed)
            });
            for &event in events.as_ref()? {
                forbidden.push(event);
                let rules = &self.rules_by_input[event.as_index()];
                worklist.extend(rules.iter().map(|&(index, _)| index));
            }
        }
        Some(forbidden)
    }

    /// Whether some rule is in a state that its automaton does not enumerate.
    pub(super) fn has_overflowed(&self, id: ProductId) -> bool {
        let mut rule_states = self.rules.iter().zip(&self.states[id as usize]);
        rule_states.any(|(rule, (_, state))| {
            state.as_index() + 1 == rule.compiled.automaton.get_state_count()
        })
    }

    pub(super) fn is_satisfied(&self, id: ProductId) -> bool {
        let mut rule_states = self.rules.iter().zip(&self.states[id as usize]);
        rule_states.all(|(rule, &(state, _))| rule.monitor.is_satisfied(state))
    }

    /// Returns the edits that the rules require from `position` on; `None` if a rule can no longer be
    /// satisfied.
    pub(super) fn estimate_distance(
        &mut self,
        id: ProductId,
        machine_state: StateId,
        position: usize,
    ) -> Option<RuleDistance> {
        self.unsatisfied_rules.clear();
        let rule_states = self.rules.iter().zip(&self.states[id as usize]);
        for (index, (rule, &(_, state))) in rule_states.enumerate() {
            let CompiledRule {
                automaton,
                event_mask,
                is_live,
                ..
            } = rule.compiled;
            let distance = rule.get_distance(position, state);
            let pair_index =
                machine_state.as_index() * automaton.get_state_count() + state.as_index();
            if distance >= UNREACHABLE || is_live.get(pair_index) == Some(&false) {
                return None;
            }
            if distance > 0 {
                self.unsatisfied_rules.push((distance, *event_mask, index));
            }
        }
        // No edit affects two rules without a common event, so their distances add up.
        self.unsatisfied_rules.sort_unstable_by(|a, b| b.cmp(a));
        let mut result = RuleDistance::default();
        self.unsatisfied_rules.retain(|&(distance, event_mask, _)| {
            result.total = result.total.saturating_add(distance);
            let is_disjoint = result.used_events & event_mask == 0;
            if is_disjoint {
                result.used_events |= event_mask;
                result.bound += distance;
            }
            is_disjoint
        });
        Some(result)
    }

    /// Estimates the distance after inserting `input`, from the rules on `input` alone and without
    /// building the successor; `None` if one of them can then no longer be satisfied. `parent` must be
    /// the result of the latest [`estimate_distance`](Self::estimate_distance), for `id` and `position`.
    pub(super) fn estimate_insertion(
        &self,
        id: ProductId,
        position: usize,
        parent: RuleDistance,
        input: Symbol,
    ) -> Option<RuleDistance> {
        let states = &self.states[id as usize];
        let (mut bound, mut total) = (0, parent.total);
        let mut is_parent_bound_valid = true;
        for &(index, successors) in &self.rules_by_input[input.as_index()] {
            let (rule, state) = (&self.rules[index], states[index].1);
            let old_distance = rule.get_distance(position, state);
            let new_distance = rule.get_distance(position, successors[state.as_index()]?);
            if new_distance >= UNREACHABLE {
                return None;
            }
            total = total
                .saturating_sub(old_distance)
                .saturating_add(new_distance);
            let other_distances = if parent.used_events & rule.compiled.event_mask == 0 {
                parent.bound
            } else if old_distance > 0
                && self.unsatisfied_rules.iter().any(|entry| entry.2 == index)
            {
                is_parent_bound_valid = false;
                parent.bound - old_distance
            } else {
                0
            };
            bound = bound.max(other_distances + new_distance);
        }
        if is_parent_bound_valid {
            bound = bound.max(parent.bound);
        }
        Some(RuleDistance {
            bound,
            total,
            ..parent
        })
    }
}
