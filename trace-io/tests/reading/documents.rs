//! XES and OTLP.

use crate::common::{assert_read_error, read_content, read_with_options};

fn format_xes_event(name: &str) -> String {
    format!(r#"<event><string key="concept:name" value="{name}"/></event>"#)
}

#[test]
fn xes_traces_with_same_name_are_not_merged() {
    let name = r#"<string key="concept:name" value="t"/>"#;
    let (a, b) = (format_xes_event("a"), format_xes_event("b"));
    let result = read_content(format!(
        "<log><trace>{name}{a}</trace><trace/><trace>{b}{name}</trace></log>"
    ));
    assert_eq!(result.format_traces(), ["a", "", "b"]);
    assert_eq!(result.get_ids(), ["t", "2", "t"]);
}

#[test]
fn xes_supports_comments_namespaces_and_quoting() {
    let result = read_content(
        "<?xml version='1.0'?><!-- <trace> --><x:log xmlns:x='u'>\n<x:trace><x:event>\n\
         <x:string value='a > \"b\"' key = 'concept:name'></x:string></x:event></x:trace></x:log>",
    );
    assert_eq!(result.format_traces(), ["a > \"b\""]);
    assert_eq!(result.traces[0].lines, [2]);
}

#[test]
fn xes_tags_may_span_buffer_boundaries() {
    for padding in (0..80).step_by(3) {
        let trace = format!("<trace><!-- é -->\n{}</trace>", format_xes_event("a&amp;b"));
        let result = read_content(format!(
            "<log {}>{}</log>",
            " ".repeat(padding),
            trace.repeat(1000)
        ));
        assert_eq!(result.format_traces(), vec!["a&b"; 1000]);
        assert_eq!(result.traces[999].lines, [1001]);
    }
}

#[test]
fn xes_options_select_attributes() {
    let log = r#"<log><trace><boolean key="ok" value="false"/>
        <event><string key="org:resource" value="ann"/></event></trace></log>"#;
    let result = read_with_options(r#"{"event":"org:resource","label":"ok"}"#, log);
    assert_eq!(
        (
            result.format_traces().remove(0),
            result.traces[0].label.to_bool()
        ),
        ("ann".into(), Some(false))
    );
    assert_read_error("{}", log, &["input:2:", "no `concept:name`", "--event"]);
}

#[test]
fn malformed_xes_is_rejected() {
    assert_read_error(
        "{}",
        "<log a=''>\n<trace></event></log>",
        &["input:2:", "</event>", "<trace>"],
    );
    assert_read_error(
        "{}",
        "<?xml version='1.0'?>\n<html/>",
        &["input:2:", "<html>"],
    );
    assert_read_error(
        "{}",
        "<log a=''><trace>\n<event><string key=\"",
        &["input:2:", "truncated"],
    );
    assert_read_error(
        "{}",
        format!("<log a=''>{}", "<list>".repeat(100_000)),
        &["nested deeper"],
    );
}

const SPANS: &str = r#"{"resourceSpans": [{
  "resource": {"attributes": [{"key": "service.name", "value": {"stringValue": "shop"}}]},
  "scopeSpans": [{"spans": [
    {"traceId": "5B8E", "name": "query", "startTimeUnixNano": "1544712660000000002"},
    {"traceId": "77aa", "name": "ping", "startTimeUnixNano": 1544712660000000000},
    {"traceId": "5b8e", "name": "GET /cart", "startTimeUnixNano": "1544712660000000001",
     "events": [{"name": "retry"}]}
]}]}]}
{"resourceSpans": [{"scopeSpans": [{"spans": [{"traceId": "77aa", "name": "pong"}]}]}]}"#;

#[test]
fn otlp_spans_are_grouped_by_trace_id_and_sorted_by_start_time() {
    let result = read_content(SPANS);
    assert_eq!(result.get_format(), "otlp");
    assert_eq!(result.format_traces(), ["GET /cart|query", "ping|pong"]);
    assert_eq!(
        [&result.traces[0].lines[..], &result.traces[1].lines],
        [[6, 4], [5, 9]]
    );
}

#[test]
fn otlp_options_select_attributes() {
    let result = read_with_options(r#"{"event":"service.name"}"#, SPANS);
    assert_eq!(result.format_traces(), ["shop|shop", "shop"]);
    assert_eq!(result.report.unmatched.count, 1);
}

#[test]
fn otlp_span_without_trace_id_is_rejected() {
    assert_read_error(
        "{}",
        SPANS.replace(r#""traceId": "5B8E","#, ""),
        &["input:4:", "traceId"],
    );
}
