//! Detection of the trace id when no option specifies it.

use trace_io::{Reader, Source};

use crate::common::{
    ReadResult, assert_read_error, read_content, read_with_saved_options, try_read_sources,
};

const REQUEST_COUNT: usize = 120;
const MESSAGES: [&str; 4] = ["received", "authorized", "queried", "completed"];

fn compute_hash(seed: usize) -> u64 {
    let mixed = (seed as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9)
}

fn format_uuid(seed: usize) -> String {
    let hex = format!(
        "{:016x}{:016x}",
        compute_hash(seed),
        compute_hash(!seed >> 1)
    );
    [0..8, 8..12, 12..16, 16..20, 20..32]
        .map(|range| &hex[range])
        .join("-")
}

/// Expands `layout` for each step of requests that run three at a time. `$N`, `$HEX` and `$UUID`
/// identify the request. A span has two lines, and the other fields are unrelated to requests.
fn generate_log(layout: &str) -> String {
    let mut log = String::new();
    for line in 0..REQUEST_COUNT * MESSAGES.len() {
        let (request, step) = (line / 12 * 3 + line % 3, line % 12 / 3);
        let hash = compute_hash(request);
        let fields = [
            (
                "$TIME",
                format!("2024-03-05T10:{:02}:{:02}Z", line / 300, line / 5 % 60),
            ),
            ("$N", (4000 + request).to_string()),
            ("$HEX", format!("{hash:016x}")),
            ("$UUID", format_uuid(request)),
            (
                "$SPAN",
                format!("{:016x}", compute_hash(9000 + request * 2 + step / 2)),
            ),
            ("$ACCOUNT", format_uuid(500 + (hash >> 40) as usize % 9)),
            ("$USER", format!("u{}", (hash >> 20) % 5000)),
            ("$HOST", format!("web-{}", (hash >> 30) % 4)),
            ("$PORT", (30_000 + (hash >> 10) % 20_000).to_string()),
            ("$SIZE", ((compute_hash(line) >> 20) % 900).to_string()),
            ("$MESSAGE", MESSAGES[step].to_owned()),
        ];
        let expand = |text: String, (name, value): &(&str, String)| text.replace(name, value);
        log += &fields.iter().fold(format!("{layout}\n"), expand);
    }
    log
}

#[track_caller]
fn assert_requests_are_traces(log: &str) -> ReadResult {
    let result = read_content(log);
    let choice = result.report.detected_trace_id.as_ref().unwrap();
    let lengths: Vec<_> = result
        .traces
        .iter()
        .map(|trace| trace.events.len())
        .collect();
    assert_eq!(lengths, [MESSAGES.len(); REQUEST_COUNT], "{choice}");
    assert_eq!(
        read_with_saved_options(&result, log).traces,
        result.traces,
        "{choice}"
    );
    result
}

#[track_caller]
fn assert_selector(log: &str, expected: &str) {
    let selector = assert_requests_are_traces(log).report.reading.trace_id;
    assert_eq!(selector.as_deref(), Some(expected));
}

#[test]
fn raw_logs_use_the_request_id() {
    for (layout, expected) in [
        (
            "$TIME INFO user=$USER req=$HEX span=$SPAN port=$PORT size=$SIZE $MESSAGE",
            r"\breq=(\w+)",
        ),
        (
            "ts=$TIME level=info host=$HOST msg=$MESSAGE op=\"$UUID\"",
            r#"\bop="(\w[\w-]*)"#,
        ),
        (
            "$TIME $HOST mailer[$N]: $MESSAGE for $USER port $PORT",
            r"\bmailer\[(\w+)",
        ),
        (
            "$TIME INFO [$HOST] [$HEX] $MESSAGE $SIZE bytes",
            r"\b([0-9a-fA-F]{16})\b",
        ),
    ] {
        assert_selector(&generate_log(layout), expected);
    }
    for layout in [
        "$TIME INFO $UUID $MESSAGE",
        "$TIME INFO $ACCOUNT $UUID $MESSAGE",
        "$TIME INFO [shop,$HEX,$SPAN] $MESSAGE",
        "$TIME INFO [$HOST] [$N] $MESSAGE",
        "$TIME INFO $MESSAGE blk_-$N of size $SIZE from 10.0.0.1:$PORT",
        "$TIME INFO Order #$N $MESSAGE by user $USER",
        "$TIME|INFO|$N|$MESSAGE",
        "$TIME ($N) $MESSAGE",
        "$TIME INFO $MESSAGE {\"span.id\": \"$SPAN\", \"id\": \"$HEX\"}",
        "\x1b[32m$TIME\x1b[0m $MESSAGE \x1b[36mjob\x1b[0m:$N",
    ] {
        assert_requests_are_traces(&generate_log(layout));
    }
}

#[test]
fn records_use_a_field_or_a_part_of_the_message() {
    let object = r#"{"time":"$TIME","userId":"$USER","spanId":"$SPAN","ctx":{"op":"$HEX"},"msg":"$MESSAGE"}"#;
    assert_selector(&generate_log(object), "ctx.op");
    let object = r#"{"time":"$TIME","host":"$HOST","msg":"$MESSAGE job=$N"}"#;
    assert_selector(&generate_log(object), r"msg~\bjob=(\w+)");
    let rows = generate_log("$TIME,$USER,$SIZE,$N,$MESSAGE");
    assert_selector(
        &format!("time,user,weight,parcel,activity\n{rows}"),
        "parcel",
    );
}

#[test]
fn a_conventional_name_needs_no_detection() {
    let rows = generate_log("$HOST,$N,$MESSAGE");
    let result = read_content(format!("case,parcel,activity\n{rows}"));
    assert_eq!(result.report.detected_trace_id, None);
    assert_eq!(result.traces.len(), 4);
}

#[test]
fn close_candidates_are_reported() {
    let result = assert_requests_are_traces(&generate_log("$TIME $MESSAGE req=$HEX cart=$N"));
    assert_eq!(
        result.report.detected_trace_id.unwrap().to_string(),
        r"chose --trace-id '\breq=(\w+)' (120 values in 480 lines) from a sample of 480 lines; also close: '\bcart=(\w+)' (120 values in 480 lines)"
    );
}

#[test]
fn candidates_are_listed_if_none_is_a_trace_id() {
    let log = generate_log("$TIME INFO $MESSAGE user=$USER host=$HOST port=$PORT size=$SIZE");
    assert_read_error("{}", log, &["--trace-id", "candidates", r"'\buser=(\w+)'"]);
    let table = format!(
        "user,weight,activity\n{}",
        generate_log("$USER,$SIZE,$MESSAGE")
    );
    assert_read_error("{}", table, &["--trace-id", "candidates are 'user'"]);
}

#[test]
fn later_files_use_the_first_choice() {
    let sources = [
        Source::bytes("old.log", generate_log("$TIME $MESSAGE job=$N")),
        Source::bytes("new.log", "2024-03-05T11:00:00Z received job=1\n"),
    ];
    let result = try_read_sources(Reader::new(), sources).unwrap();
    assert_eq!(result.traces.len(), REQUEST_COUNT + 1);
}
