//! XES classifiers, globals, encodings and placeholder times.

use trace_io::{Label, Reader, Reading, Source};

use crate::common::{assert_read_error, read_content, read_with_options, try_read_sources};

fn format_element(tag: &str, attributes: &[(&str, &str)]) -> String {
    let attributes = attributes
        .iter()
        .map(|(key, value)| format!(r#"<string key="{key}" value="{value}"/>"#));
    format!("<{tag}>{}</{tag}>", attributes.collect::<String>())
}

fn format_log(header: &str, events: &[&[(&str, &str)]]) -> String {
    let events: String = events
        .iter()
        .map(|event| format_element("event", event))
        .collect();
    format!("<log>{header}<trace>{events}</trace></log>")
}

fn read_as_version_1(content: &str) -> Vec<String> {
    let reader = Reader::new().with_saved_options(Reading::default());
    try_read_sources(reader, [Source::bytes("later", content)])
        .unwrap()
        .format_traces()
}

#[test]
fn classifier_names_events_without_concept_name() {
    let globals = format_element(
        "global",
        &[("concept:name", "__INVALID__"), ("Work Step", "")],
    );
    for keys in ["'Work Step' Role", "Work Step Role lifecycle:transition"] {
        let header = format!(r#"{globals}<classifier name="Task" keys="{keys}"/>"#);
        let log = format_log(&header, &[&[("Work Step", "pay"), ("Role", "clerk")]]);
        assert_eq!(read_content(log.clone()).format_traces(), ["pay+clerk"]);
        assert_eq!(read_as_version_1(&log), ["__INVALID__"]);
    }
}

#[test]
fn event_option_takes_classifiers_patterns_and_several_values() {
    let log = format_log(
        r#"<classifier name="Who" keys="org:resource"/>"#,
        &[&[("concept:name", "A_pay"), ("org:resource", "ann")]],
    );
    for (event, expected) in [
        ("[]", "A_pay"),
        (r#""Who""#, "ann"),
        (r#"["concept:name~_(.*)", "org:resource"]"#, "pay+ann"),
    ] {
        let options = format!(r#"{{"event": {event}}}"#);
        assert_eq!(
            read_with_options(&options, log.clone()).format_traces(),
            [expected]
        );
    }
    assert_read_error(
        r#"{"event": ["concept:name", "role"]}"#,
        log,
        &["no event has `role`"],
    );
}

#[test]
fn globals_supply_missing_values() {
    let header = format_element("global", &[("lifecycle:transition", "complete")])
        + r#"<global scope="trace"><boolean key="ok" value="false"/></global>"#;
    let name = ("concept:name", "a");
    let log = format_log(
        &header,
        &[&[name, ("lifecycle:transition", "start")], &[name]],
    );
    let read = read_with_options(r#"{"label": "ok"}"#, log.clone());
    assert_eq!(read.format_traces(), ["a+start|a+complete"]);
    assert_eq!(read.traces[0].label, Label::Negative);
    assert_eq!(read_as_version_1(&log), ["a|a"]);
}

#[test]
fn placeholder_times_keep_document_order() {
    for time in [
        "?",
        "1970-01-01T00:00:00.000+01:00",
        "1970-01-01T01:00:00+01:00",
    ] {
        let first = [
            ("concept:name", "a"),
            ("time:timestamp", "2024-03-05T10:00:00Z"),
        ];
        let log = format_log(
            "",
            &[&first, &[("concept:name", "b"), ("time:timestamp", time)]],
        );
        assert_eq!(read_content(log).format_traces(), ["a|b"], "{time}");
    }
}

#[test]
fn declared_encoding_is_used() {
    let log = format_log("", &[&[("concept:name", "café")]]);
    let declare = |encoding| format!("<?xml version='1.0' encoding='{encoding}'?>{log}");
    let latin_1: Vec<u8> = declare("ISO-8859-1")
        .chars()
        .map(|character| character as u8)
        .collect();
    assert_eq!(read_content(latin_1).format_traces(), ["café"]);
    assert_eq!(read_content(declare("utf-16")).format_traces(), ["café"]);
    assert_eq!(read_as_version_1(&declare("ISO-8859-1")), ["café"]);
}
