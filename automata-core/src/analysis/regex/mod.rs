//! Conversion of a DFA to a regular expression, by state elimination.

mod expression;
mod order;
mod syntax;

use std::collections::{BTreeMap, BTreeSet};

use self::expression::{EMPTY_WORD, Expression, ExpressionTable};
use crate::text::format_thousands;
use crate::{Kind, Machine, Model, StateId};

/// The maximum length of a regular expression, in bytes.
const MAX_LENGTH: usize = 50_000;
/// The maximum depth of its syntax tree. The regex crate's default limit is 250.
const MAX_DEPTH: usize = 240;
/// The maximum total length of the intermediate expressions, which bounds time and memory.
const MAX_TOTAL_LENGTH: usize = 50_000_000;
/// The maximum number of paths that are rerouted around eliminated states.
const MAX_PATH_COUNT: usize = 200_000;
/// The maximum number of states in the product of a machine and its rules.
const MAX_PRODUCT_STATES: usize = 20_000;

/// The reason why a model has no regular expression.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RegexError {
    /// The model is not a DFA.
    #[error("only a DFA has a regular expression, and this model is a {0}")]
    NotDfa(Kind),
    /// The rules need unbounded counters, or too many states.
    #[error(
        "the machine and its rules together need more than {} states, so their language may not be \
         regular; remove the rules from the model to convert the machine alone",
        format_thousands(MAX_PRODUCT_STATES)
    )]
    TooManyStates,
    /// The expression exceeds a size limit.
    #[error(
        "the regular expression exceeds the limit of {} bytes or {MAX_DEPTH} levels of nesting; \
         use the model itself, with `check`",
        format_thousands(MAX_LENGTH)
    )]
    TooLarge,
}

impl Model {
    /// Returns a regular expression that fully matches exactly the accepted traces, rules
    /// included, with their events joined by `separator`. Python's `re` and the regex crate both
    /// accept its syntax.
    pub fn to_regex(&self, separator: &str) -> Result<String, RegexError> {
        if self.machine.kind != Kind::Dfa {
            return Err(RegexError::NotDfa(self.machine.kind));
        }
        let product = self.build_rule_product(MAX_PRODUCT_STATES);
        let machine = product.ok_or(RegexError::TooManyStates)?.minimized();
        let ranks = order::rank_states(&machine);
        // Neither order gives the shorter expression for every machine.
        let orders = [
            EliminationOrder::LeastGrowth,
            EliminationOrder::Ranked(&ranks),
        ];
        let patterns = orders
            .into_iter()
            .filter_map(|order| ExpressionGraph::new(&machine, separator).eliminate_states(order));
        patterns.min_by_key(String::len).ok_or(RegexError::TooLarge)
    }
}

#[derive(Clone, Copy)]
enum EliminationOrder<'r> {
    /// The state whose elimination adds the least text.
    LeastGrowth,
    /// The state with the lowest of these ranks.
    Ranked(&'r [usize]),
}

/// An automaton whose edges are expressions. Its last two states are a new start and end state.
struct ExpressionGraph {
    table: ExpressionTable,
    successors: Vec<BTreeMap<usize, Expression>>,
    predecessors: Vec<BTreeSet<usize>>,
}

impl ExpressionGraph {
    fn new(machine: &Machine, separator: &str) -> ExpressionGraph {
        let (start, end) = (machine.state_count(), machine.state_count() + 1);
        let mut graph = ExpressionGraph {
            table: ExpressionTable::new(),
            successors: vec![BTreeMap::new(); end + 1],
            predecessors: vec![BTreeSet::new(); end + 1],
        };
        let is_live = machine.compute_live_states();
        let separator = graph.table.build_literal(separator);
        let mut rows: Vec<_> = machine
            .iter_states()
            .map(|s| (s.as_index(), s, separator))
            .collect();
        if separator == EMPTY_WORD {
            graph.add_edge(start, 0, EMPTY_WORD);
        } else {
            // No separator precedes the first input.
            rows.push((start, StateId::START, EMPTY_WORD));
        }
        for (source, state, prefix) in rows {
            let mut literals: BTreeMap<usize, Vec<Expression>> = BTreeMap::new();
            for step in machine
                .get_row(state)
                .iter()
                .filter(|t| is_live[t.target.as_index()])
            {
                let literal = graph
                    .table
                    .build_literal(machine.inputs.get_name(step.input));
                literals
                    .entry(step.target.as_index())
                    .or_default()
                    .push(literal);
            }
            for (target, literals) in literals {
                let union = graph.table.build_union(&literals);
                let label = graph.table.build_sequence(&[prefix, union]);
                graph.add_edge(source, target, label);
            }
            if machine.is_accepting(state) {
                graph.add_edge(source, end, EMPTY_WORD);
            }
        }
        graph
    }

    fn add_edge(&mut self, source: usize, target: usize, label: Expression) -> Expression {
        self.predecessors[target].insert(source);
        let entry = self.successors[source].entry(target);
        *entry
            .and_modify(|known| *known = self.table.build_union(&[*known, label]))
            .or_insert(label)
    }

    /// The text that eliminating `state` would add, by Delgado and Morais's estimate.
    fn estimate_growth(&self, state: usize) -> usize {
        let get_length = |label: &Expression| self.table.get_rendering(*label).text.len();
        let (mut incoming, mut outgoing) = ([0usize; 2], [0usize; 2]);
        for &source in self.predecessors[state]
            .iter()
            .filter(|&&source| source != state)
        {
            incoming = [
                incoming[0] + 1,
                incoming[1] + get_length(&self.successors[source][&state]),
            ];
        }
        for (_, label) in self.successors[state]
            .iter()
            .filter(|&(&target, _)| target != state)
        {
            outgoing = [outgoing[0] + 1, outgoing[1] + get_length(label)];
        }
        let loop_length = self.successors[state].get(&state).map_or(0, get_length);
        incoming[1] * outgoing[0].saturating_sub(1)
            + outgoing[1] * incoming[0].saturating_sub(1)
            + loop_length * (incoming[0] * outgoing[0]).saturating_sub(1)
    }

    /// Returns the pattern from the start to the end state, or `None` if it exceeds a limit.
    fn eliminate_states(mut self, order: EliminationOrder<'_>) -> Option<String> {
        let start = self.successors.len() - 2;
        let compute_key = |graph: &ExpressionGraph, state: usize| match order {
            EliminationOrder::LeastGrowth => (graph.estimate_growth(state), start - state),
            EliminationOrder::Ranked(ranks) => (ranks[state], start - state),
        };
        let mut keys: Vec<_> = (0..start).map(|state| compute_key(&self, state)).collect();
        let mut queue: BTreeSet<_> = keys.iter().copied().collect();
        let mut path_count = 0;
        while let Some((_, offset)) = queue.pop_first() {
            let state = start - offset;
            path_count += self.predecessors[state].len() * self.successors[state].len();
            if path_count > MAX_PATH_COUNT {
                return None;
            }
            for neighbour in self.eliminate_state(state)? {
                if neighbour < start && queue.remove(&keys[neighbour]) {
                    keys[neighbour] = compute_key(&self, neighbour);
                    queue.insert(keys[neighbour]);
                }
            }
        }
        Some(match self.successors[start].get(&(start + 1)) {
            None => r"[^\s\S]".to_owned(),
            Some(&EMPTY_WORD) => "(?:)".to_owned(),
            Some(&label) => self.table.get_rendering(label).text.clone(),
        })
    }

    /// Reroutes every path through `state`. Returns its neighbours, or `None` at a size limit.
    fn eliminate_state(&mut self, state: usize) -> Option<Vec<usize>> {
        let mut outgoing = std::mem::take(&mut self.successors[state]);
        let mut sources = std::mem::take(&mut self.predecessors[state]);
        sources.remove(&state);
        let self_loop = outgoing.remove(&state).unwrap_or(EMPTY_WORD);
        let repetition = self.table.build_repetition(self_loop, 0, None);
        for &target in outgoing.keys() {
            self.predecessors[target].remove(&state);
        }
        for &source in &sources {
            let prefix = self.successors[source].remove(&state)?;
            for (&target, &suffix) in &outgoing {
                let path = self.table.build_sequence(&[prefix, repetition, suffix]);
                let label = self.add_edge(source, target, path);
                let rendering = self.table.get_rendering(label);
                if rendering.text.len() > MAX_LENGTH
                    || rendering.depth > MAX_DEPTH
                    || self.table.total_length > MAX_TOTAL_LENGTH
                {
                    return None;
                }
            }
        }
        Some(sources.into_iter().chain(outgoing.into_keys()).collect())
    }
}
