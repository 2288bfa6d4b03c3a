//! Samples with a test part: each function writes `train.*` and `test.*`.

use std::collections::{BTreeSet, HashSet};

use anyhow::Result;
use automata_core::Machine;
use rand::RngExt;
use rand::seq::{IndexedRandom, IteratorRandom, index};
use serde_json::json;

use super::machines;
use crate::harness::Harness;

const TEST_STRING_COUNT: usize = 1800;
const WALK_LENGTHS: std::ops::RangeInclusive<usize> = 5..=25;

/// Writes an Abbadingo One problem to `train.txt` and `test.txt`. The fraction `noise_rate` of the
/// training labels is flipped.
pub(crate) fn write_abbadingo_problem(
    harness: &mut Harness,
    state_count: u32,
    string_count: usize,
    noise_rate: f64,
) -> Result<()> {
    let target = machines::generate_abbadingo_target(state_count, &mut harness.rng);
    let max_length = (2.0 * f64::from(state_count).log2()).round() as u32 + 3;
    let word_count = (2 << max_length) - 1;
    let sample_size = word_count.min(string_count + TEST_STRING_COUNT);
    let codes = index::sample(&mut harness.rng, word_count, sample_size).into_vec();
    let (train, test) = codes.split_at(string_count);
    for (name, codes, noise_rate) in [("train.txt", train, noise_rate), ("test.txt", test, 0.0)] {
        harness.write_file(name, |out, rng| {
            writeln!(out, "{} 2", codes.len())?;
            codes.iter().try_for_each(|code| {
                // The leading 1 of a code only marks the word's length.
                let bits = format!("{:b}", code + 1);
                let word: Vec<&str> = (1..bits.len())
                    .map(|offset| &bits[offset..=offset])
                    .collect();
                let label = u8::from(target.accepts(&word) != rng.random_bool(noise_rate));
                let line = format!("{label} {} {}", word.len(), word.join(" "));
                writeln!(out, "{}", line.trim_end())
            })
        })?;
    }
    Ok(())
}

/// Splits an Abbadingo file: a tenth of its distinct strings go to `test.txt`, once each, and
/// every line of the others to `train.txt`.
pub(crate) fn hold_out_strings(harness: &mut Harness, name: &str) -> Result<()> {
    let text = harness.read_file(name)?;
    let alphabet = text.split_whitespace().nth(1).unwrap_or_default();
    let mut train: Vec<&str> = text.lines().skip(1).map(str::trim).collect();
    train.retain(|line| !line.is_empty());
    let distinct = BTreeSet::from_iter(train.clone());
    let test_count = distinct.len() / 10;
    let test = distinct.into_iter().sample(&mut harness.rng, test_count);
    let held_out: HashSet<&str> = test.iter().copied().collect();
    train.retain(|line| !held_out.contains(line));
    for (name, lines) in [("train.txt", train), ("test.txt", test)] {
        harness.write_file(name, |out, _| {
            writeln!(out, "{} {alphabet}\n{}", lines.len(), lines.join("\n"))
        })?;
    }
    Ok(())
}

/// Splits the traces of a log: a fifth go to `test.jsonl` and the rest to `train.jsonl`.
pub(crate) fn hold_out_traces(harness: &mut Harness, log: &str) -> Result<()> {
    harness.run_command(&format!("statelearn traces {log} -o all.jsonl"))?;
    let text = harness.read_file("all.jsonl")?;
    let (test, train): (Vec<&str>, Vec<&str>) =
        text.lines().partition(|_| harness.rng.random_bool(0.2));
    for (name, lines) in [("train.jsonl", train), ("test.jsonl", test)] {
        harness.write_file(name, |out, _| writeln!(out, "{}", lines.join("\n")))?;
    }
    Ok(())
}

/// Writes random walks of a complete Mealy machine, as `.jsonl` for statelearn and as `.tsv` for
/// the peers' drivers.
pub(crate) fn write_random_walks(
    harness: &mut Harness,
    target: &Machine,
    count: usize,
) -> Result<()> {
    let names: Vec<&str> = target.get_inputs().iter_names().collect();
    for (part, count) in [("train", count), ("test", TEST_STRING_COUNT)] {
        let (mut jsonl, mut tsv) = (String::new(), String::new());
        for _ in 0..count {
            let length = harness.rng.random_range(WALK_LENGTHS);
            let inputs = (0..length).filter_map(|_| names.choose(&mut harness.rng).copied());
            let inputs: Vec<&str> = inputs.collect();
            let outputs = target.respond(&inputs);
            let steps: Vec<&str> = inputs
                .iter()
                .zip(&outputs)
                .flat_map(|(&i, &o)| [i, o])
                .collect();
            jsonl += &format!("{}\n", json!({ "inputs": inputs, "outputs": outputs }));
            tsv += &format!("{}\n", steps.join("\t"));
        }
        harness.write_file(&format!("{part}.jsonl"), |out, _| {
            out.write_all(jsonl.as_bytes())
        })?;
        harness.write_file(&format!("{part}.tsv"), |out, _| {
            out.write_all(tsv.as_bytes())
        })?;
    }
    Ok(())
}

/// Rewrites a file of one trace per line as `train.txt`, in the only form that FlexFringe reads.
pub(crate) fn convert_to_abbadingo(harness: &mut Harness, name: &str) -> Result<()> {
    let text = harness.read_file(name)?;
    let events: HashSet<&str> = text.split_whitespace().collect();
    harness.write_file("train.txt", |out, _| {
        writeln!(out, "{} {}", text.lines().count(), events.len())?;
        let mut lines = text.lines().map(str::trim);
        lines.try_for_each(|line| writeln!(out, "1 {} {line}", line.split_whitespace().count()))
    })
}
