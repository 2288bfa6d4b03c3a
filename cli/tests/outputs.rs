//! No command overwrites or deletes a file that it did not create and was not asked to write.

mod common;

use common::TestDirectory;

#[test]
fn commands_refuse_to_overwrite_templates_file() {
    let scratch = TestDirectory::new();
    let log = r"fixtures/uploads.log --trace-id 'uploadd\[(\d+)\]'";
    scratch
        .run_command(&format!("learn {log} -o model.json"))
        .assert_exit_code(0);
    for (command, file) in [
        ("learn", "t.json"),
        ("check model.json", "t.html"),
        ("traces", "t.jsonl"),
    ] {
        scratch.write_file(file, "uploadd: Connection closed\n");
        let output = scratch
            .run_command(&format!("{command} {log} --templates {file} -o {file}"))
            .assert_exit_code(2);
        assert!(output.stderr.contains("also an input"), "{}", output.stderr);
        assert_eq!(scratch.read_file(file), "uploadd: Connection closed\n");
    }
}

#[test]
fn probe_keeps_unrelated_partial_file() {
    let scratch = TestDirectory::new();
    let content = scratch.read_file("fixtures/even.dot");
    scratch.write_file("m.partial.dot", &content);
    let system = format!("'{} serve fixtures/mail-server.dot'", common::BINARY_PATH);
    scratch
        .run_command(&format!(
            "probe --exec {system} --inputs HELO,QUIT -o m.dot"
        ))
        .assert_exit_code(0);
    assert_eq!(scratch.read_file("m.partial.dot"), content);
    assert!(!scratch.resolve_path("m.partial-2.dot").exists());
}
