//! The commands that read a stochastic model.

mod common;

use common::{BINARY_PATH, TestDirectory};
use serde_json::{Value, json};

const LINK: &str = r#"digraph { __start0 -> closed;
closed -> open [label="connect/ok:0.8"]; closed -> closed [label="connect/timeout:0.2"];
open -> open [label="send/ok:0.9"]; open -> closed [label="send/lost:0.1"]; }"#;

fn create_directory() -> TestDirectory {
    let directory = TestDirectory::new();
    directory.write_file("link.dot", LINK);
    directory.write_file(
        "worse.dot",
        LINK.replace("0.9", "0.7").replace("0.1", "0.3"),
    );
    directory
}

#[test]
fn check_eval_and_score_judge_outputs() {
    let directory = create_directory();
    let traces = [["ok", "lost"], ["ok", "timeout"], ["ok", "refused"]].map(|outputs| {
        json!({"inputs": ["connect", "send"], "outputs": outputs}).to_string() + "\n"
    });
    directory.write_file("runs.jsonl", traces.concat());
    let output = directory
        .run_command("check link.dot runs.jsonl -o report.html")
        .assert_exit_code(1);
    for expected in [
        "`send` in state open gave `timeout`, expected `ok` or `lost`",
        "`send` in state open gave `refused`, expected `ok` or `lost`",
        "runs.jsonl:3",
        "2 of 3 traces failed",
    ] {
        assert!(output.stdout.contains(expected), "{output:?}");
    }
    let evaluation = directory
        .run_command("eval link.dot runs.jsonl --json")
        .parse_json();
    assert_eq!(evaluation["false_alarms"], 2);

    directory
        .run_command("score link.dot runs.jsonl -o scores.jsonl")
        .assert_exit_code(0);
    let text = directory.read_file("scores.jsonl");
    let rows: Vec<Value> = text
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    let get_number = |index: usize, key: &str| rows[index][key].as_f64().unwrap();
    assert!((get_number(0, "log_probability") - 0.08_f64.ln()).abs() < 1e-12);
    assert!(get_number(0, "deviation") == 0.0 && get_number(1, "deviation") >= 1.0);
    assert!(get_number(1, "log_probability") < get_number(0, "log_probability"));
}

#[test]
fn check_reports_missing_outputs() {
    let directory = create_directory();
    directory.write_file("inputs.txt", "connect send\n");
    let output = directory
        .run_command("check link.dot inputs.txt")
        .assert_exit_code(1);
    assert!(
        output.stdout.contains("`connect` without an output"),
        "{output:?}"
    );
}

#[test]
fn generate_samples_outputs_by_probability() {
    let directory = create_directory();
    directory
        .run_command("generate link.dot --random 500 -o runs.jsonl")
        .assert_exit_code(0);
    directory
        .run_command("check link.dot runs.jsonl")
        .assert_exit_code(0);
    let text = directory.read_file("runs.jsonl");
    let loss_rate =
        text.matches("\"lost\"").count() as f64 / text.matches("\"send\"").count() as f64;
    assert!((0.08..0.12).contains(&loss_rate), "{loss_rate}");
    let cover = directory
        .run_command("generate link.dot")
        .assert_exit_code(0);
    assert!(cover.stdout.contains("lost") && cover.stdout.contains("timeout"));
}

#[test]
fn verify_reports_witness_and_max_probability() {
    let command =
        r#"verify link.dot --property 'G(output != "lost")' --steps 3 --json -o witness.svg"#;
    let directory = create_directory();
    let result = &directory
        .run_command(command)
        .assert_exit_code(1)
        .parse_json()["results"][0];
    assert_eq!(
        result["witness"],
        json!({"inputs": ["connect", "send"], "outputs": ["ok", "lost"]})
    );
    let expected = 0.8 * (0.1 + 0.9 * 0.1) + 0.2 * 0.8 * 0.1;
    assert!((result["max_probability"].as_f64().unwrap() - expected).abs() < 1e-12);
    assert!(directory.read_file("witness.svg").contains("[2] send"));
}

#[test]
fn diff_distinguishes_outputs_from_probabilities() {
    let directory = create_directory();
    directory
        .run_command("diff link.dot link.dot")
        .assert_exit_code(0);
    let list_kinds = |arguments: &str| {
        let report = directory
            .run_command(&format!("diff {arguments} --json"))
            .assert_exit_code(1)
            .parse_json();
        Value::from_iter(
            report["differences"]
                .as_array()
                .unwrap()
                .iter()
                .map(|it| it["kind"].clone()),
        )
    };
    assert_eq!(
        list_kinds("link.dot worse.dot -o diff.svg"),
        json!(["probability", "probability"])
    );
    assert!(directory.read_file("diff.svg").contains("0.300"));
    let mealy = r#"digraph { s0 -> s0 [label="connect/ok"]; s0 -> s0 [label="ping/ok"] }"#;
    directory.write_file("mealy.dot", mealy);
    assert_eq!(
        list_kinds("mealy.dot link.dot --shared-inputs"),
        json!(["probability", "exclusive-output", "exclusive-input"])
    );
}

#[test]
#[cfg(unix)]
fn check_tests_live_system_statistically() {
    let directory = create_directory();
    let check_system = |name| {
        directory.run_command(&format!(
            "check link.dot --exec '\"{BINARY_PATH}\" serve {name}' --json"
        ))
    };
    assert_eq!(
        check_system("link.dot").assert_exit_code(0).parse_json()["untested"],
        0
    );
    let report = check_system("worse.dot").assert_exit_code(1).parse_json();
    assert_eq!(report["differences"][0]["input"], "send");
}
