//! Parses the labels and counts of traces.

use automata_core::Label;

use crate::error::truncate_for_message;
use crate::{Error, Sink, limits};

const LABEL_WORDS: &[(Label, &[&str])] = &[
    (
        Label::Positive,
        &[
            "1", "true", "1.0", "+", "yes", "positive", "pos", "accept", "accepted", "normal",
        ],
    ),
    (
        Label::Negative,
        &[
            "0",
            "false",
            "0.0",
            "-",
            "no",
            "negative",
            "neg",
            "reject",
            "rejected",
            "abnormal",
            "anomaly",
            "anomalous",
        ],
    ),
    (Label::Unknown, &["-1", "?", "null", "unknown"]),
];
/// Under `NamingVersion::V1`, these words do not make a `label` column a label.
const V2_LABEL_WORDS: &[(Label, &[&str])] = &[
    (
        Label::Positive,
        &["+1", "good", "benign", "valid", "pass", "passed", "success"],
    ),
    (
        Label::Negative,
        &[
            "bad",
            "malicious",
            "attack",
            "invalid",
            "fail",
            "failed",
            "failure",
        ],
    ),
];

pub(super) fn parse_label(text: &str, is_v1: bool) -> Option<Label> {
    let text = text.trim();
    let mut groups = LABEL_WORDS
        .iter()
        .chain(if is_v1 { &[] } else { V2_LABEL_WORDS });
    let group = groups.find(|(_, words)| words.iter().any(|word| word.eq_ignore_ascii_case(text)));
    group.map(|(label, _)| *label)
}

/// Reads the labels of one source, and detects the convention in which -1 is the negative class.
#[derive(Default)]
pub(crate) struct LabelReader {
    first_minus_one_line: Option<u64>,
    has_negative: bool,
}

impl LabelReader {
    pub(crate) fn read(&mut self, text: &str, line: u64) -> Result<Label, Error> {
        let label = parse_label_field(text, line)?;
        self.has_negative |= label == Label::Negative;
        if text == "-1" {
            self.first_minus_one_line.get_or_insert(line);
        }
        Ok(label)
    }

    /// Warns if the source had the label -1 and no negative label.
    pub(crate) fn report_ambiguous_labels(self, sink: &mut Sink<'_>) {
        if self.first_minus_one_line.is_some() && !self.has_negative {
            let message = "the label -1 means unknown, so no trace is negative; if -1 marks the \
                           negative traces, replace it with 0 or false";
            sink.add_warning(self.first_minus_one_line, message);
        }
    }
}

pub(crate) fn parse_label_field(text: &str, line: u64) -> Result<Label, Error> {
    parse_label(text, false).ok_or_else(|| {
        let message = format!(
            "`{}` is not a valid label; write true or 1 for a positive trace, false or 0 for a negative \
             one, and null or ? for unknown",
            truncate_for_message(text)
        );
        Error::at(line, message)
    })
}

pub(crate) fn parse_count_field(text: &str, line: u64) -> Result<u64, Error> {
    // Data frames write integers as `3.0`.
    let count = text.strip_suffix(".0").unwrap_or(text).parse().ok();
    count
        .filter(|count| (1..=limits::MAX_TRACE_COUNT).contains(count))
        .ok_or_else(|| {
            let (text, most) = (truncate_for_message(text), limits::MAX_TRACE_COUNT);
            Error::at(
                line,
                format!("`{text}` is not a valid count; write an integer from 1 to {most}"),
            )
        })
}
