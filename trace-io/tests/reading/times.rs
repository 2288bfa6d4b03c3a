//! Tests that events are sorted by instant, in any timestamp format.

use trace_io::{Reader, Source};

use crate::common::{
    ReadResult, assert_read_error, parse_options, read_content, read_with_options, try_read_sources,
};

/// A table of one trace whose events are numbered in file order.
fn build_table(times: &[&str]) -> String {
    let rows = times
        .iter()
        .enumerate()
        .map(|(index, time)| format!("k,{index},\"{time}\"\n"));
    format!("case,event,time\n{}", rows.collect::<String>())
}

#[track_caller]
fn read_event_order(times: &[&str]) -> String {
    read_content(build_table(times)).format_traces().remove(0)
}

#[test]
fn all_timestamp_formats_parse_to_same_instant() {
    for timestamp in [
        "2024-03-25T14:05:00Z",
        "2024-03-25 14:05",
        "2024-03-25t14:05:00.000z",
        "2024-03-25 15:05:00.000000+01:00",
        "2024-03-25T19:35:00+0530",
        "2024-03-26 01:05:00+11",
        "2024-03-25 09:05:00,000 -0500",
        "2024-03-25 14:05:00 UTC",
        "2024-03-25 10:05:00 EDT",
        "2024-03-25T15:05:00+01:00[Europe/Paris]",
        "2024/3/25 14:05:00",
        "20240325T140500Z",
        "25.03.2024 14:05",
        "25/03/2024 14:05:00",
        "3/25/24 2:05 PM",
        "25-Mar-24 14:05",
        "25/Mar/2024:14:05:00 +0000",
        "Mon, 25 Mar 2024 14:05:00 GMT",
        "March 25th, 2024 at 2:05 pm",
        "Mon Mar 25 14:05:00 2024",
        "Mon Mar 25 15:05:00 CET 2024",
        "Mon Mar 25 2024 15:05:00 GMT+0100 (Central European Standard Time)",
        "25-03-2024:14.05",
        "25/03/2024 14h05",
        "20240325 1405",
        "2024-03-25 2:05:00 p.m.",
        "25/03/2024 2:05:00 p. m.",
        "25-MAR-24 02.05.00.000000 PM",
        "25MAR2024:14:05:00",
        "2024-Mar-25 14:05:00",
        "2024:03:25 14:05:00",
        "2024年3月25日 14:05",
        "25. 3. 2024 14:05",
        "2024. 03. 25. 14:05:00",
        "2024/03/25 - 14:05:00",
        "Mar 25, 2024 @ 14:05:00.000",
        "2:05 PM, March 25, 2024",
        "2024-03-26 03:05:00 NZDT",
        "2024-03-26 00:35:00 ACDT",
        "2024-03-25 14:05:00 IST",
        "/Date(1711375500000)/",
        "/Date(1711375500000-0500)/",
        "1711375500",
        "1711375500.000",
        "1711375500000",
        "1711375500000000000",
    ] {
        let times = [
            "2024-03-25T14:05:00.000000001Z",
            timestamp,
            "2024-03-25T14:04:59.999999999Z",
        ];
        assert_eq!(read_event_order(&times), "2|1|0", "{timestamp}");
    }
}

#[test]
fn equal_and_missing_timestamps_keep_file_order() {
    assert_eq!(
        read_event_order(&["", "5", "NaT", "2", "5", "2"]),
        "0|3|5|1|2|4"
    );
}

#[test]
fn numeric_timestamps_share_one_unit() {
    assert_eq!(
        read_event_order(&["10", "9.5", "-1", "200000000000", "1e2"]),
        "2|1|0|4|3"
    );
}

#[test]
fn day_above_twelve_determines_date_order() {
    assert_eq!(
        read_event_order(&["01/02/2024", "02/01/2024", "13/02/2024"]),
        "1|0|2"
    );
    assert_eq!(
        read_event_order(&["01/02/2024", "02/01/2024", "02/13/2024"]),
        "0|1|2"
    );
    assert_read_error(
        "{}",
        build_table(&["13/02/2024", "02/13/2024"]),
        &["input:3:", "opposite order"],
    );
}

#[test]
fn ambiguous_dates_are_rejected_only_if_event_order_differs() {
    assert_eq!(
        read_event_order(&["01/03/2024 10:00", "01/02/2024 11:00"]),
        "1|0"
    );
    let ambiguous = build_table(&["01/02/2024", "02/01/2024"]);
    assert_read_error(
        "{}",
        ambiguous.clone(),
        &["input:2:", "`01/02/2024`", "--date-order"],
    );
    assert_eq!(
        read_with_options(r#"{"date_order":"day-first"}"#, ambiguous).format_traces(),
        ["1|0"]
    );
}

#[test]
fn separate_date_and_time_columns_are_combined() {
    let table = "case,event,Date,Time\nk,b,2024-03-06,00:00:01\nk,a,2024-03-05,23:59:59\n";
    assert_eq!(read_content(table).format_traces(), ["a|b"]);
}

#[test]
fn invalid_timestamps_are_rejected_unless_keep_order() {
    for time in ["yesterday", "2024-02-30 10:00:00", "2024-03-05 25:00:00"] {
        assert_read_error(
            "{}",
            build_table(&[time]),
            &["input:2:", time, "--keep-order"],
        );
    }
    assert_eq!(
        read_with_options(r#"{"keep_order":true}"#, build_table(&["2", "x", "1"])).format_traces(),
        ["0|1|2"]
    );
}

#[test]
fn unreliable_event_order_causes_warning() {
    assert!(
        read_content(build_table(&["23:59", "00:01"]))
            .format_warnings()
            .contains("midnight")
    );
    assert!(
        read_content(build_table(&["2024-03-05 10:00", "2024-03-05 10:00Z"]))
            .format_warnings()
            .contains("zone")
    );
    assert!(
        read_content("case,event,seen\nk,a,2024-03-05 10:00\n")
            .format_warnings()
            .contains("--time 'seen'")
    );
}

const LOG_OPTIONS: &str = r#"{"trace_id": "id=(\\d+)", "event": "do=(\\w+)"}"#;

/// Reads one trace whose lines start with `prefixes`, and whose events are the line indices.
#[track_caller]
fn read_log(prefixes: &[&str]) -> ReadResult {
    let lines = prefixes
        .iter()
        .enumerate()
        .map(|(index, prefix)| format!("{prefix} id=1 do={index}\n"));
    read_with_options(LOG_OPTIONS, lines.collect::<String>())
}

#[test]
fn dates_in_messages_do_not_order_events() {
    for prefixes in [
        [
            "7 created due=2030-01-01T00:00:00Z",
            "7 moved due=2029-01-01T00:00:00Z",
            "7 closed due=2029-01-01T00:00:00Z",
        ],
        [
            "7 booked (2030-01-01 00:00:00)",
            "7 moved -> 2029-01-01 00:00:00",
            "7 closed",
        ],
        [
            "created",
            "it expires 2030-01-01 00:00:00",
            "was born 1990-01-01 00:00:00",
        ],
        [
            "due=2030-01-01T00:00:00Z",
            "due=2029-01-01T00:00:00Z",
            "closed",
        ],
        [
            "2024-03-05 10:00:00",
            "  since 1990-01-01 00:00:00",
            "2024-03-05 10:00:01",
        ],
        [
            "2024-03-05 10:00:00",
            "room 12 1990-01-01 00:00:00",
            "2024-03-05 10:00:01",
        ],
    ] {
        assert_eq!(
            read_log(&prefixes).format_traces(),
            ["0|1|2"],
            "{prefixes:?}"
        );
    }
}

#[test]
fn header_timestamps_order_events_after_any_prefix() {
    for prefix in [
        "web ",
        "[main] INFO ",
        "level=info ts=",
        "::1 - ann [",
        "request logged at ",
    ] {
        let [second, first] =
            ["02", "01"].map(|second| format!("{prefix}2024-03-05 10:00:{second}"));
        assert_eq!(
            read_log(&[&second, &first]).format_traces(),
            ["1|0"],
            "{prefix}"
        );
    }
}

#[test]
fn host_names_are_not_zones_or_meridiems() {
    for date in ["Oct 11", "2024-10-11"] {
        for host in [
            "pm01",
            "pm",
            "PM",
            "pm-db",
            "PM.example.org",
            "west-1",
            "west",
            "WEST",
            "EST2",
            "cet",
        ] {
            let lines = [("11:59:57", "web"), ("11:59:58", host), ("11:59:59", "web")]
                .map(|(time, host)| format!("{date} {time} {host} su:"));
            assert_eq!(
                read_log(&lines.each_ref().map(String::as_str)).format_traces(),
                ["0|1|2"],
                "{lines:?}"
            );
        }
    }
    let read = read_log(&["Oct 11 11:59:58 pm su:", "Oct 11 12:00:01 pm su:"]);
    assert_eq!(read.format_traces(), ["0|1"]);
}

#[test]
fn log_lines_may_have_meridiems_and_zone_names() {
    for prefixes in [
        ["2024-03-05 1:00:00 p.m.", "2024-03-05 11:59:00 a.m."],
        ["Mar 5, 2024 1:00:00 PM", "Mar 5, 2024 11:59:00 AM"],
        ["2024-04-07 02:00:10 NZST", "2024-04-07 02:59:00 NZDT"],
    ] {
        assert_eq!(read_log(&prefixes).format_traces(), ["1|0"], "{prefixes:?}");
    }
    let read = read_log(&["2024-06-05 12:00:00 IST", "2024-06-05 11:59:00 NPT"]);
    assert!(read.format_warnings().contains("IST and NPT"));
}

#[test]
fn version_1_templates_keep_their_timestamp_boundaries() {
    let saved = parse_options(
        r#"{"format": "log", "trace_id": "id=(\\d+)", "templates": ["NZDT <...>", "<...>"]}"#,
    );
    let source = Source::bytes("later", "2024-04-07 02:59:00 NZDT id=1 open\n");
    let read = try_read_sources(Reader::new().with_saved_options(saved), [source]).unwrap();
    assert_eq!(read.format_traces(), ["NZDT <...>"]);
}

#[test]
fn two_digit_year_may_be_first_or_last() {
    assert_eq!(
        read_event_order(&["24-04-01 01:00:00", "24-03-31 23:00:00"]),
        "1|0"
    );
    assert_eq!(
        read_event_order(&["01/04/24 01:00", "31/03/24 23:00"]),
        "1|0"
    );
    assert_eq!(read_event_order(&["99/02/01", "98/12/30"]), "1|0");
    let log = read_log(&["17/07/01 00:00:01", "17/06/30 23:59:59"]);
    assert_eq!(log.format_traces(), ["1|0"]);
    let ambiguous = build_table(&["24-04-21", "24-03-22"]);
    assert_read_error("{}", ambiguous.clone(), &["--date-order year-first"]);
    assert_eq!(
        read_with_options(r#"{"date_order":"year-first"}"#, ambiguous).format_traces(),
        ["1|0"]
    );
}

#[test]
fn newest_first_source_reverses_ties() {
    assert_eq!(read_event_order(&["9", "7", "5", "5"]), "3|2|1|0");
    assert_eq!(read_event_order(&["9", "5", "5"]), "1|2|0");
    let descending = "case,event,time\n1,c,9\n1,b,8\n1,a,7\n2,b,9\n2,a,9\n";
    assert_eq!(read_content(descending).format_traces(), ["a|b|c", "a|b"]);
    let descending_cases = "case,event,time\n3,a,9\n3,b,9\n2,a,8\n2,b,8\n1,a,7\n1,b,7\n";
    assert_eq!(read_content(descending_cases).format_traces(), ["a|b"; 3]);
}

#[test]
fn repeated_hour_keeps_file_order() {
    for prefixes in [
        [
            "2024-10-27 02:59:55",
            "2024-10-27 02:00:20",
            "2024-10-27 03:00:00",
        ],
        [
            "11/3/2024 1:40:00 AM",
            "11/3/2024 1:10:00 AM",
            "11/13/2024 1:50:00 AM",
        ],
        [
            "Nov  3 01:59:55 web",
            "Nov  3 01:00:20 web",
            "Nov  3 01:00:21 web",
        ],
    ] {
        let read = read_log(&prefixes);
        assert_eq!(read.format_traces(), ["0|1|2"], "{prefixes:?}");
        assert!(read.format_warnings().contains("daylight saving"));
    }
    assert_eq!(
        read_event_order(&["2024-10-27 02:59:55Z", "2024-10-27 02:00:20Z"]),
        "1|0"
    );
    let rows =
        "1,a,2024-10-27 02:58\n2,a,2024-10-27 02:59\n1,b,2024-10-27 02:01\n2,b,2024-10-27 02:02\n";
    assert_eq!(
        read_content(format!("case,event,time\n{rows}")).format_traces(),
        ["a|b"; 2]
    );
    let other_day = read_log(&["2024-06-05 02:59:55", "2024-06-05 02:00:20"]);
    assert_eq!(other_day.format_traces(), ["1|0"]);
    assert!(other_day.format_warnings().contains("--keep-order"));
}

#[test]
fn placeholder_times_are_missing() {
    let times = [
        "2024-03-05",
        "?",
        "0000-00-00 00:00:00",
        "0001-01-01T00:00:00",
        "2024-03-06",
    ];
    assert_eq!(read_event_order(&times), "0|1|2|3|4");
}

#[test]
fn rotated_files_are_read_oldest_first_without_documentation() {
    for names in [
        ["app.log.10.gz", "app.log.2.gz", "app.log.1", "app.log"],
        ["app.log.4", "app.log.3", "app.log.2", "app.log.1"],
        [
            "syslog-20240228.gz",
            "syslog-20240301",
            "syslog-20240302",
            "syslog",
        ],
        [
            "app.2024-03-04.9.log",
            "app.2024-03-04.10.log",
            "app.2024-03-05.0.log",
            "app.log",
        ],
        ["app.3.log", "app.2.log", "app.1.log", "app.log"],
        ["part.1", "part.2", "part.3", "part.4"],
    ] {
        let directory = tempfile::tempdir().unwrap();
        std::fs::write(directory.path().join("README.txt"), "id=1 do=readme").unwrap();
        for (index, name) in names.iter().enumerate() {
            std::fs::write(directory.path().join(name), format!("id=1 do={index}\n")).unwrap();
        }
        let reader = Reader::new().with_options(parse_options(LOG_OPTIONS));
        let read = try_read_sources(reader, [Source::path(directory.path())]).unwrap();
        assert_eq!(read.format_traces(), ["0|1|2|3"], "{names:?}");
    }
}
