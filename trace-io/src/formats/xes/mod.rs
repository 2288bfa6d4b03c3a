//! XES (IEEE 1849), the XML format of process mining.

mod attributes;
mod classifier;
mod selection;

use std::borrow::Cow;

use automata_core::Reading;
use quick_xml::errors::Error as XmlError;
use quick_xml::events::{BytesStart, Event as Xml};

use crate::error::truncate_for_message;
use crate::fields::{parse_count_field, parse_label_field};
use crate::source::input::count_line_breaks;
use crate::{Error, Event, Format, Input, Sink, Timestamp, limits};
use attributes::{Attributes, parse_key_and_value};
use classifier::Classifier;
use selection::{Selection, get_trace_value};

pub(super) struct Xes;

impl Format for Xes {
    fn name(&self) -> &str {
        "xes"
    }

    fn extensions(&self) -> &[&str] {
        &["xes"]
    }

    fn recognise(&self, head: &str, _options: &Reading) -> bool {
        let head = head.trim_start();
        let has_traces = head.starts_with("<log>") && head.contains("<trace");
        has_traces
            || ["<?xml", "<log ", "<log\n", "<!--", "<!DOCTYPE"]
                .iter()
                .any(|prefix| head.starts_with(prefix))
    }

    fn read(&self, input: &mut Input<'_>, sink: &mut Sink<'_>) -> Result<(), Error> {
        let mut parser = XesParser::default();
        loop {
            let consumed_bytes = parser.read_complete_tags(
                input.get_buffered_text(),
                input.get_line_number(),
                sink,
            )?;
            input.consume_bytes(consumed_bytes);
            if !input.fill_buffer()? {
                let last_line = input.get_line_number()
                    + count_line_breaks(input.get_buffered_text().trim_end());
                return parser.check_end_of_input(last_line, input.get_buffered_text());
            }
        }
    }
}

/// The elements that the parser handles. Attributes are read only from their direct children.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Element {
    Log,
    TraceGlobals,
    EventGlobals,
    Trace,
    Event,
    Other,
}

/// An event that is buffered until the end of its trace, since the trace's name may come last.
struct BufferedEvent {
    name_end: usize,
    lifecycle_end: usize,
    time: Option<Timestamp>,
    line: u64,
}

#[derive(Default)]
struct XesParser {
    /// The open elements, each with the start of its name in `open_names`.
    open_elements: Vec<(Element, usize)>,
    open_names: String,
    has_seen_log: bool,
    classifiers: Vec<Classifier>,
    /// Set at the first trace, which follows the globals and classifiers.
    selection: Selection,
    trace: Attributes,
    event: Attributes,
    trace_line: u64,
    event_line: u64,
    trace_count: u64,
    buffered_events: Vec<BufferedEvent>,
    buffered_text: String,
}

impl XesParser {
    /// Reads the tags that are entirely within `text`, and returns the number of bytes consumed.
    /// Parsing the buffer in place avoids copying every tag.
    fn read_complete_tags(
        &mut self,
        text: &str,
        line: u64,
        sink: &mut Sink<'_>,
    ) -> Result<usize, Error> {
        let mut xml = quick_xml::Reader::from_str(text);
        let config = xml.config_mut();
        // An element may have opened in an earlier buffer, so the nesting is checked here.
        (config.check_end_names, config.allow_unmatched_ends) = (false, true);
        (config.allow_dangling_amp, config.trim_text_start) = (true, true);
        let mut line_counter = LineCounter {
            text,
            counted_bytes: 0,
            offset: 0,
            line,
        };
        loop {
            let consumed_bytes = xml.buffer_position() as usize;
            let event = xml.read_event();
            line_counter.offset = xml.buffer_position() as usize;
            match event {
                Ok(Xml::Start(tag)) => self.start_element(&tag, &mut line_counter, sink)?,
                Ok(Xml::Empty(tag))
                    if self.open_elements.is_empty()
                        || matches!(
                            tag.local_name().as_ref(),
                            "trace" | "event" | "classifier"
                        ) =>
                {
                    self.start_element(&tag, &mut line_counter, sink)?;
                    self.end_element(tag.name().as_ref(), &mut line_counter, sink)?;
                }
                Ok(Xml::Empty(tag)) => self
                    .read_attribute(&tag)
                    .map_err(|error| line_counter.convert_xml_error(&error))?,
                Ok(Xml::End(tag)) => {
                    self.end_element(tag.name().as_ref(), &mut line_counter, sink)?
                }
                // The last line break is not consumed, so that an error at the end reports the last
                // line.
                Ok(Xml::Eof) => return Ok(consumed_bytes),
                Ok(_) => {}
                Err(XmlError::Syntax(_)) if line_counter.offset + 2 >= text.len() => {
                    return Ok(consumed_bytes);
                }
                Err(error) => return Err(line_counter.convert_xml_error(&error)),
            }
        }
    }

    fn start_element(
        &mut self,
        tag: &BytesStart<'_>,
        line_counter: &mut LineCounter<'_>,
        sink: &mut Sink<'_>,
    ) -> Result<(), Error> {
        let parent = self.open_elements.last().map(|&(element, _)| element);
        let element = match (parent, tag.local_name().as_ref()) {
            (None, "log") => Element::Log,
            (None, other) => {
                let message = format!(
                    "an XES file is a <log>, not a <{}>; see --format",
                    truncate_for_message(other)
                );
                return Err(Error::at(line_counter.compute_line(), message));
            }
            (Some(Element::Log), "trace") => {
                if self.trace_count == 0 {
                    self.selection = Selection::new(
                        &sink.options,
                        &self.classifiers,
                        &mut self.trace,
                        &mut self.event,
                    );
                }
                Element::Trace
            }
            (Some(Element::Log), "classifier") if has_event_scope(tag) => {
                self.classifiers.extend(Classifier::parse(tag));
                Element::Other
            }
            (Some(Element::Log), "global") if has_event_scope(tag) => Element::EventGlobals,
            (Some(Element::Log), "global") => Element::TraceGlobals,
            (Some(Element::Log), "event") => {
                sink.unmatched(crate::Line {
                    number: line_counter.compute_line(),
                    text: "<event> outside any <trace>",
                });
                Element::Other
            }
            (Some(Element::Trace), "event") => Element::Event,
            _ => self
                .read_attribute(tag)
                .map(|()| Element::Other)
                .map_err(|error| line_counter.convert_xml_error(&error))?,
        };
        match element {
            Element::Trace => self.trace_line = line_counter.compute_line(),
            Element::Event => self.event_line = line_counter.compute_line(),
            _ => self.has_seen_log = true,
        }
        if self.open_elements.len() == limits::MAX_XML_DEPTH {
            let message = format!(
                "elements are nested deeper than the limit of {}",
                limits::MAX_XML_DEPTH
            );
            return Err(Error::at(line_counter.compute_line(), message));
        }
        self.open_elements.push((element, self.open_names.len()));
        self.open_names.push_str(tag.name().as_ref());
        Ok(())
    }

    fn read_attribute(&mut self, tag: &BytesStart<'_>) -> Result<(), XmlError> {
        let (attributes, is_global) = match self.open_elements.last() {
            Some((Element::Trace, _)) => (&mut self.trace, false),
            Some((Element::Event, _)) => (&mut self.event, false),
            Some((Element::TraceGlobals, _)) => (&mut self.trace, true),
            Some((Element::EventGlobals, _)) => (&mut self.event, true),
            _ => return Ok(()),
        };
        match parse_key_and_value(tag)? {
            Some((key, value)) if is_global => {
                drop(attributes.globals.insert(key.into(), value.into()))
            }
            Some((key, value)) => attributes.set_value(&key, &value),
            None => {}
        }
        Ok(())
    }

    fn end_element(
        &mut self,
        name: &str,
        line_counter: &mut LineCounter<'_>,
        sink: &mut Sink<'_>,
    ) -> Result<(), Error> {
        let (element, start) = self.open_elements.pop().unwrap_or((Element::Other, 0));
        let expected = &self.open_names[start..];
        if name != expected {
            let (name, expected) = (truncate_for_message(name), truncate_for_message(expected));
            let message =
                format!("</{name}> does not close the open element <{expected}>; correct the XML");
            return Err(Error::at(line_counter.compute_line(), message));
        }
        self.open_names.truncate(start);
        match element {
            Element::Event => self.end_event(sink).map(|()| self.event.clear()),
            Element::Trace => self.end_trace(sink),
            _ => Ok(()),
        }
    }

    fn end_event(&mut self, sink: &mut Sink<'_>) -> Result<(), Error> {
        let line = self.event_line;
        let Some(name) = self.selection.select_name(&self.event, line)? else {
            sink.unmatched(crate::Line {
                number: line,
                text: "<event> that --event does not match",
            });
            return Ok(());
        };
        self.buffered_text.push_str(&name);
        let name_end = self.buffered_text.len();
        self.buffered_text
            .push_str(self.selection.select_lifecycle(&self.event));
        let time = sink.parse_timestamp(self.selection.select_time(&self.event), line)?;
        self.buffered_events.push(BufferedEvent {
            name_end,
            lifecycle_end: self.buffered_text.len(),
            time,
            line,
        });
        Ok(())
    }

    fn end_trace(&mut self, sink: &mut Sink<'_>) -> Result<(), Error> {
        let label = get_trace_value(&self.trace, &self.selection.label_keys);
        let count = get_trace_value(&self.trace, &self.selection.count_keys);
        let line = self.trace_line;
        self.trace_count += 1;
        let trace = (self.selection.select_id(&self.trace)?)
            .unwrap_or_else(|| Cow::Owned(self.trace_count.to_string()));
        if self.trace_count == 1
            && label.is_none()
            && let Some(key) = &sink.get_options().label
        {
            return Err(Error::at(
                line,
                format!("the trace has no `{key}`; check --label"),
            ));
        }
        sink.begin(&trace, line);
        let label = label
            .map(|label| parse_label_field(label, line))
            .transpose()?;
        let count = count
            .map(|count| parse_count_field(count, line))
            .transpose()?;
        sink.set_trace_metadata(&trace, line, label, count)?;
        let mut start = 0;
        for BufferedEvent {
            name_end,
            lifecycle_end,
            time,
            line,
        } in self.buffered_events.drain(..)
        {
            let name = &self.buffered_text[start..name_end];
            let lifecycle = Some(&self.buffered_text[name_end..lifecycle_end]);
            sink.event(Event {
                trace: &trace,
                name,
                line,
                time,
                lifecycle,
            })?;
            start = lifecycle_end;
        }
        sink.end_trace(&trace)?;
        self.buffered_text.clear();
        self.trace.clear();
        Ok(())
    }

    fn check_end_of_input(mut self, line: u64, unread: &str) -> Result<(), Error> {
        if let Some(key) = self.selection.find_unseen_part() {
            return Err(Error::new(format!("no event has `{key}`; check --event")));
        }
        let mut open_tags = Vec::new();
        for &(_, start) in self.open_elements.iter().rev().take(5) {
            open_tags.push(format!(
                "<{}>",
                truncate_for_message(&self.open_names.split_off(start))
            ));
        }
        let message = match &open_tags[..] {
            [] if self.has_seen_log && unread.trim().is_empty() => return Ok(()),
            [] => "the input is not a complete XES <log>; see --format".to_owned(),
            open_tags => format!(
                "the input ends with {} open, so it may be truncated",
                open_tags.join(" and ")
            ),
        };
        Err(Error::at(line, message))
    }
}

fn has_event_scope(tag: &BytesStart<'_>) -> bool {
    tag.try_get_attribute("scope")
        .ok()
        .flatten()
        .is_none_or(|scope| scope.value == "event")
}

/// The parser's offset in a buffer. Line numbers are computed lazily.
struct LineCounter<'a> {
    text: &'a str,
    counted_bytes: usize,
    offset: usize,
    line: u64,
}

impl LineCounter<'_> {
    fn compute_line(&mut self) -> u64 {
        self.line += count_line_breaks(
            self.text
                .get(self.counted_bytes..self.offset)
                .unwrap_or_default(),
        );
        self.counted_bytes = self.offset;
        self.line
    }

    fn convert_xml_error(&mut self, error: &XmlError) -> Error {
        Error::at(
            self.compute_line(),
            format!("faulty XML: {}", truncate_for_message(&error.to_string())),
        )
    }
}
