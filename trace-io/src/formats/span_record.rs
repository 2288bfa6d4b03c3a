//! Turns the spans of a distributed trace into events, whichever format they come from.

use std::borrow::Cow;

use automata_core::{DateOrder, NamingVersion, Reading, ServiceNaming};

use crate::selector::{Selector, join_parts};
use crate::spans::{SpanHeader, SpanRole, qualify_name};
use crate::{Error, Event, Line, Sink, Timestamp};

/// A span or a log record.
pub(crate) struct SpanRecord<'a> {
    pub(crate) trace_id: Cow<'a, str>,
    /// The name of a span, or the body of a log record.
    pub(crate) name: &'a str,
    /// The service's name, or an empty string.
    pub(crate) service: &'a str,
    pub(crate) is_error: bool,
    /// The outcome fields of a log record.
    pub(crate) outcomes: &'a [(&'a str, &'a str)],
    pub(crate) header: SpanHeader,
    pub(crate) line: u64,
}

/// The attributes that `--trace-id` and `--event` select in place of the trace id and the name.
pub(crate) struct SpanSelectors {
    trace_id: Option<Selector>,
    event: Vec<Selector>,
}

impl SpanSelectors {
    pub(crate) fn new(options: &Reading) -> Self {
        let events = options.event.iter();
        Self {
            trace_id: (options.trace_id.as_deref()).map(|text| Selector::new("--trace-id", text)),
            event: events.map(|text| Selector::new("--event", text)).collect(),
        }
    }

    /// Adds `record` to each trace that it belongs to.
    pub(crate) fn read_record<'a>(
        &self,
        record: &'a SpanRecord<'a>,
        find_attribute: impl Fn(&str) -> Option<Cow<'a, str>>,
        sink: &mut Sink<'_>,
    ) -> Result<(), Error> {
        let is_log = record.header.role == SpanRole::Log;
        let lookup = |key: &str| match key {
            "traceId" => Some(Cow::Borrowed(&*record.trace_id)),
            "name" if !is_log => Some(record.name.into()),
            "body" if is_log => Some(record.name.into()),
            _ => find_attribute(key).or_else(|| match key {
                "status.code" => Some(if record.is_error { "error" } else { "ok" }.into()),
                "service.name" => Some(record.service.into()),
                _ => None,
            }),
        };
        let name = if self.event.is_empty() {
            Some(record.name.into())
        } else {
            let parts = self
                .event
                .iter()
                .map(|selector| selector.select_name(lookup));
            join_parts(parts.collect::<Result<Vec<_>, _>>()?.into_iter().flatten())
        };
        let trace_ids = match &self.trace_id {
            None => &[Cow::Borrowed(&*record.trace_id)][..],
            Some(selector) => &selector.select_ids(lookup)?,
        };
        let has_trace =
            sink.get_options().trace_per_file || trace_ids.iter().any(|id| !id.is_empty());
        let Some(name) = name.filter(|name| has_trace && !name.is_empty()) else {
            let kind = if is_log { "log record" } else { "span" };
            sink.unmatched(Line {
                number: record.line,
                text: &format!("{kind} `{}`", record.name),
            });
            return Ok(());
        };
        trace_ids.iter().try_for_each(|trace_id| {
            let event = Event::new(trace_id, &name, record.line);
            add_event(event, record, self.event.is_empty(), sink)
        })
    }
}

/// Only a default name is mined, or gains the service and the error status.
fn add_event(
    mut event: Event<'_>,
    record: &SpanRecord<'_>,
    has_default_name: bool,
    sink: &mut Sink<'_>,
) -> Result<(), Error> {
    let header = record.header;
    let is_v1 = sink.get_options().naming == Some(NamingVersion::V1);
    let live = sink.live.filter(|_| !sink.get_options().keep_order);
    if let Some(live) = live {
        live.current_span.set(Some(header));
    }
    event.time = get_start_time(header, sink);
    let outcome = if header.role == SpanRole::Log && has_default_name {
        sink.record_message(event, record.outcomes)
    } else if header.role == SpanRole::Log || is_v1 {
        sink.event(event)
    } else {
        let service = if has_default_name { record.service } else { "" };
        if has_default_name && record.is_error {
            let name = &format!("{}+error", event.name);
            add_span(Event { name, ..event }, service, header, sink)
        } else {
            add_span(event, service, header, sink)
        }
    };
    if let Some(live) = live {
        live.current_span.set(None);
    }
    outcome
}

fn get_start_time(header: SpanHeader, sink: &Sink<'_>) -> Option<Timestamp> {
    (header.start != 0 && !sink.keeps_order()).then(|| Timestamp::from_nanoseconds(header.start))
}

/// Parses a count of nanoseconds, or any other timestamp, for [`SpanHeader::start`].
pub(crate) fn parse_start(text: &str, line: u64, sink: &mut Sink<'_>) -> Result<i64, Error> {
    if let Ok(nanoseconds) = text.parse() {
        return Ok(nanoseconds);
    }
    if sink.get_options().keep_order {
        return Ok(0);
    }
    let time =
        (sink.timestamp_parser.read(text, line)).map_err(|message| Error::at(line, message))?;
    let nanoseconds = time.map_or(0, |time| time.to_nanoseconds(DateOrder::DayFirst));
    i64::try_from(nanoseconds)
        .map_err(|_| Error::at(line, format!("the start time `{text}` is out of range")))
}

/// Stores a span, or names it immediately in a live read.
fn add_span(
    event: Event<'_>,
    service: &str,
    header: SpanHeader,
    sink: &mut Sink<'_>,
) -> Result<(), Error> {
    let origin = sink.get_origin(event.line);
    let store = &mut sink.spans;
    if sink.live.is_some() {
        let imply_service = || ServiceNaming::Implied(service.to_owned());
        let naming = store.service_naming.get_or_insert_with(imply_service);
        let name = &qualify_name(event.name, service, naming);
        return sink.event(Event { name, ..event });
    }
    store.add_span(event.trace, service, event.name, origin, header);
    Ok(())
}

/// Passes the spans stored in `sink` on as events, trace by trace.
pub(crate) fn flush_spans(sink: &mut Sink<'_>) -> Result<(), Error> {
    if sink.spans.is_empty() {
        return Ok(());
    }
    let store = std::mem::take(&mut sink.spans);
    let naming = store.drain_spans(sink.keeps_order(), |trace, name, origin, header| {
        sink.file_index = origin.file;
        sink.event(Event {
            time: get_start_time(header, sink),
            ..Event::new(trace, name, origin.line)
        })
    })?;
    sink.spans.service_naming = Some(naming);
    Ok(())
}
