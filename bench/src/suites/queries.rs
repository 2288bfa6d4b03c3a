//! The query cost of learning a black box, in symbols and resets.

use std::collections::BTreeSet;
use std::fs;

use anyhow::{Context, Result};
use automata_core::{Alphabet, Kind, Machine, MachineBuilder, StateId, Symbol};
use rand::RngExt;

use super::recognition::{measure_identification, measure_ipv4};
use super::{RESULT_COLUMNS, Suite, compute_mean, compute_median, format_percent};
use crate::harness::{Harness, print_row};
use crate::measure::{Measurement, RunLimits};

pub(super) const SUITE: Suite = Suite {
    name: "queries",
    columns: RESULT_COLUMNS,
    cases: &[
        ("cost", compare_with_learnlib),
        ("identify", measure_identification),
        ("ipv4", measure_ipv4),
        ("locks", measure_locks),
        ("reference", measure_reference_savings),
        ("wrong-outputs", measure_output_noise),
        ("kills", measure_resume_after_kill),
        ("asml-m55", |harness| {
            measure_large_model(harness, "asml_m55")
        }),
        ("asml-m189", |harness| {
            measure_large_model(harness, "asml_m189")
        }),
        ("printer", |harness| {
            measure_large_model(harness, "esm_printer")
        }),
    ],
};

const SEED_COUNT: usize = 11;
/// The input count and code length of each lock: 243 to 1,024 possible codes.
const LOCK_SIZES: [(u32, usize); 7] = [(2, 8), (2, 9), (2, 10), (3, 5), (3, 6), (4, 4), (4, 5)];
const LOCKS_PER_SIZE: usize = 40;
const KILL_COUNT: usize = 100;
const SMALL_MODEL: &str = "data/models/mqtt_mosquitto.dot";

/// Learns a model that the benchmark's adapter simulates, with options for the adapter and for
/// `probe`.
pub(super) fn probe_adapter(
    harness: &mut Harness,
    model: &str,
    adapter_options: &str,
    options: &str,
) -> Result<Measurement> {
    let command = build_adapter_command(harness, model, adapter_options)?;
    harness.run_command(&format!("{command} {options}"))
}

fn build_adapter_command(
    harness: &mut Harness,
    model: &str,
    adapter_options: &str,
) -> Result<String> {
    let machine = harness.load_machine(model)?;
    let mut inputs = machine.get_inputs().iter_names();
    harness.write_file("inputs.txt", |out, _| {
        inputs.try_for_each(|input| writeln!(out, "{input}"))
    })?;
    Ok(format!(
        "statelearn probe --exec './bench adapter {model} {adapter_options}' --inputs-file inputs.txt --json"
    ))
}

/// The costs of several runs.
#[derive(Default)]
struct RunCosts {
    /// The cost at the last change of the hypothesis; infinite for a run that ended with an
    /// incorrect machine.
    costs_until_correct: Vec<f64>,
    total_costs: Vec<f64>,
}

impl RunCosts {
    fn add_run(&mut self, measurement: &Measurement, is_correct: bool) -> Result<()> {
        let last_change = measurement.get_number("cost_at_last_change")?;
        self.costs_until_correct.push(if is_correct {
            last_change
        } else {
            f64::INFINITY
        });
        self.total_costs.push(measurement.get_query_cost()?);
        Ok(())
    }

    fn count_correct(&self) -> usize {
        self.costs_until_correct
            .iter()
            .filter(|cost| cost.is_finite())
            .count()
    }
}

fn probe_black_box(harness: &mut Harness, model: &str, options: &str) -> Result<RunCosts> {
    let mut runs = RunCosts::default();
    for _ in 0..SEED_COUNT {
        let seed: u32 = harness.rng.random();
        let probe = format!("statelearn probe --model {model} --black-box --seed {seed} {options}");
        let measurement = harness.run_command(&format!("{probe} -o model.json --json"))?;
        runs.add_run(&measurement, harness.are_equivalent("model.json", model)?)?;
    }
    Ok(runs)
}

fn compute_geometric_mean(values: &[f64]) -> f64 {
    compute_mean(&values.iter().map(|value| value.ln()).collect::<Vec<f64>>()).exp()
}

fn compare_with_learnlib(harness: &mut Harness) -> Result<()> {
    let table = harness.read_file("costs.tsv")?;
    let mut rows = table
        .lines()
        .map(|line| line.split('\t').collect::<Vec<&str>>());
    let header = rows.next().unwrap_or_default();
    let column = |name| header.iter().position(|&title| title == name).context(name);
    let (model, best) = (column("model")?, column("learnlib_best")?);
    let (mut ratios, mut totals, mut all_runs) = (Vec::new(), Vec::new(), RunCosts::default());
    let mut worst = (0.0, "");
    for row in rows {
        let runs = probe_black_box(harness, &format!("data/models/{}.dot", row[model]), "")?;
        let peer_cost: f64 = row[best].parse()?;
        all_runs
            .costs_until_correct
            .extend(&runs.costs_until_correct);
        all_runs.total_costs.extend(&runs.total_costs);
        let ratio = compute_median(runs.costs_until_correct) / peer_cost;
        if ratio > worst.0 {
            worst = (ratio, row[model]);
        }
        ratios.push(ratio);
        totals.push(compute_median(runs.total_costs) / peer_cost);
    }
    let result = format!(
        "geometric mean {:.2}; worst {:.2}, on `{}`",
        compute_geometric_mean(&ratios),
        worst.0,
        worst.1
    );
    print_row(&["Cost until correct, over LearnLib's best", &result]);
    // The defaults are tuned on the rows with an even index.
    let held_out_ratios: Vec<f64> = ratios.iter().copied().skip(1).step_by(2).collect();
    let result = format!(
        "geometric mean {:.2}; worst {:.2}",
        compute_geometric_mean(&held_out_ratios),
        held_out_ratios.iter().copied().fold(0.0, f64::max)
    );
    print_row(&["The same, on every second model", &result]);
    let result = format!(
        "{} of {} runs correct. A whole run costs a median of {}, and a geometric mean of {:.1} times \
         LearnLib's cost until correct",
        format_percent(all_runs.count_correct() as f64 / all_runs.total_costs.len() as f64),
        all_runs.total_costs.len(),
        compute_median(all_runs.total_costs),
        compute_geometric_mean(&totals)
    );
    print_row(&["The default stopping rule", &result]);
    Ok(())
}

/// A Mealy machine that outputs 1 on the last input of `code`. A wrong input restarts it.
fn build_combination_lock(code: &[u32], input_count: u32) -> Result<Machine> {
    let inputs = (0..input_count).map(|input| input.to_string()).collect();
    let mut builder = MachineBuilder::new(Kind::Mealy, inputs, Alphabet::from_iter(["0", "1"]));
    let length = code.len() as u32;
    for (matched_count, &expected) in (1..).zip(code) {
        let state = builder.add_state(Symbol::default());
        for input in 0..input_count {
            let progress = if input == expected { matched_count } else { 0 };
            let (target, output) = (progress % length, u32::from(progress == length));
            builder.add_transition(state, Symbol(input), StateId(target), Symbol(output));
        }
    }
    Ok(builder.build()?)
}

fn measure_locks(harness: &mut Harness) -> Result<()> {
    let mut runs = RunCosts::default();
    for (input_count, length) in LOCK_SIZES.repeat(LOCKS_PER_SIZE) {
        let code: Vec<u32> = (0..length)
            .map(|_| harness.rng.random_range(0..input_count))
            .collect();
        harness.save_machine("lock.dot", &build_combination_lock(&code, input_count)?)?;
        let seed: u32 = harness.rng.random();
        let probe = format!("statelearn probe --model lock.dot --black-box --seed {seed}");
        let measurement = harness.run_command(&format!("{probe} -o model.json --json"))?;
        runs.add_run(
            &measurement,
            harness.are_equivalent("model.json", "lock.dot")?,
        )?;
    }
    let result = format!(
        "{} of {} learned. A whole run costs a median of {}",
        runs.count_correct(),
        runs.total_costs.len(),
        compute_median(runs.total_costs)
    );
    print_row(&["Combination locks", &result]);
    Ok(())
}

fn measure_reference_savings(harness: &mut Harness) -> Result<()> {
    for [first, second] in [
        ["mqtt_vernemq", "mqtt_mosquitto"],
        ["tcp_freebsd_server", "tcp_linux_server"],
        ["tcp_linux_client", "tcp_windows8_client"],
    ] {
        for (new, old) in [(first, second), (second, first)] {
            let model = format!("data/models/{new}.dot");
            let unguided = probe_black_box(harness, &model, "")?;
            let guided = probe_black_box(
                harness,
                &model,
                &format!("--reference data/models/{old}.dot"),
            )?;
            let result = format!(
                "{:.2} of the cost until correct, {:.2} of the whole",
                compute_median(guided.costs_until_correct)
                    / compute_median(unguided.costs_until_correct),
                compute_median(guided.total_costs) / compute_median(unguided.total_costs)
            );
            print_row(&[&format!("`{new}` with `{old}` as reference"), &result]);
        }
    }
    Ok(())
}

fn measure_output_noise(harness: &mut Harness) -> Result<()> {
    let (mut clean, mut noisy) = (RunCosts::default(), RunCosts::default());
    for _ in 0..SEED_COUNT {
        let options = format!(
            "--seed {} --no-journal -o model.json",
            harness.rng.random::<u32>()
        );
        for (runs, adapter_options) in [(&mut clean, ""), (&mut noisy, "--wrong 0.001")] {
            let measurement = probe_adapter(harness, SMALL_MODEL, adapter_options, &options)?;
            runs.add_run(
                &measurement,
                harness.are_equivalent("model.json", SMALL_MODEL)?,
            )?;
        }
    }
    let result = format!(
        "{} of {SEED_COUNT} correct, at {:.2} times the cost until correct and {:.2} times the whole",
        noisy.count_correct(),
        compute_median(noisy.costs_until_correct) / compute_median(clean.costs_until_correct),
        compute_median(noisy.total_costs) / compute_median(clean.total_costs)
    );
    print_row(&["One output in 1,000 wrong", &result]);
    Ok(())
}

fn measure_resume_after_kill(harness: &mut Harness) -> Result<()> {
    let command = build_adapter_command(harness, SMALL_MODEL, "--log log")? + " -o model.json";
    let full_run = harness.run_command(&command)?;
    let (mut repeats, mut correct_count) = (Vec::new(), 0);
    while repeats.len() < KILL_COUNT {
        for name in ["model.json.journal", "log", "model.json"] {
            fs::remove_file(harness.resolve_path(name))?;
        }
        let limits = RunLimits {
            seconds: full_run.seconds * harness.rng.random_range(0.02..1.0),
            ..harness.limits
        };
        harness.run_with_limits(&command, limits)?;
        if harness.resolve_path("model.json").exists() {
            // The run finished before it was killed.
            continue;
        }
        harness.run_command(&command)?;
        correct_count += usize::from(harness.are_equivalent("model.json", SMALL_MODEL)?);
        repeats.push(compute_repeated_cost(&harness.read_file("log")?) as f64);
    }
    let max_repeated_cost = repeats.iter().copied().fold(0.0, f64::max);
    let result = format!(
        "{correct_count} correct, with a median cost of {} repeated, and at most {max_repeated_cost}",
        compute_median(repeats)
    );
    print_row(&[&format!("{KILL_COUNT} runs killed and resumed"), &result]);
    Ok(())
}

/// Returns the cost of the words in an adapter's log that are prefixes of earlier words.
fn compute_repeated_cost(log: &str) -> usize {
    let (mut queried, mut cost) = (BTreeSet::<&str>::new(), 0);
    for word in log.split("reset\n").skip(1) {
        let next = queried.range(word..).next();
        if next.is_some_and(|earlier| earlier.starts_with(word)) {
            cost += 1 + word.lines().count();
        }
        queried.insert(word);
    }
    cost
}

/// Measures the progress of the default settings on a large model in ten minutes.
fn measure_large_model(harness: &mut Harness, name: &str) -> Result<()> {
    let model = format!("data/models/{name}.dot");
    let probe = format!("statelearn probe --model {model} --black-box --json");
    let limits = RunLimits {
        seconds: 600.0,
        interrupt: true,
        ..harness.limits
    };
    let measurement = harness.run_with_limits(&probe, limits)?;
    let result = format!(
        "{} of {} states at a cost of {}; {} in all; {measurement}",
        measurement.get_number("states")?,
        harness.load_machine(&model)?.minimized().state_count(),
        measurement.get_number("cost_at_last_change")?,
        measurement.get_query_cost()?
    );
    print_row(&[
        &format!("`{name}` as a black box, for up to 10 minutes"),
        &result,
    ]);
    Ok(())
}
