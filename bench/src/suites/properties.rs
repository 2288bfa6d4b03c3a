//! Verification, and the cost of finding bugs while learning.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::{RESULT_COLUMNS, Suite, compute_median, format_percent};
use crate::harness::{Harness, print_row};
use crate::measure::Measurement;

pub(super) const SUITE: Suite = Suite {
    name: "properties",
    columns: RESULT_COLUMNS,
    cases: &[
        ("catalogues", measure_catalogues),
        ("formula", measure_formula),
        ("bug-cost", measure_bug_cost),
    ],
};

const SEED_COUNT: usize = 5;

/// For each model path and its pattern options, whether each pattern is violated.
type ExpectedVerdicts = BTreeMap<(String, String), Vec<(String, bool)>>;

fn read_expected_verdicts(harness: &Harness) -> Result<ExpectedVerdicts> {
    let mut verdicts = ExpectedVerdicts::new();
    for line in harness
        .read_file("data/patterns/EXPECTED.tsv")?
        .lines()
        .skip(1)
    {
        let cells: Vec<&str> = line.split('\t').collect();
        let [model, catalogue, separator, empty, name, violated] = cells[..] else {
            anyhow::bail!("expected 6 columns in `{line}`");
        };
        let options = format!(
            "--pattern data/patterns/{catalogue} --output-separator '{separator}' --empty-output {empty}"
        );
        let entry = verdicts.entry((format!("data/patterns/{model}"), options));
        entry.or_default().push((name.to_owned(), violated == "1"));
    }
    Ok(verdicts)
}

fn find_result<'a>(run: &'a Measurement, name: &str) -> Result<&'a Value> {
    let mut results = run.summary["results"].as_array().into_iter().flatten();
    let result = results.find(|result| result["name"] == name);
    result.with_context(|| format!("the run has no result named {name}"))
}

fn measure_catalogues(harness: &mut Harness) -> Result<()> {
    let (mut correct_count, mut total_count, mut slowest) = (0, 0, Measurement::default());
    for ((model, options), verdicts) in read_expected_verdicts(harness)? {
        let run = harness.time_command(&format!("statelearn verify {model} {options} --json"))?;
        for (name, is_violated) in verdicts {
            correct_count += usize::from(find_result(&run, &name)?["holds"] == !is_violated);
            total_count += 1;
        }
        if run.seconds >= slowest.seconds {
            slowest = run;
        }
    }
    let result = format!("{correct_count} of {total_count} correct; the slowest takes {slowest}");
    print_row(&["SMBugFinder's catalogues", &result]);
    Ok(())
}

fn measure_formula(harness: &mut Harness) -> Result<()> {
    let formula = r#"G(Y(input == "i0") -> O(output ~ "^o"))"#;
    let run = harness.time_command(&format!(
        "statelearn verify data/models/esm_printer.dot --property '{formula}' --json"
    ))?;
    ensure!(
        find_result(&run, formula)?["holds"] == true,
        "{formula} must hold"
    );
    print_row(&[
        "Three temporal operators on `esm_printer`",
        &run.to_string(),
    ]);
    Ok(())
}

fn measure_bug_cost(harness: &mut Harness) -> Result<()> {
    let (mut total_ratios, mut learning_ratios, mut overheads) =
        (Vec::new(), Vec::new(), Vec::new());
    for ((model, options), mut verdicts) in read_expected_verdicts(harness)? {
        verdicts.retain(|&(_, is_violated)| is_violated);
        for seed in (100..100 + SEED_COUNT).filter(|_| !verdicts.is_empty()) {
            let command =
                format!("statelearn probe --model {model} --black-box --seed {seed} --json");
            let baseline = harness.run_command(&command)?;
            let run = harness.run_command(&format!("{command} {options}"))?;
            overheads.push(run.get_query_cost()? / baseline.get_query_cost()?);
            for (name, _) in &verdicts {
                let cost = find_result(&run, name)?["cost"]
                    .as_f64()
                    .unwrap_or(f64::INFINITY);
                total_ratios.push(cost / baseline.get_query_cost()?);
                learning_ratios.push(cost / baseline.get_number("cost_at_last_change")?);
            }
        }
    }
    let result = format!(
        "{} of {} confirmed, at a median {} of the total cost and {} of the learning cost. The whole run costs {:.2} times as much",
        total_ratios
            .iter()
            .filter(|ratio| ratio.is_finite())
            .count(),
        total_ratios.len(),
        format_percent(compute_median(total_ratios.clone())),
        format_percent(compute_median(learning_ratios)),
        compute_median(overheads),
    );
    print_row(&["Their bugs, found by `probe --black-box`", &result]);
    Ok(())
}
