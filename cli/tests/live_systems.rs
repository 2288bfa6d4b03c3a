//! `probe`, `serve`, and `check` against a live system.

mod common;

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use common::{BINARY_PATH, CommandOutput, TestDirectory};

const MAIL_MODEL: &str = "fixtures/mail-server.dot";
const FAULTY_MAIL_MODEL: &str = "fixtures/mail-server-faulty.dot";
const INPUT_FLAGS: &str = "--inputs HELO,MAIL,RCPT,DATA,text,.,RSET,QUIT";

fn format_serve_flag(model: &str) -> String {
    format!("--exec '\"{BINARY_PATH}\" serve {model}'")
}

/// Flags for a switch that `flip` turns on and off. The shell runs `hook` before each reply, with
/// the request in `$line`, the reply in `$reply` and the number of requests so far in `$count`.
fn write_switch_adapter(directory: &TestDirectory, hook: &str) -> String {
    let script = format!(
        "count=0
        while read -r line; do
            count=$((count + 1))
            case $line in reset) on=0 ;; flip) on=$((1 - on)) ;; esac
            reply=$on
            {hook}
            printf '%s\\n' \"$reply\"
        done"
    );
    directory.write_file("switch.sh", script);
    "--exec 'sh switch.sh' --inputs flip,look".to_owned()
}

#[track_caller]
fn assert_contains(text: &str, expected: &str) {
    assert!(text.contains(expected), "{expected:?} is not in:\n{text}");
}

fn get_query_cost(output: &CommandOutput) -> u64 {
    let summary = output.parse_json();
    summary["symbols"].as_u64().unwrap() + summary["resets"].as_u64().unwrap()
}

/// A child process that is killed on drop.
struct BackgroundProcess(Child);

impl BackgroundProcess {
    fn spawn_command(directory: &TestDirectory, line: &str) -> BackgroundProcess {
        let mut command = directory.build_command(line);
        command.stdout(Stdio::null()).stderr(Stdio::piped());
        BackgroundProcess(command.spawn().unwrap())
    }
}

impl Drop for BackgroundProcess {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}

#[test]
fn verdict_is_proved_for_model_and_tested_for_black_box() {
    let directory = TestDirectory::new();
    for method in ["auto", "lstar", "lstar-rs", "kv", "lsharp"] {
        for (flag, verdict) in [("", "proved"), ("--black-box --extra-states 1", "tested")] {
            let probe =
                format!("probe --model {MAIL_MODEL} --method {method} {flag} -o m.dot --json");
            assert_eq!(
                directory
                    .run_command(&probe)
                    .assert_exit_code(0)
                    .parse_json()["verdict"],
                verdict
            );
            directory
                .run_command(&format!("diff m.dot {MAIL_MODEL}"))
                .assert_exit_code(0);
        }
    }
    assert!(!directory.resolve_path("m.dot.journal").exists());
}

#[test]
fn learned_model_is_independent_of_job_count() {
    let directory = TestDirectory::new();
    for jobs in [1, 3] {
        let probe = format!(
            "probe {} {INPUT_FLAGS} --budget 3000",
            format_serve_flag(MAIL_MODEL)
        );
        directory
            .run_command(&format!("{probe} --jobs {jobs} -o {jobs}.dot"))
            .assert_exit_code(0);
        assert!(
            !directory
                .resolve_path(&format!("{jobs}.partial.dot"))
                .exists()
        );
    }
    directory
        .run_command(&format!("diff 1.dot {MAIL_MODEL}"))
        .assert_exit_code(0);
    assert_eq!(directory.read_file("1.dot"), directory.read_file("3.dot"));
}

#[test]
fn probe_learns_dfa_over_two_tcp_connections() {
    let directory = TestDirectory::new();
    let mut server =
        BackgroundProcess::spawn_command(&directory, "serve fixtures/even.dot --tcp 0");
    let mut lines = BufReader::new(server.0.stderr.as_mut().unwrap()).lines();
    let line = lines.next().unwrap().unwrap();
    let port = line.strip_prefix("Listening on 127.0.0.1:").unwrap();
    let tcp = format!("--tcp 127.0.0.1:{port}");
    let probe = format!("probe {tcp} {tcp} --kind dfa --inputs a,b --budget 500 -o m.json");
    directory.run_command(&probe).assert_exit_code(0);
    directory
        .run_command("diff m.json fixtures/even.dot")
        .assert_exit_code(0);
}

#[test]
fn serve_implements_line_protocol() {
    let directory = TestDirectory::new();
    let served = directory.run_with_stdin("reset\na\r\na\nz\n", "serve fixtures/even.dot");
    assert_eq!(served.assert_exit_code(0).stdout, "1\n0\n1\n0\n");
    let no_reply_flags = format!("{MAIL_MODEL} --reset-word RESET --no-reset-reply");
    let served =
        directory.run_with_stdin("HELO\nRESET\nHELO\n", &format!("serve {no_reply_flags}"));
    assert_eq!(served.assert_exit_code(0).stdout, "250 hello\n250 hello\n");
    let check = format!(
        "check {no_reply_flags} {} --budget 500",
        format_serve_flag(&no_reply_flags)
    );
    directory.run_command(&check).assert_exit_code(0);
}

#[test]
fn recogniser_input_is_not_shell_expanded() {
    let directory = TestDirectory::new();
    let probe = "probe --accepts 'grep -q touch.x..a' --inputs 'a,$(touch x)' --separator ' '";
    let output = directory.run_command(&format!("{probe} --extra-states 1 --json"));
    assert_eq!(output.assert_exit_code(0).parse_json()["states"], 3);
    assert!(!directory.resolve_path("x").exists());
    let output = directory.run_command("probe --accepts 'sh -c \"exit 3\"' --inputs a");
    assert_contains(&output.assert_exit_code(2).stderr, "exit status: 3");
}

#[test]
fn check_prints_shortest_counterexample() {
    let directory = TestDirectory::new();
    let output = directory.run_command(&format!(
        "check {MAIL_MODEL} {} --json",
        format_serve_flag(FAULTY_MAIL_MODEL)
    ));
    let word = output.assert_exit_code(1).parse_json()["failure"]["word"].take();
    let difference = directory
        .run_command(&format!("diff {MAIL_MODEL} {FAULTY_MAIL_MODEL} --json"))
        .parse_json();
    assert_eq!(word, difference["witness"]);
}

#[test]
fn learn_ignores_incorrect_reference_model() {
    let directory = TestDirectory::new();
    for (system, reference) in [
        (MAIL_MODEL, FAULTY_MAIL_MODEL),
        (FAULTY_MAIL_MODEL, MAIL_MODEL),
    ] {
        let probe = format!(
            "probe {} --reference {reference}",
            format_serve_flag(system)
        );
        directory
            .run_command(&format!("{probe} -o m.dot"))
            .assert_exit_code(0);
        directory
            .run_command(&format!("diff m.dot {system}"))
            .assert_exit_code(0);
    }
}

#[test]
fn probe_restarts_crashed_adapter_and_outvotes_incorrect_reply() {
    let directory = TestDirectory::new();
    let hook = "case $count in 250) reply=glitch ;; 400) exit ;; esac";
    let probe = format!(
        "probe {} --budget 2000 --json",
        write_switch_adapter(&directory, hook)
    );
    let summary = directory
        .run_command(&probe)
        .assert_exit_code(0)
        .parse_json();
    assert_eq!(summary["states"], 2);
    assert_ne!(summary["conflicts"], 0);
}

#[test]
fn persistent_faults_report_their_cause() {
    let directory = TestDirectory::new();
    for (hook, timeout, expected_message) in [
        ("echo 'out of cheese' >&2; exit 7", 30.0, "out of cheese"),
        ("sleep 60", 0.05, "timed out"),
        ("reply=$count", 30.0, "not deterministic"),
    ] {
        let probe = format!(
            "probe {} --timeout {timeout}",
            write_switch_adapter(&directory, hook)
        );
        assert_contains(
            &directory.run_command(&probe).assert_exit_code(2).stderr,
            expected_message,
        );
    }
}

#[test]
fn usage_errors_create_no_files() {
    let directory = TestDirectory::new();
    for (flags, expected_message) in [
        ("--inputs a", "name the system"),
        ("--exec cat", "--inputs"),
        ("--exec cat --inputs a,reset", "reset word"),
        ("--exec cat --inputs a --try b", "not an input"),
        ("--exec cat --inputs a --kind dfa", "`1` or `0`"),
        ("--exec ./absent --inputs a", "cannot start"),
        (
            "--exec cat --inputs a --journal fixtures/even.dot",
            "not a journal",
        ),
    ] {
        let output = directory.run_command(&format!("probe {flags} -o m.dot"));
        assert_contains(&output.assert_exit_code(2).stderr, expected_message);
        assert_eq!(
            directory.resolve_path("").read_dir().unwrap().count(),
            1,
            "{flags}"
        );
    }
}

#[test]
fn control_characters_from_a_system_are_escaped() {
    let directory = TestDirectory::new();
    let colour = "reply=$(printf '\\033[3%sm\\302\\233\\007' $on)";
    directory.write_file(
        "m.dot",
        "digraph { __start0 -> s; s -> s [label=\"flip / 0\"] }",
    );
    for (hook, command) in [
        ("", "probe SYSTEM --budget 60"),
        ("", "probe SYSTEM --budget 60 --method lstar --explain"),
        ("reply=$reply$count", "probe SYSTEM"),
        ("echo $reply >&2; [ $count = 1 ] || exit", "probe SYSTEM"),
        ("", "probe SYSTEM --kind dfa"),
        ("", "check m.dot --exec 'sh switch.sh'"),
        ("", "check m.dot --exec 'sh switch.sh' --json"),
    ] {
        let system = write_switch_adapter(&directory, &format!("{colour}; {hook}"));
        let output = directory.run_command(&command.replace("SYSTEM", &system));
        let text = output.stdout + &output.stderr;
        assert_contains(&text, "[3");
        assert!(
            !text.contains(|c: char| c.is_control() && c != '\n'),
            "{text:?}"
        );
    }
}

#[test]
fn killed_run_terminates_children_and_resumes() {
    let directory = TestDirectory::new();
    // The pipe stays open while the adapter or its child is running.
    Command::new("mkfifo")
        .arg(directory.resolve_path("pipe"))
        .status()
        .unwrap();
    let hanging_adapter = write_switch_adapter(
        &directory,
        "[ $count = 600 ] && { exec 3>pipe; sleep 600; }",
    );
    let run =
        BackgroundProcess::spawn_command(&directory, &format!("probe {hanging_adapter} -o m.dot"));
    let pipe = std::fs::File::open(directory.resolve_path("pipe")).unwrap();
    drop(run);
    assert_eq!(std::io::read_to_string(pipe).unwrap(), "");
    assert_contains(&directory.read_file("m.partial.dot"), "Unfinished");

    let probe = format!(
        "probe {} --budget 1000 -o m.dot --json",
        write_switch_adapter(&directory, "")
    );
    let output = directory.run_command(&probe).assert_exit_code(0);
    assert!((550..600).contains(&output.parse_json()["journalled_cost"].as_u64().unwrap()));
    assert!(get_query_cost(&output) < 1050);
    assert!(!directory.resolve_path("m.partial.dot").exists());
}

#[test]
fn interrupt_saves_hypothesis_without_overwriting_model() {
    let directory = TestDirectory::new();
    let system = write_switch_adapter(&directory, "[ $count = 300 ] && kill -INT $PPID");
    let probe = format!("probe {system} -o m.dot");
    assert_contains(
        &directory.run_command(&probe).assert_exit_code(130).stderr,
        "run again",
    );
    assert_contains(&directory.read_file("m.dot"), "Unfinished");

    directory.write_file("m.dot", "finished");
    assert_contains(
        &directory.run_command(&probe).assert_exit_code(130).stderr,
        "resuming",
    );
    assert_eq!(directory.read_file("m.dot"), "finished");
    assert_eq!(
        directory
            .run_command("show m.partial.dot --json")
            .parse_json()["states"],
        2
    );
}

#[test]
fn checkpoint_inherits_model_permissions() {
    use std::os::unix::fs::PermissionsExt;

    let directory = TestDirectory::new();
    let system = write_switch_adapter(&directory, "[ $count = 300 ] && kill -INT $PPID");
    directory.write_file("m.dot", "finished");
    // The second run replaces a checkpoint that has wider permissions than the model.
    for mode in [0o640, 0o600] {
        let permissions = std::fs::Permissions::from_mode(mode);
        std::fs::set_permissions(directory.resolve_path("m.dot"), permissions).unwrap();
        directory
            .run_command(&format!("probe {system} --no-journal -o m.dot"))
            .assert_exit_code(130);
        let metadata = directory.resolve_path("m.partial.dot").metadata().unwrap();
        assert_eq!(metadata.permissions().mode() & 0o777, mode);
    }
}

#[test]
fn run_resumes_after_save_failure() {
    let directory = TestDirectory::new();
    let flags = "--extra-states 3 -o m.dot";
    let probe = format!(
        "probe {} {flags}",
        write_switch_adapter(&directory, "mkdir -p m.dot")
    );
    assert_contains(
        &directory.run_command(&probe).assert_exit_code(2).stderr,
        "cannot write",
    );
    std::fs::remove_dir(directory.resolve_path("m.dot")).unwrap();
    let probe = format!("probe {} {flags}", write_switch_adapter(&directory, ""));
    assert_contains(
        &directory.run_command(&probe).assert_exit_code(0).stderr,
        "resuming",
    );
}

#[test]
fn journal_is_rotated_and_reused_when_specified() {
    let directory = TestDirectory::new();
    let probe = |model, flags| {
        let probe = format!(
            "probe {} {INPUT_FLAGS} --extra-states 1",
            format_serve_flag(model)
        );
        directory
            .run_command(&format!("{probe} -o m.dot --json {flags}"))
            .assert_exit_code(0)
    };
    let first = probe(MAIL_MODEL, "");
    assert_contains(&probe(FAULTY_MAIL_MODEL, "").stderr, "m.dot.journal.1");
    directory
        .run_command(&format!("diff m.dot {FAULTY_MAIL_MODEL}"))
        .assert_exit_code(0);
    let second = probe(MAIL_MODEL, "--journal m.dot.journal.1");
    assert_eq!(
        second.parse_json()["journalled_cost"],
        get_query_cost(&first)
    );
    // The suite runs again on the live system.
    assert!(
        get_query_cost(&second) - get_query_cost(&first)
            >= first.parse_json()["cost_since_last_change"]
                .as_u64()
                .unwrap()
    );
    directory
        .run_command(&format!("diff m.dot {MAIL_MODEL}"))
        .assert_exit_code(0);
}

#[test]
fn version_1_journal_loads_and_newer_version_is_rejected() {
    let directory = TestDirectory::new();
    let journal = "fixtures/version-1/switch.journal";
    let text = directory.read_file(journal);
    let probe = format!(
        "probe {} --extra-states 1 --json --journal",
        write_switch_adapter(&directory, "")
    );
    let output = directory
        .run_command(&format!("{probe} {journal}"))
        .assert_exit_code(0);
    assert_eq!(
        output.stderr,
        format!("resuming from {journal}, whose queries cost 46\n")
    );
    assert_eq!(output.parse_json()["states"], 2);

    let newer = text.replacen("journal 1", "journal 3", 1);
    directory.write_file("newer", &newer);
    for command in [&format!("{probe} newer"), "learn newer"] {
        assert_contains(
            &directory.run_command(command).assert_exit_code(2).stderr,
            "format version 3",
        );
    }
    assert_eq!(directory.read_file("newer"), newer);
}
