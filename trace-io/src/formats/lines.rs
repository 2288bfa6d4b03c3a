//! One trace per line, with events separated by white space.

use std::borrow::Cow;

use automata_core::{Label, Reading, Trace};

use super::common::{iter_non_empty_lines, warn_of_unused_options};
use crate::{Error, Event, Format, Input, Sink};

pub(crate) const LINES: &str = "lines";

pub(super) struct Lines;

impl Format for Lines {
    fn name(&self) -> &str {
        LINES
    }

    /// Any text is valid in this format, so it is never detected; the registry uses it as the last
    /// fallback.
    fn recognise(&self, _head: &str, _options: &Reading) -> bool {
        false
    }

    fn read(&self, input: &mut Input<'_>, sink: &mut Sink<'_>) -> Result<(), Error> {
        warn_of_unused_options(sink, LINES, &[]);
        if sink.get_options().format.is_none() {
            reject_other_separators(input.get_head())?;
        }
        if sink.get_options().trace_per_file {
            return read_as_one_trace(input, sink);
        }
        let mut events = Vec::new();
        while let Some(line) = input.next_line()? {
            events.clear();
            sink.intern_words(&replace_no_break_spaces(line.text), &mut events);
            if !events.is_empty() {
                let origin = sink.get_origin(line.number);
                sink.add_trace(Trace {
                    origin,
                    ..Trace::new(&events, Label::Positive)
                })?;
            }
        }
        Ok(())
    }
}

/// Text that was copied from a web page has no-break spaces between its words.
#[inline]
fn replace_no_break_spaces(line: &str) -> Cow<'_, str> {
    if line.is_ascii() {
        line.into()
    } else {
        line.replace('\u{a0}', " ").into()
    }
}

fn read_as_one_trace(input: &mut Input<'_>, sink: &mut Sink<'_>) -> Result<(), Error> {
    while let Some(line) = input.next_line()? {
        for name in replace_no_break_spaces(line.text).split_ascii_whitespace() {
            sink.event(Event::new("", name, line.number))?;
        }
    }
    Ok(())
}

/// Rejects input such as `open,pay,close`, which would be read as one event. Names such as
/// `SYN(V,V,0)` are allowed.
fn reject_other_separators(head: &str) -> Result<(), Error> {
    let lines = iter_non_empty_lines(head).take(100);
    let has_other_separator = |line: &&str| {
        let first = line.split_ascii_whitespace().next().unwrap_or_default();
        first
            .find([',', ';', '(', '[', '{', '<'])
            .is_some_and(|offset| first[offset..].starts_with([',', ';']))
    };
    if lines.clone().filter(has_other_separator).count() * 3 <= lines.count() * 2 {
        return Ok(());
    }
    Err(Error::at(
        1,
        "the lines contain commas or semicolons, but no header names a trace id and an event. For a \
         table pass --format csv with --trace-id and --event; for one trace a line, separate the \
         events by spaces, or pass --format lines if these characters belong to the names",
    ))
}
