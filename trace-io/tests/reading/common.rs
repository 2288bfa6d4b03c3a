//! Test helpers that read text into lists of names.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use trace_io::{Error, Label, Names, Reader, Reading, Report, Source};

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct ResolvedTrace {
    pub(crate) id: Option<String>,
    pub(crate) events: Vec<String>,
    pub(crate) outputs: Vec<String>,
    pub(crate) label: Label,
    pub(crate) count: u64,
    pub(crate) lines: Vec<u64>,
}

#[derive(Debug)]
pub(crate) struct ReadResult {
    pub(crate) traces: Vec<ResolvedTrace>,
    pub(crate) report: Report,
}

impl ReadResult {
    /// Each trace as its events joined by `|`.
    pub(crate) fn format_traces(&self) -> Vec<String> {
        self.traces
            .iter()
            .map(|trace| trace.events.join("|"))
            .collect()
    }

    pub(crate) fn get_ids(&self) -> Vec<&str> {
        self.traces
            .iter()
            .filter_map(|trace| trace.id.as_deref())
            .collect()
    }

    pub(crate) fn get_format(&self) -> &str {
        &self.report.sources[0].format
    }

    pub(crate) fn format_warnings(&self) -> String {
        self.report.format_warnings().join("\n")
    }
}

pub(crate) fn get_fixture_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../fixtures")
        .join(name)
}

/// Parses options from the JSON form in which a model stores them.
pub(crate) fn parse_options(json: &str) -> Reading {
    serde_json::from_str(json).unwrap()
}

pub(crate) fn try_read_sources(
    reader: Reader<'_>,
    sources: impl IntoIterator<Item = Source>,
) -> Result<ReadResult, Error> {
    let mut traces = Vec::new();
    let report = reader.with_event_origins(true).for_each_trace(
        sources,
        &mut Names::default(),
        |trace, names| {
            traces.push(ResolvedTrace {
                id: trace.id.map(str::to_owned),
                events: names.events.spell(trace.events),
                outputs: names.outputs.spell(trace.outputs),
                label: trace.label,
                count: trace.count,
                lines: (0..trace.events.len())
                    .map(|index| trace.get_event_origin(index).line)
                    .collect(),
            });
            ControlFlow::Continue(())
        },
    )?;
    Ok(ReadResult { traces, report })
}

fn try_read_content(json: &str, content: impl Into<Vec<u8>>) -> Result<ReadResult, Error> {
    try_read_sources(
        Reader::new().with_options(parse_options(json)),
        [Source::bytes("input", content)],
    )
}

#[track_caller]
pub(crate) fn read_content(content: impl Into<Vec<u8>>) -> ReadResult {
    read_with_options("{}", content)
}

#[track_caller]
pub(crate) fn read_with_options(json: &str, content: impl Into<Vec<u8>>) -> ReadResult {
    try_read_content(json, content).unwrap()
}

/// Reads `content` as `check` would with a model learned from `learned`.
#[track_caller]
pub(crate) fn read_with_saved_options(
    learned: &ReadResult,
    content: impl Into<Vec<u8>>,
) -> ReadResult {
    let reader = Reader::new().with_saved_options(learned.report.reading.clone());
    try_read_sources(reader, [Source::bytes("later", content)]).unwrap()
}

#[track_caller]
pub(crate) fn assert_read_error(
    json: &str,
    content: impl Into<Vec<u8>>,
    expected_substrings: &[&str],
) {
    let message = try_read_content(json, content).unwrap_err().to_string();
    for expected in expected_substrings {
        assert!(message.contains(expected), "no {expected:?} in {message:?}");
    }
}
