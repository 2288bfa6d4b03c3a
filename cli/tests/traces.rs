//! `statelearn traces`, and the reading flags that other commands share with it.

mod common;

use common::TestDirectory;

const UPLOADS_ARGUMENTS: &str = r"fixtures/uploads.log --trace-id 'uploadd\[(\d+)\]'";

#[test]
fn traces_reports_detected_csv_columns() {
    let output = TestDirectory::new()
        .run_command("traces fixtures/cases/csv-semicolon.csv")
        .assert_exit_code(0);
    insta::assert_snapshot!(output.stdout, @r#"
    fixtures/cases/csv-semicolon.csv: csv, trace id `case`, event `activity`, time `timestamp`
    2 traces (2 distinct), 3 events, 2 names.

    Events:
      2  open
      1  pay, late

    Traces:
      k1: open "pay, late"
      k2: open
    "#);
}

#[test]
fn stdin_conversion_preserves_order_and_repeats() {
    let directory = TestDirectory::new();
    let output = directory
        .run_with_stdin("a b\nc\na b\n", "traces - -o t.jsonl -o t.abbadingo --json")
        .assert_exit_code(0);
    assert_eq!(
        (
            &output.parse_json()["traces"],
            &output.parse_json()["distinct"]
        ),
        (&3.into(), &2.into())
    );
    assert_eq!(
        directory.read_file("t.abbadingo"),
        "3 3\n1 2 a b\n1 1 c\n1 2 a b\n"
    );
    insta::assert_snapshot!(directory.read_file("t.jsonl"), @r#"
    {"id": "1", "label": true, "events": ["a", "b"]}
    {"id": "2", "label": true, "events": ["c"]}
    {"id": "3", "label": true, "events": ["a", "b"]}
    "#);
}

#[test]
fn failed_conversion_preserves_existing_file() {
    let directory = TestDirectory::new();
    directory.write_file("t.abbadingo", "old");
    let output = directory
        .run_command("traces fixtures/orders.csv -o t.abbadingo")
        .assert_exit_code(2);
    assert!(output.stderr.contains("`place order`"), "{}", output.stderr);
    assert_eq!(directory.read_file("t.abbadingo"), "old");
}

#[test]
fn counted_and_repeated_traces_give_same_model() {
    let directory = TestDirectory::new();
    let counted =
        "{\"events\": [\"a\", \"b\"], \"count\": 30}\n{\"events\": [\"a\"], \"count\": 20}\n";
    directory
        .run_with_stdin(counted, "learn - -o counted.json")
        .assert_exit_code(0);
    directory
        .run_with_stdin(
            &("a b\n".repeat(30) + &"a\n".repeat(20)),
            "learn - -o repeated.json",
        )
        .assert_exit_code(0);
    assert_eq!(
        directory.read_file("counted.json"),
        directory.read_file("repeated.json")
    );
}

#[test]
fn templates_can_be_listed_edited_and_saved() {
    let directory = TestDirectory::new();
    let templates = directory
        .run_command(&format!("traces {UPLOADS_ARGUMENTS} --list-templates"))
        .assert_exit_code(0)
        .stdout;
    assert_eq!(templates.lines().count(), 9);
    directory.write_file(
        "templates.txt",
        format!("upload\tuploadd: Upload <...>\n{templates}"),
    );
    directory
        .run_command(&format!(
            "learn {UPLOADS_ARGUMENTS} --templates templates.txt -o m.json"
        ))
        .assert_exit_code(0);

    let output = directory
        .run_command("traces fixtures/uploads-today.log --model m.json --json")
        .assert_exit_code(0);
    assert_eq!(output.parse_json()["alphabet"], 8);
    assert!(output.parse_json()["names"]["upload"].is_u64());
    assert_eq!(output.parse_json()["novel"]["count"], 1);
    assert!(
        output.stderr.contains("Checksum mismatch"),
        "{}",
        output.stderr
    );
}

#[test]
fn unmatched_lines_warn_without_changing_exit_code() {
    let flags = r"--trace-id '^\d+,([^,]+),' --event '^\d+,[^,]+,(.+)$'";
    let output = TestDirectory::new().run_command(&format!(
        "traces fixtures/cases/log-comma-fields.log {flags}"
    ));
    assert!(
        output
            .assert_exit_code(0)
            .stderr
            .contains("log-comma-fields.log:3: -- rotated --")
    );
}

#[test]
fn contradictory_labels_produce_warning() {
    let output = TestDirectory::new()
        .run_command("traces fixtures/cases/abb-contradiction.txt")
        .assert_exit_code(0);
    assert!(
        output.stderr.contains(".txt:5") && output.stderr.contains(".txt:2"),
        "{}",
        output.stderr
    );
}

#[test]
fn output_escapes_control_characters() {
    let output = TestDirectory::new()
        .run_with_stdin("case,event\n\u{1b}]0;,\u{1b}[2J\n,\u{7}\n", "traces -")
        .assert_exit_code(0);
    assert!(!(output.stdout + &output.stderr).contains(['\u{1b}', '\u{7}']));
}
