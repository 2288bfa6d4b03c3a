//! The error type of the learners.

use automata_core::{BuildError, Kind, SampleError};

use crate::method::Method;

/// Why no machine was learned.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No deterministic machine is consistent with the sample.
    #[error(transparent)]
    Sample(#[from] SampleError),
    /// The result is too large.
    #[error(transparent)]
    Build(#[from] BuildError),
    /// The sample is empty, or none of its traces has a label.
    #[error("there is no positive or negative trace to learn from")]
    NoTraces,
    /// There is no method of this name.
    #[error("unknown method {0:?}")]
    UnknownMethod(String),
    /// Alergia's significance level is not a probability.
    #[error("alpha must be greater than 0 and less than 1, but is {0}")]
    InvalidAlpha(f64),
    /// [`Config::noise`](crate::Config::noise) is set for a method whose result is always
    /// consistent with the sample.
    #[error("noise requires the auto method, but the method is {0}")]
    NoiseRequiresAuto(Method),
    /// [`Config::noise`](crate::Config::noise) is set for traces that have outputs instead of
    /// labels.
    #[error("noise applies only to labels, but these traces have the outputs of a {0}")]
    NoiseRequiresLabels(Kind),
    /// The exact method was given traces with outputs.
    #[error("the exact method learns a DFA, but these traces describe a {0}; use the auto method")]
    ExactRequiresLabels(Kind),
    /// A stochastic machine was requested for traces without outputs.
    #[error(
        "a stochastic machine is learned from traces with inputs and outputs, and these have no outputs; for a Markov chain, give the events as outputs and every step the same input"
    )]
    StochasticRequiresOutputs,
    /// The traces have this many distinct outputs, which is too many for a stochastic machine.
    #[error(
        "the traces have {0} distinct outputs, and a stochastic machine may have {limit}; remove counters, times and ids from the outputs",
        limit = automata_core::stochastic::FrequencyTree::MAX_OUTPUT_COUNT
    )]
    TooManyOutputs(usize),
    /// The observer cancelled learning before any machine was available.
    #[error("learning was interrupted")]
    Cancelled,
}
