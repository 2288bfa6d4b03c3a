//! The benchmark suites.

mod accuracy;
mod logs;
mod monitoring;
mod properties;
mod queries;
mod recognition;
mod scaling;
mod shapes;
mod speed;
mod throughput;

use anyhow::Result;

use crate::harness::Harness;

/// A name, and a function that prints rows of its suite's table.
pub(crate) type Case = (&'static str, fn(&mut Harness) -> Result<()>);

pub(crate) struct Suite {
    pub(crate) name: &'static str,
    pub(crate) columns: &'static [&'static str],
    pub(crate) cases: &'static [Case],
}

pub(crate) const SUITES: &[Suite] = &[
    speed::SUITE,
    throughput::SUITE,
    scaling::SUITE,
    shapes::SUITE,
    accuracy::SUITE,
    logs::SUITE,
    monitoring::SUITE,
    queries::SUITE,
    properties::SUITE,
];

const RESULT_COLUMNS: &[&str] = &["Work", "Result"];

fn compute_mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn compute_median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn format_percent(fraction: f64) -> String {
    format!("{:.1}%", 100.0 * fraction)
}

/// Evaluates `model.json` on `test_file`, and returns the value of `key` in the summary.
fn evaluate_model(harness: &Harness, test_file: &str, key: &str) -> Result<f64> {
    harness
        .run_command(&format!("statelearn eval model.json {test_file} --json"))?
        .get_number(key)
}
