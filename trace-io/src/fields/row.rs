//! Reads one row or record as events.

use std::borrow::Cow;

use super::inference::join_timestamp;
use super::labels::{LabelReader, parse_count_field};
use super::roles::{Column, FieldRoles};
use super::values::{is_lifecycle_transition, normalize_level, parse_list};
use crate::selector::join_parts;
use crate::templates::LogMessage;
use crate::text::strip_ansi_escapes;
use crate::{Error, Event, Sink, Timestamp};

impl FieldRoles {
    /// Reads one row, whose fields `value` returns by index, and says whether it belongs to a trace.
    #[inline(always)]
    pub(crate) fn read<'a>(
        &self,
        value: impl Fn(usize) -> &'a str,
        line: u64,
        labels: &mut LabelReader,
        sink: &mut Sink<'_>,
    ) -> Result<bool, Error> {
        self.read_timed_row(value, None, line, labels, sink)
    }

    /// Like [`FieldRoles::read`]. The row's events have `time` if there is no time field.
    #[inline(always)]
    pub(crate) fn read_timed_row<'a>(
        &self,
        value: impl Fn(usize) -> &'a str,
        time: Option<Timestamp>,
        line: u64,
        labels: &mut LabelReader,
        sink: &mut Sink<'_>,
    ) -> Result<bool, Error> {
        // Whole, literal fields are the hot path.
        if let ([event], Some(trace), None) = (&self.event[..], &self.trace, self.message_part)
            && event.pattern.is_none()
            && trace.pattern.is_none()
        {
            let event = Event {
                time,
                ..Event::new(value(trace.index), value(event.index), line)
            };
            if !event.name.is_empty() && !event.trace.is_empty() {
                return self.emit_events(event, &value, labels, sink).map(|()| true);
            }
        }
        self.read_selected(&value, time, line, labels, sink)
    }

    /// The general case of [`FieldRoles::read`].
    #[inline(never)]
    fn read_selected<'a>(
        &self,
        value: &dyn Fn(usize) -> &'a str,
        time: Option<Timestamp>,
        line: u64,
        labels: &mut LabelReader,
        sink: &mut Sink<'_>,
    ) -> Result<bool, Error> {
        let name = &*join_parts(self.select_parts(&value)).unwrap_or_default();
        if name.is_empty() {
            return Ok(false);
        }
        if let Some(Column {
            index,
            pattern: Some(pattern),
        }) = &self.trace
        {
            let mut has_trace = false;
            for trace in pattern.find_distinct(&strip_ansi_escapes(value(*index))) {
                self.emit_events(
                    Event {
                        time,
                        ..Event::new(trace, name, line)
                    },
                    &value,
                    labels,
                    sink,
                )?;
                has_trace = true;
            }
            return Ok(has_trace);
        }
        let trace = self.trace.as_ref().map_or("", |column| value(column.index));
        if trace.is_empty() && !sink.get_options().trace_per_file {
            return Ok(false);
        }
        self.emit_events(
            Event {
                time,
                ..Event::new(trace, name, line)
            },
            &value,
            labels,
            sink,
        )?;
        Ok(true)
    }

    /// The parts of the event name. A part that the row lacks is empty.
    fn select_parts<'a>(
        &self,
        value: &impl Fn(usize) -> &'a str,
    ) -> impl Iterator<Item = Cow<'a, str>> {
        self.event.iter().enumerate().map(move |(part, column)| {
            let text = value(column.index);
            match &column.pattern {
                Some(pattern) => {
                    let text = strip_ansi_escapes(text);
                    pattern
                        .join_groups(&text)
                        .unwrap_or_default()
                        .into_owned()
                        .into()
                }
                None if self.message_part == Some(part) => strip_ansi_escapes(text.trim()),
                None => text.into(),
            }
        })
    }

    #[inline]
    pub(super) fn is_lifecycle(&self, value: &str) -> bool {
        !self.is_lifecycle_uncertain || is_lifecycle_transition(value)
    }

    /// Completes `event` from the row's other fields, and passes it to `sink`.
    #[inline(always)]
    fn emit_events<'a: 'e, 'e>(
        &self,
        mut event: Event<'e>,
        value: &impl Fn(usize) -> &'a str,
        labels: &mut LabelReader,
        sink: &mut Sink<'_>,
    ) -> Result<(), Error> {
        let line = event.line;
        event.time = match self.time {
            None => event.time,
            Some(time) if self.date.is_empty() => sink.parse_timestamp(value(time), line)?,
            Some(time) => {
                let date = self.date.iter().copied().map(value);
                sink.parse_timestamp(&join_timestamp(date, value(time)), line)?
            }
        };
        event.lifecycle = self
            .lifecycle
            .map(value)
            .filter(|text| self.is_lifecycle(text));
        if self.message_part.is_some() {
            self.emit_message(event, value, sink)?;
        } else if event.name.starts_with('[') && !self.is_v1 {
            self.emit_list(event, sink)?;
        } else {
            sink.event(event)?;
        }
        if self.label.is_some() || self.count.is_some() {
            let get_filled =
                |index: Option<usize>| index.map(value).filter(|text| !text.is_empty());
            let label = get_filled(self.label).map(|text| labels.read(text, line));
            let count = get_filled(self.count).map(|text| parse_count_field(text, line));
            sink.set_trace_metadata(event.trace, line, label.transpose()?, count.transpose()?)?;
        }
        Ok(())
    }

    #[inline(never)]
    fn emit_message<'a>(
        &self,
        event: Event<'_>,
        value: &impl Fn(usize) -> &'a str,
        sink: &mut Sink<'_>,
    ) -> Result<(), Error> {
        let read_outcome = |&(key, index): &(&'static str, usize)| match key {
            "level" => (
                key,
                normalize_level(&strip_ansi_escapes(value(index).trim())),
            ),
            // The lines after the first are a stack trace.
            _ => (
                key,
                strip_ansi_escapes(value(index).trim().lines().next().unwrap_or_default()),
            ),
        };
        let outcomes: Vec<(&str, Cow<'_, str>)> = self.outcomes.iter().map(read_outcome).collect();
        let outcomes: Vec<(&str, &str)> = outcomes
            .iter()
            .map(|(key, value)| (*key, &**value))
            .collect();
        let Some(message_part) = self.message_part.filter(|_| self.event.len() > 1) else {
            return sink.record_message(event, &outcomes);
        };
        // The other parts stay literal, so they are added to the name after mining.
        let parts: Vec<Cow<'_, str>> = self.select_parts(value).collect();
        let name = &*parts[message_part];
        if name.is_empty() {
            return sink.event(event);
        }
        let join = |parts: &[Cow<'_, str>]| join_parts(parts.iter().cloned()).map(Cow::into_owned);
        let affixes = (
            join(&parts[..message_part]).map_or_else(String::new, |prefix| prefix + "+"),
            join(&parts[message_part + 1..])
                .map_or_else(String::new, |suffix| format!("+{suffix}")),
        );
        let mut message = LogMessage::from_record(name, event.trace, &outcomes);
        message.affixes = Some(&affixes);
        sink.add_message(event, &message)
    }

    /// Passes each item of `event.name` to `sink` if that is a list, and otherwise `event` itself.
    #[cold]
    fn emit_list(&self, event: Event<'_>, sink: &mut Sink<'_>) -> Result<(), Error> {
        match parse_list(event.name, self.is_list_name) {
            Some(names) if !names.is_empty() => {
                (names.iter()).try_for_each(|name| sink.event(Event { name, ..event }))
            }
            Some(_) if self.is_list_name => {
                sink.begin(event.trace, event.line);
                Ok(())
            }
            _ => sink.event(event),
        }
    }
}
