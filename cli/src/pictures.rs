//! Diagram and page outputs.

use std::path::Path;

use anyhow::Result;
use automata_core::Model;
use automata_view::{DiffFormat, Options};

use crate::output::OutputFiles;

/// The extensions that `-o` accepts for a diff.
pub(crate) const DIFF_EXTENSIONS: &[&str] = DiffFormat::EXTENSIONS;

/// Builds a diagram's title from the names of its source files.
pub(crate) fn build_title(paths: &[impl AsRef<Path>]) -> String {
    let get_file_name = |path: &Path| {
        path.file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned()
    };
    match paths {
        [] => String::new(),
        [only] => get_file_name(only.as_ref()),
        [first, others @ ..] => format!(
            "{} and {} more",
            get_file_name(first.as_ref()),
            others.len()
        ),
    }
}

/// Draws two models as one in each of `outputs`, which were checked against [`DIFF_EXTENSIONS`].
pub(crate) fn save_diff(
    a: &Model,
    b: &Model,
    outputs: &OutputFiles,
    options: &Options,
) -> Result<()> {
    outputs.write_atomically(|extension, out| {
        let text =
            automata_view::render_diff(a, b, DiffFormat::from_extension(extension)?, options)?;
        Ok(out.write_all(text.as_bytes())?)
    })
}
