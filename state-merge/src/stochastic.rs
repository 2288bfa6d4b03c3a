//! Learning a stochastic machine from input/output traces.

use automata_core::stochastic::{AnyKind, FrequencyTree, StochasticModel};
use automata_core::text::format_count;
use automata_core::{Kind, Label, Observer, Sample, SampleError};
use serde::Serialize;

use crate::Error;

/// The method that models and summaries store.
const METHOD_NAME: &str = "frequency-merging";

/// The result of [`learn_stochastic`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LearnedStochastic {
    /// The model, with the counts of the traces.
    pub model: StochasticModel,
    /// The number of traces that were used, including duplicates.
    pub trace_count: u64,
}

/// The summary of a [`LearnedStochastic`]. It serialises as the output of `learn --json`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct StochasticLearningSummary<'a> {
    /// Always [`AnyKind::Stochastic`].
    pub kind: AnyKind,
    /// The learning method.
    pub method: &'static str,
    /// The number of traces that were used.
    pub traces: u64,
    /// The number of states of the model.
    pub states: usize,
    /// The number of transitions of the model.
    pub transitions: usize,
    /// The model's notes.
    pub notes: &'a [String],
}

impl LearnedStochastic {
    /// Summarises the result.
    pub fn to_summary(&self) -> StochasticLearningSummary<'_> {
        StochasticLearningSummary {
            kind: AnyKind::Stochastic,
            method: METHOD_NAME,
            traces: self.trace_count,
            states: self.model.machine.state_count(),
            transitions: self.model.machine.get_transition_count(),
            notes: &self.model.notes,
        }
    }
}

/// Learns a stochastic machine from the input/output traces of `sample`, which may contradict each
/// other. Negative traces are left out, and so is the start state's output of a Moore trace.
///
/// ```
/// use state_merge::automata_core::Sample;
///
/// let mut sample = Sample::new();
/// for output in ["ok", "ok", "ok", "lost"] {
///     sample.add_io_trace(["send"], [output]);
/// }
/// let machine = state_merge::learn_stochastic(&sample, &mut ())?.model.machine;
/// let probabilities: Vec<f64> = machine.iter_transitions().map(|it| it.1.probability).collect();
/// assert_eq!(probabilities, [0.25, 0.75]);
/// # Ok::<(), state_merge::Error>(())
/// ```
pub fn learn_stochastic(
    sample: &Sample,
    observer: &mut dyn Observer,
) -> Result<LearnedStochastic, Error> {
    let negative_count = sample.count_with_label(Label::Negative);
    let trace_count = sample.get_trace_count() - negative_count;
    let (names, kind) = (&sample.names, sample.infer_kind());
    if trace_count == 0 {
        return Err(Error::NoTraces);
    }
    if kind == Kind::Dfa {
        return Err(Error::StochasticRequiresOutputs);
    }
    if names.outputs.len() > FrequencyTree::MAX_OUTPUT_COUNT {
        return Err(Error::TooManyOutputs(names.outputs.len()));
    }
    // Sorted symbols make the result independent of the order of the traces.
    let (mut inputs, mut outputs) = (names.events.to_sorted(), names.outputs.to_sorted());
    let input_map = names.events.intern_into(&mut inputs);
    let output_map = names.outputs.intern_into(&mut outputs);
    let skipped_count = usize::from(kind == Kind::Moore);
    let mut tree = FrequencyTree::new();
    for trace in sample
        .traces()
        .filter(|trace| trace.label != Label::Negative)
    {
        if trace.outputs.len() != trace.events.len() + skipped_count {
            return Err(Error::Sample(SampleError::OutputCountMismatch {
                location: names.format_location(trace.origin),
                inputs: trace.events.len(),
                outputs: trace.outputs.len(),
                kind,
            }));
        }
        let steps = trace.events.iter().zip(&trace.outputs[skipped_count..]);
        let steps = steps
            .map(|(input, output)| (input_map[input.as_index()], output_map[output.as_index()]));
        tree.add_run(steps, trace.count);
    }
    if tree.is_full() {
        return Err(SampleError::TooLarge.into());
    }
    let machine = tree.merge_states(&inputs, &outputs, observer);
    let mut model = StochasticModel::new(machine.ok_or(Error::Cancelled)?);
    model.machine.pool_probabilities();
    model.method = Some(METHOD_NAME.to_owned());
    let note = "Estimated from the traces: states that they do not distinguish are merged.";
    model.notes.push(note.to_owned());
    if negative_count > 0 {
        (model.notes).push(format!(
            "Left out: {}.",
            format_count(negative_count, "negative trace")
        ));
    }
    Ok(LearnedStochastic { model, trace_count })
}
