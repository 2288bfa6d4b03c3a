//! Throughput benchmarks that have no peer tool.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result};
use automata_core::Kind;

use super::{RESULT_COLUMNS, Suite, queries};
use crate::harness::{Harness, print_row};
use crate::inputs::logs::Workflow;
use crate::inputs::machines;
use crate::measure::Measurement;

pub(super) const SUITE: Suite = Suite {
    name: "throughput",
    columns: RESULT_COLUMNS,
    cases: &[
        ("long-trace", measure_long_trace),
        ("big-csv", measure_large_csv),
        ("check", measure_check),
        ("lsharp", measure_lsharp),
        ("ring", measure_ring),
        ("every-model", measure_all_models),
        ("pipe", measure_pipe_overhead),
        ("jobs", measure_parallel_jobs),
    ],
};

fn measure_long_trace(harness: &mut Harness) -> Result<()> {
    Workflow::new(&mut harness.rng).write_log(harness, "traces.txt", 1_000_000)?;
    let trace = harness.read_file("traces.txt")?.replace('\n', " ");
    harness.write_file("traces.txt", |out, _| writeln!(out, "{trace}"))?;
    let measurement =
        harness.time_command("statelearn learn traces.txt --method k-tails -o model.json")?;
    print_row(&[
        "`k-tails`, one trace of a million events",
        &measurement.to_string(),
    ]);
    Ok(())
}

fn measure_large_csv(harness: &mut Harness) -> Result<()> {
    Workflow::new(&mut harness.rng).write_log(harness, "events.csv", 50_000_000)?;
    let megabytes = harness.resolve_path("events.csv").metadata()?.len() as f64 / 1e6;
    let read = harness.time_command("statelearn traces events.csv --json")?;
    let result = format!("{read}, {:.0} MB/s", megabytes / read.seconds);
    print_row(&["Reading a CSV of 50 million interleaved events", &result]);
    let learn = harness.time_command("statelearn learn events.csv -o model.json")?;
    print_row(&["Learning from it with defaults", &learn.to_string()]);
    Ok(std::fs::remove_file(harness.resolve_path("events.csv"))?)
}

fn measure_check(harness: &mut Harness) -> Result<()> {
    let workflow = Workflow::new(&mut harness.rng);
    workflow.write_log(harness, "traces.txt", 100_000)?;
    harness.run_command("statelearn learn traces.txt -o model.json")?;
    workflow.write_log(harness, "traces.txt", 20_000_000)?;
    let measurement = harness.time_command("statelearn check model.json traces.txt")?;
    let result = format!(
        "{measurement}, {:.0} million events a second",
        20.0 / measurement.seconds
    );
    print_row(&["`check`, 20 million events, one trace per line", &result]);
    Ok(())
}

fn measure_lsharp(harness: &mut Harness) -> Result<()> {
    for (kind, name) in [(Kind::Dfa, "dfa"), (Kind::Mealy, "mealy")] {
        let target = machines::generate_random_machine(kind, 10_000, 10, &mut harness.rng);
        harness.save_machine("target.dot", &target)?;
        let measurement = harness.time_command(&format!("library lsharp {name} target.dot"))?;
        print_row(&[
            &format!("`lsharp`, random {kind} of 10,000 states"),
            &measurement.to_string(),
        ]);
    }
    Ok(())
}

/// Learns rings in which one input advances and the other is a self-loop. The total length of the
/// queries is quadratic in the state count.
fn measure_ring(harness: &mut Harness) -> Result<()> {
    for state_count in [2_000, 4_000] {
        harness.write_file("ring.dot", |out, _| {
            writeln!(out, "digraph ring {{\n__start0 -> s0")?;
            for state in 0..state_count {
                let (next, output) = ((state + 1) % state_count, (state + 1) / state_count);
                writeln!(out, "s{state} -> s{next} [label=\"a/{output}\"]")?;
                writeln!(out, "s{state} -> s{state} [label=\"b/0\"]")?;
            }
            writeln!(out, "}}")
        })?;
        let measurement = harness.time_command("statelearn probe --model ring.dot --json")?;
        let result = format!(
            "{measurement}, at a cost of {}",
            measurement.get_query_cost()?
        );
        print_row(&[
            &format!("`lsharp`, a ring of {state_count} states"),
            &result,
        ]);
    }
    Ok(())
}

fn measure_all_models(harness: &mut Harness) -> Result<()> {
    let (mut probes, mut correct_count, mut slowest) = (Vec::new(), 0, Measurement::default());
    for model in harness.list_files("data/models", &[""])? {
        let render_time = harness.run_command(&format!("statelearn show {model} -o model.svg"))?;
        if render_time.seconds > slowest.seconds {
            slowest = render_time;
        }
        if harness.load_machine(&model)?.is_complete() {
            probes.push(
                harness.run_command(&format!("statelearn probe --model {model} -o model.json"))?,
            );
            correct_count += usize::from(harness.are_equivalent("model.json", &model)?);
        }
    }
    let result = format!(
        "{correct_count} of {} equivalent, {} in all",
        probes.len(),
        Measurement::sum_runs(&probes)
    );
    print_row(&["`probe --model` on every complete model", &result]);
    print_row(&[
        "The slowest default picture of any model",
        &slowest.to_string(),
    ]);
    Ok(())
}

fn measure_pipe_overhead(harness: &mut Harness) -> Result<()> {
    let measurement = queries::probe_adapter(
        harness,
        "data/models/tcp_linux_client.dot",
        "",
        "--budget 100000",
    )?;
    let line_count = measurement.get_query_cost()?;
    let ratio = measurement.seconds / measure_echo_seconds(line_count as usize)?;
    let result = format!(
        "{} for {line_count} lines, {ratio:.2} times a bare echo",
        measurement.format_time()
    );
    print_row(&["`probe --exec`, the system's time included", &result]);
    Ok(())
}

/// Returns the time, in seconds, to send `line_count` lines to `cat` and read each back.
fn measure_echo_seconds(line_count: usize) -> Result<f64> {
    let mut cat = Command::new("cat")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?;
    let (mut requests, replies) = cat
        .stdin
        .take()
        .zip(cat.stdout.take())
        .context("no pipes")?;
    let mut replies = BufReader::new(replies);
    let start = Instant::now();
    for _ in 0..line_count {
        requests.write_all(b"input\n")?;
        replies.skip_until(b'\n')?;
    }
    drop(requests);
    cat.wait()?;
    Ok(start.elapsed().as_secs_f64())
}

fn measure_parallel_jobs(harness: &mut Harness) -> Result<()> {
    let mut probe = |job_count| {
        let options = format!("--budget 12000 --jobs {job_count}");
        queries::probe_adapter(
            harness,
            "data/models/mqtt_mosquitto.dot",
            "--microseconds 1000",
            &options,
        )
    };
    let (single_job, eight_jobs) = (probe(1)?, probe(8)?);
    let result = format!(
        "{}, {:.1} times as fast as one job",
        eight_jobs.format_time(),
        single_job.seconds / eight_jobs.seconds
    );
    print_row(&["`--jobs 8` on a system that sleeps 1 ms a step", &result]);
    Ok(())
}
