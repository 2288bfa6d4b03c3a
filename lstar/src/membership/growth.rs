//! Detects a live system that has no finite model, such as one with a counter in its outputs.

use automata_core::text;
use hashbrown::{HashMap, HashSet};

use super::{MembershipOracle, Prefix};
use crate::Error;
use crate::error::QueryResult;
use crate::structures::observation_tree::{Input, Node, ObservationTree, Output};
use crate::structures::query::{QueryRun, WordQuery};

/// The outputs are checked at this state count, and then whenever the count has doubled.
const FIRST_CHECK_STATE_COUNT: usize = 16;
/// With fewer distinct outputs than this, no cycle is repeated.
const MIN_OUTPUT_COUNT: usize = 8;
/// A cycle is repeated this many times, in order, for as long as it yields new outputs. The small
/// counts keep the check cheap on a finite system.
const REPETITION_COUNTS: [usize; 4] = [4, 32, 256, 2048];
/// A warning is given when this many outputs differ only in their numbers.
const WARNING_VARIANT_COUNT: usize = 32;
/// A warning is given when an access sequence has this many inputs.
const WARNING_ACCESS_LENGTH: u32 = 128;

#[derive(Default)]
pub(super) struct GrowthMonitor {
    checked_state_count: usize,
    has_warned: bool,
}

impl MembershipOracle<'_> {
    /// Called before the learner adds the state that `access` reaches. Warns once if the model
    /// appears to be unbounded. Without a budget, fails if a cycle keeps yielding new outputs.
    pub(crate) fn check_growth(&mut self, access: Prefix) -> QueryResult<()> {
        self.check_state_limits(
            self.state_count,
            self.prefixes.get_entry(access).length as usize,
        )?;
        if !self.is_live() || self.resume_state.is_replaying() {
            return Ok(());
        }
        if self.state_count >= FIRST_CHECK_STATE_COUNT.max(2 * self.growth.checked_state_count) {
            self.growth.checked_state_count = self.state_count;
            if self.budget.is_none() && self.is_within_length_limit(usize::MAX) {
                // These runs are not in the tree, so they must not be in the journal either.
                let journal = self.journal.take();
                let result = self.check_outputs_are_bounded();
                self.journal = journal;
                result?;
            }
            if let Some(cause) = self.describe_numeric_variants() {
                self.warn_of_growth(&cause);
            }
        }
        if self.prefixes.get_entry(access).length >= WARNING_ACCESS_LENGTH {
            self.warn_of_growth(&format!(
                "one state takes {WARNING_ACCESS_LENGTH} or more inputs to reach, so the system may \
                 hold an unbounded counter, queue or stack. Bound it in the adapter"
            ));
        }
        Ok(())
    }

    fn warn_of_growth(&mut self, cause: &str) {
        if !std::mem::replace(&mut self.growth.has_warned, true) {
            let state_count = text::format_thousands(self.state_count);
            self.observer.on_message(&format!(
                "warning: the model keeps growing ({state_count} states so far): {cause}, or set a budget"
            ));
        }
    }

    /// Describes the largest set of outputs that differ only in their numbers, if it is large.
    fn describe_numeric_variants(&self) -> Option<String> {
        let outputs = self.names.lock_outputs();
        let mut groups = HashMap::<Vec<&str>, Vec<&str>>::new();
        for name in outputs.iter_names() {
            let tokens = name.split(|character: char| !character.is_alphanumeric());
            let key = tokens.filter(|token| !token.contains(char::is_numeric));
            groups.entry(key.collect()).or_default().push(name);
        }
        groups.values_mut().for_each(|group| group.sort_unstable());
        let group = groups.values().max_by_key(|&group| (group.len(), group))?;
        (group.len() >= WARNING_VARIANT_COUNT).then(|| {
            format!(
                "{} replies differ only in a number, such as {} and {}, so a reply may contain a \
                 counter. Remove it in the adapter",
                text::format_thousands(group.len()),
                text::quote_name(group[0]),
                text::quote_name(group[1])
            )
        })
    }

    /// Repeats the distinct inputs of the word that leads to the deepest output.
    fn check_outputs_are_bounded(&mut self) -> QueryResult<()> {
        if self.names.lock_outputs().len() < MIN_OUTPUT_COUNT {
            return Ok(());
        }
        let prefix = find_deepest_output(&self.tree);
        let mut seen_inputs = HashSet::new();
        let mut cycle = prefix.clone();
        cycle.retain(|&input| seen_inputs.insert(input));
        let mut outputs = Vec::new();
        for repetition_count in REPETITION_COUNTS {
            let word = [&prefix[..], &cycle.repeat(repetition_count)].concat();
            outputs = self
                .send_uncached(QueryRun::default(), WordQuery(&word))?
                .outputs;
            let last_quarter = outputs.len() - cycle.len() * repetition_count / 4;
            let mut seen_outputs: HashSet<Output> = outputs.drain(..last_quarter).collect();
            outputs.retain(|&output| seen_outputs.insert(output));
            if outputs.is_empty() || seen_outputs.len() < repetition_count / 2 {
                return Ok(());
            }
        }
        Err(Error::UnboundedOutputs {
            cycle: self.names.resolve_word(&cycle),
            repetition_count: REPETITION_COUNTS[REPETITION_COUNTS.len() - 1],
            last_output: self.names.get_output_name(outputs[outputs.len() - 1]),
        }
        .into())
    }
}

/// Returns the shortest word for the output that a breadth-first search of `tree` reaches last.
fn find_deepest_output(tree: &ObservationTree) -> Vec<Input> {
    // Each entry is a node, its parent's index in the queue, and the input between them.
    let mut queue = vec![(Node::ROOT, 0, 0)];
    let (mut seen_outputs, mut index, mut deepest_index) = (HashSet::new(), 0, 0);
    while let Some(&(node, ..)) = queue.get(index) {
        if index > 0 && seen_outputs.insert(tree.get_output(node)) {
            deepest_index = index;
        }
        queue.extend(
            tree.iter_children(node)
                .map(|(input, child)| (child, index, input)),
        );
        index += 1;
    }
    let mut word = Vec::new();
    while deepest_index > 0 {
        let input;
        (_, deepest_index, input) = queue[deepest_index];
        word.push(input);
    }
    word.reverse();
    word
}
