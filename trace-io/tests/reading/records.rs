//! Selectors, message fields and wrappers in JSON and CSV records.

use crate::common::{
    ReadResult, assert_read_error, parse_options, read_content, read_with_options,
    read_with_saved_options, try_read_sources,
};
use trace_io::{Reader, Source};

/// Reads `content` with the reading options of a model of format version 1.
fn read_with_version_1_model(saved: &str, content: &str) -> ReadResult {
    try_read_sources(
        Reader::new().with_saved_options(parse_options(saved)),
        [Source::bytes("later", content)],
    )
    .unwrap()
}

#[test]
fn event_parts_are_joined_in_the_given_order() {
    let selectors = r#"{"event": ["verb", "url~^/(\\w+)/\\d+/(\\w+)", "code"]}"#;
    let table = "case,code,url,verb\n1,200,/cart/7/add,PUT\n1,,/,GET\n";
    let objects = r#"{"case": 1, "code": 200, "url": "/cart/7/add", "verb": "PUT"}
                     {"case": 1, "verb": "GET"}"#;
    let learned = read_with_options(selectors, table);
    assert_eq!(learned.format_traces(), ["PUT+cart+add+200|GET"]);
    assert_eq!(
        read_with_options(selectors, objects).format_traces(),
        learned.format_traces()
    );
    assert_eq!(
        read_with_saved_options(&learned, objects).format_traces(),
        learned.format_traces()
    );
    for content in [table, objects] {
        assert_read_error(
            r#"{"event": ["verb", "cdoe"]}"#,
            content,
            &["--event", "`code`"],
        );
    }
}

#[test]
fn row_belongs_to_each_distinct_id_in_its_cell() {
    let table = "text,step\ncopy b1 to b2 from b1,copy\nseal b2,seal\nidle,idle\n";
    let read = read_with_options(r#"{"trace_id": "text~b\\d+", "event": "step"}"#, table);
    assert_eq!(read.get_ids(), ["b1", "b2"]);
    assert_eq!(read.format_traces(), ["copy", "copy|seal"]);
    assert_eq!(read.report.unmatched.count, 1);
}

#[test]
fn column_names_may_contain_a_tilde() {
    let table = "a,a~(b,c~d\nx,k1,open 1\n";
    let read = read_with_options(r#"{"trace_id": "a~(b", "event": "c~d~^\\w+"}"#, table);
    assert_eq!(
        (read.get_ids(), read.format_traces()),
        (vec!["k1"], vec!["open".to_owned()])
    );
    assert_read_error(
        r#"{"trace_id": "a~(", "event": "c~d"}"#,
        table,
        &["--trace-id", "regular expression"],
    );
}

#[test]
fn messages_are_mined_and_activities_stay_literal() {
    let messages = "request_id,message\nr1,listening on port 4000\nr2,listening on port 4001\n";
    assert_eq!(
        read_content(messages).format_traces(),
        ["listening on port <#>"; 2]
    );
    let activities = "case,activity,message,level,status\n1,step 1,took 5 ms,error,500\n";
    assert_eq!(read_content(activities).format_traces(), ["step 1"]);
}

#[test]
fn failed_outcomes_change_the_event() {
    for (success, failure) in [
        (r#""level": 30"#, r#""level": 50"#),
        (r#""log": {"level": "INFO"}"#, r#""log": {"level": "WARN"}"#),
        (r#""PRIORITY": "6""#, r#""PRIORITY": "3""#),
        (r#""status": 200"#, r#""status": 500"#),
        (
            r#""res": {"statusCode": 200}"#,
            r#""res": {"statusCode": 503}"#,
        ),
        (r#""exit_code": 0"#, r#""exit_code": 137"#),
        (r#""error": null"#, r#""error": "connection refused""#),
    ] {
        let create_line = |id: u32, outcome: &str| {
            format!("{{\"req_id\": \"r{id}\", \"msg\": \"done in {id} ms\", {outcome}}}\n")
        };
        let learned = read_content(
            (0..40)
                .map(|id| create_line(id, success))
                .collect::<String>(),
        );
        let expected = &learned.format_traces()[..1];
        assert_eq!(
            read_with_saved_options(&learned, create_line(77, success)).format_traces(),
            expected
        );
        assert_ne!(
            read_with_saved_options(&learned, create_line(77, failure)).format_traces(),
            expected,
            "{failure}"
        );
    }
}

#[test]
fn record_without_an_activity_is_named_by_its_message() {
    let (message, activity) = (
        r#"{"case": 1, "msg": "retrying"}"#,
        r#"{"case": 1, "msg": "x", "action": "pay"}"#,
    );
    assert_eq!(
        read_content(format!("{message}\n{activity}")).format_traces(),
        ["retrying|pay"]
    );
    assert_eq!(
        read_content(format!("{activity}\n{message}")).format_traces(),
        ["pay|retrying"]
    );
}

const JOURNAL: &str = r#"{"__REALTIME_TIMESTAMP": "1712000000000900", "_PID": "7", "MESSAGE": "sent 5 bytes"}
{"__REALTIME_TIMESTAMP": "1712000000000100", "_PID": "7", "MESSAGE": [27,91,51,50,109,117,112,27,91,48,109]}"#;

#[test]
fn journald_byte_arrays_are_decoded() {
    for selectors in [
        r#"{"trace_id": "_PID"}"#,
        r#"{"trace_id": "_PID", "event": "MESSAGE"}"#,
    ] {
        assert_eq!(
            read_with_options(selectors, JOURNAL).format_traces(),
            ["up|sent <#> bytes"]
        );
    }
}

#[test]
fn docker_lines_are_unwrapped() {
    let plain = r#"{"log": "job 17 opened\n", "stream": "stdout", "time": "2024-03-05T10:00:00Z"}
                   {"log": "job 18 opened\n", "stream": "stdout", "time": "2024-03-05T10:00:01Z"}"#;
    for selectors in [
        r#"{"trace_id": "log~job (\\d+)"}"#,
        r#"{"trace_id": "job (\\d+)"}"#,
    ] {
        assert_eq!(
            read_with_options(selectors, plain).format_traces(),
            ["job <#> opened"; 2]
        );
    }
    let nested = r#"{"log": "starting\n", "stream": "stdout"}
        {"log": "{\"level\":\"error\",\"request_id\":\"r1\",\"msg\":\"disk full\"}\n", "stream": "stdout"}"#;
    let direct = read_content(r#"{"level": "error", "request_id": "r1", "msg": "disk full"}"#);
    for selectors in ["{}", r#"{"trace_id": "request_id", "event": "log"}"#] {
        assert_eq!(
            read_with_options(selectors, nested).format_traces(),
            direct.format_traces()
        );
    }
}

#[test]
fn version_1_models_keep_literal_names() {
    let saved = r#"{"format": "jsonl", "trace_id": "_PID", "event": "MESSAGE"}"#;
    assert_eq!(
        read_with_version_1_model(saved, JOURNAL).format_traces(),
        ["sent 5 bytes|[27,91,51,50,109,117,112,27,91,48,109]"]
    );
    let saved = r#"{"format": "csv", "event": "msg"}"#;
    let table = "case,msg,level\n1,port 4000,error\n";
    assert_eq!(
        read_with_version_1_model(saved, table).format_traces(),
        ["port 4000"]
    );
    let table = "case,activity,status\n1,a,start\n1,['b'],complete\n";
    assert_eq!(
        read_with_version_1_model("{}", table).format_traces(),
        ["a|['b']"]
    );
}

#[test]
fn wrapped_lists_are_read_with_their_lines() {
    let elasticsearch = r#"{"took": 3, "hits": {"total": {"value": 2}, "hits": [
        {"_id": "b", "_source": {"@timestamp": "2024-03-05T10:00:09Z", "trace": {"id": "t"}, "message": "closed"}},
        {"_id": "a", "_source": {"@timestamp": "2024-03-05T10:00:01Z", "trace": {"id": "t"}, "message": "opened"}}]}}"#;
    assert_eq!(
        read_content(elasticsearch).format_traces(),
        ["opened|closed"]
    );
    assert_eq!(read_content(elasticsearch).traces[0].lines, [3, 2]);
    let cases = r#"{"case": 1, "events": [{"activity": "a"}, {"activity": "b"}]}
                   {"case": 2, "events": [{"activity": "c"}]}"#;
    assert_eq!(read_content(cases).format_traces(), ["a|b", "c"]);
    assert_eq!(
        read_content(r#"{"traces": [{"events": ["a"]}, {"events": ["b"]}]}"#).format_traces(),
        ["a", "b"]
    );
    assert_read_error(
        "{}",
        r#"{"rows": [{"who": 1, "what": "a"}]}"#,
        &["`who`, `what`"],
    );
}

#[test]
fn powershell_exports_are_read() {
    let selectors = r#"{"trace_id": "ProcessId"}"#;
    let table = "#TYPE System.Diagnostics.Eventing.Reader.EventLogRecord\r\n\
        \"Message\",\"Task\",\"ProcessId\",\"TimeCreated\",\"LevelDisplayName\"\r\n\
        \"Service stopped\",\"0\",\"4\",\"3/14/2024 1:00:00 PM\",\"Information\"\r\n\
        \"Service started\",\"0\",\"4\",\"3/14/2024 9:00:00 AM\",\"Information\"\r\n";
    assert_eq!(
        read_with_options(selectors, table).format_traces(),
        ["Service started|Service stopped"]
    );
    let objects = r#"{"value": [
        {"Case": 1, "Action": "b", "Time": {"value": "2024-03-05T10:00:09Z", "DisplayHint": 2}},
        {"Case": 1, "Action": "a", "Time": {"value": "2024-03-05T10:00:01Z", "DisplayHint": 2}}], "Count": 2}"#;
    assert_eq!(read_content(objects).format_traces(), ["a|b"]);
}

#[test]
fn table_cells_may_hold_json_messages() {
    let table = r#"@timestamp,@message
2024-03-05 10:00:09,"{""request_id"": ""r1"", ""msg"": ""closed""}"
2024-03-05 10:00:01,"{""request_id"": ""r1"", ""msg"": ""opened""}"
"#;
    assert_eq!(
        read_with_options(r#"{"format": "csv"}"#, table).format_traces(),
        ["opened|closed"]
    );
}

#[test]
fn top_level_fields_are_preferred_to_nested_ones() {
    let read =
        read_content(r#"{"session": "s", "msg": "saved", "context": {"case": 1, "action": "x"}}"#);
    assert_eq!(
        (read.get_ids(), read.format_traces()),
        (vec!["s"], vec!["saved".to_owned()])
    );
}

#[test]
fn serilog_compact_keys_are_recognised() {
    let compact = r#"{"@t": "2024-03-05T10:00:09Z", "@m": "lost", "@l": "Error", "RequestId": 1}
                     {"@t": "2024-03-05T10:00:01Z", "@m": "sent", "RequestId": 1}"#;
    assert_eq!(
        read_content(compact).format_traces(),
        ["sent|lost level=error"]
    );
}

#[test]
fn message_is_mined_between_literal_parts() {
    let table = "case,level,msg,status\n1,info,took 5 ms,200\n2,info,took 7 ms,500\n";
    let learned = read_with_options(r#"{"event": ["level", "msg", "status"]}"#, table);
    assert_eq!(
        learned.format_traces(),
        ["info+took <#>+200", "info+took <#>+500"]
    );
    assert_eq!(
        read_with_saved_options(&learned, table).format_traces(),
        learned.format_traces()
    );
}
