//! Outcomes and secrets in the event names of raw logs.

use serde_json::Value;
use trace_io::{Reader, Source};

use crate::common::{
    ReadResult, get_fixture_path, parse_options, read_with_options, read_with_saved_options,
    try_read_sources,
};

const BY_REQUEST: &str = r#"{"trace_id": "req=(\\d+)"}"#;
const TRACE_COUNT: usize = 30;

/// Substitutes `value` for `@` and `trace_index` for `~`, and appends the trace id.
fn format_line(pattern: &str, value: &str, trace_index: usize) -> String {
    let line = pattern.replace('@', value);
    let line = line.replace('~', &(100 + 7 * trace_index).to_string());
    format!("{line} req={trace_index}\n")
}

fn read_training_log(pattern: &str, values: &[&str], trace_count: usize) -> ReadResult {
    let lines =
        (0..trace_count).map(|index| format_line(pattern, values[index % values.len()], index));
    read_with_options(BY_REQUEST, lines.collect::<String>())
}

fn is_known_event(learned: &ReadResult, pattern: &str, value: &str) -> bool {
    let later = read_with_saved_options(learned, format_line(pattern, value, 99));
    learned.format_traces().contains(&later.format_traces()[0])
}

#[test]
fn new_outcome_is_a_new_event() {
    for (pattern, success, failure) in [
        (
            r#"10.0.0.1 - - [05/Mar/2024:10:00:00 +0000] "GET /a HTTP/1.1" @ ~ "-" "curl""#,
            "200",
            "502",
        ),
        (
            "[GIN] 2024/03/05 - 10:00:00 | @ | ~µs | 10.0.0.1 | GET \"/a\"",
            "200",
            "500",
        ),
        ("2024-03-05 10:00:00 10.0.0.1 @ GET /a ~ms", "200", "500"),
        ("GET /orders/~ @ 1.~ ms - ~", "200", "500"),
        (
            "INFO: 10.0.0.1:~ - \"POST /a HTTP/1.1\" @",
            "201 Created",
            "500 Internal Server Error",
        ),
        (
            "2024-03-05 10:00:00 INFO [status=@ took=~] request done",
            "200",
            "500",
        ),
        (
            "level=info msg=\"request done\" http_status=@ duration=~ms",
            "204",
            "503",
        ),
        (
            "2024-03-05T10:00:00Z\tINFO\tapi/a.go:42\tdone\t{\"statusCode\": @, \"size\": ~}",
            "200",
            "500",
        ),
        ("job ~ exited with code @", "0", "-1073741819"),
        ("exited, status=@", "0/SUCCESS", "1/FAILURE"),
        ("reply status @ bytes ~", "200", "500"),
        ("2024-03-05 10:00:00 com.shop.@ INFO done", "db", "ui"),
        ("wrote ~ bytes errno=@", "0", "28"),
        ("call ended with hresult @", "0x00000000", "0x80070005"),
        ("batch done: ~ passed, @ failed", "0", "3"),
        ("batch done error_count=@", "0", "3"),
        ("Antwort @ erhalten", "0", "7"),
        (
            "[2024-03-05T10:00:00Z @ app::db] sync done",
            "INFO",
            "ERROR",
        ),
        (
            "[2024-03-05T10:00:00Z INFO app::@] sync done",
            "db",
            "cache",
        ),
        ("[10:00:00 @] sync done", "INF", "WRN"),
        (
            "[2024-03-05 10:00:00,123: @/MainProcess] sync done",
            "INFO",
            "ERROR",
        ),
        ("@0305 10:00:00.000000    ~ sync.go:40] sync done", "I", "E"),
        (
            "Mar  5 10:00:00 node kubelet[~]: @0305 10:00:00.000000 7 a.go:4] sync done",
            "I",
            "W",
        ),
        (
            "2024-03-05 10:00:00.123 INFO ~ --- [nio-8080-exec-1] c.s.@ : done",
            "Auth",
            "Pay",
        ),
        (
            "2024-03-05 10:00:00,123 INFO [main] com.shop.v2.@ - done",
            "Auth",
            "Pay",
        ),
        (
            "2024-03-05 10:00:00,123 INFO shop.orders.@: done",
            "db",
            "api",
        ),
        (
            "2024-03-05 10:00:00,123 - shop.db - @ - done",
            "INFO",
            "ERROR",
        ),
        ("@-1  | 2024-03-05 10:00:00 INFO done", "web", "worker"),
    ] {
        let learned = read_training_log(pattern, &[success], TRACE_COUNT);
        assert!(is_known_event(&learned, pattern, success), "{pattern}");
        assert!(!is_known_event(&learned, pattern, failure), "{pattern}");
    }
}

#[test]
fn constant_id_size_or_duration_stays_a_wildcard() {
    for (pattern, learned_value, later_value) in [
        ("wrote @ bytes", "512", "64"),
        ("done in @ ms", "1", "2"),
        ("query returned @ rows", "1", "2"),
        ("done duration_ms=@", "1", "2"),
        ("done {\"userId\":@}", "1", "2"),
        ("listening on port @", "80", "81"),
        ("job @ failed", "1", "2"),
        ("sent code @", "483920", "117755"),
        ("api/handler.go:@ done", "42", "43"),
        ("shop @ INFO done", "71", "72"),
        ("\"GET /a HTTP/1.1\" 200 @", "512", "404"),
        ("web-@  | done", "1", "2"),
        ("I0305 10:00:00.000000 @ sync.go:@] sync done", "71", "72"),
    ] {
        let learned = read_training_log(pattern, &[learned_value], TRACE_COUNT);
        assert!(is_known_event(&learned, pattern, later_value), "{pattern}");
    }
}

#[test]
fn unclassified_field_needs_few_values_in_many_traces() {
    let get_template = |pattern, values: &[&str], trace_count| {
        read_training_log(pattern, values, trace_count)
            .report
            .reading
            .templates
    };
    assert_eq!(
        get_template("mode @", &["1", "2"], 30),
        ["mode <#=> req=<#>"]
    );
    assert_eq!(
        get_template("mode @", &["1", "2"], 10),
        ["mode <#> req=<#>"]
    );
    assert_eq!(get_template("mode ~", &[""], 30), ["mode <#> req=<#>"]);
    assert_eq!(
        get_template("status @", &["200"], 1),
        ["status <#=> req=<#>"]
    );
    let tiers = ["gold", "silver", "bronze", "free"];
    let learned = read_training_log("the plan applies tier=@", &tiers, 40);
    assert_eq!(
        learned.report.reading.templates,
        ["the plan applies tier=<*=> req=<#>"]
    );
    assert_eq!(
        learned.format_traces()[1],
        "the plan applies tier=silver req=<#>"
    );
    assert!(is_known_event(&learned, "the plan applies tier=@", "free"));
}

#[test]
fn record_outcome_keeps_codes_and_masks_other_values() {
    let line = r#"{"id": "a", "msg": "call done", "error": "status 503 from 10.0.0.1 token=abc"}"#;
    let read = read_with_options(r#"{"trace_id": "id"}"#, line);
    assert_eq!(
        read.format_traces(),
        ["call done error=status 503 from <#> token=<#>"]
    );
}

#[test]
fn named_template_is_not_split_by_outcome() {
    let mut options = parse_options(BY_REQUEST);
    options.templates = vec!["reply\tstatus <#=> req=<#>".to_owned()];
    let source = Source::bytes("log", "status 200 req=1\nstatus 500 req=1\n");
    let read = try_read_sources(Reader::new().with_options(options), [source]).unwrap();
    assert_eq!(read.format_traces(), ["reply|reply"]);
}

#[test]
fn secrets_are_masked_in_events_and_reports() {
    for pattern in [
        "connect postgres://app:@@db/prod",
        "connect password=@ now",
        "connect Server=db;Pwd=@;Timeout=3",
        "env AWS_SECRET_ACCESS_KEY=@",
        "body {\"apiKey\": \"two @\"}",
        "body \"{\\\"password\\\":\\\"@\\\"}\"",
        "headers {'Authorization': 'Basic @'}",
        "sent Authorization: Bearer @",
        "sent X-Api-Key: @",
        "sent Bearer @abcdefgh",
        "sent Basic dXNl@==",
        "sent Cookie: theme=dark; session=@",
        "GET https://example.org/a?page=2&access_token=@&x=1",
        "run mysql --password @",
        "login with password '@'",
        "using key ghp_abcdefghijklmnop@",
    ] {
        let secret = "opensesame";
        let line = pattern.replacen('@', secret, 1);
        let learned = read_with_options(BY_REQUEST, format!("req=1 {line}\n{line}\n"));
        let later = read_with_saved_options(&learned, format!("req=1 new {line}\n"));
        assert_eq!(
            (learned.report.unmatched.count, later.report.novel.count),
            (1, 1)
        );
        let text = format!("{learned:?}{later:?}");
        assert!(!text.contains(secret), "{text}");
    }
}

#[test]
fn masking_keeps_prose_and_outcomes() {
    for (line, expected) in [
        ("Failed password for root", "Failed password for root"),
        ("checked token: expired", "checked token: expired"),
        ("bearer token missing", "bearer token missing"),
        ("login token=abc;status=401", "login token=<#>;status=401"),
    ] {
        let read = read_with_options(BY_REQUEST, format!("{line} req=1"));
        assert!(
            read.format_traces()[0].starts_with(expected),
            "{:?}",
            read.format_traces()
        );
    }
}

/// Release 0.1.0 wrote `service.json` and `service.jsonl` from `service.log`.
#[test]
fn version_1_model_names_events_as_release_0_1_0_did() {
    let load =
        |name: &str| std::fs::read_to_string(get_fixture_path("version-1").join(name)).unwrap();
    let model: Value = serde_json::from_str(&load("service.json")).unwrap();
    let read_log = |log: String| {
        let reader = Reader::new().with_saved_options(parse_options(&model["reading"].to_string()));
        try_read_sources(reader, [Source::bytes("service.log", log)]).unwrap()
    };
    let expected: Vec<Value> = (load("service.jsonl").lines())
        .map(|line| serde_json::from_str::<Value>(line).unwrap()["events"].clone())
        .collect();
    let traces = read_log(load("service.log")).traces.into_iter();
    let actual: Vec<Value> = traces.map(|trace| trace.events.into()).collect();
    assert_eq!(actual, expected);
    let novel = read_log("req=1 login password=opensesame".to_owned());
    assert_eq!(novel.format_traces(), ["req=<#> login password=<#>"]);
}
