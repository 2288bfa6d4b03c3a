//! `learn`, `check` and `eval`, from files to verdicts.

mod common;

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use common::TestDirectory;
use serde_json::json;

const LEARN_UPLOADS: &str = r"learn fixtures/uploads.log --trace-id 'uploadd\[(\d+)\]'";

#[test]
fn every_method_is_consistent_with_sample() {
    let directory = TestDirectory::new();
    for method in [
        "auto", "edsm", "k-tails", "rpni", "pta", "bayes", "alergia", "exact",
    ] {
        let learn = format!("learn fixtures/cases/abb-plain.txt --method {method} -o m.dot --json");
        let summary = directory
            .run_command(&learn)
            .assert_exit_code(0)
            .parse_json();
        assert_eq!(
            (&summary["method"], &summary["traces"]),
            (&json!(method), &json!(6))
        );
        let score = directory
            .run_command("eval m.dot fixtures/cases/abb-plain.txt --json")
            .parse_json();
        assert_eq!(
            (&score["accuracy"], &score["bcr"]),
            (&json!(1.0), &json!(1.0)),
            "{method}"
        );
    }
}

#[test]
fn output_is_independent_of_trace_order_and_thread_count() {
    let directory = TestDirectory::new();
    directory
        .run_command("traces fixtures/orders.csv -o forward.jsonl")
        .assert_exit_code(0);
    let forward = directory.read_file("forward.jsonl");
    directory.write_file(
        "backward.jsonl",
        forward.lines().rev().collect::<Vec<_>>().join("\n"),
    );
    for method in ["auto", "edsm", "bayes"] {
        directory
            .run_command(&format!(
                "learn forward.jsonl --method {method} --threads 1 -o a.json"
            ))
            .assert_exit_code(0);
        directory
            .run_command(&format!(
                "learn backward.jsonl --method {method} --threads 5 -o b.json"
            ))
            .assert_exit_code(0);
        assert_eq!(
            directory.read_file("a.json"),
            directory.read_file("b.json"),
            "{method}"
        );
    }
}

#[test]
fn explain_consumes_only_html_argument() {
    let directory = TestDirectory::new();
    let text_output = directory
        .run_command("learn --method edsm --explain fixtures/cases/abb-plain.txt")
        .assert_exit_code(0);
    assert!(text_output.stdout.contains("Round 1"));
    let html_output = directory
        .run_command("learn --explain steps.html fixtures/orders.csv")
        .assert_exit_code(0);
    assert!(
        !html_output.stdout.contains("prefix tree")
            && directory.read_file("steps.html").contains("prefix tree")
    );
    let summary = directory
        .run_command("learn fixtures/orders.csv --explain --json")
        .assert_exit_code(0);
    assert!(summary.parse_json()["states"].is_u64() && summary.stderr.contains("Starting from"));
}

#[test]
fn method_specific_flag_selects_method() {
    let summary = TestDirectory::new()
        .run_with_stdin("a b\na b b\n", "learn - -k 1 --json")
        .parse_json();
    assert_eq!(summary["method"], "k-tails");
}

#[test]
fn check_distinguishes_unfinished_traces_from_violations() {
    let directory = TestDirectory::new();
    directory
        .run_command("learn fixtures/orders.csv -o m.json")
        .assert_exit_code(0);
    directory
        .run_command("check m.json fixtures/orders.csv")
        .assert_exit_code(0);
    let summary = directory
        .run_command("check m.json fixtures/orders-today.csv --json")
        .assert_exit_code(1)
        .parse_json();
    assert_eq!(
        (&summary["failed"], &summary["unfinished"]),
        (&json!(3), &json!(1))
    );
    let most_frequent_cause = &summary["causes"][0];
    assert_eq!(
        (
            &most_frequent_cause["count"],
            &most_frequent_cause["seen"],
            &most_frequent_cause["expected"][0]
        ),
        (&json!(2), &json!("pack"), &json!("pay"))
    );
    assert_eq!(
        most_frequent_cause["traces"][0],
        json!({"file": "fixtures/orders-today.csv", "line": 10, "id": "A2003", "count": 1, "position": 1, "before": ["place order"], "event": "pack"})
    );
    let lenient_summary = directory
        .run_command("check m.json fixtures/orders-today.csv --allow-unfinished --json")
        .parse_json();
    assert_eq!(
        (&lenient_summary["failed"], &lenient_summary["forgiven"]),
        (&json!(2), &json!(1))
    );
}

#[test]
fn eval_counts_repeats_and_allows_both_labels() {
    let directory = TestDirectory::new();
    directory.write_file("good.txt", "a a\na a\nb\n");
    directory.write_file("bad.txt", "a a\na\n");
    let score = directory
        .run_command("eval fixtures/even.dot good.txt --negative bad.txt --json")
        .assert_exit_code(0)
        .parse_json();
    let counts = ["positives", "negatives", "false_alarms", "misses"]
        .map(|key| score[key].as_u64().unwrap());
    assert_eq!((counts, &score["accuracy"]), ([3, 2, 1, 1], &json!(0.6)));
}

#[test]
fn follow_reports_failure_before_end_of_input() {
    let directory = TestDirectory::new();
    directory
        .run_command(&format!("{LEARN_UPLOADS} -o m.json"))
        .assert_exit_code(0);
    let mut command = directory.build_command("check m.json - --follow --json");
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let mut log = child.stdin.take().unwrap();
    log.write_all(directory.read_file("fixtures/uploads-today.log").as_bytes())
        .unwrap();
    let mut alerts = BufReader::new(child.stdout.take().unwrap()).lines();
    let mut read_alert =
        || serde_json::from_str::<serde_json::Value>(&alerts.next().unwrap().unwrap()).unwrap();
    assert_eq!(
        [read_alert()["line"].clone(), read_alert()["line"].clone()],
        [36, 78]
    );
    drop(log);
    assert_eq!(read_alert()["failed"], 2);
    assert_eq!(child.wait().unwrap().code(), Some(1));
}

#[test]
fn output_escapes_control_characters() {
    let directory = TestDirectory::new();
    let trace = |event: &str| {
        format!(r#"{{"id": "\u001b[2J", "events": ["\u001b]0;x\u0007", "{event}\r\u009b"]}}"#)
    };
    directory.write_file("a\u{1b}.jsonl", trace("a"));
    directory.write_file("b\u{1b}.jsonl", trace("b"));
    for line in [
        "learn a\u{1b}.jsonl --explain",
        "learn a\u{1b}.jsonl --method k-tails --explain -o a.json",
        "learn b\u{1b}.jsonl -o b.json",
        "show a.json",
        "show a.json --json",
        "diff a.json b.json",
        "check a.json b\u{1b}.jsonl",
        "check a.json b\u{1b}.jsonl --json",
        "show missing\u{1b}",
    ] {
        let output = directory.run_command(line);
        let printed = output.stdout + &output.stderr;
        assert!(
            !printed.is_empty() && printed.chars().all(|c| c == '\n' || !c.is_control()),
            "{line}: {printed:?}"
        );
    }
}

#[test]
fn broken_pipe_exits_successfully_without_message() {
    let directory = TestDirectory::new();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command =
        directory.build_command("learn fixtures/orders.csv --method edsm --explain -o m.json");
    let output = command.stdout(writer).output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), vec![]));
    assert!(directory.resolve_path("m.json").exists());
}
