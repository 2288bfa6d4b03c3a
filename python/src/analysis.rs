//! A model's `check`, `score`, `verify`, `diff` and `generate`.

use std::ops::ControlFlow;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use automata_core::analysis::properties::{Property, StepAlphabet, verify_model_with_steps};
use automata_core::analysis::{
    DiffReport, StochasticDiff, SuiteMethod, TestSuite, find_shared_inputs, intersect_inputs,
};
use automata_core::check::{CheckOptions, CheckSession, ScoreReport, ScoreSession};
use automata_core::files::OutputFiles;
use automata_core::stochastic::{AnyModel, StochasticModel};
use automata_core::{Model, Names, Observer, Trace};
use automata_view::{CheckResults, DiffFormat, VerificationFormat};
use pyo3::prelude::*;
use trace_io::{Reader, Report};

use crate::data::{DataSource, SourceArguments, forward_warnings};
use crate::model::NativeModel;
use crate::monitor::Monitor;
use crate::options::Options;

/// The JSON summary, the text report, and whether the command would exit with 0.
type CommandResult = (String, String, bool);

/// The names of the two models in the text of a diff.
const MODEL_NAMES: [&str; 2] = ["this model", "the other model"];

/// Takes the `output` paths, which must not be among the paths of `sources`.
fn take_outputs(
    options: &mut Options,
    extensions: &[&'static str],
    sources: &[DataSource],
) -> Result<OutputFiles> {
    let paths: Vec<PathBuf> = options.take_list("output")?;
    let input_paths: Vec<_> = sources.iter().filter_map(DataSource::get_path).collect();
    Ok(OutputFiles::new(&paths, extensions, &input_paths)?)
}

fn take_reader<'a>(
    options: &mut Options,
    model: &Model,
    observer: &'a mut dyn Observer,
) -> Result<Reader<'a>> {
    Ok(Reader::new()
        .with_observer(observer)
        .with_options(options.take_reading()?)
        .with_saved_options(model.reading.clone())
        .allow_unmatched(options.take_or_default("allow_unmatched")?)
        .with_event_origins(true))
}

fn read_traces(
    reader: Reader<'_>,
    sources: Vec<DataSource>,
    monitor: &Monitor,
    mut add_trace: impl FnMut(&Names, &Trace<'_>),
) -> Result<(Names, Report)> {
    let mut names = Names::default();
    let sources = sources.into_iter().map(DataSource::into_source);
    let report = reader.for_each_trace(sources, &mut names, |trace, names| {
        add_trace(names, &trace);
        match monitor.is_cancelled() {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        }
    })?;
    forward_warnings(&report, monitor);
    Ok((names, report))
}

#[pyfunction]
pub(crate) fn check_traces(
    model: Py<NativeModel>,
    sources: SourceArguments<'_>,
    options: &str,
    listener: &Bound<'_, PyAny>,
) -> PyResult<CommandResult> {
    let sources = DataSource::extract_sources(sources)?;
    Monitor::run_in_pool(listener, options, move |mut options, monitor| {
        let model = model.get().get_deterministic();
        let outputs = take_outputs(&mut options, &["html", "xml"], &sources)?;
        let render_options = options.take_render_options()?;
        let mut check_options = CheckOptions::default();
        check_options.allow_unfinished = options.take_or_default("allow_unfinished")?;
        check_options.allow_partial = options.take_or_default("allow_partial")?;
        check_options.max_failures = options.take_parsed("max_failures", str::parse)?;
        check_options.max_examples = options.take_value("examples")?;
        let checks_timing = options.take_or_default("timing")?;
        let mut observer = monitor.create_observer();
        let reader = take_reader(&mut options, model, &mut observer)?
            .with_event_times(check_options.allow_partial)
            .with_durations(checks_timing);
        options.reject_remaining()?;
        if checks_timing {
            model.require_duration_limits()?;
        }

        let mut session = CheckSession::new(model, check_options);
        let (names, read_report) = read_traces(reader, sources, monitor, |names, trace| {
            session.add_trace(names, trace);
        })?;
        let report = session.into_report(names, read_report.low_coverage);
        monitor.write_outputs(&outputs, |extension, out| {
            if extension == "xml" {
                return Ok(report.write_junit("statelearn", out)?);
            }
            let results = CheckResults {
                trace_count: report.totals.traces,
                groups: &report.groups,
                names: &report.names,
            };
            let page = automata_view::render_report(model, results, &render_options)?;
            Ok(out.write_all(page.as_bytes())?)
        })?;
        let summary = serde_json::to_string(&report.build_summary(&read_report.unmatched))?;
        Ok((summary, report.to_string(), report.totals.has_passed()))
    })
}

/// Also returns the JSON array of the rows.
#[pyfunction]
pub(crate) fn score_traces(
    model: Py<NativeModel>,
    sources: SourceArguments<'_>,
    options: &str,
    listener: &Bound<'_, PyAny>,
) -> PyResult<(String, CommandResult)> {
    let sources = DataSource::extract_sources(sources)?;
    Monitor::run_in_pool(listener, options, move |mut options, monitor| {
        let model = model.get().get_deterministic();
        let outputs = take_outputs(&mut options, &["jsonl", "csv"], &sources)?;
        let ranking_length = options.take_value("top")?;
        let mut observer = monitor.create_observer();
        let reader = take_reader(&mut options, model, &mut observer)?;
        options.reject_remaining()?;

        let mut session = ScoreSession::new(model);
        let (names, read_report) = read_traces(reader, sources, monitor, |names, trace| {
            session.add_trace(names, trace);
        })?;
        let report = session.into_report(names, read_report.low_coverage);
        monitor.write_outputs(&outputs, |extension, out| match extension {
            "csv" => Ok(report.write_csv(out)?),
            _ => Ok(report.write_json_lines(out)?),
        })?;
        let rows = serde_json::to_string(&report.iter_rows().collect::<Vec<_>>())?;
        let summary =
            report.build_summary(ranking_length.unwrap_or(ScoreReport::DEFAULT_RANKING_LENGTH));
        let json = serde_json::to_string(&summary)?;
        Ok((
            rows,
            (json, summary.to_string(), report.has_enough_matches()),
        ))
    })
}

#[pyfunction]
pub(crate) fn verify_properties(
    model: Py<NativeModel>,
    options: &str,
    listener: &Bound<'_, PyAny>,
) -> PyResult<CommandResult> {
    Monitor::run_in_pool(listener, options, move |mut options, monitor| {
        let model = model.get().get_deterministic();
        let loaded = options.take_property_sources()?.load_properties()?;
        let step_count = options.take_value("steps")?;
        let outputs = take_outputs(&mut options, VerificationFormat::EXTENSIONS, &[])?;
        let render_options = options.take_render_options()?;
        options.reject_remaining()?;
        ensure!(
            !loaded.properties.is_empty(),
            "name a property, with `property`, `properties` or `pattern`"
        );
        let report = verify_model_with_steps(model, &loaded.properties, step_count)?;
        let alphabet = StepAlphabet::from_model(model);
        monitor.add_warnings(&loaded.notes);
        monitor.add_warnings(Property::list_warnings(&loaded.properties, alphabet));
        monitor.write_outputs(&outputs, |extension, out| {
            let format = VerificationFormat::from_extension(extension)?;
            let text = automata_view::render_verification(model, &report, format, &render_options)?;
            Ok(out.write_all(text.as_bytes())?)
        })?;
        let summary = serde_json::to_string(&report)?;
        Ok((
            summary,
            report.format_text(true),
            report.count_violations() == 0,
        ))
    })
}

#[pyfunction]
pub(crate) fn diff_models(
    first: Py<NativeModel>,
    second: Py<NativeModel>,
    options: &str,
    listener: &Bound<'_, PyAny>,
) -> PyResult<CommandResult> {
    Monitor::run_in_pool(listener, options, move |mut options, monitor| {
        let outputs = take_outputs(&mut options, DiffFormat::EXTENSIONS, &[])?;
        let render_options = options.take_render_options()?;
        let uses_shared_inputs = options.take_or_default("shared_inputs")?;
        options.reject_remaining()?;
        let (mut a, mut b) = match (first.get().model.clone(), second.get().model.clone()) {
            (AnyModel::Deterministic(a), AnyModel::Deterministic(b)) => (a, b),
            (a, b) => {
                let models = [&a.into_stochastic(), &b.into_stochastic()];
                return diff_stochastic_models(
                    models,
                    uses_shared_inputs,
                    &outputs,
                    &render_options,
                    monitor,
                );
            }
        };
        if uses_shared_inputs {
            let inputs = find_shared_inputs(&[&a.machine, &b.machine])?;
            (a, b) = (a.restrict_inputs(&inputs), b.restrict_inputs(&inputs));
        }
        let mut report = DiffReport::new(&a, &b)?;
        if render_options.all {
            report = report.with_all_differences(&a, &b)?;
        }
        monitor.write_outputs(&outputs, |extension, out| {
            let format = DiffFormat::from_extension(extension)?;
            let text = automata_view::render_diff(&a, &b, format, &render_options)?;
            Ok(out.write_all(text.as_bytes())?)
        })?;
        let text = report.format_text(MODEL_NAMES) + &report.format_drift(render_options.all);
        Ok((
            serde_json::to_string(&report)?,
            text,
            report.is_equivalent(),
        ))
    })
}

fn diff_stochastic_models(
    models: [&StochasticModel; 2],
    uses_shared_inputs: bool,
    outputs: &OutputFiles,
    render_options: &automata_view::Options,
    monitor: &Monitor,
) -> Result<CommandResult> {
    let alphabets = models.map(|model| model.machine.get_inputs());
    let inputs = uses_shared_inputs.then(|| intersect_inputs(&alphabets));
    let diff = StochasticDiff::new(models, inputs.transpose()?.as_ref())?;
    monitor.write_outputs(outputs, |extension, out| {
        let format = DiffFormat::from_extension(extension)?;
        let text = automata_view::render_stochastic_diff(models[0], &diff, format, render_options)?;
        Ok(out.write_all(text.as_bytes())?)
    })?;
    let text = diff.format_text(MODEL_NAMES, render_options.all);
    Ok((serde_json::to_string(&diff)?, text, diff.equivalent))
}

/// Returns the JSON array of the test cases.
#[pyfunction]
pub(crate) fn generate_suite(
    model: Py<NativeModel>,
    options: &str,
    listener: &Bound<'_, PyAny>,
) -> PyResult<String> {
    Monitor::run_in_pool(listener, options, move |mut options, monitor| {
        let seed = options.take_or_default("seed")?;
        let extra_states: Option<u8> = options.take_value("extra_states")?;
        let method = match (extra_states.map(usize::from), options.take_value("random")?) {
            (Some(_), Some(_)) => anyhow::bail!("pass `extra_states` or `random`, not both"),
            (Some(extra_states), None) => SuiteMethod::Complete { extra_states },
            (None, Some(walk_count)) => SuiteMethod::Random { walk_count, seed },
            (None, None) => SuiteMethod::TransitionCover,
        };
        let is_accepted_only = options.take_or_default("accepted_only")?;
        options.reject_remaining()?;
        let mut suite = TestSuite::generate(model.get().get_deterministic(), method)?;
        if is_accepted_only {
            suite.retain_accepted();
        }
        monitor.add_warnings(suite.to_summary().warnings);
        Ok(serde_json::to_string(
            &suite.iter_cases().collect::<Vec<_>>(),
        )?)
    })
}
