//! The verdict on a log of which few lines match a trace.

mod common;

use common::TestDirectory;

/// Writes `matched` one-line traces, and `unmatched` lines without a trace id.
fn write_log(scratch: &TestDirectory, name: &str, matched: usize, unmatched: usize) {
    let traces: String = (0..matched)
        .map(|id| format!("req={id} served\n"))
        .collect();
    scratch.write_file(name, traces + &"request served\n".repeat(unmatched));
}

fn learn_model(matched: usize, unmatched: usize) -> TestDirectory {
    let scratch = TestDirectory::new();
    write_log(&scratch, "training.log", matched, unmatched);
    scratch
        .run_command(r"learn training.log --trace-id 'req=(\d+)' -o m.json")
        .assert_exit_code(0);
    scratch
}

#[test]
fn far_smaller_matched_share_does_not_pass() {
    let scratch = learn_model(50, 0);
    write_log(&scratch, "today.log", 5, 45);
    let summary = scratch
        .run_command("check m.json today.log --json")
        .assert_exit_code(1)
        .parse_json();
    assert_eq!(summary["failed"], 0);
    assert_eq!(summary["low_coverage"]["matched_share"], 0.1);
    for command in ["check m.json -", "check m.json - --follow", "eval m.json -"] {
        let log = scratch.read_file("today.log");
        let ran = scratch.run_with_stdin(&log, command).assert_exit_code(1);
        assert!(ran.stderr.contains("against 100.0% in training"), "{ran:?}");
        scratch
            .run_with_stdin(&log, &format!("{command} --allow-unmatched"))
            .assert_exit_code(0);
    }
}

#[test]
fn share_that_was_low_in_training_passes() {
    let scratch = learn_model(50, 450);
    write_log(&scratch, "today.log", 30, 400);
    scratch
        .run_command("check m.json today.log")
        .assert_exit_code(0);
    write_log(&scratch, "today.log", 5, 400);
    scratch
        .run_command("check m.json today.log")
        .assert_exit_code(1);
}

#[test]
fn model_without_a_training_share_warns() {
    let scratch = learn_model(50, 0);
    let mut model: serde_json::Value = serde_json::from_str(&scratch.read_file("m.json")).unwrap();
    model["reading"].as_object_mut().unwrap().remove("naming");
    scratch.write_file("m.json", model.to_string());
    write_log(&scratch, "today.log", 5, 45);
    let ran = scratch
        .run_command("check m.json today.log")
        .assert_exit_code(0);
    assert!(ran.stderr.contains("learn it again"), "{ran:?}");
}
