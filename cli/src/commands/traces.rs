//! `statelearn traces`

use std::io::{self, Write};
use std::ops::ControlFlow;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use automata_core::text::{self, escape_control_chars, format_count, format_thousands, quote_name};
use automata_core::{Label, Names, Sample, Trace};
use trace_io::{Registry, Report, TraceSummary, count_events, find_label_conflict};

use crate::arguments::GlobalFlags;
use crate::observer::CliObserver;
use crate::outcome::CommandOutcome;
use crate::output::OutputFiles;
use crate::reading::{self, ReadingFlags};
use crate::{console, model_file};

const EXAMPLES: &str = "\
Examples:
  statelearn traces orders.csv
  statelearn traces orders.xes.gz -o orders.jsonl
  statelearn traces auth.log --trace-id 'sshd\\[(\\d+)\\]' --list-templates > templates.txt
  statelearn traces today.log --model ssh.json";

const MAX_SHOWN_NAMES: usize = 30;
const MAX_SHOWN_SOURCES: usize = 5;
const MAX_SHOWN_TRACES: usize = 5;
const MAX_SHOWN_EVENTS: usize = 12;

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct TracesFlags {
    /// Trace files or directories, or - for standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Write the traces: .jsonl or .abbadingo (may be repeated)
    #[arg(short, long, value_name = "FILE")]
    output: Vec<PathBuf>,
    /// Print every event name and every trace
    #[arg(long)]
    all: bool,
    /// Print only a raw log's templates, in the form that --templates reads
    #[arg(long, conflicts_with_all = ["all", "event"])]
    list_templates: bool,
    /// Use this model's reading options, as `check` does
    #[arg(long, value_name = "MODEL")]
    model: Option<PathBuf>,
    #[command(flatten)]
    reading: ReadingFlags,
}

/// The distinct traces, and as many occurrences as are to be shown or written.
#[derive(Default)]
struct TraceListing {
    sample: Sample,
    occurrences: Vec<Occurrence>,
}

struct Occurrence {
    id: Option<Box<str>>,
    trace_index: usize,
    count: u64,
}

pub(crate) fn run_traces(
    flags: &TracesFlags,
    global_flags: &GlobalFlags,
    registry: &Registry,
) -> Result<CommandOutcome> {
    let inputs = flags
        .reading
        .collect_input_paths(flags.files.iter().chain(&flags.model));
    let outputs = OutputFiles::new(&flags.output, &["jsonl", "abbadingo"], &inputs)?;
    let keep_all = flags.all || !outputs.is_empty();
    let (listing, report) = read_listing(
        flags,
        registry,
        if keep_all {
            usize::MAX
        } else {
            MAX_SHOWN_TRACES
        },
    )?;
    reading::print_warnings(&report);
    if let Some(conflict) = find_label_conflict(&listing.sample) {
        console::print_warning(&format!("{conflict}; `learn` takes that only with --noise"));
    }
    outputs.write_atomically(|extension, out| Ok(listing.write_traces(extension, out)?))?;
    if global_flags.json {
        console::print_json(&TraceSummary::new(&listing.sample, &report))?;
    } else if flags.list_templates {
        let templates = &report.reading.templates;
        ensure!(
            !templates.is_empty(),
            "only a raw log has templates; see --format"
        );
        let escape_template = |line: &String| {
            line.split('\t')
                .map(escape_control_chars)
                .collect::<Vec<_>>()
                .join("\t")
        };
        console::write_stdout(|out| {
            templates
                .iter()
                .try_for_each(|line| writeln!(out, "{}", escape_template(line)))
        })?;
    } else {
        console::print_text(&format_overview(&listing.sample, &report))?;
        if outputs.is_empty() {
            console::print_text(&format_event_table(&listing.sample, flags.all))?;
            console::write_stdout(|out| listing.print_traces(flags.all, out))?;
        }
    }
    Ok(CommandOutcome::Success)
}

fn read_listing(
    flags: &TracesFlags,
    registry: &Registry,
    max_occurrences: usize,
) -> Result<(TraceListing, Report)> {
    let mut observer = CliObserver::new();
    let mut reader = flags
        .reading
        .build_reader(registry)?
        .with_observer(&mut observer);
    if let Some(model) = &flags.model {
        reader = reader.with_saved_options(model_file::load_model(model, None)?.reading);
    }
    let (mut listing, mut names) = (TraceListing::default(), Names::default());
    let report = reader.for_each_trace(
        reading::iter_sources(&flags.files),
        &mut names,
        |trace, _| {
            let trace_index = listing.sample.add_trace(trace);
            if listing.occurrences.len() < max_occurrences {
                let (id, count) = (trace.id.map(Box::from), trace.count);
                listing.occurrences.push(Occurrence {
                    id,
                    trace_index,
                    count,
                });
            }
            ControlFlow::Continue(())
        },
    )?;
    listing.sample.names = names;
    Ok((listing, report))
}

impl TraceListing {
    fn iter_traces(&self) -> impl Iterator<Item = Trace<'_>> + Clone {
        self.occurrences.iter().map(|occurrence| Trace {
            id: occurrence.id.as_deref(),
            count: occurrence.count,
            ..self.sample.get_trace(occurrence.trace_index)
        })
    }

    fn write_traces(&self, extension: &str, out: &mut dyn Write) -> io::Result<()> {
        // A concrete writer lets the many small writes be inlined.
        let mut out = io::BufWriter::with_capacity(1 << 16, out);
        let names = &self.sample.names;
        if extension == "abbadingo" {
            trace_io::write_abbadingo(&mut out, self.iter_traces(), names)?;
            return out.flush();
        }
        for (number, trace) in (1_u64..).zip(self.iter_traces()) {
            let number = trace.id.is_none().then(|| number.to_string());
            let id = trace.id.or(number.as_deref());
            trace_io::write_json_line(&mut out, Trace { id, ..trace }, names)?;
        }
        out.flush()
    }

    fn print_traces(&self, all: bool, out: &mut dyn Write) -> io::Result<()> {
        let is_all = all || self.sample.get_trace_count() <= MAX_SHOWN_TRACES as u64;
        writeln!(out, "\n{}:", if is_all { "Traces" } else { "First traces" })?;
        for (number, trace) in (1_u64..).zip(self.iter_traces()) {
            let id = trace
                .id
                .map_or_else(|| number.to_string().into(), text::format_token);
            let label = match trace.label {
                Label::Positive => "",
                Label::Negative => " (negative)",
                Label::Unknown => " (unlabelled)",
            };
            let count = if trace.count > 1 {
                format!(" ×{}", trace.count)
            } else {
                String::new()
            };
            writeln!(
                out,
                "  {id}{label}{count}: {}",
                format_trace(trace, &self.sample.names, all)
            )?;
        }
        Ok(())
    }
}

fn format_trace(trace: Trace<'_>, names: &Names, all: bool) -> String {
    let format_word = |mut word: Vec<&str>| {
        if !all && word.len() > MAX_SHOWN_EVENTS {
            word.splice(MAX_SHOWN_EVENTS.., ["…"]);
        }
        text::format_word(&word)
    };
    let events = format_word(
        trace
            .events
            .iter()
            .map(|&symbol| names.events.get_name(symbol))
            .collect(),
    );
    if trace.outputs.is_empty() {
        return events;
    }
    let outputs = format_word(
        trace
            .outputs
            .iter()
            .map(|&symbol| names.outputs.get_name(symbol))
            .collect(),
    );
    format!("{events} / {outputs}")
}

fn format_overview(sample: &Sample, report: &Report) -> String {
    let mut lines = String::new();
    for source in report.sources.iter().take(MAX_SHOWN_SOURCES) {
        let fields = source
            .fields
            .iter()
            .map(|(role, name)| format!(", {role} {}", quote_name(name)));
        let fields: String = fields.collect();
        lines += &format!(
            "{}: {}{fields}\n",
            escape_control_chars(&source.file),
            source.format
        );
    }
    if report.sources.len() > MAX_SHOWN_SOURCES {
        lines += &format!("… {} in all\n", format_count(report.sources.len(), "file"));
    }
    let mut breakdown = format!("{} distinct", format_thousands(sample.get_distinct_count()));
    for (label, word) in [
        (Label::Negative, "negative"),
        (Label::Unknown, "unlabelled"),
    ] {
        if let count @ 1.. = sample.count_with_label(label) {
            breakdown += &format!(", {} {word}", format_thousands(count));
        }
    }
    let (traces, events) = (
        format_count(report.trace_count, "trace"),
        format_count(report.event_count, "event"),
    );
    lines
        + &format!(
            "{traces} ({breakdown}), {events}, {}.\n",
            format_count(sample.names.events.len(), "name")
        )
}

fn format_event_table(sample: &Sample, all: bool) -> String {
    let counts = count_events(sample);
    let shown_count = if all { counts.len() } else { MAX_SHOWN_NAMES };
    let width = counts
        .first()
        .map_or(0, |&(_, count)| format_thousands(count).len());
    let mut table = "\nEvents:\n".to_owned();
    for &(name, count) in counts.iter().take(shown_count) {
        table += &format!(
            "  {:>width$}  {}\n",
            format_thousands(count),
            escape_control_chars(name)
        );
    }
    if counts.len() > shown_count {
        table += &format!(
            "  … and {} more; --all shows them\n",
            format_thousands(counts.len() - shown_count)
        );
    }
    table
}
