//! The work on a raw log line that depends on no other line, and so can run on any thread.

use std::ops::Range;
use std::sync::LazyLock;

use automata_core::NamingVersion;
use hashbrown::HashSet;
use memchr::memmem::Finder;

use super::container::ContainerPrefix;
use super::pattern::Pattern;
use crate::templates::{LogMessage, Signature, SignatureBuffer};
use crate::text::stack_trace::LineSyntax;
use crate::text::{may_have_ansi_escapes, strip_ansi_escapes};
use crate::time::{self, TimestampMatch};

static REPEAT_MARKER: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new("message repeated "));

/// The analysis of one line. Its ranges index the vectors of [`ScannedLines`].
pub(super) struct ScannedLine {
    text: Range<usize>,
    /// The length of the container prefix, after which the body starts.
    pub(super) prefix_length: usize,
    has_service: bool,
    pub(super) is_blank: bool,
    pub(super) may_be_repeat_summary: bool,
    pub(super) body_time: Option<TimestampMatch>,
    /// The offset in the line of the text that follows any container prefix and syslog header.
    pub(super) message_start: usize,
    pub(super) syntax: LineSyntax,
    ids: Range<usize>,
    id_groups: Range<usize>,
    signature_bytes: Range<usize>,
    signature_values: Range<usize>,
}

/// The analyses of consecutive lines.
#[derive(Default)]
pub(super) struct ScannedLines {
    lines: Vec<ScannedLine>,
    /// The lines without terminal escapes, and the ids that are joined from several groups.
    text: String,
    /// The range in `text` of each distinct trace id of each line.
    ids: Vec<Range<usize>>,
    /// The range of each group of `--trace-id` in the body of its line.
    id_groups: Vec<Range<usize>>,
    signatures: SignatureBuffer,
}

impl ScannedLines {
    pub(super) fn iter_records(&self) -> impl Iterator<Item = Record<'_>> {
        (0..self.lines.len()).map(|index| self.get_record(index))
    }

    #[inline]
    pub(super) fn get_record(&self, index: usize) -> Record<'_> {
        let scanned = &self.lines[index];
        Record {
            text: &self.text[scanned.text.clone()],
            scanned,
            buffers: self,
        }
    }
}

/// A line with its analysis.
#[derive(Clone, Copy)]
pub(super) struct Record<'a> {
    pub(super) text: &'a str,
    pub(super) scanned: &'a ScannedLine,
    buffers: &'a ScannedLines,
}

impl<'a> Record<'a> {
    #[inline]
    pub(super) fn get_body(self) -> &'a str {
        &self.text[self.scanned.prefix_length..]
    }

    #[inline]
    pub(super) fn iter_ids(self) -> impl ExactSizeIterator<Item = &'a str> {
        let ranges = &self.buffers.ids[self.scanned.ids.clone()];
        ranges.iter().map(|range| &self.buffers.text[range.clone()])
    }

    #[inline]
    pub(super) fn to_message(self, version: NamingVersion) -> LogMessage<'a> {
        let (scanned, signatures) = (self.scanned, &self.buffers.signatures);
        let prefix = scanned
            .has_service
            .then(|| ContainerPrefix::parse(self.text));
        LogMessage {
            ids: self.buffers.id_groups[scanned.id_groups.clone()].into(),
            service: prefix.and_then(|prefix| prefix.service),
            signature: (!scanned.signature_bytes.is_empty()).then(|| Signature {
                bytes: &signatures.bytes[scanned.signature_bytes.clone()],
                values: &signatures.values[scanned.signature_values.clone()],
            }),
            ..LogMessage::new(self.get_body(), scanned.body_time.as_ref(), version)
        }
    }
}

#[derive(Clone)]
pub(super) struct LineScanner {
    pub(super) version: NamingVersion,
    /// Without `--trace-id`, every line has the empty id.
    pub(super) trace_id: Option<Pattern>,
    /// Whether events are named by templates, for which lines need signatures.
    pub(super) uses_templates: bool,
}

impl LineScanner {
    /// Replaces the content of `output` with the analyses of the lines of `block`.
    pub(super) fn scan_block(&mut self, block: &str, output: &mut ScannedLines) {
        output.lines.clear();
        output.text.clear();
        output.ids.clear();
        output.id_groups.clear();
        output.signatures.clear();
        let unterminated_end = (!block.ends_with('\n')).then_some(block.len());
        // One search of the block is faster than one of each line.
        let has_escapes = may_have_ansi_escapes(block);
        let has_marker = has_escapes || REPEAT_MARKER.find(block.as_bytes()).is_some();
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', block.as_bytes()).chain(unterminated_end) {
            let line = &block[start..end];
            let line = line.strip_suffix('\r').unwrap_or(line);
            match has_escapes {
                true => self.scan_line(&strip_ansi_escapes(line), has_marker, output),
                false => self.scan_line(line, has_marker, output),
            }
            start = end + 1;
        }
    }

    /// The analysis of a single `line`.
    pub(super) fn scan_single_line(&mut self, line: &str) -> ScannedLines {
        let mut output = ScannedLines::default();
        self.scan_line(line, true, &mut output);
        output
    }

    /// `may_have_marker` is false if `line` is known not to contain [`REPEAT_MARKER`].
    fn scan_line(&mut self, line: &str, may_have_marker: bool, output: &mut ScannedLines) {
        let is_v1 = self.version == NamingVersion::V1;
        let prefix = if is_v1 {
            ContainerPrefix::default()
        } else {
            ContainerPrefix::parse(line)
        };
        let body = &line[prefix.length..];
        let body_time = time::find_versioned_timestamp(body, self.version);
        let text = output.text.len()..output.text.len() + line.len();
        output.text.push_str(line);

        let (first_id, first_group) = (output.ids.len(), output.id_groups.len());
        self.find_trace_ids(line, text.start, output);
        let mut has_service = prefix.service.is_some();
        if prefix.length > 0 {
            let groups = output.id_groups.split_off(first_group);
            // A container that identifies the trace is not part of the event.
            has_service &= groups.iter().all(|group| group.start >= prefix.length);
            let in_body = groups.iter().filter(|group| group.start >= prefix.length);
            (output.id_groups).extend(
                in_body.map(|group| group.start - prefix.length..group.end - prefix.length),
            );
        }

        let signatures = &mut output.signatures;
        let (first_byte, first_value) = (signatures.bytes.len(), signatures.values.len());
        if self.uses_templates && !is_v1 {
            let message = LogMessage {
                ids: output.id_groups[first_group..].into(),
                service: prefix.service.filter(|_| has_service),
                ..LogMessage::new(body, body_time.as_ref(), self.version)
            };
            message.write_signature(signatures);
        }

        // A syslog daemon puts its header before each line of a stack trace.
        let syslog_message = (body_time.as_ref())
            .filter(|time| time.is_syslog())
            .and_then(|time| {
                let rest = &body[time.range.end..];
                let mut colons = memchr::memchr_iter(b':', rest.as_bytes());
                let colon = colons.find(|&index| rest[index + 1..].starts_with(' '))?;
                (rest[..colon].split_whitespace().count() <= 2).then(|| &rest[colon + 2..])
            });
        let message = syslog_message.unwrap_or(body);
        let message_time = body_time.as_ref().filter(|_| syslog_message.is_none());
        output.lines.push(ScannedLine {
            text,
            prefix_length: prefix.length,
            has_service,
            is_blank: body.trim_start().is_empty(),
            may_be_repeat_summary: may_have_marker && REPEAT_MARKER.find(line.as_bytes()).is_some(),
            message_start: line.len() - message.len(),
            syntax: LineSyntax::parse(message, message_time.map(|time| time.range.start)),
            body_time,
            ids: first_id..output.ids.len(),
            id_groups: first_group..output.id_groups.len(),
            signature_bytes: first_byte..signatures.bytes.len(),
            signature_values: first_value..signatures.values.len(),
        });
    }

    /// Appends the ids and groups of `line`, which is at `line_start` in `output.text`.
    fn find_trace_ids(&mut self, line: &str, line_start: usize, output: &mut ScannedLines) {
        let Some(pattern) = &mut self.trace_id else {
            return output.ids.push(0..0);
        };
        let first_id = output.ids.len();
        let mut offset = 0;
        while offset < line.len() {
            let first_group = output.id_groups.len();
            let Some(next_offset) = pattern.append_groups(line, offset, &mut output.id_groups)
            else {
                break;
            };
            offset = next_offset;
            if self.version == NamingVersion::V1 {
                output.id_groups.truncate(first_group + 1);
                offset = line.len();
            }
            output.ids.push(match &output.id_groups[first_group..] {
                [group] => line_start + group.start..line_start + group.end,
                groups => {
                    let parts = groups.iter().map(|group| line[group.clone()].into());
                    let start = output.text.len();
                    output.text += &crate::selector::join_parts(parts).unwrap_or_default();
                    start..output.text.len()
                }
            });
        }
        if output.ids.len() > first_id + 1 {
            let mut seen = HashSet::new();
            let mut ids = output.ids.split_off(first_id);
            ids.retain(|id| seen.insert(&output.text[id.clone()]));
            output.ids.append(&mut ids);
        }
    }
}
