//! The built-in implementations of [`Scorer`](crate::Scorer).

mod alergia;
mod bayes;
mod edsm;
mod labels;
mod likelihood;
mod walks;

pub use alergia::Alergia;
pub use bayes::BayesFactor;
pub use edsm::{SharedLabels, StatesEliminated};
pub(crate) use labels::{
    LabelModel, NoisyLabelModel, SimilarityAdjustedLabelModel, compute_output_entropy,
};
pub(crate) use likelihood::{CombinedScorer, Likelihood};
pub(crate) use walks::UniformWalkModel;
