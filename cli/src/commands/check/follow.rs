//! `statelearn check --follow`, which reports each failure as it happens.

use std::io::{self, Write};
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, PoisonError};
use std::thread;

use anyhow::Result;
use automata_core::Model;
use automata_core::check::{Alert, CheckTotals, FollowOptions, FollowSession};
use trace_io::{Reader, Source, StreamItem};

use crate::arguments::GlobalFlags;
use crate::{console, interrupt, reading};

/// Prints `alert`. Returns `Break` if standard output is closed.
fn print_alert(alert: &Alert<'_>, global_flags: &GlobalFlags) -> ControlFlow<()> {
    let mut out = io::stdout().lock();
    let write_result = if global_flags.json {
        console::write_json(&mut out, alert)
    } else {
        writeln!(out, "{alert}")
    };
    match write_result {
        Ok(()) => ControlFlow::Continue(()),
        Err(_) => ControlFlow::Break(()),
    }
}

pub(super) fn follow_file(
    model: &Model,
    reader: Reader<'_>,
    path: &Path,
    options: FollowOptions,
    global_flags: &GlobalFlags,
) -> Result<CheckTotals> {
    let file_name = path.to_string_lossy();
    let session = Mutex::new(FollowSession::new(model, &file_name).with_options(options));
    let lock_session = || session.lock().unwrap_or_else(PoisonError::into_inner);
    interrupt::defer_exit();
    let process_item = |item: StreamItem<'_>| {
        let mut session = lock_session();
        let alert = match item {
            StreamItem::Event {
                trace,
                name,
                line,
                duration,
            } => session.process_timed_event(trace, name, duration, line),
            StreamItem::End { trace } => session.end_trace(trace),
            StreamItem::Retire {
                trace,
                unchecked_events,
            } => session.retire_trace(trace, unchecked_events),
            StreamItem::Trace(trace, names) => session.check_trace(names, &trace),
            StreamItem::Warning(note) => {
                console::print_warning(&note.to_string());
                None
            }
        };
        let control_flow = alert.map_or(ControlFlow::Continue(()), |alert| {
            print_alert(&alert, global_flags)
        });
        if let Some(warning) = session.take_warning() {
            console::print_warning(warning);
        }
        control_flow
    };
    let read_report = thread::scope(|scope| {
        // Dropping the sender, when reading ends, stops the clock thread.
        let (_stop_sender, stop_receiver) = mpsc::channel::<()>();
        if let Some(interval) = options.get_clock_interval() {
            scope.spawn(move || {
                // Counting intervals leaves out the time for which the process is suspended or
                // blocked on its output, during which events are waiting to be read.
                while stop_receiver.recv_timeout(interval) == Err(RecvTimeoutError::Timeout) {
                    // The reading thread stops at its own next alert if standard output is closed.
                    lock_session()
                        .advance_clock(interval, |alert| _ = print_alert(&alert, global_flags));
                }
            });
        }
        reader.follow_source(Source::path(path), process_item)
    })?;
    let session = session.into_inner().unwrap_or_else(PoisonError::into_inner);
    reading::print_warnings(&read_report);
    let totals = session.into_totals(read_report.low_coverage);
    if global_flags.json {
        console::print_json(&totals)?;
    } else {
        console::print_text(&format!("{totals}\n"))?;
    }
    Ok(totals)
}
