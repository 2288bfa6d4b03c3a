//! Runs the binary in a temporary directory that contains a copy of the fixtures.
#![allow(dead_code, reason = "each test file uses a part of this")]

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub(crate) const BINARY_PATH: &str = env!("CARGO_BIN_EXE_statelearn");

pub(crate) fn get_repository_root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

#[derive(Debug)]
pub(crate) struct CommandOutput {
    pub(crate) exit_code: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl CommandOutput {
    #[track_caller]
    pub(crate) fn assert_exit_code(self, expected_code: i32) -> CommandOutput {
        assert_eq!(
            self.exit_code, expected_code,
            "{}{}",
            self.stdout, self.stderr
        );
        self
    }

    #[track_caller]
    pub(crate) fn parse_json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).expect(&self.stderr)
    }
}

pub(crate) struct TestDirectory(tempfile::TempDir);

impl TestDirectory {
    pub(crate) fn new() -> TestDirectory {
        let directory = TestDirectory(tempfile::tempdir().unwrap());
        copy_directory(
            &get_repository_root().join("fixtures"),
            &directory.resolve_path("fixtures"),
        );
        directory
    }

    pub(crate) fn resolve_path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write_file(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.resolve_path(name), content).unwrap();
    }

    pub(crate) fn read_file(&self, name: &str) -> String {
        fs::read_to_string(self.resolve_path(name)).unwrap()
    }

    /// Builds a command with the arguments of `command_line`, split as a shell would split them.
    pub(crate) fn build_command(&self, command_line: &str) -> Command {
        let mut command = Command::new(BINARY_PATH);
        command
            .args(shlex::split(command_line).unwrap())
            .current_dir(self.0.path());
        command
    }

    pub(crate) fn run_command(&self, command_line: &str) -> CommandOutput {
        self.run_with_stdin("", command_line)
    }

    pub(crate) fn run_with_stdin(&self, input: &str, command_line: &str) -> CommandOutput {
        let mut command = self.build_command(command_line);
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        // The program may exit without reading its input.
        let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
        let output = child.wait_with_output().unwrap();
        CommandOutput {
            exit_code: output.status.code().unwrap(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

fn copy_directory(source: &Path, destination: &Path) {
    fs::create_dir(destination).unwrap();
    for entry in fs::read_dir(source).unwrap().map(Result::unwrap) {
        if entry.path().is_dir() {
            copy_directory(&entry.path(), &destination.join(entry.file_name()));
        } else {
            fs::copy(entry.path(), destination.join(entry.file_name())).unwrap();
        }
    }
}
