//! `statelearn score`

use std::path::PathBuf;

use anyhow::Result;
use automata_core::check::{ScoreReport, ScoreSession};
use automata_core::stochastic::AnyKind;
use trace_io::Registry;

use crate::arguments::GlobalFlags;
use crate::outcome::CommandOutcome;
use crate::output::OutputFiles;
use crate::reading::ReadingFlags;
use crate::{console, model_file};

const EXAMPLES: &str = "\
Examples:
  statelearn score model.json today.log
  statelearn score model.json today.csv --top 5 -o scores.csv";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct ScoreFlags {
    /// A .json or .dot model
    model: PathBuf,
    /// Trace files or directories, or - for standard input
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Write a row for each trace, in input order, to a .jsonl or .csv file (may be repeated)
    #[arg(short, long, value_name = "FILE")]
    output: Vec<PathBuf>,
    /// List the N most deviant distinct traces
    #[arg(long, value_name = "N", default_value_t = ScoreReport::DEFAULT_RANKING_LENGTH)]
    top: usize,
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

pub(crate) fn run_score(
    flags: &ScoreFlags,
    global_flags: &GlobalFlags,
    registry: &Registry,
) -> Result<CommandOutcome> {
    let model = model_file::load_any_model(&flags.model, flags.kind)?.into_support_model();
    let inputs = flags
        .reading
        .collect_input_paths(flags.files.iter().chain([&flags.model]));
    let outputs = OutputFiles::new(&flags.output, &["jsonl", "csv"], &inputs)?;
    let mut session = ScoreSession::new(&model);
    let (names, read_report) = flags.reading.read_model_traces(
        registry,
        &model,
        &flags.files,
        |reader| {
            reader
                .allow_unmatched(flags.allow_unmatched)
                .with_event_origins(true)
        },
        |names, trace| {
            session.add_trace(names, trace);
        },
    )?;

    let report = session.into_report(names, read_report.low_coverage);
    outputs.write_atomically(|extension, out| match extension {
        "csv" => Ok(report.write_csv(out)?),
        _ => Ok(report.write_json_lines(out)?),
    })?;
    let summary = report.build_summary(flags.top);
    if global_flags.json {
        console::print_json(&summary)?;
    } else {
        console::print_text(&summary.to_string())?;
    }
    Ok(CommandOutcome::from_success(report.has_enough_matches()))
}
