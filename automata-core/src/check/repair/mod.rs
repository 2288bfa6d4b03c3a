//! Cheapest repairs: the fewest edits after which a model, rules included, accepts a trace.
//!
//! An A* search aligns the trace with the product of the machine and the rules. That product is
//! exponential in the number of rules, so a rule joins it only after a candidate has violated it.
//! If the search exceeds its budget, a beam search finds a repair that may not be the cheapest.

mod automaton;
mod edit;
mod forbidden;
mod frontier;
mod rule_product;
mod search;

use std::cell::OnceCell;

use crate::{Kind, Model, Names, RuleMonitor, StateId, Symbol, Trace};
use automaton::{Automaton, DistanceTable};
pub use edit::{Edit, EditKind, Repair, RepairQuality};
use rule_product::{CompiledRule, RuleProduct};
use search::{Alignment, Search, SearchLimit};

/// The number of nodes after which the exact search for one trace ends. A higher value proves more
/// repairs cheapest, and takes longer on very deviant traces.
const NODE_BUDGET: usize = 1 << 13;
/// The budget is multiplied by one for each started block of this many events.
const EVENTS_PER_BUDGET: usize = 128;
/// The upper limit of that multiplier, which bounds memory to a few hundred MB.
const MAX_BUDGET_MULTIPLIER: usize = 256;
/// The minimum and maximum number of nodes that a beam search expands at each position.
const BEAM_WIDTHS: (usize, usize) = (2, 32);
/// The factor by which the beam is widened once, after it has found no alignment.
const RETRY_WIDTH_FACTOR: usize = 4;
/// The maximum number of searches for one trace.
const MAX_SEARCH_COUNT: usize = 64;
/// The number of violated rules that join the product after the first search. It doubles after
/// every fourth search.
const INITIAL_RULES_PER_SEARCH: usize = 32;
/// The maximum number of entries in the machine's distance table, and in all of the rules' tables.
const MAX_TABLE_ENTRIES: usize = 1 << 25;
/// The number of table entries that take as long to compute as one search node.
const TABLE_ENTRIES_PER_NODE: usize = 32;

/// A step of a trace, in the symbols of the machine.
#[derive(Clone, Copy)]
struct ObservedStep {
    /// `None` if the machine has no such input.
    input: Option<Symbol>,
    /// `None` if no output is recorded, and `Some(None)` if the machine has no such output.
    output: Option<Option<Symbol>>,
}

impl ObservedStep {
    /// The cost of aligning this step with a transition that has the same input and `output`.
    fn get_match_cost(self, output: Symbol) -> u32 {
        u32::from(self.output.is_some_and(|observed| observed != Some(output)))
    }
}

/// Splits the outputs of `trace` into a Moore machine's start output and those of the steps.
pub(super) fn split_outputs<'a>(kind: Kind, trace: &Trace<'a>) -> (Option<Symbol>, &'a [Symbol]) {
    match trace.outputs {
        _ if kind == Kind::Dfa => (None, &[]),
        [first, rest @ ..] if rest.len() >= trace.events.len() => (Some(*first), rest),
        outputs => (None, outputs),
    }
}

/// Finds repairs of traces under one model.
pub struct Repairer<'m> {
    model: &'m Model,
    machine_automaton: Automaton,
    /// Each rule's monitor, and its automaton once a search has needed it.
    rules: Vec<(RuleMonitor, OnceCell<CompiledRule>)>,
    node_budget: usize,
}

impl<'m> Repairer<'m> {
    /// Creates a repairer for `model`.
    pub fn new(model: &'m Model) -> Repairer<'m> {
        let rules = model.rules.iter();
        Repairer {
            model,
            machine_automaton: Automaton::from_model(model),
            rules: rules
                .map(|rule| {
                    (
                        RuleMonitor::new(rule, model.machine.get_inputs()),
                        OnceCell::new(),
                    )
                })
                .collect(),
            node_budget: NODE_BUDGET,
        }
    }

    /// Sets the approximate number of search nodes for one trace, above which a repair may be
    /// [approximate](RepairQuality::Approximate). The default is 8,192. A trace gets
    /// this many for each started block of 128 events.
    pub fn with_node_budget(self, node_budget: usize) -> Repairer<'m> {
        Repairer {
            node_budget,
            ..self
        }
    }

    /// Returns a repair of `trace`, whose symbols belong to `names`.
    pub fn find_repair(&self, names: &Names, trace: &Trace<'_>) -> Repair {
        let machine = &self.model.machine;
        let (start_output, outputs) = split_outputs(machine.get_kind(), trace);
        let map_output = |&output| {
            machine
                .get_outputs()
                .get_symbol(names.outputs.get_name(output))
        };
        let steps = trace
            .events
            .iter()
            .enumerate()
            .map(|(position, &event)| ObservedStep {
                input: machine
                    .get_inputs()
                    .get_symbol(names.events.get_name(event)),
                output: outputs.get(position).map(map_output),
            });
        let (alignment, quality) = self.align_steps(&steps.collect::<Vec<_>>());
        let mut edits = Vec::new();
        if let Some(observed) = start_output
            && let Some(expected) = machine.get_state_output(StateId::START)
            && map_output(&observed) != Some(expected)
        {
            edits.push(Edit {
                kind: EditKind::WrongOutput,
                position: 0,
                event: None,
                output: Some(names.outputs.get_name(observed).to_owned()),
                expected_output: Some(machine.get_outputs().get_name(expected).to_owned()),
            });
        }
        edits.extend(alignment.moves.iter().map(|step| {
            let (event, output) = match step.transition {
                Some(missing) if step.kind == EditKind::Missing => {
                    (machine.get_inputs().get_name(missing.input), None)
                }
                _ => (
                    names.events.get_name(trace.events[step.position]),
                    outputs.get(step.position),
                ),
            };
            let expected = step.transition.filter(|_| machine.get_kind() != Kind::Dfa);
            Edit {
                kind: step.kind,
                position: step.position,
                event: Some(event.to_owned()),
                output: output.map(|&output| names.outputs.get_name(output).to_owned()),
                expected_output: expected
                    .map(|t| machine.get_outputs().get_name(t.output).to_owned()),
            }
        }));
        Repair { edits, quality }
    }

    /// Searches repeatedly, each time with more of the rules that the last candidate violated.
    fn align_steps(&self, steps: &[ObservedStep]) -> (Alignment, RepairQuality) {
        let machine = &self.model.machine;
        let mut candidate = Alignment::default();
        if !self.machine_automaton.is_live(StateId::START) {
            return (candidate, RepairQuality::Incomplete);
        }
        let mut product = RuleProduct::new(steps, machine.get_inputs().len());
        let mut machine_distances: Option<DistanceTable> = None;
        let table_entries = self.machine_automaton.count_table_entries(steps);
        let multiplier = steps
            .len()
            .div_ceil(EVENTS_PER_BUDGET)
            .clamp(1, MAX_BUDGET_MULTIPLIER);
        let budget = self.node_budget.saturating_mul(multiplier);
        let branching_factor = 2 + machine.get_transition_count() / machine.state_count();
        let beam_width =
            (budget / branching_factor / (steps.len() + 1)).clamp(BEAM_WIDTHS.0, BEAM_WIDTHS.1);
        let (mut remaining_nodes, mut lower_bound) = (budget, 0);
        let mut has_beam_failed = false;
        for search_index in 0..MAX_SEARCH_COUNT {
            // The table of a large machine is computed only once searching without it costs as much.
            let is_table_pending =
                machine_distances.is_none() && table_entries <= MAX_TABLE_ENTRIES;
            let limit = match remaining_nodes {
                _ if is_table_pending => SearchLimit::NodeCount(
                    remaining_nodes.min(table_entries / TABLE_ENTRIES_PER_NODE),
                ),
                0 if has_beam_failed => SearchLimit::BeamWidth(RETRY_WIDTH_FACTOR * beam_width),
                0 => SearchLimit::BeamWidth(beam_width),
                node_count => SearchLimit::NodeCount(node_count),
            };
            let search = Search {
                machine,
                automaton: &self.machine_automaton,
                steps,
                machine_distances: machine_distances.as_ref(),
                limit,
                allows_overflow: !has_beam_failed,
            };
            let result = search.find_alignment(&mut product);
            lower_bound = result.lower_bound.max(lower_bound);
            let Some(alignment) = result.alignment else {
                match limit {
                    SearchLimit::BeamWidth(_) if has_beam_failed => break,
                    SearchLimit::BeamWidth(_) => has_beam_failed = true,
                    _ if is_table_pending => {
                        machine_distances = Some(self.machine_automaton.compute_distances(steps))
                    }
                    _ => remaining_nodes = 0,
                }
                continue;
            };
            candidate = alignment;
            remaining_nodes = remaining_nodes.saturating_sub(result.node_count);
            let violated = self
                .rules
                .iter()
                .filter(|(monitor, _)| !monitor.accepts_trace(&candidate.inputs));
            let violated: Vec<_> = violated
                .take(INITIAL_RULES_PER_SEARCH << (search_index / 4))
                .collect();
            if violated.is_empty() {
                let quality = match candidate.moves.len() <= lower_bound {
                    true => RepairQuality::Cheapest,
                    false => RepairQuality::Approximate,
                };
                return (candidate, quality);
            }
            for (monitor, compiled) in violated {
                product.add_rule(
                    monitor,
                    compiled.get_or_init(|| CompiledRule::new(monitor, machine)),
                );
            }
        }
        (candidate, RepairQuality::Incomplete)
    }
}
