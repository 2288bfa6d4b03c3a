//! Raw logs: a regular expression finds each line's traces, and others or a template its event.

mod container;
mod detection;
mod pattern;
mod scanner;

use std::borrow::Cow;
use std::ops::ControlFlow;
use std::sync::LazyLock;

use automata_core::{NamingVersion, Reading};
use regex::Regex;

use crate::fields::{parse_count_field, parse_label_field};
use crate::options::RAW_LOG;
use crate::selector::join_parts;
use crate::source::blocks::for_each_block;
use crate::text::compile_constant;
use crate::text::secrets::{DISPLAY_MASK, mask_secrets};
use crate::text::stack_trace::{LineRole, StackTraceDetector};
use crate::time;
use crate::{Error, Event, Format, Input, Line, Sink};
use container::{ContainerPrefix, PartialLines};
pub(crate) use detection::{has_log_syntax, has_timestamps, matches_saved_log};
use pattern::Pattern;
use scanner::{LineScanner, Record, ScannedLines};

/// The largest repeat count of one syslog line.
const MAX_REPEAT_COUNT: u64 = 10_000_000;

/// rsyslog's summary, which quotes the message, or that of other daemons, which does not.
static REPEAT_SUMMARY: LazyLock<Regex> = LazyLock::new(|| {
    compile_constant(concat!(
        r"message repeated ([0-9]+) times: \[ ?(.*)\]\s*$|",
        r"last message repeated ([0-9]+) times?[ -]*$"
    ))
});

pub(super) struct RawLog;

impl Format for RawLog {
    fn name(&self) -> &str {
        RAW_LOG
    }

    /// Other formats have timestamps too, so the registry tests for them only after no format has
    /// matched.
    fn recognise(&self, _head: &str, _options: &Reading) -> bool {
        false
    }

    fn read(&self, input: &mut Input<'_>, sink: &mut Sink<'_>) -> Result<(), Error> {
        let mut reader = LogReader::new(sink.get_options())?;
        let mut partial_lines = PartialLines::default();
        let scanner = reader.scanner.clone();
        // Each reused block keeps its own scanner, whose regular expression caches its DFA.
        let scan =
            |block: &str, (block_scanner, lines): &mut (Option<LineScanner>, ScannedLines)| {
                (block_scanner.get_or_insert_with(|| scanner.clone())).scan_block(block, lines)
            };
        for_each_block(input, scan, |first_line, _, (_, lines)| {
            for (number, record) in (first_line..).zip(lines.iter_records()) {
                let has_prefix = record.scanned.prefix_length > 0;
                let prefix = has_prefix.then(|| ContainerPrefix::parse(record.text));
                let Some(prefix) = prefix.filter(|prefix| partial_lines.is_part(prefix)) else {
                    reader.read_line(number, record, sink)?;
                    continue;
                };
                if let Some((number, text)) = partial_lines.add_part(&prefix, number, record.text) {
                    reader.read_joined_line(number, &text, sink)?;
                }
            }
            Ok(ControlFlow::Continue(()))
        })?;
        (partial_lines.into_incomplete_lines())
            .try_for_each(|(number, text)| reader.read_joined_line(number, &text, sink))
    }
}

struct LogReader {
    scanner: LineScanner,
    events: Vec<Pattern>,
    time: Option<Pattern>,
    label: Option<Pattern>,
    count: Option<Pattern>,
    stack_traces: StackTraceDetector,
    /// The last line that was neither a repeat summary nor part of a stack trace.
    previous_record: String,
}

impl LogReader {
    fn new(options: &Reading) -> Result<Self, Error> {
        if options.trace_id.is_none() && !options.trace_per_file {
            return Err(Error::at(
                1,
                "this is a raw log, so specify which trace each line belongs to: pass --trace-id with \
                 a regular expression such as 'sshd\\[(\\d+)\\]', or --trace-per-file. If it is \
                 something else, name that with --format (lines, for one trace a line)",
            ));
        }
        let compile = |flag: &str, pattern: &Option<String>| {
            pattern
                .as_ref()
                .map(|pattern| Pattern::new(flag, pattern))
                .transpose()
        };
        Ok(Self {
            scanner: LineScanner {
                version: options.naming.unwrap_or_default(),
                trace_id: compile("--trace-id", &options.trace_id)?,
                uses_templates: options.event.is_empty(),
            },
            events: (options.event.iter())
                .map(|pattern| Pattern::new("--event", pattern))
                .collect::<Result<_, _>>()?,
            time: compile("--time", &options.time)?,
            label: compile("--label", &options.label)?,
            count: compile("--count", &options.count)?,
            stack_traces: StackTraceDetector::default(),
            previous_record: String::new(),
        })
    }

    fn read_joined_line(
        &mut self,
        number: u64,
        text: &str,
        sink: &mut Sink<'_>,
    ) -> Result<(), Error> {
        let lines = self.scanner.scan_single_line(text);
        self.read_line(number, lines.get_record(0), sink)
    }

    /// Reads a complete line, which may be a repeat summary or part of a stack trace.
    fn read_line(
        &mut self,
        number: u64,
        record: Record<'_>,
        sink: &mut Sink<'_>,
    ) -> Result<(), Error> {
        let Record { text, scanned, .. } = record;
        if scanned.is_blank {
            return Ok(());
        }
        if self.scanner.version == NamingVersion::V1 {
            return self.read_record(number, record, record, 1, sink);
        }
        if scanned.may_be_repeat_summary
            && let Some((repeated, repeat_count)) = self.expand_repeat_summary(number, text)?
        {
            let lines = self.scanner.scan_single_line(&repeated);
            let record = lines.get_record(0);
            return self.read_record(number, record, record, repeat_count, sink);
        }
        let first_id = record.iter_ids().next();
        let role = self.stack_traces.classify_line(
            &text[scanned.message_start..],
            scanned.syntax,
            first_id.unwrap_or_default(),
        );
        match role {
            LineRole::Continuation => return Ok(()),
            LineRole::Record => text.clone_into(&mut self.previous_record),
            LineRole::UnreportedStackTrace if first_id.is_none() => {
                let previous = self.scanner.scan_single_line(&self.previous_record);
                return self.read_record(number, record, previous.get_record(0), 1, sink);
            }
            LineRole::UnreportedStackTrace => {}
        }
        self.read_record(number, record, record, 1, sink)
    }

    /// The line that a repeat summary stands for, and its repeat count.
    fn expand_repeat_summary(
        &self,
        number: u64,
        text: &str,
    ) -> Result<Option<(String, u64)>, Error> {
        let Some(captures) = REPEAT_SUMMARY.captures(text) else {
            return Ok(None);
        };
        let (repeated, digits) = match captures.get(2) {
            Some(message) => {
                let header = &text[..captures.get_match().start()];
                ([header, message.as_str()].concat(), &captures[1])
            }
            None if self.previous_record.is_empty() => return Ok(None),
            None => (self.previous_record.clone(), &captures[3]),
        };
        match digits.parse() {
            Ok(repeat_count @ ..=MAX_REPEAT_COUNT) => Ok(Some((repeated, repeat_count))),
            _ => Err(Error::at(
                number,
                format!("the repeat count {digits} exceeds the limit of {MAX_REPEAT_COUNT}"),
            )),
        }
    }

    /// The groups of all `--event` patterns, joined. Returns `None` unless every pattern matches.
    fn find_event_name(&mut self, text: &str) -> Option<String> {
        let mut groups = Vec::new();
        for pattern in &mut self.events {
            pattern.append_groups(text, 0, &mut groups)?;
        }
        let mut parts = groups.into_iter().map(|group| text[group].trim_ascii());
        Some(match self.scanner.version {
            NamingVersion::V1 => parts.next()?.to_owned(),
            NamingVersion::V2 => {
                let name = join_parts(parts.map(Cow::from)).unwrap_or_default();
                mask_secrets(&name, DISPLAY_MASK).into_owned()
            }
        })
    }

    /// Adds `repeat_count` events to each trace of `id_source`, or counts `record` as unmatched.
    fn read_record(
        &mut self,
        number: u64,
        record: Record<'_>,
        id_source: Record<'_>,
        repeat_count: u64,
        sink: &mut Sink<'_>,
    ) -> Result<(), Error> {
        let Record { text, scanned, .. } = record;
        if id_source.iter_ids().len() == 0 {
            sink.unmatched(Line { number, text });
            return Ok(());
        }
        let prefix = Some(&text[..scanned.prefix_length]).filter(|prefix| !prefix.is_empty());
        let prefix_time = prefix.and_then(time::find_timestamp);
        let found_time = match (&prefix_time, &scanned.body_time) {
            (Some(found), _) => Some((found, text)),
            (None, found) => found.as_ref().map(|found| (found, record.get_body())),
        };
        let time = match (
            self.time.as_mut().map(|pattern| pattern.find_value(text)),
            found_time,
        ) {
            (Some(Some(time)), _) => sink.parse_timestamp(time, number)?,
            (None, Some((found, text))) if !sink.keeps_order() => {
                sink.timestamp_parser.resolve_match(found, text, number)
            }
            _ => None,
        };
        let name = (!self.events.is_empty()).then(|| self.find_event_name(text));
        if name == Some(None) {
            sink.unmatched(Line { number, text });
            return Ok(());
        }
        let label = self
            .label
            .as_mut()
            .and_then(|pattern| pattern.find_value(text));
        let label = label
            .map(|text| parse_label_field(text, number))
            .transpose()?;
        let count = self
            .count
            .as_mut()
            .and_then(|pattern| pattern.find_value(text));
        let count = count
            .map(|text| parse_count_field(text, number))
            .transpose()?;
        let mut message = record.to_message(self.scanner.version);
        for trace in id_source.iter_ids() {
            let event = Event {
                time,
                ..Event::new(trace, text, number)
            };
            for _ in 0..repeat_count {
                match &name {
                    Some(Some(name)) => sink.event(Event { name, ..event })?,
                    _ => sink.add_message(event, &message)?,
                }
                message.is_duplicate = true;
            }
            if label.is_some() || count.is_some() {
                sink.set_trace_metadata(trace, number, label, count)?;
            }
        }
        Ok(())
    }
}
