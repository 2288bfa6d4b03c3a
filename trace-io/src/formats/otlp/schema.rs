//! The parts of OTLP JSON that are read.

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::formats::json::JsonString;

/// An export request of spans, as a collector writes one on each line.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SpanRequest<'a> {
    #[serde(borrow, rename = "resourceSpans")]
    pub(super) resources: Vec<ResourceRecords<'a>>,
}

#[derive(Deserialize)]
pub(super) struct ResourceRecords<'a> {
    #[serde(borrow)]
    pub(super) resource: Option<Resource<'a>>,
    #[serde(borrow, rename = "scopeSpans", alias = "scope_spans")]
    #[serde(
        alias = "instrumentationLibrarySpans",
        alias = "instrumentation_library_spans"
    )]
    #[serde(
        alias = "scopeLogs",
        alias = "scope_logs",
        alias = "instrumentationLibraryLogs"
    )]
    pub(super) scopes: Option<Vec<Scope<'a>>>,
}

#[derive(Deserialize)]
pub(super) struct Resource<'a> {
    #[serde(borrow)]
    pub(super) attributes: Option<&'a RawValue>,
}

#[derive(Deserialize)]
pub(super) struct Scope<'a> {
    #[serde(borrow)]
    pub(super) spans: Option<Vec<Span<'a>>>,
    #[serde(borrow, rename = "logRecords", alias = "log_records")]
    pub(super) logs: Option<Vec<&'a RawValue>>,
}

#[derive(Deserialize)]
pub(super) struct Span<'a> {
    #[serde(borrow, rename = "traceId", alias = "trace_id")]
    pub(super) trace_id: &'a RawValue,
    #[serde(borrow, rename = "spanId", alias = "span_id")]
    pub(super) id: Option<&'a RawValue>,
    #[serde(borrow, rename = "parentSpanId", alias = "parent_span_id")]
    pub(super) parent_id: Option<&'a RawValue>,
    #[serde(borrow)]
    pub(super) name: Option<JsonString<'a>>,
    #[serde(borrow)]
    pub(super) kind: Option<&'a RawValue>,
    #[serde(borrow, rename = "startTimeUnixNano", alias = "start_time_unix_nano")]
    pub(super) start: Option<&'a RawValue>,
    #[serde(borrow)]
    pub(super) attributes: Option<&'a RawValue>,
    #[serde(borrow)]
    pub(super) status: Option<Status<'a>>,
}

#[derive(Deserialize)]
pub(super) struct Status<'a> {
    #[serde(borrow)]
    pub(super) code: Option<&'a RawValue>,
}

#[derive(Deserialize)]
pub(super) struct LogRecord<'a> {
    #[serde(borrow, rename = "traceId", alias = "trace_id")]
    pub(super) trace_id: Option<&'a RawValue>,
    #[serde(borrow, rename = "timeUnixNano", alias = "time_unix_nano")]
    pub(super) time: Option<&'a RawValue>,
    #[serde(
        borrow,
        rename = "observedTimeUnixNano",
        alias = "observed_time_unix_nano"
    )]
    pub(super) observed_time: Option<&'a RawValue>,
    #[serde(borrow, rename = "severityNumber", alias = "severity_number")]
    pub(super) severity_number: Option<&'a RawValue>,
    #[serde(borrow, rename = "severityText", alias = "severity_text")]
    pub(super) severity_text: Option<&'a RawValue>,
    #[serde(borrow, rename = "eventName", alias = "event_name")]
    pub(super) event_name: Option<&'a RawValue>,
    #[serde(borrow)]
    pub(super) body: Option<&'a RawValue>,
    #[serde(borrow)]
    pub(super) attributes: Option<&'a RawValue>,
}

#[derive(Deserialize)]
pub(super) struct Attribute<'a> {
    #[serde(borrow)]
    pub(super) key: Option<JsonString<'a>>,
    /// At most one entry, such as `"stringValue": "cart"`.
    #[serde(borrow)]
    pub(super) value: Option<&'a RawValue>,
}
