//! Generates the log of a synthetic service, in each format.

use std::io::{self, Write};

use anyhow::Result;
use rand::{Rng, RngExt};
use serde_json::json;

use crate::harness::Harness;

const ACTIVITIES: [&str; 24] = [
    "open", "login", "browse", "search", "select", "reserve", "quote", "approve", "reject", "pay",
    "refund", "pack", "ship", "track", "notify", "review", "archive", "retry", "cancel", "update",
    "export", "audit", "logout", "close",
];
/// The number of concurrent cases in the interleaved formats.
const MAX_CONCURRENT_CASES: usize = 1000;

/// Each activity has a few possible successors. A case starts with the first and ends with the last.
pub(crate) struct Workflow {
    successors: Vec<[usize; 3]>,
}

struct Event {
    case: usize,
    activity: &'static str,
    millisecond: usize,
}

impl Workflow {
    pub(crate) fn new(rng: &mut impl Rng) -> Workflow {
        let last = ACTIVITIES.len() - 1;
        let choose_successors = |activity: usize| {
            let skip = activity + rng.random_range(2..6);
            [activity + 1, skip, rng.random_range(1..=last)].map(|next| next.min(last))
        };
        let successors = (0..last).map(choose_successors).collect();
        Workflow { successors }
    }

    /// Writes about `event_count` events to the file `name`, in the format that the name implies.
    pub(crate) fn write_log(
        &self,
        harness: &mut Harness,
        name: &str,
        event_count: usize,
    ) -> Result<()> {
        harness.write_file(name, |out, rng| match name {
            "events.csv" | "events.tsv" => {
                let delimiter = if name == "events.csv" { ',' } else { '\t' };
                writeln!(out, "case{delimiter}activity{delimiter}timestamp")?;
                self.generate_interleaved_events(event_count, rng, |event| {
                    writeln!(
                        out,
                        "order-{}{delimiter}{}{delimiter}{}",
                        event.case,
                        event.activity,
                        format_timestamp(event.millisecond)
                    )
                })
            }
            "events.jsonl" => self.generate_interleaved_events(event_count, rng, |event| {
                let time = format_timestamp(event.millisecond);
                writeln!(
                    out,
                    "{}",
                    json!({ "case": event.case, "activity": event.activity, "timestamp": time })
                )
            }),
            "events.log" => self.generate_interleaved_events(event_count, rng, |event| {
                let (time, host) = (format_timestamp(event.millisecond), event.case % 250);
                writeln!(
                    out,
                    "{time} shop[{}]: {} requested from 10.0.0.{host}",
                    event.case, event.activity
                )
            }),
            "events.strace" => self.generate_interleaved_events(event_count, rng, |event| {
                writeln!(
                    out,
                    "{} {}(3, \"/var/data\", 4096) = 0",
                    1000 + event.case,
                    event.activity
                )
            }),
            "spans.json" => self.generate_interleaved_events(event_count, rng, |event| {
                writeln!(out, "{}", build_otlp_span(&event))
            }),
            "traces.xes" => {
                writeln!(
                    out,
                    "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<log xes.version=\"1.0\">"
                )?;
                self.generate_cases(event_count, rng, |case, trace| {
                    write_xes_trace(out, case, trace)
                })?;
                writeln!(out, "</log>")
            }
            "traces.jsonl" => self.generate_cases(event_count, rng, |case, trace| {
                writeln!(
                    out,
                    "{}",
                    json!({ "id": case.to_string(), "events": trace })
                )
            }),
            _ => self.generate_cases(event_count, rng, |_, trace| {
                writeln!(out, "{}", trace.join(" "))
            }),
        })
    }

    fn choose_next_activity(&self, activity: usize, rng: &mut impl Rng) -> Option<usize> {
        // The first successor is the most probable, as in a real process.
        let choice = [0, 0, 0, 0, 0, 1, 1, 2][rng.random_range(0..8)];
        Some(self.successors.get(activity)?[choice])
    }

    fn generate_cases(
        &self,
        mut event_count: usize,
        rng: &mut impl Rng,
        mut emit: impl FnMut(usize, &[&str]) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut case = 0;
        while event_count > 0 {
            let trace = std::iter::successors(Some(0), |&activity| {
                self.choose_next_activity(activity, rng)
            });
            let trace: Vec<&str> = trace.map(|activity| ACTIVITIES[activity]).collect();
            emit(case, &trace)?;
            (case, event_count) = (case + 1, event_count.saturating_sub(trace.len()));
        }
        Ok(())
    }

    fn generate_interleaved_events(
        &self,
        event_count: usize,
        rng: &mut impl Rng,
        mut emit: impl FnMut(Event) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut started_count = MAX_CONCURRENT_CASES.min(1 + event_count / 50);
        let mut open_cases: Vec<(usize, usize)> =
            (0..started_count).map(|case| (case, 0)).collect();
        let mut millisecond = 0;
        while !open_cases.is_empty() {
            let slot = rng.random_range(0..open_cases.len());
            let (case, activity) = open_cases[slot];
            emit(Event {
                case,
                activity: ACTIVITIES[activity],
                millisecond,
            })?;
            millisecond += 1;
            match self.choose_next_activity(activity, rng) {
                Some(next) => open_cases[slot].1 = next,
                None if millisecond < event_count => {
                    (open_cases[slot], started_count) = ((started_count, 0), started_count + 1)
                }
                None => _ = open_cases.swap_remove(slot),
            }
        }
        Ok(())
    }
}

/// Valid for one day, which is 86 million events.
pub(super) fn format_timestamp(millisecond: usize) -> String {
    let second = millisecond / 1000;
    let (hour, minute) = (second / 3600, second / 60 % 60);
    format!(
        "2024-03-01T{hour:02}:{minute:02}:{:02}.{:03}Z",
        second % 60,
        millisecond % 1000
    )
}

/// One export request of OTLP JSON, as a collector writes them to a file.
fn build_otlp_span(event: &Event) -> serde_json::Value {
    let start = 1_709_251_200_000_000_000 + event.millisecond as u64 * 1_000_000;
    json!({ "resourceSpans": [{ "scopeSpans": [{ "spans": [{
        "traceId": format!("{:032x}", event.case + 1),
        "spanId": format!("{:016x}", event.millisecond + 1),
        "name": event.activity,
        "startTimeUnixNano": start.to_string(),
    }]}]}]})
}

fn write_xes_trace(out: &mut dyn Write, case: usize, trace: &[&str]) -> io::Result<()> {
    writeln!(
        out,
        "<trace>\n<string key=\"concept:name\" value=\"{case}\"/>"
    )?;
    for (position, activity) in trace.iter().enumerate() {
        let time = format_timestamp(case + position);
        writeln!(
            out,
            "<event>\n<string key=\"concept:name\" value=\"{activity}\"/>"
        )?;
        writeln!(
            out,
            "<date key=\"time:timestamp\" value=\"{time}\"/>\n</event>"
        )?;
    }
    writeln!(out, "</trace>")
}
