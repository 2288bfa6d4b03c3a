//! The trace-reading flags, shared by `learn`, `check`, `eval` and `traces`.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use automata_core::text::parse_duration;
use automata_core::{DateOrder, Model, Names, Reading, Trace};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use trace_io::{Reader, Registry, Report, Source, read_templates};

use crate::console;
use crate::observer::CliObserver;

#[derive(clap::Args)]
#[command(next_help_heading = "Reading")]
pub(crate) struct ReadingFlags {
    /// abbadingo, lines, jsonl, csv, parquet, xes, otlp, jaeger, strace or log [default: by extension or content]
    #[arg(long, value_name = "NAME")]
    format: Option<String>,
    /// The column or key that holds a trace's id, or NAME~REGEX for a part of it; for a raw log, a
    /// regular expression whose first group is the id
    #[arg(long, value_name = "NAME|REGEX", allow_hyphen_values = true)]
    trace_id: Option<String>,
    /// The same for the event's name. Repeat it, or use several groups, to join parts with `+`
    /// [default for a raw log or a message field: mined templates]
    #[arg(long, value_name = "NAME|REGEX", allow_hyphen_values = true)]
    event: Vec<String>,
    /// The same for the time by which events are ordered
    #[arg(long, value_name = "NAME|REGEX")]
    time: Option<String>,
    /// The same for a trace's label: true or 1 is positive, false or 0 negative
    #[arg(long, value_name = "NAME|REGEX")]
    label: Option<String>,
    /// The same for a trace's number of occurrences
    #[arg(long, value_name = "NAME|REGEX")]
    count: Option<String>,
    /// Read each file as one trace; a directory means the files in it
    #[arg(long, conflicts_with = "trace_id")]
    trace_per_file: bool,
    /// Keep events in the order of the files, whatever their times
    #[arg(long, conflicts_with = "time")]
    keep_order: bool,
    /// End a trace when its id is idle for longer than this, such as 30m, so that ids may be reused
    #[arg(long, value_name = "DURATION", value_parser = parse_duration, conflicts_with = "keep_order")]
    session_gap: Option<Duration>,
    /// How to read a date such as 01/02/2024, if no other date disambiguates it
    #[arg(long, value_name = "ORDER", value_parser = build_date_order_parser())]
    date_order: Option<DateOrder>,
    /// A raw log's templates, one a line, as `traces --list-templates` prints them
    #[arg(long, value_name = "FILE", conflicts_with = "event")]
    templates: Option<PathBuf>,
    /// The text encoding, such as windows-1252 [default: UTF-8, or as a byte order mark says]
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
}

fn build_date_order_parser() -> impl TypedValueParser<Value = DateOrder> {
    PossibleValuesParser::new(["day-first", "month-first", "year-first"]).map(|order| {
        match order.as_str() {
            "day-first" => DateOrder::DayFirst,
            "month-first" => DateOrder::MonthFirst,
            _ => DateOrder::YearFirst,
        }
    })
}

impl ReadingFlags {
    /// Every path that a command reads, and so must not overwrite: `files` and the templates.
    pub(crate) fn collect_input_paths<'a>(
        &'a self,
        files: impl IntoIterator<Item = &'a PathBuf>,
    ) -> Vec<&'a PathBuf> {
        files.into_iter().chain(&self.templates).collect()
    }

    /// Builds a reader configured by these flags.
    pub(crate) fn build_reader<'a>(&self, registry: &'a Registry) -> Result<Reader<'a>> {
        let templates = self.templates.as_deref().map(read_templates).transpose()?;
        Ok(Reader::new().with_registry(registry).with_options(Reading {
            format: self.format.clone(),
            trace_id: self.trace_id.clone(),
            event: self.event.clone(),
            time: self.time.clone(),
            label: self.label.clone(),
            count: self.count.clone(),
            trace_per_file: self.trace_per_file,
            keep_order: self.keep_order,
            session_gap: self.session_gap,
            date_order: self.date_order,
            encoding: self.encoding.clone(),
            templates: templates.unwrap_or_default(),
            ..Reading::default()
        }))
    }

    /// Passes each trace of `files` to `add_trace`, and prints progress and warnings. `configure`
    /// receives a reader that has the saved options of `model`.
    pub(crate) fn read_model_traces(
        &self,
        registry: &Registry,
        model: &Model,
        files: &[PathBuf],
        configure: impl FnOnce(Reader<'_>) -> Reader<'_>,
        mut add_trace: impl FnMut(&Names, &Trace<'_>),
    ) -> Result<(Names, Report)> {
        let (mut names, mut observer) = (Names::default(), CliObserver::new());
        let reader = (self.build_reader(registry)?).with_saved_options(model.reading.clone());
        let reader = configure(reader).with_observer(&mut observer);
        let report = reader.for_each_trace(iter_sources(files), &mut names, |trace, names| {
            add_trace(names, &trace);
            ControlFlow::Continue(())
        })?;
        observer.clear_progress();
        print_warnings(&report);
        Ok((names, report))
    }
}

/// The sources that `files` name.
pub(crate) fn iter_sources(files: &[PathBuf]) -> impl Iterator<Item = Source> {
    files.iter().map(Source::path)
}

/// Prints a detected trace id, and warnings about unmatched lines and other suspicious input.
pub(crate) fn print_warnings(report: &Report) {
    if let Some(choice) = &report.detected_trace_id {
        console::print_note(&format!("note: {choice}"));
    }
    for warning in report.format_warnings() {
        console::print_warning(&warning);
    }
}
