//! `statelearn.probe`

use std::path::PathBuf;

use anyhow::Result;
use automata_core::Kind;
use automata_core::stochastic::{AnyKind, AnyModel};
use lstar::{Config, Journal, Limits, Method, Target, TesterKind, Verdict};
use pyo3::prelude::*;

use crate::model::NativeModel;
use crate::monitor::Monitor;
use crate::options::Options;
use crate::system::{Callbacks, PythonSystem};

/// Returns the model and the JSON summary of the run. `options` must contain `kind`.
#[pyfunction]
pub(crate) fn probe_system(
    callbacks: Callbacks,
    inputs: Vec<String>,
    reference: Option<&NativeModel>,
    options: &str,
    listener: &Bound<'_, PyAny>,
) -> PyResult<(NativeModel, String)> {
    Monitor::run_on_caller(listener, |monitor| {
        let mut options = Options::from_json(options)?;
        let kind: Option<AnyKind> = options.take_parsed("kind", str::parse)?;
        let is_stochastic = kind == Some(AnyKind::Stochastic);
        let mut config = take_common_config(&mut options)?;
        if !is_stochastic {
            take_deterministic_config(&mut options, &mut config, monitor)?;
            config.reference = reference.map(|model| model.get_deterministic().machine.clone());
        }
        options.reject_remaining()?;

        let kind = kind
            .and_then(AnyKind::to_deterministic)
            .unwrap_or(Kind::Mealy);
        let system = PythonSystem {
            callbacks: &callbacks,
            kind,
            monitor,
        };
        let target = match callbacks.reset {
            Some(_) => Target::system(kind, &inputs, system),
            None => Target::from_acceptors(&inputs, [system]),
        };
        let mut observer = monitor.create_polling_observer();
        if is_stochastic {
            let learned = lstar::learn_stochastic(target, &config, &mut observer)?;
            monitor.add_warnings(learned.describe_stop_reason());
            let summary = serde_json::to_string(&learned.to_summary())?;
            return Ok((AnyModel::Stochastic(learned.to_model()).into(), summary));
        }
        let learned = lstar::learn(target, &config, &mut observer)?;
        if matches!(learned.verdict, Verdict::Unfinished(_)) {
            monitor.add_warnings([lstar::describe_verdict(
                learned.verdict,
                &learned.statistics,
            )]);
        }
        let summary = serde_json::to_string(&learned.to_summary())?;
        Ok((AnyModel::Deterministic(learned.to_model()).into(), summary))
    })
}

/// Takes the options that apply to every kind of system.
fn take_common_config(options: &mut Options) -> Result<Config> {
    let journal_path: Option<PathBuf> = options.take_value("journal")?;
    Ok(Config {
        seed: options.take_or_default("seed")?,
        budget: options.take_value("budget")?,
        tries: options.take_or_default("examples")?,
        journal: Journal::resolve_options(journal_path.as_deref(), None, true),
        limits: Limits {
            max_length: options.take_value("max_length")?,
            max_states: options.take_value("max_states")?,
            time_limit: options.take_duration("time_limit")?,
        },
        ..Config::default()
    })
}

fn take_deterministic_config(
    options: &mut Options,
    config: &mut Config,
    monitor: &Monitor,
) -> Result<()> {
    let methods = [
        Method::Auto,
        Method::LStar,
        Method::RivestSchapire,
        Method::KearnsVazirani,
        Method::LSharp,
        Method::InputClasses,
    ];
    let method =
        options.take_choice("method", &methods.map(|method| (method.get_name(), method)))?;
    config.method = method.unwrap_or_default();
    let testers = [
        ("guided", TesterKind::Guided),
        ("random-wp", TesterKind::RandomWp),
        ("wp", TesterKind::Wp),
        ("w", TesterKind::W),
    ];
    let tester = options.take_choice("tester", &testers)?;
    let extra_states: Option<u8> = options.take_value("extra_states")?;
    config.testing = lstar::resolve_testing(tester, extra_states.map(usize::from))?;
    let loaded = options.take_property_sources()?.load_properties()?;
    monitor.add_warnings(&loaded.notes);
    config.properties = loaded.properties;
    Ok(())
}
