//! Property tests that the fast paths match reference implementations, and that no input makes a
//! reader panic.

use crate::common::{parse_options, read_with_options, read_with_saved_options, try_read_sources};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use trace_io::{Reader, Source};

fn build_seeded_config(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

/// Generates text by concatenating `fragments`, which are tokens of a format, and common
/// characters.
fn generate_text(fragments: &'static [&'static str]) -> impl Strategy<Value = String> {
    const COMMON_FRAGMENTS: &[&str] = &[
        "\n", "\n", " ", " ", "\r", "\t", "é", "日", "0", "1", "a", "\0",
    ];
    vec(
        prop_oneof![3 => select(fragments), 2 => select(COMMON_FRAGMENTS)],
        0..40,
    )
    .prop_map(|parts| parts.concat())
}

/// Reads `text`, and asserts that any error has a valid location and no control characters.
fn assert_ok_or_valid_error(json: &str, text: String) {
    let lines = text.split(['\n', '\r']).count() as u64;
    if let Err(error) = try_read_sources(
        Reader::new().with_options(parse_options(json)),
        [Source::bytes("f", text)],
    ) {
        let message = error.to_string();
        assert!(
            message.starts_with("f:") && !message.contains(char::is_control),
            "{message}"
        );
        assert!(
            error
                .get_line()
                .is_none_or(|line| (1..=lines).contains(&line)),
            "{message}"
        );
    }
}

const LOG_FRAGMENTS: &[&str] = &[
    "Mar  5 10:00:00 ",
    "2024-03-05T10:00:00Z",
    "host ",
    "app[1]: ",
    "INFO ",
    "error",
    "[",
    "]",
    "(",
    ")",
    ":",
    "=",
    ",",
    ".",
    "\"",
    "/",
    "?",
    "user ",
    "for ",
    "ann",
    "u1",
    "17",
    "MB",
    "Jun ",
    "<*>",
    "<#>",
    "<...>",
    "<",
    "http://",
    "a.b.C",
    "\x1b[",
    "HTTP/1.1",
];

/// Generates a line that is a whole record in any position. A message of the form of a Go function,
/// such as `a.b.C`, is excluded, since after an error it belongs to that error's stack trace.
fn generate_record() -> impl Strategy<Value = String> {
    let go_function = regex::Regex::new(r"(^|: )[\w./-]+\.(\w+|.*\))$").unwrap();
    vec(select(LOG_FRAGMENTS), 2..5)
        .prop_map(|parts| parts.concat())
        .prop_filter("a stack frame", move |line| !go_function.is_match(line))
}

proptest! {
    #![proptest_config(build_seeded_config(400))]

    #[test]
    fn abbadingo_reader_never_panics(text in generate_text(&["2 2\n", "1 1 ", "-1 ", "+ ", "? ", "#", "18446744073709551616"])) {
        assert_ok_or_valid_error(r#"{"format":"abbadingo"}"#, text.clone());
        assert_ok_or_valid_error("{}", text);
    }

    #[test]
    fn strace_reader_never_panics(text in generate_text(&[
        "7 ", "[pid 8] ", "[", "]", "<", ">", "(+", "read(", ") = 0", " <unfinished ...>", "<... ",
        " resumed>", "+++ ", "killed ", "exited ", " +++", "--- ", "Process 8 attached", "99999999999 ",
    ])) {
        assert_ok_or_valid_error(r#"{"format":"strace"}"#, text.clone());
        assert_ok_or_valid_error("{}", text);
    }

    #[test]
    fn csv_reader_never_panics(text in generate_text(&[
        "k,a,", ",", "\"", "2024-", "03", "/", ":", "T", "99", "Mar", "PM", "+", ".", "1e19", "-", "Z",
    ])) {
        assert_ok_or_valid_error("{}", format!("case,event,time\nk,a,{text}"));
    }

    #[test]
    fn xml_and_json_readers_never_panic(text in generate_text(&[
        "<log>", "</log>", "<trace>", "</trace>", "<event", "/>", ">", "<!", "--", " key=\"", "\"", "&",
        "{", "}", "[", "]", "\"events\":", "\"resourceSpans\":", "\\", ",",
    ])) {
        for format in ["xes", "jsonl", "otlp"] {
            assert_ok_or_valid_error(&format!(r#"{{"format":"{format}"}}"#), text.clone());
        }
    }

    #[test]
    fn saved_templates_reproduce_mined_events(text in generate_text(LOG_FRAGMENTS)) {
        let log = format!("first line of the log\n{text}");
        let learned = read_with_options(r#"{"trace_id":"^()","format":"log"}"#, log.clone());
        let reread = read_with_saved_options(&learned, log);
        prop_assert_eq!(reread.traces, learned.traces);
        prop_assert_eq!(reread.report.novel.first, []);
    }

    #[test]
    fn mined_templates_are_independent_of_line_order(mut lines in vec(generate_record(), 1..30)) {
        let mined = |lines: &[String]| {
            let log = lines.join("\n") + "\n";
            read_with_options(r#"{"trace_id":"^()","format":"log"}"#, log).report.reading.templates
        };
        let before = mined(&lines);
        lines.reverse();
        prop_assert_eq!(mined(&lines), before);
    }

    #[test]
    fn word_splitting_matches_split_ascii_whitespace(text in generate_text(&["b", "abcdefg", "\x01", "\x0c"])) {
        let text = text.replace('\r', "") + "\nlast";
        let lines = text.lines().map(|line| line.split_ascii_whitespace().collect::<Vec<_>>().join("|"));
        let expected: Vec<_> = lines.filter(|line| !line.is_empty()).collect();
        prop_assert_eq!(read_with_options(r#"{"format":"lines"}"#, text).format_traces(), expected);
    }

    #[test]
    fn json_array_scanning_matches_serde_json(names in vec(generate_text(&["\"", "\\", "]", ","]), 0..5)) {
        let result = read_with_options("{}", serde_json::json!({ "events": names }).to_string());
        prop_assert_eq!(&result.traces[0].events, &names);
    }
}

proptest! {
    #![proptest_config(build_seeded_config(20))]

    #[test]
    fn grouping_is_a_stable_sort_by_trace_and_time(
        rows in vec((0..700_u32, 0..300_u32, prop_oneof![-3..3_i64, any::<i64>()]), 1..3000),
    ) {
        let mut table = "case,event,time\nfirst,0,0\n".to_owned();
        let mut expected = indexmap::IndexMap::<_, Vec<_>>::new();
        for (line, (case, event, time)) in (3..).zip(rows) {
            // Short ids are stored inline and long ones are hashed, so both lengths are generated.
let case = format!("{case:0width$}", width = case as usize % 20);
table += &format!("{case},{event},{time}\n");
            expected.entry(case).or_default().push((time, line, event.to_string()));
        }
        let traces = read_with_options("{}", table).traces;
        prop_assert_eq!(traces.len(), expected.len() + 1);
        for (trace, (id, mut events)) in traces[1..].iter().zip(expected) {
            events.sort();
            let (lines, names): (Vec<u64>, Vec<_>) = events.into_iter().map(|row| (row.1, row.2)).unzip();
            prop_assert_eq!((&trace.id, &trace.lines, &trace.events), (&Some(id), &lines, &names));
        }
    }
}
