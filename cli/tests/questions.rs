//! `diff --all`, `identify`, `generate` and `show --regex`.

mod common;

use common::{BINARY_PATH, TestDirectory};
use serde_json::json;

const MAIL_MODELS: &str = "fixtures/mail-server.dot fixtures/mail-server-faulty.dot";

#[test]
fn diff_groups_the_differences_of_one_redirected_transition() {
    let directory = TestDirectory::new();
    let build_model = |target: &str| {
        format!(
            r#"digraph {{ s0 -> s0 [label="get/denied"]; s0 -> s0 [label="put/refused"]; s0 -> s1 [label="login/ok"];
        s0 -> s0 [label="logout/bye"]; s1 -> s1 [label="get/data"]; s1 -> s1 [label="put/stored"];
        s1 -> s1 [label="login/ok"]; s1 -> {target} [label="logout/bye"] }}"#
        )
    };
    directory.write_file("a.dot", build_model("s0"));
    directory.write_file("b.dot", build_model("s1"));
    let report = directory
        .run_command("diff a.dot b.dot --all --json")
        .assert_exit_code(1)
        .parse_json();
    assert_eq!(
        report["findings"],
        json!([{"diverges_after": ["login", "logout"], "differences": [0, 1]}])
    );
    assert_eq!(
        report["differences"][0],
        json!({"state_a": "s0", "state_b": "s1", "input": "get", "a": "denied", "b": "data", "witness": ["login", "logout", "get"]})
    );
}

#[test]
fn diff_with_shared_inputs_ignores_other_inputs() {
    let directory = TestDirectory::new();
    directory.write_file("a.dot", r#"digraph { s0 -> s0 [label="a/x"] }"#);
    directory.write_file(
        "b.dot",
        r#"digraph { s0 -> s0 [label="a/x"]; s0 -> s1 [label="b/y"]; s1 -> s1 [label="a/z"] }"#,
    );
    directory.write_file("c.dot", r#"digraph { s0 -> s0 [label="c/x"] }"#);
    directory
        .run_command("diff a.dot b.dot")
        .assert_exit_code(1);
    directory
        .run_command("diff a.dot b.dot --shared-inputs --all")
        .assert_exit_code(0);
    let output = directory
        .run_command("diff a.dot c.dot --shared-inputs")
        .assert_exit_code(2);
    assert!(output.stderr.contains("no input in common"));
}

#[cfg(unix)]
#[test]
fn identify_reports_the_served_model_or_none() {
    let directory = TestDirectory::new();
    let identify = |models: &str, served: &str| {
        directory.run_command(&format!(
            "identify {models} --json --exec '{BINARY_PATH} serve {served}'"
        ))
    };
    for served in MAIL_MODELS.split(' ') {
        let summary = identify(MAIL_MODELS, served)
            .assert_exit_code(0)
            .parse_json();
        assert_eq!(summary["matches"], json!([served]));
        assert!(summary["symbols"].as_u64().unwrap() < 300);
    }
    let output = identify(
        "fixtures/mail-server.dot",
        "fixtures/mail-server-faulty.dot",
    );
    assert_eq!(
        output.assert_exit_code(1).parse_json()["matches"],
        json!([])
    );
}

#[test]
fn generated_suites_are_read_by_check_and_eval() {
    let directory = TestDirectory::new();
    directory
        .run_command("learn fixtures/orders.csv -o orders.json")
        .assert_exit_code(0);
    for options in ["", "--extra-states 1", "--random 200"] {
        directory
            .run_command(&format!(
                "generate fixtures/mail-server.dot {options} -o mail.jsonl"
            ))
            .assert_exit_code(0);
        directory
            .run_command("check fixtures/mail-server.dot mail.jsonl")
            .assert_exit_code(0);
        directory
            .run_command("check fixtures/mail-server-faulty.dot mail.jsonl")
            .assert_exit_code(1);
        directory
            .run_command(&format!("generate orders.json {options} -o orders.jsonl"))
            .assert_exit_code(0);
        assert_eq!(
            directory
                .run_command("eval orders.json orders.jsonl --json")
                .parse_json()["accuracy"],
            1.0
        );
        directory
            .run_command(&format!(
                "generate orders.json {options} --accepted-only -o orders.jsonl"
            ))
            .assert_exit_code(0);
        directory
            .run_command("check orders.json orders.jsonl")
            .assert_exit_code(0);
    }
    let output = directory
        .run_command("generate fixtures/mail-server.dot --extra-states 20")
        .assert_exit_code(2);
    assert!(output.stderr.contains("fewer extra states"));
}

#[test]
fn random_walks_follow_the_counts() {
    let directory = TestDirectory::new();
    directory.write_file(
        "traces.txt",
        "open read close\n".repeat(90) + &"open abort\n".repeat(10),
    );
    directory
        .run_command("learn traces.txt -o model.json")
        .assert_exit_code(0);
    let output = directory
        .run_command("generate model.json --random 2000")
        .assert_exit_code(0);
    assert_eq!(output.stdout.lines().count(), 2000);
    assert!((140..260).contains(&output.stdout.matches("abort").count()));
}

#[test]
fn show_regex_refuses_a_mealy_machine() {
    let output = TestDirectory::new()
        .run_command("show fixtures/mail-server.dot --regex")
        .assert_exit_code(2);
    assert!(output.stderr.contains("only a DFA"));
}

#[cfg(unix)]
#[test]
fn probe_learns_a_recogniser_from_examples() {
    let directory = TestDirectory::new();
    directory.write_file("words.txt", "\u{feff}x12 \r\n");
    directory.write_file("words.jsonl", r#"{"events": ["x", "1"]}"#);
    directory.write_file("unknown.txt", "x1\nx?\n");
    let probe = "probe --accepts 'grep -Eqx (x[0-7]+)?' --newline --inputs 0,1,2,3,4,5,6,7,8,9,x";
    let command = format!(
        "{probe} --examples words.txt --examples words.jsonl --max-length 6 -o model.json --json"
    );
    let summary = directory
        .run_command(&command)
        .assert_exit_code(0)
        .parse_json();
    assert_eq!(
        (&summary["method"], &summary["finished"]),
        (&json!("classes"), &json!(true))
    );
    assert_eq!(
        directory.run_command("show model.json --regex").stdout,
        "(?:x[0-7]+)?\n"
    );
    let output = directory
        .run_command(&format!("{probe} --examples unknown.txt"))
        .assert_exit_code(2);
    assert!(
        output
            .stderr
            .contains("unknown.txt:2: `?` is not one of the inputs")
    );
}

#[test]
fn probe_reports_the_limit_that_ended_it() {
    let command = "probe --model fixtures/mail-server.dot --black-box --max-states 3";
    let output = TestDirectory::new()
        .run_command(command)
        .assert_exit_code(0);
    assert!(
        output
            .stdout
            .contains("Unfinished: the run reached the limit of 3 states")
    );
}
