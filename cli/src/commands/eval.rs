//! `statelearn eval`

use std::path::PathBuf;

use anyhow::Result;
use automata_core::Label;
use automata_core::check::EvalSession;
use automata_core::stochastic::AnyKind;
use trace_io::Registry;

use crate::arguments::GlobalFlags;
use crate::outcome::CommandOutcome;
use crate::reading::ReadingFlags;
use crate::{console, model_file};

const EXAMPLES: &str = "\
Examples:
  statelearn eval model.json test.abbadingo
  statelearn eval model.json normal.txt --negative abnormal.txt --json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct EvalFlags {
    /// A .json or .dot model
    model: PathBuf,
    /// Trace files or directories; an unlabelled trace is positive
    #[arg(value_name = "FILE", required_unless_present = "negative")]
    files: Vec<PathBuf>,
    /// A file in which every trace counts as negative (may be repeated)
    #[arg(long, value_name = "FILE")]
    negative: Vec<PathBuf>,
    /// Accept a trace that is a prefix of an accepted trace
    #[arg(long)]
    allow_unfinished: bool,
    /// Also reject a trace with a step that takes far longer than it did in training
    #[arg(long)]
    timing: bool,
    /// Exit 0 even if a far smaller share of the lines matches a trace than in training
    #[arg(long)]
    allow_unmatched: bool,
    /// What a DOT file describes: dfa, moore, mealy or stochastic [default: what its labels
    /// suggest]
    #[arg(long)]
    kind: Option<AnyKind>,
    #[command(flatten)]
    reading: ReadingFlags,
}

pub(crate) fn run_eval(
    flags: &EvalFlags,
    global_flags: &GlobalFlags,
    registry: &Registry,
) -> Result<CommandOutcome> {
    let model = model_file::load_any_model(&flags.model, flags.kind)?.into_support_model();
    if flags.timing {
        model.require_duration_limits()?;
    }
    let mut session = EvalSession::new(&model, flags.allow_unfinished);
    for (files, label) in [
        (&flags.files, None),
        (&flags.negative, Some(Label::Negative)),
    ] {
        if files.is_empty() {
            continue;
        }
        let mut batch = session.start_batch(label);
        let (_, read_report) = flags.reading.read_model_traces(
            registry,
            &model,
            files,
            |reader| {
                reader
                    .allow_unmatched(flags.allow_unmatched)
                    .with_durations(flags.timing)
            },
            |names, trace| {
                batch.add_trace(names, trace);
            },
        )?;
        batch.build_report(read_report.low_coverage);
    }
    let report = session.into_report()?;
    if global_flags.json {
        console::print_json(&report)?;
    } else {
        console::print_text(&report.to_string())?;
    }
    Ok(CommandOutcome::from_success(report.has_passed()))
}
