//! The deviation, repair and probability of one trace.

use serde::Serialize;

use super::probability::ProbabilityModel;
use crate::check::{Checker, Repair, RepairQuality, Repairer};
use crate::{Model, Names, Symbol, Trace};

/// How far a trace is from a model.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TraceScore {
    /// 0 if the model accepts the trace. Otherwise the integer part is the number of edits in
    /// `repair`, plus one if that is incomplete, and the fraction orders traces with equally many.
    pub deviation: f64,
    /// The edits after which the model accepts the trace.
    pub repair: Repair,
    /// The natural logarithm of the trace's probability under the model's smoothed counts. It is
    /// finite, and ignores the rules.
    pub log_probability: f64,
}

/// Scores traces whose symbols all belong to one [`Names`], which may grow between calls.
///
/// ```
/// use automata_core::check::TraceScorer;
/// use automata_core::{Label, Model, PrefixTree, Sample};
///
/// let mut sample = Sample::new();
/// sample.add_word(["open", "verify", "close"], Label::Positive);
/// let model = Model::new(&PrefixTree::new(&sample)?.to_machine());
///
/// sample.add_word(["open", "close"], Label::Positive);
/// let score = TraceScorer::new(&model).score_trace(&sample.names, &sample.get_trace(1));
/// assert_eq!(score.repair.edits[0].to_string(), "`verify` is missing");
/// assert_eq!(score.deviation.floor(), 1.0);
/// # Ok::<(), automata_core::SampleError>(())
/// ```
pub struct TraceScorer<'m> {
    checker: Checker<'m>,
    probabilities: ProbabilityModel<'m>,
    repairer: Repairer<'m>,
    /// The machine's input for each event of the traces.
    inputs: Vec<Option<Symbol>>,
}

impl<'m> TraceScorer<'m> {
    /// Creates a scorer for `model`.
    pub fn new(model: &'m Model) -> TraceScorer<'m> {
        let checker = Checker::new(model);
        TraceScorer {
            probabilities: ProbabilityModel::new(&checker),
            repairer: Repairer::new(model),
            inputs: Vec::new(),
            checker,
        }
    }

    /// Scores `trace`, ignoring its label.
    pub fn score_trace(&mut self, names: &Names, trace: &Trace<'_>) -> TraceScore {
        let machine_inputs = self.checker.model.machine.get_inputs();
        let new_events = (self.inputs.len()..names.events.len()).map(|event| Symbol(event as u32));
        self.inputs.extend(
            new_events.map(|event| machine_inputs.get_symbol(names.events.get_name(event))),
        );
        let log_probability =
            self.probabilities
                .compute_log_probability(names, &self.inputs, trace);
        if self.checker.check(names, trace).is_none() {
            return TraceScore {
                deviation: 0.0,
                repair: Repair::default(),
                log_probability,
            };
        }
        let repair = self.repairer.find_repair(names, trace);
        let edit_count =
            repair.edits.len() + usize::from(repair.quality == RepairQuality::Incomplete);
        let edited_share = edit_count as f64 / (edit_count + trace.events.len() + 1) as f64;
        TraceScore {
            deviation: edit_count as f64 + edited_share,
            repair,
            log_probability,
        }
    }
}
