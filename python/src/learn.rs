//! `statelearn.learn`

use anyhow::{Result, ensure};
use automata_core::stochastic::{AnyKind, AnyModel};
use automata_core::text::format_count;
use automata_core::{Reading, Sample};
use pyo3::prelude::*;
use state_merge::{Config, Method, MethodSettings, Score};
use trace_io::Reader;

use crate::data::{DataSource, SourceArguments, forward_warnings};
use crate::model::NativeModel;
use crate::monitor::Monitor;
use crate::options::{Options, build_value_error};

/// Returns the model and the JSON summary of the run.
#[pyfunction]
pub(crate) fn learn_model(
    sources: SourceArguments<'_>,
    options: &str,
    listener: &Bound<'_, PyAny>,
) -> PyResult<(NativeModel, String)> {
    let sources = DataSource::extract_sources(sources)?;
    Monitor::run_in_pool(listener, options, move |mut options, monitor| {
        let reading = options.take_reading()?;
        let kind: Option<AnyKind> = options.take_parsed("kind", str::parse)?;
        if kind == Some(AnyKind::Stochastic) {
            // The stochastic learner has no settings, and does not use random numbers.
            options.take_value::<u64>("seed")?;
            options.reject_remaining()?;
            let (sample, reading) = read_sample(sources, reading, monitor)?;
            let mut learned =
                state_merge::learn_stochastic(&sample, &mut monitor.create_observer())?;
            learned.model.reading = reading;
            let summary = serde_json::to_string(&learned.to_summary())?;
            return Ok((AnyModel::Stochastic(learned.model).into(), summary));
        }
        let config = take_config(&mut options, monitor)?;
        options.reject_remaining()?;
        let (sample, reading) = read_sample(sources, reading, monitor)?;
        if let Some(kind) = kind.and_then(AnyKind::to_deterministic) {
            let inferred_kind = sample.infer_kind();
            ensure!(
                kind == inferred_kind,
                "`kind` asks for a {kind}, but the traces describe a {inferred_kind}"
            );
        }
        let mut learned = state_merge::learn(&sample, &config, &mut monitor.create_observer())?;
        learned.model.reading = reading;
        let summary = serde_json::to_string(&learned.build_summary(&sample))?;
        Ok((AnyModel::Deterministic(learned.model).into(), summary))
    })
}

fn take_config(options: &mut Options, monitor: &Monitor) -> Result<Config> {
    let method = options.take_parsed("method", |name| name.to_lowercase().parse::<Method>())?;
    let mut config = method.map_or_else(Config::default, Config::from);
    config.noise = options.take_or_default("noise")?;
    config.time_limit = options.take_duration("time_limit")?;
    config.seed = options.take_value("seed")?.unwrap_or(config.seed);
    config.minimize = !options.take_or_default::<bool>("no_minimize")?;
    if let Some(rate) = options.take_value::<f64>("max_false_alarms")? {
        if !(0.0..1.0).contains(&rate) {
            let cause = "expected a rate below 1, such as 0.01";
            return Err(build_value_error("max_false_alarms", cause));
        }
        config.max_false_alarms = rate;
    }
    let scores = [("labels", Score::Labels), ("states", Score::States)];
    let unused_settings = config.apply_settings(MethodSettings {
        k: options.take_value("k")?,
        score: options.take_choice("score", &scores)?,
        alpha: options.take_value("alpha")?,
    });
    for setting in unused_settings {
        monitor.add_warnings([setting.format_warning(&format!("`{}`", setting.name))]);
    }
    Ok(config)
}

/// Reads the trace files and tables among `sources`, and then the journals.
fn read_sample(
    sources: Vec<DataSource>,
    reading: Reading,
    monitor: &Monitor,
) -> Result<(Sample, Reading)> {
    let (mut journals, mut trace_sources) = (Vec::new(), Vec::new());
    for source in sources {
        let path = source.get_path();
        match path.and_then(|path| Some((path.to_owned(), lstar::open_journal(path)?))) {
            Some(journal) => journals.push(journal),
            None => trace_sources.push(source.into_source()),
        }
    }
    let (mut sample, mut saved_reading) = (Sample::new(), Reading::default());
    if !trace_sources.is_empty() {
        let mut observer = monitor.create_observer();
        let reader = Reader::new().with_options(reading);
        let (traces, report) = reader.with_observer(&mut observer).sample(trace_sources)?;
        forward_warnings(&report, monitor);
        (sample, saved_reading) = (traces, report.reading);
    }
    for (path, journal) in journals {
        if let damaged_count @ 1.. = lstar::read_journal(journal, &path, &mut sample)? {
            let skipped = format_count(damaged_count, "damaged record");
            monitor.add_warnings([format!("{}: skipped {skipped}", path.display())]);
        }
    }
    Ok((sample, saved_reading))
}
