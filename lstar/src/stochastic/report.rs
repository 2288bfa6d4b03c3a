//! The result of learning a stochastic system, as data and as text.

use automata_core::display::format_probability;
use automata_core::stochastic::{AnyKind, ConfidenceInterval, StochasticMachine, StochasticModel};
use serde::Serialize;

use super::precision::Precision;
use crate::{LearningSummary, QueryStatistics, StopReason, Verdict};

/// The method that models and summaries store.
const METHOD_NAME: &str = "steered-merging";

/// The result of [`learn_stochastic`](crate::learn_stochastic).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LearnedStochastic {
    /// The machine, with the counts of all runs.
    pub machine: StochasticMachine,
    /// The precision of its estimates, given that its states are the system's.
    pub precision: Precision,
    /// Why the run stopped early, if it did: it was cancelled, it reached a limit, or its budget
    /// was exhausted while some state still lacked an input.
    pub stop_reason: Option<StopReason>,
    /// The query statistics. The last change is that of the number of states.
    pub statistics: QueryStatistics,
    /// The number of hypotheses.
    pub rounds: usize,
}

/// The summary of a [`LearnedStochastic`]. It serialises as the output of `probe --json`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct StochasticLearningSummary<'a> {
    /// Always [`AnyKind::Stochastic`].
    pub kind: AnyKind,
    /// The verdict, which is never a proof, the query cost and the size of the model.
    #[serde(flatten)]
    pub learning: LearningSummary,
    /// The precision of the estimates.
    #[serde(flatten)]
    pub precision: Precision,
    /// The estimate of each transition.
    pub estimates: Vec<TransitionEstimate<'a>>,
}

/// The estimated probability of one transition.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TransitionEstimate<'a> {
    /// The index of the source state.
    pub from: u32,
    /// The input.
    pub input: &'a str,
    /// The output.
    pub output: &'a str,
    /// The estimated probability of `output`.
    pub probability: f64,
    /// Its 95% confidence interval.
    pub interval: Option<ConfidenceInterval>,
    /// The estimated probability of an unseen output for this state and input.
    pub unseen_probability: f64,
}

impl LearnedStochastic {
    /// Builds the model to save, whose notes state its precision.
    pub fn to_model(&self) -> StochasticModel {
        let mut model = StochasticModel::new(self.machine.clone());
        model.method = Some(METHOD_NAME.to_owned());
        model.notes.extend(self.describe_stop_reason());
        let precision = &self.precision;
        model.notes.push(format!(
            "Estimated, not proved: every 95% interval is within ±{} of its centre.",
            format_probability(precision.max_interval_radius)
        ));
        model.notes.push(format!(
            "The chance of an unseen output is {} per step, and {} for the least sampled state and input.",
            format_probability(precision.mean_unseen_probability),
            format_probability(precision.max_unseen_probability),
        ));
        model
    }

    /// Formats [`Self::stop_reason`] as a sentence.
    pub fn describe_stop_reason(&self) -> Option<String> {
        let verdict = Verdict::Unfinished(self.stop_reason?);
        Some(crate::describe_verdict(verdict, &self.statistics))
    }

    /// Summarises the run.
    pub fn to_summary(&self) -> StochasticLearningSummary<'_> {
        let (machine, statistics) = (&self.machine, &self.statistics);
        let estimates = machine
            .iter_transitions()
            .map(|(state, it)| TransitionEstimate {
                from: state.0,
                input: machine.get_inputs().get_name(it.input),
                output: machine.get_outputs().get_name(it.output),
                probability: it.probability,
                interval: machine.compute_interval(state, it),
                unseen_probability: machine.estimate_unseen_probability(state, it.input),
            });
        let tested = Verdict::Tested {
            complete_up_to: None,
        };
        let verdict = self.stop_reason.map_or(tested, Verdict::Unfinished);
        let size = (machine.state_count(), machine.get_transition_count());
        StochasticLearningSummary {
            kind: AnyKind::Stochastic,
            learning: LearningSummary::new(verdict, statistics, METHOD_NAME, size, self.rounds),
            precision: self.precision,
            estimates: estimates.collect(),
        }
    }
}
