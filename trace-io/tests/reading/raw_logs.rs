//! Raw logs and their templates.

use crate::common::{
    ReadResult, assert_read_error, get_fixture_path, parse_options, read_with_options,
    read_with_saved_options, try_read_sources,
};
use trace_io::{Reader, Source};

const PID_OPTIONS: &str = r#"{"trace_id": "\\[(\\d+)\\]"}"#;

fn format_syslog<S: AsRef<str>>(messages: impl IntoIterator<Item = S>) -> String {
    let line = |message: S| format!("Mar  5 10:00:00 gate app[1]: {}\n", message.as_ref());
    messages.into_iter().map(line).collect()
}

fn get_event_names(result: &ReadResult) -> Vec<&str> {
    result.traces[0]
        .events
        .iter()
        .map(|event| event.trim_start_matches("app: "))
        .collect()
}

fn mine_templates(pattern: &str, values: &str) -> Vec<String> {
    let messages = values.split(' ').map(|value| pattern.replace('_', value));
    read_with_options(PID_OPTIONS, format_syslog(messages))
        .report
        .reading
        .templates
}

#[test]
fn raw_log_requires_valid_trace_id_pattern() {
    for line in [
        "Mar  5 10:00:00 gate app: up",
        "2024-03-05T10:00:00Z up",
        "[2024-03-05 10:00:00,123] up",
        "10.0.0.1 - - [05/Mar/2024:10:00:00 +0000] \"GET /\"",
        "240305 100000 7 INFO up",
        "1711375500.25 up",
        "[   12.345678] usb: up",
        "I0305 10:00:00.123456 7 main.go:3] up",
    ] {
        assert_read_error("{}", line, &["input:1:", "--trace-id", "--format"]);
    }
    assert_read_error(
        r#"{"trace_id":"x(\\d)"}"#,
        format_syslog(["up"]),
        &["no line matches", "app[1]: up"],
    );
    assert_read_error(
        r#"{"trace_id":"("}"#,
        format_syslog(["up"]),
        &["--trace-id", "unclosed group"],
    );
}

#[test]
fn upload_log_yields_expected_templates() {
    let log = std::fs::read(get_fixture_path("uploads.log")).unwrap();
    let templates = read_with_options(PID_OPTIONS, log).report.reading.templates;
    let messages: Vec<_> = templates
        .iter()
        .map(|template| template.trim_start_matches("uploadd: "))
        .collect();
    let expected = [
        "Connection closed",
        "Upload aborted: quota exceeded",
        "Received chunk of <#>",
        "Upload started: <#>",
        "Upload stored in <#>",
        "Connection from <#> port <#>",
        "Login accepted for user <*>",
        "Logout by user <*>",
        "Wrong password for user <*>",
    ];
    assert_eq!(messages, expected);
}

#[test]
fn miner_replaces_parameters_with_wildcards() {
    for (pattern, values, template) in [
        (
            "Bad key for _ from 10.0.0.1",
            "ann bob cy dee",
            "Bad key for <*> from <#>",
        ),
        ("user _ logged in", "ann bob cy", "user <*> logged in"),
        ("denied user=_", "ann", "denied user=<*>"),
        ("link _ is down", "eth0 eth1 eth2", "link <#> is down"),
        (
            "took _",
            "3ms 0.2 0xdeadbeef mail.example.org a@b.c fe80::1",
            "took <#>",
        ),
        ("deleted _ blocks", "1 1,2 1,2,3", "deleted <#> blocks"),
        ("GET /orders/_/pay", "17 4711", "GET /orders/<#>/pay"),
        ("用户_登录", "17 4711", "用户<#>登录"),
    ] {
        assert_eq!(
            mine_templates(pattern, values),
            [format!("app: {template}")]
        );
    }
}

#[test]
fn miner_does_not_merge_different_events() {
    for (pattern, values) in [
        ("_ password for root", "Accepted Failed"),
        (
            "order 17 was _ just now",
            "created paid packed shipped delivered returned",
        ),
        ("user _ ok", "login logout update delete"),
        ("job 3 changed state from _ at 5", "red green amber blue"),
        (
            "handled a request with action=_",
            "browse search checkout wish",
        ),
        ("_", "E1 E2 E3 E4 db.open db.close"),
        ("GET _ 200", "/cart /pay /login /logout /search"),
    ] {
        assert_eq!(
            mine_templates(pattern, values).len(),
            values.split(' ').count(),
            "{pattern}"
        );
    }
}

#[test]
fn headers_are_dropped_except_severe_level_and_logger() {
    for (line, event) in [
        (
            "2024-03-05 10:00:00,1 INFO [pool-1-thread-2] a.b.Shop - [7] cart saved",
            "a.b.Shop: cart saved",
        ),
        (
            "2024-03-05 10:00:00 [ERROR] [7] cart saved",
            "ERROR cart saved",
        ),
        (
            "2024-03-05T10:00:00.000000+00:00 web2 shop[7]: cart saved",
            "shop: cart saved",
        ),
        (
            "2024-03-05 10:00:00 [7] \x1b[32mINFO\x1b[0m order.paid by card",
            "order.paid by card",
        ),
        ("2024-03-05 10:00:00 [7] [FAILED] backup", "[FAILED] backup"),
        (
            "[7] - [05/Mar/2024:10:00:00 +0000] \"GET /a HTTP/1.1\" 200 5 \"-\" \"curl\"",
            "\"GET /a <#>\" 200",
        ),
    ] {
        assert_eq!(
            read_with_options(PID_OPTIONS, line).format_traces(),
            [event]
        );
    }
}

#[test]
fn lines_match_saved_templates_or_become_novel_events() {
    let learned = read_with_options(
        PID_OPTIONS,
        format_syslog(["session opened for user ann", "connection 17"]),
    );
    let later = format_syslog([
        "session opened for user bob",
        "session closed for user bob",
        "connection refused",
    ]);
    let later = read_with_saved_options(
        &learned,
        later.replace("Mar  5", "Nov 23").replace("gate", "other"),
    );
    let expected = [
        "session opened for user <*>",
        "session closed for user bob",
        "connection refused",
    ];
    assert_eq!(get_event_names(&later), expected);
    assert_eq!(later.report.novel.count, 2);
    assert_eq!(later.report.reading, learned.report.reading);
}

#[test]
fn user_templates_take_priority_in_list_order() {
    let mut options = parse_options(PID_OPTIONS);
    options.templates = [
        "crash\tapp: status 500",
        "app: status <#>",
        "noise\tapp: debug <...>",
    ]
    .map(String::from)
    .into();
    let log = format_syslog(["status 500", "status 200", "debug a b c", "left over 1"]);
    let result = try_read_sources(
        Reader::new().with_options(options),
        [Source::bytes("log", log)],
    )
    .unwrap();
    assert_eq!(
        get_event_names(&result),
        ["crash", "status <#>", "noise", "left over <#>"]
    );
    assert_eq!(result.report.reading.templates.len(), 4);
}

#[test]
fn rotated_files_are_sorted_by_time_across_year_boundary() {
    let files = [
        Source::bytes("app.log", "Jan  1 00:00:02 gate app[1]: third\n"),
        Source::bytes(
            "app.log.1",
            "Dec 31 23:59:59 gate app[1]: first\nJan  1 00:00:01 gate app[1]: second\n",
        ),
    ];
    let result = try_read_sources(
        Reader::new().with_options(parse_options(PID_OPTIONS)),
        files,
    )
    .unwrap();
    assert_eq!(get_event_names(&result), ["first", "second", "third"]);
    assert!(
        result
            .format_warnings()
            .contains("1 trace continued in another file")
    );
}

#[test]
fn unmatched_lines_are_counted_and_escaped() {
    let result = read_with_options(
        PID_OPTIONS,
        format_syslog(["up"]) + &"stray \x07line\n".repeat(8),
    );
    assert_eq!(
        (
            result.report.unmatched.count,
            result.report.unmatched.first.len()
        ),
        (8, 5)
    );
    assert!(
        result
            .format_warnings()
            .contains("input:2: stray \\u{7}line")
    );
}
