//! The sink to which a format writes traces and events.

use automata_core::{Label, Names, Origin, Reading, Symbol, Trace};

use crate::group::{GroupingStatistics, TraceGrouper};
use crate::naming::{EventName, EventNamer, PendingName};
use crate::options::SourceOptions;
use crate::source::live::Live;
use crate::spans::SpanStore;
use crate::templates::LogMessage;
use crate::text::symbol_cache::SymbolCache;
use crate::time::{ClockOptions, LiveClocks, TimestampParser};
use crate::{Diagnostic, Error, Line, Report, StreamItem, Timestamp};

/// One event of a trace whose other events may be anywhere in the input.
#[derive(Debug, Clone, Copy)]
pub struct Event<'a> {
    /// The id of its trace.
    pub trace: &'a str,
    /// The event's name.
    pub name: &'a str,
    /// The event's line number.
    pub line: u64,
    /// The event's timestamp. An event without one stays after the previous event of its trace.
    pub time: Option<Timestamp>,
    /// The lifecycle value, such as `start` or `complete`.
    pub lifecycle: Option<&'a str>,
}

impl<'a> Event<'a> {
    /// An event with no time and no lifecycle.
    pub fn new(trace: &'a str, name: &'a str, line: u64) -> Self {
        Self {
            trace,
            name,
            line,
            time: None,
            lifecycle: None,
        }
    }
}

/// Receives each finished trace, and in a live read each event too.
pub(crate) type ItemCallback<'a> = &'a mut dyn FnMut(StreamItem<'_>) -> Result<(), Error>;

/// Receives whole traces, which it emits immediately, and single events, which it groups by trace
/// id and sorts by timestamp.
pub struct Sink<'a> {
    pub(crate) names: &'a mut Names,
    pub(crate) options: SourceOptions,
    pub(crate) timestamp_parser: TimestampParser,
    pub(crate) report: Report,
    pub(crate) namer: EventNamer,
    on_item: ItemCallback<'a>,
    /// `None` in a live read, where events are emitted immediately.
    grouper: Option<TraceGrouper>,
    symbol_cache: SymbolCache,
    /// The index of the current source.
    pub(crate) file_index: u32,
    pub(crate) spans: SpanStore,
    pub(crate) live: Option<&'a Live<'a>>,
    clocks: LiveClocks,
    /// Whether any event had a timestamp.
    pub(crate) has_timed_event: bool,
}

impl<'a> Sink<'a> {
    /// The number of interned names above which a live read clears them. A lower limit uses less
    /// memory but interns names again more often.
    const MAX_LIVE_NAMES: usize = 1 << 16;
    const MAX_WARNINGS: usize = 20;
    /// A live read that needs timestamps warns after this many events without one.
    const MAX_UNTIMED_EVENTS: u64 = 10;

    pub(crate) fn new(
        names: &'a mut Names,
        on_item: ItemCallback<'a>,
        namer: EventNamer,
        timestamp_parser: TimestampParser,
        live: Option<&'a Live<'a>>,
        clock_options: ClockOptions,
    ) -> Self {
        if let Some(live) = live {
            live.set_clock_options(clock_options);
        }
        Self {
            names,
            options: SourceOptions::default(),
            timestamp_parser,
            report: Report::default(),
            namer,
            on_item,
            grouper: live.is_none().then(TraceGrouper::default),
            symbol_cache: SymbolCache::new(),
            file_index: 0,
            spans: SpanStore::default(),
            live,
            clocks: LiveClocks::new(clock_options),
            has_timed_event: false,
        }
    }

    /// The options for the current source.
    pub fn get_options(&self) -> &Reading {
        &self.options.required
    }

    /// The name of the current source.
    pub fn get_file_name(&self) -> &str {
        &self.names.files[self.file_index as usize]
    }

    /// The symbol of an event, for a whole trace.
    #[inline]
    pub fn intern_event(&mut self, name: &str) -> Symbol {
        self.symbol_cache.intern_name(name, &mut self.names.events)
    }

    /// The symbol of an output, for a whole trace.
    pub fn intern_output(&mut self, name: &str) -> Symbol {
        self.names.outputs.intern_name(name)
    }

    /// A line of the current source, for the origin of a whole trace.
    pub fn get_origin(&self, line: u64) -> Origin {
        Origin {
            file: self.file_index,
            line,
        }
    }

    /// Appends the symbols of the white-space-separated words in `text` to `symbols`.
    pub fn intern_words(&mut self, text: &str, symbols: &mut Vec<Symbol>) {
        self.symbol_cache
            .intern_words(text, &mut self.names.events, symbols);
    }

    /// Parses a timestamp in any supported format. Returns `None` for a missing value, and for any
    /// value if events keep their file order.
    ///
    /// # Errors
    /// If `text` is not a timestamp.
    #[inline]
    pub fn parse_timestamp(&mut self, text: &str, line: u64) -> Result<Option<Timestamp>, Error> {
        if self.keeps_order() {
            return Ok(None);
        }
        self.timestamp_parser
            .read(text, line)
            .map_err(|message| Error::at(line, message))
    }

    pub(crate) fn keeps_order(&self) -> bool {
        self.options.required.keep_order
            || self.grouper.is_none() && !self.clocks.options.is_enabled()
    }

    /// Adds a whole trace, whose symbols come from [`Sink::intern_event`].
    ///
    /// # Errors
    /// If reading is cancelled.
    #[inline]
    pub fn add_trace(&mut self, trace: Trace<'_>) -> Result<(), Error> {
        self.report.count_trace(&trace);
        (self.on_item)(StreamItem::Trace(trace, self.names))?;
        let names = &mut *self.names;
        if self.grouper.is_none() && names.events.len() + names.outputs.len() > Self::MAX_LIVE_NAMES
        {
            (names.events, names.outputs) = Default::default();
            self.symbol_cache = SymbolCache::new();
        }
        Ok(())
    }

    /// Adds one event.
    ///
    /// # Errors
    /// If reading is cancelled.
    #[inline]
    pub fn event(&mut self, event: Event<'_>) -> Result<(), Error> {
        self.add_named_event(event, |namer| match event.lifecycle {
            Some(lifecycle) if !lifecycle.is_empty() => {
                namer.resolve_lifecycle_name(event.name, lifecycle)
            }
            _ => EventName::Final(event.name),
        })
    }

    /// Adds an event whose name is determined by matching `message` against the templates.
    pub(crate) fn add_message(
        &mut self,
        event: Event<'_>,
        message: &LogMessage<'_>,
    ) -> Result<(), Error> {
        let file = self
            .options
            .required
            .trace_per_file
            .then_some(self.file_index);
        let trace_key = file.ok_or(event.trace);
        self.add_named_event(event, |namer| {
            namer.resolve_message_name(message, trace_key)
        })
    }

    /// Takes an event whose `name` is the free-text message field of a record (JSON, CSV, OTLP).
    /// The message is mined like a raw line, and its secrets are masked.
    ///
    /// `outcomes` are the record's sibling outcome fields as `(key, value)` pairs in a fixed order,
    /// such as `[("level", "error"), ("status", "500")]`. Each is appended to the event name as
    /// ` key=value`. Empty values and levels below a warning are omitted. `event.lifecycle` is
    /// ignored. Under `NamingVersion::V1` this is [`Sink::event`], so callers need no version test.
    pub(crate) fn record_message(
        &mut self,
        event: Event<'_>,
        outcomes: &[(&str, &str)],
    ) -> Result<(), Error> {
        if self.options.required.naming == Some(automata_core::NamingVersion::V1) {
            return self.event(event);
        }
        let message = LogMessage::from_record(event.name, event.trace, outcomes);
        self.add_message(event, &message)
    }

    #[inline]
    fn add_named_event<'n>(
        &'n mut self,
        event: Event<'_>,
        name: impl FnOnce(&'n mut EventNamer) -> EventName<'n>,
    ) -> Result<(), Error> {
        let origin = self.get_origin(event.line);
        let file = &self.names.files[self.file_index as usize];
        let trace = if self.options.required.trace_per_file {
            file
        } else {
            event.trace
        };
        self.has_timed_event |= event.time.is_some();
        let name = name(&mut self.namer);
        if let EventName::Novel(_) = name {
            self.report.novel.add_line(file, event.line, event.name);
        }
        let pending: PendingName = match name {
            EventName::Pending(pending) => pending,
            EventName::Final(name) | EventName::Novel(name) if self.grouper.is_none() => {
                self.report.event_count += 1;
                if let Some(live) = self.live
                    && self.report.event_count == Self::MAX_UNTIMED_EVENTS
                    && self.clocks.options.is_enabled()
                    && !self.has_timed_event
                {
                    let message = "no event has had a timestamp, so --timing and --session-gap \
                                   have no effect; name their field with --time";
                    live.emit_warning(event.line, message.to_owned())?;
                }
                // A span is timed later, when its trace is in order.
                let is_span = self
                    .live
                    .is_some_and(|live| live.current_span.get().is_some());
                return self.clocks.emit_event(
                    (trace, name, event.line),
                    event.time.filter(|_| !is_span),
                    &self.timestamp_parser,
                    &mut *self.on_item,
                );
            }
            EventName::Final(name) | EventName::Novel(name) => self
                .symbol_cache
                .intern_name(name, &mut self.names.events)
                .into(),
        };
        if let Some(grouper) = &mut self.grouper {
            grouper.push_event(trace, pending, event.time, origin);
        }
        Ok(())
    }

    /// Starts a new trace. It exists even with no events, and earlier events with the same id
    /// belong to a different trace.
    pub fn begin(&mut self, trace: &str, line: u64) {
        let origin = self.get_origin(line);
        if let Some(grouper) = &mut self.grouper
            && !self.options.required.trace_per_file
        {
            grouper.begin_trace(trace, origin);
        }
    }

    /// Marks the end of a trace, so that a consumer of a live log can check it and release its
    /// state.
    ///
    /// # Errors
    /// If reading is cancelled.
    pub fn end_trace(&mut self, trace: &str) -> Result<(), Error> {
        if self.grouper.is_some() || self.options.required.trace_per_file {
            return Ok(());
        }
        self.clocks.remove_clock(trace);
        (self.on_item)(StreamItem::End { trace })
    }

    /// Sets the label or the count of a trace that consists of single events.
    ///
    /// # Errors
    /// If the trace already has a different label or count.
    pub fn set_trace_metadata(
        &mut self,
        trace: &str,
        line: u64,
        label: Option<Label>,
        count: Option<u64>,
    ) -> Result<(), Error> {
        let origin = self.get_origin(line);
        let file = &self.names.files[self.file_index as usize];
        let trace = if self.options.required.trace_per_file {
            file
        } else {
            trace
        };
        let Some(grouper) = self
            .grouper
            .as_mut()
            .filter(|_| label.is_some() || count.is_some())
        else {
            return Ok(());
        };
        grouper.set_trace_metadata(trace, label, count, origin).map_err(|(field_name, start)| {
            let start = self.names.format_location(start);
            let message = format!(
                "trace `{trace}`, which starts at {start}, has another {field_name} on an earlier line; \
                 give each trace one {field_name}, or choose another field with --{field_name}"
            );
            Error::at(line, message)
        })
    }

    /// Counts a line that belongs to no trace. The first few are shown to the user.
    pub fn unmatched(&mut self, line: Line<'_>) {
        self.report.unmatched.add_line(
            &self.names.files[self.file_index as usize],
            line.number,
            line.text,
        );
        if let Some(live) = self.live {
            live.record_unmatched(line, self.report.event_count);
        }
    }

    /// In a live read, turns an `error` about one line into a warning, counts that line as
    /// unmatched, and returns its number. Otherwise returns `error`.
    pub(crate) fn recover_from(&mut self, error: Error) -> Result<u64, Error> {
        let (Some(live), Some(line), Error::Invalid(note)) = (self.live, error.get_line(), &error)
        else {
            return Err(error);
        };
        let file = &self.names.files[self.file_index as usize];
        self.report.unmatched.add_line(file, line, &note.message);
        live.emit_warning(line, format!("line skipped: {}", note.message))?;
        Ok(line)
    }

    /// Adds a warning about the current source to the report.
    pub fn add_warning(&mut self, line: Option<u64>, message: impl Into<String>) {
        if let (Some(live), Some(line)) = (self.live, line) {
            // A cancellation is noticed at the next read.
            let _ = live.emit_warning(line, message.into());
        } else if self.report.warnings.len() < Self::MAX_WARNINGS {
            let file = Some(self.get_file_name().to_owned());
            self.report.warnings.push(Diagnostic {
                file,
                line,
                message: message.into(),
            });
        }
    }

    pub(crate) fn start_source(&mut self, name: &str, options: SourceOptions) {
        self.file_index = self.names.files.len() as u32;
        self.names.files.push(name.to_owned());
        self.options = options;
        self.timestamp_parser.start_source(name, self.file_index);
    }

    /// An empty file is an empty trace if `trace_per_file` is set, and otherwise causes a warning.
    pub(crate) fn handle_empty_source(&mut self) {
        let origin = self.get_origin(1);
        match &mut self.grouper {
            None => {}
            Some(grouper) if self.options.required.trace_per_file => {
                grouper.begin_trace(&self.names.files[self.file_index as usize], origin);
            }
            Some(_) => self.add_warning(Some(1), Report::EMPTY_FILE_MESSAGE),
        }
    }

    /// Emits the traces that consist of single events.
    pub(crate) fn emit_grouped_traces(
        &mut self,
        with_origins: bool,
        is_cancelled: &dyn Fn() -> bool,
    ) -> Result<GroupingStatistics, Error> {
        let Some(grouper) = self.grouper.take() else {
            return Ok(GroupingStatistics::default());
        };
        let events = self.namer.resolve_pending_names(&mut self.names.events);
        let clock_options = if self.has_timed_event {
            self.clocks.options
        } else {
            ClockOptions::default()
        };
        grouper.emit_traces(
            &events,
            &self.timestamp_parser,
            with_origins,
            clock_options,
            |trace| {
                if self.report.trace_count.is_multiple_of(1024) && is_cancelled() {
                    return Err(Error::Cancelled);
                }
                self.report.count_trace(&trace);
                (self.on_item)(StreamItem::Trace(trace, self.names))
            },
        )
    }
}
