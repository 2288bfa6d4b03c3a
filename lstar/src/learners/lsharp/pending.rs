//! The queries that identify the targets of transitions.

use super::LSharp;
use super::identify::IdentificationQuery;
use super::risk::PredictionRisk;
use crate::error::QueryResult;
use crate::membership::MembershipOracle;
use crate::structures::automaton::{Edge, State};
use crate::structures::observation_tree::Input;

/// The query that is required before a transition's target can be identified.
pub(super) enum PendingQuery {
    Word(Vec<Input>),
    /// The transition's prefix, followed by this suffix.
    Suffix(Vec<Input>),
    /// The transition's prefix, followed by inputs that separate these candidate states.
    Identification(Vec<State>),
}

impl LSharp<'_> {
    /// Runs the query of each transition.
    pub(super) fn run_pending_queries(
        &self,
        oracle: &mut MembershipOracle<'_>,
        pending_queries: &[(Edge, PendingQuery)],
    ) -> QueryResult<()> {
        let risk = &self.deferred.borrow().risk;
        if let [(edge, pending_query)] = pending_queries
            && !matches!(pending_query, PendingQuery::Word(_))
            && let (source, input) = self.hypothesis.automaton.get_source_and_input(*edge)
            && let access = self.hypothesis.access_sequences[source]
            && let Some(node) = oracle.find_simulation_start(access)
        {
            let query = self.build_query(oracle, *edge, Some(input), pending_query, risk);
            return oracle.simulate_adaptive_query(access, node, query);
        }
        let queries: Vec<_> = pending_queries
            .iter()
            .map(|(edge, query)| self.build_query(oracle, *edge, None, query, risk))
            .collect();
        oracle.run_queries(&queries)
    }

    /// With the `only_input` of `edge`, the query starts in its source state and not at a reset.
    fn build_query<'q>(
        &'q self,
        oracle: &MembershipOracle<'_>,
        edge: Edge,
        only_input: Option<Input>,
        pending_query: &PendingQuery,
        risk: &'q PredictionRisk,
    ) -> IdentificationQuery<'q> {
        let prefix = || match only_input {
            Some(input) => vec![input],
            None => oracle.build_word(self.edge_prefixes[edge], &[]),
        };
        let (word, suffix, candidates) = match pending_query {
            PendingQuery::Word(word) => (word.clone(), &[][..], &[][..]),
            PendingQuery::Suffix(suffix) => (prefix(), &suffix[..], &[][..]),
            PendingQuery::Identification(states) => (prefix(), &[][..], &states[..]),
        };
        IdentificationQuery::new(
            word,
            suffix.to_vec(),
            candidates
                .iter()
                .map(|&state| (state, self.basis_nodes[state]))
                .collect(),
            self.build_prior(oracle, edge),
            // Only a transition's first query may be truncated, so that every query makes progress.
            (!matches!(pending_query, PendingQuery::Word(_))
                && self.should_predict(oracle, edge)
                && oracle.get_cached_node(self.edge_prefixes[edge]).is_none())
            .then_some(risk),
        )
    }
}
