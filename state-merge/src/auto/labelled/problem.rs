//! A prefix tree, and the likelihood model that scores machines for it.

use automata_core::Kind;
use automata_core::steps::Policy;

use super::candidate::Candidate;
use super::replay::replay_decisions;
use crate::engine::{Counting, Decision, Hypothesis, Labelling, RedCore, Worker};
use crate::explain::StepEmitter;
use crate::scores::Likelihood;
use crate::strategy::{CandidateFilter, DecisionSelector};
use crate::training_set::TrainingSet;

/// A penalty, in nats, that breaks ties in favour of merging. Without it, every event of a long
/// trace would get its own state.
const PROMOTION_TIE_PENALTY: f64 = 1e-9;

pub(super) struct SearchProblem<M> {
    pub(super) tree: Hypothesis,
    pub(super) model: M,
    /// Whether the traces have outputs. Every step then tests a merge, so deferring an ambiguous
    /// merge soon refutes it if it is wrong.
    pub(super) has_outputs: bool,
}

impl<M: Likelihood> SearchProblem<M> {
    /// Whether the model describes the positive traces themselves, and not only their labels.
    pub(super) const USES_WALK_MODEL: bool =
        matches!(M::COUNTING, Counting::DistinctPositiveTraces);

    pub(super) fn new(training_set: &TrainingSet<'_>, model: M) -> Self {
        let counting = if Self::USES_WALK_MODEL {
            Counting::DistinctPositiveTraces
        } else {
            Counting::DistinctTraces
        };
        Self {
            tree: Hypothesis::new(training_set, Labelling::FromSample, counting),
            model,
            has_outputs: training_set.tree.get_kind() != Kind::Dfa,
        }
    }

    /// Greedily decides the remaining blue states of the worker's hypothesis. Returns `None` if
    /// `should_stop`, which receives the worker and the number of blue states, returns true.
    pub(super) fn complete_greedily(
        &self,
        worker: &mut Worker,
        blue_candidate_count: usize,
        mut bias: impl FnMut(Decision) -> f64,
        mut should_stop: impl FnMut(&Worker, usize) -> bool,
    ) -> Option<Candidate> {
        let candidate_filter = if Self::USES_WALK_MODEL {
            CandidateFilter::SharedSymbol
        } else {
            CandidateFilter::All
        };
        let mut selector = DecisionSelector::new(
            &worker.hypothesis,
            &self.model,
            candidate_filter,
            blue_candidate_count,
        );
        selector.defers_ambiguous = self.has_outputs;
        if self.has_outputs {
            // Nearly every trial then ends after a few lookups in red states.
            worker.hypothesis.enable_dense_rows();
        }
        let mut bias = |decision| match decision {
            Decision::Promote { .. } => bias(decision) - PROMOTION_TIE_PENALTY,
            Decision::Merge { .. } => bias(decision),
        };
        while let Some(decision) = selector.select_decision(worker, &mut bias) {
            if should_stop(worker, selector.get_blue_count()) {
                return None;
            }
            selector.apply_decision(&mut worker.hypothesis, decision);
        }
        Some(Candidate::new(&worker.hypothesis, &self.model))
    }

    /// Emits the decisions that fold the prefix tree into `red_core`.
    pub(super) fn emit_steps(&self, red_core: &RedCore, emitter: &mut StepEmitter<'_>) {
        let mut hypothesis = self.tree.clone();
        replay_decisions(
            &mut hypothesis,
            red_core,
            |_, _| true,
            |hypothesis, decision| {
                emitter.emit_scored_round(hypothesis, &self.model, Policy::Searched, decision);
            },
        );
        emitter.emit_result(&hypothesis);
    }
}
