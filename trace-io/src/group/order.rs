//! Unpacks a bucket into its traces, each sorted stably by time.

use std::ops::Range;

use automata_core::{DateOrder, Origin, Symbol};

use super::bucket::{Bucket, PackedOrigin, TRACES_PER_BUCKET};
use super::direction::detect_newest_first;
use super::statistics::GroupingStatistics;
use crate::naming::ResolvedNames;
use crate::time::{HOUR, MINUTE, TimestampParser};
use crate::{Diagnostic, Error, Timestamp};

/// An event without a timestamp inherits that of the previous event in its trace, or else this one,
/// which sorts first.
const MIN_TIMESTAMP: Timestamp = Timestamp(i128::MIN);

/// The traces of one bucket, stored contiguously.
pub(super) struct UnpackedBucket<'a> {
    resolved: &'a ResolvedNames,
    timestamp_parser: &'a TimestampParser,
    /// The date orders that are consistent with the input.
    date_orders: Vec<DateOrder>,
    /// For each source, whether it lists events newest first.
    newest_first: Vec<bool>,
    with_origins: bool,
    with_event_times: bool,
    ranges: Vec<Range<usize>>,
    events: Vec<Symbol>,
    origins: Vec<Origin>,
    /// Filled only where some trace is out of order.
    times: Vec<Timestamp>,
    /// The source of each entry of `times`.
    files: Vec<u32>,
    /// Each event's own timestamp or [`MIN_TIMESTAMP`], if `with_event_times` is set.
    event_times: Vec<Timestamp>,
}

#[derive(Clone, Copy)]
struct TraceSummary {
    length: usize,
    last_time: Timestamp,
    is_out_of_order: bool,
    spans_files: bool,
}

impl<'a> UnpackedBucket<'a> {
    pub(super) fn new(
        resolved: &'a ResolvedNames,
        timestamp_parser: &'a TimestampParser,
        buckets: &[Bucket],
        with_origins: bool,
        with_event_times: bool,
    ) -> Self {
        let mut date_orders = timestamp_parser.date_orders.select_plausible();
        if timestamp_parser.first_ambiguous_date.is_none() {
            date_orders.truncate(1);
        }
        let (ranges, events, origins, times, files) = Default::default();
        Self {
            resolved,
            timestamp_parser,
            newest_first: detect_newest_first(buckets, timestamp_parser, date_orders[0]),
            date_orders,
            with_origins,
            with_event_times,
            event_times: Vec::new(),
            ranges,
            events,
            origins,
            times,
            files,
        }
    }

    pub(super) fn get_trace(&self, trace_index: usize) -> (&[Symbol], &[Origin]) {
        let range = &self.ranges[trace_index];
        (
            &self.events[range.clone()],
            self.origins.get(range.clone()).unwrap_or_default(),
        )
    }

    /// The timestamp of each event of a trace; empty unless `with_event_times` is set.
    pub(super) fn iter_times(
        &self,
        trace_index: usize,
    ) -> impl ExactSizeIterator<Item = Option<Timestamp>> {
        let times = self.event_times.get(self.ranges[trace_index].clone());
        (times.unwrap_or_default().iter()).map(|&time| (time != MIN_TIMESTAMP).then_some(time))
    }

    /// The same timestamps in nanoseconds, under the most plausible date order.
    pub(super) fn iter_nanoseconds(
        &self,
        trace_index: usize,
    ) -> impl Iterator<Item = Option<i128>> {
        (self.iter_times(trace_index)).map(|time| Some(time?.to_nanoseconds(self.date_orders[0])))
    }

    pub(super) fn unpack_bucket(
        &mut self,
        bucket: &Bucket,
        starts: &[PackedOrigin],
        statistics: &mut GroupingStatistics,
    ) -> Result<(), Error> {
        let summaries = self.summarize_traces(bucket, starts);
        self.scatter_records(bucket, &summaries);
        for (trace_index, summary) in summaries.iter().enumerate() {
            statistics.multi_file_trace_count += u64::from(summary.spans_files);
            if summary.is_out_of_order {
                statistics.reordered_trace_count += 1;
                self.sort_trace(self.ranges[trace_index].clone(), statistics)?;
            }
        }
        Ok(())
    }

    fn summarize_traces(
        &self,
        bucket: &Bucket,
        starts: &[PackedOrigin],
    ) -> [TraceSummary; TRACES_PER_BUCKET] {
        let empty = TraceSummary {
            length: 0,
            last_time: MIN_TIMESTAMP,
            is_out_of_order: false,
            spans_files: false,
        };
        let mut summaries = [empty; TRACES_PER_BUCKET];
        for (trace_index, record) in bucket.iter_records() {
            let summary = &mut summaries[trace_index];
            summary.length += 1;
            let file = Origin::from(record.position).file;
            summary.spans_files |= file != Origin::from(starts[trace_index]).file;
            summary.is_out_of_order |= self.newest_first[file as usize];
            if let Some(time) = record.time {
                let is_earlier =
                    |order| time.to_nanoseconds(order) < summary.last_time.to_nanoseconds(order);
                summary.is_out_of_order |= is_earlier(self.date_orders[0])
                    || self.date_orders[1..].iter().copied().any(is_earlier);
                summary.last_time = time;
            }
        }
        summaries
    }

    fn scatter_records(&mut self, bucket: &Bucket, summaries: &[TraceSummary]) {
        let mut total = 0;
        self.ranges.clear();
        for summary in summaries {
            self.ranges.push(total..total);
            total += summary.length;
        }
        let with_times = summaries.iter().any(|summary| summary.is_out_of_order);
        self.events.resize(total, Symbol::default());
        self.origins
            .resize(if self.with_origins { total } else { 0 }, Origin::default());
        self.times
            .resize(if with_times { total } else { 0 }, MIN_TIMESTAMP);
        self.files.resize(self.times.len(), 0);
        self.event_times
            .resize(if self.with_event_times { total } else { 0 }, MIN_TIMESTAMP);
        for (trace_index, record) in bucket.iter_records() {
            let Range { start, end: index } = self.ranges[trace_index];
            self.ranges[trace_index].end += 1;
            self.events[index] = self.resolved.get_symbol(record.event);
            if self.with_origins {
                self.origins[index] = record.position.into();
            }
            if self.with_event_times {
                self.event_times[index] = record.time.unwrap_or(MIN_TIMESTAMP);
            }
            if with_times {
                let previous_time = self.times[start..index].last().copied();
                self.times[index] = record.time.or(previous_time).unwrap_or(MIN_TIMESTAMP);
                self.files[index] = Origin::from(record.position).file;
            }
        }
    }

    /// The indices in `range`, in chronological order if dates are read in `order`.
    fn compute_permutation(
        &self,
        range: Range<usize>,
        order: DateOrder,
        statistics: &mut GroupingStatistics,
    ) -> Vec<usize> {
        let mut entries: Vec<_> = range
            .map(|index| (self.times[index].to_nanoseconds(order), index))
            .collect();
        let get_file = |&(_, index): &(i128, usize)| self.files[index];
        for run in entries.chunk_by_mut(|left, right| get_file(left) == get_file(right)) {
            if self.newest_first[get_file(&run[0]) as usize] {
                run.reverse();
            }
        }
        // Smaller backward steps come from concurrent writers, not from a clock change.
        let mut jumps = (1..entries.len()).filter(|&index| {
            entries[index].0 != MIN_TIMESTAMP.0 && entries[index].0 + MINUTE < entries[index - 1].0
        });
        if let (Some(index), None) = (jumps.next(), jumps.next())
            && get_file(&entries[index - 1]) == get_file(&entries[index])
        {
            let (previous_time, after) = (entries[index - 1].0, entries[index].0);
            if self.timestamp_parser.is_repeated_hour(after, previous_time) {
                statistics.repeated_hour_traces += 1;
                entries[index..]
                    .iter_mut()
                    .for_each(|entry| entry.0 += HOUR);
            } else if after + HOUR / 2 <= previous_time {
                statistics.backward_jump_traces += 1;
            }
        }
        entries.sort_by_key(|&(instant, _)| instant);
        entries.into_iter().map(|(_, index)| index).collect()
    }

    fn sort_trace(
        &mut self,
        range: Range<usize>,
        statistics: &mut GroupingStatistics,
    ) -> Result<(), Error> {
        let sorted = |order| {
            self.compute_permutation(range.clone(), order, &mut GroupingStatistics::default())
        };
        let indices = self.compute_permutation(range.clone(), self.date_orders[0], statistics);
        let events = gather_by_index(&self.events, &indices);
        if let Some(date) = &self.timestamp_parser.first_ambiguous_date
            && self.date_orders[1..]
                .iter()
                .any(|&other| gather_by_index(&self.events, &sorted(other)) != events)
        {
            let options: Vec<_> = (self.date_orders.iter())
                .map(|order| match order {
                    DateOrder::DayFirst => "--date-order day-first",
                    DateOrder::MonthFirst => "--date-order month-first",
                    DateOrder::YearFirst => "--date-order year-first",
                })
                .collect();
            let message = format!(
                "dates such as `{}` are ambiguous, and the order of events depends on how they \
                 are read; pass {}",
                date.message,
                options.join(" or ")
            );
            return Err(Error::Invalid(Box::new(Diagnostic {
                message,
                ..date.clone()
            })));
        }
        self.events[range.clone()].copy_from_slice(&events);
        if self.with_event_times {
            let times = gather_by_index(&self.event_times, &indices);
            self.event_times[range.clone()].copy_from_slice(&times);
        }
        if self.with_origins {
            let origins = gather_by_index(&self.origins, &indices);
            self.origins[range].copy_from_slice(&origins);
        }
        Ok(())
    }
}

fn gather_by_index<T: Copy>(items: &[T], indices: &[usize]) -> Vec<T> {
    indices.iter().map(|&index| items[index]).collect()
}
