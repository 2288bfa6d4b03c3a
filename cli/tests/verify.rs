//! `verify`, and `probe` with properties.

mod common;

use common::TestDirectory;
use serde_json::json;

const PROPERTY: &str = r#"--property 'G(output ~ "^354" -> O(input == "RCPT"))'"#;

#[test]
fn verify_and_probe_report_same_witness_and_exit_code() {
    let directory = TestDirectory::new();
    let witness = json!({
        "inputs": ["HELO", "MAIL", "DATA"],
        "outputs": ["250 hello", "250 ok", "354 go ahead"],
    });
    for command in ["verify", "probe --black-box --model"] {
        let run = |model| directory.run_command(&format!("{command} {model} {PROPERTY} --json"));
        let summary = run("fixtures/mail-server-faulty.dot")
            .assert_exit_code(1)
            .parse_json();
        assert_eq!(summary["results"][0]["witness"], witness);
        assert_eq!(summary["results"][0]["cost"].is_u64(), command != "verify");
        let summary = run("fixtures/mail-server.dot")
            .assert_exit_code(0)
            .parse_json();
        assert_eq!(summary["results"][0]["holds"], true);
    }
}

#[test]
fn rules_exclude_witnesses_of_a_dfa() {
    let directory = TestDirectory::new();
    let mut model = json!({
        "format": "statelearn-model", "version": 2, "kind": "dfa", "inputs": ["close", "open"],
        "states": [{"name": "s0", "accepting": true}],
        "transitions": [{"from": 0, "input": "close", "to": 0}, {"from": 0, "input": "open", "to": 0}],
    });
    let verify = |model: &serde_json::Value| {
        directory.write_file("model.json", model.to_string());
        let command = r#"verify model.json --property 'G(event != "open")' --json"#;
        directory
            .run_command(command)
            .assert_exit_code(1)
            .parse_json()["results"][0]["witness"]
            .take()
    };
    assert_eq!(verify(&model), json!({"inputs": ["open"]}));
    model["rules"] =
        json!([{"first": "open", "relation": "equal-counts", "second": "close", "support": 1}]);
    assert_eq!(verify(&model), json!({"inputs": ["close", "open"]}));
}

#[test]
fn diagrams_number_witness_steps_and_escape_names() {
    let directory = TestDirectory::new();
    directory.write_file("list.txt", "<b>: G(output ~ '^354' -> O input == 'RCPT')\n");
    let command = "verify fixtures/mail-server-faulty.dot --properties list.txt -o w.svg -o w.html";
    directory.run_command(command).assert_exit_code(1);
    for text in ["w.svg", "w.html"].map(|name| directory.read_file(name)) {
        assert!(text.contains("[3]") && text.contains("HELO MAIL DATA"));
        assert!(text.contains("&lt;b") && !text.contains("<b>"));
    }
}

#[test]
fn error_in_properties_file_reports_line_and_column() {
    let directory = TestDirectory::new();
    directory.write_file("list.txt", "# comment\n\ntypo: G(input == \"HELLO\")\n");
    let output = directory.run_command("verify fixtures/mail-server.dot --properties list.txt");
    let stderr = output.assert_exit_code(2).stderr;
    let expected = "list.txt:3: property `typo`, column 18: there is no input `HELLO`";
    assert!(stderr.contains(expected), "{stderr}");
}
