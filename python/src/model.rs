//! A model of any kind, with the operations that need no other input.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::Result;
use automata_core::check::{CheckOptions, CheckSession};
use automata_core::display::{self, ModelSummary};
use automata_core::files::{self, OutputFiles};
use automata_core::stochastic::{AnyKind, AnyModel, Simulator};
use automata_core::{Label, Model, Names, StateId, Symbol, Trace};
use automata_view::{ModelFormat, Options};
use pyo3::prelude::*;

use crate::error::convert_error;
use crate::options::build_value_error;

#[pyclass(frozen, module = "statelearn._native")]
pub(crate) struct NativeModel {
    pub(crate) model: AnyModel,
    /// The support of a stochastic `model`, which is built on first use.
    support: OnceLock<Model>,
}

impl From<AnyModel> for NativeModel {
    fn from(model: AnyModel) -> Self {
        Self {
            model,
            support: OnceLock::new(),
        }
    }
}

impl NativeModel {
    /// The model itself, or the support of a stochastic one.
    pub(crate) fn get_deterministic(&self) -> &Model {
        match &self.model {
            AnyModel::Deterministic(model) => model,
            AnyModel::Stochastic(model) => self.support.get_or_init(|| model.to_support_model()),
        }
    }

    fn render_model(&self, extension: &str, show_all: bool) -> Result<String> {
        let format = ModelFormat::from_extension(extension)?;
        let options = Options {
            all: show_all,
            ..Options::default()
        };
        Ok(match &self.model {
            AnyModel::Deterministic(model) => automata_view::render_model(model, format, &options),
            AnyModel::Stochastic(model) => {
                automata_view::render_stochastic_model(model, format, &options)
            }
        }?)
    }
}

#[pymethods]
impl NativeModel {
    fn render_text(&self, py: Python<'_>, extension: &str, show_all: bool) -> PyResult<String> {
        (py.detach(|| self.render_model(extension, show_all))).map_err(convert_error)
    }

    fn save_file(&self, py: Python<'_>, path: PathBuf, show_all: bool) -> PyResult<()> {
        py.detach(|| {
            let outputs = OutputFiles::new(&[path], ModelFormat::EXTENSIONS, &[] as &[&Path])?;
            outputs.write_atomically(|extension, out| -> Result<()> {
                Ok(out.write_all(self.render_model(extension, show_all)?.as_bytes())?)
            })
        })
        .map_err(convert_error)
    }

    fn build_summary(&self) -> PyResult<String> {
        match &self.model {
            AnyModel::Deterministic(model) => serde_json::to_string(&ModelSummary::new(model)),
            AnyModel::Stochastic(model) => serde_json::to_string(&model.to_summary()),
        }
        .map_err(convert_error)
    }

    fn format_headline(&self) -> String {
        match &self.model {
            AnyModel::Deterministic(model) => display::format_headline(model),
            AnyModel::Stochastic(model) => model.format_headline(),
        }
    }

    fn format_description(&self) -> String {
        match &self.model {
            AnyModel::Deterministic(model) => {
                display::format_description(model) + &display::format_details(model, false)
            }
            AnyModel::Stochastic(model) => model.format_description() + &model.format_table(false),
        }
    }

    fn minimize_model(&self, py: Python<'_>) -> Self {
        py.detach(|| match self.model.clone() {
            AnyModel::Deterministic(model) => AnyModel::Deterministic(model.into_minimized()),
            AnyModel::Stochastic(model) => AnyModel::Stochastic(model.into_minimized()),
        })
        .into()
    }

    fn build_regex(&self, py: Python<'_>, separator: &str) -> PyResult<String> {
        (py.detach(|| self.get_deterministic().to_regex(separator))).map_err(convert_error)
    }

    fn accepts_trace(&self, events: Vec<String>, outputs: Vec<String>) -> bool {
        let mut names = Names::default();
        let events: Vec<Symbol> = (events.iter())
            .map(|name| names.events.intern_name(name))
            .collect();
        let outputs: Vec<Symbol> = (outputs.iter())
            .map(|name| names.outputs.intern_name(name))
            .collect();
        let trace = Trace {
            outputs: &outputs,
            ..Trace::new(&events, Label::Positive)
        };
        let mut session = CheckSession::new(self.get_deterministic(), CheckOptions::default());
        session.add_trace(&names, &trace);
        session.into_report(names, None).totals.has_passed()
    }

    fn get_start_output(&self) -> Option<&str> {
        let machine = &self.get_deterministic().machine;
        let output = machine.get_state_output(StateId::START)?;
        Some(machine.get_outputs().get_name(output))
    }

    /// The outputs along `word`, up to the first input without a transition.
    fn run_word(&self, word: Vec<String>, seed: u64) -> Vec<String> {
        let outputs = match &self.model {
            AnyModel::Deterministic(model) => model.machine.respond(&word),
            AnyModel::Stochastic(model) => {
                let machine = &model.machine;
                let mut simulator = Simulator::new(machine, seed);
                (word.iter())
                    .map_while(|name| simulator.apply_input(machine.get_inputs().get_symbol(name)?))
                    .map(|transition| machine.get_outputs().get_name(transition.output))
                    .collect()
            }
        };
        outputs.into_iter().map(str::to_owned).collect()
    }
}

fn parse_kind(kind: Option<&str>) -> Result<Option<AnyKind>> {
    (kind.map(str::parse).transpose()).map_err(|error| build_value_error("kind", error))
}

#[pyfunction]
pub(crate) fn load_model(
    py: Python<'_>,
    path: PathBuf,
    kind: Option<&str>,
) -> PyResult<NativeModel> {
    py.detach(|| anyhow::Ok(files::load_any_model(&path, parse_kind(kind)?)?.into()))
        .map_err(convert_error)
}

#[pyfunction]
pub(crate) fn parse_model(py: Python<'_>, text: &str, kind: Option<&str>) -> PyResult<NativeModel> {
    py.detach(|| anyhow::Ok(AnyModel::parse(text, parse_kind(kind)?)?.into()))
        .map_err(convert_error)
}
