//! Queries that consist of an access sequence and a suffix, as learners make them.

use super::fingerprint::{OutputFingerprint, OutputSelection};
use super::{MembershipOracle, remove_prefix_words};
use crate::error::QueryResult;
use crate::structures::automaton::State;
use crate::structures::observation_tree::{Input, Node, Output, UNKNOWN_OUTPUT};
use crate::structures::query::WordQuery;

/// The number of words simulated in an interleaved batch, which hides the memory latency of a large
/// model.
pub(super) const SIMULATION_BATCH_SIZE: usize = 32;

/// An access sequence, optionally extended by one input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Prefix(u32);

impl Prefix {
    pub(crate) const EMPTY: Self = Self(0);
}

#[derive(Clone, Copy)]
pub(super) struct PrefixEntry {
    pub(super) parent: Prefix,
    pub(super) input: u32,
    pub(super) length: u32,
    /// Where the word leads in an exact model, and its last output there.
    pub(super) model_state: u32,
    pub(super) model_output: Output,
    /// The word's node in the observation tree, cached after the first successful lookup.
    node: Option<Node>,
}

pub(super) struct PrefixTable(Vec<PrefixEntry>);

impl PrefixTable {
    pub(super) fn new() -> Self {
        let node = Some(Node::ROOT);
        Self(vec![PrefixEntry {
            parent: Prefix::EMPTY,
            input: 0,
            length: 0,
            model_state: 0,
            model_output: UNKNOWN_OUTPUT,
            node,
        }])
    }

    pub(super) fn get_entry(&self, prefix: Prefix) -> &PrefixEntry {
        &self.0[prefix.0 as usize]
    }
}

impl MembershipOracle<'_> {
    /// Removes all prefixes, for a learner that restarts.
    pub(crate) fn clear_prefixes(&mut self) {
        self.prefixes = PrefixTable::new();
    }

    pub(crate) fn extend_prefix(&mut self, parent: Prefix, input: Input) -> Prefix {
        let length = self.prefixes.get_entry(parent).length + 1;
        let source_state = self.get_model_state(parent);
        let transition = self
            .exact_model
            .as_ref()
            .map(|model| model.get_transition(source_state, input));
        let (model_state, model_output) = transition.unwrap_or((0, UNKNOWN_OUTPUT));
        self.prefixes.0.push(PrefixEntry {
            parent,
            input: input as u32,
            length,
            model_state: model_state as u32,
            model_output,
            node: None,
        });
        Prefix(self.prefixes.0.len() as u32 - 1)
    }

    pub(crate) fn get_prefix_length(&self, prefix: Prefix) -> usize {
        self.prefixes.get_entry(prefix).length as usize
    }

    pub(crate) fn get_model_state(&self, prefix: Prefix) -> State {
        self.prefixes.get_entry(prefix).model_state as State
    }

    /// The inputs of `prefix` and then `suffix`.
    pub(crate) fn build_word(&self, prefix: Prefix, suffix: &[Input]) -> Vec<Input> {
        let mut entry = self.prefixes.get_entry(prefix);
        let mut word = Vec::with_capacity(entry.length as usize + suffix.len());
        while entry.length > 0 {
            word.push(entry.input as Input);
            entry = self.prefixes.get_entry(entry.parent);
        }
        word.reverse();
        word.extend_from_slice(suffix);
        word
    }

    pub(crate) fn resolve_prefix(&self, prefix: Prefix) -> Vec<String> {
        self.names.resolve_word(&self.build_word(prefix, &[]))
    }

    /// The node of `prefix` in the observation tree, if it has been queried.
    pub(crate) fn find_node(&mut self, prefix: Prefix) -> Option<Node> {
        let entry = *self.prefixes.get_entry(prefix);
        let node = match (entry.node, self.prefixes.get_entry(entry.parent).node) {
            (Some(node), _) => {
                return Some(node).filter(|&node| self.tree.get_output(node) != UNKNOWN_OUTPUT);
            }
            (None, Some(parent)) => self.tree.get_child(parent, entry.input as Input),
            (None, None) => self
                .tree
                .find_node(Node::ROOT, &self.build_word(prefix, &[])),
        };
        self.prefixes.0[prefix.0 as usize].node = node;
        node
    }

    /// The node of `prefix`, if [`Self::find_node`] has found it.
    pub(crate) fn get_cached_node(&self, prefix: Prefix) -> Option<Node> {
        self.prefixes.get_entry(prefix).node
    }

    /// The fingerprint of `prefix` followed by `suffix`, if the observation tree contains that
    /// word.
    pub(crate) fn get_cached_fingerprint(
        &mut self,
        prefix: Prefix,
        suffix: &[Input],
        selection: OutputSelection,
    ) -> Option<OutputFingerprint> {
        let mut node = self.find_node(prefix)?;
        let mut fingerprint =
            OutputFingerprint::from_outputs(std::iter::once(self.tree.get_output(node)), selection);
        for &input in suffix {
            node = self.tree.get_child(node, input)?;
            fingerprint = fingerprint.append_output(self.tree.get_output(node), selection);
        }
        Some(fingerprint)
    }

    /// The fingerprint of `prefix` followed by `suffix`. The observation tree contains that word
    /// afterwards.
    pub(crate) fn query_and_cache(
        &mut self,
        prefix: Prefix,
        suffix: &[Input],
        selection: OutputSelection,
    ) -> QueryResult<OutputFingerprint> {
        loop {
            if let Some(fingerprint) = self.get_cached_fingerprint(prefix, suffix, selection) {
                return Ok(fingerprint);
            }
            self.run_queries(&[WordQuery(&self.build_word(prefix, suffix))])?;
        }
    }

    /// The fingerprint of `prefix` followed by `suffix`, for a learner that does not read the
    /// observation tree.
    #[inline]
    pub(crate) fn query_fingerprint(
        &mut self,
        prefix: Prefix,
        suffix: &[Input],
        selection: OutputSelection,
    ) -> QueryResult<OutputFingerprint> {
        match self.simulate_query(prefix, suffix, selection) {
            Some(fingerprint) => Ok(fingerprint),
            None => self.query_and_cache(prefix, suffix, selection),
        }
    }

    /// Queries `suffix` after each of `prefixes`, in reverse order. `on_result` receives each index
    /// and fingerprint.
    pub(crate) fn query_fingerprints(
        &mut self,
        prefixes: &[Prefix],
        suffix: &[Input],
        selection: OutputSelection,
        mut on_result: impl FnMut(usize, OutputFingerprint),
    ) -> QueryResult<()> {
        for (chunk_index, chunk) in prefixes.chunks(SIMULATION_BATCH_SIZE).enumerate().rev() {
            let batch_results = self.simulate_batch(chunk, suffix, selection);
            for (index, &prefix) in chunk.iter().enumerate().rev() {
                let fingerprint = match &batch_results {
                    Some(fingerprints) => fingerprints[index],
                    None => self.query_fingerprint(prefix, suffix, selection)?,
                };
                on_result(chunk_index * SIMULATION_BATCH_SIZE + index, fingerprint);
            }
        }
        Ok(())
    }

    /// The last output on `prefix`. Call it after a query that begins with `prefix`, so that the
    /// output is cached.
    pub(crate) fn query_last_output(&mut self, prefix: Prefix) -> QueryResult<Output> {
        let entry = self.prefixes.get_entry(prefix);
        if entry.model_output != UNKNOWN_OUTPUT && self.should_bypass_cache(entry) {
            return Ok(entry.model_output);
        }
        Ok(self
            .query_fingerprint(prefix, &[], OutputSelection::Last)?
            .0 as Output)
    }

    /// The output of the state that `prefix` reaches; 0 in a Mealy machine.
    pub(crate) fn query_state_output(&mut self, prefix: Prefix) -> QueryResult<Output> {
        if self.names.kind == automata_core::Kind::Mealy {
            Ok(0)
        } else {
            self.query_last_output(prefix)
        }
    }

    /// Runs `queries` in parallel on several instances, so that they are cached when needed
    /// individually.
    pub(crate) fn prefetch_queries<'s>(
        &mut self,
        queries: impl Iterator<Item = (Prefix, &'s [Input])>,
    ) -> QueryResult<()> {
        if self.get_max_batch_size() == 1 {
            return Ok(());
        }
        let words: Vec<_> = queries
            .map(|(prefix, suffix)| self.build_word(prefix, suffix))
            .collect();
        let queries: Vec<_> = remove_prefix_words(words.iter().map(Vec::as_slice).collect())
            .into_iter()
            .map(WordQuery)
            .collect();
        queries
            .chunks(self.get_max_batch_size())
            .try_for_each(|batch| self.run_queries(batch))
    }
}
