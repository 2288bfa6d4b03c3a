//! The interface of a learning algorithm.

use crate::error::QueryResult;
use crate::hypothesis::Hypothesis;
use crate::membership::MembershipOracle;
use crate::structures::observation_tree::Input;

pub(crate) trait Learner {
    /// Makes membership queries until the hypothesis is complete. Each of its transitions then has
    /// the output that the system gives after the source's access sequence.
    fn complete_hypothesis(&mut self, oracle: &mut MembershipOracle<'_>) -> QueryResult<()>;

    /// Processes a counterexample to the complete hypothesis.
    fn refine_hypothesis(
        &mut self,
        oracle: &mut MembershipOracle<'_>,
        counterexample: &[Input],
    ) -> QueryResult<()>;

    /// Returns an uncached word that the learner would have queried if it had not relied on a
    /// prediction, or `None` if there is none left. The caller must test the hypothesis on it.
    fn generate_deferred_test(&self, _oracle: &MembershipOracle<'_>) -> Option<Vec<Input>> {
        None
    }

    /// The current hypothesis. It may be incomplete between `refine_hypothesis` and the end of
    /// `complete_hypothesis`.
    fn get_hypothesis(&self) -> &Hypothesis;
}
