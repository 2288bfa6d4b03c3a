//! Renders a model, a diff or witnesses in the file format that an extension selects.

use automata_core::Model;
use automata_core::analysis::{StochasticDiff, VerificationReport};
use automata_core::stochastic::StochasticModel;

use crate::error::Error;
use crate::options::Options;
use crate::pages::verification::render_verification_page;
use crate::pages::viewer;
use crate::render::stochastic_diff::render_differences;
use crate::render::witness::render_witness_svg;
use crate::render::{diff, overview};

/// A file format in which a model can be saved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ModelFormat {
    /// The complete model, as JSON.
    Json,
    /// A Graphviz DOT graph.
    Dot,
    /// An SVG diagram.
    Svg,
    /// The interactive viewer.
    Html,
    /// A Mermaid flowchart.
    Mermaid,
    /// A Markov decision process in the language of the PRISM model checker.
    Prism,
}

impl ModelFormat {
    /// The extensions that [`Self::from_extension`] accepts.
    pub const EXTENSIONS: &[&str] = &["json", "dot", "svg", "html", "mmd", "prism"];

    /// Parses a file extension, given without the dot and in any letter case.
    pub fn from_extension(extension: &str) -> Result<Self, Error> {
        let formats = [
            Self::Json,
            Self::Dot,
            Self::Svg,
            Self::Html,
            Self::Mermaid,
            Self::Prism,
        ];
        Ok(formats[find_extension_index(extension, Self::EXTENSIONS)?])
    }
}

/// A file format in which the difference between two models can be saved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DiffFormat {
    /// An SVG diagram.
    Svg,
    /// A Mermaid flowchart.
    Mermaid,
}

impl DiffFormat {
    /// The extensions that [`Self::from_extension`] accepts.
    pub const EXTENSIONS: &[&str] = &["svg", "mmd"];

    /// Parses a file extension, given without the dot and in any letter case.
    pub fn from_extension(extension: &str) -> Result<Self, Error> {
        Ok([Self::Svg, Self::Mermaid][find_extension_index(extension, Self::EXTENSIONS)?])
    }
}

/// A file format in which witnesses can be drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum VerificationFormat {
    /// An SVG diagram of the first witness.
    Svg,
    /// A page with every verdict and witness.
    Html,
}

impl VerificationFormat {
    /// The extensions that [`Self::from_extension`] accepts.
    pub const EXTENSIONS: &[&str] = &["svg", "html"];

    /// Parses a file extension, given without the dot and in any letter case.
    pub fn from_extension(extension: &str) -> Result<Self, Error> {
        Ok([Self::Svg, Self::Html][find_extension_index(extension, Self::EXTENSIONS)?])
    }
}

fn find_extension_index(
    extension: &str,
    expected: &'static [&'static str],
) -> Result<usize, Error> {
    expected
        .iter()
        .position(|candidate| candidate.eq_ignore_ascii_case(extension))
        .ok_or_else(|| Error::UnknownExtension {
            extension: extension.to_owned(),
            expected,
        })
}

/// Renders `model` in `format`. JSON and DOT contain the complete machine and ignore `options`.
///
/// ```
/// use automata_view::automata_core::Model;
/// use automata_view::{ModelFormat, Options, render_model};
///
/// let dot = "digraph { a [shape=doublecircle]; __start0 -> a; a -> a [label=tick] }";
/// let model = Model::from_dot(dot, None)?;
/// let format = ModelFormat::from_extension("DOT")?;
/// assert_eq!(render_model(&model, format, &Options::default())?, model.to_dot());
/// assert!(ModelFormat::from_extension("png").is_err());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn render_model(
    model: &Model,
    format: ModelFormat,
    options: &Options,
) -> Result<String, Error> {
    match format {
        ModelFormat::Json => Ok(model.to_json()),
        ModelFormat::Dot => Ok(model.to_dot()),
        ModelFormat::Svg => overview::svg(model, options),
        ModelFormat::Html => viewer(model, options),
        ModelFormat::Mermaid => overview::mermaid(model, options),
        ModelFormat::Prism => Ok(StochasticModel::from(model).to_prism()),
    }
}

/// Renders the stochastic `model` in `format`, as [`render_model`] does.
pub fn render_stochastic_model(
    model: &StochasticModel,
    format: ModelFormat,
    options: &Options,
) -> Result<String, Error> {
    match format {
        ModelFormat::Json => Ok(model.to_json()),
        ModelFormat::Dot => Ok(model.to_dot()),
        ModelFormat::Prism => Ok(model.to_prism()),
        ModelFormat::Svg | ModelFormat::Html | ModelFormat::Mermaid => {
            render_model(&model.to_support_model(), format, options)
        }
    }
}

/// Renders the difference between `old` and `new` as one diagram in `format`.
pub fn render_diff(
    old: &Model,
    new: &Model,
    format: DiffFormat,
    options: &Options,
) -> Result<String, Error> {
    match format {
        DiffFormat::Svg => diff::render_diff_svg(old, new, options),
        DiffFormat::Mermaid => diff::render_diff_mermaid(old, new, options),
    }
}

/// Draws the differences of `diff` on its first model, `old`, in `format`.
pub fn render_stochastic_diff(
    old: &StochasticModel,
    diff: &StochasticDiff,
    format: DiffFormat,
    options: &Options,
) -> Result<String, Error> {
    render_differences(old, diff, format == DiffFormat::Svg, options)
}

/// Draws the witnesses of `report` on `model` in `format`.
pub fn render_verification(
    model: &Model,
    report: &VerificationReport,
    format: VerificationFormat,
    options: &Options,
) -> Result<String, Error> {
    match format {
        VerificationFormat::Svg => render_witness_svg(model, report, options),
        VerificationFormat::Html => render_verification_page(model, report, options),
    }
}
