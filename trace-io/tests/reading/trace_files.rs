//! Tests of reading and writing formats with one trace per line.

use crate::common::{assert_read_error, read_content, read_with_options};
use trace_io::{Label, Reader, Source};

#[test]
fn abbadingo_detection_requires_more_than_header() {
    assert_eq!(
        read_content("2 2\n1 2 a b\n0 0\n").get_format(),
        "abbadingo"
    );
    assert_eq!(read_content("5 22\n").format_traces(), ["5|22"]);
    assert_eq!(
        read_content("5 22\n5 22 5\n22 5 5 11\n").get_format(),
        "lines"
    );
}

#[test]
fn abbadingo_detection_handles_trace_longer_than_head() {
    let result = read_content(format!("1 1\n1 100000{}\n", " a".repeat(100_000)));
    assert_eq!(
        (result.get_format(), result.report.event_count),
        ("abbadingo", 100_000)
    );
}

#[test]
fn stamina_dialect_has_sign_labels_and_no_header() {
    let result = read_content("+ 0 1\n- 1\n? 0\n+\n");
    assert_eq!(result.format_traces(), ["0|1", "1", "0", ""]);
    let labels: Vec<_> = result
        .traces
        .iter()
        .map(|trace| trace.label.to_bool())
        .collect();
    assert_eq!(labels, [Some(true), Some(false), None, Some(true)]);
}

#[test]
fn abbadingo_header_is_validated_against_content() {
    assert!(
        read_content("1 2\n1 1 a\n0 1 b\n")
            .format_warnings()
            .contains("declares 1 trace and the file has 2")
    );
    assert_read_error(
        "{}",
        "1000000000 1000000000\n1 1 a\n",
        &["input:1:", "truncated"],
    );
    assert_read_error(
        "{}",
        "2 2\n1 1 a\n2 1 b\n",
        &["input:3:", "`2` is not a valid label"],
    );
    assert_read_error(
        r#"{"format":"abbadingo"}"#,
        "1 1 a\n",
        &["input:1:", "starts with the numbers"],
    );
}

#[test]
fn lines_format_splits_at_any_white_space() {
    let result = read_content("a\tb  c \n\n \nSYN(V,V,0) größe\u{1}x a-rather-long-event-name");
    assert_eq!(
        result.format_traces(),
        ["a|b|c", "SYN(V,V,0)|größe\u{1}x|a-rather-long-event-name"]
    );
    assert_eq!(result.traces[1].lines[0], 4);
}

#[test]
fn lines_with_commas_are_rejected_without_explicit_format() {
    assert_read_error("{}", "open,pay\nopen,cancel\n", &["commas", "--format"]);
    assert_eq!(
        read_with_options(r#"{"format":"lines"}"#, "a,b\n").format_traces(),
        ["a,b"]
    );
}

#[test]
fn json_traces_have_optional_ids_labels_and_counts() {
    let result = read_content(
        r#"{"id": 7, "label": null, "events": ["a \"b\"", 7, 7.0, "\u00e9"], "count": 3}
           {"events": []}
           {"label": false, "events": ["a"]}"#,
    );
    assert_eq!(result.format_traces(), ["a \"b\"|7|7.0|é", "", "a"]);
    assert_eq!(result.get_ids(), ["7"]);
    let labels_and_counts: Vec<_> = result
        .traces
        .iter()
        .map(|trace| (trace.label, trace.count))
        .collect();
    assert_eq!(
        labels_and_counts,
        [
            (Label::Unknown, 3),
            (Label::Positive, 1),
            (Label::Negative, 1)
        ]
    );
    assert_eq!(
        (result.report.trace_count, result.report.event_count),
        (5, 13)
    );
}

#[test]
fn json_traces_are_read_from_indented_array() {
    let result =
        read_content("[\n {\n  \"events\": [\n   \"a\"\n  ]\n },\n {\"events\": [\"b\"]}\n]\n");
    assert_eq!(result.format_traces(), ["a", "b"]);
    assert_eq!(result.traces[1].lines, [7]);
    assert_read_error("{}", "[{\"events\": []},\n", &["input:1:", "truncated"]);
}

#[test]
fn json_traces_have_outputs_for_mealy_and_moore() {
    assert_eq!(
        read_content(r#"{"inputs": ["a"], "outputs": ["x", "y"]}"#).traces[0].outputs,
        ["x", "y"]
    );
    assert_read_error(
        "{}",
        r#"{"inputs": ["a"], "outputs": []}"#,
        &["1 input", "0 outputs"],
    );
    assert_read_error(
        "{}",
        r#"{"inputs": ["a"], "output": ["x"]}"#,
        &["`inputs`, `output`"],
    );
}

#[test]
fn malformed_json_error_reports_line() {
    let valid_line = "{\"events\": [\"a\"]}\n";
    for (invalid_line, cause) in [
        ("{\"events\": [\"a\"", "truncated"),
        ("{\"events\": [a]}\n", "invalid"),
        ("{\"events\": [null]}", "strings or numbers"),
        ("{\"events\": [], \"label\": 2}", "not a valid label"),
        ("{\"events\": [], \"count\": 0}", "not a valid count"),
        ("{\"event\": \"a\"}", "no list of `events`"),
        ("garbage\n", "expected a JSON object"),
    ] {
        assert_read_error(
            "{}",
            format!("{valid_line}{invalid_line}"),
            &["input:2:", cause],
        );
    }
    assert_read_error(r#"{"label":"ok"}"#, valid_line, &["--label", "`events`"]);
}

#[test]
fn written_traces_round_trip() {
    let original = "{\"id\": \"k\\\"1\", \"label\": true, \"events\": [\"é\", \"a\\\\b\"]}\n\
                    {\"label\": null, \"count\": 2, \"events\": []}\n";
    let (mut json, mut names) = (Vec::new(), trace_io::Names::default());
    let source = || [Source::bytes("input", original)];
    let write = |trace: trace_io::Trace<'_>, names: &_| {
        trace_io::write_json_line(&mut json, trace, names).unwrap();
        std::ops::ControlFlow::Continue(())
    };
    Reader::new()
        .for_each_trace(source(), &mut names, write)
        .unwrap();
    assert_eq!(String::from_utf8(json).unwrap(), original);

    let (sample, _) = Reader::new().sample(source()).unwrap();
    let mut abbadingo = Vec::new();
    trace_io::write_abbadingo(&mut abbadingo, sample.traces(), &sample.names).unwrap();
    assert_eq!(
        String::from_utf8(abbadingo).unwrap(),
        "3 2\n1 2 é a\\b\n-1 0\n-1 0\n"
    );
}

#[test]
fn write_abbadingo_rejects_names_with_white_space() {
    let (sample, _) = Reader::new()
        .sample([Source::bytes("input", "case,event\n1,log in")])
        .unwrap();
    let error = trace_io::write_abbadingo(&mut Vec::new(), sample.traces(), &sample.names);
    assert!(error.unwrap_err().to_string().contains("`log in`"));
}

#[test]
fn cr_line_endings_and_no_break_spaces_are_separators() {
    for text in [
        "a b\rc\rd\re\n",
        "a b\r\r\nc\r\r\nd\r\ne",
        "a\u{a0}b\nc\nd\ne",
    ] {
        assert_eq!(
            read_content(text).format_traces(),
            ["a|b", "c", "d", "e"],
            "{text:?}"
        );
    }
}

#[test]
fn confusable_names_stay_distinct_and_cause_warning() {
    for line in ["open Open", "café cafe\u{301}", "open open."] {
        let result = read_content(line);
        assert_eq!(result.format_traces(), [line.replace(' ', "|")]);
        assert!(
            result.format_warnings().contains("are different events"),
            "{line}"
        );
    }
    assert_eq!(read_content("a A").format_warnings(), "");
}
