//! The input of template matching: a raw log line, or the message field of a record.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use automata_core::NamingVersion;
use regex::Regex;

use super::signature::{Signature, SignatureBuffer};
use super::{header, lexer, outcomes};
use crate::text::compile_constant;
use crate::text::secrets::{DISPLAY_MASK, mask_secrets};
use crate::text::stack_trace;
use crate::time;

/// Replaces a secret before lexing. It lexes as a value even inside a URL, where `<#>` does not.
pub(super) const SECRET_MASK: &str = "0.0";

/// The header of glog and klog: level, date, time, thread id, source file and line number.
static GLOG_HEADER: LazyLock<Regex> =
    LazyLock::new(|| compile_constant(r"(?-u)\b([IWEF])\d{4,8} [\d:.]{8,} +\d+ ([\w./-]+):\d+\]"));

/// A message, and what is already known about its parts.
pub(crate) struct LogMessage<'a> {
    pub(crate) line: &'a str,
    pub(crate) time: Option<Range<usize>>,
    /// The ranges of trace ids in `line`, in ascending order.
    pub(crate) ids: Cow<'a, [Range<usize>]>,
    pub(crate) is_syslog: bool,
    /// The container that wrote the line.
    pub(crate) service: Option<&'a str>,
    /// The sibling outcome fields of a record's message, as `(key, value)` pairs.
    pub(crate) outcomes: &'a [(&'a str, &'a str)],
    /// The literal text before and after the message's name, from other `--event` parts.
    pub(crate) affixes: Option<&'a (String, String)>,
    pub(crate) version: NamingVersion,
    /// The result of [`LogMessage::write_signature`], if it was computed in advance.
    pub(crate) signature: Option<Signature<'a>>,
    /// Whether this message equals the previous one, whose name is then reused.
    pub(crate) is_duplicate: bool,
}

impl<'a> LogMessage<'a> {
    /// A message with no known parts other than its `time`.
    #[inline]
    pub(crate) fn new(
        line: &'a str,
        time: Option<&time::TimestampMatch>,
        version: NamingVersion,
    ) -> Self {
        Self {
            line,
            time: time.map(|found| found.range.clone()),
            ids: Cow::default(),
            is_syslog: time.is_some_and(time::TimestampMatch::is_syslog),
            service: None,
            outcomes: &[],
            affixes: None,
            version,
            signature: None,
            is_duplicate: false,
        }
    }

    /// The message field of a record that belongs to the trace `trace_id`.
    pub(crate) fn from_record(
        text: &'a str,
        trace_id: &str,
        outcomes: &'a [(&'a str, &'a str)],
    ) -> Self {
        let line = stack_trace::strip_frames(text);
        // A number or a short word may equal the id by accident, as a status of 200 does.
        let is_distinctive = trace_id.len() > 2 && trace_id.contains(char::is_alphabetic);
        let occurrences = is_distinctive.then(|| line.match_indices(trace_id));
        Self {
            ids: (occurrences.into_iter().flatten())
                .map(|(start, id)| start..start + id.len())
                .collect(),
            outcomes,
            ..Self::new(line, time::find_timestamp(line).as_ref(), NamingVersion::V2)
        }
    }

    /// Appends to `buffer` everything that parsing depends on, with values replaced by classes.
    pub(crate) fn write_signature(&self, buffer: &mut SignatureBuffer) {
        buffer.bytes.push(u8::from(self.is_syslog));
        buffer.push_literal(self.service.unwrap_or_default());
        for (key, value) in self.outcomes {
            buffer.push_literal(key);
            buffer.push_literal(value);
        }
        let mut copied = 0;
        for range in self.iter_masked_ranges() {
            if range.start >= copied {
                buffer.push_text(self.line, copied..range.start);
                buffer.push_masked();
                copied = range.end;
            }
        }
        buffer.push_text(self.line, copied..self.line.len());
    }

    /// The ranges of the time and of the ids that are whole words, in ascending order.
    fn iter_masked_ranges(&self) -> impl Iterator<Item = &Range<usize>> {
        let mut ids = self.ids.iter().filter(|id| self.is_one_word(id)).peekable();
        let mut time = self.time.as_ref();
        std::iter::from_fn(move || {
            let next_id_start = ids.peek().map_or(usize::MAX, |id| id.start);
            (time.take_if(|time| time.start <= next_id_start)).or_else(|| ids.next())
        })
    }

    /// The length of the fields that a collector put before a complete syslog header.
    fn measure_collector_prefix(&self) -> usize {
        let Some(time) = self.time.as_ref().filter(|_| self.is_syslog) else {
            return 0;
        };
        let prefix = &self.line[..time.start];
        let tag = self.line[time.end..].split_whitespace().nth(1);
        let is_word = |field: &str| {
            field
                .trim_matches(['[', ']', ':'])
                .chars()
                .all(char::is_alphabetic)
        };
        let is_prefix = self.version != NamingVersion::V1
            && prefix.ends_with(' ')
            && tag.is_some_and(|tag| tag.ends_with(':'))
            && !prefix.split_whitespace().any(is_word);
        if is_prefix { prefix.len() } else { 0 }
    }

    /// Writes the line with its time and its trace ids masked, since neither is the event. A glog
    /// header is replaced by its level, and its source file is returned.
    pub(super) fn write_masked(&self, masked: &mut String) -> Option<&'a str> {
        let glog_header = (self.version != NamingVersion::V1 && self.line.contains(']'))
            .then(|| GLOG_HEADER.captures(self.line))
            .flatten();
        let glog_part = glog_header.as_ref().map(|captures| {
            let level = match &captures[1] {
                "I" => "",
                "W" => "WARNING",
                "E" => "ERROR",
                _ => "FATAL",
            };
            (captures.get_match().range(), level)
        });
        let values =
            (self.iter_masked_ranges()).map(|range| (range.clone(), lexer::VALUE_WILDCARD));
        let mut parts: Vec<_> = glog_part.into_iter().chain(values).collect();
        parts.sort_by_key(|(range, _)| range.start);
        masked.clear();
        let mut copied = self.measure_collector_prefix();
        for (range, replacement) in parts {
            if range.start >= copied {
                masked.extend([&self.line[copied..range.start], replacement]);
                copied = range.end;
            }
        }
        masked.push_str(&self.line[copied..]);
        Some(glog_header?.get(2)?.as_str())
    }

    /// Writes each outcome as ` key=value`, except for empty values and levels below a warning.
    /// In free text, such as an error message, ids and durations are masked.
    pub(super) fn write_outcomes(&self, suffix: &mut String) {
        suffix.clear();
        for &(key, value) in self.outcomes {
            if value.is_empty() || header::is_routine_level(value) {
                continue;
            }
            suffix.extend([" ", key, "="]);
            if value.contains(char::is_whitespace) {
                outcomes::write_with_masked_values(&mask_secrets(value, SECRET_MASK), suffix);
            } else {
                suffix.push_str(&mask_secrets(value, DISPLAY_MASK));
            }
        }
    }

    #[inline]
    fn is_one_word(&self, range: &Range<usize>) -> bool {
        let overlaps_time = self
            .time
            .as_ref()
            .is_some_and(|time| time.start < range.end && range.start < time.end);
        !range.is_empty()
            && !overlaps_time
            && !self.line[range.clone()].contains(char::is_whitespace)
            && !self.line[..range.start].ends_with(char::is_alphanumeric)
            && !self.line[range.end..].starts_with(char::is_alphanumeric)
    }
}
