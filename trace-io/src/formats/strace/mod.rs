//! The output of strace: each process is a trace, and each system call an event.
//!
//! A call that is interrupted by another process's output is one event, at its start. Signals are
//! omitted, since their position is nondeterministic; termination by a signal is an event.

mod processes;
mod syntax;

use std::borrow::Cow;

use automata_core::Reading;

use super::common::{iter_non_empty_lines, warn_of_unused_options};
use crate::source::input::HEAD_BYTES;
use crate::text::strip_ansi_escapes;
use crate::{Error, Format, Input, Line, Sink};
use processes::ProcessTable;
use syntax::{parse_line, shows_result, split_attach_message};

pub(super) struct Strace;

impl Format for Strace {
    fn name(&self) -> &str {
        "strace"
    }

    fn extensions(&self) -> &[&str] {
        &["strace"]
    }

    fn recognise(&self, head: &str, options: &Reading) -> bool {
        let lines = iter_non_empty_lines(head).take(50);
        // `open() close()` is a trace of calls too, but only strace shows results.
        let entries = lines.clone().filter(|line| parse_line(line).is_some());
        options.trace_id.is_none()
            && entries.clone().filter(|line| shows_result(line)).count() * 2
                > entries.clone().count()
            && entries.count() * 2 > lines.count()
    }

    fn read(&self, input: &mut Input<'_>, sink: &mut Sink<'_>) -> Result<(), Error> {
        warn_of_unused_options(sink, self.name(), &[]);
        let mut processes = ProcessTable::default();
        // strace's attach message may interrupt a call's line, which then continues on the next
        // line.
        let mut broken: Option<(u64, String)> = None;
        while let Some(line) = input.next_line()? {
            let (number, text) = (line.number, strip_ansi_escapes(line.text));
            if let Some((before, child)) = split_attach_message(&text) {
                processes.announce_child(child);
                if !before.is_empty() {
                    broken
                        .get_or_insert((number, String::new()))
                        .1
                        .push_str(before);
                }
                continue;
            }
            let (number, text) = match broken.take() {
                Some((number, start)) => (number, Cow::Owned(start + &text)),
                None => (number, text),
            };
            if processes.needs_lookahead(&text) {
                let text = &text.into_owned();
                // A live source has no lookahead, and must not block here.
                if sink.live.is_none()
                    && !sink.keeps_order()
                    && input.get_buffered_text().len() < HEAD_BYTES
                {
                    input.fill_buffer()?;
                }
                processes.read_line(Line { number, text }, input.get_head(), sink)?;
            } else {
                let text = &*text;
                processes.read_line(Line { number, text }, "", sink)?;
            }
        }
        if let Some((number, ref text)) = broken {
            processes.read_line(Line { number, text }, "", sink)?;
        }
        Ok(())
    }
}
