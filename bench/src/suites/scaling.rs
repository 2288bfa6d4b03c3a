//! Every command, method and format at three sizes. A tiny job should take under 10 ms, and ten
//! times the input about ten times as long.

use std::process::Command;

use anyhow::{Result, ensure};
use automata_core::Kind;

use super::Suite;
use crate::harness::{Harness, print_row};
use crate::inputs::logs::Workflow;
use crate::inputs::{machines, samples};

pub(super) const SUITE: Suite = Suite {
    name: "scaling",
    columns: &["Command", "Tiny", "Usual", "Ten times usual", "Growth"],
    cases: &[
        ("formats", measure_formats),
        ("plain-methods", measure_positive_only_methods),
        ("log-commands", measure_log_commands),
        ("labelled-methods", measure_labelled_methods),
        ("walks", measure_mealy_methods),
        ("model-commands", measure_model_commands),
        ("probes", measure_probe_methods),
    ],
};

const EVENT_COUNTS: [usize; 3] = [100, 200_000, 2_000_000];

/// Prints a row for each command. `prepare` writes the inputs for a size.
fn measure_scaling<Size>(
    harness: &mut Harness,
    commands: &[impl AsRef<str>],
    sizes: [Size; 3],
    prepare: impl Fn(&mut Harness, Size) -> Result<()>,
) -> Result<()> {
    let mut rows = vec![Vec::new(); commands.len()];
    for size in sizes {
        prepare(harness, size)?;
        for (command, row) in commands.iter().zip(&mut rows) {
            row.push(harness.time_command(&format!("statelearn {}", command.as_ref()))?);
        }
    }
    for (command, row) in commands.iter().zip(rows) {
        let growth = format!("{:.1}", row[2].seconds / row[1].seconds);
        let command = format!("`{}`", command.as_ref());
        print_row(&[
            &command,
            &row[0].format_time(),
            &row[1].to_string(),
            &row[2].to_string(),
            &growth,
        ]);
    }
    Ok(())
}

fn measure_formats(harness: &mut Harness) -> Result<()> {
    let generated = [
        "traces.txt",
        "traces.jsonl",
        "traces.xes",
        "events.csv",
        "events.tsv",
        "events.jsonl",
        "events.strace",
        "spans.json",
        r"events.log --trace-id 'shop\[(\d+)\]'",
    ];
    let derived = [
        "events.csv.gz",
        "events.csv.zst",
        "traces.abbadingo",
        "traces.txt -o out.jsonl",
    ];
    let commands: Vec<String> = generated
        .iter()
        .chain(&derived)
        .map(|file| format!("traces {file}"))
        .collect();
    let workflow = Workflow::new(&mut harness.rng);
    measure_scaling(harness, &commands, EVENT_COUNTS, |harness, event_count| {
        for name in generated.iter().filter_map(|file| file.split(' ').next()) {
            workflow.write_log(harness, name, event_count)?;
        }
        for program in ["gzip", "zstd"] {
            let status = Command::new(program)
                .arg("-qkf1")
                .arg(harness.resolve_path("events.csv"))
                .status()?;
            ensure!(status.success(), "{program} failed");
        }
        harness
            .run_command("statelearn traces traces.txt -o traces.abbadingo")
            .map(drop)
    })
}

fn build_learn_commands(file: &str, methods: &[&str]) -> Vec<String> {
    let command = |method| format!("learn {file} --method {method} -o model.json");
    methods.iter().map(command).collect()
}

fn measure_positive_only_methods(harness: &mut Harness) -> Result<()> {
    // `auto` comes last, so that its model is the one checked.
    let mut commands = build_learn_commands(
        "traces.txt",
        &["pta", "k-tails", "edsm", "alergia", "bayes", "auto"],
    );
    commands.extend(["check", "eval"].map(|command| format!("{command} model.json traces.txt")));
    commands.push("check model.json other.txt -o report.html".to_owned());
    let [training_workflow, other_workflow] = [(); 2].map(|()| Workflow::new(&mut harness.rng));
    measure_scaling(harness, &commands, EVENT_COUNTS, |harness, event_count| {
        training_workflow.write_log(harness, "traces.txt", event_count)?;
        other_workflow.write_log(harness, "other.txt", event_count)
    })
}

fn measure_log_commands(harness: &mut Harness) -> Result<()> {
    let commands = [
        "learn events.log -o mined.json",
        "learn events.csv --noise -o model.json",
        "check model.json events.csv --timing -o junit.xml",
        "score model.json events.csv",
        "learn events.jsonl -o other.json",
        "diff model.json other.json",
    ];
    let workflow = Workflow::new(&mut harness.rng);
    // A trace id is detected only in a log of several traces.
    let event_counts = [1000, EVENT_COUNTS[1], EVENT_COUNTS[2]];
    measure_scaling(harness, &commands, event_counts, |harness, event_count| {
        ["events.log", "events.csv", "events.jsonl"]
            .into_iter()
            .try_for_each(|name| workflow.write_log(harness, name, event_count))
    })
}

fn measure_labelled_methods(harness: &mut Harness) -> Result<()> {
    let commands = build_learn_commands(
        "train.txt",
        &["rpni", "edsm", "bayes", "auto", "auto --noise"],
    );
    measure_scaling(
        harness,
        &commands,
        [(4, 40), (64, 10_000), (256, 100_000)],
        |harness, (state_count, string_count)| {
            samples::write_abbadingo_problem(harness, state_count, string_count, 0.0)
        },
    )?;
    let commands = build_learn_commands("train.txt", &["exact"]);
    measure_scaling(
        harness,
        &commands,
        [(4, 40), (24, 800), (24, 8000)],
        |harness, (state_count, string_count)| {
            samples::write_abbadingo_problem(harness, state_count, string_count, 0.0)
        },
    )
}

fn measure_mealy_methods(harness: &mut Harness) -> Result<()> {
    let target = machines::generate_random_machine(Kind::Mealy, 30, 8, &mut harness.rng);
    let mut commands = build_learn_commands("train.jsonl", &["rpni", "edsm", "auto"]);
    commands.push("learn train.jsonl --kind stochastic -o model.json".to_owned());
    measure_scaling(harness, &commands, [5, 5000, 50_000], |harness, count| {
        samples::write_random_walks(harness, &target, count)
    })
}

fn save_target(harness: &mut Harness, name: &str, state_count: u32) -> Result<()> {
    let target = machines::generate_random_machine(Kind::Mealy, state_count, 10, &mut harness.rng);
    harness.save_machine(name, &target)
}

fn measure_model_commands(harness: &mut Harness) -> Result<()> {
    let commands = [
        "show target.dot -o target.json",
        "show target.json -o out.dot",
        "show target.json -o out.svg",
        "show target.json -o out.mmd",
        "show target.json -o out.html",
        "diff target.json target.dot",
        "diff target.json other.dot --all",
        r#"verify target.json --property 'G(output ~ "1" -> O(input ~ "2"))'"#,
        "generate target.json -o suite.jsonl",
    ];
    measure_scaling(
        harness,
        &commands,
        [4, 1000, 10_000],
        |harness, state_count| {
            save_target(harness, "other.dot", state_count)?;
            save_target(harness, "target.dot", state_count)
        },
    )
}

fn measure_probe_methods(harness: &mut Harness) -> Result<()> {
    let options = [
        "--method lstar",
        "--method lstar-rs",
        "--method kv",
        "--method lsharp",
        "--black-box",
    ];
    let commands = options.map(|option| format!("probe --model target.dot {option}"));
    let prepare =
        |harness: &mut Harness, state_count| save_target(harness, "target.dot", state_count);
    measure_scaling(harness, &commands, [4, 100, 1000], prepare)?;
    let commands = ["check target.dot --exec './statelearn serve target.dot'"];
    measure_scaling(harness, &commands, [2, 10, 100], prepare)
}
