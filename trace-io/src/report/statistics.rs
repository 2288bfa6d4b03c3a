//! Statistics and warnings from reading.

use automata_core::text::format_count;
use automata_core::{Reading, Trace};

use super::coverage::LowCoverage;
use crate::error::truncate_for_message;
use crate::{Diagnostic, Error, TraceIdChoice};

/// The options used for reading, with statistics and warnings.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Report {
    /// The options and templates with which later input is read in the same way. Save them in the
    /// model.
    pub reading: Reading,
    /// Each source, in the order of [`Names::files`](automata_core::Names::files).
    pub sources: Vec<SourceReport>,
    /// The trace id, if it was detected from its values. [`Report::reading`] then contains it.
    pub detected_trace_id: Option<TraceIdChoice>,
    /// The number of traces, including duplicates.
    pub trace_count: u64,
    /// The number of their events.
    pub event_count: u64,
    /// Lines that belong to no trace, and were skipped.
    pub unmatched: LineSummary,
    /// Lines that match no saved template, and were read as new events.
    pub novel: LineSummary,
    /// Present if a far smaller share of the lines matched a trace than when the model given to
    /// [`Reader::with_saved_options`](crate::Reader::with_saved_options) was learned.
    pub low_coverage: Option<LowCoverage>,
    /// Other warnings about the input.
    pub warnings: Vec<Diagnostic>,
}

/// How one source was read.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct SourceReport {
    /// The source's name.
    pub file: String,
    /// The name of its format.
    pub format: String,
    /// The role and name of each column or key that was used, such as `("time", "created")`.
    pub fields: Vec<(&'static str, String)>,
}

/// A count of lines, with the first few as examples.
#[derive(Debug, Clone, Default, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct LineSummary {
    /// The number of lines.
    pub count: u64,
    /// The first few, each with the start of its text as the message.
    pub first: Vec<Diagnostic>,
}

impl LineSummary {
    const MAX_EXAMPLES: usize = 5;

    pub(crate) fn add_line(&mut self, file: &str, line: u64, text: &str) {
        self.count += 1;
        if self.first.len() < Self::MAX_EXAMPLES {
            let (file, line) = (Some(file.to_owned()), Some(line));
            self.first.push(Diagnostic {
                file,
                line,
                message: truncate_for_message(text),
            });
        }
    }

    fn format_summary(&self, description: &str) -> Option<String> {
        let examples: String = self
            .first
            .iter()
            .map(|line| format!("\n  {line}"))
            .collect();
        let truncation_note = if self.count > self.first.len() as u64 {
            ", starting with"
        } else {
            ""
        };
        (self.count > 0).then(|| {
            format!(
                "{} {description}{truncation_note}:{examples}",
                format_count(self.count, "line")
            )
        })
    }
}

impl Report {
    pub(crate) const EMPTY_FILE_MESSAGE: &str =
        "the file is empty; check the program that wrote it";

    #[inline]
    pub(crate) fn count_trace(&mut self, trace: &Trace<'_>) {
        self.trace_count = self.trace_count.saturating_add(trace.count);
        let events = trace.count.saturating_mul(trace.events.len() as u64);
        self.event_count = self.event_count.saturating_add(events);
    }

    pub(crate) fn set_source_fields(&mut self, fields: Vec<(&'static str, String)>) {
        if let Some(source) = self.sources.last_mut() {
            source.fields = fields;
        }
    }

    /// The error for input in which no trace was found.
    pub(crate) fn build_no_traces_error(&self) -> Error {
        let empty = self
            .warnings
            .iter()
            .find(|warning| warning.message == Self::EMPTY_FILE_MESSAGE);
        if let Some(line) = self.unmatched.first.first() {
            let message = format!(
                "no line matches with both a trace id and an event, the first being `{}`; check \
                 --trace-id and --event, which are regular expressions for a raw log and names \
                 for a table, or choose a --format",
                line.message
            );
            return Error::Invalid(Box::new(Diagnostic {
                message,
                ..line.clone()
            }));
        }
        match (empty, self.sources.first()) {
            (Some(empty), _) => Error::Invalid(Box::new(empty.clone())),
            (None, Some(source)) => {
                let message = format!("read as {}, the file contains no traces", source.format);
                Error::at(1, message).with_file(&source.file)
            }
            (None, None) => Error::new("there is no input; specify a file"),
        }
    }

    /// The warnings and the unmatched and novel lines, as text with control characters escaped.
    pub fn format_warnings(&self) -> Vec<String> {
        let summaries = [
            self.unmatched
                .format_summary("matched no trace and will be skipped"),
            self.novel
                .format_summary("matched no template and counted as new events"),
        ];
        self.warnings
            .iter()
            .map(Diagnostic::to_string)
            .chain(summaries.into_iter().flatten())
            .chain(self.low_coverage.map(|coverage| coverage.to_string()))
            .collect()
    }
}
