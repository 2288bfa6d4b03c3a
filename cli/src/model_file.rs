//! Opening and saving models.

use anyhow::Result;
use automata_core::Model;
pub(crate) use automata_core::files::{load_any_model, load_model, read_text};
use automata_core::stochastic::StochasticModel;
use automata_view::{ModelFormat, Options};

use crate::output::OutputFiles;

/// The extensions that `-o` accepts for a model.
pub(crate) const EXTENSIONS: &[&str] = ModelFormat::EXTENSIONS;

/// Writes `model` to each of `outputs`, which were checked against [`EXTENSIONS`].
pub(crate) fn save_model(
    model: &Model,
    outputs: &OutputFiles,
    render_options: &Options,
) -> Result<()> {
    outputs.write_atomically(|extension, out| {
        let format = ModelFormat::from_extension(extension)?;
        let text = automata_view::render_model(model, format, render_options)?;
        Ok(out.write_all(text.as_bytes())?)
    })
}

/// Writes the stochastic `model` as [`save_model`] does.
pub(crate) fn save_stochastic_model(
    model: &StochasticModel,
    outputs: &OutputFiles,
    render_options: &Options,
) -> Result<()> {
    outputs.write_atomically(|extension, out| {
        let format = ModelFormat::from_extension(extension)?;
        let text = automata_view::render_stochastic_model(model, format, render_options)?;
        Ok(out.write_all(text.as_bytes())?)
    })
}
