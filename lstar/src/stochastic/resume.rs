//! Detects that a system has changed since its journal was written.

use automata_core::{StateId, Symbol};
use hashbrown::HashMap;

use super::planner::Planner;
use crate::structures::observation_tree::Output;
use crate::structures::query::QueryRun;
use crate::structures::symbol_table::SymbolTable;

/// The journal is discarded when the log-likelihood ratio of one state and input exceeds the number
/// of its outputs by this. An unchanged system does so in less than one test in ten million.
const MIN_LOG_LIKELIHOOD_RATIO: f64 = 14.0;

/// Compares the runs of this session with the journalled ones, in each state of the machine that
/// the journalled runs give.
pub(super) struct JournalMonitor {
    journalled: Planner,
    /// This session's runs, which are kept when the journal is discarded.
    pub(super) live_runs: Vec<QueryRun>,
    live_counts: HashMap<(StateId, Symbol), HashMap<Output, f64>>,
}

impl JournalMonitor {
    pub(super) fn new(journalled: Planner) -> JournalMonitor {
        JournalMonitor {
            journalled,
            live_runs: Vec::new(),
            live_counts: HashMap::new(),
        }
    }

    pub(super) fn add_run(&mut self, run: QueryRun) {
        for (state, input, output) in self.journalled.iter_steps(&run) {
            let counts = self.live_counts.entry((state, input)).or_default();
            *counts.entry(output).or_default() += 1.0;
        }
        self.live_runs.push(run);
    }

    /// Whether a likelihood-ratio test finds a distribution that differs between the two samples.
    pub(super) fn has_system_changed(&self, names: &SymbolTable) -> bool {
        let machine = &self.journalled.machine;
        let output_symbols = names.lock_outputs().build_symbol_map(machine.get_outputs());
        // The log-likelihood ratio is a sum of such terms over the cells and margins of the table.
        let compute_term = |count: f64| if count > 0.0 { count * count.ln() } else { 0.0 };
        let compute_split =
            |a: f64, b: f64| compute_term(a) + compute_term(b) - compute_term(a + b);
        self.live_counts.iter().any(|(&(state, input), counts)| {
            let journalled_total = machine.count_observations(state, input) as f64;
            let mut ratio = -compute_split(journalled_total, counts.values().sum());
            for (&output, &count) in counts {
                let transition = output_symbols[output as usize]
                    .and_then(|output| machine.get_transition(state, input, output));
                ratio += compute_split(transition.map_or(0.0, |it| it.count as f64), count);
            }
            let output_count = counts.len() + machine.get_distribution(state, input).len();
            ratio > MIN_LOG_LIKELIHOOD_RATIO + output_count as f64
        })
    }
}
