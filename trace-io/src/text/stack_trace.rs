//! Recognises the lines of stack traces: Java, .NET, Python, Go, Node.js, Ruby, PHP and Rust.

use std::sync::LazyLock;

use regex::Regex;

use super::constant_regex::compile_constant;

/// A line that occurs only inside a stack trace. rsyslog writes a tab as `#011`.
static FRAME: LazyLock<Regex> = LazyLock::new(|| {
    compile_constant(concat!(
        r#"(?-u)^(?:(?:\s|#011)+(?:at [\w$<./\[]|File "|\.\.\. \d+ |from [!-~]+:\d+|Suppressed: |"#,
        r"[!-~]+\.go:\d+|--- End of |---> )|Caused by: |During handling of the above |",
        r"The above exception was |[Ss]tack (?:back)?trace:|#\d+ +(?:/|0x|\{main\})|",
        r"note: run with `RUST_BACKTRACE|\[signal SIG)"
    ))
});

/// The first line of a stack trace.
static HEADER: LazyLock<Regex> = LazyLock::new(|| {
    compile_constant(concat!(
        r"(?-u)^(?:Traceback \(most recent call last\)|Exception in thread |Unhandled exception|",
        r"panic: |fatal error: |goroutine \d+ \[|thread '[ -~]*panicked at |",
        r"(?:[\w$]+\.)+[\w$]*(?:Exception|Error|Throwable)(?::|$))"
    ))
});

/// An unqualified exception, which could also be a message of its own.
static EXCEPTION: LazyLock<Regex> =
    LazyLock::new(|| compile_constant(r"(?-u)^(?:\w*(?:Exception|Error)(?:: | \[|$)|created by )"));

/// A Go function, which could also be a message such as `config.yaml`.
static GO_FUNCTION: LazyLock<Regex> = LazyLock::new(|| {
    compile_constant(r"(?-u)^[\w./-]+\.(?:[\w.()*\[\]]+\([ -~]*\)|\(\*[!-~]+|\w+)$")
});

/// Whether the first level or failure word in `record` indicates a failure.
fn reports_failure(record: &str) -> bool {
    static SEVERITY: LazyLock<Regex> = LazyLock::new(|| {
        compile_constant(concat!(
            r"(?-u)(?<routine>(?i:\b(?:info|debug)\b)|^I\d{4})|^[WEF]\d{4}|",
            r"(?i:\b(?:warn|err|fatal|severe|crit|wrn)|exception|fail|panic)"
        ))
    });
    (SEVERITY.captures(record)).is_some_and(|captures| captures.name("routine").is_none())
}

/// What the text of one line indicates about stack traces.
#[derive(Clone, Copy, Default)]
pub(crate) struct LineSyntax {
    has_time: bool,
    is_frame: bool,
    is_header: bool,
    is_exception: bool,
    is_go_function: bool,
}

impl LineSyntax {
    /// `text` excludes any container or syslog prefix. `time_offset` is that of its timestamp.
    #[inline]
    pub(crate) fn parse(text: &str, time_offset: Option<usize>) -> Self {
        static ANY_SYNTAX: LazyLock<Regex> = LazyLock::new(|| {
            let patterns = [&FRAME, &HEADER, &EXCEPTION, &GO_FUNCTION];
            let alternatives = patterns.map(|pattern| format!("(?:{})", pattern.as_str()));
            compile_constant(&alternatives.join("|"))
        });
        let may_match = time_offset != Some(0) && ANY_SYNTAX.is_match(text);
        Self {
            has_time: time_offset.is_some(),
            is_frame: may_match && FRAME.is_match(text),
            is_header: may_match && HEADER.is_match(text),
            is_exception: may_match && EXCEPTION.is_match(text),
            is_go_function: may_match && GO_FUNCTION.is_match(text),
        }
    }
}

/// How a line relates to the record before it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum LineRole {
    /// An ordinary line.
    Record,
    /// The start of a stack trace that no line reported, such as that of an uncaught exception.
    /// It is an event in the trace of the previous record, unless it has a trace id of its own.
    UnreportedStackTrace,
    /// Part of the previous record's stack trace.
    Continuation,
}

/// Classifies the consecutive lines of a log.
#[derive(Default)]
pub(crate) struct StackTraceDetector {
    is_in_stack_trace: bool,
    /// Whether the previous line was a frame or a goroutine's header.
    expects_function: bool,
    record_has_time: bool,
    record_id: String,
    record: String,
}

impl StackTraceDetector {
    /// Classifies the next non-blank line, whose `text` excludes any container or syslog prefix.
    /// `id` is its first trace id, or empty.
    pub(crate) fn classify_line(&mut self, text: &str, syntax: LineSyntax, id: &str) -> LineRole {
        let has_time = syntax.has_time;
        let is_anonymous = !has_time && id.is_empty();
        let is_indented = text.starts_with('\t') || text.starts_with("  ");
        let is_frame = syntax.is_frame || self.is_in_stack_trace && is_indented && !has_time;
        let follows_failure = || {
            (id.is_empty() || id == self.record_id)
                && (self.is_in_stack_trace || reports_failure(&self.record))
        };
        let allows_ambiguous = self.record_has_time || self.expects_function;
        let is_header = syntax.is_header || allows_ambiguous && syntax.is_exception;
        let role = if is_frame && !self.record.is_empty() {
            LineRole::Continuation
        } else if is_header || allows_ambiguous && syntax.is_go_function {
            match follows_failure() {
                true => LineRole::Continuation,
                false => LineRole::UnreportedStackTrace,
            }
        } else if self.is_in_stack_trace && self.record_has_time && is_anonymous {
            LineRole::Continuation
        } else {
            LineRole::Record
        };
        self.expects_function = is_frame || text.starts_with("goroutine ");
        // A Go function alone opens no stack trace: the frame that follows it does.
        self.is_in_stack_trace =
            role != LineRole::Record && (self.is_in_stack_trace || is_frame || is_header);
        if role == LineRole::Record {
            self.record_has_time = has_time;
        }
        if role != LineRole::Continuation {
            text.clone_into(&mut self.record);
            id.clone_into(&mut self.record_id);
        }
        role
    }
}

/// The part of a multi-line `message` before its first stack frame.
pub(crate) fn strip_frames(message: &str) -> &str {
    let is_frame = |rest: &str| FRAME.is_match(rest) || rest.starts_with("goroutine ");
    let mut line_ends = message.match_indices('\n').map(|(index, _)| index);
    let end =
        line_ends.find(|&index| is_frame(message[index + 1..].split('\n').next().unwrap_or("")));
    &message[..end.unwrap_or(message.len())]
}
