//! Models and learner steps as text, and the summary of a model.

mod merge_step;
mod model_summary;
mod model_table;
mod step;
mod stochastic;
mod table_step;

pub use model_summary::{ModelSummary, TransitionDurations};
pub use model_table::{format_description, format_details, format_headline, format_tables};
pub use stochastic::{StochasticSummary, format_probability};
