//! Tests that the edge-case files in `fixtures/cases` give the results in `EXPECTED.tsv`.

use crate::common::{get_fixture_path, try_read_sources};
use automata_core::PrefixTree;
use trace_io::{Label, Reader, Reading, Source};

fn build_reader(format: &str) -> Reader<'static> {
    let mut options = Reading::default();
    if format == "raw-log" {
        options.trace_id = Some(r"^\d+,([^,]+),".to_owned());
        options.event = vec![r"^\d+,[^,]+,(.+)$".to_owned()];
    }
    Reader::new().with_options(options)
}

/// Every property of `file` that `EXPECTED.tsv` may list, in that table's notation.
fn compute_properties(file: &str, format: &str) -> Result<Vec<String>, Box<dyn std::error::Error>> {
    let source = || [Source::path(get_fixture_path("cases").join(file))];
    let (sample, report) = build_reader(format).sample(source())?;
    assert_eq!(report.sources[0].format, format.trim_start_matches("raw-"));
    let traces = try_read_sources(build_reader(format), source())?.traces;
    let sequences: Vec<_> = traces.into_iter().map(|trace| trace.events).collect();
    let unmatched: Vec<_> = report
        .unmatched
        .first
        .iter()
        .filter_map(|diagnostic| diagnostic.line)
        .collect();
    let labelled: Vec<_> = sample
        .traces()
        .filter(|trace| trace.label != Label::Unknown)
        .collect();
    let tree = PrefixTree::from_traces(sample.infer_kind(), &sample.names, &labelled)?;
    Ok(vec![
        format!("traces={}", sample.get_trace_count()),
        format!("pos={}", sample.count_with_label(Label::Positive)),
        format!("neg={}", sample.count_with_label(Label::Negative)),
        format!("unlabelled={}", sample.count_with_label(Label::Unknown)),
        format!("events={}", report.event_count),
        format!("alphabet={}", sample.names.events.len()),
        format!("pta_states={}", tree.get_node_count()),
        format!("seqs={}", serde_json::to_string(&sequences)?),
        format!("unmatched_lines={unmatched:?}"),
    ])
}

#[test]
fn fixture_files_match_expected_results() {
    let table = std::fs::read_to_string(get_fixture_path("cases/EXPECTED.tsv")).unwrap();
    let rows = table
        .lines()
        .skip(1)
        .map(|row| row.split('\t').collect::<Vec<_>>());
    let rows: Vec<_> = rows.filter(|row| !row[1].starts_with("dot")).collect();
    assert_eq!(rows.len(), 25);
    for row in rows {
        let (file, expected) = (row[0], row[3].split(" ; ").next().unwrap());
        let properties = compute_properties(file, row[1]);
        if let Some(line) = expected.strip_prefix("error line=") {
            let message = properties.unwrap_err().to_string();
            let location = message.split(": ").next().unwrap();
            assert!(location.ends_with(&format!("{file}:{line}")), "{message}");
        } else {
            let mut properties = properties.unwrap();
            properties.retain(|property| {
                expected.contains(property.split_inclusive('=').next().unwrap())
            });
            assert_eq!(properties.join(" "), expected, "{file}");
        }
    }
}

#[test]
fn error_messages_contain_cause() {
    for (file, format, cause) in [
        (
            "abb-contradiction.txt",
            "abbadingo",
            "abb-contradiction.txt:2",
        ),
        ("abb-empty-file.txt", "abbadingo", "the file is empty"),
        (
            "abb-header-count.txt",
            "abbadingo",
            "declares 5 traces and the file has 3",
        ),
        (
            "abb-length-field.txt",
            "abbadingo",
            "length is 3, but the line has 2 symbols",
        ),
        (
            "csv-short-row.csv",
            "csv",
            "has 1 field, but the header has 3",
        ),
        (
            "xes-truncated.xes",
            "xes",
            "ends with <trace> and <log> open",
        ),
    ] {
        let message = compute_properties(file, format).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn lifecycle_is_appended_in_lower_case() {
    let result = try_read_sources(
        Reader::new(),
        [Source::path(get_fixture_path("cases/xes-lifecycle.xes"))],
    )
    .unwrap();
    assert_eq!(
        result.format_traces(),
        ["pack+start|pack+complete|ship+start|ship+complete|bill"]
    );
}
