//! Runs the `console` blocks of the README and the manual, and compares their output.

mod common;

use std::fs;
use std::path::Path;
use std::process::Command;

use common::{BINARY_PATH, TestDirectory, get_repository_root};

struct ConsoleExample {
    command: String,
    expected_lines: Vec<String>,
}

fn parse_examples(page: &str) -> Vec<ConsoleExample> {
    let mut examples: Vec<ConsoleExample> = Vec::new();
    let mut in_console_block = false;
    for line in page.lines() {
        if line.starts_with("```") {
            in_console_block = line == "```console";
        } else if let (true, Some(command)) = (in_console_block, line.strip_prefix("$ ")) {
            examples.push(ConsoleExample {
                command: command.to_owned(),
                expected_lines: Vec::new(),
            });
        } else if in_console_block {
            let example = examples.last_mut().unwrap();
            if example.command.ends_with('\\') {
                example.command += &format!("\n{line}");
            } else {
                example.expected_lines.push(line.trim_end().to_owned());
            }
        }
    }
    examples
}

/// Compares `actual` with `expected_lines`, in which `...` matches any number of lines. The caller
/// only checks the exit code of a command with no expected output.
fn matches_output(expected_lines: &[String], actual: &[&str]) -> bool {
    match expected_lines.split_first() {
        None => actual.is_empty(),
        Some((wildcard, rest)) if wildcard.trim() == "..." => {
            (0..=actual.len()).any(|skipped| matches_output(rest, &actual[skipped..]))
        }
        Some((line, rest)) => {
            actual.first() == Some(&line.as_str()) && matches_output(rest, &actual[1..])
        }
    }
}

/// The commands of one page share a directory, so that each can read the files of earlier ones.
fn run_page_examples(path: &Path, failures: &mut Vec<String>) -> usize {
    let directory = TestDirectory::new();
    let binary_directory = Path::new(BINARY_PATH).parent().unwrap().display();
    let search_path = format!("{binary_directory}:{}", std::env::var("PATH").unwrap());
    let examples = parse_examples(&fs::read_to_string(path).unwrap());
    for ConsoleExample {
        command,
        expected_lines,
    } in &examples
    {
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("exec 2>&1; {command}")]);
        let output = shell
            .current_dir(directory.resolve_path(""))
            .env("PATH", &search_path)
            .output()
            .unwrap();
        let actual = String::from_utf8(output.stdout).unwrap();
        let lines: Vec<&str> = actual.lines().map(str::trim_end).collect();
        let is_match = if expected_lines.is_empty() {
            matches!(output.status.code(), Some(0 | 1))
        } else {
            matches_output(expected_lines, &lines)
        };
        if !is_match {
            failures.push(format!(
                "{}: `{command}` printed:\n{actual}",
                path.display()
            ));
        }
    }
    examples.len()
}

#[test]
fn manual_examples_match_command_output() {
    let pages = fs::read_dir(get_repository_root().join("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let pages = pages.filter(|path| path.extension().is_some_and(|e| e == "md"));
    let mut failures = Vec::new();
    let command_count: usize = pages
        .chain([get_repository_root().join("README.md")])
        .map(|path| run_page_examples(&path, &mut failures))
        .sum();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert!(
        command_count >= 10,
        "only {command_count} commands were found"
    );
}
