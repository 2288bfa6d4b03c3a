//! A* search for an alignment of a trace with a machine and the tracked rules.

use std::cmp::Reverse;

use hashbrown::HashMap;

use super::automaton::{Automaton, DistanceTable};
use super::frontier::{ExpansionStage, Frontier, Node, QueueEntry, SearchState};
use super::rule_product::{RuleDistance, RuleProduct};
use super::{EditKind, ObservedStep};
use crate::{Machine, StateId, Symbol, Transition};

/// The number of additional nodes that may be expanded at the end of the trace, where only
/// insertions can complete an alignment. The length of the trace is added to it.
const EXTRA_FINAL_NODES: usize = 128;
/// The maximum number of groups of machine states among which a beam is divided.
const MAX_STATE_GROUPS: usize = 32;

/// An edit in the symbols of the machine.
#[derive(Clone, Copy)]
pub(super) struct Move {
    pub(super) kind: EditKind,
    pub(super) position: usize,
    /// The transition taken; `None` for a surplus event.
    pub(super) transition: Option<Transition>,
}

#[derive(Default)]
pub(super) struct Alignment {
    pub(super) moves: Vec<Move>,
    /// The inputs of the repaired trace.
    pub(super) inputs: Vec<Symbol>,
}

pub(super) struct SearchResult {
    /// `None` if there is no alignment within the limit.
    pub(super) alignment: Option<Alignment>,
    /// No alignment has fewer moves than this.
    pub(super) lower_bound: usize,
    pub(super) node_count: usize,
}

#[derive(Clone, Copy)]
pub(super) enum SearchLimit {
    /// An exact search, which ends after this many nodes.
    NodeCount(usize),
    /// An inexact search, which expands this many nodes at each position, so that its time is linear
    /// in the length of the trace. It prefers nodes that are close to satisfying every rule.
    BeamWidth(usize),
}

pub(super) struct Search<'a> {
    pub(super) machine: &'a Machine,
    pub(super) automaton: &'a Automaton,
    pub(super) steps: &'a [ObservedStep],
    pub(super) machine_distances: Option<&'a DistanceTable>,
    pub(super) limit: SearchLimit,
    /// Whether a rule may enter its overflow state, in which no distance guides the search.
    pub(super) allows_overflow: bool,
}

impl Search<'_> {
    pub(super) fn find_alignment(&self, product: &mut RuleProduct<'_>) -> SearchResult {
        let mut frontier = Frontier::default();
        let (max_node_count, beam_width) = match self.limit {
            SearchLimit::NodeCount(count) => (Some(count), usize::MAX / 2),
            SearchLimit::BeamWidth(width) => (None, width),
        };
        // Each group of machine states has its own share of the beam. Otherwise cheap nodes in a state
        // from which the rules cannot be satisfied together would displace all others.
        let group_count =
            max_node_count.map_or(self.machine.state_count().min(MAX_STATE_GROUPS), |_| 1);
        let mut remaining_widths =
            vec![beam_width.div_ceil(group_count); (self.steps.len() + 1) * group_count];
        for width in &mut remaining_widths[self.steps.len() * group_count..] {
            *width += EXTRA_FINAL_NODES + self.steps.len();
        }
        let mut final_counts: HashMap<u32, usize> = HashMap::new();
        let (mut alignment, mut min_cost) = (None, 0);
        self.push_node(&mut frontier, product, Node::default());
        while let Some(entry) = frontier.queue.pop() {
            let Node { state, cost, .. } = frontier.nodes[entry.node.0];
            if let Some(max_node_count) = max_node_count {
                min_cost = entry.estimated_cost.0.max(min_cost);
                if frontier.nodes.len() > max_node_count {
                    break;
                }
            }
            if cost > frontier.costs[&state] {
                continue;
            }
            let step = self.steps.get(state.position);
            if entry.stage != ExpansionStage::Match {
                if entry.stage == ExpansionStage::FirstEdits && step.is_some() {
                    let edit = Some(EditKind::Surplus);
                    self.push_successor(&mut frontier, product, entry.node.0, edit, None);
                }
                // An insertion before an unknown input is equivalent to one after it.
                if step.is_none_or(|step| step.input.is_some()) {
                    let widths = &remaining_widths[state.position * group_count..][..group_count];
                    self.push_insertions(&mut frontier, product, entry, widths);
                }
                continue;
            }
            if step.is_none()
                && self.machine.is_accepting(state.machine)
                && product.is_satisfied(state.rules)
            {
                alignment = Some(build_alignment(&frontier.nodes, entry.node.0));
                break;
            }
            // Insertions at the end have a beam for each cost, so that a long chain of them is reached.
            if step.is_none() && max_node_count.is_none() {
                let count = final_counts.entry(cost).or_default();
                *count += 1;
                if *count > beam_width {
                    continue;
                }
            }
            let group = state.position * group_count + state.machine.as_index() % group_count;
            let Some(width) = remaining_widths[group].checked_sub(1) else {
                continue;
            };
            remaining_widths[group] = width;
            frontier.queue.push(QueueEntry {
                stage: ExpansionStage::FirstEdits,
                ..entry
            });
            if let Some(step) = step
                && let Some(input) = step.input
                && let Some(transition) = self.machine.get_transition(state.machine, input)
            {
                let edit =
                    (step.get_match_cost(transition.output) > 0).then_some(EditKind::WrongOutput);
                self.push_successor(&mut frontier, product, entry.node.0, edit, Some(transition));
            }
        }
        let unknown_count = self
            .steps
            .iter()
            .filter(|step| step.input.is_none())
            .count();
        SearchResult {
            alignment,
            lower_bound: min_cost as usize + unknown_count,
            node_count: frontier.nodes.len(),
        }
    }

    /// Adds the insertions of `entry`'s stage, and queues it again for the cheapest of the others.
    /// `remaining_widths` has the remaining beam width of each group of states at its position.
    fn push_insertions(
        &self,
        frontier: &mut Frontier,
        product: &mut RuleProduct<'_>,
        entry: QueueEntry,
        remaining_widths: &[usize],
    ) {
        let Node { state, cost, .. } = frontier.nodes[entry.node.0];
        let SearchState {
            position,
            machine,
            rules,
        } = state;
        let Some(parent) = product.estimate_distance(rules, machine, position) else {
            return;
        };
        let (current_cost, mut next_cost) = (entry.estimated_cost.0, u32::MAX);
        let mut insertions = std::mem::take(&mut frontier.insertions);
        for &transition in self.automaton.get_insertions(machine) {
            if remaining_widths[transition.target.as_index() % remaining_widths.len()] == 0 {
                continue;
            }
            let Some(distance) =
                product.estimate_insertion(rules, position, parent, transition.input)
            else {
                continue;
            };
            let (estimated_cost, _) =
                self.estimate_cost(cost + 1, position, transition.target, distance);
            if estimated_cost > current_cost {
                next_cost = next_cost.min(estimated_cost);
            } else if estimated_cost == current_cost || entry.stage == ExpansionStage::FirstEdits {
                insertions.push(transition);
            }
        }
        for transition in insertions.drain(..) {
            self.push_successor(
                frontier,
                product,
                entry.node.0,
                Some(EditKind::Missing),
                Some(transition),
            );
        }
        frontier.insertions = insertions;
        if next_cost < u32::MAX {
            frontier.queue.push(QueueEntry {
                estimated_cost: Reverse(next_cost),
                stage: ExpansionStage::DeferredInsertions,
                ..entry
            });
        }
    }

    /// Returns the `estimated_cost` and `total_distance` of a node that was reached with `cost` edits.
    fn estimate_cost(
        &self,
        cost: u32,
        position: usize,
        machine: StateId,
        rule_distance: RuleDistance,
    ) -> (u32, u32) {
        let machine_distance = match self.machine_distances {
            Some(table) => table.get_distance(position, machine),
            None => {
                let remaining_steps =
                    u32::try_from(self.steps.len() - position).unwrap_or(u32::MAX);
                self.automaton
                    .get_final_distance(machine)
                    .saturating_sub(remaining_steps)
            }
        };
        let total_distance = rule_distance.total.saturating_add(machine_distance);
        let min_cost = cost + machine_distance.max(rule_distance.bound);
        let estimated_cost = match self.limit {
            SearchLimit::NodeCount(_) => min_cost,
            SearchLimit::BeamWidth(_) => (2 * min_cost).saturating_add(total_distance),
        };
        (estimated_cost, total_distance)
    }

    fn push_successor(
        &self,
        frontier: &mut Frontier,
        product: &mut RuleProduct<'_>,
        parent: usize,
        edit: Option<EditKind>,
        transition: Option<Transition>,
    ) {
        let Node {
            mut state,
            mut cost,
            ..
        } = frontier.nodes[parent];
        // Every alignment deletes the unknown inputs, so they are left out of the cost.
        let is_unknown =
            edit == Some(EditKind::Surplus) && self.steps[state.position].input.is_none();
        cost += u32::from(edit.is_some() && !is_unknown);
        state.position += usize::from(edit != Some(EditKind::Missing));
        if let Some(transition) = transition {
            let Some(rules) = product.get_successor(state.rules, transition.input) else {
                return;
            };
            (state.machine, state.rules) = (transition.target, rules);
        }
        self.push_node(
            frontier,
            product,
            Node {
                state,
                cost,
                parent,
                edit,
                transition,
            },
        );
    }

    fn push_node(&self, frontier: &mut Frontier, product: &mut RuleProduct<'_>, node: Node) {
        let SearchState {
            position,
            machine,
            rules,
        } = node.state;
        let best_cost = frontier.costs.entry(node.state).or_insert(u32::MAX);
        if *best_cost <= node.cost || !self.automaton.is_live(machine) {
            return;
        }
        *best_cost = node.cost;
        if !self.allows_overflow && product.has_overflowed(rules) {
            return;
        }
        let Some(distance) = product.estimate_distance(rules, machine, position) else {
            return;
        };
        let (estimated_cost, total_distance) =
            self.estimate_cost(node.cost, position, machine, distance);
        frontier.queue.push(QueueEntry {
            estimated_cost: Reverse(estimated_cost),
            position,
            total_distance: Reverse(total_distance),
            parent: node.parent,
            node: Reverse(frontier.nodes.len()),
            stage: ExpansionStage::Match,
        });
        frontier.nodes.push(node);
    }
}

/// Follows the parents of the node at `index`.
fn build_alignment(nodes: &[Node], mut index: usize) -> Alignment {
    let (mut moves, mut inputs) = (Vec::new(), Vec::new());
    while index != 0 {
        let Node {
            parent,
            edit,
            transition,
            ..
        } = nodes[index];
        let position = nodes[parent].state.position;
        moves.extend(edit.map(|kind| Move {
            kind,
            position,
            transition,
        }));
        inputs.extend(transition.map(|transition| transition.input));
        index = parent;
    }
    moves.reverse();
    inputs.reverse();
    Alignment { moves, inputs }
}
