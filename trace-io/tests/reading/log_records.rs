//! How the lines of a raw log map to events: container prefixes, stack traces, repeats and ids.

use crate::common::{assert_read_error, read_content, read_with_options, read_with_saved_options};

const BY_REQUEST: &str = r#"{"trace_id": "req=(\\d+)"}"#;
const BY_PID: &str = r#"{"trace_id": "\\[(\\d+)\\]"}"#;

#[test]
fn container_prefixes_are_removed() {
    for (prefix, service) in [
        ("2024-03-05T10:00:00.000000001Z stderr F ", ""),
        ("2024-03-05T10:00:00.000000001Z ", ""),
        ("web-1  | ", "web: "),
        ("shop_web_2 | 2024-03-05T10:00:00.000000001Z ", "shop_web: "),
        ("[pod/shop-7d9f-x2/api] ", "api: "),
    ] {
        let log = format!(
            "{prefix}2024-03-05 10:00:00 ERROR [req=1] save failed\n{prefix}\tat a.B.c(B.java:1)\n"
        );
        let read = read_with_options(BY_REQUEST, log);
        assert_eq!(
            read.format_traces(),
            [format!("{service}ERROR save failed")]
        );
        assert_eq!(read.report.unmatched.count, 0);
    }
}

#[test]
fn partial_cri_lines_are_joined_per_stream() {
    let log = "2024-03-05T10:00:00.1Z stdout P session clo
2024-03-05T10:00:00.2Z stderr F disk full req=2
2024-03-05T10:00:00.3Z stdout P sed r
2024-03-05T10:00:00.4Z stdout F eq=1
2024-03-05T10:00:00.5Z stdout P req=3 cut
";
    let read = read_with_options(BY_REQUEST, log);
    assert_eq!(
        read.format_traces(),
        ["disk full req=<#>", "session closed req=<#>", "req=<#> cut"]
    );
    assert_eq!(read.traces[1].lines, [1]);
}

#[test]
fn dotted_name_without_frame_opens_no_stack_trace() {
    let log = "2024-03-05 10:00:00 INFO loading\nconfig.yaml\nserver ready\n";
    let read = read_with_options(r#"{"trace_per_file": true, "format": "log"}"#, log);
    assert_eq!(read.traces[0].events.len(), 3);
    assert_eq!(read.traces[0].events[2], "server ready");
}

#[test]
fn stack_trace_is_one_event() {
    for stack_trace in [
        "java.io.IOException: closed\n\tat a.B.c(B.java:1)\nCaused by: a.BError: x\n\t... 2 more",
        "Traceback (most recent call last):\n  File \"a.py\", line 1, in f\n    g()\nKeyError: 1\n\n\
         During handling of the above exception, another exception occurred:\n\n\
         Traceback (most recent call last):\n  File \"a.py\", line 3, in f\nshop.Declined: no",
        "panic: nil map\n\ngoroutine 1 [running]:\nmain.(*A).run(0xc0)\n\t/a/main.go:9 +0x1d",
        "TypeError: x is not a function\n    at f (/a/b.js:1:2)\n    at async g (/a/c.js:3:4) {\n  code: 1\n}",
        "main.handle\n\t/a/main.go:9\nnet/http.(*conn).serve\n\t/go/server.go:2",
    ] {
        let format_log = |level: &str| {
            format!(
                "2024-03-05 10:00:00 {level} [7] saving\n{stack_trace}\n2024-03-05 10:00:01 INFO [7] done\n"
            )
        };
        let reported = read_with_options(BY_PID, format_log("ERROR"));
        assert_eq!(
            reported.format_traces(),
            ["ERROR saving|done"],
            "{stack_trace}"
        );
        assert_eq!(reported.report.unmatched.count, 0);
        let unreported = read_with_options(BY_PID, format_log("INFO"));
        assert_eq!(unreported.traces[0].events.len(), 3, "{stack_trace}");
    }
}

#[test]
fn stack_trace_of_another_process_is_its_own_event() {
    let log = "Mar  5 10:00:00 gate app[1]: login failed
Mar  5 10:00:01 gate app[2]: panic: nil map
Mar  5 10:00:01 gate app[2]: goroutine 1 [running]:
Mar  5 10:00:01 gate app[2]: main.run()
Mar  5 10:00:01 gate app[2]: #011/a/main.go:9 +0x1d
";
    assert_eq!(
        read_with_options(BY_PID, log).format_traces(),
        ["app: login failed", "app: panic: nil map"]
    );
}

#[test]
fn repeat_summaries_are_expanded() {
    let log = "Mar  5 10:00:00 gate app[1]: bad code
Mar  5 10:00:01 gate app[1]: message repeated 2 times: [ bad code]
Mar  5 10:00:02 gate app[2]: locked
Mar  5 10:00:03 gate last message repeated 2 times
";
    let expected = [["app: bad code"; 3].join("|"), ["app: locked"; 3].join("|")];
    assert_eq!(read_with_options(BY_PID, log).format_traces(), expected);
    assert_read_error(
        BY_PID,
        log.replace("2 times", "99999999999 times"),
        &["input:2:", "limit"],
    );
}

#[test]
fn line_belongs_once_to_each_distinct_id() {
    let read = read_with_options(BY_REQUEST, "open req=1\nmerge req=2 into req=1 as req=2\n");
    let merge = "merge req=<#> into req=<#> as req=<#>";
    assert_eq!(
        read.format_traces(),
        [format!("open req=<#>|{merge}"), merge.to_owned()]
    );
}

#[test]
fn groups_and_repeated_event_patterns_are_joined() {
    let options = r#"{"trace_id": "^(\\w+) (\\d+)", "event": ["(GET|PUT) (\\S+)", "-> (\\d+)"]}"#;
    let read = read_with_options(
        options,
        "web 1 GET /a -> 200\ndb 1 PUT /b -> 500\nweb 1 GET /c\n",
    );
    assert_eq!(read.get_ids(), ["web+1", "db+1"]);
    assert_eq!(read.format_traces(), ["GET+/a+200", "PUT+/b+500"]);
    assert_eq!(read.report.unmatched.count, 1);
}

#[test]
fn log_without_timestamps_is_not_read_as_lines() {
    for line in [
        "web-1  | started",
        "[pod/shop-1/api] started",
        "INFO:root:started",
        "[warn] disk is full",
        "level=info msg=started",
        "INFO server has started",
    ] {
        assert_read_error("{}", line, &["raw log", "--trace-id"]);
    }
    assert_eq!(
        read_content("INFO ACK BYE\nERROR retry\n").get_format(),
        "lines"
    );
}

#[test]
fn saved_log_format_overrides_detection() {
    let log = "{\"sid\": \"a1\", \"message\": \"opened\"}\n";
    let learned = read_with_options(r#"{"format": "log", "trace_id": "\"sid\": \"(\\w+)"}"#, log);
    assert_eq!(
        read_with_saved_options(&learned, log).format_traces(),
        learned.format_traces()
    );
    assert_eq!(
        read_with_saved_options(&learned, "{\"events\": [\"a\"]}\n").get_format(),
        "jsonl"
    );
}

#[test]
fn optional_header_fields_and_compound_values_give_one_event() {
    for (log, expected) in [
        (
            "- 17 db1 Nov 9 12:01:01 db1 ntpd[7]: clock set\n- 18 db204 Nov 9 12:01:02 db204 ntpd[9]: clock set",
            "ntpd: clock set",
        ),
        (
            "10:00:01 web-7 cache warmed\n10:00:02 web-107 cache warmed",
            "cache warmed",
        ),
        (
            "10:00:01 app.exe - shop.cn:443 sent 9 bytes in <1 sec\n\
             10:00:02 app.exe 64 - 10.0.0.1:80 sent 2048 bytes (2 KB) in 00:02",
            "app.exe: sent <#> bytes in <#>",
        ),
    ] {
        let options = r#"{"format": "log", "trace_per_file": true}"#;
        let result = crate::common::read_with_options(options, log);
        assert_eq!(result.traces[0].events, [expected; 2]);
    }
}

#[test]
fn parallel_blocks_keep_line_order_and_numbers() {
    const LINE_COUNT: u64 = 1500;
    let padding = " ".repeat(1000);
    let log: String = (0..LINE_COUNT)
        .map(|index| format!("job={} polled{padding}\r\n", index % 3))
        .collect();
    let result = crate::common::read_with_options(r#"{"trace_id": "job=(\\d+)"}"#, log);
    assert_eq!(result.get_ids(), ["0", "1", "2"]);
    for (first_line, trace) in (1..).zip(&result.traces) {
        assert_eq!(
            trace.lines,
            Vec::from_iter((first_line..=LINE_COUNT).step_by(3))
        );
    }
}
