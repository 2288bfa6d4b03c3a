//! `show`, `diff`, and model files.

mod common;

use std::fs;

use common::TestDirectory;
use serde_json::json;

#[test]
fn show_reads_third_party_dot_files() {
    let directory = TestDirectory::new();
    let quoted = [
        "007",
        "7",
        "<script>",
        "a->b",
        "dir\\",
        "say \"bye\"",
        "say \"hi\"",
        "é日",
    ];
    let mealy = json!({"states": 2, "transitions": 4, "start": "s0", "inputs": ["coin", "push"], "outputs": ["no", "ok"], "complete": true});
    for (file, expected) in [
        ("aalpy-mealy", mealy.clone()),
        ("learnlib-mealy", mealy),
        (
            "free-layout",
            json!({"states": 2, "transitions": 2, "start": "0", "inputs": ["a"], "accepting": ["log-in"], "complete": true}),
        ),
        (
            "partial",
            json!({"states": 3, "transitions": 2, "inputs": ["a", "b"], "accepting": ["s1"], "complete": false}),
        ),
        (
            "quoted-labels",
            json!({"states": 1, "transitions": 8, "inputs": quoted, "complete": true}),
        ),
    ] {
        let summary = directory
            .run_command(&format!("show fixtures/cases/dot-{file}.dot --json"))
            .parse_json();
        for (key, value) in expected.as_object().unwrap() {
            assert_eq!(&summary[key], value, "{file}: {key}");
        }
    }
    directory
        .run_command(
            "diff fixtures/cases/dot-aalpy-mealy.dot fixtures/cases/dot-learnlib-mealy.dot",
        )
        .assert_exit_code(0);
    let error_output = directory
        .run_command("show fixtures/cases/dot-nondeterministic.dot")
        .assert_exit_code(2);
    assert!(
        error_output.stderr.contains("dot-nondeterministic.dot:5: ")
            && error_output.stderr.contains("line 4")
    );
}

#[test]
fn model_loads_with_crlf_bom_and_utf16() {
    let directory = TestDirectory::new();
    directory
        .run_command("show fixtures/cases/dot-quoted-labels.dot -o m.dot -o m.json")
        .assert_exit_code(0);
    for name in ["m.dot", "m.json"] {
        let text = format!(
            "\u{feff}{}",
            directory.read_file(name).replace('\n', "\r\n")
        );
        let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [text.into_bytes(), utf16] {
            directory.write_file("saved", bytes);
            directory
                .run_command("diff m.json saved")
                .assert_exit_code(0);
        }
    }
}

#[test]
fn diff_prints_witness_and_compares_rules() {
    let directory = TestDirectory::new();
    let original = directory.read_file("fixtures/cases/dot-aalpy-mealy.dot");
    directory.write_file("a.dot", &original);
    directory.write_file("b.dot", original.replace("push/ok", "push/stuck"));
    insta::assert_snapshot!(directory.run_command("diff a.dot b.dot").assert_exit_code(1).stdout, @r"
    The models differ. A shortest witness: coin push
      a.dot ends with the output `ok`
      b.dot ends with the output `stuck`
    ");
    directory
        .run_command("show a.dot -o a.json")
        .assert_exit_code(0);
    let rule = r#""rules": [{"first": "coin", "relation": "equal-counts", "second": "push"}]"#;
    directory.write_file(
        "b.json",
        directory
            .read_file("a.json")
            .replace(r#""rules": []"#, rule),
    );
    directory
        .run_command("show b.json -o ruled.dot")
        .assert_exit_code(0);
    let summary = directory
        .run_command("diff a.dot ruled.dot --json")
        .assert_exit_code(1)
        .parse_json();
    assert_eq!(
        (&summary["witness"], &summary["rules_only_in_b"][0]["first"]),
        (&json!(null), &json!("coin"))
    );
    directory
        .run_command("diff a.dot fixtures/even.dot")
        .assert_exit_code(2);
}

#[test]
fn version_1_models_load_completely() {
    let directory = TestDirectory::new();
    let stdout = directory
        .run_command("show fixtures/version-1/model.json")
        .assert_exit_code(0)
        .stdout;
    insta::assert_snapshot!(stdout);
    assert_eq!(
        directory
            .run_command("show fixtures/version-1/model.dot")
            .stdout,
        stdout
    );
    for format in ["json", "dot"] {
        let model = format!("fixtures/version-1/model.{format}");
        // No reading flags are given: the model's saved options split the log into traces and
        // events.
        let summary = directory
            .run_command(&format!("check {model} fixtures/uploads-today.log --json"))
            .assert_exit_code(1)
            .parse_json();
        assert_eq!(
            (&summary["traces"], &summary["failed"]),
            (&json!(12), &json!(2))
        );
    }
}

#[test]
fn failed_command_preserves_existing_output() {
    let directory = TestDirectory::new();
    directory.write_file("kept.dot", "precious");
    let initial_file_count = fs::read_dir(directory.resolve_path("")).unwrap().count();
    for (arguments, expected_message) in [
        (
            "learn fixtures/cases/abb-empty-file.txt",
            "abb-empty-file.txt:1: ",
        ),
        (
            "learn fixtures/cases/abb-length-field.txt",
            "abb-length-field.txt:3: ",
        ),
        (
            "learn fixtures/cases/abb-contradiction.txt",
            "abb-contradiction.txt:2; correct one of them, or tolerate wrong labels with --noise",
        ),
        ("learn missing.txt", "missing.txt"),
        (
            "show fixtures/cases/dot-nondeterministic.dot",
            "not deterministic",
        ),
        (
            "show fixtures/even.dot -o no/such/directory.json",
            "cannot write no/such/directory.json",
        ),
        ("show fixtures/even.dot -o model.png", "must end in"),
        ("show ./kept.dot", "also an input"),
        ("learn .", "also an input"),
    ] {
        let error_output = directory
            .run_command(&format!("{arguments} -o kept.dot"))
            .assert_exit_code(2);
        assert!(
            error_output.stderr.contains(expected_message),
            "{arguments}: {}",
            error_output.stderr
        );
        assert_eq!(directory.read_file("kept.dot"), "precious");
    }
    assert_eq!(
        fs::read_dir(directory.resolve_path("")).unwrap().count(),
        initial_file_count
    );
}

#[cfg(unix)]
#[test]
fn failed_write_preserves_existing_model() {
    let directory = TestDirectory::new();
    directory.write_file("kept.json", "precious");
    // A file size limit makes the write fail midway, like a full disk.
    let script = format!(
        "trap '' XFSZ; ulimit -f 1; '{}' learn fixtures/orders.csv --method pta -o kept.json",
        common::BINARY_PATH
    );
    let mut shell = std::process::Command::new("sh");
    let output = shell
        .args(["-c", &script])
        .current_dir(directory.resolve_path(""))
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("cannot write kept.json"));
    assert_eq!(directory.read_file("kept.json"), "precious");
}

#[cfg(unix)]
#[test]
fn overwrite_preserves_symlink_and_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let directory = TestDirectory::new();
    directory.write_file("private.dot", "old");
    fs::set_permissions(
        directory.resolve_path("private.dot"),
        fs::Permissions::from_mode(0o600),
    )
    .unwrap();
    symlink("private.dot", directory.resolve_path("link.dot")).unwrap();
    directory
        .run_command("show fixtures/even.dot -o link.dot")
        .assert_exit_code(0);
    assert!(
        directory.resolve_path("link.dot").is_symlink()
            && directory.read_file("private.dot").starts_with("digraph")
    );
    assert_eq!(
        fs::metadata(directory.resolve_path("private.dot"))
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o600
    );
}

#[test]
fn completions_and_man_page_cover_all_commands() {
    let directory = TestDirectory::new();
    assert!(
        directory
            .run_command("completions bash")
            .assert_exit_code(0)
            .stdout
            .contains("--trace-id")
    );
    let page = directory.run_command("man").assert_exit_code(0).stdout;
    for command in [
        "learn", "probe", "check", "eval", "diff", "show", "traces", "serve",
    ] {
        assert!(page.contains(&format!("STATELEARN {}", command.to_uppercase())));
        assert!(
            directory
                .run_command(&format!("{command} --help"))
                .stdout
                .contains("Example"),
            "{command}"
        );
    }
}
