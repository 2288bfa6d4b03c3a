//! Finds the timestamp of a log line, and distinguishes it from a date inside the message.

use std::ops::Range;

use automata_core::NamingVersion;

use super::parsed::{Date, ParsedTimestamp};
use super::scanner::Grammar;
use super::syntax;
use super::time_of_day::starts_with_syslog_tag;
use super::zone::Zone;

/// A timestamp within a line of a log.
pub(crate) struct TimestampMatch {
    pub(crate) range: Range<usize>,
    /// `None` for a number, and for a format too ambiguous to be used for ordering.
    pub(super) parsed: Option<ParsedTimestamp>,
    is_yearless: bool,
}

impl TimestampMatch {
    /// Whether it has a syslog daemon's format, in which a host name follows.
    pub(crate) fn is_syslog(&self) -> bool {
        const RSYSLOG_EXAMPLE: &str = "2024-03-05T10:00:00.000000+00:00";
        self.is_yearless || self.range == (0..RSYSLOG_EXAMPLE.len())
    }
}

/// The first timestamp near the start of a line.
pub(crate) fn find_timestamp(line: &str) -> Option<TimestampMatch> {
    find_with_grammar(line, Grammar::LogLine)
}

/// As [`find_timestamp`], but with the range that the templates of `version` expect.
pub(crate) fn find_versioned_timestamp(
    line: &str,
    version: NamingVersion,
) -> Option<TimestampMatch> {
    if version != NamingVersion::V1 {
        return find_timestamp(line);
    }
    let found = find_with_grammar(line, Grammar::LogLineV1)?;
    let written = found.parsed.and_then(|_| find_timestamp(line)?.parsed);
    Some(TimestampMatch {
        parsed: written,
        ..found
    })
}

fn find_with_grammar(line: &str, grammar: Grammar) -> Option<TimestampMatch> {
    const MAX_SEARCHED_BYTES: usize = 120;
    let bytes = line.as_bytes();
    let margin = measure_margin(line);
    let starts_word = |index: usize| {
        bytes[index].is_ascii_alphanumeric()
            && (index == 0 || b" \t[(<>|,;=\"'".contains(&bytes[index - 1]))
    };
    (0..bytes.len().min(MAX_SEARCHED_BYTES))
        .filter(|&index| starts_word(index))
        .find_map(|index| {
            let (length, written) =
                syntax::parse_timestamp_prefix(&bytes[index..], index <= margin, grammar)?;
            Some(TimestampMatch {
                range: index..index + length,
                parsed: written,
                is_yearless: written
                    .is_some_and(|parsed| matches!(parsed.date, Date::Yearless { .. })),
            })
        })
}

fn measure_margin(line: &str) -> usize {
    line.bytes()
        .take_while(|byte| matches!(byte, b'[' | b' '))
        .count()
}

/// What precedes a timestamp in its line.
#[derive(Clone, PartialEq, Eq)]
enum Context {
    /// The start of the line, or a key such as `ts=`.
    Header,
    /// Words or another key, as in `expires on …` or `due=…`, concatenated.
    Label(String),
    /// Only levels, host names, numbers and punctuation.
    Unlabelled,
}

fn classify_context(prefix: &str) -> Context {
    const TIME_KEYS: [&str; 5] = ["t", "ts", "time", "timestamp", "datetime"];
    const LEVELS: [&str; 9] = [
        "trace", "debug", "info", "notice", "warn", "warning", "error", "critical", "fatal",
    ];
    if measure_margin(prefix) == prefix.len() {
        return Context::Header;
    }
    // In an access log, a user name precedes the bracketed time.
    if prefix.ends_with('[') {
        return Context::Unlabelled;
    }
    let is_among =
        |words: &[&str], word: &str| words.iter().any(|listed| listed.eq_ignore_ascii_case(word));
    let key = (prefix.trim_end_matches(['"', '\'']).strip_suffix('=')).and_then(|text| {
        text.rsplit(|character: char| !character.is_alphanumeric() && character != '_')
            .next()
    });
    if key.is_some_and(|key| is_among(&TIME_KEYS, key)) {
        return Context::Header;
    }
    // The first word may be the name of a host or a service.
    let label: String = (prefix.split_ascii_whitespace().skip(1))
        .map(|word| word.trim_end_matches([':', ',']))
        .filter(|word| word.chars().all(char::is_alphabetic) && !is_among(&LEVELS, word))
        .chain(key)
        .collect();
    if label.is_empty() {
        Context::Unlabelled
    } else {
        Context::Label(label)
    }
}

/// Where the lines of one log have their timestamps. A header is on nearly every line, whereas a
/// date in a message is only on the lines of that event.
pub(super) struct LogLayout {
    has_unlabelled_timestamps: bool,
    timestamp_label: Option<String>,
    /// Whether most timestamps have a zone. If not, a word such as `WEST` after one is not a zone.
    has_zones: bool,
    /// Whether most timestamps have `AM` or `PM`. If not, that word after one is a host name.
    has_meridiems: bool,
}

impl LogLayout {
    pub(super) fn infer_from_head(head: &str) -> Self {
        const MAX_SAMPLED_LINES: usize = 200;
        // Indented lines continue a record, as the frames of a stack trace do.
        let lines: Vec<_> = (head.lines())
            .filter(|line| line.starts_with(|first: char| !first.is_whitespace()))
            .take(MAX_SAMPLED_LINES)
            .map(crate::text::strip_ansi_escapes)
            .collect();
        let (mut contexts, mut zone_count, mut meridiem_count) = (Vec::new(), 0, 0);
        for line in &lines {
            if let Some(found) = find_timestamp(line) {
                contexts.push(classify_context(&line[..found.range.start]));
                meridiem_count += usize::from(
                    found
                        .parsed
                        .is_some_and(|parsed| parsed.literal_nanoseconds.is_some()),
                );
                zone_count += usize::from(
                    found
                        .parsed
                        .is_some_and(|parsed| parsed.zone != Zone::Absent),
                );
            }
        }
        let count_lines =
            |context: &Context| contexts.iter().filter(|&other| other == context).count();
        let timestamp_label = contexts.iter().find_map(|context| match context {
            Context::Label(label) if count_lines(context) * 10 >= lines.len() * 9 => {
                Some(label.clone())
            }
            _ => None,
        });
        Self {
            has_unlabelled_timestamps: count_lines(&Context::Unlabelled) * 2 > lines.len(),
            timestamp_label,
            has_zones: zone_count * 10 >= contexts.len() * 9,
            has_meridiems: meridiem_count * 10 >= contexts.len() * 9,
        }
    }

    /// Undoes a zone name or meridiem in `written` that is more likely the next word of the line.
    /// `rest` is the text after the timestamp.
    pub(super) fn discard_unusual_suffixes(&self, written: &mut ParsedTimestamp, rest: &str) {
        if !self.has_zones && !matches!(written.zone, Zone::Offset(_)) {
            written.zone = Zone::Absent;
        }
        if let Some(nanoseconds) = written.literal_nanoseconds
            && !self.has_meridiems
            && (matches!(written.date, Date::Yearless { .. })
                || starts_with_syslog_tag(rest.as_bytes()))
        {
            written.nanoseconds = nanoseconds;
        }
    }

    /// Whether a timestamp that follows `prefix` is the time of its line.
    pub(super) fn is_in_header(&self, prefix: &str) -> bool {
        match classify_context(prefix) {
            Context::Header => true,
            Context::Label(label) => self.timestamp_label == Some(label),
            Context::Unlabelled => self.has_unlabelled_timestamps,
        }
    }
}
