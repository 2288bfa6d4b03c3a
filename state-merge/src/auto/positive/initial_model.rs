//! The initial machines for coarsening. Each kind finds structure that the others miss.

use automata_core::{Label, Observer, Sample, Trace};

use super::coarsen::coarsen_to_level;
use super::frequency_dfa::FrequencyDfa;
use super::parameters::{MAX_PAIRS_AT_FULL_SUBSAMPLE, MAX_SUBSAMPLE_EVENTS};
use crate::cross_validation::{Corpus, WeightedTrace};
use crate::greedy::{learn_greedy_model, learn_with};
use crate::{BayesFactor, Config, Error, Method, Strategy};

/// Forwards the cancellation of a shared observer to a nested learner, and ignores its progress.
pub(super) struct CancellationOnly<'a>(pub(super) &'a dyn Observer);

impl Observer for CancellationOnly<'_> {
    fn is_cancelled(&self) -> bool {
        self.0.is_cancelled()
    }
}

/// A method that builds an initial machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum InitialModel {
    /// A state for each event, which suits logs.
    LastEvent,
    /// States that differ in what may come next, which suits short, regular traces.
    KTails,
    /// States that differ in their probabilities, which finds an API's hidden state.
    Bayes,
}

impl InitialModel {
    pub(super) fn list_applicable(corpus: &Corpus<'_>) -> &'static [InitialModel] {
        if InitialModel::Bayes.compute_subsample_size(corpus) < corpus.adjacent_pair_count {
            &[InitialModel::LastEvent]
        } else {
            &[
                InitialModel::LastEvent,
                InitialModel::KTails,
                InitialModel::Bayes,
            ]
        }
    }

    fn compute_subsample_size(self, corpus: &Corpus<'_>) -> usize {
        match self {
            InitialModel::LastEvent => MAX_SUBSAMPLE_EVENTS,
            _ => {
                MAX_SUBSAMPLE_EVENTS * MAX_PAIRS_AT_FULL_SUBSAMPLE
                    / corpus.adjacent_pair_count.max(MAX_PAIRS_AT_FULL_SUBSAMPLE)
            }
        }
    }

    pub(super) fn get_description(self) -> &'static str {
        match self {
            InitialModel::LastEvent => "a state for each event",
            InitialModel::KTails => "k-tails with k = 1",
            InitialModel::Bayes => "merging by Bayes factor",
        }
    }

    /// Builds a machine of this kind, with counts, that accepts the traces outside `held_out_fold`,
    /// or all traces if it is `None`.
    pub(super) fn build_fitted_dfa(
        self,
        corpus: &Corpus<'_>,
        held_out_fold: Option<usize>,
        observer: &dyn Observer,
    ) -> Result<FrequencyDfa, Error> {
        let (subsample, is_complete) =
            corpus.select_subsample(held_out_fold, self.compute_subsample_size(corpus));
        let dfa = self
            .learn_structure(corpus, &subsample, &mut CancellationOnly(observer))?
            .fit_to_traces(corpus, subsample.iter().copied());
        let dfa = coarsen_to_level(dfa, 0);
        if is_complete {
            return Ok(dfa);
        }
        Ok(dfa.fit_to_traces(corpus, corpus.iter_training_traces(held_out_fold)))
    }

    fn learn_structure(
        self,
        corpus: &Corpus<'_>,
        subsample: &[WeightedTrace<'_>],
        observer: &mut dyn Observer,
    ) -> Result<FrequencyDfa, Error> {
        let machine = match self {
            InitialModel::LastEvent => return Ok(FrequencyDfa::with_single_state()),
            _ if subsample.is_empty() => return Ok(FrequencyDfa::with_single_state()),
            InitialModel::KTails => {
                let config = Config {
                    k: 1,
                    ..Method::KTails.into()
                };
                learn_greedy_model(&build_sample(corpus, subsample), &config, observer)?
                    .model
                    .machine
            }
            InitialModel::Bayes => {
                let scorer = BayesFactor::new(corpus.inputs.len());
                learn_with(
                    &build_sample(corpus, subsample),
                    &scorer,
                    Strategy::MostFrequentFirst,
                    observer,
                )?
            }
        };
        Ok(FrequencyDfa::from_machine(&machine, corpus))
    }
}

fn build_sample(corpus: &Corpus<'_>, traces: &[WeightedTrace<'_>]) -> Sample {
    let mut sample = Sample::new();
    sample.names = corpus.get_sample().names.clone();
    for trace in traces {
        sample.add_trace(Trace {
            count: trace.count,
            ..Trace::new(trace.events, Label::Positive)
        });
    }
    sample
}
