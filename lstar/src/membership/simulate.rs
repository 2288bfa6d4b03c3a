//! Fast paths for a model with white-box access.
//!
//! Each prefix stores its state in the model, so only the suffix has to be simulated.

use super::MembershipOracle;
use super::fingerprint::{OutputFingerprint, OutputSelection};
use super::prefix::{Prefix, PrefixEntry, SIMULATION_BATCH_SIZE};
use crate::Cost;
use crate::error::QueryResult;
use crate::structures::automaton::State;
use crate::structures::observation_tree::{Input, Node};
use crate::structures::query::Query;

/// Above this many nodes, outputs are not cached and every query counts as new. Simulating a model
/// is faster than a lookup in a large tree, so a lower limit saves time but overstates the query
/// cost.
const MAX_CACHED_NODES: usize = 1 << 17;
/// Likewise, queries whose prefix has more inputs than this are not cached.
const MAX_CACHED_PREFIX_LENGTH: u32 = 100;

fn compute_query_cost(prefix: &PrefixEntry, suffix_length: usize) -> Cost {
    let symbols = u64::from(prefix.length) + suffix_length as u64;
    Cost { symbols, resets: 1 }
}

impl MembershipOracle<'_> {
    /// Whether queries that begin with `prefix` bypass the observation tree.
    pub(super) fn should_bypass_cache(&self, prefix: &PrefixEntry) -> bool {
        self.tree.len() > MAX_CACHED_NODES || prefix.length > MAX_CACHED_PREFIX_LENGTH
    }

    fn are_runs_recorded(&self) -> bool {
        self.journal.is_some() || self.observer.is_step_reporting_enabled()
    }

    /// The node of `prefix`, if [`Self::simulate_adaptive_query`] may start there. It may not if
    /// anything needs the whole word of a query.
    pub(crate) fn find_simulation_start(&mut self, prefix: Prefix) -> Option<Node> {
        let is_direct = self.exact_model.is_some()
            && !self.are_runs_recorded()
            && self.violations.properties.is_empty()
            && self.is_within_length_limit(usize::MAX);
        is_direct.then(|| self.find_node(prefix))?
    }

    /// Runs `query` after `prefix`, whose node is `node`, without simulating `prefix` again. The
    /// tree and the cost are the same as after [`Self::run_queries`].
    pub(crate) fn simulate_adaptive_query(
        &mut self,
        prefix: Prefix,
        mut node: Node,
        mut query: impl Query,
    ) -> QueryResult<()> {
        self.report_progress_and_check_limits()?;
        let Some(model) = self.exact_model.as_deref() else {
            return Ok(());
        };
        let entry = self.prefixes.get_entry(prefix);
        let (mut state, mut output) = (entry.model_state as State, entry.model_output);
        // The query reads the tree, so the tree changes only after its last input.
        let mut steps = Vec::with_capacity(64);
        while let Some(input) = query.choose_next_input(&self.tree, output) {
            (state, output) = model.get_transition(state, input);
            steps.push((input, output));
        }
        let previous_node_count = self.tree.len();
        for &(input, output) in &steps {
            node = self.tree.get_or_insert_child(node, input, output);
        }
        if self.tree.len() > previous_node_count {
            let cost = compute_query_cost(entry, steps.len());
            self.cost += cost;
            self.net_cost += cost.get_total();
        }
        Ok(())
    }

    /// The model's fingerprint for `prefix` followed by `suffix`, or `None` if the query must take
    /// the regular path.
    pub(super) fn simulate_query(
        &mut self,
        prefix: Prefix,
        suffix: &[Input],
        selection: OutputSelection,
    ) -> Option<OutputFingerprint> {
        let entry = *self.prefixes.get_entry(prefix);
        let model = self.exact_model.as_deref()?;
        if self.should_bypass_cache(&entry) {
            self.cost += compute_query_cost(&entry, suffix.len());
            let outputs = model.iter_outputs(entry.model_state as State, suffix);
            return Some(OutputFingerprint::from_outputs(outputs, selection));
        }
        if entry.length == 0 || self.are_runs_recorded() {
            return None;
        }
        let (parent, previous_node_count) = (self.find_node(entry.parent)?, self.tree.len());
        let (model, tree) = (self.exact_model.as_deref()?, &mut self.tree);
        let mut node = tree.get_or_insert_child(parent, entry.input as Input, entry.model_output);
        let mut state = entry.model_state as State;
        let suffix_outputs = suffix.iter().map(|&input| {
            let output;
            (state, output) = model.get_transition(state, input);
            node = tree.get_or_insert_child(node, input, output);
            output
        });
        let fingerprint = OutputFingerprint::from_outputs(
            std::iter::once(entry.model_output).chain(suffix_outputs),
            selection,
        );
        if self.tree.len() > previous_node_count {
            self.cost += compute_query_cost(&entry, suffix.len());
        }
        Some(fingerprint)
    }

    /// The fingerprints of up to [`SIMULATION_BATCH_SIZE`] queries, if all of them bypass the
    /// cache.
    pub(super) fn simulate_batch(
        &mut self,
        prefixes: &[Prefix],
        suffix: &[Input],
        selection: OutputSelection,
    ) -> Option<[OutputFingerprint; SIMULATION_BATCH_SIZE]> {
        let model = self.exact_model.as_deref()?;
        let entries = prefixes
            .iter()
            .map(|&prefix| self.prefixes.get_entry(prefix));
        if suffix.is_empty() || !entries.clone().all(|entry| self.should_bypass_cache(entry)) {
            return None;
        }
        let mut states = [0; SIMULATION_BATCH_SIZE];
        let mut fingerprints = [OutputFingerprint::default(); SIMULATION_BATCH_SIZE];
        for (state, entry) in states.iter_mut().zip(entries) {
            *state = entry.model_state as State;
            self.cost += compute_query_cost(entry, suffix.len());
        }
        for &input in suffix {
            for (state, fingerprint) in states[..prefixes.len()].iter_mut().zip(&mut fingerprints) {
                let output;
                (*state, output) = model.get_transition(*state, input);
                *fingerprint = fingerprint.append_output(output, selection);
            }
        }
        Some(fingerprints)
    }
}
