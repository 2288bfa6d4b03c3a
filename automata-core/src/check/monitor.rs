//! Online checking of interleaved traces, one event at a time, in bounded memory.

use std::collections::VecDeque;
use std::hash::BuildHasher;
use std::time::Duration;

use hashbrown::{DefaultHashBuilder, HashMap};

use super::checker::Run;
use super::retired::{GENERATION_CAPACITY, RetiredIds};
use super::{Checker, Explanation, Finding};
use crate::{Model, Names, Origin, Symbol};

/// The approximate memory limit for open traces, in bytes. A lower value evicts traces sooner.
const MAX_OPEN_TRACE_BYTES: usize = 64 << 20;
/// Generations of retired ids of traces that may still continue: at least 7 million ids.
const UNFINISHED_GENERATIONS: usize = 9;
/// Generations of retired ids of traces that are complete or have failed: at least 2.7 million ids.
const FINISHED_GENERATIONS: usize = 4;

struct OpenTrace {
    run: Run,
    position: usize,
    recent_events: VecDeque<Symbol>,
    last_origin: Origin,
}

impl OpenTrace {
    fn into_finding(self, id: &str, event: Option<Symbol>) -> Finding {
        Finding {
            id: Some(id.to_owned()),
            origin: self.last_origin,
            count: 1,
            position: self.position,
            context: self.recent_events.into(),
            duration: None,
            event,
        }
    }
}

/// Checks events as they arrive. A trace can always continue, so by default none fails as unfinished.
///
/// When too many traces are open, those least recently active are retired: their later
/// events are counted as [`unchecked`](StreamMonitor::get_unchecked_event_count). The ids of the last 7 million
/// unfinished traces are kept for that, and finished traces do not displace them. Once that limit
/// has been exceeded, a trace that starts in mid-sequence is also counted as unchecked.
pub struct StreamMonitor<'m> {
    checker: Checker<'m>,
    names: Names,
    /// Open traces by the hash of their id: the current generation, then the previous one. `None`
    /// marks a trace that has already failed.
    open_traces: [HashMap<u64, Option<OpenTrace>>; 2],
    retired_unfinished: RetiredIds,
    retired_finished: RetiredIds,
    hasher: DefaultHashBuilder,
    generation_size: usize,
    trace_count: u64,
    unchecked_event_count: u64,
    allows_unfinished: bool,
}

impl<'m> StreamMonitor<'m> {
    /// Creates a monitor with no open traces.
    pub fn new(model: &'m Model) -> StreamMonitor<'m> {
        let mut checker = Checker::new(model);
        let names = Names {
            events: model.machine.get_inputs().clone(),
            ..Names::default()
        };
        checker.sync_names(&names);
        let context_bytes = 2 * Finding::MAX_CONTEXT_EVENTS * size_of::<Symbol>();
        let bytes_per_trace = 2 * size_of::<OpenTrace>()
            + context_bytes
            + checker.start_run().rule_states.get_size_bytes();
        StreamMonitor {
            checker,
            names,
            open_traces: Default::default(),
            retired_unfinished: RetiredIds::new(UNFINISHED_GENERATIONS, GENERATION_CAPACITY),
            retired_finished: RetiredIds::new(FINISHED_GENERATIONS, GENERATION_CAPACITY),
            hasher: DefaultHashBuilder::default(),
            generation_size: (MAX_OPEN_TRACE_BYTES / 2 / bytes_per_trace).max(1),
            trace_count: 0,
            unchecked_event_count: 0,
            allows_unfinished: true,
        }
    }

    /// Sets whether a trace may be unfinished when it is closed, which it may by default.
    pub fn allow_unfinished(self, allows_unfinished: bool) -> StreamMonitor<'m> {
        StreamMonitor {
            allows_unfinished,
            ..self
        }
    }

    /// The names of the symbols in findings, which are the model's inputs.
    pub fn get_names(&self) -> &Names {
        &self.names
    }

    /// The number of traces started so far.
    pub fn get_trace_count(&self) -> u64 {
        self.trace_count
    }

    /// The number of events that belonged to evicted traces.
    pub fn get_unchecked_event_count(&self) -> u64 {
        self.unchecked_event_count
    }

    /// Appends the event `name` to the trace `id`. A trace fails at most once.
    pub fn process_event(
        &mut self,
        id: &str,
        name: &str,
        origin: Origin,
    ) -> Option<(Explanation, Finding)> {
        self.process_timed_event(id, name, None, origin)
    }

    /// Like [`StreamMonitor::process_event`], but also fails if the `duration` since the trace's
    /// previous event exceeds the model's limit.
    pub fn process_timed_event(
        &mut self,
        id: &str,
        name: &str,
        duration: Option<Duration>,
        origin: Origin,
    ) -> Option<(Explanation, Finding)> {
        let key = self.hasher.hash_one(id);
        if !self.open_traces[0].contains_key(&key) {
            self.activate_trace(key, name);
        }
        let slot = self.open_traces[0].get_mut(&key)?;
        let open_trace = slot.as_mut()?;
        open_trace.last_origin = origin;
        // An unknown name is not interned, since a log may contain an unbounded number of them.
        let Some(event) = self.names.events.get_symbol(name) else {
            return Some((
                (self
                    .checker
                    .explain_stochastic_step(open_trace.run.state, name))
                .unwrap_or_else(|| Explanation::from_unknown_event(name)),
                slot.take()?.into_finding(id, None),
            ));
        };
        let source_state = open_trace.run.state;
        let event_error =
            (self.checker.apply_event(&mut open_trace.run, event).err()).or_else(|| {
                self.checker
                    .check_duration(source_state, event, duration?)
                    .err()
            });
        let Some(cause) =
            event_error.or_else(|| self.checker.find_violation_at_dead_end(&open_trace.run))
        else {
            if open_trace.recent_events.len() == Finding::MAX_CONTEXT_EVENTS {
                open_trace.recent_events.pop_front();
            }
            open_trace.recent_events.push_back(event);
            open_trace.position += 1;
            return None;
        };
        let finding = Finding {
            duration,
            ..slot.take()?.into_finding(id, Some(event))
        };
        Some((self.checker.explain(&self.names, cause), finding))
    }

    /// Closes the trace `id`, so that the id may start a new trace. By default an unfinished
    /// trace is not reported as a failure.
    pub fn end_trace(&mut self, id: &str) -> Option<(Explanation, Finding)> {
        self.close_trace(id, self.allows_unfinished)
    }

    fn close_trace(&mut self, id: &str, allows_unfinished: bool) -> Option<(Explanation, Finding)> {
        let key = self.hasher.hash_one(id);
        self.retired_unfinished.remove(key);
        self.retired_finished.remove(key);
        let open_trace = self
            .open_traces
            .iter_mut()
            .find_map(|traces| traces.remove(&key))??;
        let cause = self.checker.finish_run(&open_trace.run).err();
        let cause =
            cause.filter(|&cause| !(allows_unfinished && self.checker.is_unfinished(cause)))?;
        Some((
            self.checker.explain(&self.names, cause),
            open_trace.into_finding(id, None),
        ))
    }

    /// Closes the trace called `id` like [`StreamMonitor::end_trace`], but counts later events with that id
    /// as unchecked, in addition to the `unchecked_events` that the caller has discarded.
    pub fn retire_trace(
        &mut self,
        id: &str,
        unchecked_events: u64,
    ) -> Option<(Explanation, Finding)> {
        let failure = self.close_trace(id, self.allows_unfinished || unchecked_events > 0);
        self.unchecked_event_count += unchecked_events;
        let retired = match unchecked_events {
            0 => &mut self.retired_finished,
            _ => &mut self.retired_unfinished,
        };
        retired.insert(self.hasher.hash_one(id));
        failure
    }

    /// Whether the event `name` with the id hash `key` must be attributed to a retired trace.
    fn continues_retired_trace(&mut self, key: u64, name: &str) -> bool {
        if self.retired_unfinished.contains(key) || self.retired_finished.contains(key) {
            return true;
        }
        let is_ambiguous = self.retired_unfinished.has_overflowed()
            && (self.names.events.get_symbol(name)).is_some_and(|event| {
                self.checker
                    .apply_event(&mut self.checker.start_run(), event)
                    .is_err()
            });
        if is_ambiguous {
            self.retired_unfinished.insert(key);
        }
        is_ambiguous
    }

    /// Moves a trace into the current generation, or creates it, unless it has been evicted.
    fn activate_trace(&mut self, key: u64, name: &str) {
        let trace = match self.open_traces[1].remove(&key) {
            Some(trace) => trace,
            None if self.continues_retired_trace(key, name) => {
                self.unchecked_event_count += 1;
                return;
            }
            None => {
                self.trace_count += 1;
                Some(OpenTrace {
                    run: self.checker.start_run(),
                    position: 0,
                    recent_events: VecDeque::new(),
                    last_origin: Origin::default(),
                })
            }
        };
        if self.open_traces[0].len() >= self.generation_size {
            for (key, trace) in self.open_traces[1].drain() {
                match trace {
                    Some(open_trace) if !self.checker.is_dead_end(&open_trace.run) => {
                        self.retired_unfinished.insert(key);
                    }
                    _ => self.retired_finished.insert(key),
                }
            }
            self.open_traces.swap(0, 1);
        }
        self.open_traces[0].insert(key, trace);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Label, PrefixTree, Sample};

    /// Opens `good` and `bad`, sends 1,000 other traces of `other_events` through small tables,
    /// and then continues the two. Returns the trace count and the unchecked event count.
    fn continue_after_eviction(other_events: &[&str], continuations: [&str; 2]) -> (u64, u64) {
        let mut sample = Sample::new();
        sample.add_word(["open", "write", "close"], Label::Positive);
        let model = Model::new(&PrefixTree::new(&sample).unwrap().to_machine());
        let mut monitor = StreamMonitor {
            generation_size: 4,
            retired_unfinished: RetiredIds::new(2, 16),
            retired_finished: RetiredIds::new(2, 16),
            ..StreamMonitor::new(&model)
        };
        let mut send =
            |id: &str, name| assert_eq!(monitor.process_event(id, name, Origin::default()), None);
        send("good", "open");
        send("bad", "open");
        for id in 0..1000 {
            for name in other_events {
                send(&id.to_string(), name);
            }
        }
        send("good", continuations[0]);
        send("bad", continuations[1]);
        (
            monitor.get_trace_count(),
            monitor.get_unchecked_event_count(),
        )
    }

    #[test]
    fn finished_traces_do_not_displace_unfinished_ids() {
        let counts = continue_after_eviction(&["open", "write", "close"], ["write", "open"]);
        assert_eq!(counts, (1002, 2));
    }

    #[test]
    fn mid_sequence_event_is_unchecked_after_id_overflow() {
        assert_eq!(
            continue_after_eviction(&["open"], ["write", "close"]),
            (1002, 2)
        );
    }
}
