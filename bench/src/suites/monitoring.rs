//! Fault detection, timing checks and drift, on a generated service and on real logs.

use std::ops::ControlFlow;

use anyhow::{Context, Result};
use automata_core::{Names, Trace};
use rand::seq::{IndexedRandom, SliceRandom};
use trace_io::{Reader, Source};

use super::{RESULT_COLUMNS, Suite, format_percent};
use crate::harness::{Harness, print_row};
use crate::inputs::service::{Fault, Service};

pub(super) const SUITE: Suite = Suite {
    name: "monitoring",
    columns: RESULT_COLUMNS,
    cases: &[
        ("service-faults", measure_fault_detection),
        ("service-score", measure_score_throughput),
        ("service-drift", measure_drift_detection),
        ("random-halves", measure_random_halves),
    ],
};

const TRAINING_REQUEST_COUNT: usize = 4000;
/// 0.5% of the training requests.
const TRAINING_FAULT_COUNT: usize = TRAINING_REQUEST_COUNT / 200;
const TEST_REQUESTS_PER_FAULT: usize = 500;
const SCORED_REQUEST_COUNT: usize = 100_000;
const SPLIT_COUNT: usize = 20;

/// Each event's name, and its nanoseconds since the start of the trace if the log has timestamps.
type TimedTrace = Vec<(String, Option<u64>)>;

fn write_service_log(
    harness: &mut Harness,
    name: &str,
    service: Service,
    faults: &[Option<Fault>],
) -> Result<()> {
    harness.write_file(name, |out, rng| service.write_log(out, faults, rng))
}

fn write_training_log(harness: &mut Harness, name: &str, service: Service) -> Result<()> {
    let mut faults = vec![None; TRAINING_REQUEST_COUNT];
    faults[..TRAINING_FAULT_COUNT].fill_with(|| Fault::ALL.choose(&mut harness.rng).copied());
    faults.shuffle(&mut harness.rng);
    write_service_log(harness, name, service, &faults)
}

fn measure_fault_detection(harness: &mut Harness) -> Result<()> {
    write_training_log(harness, "train.log", Service::BASELINE)?;
    harness.run_command("statelearn learn train.log --noise -o model.json")?;
    for fault in Fault::ALL.map(Some).into_iter().chain([None]) {
        let count = fault.map_or(TRAINING_REQUEST_COUNT, |_| TEST_REQUESTS_PER_FAULT);
        write_service_log(harness, "test.log", Service::BASELINE, &vec![fault; count])?;
        let check = harness.run_command("statelearn check model.json test.log --timing --json")?;
        let rate = format_percent(check.get_number("failed")? / check.get_number("traces")?);
        let description = fault.map_or("no fault", Fault::get_description);
        print_row(&[
            &format!("Service requests with {description}"),
            &format!("{rate} of {count} failed"),
        ]);
    }
    Ok(())
}

fn measure_score_throughput(harness: &mut Harness) -> Result<()> {
    write_training_log(harness, "train.log", Service::BASELINE)?;
    harness.run_command("statelearn learn train.log --noise -o model.json")?;
    let mut faults = vec![None; SCORED_REQUEST_COUNT];
    faults[..SCORED_REQUEST_COUNT / 100].fill_with(|| Fault::ALL.choose(&mut harness.rng).copied());
    faults.shuffle(&mut harness.rng);
    write_service_log(harness, "test.log", Service::BASELINE, &faults)?;
    let event_count = harness.read_file("test.log")?.lines().count();
    let measurement = harness.time_command("statelearn score model.json test.log")?;
    let rate = event_count as f64 / measurement.seconds / 1e6;
    print_row(&[
        "`score` on 100,000 requests, 1% of them faulty",
        &format!("{measurement}, {rate:.1} million events a second"),
    ]);
    Ok(())
}

/// The significant changes from `a.json` to `b.json`.
fn list_changes(harness: &Harness) -> Result<Vec<serde_json::Value>> {
    let measurement = harness.run_command("statelearn diff a.json b.json --json")?;
    let changes = measurement.summary["drift"]["changes"].as_array();
    changes.cloned().context("`diff` reported no drift")
}

fn measure_drift_detection(harness: &mut Harness) -> Result<()> {
    let deployed = Service {
        cache_miss_rate: 1.3 * Service::BASELINE.cache_miss_rate,
        payment_duration: 1.5 * Service::BASELINE.payment_duration,
    };
    for (name, service) in [("a", Service::BASELINE), ("b", deployed)] {
        write_training_log(harness, "train.log", service)?;
        harness.run_command(&format!(
            "statelearn learn train.log --noise -o {name}.json"
        ))?;
    }
    let format_change = |change: &serde_json::Value| {
        let ratio = change["ratio"].as_f64().unwrap_or(f64::NAN);
        format!("{} of {} {ratio:.2}×", change["kind"], change["event"])
    };
    let changes: Vec<String> = list_changes(harness)?.iter().map(format_change).collect();
    print_row(&[
        "Drift after payments slow 1.5× and cache misses rise 1.3×",
        &changes.join(", "),
    ]);
    Ok(())
}

fn read_timed_traces(harness: &Harness, name: &str, is_timed: bool) -> Result<Vec<TimedTrace>> {
    let mut traces = Vec::new();
    let collect_trace = |trace: Trace<'_>, names: &Names| {
        let mut time = 0;
        let events = trace.events.iter().enumerate().map(|(position, &event)| {
            time += trace.get_duration(position).unwrap_or_default().as_nanos() as u64;
            (
                names.events.get_name(event).to_owned(),
                is_timed.then_some(time),
            )
        });
        traces.push(events.collect());
        ControlFlow::Continue(())
    };
    let source = Source::path(harness.resolve_path(name));
    let reader = Reader::new().with_durations(is_timed);
    reader.for_each_trace([source], &mut Names::default(), collect_trace)?;
    Ok(traces)
}

fn write_timed_traces(harness: &mut Harness, name: &str, traces: &[TimedTrace]) -> Result<()> {
    const START_NANOSECONDS: u64 = 1_700_000_000_000_000_000;
    harness.write_file(name, |out, _| {
        let mut table = csv::Writer::from_writer(out);
        table.write_record(["case", "activity", "timestamp"])?;
        for (id, trace) in traces.iter().enumerate() {
            for (event, time) in trace {
                let time = time.map(|time| (START_NANOSECONDS + time).to_string());
                table.write_record([&id.to_string(), event, &time.unwrap_or_default()])?;
            }
        }
        table.flush()
    })
}

/// Drift does not depend on a model's states, so the halves are learned by a fast method.
fn measure_random_halves(harness: &mut Harness) -> Result<()> {
    write_training_log(harness, "service.log", Service::BASELINE)?;
    for (path, is_timed) in [
        ("service.log", true),
        ("data/logs/receipt.csv", true),
        ("data/logs/bpic2012.xes.gz", true),
        ("data/logs/hdfs_train.txt", false),
        ("data/logs/adfa_train.txt", false),
    ] {
        let mut traces = read_timed_traces(harness, path, is_timed)?;
        let (mut unchanged_count, mut predicted, mut observed) = (0, 0.0, 0.0);
        for _ in 0..SPLIT_COUNT {
            traces.shuffle(&mut harness.rng);
            let (first_half, second_half) = traces.split_at(traces.len() / 2);
            write_timed_traces(harness, "a.csv", first_half)?;
            write_timed_traces(harness, "b.csv", second_half)?;
            let learn_half = |name: &str| {
                let options = "--method k-tails -k 1 --json";
                harness.run_command(&format!(
                    "statelearn learn {name}.csv {options} -o {name}.json"
                ))
            };
            let learned = learn_half("a")?;
            learn_half("b")?;
            unchanged_count += usize::from(list_changes(harness)?.is_empty());
            if is_timed {
                predicted += learned.get_number("timing_false_alarm_rate")?;
                observed += count_slow_traces(harness)? / second_half.len() as f64;
            }
        }
        let mut result = format!("no significant change in {unchanged_count} of {SPLIT_COUNT}");
        if is_timed {
            let [predicted, observed] =
                [predicted, observed].map(|sum| format_percent(sum / SPLIT_COUNT as f64));
            result += &format!("; slow traces: {predicted} predicted, {observed} observed");
        }
        let name = path.trim_start_matches("data/logs/");
        print_row(&[&format!("Random halves of `{name}`"), &result]);
    }
    Ok(())
}

/// The number of traces of `b.csv` that have a slow step under `a.json`.
fn count_slow_traces(harness: &Harness) -> Result<f64> {
    let check =
        harness.run_command("statelearn check a.json b.csv --timing --examples 0 --json")?;
    let causes = check.summary["causes"].as_array().context("no causes")?;
    let slow_causes = causes.iter().filter(|cause| cause["kind"] == "slow");
    Ok(slow_causes
        .filter_map(|cause| cause["count"].as_f64())
        .sum())
}
