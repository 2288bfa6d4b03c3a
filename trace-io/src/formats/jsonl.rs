//! JSON Lines: each object is a whole trace, one event, or a wrapper around a list of either.

use automata_core::text::format_count;
use automata_core::{Label, Reading, Symbol, Trace};
use serde_json::value::RawValue;

use super::json::{self, JsonObject};
use super::json_records::{Record, RecordReader};
use crate::fields::{LabelReader, build_missing_field_error, is_message_name, parse_count_field};
use crate::source::input::count_line_breaks;
use crate::trace_id::{Ranking, RecordSample};
use crate::{Error, Format, Input, Line, Sink};

pub(super) struct JsonLines;

impl Format for JsonLines {
    fn name(&self) -> &str {
        "jsonl"
    }

    fn extensions(&self) -> &[&str] {
        &["jsonl", "ndjson", "json"]
    }

    fn recognise(&self, head: &str, _options: &Reading) -> bool {
        json::starts_with_object(head)
    }

    fn read(&self, input: &mut Input<'_>, sink: &mut Sink<'_>) -> Result<(), Error> {
        let mut reader = ObjectReader::default();
        json::for_each_object(input, |object, text, line_number| {
            reader.read_top_level(
                object,
                Line {
                    number: line_number,
                    text,
                },
                sink,
            )
        })?;
        reader.labels.report_ambiguous_labels(sink);
        if reader.traces.has_read_trace {
            Ok(())
        } else {
            reader.records.finish_records(sink)
        }
    }
}

/// Ranks the keys of the objects in `text`. Returns `None` if they need no detected trace id.
pub(super) fn rank_trace_ids(text: &str, sink: &Sink<'_>) -> Option<Ranking> {
    let mut sample = RecordSample::default();
    let mut add_object = |object: &mut JsonObject<'_>| {
        if sample.get_event_count() == 0 && TraceObjectReader::find_lists(object, sink).is_some() {
            return None;
        }
        object.flatten_nested_objects();
        Record::new(object, false).add_to_sample(&mut sample, &sink.options)?;
        Some(sample.get_event_count())
    };
    let mut event_count = 0;
    for mut object in json::iter_leading_objects(text) {
        // An object that is not an event may be a wrapper.
        if std::mem::replace(&mut event_count, add_object(&mut object)?) == event_count {
            let lists = object.0.iter().filter(|(_, value)| is_object_list(value));
            for mut item in lists.flat_map(|(_, list)| json::iter_leading_objects(list.get())) {
                event_count = add_object(&mut item)?;
            }
        }
    }
    sample.rank_fields()
}

#[derive(Default)]
struct ObjectReader {
    traces: TraceObjectReader,
    records: RecordReader,
    labels: LabelReader,
    /// Whether a top-level object has been an event, so that no later one is a wrapper.
    has_top_level_events: bool,
    has_wrappers: bool,
}

impl ObjectReader {
    /// Reads an object as a trace, as an event, or as a wrapper around lists of either.
    fn read_top_level(
        &mut self,
        mut object: JsonObject<'_>,
        line: Line<'_>,
        sink: &mut Sink<'_>,
    ) -> Result<(), Error> {
        if self.try_read_trace(&object, line.number, sink)? {
            return Ok(());
        }
        object.flatten_nested_objects();
        let record = Record::new(&object, sink.options.is_v1());
        if !self.has_top_level_events && self.try_read_wrapper(&object, &record, line, sink)? {
            return Ok(());
        }
        self.read_record(&record, line, sink)?;
        self.has_top_level_events |= self.records.is_settled() && !self.has_wrappers;
        Ok(())
    }

    /// Reads `object` if it is a whole trace, and returns whether it was.
    fn try_read_trace(
        &mut self,
        object: &JsonObject<'_>,
        line: u64,
        sink: &mut Sink<'_>,
    ) -> Result<bool, Error> {
        // The first object that can be read decides, since an event may hold lists too.
        if self.records.is_settled() {
            return Ok(false);
        }
        let Some(lists) = TraceObjectReader::find_lists(object, sink) else {
            return Ok(false);
        };
        self.traces
            .read_trace(object, lists, line, &mut self.labels, sink)?;
        Ok(true)
    }

    fn read_record(
        &mut self,
        record: &Record<'_>,
        line: Line<'_>,
        sink: &mut Sink<'_>,
    ) -> Result<(), Error> {
        if self.traces.has_read_trace {
            return Err(Error::at(
                line.number,
                "this object has no list of `events`, nor of `inputs` and `outputs`, as the \
                 traces before it have; add one, or remove the line",
            ));
        }
        self.records.read(record, line, &mut self.labels, sink)
    }

    /// Reads the lists of traces or events inside `object`, as in a HAR file or an API response,
    /// and returns whether it had any. Events inherit the wrapper's trace id.
    fn try_read_wrapper(
        &mut self,
        object: &JsonObject<'_>,
        record: &Record<'_>,
        line: Line<'_>,
        sink: &mut Sink<'_>,
    ) -> Result<bool, Error> {
        let mut lists = object
            .0
            .iter()
            .map(|(_, value)| *value)
            .filter(|value| is_object_list(value))
            .peekable();
        if lists.peek().is_none() {
            return Ok(false);
        }
        let fields = self.records.find_fields(record, sink)?;
        if fields.has_required_fields(sink.get_options()) || fields.is_log_entry() {
            return Ok(false);
        }
        let trace_entry = fields.trace.map(|column| record.get_entry(column.index));
        let is_v1 = sink.options.is_v1();
        let mut is_wrapper = false;
        for list in lists {
            let items: Vec<&RawValue> = serde_json::from_str(list.get()).unwrap_or_default();
            let mut is_readable = false;
            for item in items.iter().filter_map(|item| parse_object(item)) {
                is_readable = TraceObjectReader::find_lists(&item, sink).is_some() || {
                    let record = create_item_record(item, trace_entry.as_ref(), is_v1);
                    self.records
                        .find_fields(&record, sink)?
                        .has_required_fields(sink.get_options())
                };
                if is_readable {
                    break;
                }
            }
            if !is_readable {
                continue;
            }
            is_wrapper = true;
            let (mut line_number, mut counted_bytes) = (line.number, 0);
            for item in items {
                let text = item.get();
                let offset = text.as_ptr().addr() - line.text.as_ptr().addr();
                line_number += count_line_breaks(&line.text[counted_bytes..offset]);
                counted_bytes = offset;
                match parse_object(item) {
                    Some(item) if self.try_read_trace(&item, line_number, sink)? => {}
                    Some(item) => {
                        let record = create_item_record(item, trace_entry.as_ref(), is_v1);
                        self.read_record(
                            &record,
                            Line {
                                number: line_number,
                                text,
                            },
                            sink,
                        )?;
                    }
                    None => sink.unmatched(Line {
                        number: line_number,
                        text,
                    }),
                }
            }
        }
        self.has_wrappers |= is_wrapper;
        Ok(is_wrapper)
    }
}

fn parse_object(value: &RawValue) -> Option<JsonObject<'_>> {
    serde_json::from_str(value.get()).ok()
}

fn is_object_list(value: &RawValue) -> bool {
    (value.get().strip_prefix('[')).is_some_and(|items| items.trim_ascii_start().starts_with('{'))
}

/// The record of an item in a wrapper, with the wrapper's `trace_entry` after its own entries.
fn create_item_record<'a>(
    mut item: JsonObject<'a>,
    trace_entry: Option<&(String, String)>,
    is_v1: bool,
) -> Record<'a> {
    item.flatten_nested_objects();
    let mut record = Record::new(&item, is_v1);
    if let Some((key, value)) = trace_entry.cloned() {
        record.push_record(key, value);
    }
    record
}

/// The events or inputs of a trace, and its outputs.
type TraceLists<'a> = (&'a RawValue, Option<&'a RawValue>);

#[derive(Default)]
struct TraceObjectReader {
    has_read_trace: bool,
    events: Vec<Symbol>,
    outputs: Vec<Symbol>,
}

/// The value of the key that `option` names, or else of `default_key`.
fn get_field<'a>(
    object: &JsonObject<'a>,
    sink: &Sink<'_>,
    option: fn(&Reading) -> Option<&String>,
    default_key: &str,
) -> Option<&'a RawValue> {
    let named = option(sink.get_options()).or(option(&sink.options.hints));
    named
        .and_then(|key| object.get_value(key))
        .or_else(|| object.get_value(default_key))
}

impl TraceObjectReader {
    fn find_lists<'a>(object: &JsonObject<'a>, sink: &Sink<'_>) -> Option<TraceLists<'a>> {
        let is_list = |value: &&RawValue| value.get().starts_with('[') && !is_object_list(value);
        // A list in a message field is journald's byte array, and several parts name one event.
        match &sink.get_options().event[..] {
            [key] if is_message_name(key) && !sink.options.is_v1() => return None,
            [_, _, ..] => return None,
            _ => {}
        }
        let named = sink
            .get_options()
            .event
            .first()
            .and_then(|key| object.get_value(key));
        match named.or_else(|| get_field(object, sink, |options| options.event.first(), "events")) {
            Some(events) => is_list(&events).then_some((events, None)),
            None => Some((
                object.get_value("inputs").filter(is_list)?,
                Some(object.get_value("outputs")?),
            )),
        }
    }

    fn read_trace(
        &mut self,
        object: &JsonObject<'_>,
        (events, outputs): TraceLists<'_>,
        line: u64,
        labels: &mut LabelReader,
        sink: &mut Sink<'_>,
    ) -> Result<(), Error> {
        if !std::mem::replace(&mut self.has_read_trace, true) {
            check_named_keys(object, sink.get_options(), line)?;
        }
        intern_list(
            events,
            |name| sink.intern_event(name),
            &mut self.events,
            line,
        )?;
        self.outputs.clear();
        if let Some(outputs) = outputs {
            intern_list(
                outputs,
                |name| sink.intern_output(name),
                &mut self.outputs,
                line,
            )?;
            check_lengths(self.events.len(), self.outputs.len(), line)?;
        }
        let id = get_field(object, sink, |options| options.trace_id.as_ref(), "id")
            .filter(|id| !json::is_null(id));
        let lookup = |key: &str| {
            object
                .get_value(key)
                .filter(|id| !json::is_null(id))
                .map(json::value_to_text)
        };
        let selected_id = match &sink.options.required_selectors.trace_id {
            Some(selector) => selector.select_ids(lookup)?.into_iter().next(),
            None => None,
        };
        let label = match get_field(object, sink, |options| options.label.as_ref(), "label") {
            Some(label) => labels.read(&json::value_to_text(label), line)?,
            None => Label::Positive,
        };
        let count = get_field(object, sink, |options| options.count.as_ref(), "count")
            .map(json::value_to_text);
        sink.add_trace(Trace {
            id: selected_id
                .or_else(|| id.map(json::value_to_text))
                .as_deref(),
            events: &self.events,
            outputs: &self.outputs,
            label,
            count: count.map_or(Ok(1), |count| parse_count_field(&count, line))?,
            origin: sink.get_origin(line),
            event_origins: &[],
            durations: &[],
            event_times: &[],
        })
    }
}

/// A misspelt `--label` would otherwise make every trace positive.
fn check_named_keys(object: &JsonObject<'_>, options: &Reading, line: u64) -> Result<(), Error> {
    for (flag, key) in [("--label", &options.label), ("--count", &options.count)] {
        if key
            .as_ref()
            .is_some_and(|key| object.get_value(key).is_none())
        {
            let keys: Vec<&str> = object.0.iter().map(|(key, _)| &**key).collect();
            return Err(build_missing_field_error(&[flag], &keys, "key", line));
        }
    }
    Ok(())
}

pub(super) fn check_lengths(inputs: usize, outputs: usize, line: u64) -> Result<(), Error> {
    if outputs == inputs || outputs == inputs + 1 {
        return Ok(());
    }
    let (inputs, outputs) = (
        format_count(inputs, "input"),
        format_count(outputs, "output"),
    );
    let message = format!(
        "the trace has {inputs} and {outputs}; a Mealy trace has an output for \
         each input, and a Moore trace one more"
    );
    Err(Error::at(line, message))
}

fn intern_list(
    list: &RawValue,
    mut intern: impl FnMut(&str) -> Symbol,
    symbols: &mut Vec<Symbol>,
    line: u64,
) -> Result<(), Error> {
    symbols.clear();
    if json::for_each_name(list, |name| symbols.push(intern(name))) {
        return Ok(());
    }
    Err(Error::at(
        line,
        "events, inputs and outputs must be lists of strings or numbers",
    ))
}
