//! `statelearn check`

mod follow;
mod system;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use automata_core::Model;
use automata_core::check::{CheckOptions, CheckSession, CheckTotals, FailureLimit, FollowOptions};
use automata_core::stochastic::AnyKind;
use automata_core::text::parse_duration;
use automata_view::{CheckResults, Options};
use trace_io::Registry;

use crate::arguments::GlobalFlags;
use crate::observer::CliObserver;
use crate::outcome::CommandOutcome;
use crate::output::OutputFiles;
use crate::reading::ReadingFlags;
use crate::system::SystemFlags;
use crate::{console, model_file, pictures};

const EXAMPLES: &str = "\
Examples:
  statelearn check model.json today.log
  statelearn check model.json today.csv --examples 3 -o report.html
  statelearn check model.json today.log --allow-partial --max-failures 0.5% -o junit.xml
  statelearn check model.json /var/log/auth.log --follow --idle-timeout 5m
  statelearn check server.dot --exec ./adapter";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct CheckFlags {
    /// A .json or .dot model
    model: PathBuf,
    /// Trace files or directories, or - for standard input
    #[arg(value_name = "FILE", required_unless_present_any = LIVE_SYSTEM_FLAGS, conflicts_with_all = LIVE_SYSTEM_FLAGS)]
    files: Vec<PathBuf>,
    /// Write an .html page that shows each cause of failure on the machine, or an .xml JUnit report
    #[arg(short, long, value_name = "FILE", conflicts_with_all = LIVE_SYSTEM_FLAGS)]
    output: Vec<PathBuf>,
    /// List only the first N traces of each cause [default: all]
    #[arg(long, value_name = "N")]
    examples: Option<usize>,
    /// Draw every state and transition in the page's diagram
    #[arg(long)]
    all: bool,
    /// Accept a trace that is a prefix of an accepted trace
    #[arg(long)]
    allow_unfinished: bool,
    /// Accept a trace that began before the input or ends after it
    #[arg(long, conflicts_with = "follow", conflicts_with_all = LIVE_SYSTEM_FLAGS)]
    allow_partial: bool,
    /// Exit 0 up to this many failed traces, such as 3 or 0.5%
    #[arg(long, value_name = "N|RATE%", conflicts_with_all = LIVE_SYSTEM_FLAGS)]
    max_failures: Option<FailureLimit>,
    /// Also fail a step that takes far longer than it did in training
    #[arg(long, conflicts_with_all = LIVE_SYSTEM_FLAGS)]
    timing: bool,
    /// Pass even if a far smaller share of the lines matches a trace than in training
    #[arg(long)]
    allow_unmatched: bool,
    /// Keep reading one file as it grows, until Ctrl-C; only --idle-timeout fails unfinished traces
    #[arg(short, long, conflicts_with_all = ["output", "examples"], conflicts_with_all = LIVE_SYSTEM_FLAGS)]
    follow: bool,
    /// With --follow, judge a trace as ended after this long without an event, such as 30s or 5m
    #[arg(long, value_name = "DURATION", value_parser = parse_idle_timeout, requires = "follow")]
    #[arg(conflicts_with_all = ["allow_unfinished", "allow_partial", "output", "examples"], conflicts_with_all = LIVE_SYSTEM_FLAGS)]
    idle_timeout: Option<Duration>,
    /// What a DOT file describes: dfa, moore, mealy or stochastic [default: what its labels
    /// suggest]
    #[arg(long)]
    kind: Option<AnyKind>,
    #[command(flatten)]
    reading: ReadingFlags,
    #[command(flatten)]
    system: SystemFlags,
}

/// The flags that specify a live system.
const LIVE_SYSTEM_FLAGS: [&str; 3] = ["exec", "tcp", "accepts"];

fn parse_idle_timeout(text: &str) -> Result<Duration, String> {
    match parse_duration(text)? {
        Duration::ZERO => Err("expected a duration above 0, such as 30s".to_owned()),
        timeout => Ok(timeout),
    }
}

pub(crate) fn run_check(
    flags: &CheckFlags,
    global_flags: &GlobalFlags,
    registry: &Registry,
) -> Result<CommandOutcome> {
    let model = model_file::load_any_model(&flags.model, flags.kind)?;
    if flags.system.is_specified() {
        return system::check_live_system(&model, &flags.system, global_flags);
    }
    let model = model.into_support_model();
    if flags.timing {
        model.require_duration_limits()?;
    }
    let totals = if flags.follow {
        ensure!(flags.files.len() == 1, "--follow reads one file");
        let reader = flags
            .reading
            .build_reader(registry)?
            .with_saved_options(model.reading.clone());
        let mut observer = CliObserver::without_progress();
        let mut options = FollowOptions::default();
        options.idle_timeout = flags.idle_timeout;
        options.max_failures = flags.max_failures;
        follow::follow_file(
            &model,
            reader
                .allow_unmatched(flags.allow_unmatched)
                .with_durations(flags.timing)
                .with_observer(&mut observer),
            &flags.files[0],
            options,
            global_flags,
        )?
    } else {
        check_files(&model, flags, global_flags, registry)?
    };
    Ok(CommandOutcome::from_success(totals.has_passed()))
}

fn check_files(
    model: &Model,
    flags: &CheckFlags,
    global_flags: &GlobalFlags,
    registry: &Registry,
) -> Result<CheckTotals> {
    let inputs = flags
        .reading
        .collect_input_paths(flags.files.iter().chain([&flags.model]));
    let outputs = OutputFiles::new(&flags.output, &["html", "xml"], &inputs)?;
    let mut options = CheckOptions::default();
    options.allow_unfinished = flags.allow_unfinished;
    options.allow_partial = flags.allow_partial;
    options.max_failures = flags.max_failures;
    options.max_examples = flags.examples;
    let mut session = CheckSession::new(model, options);
    let (names, read_report) = flags.reading.read_model_traces(
        registry,
        model,
        &flags.files,
        |reader| {
            reader
                .allow_unmatched(flags.allow_unmatched)
                .with_event_origins(true)
                .with_event_times(flags.allow_partial)
                .with_durations(flags.timing)
        },
        |names, trace| {
            session.add_trace(names, trace);
        },
    )?;

    let report = session.into_report(names, read_report.low_coverage);
    let results = CheckResults {
        trace_count: report.totals.traces,
        groups: &report.groups,
        names: &report.names,
    };
    outputs.write_atomically(|extension, out| {
        if extension == "xml" {
            return Ok(report.write_junit(
                &pictures::build_title(std::slice::from_ref(&flags.model)),
                out,
            )?);
        }
        let render_options = Options {
            title: pictures::build_title(&flags.files),
            all: flags.all,
        };
        Ok(out
            .write_all(automata_view::render_report(model, results, &render_options)?.as_bytes())?)
    })?;
    if global_flags.json {
        console::print_json(&report.build_summary(&read_report.unmatched))?;
    } else {
        console::write_stdout(|out| write!(out, "{report}"))?;
    }
    Ok(report.totals)
}
