//! Durations in models, `check --timing` and `--session-gap`.

mod common;

use common::TestDirectory;
use serde_json::{Value, json};

const HEADER: &str = "case,activity,timestamp\n";

/// The rows of a request whose `query` and `reply` steps take the given milliseconds.
fn format_request(id: u64, query_duration: u64, reply_duration: u64) -> String {
    let start = 1_700_000_000_000 + 100_000 * id;
    let query_time = start + query_duration;
    let reply_time = query_time + reply_duration;
    format!("r{id},accept,{start}\nr{id},query,{query_time}\nr{id},reply,{reply_time}\n")
}

/// Learns from 1,000 requests. Five have a faulty `query`, and a tenth have a long `reply`.
fn learn_service_model() -> (TestDirectory, Value) {
    let directory = TestDirectory::new();
    let requests = (0..1000).map(|id| {
        let query_duration = if id % 200 == 7 { 5000 } else { 20 + id % 31 };
        format_request(id, query_duration, if id % 10 == 0 { 900 } else { 3 })
    });
    directory.write_file(
        "train.csv",
        HEADER.to_owned() + &requests.collect::<String>(),
    );
    let requests =
        [(1, 45, 950), (2, 3000, 3), (3, 30, 4)].map(|(id, query_duration, reply_duration)| {
            format_request(id, query_duration, reply_duration)
        });
    directory.write_file("today.csv", HEADER.to_owned() + &requests.concat());
    let output = directory.run_command("learn train.csv -o model.json -o model.dot --json");
    let summary = output.assert_exit_code(0).parse_json();
    (directory, summary)
}

#[test]
fn slow_step_fails_despite_slow_training_traces() {
    let (directory, summary) = learn_service_model();
    assert_eq!(summary["timing_false_alarm_rate"], 0.005);
    (directory.run_command("check model.json today.csv")).assert_exit_code(0);
    for model in ["model.json", "model.dot"] {
        let output = directory.run_command(&format!("check {model} today.csv --timing"));
        assert_eq!(
            output.assert_exit_code(1).stdout,
            "1 trace: slow step: `query` in state s1 took more than 100ms (median in training: 35ms)\n  \
             today.csv:6: trace r2: accept ✗ query (after 3s)\n\n1 of 3 traces failed.\n"
        );
    }
    let evaluation = directory.run_command("eval model.json today.csv --timing --json");
    assert_eq!(evaluation.parse_json()["false_alarms"], 1);

    let input = directory.read_file("today.csv");
    let output = directory.run_with_stdin(&input, "check model.json - --follow --timing --json");
    let stdout = output.assert_exit_code(1).stdout;
    let lines: Vec<Value> = (stdout.lines().map(serde_json::from_str))
        .map(Result::unwrap)
        .collect();
    assert_eq!(
        json!([
            lines[0]["kind"],
            lines[0]["id"],
            lines[0]["duration"],
            lines[1]["failed"]
        ]),
        json!(["slow", "r2", 3.0, 1])
    );
}

#[test]
fn durations_are_shown_and_survive_conversion() {
    let (directory, _) = learn_service_model();
    (directory.run_command("show model.dot -o copy.json -o page.html")).assert_exit_code(0);
    assert_eq!(
        directory.read_file("copy.json"),
        directory.read_file("model.json")
    );
    assert!(
        directory
            .read_file("page.html")
            .contains(r#"["35ms","50ms","100ms"]"#)
    );
    let table = directory.run_command("show model.json").stdout;
    assert!(table.contains("1,000  35ms    50ms   100ms"), "{table}");
    let summary = directory.run_command("show model.json --json").parse_json();
    assert_eq!(summary["durations"][0]["median"], 0.035);

    let damaged = directory.read_file("model.json").replace("0.02:", "-0.02:");
    directory.write_file("damaged.json", damaged);
    let output = directory
        .run_command("show damaged.json")
        .assert_exit_code(2);
    assert!(output.stderr.contains("`seconds:count` pairs"));
}

#[test]
fn timing_without_durations_is_an_error() {
    let (directory, _) = learn_service_model();
    directory.write_file("words.txt", "accept query reply\n");
    directory.run_command("learn words.txt -o untimed.json");
    directory.run_command("learn today.csv -o small.json");
    for (command, expected_message) in [
        ("check untimed.json today.csv --timing", "this one has none"),
        ("eval untimed.json today.csv --timing", "this one has none"),
        (
            "check small.json today.csv --timing",
            "at least 20 durations",
        ),
        ("check model.json words.txt --timing", "needs timestamps"),
        ("learn words.txt --session-gap 5m", "needs timestamps"),
    ] {
        let output = directory.run_command(command).assert_exit_code(2);
        assert!(output.stderr.contains(expected_message), "{output:?}");
    }
}

#[test]
fn following_without_timestamps_warns_early() {
    let (directory, _) = learn_service_model();
    let rows: String = (0..10).map(|id| format!("r{id},accept\n")).collect();
    let input = format!("case,activity\n{rows}");
    let output = directory.run_with_stdin(&input, "check model.json - --follow --timing");
    let stderr = output.assert_exit_code(2).stderr;
    assert!(stderr.contains("no event has had a timestamp"), "{stderr}");
}

#[test]
fn session_gap_is_stored_and_splits_reused_ids() {
    let directory = TestDirectory::new();
    let log = format!(
        "{HEADER}ann,login,2024-03-05 10:00:00\nbob,login,2024-03-05 10:01:00\n\
         ann,logout,2024-03-05 10:05:00\nbob,logout,2024-03-05 10:02:00\n\
         ann,login,2024-03-05 10:10:01\nann,logout,2024-03-05 10:11:00\n"
    );
    directory.write_file("users.csv", &log);
    directory.run_command("learn users.csv --session-gap 5m --method pta -o model.dot");
    for command in [
        "check model.dot - --json",
        "check model.dot - --json --follow",
    ] {
        let output = directory.run_with_stdin(&log, command);
        assert_eq!(output.assert_exit_code(0).parse_json()["traces"], 3);
    }
    (directory.run_command("check model.dot users.csv --session-gap 1h")).assert_exit_code(1);
}

#[test]
fn incomplete_dates_do_not_end_a_session() {
    let directory = TestDirectory::new();
    for [first, second] in [
        ["Dec 31 23:59:59", "Jan  1 00:00:01"],
        ["Feb 28 23:59:59", "Mar  1 00:00:01"],
        ["01/02/2024 23:59:59", "02/02/2024 00:00:01"],
    ] {
        directory.write_file("log.csv", format!("{HEADER}a,x,{first}\na,y,{second}\n"));
        for (gap, expected_count) in [("2s", 1), ("1s", 2)] {
            let output =
                directory.run_command(&format!("learn log.csv --session-gap {gap} --json"));
            assert_eq!(output.parse_json()["traces"], expected_count, "{first}");
        }
    }
}
