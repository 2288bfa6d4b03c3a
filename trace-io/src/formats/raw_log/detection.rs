//! Tells raw logs from other text.

use std::sync::LazyLock;

use automata_core::Reading;
use regex::Regex;

use super::container::ContainerPrefix;
use crate::formats::common::iter_non_empty_lines;
use crate::options::RAW_LOG;
use crate::templates::{LogMessage, TemplateSet};
use crate::text::compile_constant;
use crate::text::strip_ansi_escapes;
use crate::time;

const SAMPLE_LINE_COUNT: usize = 40;

/// Syntax of logs without timestamps: a leading level, logfmt, embedded JSON or an HTTP request.
static LOG_SYNTAX: LazyLock<Regex> = LazyLock::new(|| {
    const LEVEL: &str = "(?:TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERROR|FATAL|CRITICAL)";
    let pattern = format!(
        r#"^(?:\[(?i:{LEVEL}) *\]|{LEVEL}[:\[]|(?i:{LEVEL}): |{LEVEL}\s.*[a-z] [a-z])|{}"#,
        r#"(?:^| )(?:level|lvl|msg)=\S+ |\{"[^"]+": ?\S|(?: /\S*|") HTTP/[0-9]"#
    );
    compile_constant(&pattern)
});

/// Whether `head` is the start of a log. Stack traces may outnumber the lines that have a time.
pub(crate) fn has_timestamps(head: &str) -> bool {
    is_frequent(head, 4, |line| time::find_timestamp(line).is_some())
}

/// Whether most lines of `head` have a container prefix or other syntax that only logs have.
pub(crate) fn has_log_syntax(head: &str) -> bool {
    is_frequent(head, 2, |line| {
        ContainerPrefix::parse(line).length > 0 || LOG_SYNTAX.is_match(line)
    })
}

/// Whether more than one in `denominator` of the first lines of `head` satisfy `predicate`.
fn is_frequent(head: &str, denominator: usize, predicate: impl Fn(&str) -> bool) -> bool {
    let lines = iter_non_empty_lines(head).take(SAMPLE_LINE_COUNT);
    let matching = lines
        .clone()
        .filter(|line| predicate(&strip_ansi_escapes(line)));
    matching.count() * denominator > lines.count()
}

/// Whether `saved` is the reading of a raw log, and finds a trace id and a known event in a line
/// of `head`. A file that was learned with `--format log` may also look like JSON or CSV.
pub(crate) fn matches_saved_log(head: &str, saved: &Reading) -> bool {
    if saved.format.as_deref() != Some(RAW_LOG) {
        return false;
    }
    let patterns = saved.trace_id.iter().chain(&saved.event);
    let Ok(patterns) = patterns
        .map(|pattern| Regex::new(pattern))
        .collect::<Result<Vec<_>, _>>()
    else {
        return false;
    };
    let mut templates = TemplateSet::new(saved.templates.clone());
    // Traces that `traces -o` exported contain the ids and the event names too.
    let mut lines = iter_non_empty_lines(head).filter(|line| !line.contains("\"events\":"));
    lines.any(|line| {
        let mut message = LogMessage::new(
            line,
            time::find_timestamp(line).as_ref(),
            saved.naming.unwrap_or_default(),
        );
        let id = patterns
            .first()
            .and_then(|regex| regex.captures(line)?.iter().flatten().last());
        message.ids.to_mut().extend(id.map(|id| id.range()));
        patterns.iter().all(|pattern| pattern.is_match(line))
            && (!saved.event.is_empty() || templates.parse_message(&message).has_template)
    })
}
