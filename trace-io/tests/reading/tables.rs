//! Tables and JSON objects with one event each.

use crate::common::{assert_read_error, read_content, read_with_options, read_with_saved_options};
use trace_io::Label;

#[test]
fn csv_dialects_yield_identical_traces() {
    for table in [
        "case,activity\nk1,open\nk2,open\nk1,pay\n",
        "Case ID\tActivity\r\nk1\topen\r\nk2\topen\r\nk1\tpay",
        "case|event\rk1|open\rk2|open\rk1|pay\r",
        "sep=;\nReport, week 3\n\nTRACE;EVENT;\nk1;open;\n;;\nk2;open;\n  \nk1;pay;\n",
        "\"case\", \"activity\"\n\"k1\", \"open\"\n\"k2\", \"open\"\nk1 , pay \n",
        ",concept:name,case:concept:name\n0,open,k1\n1,open,k2\n2,pay,k1\n",
        "case,activity\nk1,open\n\u{feff}case,activity\nk2,open\nk1,pay\n",
        "id,event\nk1,open\nk2,open\nk1,pay\n",
    ] {
        let result = read_content(table);
        assert_eq!(result.format_traces(), ["open|pay", "open"], "{table:?}");
        assert_eq!(
            (result.get_ids(), result.format_warnings()),
            (vec!["k1", "k2"], String::new())
        );
    }
}

#[test]
fn quoted_cells_may_contain_separators_newlines_and_quotes() {
    let result = read_content("case,event\n1,\"a,\n\n\"\"b\"\"\"\n1,5\" disk\n");
    assert_eq!(result.format_traces(), ["a,\n\n\"b\"|5\" disk"]);
    assert_eq!(result.traces[0].lines, [2, 5]);
}

#[test]
fn malformed_csv_error_reports_line() {
    assert_read_error(
        "{}",
        "case,event\n1,a\n1,\"b\n1,c\n",
        &["input:3:", "never closed"],
    );
    assert_read_error(
        "{}",
        "case,event\n1,a,b\n",
        &["input:2:", "3 fields", "quotes"],
    );
    assert_read_error(
        "{}",
        "case,event,event\n1,a,b\n",
        &["input:1:", "two columns"],
    );
    assert_read_error("{}", "case,event\n", &["input:1:", "no traces"]);
    assert_read_error(
        r#"{"time":"when"}"#,
        "case,event\n1,a\n",
        &["--time", "`case`, `event`"],
    );
}

#[test]
fn unrecognised_columns_are_listed_and_selectable_by_option() {
    let table = "Export\nid;Bestellung;Schritt\n1;k1;auf\n2;k1;zu\n";
    let parts = [
        "input:2:",
        "`id`, `Bestellung`, `Schritt`",
        "--trace-id",
        "--event",
    ];
    assert_read_error(r#"{"format":"csv"}"#, table, &parts);
    assert_eq!(
        read_with_options(r#"{"trace_id":"bestellung","event":"Schritt"}"#, table).format_traces(),
        ["auf|zu"]
    );
}

#[test]
fn rows_without_id_or_event_are_unmatched() {
    let result = read_content("case,event\n1,a\n,b\n1,\n");
    assert_eq!(
        (result.format_traces(), result.report.unmatched.count),
        (vec!["a".to_owned()], 2)
    );
}

#[test]
fn label_and_count_columns_apply_to_whole_trace() {
    let options_json = r#"{"label":"ok","count":"n"}"#;
    let result = read_with_options(
        options_json,
        "case,event,ok,n\n1,a,1,5\n2,b,,2\n1,c,TRUE,5\n2,d,0,2\n",
    );
    let labels_and_counts: Vec<_> = result
        .traces
        .iter()
        .map(|trace| (trace.label, trace.count))
        .collect();
    assert_eq!(
        labels_and_counts,
        [(Label::Positive, 5), (Label::Negative, 2)]
    );
    assert_read_error(
        options_json,
        "case,event,ok,n\n1,a,1,1\n1,b,0,1\n",
        &["input:3:", "input:2", "label"],
    );
}

#[test]
fn label_column_is_detected_only_if_unambiguous() {
    assert_eq!(
        read_content("case,event,Label\n1,a,Anomaly\n").traces[0].label,
        Label::Negative
    );
    let digits = read_content("case,event,label\n1,a,0\n");
    assert_eq!(digits.traces[0].label, Label::Positive);
    assert!(digits.format_warnings().contains("--label label"));
}

#[test]
fn saved_lifecycle_option_applies_to_later_log() {
    let two_lifecycles = "case,event,lifecycle:transition\n1,a,start\n1,a,COMPLETE\n";
    let one_lifecycle = "case,event,lifecycle:transition\n1,a,complete\n";
    assert_eq!(
        read_content(two_lifecycles).format_traces(),
        ["a+start|a+complete"]
    );
    assert_eq!(read_content(one_lifecycle).format_traces(), ["a"]);
    assert_eq!(
        read_with_saved_options(&read_content(two_lifecycles), one_lifecycle).format_traces(),
        ["a+complete"]
    );
    assert_eq!(
        read_with_saved_options(&read_content(one_lifecycle), two_lifecycles).format_traces(),
        ["a+start|a"]
    );
}

#[test]
fn saved_columns_are_required_only_in_saved_format() {
    let learned = read_with_options(
        r#"{"trace_id":"order","event":"step"}"#,
        "order,step\n1,a\n",
    );
    assert_eq!(
        read_with_saved_options(&learned, "case,event,order,step\n1,x,2,b\n").format_traces(),
        ["b"]
    );
    assert_eq!(
        read_with_saved_options(&learned, r#"{"order": 1, "step": "c"}"#).format_traces(),
        ["c"]
    );
    assert_eq!(
        read_with_saved_options(&learned, r#"{"events": ["d"]}"#).format_traces(),
        ["d"]
    );
    assert_eq!(
        read_with_saved_options(&learned, "e f\n").format_traces(),
        ["e|f"]
    );
    let xes = r#"<log><trace><event><string key="concept:name" value="g"/></event></trace></log>"#;
    assert_eq!(
        read_with_saved_options(&learned, xes).format_traces(),
        ["g"]
    );
}

#[test]
fn json_events_may_have_different_keys() {
    let result = read_content(
        r#"{"msg": "starting"}
           {"trace": {"id": 7}, "event": "pay", "@timestamp": "2024-03-05T10:00:09Z"}
           {"@timestamp": "2024-03-05T10:00:01Z", "event": "open", "trace": {"id": "7"}, "x": []}
           {"trace": {"id": "007"}, "event": "open"}
           {"session": "s", "event": "other"}"#,
    );
    assert_eq!(result.format_traces(), ["open|pay", "open"]);
    assert_eq!(
        (result.get_ids(), result.report.unmatched.count),
        (vec!["7", "007"], 2)
    );
}

#[test]
fn unrecognised_keys_are_listed_and_selectable_by_option() {
    let events = r#"{"who": "ann", "span": {"name": "open"}}"#;
    assert_read_error(
        "{}",
        events,
        &["`who`, `span.name`", "--trace-id", "--event"],
    );
    assert_eq!(
        read_with_options(r#"{"trace_id":"who","event":"span.name"}"#, events).format_traces(),
        ["open"]
    );
}

#[test]
fn background_batch_writer_preserves_event_order() {
    let rows = (0..200_000).map(|row| format!("{},{}\n", row % 1000, row / 1000));
    let result = read_content(format!("case,event\n{}", rows.collect::<String>()));
    let events: Vec<_> = (0..200).map(|event| event.to_string()).collect();
    assert_eq!(result.format_traces(), vec![events.join("|"); 1000]);
    assert_eq!(result.get_ids()[999], "999");
}

#[test]
fn status_column_is_a_lifecycle_only_with_lifecycle_values() {
    let read_statuses = |first: &str, second: &str| {
        read_content(format!("case,activity,status\n1,a,{first}\n1,a,{second}\n")).format_traces()
    };
    assert_eq!(read_statuses("start", "complete"), ["a+start|a+complete"]);
    assert_eq!(read_statuses("complete", "complete"), ["a|a"]);
    assert_eq!(read_statuses("complete", "pending"), ["a|a"]);
    let instances = "case,activity,activity_instance,status\n1,a,1,begun\n1,a,1,done\n";
    assert_eq!(read_content(instances).format_traces(), ["a+begun|a+done"]);
}

#[test]
fn list_cells_hold_several_events() {
    let table = "case,EventSequence\n1,\"['a', \"\"b's\"\"]\"\n2,\"[E5,E22]\"\n3,['c' 'd']\n4,[]\n";
    assert_eq!(
        read_with_options(r#"{"event":"EventSequence"}"#, table).format_traces(),
        ["a|b's", "E5|E22", "c|d", ""]
    );
    assert_eq!(
        read_content("case,event\n1,[start]\n1,[a] or [b]\n").format_traces(),
        ["[start]|[a] or [b]"]
    );
}

#[test]
fn header_names_may_span_lines() {
    for header in [
        "case,activity,\"note\nmore\"",
        "\"Case\nID\",activity,note",
        "Title,\"open\ncase,activity,note",
    ] {
        assert_eq!(
            read_with_options(r#"{"format":"csv"}"#, format!("{header}\n1,a,x\n1,b,y\n"))
                .format_traces(),
            ["a|b"]
        );
    }
    assert_read_error(
        "{}",
        "case,activity,\"note\n1,a,x\n",
        &["input:1:", "never closed"],
    );
}

#[test]
fn stray_quotes_do_not_silently_merge_rows() {
    let table =
        "case\tnote\tactivity\n1\t\"open\ta\n1\t5\"\tb\n1\t\"two\nlines\"\tc\n1\t\"last\td\n";
    assert_eq!(read_content(table).format_traces(), ["a|b|c|d"]);
    let commas = read_content("case,activity,note\n1,a,\"open\n1,b,5\"\n");
    assert!(commas.format_warnings().contains("input:2: a quoted cell"));
}

#[test]
fn last_column_may_have_no_name() {
    assert_eq!(
        read_content("case,activity,user\nk,a,x,\"one, two\"\nk,b,y,three\n").format_traces(),
        ["a|b"]
    );
    assert_eq!(
        read_content("case,activity,\nk,a,note\nk,b,\n").format_traces(),
        ["a|b"]
    );
    let row_names = "case,activity,user\n1,k,a,x\n2,k,b,y\n";
    let stray_separator = "case,activity,user\nk,a,b,x\nk,c,y\n";
    for table in [row_names, stray_separator] {
        assert_read_error("{}", table, &["input:2:", "4 fields"]);
    }
}

#[test]
fn dates_may_be_split_over_columns() {
    for table in [
        "case,event,Date,Time\n1,b,081110,000005\n1,a,081109,235959\n",
        "case,event,Date,Day,Time\n1,b,Dec,11,00:00:05\n1,a,Dec,10,23:59:59\n",
        "case,event,Month,Date,Time\n1,b,Jun,15,00:00:05\n1,a,Jun,14,23:59:59\n",
        "case,event,Start timestamp (UTC)\n1,b,2024-03-06 00:00\n1,a,2024-03-05 23:59\n",
    ] {
        assert_eq!(read_content(table).format_traces(), ["a|b"], "{table}");
    }
    let unknown_spelling = read_content("case,event,Booking time\n1,a,week 09 of 2024\n");
    assert!(
        unknown_spelling
            .format_warnings()
            .contains("order of the file")
    );
}

#[test]
fn labels_are_never_ignored_silently() {
    assert_eq!(
        read_content("case,event,label\n1,a,good\n2,a,bad\n").traces[1].label,
        Label::Negative
    );
    assert!(
        read_content("case,event,label\n1,a,gut\n")
            .format_warnings()
            .contains("`gut` in `label`")
    );
    let signs = "{\"events\": [], \"label\": 1}\n{\"events\": [], \"label\": -1}\n";
    assert!(
        read_content(signs)
            .format_warnings()
            .contains("input:2: the label -1 means unknown")
    );
    assert_eq!(
        read_content(format!("{signs}{{\"events\": [], \"label\": 0}}")).format_warnings(),
        ""
    );
}
