//! Scorers whose evidence is a log likelihood.

use crate::engine::{Counting, Id, Join, Scorer, State, Worker};

/// A scorer whose evidence is a gain in log likelihood, so that whole machines can be compared.
pub(crate) trait Likelihood: Scorer + Sized {
    /// Returns the code length, in nats, of the sample's behaviour at a state of a final machine.
    fn compute_state_cost(&self, state: State<'_>) -> f64;

    /// Visits the red states that `blue` may merge with, each with the approximate evidence of the
    /// merge.
    fn for_each_merge(&self, worker: &mut Worker, blue: Id, mut visit: impl FnMut(Id, f64)) {
        for red_index in 0..worker.hypothesis.get_red_states().len() {
            let red = worker.hypothesis.get_red_states()[red_index];
            if let Ok(evidence) = worker.hypothesis.evaluate_merge(red, blue, self, &mut ()) {
                visit(red, evidence);
            }
        }
    }
}

/// The sum of two independent scorers. The first determines the counting mode and the minimum
/// evidence.
pub(crate) struct CombinedScorer<A, B>(pub(crate) A, pub(crate) B);

impl<A: Scorer, B: Scorer> Scorer for CombinedScorer<A, B> {
    const COUNTING: Counting = A::COUNTING;

    #[inline(always)]
    fn evidence(&self, join: &Join<'_>) -> f64 {
        self.0.evidence(join) + self.1.evidence(join)
    }

    fn get_min_evidence(&self) -> f64 {
        self.0.get_min_evidence()
    }
}

impl<A: Likelihood, B: Likelihood> Likelihood for CombinedScorer<A, B> {
    fn compute_state_cost(&self, state: State<'_>) -> f64 {
        self.0.compute_state_cost(state) + self.1.compute_state_cost(state)
    }
}
