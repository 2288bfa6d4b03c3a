//! Reads one source as it grows.

use std::cell::{Cell, RefCell};
use std::ops::ControlFlow;

use automata_core::Names;

use super::Reader;
use crate::group::GroupingStatistics;
use crate::source::live::Live;
use crate::{Error, Report, Source, StreamItem, options};

impl Reader<'_> {
    /// Emits each event as it is written, in the order of the file and in bounded memory.
    ///
    /// A file is read from its start and then watched, through rotations, until the observer
    /// cancels or `visit` breaks. A pipe is read until it closes. Spans are buffered until their
    /// trace is complete, and then emitted in order of time. An invalid record is skipped with
    /// an [`StreamItem::Warning`].
    ///
    /// # Errors
    /// If the source is unreadable or malformed, or an option does not apply to it.
    pub fn follow_source(
        &self,
        source: Source,
        visit: impl FnMut(StreamItem<'_>) -> ControlFlow<()>,
    ) -> Result<Report, Error> {
        let (visit, has_stopped) = (RefCell::new(visit), Cell::new(false));
        let visit = |item: StreamItem<'_>| {
            has_stopped.set(has_stopped.get() || visit.borrow_mut()(item).is_break());
            if has_stopped.get() {
                Err(Error::Cancelled)
            } else {
                Ok(())
            }
        };
        let name = source.get_name().to_owned();
        let is_cancelled = || has_stopped.get() || self.is_cancelled();
        let options = options::merge_options(&self.user_options, &self.saved_options);
        let live = Live::new(
            &name,
            &options,
            self.allows_unmatched,
            &visit,
            &is_cancelled,
        );
        let mut names = Names::default();
        let mut on_item = |item: StreamItem<'_>| live.deliver_item(item);
        let mut sink =
            self.create_sink(&mut names, &mut on_item, Some(&live), self.with_durations)?;
        // Cancellation takes effect one chunk later, so that lines written just before it are read.
        let previous_outcome = Cell::new(Ok(()));
        let on_progress = |bytes| {
            previous_outcome.replace(self.report_progress(bytes, None))?;
            live.release_expired_spans()
        };
        let outcome = (source.open_live(&live))
            .and_then(|raw_stream| self.read_source(&name, raw_stream, &on_progress, &mut sink));
        // This fails only if `visit` breaks, which is not an error.
        let _ = live.release_all_spans(outcome.is_ok() && !is_cancelled());
        match outcome {
            Err(error) if !is_cancelled() => Err(error.with_file(&name)),
            _ => {
                self.require_timestamps(&sink)?;
                Ok(self.build_report(sink, &GroupingStatistics::default()))
            }
        }
    }
}
