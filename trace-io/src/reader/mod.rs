//! Reads sources to their end, or tails one as it grows.

mod dispatch;
mod follow;

use std::cell::{Cell, RefCell};
use std::ops::ControlFlow;

use automata_core::{Names, NamingVersion, Observer, Progress, Reading, Sample, Trace};

use crate::formats::arrow::get_options_format;
use crate::formats::flush_spans;
use crate::group::GroupingStatistics;
use crate::naming::EventNamer;
use crate::options;
use crate::report::coverage::{compute_unmatched_per_million, detect_low_coverage};
use crate::sink::ItemCallback;
use crate::source::encoding::find_encoding;
use crate::source::live::Live;
use crate::stream::StreamItem;
use crate::time::{ClockOptions, TimestampParser};
use crate::warnings::collect_warnings;
use crate::{Diagnostic, Error, Registry, Report, Sink, Source};

/// Reads traces from [`Source`]s. With no options, each source's format and columns are detected
/// from its name and content.
#[derive(Default)]
#[must_use]
pub struct Reader<'a> {
    registry: Option<&'a Registry>,
    user_options: Reading,
    saved_options: Reading,
    checks_coverage: bool,
    allows_unmatched: bool,
    with_origins: bool,
    with_durations: bool,
    with_event_times: bool,
    observer: Option<RefCell<&'a mut dyn Observer>>,
}

impl<'a> Reader<'a> {
    /// A reader of the built-in formats.
    pub fn new() -> Self {
        Self::default()
    }

    /// Selects formats from `registry`.
    pub fn with_registry(self, registry: &'a Registry) -> Self {
        Self {
            registry: Some(registry),
            ..self
        }
    }

    /// Sets the options that the user gave.
    pub fn with_options(self, user_options: Reading) -> Self {
        Self {
            user_options,
            ..self
        }
    }

    /// Sets the options saved in a model. The user's options take priority, and a source in another
    /// format is still read in its own format. No further templates are mined.
    pub fn with_saved_options(self, mut saved_options: Reading) -> Self {
        saved_options.naming.get_or_insert(NamingVersion::V1);
        Self {
            saved_options,
            checks_coverage: true,
            ..self
        }
    }

    /// If `allows_unmatched` is set, any share of unmatched lines is accepted, and
    /// [`Report::low_coverage`] is always `None`.
    pub fn allow_unmatched(self, allows_unmatched: bool) -> Self {
        Self {
            allows_unmatched,
            ..self
        }
    }

    /// Fills [`Trace::event_origins`] when a trace's events are on different lines.
    pub fn with_event_origins(self, with_origins: bool) -> Self {
        Self {
            with_origins,
            ..self
        }
    }

    /// Fills [`Trace::durations`] and the duration of a [`StreamItem::Event`], so that a check fails
    /// slow steps. Input without timestamps is then an error. [`Reader::sample`] always collects the
    /// durations that there are.
    pub fn with_durations(self, with_durations: bool) -> Self {
        Self {
            with_durations,
            ..self
        }
    }

    /// Fills [`Trace::event_times`] when a trace's events are on different lines.
    pub fn with_event_times(self, with_event_times: bool) -> Self {
        Self {
            with_event_times,
            ..self
        }
    }

    /// Reports progress to `observer`, which may cancel.
    pub fn with_observer(self, observer: &'a mut dyn Observer) -> Self {
        Self {
            observer: Some(RefCell::new(observer)),
            ..self
        }
    }

    /// Reads all traces into a sample. Events with the same trace id are one trace, even across
    /// sources.
    ///
    /// # Errors
    /// If a source is unreadable or malformed, an option does not apply to it, or there is no
    /// trace.
    pub fn sample(
        &self,
        sources: impl IntoIterator<Item = Source>,
    ) -> Result<(Sample, Report), Error> {
        let mut sample = Sample::new();
        let mut names = Names::default();
        let report = self.read_traces(sources, &mut names, true, |trace, _| {
            sample.add_trace(trace);
            ControlFlow::Continue(())
        })?;
        sample.names = names;
        Ok((sample, report))
    }

    /// Passes each trace to `visit`: immediately if a line contains a whole trace, and otherwise at
    /// the end of the input, in order of first appearance.
    ///
    /// Names and files are added to `names`. If it is initialised with a machine's alphabets, the
    /// traces use the machine's symbols.
    ///
    /// # Errors
    /// As for [`Reader::sample`], and [`Error::Cancelled`] if `visit` breaks.
    pub fn for_each_trace(
        &self,
        sources: impl IntoIterator<Item = Source>,
        names: &mut Names,
        visit: impl FnMut(Trace<'_>, &Names) -> ControlFlow<()>,
    ) -> Result<Report, Error> {
        self.read_traces(sources, names, self.with_durations, visit)
    }

    fn read_traces(
        &self,
        sources: impl IntoIterator<Item = Source>,
        names: &mut Names,
        with_durations: bool,
        mut visit: impl FnMut(Trace<'_>, &Names) -> ControlFlow<()>,
    ) -> Result<Report, Error> {
        let sources = Source::expand_directories(sources)?;
        let total_bytes = sources.iter().map(Source::get_size).sum();
        let mut on_item = |item: StreamItem<'_>| match item {
            StreamItem::Trace(trace, names) if visit(trace, names).is_break() => {
                Err(Error::Cancelled)
            }
            _ => Ok(()),
        };
        let mut sink = self.create_sink(names, &mut on_item, None, with_durations)?;
        let bytes_read = Cell::new(0);
        for source in sources {
            let (name, previous_bytes) = (source.get_name().to_owned(), bytes_read.get());
            let on_progress = |bytes| {
                bytes_read.set(previous_bytes + bytes);
                self.report_progress(previous_bytes + bytes, total_bytes)
            };
            (source.open_content())
                .and_then(|content| self.read_content(&name, content, &on_progress, &mut sink))
                .map_err(|error| error.with_file(&name))?;
        }
        flush_spans(&mut sink)?;
        let statistics = sink.emit_grouped_traces(self.with_origins, &|| self.is_cancelled())?;
        if sink.report.trace_count == 0 {
            return Err(sink.report.build_no_traces_error());
        }
        self.require_timestamps(&sink)?;
        Ok(self.build_report(sink, &statistics))
    }

    fn create_sink<'s>(
        &self,
        names: &'s mut Names,
        on_item: ItemCallback<'s>,
        live: Option<&'s Live<'s>>,
        with_durations: bool,
    ) -> Result<Sink<'s>, Error> {
        // An invalid option is not an error in any file, so it is rejected before the first file is
        // opened.
        let options = options::merge_options(&self.user_options, &self.saved_options);
        options.encoding.as_deref().map(find_encoding).transpose()?;
        if let Some(name) = &self.user_options.format {
            self.get_registry().find_by_name(name)?;
        }
        let user_templates =
            Some(&self.user_options.templates).filter(|templates| !templates.is_empty());
        let templates = user_templates
            .unwrap_or(&self.saved_options.templates)
            .clone();
        let is_mining_enabled = self.saved_options.templates.is_empty();
        let clock = TimestampParser::new(&options);
        let namer = EventNamer::new(
            options.lifecycle,
            templates,
            live.is_none(),
            is_mining_enabled,
        );
        let clock_options = ClockOptions {
            with_durations,
            with_event_times: self.with_event_times,
            session_gap: options.session_gap,
        };
        let mut sink = Sink::new(names, on_item, namer, clock, live, clock_options);
        sink.spans.service_naming = options.service;
        Ok(sink)
    }

    /// Fails if the user's options need timestamps, and `sink` received events but no timestamp.
    fn require_timestamps(&self, sink: &Sink<'_>) -> Result<(), Error> {
        let flag = match self.user_options.session_gap {
            _ if sink.has_timed_event || sink.report.event_count == 0 => return Ok(()),
            _ if self.with_durations => "--timing",
            Some(_) => "--session-gap",
            None => return Ok(()),
        };
        Err(Error::new(format!(
            "{flag} needs timestamps, and no event has one; name their field with --time, and do \
             not pass --keep-order"
        )))
    }

    fn get_registry(&self) -> &Registry {
        static DEFAULT_REGISTRY: Registry = Registry::new();
        self.registry.unwrap_or(&DEFAULT_REGISTRY)
    }

    fn is_cancelled(&self) -> bool {
        self.observer
            .as_ref()
            .is_some_and(|observer| observer.borrow().is_cancelled())
    }

    fn report_progress(&self, bytes: u64, total_bytes: Option<u64>) -> Result<(), Error> {
        if let Some(observer) = &self.observer {
            observer.borrow_mut().on_progress(Progress::Reading {
                bytes_read: bytes,
                total_bytes,
            });
        }
        if self.is_cancelled() {
            Err(Error::Cancelled)
        } else {
            Ok(())
        }
    }

    fn build_report(&self, sink: Sink<'_>, statistics: &GroupingStatistics) -> Report {
        let mut report = sink.report;
        let mut reading = options::merge_options(&self.user_options, &self.saved_options);
        // A detected format will be detected again, so it is saved only if options depend on it.
        let depends_on_format =
            !options::list_field_flags(&reading).is_empty() || reading.trace_per_file;
        let format = report
            .sources
            .first()
            .filter(|_| depends_on_format || reading.format.is_some());
        reading.format = format.map(|source| get_options_format(&source.format).to_owned());
        if let Some(choice) = &report.detected_trace_id {
            reading.format = Some(choice.format.clone());
            reading.trace_id = Some(choice.selected.selector.clone());
        }
        reading.naming.get_or_insert_default();
        reading.lifecycle = sink.namer.lifecycle;
        reading.templates = sink.namer.templates.into_entries();
        reading.service = sink.spans.service_naming;
        reading.unmatched_per_million =
            compute_unmatched_per_million(report.event_count, report.unmatched.count);
        report.reading = reading;
        if self.checks_coverage && !self.allows_unmatched {
            report.low_coverage = detect_low_coverage(
                report.event_count,
                report.unmatched.count,
                &self.saved_options,
            );
        }
        let warnings =
            collect_warnings(statistics, &sink.timestamp_parser, &sink.names.events).into_iter();
        report.warnings.extend(warnings.map(|message| Diagnostic {
            file: None,
            line: None,
            message,
        }));
        report
    }
}
