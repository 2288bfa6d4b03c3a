//! The work on OTLP records that needs no sink, and so can run on any thread.

use std::ops::Range;

use super::attributes::{find_attribute, get_json, get_text};
use super::schema::{ResourceRecords, Span, SpanRequest};
use crate::formats::json;
use crate::spans::{self, SpanHeader, SpanRole};

/// The records of a source text, in input order.
#[derive(Default)]
pub(super) struct RecordBatch {
    pub(super) records: Vec<Record>,
    /// The decoded trace ids, span names and service names.
    pub(super) strings: String,
    /// The offset in the source text of the first line that [`RecordBatch::decode_lines`] rejected.
    pub(super) rejected_offset: Option<usize>,
}

pub(super) struct Record {
    /// A range of [`RecordBatch::strings`].
    pub(super) service: Range<usize>,
    /// A range of the source text.
    pub(super) resource_attributes: Range<usize>,
    pub(super) content: RecordContent,
}

pub(super) enum RecordContent {
    Span(DecodedSpan),
    /// The range of a log record in the source text.
    Log(Range<usize>),
}

pub(super) struct DecodedSpan {
    /// A range of [`RecordBatch::strings`], as are `name` and `start_text`.
    pub(super) trace_id: Range<usize>,
    pub(super) name: Range<usize>,
    /// The start time, if it is not an integer and so is not in `header`.
    pub(super) start_text: Option<Range<usize>>,
    /// A range of the source text.
    pub(super) attributes: Range<usize>,
    /// The offset of the trace id in the source text.
    pub(super) offset: usize,
    pub(super) is_error: bool,
    pub(super) header: SpanHeader,
}

/// The range of `part` in `source`. An empty `part` may be any string.
fn locate_part(source: &str, part: &str) -> Range<usize> {
    let start = match part {
        "" => 0,
        _ => part.as_ptr().addr() - source.as_ptr().addr(),
    };
    start..start + part.len()
}

impl RecordBatch {
    /// Replaces the content with the records of `source`, up to the first line that is not exactly
    /// one request.
    pub(super) fn decode_lines(&mut self, source: &str) {
        self.records.clear();
        self.strings.clear();
        self.rejected_offset = None;
        let mut start = 0;
        while start < source.len() {
            let length = memchr::memchr(b'\n', &source.as_bytes()[start..]);
            let line = &source[start..length.map_or(source.len(), |length| start + length + 1)];
            // Serde would also accept an array as the fields of a struct.
            let request = line.starts_with('{').then(|| serde_json::from_str(line));
            let Some(Ok(SpanRequest { resources })) = request else {
                self.rejected_offset = Some(start);
                return;
            };
            (resources.iter()).for_each(|resource| self.decode_resource(resource, source));
            start += line.len();
        }
    }

    /// Appends the records of `resource`, which was parsed from a part of `source`.
    pub(super) fn decode_resource(&mut self, resource: &ResourceRecords<'_>, source: &str) {
        let attributes = get_json((resource.resource.as_ref()).and_then(|inner| inner.attributes));
        let service =
            self.add_string(&find_attribute(attributes, "service.name").unwrap_or_default());
        let create_record = |content| Record {
            service: service.clone(),
            resource_attributes: locate_part(source, attributes),
            content,
        };
        for scope in resource.scopes.iter().flatten() {
            for span in scope.spans.iter().flatten() {
                let span = self.decode_span(span, source);
                self.records.push(create_record(RecordContent::Span(span)));
            }
            for log in scope.logs.iter().flatten() {
                let range = locate_part(source, log.get());
                self.records.push(create_record(RecordContent::Log(range)));
            }
        }
    }

    fn decode_span(&mut self, span: &Span<'_>, source: &str) -> DecodedSpan {
        // An enumeration is written as its number, or by some exporters as its name.
        let status_code = get_text(span.status.as_ref().and_then(|status| status.code));
        let start_text = span.start.map_or("0".into(), json::value_to_text);
        let start = start_text.parse().ok();
        let trace_id = spans::normalize_trace_id(json::value_to_text(span.trace_id));
        DecodedSpan {
            trace_id: self.add_string(&trace_id),
            name: self.add_string(span.name.as_ref().map_or("", |name| &name.0)),
            start_text: start.is_none().then(|| self.add_string(&start_text)),
            attributes: locate_part(source, get_json(span.attributes)),
            offset: locate_part(source, span.trace_id.get()).start,
            is_error: matches!(&*status_code, "2" | "STATUS_CODE_ERROR" | "ERROR" | "Error"),
            header: SpanHeader {
                start: start.unwrap_or_default(),
                id: spans::parse_span_id(&get_text(span.id)),
                parent_id: spans::parse_span_id(&get_text(span.parent_id)),
                role: match &*get_text(span.kind) {
                    "2" | "5" | "SPAN_KIND_SERVER" | "SPAN_KIND_CONSUMER" => SpanRole::Entry,
                    _ => SpanRole::Internal,
                },
            },
        }
    }

    #[inline]
    fn add_string(&mut self, text: &str) -> Range<usize> {
        self.strings.push_str(text);
        self.strings.len() - text.len()..self.strings.len()
    }
}
