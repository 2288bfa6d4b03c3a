//! Tests of `score`, and of the options that make `check` a gate for CI.

mod common;

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use common::TestDirectory;
use serde_json::{Value, json};

/// Creates a directory whose `model.dot` accepts `open verify read* close`.
fn create_directory() -> TestDirectory {
    let directory = TestDirectory::new();
    let model = "digraph { __start0 -> s0; s0 -> s1 [label=open]; s1 -> s2 [label=verify]; \
                 s2 -> s2 [label=read]; s2 -> s3 [label=close]; s3 [shape=doublecircle] }";
    directory.write_file("model.dot", model);
    directory
}

/// The rows of 100 overlapping requests, as time, id and event, cut at both ends. `faults` replaces
/// the events of some requests.
fn build_cut_log(faults: &[(usize, &str)]) -> Vec<(usize, usize, String)> {
    let mut rows = Vec::new();
    for id in 0..100 {
        let fault = faults.iter().find(|fault| fault.0 == id);
        let events = fault
            .map_or("open verify read close", |fault| fault.1)
            .split(' ');
        rows.extend(
            events
                .enumerate()
                .map(|(index, event)| (10 * id + 13 * index, id, event.to_owned())),
        );
    }
    rows.retain(|row| (45..960).contains(&row.0));
    rows
}

fn list_failed_ids(summary: &Value) -> Vec<usize> {
    let traces = summary["causes"]
        .as_array()
        .unwrap()
        .iter()
        .flat_map(|cause| cause["traces"].as_array().unwrap());
    let mut ids: Vec<usize> = traces
        .map(|trace| trace["id"].as_str().unwrap().parse().unwrap())
        .collect();
    ids.sort_unstable();
    ids
}

#[test]
fn allow_partial_forgives_only_traces_cut_by_the_input() {
    let directory = create_directory();
    let faults = [
        (4, "open verify close read"),
        (5, "open read close"),
        (40, "verify read close"),
        (50, "read"),
        (60, "open verify read"),
    ];
    let mut rows = build_cut_log(&faults);
    // Rows grouped by trace, in an order unrelated to time, are located by their times.
    rows.sort_by_key(|row| (row.1 + 50) % 100);
    let timed: String = rows
        .iter()
        .map(|(time, id, event)| format!("{id},{event},{}\n", 1_700_000_000 + time))
        .collect();
    directory.write_file("timed.csv", format!("case,event,time\n{timed}"));
    rows.sort();
    let untimed: String = rows
        .iter()
        .map(|(_, id, event)| format!("{id},{event}\n"))
        .collect();
    directory.write_file("untimed.csv", format!("case,event\n{untimed}"));
    for file in ["timed.csv", "untimed.csv"] {
        let check = |flags: &str| {
            directory
                .run_command(&format!("check model.dot {file} --json {flags}"))
                .assert_exit_code(1)
                .parse_json()
        };
        let summary = check("--allow-partial");
        assert_eq!(list_failed_ids(&summary), [4, 5, 40, 50, 60], "{file}");
        assert_eq!(
            [
                &summary["failed"],
                &summary["partial"],
                &summary["unfinished"]
            ],
            [5, 6, 1]
        );
        assert_eq!(check("")["failed"], 11);
        assert_eq!(
            list_failed_ids(&check("--allow-partial --allow-unfinished")),
            [4, 5, 40, 50]
        );
    }
}

#[test]
fn max_failures_sets_exit_code_and_junit_lists_failures() {
    let directory = create_directory();
    let failing = json!({"id": "<a&\"b\">\u{1b}", "events": ["open", "close"]});
    let passing = json!({"events": ["open", "verify", "close"], "count": 199});
    directory.write_file("today.jsonl", format!("{failing}\n{passing}\n"));
    for (limit, exit_code) in [("0", 1), ("1", 0), ("0.5%", 0), ("0.49%", 1), ("0.5", 2)] {
        let command = format!("check model.dot today.jsonl --max-failures {limit}");
        directory
            .run_command(&format!("{command} -o junit.xml"))
            .assert_exit_code(exit_code);
        let input = directory.read_file("today.jsonl");
        directory
            .run_with_stdin(
                &input,
                &format!("{} --follow", command.replace("today.jsonl", "-")),
            )
            .assert_exit_code(exit_code);
    }
    let report = directory.read_file("junit.xml");
    assert!(report.contains(r#"tests="2" failures="1""#), "{report}");
    assert!(
        report.contains(r#"name="trace &lt;a&amp;&quot;b&quot;&gt;\u{1b} at today.jsonl:1""#),
        "{report}"
    );
    assert!(
        report.contains("<failure message=\"saw `close` in state s1, expected `verify`\">"),
        "{report}"
    );
}

#[test]
fn idle_timeout_fails_unfinished_trace_while_input_is_open() {
    let directory = create_directory();
    let mut command = directory
        .build_command("check model.dot - --format csv --follow --idle-timeout 500ms --json");
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut stdin = child.stdin.take().unwrap();
    stdin
        .write_all(b"case,event\na,open\nb,open\na,verify\na,close\n")
        .unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    let mut read_object =
        || serde_json::from_str::<Value>(&lines.next().unwrap().unwrap()).unwrap();
    let alert = read_object();
    assert_eq!(
        (&alert["id"], &alert["kind"]),
        (&json!("b"), &json!("ends-early"))
    );
    drop(stdin);
    let totals = read_object();
    assert_eq!(
        [&totals["traces"], &totals["failed"], &totals["unfinished"]],
        [2, 1, 1]
    );
    assert_eq!(child.wait().unwrap().code(), Some(1));
    directory
        .run_command("check model.dot - --idle-timeout 1s")
        .assert_exit_code(2);
}

#[test]
fn score_writes_every_trace_in_input_order() {
    let directory = create_directory();
    let traces = [
        ("a", "open verify close"),
        ("=1+1", "open close"),
        ("c", "open verify close"),
        ("d", "x y"),
    ];
    let lines = traces.map(|(id, events)| {
        json!({"id": id, "events": events.split(' ').collect::<Vec<_>>()}).to_string()
    });
    directory.write_file("today.jsonl", lines.join("\n"));
    let summary = directory
        .run_command("score model.dot today.jsonl -o scores.jsonl -o scores.csv --json")
        .assert_exit_code(0)
        .parse_json();
    let ranking = summary["ranking"].as_array().unwrap().iter();
    assert_eq!(
        ranking.map(|row| &row["id"]).collect::<Vec<_>>(),
        ["d", "=1+1", "a"]
    );
    let rows = directory.read_file("scores.jsonl");
    let rows = rows
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap());
    let edit_counts: Vec<f64> = rows
        .map(|row| row["deviation"].as_f64().unwrap().floor())
        .collect();
    assert_eq!(edit_counts, [0.0, 1.0, 0.0, 5.0]);
    let table = directory.read_file("scores.csv");
    let row = table.lines().nth(2).unwrap();
    assert!(
        row.starts_with(r#""'=1+1","today.jsonl",2,1,1."#)
            && row.contains("`verify` is missing at event 2"),
        "{row}"
    );
}

#[test]
fn learn_with_noise_lists_cause_of_each_faulty_trace() {
    let directory = TestDirectory::new();
    directory.write_file(
        "traces.txt",
        "open verify close\n".repeat(500) + "open close\n",
    );
    let output = directory
        .run_command("learn traces.txt --noise")
        .assert_exit_code(0);
    let expected = "traces.txt:501: left out: saw `close` in state s1, expected `verify`";
    assert!(output.stdout.contains(expected), "{}", output.stdout);
}
