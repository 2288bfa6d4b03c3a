//! Reads traces from logs, tables and trace files, and writes them back.
//!
//! ```
//! use trace_io::{Reader, Source};
//!
//! let table = "case,activity,timestamp
//! k1,pay,2024-03-05T10:00:09Z
//! k2,open,2024-03-05T10:00:01Z
//! k1,open,2024-03-05T11:00:00+01:00
//! ";
//! // `Source::path` takes a file, a directory or standard input instead.
//! let (sample, report) = Reader::new().sample([Source::bytes("orders", table)])?;
//!
//! assert_eq!(report.sources[0].format, "csv");
//! let traces: Vec<_> = sample.traces().map(|t| sample.names.events.spell(t.events)).collect();
//! assert_eq!(traces, [vec!["open", "pay"], vec!["open"]]);
//! # Ok::<(), trace_io::Error>(())
//! ```
//!
//! A [`Reader`] decompresses and decodes each [`Source`] into an [`Input`], and selects its
//! [`Format`] from a [`Registry`]. The format writes traces or single events to a [`Sink`], which
//! groups events by id and sorts them by timestamp. A [`Report`] contains statistics and warnings.
//!
//! Built in are Abbadingo, one trace per line, JSON Lines, CSV, Parquet, Arrow, XES, OpenTelemetry's OTLP JSON,
//! Jaeger JSON, strace, and raw logs, whose templates are mined.
//! Implement [`Format`] to add another.

mod error;
mod fields;
mod formats;
mod group;
mod limits;
mod naming;
mod options;
mod reader;
mod registry;
mod report;
mod selector;
mod sink;
mod source;
mod spans;
mod stream;
mod templates;
mod text;
mod time;
mod trace_id;
mod warnings;
mod write;

pub use arrow_array;
pub use automata_core;
pub use automata_core::{DateOrder, Label, Names, Reading, Sample, Trace};
pub use error::{Diagnostic, Error};
pub use formats::Format;
pub use reader::Reader;
pub use registry::Registry;
pub use report::{
    LineSummary, LowCoverage, Report, SourceReport, TraceSummary, count_events, find_label_conflict,
};
pub use sink::{Event, Sink};
pub use source::{Input, Source};
pub use stream::StreamItem;
pub use templates::read_templates;
pub use text::Line;
pub use time::Timestamp;
pub use trace_id::{TraceIdCandidate, TraceIdChoice};
pub use write::{write_abbadingo, write_json_line};
