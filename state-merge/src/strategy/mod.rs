//! Strategies for selecting the next promotion or merge.

mod chain_filter;
mod changes;
mod dependents;
mod first_fit;
mod full_fringe;
mod lookahead;
mod most_frequent;
mod red_index;
mod row;
mod score_table;
mod shortcuts;

pub(crate) use first_fit::run_first_fit;
pub(crate) use full_fringe::run_full_fringe;
pub(crate) use most_frequent::{CandidateFilter, DecisionSelector};

/// How [`learn_with`](crate::learn_with) selects decisions from a scorer's scores.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Strategy {
    /// As in EDSM: promote the shallowest blue state that has no valid merge, or else apply the
    /// highest-scoring merge.
    BestOfAll,
    /// As in RPNI and Alergia: merge the shallowest blue state into the shallowest compatible red
    /// state. Scores are ignored.
    FirstValid,
    /// As in `bayes`: apply the best merge of the most frequently visited blue state if it scores
    /// above zero, and otherwise promote that state. Only red states that share an outgoing symbol
    /// or termination with it are tried, and states that no counted trace reaches are omitted.
    MostFrequentFirst,
}
