//! The JSON of Jaeger's query API and of its user interface's downloads.

use std::collections::BTreeMap;

use automata_core::Reading;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::common::warn_of_unused_options;
use super::document::Document;
use super::json::{self, JsonString};
use super::span_record::{SpanRecord, SpanSelectors};
use crate::spans::{self, SpanHeader, SpanRole};
use crate::{Error, Format, Input, Line, Sink};

pub(super) struct Jaeger;

#[derive(Deserialize)]
struct Trace<'a> {
    #[serde(borrow)]
    spans: Option<Vec<Span<'a>>>,
    #[serde(borrow)]
    processes: Option<BTreeMap<String, Process<'a>>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Span<'a> {
    #[serde(borrow, rename = "traceID")]
    trace_id: &'a RawValue,
    #[serde(borrow, rename = "spanID")]
    id: JsonString<'a>,
    #[serde(borrow, rename = "parentSpanID")]
    parent_id: Option<JsonString<'a>>,
    #[serde(borrow)]
    operation_name: JsonString<'a>,
    #[serde(borrow)]
    references: Option<Vec<Reference<'a>>>,
    /// In microseconds.
    start_time: Option<i64>,
    #[serde(borrow)]
    tags: Option<Vec<Tag<'a>>>,
    #[serde(borrow, rename = "processID")]
    process_id: Option<JsonString<'a>>,
    #[serde(borrow)]
    process: Option<Process<'a>>,
}

#[derive(Deserialize)]
struct Reference<'a> {
    #[serde(borrow, rename = "traceID")]
    trace_id: Option<JsonString<'a>>,
    #[serde(borrow, rename = "spanID")]
    span_id: JsonString<'a>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Process<'a> {
    #[serde(borrow)]
    service_name: JsonString<'a>,
    #[serde(borrow)]
    tags: Option<Vec<Tag<'a>>>,
}

#[derive(Deserialize)]
struct Tag<'a> {
    #[serde(borrow)]
    key: JsonString<'a>,
    #[serde(borrow)]
    value: Option<&'a RawValue>,
}

impl Format for Jaeger {
    fn name(&self) -> &str {
        "jaeger"
    }

    fn extensions(&self) -> &[&str] {
        &["jaeger", "json", "jsonl", "ndjson"]
    }

    fn recognise(&self, head: &str, _options: &Reading) -> bool {
        let keys = ["\"spans\"", "\"spanID\"", "\"operationName\""];
        json::starts_with_object(head) && keys.iter().all(|key| head.contains(key))
    }

    fn read(&self, input: &mut Input<'_>, sink: &mut Sink<'_>) -> Result<(), Error> {
        warn_of_unused_options(sink, self.name(), &["--trace-id", "--event"]);
        let selectors = SpanSelectors::new(sink.get_options());
        json::for_each_object(input, |object, text, number| {
            let mut document = Document::new("Jaeger", text, number);
            let traces: Vec<Trace<'_>> = match object.get_value("data") {
                Some(data) if !json::is_null(data) => document.parse(data.get())?,
                None if object.get_value("spans").is_some() => vec![document.parse(text)?],
                _ => {
                    sink.unmatched(Line { number, text });
                    return Ok(());
                }
            };
            (traces.iter()).try_for_each(|trace| read_trace(trace, &mut document, &selectors, sink))
        })
    }
}

fn read_trace(
    trace: &Trace<'_>,
    document: &mut Document<'_>,
    selectors: &SpanSelectors,
    sink: &mut Sink<'_>,
) -> Result<(), Error> {
    for span in trace.spans.iter().flatten() {
        let process = (span.process.as_ref())
            .or_else(|| trace.processes.as_ref()?.get(&*span.process_id.as_ref()?.0));
        let process_tags = process.and_then(|process| process.tags.as_ref());
        let tags = span.tags.iter().chain(process_tags).flatten();
        let find_tag = |key: &str| {
            tags.clone()
                .find(|tag| tag.key.0 == key)?
                .value
                .map(json::value_to_text)
        };
        let has_tag = |key, value| find_tag(key).is_some_and(|tag| tag.eq_ignore_ascii_case(value));
        let trace_id = json::value_to_text(span.trace_id);
        // A reference to another trace is a link, not a parent.
        let parent = (span.references.iter().flatten()).find(|reference| {
            reference
                .trace_id
                .as_ref()
                .is_none_or(|id| id.0 == trace_id)
        });
        let parent_id = parent
            .map(|reference| &reference.span_id)
            .or(span.parent_id.as_ref());
        let is_entry = has_tag("span.kind", "server") || has_tag("span.kind", "consumer");
        let record = SpanRecord {
            trace_id: spans::normalize_trace_id(trace_id),
            name: &span.operation_name.0,
            service: process.map_or("", |process| &process.service_name.0),
            is_error: has_tag("error", "true") || has_tag("otel.status_code", "error"),
            outcomes: &[],
            header: SpanHeader {
                start: span.start_time.unwrap_or_default().saturating_mul(1000),
                id: spans::parse_span_id(&span.id.0),
                parent_id: parent_id.map_or(0, |id| spans::parse_span_id(&id.0)),
                role: if is_entry {
                    SpanRole::Entry
                } else {
                    SpanRole::Internal
                },
            },
            line: document.find_line(span.trace_id.get()),
        };
        selectors.read_record(&record, |key| find_tag(key), sink)?;
    }
    Ok(())
}
