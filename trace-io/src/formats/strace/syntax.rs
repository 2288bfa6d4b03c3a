//! Parses one line of strace's output.

use crate::formats::common::split_first_word;

/// The content of a line, after its process id and timestamps.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Entry<'a> {
    Call {
        name: &'a str,
        is_finished: bool,
    },
    Resumed(&'a str),
    /// The process has exited; if a signal killed it, this is `killed by SIGNAL`.
    Exit(Option<&'a str>),
    /// A signal, a line of a stack trace or a dump, or a message from strace itself.
    Ignored,
}

/// Returns the text before `strace: Process 8 attached`, and the process id.
pub(super) fn split_attach_message(line: &str) -> Option<(&str, u32)> {
    let (before, pid) = line
        .trim_end()
        .strip_suffix(" attached")?
        .rsplit_once("Process ")?;
    Some((before.trim_end_matches("strace: "), pid.parse().ok()?))
}

pub(super) fn parse_line(line: &str) -> Option<(Option<u32>, Entry<'_>)> {
    if line.starts_with(" > ") || line.starts_with(" | ") || line.starts_with("strace: ") {
        return Some((None, Entry::Ignored));
    }
    let (pid, mut rest) = split_pid(line.trim_ascii());
    // Skips timestamps, and the bracketed system call number and address.
    loop {
        rest = rest.trim_ascii_start();
        rest = match rest.as_bytes() {
            [b'[', b' ', b'P', ..] => return Some((pid, Entry::Ignored)),
            [b'0'..=b'9', ..] => split_first_word(rest).1,
            [b'[', ..] => rest.split_once(']')?.1,
            [b'(', b'+', ..] => rest.split_once(')')?.1,
            _ => return Some((pid, parse_entry(rest)?)),
        };
    }
}

/// Splits off a leading `123`, `[pid 123]`, or either with the command's name as in `123<cat>`.
fn split_pid(line: &str) -> (Option<u32>, &str) {
    let bracketed = line.strip_prefix("[pid").map(str::trim_ascii_start);
    let text = bracketed.unwrap_or(line);
    let (digits, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    let rest = match rest.as_bytes().first() {
        Some(b'<') => rest
            .split_once('>')
            .map(|(_, rest)| rest.trim_start_matches(']')),
        Some(b']' | b' ' | b'\t') => Some(&rest[1..]),
        _ => None,
    };
    match (digits.parse(), rest) {
        (Ok(pid), Some(rest)) => (Some(pid), rest),
        _ => (None, line),
    }
}

fn parse_entry(text: &str) -> Option<Entry<'_>> {
    if let Some(rest) = text.strip_prefix("<... ") {
        return Some(Entry::Resumed(split_first_word(rest).0));
    }
    if let Some(rest) = text.strip_prefix("+++ ") {
        let cause = rest
            .trim_end_matches(" +++")
            .trim_end_matches(" (core dumped)");
        return Some(match split_first_word(cause).0 {
            "killed" => Entry::Exit(Some(cause)),
            "exited" => Entry::Exit(None),
            _ => Entry::Ignored,
        });
    }
    if text.starts_with("--- ") {
        return Some(Entry::Ignored);
    }
    let in_name = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'?');
    let (name, rest) = text.split_at(text.bytes().take_while(in_name).count());
    let is_finished = !rest.ends_with("...>");
    (!name.is_empty() && rest.starts_with('(')).then_some(Entry::Call { name, is_finished })
}

pub(super) fn is_fork(call: &str) -> bool {
    matches!(call, "clone" | "clone3" | "fork" | "vfork")
}

/// Whether `line` ends a call with its result, or marks it as unfinished.
pub(super) fn shows_result(line: &str) -> bool {
    line.contains(" = ") || line.ends_with("...>")
}

/// The id of the child process that `line` reports: in the result of a fork or wait, or in `SIGCHLD`.
pub(super) fn parse_child_pid(entry: Entry<'_>, line: &str) -> Option<u32> {
    let (_, text) = match entry {
        Entry::Call { name, .. } | Entry::Resumed(name)
            if is_fork(name) || matches!(name, "wait4" | "waitpid") =>
        {
            line.rsplit_once(" = ")?
        }
        Entry::Ignored => line.split_once("--- SIGCHLD")?.1.split_once("si_pid=")?,
        _ => return None,
    };
    let digits = text
        .split(|character: char| !character.is_ascii_digit())
        .next()?;
    digits.parse().ok().filter(|&pid| pid > 0)
}
