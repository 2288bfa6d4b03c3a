//! Spans and log records in OTLP and Jaeger JSON.

use serde_json::{Value, json};
use trace_io::{Reader, Source};

use crate::common::{
    parse_options, read_content, read_with_options, read_with_saved_options, try_read_sources,
};

const TRACE_ID: &str = "5b8efff798038103d269b633813fc60c";

/// A span of [`TRACE_ID`]. A `parent_id` of 0 makes it the root.
pub(crate) fn create_span(name: &str, id: u64, parent_id: u64, start: u64) -> Value {
    let mut span = json!({
        "traceId": TRACE_ID, "spanId": format!("{id:016x}"), "name": name,
        "startTimeUnixNano": start.to_string(),
    });
    if parent_id != 0 {
        span["parentSpanId"] = format!("{parent_id:016x}").into();
    }
    span
}

fn create_resource(service: &str, spans: &[Value]) -> Value {
    let attribute = json!({"key": "service.name", "value": {"stringValue": service}});
    json!({"resource": {"attributes": [attribute]}, "scopeSpans": [{"spans": spans}]})
}

pub(crate) fn format_request(service: &str, spans: &[Value]) -> String {
    format!(
        "{}\n",
        json!({"resourceSpans": [create_resource(service, spans)]})
    )
}

/// A child with an error status in the service `pay`, then its parent with the same start time.
fn format_two_services() -> String {
    let mut child = create_span("POST", 2, 1, 10);
    child["status"] = json!({"code": 2});
    format_request("pay", &[child]) + &format_request("web", &[create_span("GET", 1, 0, 10)])
}

#[test]
fn names_include_service_and_error_status() {
    let learned = read_content(format_two_services());
    assert_eq!(learned.format_traces(), ["web+GET|pay+POST+error"]);
    let one_service = format_request("web", &[create_span("GET", 1, 0, 10)]);
    assert_eq!(
        read_with_saved_options(&learned, one_service).format_traces(),
        ["web+GET"]
    );
    let named_code = format_two_services().replace(":2}", r#":"STATUS_CODE_ERROR"}"#);
    assert_eq!(
        read_content(named_code).format_traces(),
        learned.format_traces()
    );
}

#[test]
fn service_absent_from_training_is_named() {
    let learned = read_content(format_request("web", &[create_span("GET", 1, 0, 10)]));
    assert_eq!(learned.format_traces(), ["GET"]);
    assert_eq!(
        read_with_saved_options(&learned, format_two_services()).format_traces(),
        ["GET|pay+POST+error"]
    );
}

#[test]
fn version_1_model_keeps_names_and_order() {
    let source = Source::bytes("input", format_two_services().repeat(2));
    let read = try_read_sources(
        Reader::new().with_saved_options(parse_options("{}")),
        [source],
    )
    .unwrap();
    assert_eq!(read.format_traces(), ["POST|GET|POST|GET"]);
}

#[test]
fn tied_spans_are_in_preorder_across_files_without_duplicates() {
    let children = [("a1", 4, 2), ("a", 2, 1), ("b", 3, 1), ("a", 2, 1)];
    let children = children.map(|(name, id, parent_id)| create_span(name, id, parent_id, 10));
    let sources = [
        Source::bytes("first", format_request("s", &children)),
        Source::bytes(
            "second",
            format_request("s", &[create_span("root", 1, 0, 10)]),
        ),
    ];
    assert_eq!(
        try_read_sources(Reader::new(), sources)
            .unwrap()
            .format_traces(),
        ["root|a|a1|b"]
    );
}

#[test]
fn cyclic_parent_ids_lose_no_span() {
    let spans = [("a", 1, 2), ("b", 2, 1), ("c", 3, 3)];
    let spans = spans.map(|(name, id, parent_id)| create_span(name, id, parent_id, 10));
    assert_eq!(
        read_content(format_request("s", &spans)).format_traces(),
        ["a|b|c"]
    );
}

#[test]
fn base64_ids_equal_hexadecimal_ids() {
    for trace_id in ["W47/95gDgQPSabYzgT/GDA==", "W47_95gDgQPSabYzgT_GDA"] {
        let mut child = create_span("child", 2, 1, 10);
        child["traceId"] = trace_id.into();
        child["parentSpanId"] = "AAAAAAAAAAE=".into();
        let read = read_content(format_request("s", &[child, create_span("root", 1, 0, 10)]));
        assert_eq!(read.format_traces(), ["root|child"]);
        assert_eq!(read.get_ids(), [TRACE_ID]);
    }
}

#[test]
fn selectors_skip_empty_attributes() {
    let mut span = create_span("GET", 1, 0, 10);
    span["attributes"] = json!([
        {"key": "absent"}, {"key": "empty", "value": {}},
        {"key": "url", "value": {"stringValue": "/cart/7/pay"}},
    ]);
    let selectors = r#"{"trace_id": "url~\\d+", "event": ["name", "url~(\\w+)$"]}"#;
    let read = read_with_options(selectors, format_request("s", &[span]));
    assert_eq!(read.format_traces(), ["GET+pay"]);
    assert_eq!(read.get_ids(), ["7"]);
}

#[test]
fn resources_are_found_in_wrappers() {
    let resource = create_resource("s", &[create_span("GET", 1, 0, 10)]);
    for document in [
        json!(resource),
        json!([resource]),
        json!({"result": {"resourceSpans": [resource]}}),
        json!({"count": 1, "traces": [{"batches": [resource]}]}),
    ] {
        assert_eq!(
            read_content(format!("{document:#}")).format_traces(),
            ["GET"]
        );
    }
}

#[test]
fn nul_padding_is_skipped() {
    let padding = "\0".repeat(100_000);
    let text = format_two_services().replace('\n', &format!("\n{padding}"));
    let read = read_content(padding + &text);
    assert_eq!(read.format_traces(), ["web+GET|pay+POST+error"]);
    assert_eq!(read.traces[0].lines, [2, 1]);
}

#[test]
fn length_prefixed_zstd_records_are_lines() {
    let mut bytes = Vec::new();
    for record in format_two_services().lines() {
        let level = ruzstd::encoding::CompressionLevel::Fastest;
        let frame = ruzstd::encoding::compress_to_vec(record.as_bytes(), level);
        bytes.extend((frame.len() as u32).to_be_bytes());
        bytes.extend(frame);
    }
    let read = read_content(bytes);
    assert_eq!(read.format_traces(), ["web+GET|pay+POST+error"]);
    assert_eq!(read.traces[0].lines, [2, 1]);
}

#[test]
fn log_bodies_are_mined_with_their_level() {
    let records = json!([
        {"traceId": TRACE_ID, "timeUnixNano": "0", "observedTimeUnixNano": "20",
         "severityNumber": 17, "body": {"stringValue": "declined"}},
        {"traceId": TRACE_ID, "timeUnixNano": "10", "body": {"stringValue": "opened cart 81723"}},
        {"timeUnixNano": "5", "body": {"stringValue": "started"}},
    ]);
    let read = read_content(
        json!({"resourceLogs": [{"scopeLogs": [{"logRecords": records}]}]}).to_string(),
    );
    assert_eq!(
        read.format_traces(),
        ["opened cart <#>|declined level=error"]
    );
    assert_eq!(read.report.unmatched.count, 1);
}

#[test]
fn jaeger_spans_are_named_and_ordered_like_otlp_spans() {
    let trace = json!({
        "traceID": "a1",
        "spans": [
            {"traceID": "a1", "spanID": "2", "operationName": "POST", "startTime": 10,
             "references": [{"refType": "CHILD_OF", "traceID": "a1", "spanID": "1"}],
             "tags": [{"key": "error", "type": "bool", "value": true}], "processID": "p2"},
            {"traceID": "a1", "spanID": "1", "operationName": "GET", "startTime": 10,
             "references": null, "processID": "p1"},
        ],
        "processes": {"p1": {"serviceName": "web"}, "p2": {"serviceName": "pay", "tags": []}},
    });
    for document in [json!({"data": [trace], "errors": null}), trace] {
        let read = read_content(format!("{document:#}"));
        assert_eq!(read.get_format(), "jaeger");
        assert_eq!(read.format_traces(), ["web+GET|pay+POST+error"]);
    }
}

#[test]
fn request_lines_keep_their_numbers_across_batches_and_other_documents() {
    const LINE_COUNT: u64 = 1500;
    let padding = " ".repeat(1000);
    let format_line = |line: u64| {
        let extra_key = if line == 1400 { r#","note":1"# } else { "" };
        let span = format!(r#"{{"traceId":"ab","name":"poll","startTimeUnixNano":"{line}"}}"#);
        format!(
            r#"{{"resourceSpans":[{{"scopeSpans":[{{"spans":[{span}]}}]}}]{extra_key}{padding}}}"#
        ) + "\n"
    };
    let result = crate::common::read_content((1..=LINE_COUNT).map(format_line).collect::<String>());
    assert_eq!(result.traces[0].lines, Vec::from_iter(1..=LINE_COUNT));
}
