//! Breadth-first search for a shortest trace that a model accepts and a monitor selects.

use indexmap::IndexMap;

use crate::{Model, RuleMonitor, StateId, Symbol};

/// The number of product states that one [`TraceSearch`] may visit. It bounds time to about a
/// second. A limit is needed because an `equal-counts` rule has infinitely many states.
const MAX_PRODUCT_STATES: usize = 2_000_000;

/// The search visited its maximum number of product states without a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct SearchLimitExceeded;

/// A deterministic automaton over the inputs of the searched model. Its initial state is 0.
pub(super) trait Monitor {
    /// The successor of `state` on `input`.
    fn get_successor(&self, state: i32, input: Symbol) -> i32;
    /// Whether a trace that ends in `state` is a result of the search.
    fn is_goal(&self, state: i32) -> bool;
}

/// Selects the traces that violate the rule.
impl Monitor for RuleMonitor {
    fn get_successor(&self, state: i32, input: Symbol) -> i32 {
        RuleMonitor::get_successor(self, state, input)
    }

    fn is_goal(&self, state: i32) -> bool {
        !self.is_satisfied(state)
    }
}

/// The state of the machine, of the goal monitor, and of each tracked rule.
#[derive(PartialEq, Eq, Hash)]
struct ProductState {
    machine: StateId,
    monitor: i32,
    rules: Box<[i32]>,
}

/// The last step of a shortest path to a product state.
#[derive(Clone, Copy, Default)]
struct Predecessor {
    index: usize,
    input: Symbol,
    depth: usize,
}

/// Searches among the traces that one model accepts.
pub(super) struct TraceSearch<'m> {
    model: &'m Model,
    rules: Vec<RuleMonitor>,
    remaining_state_count: usize,
}

impl<'m> TraceSearch<'m> {
    pub(super) fn new(model: &'m Model) -> TraceSearch<'m> {
        let inputs = model.machine.get_inputs();
        let rules = model
            .rules
            .iter()
            .map(|rule| RuleMonitor::new(rule, inputs));
        TraceSearch {
            model,
            rules: rules.collect(),
            remaining_state_count: MAX_PRODUCT_STATES,
        }
    }

    /// The first trace in shortlex order, of at most `max_length` events, that the model accepts
    /// and that ends in a goal state of `monitor`.
    ///
    /// The product with all rules is exponential in their number, so a rule joins the product only
    /// after a candidate trace has violated it.
    pub(super) fn find_shortest_trace(
        &mut self,
        monitor: &impl Monitor,
        max_length: usize,
    ) -> Result<Option<Vec<Symbol>>, SearchLimitExceeded> {
        let mut tracked_rules = Vec::new();
        while let Some(trace) = self.search_product(monitor, &tracked_rules, max_length)? {
            let violated = self.rules.iter().filter(|rule| !rule.accepts_trace(&trace));
            // Rules with finitely many states keep the product finite, so they come first.
            match violated.min_by_key(|rule| !rule.is_finite()) {
                Some(rule) => tracked_rules.push(rule.clone()),
                None => return Ok(Some(trace)),
            }
        }
        Ok(None)
    }

    fn search_product(
        &mut self,
        monitor: &impl Monitor,
        rules: &[RuleMonitor],
        max_length: usize,
    ) -> Result<Option<Vec<Symbol>>, SearchLimitExceeded> {
        let machine = &self.model.machine;
        let start = ProductState {
            machine: StateId::START,
            monitor: 0,
            rules: vec![0; rules.len()].into(),
        };
        let mut visited: IndexMap<ProductState, Predecessor, hashbrown::DefaultHashBuilder> =
            IndexMap::from_iter([(start, Predecessor::default())]);
        let mut index = 0;
        while let Some((state, &Predecessor { depth, .. })) = visited.get_index(index) {
            let rule_states = || rules.iter().zip(&state.rules);
            if machine.is_accepting(state.machine)
                && monitor.is_goal(state.monitor)
                && !rule_states().any(|(rule, &state)| rule.is_goal(state))
            {
                let path =
                    std::iter::successors(Some(visited[index]), |at| Some(visited[at.index]));
                let mut trace: Vec<Symbol> = path.take(depth).map(|at| at.input).collect();
                trace.reverse();
                return Ok(Some(trace));
            }
            let row = machine
                .get_row(state.machine)
                .iter()
                .filter(|_| depth < max_length);
            let successors = row.map(|step| {
                let rules =
                    rule_states().map(|(rule, &state)| rule.get_successor(state, step.input));
                let successor = ProductState {
                    machine: step.target,
                    monitor: monitor.get_successor(state.monitor, step.input),
                    rules: rules.collect(),
                };
                (step.input, successor)
            });
            let successors: Vec<(Symbol, ProductState)> = successors.collect();
            let (previous_count, depth) = (visited.len(), depth + 1);
            for (input, successor) in successors {
                if !successor.rules.contains(&RuleMonitor::VIOLATED_STATE) {
                    let predecessor = Predecessor {
                        index,
                        input,
                        depth,
                    };
                    visited.entry(successor).or_insert(predecessor);
                }
            }
            let remaining = self
                .remaining_state_count
                .checked_sub(visited.len() - previous_count);
            self.remaining_state_count = remaining.ok_or(SearchLimitExceeded)?;
            index += 1;
        }
        Ok(None)
    }
}
