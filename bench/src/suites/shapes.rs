//! Inputs with extreme shapes, which would expose quadratic cost or deep recursion.

use std::io::{self, Write};

use anyhow::Result;
use automata_core::Kind;
use rand::RngExt;
use rand::seq::SliceRandom;
use rand_pcg::Pcg64;

use super::Suite;
use crate::harness::{Harness, print_row};
use crate::inputs::machines;

pub(super) const SUITE: Suite = Suite {
    name: "shapes",
    columns: &["Input", "Time and memory"],
    cases: &[
        ("one-trace", measure_single_long_trace),
        ("short-traces", measure_short_traces),
        ("many-events", measure_large_alphabet),
        ("equal-traces", measure_identical_traces),
        ("shared-prefixes", measure_shared_prefixes),
        ("edsm-one-trace", measure_edsm_single_trace),
        ("edsm-many-events", measure_edsm_large_alphabet),
        ("unique-events", measure_unique_events),
        ("shuffles", measure_shuffles),
        ("alergia-pairs", measure_alergia_pairs),
        ("large-model", measure_large_model),
        ("long-counterexample", measure_long_counterexample),
    ],
};

/// Prints one row for several commands, each given as a name and its arguments. A failure is
/// recorded as a result, and does not stop the other commands.
fn measure_commands(
    harness: &Harness,
    description: &str,
    commands: impl IntoIterator<Item = (&'static str, String)>,
) {
    let cell = |(name, arguments)| match harness.run_command(&format!("statelearn {arguments}")) {
        Ok(measurement) => format!("`{name}` {measurement}"),
        Err(error) => {
            eprintln!("{error:#}");
            format!("`{name}` failed")
        }
    };
    let cells: Vec<String> = commands.into_iter().map(cell).collect();
    print_row(&[description, &cells.join("; ")]);
}

/// Writes `count` traces with `write_trace`, then reads, learns and checks them.
fn measure_trace_commands(
    harness: &mut Harness,
    description: &str,
    count: usize,
    write_trace: impl Fn(&mut dyn Write, &mut Pcg64) -> io::Result<()>,
) -> Result<()> {
    harness.write_file("traces.txt", |out, rng| {
        (0..count).try_for_each(|_| write_trace(out, rng).and_then(|()| writeln!(out)))
    })?;
    let learn = |method| {
        (
            method,
            format!("learn traces.txt --method {method} -o {method}.json"),
        )
    };
    let mut commands = vec![("traces", "traces traces.txt".to_owned())];
    commands.extend(["k-tails", "alergia", "bayes", "auto"].map(learn));
    commands.push(("check", "check k-tails.json traces.txt".to_owned()));
    measure_commands(harness, description, commands);
    Ok(())
}

/// Writes a random walk in which each of `alphabet_size` events has three possible successors.
fn write_random_walk(
    out: &mut dyn Write,
    rng: &mut Pcg64,
    length: usize,
    alphabet_size: usize,
) -> io::Result<()> {
    let mut event = rng.random_range(0..alphabet_size);
    (0..length).try_for_each(|_| {
        event = (event * 3 + rng.random_range(0..3)) % alphabet_size;
        write!(out, "e{event} ")
    })
}

fn measure_single_long_trace(harness: &mut Harness) -> Result<()> {
    measure_trace_commands(harness, "One trace of 10 million events", 1, |out, rng| {
        write_random_walk(out, rng, 10_000_000, 20)
    })
}

fn measure_short_traces(harness: &mut Harness) -> Result<()> {
    measure_trace_commands(
        harness,
        "10 million traces of 6 events",
        10_000_000,
        |out, rng| write_random_walk(out, rng, 6, 20),
    )
}

fn measure_large_alphabet(harness: &mut Harness) -> Result<()> {
    let description = "100,000 distinct events in 100,000 traces";
    measure_trace_commands(harness, description, 100_000, |out, rng| {
        write_random_walk(out, rng, 10, 100_000)
    })
}

fn measure_identical_traces(harness: &mut Harness) -> Result<()> {
    measure_trace_commands(harness, "A million equal traces", 1_000_000, |out, _| {
        write!(out, "open read read write close")
    })
}

fn measure_shared_prefixes(harness: &mut Harness) -> Result<()> {
    let mut prefix = Vec::new();
    write_random_walk(&mut prefix, &mut harness.rng, 5000, 20)?;
    measure_trace_commands(
        harness,
        "2,000 traces that share their first 5,000 events",
        2000,
        |out, rng| {
            out.write_all(&prefix)
                .and_then(|()| write_random_walk(out, rng, 10, 20))
        },
    )
}

/// Learns with `method` from the file that `write_traces` writes for each of three scale factors.
fn measure_growth(
    harness: &mut Harness,
    description: &str,
    method: &str,
    write_traces: impl Fn(&mut dyn Write, &mut Pcg64, usize) -> io::Result<()>,
) -> Result<()> {
    let mut commands = Vec::new();
    for (name, scale) in [("1x", 1), ("2x", 2), ("4x", 4)] {
        harness.write_file(&format!("{name}.txt"), |out, rng| {
            write_traces(out, rng, scale)
        })?;
        commands.push((
            name,
            format!("learn {name}.txt --method {method} -o model.json"),
        ));
    }
    measure_commands(harness, &format!("`{method}`, {description}"), commands);
    Ok(())
}

fn write_trace(out: &mut dyn Write, events: impl IntoIterator<Item = usize>) -> io::Result<()> {
    (events.into_iter()).try_for_each(|event| write!(out, "e{event} "))?;
    writeln!(out)
}

fn measure_edsm_single_trace(harness: &mut Harness) -> Result<()> {
    let description = "one trace of a million random events over 10 names";
    measure_growth(harness, description, "edsm", |out, rng, scale| {
        write_trace(out, (0..scale * 1_000_000).map(|_| rng.random_range(0..10)))
    })
}

fn measure_edsm_large_alphabet(harness: &mut Harness) -> Result<()> {
    let description = "100,000 traces of 10 random events over as many names";
    measure_growth(harness, description, "edsm", |out, rng, scale| {
        let count = scale * 100_000;
        (0..count).try_for_each(|_| write_trace(out, (0..10).map(|_| rng.random_range(0..count))))
    })
}

fn measure_unique_events(harness: &mut Harness) -> Result<()> {
    for (prefix, suffix) in [("", ""), ("open ", " close")] {
        let description = format!("10,000 traces `{prefix}u<i>{suffix}` with random labels");
        measure_growth(harness, &description, "auto", |out, rng, scale| {
            (0..scale * 10_000).try_for_each(|index| {
                let label = if rng.random() { '+' } else { '-' };
                writeln!(out, "{label} {prefix}u{index}{suffix}")
            })
        })?;
    }
    Ok(())
}

fn measure_shuffles(harness: &mut Harness) -> Result<()> {
    measure_growth(
        harness,
        "750 shuffles of 200 names",
        "auto",
        |out, rng, scale| {
            (0..scale * 750).try_for_each(|_| {
                let mut events: Vec<usize> = (0..200).collect();
                events.shuffle(rng);
                write_trace(out, events)
            })
        },
    )
}

fn measure_alergia_pairs(harness: &mut Harness) -> Result<()> {
    for repeat_count in [1, 3, 20] {
        let description = format!("20,000 traces `a<i> b<i>`, each with a count of {repeat_count}");
        measure_growth(harness, &description, "alergia", |out, _, scale| {
            let mut indices = (0..repeat_count).flat_map(|_| 0..scale * 20_000);
            indices.try_for_each(|index| writeln!(out, "a{index} b{index}"))
        })?;
    }
    Ok(())
}

fn measure_large_model(harness: &mut Harness) -> Result<()> {
    let target = machines::generate_random_machine(Kind::Mealy, 100_000, 10, &mut harness.rng);
    harness.save_machine("target.dot", &target)?;
    let commands = [
        (".json", "show target.dot -o target.json"),
        (".svg", "show target.json -o out.svg"),
        (".html", "show target.json -o out.html"),
        ("diff", "diff target.json target.dot"),
        ("lstar-rs", "probe --model target.json --method lstar-rs"),
        ("kv", "probe --model target.json --method kv"),
    ];
    measure_commands(
        harness,
        "A model of 100,000 states",
        commands.map(|(name, command)| (name, command.to_owned())),
    );
    Ok(())
}

fn measure_long_counterexample(harness: &mut Harness) -> Result<()> {
    let build_probe_commands = |options: &str| {
        ["lstar", "lstar-rs", "kv", "lsharp"].map(|method| {
            (
                method,
                format!("probe --model target.dot --method {method} {options}"),
            )
        })
    };
    // The DFA accepts only after the last symbol, so no proper prefix of this word is a
    // counterexample.
    harness.save_machine("target.dot", &machines::build_combination_lock(50))?;
    let mut word: Vec<&str> = (0..9949)
        .map(|_| ["0", "1"][harness.rng.random_range(0..2)])
        .collect();
    word.push("1");
    word.extend(["0"; 50]);
    let try_flag = format!("--try '{}'", word.join(" "));
    measure_commands(
        harness,
        "A counterexample of 10,000 symbols, 51 states",
        build_probe_commands(&try_flag),
    );

    harness.save_machine("target.dot", &machines::build_combination_lock(1000))?;
    measure_commands(harness, "A chain of 1,001 states", build_probe_commands(""));
    Ok(())
}
