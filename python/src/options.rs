//! The keyword arguments of a call. An absent one leaves the library's default.

use std::fmt::Display;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use automata_core::Reading;
use automata_core::analysis::properties::{OutputSplitting, PropertySources};
use automata_core::text::parse_duration;
use pyo3::exceptions::{PyTypeError, PyValueError};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

/// The arguments that have not been taken yet.
pub(crate) struct Options(Map<String, Value>);

pub(crate) fn build_value_error(name: &str, cause: impl Display) -> anyhow::Error {
    PyValueError::new_err(format!("invalid `{name}`: {cause}")).into()
}

impl Options {
    pub(crate) fn from_json(text: &str) -> Result<Self> {
        Ok(Self(serde_json::from_str(text)?))
    }

    /// Removes the argument `name`. Python's `None` is the same as an absent argument.
    pub(crate) fn take_value<T: DeserializeOwned>(&mut self, name: &str) -> Result<Option<T>> {
        serde_json::from_value(self.0.remove(name).unwrap_or_default())
            .map_err(|error| build_value_error(name, error))
    }

    /// Like [`Options::take_value`], with `false` or 0 for an absent argument.
    pub(crate) fn take_or_default<T: DeserializeOwned + Default>(
        &mut self,
        name: &str,
    ) -> Result<T> {
        Ok(self.take_value(name)?.unwrap_or_default())
    }

    /// Removes an argument that is one value or a list of values.
    pub(crate) fn take_list<T: DeserializeOwned>(&mut self, name: &str) -> Result<Vec<T>> {
        match self.0.get(name) {
            Some(Value::Array(_)) => self.take_or_default(name),
            _ => Ok(Vec::from_iter(self.take_value(name)?)),
        }
    }

    /// Removes a string or a number, and parses its text as the command line does.
    pub(crate) fn take_parsed<T, E: Display>(
        &mut self,
        name: &str,
        parse: impl FnOnce(&str) -> Result<T, E>,
    ) -> Result<Option<T>> {
        let text = self.take_value(name)?.map(|value| match value {
            Value::String(text) => text,
            value => value.to_string(),
        });
        text.map(|text| parse(&text).map_err(|error| build_value_error(name, error)))
            .transpose()
    }

    /// Removes a string that must be the name of one of `choices`.
    pub(crate) fn take_choice<T: Copy>(
        &mut self,
        name: &str,
        choices: &[(&str, T)],
    ) -> Result<Option<T>> {
        self.take_parsed(name, |text| {
            let choice = choices
                .iter()
                .find(|choice| choice.0.eq_ignore_ascii_case(text));
            choice.map(|choice| choice.1).ok_or_else(|| {
                let names: Vec<_> = choices.iter().map(|choice| choice.0).collect();
                format!("expected one of {}", names.join(", "))
            })
        })
    }

    /// Removes a number of seconds, or a string such as `30m`.
    pub(crate) fn take_duration(&mut self, name: &str) -> Result<Option<Duration>> {
        self.take_parsed(name, |text| match text.parse() {
            Ok(seconds) => Duration::try_from_secs_f64(seconds).map_err(|error| error.to_string()),
            Err(_) => parse_duration(text),
        })
    }

    pub(crate) fn take_reading(&mut self) -> Result<Reading> {
        let templates_path: Option<PathBuf> = self.take_value("templates")?;
        let templates = templates_path.as_deref().map(trace_io::read_templates);
        Ok(Reading {
            format: self.take_value("format")?,
            trace_id: self.take_value("trace_id")?,
            event: self.take_list("event")?,
            time: self.take_value("time")?,
            label: self.take_value("label")?,
            count: self.take_value("count")?,
            trace_per_file: self.take_or_default("trace_per_file")?,
            keep_order: self.take_or_default("keep_order")?,
            session_gap: self.take_duration("session_gap")?,
            date_order: self.take_value("date_order")?,
            encoding: self.take_value("encoding")?,
            templates: templates.transpose()?.unwrap_or_default(),
            ..Reading::default()
        })
    }

    pub(crate) fn take_property_sources(&mut self) -> Result<PropertySources> {
        Ok(PropertySources {
            formulas: self.take_list("property")?,
            formula_files: self.take_list("properties")?,
            pattern_files: self.take_list("pattern")?,
            splitting: OutputSplitting {
                separator: self.take_value("output_separator")?,
                empty_output: self.take_value("empty_output")?,
            },
        })
    }

    pub(crate) fn take_render_options(&mut self) -> Result<automata_view::Options> {
        Ok(automata_view::Options {
            all: self.take_or_default("all")?,
            ..automata_view::Options::default()
        })
    }

    /// Fails with a `TypeError` if an argument was not taken.
    pub(crate) fn reject_remaining(&self) -> Result<()> {
        self.0.keys().next().map_or(Ok(()), |name| {
            Err(PyTypeError::new_err(format!("unexpected keyword argument '{name}'")).into())
        })
    }
}
