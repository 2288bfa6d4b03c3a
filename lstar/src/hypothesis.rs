//! The hypothesis, which learners build and equivalence queries check.

use automata_core::steps::TableStep;

use crate::error::QueryResult;
use crate::membership::{MembershipOracle, Prefix};
use crate::structures::automaton::{Automaton, State};
use crate::structures::observation_tree::Input;

/// Generates the words that a learner has deferred to the equivalence oracle, until there are none.
pub(crate) type DeferredTests<'a> = &'a dyn Fn(&MembershipOracle<'_>) -> Option<Vec<Input>>;

/// A learner's current machine.
pub(crate) struct Hypothesis {
    pub(crate) automaton: Automaton,
    /// For each state, a word that reaches it in both the hypothesis and the system.
    pub(crate) access_sequences: Vec<Prefix>,
}

impl Hypothesis {
    pub(crate) fn new(input_count: usize) -> Self {
        Self {
            automaton: Automaton::new(input_count),
            access_sequences: Vec::new(),
        }
    }

    pub(crate) fn add_state(
        &mut self,
        oracle: &mut MembershipOracle<'_>,
        access_sequence: Prefix,
    ) -> QueryResult<State> {
        oracle.check_growth(access_sequence)?;
        let state = self
            .automaton
            .add_state(oracle.query_state_output(access_sequence)?)?;
        self.access_sequences.push(access_sequence);
        oracle.state_count = self.access_sequences.len();
        Ok(state)
    }

    /// Adds a state for a learner without an observation table, emits a `NewState` step, and
    /// appends the prefixes of its transitions to `edge_prefixes`.
    pub(crate) fn add_discovered_state(
        &mut self,
        oracle: &mut MembershipOracle<'_>,
        access_sequence: Prefix,
        edge_prefixes: &mut Vec<Prefix>,
    ) -> QueryResult<State> {
        let state = self.add_state(oracle, access_sequence)?;
        edge_prefixes.extend(
            (0..oracle.get_input_count()).map(|input| oracle.extend_prefix(access_sequence, input)),
        );
        if state > 0 {
            oracle.emit_step(|oracle| TableStep::NewState {
                access: oracle.resolve_prefix(access_sequence),
            });
        }
        Ok(state)
    }
}
