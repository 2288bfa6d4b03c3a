//! The quality of the default models of real logs.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::{Context, Result, ensure};
use rand::seq::SliceRandom;
use serde_json::Value;

use super::{RESULT_COLUMNS, Suite, compute_mean, evaluate_model, format_percent};
use crate::harness::{Harness, print_row};
use crate::inputs::samples;

pub(super) const SUITE: Suite = Suite {
    name: "logs",
    columns: RESULT_COLUMNS,
    cases: &[
        ("hdfs", measure_hdfs_anomalies),
        ("event-sets", measure_event_set_baseline),
        ("hdfs-reshuffled", measure_reshuffled_hdfs),
        ("false-alarm-limits", measure_false_alarm_limits),
        ("causes", measure_cause_coverage),
        ("misuses", measure_misuse_detection),
        ("model-sizes", measure_model_sizes),
        ("false-alarms", measure_false_alarms),
        ("templates", measure_template_accuracy),
    ],
};

const SPLIT_COUNT: usize = 10;
const RESHUFFLE_COUNT: usize = 40;
/// The estimated F1 on HDFS from which a reshuffled training set is counted as good.
const GOOD_HDFS_F1: f64 = 98.5;
/// The number of normal traces in the full HDFS benchmark, of which the data directory has a
/// sample.
const HDFS_NORMAL_TRACES: f64 = 553_366.0;
const HDFS_TRAINING_PATH: &str = "data/logs/hdfs_train.txt";
const HDFS_NORMAL_PATH: &str = "data/logs/hdfs_normal_sample.txt";
const HDFS_ABNORMAL_PATH: &str = "data/logs/hdfs_abnormal.txt";
/// Loghub's logs, each with the regular expression for its trace id.
const RAW_LOGS: [(&str, &str); 3] = [
    ("HDFS_2k.log", r"(blk_-?\d+)"),
    ("OpenSSH_2k.log", r"sshd\[(\d+)\]"),
    ("OpenStack_2k.log", r"(req-[0-9a-f-]+)"),
];

/// The systems of Loghub, each of which has a log of 2,000 lines with ground truth.
const LOGHUB_SYSTEMS: &str = "Android Apache BGL Hadoop HDFS HealthApp HPC Linux Mac OpenSSH \
    OpenStack Proxifier Spark Thunderbird Windows Zookeeper";

/// The verdicts of a detector on HDFS's test traces.
struct HdfsResult {
    normal_count: f64,
    alarm_count: f64,
    abnormal_count: f64,
    miss_count: f64,
}

impl HdfsResult {
    /// Returns the F1 in percent, with the false alarms scaled to the whole benchmark.
    fn estimate_f1(&self) -> f64 {
        let true_positives = self.abnormal_count - self.miss_count;
        let scaled_alarms = self.alarm_count * HDFS_NORMAL_TRACES / self.normal_count;
        200.0 * true_positives / (2.0 * true_positives + scaled_alarms + self.miss_count)
    }

    fn format_score(&self) -> String {
        let (f1, alarms, misses) = (self.estimate_f1(), self.alarm_count, self.miss_count);
        format!("estimated F1 {f1:.1}: {alarms} false alarms, {misses} misses")
    }
}

fn measure_misuse_detection(harness: &mut Harness) -> Result<()> {
    for (log, misuse) in [
        ("java_signature.txt", "Signature update"),
        (
            "java_zip_stream.txt",
            "ZipOutputStream close putNextEntry close",
        ),
    ] {
        harness.run_command(&format!("statelearn learn data/logs/{log} -o model.json"))?;
        harness.write_file("misuse.txt", |out, _| {
            writeln!(out, "<START> {misuse} <END>")
        })?;
        let measurement = harness.run_command("statelearn check model.json misuse.txt --json")?;
        let is_rejected = measurement.get_number("failed")? == 1.0;
        let verdict = if is_rejected { "rejected" } else { "accepted" };
        print_row(&[&format!("`{misuse}`, after `{log}`"), verdict]);
    }
    Ok(())
}

fn measure_cause_coverage(harness: &mut Harness) -> Result<()> {
    harness.run_command("statelearn learn data/logs/hdfs_train.txt -o model.json")?;
    let measurement =
        harness.run_command("statelearn check model.json data/logs/hdfs_abnormal.txt --json")?;
    let causes = measurement.summary["causes"]
        .as_array()
        .context("no causes")?;
    let counts = causes.iter().filter_map(|cause| cause["count"].as_f64());
    let failed = measurement.get_number("failed")?;
    let percentage = format_percent(counts.take(10).sum::<f64>() / failed);
    let result = format!("{percentage} of {failed} failures");
    print_row(&["The ten commonest causes on HDFS", &result]);
    Ok(())
}

/// HDFS barely depends on event order, so an order-independent baseline gives context for the
/// score.
fn evaluate_event_set_lookup(
    harness: &Harness,
    training_path: &str,
    normal_path: &str,
) -> Result<HdfsResult> {
    let read_event_sets = |path: &str| -> Result<Vec<BTreeSet<String>>> {
        let set = |line: &str| line.split_whitespace().map(str::to_owned).collect();
        Ok(harness.read_file(path)?.lines().map(set).collect())
    };
    let training_sets: HashSet<_> = read_event_sets(training_path)?.into_iter().collect();
    let count_seen = |sets: &[_]| {
        sets.iter()
            .filter(|&set| training_sets.contains(set))
            .count() as f64
    };
    let (normal, abnormal) = (
        read_event_sets(normal_path)?,
        read_event_sets(HDFS_ABNORMAL_PATH)?,
    );
    Ok(HdfsResult {
        normal_count: normal.len() as f64,
        alarm_count: normal.len() as f64 - count_seen(&normal),
        abnormal_count: abnormal.len() as f64,
        miss_count: count_seen(&abnormal),
    })
}

fn evaluate_hdfs_model(
    harness: &Harness,
    training_path: &str,
    normal_path: &str,
) -> Result<HdfsResult> {
    harness.run_command(&format!("statelearn learn {training_path} -o model.json"))?;
    let files = format!("{normal_path} --negative {HDFS_ABNORMAL_PATH}");
    let measurement = harness.run_command(&format!("statelearn eval model.json {files} --json"))?;
    Ok(HdfsResult {
        normal_count: measurement.get_number("positives")?,
        alarm_count: measurement.get_number("false_alarms")?,
        abnormal_count: measurement.get_number("negatives")?,
        miss_count: measurement.get_number("misses")?,
    })
}

fn measure_event_set_baseline(harness: &mut Harness) -> Result<()> {
    let result = evaluate_event_set_lookup(harness, HDFS_TRAINING_PATH, HDFS_NORMAL_PATH)?;
    print_row(&[
        "HDFS, by the sets of events seen before",
        &result.format_score(),
    ]);
    Ok(())
}

fn measure_hdfs_anomalies(harness: &mut Harness) -> Result<()> {
    let result = evaluate_hdfs_model(harness, HDFS_TRAINING_PATH, HDFS_NORMAL_PATH)?;
    print_row(&["HDFS anomalies", &result.format_score()]);
    Ok(())
}

/// Pools the normal traces, and splits them at random into parts of the original sizes.
fn measure_reshuffled_hdfs(harness: &mut Harness) -> Result<()> {
    let (training, normal) = (
        harness.read_file(HDFS_TRAINING_PATH)?,
        harness.read_file(HDFS_NORMAL_PATH)?,
    );
    let mut lines: Vec<&str> = training.lines().chain(normal.lines()).collect();
    let (mut model_results, mut lookup_results) = (Vec::new(), Vec::new());
    for _ in 0..RESHUFFLE_COUNT {
        lines.shuffle(&mut harness.rng);
        let (training_lines, normal_lines) = lines.split_at(training.lines().count());
        for (path, part) in [("train.txt", training_lines), ("normal.txt", normal_lines)] {
            harness.write_file(path, |out, _| writeln!(out, "{}", part.join("\n")))?;
        }
        model_results.push(evaluate_hdfs_model(harness, "train.txt", "normal.txt")?);
        lookup_results.push(evaluate_event_set_lookup(
            harness,
            "train.txt",
            "normal.txt",
        )?);
    }
    for (name, results) in [
        ("model", model_results),
        ("lookup of event sets", lookup_results),
    ] {
        let list_values =
            |get_value: fn(&HdfsResult) -> f64| results.iter().map(get_value).collect::<Vec<_>>();
        let scores = list_values(HdfsResult::estimate_f1);
        let result = format!(
            "mean estimated F1 {:.2}, the lowest {:.1}, at least {GOOD_HDFS_F1} in {} of {RESHUFFLE_COUNT}; means of {:.1} false alarms and {:.0} misses",
            compute_mean(&scores),
            scores.iter().copied().fold(f64::INFINITY, f64::min),
            scores.iter().filter(|&&f1| f1 >= GOOD_HDFS_F1).count(),
            compute_mean(&list_values(|result| result.alarm_count)),
            compute_mean(&list_values(|result| result.miss_count)),
        );
        print_row(&[
            &format!("HDFS with reshuffled training sets: {name}"),
            &result,
        ]);
    }
    Ok(())
}

/// Reports the rates that `learn` estimates, for each value of `--max-false-alarms`.
fn measure_false_alarm_limits(harness: &mut Harness) -> Result<()> {
    for name in [
        "receipt.csv",
        "sepsis_variants.xes.gz",
        "bpic2012.xes.gz",
        "hdfs_train.txt",
    ] {
        let mut results = Vec::new();
        for limit in ["0.1%", "0.5%", "1%", "3%", "5%", "10%"] {
            let learned = harness.run_command(&format!(
                "statelearn learn data/logs/{name} --max-false-alarms {limit} --json"
            ))?;
            let detection = format_percent(learned.get_number("detection_rate")?);
            let alarms = 100.0 * learned.get_number("false_alarm_rate")?;
            results.push(format!("{limit}: {detection} at {alarms:.2}%"));
        }
        print_row(&[
            &format!("Detection and false alarms on `{name}`"),
            &results.join("; "),
        ]);
    }
    Ok(())
}

/// Iterates over each log's name and command-line arguments.
fn iter_log_arguments(names: &[&'static str]) -> impl Iterator<Item = (&'static str, String)> {
    names.iter().map(|&name| {
        let id = RAW_LOGS.iter().find(|log| log.0 == name);
        let option = id.map_or(String::new(), |(_, id)| format!("--trace-id '{id}'"));
        (name, format!("data/logs/{name} {option}"))
    })
}

fn measure_model_sizes(harness: &mut Harness) -> Result<()> {
    let names = [
        "java_signature.txt",
        "java_zip_stream.txt",
        "OpenSSH_2k.log",
    ];
    for (name, log) in iter_log_arguments(&names) {
        let state_count = harness
            .run_command(&format!("statelearn learn {log} --json"))?
            .get_number("states")?;
        print_row(&[
            &format!("Size of the model of `{name}`"),
            &format!("{state_count} states"),
        ]);
    }
    Ok(())
}

fn measure_false_alarms(harness: &mut Harness) -> Result<()> {
    let names = [
        "hdfs_train.txt",
        "java_signature.txt",
        "receipt.csv",
        "bpic2012.xes.gz",
        "OpenSSH_2k.log",
    ];
    for (name, log) in iter_log_arguments(&names) {
        let (mut predicted, mut observed) = (Vec::new(), Vec::new());
        for _ in 0..SPLIT_COUNT {
            samples::hold_out_traces(harness, &log)?;
            let learned =
                harness.run_command("statelearn learn train.jsonl -o model.json --json")?;
            predicted.push(100.0 * learned.get_number("false_alarm_rate")?);
            observed.push(100.0 * (1.0 - evaluate_model(harness, "test.jsonl", "accuracy")?));
        }
        let is_close =
            |(a, b): &(&f64, &f64)| a.max(**b) <= 2.0 * a.min(**b) || (*a - *b).abs() <= 0.5;
        let close_count = predicted.iter().zip(&observed).filter(is_close).count();
        let (predicted, observed) = (compute_mean(&predicted), compute_mean(&observed));
        let result = format!(
            "{predicted:.2}% predicted, {observed:.2}% seen; close in {close_count} of {SPLIT_COUNT} splits"
        );
        print_row(&[&format!("False alarms on a fifth of `{name}`"), &result]);
    }
    Ok(())
}

fn measure_template_accuracy(harness: &mut Harness) -> Result<()> {
    let mut accuracies = Vec::new();
    for name in LOGHUB_SYSTEMS.split(' ') {
        let path = format!("data/loghub/{name}/{name}_2k.log");
        // The ground truth has one row for each line, so repeat summaries must not be expanded.
        let log = harness.read_file(&path)?;
        let log = log.replace("message repeated", "message recurred");
        harness.write_file("all.log", |out, _| out.write_all(log.as_bytes()))?;
        let input = "all.log --format log --trace-per-file --keep-order";
        let measurement = harness.run_command(&format!("statelearn traces {input} --json"))?;
        let templates = measurement.summary["reading"]["templates"].as_array();
        let templates = templates.context("no templates")?;
        // A named template is one event, which excludes the split by outcome and logger.
        harness.write_file("named.txt", |out, _| {
            (templates.iter().filter_map(Value::as_str).enumerate())
                .try_for_each(|(index, template)| writeln!(out, "t{index}\t{template}"))
        })?;
        harness.run_command(&format!(
            "statelearn traces {input} --templates named.txt -o all.jsonl"
        ))?;
        let trace: Value = serde_json::from_str(&harness.read_file("all.jsonl")?)?;
        let mined = trace["events"].as_array().context("no events")?;
        let mined: Vec<String> = mined.iter().map(Value::to_string).collect();
        let expected = parse_event_ids(&harness.read_file(&format!("{path}_structured.csv"))?)?;
        ensure!(
            mined.len() == expected.len(),
            "some lines of {name} were not read"
        );
        accuracies.push(compute_grouping_accuracy(&mined, &expected));
    }
    let percentages: Vec<String> = (LOGHUB_SYSTEMS.split(' ').zip(&accuracies))
        .map(|(name, &accuracy)| format!("{name} {}", format_percent(accuracy)))
        .collect();
    let result = format!(
        "{} ({})",
        format_percent(compute_mean(&accuracies)),
        percentages.join(", ")
    );
    print_row(&[
        "Grouping accuracy of templates on Loghub's 16 logs",
        &result,
    ]);
    Ok(())
}

fn parse_event_ids(table: &str) -> Result<Vec<String>> {
    let mut table = csv::Reader::from_reader(table.as_bytes());
    let column = table.headers()?.iter().position(|title| title == "EventId");
    let column = column.context("no column is named EventId")?;
    table
        .records()
        .map(|row| Ok(row?[column].to_owned()))
        .collect()
}

/// Returns the fraction of lines whose mined group equals their expected group.
fn compute_grouping_accuracy(mined: &[String], expected: &[String]) -> f64 {
    let groups = |names: &[String]| {
        let mut lines: HashMap<&String, Vec<usize>> = HashMap::new();
        names
            .iter()
            .enumerate()
            .for_each(|(line, name)| lines.entry(name).or_default().push(line));
        lines.into_values().collect::<Vec<Vec<usize>>>()
    };
    let expected_groups = groups(expected);
    let matching = groups(mined)
        .into_iter()
        .filter(|group| expected_groups.contains(group));
    matching.flatten().count() as f64 / expected.len() as f64
}
