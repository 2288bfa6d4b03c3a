//! OpenTelemetry's OTLP JSON: the spans and log records of each trace id, in order of time.

mod attributes;
mod batch;
mod schema;

use std::borrow::Cow;
use std::ops::ControlFlow;

use automata_core::{NamingVersion, Reading};
use serde_json::value::RawValue;

use super::common::warn_of_unused_options;
use super::document::Document;
use super::json::{self, JsonObject};
use super::span_record::{SpanRecord, SpanSelectors, parse_start};
use crate::source::blocks::for_each_block;
use crate::spans::{self, SpanHeader, SpanRole};
use crate::{Error, Format, Input, Line, Sink};
use attributes::{find_attribute, get_json, get_text, get_value, parse_attributes};
use batch::{DecodedSpan, RecordBatch, RecordContent};
use schema::{LogRecord, ResourceRecords};

/// The keys of a resource's list of scopes, by which a resource is recognised in any wrapper.
const SPAN_SCOPE_KEYS: [&str; 4] = [
    "scopeSpans",
    "scope_spans",
    "instrumentationLibrarySpans",
    "instrumentation_library_spans",
];
const LOG_SCOPE_KEYS: [&str; 3] = ["scopeLogs", "scope_logs", "instrumentationLibraryLogs"];
/// The keys of the list of resources. Grafana Tempo's exports call it `batches`.
const SPAN_ROOT_KEYS: [&str; 3] = ["resourceSpans", "resource_spans", "batches"];
const LOG_ROOT_KEYS: [&str; 2] = ["resourceLogs", "resource_logs"];
/// The maximum nesting of objects and arrays around the resources, as in `{"result": {…}}`.
const MAX_WRAPPER_DEPTH: usize = 4;
/// The attributes of a log record that are outcomes, and their keys in event names.
const OUTCOME_ATTRIBUTES: [(&str, &str); 5] = [
    ("http.response.status_code", "status"),
    ("http.status_code", "status"),
    ("status", "status"),
    ("rpc.grpc.status_code", "code"),
    ("error.type", "error"),
];

pub(super) struct Otlp;

impl Format for Otlp {
    fn name(&self) -> &str {
        "otlp"
    }

    fn extensions(&self) -> &[&str] {
        &["otlp", "json", "jsonl", "ndjson"]
    }

    fn recognise(&self, head: &str, _options: &Reading) -> bool {
        let first_key = head.split('"').nth(1).unwrap_or_default();
        let mut root_keys = SPAN_ROOT_KEYS
            .iter()
            .chain(&LOG_ROOT_KEYS)
            .chain(&["resourceMetrics"]);
        let mut scope_keys = SPAN_SCOPE_KEYS.iter().chain(&LOG_SCOPE_KEYS);
        json::starts_with_object(head)
            && (root_keys.any(|key| *key == first_key)
                || scope_keys.any(|key| head.contains(&format!("\"{key}\":"))))
    }

    fn read(&self, input: &mut Input<'_>, sink: &mut Sink<'_>) -> Result<(), Error> {
        warn_of_unused_options(sink, self.name(), &["--trace-id", "--event"]);
        let selectors = SpanSelectors::new(sink.get_options());
        let reads_logs = sink.get_options().naming != Some(NamingVersion::V1);
        if sink.live.is_none() {
            // Lines that each hold one request are decoded in parallel.
            let decode = |text: &str, batch: &mut RecordBatch| batch.decode_lines(text);
            for_each_block(input, decode, |first_line, text, batch| {
                let mut reader = DocumentReader {
                    document: Document::new("OTLP", text, first_line),
                    selectors: &selectors,
                    reads_logs,
                    sink,
                };
                reader.read_batch(batch)?;
                Ok((batch.rejected_offset).map_or(ControlFlow::Continue(()), ControlFlow::Break))
            })?;
        }
        json::for_each_object(input, |object, text, line_number| {
            let mut reader = DocumentReader {
                document: Document::new("OTLP", text, line_number),
                selectors: &selectors,
                reads_logs,
                sink,
            };
            if !reader.read_object(&object, text, 0)? {
                sink.unmatched(Line {
                    number: line_number,
                    text,
                });
            }
            Ok(())
        })
    }
}

struct DocumentReader<'a, 's> {
    document: Document<'a>,
    selectors: &'a SpanSelectors,
    reads_logs: bool,
    sink: &'a mut Sink<'s>,
}

impl DocumentReader<'_, '_> {
    /// Reads the resources in `object`, whose JSON is `text`. Returns whether it has any.
    fn read_object(
        &mut self,
        object: &JsonObject<'_>,
        text: &str,
        depth: usize,
    ) -> Result<bool, Error> {
        let reads_logs = self.reads_logs;
        let is_key = |key: &str, span_keys: &[&str], log_keys: &[&str]| {
            let is_same = |name: &&str| name.eq_ignore_ascii_case(key);
            span_keys.iter().any(is_same) || reads_logs && log_keys.iter().any(is_same)
        };
        if (object.0.iter()).any(|(key, _)| is_key(key, &SPAN_SCOPE_KEYS, &LOG_SCOPE_KEYS)) {
            let resource = self.document.parse(text)?;
            return self.read_resource(&resource).map(|()| true);
        }
        let mut has_resources = false;
        for (key, value) in &object.0 {
            if is_key(key, &SPAN_ROOT_KEYS, &LOG_ROOT_KEYS) {
                let resources: Option<Vec<_>> = self.document.parse(value.get())?;
                (resources.iter().flatten())
                    .try_for_each(|resource| self.read_resource(resource))?;
                has_resources = true;
            } else {
                has_resources |= self.read_wrapper(value.get(), depth + 1)?;
            }
        }
        Ok(has_resources)
    }

    fn read_wrapper(&mut self, text: &str, depth: usize) -> Result<bool, Error> {
        match text.as_bytes().first() {
            Some(b'{') if depth <= MAX_WRAPPER_DEPTH => {
                let object = self.document.parse(text)?;
                self.read_object(&object, text, depth)
            }
            Some(b'[') if depth <= MAX_WRAPPER_DEPTH => {
                let items: Vec<&RawValue> = self.document.parse(text)?;
                items.iter().try_fold(false, |has_resources, item| {
                    Ok(has_resources | self.read_wrapper(item.get(), depth + 1)?)
                })
            }
            _ => Ok(false),
        }
    }

    fn read_resource(&mut self, resource: &ResourceRecords<'_>) -> Result<(), Error> {
        let mut batch = RecordBatch::default();
        batch.decode_resource(resource, self.document.text);
        self.read_batch(&batch)
    }

    /// Reads `batch`, whose source text is the document.
    fn read_batch(&mut self, batch: &RecordBatch) -> Result<(), Error> {
        let text = self.document.text;
        batch.records.iter().try_for_each(|record| {
            let service = &batch.strings[record.service.clone()];
            let attributes = &text[record.resource_attributes.clone()];
            match &record.content {
                RecordContent::Span(span) => {
                    self.read_span(span, &batch.strings, service, attributes)
                }
                RecordContent::Log(range) => {
                    self.read_log(&text[range.clone()], service, attributes)
                }
            }
        })
    }

    fn read_span(
        &mut self,
        span: &DecodedSpan,
        strings: &str,
        service: &str,
        resource_attributes: &str,
    ) -> Result<(), Error> {
        let text = self.document.text;
        let mut record = SpanRecord {
            trace_id: strings[span.trace_id.clone()].into(),
            name: &strings[span.name.clone()],
            service,
            is_error: span.is_error,
            outcomes: &[],
            header: span.header,
            line: self.document.find_line(&text[span.offset..]),
        };
        if let Some(range) = span.start_text.clone() {
            record.header.start = parse_start(&strings[range], record.line, self.sink)?;
        }
        let lookup = |key: &str| {
            find_attribute(&text[span.attributes.clone()], key)
                .or_else(|| find_attribute(resource_attributes, key))
        };
        self.selectors.read_record(&record, lookup, self.sink)
    }

    fn read_log(
        &mut self,
        log: &str,
        service: &str,
        resource_attributes: &str,
    ) -> Result<(), Error> {
        let line = self.document.find_line(log);
        let log: LogRecord<'_> = self.document.parse(log)?;
        let level = get_level(&log);
        let attributes = parse_attributes(get_json(log.attributes));
        let values = OUTCOME_ATTRIBUTES.map(|(key, _)| get_value(&attributes, key));
        let mut outcomes = vec![("level", &*level)];
        let named_values = OUTCOME_ATTRIBUTES.iter().zip(&values);
        outcomes
            .extend(named_values.filter_map(|(&(_, key), value)| Some((key, value.as_deref()?))));
        let body = log
            .body
            .and_then(get_message)
            .filter(|body| !body.is_empty());
        let body = body.unwrap_or_else(|| get_text(log.event_name));
        let record = SpanRecord {
            trace_id: spans::normalize_trace_id(get_text(log.trace_id)),
            name: &body,
            service,
            is_error: false,
            outcomes: &outcomes,
            header: SpanHeader {
                start: match self.parse_time(log.time, line)? {
                    0 => self.parse_time(log.observed_time, line)?,
                    time => time,
                },
                role: SpanRole::Log,
                ..SpanHeader::default()
            },
            line,
        };
        let lookup = |key: &str| {
            get_value(&attributes, key).or_else(|| find_attribute(resource_attributes, key))
        };
        self.selectors.read_record(&record, lookup, self.sink)
    }

    fn parse_time(&mut self, time: Option<&RawValue>, line: u64) -> Result<i64, Error> {
        time.map_or(Ok(0), |time| {
            parse_start(&json::value_to_text(time), line, self.sink)
        })
    }
}

/// The level of `log`, from its severity number if that is specified. Each level has 4 numbers.
fn get_level<'a>(log: &LogRecord<'a>) -> Cow<'a, str> {
    const LEVELS: [&str; 6] = ["trace", "debug", "info", "warn", "error", "fatal"];
    let severity = get_text(log.severity_number).to_ascii_lowercase();
    let level = match severity.parse::<usize>() {
        Ok(number) => number
            .checked_sub(1)
            .and_then(|offset| LEVELS.get(offset / 4)),
        Err(_) => LEVELS.iter().find(|level| severity.contains(*level)),
    };
    level.map_or_else(|| get_text(log.severity_text), |&level| level.into())
}

/// The text of a log record's `body`. In a structured body, that is its message field.
fn get_message(body: &RawValue) -> Option<Cow<'_, str>> {
    let JsonObject(entries) = serde_json::from_str(body.get()).ok()?;
    let value = entries.first()?.1;
    let list = serde_json::from_str::<JsonObject<'_>>(value.get()).ok();
    let fields = parse_attributes(get_json(list.and_then(|list| list.get_value("values"))));
    let message = ["message", "msg", "MESSAGE"]
        .iter()
        .find_map(|key| get_value(&fields, key));
    Some(message.unwrap_or_else(|| json::value_to_text(value)))
}
