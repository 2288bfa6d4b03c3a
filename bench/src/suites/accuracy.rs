//! The accuracy of the default learner on unseen labelled traces.

use std::collections::BTreeMap;

use anyhow::Result;

use super::{RESULT_COLUMNS, Suite, compute_mean, compute_median, evaluate_model, format_percent};
use crate::harness::{Harness, print_row};
use crate::inputs::samples;
use crate::measure::{Measurement, RunLimits};

pub(super) const SUITE: Suite = Suite {
    name: "accuracy",
    columns: RESULT_COLUMNS,
    cases: &[
        ("stamina", measure_stamina),
        ("large", measure_large_abbadingo),
        ("abbadingo", |harness| {
            measure_abbadingo(harness, 64, 2499, "")
        }),
        ("sparse-64", |harness| {
            measure_abbadingo(harness, 64, 1521, "--time-limit 30")
        }),
        ("sparse-128", |harness| {
            measure_abbadingo(harness, 128, 4382, "--time-limit 120")
        }),
        ("noise", |harness| {
            measure_abbadingo(harness, 64, 14_000, "--noise")
        }),
        ("exact", measure_exact),
    ],
};

const MIN_SOLVED_SCORE: f64 = 0.99;
const POOR_SCORE_THRESHOLD: f64 = 0.8;
/// The fraction of flipped labels in a problem that is learned with `--noise`.
const NOISE_RATE: f64 = 0.05;
const TIMEOUT_SECONDS: f64 = 180.0;

/// A model learned from `train.txt`, and its score on `test.txt`.
struct Trial {
    measurement: Measurement,
    score: f64,
}

impl Trial {
    fn new(harness: &Harness, options: &str, key: &str) -> Result<Trial> {
        let learn = format!("statelearn learn train.txt {options} -o model.json --json");
        let measurement = harness.run_with_limits(
            &learn,
            RunLimits {
                seconds: TIMEOUT_SECONDS,
                ..harness.limits
            },
        )?;
        // A small test set may contain only one label, and then has no BCR.
        let score = evaluate_model(harness, "test.txt", key)
            .or_else(|_| evaluate_model(harness, "test.txt", "accuracy"))?;
        Ok(Trial { measurement, score })
    }
}

/// Reports how often the learner's `trustworthy` flag was incorrect.
fn summarize_reliability_errors(trials: &[Trial]) -> String {
    let count = |test: fn(f64, bool) -> bool| {
        let is_reported_reliable = |trial: &Trial| trial.measurement.summary["trustworthy"] == true;
        trials
            .iter()
            .filter(|trial| test(trial.score, is_reported_reliable(trial)))
            .count()
    };
    let false_reliable_count =
        count(|score, is_reliable| score < POOR_SCORE_THRESHOLD && is_reliable);
    let false_unreliable_count =
        count(|score, is_reliable| score >= MIN_SOLVED_SCORE && !is_reliable);
    format!(
        "{false_reliable_count} inaccurate but reported reliable, {false_unreliable_count} solved but reported unreliable"
    )
}

fn measure_stamina(harness: &mut Harness) -> Result<()> {
    let mut trials = Vec::new();
    let mut cells: BTreeMap<usize, BTreeMap<usize, Vec<f64>>> = BTreeMap::new();
    for dataset in harness.list_files("data/stamina", &[""])? {
        // The competition numbers its problems by alphabet, then by density, five to a cell.
        let number: usize = dataset
            .trim_matches(|c: char| !c.is_ascii_digit())
            .parse()?;
        let (alphabet, density) = ((number - 1) / 20, (number - 1) / 5 % 4);
        for _ in 0..3 {
            samples::hold_out_strings(harness, &dataset)?;
            let trial = Trial::new(harness, "", "bcr")?;
            cells
                .entry(alphabet)
                .or_default()
                .entry(density)
                .or_default()
                .push(trial.score);
            trials.push(trial);
        }
    }
    let mean_of = |select_value: fn(&Trial) -> f64| {
        compute_mean(&trials.iter().map(select_value).collect::<Vec<f64>>())
    };
    let (bcr, seconds) = (
        mean_of(|trial| trial.score),
        mean_of(|trial| trial.measurement.seconds),
    );
    let result = format!(
        "mean BCR {bcr:.3} in {seconds:.1} s each; {}",
        summarize_reliability_errors(&trials)
    );
    print_row(&["StaMinA, three splits of each set", &result]);
    for (row, events) in cells.values().zip([2, 5, 10, 20, 50]) {
        let means: Vec<String> = row
            .values()
            .map(|cell| format!("{:.3}", compute_mean(cell)))
            .collect();
        print_row(&[
            &format!("{events} events, at 100, 50, 25 and 12.5% density"),
            &means.join(", "),
        ]);
    }
    Ok(())
}

fn measure_large_abbadingo(harness: &mut Harness) -> Result<()> {
    let (mut trials, mut results) = (Vec::new(), Vec::new());
    for _ in 0..3 {
        samples::write_abbadingo_problem(harness, 512, 115_000, 0.0)?;
        let learn = "statelearn learn train.txt -o model.json --json";
        let edsm = harness.time_command(&format!("{learn} --method edsm"))?;
        let measurement = harness.time_command(learn)?;
        let score = evaluate_model(harness, "test.txt", "accuracy")?;
        let ratio = measurement.seconds / edsm.seconds;
        results.push(format!("{} in {ratio:.1}", format_percent(score)));
        trials.push(Trial { measurement, score });
    }
    let result = format!(
        "{} times the time of `edsm`; {}",
        results.join(", "),
        summarize_reliability_errors(&trials)
    );
    print_row(&["Abbadingo, 512 states, 115000 strings", &result]);
    Ok(())
}

fn measure_abbadingo(
    harness: &mut Harness,
    state_count: u32,
    string_count: usize,
    options: &str,
) -> Result<()> {
    let noise_rate = if options == "--noise" {
        NOISE_RATE
    } else {
        0.0
    };
    let mut trials = Vec::new();
    for _ in 0..10 {
        samples::write_abbadingo_problem(harness, state_count, string_count, noise_rate)?;
        trials.push(Trial::new(harness, options, "accuracy")?);
    }
    let solved_count = trials
        .iter()
        .filter(|trial| trial.score >= MIN_SOLVED_SCORE)
        .count();
    let seconds: Vec<f64> = trials
        .iter()
        .map(|trial| trial.measurement.seconds)
        .collect();
    let result = format!(
        "{solved_count} of 10 solved, in {:.1} s each; {}",
        compute_mean(&seconds),
        summarize_reliability_errors(&trials)
    );
    print_row(&[
        &format!("Abbadingo, {state_count} states, {string_count} strings {options}"),
        &result,
    ]);
    Ok(())
}

fn measure_exact(harness: &mut Harness) -> Result<()> {
    for string_count in [100, 200, 1000] {
        let (mut proved_count, mut seconds) = (0, Vec::new());
        for _ in 0..10 {
            samples::write_abbadingo_problem(harness, 10, string_count, 0.0)?;
            let measurement = harness
                .run_command("statelearn learn train.txt --method exact --time-limit 2 --json")?;
            proved_count += usize::from(measurement.summary["proved"] == true);
            seconds.push(measurement.seconds);
        }
        let milliseconds = 1e3 * compute_median(seconds);
        print_row(&[
            &format!("`exact`, Abbadingo, 10 states, {string_count} strings"),
            &format!("{proved_count} of 10 proved minimal in 2 s, median {milliseconds:.0} ms"),
        ]);
    }
    Ok(())
}
